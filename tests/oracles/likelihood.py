"""LNCC: a general constrained optimiser over all the parameters of a naive Bayes model."""

from itertools import product

import numpy as np
from scipy.optimize import minimize


class Likelihood:
    """Parameters are the logits of the class distribution and of every conditional."""

    def __init__(self, problem, row):
        k = problem["n_classes"]
        tables = [np.zeros((1, k))] + [np.zeros((k, v)) for v in problem["cardinalities"]]
        for x, c, weight in zip(problem["X"], problem["y"], problem["weights"], strict=True):
            tables[0][0, c] += weight
            for j, value in enumerate(x):
                if value >= 0:
                    tables[j + 1][c, value] += weight
        distributions = [line for table in tables for line in table]
        self.counts = np.concatenate(distributions)
        group = np.repeat(np.arange(len(distributions)), [len(d) for d in distributions])
        self.same = (group[:, None] == group[None]).astype(float)
        # Which parameters multiply to P(c, row).
        self.picks = np.hstack(
            [np.eye(k)]
            + [
                np.kron(np.eye(k), np.arange(v) == x)
                for v, x in zip(problem["cardinalities"], row, strict=True)
            ]
        )

    def logs(self, logits):
        return logits - np.log(self.same @ np.exp(logits))

    def chain(self, logs, gradient):
        """Turn a gradient by the logs into one by the logits."""
        return gradient - np.exp(logs) * (self.same @ gradient)

    def posterior(self, logits):
        joint = np.exp(self.picks @ self.logs(logits))
        return joint / joint.sum()

    def loss(self, logits):
        logs = self.logs(logits)
        joints = self.picks @ logs
        of_row = np.logaddexp.reduce(joints)
        gradient = self.counts + np.exp(joints - of_row) @ self.picks
        return -self.counts @ logs - of_row, -self.chain(logs, gradient)

    def best(self, rng, pair=None):
        """The best log likelihood, and its parameters, perhaps with P(a, row) ≤ P(b, row)."""
        lead = self.picks[pair[1]] - self.picks[pair[0]] if pair else 0 * self.counts
        constraint = {
            "type": "ineq",
            "fun": lambda x: lead @ self.logs(x),
            "jac": lambda x: self.chain(self.logs(x), lead),
        }
        starts = [np.log(self.counts + pick + 0.01) for pick in self.picks]
        starts += [rng.normal(size=len(lead)) for _ in range(3)]
        found = [
            minimize(
                self.loss,
                start,
                jac=True,
                method="SLSQP",
                bounds=[(-25, 25)] * len(lead),
                constraints=[constraint] if pair else [],
                options={"maxiter": 500, "ftol": 1e-11},
            )
            for start in starts
        ]
        top = min((f for f in found if lead @ self.logs(f.x) > -1e-7), key=lambda f: f.fun)
        return -top.fun, top.x


def relative_likelihoods(problem, row, rng):
    """For every a and b: how likely the best model is in which a does not beat b."""
    model, k = Likelihood(problem, row), problem["n_classes"]
    best, logits = model.best(rng)
    chances = model.posterior(logits)
    # Where a does not beat b in the best model of all, there is nothing to search for.
    logs = [
        [best if chances[a] <= chances[b] else model.best(rng, (a, b))[0] for b in range(k)]
        for a in range(k)
    ]
    return np.exp(np.array(logs) - np.max(logs))


def filled_rows(rows, marked, cardinalities):
    """Yield the rows with every choice of values for the gaps of the marked features."""
    gaps = [(r, j) for r, row in enumerate(rows) for j in marked if row[j] < 0]
    for values in product(*(range(cardinalities[j]) for _, j in gaps)):
        filled = [list(row) for row in rows]
        for (r, j), value in zip(gaps, values, strict=True):
            filled[r][j] = value
        yield filled


def fillings(problem, row):
    """Return every way of filling the nonMAR gaps, as a problem with no marks and a test row.

    Fillings that give the same counts have the same likelihood, so one stands for them all.
    """
    sizes, by_counts = problem["cardinalities"], {}
    for X in filled_rows(problem["X"], problem["non_mar_training"], sizes):
        filled = problem | {"X": X, "non_mar_training": [], "non_mar_test": []}
        by_counts[tuple(Likelihood(filled, row).counts.round(9))] = filled
    rows = [filled for (filled,) in filled_rows([row], problem["non_mar_test"], sizes)]
    return list(product(by_counts.values(), rows))


def worst_relative_likelihoods(problem, row, rng):
    """For every a and b: the greatest of `relative_likelihoods` over all the fillings."""
    return np.max([relative_likelihoods(*one, rng) for one in fillings(problem, row)], axis=0)
