"""The pane in which the selected row's values are changed."""

from collections.abc import Callable
from dataclasses import replace
from html import escape

import numpy as np
import pandas as pd
from AnyQt.QtCore import Signal
from AnyQt.QtGui import QColor
from AnyQt.QtWidgets import QPushButton, QTextBrowser, QVBoxLayout, QWidget
from Orange.data import DiscreteVariable

from ...data.words import BLANK, condition, text_of
from ...explain.editing import EditableRow, Value, cell_of
from ...explain.what_if import CAVEAT, WhatIf
from ..views import painting
from ..views.columns import ViewColumn, text_column
from ..views.controls import in_column, side_by_side
from ..views.refusal import clear_refusal, show_refusal
from ..views.table import TableView
from ..views.text import clipped, plain_label
from .explanation import answer_text, bars_column, by_strength, pair_colours, reach_of
from .table import ModelAnswers, narrowest_range

_MOST_CLASSES = 5
#: The columns Before and After.
_BAR_PLACES = 2, 3


class WhatIfPane(QWidget):
    #: `changes` is no longer what is shown.
    edited = Signal()
    fixed_changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.changes: dict[str, Value] = {}
        #: The features that no suggestion may change. They outlast the row.
        self.fixed: list[str] = []
        self.story, self.story_html = QTextBrowser(), ""
        self.cells = TableView(sortable=False, selectable=False, fits=True, cuts_ends=True)
        self.suggestions = TableView(fits=True, cuts_ends=True)
        self.suggestions.setSelectionMode(TableView.SingleSelection)
        self.suggestions.selected.connect(self._suggestion_chosen)
        self.hint, self.suggestions_title = plain_label(), plain_label()
        self.reset_button = QPushButton("Reset", autoDefault=False, toolTip="Undo all changes.")
        self.reset_button.clicked.connect(lambda: self._set_changes({}))
        self._editable: EditableRow | None = None
        self._names: list[str] = []
        self._suggested: list[dict[str, Value]] = []
        caveat, layout = plain_label(text=f"{CAVEAT} Your data is not changed."), QVBoxLayout(self)
        parts = (
            (in_column(self.story, self.reset_button), 5),
            (in_column(self.hint, self.cells), 13),
            (in_column(self.suggestions_title, self.suggestions), 6),
        )
        layout.addWidget(side_by_side(*parts), 1)
        layout.addWidget(caveat)
        for label in (self.hint, self.suggestions_title, caveat):  # they must not widen the window
            label.setMinimumWidth(1)

    def show_message(self, text: str) -> None:
        """Also forgets the row and its changes."""
        self.changes, self._editable, self.story_html = {}, None, ""
        self.story.setPlainText(text)
        clear_refusal(self)
        self.reset_button.setEnabled(False)
        for part in (self.cells, self.suggestions, self.hint, self.suggestions_title):
            part.clear()

    def show_what_if(
        self, row: int, editable: EditableRow, found: WhatIf, answers: ModelAnswers
    ) -> None:
        is_same_row, self._editable = editable is self._editable, editable
        tried = [
            f"{condition(name, self._tried_text(name))} (was {editable.text(name)})"
            for name in self.changes
        ]
        self.story_html = _story(row, tried, found, narrowest_range(answers.reading))
        self.story.setHtml(self.story_html)
        # The order is that of the row as it is, so that no line moves while it is edited.
        names = list(dict.fromkeys([*by_strength(found.before).index, *editable.places]))
        *columns, fixed = self._value_columns(editable, names)
        columns += [*_bar_columns(found, names, answers.sets.class_var, self._bar_width), fixed]
        if is_same_row and names == self._names:
            self.cells.update_columns(columns)
        else:
            self.cells.set_columns(columns, len(names))
        self._names = names
        key = "Click a value to change or blank it."
        if (pair := found.before.pair) and len(found.before.evidence):
            key += (
                f" Bars go right for '{clipped(pair[0], 40)}', left for '{clipped(pair[1], 40)}'."
            )
        self.hint.setText(key)

    def show_suggestions(
        self, found: pd.DataFrame, is_decided: bool, order: tuple[str, ...]
    ) -> None:
        aim = "turn the answer" if is_decided else "decide the row"
        self.suggestions_title.setText(
            f"Single changes that {aim}:" if len(found) else f"No single change found to {aim}."
        )
        self._suggested = [{name: value} for name, value in found[["feature", "value"]].to_numpy()]
        columns = [
            text_column("Change", found["change"].tolist(), help="Click one to try it."),
            text_column("Answer", [answer_text(classes, order) for classes in found["classes"]]),
        ]
        self.suggestions.set_columns(columns, len(found))

    def go_to(self, name: str) -> None:
        if self._editable and name in self._editable.places:
            self.cells.setCurrentIndex(self.cells.model().index(self._names.index(name), 1))
            self.cells.setFocus()

    def html(self) -> str:
        if not self.story_html:
            return ""
        table = self.suggestions.html() if len(self.suggestions.shown_rows) else ""
        title = escape(self.suggestions_title.text())
        return f"{self.story_html}<p>{title}</p>{table}<p>{CAVEAT}</p>"

    def _bar_width(self) -> float:
        """Before and After both draw within the narrower of the two, less its margins."""
        return min(map(self.cells.columnWidth, _BAR_PLACES)) - 8

    def _tried_text(self, name: str) -> str:
        assert self._editable is not None
        variable = self._editable.variables[self._editable.places[name]]
        return text_of(variable, cell_of(variable, self.changes[name]))

    def _value_columns(self, editable: EditableRow, names: list[str]) -> list[ViewColumn]:
        """Lines for the class frequencies, pairs and derived features have no cell to change."""
        variables = {variable.name: variable for variable in editable.variables}

        def text(row: int) -> str:
            if names[row] in self.changes:
                return self._tried_text(names[row])
            return editable.text(names[row]) if names[row] in variables else ""

        def choices(row: int) -> list[str]:
            variable = variables[names[row]]
            return [*variable.values, BLANK] if variable.is_discrete else []

        def choose(row: int, index: int) -> None:
            self._change(editable, names[row], (*variables[names[row]].values, None)[index])

        def tint(row: int) -> QColor | None:
            return painting.faded(painting.AMBER, 0.3) if names[row] in self.changes else None

        tried = ViewColumn(
            "Value",
            text,
            help="Click to choose or type another value. An empty cell is a blank.",
            background=tint,
            choices=choices,
            edit=choose,
            typed=lambda row, text: self._change(editable, names[row], text.replace(BLANK, "")),
            editable=lambda row: names[row] in variables,
        )
        fixed = ViewColumn(
            "Fixed",
            lambda row: "",
            help="Tick what cannot change, such as an age. No single change is listed for it.",
            checked=lambda row: names[row] in self.fixed if names[row] in variables else None,
            edit=lambda row, is_fixed: self._fix(names[row], bool(is_fixed)),
            editable=lambda row: names[row] in variables,
        )
        return [text_column("Feature", names, background=tint), tried, fixed]

    def _fix(self, name: str, is_fixed: bool) -> None:
        self.fixed = [own for own in self.fixed if own != name] + [name] * is_fixed
        self.fixed_changed.emit()

    def _change(self, editable: EditableRow, name: str, value: Value) -> None:
        if editable is not self._editable:  # an editor was still open when the row changed
            return
        place = editable.places[name]
        try:
            cell = cell_of(editable.variables[place], value)
        except ValueError as error:
            show_refusal(self, str(error))
            return
        changes = {**self.changes, name: value}
        if name not in editable.limits and np.array_equal(cell, editable.cells[place], True):
            del changes[name]
        self._set_changes(changes)

    def _suggestion_chosen(self) -> None:
        for row in self.suggestions.selected_rows().tolist():
            self._set_changes(dict(self._suggested[row]))
            self.suggestions.select_rows([row])
            self.go_to(*self.changes)
            self.suggestions.setFocus()

    def _set_changes(self, changes: dict[str, Value]) -> None:
        self.changes = changes
        clear_refusal(self)
        self.suggestions.select_rows([])
        self.reset_button.setEnabled(bool(changes))
        self.edited.emit()


def _bar_columns(
    found: WhatIf, names: list[str], class_var: DiscreteVariable, width: Callable[[], float]
) -> list[ViewColumn]:
    pair, frames = found.before.pair, (found.before.evidence, found.after.evidence)
    if not pair or not len(frames[0]):
        return []
    columns, colours = [], pair_colours(pair, class_var)
    for when, frame in zip(("Before", "After"), frames, strict=True):
        ends = frame.loc[~frame.index.duplicated(), ["lower", "upper"]].reindex(names)
        lower, upper = ends.to_numpy(float).T
        title = f"{when}, log odds of {pair[0]} to {pair[1]}"
        bars = bars_column(title, lower, upper, reach_of(frames), colours, width)
        columns.append(replace(bars, short=when, width=76))
    return columns


def _story(row: int, tried: list[str], found: WhatIf, narrowest: float) -> str:
    times = {"before": found.before, "after": found.after} if tried else {"before": found.before}
    lines = [
        f"<b>{when.title() if tried else 'Answer'}: "
        f"{escape(answer_text(own.classes, own.order))}</b>"
        + (" (may hold an extra class)" if own.approximate else "")
        for when, own in times.items()
    ]
    frame = found.probabilities
    kept = frame.index.isin([name for own in times.values() for name in own.classes])
    leading = (frame[list(times)].max(axis=1) + kept).nlargest(_MOST_CLASSES).index
    table = "".join(f"<th align=right>{when if tried else ''}</th>" for when in times)
    table = f"<tr><th></th>{table}</tr>" if tried else ""
    kind = "interval_" if "before_interval_lower" in frame else ""
    if kind:
        table = f"<tr><td colspan={1 + len(times)} align=right><i>95% interval</i></td></tr>{table}"
    for name, own in frame[frame.index.isin(leading)].iterrows():
        ends = [(own[f"{w}_{kind}lower"], own[f"{w}_{kind}upper"], own[w]) for w in times]
        ends = [(x, x, x) if high - low < narrowest else (low, high, x) for low, high, x in ends]
        ranges = (painting.probability_range(low, high) for low, high, _ in ends)
        cells = "".join(f"<td align=right><nobr>{escape(text)}</nobr></td>" for text in ranges)
        table += f"<tr><td>{escape(str(name))}</td>{cells}</tr>"
    title = f"Row {row + 1}" + (f", if {' and '.join(tried)}" if tried else "")
    return (
        f"<p>{escape(title)}<br>{'<br>'.join(lines)}</p><table width=100%>{table}</table>"
        f"<p>{escape(found.after.sentence)}</p>"
    )
