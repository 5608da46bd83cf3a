"""A pencil and the card of whole points give the library's answer to every row, exactly."""

import numpy as np
import pytest
from Orange.data import Domain, StringVariable, Table

from orangecontrib.credal import AdditiveLearner, WholePoints, export
from orangecontrib.credal.data import notices
from orangecontrib.credal.data.words import estimated
from tests.additive.test_whole_points import RULES

from .pencil import PencilCard
from .scores import SCRIPT, TEXTS, TOWN, cases_of, edge_rows, score_of, training


@pytest.fixture
def card(tmp_path):
    def card(model, **texts):
        export(model, tmp_path / "card.html", **texts)
        return PencilCard((tmp_path / "card.html").read_text(encoding="utf-8"))

    return card


def assert_pencil(card, model, rows):
    with notices.collect():
        sets, totals = model.predict_set(rows).labels(), np.transpose(model.totals(rows)).tolist()
    cases = cases_of(rows)
    assert [card.answer(case) for case in cases] == [x[0] if len(x) == 1 else None for x in sets]
    for case, ends in zip(cases, totals, strict=True):
        assert card.totals(case) in (None, tuple(ends)), case
    return cases


@pytest.mark.parametrize("rule", RULES, ids=repr)
def test_under_every_rule(card, rule):
    with notices.collect():
        model = score_of("lender").with_rule(rule)
    assert_pencil(card(model, **TEXTS), model, edge_rows("lender"))


@pytest.mark.parametrize("name", ["lender", "clinic", "prepared", "houses"])
def test_alone_and_under_a_rule(card, name):
    model, rows = score_of(name), edge_rows(name)
    cases = assert_pencil(ruled := card(model), model, rows)
    assert_pencil(alone := card(model.base), model.base, rows)
    # The rows must reach every answer, a STOP and a range.
    assert len({ruled.answer(case) for case in cases}) == 3
    assert None in map(ruled.totals, cases)
    assert name == "prepared" or any(low < high for low, high in map(alone.totals, cases))


def test_a_rule_that_lets_unfamiliar_rows_pass_has_no_stop(card):
    model = score_of("lender", doubt_unfamiliar=False)
    assert_pencil(printed := card(model), model, edge_rows("lender"))
    assert "STOP" not in printed.page.text
    assert "usual: 0 to" in printed.page.text


def test_a_cent_from_a_cut_and_remarks_in_place_of_a_value(card):
    model, day = score_of("houses"), training("houses")[0].domain["day"]
    prices = ["299999.98", "299999.99", "300000", "<300000", "≤ 300000", "199999.99"]
    cells = [[price, town] for price in prices for town in ("n/a", "unknown", "Hull", "blank")]
    domain = Domain([day], metas=[StringVariable(SCRIPT), StringVariable(TOWN)])
    rows = Table.from_numpy(
        domain, np.full((24, 1), 86400 * 19100.0), metas=np.array(cells, object)
    )
    for each in (model, model.base):
        assert_pencil(card(each), each, rows)


@pytest.mark.unfamiliar_rows
@pytest.mark.parametrize(("name", "risk_of"), [("lender", "bad"), ("clinic", "1")])
def test_the_printed_risks_are_the_models(card, name, risk_of):
    model, data = score_of(name), training(name)[0]
    printed, (lowest, highest) = card(model), model.totals(data)
    risks = model(data, model.Probs)[:, data.domain.class_var.values.index(risk_of)]
    is_printed = (lowest == highest) & np.isin(lowest, list(printed.risks))
    assert f"risk of '{risk_of}'" in printed.page.text
    assert is_printed.sum() > 50
    assert [printed.risks[x] for x in lowest[is_printed]] == [*map(estimated, risks[is_printed])]


def test_it_lists_the_constraints_and_keeps_text_as_text(card):
    shapes = {"cuts": {"age": [40, 65]}, "straight": ["income"], "monotone": {"score": "good"}}
    shapes |= {"merge": {"home": [["rent", None]]}, "special": {"score": [-9]}, "ignore": ["noise"]}
    model = AdditiveLearner(whole_points=WholePoints(), **shapes)(training("lender")[0])
    page = card(model, **TEXTS).page
    assert not page.select("h1 i, u")
    for text in (
        "age: 40, 65",
        "Straight: income",
        "higher score favours 'good'",
        "rent + (blank)",
    ):
        assert text in page.select_one("#making").text
    assert "Left out: noise" in page.text


@pytest.mark.parametrize(("toward", "best"), [("1", "lowest"), ("0", "highest")])
def test_the_card_tells_how_to_find_reasons_and_nothing_of_unused_features(tmp_path, toward, best):
    directions = {"age": "1", "major vessels colored": "1"}
    learner = AdditiveLearner(
        max_features=3, whole_points=WholePoints(toward=toward), monotone=directions
    )
    model = learner(Table("heart_disease"))
    assert "age" in model.unused_features
    export(model, tmp_path / "card.html", risk_of="1", reasons={"major vessels colored": "Vessels"})
    text = (tmp_path / "card.html").read_text(encoding="utf-8")
    assert "higher major vessels colored favours" in text
    assert "higher age" not in text
    assert f"farthest from their {best} points" in text
