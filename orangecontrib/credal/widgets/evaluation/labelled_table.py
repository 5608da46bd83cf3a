"""A table whose first column stays in view."""

from collections.abc import Sequence

from AnyQt.QtGui import QStandardItem, QStandardItemModel

from ..views.columns import ViewColumn
from ..views.table import TableView
from ..views.text import shortened, tooltip


class LabelledTableView(TableView):
    """Shows the first column as the rows' headers, which do not scroll sideways. It is unsorted."""

    def __init__(self) -> None:
        super().__init__(sortable=False)
        self._labels = QStandardItemModel(self)
        self.verticalHeader().setModel(self._labels)
        self.verticalHeader().show()

    def set_columns(self, columns: Sequence[ViewColumn], n_rows: int) -> None:
        self._labels.clear()
        super().set_columns(columns, n_rows)
        for row in range(n_rows):
            label = QStandardItem(shortened(columns[0].text(row)))
            label.setToolTip(tooltip(f"{columns[0].title}: {columns[0].text(row)}"))
            self._labels.setVerticalHeaderItem(row, label)
        if columns:
            self.hideColumn(0)
        self.updateGeometries()
