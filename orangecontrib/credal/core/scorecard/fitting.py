"""From a sample to a scorecard: binnings, pairs, counts and weights."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..common.arrays import Bools, Floats
from ..common.progress import Progress, part_of
from ..counting.counts import Counts, Sample, count
from ..counting.slots import VALUES
from .bins import Binning, coarse_binnings
from .factors import Tallies
from .pairing import choose_pairs, count_pairs, screened
from .rows import N_FOLDS, DistinctRows
from .state import NO_PARENT, CountTable, Priors, Scorecard
from .weights import Kind, fit_weights, left_out_logs

_PRIORS = Priors(class_mass=1.0, single_mass=2.0, pair_mass=10.0, even_mass=1.0)
#: The counts take in every row, but the pairs and the weights only this many distinct ones.
_MOST_ROWS = 10_000
#: The weights get fewer rows if tables × classes × rows would pass this, but never too few.
_MOST_CELLS, _FEWEST_ROWS = 40_000_000, 50
#: A number's finest binning joins pairs only if it has no more bins than this.
_MOST_PAIRED_BINS = 6


def fit_scorecard(
    sample: Sample, names: Sequence[str], cuts: Sequence[Floats], progress: Progress
) -> Scorecard:
    """`cuts` has each feature's cut points, if it is numeric. `names` only break ties."""
    columns = _column_order(count(sample, progress=part_of(progress, 0, 0.03)), names)
    distinct = DistinctRows(sample, columns, part_of(progress, 0.03, 0.07))
    counts = count(distinct.ordered, progress=part_of(progress, 0.07, 0.1))
    numeric = np.zeros(len(names), dtype=bool) if sample.numeric is None else sample.numeric

    binnings = _binnings(counts, columns, numeric, cuts)
    singles = [CountTable(NO_PARENT, b) for b in range(len(binnings))]
    card = Scorecard(counts, {}, binnings, singles, np.zeros(0), _PRIORS)
    candidates = [
        b for b, x in enumerate(binnings) if not numeric[x.feature] or x.size <= _MOST_PAIRED_BINS
    ]
    candidates = screened(binnings, [own[VALUES] for own in Tallies(card).singles], candidates)
    pairs, chosen = choose_pairs(
        distinct.at_most(_MOST_ROWS), binnings, candidates, part_of(progress, 0.1, 0.3)
    )
    linked = sorted({(min(pair), max(pair)) for pair in map(card.features_of, pairs)})
    pair_counts = count_pairs(distinct.ordered, linked, part_of(progress, 0.3, 0.45))
    card = replace(card, pair_counts=pair_counts, tables=singles + pairs)

    met = np.vstack([np.ones((len(singles), N_FOLDS), dtype=bool), chosen])
    kinds = [Kind.NUMERIC if numeric[b.feature] else Kind.CATEGORICAL for b in binnings]
    kinds = [Kind.CLASS, *kinds, *[Kind.PAIR] * len(pairs)]
    room = max(_MOST_CELLS // (len(kinds) * sample.n_classes), _FEWEST_ROWS)
    drawn = distinct.at_most(min(room, _MOST_ROWS))
    logs = left_out_logs(card, drawn, met, part_of(progress, 0.45, 0.7))
    weights = fit_weights(logs, np.array(kinds), drawn.sample, part_of(progress, 0.7, 1))
    # A table that only some folds met counts for that share of its weight.
    return replace(card, weights=weights * np.append(1, met.mean(axis=1)))


def _column_order(counts: Counts, names: Sequence[str]) -> list[int]:
    """Order the features by their counts, and only those with equal counts by name."""
    slots, shares = counts.slots, (counts.table / counts.per_class.sum()).round(9)
    return sorted(
        range(len(names)),
        key=lambda j: (slots.view(shares, j)[0, VALUES].ravel().tolist(), names[j]),
    )


def _binnings(
    counts: Counts, columns: list[int], numeric: Bools, cuts: Sequence[Floats]
) -> list[Binning]:
    slots, found = counts.slots, []
    for j in columns:
        rows = slots.view(counts.table, j)[0, VALUES].sum(axis=1)
        if numeric[j]:
            found += coarse_binnings(j, rows, cuts[j])
        found.append(Binning(j, np.arange(len(rows))))
    return found
