"""`performance` of audits and assessments, by public calls."""

import pickle

import numpy as np
import pandas as pd
import pytest
from Orange.classification import LogisticRegressionLearner, NaiveBayesLearner
from Orange.data import Domain, Table

from orangecontrib.credal import (
    AdditiveLearner,
    CredalWarning,
    DecisionLearner,
    MissLimit,
    NCCLearner,
    Utility,
    WholePoints,
    audit,
    export,
    load_model,
    predict_set,
)
from orangecontrib.credal.data.notices import collect
from orangecontrib.credal.deciding.measuring import ScoredRows
from tests.monitoring.loans import applicants, known_only, returned, with_column
from tests.oracles import performance as oracle
from tests.shared import ROOT
from tests.tables import changed

TRAINING = applicants(np.random.default_rng(0), 600)
NEW = applicants(np.random.default_rng(1), 1500)


@pytest.fixture(scope="module")
def model():
    return DecisionLearner(rule=MissLimit({"bad": 0.05, "good": 0.2}), folds=3)(TRAINING)


def quietly(call, *arguments, **named):
    with collect():
        return call(*arguments, **named)


def by_oracle(model, data, name):
    names, weights = data.domain.class_var.values, data.W if data.has_weights() else [1] * len(data)
    truth, risks = [names[int(y)] for y in data.Y], model(data, model.Probs)[:, names.index(name)]
    sets = [{names[c] for c in np.flatnonzero(row)} for row in predict_set(model, data).mask]
    rows = [(p, y == name, w) for p, y, w in zip(risks, truth, weights, strict=True)]
    return oracle.of_risks(rows) | oracle.of_answers(
        list(zip(sets, truth, weights, strict=True)), name
    )


def test_an_audit_with_weights_and_a_rival(model):
    rows = changed(NEW[:150], W=np.random.default_rng(0).choice([0, 0.5, 3], 150))
    rival, weighed = LogisticRegressionLearner()(TRAINING), rows[rows.W > 0]
    expected, of_rival = (quietly(by_oracle, x, weighed, "bad") for x in (model, rival))
    expected["auc_over_rival"] = expected["auc"] - of_rival["auc"]
    audited = quietly(audit, model, rows, rival=rival)
    assert audited.performance["value"].to_dict() == pytest.approx(expected, abs=1e-5)
    assert list(audited.performance.index) == list(expected)
    assert audited.figures().rival.performance.at["brier", "value"] == pytest.approx(
        of_rival["brier"]
    )
    assert (audited.figures().risk_of, audited.figures().rows) == ("bad", len(weighed))


def test_each_of_several_classes_stands_against_the_rest():
    rng = np.random.default_rng(0)
    iris = Table("iris")
    iris = changed(iris, X=iris.X + rng.normal(0, 0.9, iris.X.shape))
    model = DecisionLearner(NCCLearner(), Utility(), folds=2)(iris[::2])
    audited = quietly(audit, model, iris[1::2])
    for name in iris.domain.class_var.values[1:]:
        values = audited.figures(name).performance["value"].to_dict()
        assert values == pytest.approx(quietly(by_oracle, model, iris[1::2], name), abs=1e-4)
    with pytest.raises(ValueError, match=r"no risk of 'rose'. Choose one of 'Iris-setosa'"):
        audited.figures("rose")


def test_a_rival_must_be_a_model_of_the_same_target(model):
    with pytest.raises(ValueError, match="must be a fitted model"):
        quietly(audit, model, NEW, rival=LogisticRegressionLearner())
    with pytest.raises(ValueError, match="The rival predicts 'iris'"):
        quietly(audit, model, NEW, rival=LogisticRegressionLearner()(Table("iris")))
    seen = quietly(audit, model, NEW, rival=LogisticRegressionLearner()(NEW))
    assert "rival was trained on" in str(seen.figures())
    assert "flatter it" in str(quietly(audit, model, TRAINING).figures())


def test_the_cutoffs_are_where_the_answers_change(model):
    figures = model.assessment.figures()
    below, above = figures.cutoffs
    risks, sets = quietly(model, NEW, model.Probs)[:, 1], quietly(predict_set, model, NEW).mask
    assert risks[~sets[:, 1]].max() < below < risks[~sets[:, 1]].max() + 0.02
    assert risks[~sets[:, 0]].min() > above - 1e-4
    assert model.assessment.figures("good").cutoffs == pytest.approx(
        (1 - above, 1 - below), abs=2e-4
    )
    points, lines = figures.rule_points, figures.performance["value"]
    assert points.at["not ruled out", "true_positive_rate"] == pytest.approx(lines["sensitivity"])
    assert points.at["decided for", "false_positive_rate"] == pytest.approx(
        1 - lines["specificity"]
    )
    missed = model.assessment.by_class.loc["bad"]
    assert lines["sensitivity"] == pytest.approx(1 - missed["missed"] / missed["rows"])


def test_chosen_outcomes_give_figures_only_from_the_random_sample(model):
    is_approved = quietly(predict_set, model, NEW).texts() == "good"
    audited = quietly(audit, model, known_only(NEW, is_approved))
    with pytest.warns(CredalWarning, match="depends on their answers"):
        assert audited.performance.isna().all().all()
    assert audited.figures().roc.empty
    assert audited.figures().net_benefit.empty
    with pytest.raises(ValueError, match="nothing to draw"):
        audited.figures().plot()
    is_drawn = np.arange(len(NEW)) % 5 == 0
    back = returned(NEW, np.zeros(len(NEW), dtype=int), is_drawn, is_drawn | is_approved)
    sampled, alone = (quietly(audit, model, rows).figures() for rows in (back, NEW[is_drawn]))
    pd.testing.assert_frame_equal(sampled.performance, alone.performance)
    assert "drawn at random" in str(sampled)


def test_groups_widen_the_intervals_and_a_lacking_group_leaves_none():
    rng = np.random.default_rng(2)
    model = DecisionLearner(group="customer", folds=2)(applicants(rng, 400, per_case=4))
    rows = applicants(rng, 800, per_case=8, alike=0.95)
    grouped, single = (quietly(audit, model, rows, group=x).performance for x in (None, False))
    widths = [(x["upper"] - x["lower"])["auc"] for x in (grouped, single)]
    assert widths[0] > 1.5 * widths[1]
    assert model.assessment.figures().cases == 100
    lacking = quietly(audit, model, NEW).figures()
    assert lacking.performance["lower"].isna().all()
    assert "lack the model's group" in str(lacking)


def test_parts_have_their_own_figures_and_shares(model):
    region = np.where(NEW.X[:, 0] > 0.5, 2, np.arange(len(NEW)) % 2)
    rows = with_column(NEW, "region", region)
    parts = quietly(audit, model, rows, by="region").performance_by_group()
    answers = quietly(predict_set, model, NEW).texts()
    approved = np.array([np.mean(answers[region == n] == "good") for n in range(3)])
    assert parts["answered good"].tolist() == pytest.approx(approved)
    assert parts["ratio of answered good"].tolist() == pytest.approx(approved / approved.max())
    alone = quietly(audit, model, NEW[region == 2]).figures().performance
    columns = ["calibration_slope", "calibration_slope_lower", "calibration_slope_upper"]
    assert parts.loc["2", columns].tolist() == pytest.approx(alone.loc[columns[0]].tolist())
    chosen = quietly(audit, model, known_only(rows, answers == "good"), by="region")
    assert chosen.performance_by_group()["auc"].isna().all()
    assert chosen.performance_by_group()["answered good"].tolist() == pytest.approx(approved)
    with pytest.raises(ValueError, match="column to compare by"):
        quietly(audit, model, NEW).performance_by_group()


def test_a_calibration_is_never_judged_on_the_rows_that_fitted_it():
    """With each feature there four times, naive Bayes is far too sure, and the rule mends that."""

    def repeated(data):
        features = [v.renamed(f"{v.name} {n}") for n in range(4) for v in data.domain.attributes]
        return data.transform(Domain(features, data.domain.class_var))

    in_folds, held_out = (
        quietly(DecisionLearner(NaiveBayesLearner(), Utility(), x, folds=2), repeated(NEW))
        for x in (None, 0.5)
    )
    figures = in_folds.assessment.figures()
    assert figures.performance.at["calibration_slope", "upper"] < 0.5
    assert "before that step" in str(figures)
    assert figures.calibration["uncalibrated"].iloc[-1] > figures.calibration["risk"].iloc[-1]
    assert 0.7 < held_out.assessment.performance.at["calibration_slope", "value"] < 1.4
    assert "before that step" not in str(held_out.assessment.figures())


def test_whole_points_are_judged_as_printed():
    model = DecisionLearner(AdditiveLearner(whole_points=WholePoints()), folds=2)(TRAINING)
    figures = model.assessment.figures()
    assert "uncalibrated" not in figures.calibration
    assert figures.performance.drop("ks").notna().all().all()


def test_a_fit_measures_nothing_until_it_is_asked(model, monkeypatch):
    monkeypatch.delattr(ScoredRows, "findings")
    other = model.with_rule(Utility())
    quietly(audit, other, NEW)
    with pytest.raises(AttributeError):
        other.assessment.figures()


def test_saved_figures_are_whole_and_hold_no_row(model, tmp_path):
    export(model, tmp_path / "model.json")
    copies = [
        load_model(tmp_path / "model.json").assessment,
        pickle.loads(pickle.dumps(model)).assessment,
    ]
    for loaded in (*copies, pickle.loads(pickle.dumps(model.assessment))):
        assert type(loaded._figures) is dict
        for name in ("good", "bad"):
            saved, figures = loaded.figures(name), model.assessment.figures(name)
            for part in ("performance", "calibration", "roc", "net_benefit", "rule_points"):
                pd.testing.assert_frame_equal(getattr(saved, part), getattr(figures, part))
            assert (str(saved), saved.cutoffs) == (str(figures), figures.cutoffs)
    figures = copies[0].figures()
    rows = figures.roc @ [figures.rows - figures.events, figures.events]
    steps = -np.diff([*rows, 0]).round()
    assert steps[steps > 0].min() >= 5


def test_of_many_classes_a_few_are_saved():
    model = quietly(DecisionLearner(NCCLearner(), Utility(), folds=2), Table("zoo"))
    assert model.assessment.figures("mammal").events == 41
    loaded = pickle.loads(pickle.dumps(model)).assessment
    assert (loaded.figures().risk_of, loaded.figures().events) == ("amphibian", 4)
    assert "only a few classes" in str(loaded.figures("mammal"))


def test_an_older_model_says_that_it_has_none():
    older = pickle.loads((ROOT / "tests/saved/format-2/utility.pkcls").read_bytes())
    with pytest.warns(CredalWarning, match="An earlier release saved this model"):
        assert older.assessment.performance.isna().all().all()
