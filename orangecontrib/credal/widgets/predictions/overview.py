"""The pane that groups the undecided rows by cause, by class and by feature."""

from functools import partial
from html import escape

import pandas as pd
from AnyQt.QtCore import QRectF, Signal
from AnyQt.QtGui import QPainter
from AnyQt.QtWidgets import QVBoxLayout, QWidget

from ...data.words import amount, counted, percent
from ...explain.overview import Overview
from ..views import painting
from ..views.columns import ViewColumn, number_column, text_column
from ..views.controls import side_by_side
from ..views.report import Field, table_html
from ..views.table import TableView
from ..views.text import plain_label

#: For each way of grouping: its title, its tooltip, and what is said of a group's rows.
_GROUPINGS = {
    "cause": ("Cause", "Each undecided row has one.", "with the cause '{}'"),
    "class": (
        "Class that stays",
        "It cannot be ruled out beside the best guess.",
        "that '{}' keeps open",
    ),
    "feature": ("Feature", "The reason names it, or it is worth measuring.", "that turn on '{}'"),
}
_HINT = "Click a line to see its rows, and what would help."


class OverviewPane(QWidget):
    #: The user chose a group, or none.
    group_chosen = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.overview: Overview | None = None
        #: The way of grouping, and the chosen group's name.
        self.group: tuple[str, str] | None = None
        self.headline, self.remedy = plain_label(), plain_label()
        self.tables = {by: TableView(fits=True, cuts_ends=True) for by in _GROUPINGS}
        for by, view in self.tables.items():
            view.setSelectionMode(TableView.SingleSelection)
            view.selected.connect(partial(self._chosen, by))
        layout = QVBoxLayout(self)
        layout.addWidget(self.headline)
        layout.addWidget(side_by_side(*zip(self.tables.values(), (4, 5, 5), strict=True)), 1)
        layout.addWidget(self.remedy)
        for label in (self.headline, self.remedy):  # a long name must not widen the window
            label.setMinimumWidth(1)

    def show_message(self, text: str) -> None:
        self.overview = self.group = None
        self.headline.setText(text)
        self.remedy.clear()
        for view in self.tables.values():
            view.clear()

    def show_overview(self, found: Overview) -> None:
        self.show_message(found.sentence)
        self.overview = found
        if found.n_undecided:
            self.remedy.setText(_HINT)
            for by, frame in self._frames().items():
                self.tables[by].set_columns(_columns(by, frame), len(frame))

    def describe_group(self) -> str:
        if self.overview is None or self.group is None:
            return ""
        (by, name), rows = self.group, self.overview.rows(*self.group)
        return f"{counted(len(rows), 'undecided row')} {_GROUPINGS[by][2].format(name)}"

    def clear_group(self) -> None:
        self.group = None
        self.remedy.setText(_HINT if self.overview and self.overview.n_undecided else "")
        for view in self.tables.values():
            view.select_rows([])

    def html(self) -> str:
        if self.overview is None:
            return ""
        text = f"<p>{escape(self.overview.sentence)}</p>"
        for by, frame in self._frames().items():
            if len(top := frame.head(10)):
                fields = [
                    Field(_GROUPINGS[by][0], list(top.index)),
                    Field("Rows", list(map(amount, top["rows"])), is_number=True),
                    Field("What would help", list(top["remedy"])),
                ]
                text += table_html(fields, n_more=len(frame) - len(top))
        return text

    def _frames(self) -> dict[str, pd.DataFrame]:
        assert self.overview is not None
        return {by: getattr(self.overview, f"by_{by}") for by in _GROUPINGS}

    def _chosen(self, by: str) -> None:
        rows = self.tables[by].selected_rows().tolist()
        self.clear_group()
        for row in rows:
            group = self._frames()[by].iloc[row]
            self.group = by, group.name
            self.tables[by].select_rows([row])
            self.remedy.setText(f"What would help: {group['remedy']}")
        self.group_chosen.emit()


def _columns(by: str, frame: pd.DataFrame) -> list[ViewColumn]:
    (title, hint, _), shares = _GROUPINGS[by], frame["share"].to_numpy()

    whole_percent = partial(percent, decimals=0)

    def tip(row: int) -> str:
        return f"{frame.index[row]}\n{frame['remedy'].iloc[row]}"

    def paint(painter: QPainter, rect: QRectF, row: int) -> None:
        painting.draw_interval(painter, rect.adjusted(0, 3, 0, -3), shares[row], 0, painting.AMBER)

    return [
        text_column(title, list(frame.index), help=hint, tip=tip),
        number_column("Rows", frame["rows"], amount),
        number_column("Share", shares, whole_percent, help="Of the undecided rows.", paint=paint),
    ]
