import pytest
from Orange.data import Domain, StringVariable, Table

from orangecontrib.credal import TANCLearner, TANLearner

from .driving import choose, messages, output, report, saved_settings, send

HEART = Table("heart_disease")
TYPED = {"thal": "age", "rest ECG": "gender"}


@pytest.mark.parametrize("name", ["TAN", "TANC"])
def test_arcs_replace_the_learned_ones_or_are_kept_among_them(create, name):
    widget = create(name, structure="mdl", __version__=1)
    arcs = TANLearner(structure=TYPED)(HEART).structure.to_table()
    assert not widget.controls.arcs_argument.isEnabled()
    send(widget, data=HEART, arcs=arcs)
    assert output(widget, "model").structure == TYPED
    assert not widget.controls.structure.isEnabled()

    choose(widget.controls.arcs_argument, "Keep these and learn the rest")
    again = create(name, **saved_settings(widget))
    send(again, data=HEART, arcs=arcs)
    for each in (widget, again):
        structure = output(each, "model").structure
        assert (len(structure), TYPED.items() <= structure.items()) == (10, True)
        assert each.controls.structure.isEnabled()
    assert "age → thal" in report(widget)
    send(widget, data=Table("iris"))
    assert "A required arc names" in messages(widget.Error)
    send(widget, arcs=None)
    assert "required" not in output(widget, "model").params


def test_arcs_can_come_from_a_table(create):
    widget, structure = create("TANC"), TANCLearner(structure="mdl")(HEART).structure
    send(widget, data=HEART, arcs=structure.to_table())
    assert output(widget, "model").structure == structure
    send(widget, arcs=Table("iris"))
    assert "'parent' and 'child'" in messages(widget.Error)
    assert output(widget, "learner") is output(widget, "model") is None
    send(widget, arcs=None)
    assert not widget.Error.active
    assert output(widget, "model").params["structure"] == "cautious"


def test_an_error_in_the_arcs_is_shown_whole(create):
    widget = create("TANC")
    arcs = Table.from_list(
        Domain([], metas=[StringVariable("parent"), StringVariable("child")]),
        [["age", "thal"], ["gender", "thal"]],
    )
    send(widget, data=HEART, arcs=arcs)
    assert "Connect Data" not in widget.summary.text()
    assert "'thal' has two parents" in widget.summary.text()
    assert "'age' and 'gender'. Keep one" in widget.summary.text()
