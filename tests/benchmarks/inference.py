"""The dear inferences, as ratios to baselines from the same run."""

import time
from contextlib import suppress
from functools import partial
from itertools import pairwise

import numpy as np
from Orange.classification import NaiveBayesLearner
from Orange.data import Table

from orangecontrib.credal import (
    LNCCLearner,
    NCCLearner,
    ScorecardLearner,
    TANCLearner,
    mark_non_mar,
)
from tests.markdown import markdown_table
from tests.measuring import seconds
from tests.synthetic import synthetic, word_counts

MOST_SECONDS = 15
LEARNERS = {
    "NCC": NCCLearner(),
    "TANC": TANCLearner(),
    'TANC "mdl"': TANCLearner(structure="mdl"),
    "LNCC": LNCCLearner(),
}


def with_three_gappy_features(n_rows):
    """Twenty dependent features, of which three neighbours have 5% nonMAR gaps."""
    data = synthetic(n_rows, link=0.3)
    X = data.X.copy()
    X[:, 4:7] = np.where(np.random.default_rng(1).random((n_rows, 3)) < 0.05, np.nan, X[:, 4:7])
    return mark_non_mar(Table.from_numpy(data.domain, X, data.Y))


def robustness(_folder):
    data = synthetic(100_000, link=0.3)
    base, rows = seconds(partial(NaiveBayesLearner()(data), data), 5), []
    for name, learner in LEARNERS.items():
        took = seconds(partial(learner(data).robustness, data), 2)
        rows.append([name, f"{took:.1f}", f"{took / base:.0f}"])
    header = ["Robustness, 100,000 × 20", "Seconds", "Over Orange's naive Bayes, predict"]
    return markdown_table(header, rows)


def robustness_with_gaps(_folder):
    data, rows = with_three_gappy_features(5000), []
    model = TANCLearner(structure="mdl")(data)
    for n_rows in (100, 1000):
        calls = model.robustness, model.predict_set
        took, sets = (seconds(partial(call, data[:n_rows]), 2) for call in calls)
        rows.append([f"{n_rows:,} rows", f"{1000 * took / n_rows:.1f}", f"{took / sets:.1f}"])
    header = ['TANC "mdl", robustness with nonMAR gaps', "Milliseconds a row", "Over its sets"]
    return markdown_table(header, rows)


def training_rows_with_gaps(_folder):
    times = {}
    for n_rows in (5000, 20_000, 80_000):
        data = with_three_gappy_features(n_rows)
        times[n_rows] = seconds(partial(TANCLearner(structure="mdl")(data).predict_set, data), 2)
    rows = [[f"{n:,} rows", f"{t:.1f}", f"{t / times[5000]:.1f}"] for n, t in times.items()]
    title = 'TANC "mdl", sets of its training rows with nonMAR gaps'
    return markdown_table([title, "Seconds", "Over 5,000 rows"], rows)


def longest_silence(call, data):
    """Return the longest time without a progress report. A long call is cancelled."""
    moments = [time.process_time()]

    def report(_share):
        moments.append(time.process_time())
        if moments[-1] > moments[0] + MOST_SECONDS:
            raise TimeoutError

    with suppress(TimeoutError):
        call(data, report)
    moments.append(time.process_time())
    return max(later - earlier for earlier, later in pairwise(moments))


def silences(_folder):
    """The longest wait in each call, with the table that is hardest on it."""
    tables = {
        "100 classes": (synthetic(20_000, n_classes=100, link=0.3), 2000),
        "500,000 rows": (synthetic(500_000, link=0.3), 100_000),
        "400 nonMAR features": (mark_non_mar(synthetic(2000, 400, gaps=0.05, link=0.3)), 200),
        "2,000 sparse features": (word_counts(10_000, 2000, n_classes=5), 1000),
    }
    learners, rows = {**LEARNERS, "Pooled Counts": ScorecardLearner()}, []
    for name, (data, n_tested) in tables.items():
        waits = []
        for learner in learners.values():
            model, test = learner(data), data[:n_tested]
            calls = model.predict_set, model.probability_bounds, model.robustness
            found = [longest_silence(learner, data), *(longest_silence(c, test) for c in calls)]
            waits.append(f"{max(found):.2f}")
        rows.append([name, *waits])
    return markdown_table(["Longest wait for progress (s)", *learners], rows)
