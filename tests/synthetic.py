"""Large random tables, for tests and benchmarks."""

import numpy as np
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table
from scipy import sparse


def with_noise(data):
    """The table with numbers in place of its categories."""
    X = data.X + np.random.default_rng(0).normal(0, 0.5, data.X.shape)
    features = [ContinuousVariable(v.name) for v in data.domain.attributes]
    return Table.from_numpy(Domain(features, data.domain.class_var), X, data.Y)


def synthetic(
    n_rows, n_features=20, n_values=5, n_classes=5, gaps=0.0, link=0.0, evenness=3.0, seed=0
):
    """Rows of a random naive Bayes model. A feature copies the one before with chance `link`."""
    rng = np.random.default_rng(seed)
    tables = rng.dirichlet(np.full(n_values, evenness), (n_features, n_classes)).cumsum(axis=2)
    y = rng.integers(n_classes, size=n_rows)
    X = np.empty((n_rows, n_features))
    for j in range(n_features):
        X[:, j] = (rng.random((n_rows, 1)) > tables[j, y, :-1]).sum(axis=1)
        if j and link:
            X[:, j] = np.where(rng.random(n_rows) < link, X[:, j - 1], X[:, j])
    if gaps:
        X[rng.random(X.shape) < gaps] = np.nan
    features = [
        DiscreteVariable(f"f{j}", [f"v{v}" for v in range(n_values)]) for j in range(n_features)
    ]
    class_var = DiscreteVariable("class", [f"c{c}" for c in range(n_classes)])
    return Table.from_numpy(Domain(features, class_var), X, y.astype(float))


def word_counts(n_rows, n_words, per_row=40, n_classes=2, numeric=False):
    """A sparse table of which words occur. Few are common, and each class shifts some of them."""
    rng = np.random.default_rng(0)
    y, rows = rng.integers(n_classes, size=n_rows), np.repeat(np.arange(n_rows), per_row)
    words = (rng.zipf(1.1, len(rows)) + 7 * y[rows] * (rng.random(len(rows)) < 0.15)) % n_words
    X = sparse.csr_matrix((np.ones(len(rows)), (rows, words)), (n_rows, n_words))
    X.data[:] = 1
    names = [f"w{j}" for j in range(n_words)]
    features = [ContinuousVariable(n) if numeric else DiscreteVariable(n, "01") for n in names]
    class_var = DiscreteVariable("class", [f"c{c}" for c in range(n_classes)])
    return Table.from_numpy(Domain(features, class_var), X, y.astype(float))
