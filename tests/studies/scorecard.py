"""The figures of doc/scorecard.md: accuracy, calibration and selective gaps."""

import argparse
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from Orange.classification import RandomForestLearner
from Orange.evaluation import CrossValidation

from orangecontrib.credal import (
    DecisionLearner,
    NCCLearner,
    ScorecardLearner,
    TANCLearner,
    Utility,
    evaluate,
    mark_non_mar,
    pick_values,
    remove_values,
)
from tests.markdown import markdown_table

from .calibration import calibration_error
from .datasets import public_sets


def forest():
    return RandomForestLearner(n_estimators=100, random_state=0)


def data_sets(folder, results):
    """Yield each file's name, at most 2,000 of its rows, and whether it was kept from tuning."""
    for place, (name, data) in enumerate(public_sets(folder, results)):
        yield name, data, place % 3 == 2


def measures(data, learner):
    results = evaluate(data, [learner], CrossValidation(k=5, random_state=0))
    precise = results.to_orange()
    return {
        "u65": results.scores()["u65"].item(),
        "Decided": results.scores()["determinacy"].item(),
        "Decided and wrong": results.outcome_shares()["decided_wrong"].item(),
        "Calibration error": calibration_error(
            precise.probabilities[0], precise.actual.astype(int), np.ones(len(precise.actual))
        ),
    }


def accuracy(sets):
    learners = {
        "Scorecard": ScorecardLearner(),
        "TANC": TANCLearner(),
        "Forest": DecisionLearner(forest(), Utility(0.65)),
    }
    found = pd.DataFrame(
        {"set": name, "aside": is_aside, "learner": label, **measures(data, learner)}
        for name, data, is_aside in sets
        for label, learner in learners.items()
    )
    u65 = found.pivot_table("u65", "set", "learner")[list(learners)]
    aside = found.groupby("set")["aside"].first()
    rows = [
        [f"u65, {label} ({chosen.sum()} sets)", *u65[chosen].mean()]
        for label, chosen in (("tuned on", ~aside), ("set aside", aside))
    ]
    means = found.drop(columns=["set", "aside"]).groupby("learner").mean().T[list(learners)]
    rows += [[f"{name}, all", *values] for name, values in means.iterrows()]
    each = [
        [name + (" (aside)" if aside[name] else ""), *values] for name, values in u65.iterrows()
    ]
    return (
        markdown_table(["Mean", *learners], rows) + "\n" + markdown_table(["u65", *learners], each)
    )


def with_selective_gaps(train, test, features):
    """Each feature loses half of one value's cells in training, and half of another's in test."""
    lost = pick_values(train, features)
    other = dict(lost)
    for seed in range(1, 20):
        picked = pick_values(test, list(lost), seed)
        other |= {name: value for name, value in picked.items() if other[name] == lost[name]}
    return remove_values(train, lost), remove_values(test, other)


def gap_scores(data, step):
    """Yield each case and its scores, with gaps in every `step`-th feature."""
    order = np.random.default_rng(0).permutation(len(data))
    features = data.domain.attributes[::step]
    train, test = with_selective_gaps(data[order[::2]], data[order[1::2]], features)
    credal = {"Scorecard": ScorecardLearner(), "NCC": NCCLearner(), "TANC": TANCLearner()}
    cases = [(name, learner, train) for name, learner in credal.items()]
    cases += [("Forest", DecisionLearner(forest(), Utility(0.65)), train)]
    cases += [(f"{name}, marked", x, mark_non_mar(train, features)) for name, x in credal.items()]
    for name, learner, rows in cases:
        results = evaluate(rows, [learner], test_data=test)
        scores, shares = results.scores().iloc[0], results.outcome_shares().iloc[0]
        yield name, [scores["u65"], scores["determinacy"], shares["decided_wrong"]]


def gaps(sets):
    found, aside = {}, [data for _, data, is_aside in sets if is_aside]
    for step in (5, 1):
        each = [dict(gap_scores(data, step)) for data in aside]
        for name in each[0]:
            means = np.mean([scores[name] for scores in each], axis=0)
            found.setdefault(name, []).append(" / ".join(f"{mean:.3f}" for mean in means))
    header = [
        "u65 / decided / decided and wrong",
        "Gaps in every fifth feature",
        "In every feature",
    ]
    return markdown_table(header, [[name, *cells] for name, cells in found.items()])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds UCI ARFF files")
    parser.add_argument("results", type=Path, help="the paper's results, for targets")
    parts = {"accuracy": accuracy, "gaps": gaps}
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    for name in arguments.only:
        print(parts[name](data_sets(arguments.folder, arguments.results)), flush=True)


if __name__ == "__main__":
    main()
