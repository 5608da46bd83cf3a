"""The figures of doc/comparison.md: every learner beside Orange's, with and without gaps."""

import argparse
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import orangecontrib.credal as credal
from orangecontrib.credal import DecisionLearner, Utility, evaluate, mark_non_mar
from tests.markdown import markdown_table

from .calibration import calibration_error
from .peers import (
    PEERS,
    answered_by,
    boosting_machine,
    cases,
    out_of_fold,
    suits_boosting_machine,
    u65,
    under_utility,
)

LEARNERS = {
    "Additive model": credal.AdditiveLearner,
    "The same, ten features": partial(credal.AdditiveLearner, max_features=10, max_pairs=0),
    "Pooled Counts": credal.ScorecardLearner,
    "NCC": credal.NCCLearner,
    "NCC-EDM": credal.NCCEDMLearner,
    "LNCC": credal.LNCCLearner,
    "TANC": credal.TANCLearner,
    "TAN": credal.TANLearner,
    **PEERS,
}
COLLECTIONS = ("R", "UCI")


def measured(case, name, cache):
    kept = cache and cache / f"{name}-{case.name}.pkl"
    answer = boosting_machine if name == "EBM" else answered_by(LEARNERS[name]())
    probabilities, sets, seconds = out_of_fold(case.data, answer, kept)
    truth, is_decided = case.data.Y.astype(int), sets.sum(axis=1) == 1
    found = {
        "collection": case.collection,
        "is_aside": case.is_aside,
        "u65": u65(case.data, under_utility(case.data, probabilities, sets)),
        "calibration": calibration_error(probabilities, truth, np.ones(len(truth))),
        "seconds": seconds,
    }
    if sets.any():
        is_wrong = is_decided & (sets.argmax(axis=1) != truth)
        found |= {"own": u65(case.data, sets), "decided": is_decided.mean()}
        found |= {"wrong": is_wrong.mean()}
    return found


def accuracy(tables, cache):
    found = pd.DataFrame(
        {"learner": name, "table": case.name, **measured(case, name, cache)}
        for name in LEARNERS
        for case in tables
    )
    return "\n".join(part(found) for part in (under_the_rule, own_answers, largest_distances))


def under_the_rule(found):
    columns = {}
    for collection in COLLECTIONS:
        own = found[found["collection"] == collection]
        for title, part in ((collection, own), ("Set aside", own[own["is_aside"]])):
            means = part.groupby("learner", sort=False)["u65"].mean()
            columns[f"{title} ({part['table'].nunique()})"] = means.map("{:.4f}".format)
    rows = [[name, *cells] for name, cells in pd.DataFrame(columns).iterrows()]
    return markdown_table(["Mean u65", *columns], rows)


def own_answers(found):
    keys = ["own", "decided", "wrong", "calibration", "seconds"]
    means = found.groupby("learner", sort=False)[keys].mean()
    means["seconds"] /= means.loc["Random forest", "seconds"]
    rows = [
        [name, *("–" if np.isnan(x) else f"{x:.3f}" for x in row[:-1]), f"{row[-1]:.1f}"]
        for name, *row in means.itertuples()
    ]
    header = ["With no rule", "u65", "Decided", "Decided and wrong", "Calibration error", "Time"]
    return markdown_table(header, rows)


def largest_distances(found):
    scores, rows = found.pivot_table("u65", "table", "learner", sort=False), []
    for name in ("Pooled Counts", "Logistic regression", "Random forest", "XGBoost"):
        lead = scores["Additive model"] - scores[name]
        extremes = [f"{lead[table]:+.3f} ({table})" for table in (lead.idxmin(), lead.idxmax())]
        rows.append([name, f"{(lead > 0).sum()} / {(lead < 0).sum()}", *extremes])
    return markdown_table(["The additive model against", "Ahead / behind", "Worst", "Best"], rows)


def tiny(tables, _cache):
    """Every table is cut to 40 rows of training, and up to 400 others are predicted."""
    names, scores = ("Additive model", "Pooled Counts", "NCC", "LNCC", "TANC"), []
    for case in tables:
        order = np.random.default_rng(0).permutation(len(case.data))
        if len(order) >= 100 and len(set(case.data.Y[order[:40]])) > 1:
            train, test = case.data[order[:40]], case.data[order[40:440]]
            results = evaluate(train, [LEARNERS[name]() for name in names], test_data=test)
            scores.append(decided_and_wrong(results))
    rows = [[name, *means] for name, means in zip(names, np.mean(scores, axis=0), strict=True)]
    header = [f"40 rows of {len(scores)} tables", "u65", "Decided", "Decided and wrong"]
    return markdown_table(header, rows)


def decided_and_wrong(results):
    scores, shares = results.scores(), results.outcome_shares()
    return np.column_stack([scores["u65"], scores["determinacy"], shares["decided_wrong"]])


def boosting(tables, cache):
    both = [
        pd.DataFrame(measured(case, name, cache) for case in filter(suits_boosting_machine, tables))
        for name in ("Additive model", "EBM")
    ]
    rows = [
        [name, f"{own.u65.mean():.4f}", str((own.u65 > other.u65).sum()), own.seconds.mean()]
        for name, own, other in (("Additive model", *both), ("EBM", *both[::-1]))
    ]
    return markdown_table([f"{len(both[0])} tables", "Mean u65", "Ahead on", "Seconds"], rows)


def with_selective_gaps(train, test, features):
    """Each feature loses half of one value's cells in training, and half of another's in test."""
    lost = credal.pick_values(train, features)
    other = dict(lost)
    for seed in range(1, 20):
        picked = credal.pick_values(test, list(lost), seed)
        other |= {name: value for name, value in picked.items() if other[name] == lost[name]}
    return credal.remove_values(train, lost), credal.remove_values(test, other)


def gap_scores(data, step):
    """Return each learner's scores, with gaps in every `step`-th feature."""
    order = np.random.default_rng(0).permutation(len(data))
    features = data.domain.attributes[::step]
    train, test = with_selective_gaps(data[order[::2]], data[order[1::2]], features)
    ours = {name: LEARNERS[name]() for name in ("Additive model", "Pooled Counts", "NCC", "TANC")}
    forest = {"Random forest": DecisionLearner(LEARNERS["Random forest"](), Utility(0.65))}
    plain = evaluate(train, list((ours | forest).values()), test_data=test)
    marked = evaluate(mark_non_mar(train, features), list(ours.values()), test_data=test)
    names = [*ours, *forest, *(f"{name}, marked" for name in ours)]
    return pd.DataFrame(np.vstack([decided_and_wrong(plain), decided_and_wrong(marked)]), names)


def gaps(tables, _cache):
    aside, columns = [c.data for c in tables if c.collection == "UCI" and c.is_aside], {}
    for step, title in ((5, "Gaps in every fifth feature"), (1, "In every feature")):
        means = sum(gap_scores(data, step) for data in aside) / len(aside)
        columns[title] = means.map("{:.3f}".format).apply(" / ".join, axis=1)
    rows = [[name, *cells] for name, cells in pd.DataFrame(columns).iterrows()]
    return markdown_table(["u65 / decided / decided and wrong", *columns], rows)


def main():
    parts = {part.__name__: part for part in (accuracy, tiny, gaps, boosting)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds data/r, data/uci and reference")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--cache", type=Path, help="keeps each learner's answers between runs")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    tables = list(cases(arguments.folder))
    for name in arguments.only:
        print(parts[name](tables, arguments.cache), flush=True)


if __name__ == "__main__":
    main()
