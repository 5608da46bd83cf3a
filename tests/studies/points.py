"""The figures of doc/points.md: what whole points cost, and how steady a short model is.

Each two-class table is halved at random, to train on one half and test on the other.
"""

import sys
import time
import warnings

import numpy as np
import pandas as pd
from Orange.classification import ScoringSheetLearner
from Orange.data import Domain
from scipy.special import logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split

from orangecontrib.credal import AdditiveLearner, WholePoints
from orangecontrib.credal.deciding.totals import card_of
from tests.additive.tables import coverage
from tests.markdown import markdown_table
from tests.shared import SHARED

from .datasets import every_table

MOST_ROWS = 4000


def score(**scale):
    return AdditiveLearner(max_features=5, whole_points=WholePoints(**scale))


LEARNERS = {
    "Curves": AdditiveLearner(max_features=5, max_pairs=0),
    "Up to 8 bands, 20 points to double": score(doubling=20, max_bands=8),
    "Up to 5 bands, 4 to double": score(),
    "Up to 4 bands, 2 to double": score(doubling=2, max_bands=4),
}


def two_class_tables():
    for name, data in every_table(SHARED / "data"):
        if len(data.domain.class_var.values) == 2:
            yield name, data


def halves(data, seed):
    rows = np.random.default_rng(seed).permutation(len(data))[: 2 * MOST_ROWS]
    parts = train_test_split(rows, test_size=0.5, stratify=data.Y[rows], random_state=seed)
    return [data[np.sort(part)] for part in parts]


def measured(learner, train, test):
    start = time.process_time()
    model = learner(train)
    seconds, risks = time.process_time() - start, model(test, model.Probs)[:, 1]
    log_odds, card = logit(risks.clip(1e-9, 1 - 1e-9))[:, None], card_of(model)
    return {
        "auc": roc_auc_score(test.Y, risks),
        "slope": LogisticRegression(C=1e4).fit(log_odds, test.Y).coef_.item(),
        "lines": sum(len(line.bands) for line in card.lines) if card else np.nan,
        "seconds": seconds,
    }


def accuracy(learners, seeds=(0,)):
    runs, failures = [], []
    for name, data in two_class_tables():
        is_everyday = (SHARED / "data" / "r" / f"{name}.tab").exists()
        for seed in seeds:
            train, test = halves(data, seed)
            try:
                by_learner = {title: measured(x, train, test) for title, x in learners.items()}
            except Exception as error:  # the Scoring Sheet refuses some tables
                failures.append(f"Left out for all learners: {name} ({error})")
                continue
            runs += [{"title": x, "everyday": is_everyday, **y} for x, y in by_learner.items()]
    runs, rows = pd.DataFrame(runs), []
    for title, run in runs.groupby("title", sort=False):
        aucs = (f"{part['auc'].mean():.3f}" for part in (run, run[run["everyday"]]))
        lines = "" if run["lines"].isna().all() else f"{run['lines'].mean():.0f}"
        rows.append(
            [title, *aucs, f"{run['slope'].median():.2f}", lines, f"{run['seconds'].mean():.2f}"]
        )
    n_tables, n_everyday = len(run) // len(seeds), run["everyday"].sum() // len(seeds)
    header = [f"Five features, {n_tables} tables", "Mean AUC", f"On the {n_everyday} from R"]
    table = markdown_table([*header, "Calibration slope", "Lines", "CPU seconds"], rows)
    return "\n".join([table, *failures])


def steadiness():
    """Remove up to four unused features of each table, one at a time."""
    learner, changed = AdditiveLearner(max_features=5), []
    for _, data in two_class_tables():
        train = halves(data, 0)[0]
        model, domain = learner(train), train.domain
        for name in np.random.default_rng(0).permutation(model.unused_features)[:4]:
            rest = [feature for feature in domain.attributes if feature.name != name]
            other = learner(train.transform(Domain(rest, domain.class_var, domain.metas)))
            changed.append(set(other.unused_features) != set(model.unused_features) - {name})
    return (
        f"Removing an unused feature changed the five in {sum(changed)} of {len(changed)} trials."
    )


def interval():
    learner = AdditiveLearner(whole_points=WholePoints())
    shares = [f"{coverage(learner, n_rows, 2, 30):.1%}" for n_rows in (100, 500, 3000)]
    header = ["The 95% interval holds", "100 rows", "500", "3,000"]
    return markdown_table(header, [["Whole points, 6 features", *shares]])


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    rival = {"Orange's Scoring Sheet": ScoringSheetLearner(num_decision_params=10)}
    print(accuracy(LEARNERS | ({} if "--ours" in sys.argv else rival)), flush=True)
    print(steadiness(), interval(), sep="\n")
