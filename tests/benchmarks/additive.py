"""The additive model's CPU time against XGBoost's, and its growth with the table."""

import time
from functools import partial

from Orange.classification import XGBClassifier
from sklearn.metrics import log_loss

from orangecontrib.credal import AdditiveLearner
from tests.markdown import markdown_table
from tests.measuring import peak_megabytes

from .scorecard import numeric_rows


def timed(job):
    start = time.process_time()
    return job(), time.process_time() - start


def additive(_folder):
    data, learners = numeric_rows(20_000), (AdditiveLearner(), XGBClassifier(n_jobs=1))
    (ours, fit), (theirs, their_fit) = (timed(lambda x=x: x(data)) for x in learners)
    predict, their_predict = (
        min(timed(lambda job=job: job(data))[1] for _ in range(3))
        for job in (ours.predict_set, theirs)
    )
    rows = [
        [task, f"{own:.2f}", f"{own / other:.2f}"]
        for task, own, other in (("Fit", fit, their_fit), ("Predict", predict, their_predict))
    ]
    return markdown_table(["20,000 × 20 numeric, 5 classes", "Seconds", "Over XGBoost"], rows)


def additive_long(_folder):
    """Both models are tested on 50,000 further rows."""
    rows = []
    for n_rows in (200_000, 1_000_000):
        data = numeric_rows(n_rows + 50_000)
        train, test = data[:n_rows], data[n_rows:]
        learners = AdditiveLearner(), XGBClassifier(n_jobs=1)
        (ours, fit), (theirs, their_fit) = (timed(partial(x, train)) for x in learners)
        losses = (f"{log_loss(test.Y, x(test, x.Probs)):.4f}" for x in (ours, theirs))
        rows.append([f"{n_rows:,} × 20", f"{fit:.1f}", f"{fit / their_fit:.2f}", *losses])
    header = ["Fit, 5 classes", "Seconds", "Over XGBoost", "Log loss", "XGBoost's"]
    return markdown_table(header, rows)


def additive_scale(_folder):
    rows = []
    for size in ((100_000, 20), (1_000_000, 20), (1000, 200), (1000, 2000)):
        data = numeric_rows(*size)
        found = []

        def job(data=data, found=found):
            found.append(AdditiveLearner()(data).predict_set(data).model)

        peak, seconds = timed(partial(peak_megabytes, job))
        pairs = str(len(found[0].pairs))
        rows.append([f"{size[0]:,} × {size[1]:,}", f"{seconds:.1f}", f"{peak:.0f}", pairs])
    header = ["Fit and predict, 5 classes", "Seconds", "MB beyond the table", "Pairs"]
    return markdown_table(header, rows)
