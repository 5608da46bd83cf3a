"""The time and memory of Pooled Counts, against a forest's."""

from orangecontrib.credal import ScorecardLearner
from tests.markdown import markdown_table
from tests.measuring import best_times, peak_megabytes
from tests.studies.peers import PEERS
from tests.synthetic import synthetic, with_noise


def numeric_rows(n_rows, n_features=20):
    return with_noise(synthetic(n_rows, n_features, link=0.3))


def pooled_counts():
    """Return the learner under the name that its widget and the manual give it."""
    learner = ScorecardLearner()
    learner.name = "Pooled Counts"
    return learner


def scorecard(_folder):
    data, models = numeric_rows(20_000), {}
    learners = {"ours": ScorecardLearner(), "forest": PEERS["Random forest"]()}
    fit = best_times(
        {name: lambda n=name: models.update({n: learners[n](data)}) for name in learners}, 1
    )
    predict = best_times(
        {"ours": lambda: models["ours"].predict_set(data), "forest": lambda: models["forest"](data)}
    )
    rows = [
        [f"{task} 20,000 × 20", f"{t['ours']:.2f} s", f"{t['ours'] / t['forest']:.2f}"]
        for task, t in (("Fit", fit), ("Predict", predict))
    ]
    for size in ((1_000_000, 20), (1000, 2000)):
        large = numeric_rows(*size)
        peak = peak_megabytes(lambda d=large: ScorecardLearner()(d).predict_set(d))
        rows.append([f"Fit and predict {size[0]:,} × {size[1]:,}, peak", f"{peak:.0f} MB", ""])
    return markdown_table(["Pooled Counts, numeric rows", "Cost", "Over a 100-tree forest"], rows)
