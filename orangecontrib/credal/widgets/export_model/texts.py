"""The pages on which the user words an exported model."""

from functools import partial
from typing import Any

from AnyQt.QtCore import QModelIndex, Signal
from AnyQt.QtWidgets import QFormLayout, QHeaderView, QLineEdit, QPlainTextEdit, QTabWidget, QWidget

from ...additive.wording import BY_FEATURE, LONGEST_TEXT, Wording, text_for
from ...export.description import Description
from ...export.summary import names_of
from ..views.columns import ViewColumn, text_column
from ..views.controls import name_box, set_names, show_placeholders
from ..views.table import TableView
from ..views.text import tooltip

#: By key: its label, an example and its tooltip.
_LINES = {
    "title": ("Title:", "", "It heads every file. Without one, the model's name does."),
    "version": ("Version:", "Such as 1.0", "Your own name for this version of the model."),
}
_PARAGRAPHS = {
    "intended_use": (
        "Intended use:",
        "Who it is for, and for which decision",
        "Say also who it is not for.",
    ),
    "outcome": ("Outcome:", "What counts as the outcome, and by when", "The target's definition."),
}
_COLUMNS = {
    "labels": ("Label", "What a reader sees in place of the column's name."),
    "units": ("Unit", "The unit that the training data has, such as mg/dl. Nothing is converted."),
    "reasons": ("As a reason", "What is said where this feature counts against a case."),
}


class TextTabs(QTabWidget):
    """What was typed replaces a loaded model's own texts, and is kept for any later model."""

    changed = Signal()

    def __init__(self, typed: dict[str, Any]) -> None:
        """`typed` is kept up to date. Its keys are arguments of `export`."""
        super().__init__()
        self._typed = typed
        self._model: Description | None = None
        self.fields: dict[str, QLineEdit | QPlainTextEdit] = {}
        self.risk_box = name_box(self._risk_chosen)
        self.features = TableView(sortable=False, selectable=False, cuts_ends=True)
        self.features.horizontalHeader().setSectionResizeMode(QHeaderView.Stretch)
        self.addTab(self._form(), "Texts")
        self.addTab(self.features, "Features")
        show_placeholders(self)

    def _form(self) -> QWidget:
        page = QWidget()
        form = QFormLayout(page, fieldGrowthPolicy=QFormLayout.AllNonFixedFieldsGrow)
        for key, (label, example, hint) in (_LINES | _PARAGRAPHS).items():
            if key in _LINES:
                field = QLineEdit(maxLength=LONGEST_TEXT)
            else:
                field = QPlainTextEdit(tabChangesFocus=True)
                field.setMinimumHeight(3 * self.fontMetrics().height())
            field.setPlaceholderText(example)
            field.setToolTip(tooltip(hint))
            field.textChanged.connect(partial(self._text_typed, key))
            self.fields[key] = field
            form.addRow(label, field)
        self.risk_box.setToolTip(
            tooltip("The unwelcome class. Its risk is shown, and the reasons speak for it.")
        )
        form.addRow("Risk of:", self.risk_box)
        return page

    def set_model(self, model: Description | None) -> None:
        self.finish_typing()
        self._model = model
        texts = self._loaded_texts() | self.changes()
        for key, field in self.fields.items():
            field.blockSignals(True)
            (field.setText if key in _LINES else field.setPlainText)(texts.get(key, ""))
            field.blockSignals(False)
        self.fields["title"].setPlaceholderText(model["name"] if model else "")
        usual = model["usual_risk_of"] if model else ""
        set_names(self.risk_box, self._classes(), texts.get("risk_of", usual))
        names = [feature["column"] for feature in self._features()]
        columns = [text_column("Column", names), *map(self._column, BY_FEATURE)]
        self.features.set_columns(columns, len(names))

    def changes(self) -> dict[str, Any]:
        """Return what was typed, without the texts that are for another model's columns."""
        changes, columns = dict(self._typed), {feature["column"] for feature in self._features()}
        for key in BY_FEATURE:
            changes[key] = {x: text for x, text in changes.get(key, {}).items() if x in columns}
        if changes.get("risk_of") not in self._classes():
            changes.pop("risk_of", None)
        return changes

    def finish_typing(self) -> None:
        """On macOS a click on a button leaves a cell's text in its editor."""
        self.features.setCurrentIndex(QModelIndex())

    def _loaded_texts(self) -> Wording:
        return self._model["wording"] if self._model else {}

    def _classes(self) -> list[str]:
        return self._model["scored_classes"] if self._model else []

    def _features(self) -> list[Description]:
        features = self._model["features"] if self._model else []
        return list({feature["column"]: feature for feature in features}.values())

    def _column(self, key: str) -> ViewColumn:
        features, (title, hint) = self._features(), _COLUMNS[key]
        loaded = [text_for(self._loaded_texts(), key, names_of(x)) for x in features]

        def text(row: int) -> str:
            return self._typed.get(key, {}).get(features[row]["column"], loaded[row])

        def typed(row: int, text: str) -> None:
            self._change(key, self._typed.get(key, {}) | {features[row]["column"]: text.strip()})

        return ViewColumn(title, text, help=hint, typed=typed)

    def _text_typed(self, key: str, *_: object) -> None:
        field = self.fields[key]
        self._change(key, field.text() if key in _LINES else field.toPlainText())

    def _risk_chosen(self) -> None:
        self._change("risk_of", self.risk_box.currentText())

    def _change(self, key: str, value: object) -> None:
        self._typed[key] = value
        self.changed.emit()
