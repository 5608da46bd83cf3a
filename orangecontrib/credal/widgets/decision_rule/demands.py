"""What the user asks of new rows: which features are required, and which numbers allowed."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QHeaderView,
    QTableWidget,
    QTableWidgetItem,
    QVBoxLayout,
    QWidget,
)
from Orange.data import ContinuousVariable, Variable
from Orange.widgets import gui
from Orange.widgets.settings import Setting

from ...data.profile import Profile
from ...data.ranges import checked_ranges
from ...data.unfamiliar import range_text
from ...data.words import text_of
from ...explain.editing import cell_of
from ..views.controls import show_check_boxes
from ..views.text import plain_label, tooltip

Ranges: TypeAlias = Mapping[str, tuple[float | None, float | None]]
_COLUMNS = {
    "Feature": "",
    "Required": "A row that is blank here is left undecided.",
    "Training had": "With no limits of yours, a number may lie somewhat beyond this range.",
    "At least": "A smaller number leaves the row undecided. Leave this empty for no lower limit.",
    "At most": "A greater number leaves the row undecided. Leave this empty for no upper limit.",
}
_NAME, _REQUIRED, _TRAINING, _LEAST, _MOST = range(5)
_UNFAMILIAR_HELP = (
    "A row is unfamiliar if it has a number far outside the training range, a value that cannot "
    "be read, no values at all, or blanks whose values the classifier cannot try."
)
_DEMANDS_HELP = "Say which features must not be blank, and which numbers are possible."


class NewRowChecks:
    """A widget's box on unfamiliar rows."""

    doubt_unfamiliar = Setting(True, schema_only=True)
    required = Setting([], schema_only=True)
    #: By feature: the least and the greatest allowed number, or None.
    ranges = Setting({}, schema_only=True)

    controlArea: Any

    def _known_columns(self) -> tuple[Sequence[Variable], Profile | None]:
        """Return the data's features and, once a model is fitted, what training had in them."""
        raise NotImplementedError

    def add_new_row_checks(self, changed: Callable[[], object]) -> None:
        def update() -> None:
            self._show_demands()
            changed()

        def edit() -> None:
            dialog = DemandsDialog(box, *self._known_columns(), self.required, self.ranges)
            if dialog.exec():
                self.required, self.ranges = dialog.required, dialog.ranges
                update()
            dialog.deleteLater()

        box, label = gui.vBox(self.controlArea, "New rows"), "Leave unfamiliar rows undecided"
        hint = tooltip(_UNFAMILIAR_HELP)
        gui.checkBox(box, self, "doubt_unfamiliar", label, tooltip=hint, callback=update)
        self.demands_button = gui.button(
            box, self, "", edit, tooltip=_DEMANDS_HELP, autoDefault=False
        )
        self._show_demands()

    def _show_demands(self) -> None:
        count = f" ({n})" if (n := len({*self.required, *self.ranges})) else ""
        self.demands_button.setText(f"Required and Allowed Values{count}…")
        self.demands_button.setEnabled(self.doubt_unfamiliar)

    @property
    def new_row_checks(self) -> dict[str, Any]:
        """The arguments of `DecisionLearner`."""
        if not self.doubt_unfamiliar:
            return {"doubt_unfamiliar": False}
        return {"required": self.required, "ranges": self.ranges}


class DemandsDialog(QDialog):
    """Once it is accepted, `required` and `ranges` are the arguments of `DecisionLearner`.

    Names that were chosen before stay listed when the data lacks them, so that they can be cleared.
    """

    def __init__(
        self,
        parent: QWidget,
        features: Sequence[Variable],
        profile: Profile | None,
        required: Sequence[str],
        ranges: Ranges,
    ) -> None:
        super().__init__(parent, windowTitle="Required and Allowed Values")
        self.required, self.ranges = list(required), dict(ranges)
        known = {feature.name for feature in features}
        absent = [name for name in dict.fromkeys([*required, *ranges]) if name not in known]
        self._features = [*map(ContinuousVariable, absent), *features]
        self.table = QTableWidget(len(self._features), len(_COLUMNS))
        self.table.setHorizontalHeaderLabels(list(_COLUMNS))
        self.table.setEditTriggers(QTableWidget.AllEditTriggers)
        self.table.verticalHeader().hide()
        self.table.setShowGrid(False)
        self.table.setAlternatingRowColors(True)
        show_check_boxes(self.table)
        self.table.horizontalHeader().setSectionResizeMode(_NAME, QHeaderView.Stretch)
        self.table.setColumnWidth(_TRAINING, 170)
        for column, hint in enumerate(_COLUMNS.values()):
            self.table.horizontalHeaderItem(column).setToolTip(tooltip(hint) if hint else "")
        for row, feature in enumerate(self._features):
            self._add_line(row, feature, _training_range(profile, feature))
        buttons = QDialogButtonBox(QDialogButtonBox.Ok | QDialogButtonBox.Cancel)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        layout = QVBoxLayout(self)
        plain_label(self, "A new row that breaks one of these is left undecided, with the reason.")
        layout.addWidget(self.table, stretch=1)
        self.refusal = plain_label(self)
        self.refusal.setStyleSheet("font-weight: bold")
        layout.addWidget(buttons)
        self.resize(700, 480)

    def _add_line(self, row: int, feature: Variable, training: str) -> None:
        ends = self.ranges.get(feature.name, (None, None))
        texts = (
            feature.name,
            "",
            training,
            *("" if x is None else text_of(feature, x) for x in ends),
        )
        typed = Qt.ItemIsEnabled | Qt.ItemIsEditable if feature.is_continuous else Qt.NoItemFlags
        flags = {_REQUIRED: Qt.ItemIsEnabled | Qt.ItemIsUserCheckable, _LEAST: typed, _MOST: typed}
        for column, text in enumerate(texts):
            item = QTableWidgetItem(text if flags.get(column) != Qt.NoItemFlags else "–")
            item.setFlags(flags.get(column, Qt.ItemIsEnabled))
            self.table.setItem(row, column, item)
        self.table.item(row, _NAME).setToolTip(tooltip(feature.name))
        is_required = feature.name in self.required
        self.table.item(row, _REQUIRED).setCheckState(Qt.Checked if is_required else Qt.Unchecked)

    def accept(self) -> None:
        self.table.setCurrentCell(-1, -1)  # takes what is still being typed
        lines = list(enumerate(self._features))
        try:
            typed = {v.name: self._ends(row, v) for row, v in lines if v.is_continuous}
            checked_ranges(ranges := {name: x for name, x in typed.items() if x != (None, None)})
        except ValueError as error:
            self.refusal.setText(str(error))
            return
        ticks = (self.table.item(row, _REQUIRED).checkState() for row, _ in lines)
        named = zip(self._features, ticks, strict=True)
        self.required, self.ranges = [v.name for v, tick in named if tick == Qt.Checked], ranges
        super().accept()

    def _ends(self, row: int, feature: Variable) -> tuple[float | None, float | None]:
        least, most = (cell_of(feature, self.table.item(row, x).text()) for x in (_LEAST, _MOST))
        return None if np.isnan(least) else least, None if np.isnan(most) else most


def _training_range(profile: Profile | None, feature: Variable) -> str:
    if profile is None or feature not in profile.domain or not feature.is_continuous:
        return ""
    j = profile.domain.index(feature)
    is_known = 0 <= j < len(profile.low) and profile.low[j] <= profile.high[j]
    return range_text(feature, profile.low[j], profile.high[j]) if is_known else ""
