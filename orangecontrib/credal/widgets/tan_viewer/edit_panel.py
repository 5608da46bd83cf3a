"""TAN Viewer's panels: the list of edits, the scores with and without them, a feature's table."""

from typing import Any

import numpy as np
import pandas as pd
from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import (
    QGridLayout,
    QLabel,
    QListWidget,
    QListWidgetItem,
    QPushButton,
    QWidget,
)

from ...counting.models import TreeAugmentedModel
from ...data.words import DASH, amount, percent
from ..views import painting
from ..views.columns import ViewColumn, number_column, text_column
from ..views.scores import SCORES, score_title
from ..views.text import tooltip
from .arc_editor import ArcEditor

OPTIMISTIC = (
    "Editing toward this figure makes it optimistic. Test the final tree on rows kept aside."
)


class EditList(QWidget):
    """Also holds the edits that are not drawn: removals, and those that the data cannot take."""

    def __init__(self, editor: ArcEditor) -> None:
        super().__init__()
        self._editor = editor
        self.list = QListWidget(textElideMode=Qt.ElideMiddle)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarAlwaysOff)
        self.list.setFixedHeight(4 * self.fontMetrics().lineSpacing() + 6)
        self.take_back = QPushButton("Take Back", autoDefault=False)
        self.take_back.setToolTip("Drop the edit that is selected in the list.")
        self.reset = QPushButton("Reset", autoDefault=False)
        self.reset.setToolTip("Drop all edits. Undo brings them back.")
        layout = QGridLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.list, 0, 0, 1, 2)
        layout.addWidget(self.take_back, 1, 0)
        layout.addWidget(self.reset, 1, 1)
        self.list.currentRowChanged.connect(self._row_changed)
        self.take_back.clicked.connect(self._take_back)
        self.reset.clicked.connect(lambda: editor.change([]))
        editor.edited.connect(self._fill)
        self._fill()

    def _fill(self) -> None:
        self.list.setCurrentRow(-1)
        self.list.clear()
        for edit in self._editor.edits:
            QListWidgetItem(str(edit), self.list).setToolTip(tooltip(str(edit)))
        self.list.scrollToBottom()
        self.take_back.setEnabled(False)
        self.reset.setEnabled(bool(self._editor.edits))

    def _row_changed(self, row: int) -> None:
        self.take_back.setEnabled(row >= 0)
        if row >= 0:
            self._editor.choose(*self._editor.edits[row][1:])

    def _take_back(self) -> None:
        edits, row = self._editor.edits, self.list.currentRow()
        self._editor.change(edits[:row] + edits[row + 1 :])


class ScoreGrid(QWidget):
    """A line per score: unedited, edited, and the change in percentage points."""

    def __init__(self) -> None:
        super().__init__()
        #: Each score's title and its three cells, as shown.
        self.lines: list[list[str]] = []
        layout = QGridLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        self._cells = [[QLabel(textFormat=Qt.PlainText) for _ in range(4)] for _ in range(4)]
        for row, column in np.ndindex(4, 4):
            layout.addWidget(self._cells[row][column], row, column)
            self._cells[row][column].setAlignment(Qt.AlignRight if column else Qt.AlignLeft)
        for cell, title in zip(self._cells[0], ("", "Unedited", "Edited", "Change"), strict=True):
            cell.setText(title)
        self._cells[0][3].setToolTip("In percentage points. A small change may be chance.")

    def set_scores(self, is_credal: bool, unedited: Any, edited: Any) -> None:
        """Each of the two is a row of `EvaluationResults.scores`, or a text to show instead."""
        scores = {"discounted_accuracy": ("Accuracy", "The share of rows that are right.")}
        if is_credal:
            names = ("determinacy", "single_accuracy", "u65")
            scores = {name: (score_title(name), SCORES[name][1]) for name in names}
        self.lines = []
        for cells in self._cells[1:]:
            for cell in cells:
                cell.hide()
        for cells, (score, (title, meaning)) in zip(self._cells[1:], scores.items(), strict=False):
            self.lines.append([title, *_cell_texts(score, unedited, edited)])
            for cell, text in zip(cells, self.lines[-1], strict=True):
                cell.setText(text)
                cell.setToolTip(tooltip(meaning))
                cell.show()

    def report_items(self) -> list[tuple[str, str]]:
        if all(line[2] == DASH for line in self.lines):
            return [(line[0], line[1]) for line in self.lines]
        items = [(line[0], "{} unedited, {} edited".format(*line[1:])) for line in self.lines]
        return [*items, ("Note", OPTIMISTIC)]


def _cell_texts(score: str, *sides: pd.Series | str) -> list[str]:
    before, after = (np.nan if isinstance(side, str) else side[score] for side in sides)
    change = f"{100 * (after - before):+z.1f}".replace("-", "−").replace("+0.0", "0.0")
    texts = [side if isinstance(side, str) else percent(side[score]) for side in sides]
    return [*texts, DASH if np.isnan(after - before) else change]


def conditional_columns(model: TreeAugmentedModel, feature: str) -> tuple[list[ViewColumn], int]:
    frame = model.structure.conditional_table(feature).reset_index()
    class_var = model.domain.class_var
    colours = dict(zip(class_var.values, painting.class_colours(class_var), strict=True))
    classes, lower, upper = (frame[name].to_numpy() for name in ("class", "lower", "upper"))

    def ranges(row: int) -> str:
        return painting.probability_range(lower[row], upper[row])

    columns = [text_column(class_var.name, classes)]
    if feature in model.structure:
        columns.append(text_column(model.structure[feature], list(frame["parent_value"])))
    columns += [
        text_column(feature, list(frame["value"])),
        number_column("Rows", frame["count"], amount, help="Training rows with these values."),
        number_column("Of", frame["total"], amount, help="Training rows in this group."),
        ViewColumn("Probability", ranges, lambda: lower, is_number=True),
        ViewColumn(
            "Lowest to highest",
            ranges,
            lambda: upper - lower,
            "Solid up to the lowest probability, pale up to the highest. Sorts by the doubt.",
            paint=lambda painter, rect, row: painting.draw_interval(
                painter, rect.adjusted(0, 2, 0, -2), lower[row], upper[row], colours[classes[row]]
            ),
        ),
    ]
    return columns, len(frame)
