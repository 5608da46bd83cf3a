"""Decision Rule's table of cut-offs for two classes, from which a click takes a pair over."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from AnyQt.QtCore import Qt, Signal
from AnyQt.QtWidgets import QHBoxLayout, QLabel, QVBoxLayout, QWidget

from ...additive.whole_points import PointsCard
from ...data.typed import NumberEntry
from ...data.words import as_percent, percent
from ...deciding.model import DecisionModel
from ...deciding.rules import Cutoffs
from ...deciding.totals import card_of, totals_at
from ..views.columns import ViewColumn, number_column
from ..views.number_box import number_box
from ..views.table import TableView
from ..views.text import plain_label, shortened

_UNDECIDED = NumberEntry(least=0, most=90, is_percent=True)
_LONGEST_NAME = 14


class CutoffPage(QWidget):
    #: The user took over a line: the class at risk, and the lower and the upper cut-off.
    chosen = Signal(str, float, float)

    def __init__(self, widget: Any, changed: Callable[[], object]) -> None:
        """`changed` is called when the user sets the widget's `table_undecided`."""
        super().__init__()
        self._risk_of, self._pairs = "", np.zeros((0, 2))
        self.view = TableView(sortable=False)
        self.view.setSelectionMode(TableView.SingleSelection)
        self.view.clicked.connect(self._take_over)
        self.view.activated.connect(self._take_over)
        self.view.viewport().setCursor(Qt.PointingHandCursor)
        share = number_box(widget, "table_undecided", range(0, 55, 5), changed, entry=_UNDECIDED)
        share.setFixedWidth(62)
        line = QHBoxLayout()
        for part in (QLabel("Show cut-offs that leave about"), share, QLabel("% undecided")):
            line.addWidget(part)
        line.addStretch()
        layout = QVBoxLayout(self)
        layout.addLayout(line)
        layout.addWidget(self.view, 1)
        self.hint = plain_label(self)

    def show_model(self, model: DecisionModel | None, risk_of: str, undecided: float) -> None:
        try:
            table = model and model.cutoff_table(risk_of, undecided)
        except ValueError as error:
            table, hint = None, str(error)
        else:
            hint = "" if table is None else _hint(risk_of, len(table))
        self.hint.setText(hint)
        if model is None or table is None:
            self.view.clear()
            return
        self._risk_of, self._pairs = risk_of, table[["below", "above"]].to_numpy()
        self.view.set_columns(_columns(table, risk_of, card_of(model)), len(table))
        if isinstance(rule := model.rule, Cutoffs) and rule.risk_of == risk_of:
            is_in_use = (self._pairs == (rule.below, rule.above)).all(axis=1)
            self.view.select_rows(np.flatnonzero(is_in_use))
            self.hint.setText(hint + " Those in use are highlighted." * bool(is_in_use.any()))

    def _take_over(self, index: Any) -> None:
        self.chosen.emit(self._risk_of, *self._pairs[index.row()].tolist())


def _hint(risk_of: str, n_lines: int) -> str:
    if not n_lines:
        return (
            "Too few rows can be decided to compare cut-offs. Add rows, or leave fewer undecided."
        )
    return (
        f"Click a line to use its cut-offs on the probability of '{risk_of}'. The figures are "
        "estimates from cross-validation."
    )


def _with_totals(column: ViewColumn, totals: list[str]) -> ViewColumn:
    return replace(
        column,
        text=lambda row: f"{column.text(row)} ({totals[row]})",
        help=f"{column.help} In brackets are the card's totals that it comes to.",
    )


def _columns(table: pd.DataFrame, risk_of: str, card: PointsCard | None) -> list[ViewColumn]:
    below, above, *figures = (table[title] for title in table)
    risk = f"'{shortened(risk_of, _LONGEST_NAME)}'"
    hints = (
        f"Under this probability, '{risk_of}' is ruled out.",
        f"From this probability, the answer is '{risk_of}'.",
    )
    columns = [
        number_column(f"Rule out\n{risk} below", below, as_percent, help=hints[0]),
        number_column(f"Answer\n{risk} from", above, as_percent, help=hints[1]),
    ]
    if card is not None:  # a policy for a score is written in its totals
        totals = [totals_at(card, risk_of, *pair) for pair in zip(below, above, strict=True)]
        columns = [
            _with_totals(column, [pair[side] for pair in totals])
            for side, column in enumerate(columns)
        ]
    for share, rate in zip(figures[:3], figures[3:], strict=True):
        state, _, name = share.name.partition(" ")
        rows = f"{state} '{name}'" if name else "left undecided"
        title = f"Answered\n'{shortened(name, _LONGEST_NAME)}'" if name else "Left\nundecided"
        columns += [
            number_column(title, share, percent, help=f"The share of all rows that are {rows}."),
            number_column(
                f"of these,\n{risk}",
                rate,
                percent,
                help=f"The share of the rows {rows} whose true class is '{risk_of}'.",
            ),
        ]
    return columns
