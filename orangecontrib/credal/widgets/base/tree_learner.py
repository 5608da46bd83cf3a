"""What the TAN and TANC widgets add: arcs from an input."""

from typing import Any

from AnyQt.QtWidgets import QFormLayout, QLabel
from Orange.data import Table
from Orange.widgets.settings import Setting
from Orange.widgets.widget import Input

from ...base.parameters import Parameter
from ...data.words import counted
from ..views.controls import choice_box
from ..views.text import tooltip
from .learner import OWLearner

_USES = {"structure": "Use only these", "required": "Keep these and learn the rest"}


class OWTreeLearner(OWLearner, openclass=True):
    class Inputs(OWLearner.Inputs):
        arcs = Input("Arcs", Table, explicit=True)

    settings_version = 2
    #: The learner's argument that gets the Arcs input.
    arcs_argument = Setting("structure", schema_only=True)

    def __init__(self) -> None:
        self.arcs: Table | None = None
        super().__init__()
        self._enable_controls()

    def _add_control(self, form: QFormLayout, parameter: Parameter) -> None:
        super()._add_control(form, parameter)
        if parameter.name == "structure":
            label = QLabel("Arcs from the input:")
            form.addRow(label, box := choice_box(self, "arcs_argument", _USES, self._use_changed))
            for part in (label, box):
                part.setToolTip(tooltip("What to do with a table on the Arcs input."))

    def _use_changed(self) -> None:
        self._enable_controls()
        self.settings_changed()

    def _enable_controls(self) -> None:
        self.controls.structure.setEnabled(self.arcs is None or self.arcs_argument == "required")
        self.controls.arcs_argument.setEnabled(self.arcs is not None)

    @Inputs.arcs
    def set_arcs(self, arcs: Table | None) -> None:
        self.arcs, self.learner, self.model = arcs, None, None
        self._enable_controls()

    def learner_arguments(self) -> dict[str, Any]:
        own = super().learner_arguments()
        return own if self.arcs is None else own | {self.arcs_argument: self.arcs}

    def describe_model(self) -> list[str]:
        return [*super().describe_model(), f"Has {counted(len(self.model.structure), 'arc')}."]
