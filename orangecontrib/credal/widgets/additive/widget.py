from typing import Any

import pandas as pd
from AnyQt.QtWidgets import QFormLayout, QLabel
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting

from ...additive.learner import AdditiveLearner
from ...base.parameters import CountParameter, Parameter
from ...core.common.progress import Progress
from ...data.notices import collect
from ...data.typed import whole_number
from ...data.words import counted, listed
from .. import icon_path
from ..base.grouping import GroupChoice
from ..base.learner import OWLearner
from ..views.number_box import number_box
from ..views.text import plain_label, tooltip
from .blanks import BlankList
from .wishes import WishEditor, wishes_of

_BLANKS = (
    "A blank decides no row by itself, as the value may just not be in yet. Trust it only if it "
    "will always mean the same, such as 'never had a loan'."
)


class OWAdditive(GroupChoice, OWLearner):
    name = "Credal Additive Model"
    description = "Adds up a curve of points per feature, and can be made short and monotone."
    icon = icon_path("Additive")
    priority = 10
    replaces = ["orangecontrib.credal.widgets.owadditive.OWAdditive"]
    keywords = "credal additive model, gam, ebm, scorecard, points, monotone, logistic, blanks"

    resizing_enabled = True

    LEARNER = AdditiveLearner
    COLUMN_CHOICES = {
        "group_column": (
            "Group:",
            "The column that says whose row it is, such as a patient's id. It is not used as a "
            "feature. Automatic takes a column that looks like one, if there is one.",
        ),
        "kept_columns": GroupChoice.COLUMN_CHOICES["kept_columns"],
    }

    #: 0 stands for all.
    max_features = Setting(0)
    #: By name: a feature, the class that never falls with it or "", and its special values.
    wishes = Setting([], schema_only=True)
    trusted_gaps = Setting([], schema_only=True)

    def __init__(self) -> None:
        self._DEFAULTS = self._DEFAULTS | {"max_features": 0}
        super().__init__()

    def _add_control(self, form: QFormLayout, parameter: Parameter) -> None:
        if not isinstance(parameter, CountParameter):
            super()._add_control(form, parameter)
            return
        label, name = QLabel(f"{parameter.label}:"), parameter.name
        box = number_box(
            self,
            name,
            callback=self.settings_changed,
            entry=whole_number(0, int(parameter.most)),
            zero_text="All" if parameter.optional else "None",
        )
        form.addRow(label, box)
        for part in (label, box):
            part.setToolTip(tooltip(parameter.help))
        self._labels[name] = label

    def add_other_settings(self) -> None:
        self.add_group_choice(self.settings_changed)
        self.editor = WishEditor(self.wishes)
        self.editor.changed.connect(self._wishes_changed)
        self.blank_list = BlankList(self.trusted_gaps)
        self.blank_list.changed.connect(self._trust_changed)
        self.tabs = gui.tabWidget(self.controlArea)
        self.controlArea.layout().setStretchFactor(self.tabs, 1)
        gui.createTabPage(self.tabs, "Numeric features").layout().addWidget(self.editor)
        plain_label(page := gui.createTabPage(self.tabs, "Blanks"), _BLANKS)
        page.layout().addWidget(self.blank_list, 1)
        self.show_findings(None)

    @staticmethod
    def examine(model: Any, data: Table, progress: Progress) -> pd.DataFrame:
        with collect():  # fitting has shown the same notices
            return model.blanks(data, progress)

    def show_findings(self, findings: pd.DataFrame | None) -> None:
        self.blank_list.show_blanks(findings)
        n_features = self.blank_list.topLevelItemCount()
        self.tabs.setTabText(1, f"Blanks ({n_features})" if n_features else "Blanks")

    def _trust_changed(self) -> None:
        self.trusted_gaps = list(self.blank_list.trusted)
        self.settings_changed()

    def _wishes_changed(self) -> None:
        self.wishes = self.editor.wishes()
        self.settings_changed()

    def handleNewSignals(self) -> None:
        self.editor.set_domain(None if self.data is None else self.data.domain)
        self.show_findings(None)
        self.offer_columns(self.data)
        super().handleNewSignals()

    def learner_arguments(self) -> dict[str, Any]:
        own = super().learner_arguments() | {"max_features": self.max_features or None}
        return own | self.grouping | wishes_of(self.wishes) | {"trusted_gaps": self.trusted_gaps}

    def describe_model(self) -> list[str]:
        lines, pairs = super().describe_model(), [" & ".join(pair) for pair in self.model.pairs]
        hints = [f"Pairs: {listed(pairs, 20)}"] if pairs else []
        if unused := self.model.unused_features:
            hints.append(f"Not used: {listed(unused, 20)}")
        self.summary.setToolTip(tooltip("\n".join(hints)) if hints else "")
        return [*lines, f"Has {counted(len(pairs), 'pair') if pairs else 'no pairs'}."]
