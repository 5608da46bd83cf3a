"""What the additive learner tells of its training rows, and of what it was asked for.

The data disagree with a constraint in these cases:

- The free curve goes the other way, by 1.96 standard errors as a whole or by 3 between two of its
  knots.
- The direction leaves the whole curve flat, or a kept feature gets no points.
- No training row has a declared special value, or lies in one of the declared bands.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from Orange.data import Domain, Table, Variable

from ..core.additive.bases import Form
from ..core.additive.layout import dense_columns
from ..core.additive.lines import NO_NUMBERS, banded_axis
from ..core.additive.sample import TrainingSample
from ..core.common.arrays import Floats, features_with_gaps
from ..core.common.blanks import FEWEST_BLANKS
from ..data.marks import mark_of
from ..data.notices import notify
from ..data.training import note_heavy_counts, note_lost_marks
from ..data.words import listed, quoted
from .forms import is_made_from
from .points import NamedLines
from .whole_points import band_texts

#: A warning tells if weights leave fewer rows' worth than this, of more than its square.
_FEW_ROWS = 10


def note_weights(name: str, weights: Floats, worth: float) -> None:
    """`worth` is the number of rows that the fit takes the table for."""
    if round(worth) > len(weights):
        note_heavy_counts(name, weights)
    elif worth < _FEW_ROWS < len(weights) / _FEW_ROWS and np.ptp(weights):
        notify(
            f"The row weights are so uneven that the {len(weights):,} rows count as only "
            f"{worth:.2g}. Check the largest weights, or cap them."
        )


def note_columns(
    name: str,
    params: Mapping[str, Any],
    rows: Table,
    cells: Any,
    original: Domain,
    forms: Mapping[int, Form],
) -> None:
    features = rows.domain.attributes
    note_lost_marks(original, features)
    with_gaps = (features[j] for j in np.flatnonzero(features_with_gaps(cells)))
    if marked := [v.name for v in with_gaps if mark_of(v).training]:
        notify(
            f"{name} learns points for the gaps in training, and there it ignores the nonMAR marks "
            f"of {quoted(marked)}. Marks for test do count. NCC, TANC, LNCC and Pooled Counts use "
            "both."
        )
    metas = (meta.name for meta in original.metas if meta.name in params.get("keep", ()))
    if unlearned := [x for x in metas if not any(is_made_from(v, [x]) for v in features)]:
        notify(
            f"You keep {quoted(unlearned)}, but a meta is not learned from. Make it a feature in "
            "Select Columns, or give a frame's column the dtype 'category'."
        )
    absent = [
        f"{given:.12g} in '{features[j].name}'"
        for j, form in forms.items()
        for given, value in zip(
            params.get("special", {}).get(features[j].name, ()), form.special, strict=True
        )
        if value not in dense_columns(cells, [j])
    ]
    if absent:
        notify(
            f"No training row has these special values: {listed(absent)}. They get about the "
            "points of an average row. Check that they are typed as the data has them."
        )
    if empty := [
        text for j in forms for text in _empty_bands(features[j], forms[j], cells, j, params)
    ]:
        notify(
            f"No training row is in these bands: {listed(empty)}. Their points are guessed from "
            "the bands next to them. Check the cuts, and that they are in the column's units."
        )


def _empty_bands(
    feature: Variable, form: Form, cells: Any, column: int, params: Mapping[str, Any]
) -> list[str]:
    if not form.cuts:
        return []
    numbers = dense_columns(cells, [column])
    ordinary = numbers[~np.isnan(numbers) & ~np.isin(numbers, form.special)]
    seen = np.unique(np.searchsorted(form.cuts, ordinary, side="right"))
    as_given = banded_axis(column, np.array(params["cuts"][feature.name]), NO_NUMBERS)
    texts = enumerate(band_texts(feature, as_given))
    return [f"'{feature.name}' {text}" for band, text in texts if band not in seen]


def note_alike(
    used: Mapping[int, Variable],
    alike: Mapping[int, Sequence[Sequence[int]]],
    sample: TrainingSample,
) -> None:
    if texts := [
        " and ".join(f"'{used[j].values[code]}'" for code in same) + f" in '{used[j].name}'"
        for j in used
        for same in alike.get(j, ())
        if np.isin(same, sample.column(j).values).sum() > 1
    ]:
        notify(
            f"Values that differ only in letter case or blanks get the same points: "
            f"{listed(texts)}. To keep them apart, rename one in Edit Domain."
        )


def note_codes(
    used: Mapping[int, Variable], codes: Mapping[int, Floats], forms: Mapping[int, Form]
) -> None:
    ordinary = [(j, x) for j in used for x in codes.get(j, ()) if x not in forms[j].special]
    if texts := [f"{code:.0f} in '{used[j].name}'" for j, code in ordinary]:
        notify(
            f"These look like codes, but count as ordinary numbers, as their feature has a "
            f"constraint: {listed(texts)}. Type each code under Special values (special=)."
        )


def note_pointless(named: NamedLines, kept: Sequence[str]) -> None:
    """Tell of the kept features that came to nothing, and of a whole score that did."""
    lines = zip(named.features, named.classifier.feature_lines, strict=True)
    scoring = [feature.name for feature, line in lines if np.ptp(line.points, axis=0).any()]
    cure = " Let more points double the odds, to show smaller effects." if named.totals else ""
    if named.totals and not scoring:
        notify(f"No feature is worth a whole point, so all rows get the same total.{cure}")
    elif flat := [name for name in kept if name not in scoring]:
        notify(f"You keep {quoted(flat)}, but all rows get the same points there.{cure}")


def note_untrusted(named: NamedLines) -> None:
    doubted = (v.name for v, doubt in zip(named.features, named.blank_doubts, strict=True) if doubt)
    if names := [name for name in doubted if name in named.trusted]:
        notify(
            f"Fewer than {FEWEST_BLANKS} training rows are blank in {quoted(names)}, so such a "
            "blank cannot be trusted and may hide any value. Add rows that have it."
        )


def note_contradicted(names: Sequence[str], params: Mapping[str, Any]) -> None:
    for name in names:
        notify(
            f"The data contradict the constraint that '{params['monotone'][name]}' never gets less "
            f"probable as '{name}' rises. It is kept, so the curve is flat where they disagree. "
            "Check the class that you chose, and declare any codes as special values."
        )


def note_flattened(names: Sequence[str], params: Mapping[str, Any]) -> None:
    for name in names:
        notify(
            f"The curve of '{name}' is flat: by your constraint '{params['monotone'][name]}' never "
            "gets less probable as it rises, and the data lean the other way. "
            "Check the class that you chose."
        )
