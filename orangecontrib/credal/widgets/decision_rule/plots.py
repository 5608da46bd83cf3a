"""The pictures of Decision Rule: what the aim buys and costs, and whether the risks hold."""

from html import escape
from math import ceil
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyqtgraph as pg
from AnyQt.QtCore import QEvent, Qt
from AnyQt.QtGui import QColor, QPalette

from ...data.words import amount, percent
from ...deciding.assessment import Assessment
from ...deciding.charts import calibration_chart
from ...deciding.figures import Figures
from ..views import painting
from ..views.charts import draw_chart
from ..views.text import shortened

_UNDECIDED = QColor("#b8c0c6")


class Pictured(NamedTuple):
    assessment: Assessment
    tradeoff: pd.DataFrame
    figures: Figures
    #: The error limit, if that is the aim.
    limit: float | None


class DecisionPlots(pg.GraphicsLayoutWidget):
    def __init__(self) -> None:
        self._shown: Pictured | None = None
        super().__init__()
        self.setAntialiasing(True)
        self.ci.setContentsMargins(8, 4, 16, 4)
        self.ci.setSpacing(0)
        line = self.fontMetrics().height()
        self._outcomes = self.addPlot(0, 0, colspan=2, enableMenu=False)
        self._outcomes.setFixedHeight(6 * line)
        self._outcomes.hideAxis("bottom")
        self._tradeoff, self._calibration = (self.addPlot(2, c, enableMenu=False) for c in (0, 1))
        self._keys = [
            self._add_keys(self._outcomes, (1, 0, 1, 2), 3, 2.6 * line),
            self._add_keys(self._tradeoff, (3, 0), 2, 4.3 * line),
            self._add_keys(self._calibration, (3, 1), 1, 4.3 * line),
        ]
        for plot in self._plots:
            plot.hideButtons()
            plot.setMouseEnabled(False, False)
        self.ci.layout.setRowStretchFactor(2, 1)
        # Axes widen when first painted, and a view that is resized while it paints stays cut off.
        self.ci.geometryChanged.connect(self._keep_wide_enough, Qt.QueuedConnection)
        self.show_model(None)

    def _add_keys(
        self, plot: pg.PlotItem, cell: tuple[int, ...], n_columns: int, height: float
    ) -> pg.LegendItem:
        """A legend goes under its plot: inside, its marks would be taken for data."""
        room = pg.GraphicsWidget()
        room.setFixedHeight(height)
        self.addItem(room, *cell)
        plot.legend = keys = pg.LegendItem(colCount=n_columns, verSpacing=-4)
        keys.setParentItem(room)
        keys.anchor((0.5, 0), (0.5, 0), (15, -4))
        return keys

    @property
    def _plots(self) -> tuple[pg.PlotItem, ...]:
        return self._outcomes, self._tradeoff, self._calibration

    def changeEvent(self, event: Any) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.PaletteChange and hasattr(self, "_keys"):
            self.show_model(self._shown)

    def show_model(self, shown: Pictured | None) -> None:
        self._shown, self._ink = shown, self.palette().color(QPalette.Text)
        self.setBackground(self.palette().color(QPalette.Base))
        for plot, keys in zip(self._plots, self._keys, strict=True):
            plot.clear()
            plot.setVisible(shown is not None)
            keys.setLabelTextColor(self._ink)
        if shown is not None:
            self._draw_outcomes(shown.assessment)
            self._draw_tradeoff(shown)
            self._draw_calibration(shown.figures)

    def _keep_wide_enough(self) -> None:
        """Titles do not shrink, so a narrower view would cut off the right side, in reports too."""
        self.setMinimumWidth(ceil(self.ci.effectiveSizeHint(Qt.MinimumSize).width()))

    def _label(self, plot: pg.PlotItem, title: str, left: str = "", bottom: str = "") -> None:
        plot.setTitle(title, color=self._ink, bold=True, size=f"{self.font().pointSize()}pt")
        for side, text in (("left", left), ("bottom", bottom)):
            axis = plot.getAxis(side)
            axis.setPen(painting.GREY if text else None)
            axis.setTextPen(self._ink)
            axis.setLabel(text or None, color=self._ink.name())
        plot.showGrid(x=bool(bottom), y=bool(left), alpha=0.12)

    def _draw_outcomes(self, found: Assessment) -> None:
        plot, rows = self._outcomes, found.rows
        self._label(
            plot, f"What the aim buys and costs, on {amount(rows)} rows that the model did not see"
        )
        plot.getAxis("left").setTicks([[(1, "Always answer"), (0, "With this rule")]])
        parts = {
            "decided, right": (
                painting.BLUE,
                found.decided - found.wrong,
                rows - found.wrong_if_forced,
            ),
            "undecided": (_UNDECIDED, rows - found.decided, 0),
            "decided, wrong": (painting.RED, found.wrong, found.wrong_if_forced),
        }
        left = np.zeros(2)
        for name, (colour, *counts) in parts.items():
            shares = np.array(counts) / rows
            bars = pg.BarGraphItem(
                x0=left,
                width=shares,
                y=[0, 1],
                height=0.8,
                brush=colour,
                pen=pg.mkPen(None),
                name=name,
            )
            plot.addItem(bars)
            for y, count in enumerate(counts):
                if count and (shares[y] > 0.14 or name == "decided, wrong"):
                    self._bar_label(
                        f"{amount(count)} ({percent(shares[y], 0)})", left[y], shares[y], y, colour
                    )
            left = left + shares
        plot.setRange(xRange=(0, 1.15), yRange=(-0.5, 1.5), padding=0)

    def _bar_label(self, text: str, left: float, width: float, y: int, colour: QColor) -> None:
        """The wrong rows' bar is last and often thin, so its number may stand after it."""
        is_inside = width > 0.14
        ink = painting.text_colour_on(colour) if is_inside else self._ink
        label = pg.TextItem(text, ink, anchor=(0.5 if is_inside else 0, 0.5))
        label.setPos(left + width / 2 if is_inside else 1, y)
        self._outcomes.addItem(label)

    def _draw_tradeoff(self, shown: Pictured) -> None:
        plot, found, curve = self._tradeoff, shown.assessment, shown.tradeoff
        self._label(
            plot,
            "Errors, as more rows are decided",
            "Wrong (%)",
            "Rows decided, surest first (%)",
        )
        x, error, most = (
            100 * curve[c].to_numpy() for c in ("determinacy", "error", "error_upper")
        )
        plot.plot(x, error, pen=pg.mkPen(painting.RED, width=2), name="seen")
        plot.plot(x, most, pen=pg.mkPen(painting.RED, style=Qt.DashLine), name="upper estimate")
        heights = [*most[-1:], 1]
        if shown.limit is not None:
            heights.append(100 * shown.limit)
            plot.plot(
                [0, 100],
                heights[-1:] * 2,
                pen=pg.mkPen(self._ink, style=Qt.DotLine),
                name="your limit",
            )
        if found.decided:
            heights.append(100 * found.wrong / found.decided)
            mark = {
                "size": 13,
                "brush": painting.BLUE,
                "pen": pg.mkPen(self._ink),
                "name": "this rule",
            }
            plot.addItem(
                pg.ScatterPlotItem([100 * found.decided / found.rows], heights[-1:], **mark)
            )
        plot.setRange(xRange=(0, 100), yRange=(0, min(1.7 * max(heights), 100)), padding=0.03)

    def _draw_calibration(self, figures: Figures) -> None:
        title = f"Does the risk of '{escape(shortened(figures.risk_of, 14))}' hold?"
        self._label(self._calibration, title, "Observed (%)", "Predicted risk (%)")
        if figures._has_curves:
            draw_chart(self._calibration, calibration_chart(figures), self._ink)
