"""Models of whole points to export, their texts, and rows on every edge of them."""

from functools import cache

import numpy as np
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table, TimeVariable
from Orange.preprocess import Discretize, Impute
from scipy.special import expit

from orangecontrib.credal import (
    AdditiveLearner,
    DecisionLearner,
    MissLimit,
    Utility,
    WholePoints,
    totals_and_reasons,
)
from orangecontrib.credal.data import notices
from tests.additive.tables import loans
from tests.data.editing import HEART

from .cases import trying_rows
from .running import cells_of

LENDERS_SCALE = WholePoints(doubling=20, at=(600, 50), toward="good")
SCRIPT, TOWN = "</script><!--<script>", 'town, "or" <b>city</b>'
TEXTS = {
    "title": "Loans </title><i>& more</i>",
    "version": "2.1; rev 'b'",
    "intended_use": "New applicants -- not renewals.",
    "outcome": "90 days late */ within a year",
    "labels": {"age": "Age <u>now</u>", "income": "Monthly income"},
    "units": {"age": "years", "income": "€"},
    "reasons": {"income": 'Income\'s "too" low \\ 色', "score": "=Bureau score"},
}
#: A feature with no reason of its own is named by its label.
REASONS = {"reasons": TEXTS["labels"] | TEXTS["reasons"]}


def _houses():
    """Awkward names, a sum of money with cents, a date, and a town that may be rare or new."""
    rng, n_rows = np.random.default_rng(0), 900
    towns = ["blank", "a, b", "</option>", *(f"town {n}" for n in range(40))]
    town = np.where(
        rng.random(n_rows) < 0.85, rng.integers(3, size=n_rows), rng.integers(3, 43, n_rows)
    )
    price, days = rng.uniform(1e5, 6e5, n_rows).round(2), rng.integers(19000, 19400, n_rows)
    risks = expit((price - 3.5e5) / 1e5 + (town == 1) - (town > 2) + (days - 19200) / 100 - 1)
    features = [
        ContinuousVariable(SCRIPT),
        DiscreteVariable(TOWN, towns),
        TimeVariable("day", have_date=True),
    ]
    X = np.column_stack([price, town, 86400 * days])
    X[rng.random(X.shape) < [0.15, 0.02, 0.02]] = np.nan
    target = DiscreteVariable("y", ["<b>no</b>", "yes or late"])
    return Table.from_numpy(Domain(features, target), X, rng.random(n_rows) < risks)


def _ten_numbers():
    rng, names = np.random.default_rng(0), [f"bureau characteristic {n}" for n in range(10)]
    X = (rng.gamma(4, size=(3000, 10)) * 10.0 ** (np.arange(10) % 4)).round()
    is_bad = rng.random(3000) < expit(0.6 * ((X - X.mean(0)) / X.std(0)).sum(axis=1) - 2.5)
    X[rng.random(3000) < 0.05, :2] = -9
    domain = Domain([*map(ContinuousVariable, names)], DiscreteVariable("y", ["good", "bad"]))
    shapes = {"monotone": dict.fromkeys(names, "bad"), "special": dict.fromkeys(names[:2], -9)}
    return Table.from_numpy(domain, X, is_bad), AdditiveLearner(
        whole_points=LENDERS_SCALE, **shapes
    )


@cache
def training(name):
    """Return a table, its learner and what the rule demands of new rows."""
    if name == "lender":
        shapes = {"special": {"score": [-9]}, "merge": {"home": [["rent", "other", None]]}}
        learner = AdditiveLearner(whole_points=LENDERS_SCALE, max_features=4, **shapes)
        return (
            loans(),
            learner,
            {"required": ["home"], "ranges": {"age": (18, 99), "noise": (-5, 5)}},
        )
    if name == "clinic":
        learner = AdditiveLearner(whole_points=WholePoints(), max_features=5)
        return HEART, learner, {"required": ["cholesterol", "rest ECG"]}
    if name == "prepared":
        return loans(), AdditiveLearner([Discretize(), Impute()], whole_points=WholePoints()), {}
    if name == "houses":
        shapes = {"cuts": {SCRIPT: [2e5, 3e5]}, "trusted_gaps": [SCRIPT], "keep": ["day"]}
        return _houses(), AdditiveLearner(whole_points=WholePoints(), group=False, **shapes), {}
    assert name == "ten numbers"
    return *_ten_numbers(), {}


@cache
def score_of(name, doubt_unfamiliar=True):
    data, learner, demands = training(name)
    rule = MissLimit(0.1) if name in ("lender", "ten numbers") else Utility(0.75)
    with notices.collect():
        demands = demands if doubt_unfamiliar else {"doubt_unfamiliar": False}
        return DecisionLearner(learner, rule, folds=2, group=False, keep=learner.keep, **demands)(
            data
        )


@cache
def edge_rows(name):
    """In every seventh row the numbers are a hundredth lower, and in the next one higher."""
    rows = trying_rows(score_of(name), training(name)[0], 20, 200).copy()
    with rows.unlocked():
        for start, step in ((0, -0.01), (1, 0.01)):
            for cells in rows.metas[start::7]:
                cells[:] = [f"{float(x) + step:.2f}" if x[:1].isdigit() else x for x in cells]
        rows.metas[25, 0] = "tall"
    return rows


def cases_of(rows):
    cells = cells_of(rows)
    return [dict(zip(cells, row, strict=True)) for row in zip(*cells.values(), strict=True)]


def library_columns(model, rows, **texts):
    with notices.collect():
        return totals_and_reasons(model, rows, **texts)


def assert_totals_and_reasons(shown, model, rows, **texts):
    """`shown` is the result of a query, of a workbook or of the command."""
    expected, shown = library_columns(model, rows, **texts), shown.copy()
    if "range of total" in shown:
        both = zip(shown["range of total"], shown["total"], strict=True)
        ends = [(text or f"{total} to {total}").split(" to ") for text, total in both]
        shown[["lowest total", "highest total"]] = ends
    for title, column in expected.items():
        cells = shown[title].astype(float) if "total" in title else shown[title].fillna("")
        assert cells.tolist() == column.tolist(), title
