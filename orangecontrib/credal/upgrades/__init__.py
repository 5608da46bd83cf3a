"""Brings what earlier releases stored up to today's formats. No other module knows the old ones."""
