"""Conditional tables as smoothed counts, at their least and greatest over nonMAR training gaps."""

from typing import NamedTuple

import numpy as np

from ..common.arrays import Floats
from ..common.logs import log_lower, log_upper
from ..counting.counts import Counts
from ..counting.slots import MAR_SLOT, NON_MAR_SLOT, VALUES

#: The direction of a bound. Both are found by minimising: an upper bound as its negative.
LOWER, UPPER = 1, -1


class Factors(NamedTuple):
    """Per feature, `hits` and `totals` as classes × parent's values × own values."""

    class_counts: Floats
    hits: list[Floats]
    totals: list[Floats]


class _Arc(NamedTuple):
    """One feature's counts by class, split by which end of the arc is a nonMAR gap."""

    known: Floats
    child_gap: Floats
    parent_gap: Floats
    both_gaps: Floats


def signed_log(sign: int, hits: Floats, totals: Floats | float = 1.0) -> Floats:
    """Return the log of an estimate, negated in an upper bound."""
    return log_lower(hits, totals) if sign == LOWER else -log_upper(hits, totals)


def mar_factors(counts: Counts, smoothing: float) -> Factors:
    """Return the tables of the rows in which both ends of an arc are known."""
    hits = [arc.known for arc in _arcs(counts, smoothing)]
    totals = [np.broadcast_to(known.sum(axis=2, keepdims=True), known.shape) for known in hits]
    return Factors(_class_counts(counts, smoothing), hits, totals)


def extreme_factors(counts: Counts, smoothing: float, sign: int) -> Factors:
    """Return the tables in which every entry alone has the completion that is most extreme."""
    hits, totals = [], []
    for arc in _arcs(counts, smoothing):
        total = arc.known.sum(axis=2, keepdims=True) + arc.child_gap + arc.both_gaps
        if sign == LOWER:
            hits.append(arc.known)
            totals.append(total + (arc.parent_gap.sum(axis=2, keepdims=True) - arc.parent_gap))
        else:
            hits.append(arc.known + arc.child_gap + arc.both_gaps + arc.parent_gap)
            totals.append(total + arc.parent_gap)
    return Factors(_class_counts(counts, smoothing), hits, totals)


def settled_factors(counts: Counts, smoothing: float, sign: int) -> Factors:
    """Return the tables of the known cells and of the gaps whose worst value is plain.

    A gap in a leaf under a known parent touches one factor only: it misses the row's value in a
    lower bound and matches it in an upper one.
    """
    hits, totals = [], []
    is_parent = np.isin(np.arange(len(counts.parents)), counts.parents)
    for arc, has_children in zip(_arcs(counts, smoothing), is_parent, strict=True):
        settled = 0.0 if has_children else arc.child_gap
        hits.append(arc.known + (settled if sign == UPPER else 0.0))
        total = arc.known.sum(axis=2, keepdims=True) + settled
        totals.append(np.broadcast_to(total, arc.known.shape))
    return Factors(_class_counts(counts, smoothing), hits, totals)


def lookup_table(counts: Counts, logs: list[Floats], sign: int) -> Floats:
    """Lay signed log factors out by slot. A gap takes the least value that it could have."""
    slots = counts.slots
    table = np.zeros(counts.table.shape)
    for feature, values in enumerate(logs):
        part = slots.view(table, feature)
        known = part[VALUES] if counts.parents[feature] >= 0 else part
        known[:, VALUES] = values.transpose(1, 2, 0)
        known[:, NON_MAR_SLOT] = known[:, VALUES].min(axis=1)
        if counts.parents[feature] >= 0:
            part[NON_MAR_SLOT] = part[MAR_SLOT] = known.min(axis=0)
    return sign * table


def _class_counts(counts: Counts, smoothing: float) -> Floats:
    return counts.per_class + smoothing / len(counts.per_class)


def _arcs(counts: Counts, smoothing: float) -> list[_Arc]:
    slots, arcs = counts.slots, []
    gap = slice(NON_MAR_SLOT, NON_MAR_SLOT + 1)
    for feature, parent in enumerate(counts.parents):
        part = slots.view(counts.table, feature).transpose(2, 0, 1)
        under_known = part[:, VALUES] if parent >= 0 else part
        under_gap = part[:, gap] if parent >= 0 else np.zeros_like(part)
        known = under_known[:, :, VALUES]
        known = np.ascontiguousarray(known + smoothing / known.size)
        arcs.append(_Arc(known, under_known[..., gap], under_gap[..., VALUES], under_gap[..., gap]))
    return arcs
