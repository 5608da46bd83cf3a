"""The choice of a group column and a time column, for the widgets that split or audit rows."""

from collections.abc import Callable
from functools import partial
from typing import Any

from AnyQt.QtWidgets import QFormLayout, QLabel
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting

from ..views.controls import name_box, set_names
from ..views.text import tooltip

_NONE = "(none)"


class GroupChoice:
    """A chosen column that the data lacks stays chosen, so that the work stops with a message."""

    group_column = Setting("", schema_only=True)
    time_column = Setting("", schema_only=True)

    #: By setting: the label and the tooltip.
    COLUMN_CHOICES = {
        "group_column": (
            "Group:",
            "Rows with the same value here, such as one patient's visits, are never split between "
            "learning and testing. The column is not used as a feature.",
        ),
        "time_column": (
            "Time:",
            "Rows are tested only by a model of earlier ones, as in real use. "
            "The column is not used as a feature.",
        ),
    }

    controlArea: Any
    controls: Any

    def add_group_choice(
        self, changed: Callable[[], object], title: str = "Rows that belong together"
    ) -> None:
        form = QFormLayout(fieldGrowthPolicy=QFormLayout.AllNonFixedFieldsGrow)
        gui.widgetBox(self.controlArea, title, orientation=form)
        for setting, (text, hint) in self.COLUMN_CHOICES.items():
            box, label = name_box(partial(self._column_chosen, setting, changed)), QLabel(text)
            for part in (label, box):
                part.setToolTip(tooltip(hint))
            form.addRow(label, box)
            setattr(self.controls, setting, box)
        self.offer_columns(None)

    def offer_columns(self, data: Table | None) -> None:
        columns = () if data is None else data.domain.metas + data.domain.attributes
        # Dates come first among the times. Text and categories may spell one too.
        by_type = sorted(columns, key=lambda v: (not v.is_time, not v.is_continuous))
        for setting in self.COLUMN_CHOICES:
            offered = by_type if setting == "time_column" else columns
            chosen, box = getattr(self, setting), getattr(self.controls, setting)
            names = list(filter(None, dict.fromkeys([*(v.name for v in offered), chosen])))
            set_names(box, [_NONE, *names])
            box.setCurrentIndex(names.index(chosen) + 1 if chosen else 0)

    def _column_chosen(self, setting: str, changed: Callable[[], object]) -> None:
        box = getattr(self.controls, setting)
        setattr(self, setting, box.currentText() if box.currentIndex() else "")
        changed()

    @property
    def grouping(self) -> dict[str, Any]:
        """The arguments `group` and `time`."""
        return {"group": self.group_column or None, "time": self.time_column or None}

    def describe_grouping(self) -> list[tuple[str, str]]:
        return [(role.title(), name) for role, name in self.grouping.items() if name]
