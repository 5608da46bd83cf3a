"""Tables as users have them: numeric, with many classes, or sparse."""

import numpy as np
from Orange.classification import NaiveBayesLearner
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table
from scipy import sparse

from orangecontrib.credal import NCCLearner

from .datasets import synthetic, with_noise
from .report import markdown_table
from .timing import best_times, peak_megabytes


def numeric(_folder):
    data = with_noise(synthetic(100_000))
    ncc, bayes = NCCLearner(), NaiveBayesLearner()
    fits = best_times({x: lambda x=x: x(data) for x in (ncc, bayes)}, 3)
    model, ordinary = ncc(data), bayes(data)
    uses = best_times({ncc: lambda: model.predict_set(data), bayes: lambda: ordinary(data)}, 3)
    rows = [
        [job, f"{t[ncc]:.2f}", f"{t[ncc] / t[bayes]:.1f}"]
        for job, t in (("Fit", fits), ("Predict", uses))
    ]
    return markdown_table(
        ["NCC, 100,000 × 20 numeric", "Seconds", "Over Orange's naive Bayes"], rows
    )


def many_classes(_folder):
    rng, found = np.random.default_rng(0), {}
    for n_classes in (5, 50, 500):
        y = rng.integers(n_classes, size=100_000)
        domain = Domain(
            [ContinuousVariable("x")], DiscreteVariable("y", list(map(str, range(n_classes))))
        )
        data = Table.from_numpy(domain, (y + rng.normal(0, 2, len(y)))[:, None], y * 1.0)
        job = {"": lambda d=data: NCCLearner()(d)}
        found[n_classes] = best_times(job, 2)[""], peak_megabytes(job[""])
    rows = [
        [f"{n} classes", f"{t:.2f}", f"{mb:.0f}", f"{mb / found[5][1]:.1f}"]
        for n, (t, mb) in found.items()
    ]
    return markdown_table(
        ["NCC, fit 100,000 × 1 numeric", "Seconds", "MB", "Memory over 5 classes"], rows
    )


def sparse_table(make_feature, n_rows=10_000, n_features=20_000, per_row=40):
    rng = np.random.default_rng(0)
    y, rows = rng.integers(2, size=n_rows), np.repeat(np.arange(n_rows), per_row)
    columns = (2 * rng.zipf(1.1, len(rows)) + y[rows] * (rng.random(len(rows)) < 0.6)) % n_features
    X = sparse.csr_matrix((np.ones(len(rows)), (rows, columns)), (n_rows, n_features))
    X.data[:] = 1
    features = [make_feature(f"w{j}") for j in range(n_features)]
    return Table.from_numpy(Domain(features, DiscreteVariable("y", "ab")), X, y * 1.0)


def sparse_tables(_folder):
    rows = []
    for name, make in (
        ("Categories", lambda n: DiscreteVariable(n, "01")),
        ("Numbers", ContinuousVariable),
    ):
        data = sparse_table(make)
        model, one, many = NCCLearner()(data), data[:1], data[:1000]
        fit = {"": lambda d=data: NCCLearner()(d)}
        times = best_times(
            {n: lambda d=d, m=model: m.predict_set(d) for n, d in ((1, one), (1000, many))}, 3
        )
        peak = peak_megabytes(fit[""])
        share = peak / (data.X.shape[0] * data.X.shape[1] * 8 / 1e6)
        rows.append(
            [
                name,
                f"{best_times(fit, 1)['']:.1f}",
                f"{peak:.0f} MB, {share:.0%}",
                f"{1000 * times[1]:.0f}",
                f"{times[1000] / times[1]:.0f}",
            ]
        )
    header = [
        "NCC, 10,000 × 20,000 sparse",
        "Fit (s)",
        "Peak, of a dense copy",
        "One row (ms)",
        "1,000 rows, over one",
    ]
    return markdown_table(header, rows)
