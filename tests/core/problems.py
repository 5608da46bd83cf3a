"""Tiny seeded problems in the oracles' form, and the same as the core's arrays."""

import numpy as np
from hypothesis import strategies as st

from orangecontrib.credal.core.common.arrays import MAR, NON_MAR
from orangecontrib.credal.core.common.progress import no_progress
from orangecontrib.credal.core.counting.counts import Sample
from orangecontrib.credal.core.likelihood.classifier import LikelihoodCredal
from orangecontrib.credal.core.likelihood.fillings import count_for_fillings
from orangecontrib.credal.core.naive.classifier import NaiveCredal
from orangecontrib.credal.core.tan.classifier import TreeCredal
from orangecontrib.credal.core.tan.gap_rows import count_with_gap_rows


def random_problem(seed, *, features=(1, 4), values=3, gaps=4, marks=True, shape="naive", rows=30):
    rng = np.random.default_rng(seed)
    m, k, n = rng.integers(features[0], features[1] + 1), rng.integers(2, 4), rng.integers(3, rows)
    cardinalities = rng.integers(2, values + 1, m)
    y = rng.choice(k, n + 3, p=rng.dirichlet(np.full(k, 3)))
    X = np.empty((n + 3, m), dtype=int)
    for j, v in enumerate(cardinalities):
        below = rng.dirichlet(np.full(v, 0.7), k).cumsum(axis=1)
        X[:, j] = (below[y, :-1] <= rng.random((n + 3, 1))).sum(axis=1)
    X, test = X[:n], X[n:]
    if gaps:
        X.flat[rng.choice(X.size, rng.integers(gaps + 1))] = -1
        test[rng.random(test.shape) < 0.3] = -1
    order, parents = rng.permutation(m), np.full(m, -1)
    for place in range(1, m):
        if shape == "chain" or (shape == "forest" and rng.random() < 0.8):
            parents[order[place]] = order[place - 1 if shape == "chain" else rng.integers(place)]
    return {
        "cardinalities": cardinalities.tolist(),
        "n_classes": int(k),
        "X": X.tolist(),
        "y": y[:n].tolist(),
        "weights": (rng.uniform(0.2, 3, n) if rng.random() < 0.3 else np.ones(n)).tolist(),
        "s": float(rng.choice([0.3, 1, 2])),
        "epsilon": float(rng.choice([0, 0.05, 0.5])),
        "parents": parents.tolist(),
        "non_mar_training": np.flatnonzero(rng.random(m) < 0.6 * marks).tolist(),
        "non_mar_test": np.flatnonzero(rng.random(m) < 0.6 * marks).tolist(),
        "test": test.tolist(),
    }


def from_reference(case, setting=None):
    """A reference case as a problem. A setting of NCC's files marks every feature."""
    every = list(range(len(case["cardinalities"])))
    return {
        "n_classes": len(case.get("class_names", [])),
        "s": 1.0,
        "epsilon": 0.0,
        "parents": [-1] * len(every),
        "non_mar_training": every if setting in ("nonmar_train", "nonmar_both") else [],
        "non_mar_test": every if setting == "nonmar_both" else [],
        **case,
        "X": case["X_train"],
        "y": case["y_train"],
        "weights": [1.0] * len(case["y_train"]),
        "test": case["X_test"],
    }


def with_mass(problem, mass):
    """The same smoothing, and another mass for the adversary."""
    smoothing = problem["s"] * problem["epsilon"]
    return problem | {"s": smoothing + mass, "epsilon": smoothing / (smoothing + mass)}


def coded(rows, non_mar):
    codes = np.array(rows, dtype=np.int32)
    codes[(codes == MAR) & np.isin(np.arange(codes.shape[1]), non_mar)] = NON_MAR
    return codes


def queries(problem):
    return coded(problem["test"], problem["non_mar_test"])


def sample(problem):
    return Sample(
        coded(problem["X"], problem["non_mar_training"]),
        np.array(problem["y"]),
        np.array(problem["weights"]),
        np.array(problem["cardinalities"]),
        problem["n_classes"],
    )


def counts(problem):
    return count_with_gap_rows(sample(problem), np.array(problem["parents"]))


def ncc(problem, extremes_only=False):
    prior = problem["s"], problem["epsilon"]
    return NaiveCredal(counts(problem), *prior, extremes_only=extremes_only)


def tanc(problem, local=False):
    return TreeCredal(counts(problem), problem["s"], problem["epsilon"], local=local)


def lncc(problem, alpha=0.75):
    return LikelihoodCredal(count_for_fillings(sample(problem), no_progress), alpha)


def sets_of(classifier, problem):
    mask, approximate = classifier.undominated(queries(problem))
    return [set(np.flatnonzero(row).tolist()) for row in mask], approximate


seeds = st.integers(0, 10**6)
