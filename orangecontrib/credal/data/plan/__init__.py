"""Matching in two stages: `planner` decides from two domains, and `reader` applies that to rows.

Orange's own conversion takes equal names for equal columns, and turns whatever does not fit into
gaps or imputed numbers without a word.
"""
