"""The credal additive model from its definition, one row and one value at a time.

A line is a dict as a saved model holds it: `axes`, `points`, `variances` and `sags`.
"""

from itertools import product
from math import exp, inf, isnan, log, sqrt

import numpy as np
from scipy.optimize import minimize
from scipy.special import logsumexp


def n_slots(axis):
    return len(axis["knots"]) + len(axis["special"]) + axis["n_values"] + 1


def shares(axis, value):
    """Return {slot: weight} for one value."""
    knots, special = list(axis["knots"]), list(axis["special"])
    if isnan(value):
        return {n_slots(axis) - 1: 1.0}
    if axis["n_values"]:
        return {int(value): 1.0}
    if value in special:
        return {len(knots) + special.index(value): 1.0}
    if value < knots[0]:
        return {0: 1.0}
    for slot in range(len(knots) - 1):
        if knots[slot] <= value < knots[slot + 1]:
            way = (value - knots[slot]) / (knots[slot + 1] - knots[slot])
            return {slot: 1 - way, slot + 1: way}
    return {len(knots) - 1: 1.0}


def read(table, places):
    corners = product(*(place.items() for place in places))
    return sum(
        np.prod([weight for _, weight in corner]) * table[tuple(slot for slot, _ in corner)]
        for corner in corners
    )


def variances_at(line, places):
    variances = read(line["variances"], places)
    if len(places) == 1 and len(places[0]) == 2:
        return variances - np.prod(list(places[0].values())) * line["sags"][min(places[0])]
    return variances


def possible_places(line, place, value, doubt):
    """`doubt` is "none", "any", "average", "above" or "below".

    A hidden number is tried on, between and beyond its knots, and just before each.
    """
    axis = line["axes"][place]
    if doubt == "none" or (doubt in ("any", "average") and not isnan(value)):
        return [shares(axis, value)]
    if doubt == "average":
        seen = [np.take(line["rows"], slot, place).sum() for slot in range(n_slots(axis) - 1)]
        return [shares(axis, value), {slot: n / sum(seen) for slot, n in enumerate(seen)}]
    knots = list(axis["knots"])
    values = [*range(axis["n_values"]), *axis["special"], np.nan]
    if knots:
        values += [-inf, inf, *knots, *np.nextafter(knots, -inf)]
        values += list(np.linspace(knots[0], knots[-1], 4))
    if doubt == "any":
        return [shares(axis, x) for x in values]
    beyond = [shares(axis, x) for x in values if (x >= value if doubt == "above" else x <= value)]
    return [*beyond, shares({**axis, "special": []}, value)]


def contrasts(lines, row, doubts):
    """Return d and σ as a × b. The variance of a cell in doubt is not let sag between knots."""
    n_classes = len(lines[0]["points"])
    d, variance = np.zeros((2, n_classes, n_classes))
    for line in lines:
        features = [axis["feature"] for axis in line["axes"]]
        each = [possible_places(line, n, row[j], doubts[j]) for n, j in enumerate(features)]
        is_known = all(
            doubts[j] == "none" or len(x) == 1 for j, x in zip(features, each, strict=True)
        )
        is_known &= not any(doubts[j] in ("above", "below") for j in features)
        tried = [
            (
                read(line["points"], p),
                variances_at(line, p) if is_known else read(line["variances"], p),
            )
            for p in product(*each)
        ]
        for a, b in product(range(n_classes), repeat=2):
            d[a, b] += min(points[a] - points[b] for points, _ in tried)
            variance[a, b] += max(variances[a] + variances[b] for _, variances in tried)
    return d, np.sqrt(variance)


def probabilities(lines, row):
    scores = sum(
        read(line["points"], [shares(axis, row[axis["feature"]]) for axis in line["axes"]])
        for line in lines
    )
    return np.exp(scores - logsumexp(scores))


def undominated(d, sigma, alpha, odds):
    z, classes = sqrt(2 * log(1 / alpha)), range(len(d))
    return [
        not any(d[a, b] > log(odds) and d[a, b] - z * sigma[a, b] > 0 for a in classes if a != b)
        for b in classes
    ]


def bounds(d, sigma, z):
    least, classes = d - z * sigma, range(len(d))
    lower = [1 / (1 + sum(exp(-least[a, b]) for b in classes if b != a)) for a in classes]
    upper = [1 / (1 + sum(exp(least[b, a]) for b in classes if b != a)) for a in classes]
    return lower, upper


def robustness(d, sigma, odds):
    def against(a, b):
        return d[a, b] ** 2 / (2 * sigma[a, b] ** 2) if d[a, b] > log(odds) else 0

    classes = range(len(d))
    return max(min(against(a, b) for b in classes if b != a) for a in classes)


def design(lines, X):
    """Return rows × shapes, for lines given as (axes, slots × shapes)."""
    return np.array(
        [
            np.concatenate(
                [
                    read(
                        shapes.reshape(*map(n_slots, axes), -1),
                        [shares(axis, row[axis["feature"]]) for axis in axes],
                    )
                    for axes, shapes in lines
                ]
            )
            for row in X
        ]
    )


def most_likely(Z, y, weights, variances, signs):
    """Maximise the likelihood under a Gaussian prior with a general optimiser.

    Return the rows' probabilities. `signs` bounds the coefficients of the last class, and those
    of the others the opposite way.
    """
    n_classes = y.max() + 1
    truth = np.eye(n_classes)[y]

    def loss(flat):
        beta = flat.reshape(n_classes, -1)
        logs = Z @ beta.T - logsumexp(Z @ beta.T, axis=1, keepdims=True)
        value = -(weights[:, None] * truth * logs).sum() + (beta**2 / variances).sum() / 2
        gradient = (weights[:, None] * (np.exp(logs) - truth)).T @ Z + beta / variances
        return value, gradient.ravel()

    ranges = {0: (None, None), 1: (0, None), -1: (None, 0)}
    limits = [ranges[s] for s in [*np.tile(-signs, n_classes - 1), *signs]]
    options = {"ftol": 0, "gtol": 1e-9, "maxiter": 20_000, "maxcor": 30}
    start = np.zeros(len(limits))
    best = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=limits, options=options).x
    scores = Z @ best.reshape(n_classes, -1).T
    return np.exp(scores - logsumexp(scores, axis=1, keepdims=True))
