"""The figures of doc/promises.md: rare classes, and several rows per patient."""

import argparse
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from Orange.data import Table
from Orange.evaluation import CrossValidation

from orangecontrib.credal import DecisionLearner, ErrorLimit, MissLimit
from tests.markdown import markdown_table
from tests.studies.datasets import every_table

LIMIT, MOST_ROWS, SEEDS = 0.1, 2000, range(3)
RULES = {"`ErrorLimit(0.1)`": ErrorLimit(LIMIT), "`MissLimit(0.1)`": MissLimit(LIMIT)}


def with_a_rare_class(folder):
    """Yield the two-class tables whose rarer class has 60 rows, but under a quarter of them."""
    for name, data in every_table(folder):
        data = data[np.sort(np.random.default_rng(0).permutation(len(data))[:MOST_ROWS])]
        sizes = np.unique(data.Y, return_counts=True)[1]
        if len(sizes) == 2 and 60 <= sizes.min() < len(data) / 4:
            yield name, data


def run(name, data, seed, holdout):
    """One five-fold cross-validation, with the whole rule fitted inside each fold."""
    warnings.simplefilter("ignore")
    sizes, holds = np.empty((2, len(RULES), len(data)))
    for train, test in CrossValidation(k=5, random_state=seed).get_indices(data):
        model = DecisionLearner(holdout=holdout, random_state=seed)(data[train])
        for n, rule in enumerate(RULES.values()):
            sets = model.with_rule(rule).predict_set(data[test])
            sizes[n, test], holds[n, test] = sets.sizes, sets.holds_true_class(data[test])
    is_rare = min(set(data.Y), key=lambda c: (c == data.Y).sum()) == data.Y
    return [
        {
            "table": name,
            "kind": f"{rule}{', 30% held out' if holdout else ''}",
            "missed": 1 - hit[is_rare].mean(),
            "common missed": 1 - hit[~is_rare].mean(),
            "named": (hit * (size == 1))[is_rare].mean(),
            "decided": (size == 1).mean(),
        }
        for rule, size, hit in zip(RULES, sizes, holds, strict=True)
    ]


def rare_classes(folder, n_jobs):
    tables = list(with_a_rare_class(folder))
    jobs = (
        delayed(run)(*x, seed, share) for share in (None, 0.3) for x in tables for seed in SEEDS
    )
    runs = pd.DataFrame([row for rows in Parallel(n_jobs)(jobs) for row in rows])
    rows = [
        [
            kind,
            *(f"{own[name].mean():.1%}" for name in ("missed", "named", "decided")),
            *(f"{(own[name] > LIMIT).sum()} of {len(own)}" for name in ("missed", "common missed")),
        ]
        for kind, own in runs.groupby("kind", sort=False)
    ]
    header = [f"{len(tables)} tables", "Rarer class missed", "Named outright", "Rows decided"]
    return markdown_table([*header, "Runs over 10%: rarer class", "Other class"], rows)


def patients(folder):
    """Learn from the patients with an even id and test on the others, then the other way round."""
    data, rows = Table(str(folder / "pbcseq.tab")), []
    ids = data.get_column("id").astype(int)
    for group, holdout in ((False, 0.3), ("id", 0.3), ("id", None)):
        learner = DecisionLearner(holdout=holdout, group=group)
        halves = [(learner(data[ids % 2 == n]), ids % 2 != n) for n in (0, 1)]
        for limit in (0.1, 0.3):
            cells = [
                _on_new_patients(x.with_rule(ErrorLimit(limit)), data[new]) for x, new in halves
            ]
            how = ('`group="id"`' if group else "`group=False`") + (
                ", 30% held out" if holdout else ""
            )
            rows.append([how, f"{limit:.0%}", *cells])
    return markdown_table(["pbcseq", "Error limit", "Trained on even ids", "On odd ids"], rows)


def _on_new_patients(model, data):
    sets = model.predict_set(data)
    if not sets.determinate.any():
        return "Aim not met"
    wrong = 1 - sets.holds_true_class(data)[sets.determinate].mean()
    return f"{sets.determinate.mean():.0%} decided, {wrong:.0%} wrong"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds r/*.tab, uci/*.arff and pbcseq.tab")
    parser.add_argument("--jobs", type=int, default=-1)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    print(patients(arguments.folder), flush=True)
    print(rare_classes(arguments.folder, arguments.jobs))


if __name__ == "__main__":
    main()
