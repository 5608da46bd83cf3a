"""Adds up the tables into lines that a user can read: the classes, each feature, each pair."""

from dataclasses import dataclass

import numpy as np

from ..common.arrays import MAR, Floats, Ints
from ..counting.slots import VALUES, Slots
from ..credal.evidence import Evidence, Link
from ..credal.points import Points
from .pool import Pool
from .state import NO_PARENT, Scorecard


@dataclass(frozen=True)
class Lines:
    """The points of one class against a rival."""

    card: Scorecard
    pool: Pool
    slots: Slots
    #: The least and the greatest points in each of the pool's cells.
    lower: Floats
    upper: Floats
    classes: list[int]

    def _tables(self) -> dict[tuple[int, ...], list[int]]:
        """Return the places in the pool of each line's tables, by the line's features."""
        lines: dict[tuple[int, ...], list[int]] = {(): [0]}
        lines |= {(j,): [] for j in range(len(self.slots))}
        for place, table in enumerate(self.pool.tables, start=1):
            lines.setdefault(self.card.features_of(table), []).append(place)
        return lines

    def _counts(self, features: tuple[int, ...]) -> tuple[Floats, Floats]:
        """Return the rows with each value, and with any: classes × an axis per feature."""
        counts = self.card.counts
        if not features:
            return counts.per_class[self.classes], np.full(2, counts.per_class.sum())
        if len(features) == 1:
            hits = self.slots.view(counts.table, features[0])[0, VALUES]
        else:
            hits = self.card.pair_counts[features[0], features[1]][VALUES, VALUES]
        hits = np.moveaxis(hits[..., self.classes], -1, 0)
        totals = hits.sum(axis=tuple(range(1, hits.ndim)), keepdims=True)
        return hits, np.broadcast_to(totals, hits.shape)

    def of_row(self, row: Ints) -> Evidence:
        """Pairs come strongest first. Those that a MAR gap drops are left out."""
        options, starts = self.pool.options(self.pool.of(row[None])[0])
        least = np.minimum.reduceat(self.lower[options], starts)
        most = np.maximum.reduceat(self.upper[options], starts)
        ranges = {line: (least[t].sum(), most[t].sum()) for line, t in self._tables().items()}
        pairs = [line for line in ranges if len(line) == 2 and MAR not in row[list(line)]]
        pairs.sort(key=lambda pair: -abs(sum(ranges[pair])))
        lines = [line for line in ranges if len(line) < 2] + pairs
        lower, upper = np.transpose([ranges[line] for line in lines])
        links = tuple(self._link(pair, row) for pair in pairs)
        return Evidence(lower, upper, lower, (float(lower.sum()), float(upper.sum())), links)

    def _link(self, pair: tuple[int, ...], row: Ints) -> Link:
        (hits, totals), (first, second) = self._counts(pair), row[list(pair)]
        seen = hits[:, first, second] if min(first, second) >= 0 else np.full(2, np.nan)
        return Link(pair[0], pair[1], tuple(seen.tolist()), tuple(totals[:, 0, 0].tolist()))

    def at_every_value(self) -> list[Points]:
        found = []
        for features, places in self._tables().items():
            hits, totals = self._counts(features)
            lower, upper = (
                sum((self._spread(points, place) for place in places), np.zeros(hits.shape[1:]))
                for points in (self.lower, self.upper)
            )
            found.append(Points(features, np.asarray(lower), np.asarray(upper), hits, totals))
        return found

    def _spread(self, points: Floats, place: int) -> Floats:
        """Return a table's points at each value of its features, the lower feature first."""
        by_bin = self.pool.view(points, place)
        if place == 0:
            return by_bin
        binnings = [self.card.binnings[b] for b in self.pool.tables[place - 1] if b != NO_PARENT]
        by_value = by_bin[np.ix_(*(binning.bins for binning in binnings))]
        return by_value.transpose(np.argsort([binning.feature for binning in binnings]))
