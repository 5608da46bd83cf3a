"""The tables of doc/reproduction.md: the papers' learners with their default settings."""

import warnings

import numpy as np
import pandas as pd

from orangecontrib.credal import (
    LNCCLearner,
    NCCLearner,
    TANCLearner,
    TANLearner,
    caution_curve,
    evaluate,
    mark_non_mar,
)
from tests.markdown import markdown_table
from tests.shared import load

from .runs import column, named

#: Not among the paper's sets.
OTHER_SETS = (
    "anneal",
    "autos",
    "balance.scale",
    "breast.cancer",
    "heart.statlog",
    "soybean",
    "vote",
    "white.clover",
    "letter",
    "segment",
)


def todays_defaults(data):
    warnings.simplefilter("ignore")
    learners = {
        "NCC": NCCLearner(),
        "TANC": TANCLearner(),
        "LNCC": LNCCLearner(),
        "TAN": TANLearner(),
        "mdl": TANCLearner(structure="mdl"),
        "chow-liu": TANCLearner(structure="chow-liu"),
    }
    curve = caution_curve(data, [LNCCLearner(), NCCLearner(), TANLearner(structure="naive")]).points
    return {"scores": evaluate(data, named(learners)).scores(), "curve": curve}


def flagged(folder):
    rows = []
    for name in ("vote", "hepatitis", "soybean", "credit.a"):
        data, row = load(folder / f"{name}.arff"), [name]
        for training, test in ((False, False), (True, False), (True, True)):
            pair = [TANCLearner(), TANCLearner(structure="mdl")]
            results = evaluate(mark_non_mar(data, None, training, test), pair, n_jobs=-1)
            row.append(
                " / ".join(f"{results.predictions(i).approximate.mean():.1%}" for i in (0, 1))
            )
        rows.append(row)
    return markdown_table(
        ['Flagged rows, "cautious" / "mdl"', "All MAR", "nonMAR in training", "nonMAR in both"],
        rows,
    )


def structure_rules(groups):
    rows = []
    for title, runs in groups.items():
        for rule, learner in (("cautious", "TANC"), ("mdl", "mdl"), ("chow-liu", "chow-liu")):
            gain = column(runs, learner, "u65") - column(runs, "NCC", "u65")
            extremes = [f"{gain[name]:+.3f} ({name})" for name in (gain.idxmin(), gain.idxmax())]
            rows.append(
                [
                    f'`"{rule}"`, {len(runs)} {title}',
                    f"{gain.mean():+.4f}",
                    f"{gain.median():+.4f}",
                    *extremes,
                ]
            )
    return markdown_table(["TANC's u65 minus NCC's", "Mean", "Median", "Worst", "Best"], rows)


def matched(runs, learner):
    """NCC's default scores, and another learner's at the setting nearest in determinacy."""
    ncc, other = {}, {}
    for name, run in runs.items():
        own, points = run["scores"].loc["NCC"], run["curve"][run["curve"]["learner"] == learner]
        nearest = points.loc[(points["determinacy"] - own["determinacy"]).abs().idxmin()]
        if abs(nearest["determinacy"] - own["determinacy"]) <= 0.03:
            ncc[name], other[name] = own, nearest
    return pd.DataFrame(ncc).T, pd.DataFrame(other).T


def like_determinacy(runs, learner, title):
    ncc, other = matched(runs, learner)
    rows = []
    for score in ("determinacy", "single_accuracy", "discounted_accuracy", "u65"):
        gain = (other[score] - ncc[score]).astype(float)
        counts = f"{(gain > 0.01).sum()} / {(gain.abs() <= 0.01).sum()} / {(gain < -0.01).sum()}"
        rows.append([score, f"{gain.mean():+.4f}", f"{gain.abs().median():.4f}", counts])
    return markdown_table(
        [
            f"{title} minus NCC, {len(ncc)} sets",
            "Mean",
            "Median size",
            "Above / within / below 0.01",
        ],
        rows,
    )


def abstaining(runs):
    rows = []
    for name in ("heart-c", "iris", "zoo", "glass", "lymph", "vehicle", "audiology"):
        points, row = runs[name]["curve"], [name]
        for learner in ("NCC", "LNCC", "TAN"):
            own = (
                points[points["learner"] == learner]
                .dropna(subset="single_accuracy")
                .sort_values("determinacy")
            )
            at = np.interp(
                [0.5, 0.8], own["determinacy"], own["single_accuracy"], left=np.nan, right=np.nan
            )
            row.append(" / ".join("–" if np.isnan(x) else f"{100 * x:.1f}" for x in at))
        rows.append(row)
    return markdown_table(
        ["% right with 50% / 80% decided", "NCC", "LNCC", "Abstaining naive Bayes"], rows
    )
