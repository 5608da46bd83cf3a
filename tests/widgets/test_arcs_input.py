import pytest
from Orange.data import Table

from orangecontrib.credal import TANLearner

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
