"""Files for people and programs that have no Orange.

The rest of this text defines the JSON file, for those who score from it in a program of their own.
It is public, though the package's names are not.

`format` is "Orange3-Credal additive model" and `version` is 2. The version rises if a field changes
its meaning. Dates are seconds since 1970 in UTC. doc/additive.md says how scores become sets.
Laying the file out anew does not harm its checksum.

- `name`, `target`, `classes`, `class_texts`, `decided_texts`: The model's name, its target, all
  declared classes, and how an answer spells each among others and alone.
- `wording`, `exported`, `fingerprint`, `usual_risk_of`: The texts that were given, the date, the
  fingerprint, and the default of `risk_of`.
- `scored_classes`: The classes that have points. The last index of every table follows them.
- `alpha`, `odds`, `tolerance`: The caution, and the margin within which two numbers count as equal.
- `features`: The columns that are read. Those that have points come first.
- `intercept`: `points` and `variances`, by class.
- `lines`: For each: one or two `axes`, and `points` and `variances` by slot of each axis and then
  by class. A curve also has `sags`.
- `axes`: Each has the index of its `feature`, and `known_shares`: each slot's share of the training
  rows that had a value. A number's has `knots` and `special` values.
- `whole_points`: Null, or the same model in whole numbers. A total is the `constant` plus the
  `points` of its `lines`, by slot, and a `blank` counts as a range. The class `toward` has the
  `log_odds` against the `other` at the constant, and `doubling` points double them. `answers` has
  the `classes` of the totals from `lowest` to `highest`.
- `rule`: Null, or its `kind`, `aim`, `classes`, `order`, `doubts_unfamiliar`, `calibration`, and
  the numbers below.
- `training`: The `table`'s name, its `rows` and `class_rows`, the `unused_features` and the
  `settings`.
- `assessment`: Null, or the rule's `sentence`, `guaranteed`, `met`, `rows`, `decided`, `wrong` and
  `by_class`.
- `model`, `checksum`: What `load_model` reads, in a layout of its own, and a SHA-256 sum of that,
  the texts and the numbers above.

A feature has these fields:

- `column`, `label`, `type`: The column's name, the model's name for it, and number, category, date
  or time.
- `used`: False for a column that has no points and is only checked.
- `blank`: What a blank or an unreadable cell may take: `any` slot, its own slot or the `average` by
  `known_shares`, or only its `own`. With `filled`, its own slot has the points of an imputed value.
  It is null if the column is not used.
- `fill_is_doubted`: Whether the rule takes a filled blank as unfamiliar.
- `one_sided`: Whether a text such as `>20` is read as a range. Otherwise it is unreadable.
- `rounded`: A cell between an entry's `from` and `to`, inclusive, is first replaced by its
  `number`.
- `values`, `value_labels`, `gap_values`, `hidden_values`: A category's values, the model's names
  for them, those that count as a gap, and the model's names that none of them has.
- `takes_new_values`: Whether a cell that fits none of the `values` takes the last, which stands for
  the rare ones. Otherwise it is unreadable, as are the `placeholders` such as `n/a`, in any letter
  case.
- `utc_offset`: For a date or time: seconds, or null.
- `check`: The fields below, or null for a model with no profile.
- `familiar_range`: A number outside it is unfamiliar, and so is a text such as `>20` that lies
  wholly outside. Null is no limit.
- `special`: Entries as in `rounded`, for the special values that are familiar though they lie
  outside.
- `stated_range`, `range_is_declared`, `training_range`: For messages: the familiar range before it
  was widened to four-byte floats, whether the user gave it, and the range in training.
- `required`, `gap_is_unfamiliar`: Whether an empty cell is unfamiliar because the user said so, or
  because what fills it in is out of range.

A row is also unfamiliar if all its used cells are empty, or if a checked cell cannot be read. A
column that is only required may hold anything.

A category's slots are its values, its hidden values and the gap. A number's are its knots, its
special values and the gap. A knot that stands twice is a jump, and a number on it takes the second.
At a share t of the way from one knot to the next, the points are (1 - t)·p₀ + t·p₁, and the
variance is (1 - t)·v₀ + t·v₁ - t·(1 - t)·sag₀. A pair is read in the same way along both axes, with
no sag.

The limit of `>20` is the next four-byte float above 20, and that of `≥20` is 20. The probability is
read there. The cell may take the curve at its limit, with no sag, or any knot or special value at
or beyond it. In an open row each line gives two classes the least difference of points, and the
greatest sum of variances, among all that its cells may take.

A rule first calibrates: q = (1 - `floor`)·softmax(`temperature`·log p + `offsets`) +
`floor`·`shares`. It then applies its definition in doc/decisions.md. For an open row it works on
each class's least and greatest probability, which are the bounds at α = 1. Each `kind` has these
numbers:

- `utility`: `u`.
- `error limit`: `error`, and the `threshold` of the top probability; null decides no row.
- `coverage`: `share`, `per_class`, `confidence`, and `thresholds` by class; null keeps the class in
  every set.
- `miss limit`: Such `thresholds`, and by class whether it is `unlimited`. Such a class has null,
  and is kept where it is the most probable.
- `costs`: `costs` by answer and then by true class, and the cost of `undecided`, or null.
- `review limit`: `share`, the `thresholds` by class from which a class that leads alone is the
  answer, and `kept_from`, from which an undecided row keeps a class.
- `cut-offs`: `risk_of`, `below` and `above`.

If the rule has an `order`, an undecided row's answer is its lowest class, " to ", and its highest.

Version 1 doubted no blank unless it was marked, and could not read `>20`. It holds no counts of
training rows, so its loaded model shows them as 0, takes every blank for any value, and checks no
batch for a shift. It differs from version 2 as follows.

- A feature has `non_mar` in place of `blank`. True is `any`, and false is `own` or `filled`.
- `features` has only the columns with points, and no `used`.
- `check` has only the two ranges, which count special values in, and `gap_is_unfamiliar`.
- A rule tests the probability at a marked blank's own points, and not the least and the greatest.
- There is no `known_shares`, `fill_is_doubted`, `one_sided`, `hidden_values`, `unlimited` or
  `model`. `decided_texts`, `rounded` and `utc_offset` may be absent.
"""
