from pathlib import Path
from typing import Any

from AnyQt.QtWidgets import QFormLayout
from Orange.base import Model
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.utils.sql import check_sql_input
from Orange.widgets.widget import Input

from ...additive.wording import reworded
from ...data.typed import whole_number
from ...export.description import Description, describe, worded
from ...export.formats import REPORT, USUAL_PAGE, USUAL_TABLE, write
from ...export.report_findings import Study
from ...export.spreadsheet import MOST_FORMULA_ROWS
from ...export.sql import DIALECTS, USUAL_DIALECT, databases_of
from ...export.summary import facts, feature_texts, title_of
from .. import DECISIONS, icon_path
from ..base.save_queue import Writer
from ..base.saving import OWSaver
from ..views.controls import choice_box, name_box, set_names
from ..views.note import Note
from ..views.number_box import number_box
from ..views.text import report_items, tooltip
from .texts import TextTabs

_NO_INPUT = "Connect the Model of Credal Additive Model, or of a Decision Rule that is built on it."
#: The formats that share the card's extension, and their `page`.
_OTHER_PAGES = {
    "Calculator for a phone (*.html)": "calculator",
    "Validation report (*.html)": REPORT,
}
_FORMATS = (
    "Card to print (*.html)",
    *_OTHER_PAGES,
    "Excel workbook with formulas (*.xlsx)",
    "SQL query (*.sql)",
    "Numbers for a program (*.json)",
)
#: By setting: the extension or page that it is for, its label and its tooltip.
_OPTIONS = {
    "rows": (
        ".xlsx",
        "Rows:",
        "How many rows the workbook can answer at once. Automatic is 1,000, or fewer for a large "
        "model.",
    ),
    "dialect": (".sql", "Database:", "The database that will run the query. Their SQL differs."),
    "schema": (".sql", "Schema:", "The schema that holds the table. It may be left empty."),
    "table": (".sql", "Table:", "The table or view that holds the new rows. Type no quotes."),
    "by_column": (REPORT, "Compare by:", "The report compares this column's values as subgroups."),
}


class OWExportModel(OWSaver):
    name = "Export Model"
    description = "Saves an additive model as a card, a calculator, a workbook, SQL or a report."
    icon = icon_path("ExportModel")
    category = DECISIONS
    priority = 50
    window_size = 580, 600
    replaces = ["orangecontrib.credal.widgets.owexportmodel.OWExportModel"]
    keywords = (
        "save, deploy, sql, database, excel, json, html, print, scorecard, card, calculator, "
        "validation report, tripod"
    )

    class Inputs:
        model = Input("Model", Model, default=True)
        validation = Input("Validation Data", Table)
        rival = Input("Rival", Model)

    resizing_enabled = True
    filters = list(_FORMATS)

    dialect = Setting(USUAL_DIALECT, schema_only=True)
    table = Setting(USUAL_TABLE, schema_only=True)
    schema = Setting("", schema_only=True)
    #: 0 leaves the number to the library.
    rows = Setting(0, schema_only=True)
    by_column = Setting("", schema_only=True)
    #: What the user typed, under the names of `export`'s arguments.
    wording: dict[str, Any] = Setting({}, schema_only=True)

    def __init__(self) -> None:
        super().__init__(start_row=1)
        self.model: Model | None = None
        self.validation: Table | None = None
        self.rival: Model | None = None
        self.controls.auto_save.setText("Autosave when receiving a new model")
        self._add_controls()
        self.texts, self.summary = TextTabs(self.wording), Note()
        self.texts.insertTab(0, self.summary, "Summary")
        self.texts.setCurrentIndex(0)
        self.texts.changed.connect(self._texts_changed)
        self.controlArea.layout().addWidget(self.texts, 1)
        self.handleNewSignals()

    def _add_controls(self) -> None:
        self.form = QFormLayout(fieldGrowthPolicy=QFormLayout.AllNonFixedFieldsGrow)
        self.grid.addLayout(self.form, 0, 0, 1, 2)
        labels = {kind: kind.replace("*", "") for kind in _FORMATS}
        if self.filter not in labels:
            self.filter = _FORMATS[0]
        self.form.addRow("Format:", choice_box(self, "filter", labels, self._format_chosen))
        number_box(
            self, "rows", 100, entry=whole_number(0, MOST_FORMULA_ROWS), zero_text="Automatic"
        )
        databases = {key: databases_of(dialect) for key, dialect in DIALECTS.items()}
        choice_box(self, "dialect", databases, self._clear_outcome)
        gui.lineEdit(None, self, "schema")
        gui.lineEdit(None, self, "table")
        self.controls.by_column = name_box(self._column_chosen)
        for setting, (_, label, hint) in _OPTIONS.items():
            getattr(self.controls, setting).setToolTip(tooltip(hint))
            self.form.addRow(label, getattr(self.controls, setting))
        self.connect_control("filter", self._enable_options)
        self._enable_options(self.filter)

    def _enable_options(self, kind: str) -> None:
        for setting, (wanted, *_) in _OPTIONS.items():
            control = getattr(self.controls, setting)
            for part in (control, self.form.labelForField(control)):
                part.setEnabled(
                    wanted in (self._extension_from_filter(kind), _OTHER_PAGES.get(kind))
                )

    def _format_chosen(self) -> None:
        """The file takes the format's extension, and a page's name lest it replace the card."""
        if self.stored_name:
            stem, page = Path(self.stored_name).stem, _OTHER_PAGES.get(self.filter)
            for other in _OTHER_PAGES.values():
                stem = stem.removesuffix(f"-{other}")
            stem += f"-{page}" if page else ""
            self.stored_name = stem + self._extension_from_filter(self.filter)
        self._label_save_button()
        self._clear_outcome()

    @Inputs.model
    def set_model(self, model: Model | None) -> None:
        self.model = model

    @Inputs.validation
    @check_sql_input
    def set_validation(self, data: Table | None) -> None:
        self.validation = data

    @Inputs.rival
    def set_rival(self, rival: Model | None) -> None:
        self.rival = rival

    def _offer_columns(self) -> None:
        """A chosen column that both tables lack stays chosen, so that saving says so."""
        tables = self.validation, getattr(self.model, "original_data", None)
        domains = (table.domain for table in tables if isinstance(table, Table))
        names = (v.name for domain in domains for v in domain.attributes + domain.metas)
        offered = dict.fromkeys(filter(None, ["(none)", *names, self.by_column]))
        set_names(self.controls.by_column, offered, self.by_column)
        self._enable_options(self.filter)

    def _column_chosen(self) -> None:
        box = self.controls.by_column
        self.by_column = box.currentText() if box.currentIndex() else ""
        self._clear_outcome()

    def prepare_data(self) -> None:
        self._offer_columns()
        self._show(None)
        if (model := self.model) is not None:
            self.start_job(lambda _: describe(model), self._show, changes_outputs=False)

    def _show(self, description: Description | None) -> None:
        self.data: Description | None = description
        self.texts.set_model(description)
        self._show_summary()
        self.data_changed()

    def _texts_changed(self) -> None:
        self._clear_outcome()
        self._show_summary()

    def _show_summary(self) -> None:
        text = "\n\n".join(map(": ".join, self._facts()))
        self.summary.setText(_NO_INPUT if self.model is None else text)

    def _facts(self) -> list[tuple[str, str]]:
        if self.data is None:
            return []
        try:  # no checksum is needed here, which for a large model would slow the typing
            model = self.data | {"wording": reworded(self.data["wording"], self.texts.changes())}
        except ValueError as error:
            return [("Texts", str(error))]
        return [("Title", title_of(model)), *facts(model), *feature_texts(model).items()]

    def save_file(self) -> None:
        self.controls.rows.interpretText()  # on macOS a click on a button leaves it in the field
        super().save_file()

    def file_writer(self) -> Writer:
        assert self.data is not None
        self.texts.finish_typing()
        description, changes, rows = self.data, self.texts.changes(), self.rows or None
        table = [*filter(None, [self.schema.strip()]), self.table.strip()]
        page, dialect = _OTHER_PAGES.get(self.filter, USUAL_PAGE), self.dialect
        study = Study(self.model, self.validation, self.rival, self.by_column or None)
        return lambda path, progress: write(
            worded(description, changes),
            path,
            table,
            rows,
            progress,
            page=page,
            dialect=dialect,
            study=study,
        )

    def send_report(self) -> None:
        if self.data is not None:
            saved = [("File", self.stored_name)] if self.stored_name else []
            report_items(self, "", [*self._facts(), *saved])
