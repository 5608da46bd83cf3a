"""What the checks on new rows add to the time of predicting them."""

from copy import copy
from functools import partial

from orangecontrib.credal import (
    AdditiveLearner,
    DecisionLearner,
    NCCLearner,
    ScorecardLearner,
    check_batch,
)
from tests.markdown import markdown_table
from tests.measuring import best_times, peak_megabytes
from tests.synthetic import synthetic, with_noise, word_counts


def checks(_folder):
    """The baseline is the same model without its profile."""
    numeric, words = with_noise(synthetic(220_000)), word_counts(40_000, 5000, numeric=True)
    cases = {
        "NCC, 200,000 × 20 numeric": (NCCLearner(), numeric),
        "Pooled Counts, the same rows": (ScorecardLearner(), numeric),
        "Additive model, the same rows": (AdditiveLearner(), numeric),
        "A rule on NCC, the same rows": (DecisionLearner(NCCLearner()), numeric),
        "NCC, 20,000 × 5,000 sparse (800 MB if dense)": (NCCLearner(), words),
    }
    rows = []
    for label, (learner, data) in cases.items():
        model, batch = learner(data[:20_000]), data[20_000:]
        bare = copy(model)
        bare.training_profile = None
        jobs = {
            "bare": partial(bare.predict_set, batch),
            "rows": partial(model.predict_set, batch),
            "batch": partial(check_batch, model, batch),
        }
        times = best_times(jobs)
        ratios = (f"{times[name] / times['bare']:.2f}" for name in ("rows", "batch"))
        rows.append([label, *ratios, f"{peak_megabytes(jobs['batch']):.0f}"])
    return markdown_table(["Checks", "`predict_set`", "`check_batch`", "Its peak (MB)"], rows)
