from functools import partial

import pandas as pd
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.utils.sql import check_sql_input
from Orange.widgets.widget import Input, Output

from ..core.common.progress import Progress
from ..data.words import amount, counted
from ..worklists.returned import ReturnedLists, returned_lists
from . import DECISIONS, icon_path
from .base.opening import OWOpener
from .views.columns import ViewColumn, number_column, text_column
from .views.note import WarningList
from .views.table import TableView
from .views.text import report_items, tooltip

_NO_FILES = "Choose the worklists that people have filled in, or their folder."
_HELP = {
    "Outcomes": "The rows whose Outcome is filled in.",
    "Drawn": "The rows that were drawn at random for checking.",
    "Drawn with outcome": "An audit rests on these, so every drawn row should be followed up.",
    "List": "The list's own code, as on its sheet About.",
    "Model": "The fingerprint of the model that made the list.",
}


def _read(
    paths: list[str], training: Table | None, drawn_only: bool, progress: Progress
) -> tuple[ReturnedLists, Table | None]:
    returned = returned_lists(paths, progress)
    return returned, None if training is None else returned.added_to(training, drawn_only)


def _column(title: str, cells: pd.Series) -> ViewColumn:
    options = {"help": _HELP.get(title, ""), "short": title.replace(" outcome", "\noutcome")}
    if cells.dtype.kind == "i":
        return number_column(title, cells, amount, **options)
    return text_column(title, cells.tolist(), **options)


class OWReturnedWorklists(OWOpener):
    name = "Returned Worklists"
    description = "Reads filled-in worklists into one table, with the outcomes as its class."
    icon = icon_path("ReturnedWorklists")
    category = DECISIONS
    priority = 70
    window_size = 1060, 440
    keywords = "excel, xlsx, open, load, read, folder, outcomes, follow up, feedback, retrain"

    class Inputs:
        training = Input("Training Data", Table)

    class Outputs:
        data = Output("Data", Table, default=True)
        retraining_data = Output("Retraining Data", Table)

    file_filter, takes_many = "Worklists (*.xlsx *.xlsm)", True

    drawn_only = Setting(False)

    def __init__(self) -> None:
        super().__init__()
        self.training: Table | None = None
        self.returned: ReturnedLists | None = None
        gui.checkBox(
            gui.vBox(self.controlArea, "Retraining"),
            self,
            "drawn_only",
            "Add only the rows drawn for checking",
            callback=self.handleNewSignals,
            tooltip=tooltip(
                "They are a fair sample of all rows. Other outcomes may be known just because of "
                "the model's answer."
            ),
        )
        self.add_summary("Summary")
        self.warning_list, self.view = WarningList(), TableView(selectable=False, fits=True)
        self.mainArea.layout().addWidget(self.warning_list)
        self.mainArea.layout().addWidget(self.view)
        self.handleNewSignals()

    @Inputs.training
    @check_sql_input
    def set_training(self, training: Table | None) -> None:
        self.training = training

    def read(self) -> None:
        self.controls.drawn_only.setEnabled(self.training is not None)
        self._show((None, None))
        if self.paths:
            self.start_job(partial(_read, self.paths, self.training, self.drawn_only), self._show)

    def _show(self, result: tuple[ReturnedLists | None, Table | None]) -> None:
        self.returned, both = result
        overview = self.returned.overview if self.returned else pd.DataFrame()
        sentences = [str(self.returned)] if self.returned else [] if self.paths else [_NO_FILES]
        if both is not None:
            sentences.append(f"With the training data, {counted(len(both), 'row')} to retrain on.")
        self.summary.setText("\n\n".join(sentences))
        self.warning_list.set_warnings(self.job_notices if self.returned else [])
        self.view.set_columns([_column(*item) for item in overview.items()], len(overview))
        self.Outputs.data.send(self.returned.table if self.returned else None)
        self.Outputs.retraining_data.send(both)

    def send_report(self) -> None:
        if self.returned is None:
            return
        items = [("Read from", self.path_label.text()), ("Summary", self.summary.text())]
        if self.training is not None:
            added = "The rows drawn for checking" if self.drawn_only else "All rows with an outcome"
            items.append(("Added for retraining", added))
        report_items(self, "", [*items, *(("Warning", text) for text in self.job_notices)])
        self.report_raw("Worklists", self.view.html())
