"""Compares each feature of a batch with its profile, and hints at why it differs."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from Orange.data import Variable

from ..base.reading import Reading
from ..core.common.arrays import Floats
from ..core.common.progress import Progress
from ..core.monitoring.bins import DECILES, quantiles
from ..core.monitoring.clusters import Clusters
from ..core.monitoring.rates import chance_of_gap, share_gap
from ..core.monitoring.shift import (
    LEAST_INDEX,
    LEVEL,
    Shift,
    crowding,
    is_fahrenheit,
    power_of_ten,
    shift_between,
    unit_factor,
)
from ..data.matching import name_in
from ..data.matching.planner import Plan
from ..data.matching.steps import Gaps, Step, leaves
from ..data.profile import Profile
from ..data.profile_rows import Counted
from ..data.words import BLANK, percent, text_of, told_apart

_TYPES = {
    "used": bool,
    "shifted": bool,
    "stability_index": float,
    "p": float,
    "unfamiliar": int,
    "hint": object,
}
#: A hint names the median if the share of the rows below it has moved by this much.
_OFF_CENTRE = 0.1
#: It names the blanks from this Cohen's h, as from none to 1%.
_MORE_BLANKS = 0.2
_FEW_ROWS = 50


class Compared(NamedTuple):
    features: pd.DataFrame
    #: The batch's rows in the profile's bins, and how many independent rows they are worth.
    counts: Floats
    n_independent: float


def nothing_compared(n_rows: int) -> Compared:
    return Compared(_frame({}), np.zeros(0), n_rows)


class _Samples(NamedTuple):
    """One feature's counts in the training data and in the batch, as independent rows."""

    before: Floats
    now: Floats
    is_ordered: bool
    #: They are a remainder's, and have no bin for blanks. A batch may have only a few of them.
    are_few: bool = False

    def shift(self) -> Shift:
        return shift_between(self.before, self.now, self.is_ordered)

    def shifts(self) -> list[Shift]:
        """The χ² test comes first. It pools away a few rows at an end, or a few blanks."""
        ends = (slice(2), slice(-2, None)) if self.are_few else (slice(-1, None),)
        return [self.shift(), *(crowding(self.before, self.now, bins) for bins in ends)]

    def known(self) -> "_Samples":
        return _Samples(self.before[:-1], self.now[:-1], self.is_ordered)

    def blanks(self) -> "_Samples":
        before, now = (np.array([x[:-1].sum(), x[-1]]) for x in self[:2])
        return _Samples(before, now, is_ordered=True)


def compare(
    profile: Profile,
    reading: Reading,
    batch: Counted,
    plan: Plan,
    lacks_group: bool,
    progress: Progress,
) -> Compared:
    """If the batch `lacks_group`, its rows are taken to be as alike as the training rows were."""
    features, comparison = profile.domain.attributes, _Comparison(profile, batch, lacks_group)
    level, lines = LEVEL / (len(features) + 2 * len(profile.remainder.columns) or 1), {}
    for j, feature in enumerate(features):
        if not j % 256:
            progress(j / len(features))
        is_absent = _is_absent(plan.step(feature))
        if is_absent and not profile.is_used[j]:  # a table need not have what is not used
            continue
        shifts = [x for samples in comparison.samples(j) if samples for x in samples.shifts()]
        p, index = shift = next((x for x in shifts if _is_shift(x, level)), shifts[0])
        is_shifted = _is_shift(shift, level)
        n_unfamiliar, hint = reading.unfamiliar.by_feature[feature.name], ""
        if is_absent:
            hint = "missing from this table"
        elif is_shifted or n_unfamiliar > len(reading.table) / 10:
            hint = comparison.hint(j, is_shifted)
        lines[feature.name] = profile.is_used[j], is_shifted, index, p, n_unfamiliar, hint
    n_independent = np.median(comparison.sizes) if features else len(batch.rows)
    return Compared(_frame(lines), comparison.counts, float(n_independent))


class _Comparison:
    def __init__(self, profile: Profile, batch: Counted, lacks_group: bool) -> None:
        self._profile, self._batch, self._lacks_group = profile, batch, lacks_group
        self._starts, self._group = profile.bins.starts, name_in(profile.domain, batch.group)
        given, remainder = (batch.cells, batch.weights), profile.remainder
        self.counts, self.sizes = profile.bins.tally(*given), batch.n_independent()
        self._other_counts, self._other_deciles = remainder.tally(*given, profile.bins.units)
        self._remainders = {j: n for n, j in enumerate(remainder.columns.tolist())}

    def samples(self, j: int) -> tuple[_Samples, _Samples | None]:
        """Return those of all rows, and of the rows that lack the usual value, if there is one."""
        profile, batch, feature = self._profile, self._batch, self._profile.domain.attributes[j]
        bins = slice(*self._starts[j : j + 2])
        before, now = profile.counts[bins], self.counts[bins]
        worth_before, worth_now = profile.n_independent[j] / before.sum(), self.sizes[j] / now.sum()
        is_group = feature.name == self._group and feature.is_discrete
        if self._lacks_group:
            worth_now = min(worth_now, worth_before)
        elif is_group and now @ (before > 0) > now.sum() / 2:
            # A few of the training data's postcodes look like a few cases, but are a shift.
            only_copies = Clusters(batch.clusters.copies, batch.clusters.copies)
            worth_now = only_copies.worth(batch.weights) / now.sum()
        of_all = _Samples(before * worth_before, now * worth_now, feature.is_continuous)
        if (n := self._remainders.get(j)) is None:
            return of_all, None
        before, now = profile.remainder.counts[n], self._other_counts[n]
        return of_all, _Samples(
            before * worth_before, now * worth_now, is_ordered=True, are_few=True
        )

    def hint(self, j: int, is_shifted: bool) -> str:
        """The blanks and the known values are each named only if they have changed themselves."""
        (of_all, of_others), on_values = self.samples(j), ""
        if of_others and any(_is_shift(x, LEVEL) for x in of_others.shifts()):
            remainder, n = self._profile.remainder, self._remainders[j]
            on_others = _on_numbers(remainder.cuts[n], self._other_deciles[n], of_others)
            on_values = on_others and f"where it is not {remainder.usual[n]:.4g}, {on_others}"
        elif _is_shift(of_all.known().shift(), LEVEL) or not is_shifted:
            on_values = _on_values(self._profile, self._batch, j, of_all.known())
        return "; ".join(filter(None, [_on_blanks(of_all.blanks()), on_values]))


def _is_shift(shift: Shift, level: float) -> bool:
    return shift.p < level and shift.stability_index > LEAST_INDEX


def _frame(lines: Mapping[str, tuple[object, ...]]) -> pd.DataFrame:
    index = pd.Index(list(lines), name="feature")
    return pd.DataFrame(list(lines.values()), index, list(_TYPES)).astype(_TYPES)


def _is_absent(step: Step) -> bool:
    return all(isinstance(leaf, Gaps) and leaf.own is None for leaf in leaves(step))


def _on_blanks(blanks: _Samples) -> str:
    had, has = (x[1] / x.sum() for x in blanks[:2])
    n_rows = 1 / (1 / blanks.before.sum() + 1 / blanks.now.sum())
    if chance_of_gap(had, has, n_rows) > LEVEL or share_gap(had, has) < _MORE_BLANKS:
        return ""
    return f"blank or unreadable in {percent(has, 0)} of the rows, against {percent(had, 0)} before"


def _on_values(profile: Profile, batch: Counted, j: int, known: _Samples) -> str:
    feature, (scale, shift) = profile.domain.attributes[j], profile.bins.units
    if not (known.before.any() and known.now.any()):
        return ""
    if feature.is_time:
        return "a date, which moves on with every batch"
    if feature.is_discrete:
        return _on_categories(feature.values, known.before, known.now)
    now = np.sort(quantiles(batch.cells[:, [j]], DECILES)[0] * scale[j] + shift[j])
    return _on_numbers(profile.cuts[j], now, known)


def _on_categories(values: Sequence[str], before: Floats, now: Floats) -> str:
    had, has = before / before.sum(), now / now.sum()
    if (n_values := np.count_nonzero(has)) > 3 and had[has > 0].sum() < 0.5:
        share = percent(had[has > 0].sum(), 0)
        return f"only {n_values:,} of its values, which had {share} of the rows before"
    if not values or (gains := has - had).max() < _OFF_CENTRE / 2:
        return ""
    now_text, before_text = told_apart(has[v := int(gains.argmax())], had[v])
    return f"'{values[v]}' in {now_text} of the rows, against {before_text} before"


def _on_numbers(before: Floats, now: Floats, counts: _Samples) -> str:
    """`before` and `now` are deciles."""
    if not np.isfinite([before, now]).all():
        return ""
    if is_fahrenheit(before, now) or is_fahrenheit(now, before):
        first, second = ("°F", "°C") if is_fahrenheit(before, now) else ("°C", "°F")
        return f"looks like {first} where training had {second}"
    find_factor = power_of_ten if counts.are_few and counts.now.sum() < _FEW_ROWS else unit_factor
    if (factor := find_factor(before, now)) is not None:
        times = f"{factor:,.6g} times" if factor > 1 else f"1/{1 / factor:,.6g} of"
        return f"about {times} the training values: other units?"
    middle = len(DECILES) // 2
    has, had = f"{now[middle]:.4g}", f"{before[middle]:.4g}"
    below = [x.cumsum()[middle : middle + 2] / x.sum() for x in (counts.before, counts.now)]
    has_moved = has != had and np.abs(below[1] - below[0]).max() >= _OFF_CENTRE
    # Values that only draw together change those shares too, and leave the median where it was.
    has_moved &= abs(now[middle] - before[middle]) >= (before[middle + 2] - before[middle - 2]) / 10
    return f"the median is {has}, against {had} before" if has_moved else ""


def bin_labels(feature: Variable, cuts: Floats, edges: Floats) -> list[str]:
    if feature.is_discrete and feature.values:
        return [*feature.values, BLANK]
    texts, is_past = [text_of(feature, cut) for cut in cuts], edges > cuts
    labels = [f"< {texts[0]}"]
    for n in range(1, len(cuts)):
        start = f"over {texts[n - 1]}" if is_past[n - 1] else texts[n - 1]
        labels.append(texts[n] if is_past[n] else f"{start} to < {texts[n]}")
    return [*labels, f"{'>' if is_past[-1] else '≥'} {texts[-1]}", BLANK]
