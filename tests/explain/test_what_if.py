"""Every claim is checked as a user would: by typing the value into a copy of the table."""

import operator
import pickle
import re

import numpy as np
import pandas as pd
import pytest
from Orange.classification import LogisticRegressionLearner, NaiveBayesLearner, TreeLearner
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table, TimeVariable
from Orange.preprocess import Continuize, Impute, Normalize, PreprocessorList
from Orange.projection import PCA

from orangecontrib.credal import (
    AdditiveLearner,
    Costs,
    CredalWarning,
    DecisionLearner,
    LNCCLearner,
    MissLimit,
    NCCLearner,
    ScorecardLearner,
    TANCLearner,
    TANLearner,
    Utility,
    mark_non_mar,
    predict_set,
    single_changes,
    what_if,
)
from orangecontrib.credal.explain import changes
from tests.tables import changed, save, table

HEART = Table("heart_disease")
TRAIN, TEST = HEART[::2], HEART[1::2]
SIGNS = {"<": operator.lt, "≤": operator.le, ">": operator.gt, "≥": operator.ge, "=": operator.eq}
WITH_CUTS = {
    "NCC": NCCLearner(s=3),
    "TANC": TANCLearner(),
    "LNCC": LNCCLearner(),
    "scorecard": ScorecardLearner(),
    "normalised": NCCLearner(preprocessors=[Impute(), Normalize()], s=3),
    # An interval holds only as far as a rule finds its values familiar.
    "rule": DecisionLearner(NCCLearner(), Utility(0.65), doubt_unfamiliar=False),
    "ordinary": NaiveBayesLearner(),
}


def typed(data, row, name, cells):
    rows = data[[row] * len(cells)]
    X = rows.X.copy()
    X[:, data.domain.index(name)] = cells
    return changed(rows, X=X)


def covers(text, variable, cell):
    """Read a change's text as a person would."""
    before, after = text.split(variable.name, 1)
    if np.isnan(cell) or after == " = (blank)":
        return np.isnan(cell) and after == " = (blank)"
    if variable.is_discrete:
        return after == f" = {variable.values[int(cell)]}"
    sign, end = after.split(maxsplit=1)
    low = re.fullmatch(r"(.*) ([<≤]) ", before)
    is_above = not low or SIGNS[low[2]](variable.to_val(low[1]), cell)
    return is_above and SIGNS[sign](cell, variable.to_val(end))


def close_calls(model, data, n):
    margins = np.abs(model(data, model.Probs)[:, 0] - 0.5)
    return np.argsort(margins)[: 4 * n : 4].tolist()


def check_against_typing(model, data, row, cells_of):
    found, (now,) = single_changes(model, data[row]), predict_set(model, data[row]).labels()
    for variable in data.domain.attributes:
        own = found[found["feature"] == variable.name]
        cells, listed = [np.nan, *cells_of(variable, own)], list(own.itertuples())
        answers = predict_set(model, typed(data, row, variable.name, cells)).labels()
        for cell, classes in zip(cells, answers, strict=True):
            helps = len(classes) == 1 if len(now) > 1 else now[0] not in classes
            claims = [c.classes for c in listed if covers(c.change, variable, cell)]
            assert claims == ([classes] if helps else []), (variable.name, cell)
        for change in listed:
            cell = np.nan if change.value is None else variable.to_val(change.value)
            assert covers(change.change, variable, cell), change
    return found


def all_over(variable, own):
    if variable.is_discrete:
        return range(len(variable.values))
    column = HEART.get_column(variable)
    ends = [x for x in (*own["low"], *own["high"]) if np.isfinite(x)]
    # A number with the same four bytes as a cut is on that cut, so the step grows with it.
    near = [end + step * max(1, abs(end)) for end in ends for step in (-1e-6, 0, 1e-6)]
    return [*np.linspace(np.nanmin(column) - 5, np.nanmax(column) + 5, 41), *near, -1e9, 1e9]


@pytest.mark.parametrize("name", WITH_CUTS)
@pytest.mark.unfamiliar_rows
def test_the_list_holds_exactly_the_changes_that_work_when_typed(name):
    model = WITH_CUTS[name](TRAIN)
    lists = [
        check_against_typing(model, TEST, row, all_over) for row in close_calls(model, TEST, 3)
    ]
    assert any((found["low"] < found["high"]).any() for found in lists)


@pytest.mark.parametrize("cut", [(0.1, 0.2), (1.8, 1.9), (1e10, 2e10), (1 / 3, 0.5), (-1e-7, 0)])
@pytest.mark.unfamiliar_rows
def test_a_cut_that_prints_otherwise_than_it_is_stored(cut):
    domain = Domain([ContinuousVariable("x")], DiscreteVariable("y", ["a", "b"]))
    data = Table.from_numpy(domain, np.array(cut * 15)[:, None], np.array([0.0, 1] * 15))
    for row in (0, 1):

        def at_ends(_, own):
            return [*cut, *(x for x in (*own["low"], *own["high"]) if np.isfinite(x))]

        assert len(check_against_typing(NCCLearner()(data), data, row, at_ends)) == 1


@pytest.mark.unfamiliar_rows
def test_dates_are_listed_and_typed_as_dates():
    domain = Domain([TimeVariable("day", have_date=1)], DiscreteVariable("y", ["a", "b"]))
    days = 86400.0 * np.arange(18000, 18040)
    data = Table.from_numpy(domain, days[:, None], (days >= days[20]) * 1.0)
    model = NCCLearner()(data)
    found = check_against_typing(model, data, 0, lambda *_: days)
    assert found["change"].tolist() == ["day > 2019-05-03"]
    assert what_if(model, data[0], {"day": "2019-05-04"}).after.classes == ("b",)
    with pytest.raises(ValueError, match="needs a date"):
        what_if(model, data[0], {"day": "soon"})


@pytest.mark.parametrize(
    "learner",
    [
        LogisticRegressionLearner(),
        TreeLearner(),
        NCCLearner(preprocessors=[lambda d: PCA(3)(d)(d)]),
    ],
    ids=["logistic", "tree", "PCA"],
)
def test_without_cuts_only_tried_numbers_are_named(learner):
    data = Table("iris")
    model = learner(data)
    found = single_changes(model, data[70])
    numbers = found[found["low"].notna()]
    assert len(numbers)
    for feature, text, classes, value, low, high in numbers.to_numpy():
        assert low == value == high == float(text.split(" = ")[1])
        assert predict_set(model, typed(data, 70, feature, [value])).labels() == [classes]
        assert classes != predict_set(model, data[70]).labels()[0]


def test_a_saved_model_says_when_it_knows_no_range():
    data = Table("iris")
    model = pickle.loads(pickle.dumps(LogisticRegressionLearner()(data)))
    assert single_changes(model, data[70])["low"].notna().any()
    with pytest.warns(CredalWarning, match="No other numbers were tried for 'sepal length'"):
        single_changes(model, data[[70]])


@pytest.mark.parametrize("name", ["NCC", "rule", "ordinary"])
def test_before_and_after_are_the_answers_for_the_two_rows(name):
    model, data = WITH_CUTS[name](TRAIN), mark_non_mar(TEST, ["thal"])
    kept = data.X.copy()
    found = what_if(model, data[5], {"thal": None, "max HR": "71", "chest pain": "asymptomatic"})
    after = typed(typed(typed(data, 5, "thal", [np.nan]), 0, "max HR", [71]), 0, "chest pain", [0])
    assert np.array_equal(found.row.X, after.X, equal_nan=True)
    for when, row in (("before", data[[5]]), ("after", after)):
        sets, why = predict_set(model, row, bounds=True), getattr(found, when)
        assert set(why.classes) == set(sets.labels()[0])
        shown = found.probabilities[[when, f"{when}_lower", f"{when}_upper"]].to_numpy().T
        assert shown == pytest.approx(np.vstack([model(row, model.Probs), *sets.bounds]))
        if name != "ordinary":
            assert why.evidence.equals(model.explain(row, found.before.pair).evidence)
    assert abs(found.probabilities["before"] - found.probabilities["after"]).max() > 0.05
    assert np.array_equal(data.X, kept, equal_nan=True)
    assert "not causes in the world" in str(found)


@pytest.mark.filterwarnings("ignore::orangecontrib.credal.CredalWarning")
@pytest.mark.parametrize(
    "columns",
    [{"g": ["u"]}, {"g": ["u"], "f": ["other"]}, {"g": ["u"], "f": None}],
    ids=["absent", "other values", "typed as numbers"],
)
def test_values_that_the_file_lacks_can_be_tried(columns):
    declared = {"f": ["p", "q"], "g": ["u", "v"], "y": ["a", "b"]}
    model = NCCLearner()(table(declared, [("p", "u", "a"), ("q", "u", "b")] * 9))
    domain = Domain(
        [DiscreteVariable(n, v) if v else ContinuousVariable(n) for n, v in columns.items()]
    )
    row = Table.from_numpy(domain, np.array([[0, np.nan][: len(columns)]]))
    found = single_changes(model, row)
    assert found[["change", "classes"]].to_numpy().tolist() == [
        ["f = p", ("a",)],
        ["f = q", ("b",)],
    ]
    assert what_if(model, row, {"f": "q"}).after.classes == ("b",)


def test_sparse_rows_give_what_dense_ones_do():
    zoo = Table("zoo")
    model = NCCLearner()(zoo[::2])
    row = int(model.predict_set(zoo).sizes.tolist().index(2))
    dense = single_changes(model, zoo[row])
    assert len(dense)
    assert single_changes(model, zoo.to_sparse()[[row]]).equals(dense)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"height": 1}, "'height' is not among the row's features"),
        ({"thal": 1}, "'thal' has no value '1'. Use 'normal'"),
        ({"age": "old"}, "'age' needs a number"),
        ({"age": np.inf}, "'age' needs a number"),
    ],
)
def test_bad_changes_are_refused(changes, message):
    with pytest.raises(ValueError, match=message):
        what_if(NCCLearner()(TRAIN), TEST[0], changes)


def test_progress_and_cancelling():
    model, shares = NCCLearner()(TRAIN), []
    single_changes(model, TEST[0], shares.append)
    assert shares == sorted(shares)
    assert shares[-1] == 1
    with pytest.raises(ZeroDivisionError):
        single_changes(model, TEST[0], lambda share: 1 / (share < 0.1))


def families(n_rows=400):
    rng = np.random.default_rng(0)
    children, income = rng.poisson(1.5, n_rows), 500 * rng.integers(1, 9, n_rows)
    y = 1.0 * (children - income / 1500 + rng.normal(0, 0.5, n_rows) > 0)
    features = [ContinuousVariable("children"), ContinuousVariable("income")]
    domain = Domain(features, DiscreteVariable("y", ["granted", "refused"]))
    return Table.from_numpy(domain, np.column_stack([children, income]).astype(float), y)


@pytest.mark.parametrize(
    "learner", [NCCLearner(), ScorecardLearner(), NaiveBayesLearner(), TreeLearner()], ids=str
)
def test_only_values_that_a_row_can_have_are_offered(learner):
    data = families()
    model, n_offered = learner(data), 0
    for row in range(12):
        for feature, value in (
            single_changes(model, data[row]).dropna()[["feature", "value"]].values
        ):
            assert value in data.get_column(feature)
            n_offered += 1
    assert n_offered > 10


def test_a_saved_model_offers_whole_numbers_for_a_lone_row():
    data = families()
    model = pickle.loads(pickle.dumps(NCCLearner()(data)))
    found = pd.concat(single_changes(model, data[[row]]).dropna() for row in range(12))
    values = found.query("feature == 'children'")["value"]
    assert len(values)
    assert all(value >= 0 and value % 1 == 0 for value in values)


@pytest.mark.parametrize("how", ["all", "first as base", "normalised", "saved"])
def test_one_hot_columns_change_together(how, tmp_path):
    treatment = Continuize.FirstAsBase if how == "first as base" else Continuize.Indicators
    raw = Impute()(HEART)
    prepare = [Continuize(multinomial_treatment=treatment), *[Normalize()] * (how == "normalised")]
    data = PreprocessorList(prepare)(raw)
    data = Table(save(data, tmp_path / "data.tab")) if how == "saved" else data
    model, n_switched = LogisticRegressionLearner()(data), 0
    pain = [j for j, v in enumerate(data.domain.attributes) if v.name.startswith("chest pain=")]
    for row in close_calls(model, data, 4):
        found = single_changes(model, data[row])
        for change in found[found["change"].str.startswith("chest pain =")].itertuples():
            tried = what_if(model, data[row], {change.feature: change.value})
            assert tried.after.classes == change.classes
            if change.value is None:
                assert np.isnan(tried.row.X[0, pain]).all()
            else:
                alike = raw.get_column("chest pain") == raw.domain["chest pain"].to_val(
                    change.change[13:]
                )
                assert tried.row.X[0, pain] == pytest.approx(data.X[alike][0, pain])
                n_switched += 1
        left = single_changes(model, data[row], fixed="chest pain")
        assert not left["change"].str.contains("chest pain").any()
    assert n_switched


@pytest.mark.unfamiliar_rows
def test_fixed_features_are_left_alone():
    model = ScorecardLearner()(TRAIN)
    row = TEST[close_calls(model, TEST, 1)[0]]
    every = single_changes(model, row)
    fixed = every["feature"].unique()[:2].tolist()
    expected = every[~every["feature"].isin(fixed)].reset_index(drop=True)
    assert 0 < len(expected) < len(every)
    assert single_changes(model, row, fixed=fixed).equals(expected)
    with pytest.raises(ValueError, match="'height' is not among the row's features"):
        single_changes(model, row, fixed=["height"])


def test_a_model_with_no_imputer_gets_the_changes_without_blanks():
    data = Table("iris")
    found = single_changes(
        model := LogisticRegressionLearner(preprocessors=[Normalize()])(data), data[70]
    )
    assert len(found)
    assert found["value"].notna().all()
    with pytest.raises(ValueError, match=r"cannot answer a row with a gap\. Fill the gaps in"):
        what_if(model, data[70], {"petal width": None})


@pytest.mark.filterwarnings("ignore::orangecontrib.credal.CredalWarning")
@pytest.mark.parametrize(
    "learner",
    [
        AdditiveLearner(alpha=0.5),
        AdditiveLearner(max_features=4),
        ScorecardLearner(),
        TANCLearner(structure="mdl"),
        TANLearner(),
        DecisionLearner(AdditiveLearner(), MissLimit(0.2), folds=3),
        DecisionLearner(NCCLearner(), Costs({"1": {"0": 3}}, undecided=0.4)),
    ],
    ids=repr,
)
def test_changes_taken_a_cell_at_a_time_are_those_of_whole_rows(learner, monkeypatch):
    data = mark_non_mar(HEART, ["thal", "max HR"], training=False)
    X, rng = data.X[:12].copy(), np.random.default_rng(0)
    X[2:][rng.random(X[2:].shape) < 0.2] = np.nan
    X[5, data.domain.index("max HR")] = np.nan
    model, rows, quick, were_quick = (
        learner(data),
        changed(data[:12], X=X),
        changes._quick_answers,
        [],
    )

    def watched(*arguments):
        were_quick.append((answers := quick(*arguments)) is not None)
        return answers

    monkeypatch.setattr(changes, "_quick_answers", watched)
    found = [single_changes(model, row) for row in rows]
    # Under a rule, a counting model's blanks are tried in whole rows.
    tries_blanks = isinstance(getattr(learner, "base", None), NCCLearner)
    assert all(were_quick[:2] if tries_blanks else were_quick)
    assert sum(map(len, found))
    monkeypatch.setattr(changes, "_quick_answers", lambda *_: None)
    for row, own in zip(rows, found, strict=True):
        pd.testing.assert_frame_equal(own, single_changes(model, row))


@pytest.mark.parametrize("offset", [0, 1000])
def test_a_rule_s_outer_intervals_are_not_taken_for_unfamiliar(offset):
    x = offset + np.arange(100.0)
    domain = Domain([ContinuousVariable("x")], DiscreteVariable("y", ["low", "high"]))
    data = Table.from_numpy(domain, x[:, None], x >= offset + 50)
    model = DecisionLearner(NCCLearner(), Utility(), keep=["x"])(data)
    assert single_changes(model, data[0])["change"].tolist() == [f"x ≥ {offset + 49.5}"]
    assert single_changes(model, data[99])["change"].tolist() == [f"x < {offset + 49.5}"]
