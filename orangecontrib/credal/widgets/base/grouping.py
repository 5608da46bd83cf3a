"""The choice of a group, a time and the columns to keep, for widgets that learn or test."""

from collections.abc import Callable
from functools import partial
from typing import Any

from AnyQt.QtCore import QEvent, QObject, Qt
from AnyQt.QtWidgets import QComboBox, QFormLayout, QLabel, QStyledItemDelegate
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting

from ...data.words import listed
from ..views.controls import name_box, set_names
from ..views.text import tooltip

_AUTOMATIC, _NONE = "(automatic)", "(none)"


class _NoStepping(QObject):
    """On a closed box, the wheel or a key would tick a name that the user cannot see."""

    def eventFilter(self, box: QComboBox, event: Any) -> bool:
        steps = Qt.Key_Up, Qt.Key_Down, Qt.Key_PageUp, Qt.Key_PageDown, Qt.Key_End, Qt.Key_Right
        if event.type() == QEvent.KeyPress and (event.key() in steps or event.text().isalnum()):
            box.showPopup()
            return True
        return bool(event.type() == QEvent.Wheel)


class GroupChoice:
    """A chosen column that the data lacks stays chosen, so that the work stops with a message."""

    #: A column's name, "" for automatic, or False for none.
    group_column = Setting("", schema_only=True)
    time_column = Setting("", schema_only=True)
    kept_columns = Setting([], schema_only=True)

    #: By setting: the label and the tooltip.
    COLUMN_CHOICES = {
        "group_column": (
            "Group:",
            "Rows with the same value here, such as one patient's visits, are never split between "
            "learning and testing. The column is not used as a feature. Automatic takes a column "
            "that looks like a case's id, if there is one.",
        ),
        "time_column": (
            "Time:",
            "Rows are tested only by a model of earlier ones, as in real use. "
            "The column is not used as a feature.",
        ),
        "kept_columns": (
            "Keep:",
            "A ticked feature is learned from even if it looks like an id, a row's number or a "
            "date. Tick the target to keep classes such as 'Yes' and 'yes' apart.",
        ),
    }

    #: The settings whose column is found automatically, unless one is chosen or none.
    AUTOMATIC_COLUMNS: tuple[str, ...] = ("group_column",)

    controlArea: Any
    controls: Any

    def add_group_choice(self, changed: Callable[[], object], title: str = "Columns") -> None:
        form = QFormLayout(fieldGrowthPolicy=QFormLayout.AllNonFixedFieldsGrow)
        gui.widgetBox(self.controlArea, title, orientation=form)
        for setting, (text, hint) in self.COLUMN_CHOICES.items():
            box, label = name_box(partial(self._column_chosen, setting, changed)), QLabel(text)
            for part in (label, box):
                part.setToolTip(tooltip(hint))
            if setting == "kept_columns":
                # Most styles' own delegates draw no ticks.
                box.setItemDelegate(QStyledItemDelegate(box))
                box.installEventFilter(_NoStepping(box))
            form.addRow(label, box)
            setattr(self.controls, setting, box)
        self.offer_columns(None)

    def offer_columns(self, data: Table | None) -> None:
        columns = () if data is None else data.domain.metas + data.domain.attributes
        # Dates come first among the times. Text and categories may spell one too.
        by_type = sorted(columns, key=lambda v: (not v.is_time, not v.is_continuous))
        for setting in self.COLUMN_CHOICES:
            if setting == "kept_columns":
                self._offer_to_keep([] if data is None else [v.name for v in data.domain.variables])
                continue
            offered = by_type if setting == "time_column" else columns
            chosen, box = getattr(self, setting), getattr(self.controls, setting)
            names = list(filter(None, dict.fromkeys([*(v.name for v in offered), chosen])))
            others = self._without_a_column(setting)
            set_names(box, [*others.values(), *names])
            box.setCurrentIndex([*others, *names].index(chosen))

    def _offer_to_keep(self, names: list[str]) -> None:
        """The first line lists the ticked names, and is the one that the closed box shows."""
        box, names = self.controls.kept_columns, list(dict.fromkeys([*names, *self.kept_columns]))
        set_names(box, [listed(self.kept_columns) or _NONE, *names])
        box.setCurrentIndex(0)
        for index, name in enumerate(names, start=1):
            state = Qt.Checked if name in self.kept_columns else Qt.Unchecked
            box.setItemData(index, state, Qt.CheckStateRole)

    def _column_chosen(self, setting: str, changed: Callable[[], object]) -> None:
        box = getattr(self.controls, setting)
        name, index = box.currentText(), box.currentIndex()
        others = self._without_a_column(setting)
        if setting != "kept_columns":
            setattr(self, setting, list(others)[index] if index < len(others) else name)
        elif index:
            kept = [x for x in self.kept_columns if x != name]
            self.kept_columns = kept if name in self.kept_columns else [*kept, name]
            self._offer_to_keep([box.itemText(n) for n in range(1, box.count())])
        changed()

    @property
    def grouping(self) -> dict[str, Any]:
        """Those of the arguments `group`, `time` and `keep` that the widget offers."""
        arguments = {
            "group_column": ("group", None if self.group_column == "" else self.group_column),
            "time_column": ("time", None if self.time_column == "" else self.time_column),
            "kept_columns": ("keep", list(self.kept_columns)),
        }
        return dict(arguments[setting] for setting in arguments if setting in self.COLUMN_CHOICES)

    def describe_grouping(self) -> list[tuple[str, str]]:
        group = "None" if self.group_column is False else self.group_column or "Automatic"
        items = (
            ("Group", group),
            ("Time", self.time_column),
            ("Keep", listed(self.kept_columns, 50)),
        )
        return [(label, text) for label, text in items if text]

    def _without_a_column(self, setting: str) -> dict[Any, str]:
        """Return the choices that name no column: what is saved, and what is shown."""
        is_automatic = setting in self.AUTOMATIC_COLUMNS
        return {"": _AUTOMATIC, False: _NONE} if is_automatic else {"": _NONE}
