"""Shaping a score by eye, in the Credal Additive Model widget."""

import gc
import threading
from ast import literal_eval

import numpy as np
import pytest
from AnyQt.QtCore import Qt
from AnyQt.QtGui import QKeySequence
from AnyQt.QtTest import QTest
from AnyQt.QtWidgets import QApplication, QScrollArea
from Orange.data import Domain, Table, TimeVariable
from Orange.preprocess import Discretize, Normalize

from orangecontrib.credal import AdditiveLearner, WholePoints, estimate_auc
from orangecontrib.credal.deciding.totals import card_of
from orangecontrib.credal.evaluation import auc
from tests.additive.tables import drawn, loans
from tests.data.test_roles import raw_table
from tests.shared import needs_shared, uci
from tests.tables import MARKUP

from .driving import (
    choose,
    connect,
    messages,
    output,
    refusal,
    report,
    saved_settings,
    send,
    sent,
    wait,
    wait_until,
)
from .shaping import (
    NAME,
    asked,
    at_number,
    at_value,
    click,
    click_feature,
    double_click,
    drag,
    drawn_texts,
    line_of,
    move,
    opened,
    paper,
    type_into,
)

LOANS, IRIS = loans(600), Table("iris")
CODE = {"score": {"special": [-9.0]}}


@pytest.fixture
def shaping(create):
    """An open window that makes no estimates, which would take most of the time."""

    def shaping(feature="age", data=LOANS, **settings):
        widget = create(NAME, **{"shown_feature": feature, "max_pairs": 0} | settings)
        widget.auc.estimate = lambda: None
        send(opened(widget), data=data)
        return widget

    return shaping


def press(key):
    QTest.keyClick(QApplication.focusWidget(), key)


def press_keys(standard):
    QTest.keySequence(QApplication.focusWidget(), QKeySequence(standard))


def test_cuts_are_added_dragged_and_removed_at_round_numbers(shaping):
    widget = shaping()
    move(widget, at_number(widget, 40, off=4), Qt.NoButton)
    assert drawn_texts(widget).count("40") == 2, "the tick, and where a cut would go"
    double_click(widget, at_number(widget, 40, off=4))
    double_click(widget, at_number(widget, 60, off=-4))
    assert asked(widget, "cuts") == {"age": [40, 60]}
    drag(widget, at_number(widget, 60, off=2), at_number(widget, 65, off=3))
    assert (asked(widget, "cuts"), widget.board.editor.cuts.text()) == ({"age": [40, 65]}, "40  65")
    press(Qt.Key_Right)
    assert asked(widget, "cuts") == {"age": [40, 66]}
    drag(widget, at_number(widget, 40), at_number(widget, 25), lambda: press(Qt.Key_Escape))
    assert asked(widget, "cuts") == {"age": [40, 66]}
    double_click(widget, at_number(widget, 40))
    assert asked(widget, "cuts") == {"age": [66]}
    QTest.mouseClick(paper(widget), Qt.LeftButton, pos=at_number(widget, 66))
    press(Qt.Key_Delete)
    assert asked(widget, "cuts") is None


def test_each_band_shows_its_points_and_its_share_also_while_a_cut_is_dragged(shaping):
    widget = shaping(shapes={"age": {"cuts": [30.0, 60.0]}})
    age, is_bad = LOANS.get_column("age"), LOANS.Y == 1

    def share(low, high):
        return f"{is_bad[(age >= low) & (age < high)].mean():.0%}"

    frame = output(widget, "model").points(("bad", "good")).to_frame()
    points = [f"{x:+.2f}" for x in frame[frame["feature"] == "age"]["points"]]
    blanks = [f"{is_bad[np.isnan(age)].mean():.0%}", str(np.isnan(age).sum())]
    assert {share(0, 30), share(30, 60), share(60, 99), *points, *blanks} <= {*drawn_texts(widget)}
    seen = []
    drag(
        widget, *(at_number(widget, x) for x in (60, 70)), lambda: seen.extend(drawn_texts(widget))
    )
    assert {share(30, 70), share(70, 99)} <= set(seen)


def test_exact_numbers_are_typed_or_refused_aloud(shaping):
    rng = np.random.default_rng(0)
    x = np.r_[np.full(100, -9), rng.uniform(0, 900, 500).round()]
    widget = shaping("x0", drawn(x, np.where(x < 0, 0.95, x / 900), rng))
    editor = widget.board.editor
    assert editor.special.text() == "-9", "the fit found it"
    type_into(editor.cuts, "612.5, 555")
    assert asked(widget, "cuts") == {"x0": [555, 612.5]}
    assert asked(widget, "special") == {"x0": [-9]}, "or it would fall into the lowest band"
    for text, cause in (("1,5", "one number or several"), ("600 n/a", "is not a number")):
        type_into(editor.cuts, text)
        assert cause in refusal(widget)
        assert editor.cuts.text() == "555  612.5"
    type_into(editor.cuts, "")
    type_into(editor.special, "-9 -8")
    assert (asked(widget, "cuts"), asked(widget, "special")) == (None, {"x0": [-9, -8]})
    assert not refusal(widget)


def test_a_fit_that_ends_leaves_a_half_typed_entry_alone(shaping):
    widget = shaping()
    click(widget.board.editor.straight)
    widget.board.editor.cuts.setFocus()
    QTest.keyClicks(widget.board.editor.cuts, "30 5")
    wait(widget)
    QTest.keyClicks(widget.board.editor.cuts, "0")
    click_feature(widget, "income")
    assert (asked(widget, "cuts"), asked(widget, "straight")) == ({"age": [30, 50]}, ["age"])
    assert widget.board.editor.cuts.text() == ""


def test_dates_are_cut_at_days(shaping):
    rng = np.random.default_rng(0)
    days = rng.integers(0, 3650, 300) // 30 * 30
    plain = drawn(1_420_070_400.0 + 86_400 * days, np.where(days > 1800, 0.8, 0.2), rng)
    domain = Domain([TimeVariable("born", have_date=True)], plain.domain.class_var)
    widget = shaping("born", Table.from_numpy(domain, plain.X, plain.Y), kept_columns=["born"])
    double_click(widget, at_number(widget, 1_577_836_800, off=3))
    assert widget.board.editor.cuts.text() == "2020-01-01"
    type_into(widget.board.editor.cuts, "2019-06-15 2020-01-01")
    assert asked(widget, "cuts") == {"born": [1_560_556_800, 1_577_836_800]}
    type_into(widget.board.editor.cuts, "2019")
    assert "Type it like 2025-01-01." in refusal(widget)


def test_values_are_merged_by_dragging_by_ticks_and_by_keys(shaping):
    widget = shaping("home")
    editor = widget.board.editor

    def groups():
        return [set(group) for group in asked(widget, "merge")["home"]]

    drag(widget, at_value(widget, "other"), at_value(widget, "rent"))
    assert groups() == [{"rent", "other"}]
    for member in (None, "other"):
        QTest.mouseClick(paper(widget), Qt.LeftButton, pos=at_value(widget, member))
    click(editor.merge)
    assert groups() == [{"rent", "other", None}]
    texts = drawn_texts(widget)
    assert len({texts[texts.index(name) + 1] for name in ("rent", "other", "(blank)")}) == 1
    editor.plot.setFocus()
    for key in (Qt.Key_Down, Qt.Key_Down, Qt.Key_Space):
        press(key)
    (ticked,) = editor.plot.marks.ticked
    click(editor.split)
    assert groups() == [{"rent", "other", None} - {ticked}]


def test_a_blank_or_a_code_takes_a_numbers_points(shaping):
    widget = shaping("score", shapes=CODE)
    editor = widget.board.editor
    drag(widget, at_value(widget, -9), at_number(widget, 500, off=2))
    assert asked(widget, "merge") == {"score": [[500, -9]]}
    for member in (None, -9):
        QTest.mouseClick(paper(widget), Qt.LeftButton, pos=at_value(widget, member))
    type_into(editor.counts_as, "480")
    assert asked(widget, "merge") == {"score": [[480, None, -9]]}
    texts = drawn_texts(widget)
    assert texts[texts.index("-9, as 480") + 1] == texts[texts.index("(blank), as 480") + 1]
    type_into(editor.special, "")
    assert asked(widget, "merge") == {"score": [[480, None]]}


def test_features_are_ticked_out_and_held_in_under_the_limit(shaping):
    widget = shaping(max_features=2)

    def used():
        return {term.name for term in output(widget, "model").points().terms[1:]}

    assert line_of(widget, "noise").status == "not chosen"
    assert "score" in used()
    click_feature(widget, "score", "use")
    click_feature(widget, "noise", "keep")
    assert (len(used()), used() & {"noise", "score"}) == (2, {"noise"})
    assert widget.controls.kept_columns.currentText() == "noise"
    choose(widget.controls.kept_columns, "score")
    assert (used(), line_of(widget, "score").is_ticked) == ({"noise", "score"}, True)
    click_feature(widget, "noise")
    press(Qt.Key_Space)
    assert (asked(widget, "ignore"), asked(widget, "keep")) == (["noise"], ["score"])
    click(widget.board.features.none)
    assert not any(line.is_ticked for line in widget.board.features.lines)
    click_feature(widget, "home", "use")
    assert used() == {"home"}
    click(widget.board.features.clear)
    assert output(widget, "learner").params == AdditiveLearner(max_features=2, max_pairs=0).params


def test_an_id_is_unticked_until_it_is_ticked_by_itself(shaping):
    widget = shaping("x", raw_table(60))
    click(widget.board.features.every)
    assert line_of(widget, "n")[1:] == (False, False, None, "set aside", [])
    click_feature(widget, "n", "use")
    assert (asked(widget, "keep"), line_of(widget, "n").is_ticked) == (["n"], True)


def test_moving_one_of_the_fits_cuts_takes_over_the_others(shaping):
    widget = shaping("score", shapes=CODE)
    click(widget.kind_buttons["whole"])
    (line,) = (x for x in card_of(output(widget, "model")).lines if x.feature.name == "score")
    *others, last = [band.low for band in line.bands if np.isfinite(band.low)]
    assert {str(band.points) for band in line.bands} <= set(drawn_texts(widget))
    assert widget.board.editor.cuts.font().italic()
    drag(widget, at_number(widget, last), at_number(widget, 700))
    assert len(others) > 1
    assert asked(widget, "cuts") == {"score": [*others, 700]}
    assert not widget.board.editor.cuts.font().italic()


def test_the_scale_is_set_in_a_lenders_words(shaping):
    widget = shaping()
    click(widget.kind_buttons["scaled"])
    assert output(widget, "learner").whole_points == WholePoints(20, (600, 50), "good")
    for name, text in {
        "doubling": "40",
        "total": "500",
        "total_odds": "9",
        "max_bands": "3",
    }.items():
        type_into(getattr(widget.controls, name), text)
    choose(widget.toward_box, "bad")
    assert output(widget, "learner").whole_points == WholePoints(40, (500, 9), "bad", 3)
    assert "points for bad" in drawn_texts(widget)
    assert "500 means 9 to 1" in report(widget)
    assert widget.controls.alpha.isHidden()
    click(widget.kind_buttons["curves"])
    model = output(widget, "model")
    choose(widget.toward_box, "good")
    assert "points for good" in drawn_texts(widget)
    assert output(widget, "model") is model


def test_a_credit_score_that_is_chosen_before_the_data_counts_toward_the_good_payers(shaping):
    widget = shaping(data=None)
    click(widget.kind_buttons["scaled"])
    assert "counts toward the rarer class" in messages(widget.Warning)
    send(widget, data=LOANS)
    assert (card_of(output(widget, "model")).toward, messages(widget.Warning)) == ("good", "")
    choose(widget.toward_box, "(the rarer class)")
    send(widget, data=LOANS[:300])
    assert card_of(output(widget, "model")).toward == "bad"


def test_a_report_leaves_no_view_for_another_thread_to_collect(shaping):
    widget = shaping()
    gc.disable()
    try:
        before = len(QApplication.topLevelWidgets())
        assert report(widget).count("<img") > 5
        assert len(QApplication.topLevelWidgets()) == before
    finally:
        gc.enable()


def test_undo_and_redo_take_the_usual_keys_wherever_the_focus_is(shaping):
    widget = shaping()
    editor, steps = widget.board.editor, [output(widget, "learner").params]
    for change in (
        lambda: choose(editor.direction, "bad"),
        lambda: click_feature(widget, "noise", "use"),
        lambda: type_into(widget.controls.max_features, "3"),
        lambda: click(widget.kind_buttons["scaled"]),
        lambda: (click_feature(widget, "income"), type_into(editor.cuts, "2000")),
    ):
        change()
        steps.append(widget.learner.params)
    assert len(set(map(repr, steps))) == 6
    fields = editor.cuts, widget.controls.max_features, editor.plot, widget.board.features.view
    for params, field in zip(steps[-2::-1], [*fields, editor.plot], strict=True):
        field.setFocus()
        press_keys(QKeySequence.Undo)
        assert widget.learner.params == params
    assert "age" in drawn_texts(widget), "the feature that the step changed"
    assert (widget.controls.max_features.text(), editor.direction.currentIndex()) == ("All", 0)
    assert not widget.history.undo.isEnabled()
    for params in steps[1:3]:
        press_keys(QKeySequence.Redo)
        assert widget.learner.params == params
    click(editor.straight)
    assert not widget.history.redo.isEnabled()
    editor.special.setFocus()
    QTest.keyClicks(editor.special, "7")
    press_keys(QKeySequence.Undo)
    assert (editor.special.text(), editor.straight.isChecked()) == ("", True)


def test_it_lives_in_the_workflow_and_needs_no_data(create, shaping):
    widget = shaping(points_kind="whole")
    double_click(widget, at_number(widget, 40))
    drag(widget, at_value(widget, None), at_number(widget, 50))
    click_feature(widget, "noise", "use")
    saved = literal_eval(repr(saved_settings(widget) | {"savedWidgetGeometry": None}))
    again = opened(create(NAME, **saved))
    assert output(again, "learner").params == output(widget, "model").params
    type_into(again.board.features.search, "score")
    type_into(again.board.editor.direction.lineEdit(), "good")
    type_into(again.board.editor.special, "-9")
    send(rule := create("Decision Rule"), learner=output(again, "learner"), data=LOANS)
    added = {"monotone": {"score": "good"}, "special": {"score": [-9]}}
    assert output(rule, "model").base.params == output(widget, "model").params | added


def test_constraints_wait_for_what_the_data_lacks(shaping):
    shapes = {MARKUP: {"favours": "bad"}, "home": {"merged": [["rent", "boat", "other"]]}}
    widget = shaping(MARKUP, shapes=shapes, kept_columns=["age"])
    assert asked(widget, "merge") == {"home": [["rent", "other"]]}
    assert "'boat' in 'home'" in messages(widget.Warning)
    assert line_of(widget, MARKUP).status == "not in data"
    send(widget, data=IRIS)
    assert output(widget, "model").params == AdditiveLearner(max_pairs=0).params
    send(widget, data=None)
    assert (output(widget, "learner").monotone, widget.shapes) == ({MARKUP: "bad"}, shapes)
    send(widget, data=LOANS)
    assert asked(widget, "keep") == ["age"]
    click_feature(widget, MARKUP)
    click(widget.board.editor.clear)
    assert list(widget.shapes) == ["home"]


def test_an_impossible_constraint_is_an_error_and_can_be_mended_in_the_picture(shaping):
    widget = shaping("score", shapes={"score": {"favours": "ill", "special": [-9.0]}})
    assert "the classes are 'good', 'bad'" in messages(widget.Error)
    assert (output(widget, "model"), "No points" in drawn_texts(widget)) == (None, True)
    choose(widget.board.editor.direction, "bad")
    assert asked(widget, "monotone") == {"score": "bad"}
    assert "The data contradict" in messages(widget.Warning)


def test_the_lines_of_an_older_workflow_are_read_and_none_is_lost_silently(create):
    lines = [("age", "bad", "3, 2"), ("age", "good", "7"), ("income", "", "1,5"), ("", "bad", "")]
    widget = create(NAME, wishes=[*lines, ("noise", "", "")], __version__=1)
    assert widget.shapes == {"age": {"favours": "bad", "special": [2, 3, 7]}}
    told = messages(widget.Warning)
    assert all(x in told for x in ("opposite directions", "'1,5' of 'income'", "names no feature"))
    click(widget.board.features.clear)
    assert not widget.Warning.active


def test_a_preprocessors_scaling_is_undone_in_the_picture(shaping):
    widget = shaping("score", shapes={"score": {"cuts": [550.0, 650.0], "special": [-9.0]}})
    send(widget, preprocessor=Normalize())
    fitted = widget.board.editor.plot.sight.fitted
    assert (fitted.cuts.tolist(), fitted.special.tolist(), fitted.found) == ([550, 650], [-9], [])
    click(widget.board.editor.clear)
    send(widget, preprocessor=Discretize())
    assert "changed by the preprocessor" in drawn_texts(widget)


def test_several_classes_are_seen_one_against_another(shaping):
    widget = shaping("petal width", IRIS)
    choose(widget.toward_box, "Iris-virginica")
    choose(widget.rival_box, "Iris-versicolor")
    assert "points for Iris-virginica, against Iris-versicolor" in drawn_texts(widget)
    assert not widget.board.editor.direction.isEnabled()
    assert not widget.board.features.suggest.isEnabled()


def estimated(widget):
    wait_until(lambda: not widget.is_working())
    return widget.auc.label.text()


def test_the_cost_of_a_change_is_the_one_that_a_script_gets(create):
    widget = create(NAME, max_pairs=0)
    send(widget, data=LOANS)
    assert not widget.is_working(), "nobody is looking"
    before = output(widget, "learner")
    assert "last change" not in estimated(opened(widget))
    click_feature(widget, "score", "use")
    shown, expected = estimated(widget), estimate_auc(LOANS, output(widget, "learner"), before)
    assert f"The AUC is {expected.auc:.3f}, as estimated" in shown
    assert f"The last change cost {-expected.change:.3f} ± {expected.margin:.3f}." in shown
    assert "optimistic" in report(widget)
    widget.history.undo.trigger()
    assert f"The last change gained {-expected.change:.3f}" in estimated(widget)
    send(widget, data=IRIS[::40])
    assert estimated(widget).startswith("No AUC. 5 folds cannot be made of 4 rows.")


def test_the_estimate_holds_up_no_fit_and_can_be_stopped(create, monkeypatch):
    gate, fit, threads = threading.Event(), auc.fit, set()

    def held(*arguments):
        threads.add(threading.current_thread())
        assert gate.wait(60)
        return fit(*arguments)

    monkeypatch.setattr(auc, "fit", held)
    connect(widget := opened(create(NAME, shown_feature="age")), data=LOANS)
    try:
        wait_until(lambda: threads)
        double_click(widget, at_number(widget, 40))
        assert asked(widget, "cuts") == {"age": [40]}
        assert (widget.isInvalidated(), widget.auc.label.text()) == (False, "Estimating the AUC…")
        click(widget.stop_button)
        assert (widget.is_working(), widget.auc.label.text()) == (False, "")
        assert sent(widget, "model") is not None
    finally:
        gate.set()
    assert threading.main_thread() not in threads


@needs_shared
def test_the_lenders_job_takes_three_clicks_and_fits_a_laptop(shaping):
    widget = shaping("duration", data := uci("credit.g"), max_pairs=10)
    type_into(widget.controls.max_features, "10")
    click(widget.kind_buttons["scaled"])
    click(widget.board.features.suggest)
    wait_until(lambda: not widget.is_working())
    model = output(widget, "model")
    card = card_of(model)
    assert (len(card.lines), card.toward) == (10, "good")
    assert card.probability(np.array([600, 620])) == pytest.approx([50 / 51, 100 / 101])
    assert set(model.params["monotone"]) == {v.name for v in data.domain if v.is_continuous}
    (duration,) = (line for line in card.lines if line.feature.name == "duration")
    assert (np.diff([band.points for band in duration.bands]) < 0).all()
    assert not messages(widget.Warning)
    assert (widget.width() <= 1280, widget.height() <= 700) == (True, True)
    assert not any(x.verticalScrollBar().maximum() for x in widget.findChildren(QScrollArea))
    widget.history.undo.trigger()
    assert asked(widget, "monotone") is None
