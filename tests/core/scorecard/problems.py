"""Tiny scorecards with random tables and weights, in the oracle's form and in the core's."""

from dataclasses import replace
from itertools import combinations

import numpy as np

from orangecontrib.credal.core.common.progress import no_progress
from orangecontrib.credal.core.counting.counts import count
from orangecontrib.credal.core.scorecard.bins import Binning
from orangecontrib.credal.core.scorecard.classifier import ScorecardCredal
from orangecontrib.credal.core.scorecard.fitting import Names, fit_scorecard
from orangecontrib.credal.core.scorecard.pairing import count_pairs
from orangecontrib.credal.core.scorecard.rows import find_cases
from orangecontrib.credal.core.scorecard.state import NO_PARENT, CountTable, Priors, Scorecard
from tests.core.problems import random_problem, sample


def random_scorecard(seed, **options):
    problem = random_problem(seed, features=(2, 3), gaps=6, rows=20, **options)
    rng = np.random.default_rng(seed)
    if options.get("marks", True) and seed % 3 == 0:  # a row with gaps in parent and child alike
        problem["X"][0][:2], problem["non_mar_training"] = [-1, -1], [0, 1]
    binnings = [(j, list(range(size))) for j, size in enumerate(problem["cardinalities"])]
    binnings += [(j, [0, int(rng.integers(2)), 1]) for j, bins in binnings if len(bins) == 3]
    pairs = [pair for pair in combinations(binnings, 2) if pair[0][0] != pair[1][0]]
    tables = [[binning] for binning in binnings]
    tables += [list(pairs[i][:: rng.choice([1, -1])]) for i in rng.permutation(len(pairs))[:2]]
    weights = rng.uniform(0, 1.5, len(tables)) * (rng.random(len(tables)) < 0.85)
    return problem | {
        "s": float(rng.choice([0.01, 0.05, 0.5])),
        "odds": float(rng.choice([1, 1.5])),
        "class_weight": rng.uniform(0, 1.5),
        "tables": list(zip(weights, tables, strict=True)),
        "masses": [mass * rng.uniform(0.5, 1.5) for mass in (1, 2, 10)],
        "case_weight": float(rng.choice([1, 0.6, 2.5])),
        "even": rng.uniform(0.5, 1.5),
    }


def card_of(problem):
    rows, tables = sample(problem), [binnings for _, binnings in problem["tables"]]
    binnings = [table[0] for table in tables if len(table) == 1]
    pairs = {tuple(sorted(j for j, _ in table)) for table in tables if len(table) == 2}
    return Scorecard(
        count(rows),
        count_pairs(rows, sorted(pairs), no_progress),
        [Binning(j, np.array(bins)) for j, bins in binnings],
        [CountTable(*[NO_PARENT, *map(binnings.index, table)][-2:]) for table in tables],
        np.array([problem["class_weight"], *(weight for weight, _ in problem["tables"])]),
        Priors(*problem["masses"], problem["even"], problem["case_weight"]),
    )


def classifier_of(problem):
    return ScorecardCredal(card_of(problem), problem["s"], problem["odds"])


def cases_of(X, y, weights=None):
    weights = np.ones(len(y)) if weights is None else weights
    return find_cases(lambda: iter(np.asarray(X, dtype=float).T), y, weights, no_progress)


def fitted(rows):
    """Fit a sample whose features are all categorical. As in the learner, every class has rows."""
    seen, classes = np.unique(rows.classes, return_inverse=True)
    rows = replace(rows, classes=classes, n_classes=len(seen))
    sizes, cases = rows.cardinalities, cases_of(rows.codes, rows.classes, rows.weights)
    names = Names(range(len(sizes)), list(map(range, sizes)), range(rows.n_classes))
    return fit_scorecard(rows, cases, names, [[]] * len(sizes), no_progress)
