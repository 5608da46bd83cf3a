"""NCC and NCC-EDM: every completion, and a fine grid of priors."""

from operator import eq

import numpy as np

from . import completions, rows_of_class


def joint(problem, rows, weights, row, mass, matching):
    """P(c, row) when the class has `mass` of the prior, all on the row's values or all off them."""
    even = problem["s"] * problem["epsilon"] / problem["n_classes"]
    value = sum(weights) + even + mass
    for j, n_values in enumerate(problem["cardinalities"]):
        if row[j] >= 0:
            hits = sum(w for r, w in zip(rows, weights, strict=True) if r[j] == row[j])
            total = sum(w for r, w in zip(rows, weights, strict=True) if r[j] >= 0)
            value = value * (hits + even / n_values + mass * matching) / (total + even + mass)
    return value


def extreme_joint(problem, c, row, mass, upper):
    rows, weights = rows_of_class(problem, c)
    fillings = completions(rows, problem["non_mar_training"], problem["cardinalities"])
    # Completions that match the row in the same cells have the same joint.
    distinct = {tuple(tuple(map(eq, r, row)) for r in filled): filled for filled in fillings}
    joints = [joint(problem, filled, weights, row, mass, upper) for filled in distinct.values()]
    return np.max(joints, axis=0) if upper else np.min(joints, axis=0)


def margins(problem, row, extremes_only):
    """The least log P(a, row) / P(b, row), for every a and b."""
    # The ends are limits: a hair inside the open interval.
    half = np.array([1e-40]) if extremes_only else np.r_[1e-40, np.geomspace(1e-7, 0.5, 4000)]
    mass = problem["s"] * (1 - problem["epsilon"])
    on_b, on_a = mass * np.r_[half, 1 - half], mass * np.r_[1 - half, half]
    classes = range(problem["n_classes"])
    least = np.full((len(classes), len(classes)), np.inf)
    for (filled,) in completions([row], problem["non_mar_test"], problem["cardinalities"]):
        lower = np.array([extreme_joint(problem, c, filled, on_a, False) for c in classes])
        upper = np.array([extreme_joint(problem, c, filled, on_b, True) for c in classes])
        with np.errstate(divide="ignore"):
            least = np.minimum(least, np.log(lower[:, None] / upper[None]).min(axis=2))
    return least


def worst_terms(problem, row, a, b, extremes_only):
    """The log odds of the classes, then of each feature, under the worst prior. Gaps are MAR."""
    mass = problem["s"] * (1 - problem["epsilon"])
    on_b = mass * np.linspace(0, 1, 2 if extremes_only else 40001)

    def log_odds(features):
        seen = [value if j in features else -1 for j, value in enumerate(row)]
        lower = extreme_joint(problem, a, seen, mass - on_b, False)
        return np.log(lower / extreme_joint(problem, b, seen, on_b, True))

    features = range(len(row))
    terms = np.array([log_odds([]), *(log_odds([j]) - log_odds([]) for j in features)])
    return terms[:, log_odds(features).argmin()]


def sampled_posteriors(problem, row, rng, n):
    """Class probabilities under random priors and completions of the credal set."""
    mass, cardinalities = problem["s"] * (1 - problem["epsilon"]), problem["cardinalities"]
    for _ in range(n):
        shares = rng.dirichlet(np.full(problem["n_classes"], 0.3)) + 1e-12
        test = list(completions([row], problem["non_mar_test"], cardinalities))
        (filled,) = test[rng.integers(len(test))]
        joints = []
        for c, share in enumerate(shares):
            rows, weights = rows_of_class(problem, c)
            fillings = list(completions(rows, problem["non_mar_training"], cardinalities))
            rows = fillings[rng.integers(len(fillings))]
            matching = rng.choice([1e-9, 1])
            joints.append(joint(problem, rows, weights, filled, mass * share, matching))
        yield np.array(joints) / sum(joints)
