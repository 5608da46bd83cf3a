"""Why a row gets its answer, and what would change it.

An undecided row gets the first cause that holds when it is decided again:

1. *Row gaps*, if clearing the row's nonMAR marks decides it.
2. *Training gaps*, if clearing the training marks, or both kinds, decides it. A small sufficient
   set of features is named.
3. *Row gaps*, if measuring one missing feature would decide it with a chance of 90% or more, or
   measuring all of them with a chance of 50%. The latter is estimated from 48 ways to fill the gaps
   in.
4. *Row gaps*, if the row is open and would be decided with its cells as they stand, or if they may
   turn its leading class and move a probability by over ten points.
5. *Balanced*, if it is a close call, which more rows would not decide.
6. *Few cases* otherwise, naming the term whose evidence spans most.

A row is a close call in these cases:

- The additive model, Pooled Counts: The nearest rival is within the least odds, and both classes
  have 20 training rows. In the additive model, its least sure category must also have five.
- The papers' models: The precise odds within the set are at most 2 to 1, no term's evidence spans a
  factor of 3, and both leading classes have ten training rows per feature, or 100.

Under a decision rule, a row that is unlike the training data has the cause *unfamiliar*. For the
others the first four steps are tried through the rule, so their advice holds for its answer. Marks
are then blamed only by the additive model. What remains gets the cause whose remedy works:

- Left open by the base too, under a rule that joins the base's sets: The base's, but *balanced* if
  the rule too finds it a close call.
- Open only because its probability range is wide, under costs or a miss limit: *Few cases*.
- Any other, and every row while the aim cannot be met: *Rule*.

The undecided rows of a model that explains nothing have the cause *rule* as well.

*Measure next* is the gap most likely to decide the row, by its values' estimated chances, among
those with a value that would make the set smaller. If only several together would, it is the one
that moves the probabilities most.
"""
