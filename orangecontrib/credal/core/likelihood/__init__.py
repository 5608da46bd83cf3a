"""Inference in the likelihood-based naive credal classifier.

Lagrangian bounds, which are look-ups, prove most dominances. EM decides the rest, with the
constraint P(a, row) ≤ P(b, row) in its M-step. The likelihood has several modes, so EM starts from
every class that can hold 2% of it. Log likelihoods within 1e-7 are a tie. If EM runs out of steps,
the class stays, the row is flagged, and its robustness is a lower bound. Where all of a row's
counts are large, the likelihood is provably concave, and robustness needs only one start.

With nonMAR gaps, a pair of classes goes through these steps until one settles it.

- The look-ups, with each count at its worse end: A bound.
- EM on a and b alone, where all of b's training gaps match the row and none of a's do: With two
  classes and no nonMAR gap in the row, the exact answer. Otherwise a bound.
- EM on a few real fillings: A refutation, if one breaks the dominance.
- Branching on the values of the row's gaps: Exact while 64 branches suffice.
- With three classes or more, every filling of the training gaps: Exact if there are at most 256,
  and their rows have whole weights. A row of weight 2 counts as two rows.

The robustness is then that of the weakest filling, or a lower bound where these steps leave a pair
open. A reason that blames marks decides its row many times.
"""
