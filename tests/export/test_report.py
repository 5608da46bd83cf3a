"""The validation report, read as a reviewer would read it."""

import pickle
import re

import numpy as np
import pytest
from bs4 import BeautifulSoup
from Orange.classification import NaiveBayesLearner
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table

from orangecontrib.credal import (
    AdditiveLearner,
    DecisionLearner,
    MissLimit,
    WholePoints,
    audit,
    export,
    predict_set,
)
from orangecontrib.credal.data.notices import collect
from tests.export import browser
from tests.monitoring.loans import applicants, known_only
from tests.studies.rotterdam import HORIZON, censoring_weights
from tests.tables import changed
from tests.test_disclosure import CLINIC, disclosed

SEX, BAD = "<i>sex</i>", "<b>bad</b> {name}"


def site(seed, n_rows, drift=0.0):
    """Two features, a row's number and a sex, under names that look like markup."""
    rows, rng = applicants(np.random.default_rng(seed), n_rows, drift), np.random.default_rng(seed)
    features = [
        *rows.domain.attributes[:2],
        ContinuousVariable("id"),
        DiscreteVariable(SEX, ("f", "m")),
    ]
    X = np.column_stack([rows.X[:, :2], np.arange(n_rows), rng.integers(2, size=n_rows)])
    X[: n_rows // 5, 1] = np.nan
    return Table.from_numpy(Domain(features, DiscreteVariable("loan", ["good", BAD])), X, rows.Y)


TRAINING, OTHER = known_only(site(0, 500), np.arange(500) >= 7), site(1, 400, drift=0.8)


def quietly(call, *arguments, **named):
    with collect():
        return call(*arguments, **named)


@pytest.fixture(scope="module")
def model():
    return quietly(DecisionLearner(rule=MissLimit(0.1), folds=2), TRAINING)


def report(model, folder, **arguments):
    quietly(export, model, folder / "report.html", page="report", **arguments)
    return BeautifulSoup((folder / "report.html").read_text("utf-8"), "html.parser")


def item(page, number):
    (heading,) = page.find_all("h3", string=re.compile(rf"^{number}\. "))
    return " ".join(heading.parent.get_text(" ").split())


def lines(page, title):
    """Return the cells of each line that has this title, in any table."""
    heads = page.select("tbody th, tr.named th")
    return [[x.text for x in head.find_next_siblings("td")] for head in heads if head.text == title]


@pytest.fixture(scope="module")
def written(model, tmp_path_factory):
    folder, rival = tmp_path_factory.mktemp("report"), NaiveBayesLearner()(TRAINING)
    page = report(model, folder, data=OTHER, rival=rival, by=SEX, title="</title><script>")
    return folder / "report.html", page, quietly(audit, model, OTHER, by=SEX, rival=rival)


def test_it_has_every_item_in_order_and_marks_the_authors_part(written):
    _, page, _ = written
    numbers = [int(re.match(r"\d+", h3.text)[0]) for h3 in page.select(".item > h3")]
    assert (numbers, set(numbers)) == (sorted(numbers), set(range(1, 28)))
    assert "For the authors" in item(page, 17)
    assert "For the authors" not in item(page, 21)


def test_its_figures_are_those_of_the_assessment_and_the_audit(model, written):
    _, page, audited = written
    frames = model.assessment.performance, audited.performance, audited.figures().rival.performance
    assert lines(page, "AUC") == [
        ["{:.3f} ({:.3f} to {:.3f})".format(*x.loc["auc"]) for x in frames]
    ]
    assert [x[0] for x in lines(page, "Calibration slope")[0]].count("†") == 1
    assert lines(page, "Cross-validation") == [["493", f"{np.nansum(TRAINING.Y):.0f}"] * 2]
    assert "'id' (a row's number)" in item(page, 7)
    assert "development for having no outcome: 7 rows" in item(page, 11)
    assert "beyond chance: 'x" in item(page, 16)
    first = lines(page, "x0")[0]
    cut = float(first[0].removeprefix("< "))
    assert first[1:3] == [f"{np.mean(x.X[:, 0] < cut):.0%}" for x in (TRAINING[7:], OTHER)]
    assert [x.text for x in page.find("td", string="(blank)").find_next_siblings()[:2]] == [
        "19%",
        "20%",
    ]


def test_subgroups_come_from_the_folds_and_from_the_other_site(written):
    _, page, audited = written
    in_folds, _, elsewhere, _ = lines(page, "f")
    women, expected = TRAINING[7:][TRAINING.X[7:, 3] == 0], audited.performance_by_group().loc["f"]
    assert in_folds[:2] == [str(len(women)), f"{women.Y.sum():.0f}"]
    assert elsewhere[2].startswith(f"{expected['auc']:.3f} (")


def test_it_is_one_file_that_prints_and_whose_users_text_stays_text(written):
    path, page, _ = written
    assert len(page.select("svg")) == 2
    assert not page.select("script, link, img, iframe")
    assert not page.find("i", string="sex") and not page.find("b", string="bad")  # noqa: PT018
    with browser.started() as chromium:
        chromium.open(path)
        assert len(chromium.told("Network.requestWillBeSent")) == 1
        card = chromium.run("() => document.querySelector('#card > div').shadowRoot.textContent")
        assert "How to score a row" in card
        assert 5 <= browser.count_pages(chromium.printed("A4")) <= 8


def test_chosen_outcomes_give_no_figures_of_that_site(model, tmp_path):
    approved = known_only(OTHER, quietly(predict_set, model, OTHER).texts() != BAD)
    page = report(model, tmp_path, data=approved, by=SEX)
    assert (len(lines(page, "AUC")[0]), len(page.select("svg"))) == (1, 1)
    assert "No performance figures are given" in item(page, 2)


def test_a_promise_that_is_broken_for_a_subgroup_is_not_just_said_to_hold(model, tmp_path):
    rows = site(2, 1000)
    sets = quietly(predict_set, model, rows)
    is_missed = (sets.holds_true_class(rows) == 0) & (np.arange(1000) % 3 == 0)
    is_kept = (sets.holds_true_class(rows) == 1) | is_missed
    X = rows.X.copy()
    X[:, 3] = is_missed | (np.arange(1000) % 30 == 0)
    rows = changed(rows, X=X)[is_kept]
    assert quietly(audit, model, rows).verdict == "holds"
    broken = quietly(audit, model, rows, by=SEX).headline
    assert "broken for some" in broken
    page = report(model, tmp_path, data=rows, by=SEX)
    assert broken in item(page, 2)
    assert page.get_text().count(broken) == 2


def test_a_saved_model_reports_its_own_test_but_needs_data_for_subgroups(model, tmp_path):
    loaded = pickle.loads(pickle.dumps(model))
    page = report(loaded, tmp_path)
    assert lines(page, "AUC")[0][0].startswith(
        f"{model.assessment.performance['value']['auc']:.3f}"
    )
    assert "no external validation" in item(page, 26)
    with pytest.raises(ValueError, match="keeps none of its training rows"):
        report(loaded, tmp_path, by=SEX)


def test_whole_points_with_no_rule_need_data(tmp_path):
    model = quietly(AdditiveLearner(whole_points=WholePoints()), TRAINING)
    with pytest.raises(ValueError, match="nothing to report"):
        report(model, tmp_path)
    page = report(model, tmp_path, data=changed(OTHER, Y=np.zeros(len(OTHER))))
    assert "no internal validation" in item(page, "12a–c")
    assert (lines(page, "AUC"), page.select("svg")) == ([["–"]], [])


def test_arguments_that_would_have_no_effect_are_refused(model, tmp_path):
    with pytest.raises(ValueError, match='Add page="report"'):
        export(model, tmp_path / "card.html", data=OTHER)
    with pytest.raises(ValueError, match="Give such data too"):
        report(model, tmp_path, rival=model)
    with pytest.raises(ValueError, match="no column 'ward'"):
        report(model, tmp_path, data=OTHER, by=[SEX, "ward"])
    assert not list(tmp_path.iterdir())


def test_it_names_no_patient_and_no_exact_age(tmp_path):
    model = quietly(DecisionLearner(folds=2), CLINIC)
    page = report(model, tmp_path, data=CLINIC, by=["age", "patient"])
    for picture in page.select("svg"):  # whose coordinates match some number by chance
        picture.decompose()
    assert "training rows, which the model has seen" in item(page, 2)
    assert lines(page, "Cross-validation")[0][2:] == ["60", f"{CLINIC.Y.sum() / 6:.0f}"]
    assert disclosed(page.encode(), np.unique(CLINIC.X[:, :2]).tolist()) == []
    assert not re.search(r"\d\.\d{3,} to \d\d", page.text)


def test_the_examples_weights_undo_censoring():
    rng = np.random.default_rng(0)
    relapse, lost = rng.exponential(2 * HORIZON, (2, 4000)).round()
    days, is_event = np.minimum(relapse, lost), relapse <= lost
    weights, outcomes = censoring_weights(days, is_event), is_event & (days <= HORIZON)
    true_rate = np.mean(relapse <= HORIZON)
    assert np.average(outcomes, weights=weights) == pytest.approx(true_rate, abs=0.015)
    assert outcomes[weights > 0].mean() > true_rate + 0.05
