"""The performance figures, row by row and pair by pair. Rows are (risk, is an event, weight)."""

from math import exp, log, sqrt
from statistics import variance

from scipy.optimize import minimize

Z = 1.959963984540054


def _beats(first, second):
    return 1.0 if first > second else 0.5 if first == second else 0.0


def auc(rows):
    pairs = [(_beats(p, q), v * w) for p, y, v in rows if y for q, z, w in rows if not z]
    return sum(won * weight for won, weight in pairs) / sum(weight for _, weight in pairs)


def delong_margin(rows, rival=None):
    """Of the AUC, or of its difference from the rival's. The weights are equal."""

    def won(i, j):
        return _beats(rows[i][0], rows[j][0]) - (_beats(rival[i], rival[j]) if rival else 0)

    events, others = ([i for i, row in enumerate(rows) if row[1] == y] for y in (True, False))
    by_event = [sum(won(i, j) for j in others) / len(others) for i in events]
    by_other = [sum(won(i, j) for i in events) / len(events) for j in others]
    return Z * sqrt(variance(by_event) / len(events) + variance(by_other) / len(others))


def rate(rows, is_event, threshold):
    """The share of one side that has this risk or more."""
    side = [(p, w) for p, y, w in rows if y == is_event]
    return sum(w for p, w in side if p >= threshold) / sum(w for _, w in side)


def ks(rows):
    return max(abs(rate(rows, True, p) - rate(rows, False, p)) for p, _, _ in rows)


def net_benefit(rows, threshold):
    gains = (w * (1 if y else -threshold / (1 - threshold)) for p, y, w in rows if p >= threshold)
    return sum(gains) / sum(w for *_, w in rows)


def _log_loss(rows, a, b):
    odds = ((a + b * log(p / (1 - p)), y, w) for p, y, w in rows)
    return sum(w * (max(x, 0) + log(1 + exp(-abs(x))) - y * x) for x, y, w in odds)


def _least(loss, start):
    options = {"xatol": 1e-7, "fatol": 1e-12, "maxiter": 2000}
    return minimize(loss, start, method="Nelder-Mead", options=options).x


def of_risks(rows):
    total = sum(w for *_, w in rows)
    return {
        "auc": auc(rows),
        "gini": 2 * auc(rows) - 1,
        "ks": ks(rows),
        "calibration_slope": _least(lambda x: _log_loss(rows, *x), [0.1, 1])[1],
        "calibration_intercept": _least(lambda x: _log_loss(rows, x[0], 1), [0.1])[0],
        "observed_over_expected": sum(w * y for _, y, w in rows) / sum(w * p for p, _, w in rows),
        "brier": sum(w * (p - y) ** 2 for p, y, w in rows) / total,
    }


def of_answers(answers, name):
    """An answer is (its set of classes, the true class, its weight)."""

    def share(is_hit, among):
        kept = [(is_hit(names, true), w) for names, true, w in answers if among(names, true)]
        return sum(w for hit, w in kept if hit) / sum(w for _, w in kept)

    return {
        "sensitivity": share(lambda names, _: name in names, lambda _, true: true == name),
        "specificity": share(lambda names, _: names != {name}, lambda _, true: true != name),
        "ppv": share(lambda _, true: true == name, lambda names, _: names == {name}),
        "npv": share(lambda _, true: true != name, lambda names, _: name not in names),
        "decided": share(lambda names, _: len(names) == 1, lambda *_: True),
    }
