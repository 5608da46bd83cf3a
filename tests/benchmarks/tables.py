"""Tables as users have them: numeric, with many classes, or sparse."""

from functools import partial

import numpy as np
from Orange.classification import NaiveBayesLearner
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table

from orangecontrib.credal import LNCCLearner, NCCLearner, ScorecardLearner, TANCLearner
from tests.markdown import markdown_table
from tests.measuring import best_times, peak_megabytes, seconds
from tests.synthetic import synthetic, with_noise, word_counts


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
        fit = partial(NCCLearner(), data)
        found[n_classes] = seconds(fit, 2), peak_megabytes(fit)
    rows = [
        [f"{n} classes", f"{t:.2f}", f"{mb:.0f}", f"{mb / found[5][1]:.1f}"]
        for n, (t, mb) in found.items()
    ]
    return markdown_table(
        ["NCC, fit 100,000 × 1 numeric", "Seconds", "MB", "Memory over 5 classes"], rows
    )


def sparse_tables(_folder):
    """The same number of entries, spread over 2,000 features and over 20,000."""
    rows = []
    for name, learner, is_numeric in (
        ("NCC", NCCLearner(), False),
        ("NCC, on numbers", NCCLearner(), True),
        ('TANC "naive"', TANCLearner(structure="naive"), False),
        ("TANC, on numbers", TANCLearner(), True),
        ("LNCC", LNCCLearner(), False),
        ("Pooled Counts", ScorecardLearner(), False),
    ):
        narrow, wide = (word_counts(20_000, n, numeric=is_numeric) for n in (2000, 20_000))
        train, test = wide[:10_000], wide[10_000:]
        model, one = learner(train), test[:1]
        jobs = {
            "one": partial(model.predict_set, one),
            "wide": partial(model.predict_set, test),
            "narrow": partial(learner(narrow[:10_000]).predict_set, narrow[10_000:]),
        }
        times, fit = best_times(jobs, 3), partial(learner, train)
        peak = peak_megabytes(fit)
        rows.append(
            [
                name,
                f"{seconds(fit):.1f}",
                f"{peak:.0f} MB, {peak / (np.prod(train.X.shape) * 8 / 1e6):.0%}",
                f"{1000 * times['one']:.0f}",
                f"{times['wide']:.2f}",
                f"{times['wide'] / times['narrow']:.1f}",
            ]
        )
    header = ["10,000 × 20,000 sparse", "Fit (s)", "Peak, of a dense copy", "One row (ms)"]
    return markdown_table([*header, "10,000 rows (s)", "Over 2,000 features"], rows)
