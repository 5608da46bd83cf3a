"""How often the 95% intervals of `performance` hold the truth: python -m tests.studies.intervals

Each design draws rows whose risks are somewhat too high and too spread. The truth is what the same
figures come to on two million rows. Then a rule is fitted again and again, and the intervals of its
assessment are held against what that model does on new rows.
"""

import sys
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

from orangecontrib.credal import DecisionLearner, MissLimit, audit
from orangecontrib.credal.core.performance.intervals import Resampler
from orangecontrib.credal.core.performance.risks import Risks
from orangecontrib.credal.core.performance.sides import Sides
from orangecontrib.credal.data.notices import collect
from orangecontrib.credal.deciding.figure_words import OF_CALIBRATION
from tests.monitoring.loans import applicants


class Design(NamedTuple):
    n_groups: int
    #: A group has 1 to this many rows.
    most_rows: int = 1
    #: The share of the variance of a row's log odds that is its group's.
    alike: float = 0.0
    #: The mean log odds.
    level: float = -0.8
    are_copies: bool = False
    is_weighted: bool = False
    has_ties: bool = False


DESIGNS = {
    "200 rows": Design(200),
    "1,000 rows": Design(1000),
    "2,000 rows, 5% events": Design(2000, level=-3.8),
    "500 rows, whole points": Design(500, has_ties=True),
    "500 rows, weighted": Design(500, is_weighted=True),
    "300 rows, each 1 to 4 times": Design(300, 4, are_copies=True),
    "150 patients, 1 to 9 visits": Design(150, 9, alike=0.7),
    "2,000 patients, 1 to 3 visits": Design(2000, 3, alike=0.7),
    "30 sites, 1 to 80 rows": Design(30, 80, alike=0.15),
}


def estimates(design, rng):
    sizes = rng.integers(1, design.most_rows + 1, design.n_groups)
    groups = np.repeat(np.arange(design.n_groups), sizes)
    alike = 1.0 if design.are_copies else design.alike

    def normal():
        shared, single = rng.normal(size=design.n_groups)[groups], rng.normal(size=len(groups))
        return np.sqrt(alike) * shared + np.sqrt(1 - alike) * single

    known, hidden, noise = normal(), normal(), normal()
    is_event = design.level + 1.3 * known + 1.7 * hidden > 0
    log_odds = design.level + 0.2 + 1.5 * known
    risks = expit(log_odds.round() if design.has_ties else log_odds)
    weights = rng.uniform(0.3, 3, len(groups)) if design.is_weighted else np.ones(len(groups))
    cases = Resampler(weights, groups)
    model, rival = (Risks(x, is_event, cases) for x in (risks, expit(known + 0.6 * noise)))
    low, high = expit(design.level + np.array([0.0, 1.4]))
    sides = Sides.of(np.column_stack([risks < high, risks >= low]), 1)
    lines = model.measures() | sides.measures(is_event, cases)
    return {name: x for name, x in lines.items() if name not in ("ks", "gini")} | {
        "auc_over_rival": model.auc_over(rival)
    }


def coverage(design, n_runs, n_true_rows=2_000_000):
    """Return each figure's share of intervals that hold the truth. A blank one does not."""
    rng = np.random.default_rng(0)
    # Groups and weights do not change what a single row is like.
    truth = estimates(design._replace(n_groups=n_true_rows, most_rows=1, is_weighted=False), rng)
    runs = (estimates(design, rng) for _ in range(n_runs))
    held = [{k: x.lower <= truth[k].value <= x.upper for k, x in run.items()} for run in runs]
    return pd.DataFrame(held).mean()


def coverage_in_folds(n_rows, per_case, n_runs):
    rng, held = np.random.default_rng(0), []
    for _ in range(n_runs):
        with collect():
            learner = DecisionLearner(
                rule=MissLimit(0.15), group="customer" if per_case > 1 else False
            )
            model, new = (
                learner(applicants(rng, n_rows, per_case=per_case)),
                applicants(rng, 20_000),
            )
            truth, of_base = (
                audit(x, new, group=False).performance["value"] for x in (model, model.base)
            )
        truth.update(of_base[list(OF_CALIBRATION)])  # which is what the folds speak of
        lines = model.assessment.performance.drop(["ks", "gini"])
        held.append(truth[lines.index].between(lines["lower"], lines["upper"]))
    return pd.DataFrame(held).mean()


def show(columns):
    table = (100 * pd.DataFrame(columns).T).round(1)
    print(table.rename(columns=lambda name: name.removeprefix("calibration_")).to_string())


if __name__ == "__main__":
    n_runs = int(sys.argv[1]) if sys.argv[1:] else 1000
    show({name: coverage(design, n_runs) for name, design in DESIGNS.items()})
    fits = {"Folds of 600 rows": (600, 1), "Folds of 200 patients with 4 visits": (800, 4)}
    show({name: coverage_in_folds(*sizes, n_runs // 5) for name, sizes in fits.items()})
