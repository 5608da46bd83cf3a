"""Lets the user trust a feature's blanks, beside what they say and what doubting them costs."""

from collections.abc import Sequence

import pandas as pd
from AnyQt.QtCore import Qt, Signal
from AnyQt.QtWidgets import QHeaderView, QSizePolicy, QTreeWidget, QTreeWidgetItem

from ...additive.constraints import TRUSTED_GAPS
from ...data.words import DASH
from ..views.controls import show_check_boxes
from ..views.text import tooltip

_COLUMNS = {
    "Trust": TRUSTED_GAPS.help,
    "Blank rows": "The training rows that are blank in this feature.",
    "A blank speaks for": "The class that a blank makes more probable than an average value does, "
    "and by what factor in the odds. Where a value is merely not in yet, that is misleading.",
    "Cost of doubt": "The training rows that only trusting this feature's blanks would decide.",
}


class BlankList(QTreeWidget):
    """A trusted name stays listed when the data lacks it, so that it can be unticked."""

    #: The names that are trusted now.
    changed = Signal(object)

    def __init__(self) -> None:
        super().__init__(rootIsDecorated=False, selectionMode=QTreeWidget.NoSelection)
        self._trusted: list[str] = []
        self.setTextElideMode(Qt.ElideMiddle)
        self.setSizePolicy(QSizePolicy.Expanding, QSizePolicy.Ignored)
        show_check_boxes(self)
        self.setHeaderLabels(list(_COLUMNS))
        self.header().setStretchLastSection(False)
        for column, hint in enumerate(_COLUMNS.values()):
            self.headerItem().setToolTip(column, tooltip(hint))
            mode = QHeaderView.ResizeToContents if column % 2 else QHeaderView.Stretch
            self.header().setSectionResizeMode(column, mode)
        self.itemChanged.connect(self._ticked)
        self.show_blanks(None)

    def show_trusted(self, trusted: Sequence[str]) -> None:
        if list(trusted) != self._trusted:
            self._trusted = list(trusted)
            self.show_blanks(self._blanks)

    def show_blanks(self, blanks: pd.DataFrame | None) -> None:
        """`blanks` is what `AdditiveModel.blanks` gives."""
        self._blanks = blanks
        lines = {
            name: [
                f"{line['training_rows']:,}",
                f"× {line['odds']:,.{int(line['odds'] < 10)}f} for '{line['speaks_for']}'",
                f"{line['undecided']:,} undecided",
            ]
            for name, line in (() if blanks is None else blanks.iterrows())
        }
        lines |= {name: [DASH] * 3 for name in self._trusted if name not in lines}
        self.clear()
        for name, cells in lines.items():
            item = QTreeWidgetItem([name, *cells])
            item.setCheckState(0, Qt.Checked if name in self._trusted else Qt.Unchecked)
            for column in (0, 2):
                item.setToolTip(column, tooltip(item.text(column)))
                item.setTextAlignment(column + 1, Qt.AlignCenter)
            self.addTopLevelItem(item)

    def _ticked(self, item: QTreeWidgetItem) -> None:
        self._trusted = [name for name in self._trusted if name != item.text(0)]
        self._trusted += [item.text(0)] * (item.checkState(0) == Qt.Checked)
        self.changed.emit(list(self._trusted))
