"""The dear inferences, as ratios to baselines from the same run."""

import time
from itertools import pairwise

import numpy as np
from Orange.classification import NaiveBayesLearner
from Orange.data import Table

from orangecontrib.credal import LNCCLearner, NCCLearner, TANCLearner, mark_non_mar

from .datasets import synthetic
from .report import markdown_table

LEARNERS = {
    "NCC": NCCLearner(),
    "TANC": TANCLearner(),
    'TANC "mdl"': TANCLearner(structure="mdl"),
    "LNCC": LNCCLearner(),
}


def cpu_seconds(call, data, repeats=2):
    def once():
        start = time.process_time()
        call(data)
        return time.process_time() - start

    return min(once() for _ in range(repeats))


def with_three_gappy_features(n_rows):
    """Twenty dependent features, of which three neighbours have 5% nonMAR gaps."""
    data = synthetic(n_rows, link=0.3)
    X = data.X.copy()
    X[:, 4:7] = np.where(np.random.default_rng(1).random((n_rows, 3)) < 0.05, np.nan, X[:, 4:7])
    return mark_non_mar(Table.from_numpy(data.domain, X, data.Y))


def robustness(_folder):
    data = synthetic(100_000, link=0.3)
    base, rows = cpu_seconds(NaiveBayesLearner()(data), data, 5), []
    for name, learner in LEARNERS.items():
        took = cpu_seconds(learner(data).robustness, data)
        rows.append([name, f"{took:.1f}", f"{took / base:.0f}"])
    header = ["Robustness, 100,000 × 20", "Seconds", "Over Orange's naive Bayes, predict"]
    return markdown_table(header, rows)


def robustness_with_gaps(_folder):
    data, rows = with_three_gappy_features(5000), []
    model = TANCLearner(structure="mdl")(data)
    for n_rows in (100, 1000):
        took, sets = (cpu_seconds(f, data[:n_rows]) for f in (model.robustness, model.predict_set))
        rows.append([f"{n_rows:,} rows", f"{1000 * took / n_rows:.1f}", f"{took / sets:.1f}"])
    header = ['TANC "mdl", robustness with nonMAR gaps', "Milliseconds a row", "Over its sets"]
    return markdown_table(header, rows)


def training_rows_with_gaps(_folder):
    times = {}
    for n_rows in (5000, 20_000, 80_000):
        data = with_three_gappy_features(n_rows)
        times[n_rows] = cpu_seconds(TANCLearner(structure="mdl")(data).predict_set, data)
    rows = [[f"{n:,} rows", f"{t:.1f}", f"{t / times[5000]:.1f}"] for n, t in times.items()]
    header = [
        'TANC "mdl", sets of its training rows with nonMAR gaps',
        "Seconds",
        "Over 5,000 rows",
    ]
    return markdown_table(header, rows)


def longest_silence(call, data):
    """Return the longest time without a progress report, and the whole time."""
    moments = [time.process_time()]
    call(data, lambda _: moments.append(time.process_time()))
    moments.append(time.process_time())
    return max(later - earlier for earlier, later in pairwise(moments)), moments[-1] - moments[0]


def silences(_folder):
    data, rows = synthetic(20_000, n_classes=100, link=0.3), []
    for name, learner in LEARNERS.items():
        model, test = learner(data), data[:2000]
        calls = model.predict_set, model.probability_bounds, model.robustness
        found = [longest_silence(call, test) for call in calls]
        rows.append([name, *(f"{gap:.2f} s, {gap / whole:.0%}" for gap, whole in found)])
    header = ["Longest wait for progress, 100 classes", "Sets", "Bounds", "Robustness"]
    return markdown_table(header, rows)
