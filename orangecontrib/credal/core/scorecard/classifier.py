"""The scorecard's sets, bounds and robustness. Each table varies by itself, so all are sums."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..common.arrays import MAR, NON_MAR, TOLERANCE, Bools, Floats, Ints, blocks
from ..common.logs import log_sum
from ..common.progress import Progress
from ..common.roots import last_positive
from ..counting.codes import Codes, rows_with
from ..counting.lookups import OneHot
from ..counting.slots import VALUES, Slots
from ..credal.dominance import CredalClassifier, Evidence, Judge, Link, Pairs, not_below_best
from ..credal.points import Points
from ..credal.posterior import interval_bounds
from .factors import FactorRanges
from .pool import Pool
from .state import NO_PARENT, Scorecard

#: The robustness is sought between these. It is 0 if a row is undecided at the first.
_LEAST_S, _MOST_S = 1e-12, 1e15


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


class ScorecardCredal(CredalClassifier):
    """Class a dominates b if its least score passes b's greatest by more than log(odds)."""

    def __init__(self, card: Scorecard, s: float, odds: float) -> None:
        super().__init__(card.counts)
        self._card, self.lead = card, float(np.log(odds))
        self._pool = pool = Pool(card)
        ends = pool.factors.lower(s), pool.factors.upper(s)
        #: Side by side, as one product over both costs little more than one over either.
        self._ends = pool.weighted_logs(np.hstack(ends))
        self._lower, self._upper = np.hsplit(self._ends, 2)

    def _cells_per_row(self, codes: Codes) -> int:
        return self._pool.cells_per_row(codes) + 4 * self.n_classes

    def _cells_per_bounded_row(self, codes: Codes) -> int:
        return 2 * self._cells_per_row(codes)

    def _scores(self, one_hot: OneHot) -> tuple[Floats, Floats]:
        """Return each class's least and greatest score from the tables that meet no gap."""
        lower, upper = np.hsplit(one_hot @ self._ends, 2)
        return lower, upper

    def margins(self, codes: Ints) -> Floats:
        """Return rows × a × b: the least that a's score can lead b's by."""
        cells = self._pool.of(codes)
        one_hot = self._pool.ones_at(cells)
        lower, upper = self._scores(one_hot)
        margins = lower[:, :, None] - upper[:, None, :]
        if (codes == NON_MAR).any():
            gaps = np.unique(cells[self._pool.n_options(cells) > 1])
            rows, (options, starts) = one_hot[:, gaps], self._pool.options(gaps)
            rivals = self._upper[options]
            for a in range(self.n_classes):
                leads = self._lower[options, a, None] - rivals
                margins[:, a] += rows @ np.minimum.reduceat(leads, starts)
        return margins

    def _screen(self, codes: Codes) -> Bools:
        lower, upper = self._scores(self._pool.one_hot(codes))
        return not_below_best(lower - self.lead, upper) | rows_with(codes, NON_MAR)

    def _quick_judge(self, codes: Codes, progress: Progress) -> tuple[Floats, Judge]:
        lower, upper = self._scores(self._pool.one_hot(codes))
        has_gap = rows_with(codes, NON_MAR)

        def judge(pairs: Pairs) -> tuple[Bools, Bools]:
            row, a, b = pairs
            leads = lower[row, a] - upper[row, b] > self.lead + TOLERANCE
            return leads & ~has_gap[row], ~leads & ~has_gap[row]

        return lower, judge

    def _judge(self, codes: Ints, progress: Progress) -> tuple[Floats, Judge]:
        parts = blocks(len(codes), self._cells_per_row(codes), progress)
        margins = np.concatenate([self.margins(codes[block]) for block in parts])

        def judge(pairs: Pairs) -> tuple[Bools, Bools]:
            proved = margins[pairs] > self.lead + TOLERANCE
            return proved, ~proved

        return margins.sum(axis=2), judge

    def _probability_bounds(self, codes: Codes, progress: Progress) -> tuple[Floats, Floats]:
        lower, upper = interval_bounds(*self._scores(self._pool.one_hot(codes)))
        with_gaps = np.flatnonzero(rows_with(codes, NON_MAR))
        cells = self.n_classes**2 + len(self.slots) + len(self._pool.shapes)
        for block in blocks(len(with_gaps), cells, progress):
            # P(a) = 1 / Σ_b exp(score_b - score_a), and each rival may meet its own worst values.
            rows = with_gaps[block]
            margins = self.margins(np.asarray(codes[rows])) * (1 - np.eye(self.n_classes))
            lower[rows] = np.exp(-log_sum(-margins))
            upper[rows] = np.exp(-log_sum(margins.swapaxes(1, 2)))
        return lower, upper

    def _robustness(self, codes: Ints, progress: Progress) -> Floats:
        """Return the s up to which each row is decided. Only the best guess can be the answer."""
        cells = self._pool.of(codes)
        ranking = np.argsort(-self._pool.log_joint(codes), axis=1)
        least, limits = np.log(_LEAST_S), np.full(len(codes), np.log(_MOST_S))
        most_options = int(self._pool.n_options(cells).sum(axis=1).max())
        for block in blocks(len(codes), 8 * most_options, progress):
            # The nearest rival mostly sets the limit, which the others then only confirm.
            for rank in range(1, self.n_classes):
                rows = block.start + np.flatnonzero(limits[block] > least)
                if len(rows):
                    spare = self._spare_lead(cells[rows], ranking[rows, 0], ranking[rows, rank])
                    limits[rows] = last_positive(
                        spare, np.full(len(rows), least), limits[rows], 1e-9
                    )
        return np.where(limits > least, np.exp(limits), 0)

    def _spare_lead(self, cells: Ints, a: Ints, b: Ints) -> Callable[[Floats, Ints], Floats]:
        """Return the margin of a over b beyond the odds, as a function of each row's log s."""
        pool = self._pool
        options, starts = pool.options(cells.ravel())
        row_of = np.repeat(np.arange(len(cells)), pool.n_options(cells).sum(axis=1))
        first, second = (options * self.n_classes + c[row_of] for c in (a, b))
        own = FactorRanges(*(part.take(first) for part in pool.factors))
        rival = FactorRanges(*(part.take(second) for part in pool.factors))
        weights = pool.weights[options]

        def spare(log_s: Floats, which: Ints) -> Floats:
            s = np.ones(len(cells))
            s[which] = np.exp(log_s)
            leads = weights * np.log(own.lower(s[row_of]) / rival.upper(s[row_of]))
            if len(leads) > cells.size:
                leads = np.minimum.reduceat(leads, starts)
            return leads.reshape(cells.shape).sum(axis=1)[which] - self.lead - TOLERANCE

        return spare

    def _lines(self, a: int, b: int) -> Lines:
        lower, upper = self._lower[:, a] - self._upper[:, b], self._upper[:, a] - self._lower[:, b]
        return Lines(self._card, self._pool, self.slots, lower, upper, [a, b])

    def evidence(self, row: Ints, a: int, b: int) -> Evidence:
        return self._lines(a, b).of_row(row)

    def term_widths(self, codes: Ints, a: Ints, b: Ints) -> Floats:
        if (codes == NON_MAR).any():
            return super().term_widths(codes, a, b)
        lines = [(), *map(self._card.features_of, self._pool.tables)]
        places = [place for place, line in enumerate(lines) if len(line) < 2]
        terms = [lines[place][0] + 1 if place else 0 for place in places]
        spans, widths = self._upper - self._lower, np.zeros((len(codes), len(self.slots) + 1))
        for block in blocks(len(codes), self._cells_per_row(codes)):
            cells = self._pool.of(codes[block])[:, places]
            both = spans[cells, a[block, None]] + spans[cells, b[block, None]]
            np.add.at(widths[block].T, terms, both.T)
        return widths

    def points(self, a: int, b: int) -> list[Points]:
        return self._lines(a, b).at_every_value()
