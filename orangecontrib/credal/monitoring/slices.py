"""Cuts a table's rows into named parts by one column: its values, or periods of time.

Up to 36 distinct times are a period each, and other dates go by the calendar. Periods get no
verdict of their own.
"""

import re
from datetime import timedelta
from typing import Any, NamedTuple

import numpy as np
from Orange.data import Table, Variable

from ..core.common.arrays import Floats, Ints
from ..core.common.folds import cut_periods
from ..data.grouping import check_column, distinct_values, group_labels, times_of
from ..data.identifiers import is_declared_date
from ..data.words import BLANK, text_of

#: A number with more values is cut at its quartiles. Of more names, the rarest are taken together.
_MOST_NUMBERS, _MOST_NAMES = 10, 30
#: Periods that the column itself suggests are taken if they have this many rows on average.
_MOST_PERIODS, _FEWEST_ROWS = 36, 20
_EQUAL_PERIODS, _ROWS_PER_PERIOD = 12, 40
_MOST_DAYS, _FEWEST_MONTHS = 14, 4
_ISO_DATE = re.compile(r"\s*\d{4}-\d\d-\d\d")


class Slices(NamedTuple):
    names: list[str]
    #: Each row's index among the names.
    labels: Ints


class Timeline(NamedTuple):
    periods: Slices
    #: Each row's place among the distinct times. A row with none comes last.
    ranks: Ints


def by_values(data: Table, name: str) -> Slices:
    codes, values = _coded(data, name, "column to compare by")
    variable, known = data.domain[name], np.flatnonzero(codes >= 0)
    if not len(known):
        return _with_blanks([], codes, known, known)
    if variable.is_continuous:
        times = times_of(data[known], name)
        is_few = len(values) <= _MOST_NUMBERS
        labels = (
            np.unique(times, return_inverse=True)[1]
            if is_few
            else cut_periods(times, np.arange(1, 4) / 4)
        )
        return _with_blanks(
            _spans(data.domain[name], values, codes[known], times, labels), codes, known, labels
        )
    # Names that differ only in letter case or blanks are one, as they are for a group.
    _, first, labels = np.unique(
        group_labels(data[known], name), return_index=True, return_inverse=True
    )
    names, sizes = (
        np.array([*map(str, values)], dtype=object)[codes[known][first]].tolist(),
        np.bincount(labels),
    )
    kept = np.argsort(-sizes, kind="stable")[: _MOST_NAMES - (len(names) > _MOST_NAMES)].tolist()
    kept.sort(key=lambda n: variable.values.index(names[n]) if variable.is_discrete else names[n])
    places = np.full(len(names), len(kept))
    places[kept] = np.arange(len(kept))
    others = [f"({len(names) - len(kept):,} others)"] if len(kept) < len(names) else []
    return _with_blanks([names[n] for n in kept] + others, codes, known, places[labels])


def timeline_of(data: Table, name: str) -> Timeline:
    """Each of a few times is a period, and dates go by the calendar.

    Other periods have about as many rows each. Equal times stay together.
    """
    codes, values = _coded(data, name, "time")
    if not len(known := np.flatnonzero(codes >= 0)):
        raise ValueError(f"'{name}' is empty, so it cannot be the time. Choose another column.")
    times = times_of(data[known], name)
    steps = np.unique(times, return_inverse=True)[1]
    ranks = np.full(len(codes), len(values))
    ranks[known] = steps
    most = min(max(len(known) // _FEWEST_ROWS, 2), _MOST_PERIODS)
    if steps.max() < most:
        names, labels = _spans(data.domain[name], values, codes[known], times, steps), steps
    elif (calendar := _by_calendar(data, name, codes[known])) and 1 < len(calendar.names) <= most:
        names, labels = calendar
    else:
        k = np.clip(len(known) // _ROWS_PER_PERIOD, 2, _EQUAL_PERIODS)
        labels = cut_periods(times, np.arange(1, k) / k)
        names = _spans(data.domain[name], values, codes[known], times, labels)
    return Timeline(_with_blanks(names, codes, known, labels), ranks)


def _by_calendar(data: Table, name: str, codes: Ints) -> Slices | None:
    """Return months; or longer periods if those are too many, and shorter ones if too few."""
    variable, values = data.domain[name], distinct_values(data, name)[1]
    if variable.is_time and is_declared_date(variable):
        offset = variable.timezone.utcoffset(None) or timedelta()
        dates = (np.asarray(values) + offset.total_seconds()).astype("datetime64[s]")
    elif not variable.is_continuous and all(map(_ISO_DATE.match, map(str, values))):
        dates = np.array([str(value).strip()[:10] for value in values], dtype="datetime64[s]")
    else:
        return None
    days, months = dates.astype("datetime64[D]"), dates.astype("datetime64[M]")
    n_months, starts, label = len(np.unique(months)), months, "{}"
    if n_months > 3 * _MOST_PERIODS:
        starts = dates.astype("datetime64[Y]")
    elif n_months > _MOST_PERIODS:
        starts, label = months - months.astype(int) % 3, "quarter from {}"
    elif len(np.unique(days)) <= _MOST_DAYS:
        starts = days
    elif n_months < _FEWEST_MONTHS:  # day 0 was a Thursday
        starts, label = days - (days.astype(int) + 3) % 7, "week from {}"
    firsts, labels = np.unique(starts, return_inverse=True)
    return Slices([label.format(first) for first in firsts], labels[codes])


def _coded(data: Table, name: str, role: str) -> tuple[Ints, Any]:
    check_column(data, role, name)
    return distinct_values(data, name)


def _spans(variable: Variable, values: Any, codes: Ints, times: Floats, labels: Ints) -> list[str]:
    """Name each part by its first and last value, with four digits if those tell them apart."""
    order = np.argsort(times, kind="stable")
    ends = np.searchsorted(labels[order], np.arange(labels.max() + 2))
    spans = list(zip(codes[order][ends[:-1]], codes[order][ends[1:] - 1], strict=True))
    shown = {code: values[code] for span in spans for code in span}
    if variable.is_continuous and not variable.is_time:
        short = {code: x if x % 1 == 0 else float(f"{x:.4g}") for code, x in shown.items()}
        is_cut = any(first != last for first, last in spans)
        shown = (
            short if is_cut and len({short[first] for first, _ in spans}) == len(spans) else shown
        )
    texts = {
        c: text_of(variable, x) if variable.is_continuous else str(x) for c, x in shown.items()
    }
    return [texts[a] if a == b else f"{texts[a]} to {texts[b]}" for a, b in spans]


def _with_blanks(names: list[str], codes: Ints, known: Ints, labels: Ints) -> Slices:
    every = np.full(len(codes), len(names))
    every[known] = labels
    return Slices(names + ([BLANK] if len(known) < len(codes) else []), every)
