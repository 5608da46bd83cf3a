"""From a sample to a scorecard: binnings, pairs, counts and weights; and the family."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ..common.arrays import Floats, Ints
from ..common.progress import Progress, part_of
from ..counting.counts import Counts, Sample, count
from ..counting.slots import VALUES
from ..credal.family import CredalFamily, Parameters
from ..credal.points import Points
from .bins import Binning, coarse_binnings, jumps
from .classifier import ScorecardCredal
from .factors import Tallies
from .pairing import choose_pairs, count_pairs, screened
from .pool import Pool
from .rows import N_FOLDS, Cases, DistinctRows
from .state import NO_PARENT, CountTable, Priors, Scorecard
from .weights import Kind, fit_weights, left_out_logs

_PRIORS = Priors(class_mass=1.0, single_mass=2.0, pair_mass=5.0, even_mass=1.0)
#: The counts take in every row, but the pairs and the weights only this many distinct ones.
_MOST_ROWS = 10_000
#: The weights get fewer rows if tables × classes × rows would pass this, but never too few.
_MOST_CELLS, _FEWEST_ROWS = 40_000_000, 50
#: A number's finest binning joins pairs only if it has no more bins than this.
_MOST_PAIRED_BINS = 6


class Names(NamedTuple):
    """They only break ties between features, values or classes with equal counts."""

    features: Sequence[str]
    values: Sequence[Sequence[str]]
    classes: Sequence[str]


def fit_scorecard(
    sample: Sample, cases: Cases, names: Names, cuts: Sequence[Floats], progress: Progress
) -> Scorecard:
    """`cuts` has each feature's cut points, and none for a categorical one.

    Folds, ties and rounding all follow the order of classes, features and values. So the fit puts
    them in an order of its own, and the declared one cannot matter.
    """
    counts = count(sample, progress=part_of(progress, 0, 0.03))
    profiles = np.vstack([np.sort(counts.table, axis=0), counts.per_class]).T
    ranks = _ranks(profiles, names.classes)
    order = np.argsort(ranks)
    columns = _columns(_with_classes(counts, order), names, cuts)
    ranked = replace(sample, classes=ranks[sample.classes])
    cases = cases._replace(effective=cases.effective[order])
    card = _fit(ranked, cases, columns, cuts, progress)
    pair_counts = {pair: cells[..., ranks] for pair, cells in card.pair_counts.items()}
    return replace(card, counts=_with_classes(card.counts, ranks), pair_counts=pair_counts)


def _fit(
    sample: Sample, cases: Cases, columns: list[Binning], cuts: Sequence[Floats], progress: Progress
) -> Scorecard:
    distinct = DistinctRows(sample, cases, columns, part_of(progress, 0.03, 0.07))
    counts = count(distinct.ordered, progress=part_of(progress, 0.07, 0.1))
    binnings = _binnings(counts, cases, columns, cuts)
    singles = [CountTable(NO_PARENT, b) for b in range(len(binnings))]
    priors = _PRIORS._replace(case_weight=cases.weight)
    card = Scorecard(counts, {}, binnings, singles, np.zeros(0), priors)
    candidates = [
        b for b, x in enumerate(binnings) if not len(cuts[x.feature]) or x.size <= _MOST_PAIRED_BINS
    ]
    candidates = screened(binnings, [own[VALUES] for own in Tallies(card).singles], candidates)
    pairs, chosen = choose_pairs(
        distinct.at_most(_MOST_ROWS), binnings, candidates, part_of(progress, 0.1, 0.3)
    )
    linked = sorted({(min(pair), max(pair)) for pair in map(card.features_of, pairs)})
    pair_counts = count_pairs(distinct.ordered, linked, part_of(progress, 0.3, 0.45))
    card = replace(card, pair_counts=pair_counts, tables=singles + pairs)

    met = np.vstack([np.ones((len(singles), N_FOLDS), dtype=bool), chosen])
    kinds = [Kind.NUMERIC if len(cuts[b.feature]) else Kind.CATEGORICAL for b in binnings]
    kinds = [Kind.CLASS, *kinds, *[Kind.PAIR] * len(pairs)]
    room = max(_MOST_CELLS // (len(kinds) * sample.n_classes), _FEWEST_ROWS)
    drawn = distinct.at_most(min(room, _MOST_ROWS))
    logs = left_out_logs(card, drawn, met, part_of(progress, 0.45, 0.7))
    weights = fit_weights(logs, np.array(kinds), drawn.sample, part_of(progress, 0.7, 1))
    # A table that only some folds met counts for that share of its weight.
    return replace(card, weights=weights * np.append(1, met.mean(axis=1)))


def _with_classes(counts: Counts, order: Ints) -> Counts:
    return replace(counts, per_class=counts.per_class[order], table=counts.table[:, order])


def _ranks(counts: Floats, names: Sequence[str]) -> Ints:
    """Rank the rows of `counts` by their shares, and only those with equal shares by name."""
    shares = (counts / (counts.sum() or 1)).round(9).tolist()
    return np.argsort(sorted(range(len(names)), key=lambda i: (shares[i], names[i])))


def _columns(counts: Counts, names: Names, cuts: Sequence[Floats]) -> list[Binning]:
    """Return each feature's finest binning. Features and categories are ordered by their counts."""
    slots, total, ranked = counts.slots, counts.per_class.sum(), []
    for j, (name, values) in enumerate(zip(names.features, names.values, strict=True)):
        hits = slots.view(counts.table, j)[0, VALUES]
        column = Binning(j, np.arange(len(hits)) if len(cuts[j]) else _ranks(hits, values))
        shares = (hits[np.argsort(column.bins)] / total).round(9)
        ranked.append((shares.ravel().tolist(), name, column))
    return [column for *_, column in sorted(ranked)]


def _binnings(
    counts: Counts, cases: Cases, columns: list[Binning], cuts: Sequence[Floats]
) -> list[Binning]:
    slots, binnings = counts.slots, []
    for column in columns:
        if len(cuts[j := column.feature]):
            hits = slots.view(counts.table, j)[0, VALUES]
            steps = jumps(hits / counts.per_class * cases.effective)
            binnings += coarse_binnings(j, hits.sum(axis=1), cuts[j], steps)
        binnings.append(column)
    return binnings


class ScorecardFamily(CredalFamily[Scorecard]):
    """The fit takes the `cases`, the `names`, and each feature's `cuts` from `number_cuts`."""

    def fit(self, sample: Sample, parameters: Parameters, progress: Progress) -> Scorecard:
        return fit_scorecard(
            sample, parameters["cases"], parameters["names"], parameters["cuts"], progress
        )

    def precise(self, state: Scorecard, parameters: Parameters) -> Pool:
        return Pool(state)

    def build(self, state: Scorecard, parameters: Parameters) -> ScorecardCredal:
        return ScorecardCredal(state, parameters["s"], parameters["odds"])

    def assuming_mar(self, state: Scorecard, features: Ints) -> Scorecard:
        return state.assuming_mar(features)

    def robustness_threshold(self, parameters: Parameters) -> float:
        return float(parameters["s"])

    def points(self, state: Scorecard, parameters: Parameters, a: int, b: int) -> list[Points]:
        return self.build(state, parameters).points(a, b)

    def to_arrays(self, state: Scorecard) -> dict[str, Any]:
        return state.to_arrays()

    def from_arrays(self, arrays: Mapping[str, Any]) -> Scorecard:
        return Scorecard.from_arrays(arrays)
