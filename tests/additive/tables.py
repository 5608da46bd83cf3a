"""Tables whose true probabilities are known, and a look inside a model."""

import numpy as np
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table
from scipy.special import expit

from orangecontrib.credal.data.notices import collect


def numbers(X, y=None, weights=None, classes=("no", "yes")):
    X = np.reshape(np.asarray(X, dtype=float), (len(X), -1))
    features = [ContinuousVariable(f"x{j}") for j in range(X.shape[1])]
    y = np.full(len(X), np.nan) if y is None else np.asarray(y, dtype=float)
    return Table.from_numpy(Domain(features, DiscreteVariable("y", classes)), X, y, W=weights)


def drawn(X, risks, rng):
    return numbers(X, rng.random(len(X)) < risks)


def risks(model, X):
    return model(numbers(X), model.Probs)[:, 1]


def saved_lines(model):
    return model.__getstate__()["lines"]


def n_breaks(model):
    axes = [line["axes"][0] for line in saved_lines(model) if len(line["axes"]) == 1]
    return sum(len(axis["special"]) + (np.diff(axis["knots"]) == 0).sum() for axis in axes)


def additive_truth(rng, n_rows, n_classes, link=0.0, n_features=6):
    """Return rows of a random additive model in which four features count, and their truth."""
    X = rng.normal(size=(n_rows, n_features))
    X = np.sqrt(1 - link) * X + np.sqrt(link) * rng.normal(size=(n_rows, 1))
    shapes = np.column_stack([X[:, :2], np.sin(1.5 * X[:, 2]), np.abs(X[:, 3]) - 0.8])
    scores = shapes @ rng.normal(0, 0.6, (4, n_classes))
    truth = np.exp(scores) / np.exp(scores).sum(axis=1, keepdims=True)
    y = (scores + rng.gumbel(size=scores.shape)).argmax(axis=1)
    return numbers(X, y, classes=[f"c{c}" for c in range(n_classes)]), truth


def coverage(learner, n_rows, n_classes, n_tables, link=0.0, n_features=6):
    """Return the share of new rows' true probabilities that the 95% interval holds."""
    shares = []
    for seed in range(n_tables):
        rng = np.random.default_rng(seed)
        data, truth = additive_truth(rng, n_rows + 500, n_classes, link, n_features)
        lower, upper = learner(data[500:]).probability_interval(data[:500])
        shares.append(((lower <= truth[:500]) & (truth[:500] <= upper)).mean())
    return float(np.mean(shares))


def visits(rng, n_patients, n_visits, likeness, n_fixed=5):
    """Return rows with a `patient` meta, and their truth. The first features are fixed per patient.

    With the chance `likeness` a visit's class rests on its patient's own draw, not on a new one.
    """
    patients = np.repeat(np.arange(n_patients), n_visits)
    X = rng.normal(size=(len(patients), 6))
    X[:, :n_fixed] = X[::n_visits, :n_fixed][patients]
    shapes = np.column_stack([X[:, :2], np.sin(1.5 * X[:, 2]), np.abs(X[:, 3]) - 0.8, X[:, 5] / 2])
    risk = expit(shapes @ rng.normal(0, 0.85, 5))
    own, new = rng.random(n_patients)[patients], rng.random(len(patients))
    table = numbers(X, np.where(rng.random(len(patients)) < likeness, own, new) < risk)
    table = table.add_column(ContinuousVariable("patient"), patients, to_metas=True)
    return table, np.column_stack([1 - risk, risk])


def coverage_by_patient(learner, n_patients, likeness, n_tables, n_fixed=5):
    """The same share for the first visits of new patients, after training on eight visits each."""
    shares = []
    for seed in range(n_tables):
        data, truth = visits(np.random.default_rng(seed), n_patients + 300, 8, likeness, n_fixed)
        lower, upper = learner(data[2400:]).probability_interval(data[:2400:8])
        shares.append(((lower <= truth[:2400:8]) & (truth[:2400:8] <= upper)).mean())
    return float(np.mean(shares))


HOMES = ("own", "rent", "other", "parents")


def loans(n_rows=1200, seed=0):
    """Applicants with a code in `score`, many blanks in `income`, and a few in `age` and `home`."""
    rng = np.random.default_rng(seed)
    age, income = rng.integers(18, 80, n_rows) + 0.0, rng.lognormal(7.5, 0.5, n_rows).round()
    score, home = rng.normal(600, 60, n_rows).round(), rng.choice(4, n_rows, p=[0.4, 0.3, 0.1, 0.2])
    has_code, lacks_income = rng.random((2, n_rows)) < [[0.08], [0.2]]
    log_odds = ((age - 50) / 22) ** 2 + np.array([-0.6, 0.6, 0.2, 0])[home] - 2
    log_odds += np.where(has_code, 1.5, (600 - score) / 60)
    log_odds += np.where(lacks_income, 1, 1.2 * (7.5 - np.log(income)))
    score[has_code], income[lacks_income] = -9, np.nan
    X = np.column_stack([age, income, score, home, rng.normal(size=n_rows)])
    X[:, [0, 3]] = np.where(rng.random((n_rows, 2)) < 0.04, np.nan, X[:, [0, 3]])
    features = [
        *map(ContinuousVariable, ("age", "income", "score")),
        DiscreteVariable("home", HOMES),
    ]
    domain = Domain(
        [*features, ContinuousVariable("noise")], DiscreteVariable("y", ("good", "bad"))
    )
    return Table.from_numpy(domain, X, rng.random(n_rows) < expit(log_odds))


def effects(model, data, name, cells, row=0):
    """Return the log odds of the second class as one cell of a row takes each of these values."""
    X = np.array(data.X[[row] * len(cells)])
    X[:, data.domain.index(name)] = cells
    with collect():  # far numbers are unfamiliar
        probabilities = model(Table.from_numpy(Domain(data.domain.attributes), X), model.Probs)
    return np.diff(np.log(probabilities))[:, 0]
