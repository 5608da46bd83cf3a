from functools import partial
from textwrap import fill
from typing import Any

import pandas as pd
from AnyQt.QtWidgets import QFormLayout, QTabWidget, QTextBrowser
from Orange.base import Model
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.utils.sql import check_sql_input
from Orange.widgets.widget import Input, Output

from ..core.common.progress import Progress
from ..data.words import estimated
from ..worklists.making import Worklist, make_worklist
from ..worklists.record import DECISION, OUTCOME
from . import DECISIONS, icon_path
from .base.save_queue import Writer
from .base.saving import OWSaver
from .views.columns import ViewColumn, number_column, text_column
from .views.controls import choice_box, name_box, set_names
from .views.note import Note, WarningList
from .views.table import WrappingView
from .views.text import report_items, tooltip

_NO_INPUT = "Connect a Model, and the Data to decide."
_AUTOMATIC = "(automatic)"
#: By setting: the label and the tooltip.
_CHOICES = {
    "risk_of": (
        "Risk of:",
        "The rows that are most likely to be this class come first. Automatic is the class on "
        "a loaded model's card, or the one that the rule guards most, or else the rarest.",
    ),
    "id_column": ("Name rows by:", "The column that tells whose row it is, such as an id."),
}
#: By what is saved.
_SHARES = {
    "automatic": _AUTOMATIC,
    "0": "No rows",
    **{str(n / 100): f"{n}% of the rows" for n in (1, 2, 5, 10, 20, 30, 50)},
    "1": "All rows",
}
_ON_SHARE = (
    "These rows are drawn at random, to be followed up whatever their answer. That lets Model "
    "Audit judge the automatic answers. Automatic is 5%, but from 30 to 500 rows."
)


def _make(model: Model, data: Table, progress: Progress, **options: Any) -> tuple[Worklist, Table]:
    worklist = make_worklist(model, data, callback=progress, **options)
    return worklist, worklist.to_table()


def _columns(frame: pd.DataFrame) -> list[ViewColumn]:
    def column(title: str, cells: pd.Series) -> ViewColumn:
        short = fill(title, 9, max_lines=3, placeholder="…")
        if cells.dtype == float:
            return number_column(title, cells, estimated, short=short)
        return text_column(title, ["" if x is None else str(x) for x in cells], short=short)

    return [column(*item) for item in frame.items()]


class OWWorklist(OWSaver):
    name = "Worklist"
    description = "Saves the undecided rows as an Excel workbook, riskiest first, with reasons."
    icon = icon_path("Worklist")
    category = DECISIONS
    priority = 40
    window_size = 1260, 640
    keywords = "excel, xlsx, save, review, refer, triage, undecided, hand over, print, spreadsheet"

    class Inputs:
        model = Input("Model", Model)
        data = Input("Data", Table)

    class Outputs:
        undecided_data = Output("Undecided Data", Table)

    want_main_area = resizing_enabled = True
    filters = ["Excel workbook (*.xlsx)"]

    #: None leaves the choice to the library, and "" as the id gives row numbers.
    risk_of = Setting(None, schema_only=True)
    id_column = Setting(None, schema_only=True)
    check_share = Setting("automatic", schema_only=True)

    def __init__(self) -> None:
        super().__init__(start_row=1)
        self.model: Model | None = None
        self.rows: Table | None = None
        #: The choices that each box offers, in its order.
        self._offered: dict[str, list[str | None]] = {}
        self._add_controls()
        self._add_views()
        self.handleNewSignals()

    def _add_controls(self) -> None:
        form = QFormLayout(fieldGrowthPolicy=QFormLayout.AllNonFixedFieldsGrow)
        self.grid.addLayout(form, 0, 0, 1, 2)
        for setting, (label, hint) in _CHOICES.items():
            box = name_box(partial(self._chosen, setting))
            box.setToolTip(tooltip(hint))
            form.addRow(label, box)
            setattr(self.controls, setting, box)
        shares = choice_box(self, "check_share", _SHARES, self.handleNewSignals)
        shares.setToolTip(tooltip(_ON_SHARE))
        form.addRow("To check:", shares)
        self.summary = Note()
        gui.vBox(self.controlArea, "Summary").layout().addWidget(self.summary)
        self.controlArea.layout().setStretch(self.controlArea.layout().count() - 1, 1)

    def _add_views(self) -> None:
        self.warning_list, self.tabs = WarningList(), QTabWidget()
        self.undecided_view, self.decided_view = WrappingView(), WrappingView()
        self.about = QTextBrowser()
        for view in (self.undecided_view, self.decided_view, self.about):
            self.tabs.addTab(view, "About")
        self.mainArea.layout().addWidget(self.warning_list)
        self.mainArea.layout().addWidget(self.tabs)

    @Inputs.model
    def set_model(self, model: Model | None) -> None:
        self.model = model

    @Inputs.data
    @check_sql_input
    def set_data(self, data: Table | None) -> None:
        self.rows = data

    def prepare_data(self) -> None:
        self._offer_choices()
        self._show((None, None))
        if self.model is not None and self.rows is not None:
            options = {setting: getattr(self, setting) for setting in _CHOICES}
            if self.check_share != "automatic":
                options["check_share"] = float(self.check_share)
            self.start_job(partial(_make, self.model, self.rows, **options), self._show)

    def _offer_choices(self) -> None:
        """A choice that the inputs lack stays chosen, so that the work stops with a message."""
        target = getattr(getattr(self.model, "domain", None), "class_var", None)
        domain = None if self.rows is None else self.rows.domain
        columns = [] if domain is None else [v.name for v in domain.metas + domain.attributes]
        offers = {"risk_of": getattr(target, "values", ()), "id_column": ["", *columns]}
        for setting, names in offers.items():
            chosen, box = getattr(self, setting), getattr(self.controls, setting)
            self._offered[setting] = offered = list(dict.fromkeys([None, *names, chosen]))
            set_names(box, [_AUTOMATIC, *(name or "(row number)" for name in offered[1:])])
            box.setCurrentIndex(offered.index(chosen))

    def _chosen(self, setting: str) -> None:
        box = getattr(self.controls, setting)
        setattr(self, setting, self._offered[setting][box.currentIndex()])
        self.handleNewSignals()

    def _show(self, result: tuple[Worklist | None, Table | None]) -> None:
        worklist, table = result
        self.data: Worklist | None = worklist
        is_ready = self.model is not None and self.rows is not None
        waiting = "" if is_ready else _NO_INPUT
        self.summary.setText(f"{worklist}\n\n{worklist.checking}" if worklist else waiting)
        self.warning_list.set_warnings(worklist.warnings if worklist else [])
        self.about.setPlainText("\n\n".join(map(": ".join, worklist.about if worklist else ())))
        frames = (worklist.undecided, worklist.decided) if worklist else (pd.DataFrame(),) * 2
        for tab, (title, frame) in enumerate(zip(("To decide", "Decided"), frames, strict=True)):
            shown = frame.drop(columns=[DECISION, OUTCOME], errors="ignore")
            self.tabs.widget(tab).set_columns(_columns(shown), len(frame))
            self.tabs.setTabText(tab, f"{title} ({len(frame):,})" if worklist else title)
        self.Outputs.undecided_data.send(table)
        self.data_changed()

    def file_writer(self) -> Writer:
        assert self.data is not None
        return self.data.save

    def send_report(self) -> None:
        if self.data is None:
            return
        warnings = [("Warning", text) for text in self.data.warnings]
        saved = [("File", self.stored_name)] if self.stored_name else []
        report_items(self, "", [*self.data.about, *warnings, *saved])
        if len(self.data.undecided):
            self.report_raw("To decide", self.undecided_view.html())
