"""Cuts a table's rows into named parts by one column: its values, or periods of time."""

from typing import NamedTuple

import numpy as np
from Orange.data import Table

from ..core.common.arrays import Ints
from ..core.common.folds import cut_periods
from ..data.grouping import check_column, distinct_values, group_labels, times_of
from ..data.words import BLANK, text_of

#: A number with more values is cut at its quartiles. Of more names, the rarest are taken together.
_MOST_NUMBERS, _MOST_NAMES = 10, 30
_MOST_PERIODS, _ROWS_PER_PERIOD = 12, 40


class Slices(NamedTuple):
    names: list[str]
    #: Each row's index among the names.
    labels: Ints


def by_values(data: Table, name: str) -> Slices:
    codes, texts = _texts(data, name, "column to compare by")
    variable, known = data.domain[name], np.flatnonzero(codes >= 0)
    if not len(known):
        return _with_blanks([], codes, known, known)
    if variable.is_continuous:
        times = times_of(data[known], name)
        is_few = len(texts) <= _MOST_NUMBERS
        labels = (
            np.unique(times, return_inverse=True)[1]
            if is_few
            else cut_periods(times, np.arange(1, 4) / 4)
        )
        return _with_blanks(_spans(texts, codes[known], times, labels), codes, known, labels)
    # Names that differ only in letter case or blanks are one, as they are for a group.
    _, first, labels = np.unique(
        group_labels(data[known], name), return_index=True, return_inverse=True
    )
    names, sizes = np.array(texts, dtype=object)[codes[known][first]].tolist(), np.bincount(labels)
    kept = np.argsort(-sizes, kind="stable")[: _MOST_NAMES - (len(names) > _MOST_NAMES)].tolist()
    kept.sort(key=lambda n: variable.values.index(names[n]) if variable.is_discrete else names[n])
    places = np.full(len(names), len(kept))
    places[kept] = np.arange(len(kept))
    others = [f"({len(names) - len(kept):,} others)"] if len(kept) < len(names) else []
    return _with_blanks([names[n] for n in kept] + others, codes, known, places[labels])


def by_periods(data: Table, name: str) -> Slices:
    """Return periods with about as many rows each. Equal times stay together."""
    codes, texts = _texts(data, name, "time")
    if not len(known := np.flatnonzero(codes >= 0)):
        raise ValueError(f"'{name}' is empty, so it cannot be the time. Choose another column.")
    times = times_of(data[known], name)
    k = np.clip(len(known) // _ROWS_PER_PERIOD, 2, _MOST_PERIODS)
    labels = cut_periods(times, np.arange(1, k) / k)
    return _with_blanks(_spans(texts, codes[known], times, labels), codes, known, labels)


def _texts(data: Table, name: str, role: str) -> tuple[Ints, list[str]]:
    check_column(data, role, name)
    variable, (codes, values) = data.domain[name], distinct_values(data, name)
    return codes, [text_of(variable, x) if variable.is_continuous else str(x) for x in values]


def _spans(texts: list[str], codes: Ints, times: np.ndarray, labels: Ints) -> list[str]:
    """Name each part by its first and last value."""
    order = np.argsort(times, kind="stable")
    ends = np.searchsorted(labels[order], np.arange(labels.max() + 2))
    spans = zip(codes[order][ends[:-1]], codes[order][ends[1:] - 1], strict=True)
    return [texts[a] if a == b else f"{texts[a]} to {texts[b]}" for a, b in spans]


def _with_blanks(names: list[str], codes: Ints, known: Ints, labels: Ints) -> Slices:
    every = np.full(len(codes), len(names))
    every[known] = labels
    return Slices(names + ([BLANK] if len(known) < len(codes) else []), every)
