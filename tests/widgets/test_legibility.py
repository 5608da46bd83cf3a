"""No number is cut short, no report is wider than its page, and colours tell things apart."""

import re
from collections import Counter
from xml.etree import ElementTree

import numpy as np
import pytest
from AnyQt.QtCore import QRectF
from AnyQt.QtGui import QColor, QImage, QPainter, QPalette
from AnyQt.QtWidgets import QApplication, QGraphicsSimpleTextItem, QLineEdit
from Orange.data import Table
from orangecanvas import styles

from orangecontrib.credal import AdditiveLearner, NCCLearner, ScorecardLearner, TANCLearner
from orangecontrib.credal.widgets.views.text import elided
from tests.shared import needs_shared, uci
from tests.tables import table

from .driving import report, send, wait

HEART = Table("heart_disease")


def with_large_numbers():
    """Two numbers that matter only together, in millions, and rows that count for thousands."""
    rng = np.random.default_rng(0)
    X = rng.integers(1_000_000, 9_000_000, (500, 2))
    y = ((X[:, 0] > 4e6) ^ (X[:, 1] > 6e6) | (X[:, 0] > 7e6)) ^ (rng.random(500) < 0.05)
    kinds = np.where(y ^ (rng.random(500) < 0.2), "p", "q")
    columns = {"income": None, "debt": None, "kind": ["p", "q"], "y": ["False", "True"]}
    return table(columns, [(*x, k, str(c)) for x, k, c in zip(X, kinds, y, strict=True)])


def texts_on(card):
    return [x.text() for x in card.childItems() if isinstance(x, QGraphicsSimpleTextItem)]


def tables_in(html):
    found = map(ElementTree.fromstring, re.findall(r"(?s)<table>.*?</table>", html))
    return [[[cell.text or "" for cell in line] for line in own] for own in found]


@pytest.mark.parametrize("learner", [ScorecardLearner(), AdditiveLearner()], ids=str)
def test_cards_and_their_report_print_whole_points(create, learner):
    widget, model = create("Evidence Viewer"), learner(with_large_numbers())
    widget.show()
    widget.resize(600, 500)
    send(widget, model=model)
    cards, html = widget.cards.cards.values(), report(widget)
    assert "pair" in [card.term.kind for card in cards]
    for card in cards:
        term, texts = card.term, texts_on(card)
        points = np.ravel(term.sure if term.points is None else term.points)
        assert not [text for text in texts if "…" in text]
        for x in (points.min(), points.max()):
            if abs(x) >= 0.05:
                assert f"{x:+.{1 if term.kind == 'pair' else 2}f}" in texts
        assert all(f"{x:+.2f}" in html for x in points if abs(x) >= 0.005)
    assert max(map(int, re.findall(r'<img width="(\d+)"', html))) < 500
    assert len(tables_in(html)) >= len(cards)


def test_a_name_gives_way_but_a_number_in_it_goes_whole(create):
    metrics, text = create("Evidence Viewer").fontMetrics(), "from 13,903.25 up to 2.5e+10 in all"
    found = {elided(metrics, text, room) for room in range(20, 400, 3)}
    assert len(found) > 5
    assert {n for short in found for n in re.findall(r"\d[\d.,e+]*", short)} == {
        "13,903.25",
        "2.5e+10",
    }


def test_a_wide_table_is_reported_in_parts_that_fit_the_page(create):
    widget, zoo = create("Credal Predictions", with_reasons=True), Table("zoo")
    send(widget, data=zoo[1::4], models=[NCCLearner()(zoo[::2]), NCCLearner(s=4)(zoo[::2])])
    parts = [own for own in tables_in(report(widget)) if own[0][0] == "Row"]
    titles = [title for part in parts for title in part[0][1:]]
    assert titles == [column.title for column in widget.view.columns[: len(titles)]]
    assert titles[-1] == "type\n(true)"
    for part in parts:  # a sentence wraps, at a width of 24 letters if it must
        assert sum(min(max(map(len, cells)), 24) for cells in zip(*part[1:], strict=True)) < 96


def test_before_and_after_have_one_scale(create):
    widget = create("Credal Predictions", tab=1)
    widget.show()
    send(widget, data=HEART[:5], models=[NCCLearner()(HEART)])
    widget.view.selectRow(1)
    wait(widget)
    view = widget.details.what_if.cells
    view.setColumnWidth(3, view.columnWidth(2) + 120)

    def inked(place):
        image = QImage(view.columnWidth(place), 20, QImage.Format_RGB32)
        image.fill(QColor("white"))
        with QPainter(image) as painter:
            view.columns[place].paint(painter, QRectF(image.rect()), 0)
        return sum(image.pixelColor(x, 10) != QColor("white") for x in range(image.width()))

    assert inked(2) > 10
    assert inked(3) == pytest.approx(inked(2), abs=1)


def test_thin_shares_are_the_thin_groups_that_rows_meet():
    rows = [("u", "x", "a")] * 30 + [("v", "x", "a")] * 4 + [("v", "z", "b")] * 9
    rows += [("u", None, "b")] * 6 + [("u", "x", "tiny")]
    data = table({"p": ["u", "v"], "c": ["x", "z"], "y": ["a", "b", "tiny"]}, rows)
    with pytest.warns(match="A gap in"):
        shares = TANCLearner(structure={"c": "p"})(data).structure.thin_shares()
    # Each value of p is thin in one of the two classes that count.
    assert shares.to_dict() == {"p": 0, "c": 0.5}


@needs_shared
@pytest.mark.filterwarnings("ignore:A gap in")
@pytest.mark.parametrize("structure", ["cautious", "mdl"])
def test_soybeans_boxes_differ_in_colour(create, structure):
    widget = create("TAN Viewer")
    send(widget, model=TANCLearner(structure=structure)(uci("soybean")))
    colours = Counter(node.colour.name() for node in widget.forest.nodes.values())
    assert len(colours) == 3
    assert max(colours.values()) < 0.75 * colours.total()


@pytest.mark.parametrize("name", ["Evidence Viewer", "TAN Viewer", "Missingness", "NCC"])
def test_hints_in_empty_fields_can_be_read_in_the_dark(create, name):
    usual = QApplication.palette()
    QApplication.setPalette(styles.colorthemes["breeze-dark"]())
    try:
        fields = [x for x in create(name).findChildren(QLineEdit) if x.placeholderText()]
        assert fields
        for palette in (field.palette() for field in fields):
            hint, back = (palette.color(x) for x in (QPalette.PlaceholderText, QPalette.Base))
            assert hint.lightness() - back.lightness() > 70
    finally:
        QApplication.setPalette(usual)


@pytest.mark.parametrize("name", ["Missingness", "Worklist"])
def test_a_window_opens_as_large_as_it_asks_if_the_screen_allows(create, name):
    widget = create(name)
    widget.show()
    room = widget.screen().availableSize().height()
    assert 2 * room / 3 < widget.height() == widget.sizeHint().height() < room
    widget.resize(widget.width(), 600)
    widget.hide()
    widget.show()
    assert widget.height() == 600
