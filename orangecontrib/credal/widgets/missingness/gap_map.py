"""A map of where a table's gaps lie: a line per feature, with the rows from left to right."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from AnyQt.QtCore import QRectF, Qt
from AnyQt.QtGui import QImage, QPen, QPixmap, QTransform

from ...core.common.arrays import Floats
from ..views import painting
from ..views.scene import SceneView
from ..views.text import shortened, tooltip


class GapMapView(SceneView):
    def __init__(self) -> None:
        self._shares: Floats = np.zeros((0, 0))
        self._names: Sequence[str] = ()
        self._n_rows = 0
        super().__init__()
        self.setAlignment(Qt.AlignLeft | Qt.AlignTop)

    def set_map(self, shares: Floats, names: Sequence[str], n_rows: int) -> None:
        """Show `gap_map`'s bands × features. Features with no gaps are left out."""
        shown = np.flatnonzero(shares.sum(axis=0) > 0)
        self._shares, self._names, self._n_rows = shares.T[shown], [names[j] for j in shown], n_rows
        self.redraw()

    def resizeEvent(self, event: Any) -> None:
        super().resizeEvent(event)
        self.redraw()

    def draw(self) -> None:
        if not self._names:
            self.add_text("This table has no gaps." if self._n_rows else "", 0, 0)
            return
        metrics, line = self.fontMetrics(), self.fontMetrics().height() + 2
        left = max(metrics.horizontalAdvance(shortened(name)) for name in self._names) + 10
        area = QRectF(left, line, max(self.width() - left - 50, 200), line * len(self._names))
        self.add_text("Gaps from row 1", left, line / 2 - 2)
        last = f"to row {self._n_rows:,}"
        self.add_text(last, area.right() - metrics.horizontalAdvance(last), line / 2 - 2)
        for place, name in enumerate(self._names):
            stripe = QRectF(left, area.top() + place * line, area.width(), line)
            self.scene().addRect(
                stripe, QPen(Qt.NoPen), painting.faded(painting.GREY, 0.1 + 0.08 * (place % 2))
            )
            self.add_text(shortened(name), 0, stripe.center().y()).setToolTip(tooltip(name))

        # Even one gap in a band of thousands of rows must show.
        pixels = np.empty((*self._shares.shape, 4), dtype=np.uint8)
        pixels[..., :3] = painting.RED.getRgb()[:3]
        pixels[..., 3] = np.where(self._shares > 0, 70 + 185 * self._shares, 0)
        height, width = self._shares.shape
        image = QImage(pixels.tobytes(), width, height, 4 * width, QImage.Format_RGBA8888).copy()
        item = self.scene().addPixmap(QPixmap.fromImage(image))
        item.setTransform(QTransform.fromScale(area.width() / width, line))
        item.setPos(area.topLeft())
