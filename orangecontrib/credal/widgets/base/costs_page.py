"""The Costs tab of Credal Test and Score. Its settings are the widget's."""

from collections.abc import Callable, Sequence
from html import escape
from typing import Any

from Orange.base import Learner
from Orange.widgets import gui

from ...data.words import quoted
from ...deciding.learner import DecisionLearner
from ...deciding.rules import Costs, classes_named
from ..views.cost_matrix import CostEditor
from ..views.text import plain_label, report_items, shortened


class CostsPage:
    """The analyst's own costs or, while there are none, those of a connected Decision Rule."""

    def __init__(self, widget: Any, changed: Callable[[], None]) -> None:
        self._widget, self._changed, self.page = widget, changed, gui.vBox(None, margin=4)
        self._classes: Sequence[str] | None = None
        #: Says whose costs are borrowed, if any are.
        self.borrowed = ""
        self.editor = CostEditor()
        self.editor.changed.connect(self._edited)
        self.page.layout().addWidget(self.editor)
        self.source = plain_label(self.page)
        gui.rubber(self.page)

    def costs(self, classes: Sequence[str] | None, learners: Sequence[Learner]) -> Costs | None:
        """Show and return the costs that hold. A bad one raises `ValueError`."""
        self._show(classes, self._widget.costs)
        self.borrowed, unused = "", self.editor.unused_classes
        rule = self.editor.rule()
        is_own = bool(rule.undecided is not None or any(rule.costs.values()))
        lenders = [] if is_own or not classes else _with_costs(learners, classes)
        if lenders:
            name, rule = lenders[0]
            self.borrowed = f"Cost is scored with the costs of {shortened(name, 50)}."
            if any(other != rule for _, other in lenders):
                self.borrowed += " Other learners aim at other costs."
            kept = self.editor.saved["costs"]
            merged = {c: {**kept.get(c, {}), **rule.costs.get(c, {})} for c in {*kept, *rule.costs}}
            self._show(classes, {"costs": merged, "undecided": rule.undecided})
            sentences = [self.borrowed, "Change one to use your own."]
        elif is_own:
            sentences = [
                "Cost is scored with these costs. They do not change any learner's answers."
            ]
        else:
            sentences = ["Set a cost to get each learner's mean cost per row."]
        if unused:
            sentences.append(f"The costs of {quoted(unused)} are not used: the data lacks them.")
        self.source.setText(" ".join(sentences))
        return rule if is_own or lenders else None

    def report(self, costs: Costs) -> None:
        undecided = "the mean over its set" if costs.undecided is None else f"{costs.undecided:g}"
        items = [("Source", self.borrowed or "Set here"), ("An undecided row costs", undecided)]
        report_items(self._widget, "Costs", items)
        self._widget.report_raw(self.editor.html() or escape(str(costs)))

    def _show(self, classes: Sequence[str] | None, saved: dict[str, Any]) -> None:
        if classes != self._classes or saved != self.editor.saved:  # or the cell would lose focus
            self._classes = classes
            self.editor.set_costs(classes, saved)

    def _edited(self) -> None:
        self._widget.costs = self.editor.saved
        self._changed()


def _with_costs(learners: Sequence[Learner], classes: Sequence[str]) -> list[tuple[str, Costs]]:
    """Return the names and rules of the learners that aim at costs among these classes."""
    return [
        (learner.name, learner.rule)
        for learner in learners
        if isinstance(learner, DecisionLearner)
        and isinstance(learner.rule, Costs)
        and set(classes_named(learner.rule.costs)) <= set(classes)
    ]
