"""TAN Viewer with Data connected."""

import pickle
import threading

import pytest
from AnyQt.QtCore import QEvent, QPointF, Qt
from AnyQt.QtGui import QContextMenuEvent, QMouseEvent
from AnyQt.QtTest import QTest
from AnyQt.QtWidgets import QApplication, QMenu
from Orange.data import Domain, Table
from Orange.preprocess import Discretize

from orangecontrib.credal import TANCLearner, TANLearner, evaluate, mark_non_mar
from orangecontrib.credal.evaluation import tree_trials
from orangecontrib.credal.widgets.views import painting
from tests.tables import table

from .driving import choose, messages, output, report, saved_settings, send, sent, wait, wait_until

HEART = Table("heart_disease")
DATA = HEART.transform(
    Domain([v for v in HEART.domain.attributes if v.is_discrete], HEART.domain.class_var)
)
MODEL = TANCLearner(structure="mdl", s=2)(DATA)
LEARNED = dict(MODEL.structure)
CHILD, PARENT = next(arc for arc in LEARNED.items() if arc[0] not in LEARNED.values())
OTHER = next(name for name in MODEL.structure.features if name not in (CHILD, PARENT))


@pytest.fixture
def viewer(create):
    def viewer(model=MODEL, data=DATA, **settings):
        widget = create("TAN Viewer", **{"cross_validates": False} | settings)
        widget.show()
        send(widget, model=model, data=data)
        widget.activateWindow()
        widget.forest.setFocus()
        QApplication.processEvents()
        return widget

    return viewer


def arcs(widget):
    structure = dict(output(widget, "model").structure)
    assert {(parent, child) for child, parent in structure.items()} == set(widget.forest.arcs)
    assert dict(sent(widget, "arcs").metas[:, ::-1]) == structure
    return structure


def place(widget, name):
    return widget.forest.mapFromScene(widget.forest.nodes[name].sceneBoundingRect().center())


def on_arc(widget, parent, child):
    return widget.forest.mapFromScene(widget.forest.arcs[parent, child].pointAtPercent(0.8))


def drag(widget, start, end):
    port = widget.forest.viewport()
    QTest.mousePress(port, Qt.LeftButton, pos=start)
    points = QPointF(end), QPointF(port.mapToGlobal(end))
    move = QMouseEvent(QEvent.MouseMove, *points, Qt.NoButton, Qt.LeftButton, Qt.NoModifier)
    QApplication.sendEvent(port, move)
    widget.grab()
    QTest.mouseRelease(port, Qt.LeftButton, pos=end)
    wait(widget)


def press(widget, key, modifier=Qt.NoModifier):
    QTest.keyClick(widget.forest, key, modifier)
    wait(widget)


def command(widget, name, parent, child):
    choose(widget.editor.parent_box, parent)
    choose(widget.editor.child_box, child)
    assert widget.editor.commands[name].isEnabled()
    widget.editor.commands[name].trigger()
    wait(widget)


def test_the_mouse_adds_an_arc_and_its_menu_removes_it(viewer):
    widget = viewer()
    assert arcs(widget) == LEARNED
    drag(widget, place(widget, OTHER), place(widget, OTHER) * 0)
    assert not widget.edits
    drag(widget, place(widget, OTHER), place(widget, CHILD))
    assert arcs(widget) == TANCLearner(structure="mdl", required={CHILD: OTHER})(DATA).structure
    assert f"New: {OTHER} → {CHILD}. Turned: {CHILD} → {PARENT}." in widget.editor.status.text()
    assert output(widget, "learner").params == MODEL.params | {"required": {CHILD: OTHER}}

    widget.editor.choose("", "")
    port, point = widget.forest.viewport(), on_arc(widget, OTHER, CHILD)
    QTest.mouseClick(port, Qt.RightButton, pos=point)
    QApplication.sendEvent(port, QContextMenuEvent(QContextMenuEvent.Mouse, point, point))
    menu = widget.forest.findChild(QMenu)
    offered = {action.text(): action for action in menu.actions() if action.isEnabled()}
    assert list(offered) == ["Add", "Remove", "Reverse", "Forbid", "Release", "Undo"]
    offered["Remove"].trigger()
    menu.close()
    assert arcs(widget) == LEARNED


@pytest.mark.parametrize(
    ("key", "arguments"),
    [
        (Qt.Key_Delete, {"removed": [(PARENT, CHILD)]}),
        (Qt.Key_R, {"required": {PARENT: CHILD}}),
        (Qt.Key_K, {"required": {CHILD: PARENT}}),
        (Qt.Key_F, {"forbidden": [(PARENT, CHILD)]}),
    ],
)
def test_keys_edit_the_clicked_arc_and_undo_it(viewer, key, arguments):
    widget, expected = viewer(), TANCLearner(structure="mdl", s=2, **arguments)(DATA)
    click = QTest.mouseDClick if key == Qt.Key_K else QTest.mouseClick
    click(widget.forest.viewport(), Qt.LeftButton, pos=on_arc(widget, PARENT, CHILD))
    press(widget, key)
    assert (arcs(widget), output(widget, "model").params) == (expected.structure, expected.params)
    press(widget, Qt.Key_Z, Qt.ControlModifier)
    assert (arcs(widget), widget.edits) == (LEARNED, [])
    QTest.keySequence(widget.forest, widget.editor.commands["Redo"].shortcut())
    assert output(widget, "model").params == expected.params
    saved = saved_settings(widget)
    press(widget, Qt.Key_L)
    assert output(widget, "model").params == MODEL.params
    assert output(viewer(**saved), "model").params == expected.params


@pytest.mark.parametrize("sideways", [False, True])
def test_arrow_keys_reach_every_feature(viewer, sideways):
    widget = viewer(sideways=sideways)
    press(widget, Qt.Key_Down)
    reached = list(widget.selection)
    for name in reached:
        for key in (Qt.Key_Left, Qt.Key_Right, Qt.Key_Up, Qt.Key_Down):
            widget.forest.select([name])
            press(widget, key)
            assert widget.editor.child_box.currentText() == widget.selection[0]
            reached += set(widget.selection) - set(reached)
    assert sorted(reached) == sorted(MODEL.structure.features)


def test_a_cycle_or_a_second_parent_is_refused(viewer):
    widget = viewer()
    command(widget, "Add", "thal", "gender")
    command(widget, "Add", "gender", "rest ECG")
    before = arcs(widget)
    command(widget, "Add", "rest ECG", "thal")
    assert "cycle among 'gender', 'thal', 'rest ECG'" in messages(widget.Warning)
    command(widget, "Add", "chest pain", "gender")
    assert "'gender' would have two parents: 'thal' and 'chest pain'" in widget.editor.status.text()
    assert (arcs(widget), len(widget.edits)) == (before, 2)
    widget.edit_list.reset.click()
    assert (arcs(widget), messages(widget.Warning)) == (LEARNED, "")
    press(widget, Qt.Key_Z, Qt.ControlModifier)
    assert arcs(widget) == before


def test_a_new_parent_for_a_removed_one_moves_nothing_else(viewer):
    widget = viewer()
    command(widget, "Remove", PARENT, CHILD)
    command(widget, "Add", OTHER, CHILD)
    assert arcs(widget) == LEARNED | {CHILD: OTHER}


def test_the_input_models_own_constraints_can_be_released(viewer):
    widget = viewer(TANLearner(structure="naive", required={"thal": "gender"})(DATA))
    assert widget.forest.kept == {("gender", "thal")}
    command(widget, "Release", "gender", "thal")
    assert arcs(widget) == {}
    assert type(output(widget, "learner")) is TANLearner


def test_scores_are_those_of_evaluate_and_none_is_computed_twice(viewer, monkeypatch):
    runs = []

    def counting(data, learners, **options):
        runs.append((learners[0].name, threading.current_thread() is threading.main_thread()))
        return evaluate(data, learners, **options)

    monkeypatch.setattr(tree_trials, "evaluate", counting)
    widget = viewer(cross_validates=True)
    command(widget, "Add", "chest pain", "thal")
    for key in (Qt.Key_R, Qt.Key_R):
        press(widget, key)
    assert runs == [("TANC", False), ("TANC (edited)", False), ("TANC (edited)", False)]
    learners = [TANCLearner(structure="mdl", s=2), output(widget, "learner")]
    before, after = evaluate(DATA, learners).scores()["u65"]
    assert before != after
    change = f"{100 * (after - before):+.1f}".replace("-", "−")
    assert widget.scores.lines[-1] == ["u65", f"{before:.1%}", f"{after:.1%}", change]
    assert all(text in report(widget) for text in ("optimistic", "Keep chest pain → thal"))


def test_stopping_the_scores_keeps_the_model(viewer, monkeypatch):
    started, ended = threading.Event(), threading.Event()

    def endless(_data, _learners, callback):
        started.set()
        try:
            while not ended.wait(0.005):
                callback(0)
        finally:
            ended.set()

    widget = viewer()
    with monkeypatch.context() as patch:
        patch.setattr(tree_trials, "evaluate", endless)
        widget.controls.cross_validates.click()
        wait_until(started.is_set)
        assert widget.scores.lines[0][1] == "…"
        widget.stop_button.click()
        assert ended.wait(20)
    assert (arcs(widget), widget.scores.lines[0][1]) == (LEARNED, "–")
    widget.stop_button.click()
    wait(widget)
    assert widget.scores.lines[0][1].endswith("%")


def test_too_few_rows_for_scores_still_give_a_model(viewer):
    widget = viewer(TANLearner()(DATA[:8]), DATA[:8], cross_validates=True)
    assert "10 folds cannot be made of 8 rows" in messages(widget.Information)
    assert output(widget, "model") is not None
    assert widget.scores.lines == [["Accuracy", "–", "–", "–"]]


def test_edits_wait_for_data_that_has_their_features(viewer):
    edits = [("required", "age", "thal"), ("required", "gender", "rest ECG")]
    widget = viewer(data=None, edits=edits)
    assert "not applied. Connect Data" in messages(widget.Warning)
    assert "Data input" in widget.editor.status.text()
    assert not any(action.isEnabled() for action in widget.editor.commands.values())
    assert output(widget, "learner") is output(widget, "model") is None
    assert len(output(widget, "arcs")) == len(LEARNED)
    send(widget, data=DATA)
    assert "Edits at 'age' are not applied" in messages(widget.Warning)
    assert output(widget, "learner").required == {"rest ECG": "gender"}
    send(widget, data=HEART, model=TANLearner()(HEART))
    assert output(widget, "learner").required == {"thal": "age", "rest ECG": "gender"}
    assert not widget.Warning.active
    widget.edit_list.list.setCurrentRow(0)
    widget.edit_list.take_back.click()
    assert saved_settings(widget)["edits"] == edits[1:]


def test_edits_that_clash_with_a_new_model_can_be_taken_back(viewer):
    model = TANLearner(required={"thal": "gender"})(DATA)
    widget = viewer(model, edits=[("required", "rest ECG", "thal")])
    assert "'thal' has two parents" in messages(widget.Error)
    assert "Take Back" in messages(widget.Error)
    assert output(widget, "model") is output(widget, "arcs") is None
    widget.edit_list.reset.click()
    assert (arcs(widget), messages(widget.Error)) == (model.structure, "")


def test_a_preprocessor_is_used_again_or_said_to_be_unknown(viewer):
    model = TANLearner([Discretize()], structure="mdl")(HEART)
    widget = viewer(model, HEART)
    assert not widget.Warning.active
    assert output(widget, "model")(HEART, 1) == pytest.approx(model(HEART, 1))
    send(widget, model=pickle.loads(pickle.dumps(model)))
    assert "with a preprocessor, which a saved model does not record" in messages(widget.Warning)
    send(widget, model=pickle.loads(pickle.dumps(TANLearner()(HEART))))
    assert not widget.Warning.active


@pytest.mark.parametrize(
    "data", [DATA[:-1], Table("iris"), mark_non_mar(DATA, "thal", training=False)]
)
def test_other_data_is_pointed_out(viewer, data):
    widget = viewer(data=data)
    assert "The input model was fitted on other data." in messages(widget.Warning)
    assert output(widget, "model").original_data is data


def test_a_saved_selection_is_restored_only_for_the_same_data(viewer):
    widget = viewer(data=None)
    QTest.mouseClick(widget.forest.viewport(), Qt.LeftButton, pos=place(widget, "thal"))
    same = viewer(TANLearner()(DATA.copy()), None, **saved_settings(widget))
    assert (output(same, "features"), messages(same.Warning)) == ([DATA.domain["thal"]], "")
    other = viewer(TANLearner()(DATA[:200]), None, **saved_settings(widget))
    assert output(other, "features") is None
    assert "made on other data" in messages(other.Warning)


@pytest.mark.filterwarnings("ignore:A gap in")
def test_a_feature_is_as_thin_as_its_thinnest_class(viewer):
    columns = {"full": ["u", "v"], "temp": ["x", "z"], "y": ["a", "b"]}
    data = table(columns, [("u", "x", "a")] * 200 + [("v", None, "b")] * 20)
    nodes = viewer(TANCLearner()(data), None).forest.nodes
    assert (nodes["full"].colour, nodes["temp"].colour) == (painting.BLUE, painting.RED)
    assert "Thinnest class: b" in nodes["temp"].toolTip()


def test_a_long_status_is_not_cut_off_in_a_small_window(viewer):
    widget = viewer()
    widget.resize(1, 1)
    QApplication.processEvents()
    status = widget.editor.status
    widget.editor._say("New: one feature → another feature. " * 8)
    QTest.qWait(50)
    needed = status.fontMetrics().boundingRect(status.rect(), Qt.TextWordWrap, status.text())
    assert status.height() >= needed.height() > 2 * status.fontMetrics().lineSpacing()
