"""The figures of doc/decisions.md, by outer folds."""

import argparse
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from Orange.evaluation import CrossValidation

import orangecontrib.credal as credal
from orangecontrib.credal import Costs, Coverage, DecisionLearner, ErrorLimit, predict_set
from orangecontrib.credal.core.common.progress import no_progress
from orangecontrib.credal.core.decisions.costs import answer_costs, cost_sets
from orangecontrib.credal.core.decisions.sets import top_class
from orangecontrib.credal.deciding.rules.rule import Forecast
from tests.markdown import markdown_table

from .calibration import calibration_error
from .datasets import public_sets

BASES = {
    "Additive model": credal.AdditiveLearner,
    "Pooled Counts": credal.ScorecardLearner,
    "NCC": credal.NCCLearner,
    "TAN": credal.TANLearner,
}
RULES = {"10%": ErrorLimit(0.1), "5%": ErrorLimit(0.05), "coverage": Coverage(0.95)}


def fold_answers(base, train, test, costs):
    """Everything that the tables need of one outer fold, from one fit."""
    model = DecisionLearner(base)(train)
    raw, calibrated = (m(test, m.Probs) for m in (model.base, model))
    found = {name: model.with_rule(rule).predict_set(test).mask for name, rule in RULES.items()}
    curve = model.tradeoff().query("error <= 0.1")["threshold"]
    of_base = predict_set(model.base, test).mask
    rows = Forecast(test.domain.class_var.values, of_base, calibrated, calibrated, calibrated)
    found["curve"] = RULES["10%"].sets(rows, [curve.min() if len(curve) else np.inf], no_progress)
    if costs:
        found["costs"] = model.with_rule(costs).predict_set(test).mask
    return found | {"truth": test.Y.astype(int), "raw": raw, "calibrated": calibrated}


def measure(name, data, label):
    warnings.simplefilter("ignore")
    classes, sizes = data.domain.class_var.values, np.bincount(data.Y.astype(int))
    costs = None
    if np.count_nonzero(sizes) == 2:
        rare, common = (classes[c] for c in np.argsort(sizes, kind="stable")[-2:])
        costs = Costs({rare: {common: 10}}, undecided=0.5)
    splits = CrossValidation(k=5).get_indices(data)
    folds = [fold_answers(BASES[label](), data[train], data[test], costs) for train, test in splits]
    found = {key: np.concatenate([fold[key] for fold in folds]) for key in folds[0]}
    truth, row = found["truth"], {"set": name, "base": label}
    for kind in ("raw", "calibrated"):
        row[f"{kind} error"] = calibration_error(found[kind], truth, np.ones(len(truth)))
        is_wrong = found[kind].argmax(axis=1) != truth
        row[f"{kind} sure and wrong"] = (is_wrong & (found[kind].max(axis=1) > 0.9)).mean()
    for rule in (*RULES, "curve"):
        is_decided, holds = found[rule].sum(axis=1) == 1, found[rule][np.arange(len(truth)), truth]
        row[f"{rule} decided"], row[f"{rule} holds"] = is_decided.mean(), holds.mean()
        row[f"{rule} error"] = (is_decided & ~holds).sum() / max(is_decided.sum(), 1)
    if costs:
        loss, raw = costs.matrix(classes).T, found["raw"]
        # A class with no rows is no answer.
        choice = np.where(np.isin(np.arange(len(classes)), truth)[:, None], loss, 99)
        answers = top_class(raw), cost_sets(choice, 0.5, raw, (raw, raw)), found["costs"]
        for kind, sets in zip(("forced", "raw", "rule"), answers, strict=True):
            row[f"{kind} cost"] = answer_costs(loss, 0.5, sets, truth).mean()
    return row


def tables(found):
    by_base = dict(list(found.groupby("base", sort=False)))

    def table(title, lines):
        rows = [[label, *map(cell, by_base.values())] for label, cell in lines.items()]
        return markdown_table([title, *by_base], rows)

    def limit(rule, error):
        return lambda f: (
            f"{(f[f'{rule} error'] > error).mean():.0%} / {f[f'{rule} decided'].mean():.0%}"
        )

    def both(name, style):
        return lambda f: (
            f"{f[f'raw {name}'].mean():{style}} / {f[f'calibrated {name}'].mean():{style}}"
        )

    n_sets, n_binary = found["set"].nunique(), found.dropna()["set"].nunique()
    limits = {
        "`ErrorLimit(0.1)`": limit("10%", 0.1),
        "`ErrorLimit(0.05)`": limit("5%", 0.05),
        "10%, read off the curve with no bound": limit("curve", 0.1),
    }
    calibration = {
        "Calibration error": both("error", ".3f"),
        "Rows wrong at over 90%": both("sure and wrong", ".1%"),
    }
    coverage = {
        "True class in the set: mean / least": lambda f: (
            f"{f['coverage holds'].mean():.1%} / {f['coverage holds'].min():.1%}"
        ),
        "Rows decided": lambda f: f"{f['coverage decided'].mean():.0%}",
    }
    costs = {
        "Always the most probable class": lambda f: f"{f['forced cost'].mean():.2f}",
        "The cost rule on raw probabilities": lambda f: f"{f['raw cost'].mean():.2f}",
        "`Costs`": lambda f: f"{f['rule cost'].mean():.2f}",
    }
    return [
        table("Sets that miss the limit / rows decided", limits),
        table(f"Mean of {n_sets} sets, before / after", calibration),
        table("`Coverage(0.95)`", coverage),
        table(f"Mean cost on {n_binary} two-class sets", costs),
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds the ARFF files")
    parser.add_argument("results", type=Path, help="the TANC paper's results, for the targets")
    parser.add_argument("--bases", nargs="+", choices=BASES, default=list(BASES))
    parser.add_argument("--jobs", type=int, default=-1)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    sets = list(public_sets(arguments.folder, arguments.results))
    jobs = (delayed(measure)(*named, label) for label in arguments.bases for named in sets)
    print(*tables(pd.DataFrame(Parallel(arguments.jobs)(jobs))), sep="\n")


if __name__ == "__main__":
    main()
