"""Following the card's own words gives the library's answers."""

import numpy as np
import pytest
from bs4 import BeautifulSoup

from orangecontrib.credal import AdditiveLearner, Costs, DecisionLearner, MissLimit, Utility, export
from orangecontrib.credal.data import notices
from tests.additive.tables import drawn
from tests.data.editing import HEART

from .by_hand import Card
from .cases import ODD_CLASSES, ODD_NAMES, RULES, TWO_CLASS_RULES, model_of, rows_of, trying_rows
from .running import cells_of, expected, spans


@pytest.fixture
def html(tmp_path):
    def html(model):
        export(model, tmp_path / "card.html")
        return (tmp_path / "card.html").read_text(encoding="utf-8")

    return html


def one_by_one(data):
    cells = cells_of(data)
    return [dict(zip(cells, row, strict=True)) for row in zip(*cells.values(), strict=True)]


def assert_two_classes(card, model, data):
    (answers, probabilities), rows = expected(model, data), one_by_one(data)
    totals, (is_open, ends) = [card.totals(row) for row in rows], spans(model, data)
    found = card.probability(np.array([[x["T"], x["T low"], x["T high"]] for x in totals]))
    assert found[:, 0] == pytest.approx(list(probabilities.values())[1], abs=0.002)
    assert found[:, 1:] == pytest.approx(list(ends.values())[1], abs=0.002)
    assert [card.is_open(row) for row in rows] == is_open.tolist()
    both = [(card.answer(row), a) for row, a in zip(rows, answers, strict=True)]
    clear = [(mine, a if a in probabilities else "undecided") for mine, a in both if mine]
    assert len(clear) > 0.9 * len(rows)
    assert [mine for mine, _ in clear] == [a for _, a in clear]


@pytest.mark.parametrize("kind", TWO_CLASS_RULES)
def test_two_classes(html, kind):
    model = model_of("heart", kind)
    assert_two_classes(Card(html(model)), model, rows_of("heart")[::2])


def test_a_pair_a_jump_and_rows_that_reach_no_threshold(html):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(800, 3)).round(1)
    data = drawn(X, 1 / (1 + np.exp(2 - 2 * X[:, 0] * X[:, 1] - 5 * (X[:, 2] > 0.2))), rng)
    model = DecisionLearner(AdditiveLearner(), MissLimit(0.35))(data)
    text = html(model)
    assert all(part in text for part in ("just below", "↓ ×", "If neither is"))
    assert_two_classes(Card(text), model, rows := trying_rows(model, data))
    model = model.with_rule(Costs(undecided=0.8))
    text = html(model)
    assert "If both hold" in text
    assert_two_classes(Card(text), model, rows)


def test_no_variance_where_it_cannot_matter(html):
    model = DecisionLearner(AdditiveLearner(max_features=5), Utility(0.8))(HEART)
    assert "ariance" not in html(model).split("<body>")[1]
    assert_two_classes(Card(html(model)), model, HEART[:60])


def test_the_probabilities_of_several_classes(html):
    model, data = model_of("odd", "utility"), rows_of("odd")[30::3]
    card, probabilities = Card(html(model)), expected(model, data)[1]
    found = np.array([card.probabilities(row, ODD_CLASSES) for row in one_by_one(data)])
    ends = spans(model, data)[1]
    for name, own in zip(ODD_CLASSES, found.transpose(2, 0, 1), strict=True):
        assert own == pytest.approx(np.column_stack([probabilities[name], ends[name]]), abs=0.002)


@pytest.mark.parametrize("kind", [x for x in RULES if x not in ("alone", "costs only")])
def test_open_rows_of_several_classes(html, kind):
    model, data = model_of("odd", kind), rows_of("odd")[::2]
    card = Card(html(model))
    with notices.collect():
        sets = model.predict_set(data).mask[:, :3]
    for row, kept in zip(one_by_one(data), sets, strict=True):
        if card.is_open(row) and not card.is_unfamiliar(row):
            assert card.kept_if_open(row, ODD_CLASSES).tolist() == kept.tolist(), row


@pytest.mark.parametrize("kind", RULES)
def test_it_tells_of_the_training_and_keeps_text_as_text(html, kind):
    model = model_of("odd", kind)
    page = BeautifulSoup(html(model), "html.parser")
    assert not page.select("i, u, caption b, dd b")
    assert all(name in page.text for name in (*ODD_NAMES, "<i>*</i>", "<u>y</u>", "900 rows"))
    assert (model.assessment.sentence if kind != "alone" else "no decision rule") in page.text
