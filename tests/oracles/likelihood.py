"""LNCC: a general constrained optimiser over all the parameters of a naive Bayes model."""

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

    def chain(self, logits, gradient):
        return gradient - np.exp(self.logs(logits)) * (self.same @ gradient)

    def posterior(self, logits):
        joint = np.exp(self.picks @ self.logs(logits))
        return joint / joint.sum()

    def loss(self, logits):
        logs = self.logs(logits)
        value = self.counts @ logs + np.logaddexp.reduce(self.picks @ logs)
        return -value, -self.chain(logits, self.counts + self.posterior(logits) @ self.picks)

    def best(self, rng, pair=None):
        """The best log likelihood, and its parameters, perhaps with P(a, row) ≤ P(b, row)."""
        lead = self.picks[pair[1]] - self.picks[pair[0]] if pair else 0 * self.counts
        constraint = {
            "type": "ineq",
            "fun": lambda x: lead @ self.logs(x),
            "jac": lambda x: self.chain(x, lead),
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
    best, _ = model.best(rng)
    logs = [[best if a == b else model.best(rng, (a, b))[0] for b in range(k)] for a in range(k)]
    return np.exp(np.array(logs) - np.max(logs))
