"""Lets the user pick the column to predict, where the data has no categorical target."""

from collections.abc import Callable
from typing import Any

from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting

from ...data.targets import class_names, possible_targets, with_target
from ..views.controls import name_box, set_names
from ..views.text import tooltip

_CHOOSE = "(choose a column)"


class TargetChoice:
    target_column = Setting("", schema_only=True)
    #: Whether the data has columns to choose from, and none is chosen yet.
    lacks_target = False

    controlArea: Any
    controls: Any

    def add_target_choice(self, changed: Callable[[Table | None], object]) -> None:
        """`changed` is given the data again, as it came."""

        def chosen() -> None:
            self.target_column = box.currentText() if box.currentIndex() else ""
            changed(self._given)

        self._given: Table | None = None
        self.controls.target_column = box = name_box(chosen)
        box.setToolTip(tooltip("The data has no categorical target. Choose the column to predict."))
        self._target_box = gui.vBox(self.controlArea, "Target")
        self._target_box.layout().addWidget(box)

    def with_chosen_target(self, data: Table | None) -> Table | None:
        names = [] if data is None or class_names(data) else possible_targets(data.domain)
        set_names(self.controls.target_column, [_CHOOSE, *names], self.target_column)
        self._target_box.setVisible(bool(names))
        self._given, is_chosen = data, self.target_column in names
        self.lacks_target = bool(names) and not is_chosen
        return with_target(data, self.target_column) if is_chosen else data
