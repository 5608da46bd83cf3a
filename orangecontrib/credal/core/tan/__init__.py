"""Inference in tree-augmented models.

On complete data only whether the hidden row matches the test row matters, so a two-state pass up
the forest is exact and linear.

With gaps, one fixed completion refutes the plain cases by look-up. Each other pair goes through
these steps until a lower bound proves dominance or a real model refutes it:

- Each factor at its own extreme: A bound. Exact with no MAR gap to sum over and no nonMAR training
  gap in a parent.
- Logs replaced by chords and tangents, so that training rows separate: A bound and a completion, in
  time linear in the gaps. Tight for large counts.
- A pass over how many of each feature's gaps match: A bound and a completion. Tight for small
  classes; needs whole weights. Its budget is small where every feature is known in over 90% of the
  class.
- Beam search over the hidden row, and over the row's nonMAR values: Exact while 48 branches
  suffice.
- Every completion, up to interchangeable rows: Exact within a fixed budget.

A row of whole weight w is completed as w separate rows. With ε = 0, an empty table's entries are 0
in a lower bound and 1 in an upper one.

The robustness is a lower bound in two cases:

- In every row, if the training data has more than a handful of nonMAR gaps in features with
  children, so that some class's completions cannot all be tried. The search then uses only the
  first two steps above and four branches, and stops within 2%.
- In a row with gaps, if all the steps leave a pair open near the point of change.
"""
