"""What the TAN and TANC widgets add: arcs from an input."""

from typing import Any

from Orange.data import Table
from Orange.widgets.widget import Input

from ...data.notices import counted
from .learner import OWLearner


class OWTreeLearner(OWLearner, openclass=True):
    class Inputs(OWLearner.Inputs):
        arcs = Input("Arcs", Table, explicit=True)

    def __init__(self) -> None:
        self.arcs: Table | None = None
        super().__init__()

    @Inputs.arcs
    def set_arcs(self, arcs: Table | None) -> None:
        self.arcs, self.learner, self.model = arcs, None, None
        self.controls.structure.setEnabled(arcs is None)

    def learner_arguments(self) -> dict[str, Any]:
        given = {} if self.arcs is None else {"structure": self.arcs}
        return super().learner_arguments() | given

    def describe_model(self) -> list[str]:
        return [*super().describe_model(), f"Has {counted(len(self.model.structure), 'arc')}."]
