"""Compares each feature of a batch with its profile, and hints at why it differs."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
from Orange.data import Variable

from ..base.reading import Reading
from ..core.common.arrays import Floats
from ..core.common.progress import Progress
from ..core.monitoring.bins import DECILES, quantiles
from ..core.monitoring.shift import LEAST_INDEX, LEVEL, is_fahrenheit, shift_between, unit_factor
from ..data.matching.steps import Gaps, Step, leaves
from ..data.profile import Counted, Profile
from ..data.words import BLANK, percent, text_of

_TYPES = {
    "used": bool,
    "shifted": bool,
    "stability_index": float,
    "p": float,
    "unfamiliar": int,
    "hint": object,
}
#: A hint names the gaps if their share has moved by this much.
_MORE_GAPS = 0.1


class Compared(NamedTuple):
    features: pd.DataFrame
    #: The batch's rows in the profile's bins, and how many independent rows they are worth.
    counts: Floats
    n_independent: float


def nothing_compared(n_rows: int) -> Compared:
    return Compared(_frame({}), np.zeros(0), n_rows)


def compare(profile: Profile, reading: Reading, group: str | None, progress: Progress) -> Compared:
    cells, reader = profile.read(reading.table)
    batch, features = Counted.of(reading.table, cells, group), profile.domain.attributes
    counts, starts = profile.bins.tally(batch.cells, batch.weights), profile.bins.starts
    n_independent, lines = batch.n_independent, {}
    for j, feature in enumerate(features):
        if not j % 256:
            progress(j / len(features))
        is_absent = _is_absent(reader.plan.step(feature))
        if is_absent and not profile.is_used[j]:  # a table need not have what is not used
            continue
        before, now = (x[starts[j] : starts[j + 1]] for x in (profile.counts, counts))
        before, now = before / before.sum(), now / now.sum()
        sizes = before * profile.n_independent, now * n_independent
        p, index = shift_between(*sizes, is_ordered=feature.is_continuous)
        is_shifted = p < LEVEL / len(features) and index > LEAST_INDEX
        n_unfamiliar, hint = reading.unfamiliar.by_feature[feature.name], ""
        if is_absent:
            hint = "missing from this table"
        elif is_shifted or n_unfamiliar > len(reading.table) / 10:
            hint = _on_gaps(before[-1], now[-1]) or _on_units(profile, batch, j)
        lines[feature.name] = profile.is_used[j], is_shifted, index, p, n_unfamiliar, hint
    return Compared(_frame(lines), counts, n_independent)


def _frame(lines: Mapping[str, tuple[object, ...]]) -> pd.DataFrame:
    index = pd.Index(list(lines), name="feature")
    return pd.DataFrame(list(lines.values()), index, list(_TYPES)).astype(_TYPES)


def _is_absent(step: Step) -> bool:
    return all(isinstance(leaf, Gaps) and leaf.own is None for leaf in leaves(step))


def _on_gaps(had: float, has: float) -> str:
    if abs(has - had) < _MORE_GAPS:
        return ""
    return f"blank or unreadable in {percent(has, 0)} of the rows, against {percent(had, 0)} before"


def _on_units(profile: Profile, batch: Counted, j: int) -> str:
    feature, (scale, shift) = profile.domain.attributes[j], profile.bins.units
    if feature.is_time:
        return "a date, which moves on with every batch"
    if feature.is_discrete:
        return ""
    before = profile.cuts[j]
    now = np.sort(quantiles(batch.cells[:, [j]], DECILES)[0] * scale[j] + shift[j])
    if not np.isfinite([before, now]).all():
        return ""
    if is_fahrenheit(before, now) or is_fahrenheit(now, before):
        first, second = ("°F", "°C") if is_fahrenheit(before, now) else ("°C", "°F")
        return f"looks like {first} where training had {second}"
    if (factor := unit_factor(before, now)) is None:
        middle = len(DECILES) // 2
        has, had = f"{now[middle]:.4g}", f"{before[middle]:.4g}"
        return "" if has == had else f"the median is {has}, against {had} before"
    times = f"{factor:,.6g} times" if factor > 1 else f"1/{1 / factor:,.6g} of"
    return f"about {times} the training values: other units?"


def bin_labels(feature: Variable, cuts: Floats, edges: Floats) -> list[str]:
    if feature.is_discrete and feature.values:
        return [*feature.values, BLANK]
    texts, is_past = [text_of(feature, cut) for cut in cuts], edges > cuts
    labels = [f"< {texts[0]}"]
    for n in range(1, len(cuts)):
        start = f"over {texts[n - 1]}" if is_past[n - 1] else texts[n - 1]
        labels.append(texts[n] if is_past[n] else f"{start} to < {texts[n]}")
    return [*labels, f"{'>' if is_past[-1] else '≥'} {texts[-1]}", BLANK]
