"""Edits costs as a matrix of true classes against answers, and keeps them by name."""

from collections.abc import Mapping, Sequence
from html import escape
from typing import Any

from AnyQt.QtCore import QAbstractTableModel, QModelIndex, QSignalBlocker, Qt, Signal
from AnyQt.QtWidgets import (
    QCheckBox,
    QHBoxLayout,
    QPushButton,
    QTableView,
    QVBoxLayout,
    QWidget,
)

from ...data.typed import NumberEntry
from ...data.words import counted
from ...deciding.rules import Costs
from ...deciding.rules.costs import classes_named
from . import painting
from .number_box import NumberBox
from .refusal import clear_refusal, show_refusal
from .text import plain_label, shortened, tooltip

#: What a workflow saves: {"costs": {true class: {answer: cost}}, "undecided": a cost or None}.
SavedCosts = Mapping[str, Any]

_HELP = "What each answer costs, by the true class. Click a cell and type; only the ratios matter."
_UNDECIDED_HELP = (
    "The cost of handing a row to a person, or of a further test. "
    "A row is left undecided when its cheapest answer may cost more."
)
_MOST_SHOWN_ROWS, _MOST_REPORTED, _MOST_SPELLED = 4, 8, 3
_COST = NumberEntry(least=0)


class _CostModel(QAbstractTableModel):
    edited = Signal()

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.classes: list[str] = []
        self.costs: dict[str, dict[str, float]] = {}

    def rowCount(self, parent: QModelIndex | None = None) -> int:
        return 0 if parent and parent.isValid() else len(self.classes)

    columnCount = rowCount

    def cost(self, true: str, answer: str) -> float:
        return self.costs.get(true, {}).get(answer, float(true != answer))

    def in_words(self, true: str, answer: str) -> str:
        cost, (true, answer) = self.cost(true, answer), map(shortened, (true, answer))
        return f"A row that is really '{true}', and is answered '{answer}', costs {cost:g}."

    def headerData(self, section: int, orientation: Any, role: int = Qt.DisplayRole) -> Any:
        side = "True class:" if orientation == Qt.Vertical else "Answer:"
        if role == Qt.DisplayRole:
            return f"{side} {shortened(self.classes[section], 16)}"
        return tooltip(f"{side} {self.classes[section]}") if role == Qt.ToolTipRole else None

    def data(self, index: QModelIndex, role: int = Qt.DisplayRole) -> Any:
        true, answer = self.classes[index.row()], self.classes[index.column()]
        cost = self.cost(true, answer)
        if role in (Qt.DisplayRole, Qt.EditRole):
            return _COST.text(cost)
        if role == Qt.ToolTipRole:
            return tooltip(self.in_words(true, answer))
        if role == Qt.BackgroundRole and cost != (true != answer):
            return painting.faded(painting.AMBER, 0.35)
        return Qt.AlignCenter if role == Qt.TextAlignmentRole else None

    def flags(self, index: QModelIndex) -> Any:
        return Qt.ItemIsEnabled | Qt.ItemIsSelectable | Qt.ItemIsEditable

    def setData(self, index: QModelIndex, value: Any, role: int = Qt.EditRole) -> bool:
        true, answer = self.classes[index.row()], self.classes[index.column()]
        try:
            cost = _COST.read(value)
        except ValueError as error:
            show_refusal(self.parent(), f"{error} The cost is still {self.data(index)}.")
            return False
        clear_refusal(self.parent())
        if cost != self.cost(true, answer):
            answers = self.costs.pop(true, {})
            answers.pop(answer, None)  # the newest cost comes last, where it is spelled out
            answers[answer] = cost
            if own := {name: x for name, x in answers.items() if x != (name != true)}:
                self.costs[true] = own
            self.dataChanged.emit(index, index)
            self.edited.emit()
        return True


class CostEditor(QWidget):
    """Costs for classes that the data lacks are kept, since that data may come back."""

    #: The user changed a cost.
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._model = _CostModel(self)
        self._model.edited.connect(self._changed)
        self.note, self.words = plain_label(), plain_label()
        self.words.setStyleSheet("font-weight: bold")
        self.view = QTableView(editTriggers=QTableView.AnyKeyPressed | QTableView.EditKeyPressed)
        self.view.setModel(self._model)
        self.view.setSelectionMode(QTableView.SingleSelection)
        self.view.clicked.connect(self._start_editing)
        self.has_undecided = QCheckBox("An undecided row costs", toolTip=tooltip(_UNDECIDED_HELP))
        self.has_undecided.clicked.connect(self._changed)
        self.undecided_box = NumberBox((0, 0.05, 0.1, 0.2, 0.25, 0.3, 0.4, 0.5, 0.75, 1, 2, 5, 10))
        self.undecided_box.setFixedWidth(80)
        self.undecided_box.valueChanged.connect(self._undecided_typed)
        self.reset_button = QPushButton("Reset", autoDefault=False, clicked=self._reset)
        self.reset_button.setToolTip("Every error costs 1 again.")
        line, layout = QHBoxLayout(), QVBoxLayout(self)
        line.addWidget(self.has_undecided)
        line.addWidget(self.undecided_box)
        line.addStretch()
        line.addWidget(self.reset_button)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.note)
        layout.addWidget(self.view)
        layout.addWidget(self.words)
        layout.addLayout(line)
        self.set_costs(None, {})

    def set_costs(self, classes: Sequence[str] | None, saved: SavedCosts) -> None:
        """Show saved costs for these classes or, with no data, for the classes that they name."""
        model, undecided = self._model, saved.get("undecided")
        model.beginResetModel()
        model.costs = {true: dict(answers) for true, answers in saved.get("costs", {}).items()}
        model.classes = list(classes_named(model.costs) if classes is None else classes)
        model.endResetModel()
        self.has_undecided.setChecked(undecided is not None)
        with QSignalBlocker(self.undecided_box):
            self.undecided_box.setValue(0.5 if undecided is None else undecided)
        self._fit_view()
        self._show_help()

    @property
    def saved(self) -> dict[str, Any]:
        undecided = self.undecided_box.value() if self.has_undecided.isChecked() else None
        return {"costs": {t: dict(a) for t, a in self._model.costs.items()}, "undecided": undecided}

    @property
    def unused_classes(self) -> list[str]:
        """The classes that have a cost, but that the data does not have."""
        named = classes_named(self._model.costs)
        return [name for name in named if name not in self._model.classes]

    def rule(self) -> Costs:
        """Return the costs among the classes that are shown. A bad one raises `ValueError`."""
        return Costs(self._shown_costs(), self.saved["undecided"])

    def _shown_costs(self) -> dict[str, dict[str, float]]:
        shown = set(self._model.classes)
        return {
            true: {answer: cost for answer, cost in answers.items() if answer in shown}
            for true, answers in self._model.costs.items()
            if true in shown
        }

    def html(self) -> str:
        """Return the matrix for a report, or nothing if it would not fit a page."""
        classes = self._model.classes
        if not 0 < len(classes) <= _MOST_REPORTED:
            return ""
        rows = ["<th></th>" + "".join(f"<th>Answer: {escape(name)}</th>" for name in classes)]
        for true in classes:
            cells = "".join(f"<td>{self._model.cost(true, answer):g}</td>" for answer in classes)
            rows.append(f"<th>True class: {escape(true)}</th>{cells}")
        return "<table>" + "".join(f"<tr>{row}</tr>" for row in rows) + "</table>"

    def _fit_view(self) -> None:
        view, n_classes, metrics = self.view, len(self._model.classes), self.fontMetrics()
        titles = [self._model.headerData(c, Qt.Horizontal) for c in range(n_classes)]
        width = max(map(metrics.horizontalAdvance, titles), default=0) + 20
        view.horizontalHeader().setDefaultSectionSize(max(width, 70))
        view.verticalHeader().setDefaultSectionSize(line := metrics.height() + 9)
        view.setFixedHeight(line * (min(n_classes, _MOST_SHOWN_ROWS) + 1) + 22)

    def _show_help(self) -> None:
        self.note.setText(_HELP if self._model.classes else "Connect Data to see its classes.")
        # A cost in the mirrored cell turns the rule around, and looks much the same in a matrix.
        model, costs = self._model, self._shown_costs()
        sentences = [model.in_words(true, answer) for true in costs for answer in costs[true]]
        more = len(sentences) - _MOST_SPELLED
        besides = [f"Besides {counted(more, 'other cost')}:"] if more > 0 else []
        lines = besides + sentences[-_MOST_SPELLED:]
        self.words.setText("\n".join(lines))
        self.words.setVisible(bool(lines))

    def _start_editing(self, index: QModelIndex) -> None:
        if self.view.state() != QTableView.EditingState:
            self.view.edit(index)

    def _undecided_typed(self) -> None:
        self.has_undecided.setChecked(True)
        self._changed()

    def _reset(self) -> None:
        self.set_costs(self._model.classes, {})
        for field in (self, self.undecided_box):
            clear_refusal(field)
        self._changed()

    def _changed(self) -> None:
        self._show_help()
        self.changed.emit()
