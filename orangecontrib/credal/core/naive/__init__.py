"""Inference in the naive credal classifier.

The adversary gives x of its mass to class b, and the rest to a.
Sums of table look-ups settle nearly all pairs. For the rest the margin is convex in x, and a
safeguarded Newton method finishes it. With nonMAR gaps in the row, each gap's worst value changes
at known points of x, so only one filling per stretch is solved.
"""
