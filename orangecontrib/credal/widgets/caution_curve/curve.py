"""The plot of Caution Curve."""

from html import escape
from typing import Any

import numpy as np
import pandas as pd
import pyqtgraph as pg
from AnyQt.QtCore import QEvent, Qt, Signal
from AnyQt.QtGui import QColor, QPalette
from AnyQt.QtWidgets import QGraphicsPathItem
from Orange.widgets.visualize.utils.plotutils import PlotWidget

from ...abstaining import AbstainingLearner
from ...data.words import amount, percent
from ...evaluation.caution import CautionCurve
from ..views import painting
from ..views.scores import interval_text
from ..views.text import shortened, tooltip

# Seven colours and six symbols tell 42 learners apart.
_SYMBOLS = ("o", "s", "t", "d", "p", "h")
_ON_LIGHT = ("#0b62a8", "#c8400f", "#0a7d55", "#9b3f9b", "#8a6500", "#44505a", "#c2185b")
_ON_DARK = ("#62b4f5", "#ff9463", "#4fd1a1", "#dd9be0", "#f0c93d", "#c3ccd4", "#ff8fb3")
#: A band is drawn in full down to this far below the lowest point, in percentage points.
_BAND_ROOM = 8
_MOST_TICKS = 12


def point_text(curve: CautionCurve, index: int) -> str:
    point, name = curve.points.loc[index], shortened(curve.points.loc[index, "learner"])
    if parameter := curve.parameters.get(point["parameter"]):
        name += f", {parameter.symbol or parameter.name} = {point['value']:g}"
    counts = f"{amount(point['decided'])} of {amount(point['rows'])} rows decided"
    sentences = [f"{name}: {counts} ({percent(point['determinacy'])})."]
    if point["decided"]:
        interval = interval_text(point["single_accuracy_lower"], point["single_accuracy_upper"])
        sentences.append(
            f"{amount(point['wrong'])} of them wrong, so {percent(point['single_accuracy'])} right "
            f"(95% interval {interval})."
        )
    return " ".join([*sentences, f"u65 {percent(point['u65'])}."])


def line_colours(n: int, background: QColor) -> list[QColor]:
    """Return colours with a contrast of 3 to 1 or more on a light or a dark background."""
    is_dark = background.lightness() < 128
    colours = [QColor(name) for name in (_ON_DARK if is_dark else _ON_LIGHT)]
    return [colours[index % len(colours)] for index in range(n)]


class CurvePlot(PlotWidget):
    #: The index of the point that was clicked.
    clicked = Signal(int)

    def __init__(self) -> None:
        self._shown: tuple[Any, ...] = ()
        super().__init__(enableMenu=False)
        self.plotItem.hideButtons()
        self.plotItem.setMouseEnabled(False, False)
        self.plotItem.showGrid(x=True, y=True, alpha=0.15)
        self.plotItem.setContentsMargins(6, 12, 16, 6)
        self.legend = self.plotItem.addLegend()
        self.scatters: list[pg.ScatterPlotItem] = []
        self.bands: list[QGraphicsPathItem] = []

    def changeEvent(self, event: Any) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.PaletteChange and self._shown:
            self.show_curve(*self._shown)

    def show_curve(
        self,
        curve: CautionCurve | None,
        score: str,
        parameter: str,
        chosen: int | None,
        aim: float | None,
    ) -> None:
        """Plot "single_accuracy" against determinacy, or another score against one parameter."""
        self._shown, self.scatters, self.bands = (curve, score, parameter, chosen, aim), [], []
        self.plotItem.clear()
        ink, by_determinacy = self.palette().color(QPalette.Text), score == "single_accuracy"
        self.legend.setLabelTextColor(ink)
        self.legend.setOffset((12, -12))
        title = "Right when decided (%), with its 95% band" if by_determinacy else f"{score} (%)"
        self.plotItem.setLabel("left", title)
        swept = curve.parameters.get(parameter) if curve else None
        setting = escape(swept.label) if swept else ""
        self.plotItem.setLabel("bottom", "Rows decided (%)" if by_determinacy else setting)
        self.plotItem.getAxis("bottom").setTicks(None)
        if curve is None:
            self.plotItem.setRange(xRange=(0, 100), yRange=(50, 100))
            return
        shown = self._placed(curve, score, parameter)
        names = list(curve.points["learner"].unique())
        colours = line_colours(len(names), self.palette().color(QPalette.Base))
        # Several bands would hide each other, so a chosen point leaves only its own learner's.
        banded = [curve.points.loc[chosen, "learner"]] if chosen is not None else names
        for index, (name, colour) in enumerate(zip(names, colours, strict=True)):
            points = shown[shown["learner"] == name]
            if by_determinacy and len(points) and name in banded:
                self._add_band(points, colour, 0.18 / len(banded) ** 0.5)
            self._add_learner(curve, points, colour, _SYMBOLS[index % len(_SYMBOLS)])
        if chosen in shown.index:
            x, y = shown.loc[chosen, ["x", "y"]]
            self.plotItem.addItem(
                pg.ScatterPlotItem([x], [y], size=20, brush=None, pen=pg.mkPen(ink, width=2))
            )
        self.plotItem.enableAutoRange()
        if by_determinacy and len(shown):
            lowest = shown["y"].min()
            if aim is not None:
                self.plotItem.addLine(y=100 * aim, pen=pg.mkPen(ink, width=1.5, style=Qt.DotLine))
                lowest = min(lowest, 100 * aim)
            # The band of a point that decides a row or two reaches nearly to 0.
            self.plotItem.setYRange(max(lowest - _BAND_ROOM, 0), 100, padding=0.03)
            self.plotItem.setXRange(max(shown["x"].min() - 5, 0), 100, padding=0.03)

    def _placed(self, curve: CautionCurve, score: str, parameter: str) -> pd.DataFrame:
        """Return the points to draw, with their x and y."""
        points = curve.points
        shown = points.assign(x=100 * points["determinacy"], y=100 * points[score])
        shown = shown.dropna(subset="y")
        if score == "single_accuracy":
            return shown
        # The swept values span many magnitudes, so they stand evenly, boldest first.
        shown = shown[shown["parameter"].isin([parameter, ""])]
        swept = curve.parameters.get(parameter)
        values = swept.boldest_first(shown["value"].dropna()) if swept else []
        step = len(values) // _MOST_TICKS + 1
        ticks = [(x, f"{value:g}") for x, value in enumerate(values)][::step]
        if shown["value"].isna().any():
            ticks.append((-step, "none"))
        self.plotItem.getAxis("bottom").setTicks([ticks])
        return shown.assign(x=[-step if np.isnan(v) else values.index(v) for v in shown["value"]])

    def _add_band(self, points: pd.DataFrame, colour: QColor, opacity: float) -> None:
        """Shade the points' 95% intervals. That of a lone point is a bar."""
        points = points.sort_values("x")
        x = points["x"].to_numpy()
        lower, upper = 100 * points[["single_accuracy_lower", "single_accuracy_upper"]].to_numpy().T
        outline = pg.arrayToQPath(np.r_[x, x[::-1]], np.r_[lower, upper[::-1]])
        band = QGraphicsPathItem(outline)
        band.setBrush(painting.faded(colour, opacity))
        is_lone = x[0] == x[-1]
        band.setPen(pg.mkPen(painting.faded(colour, 0.5), width=5) if is_lone else pg.mkPen(None))
        band.setAcceptedMouseButtons(Qt.NoButton)
        band.setZValue(-1)
        self.plotItem.addItem(band, ignoreBounds=True)
        self.bands.append(band)

    def _add_learner(
        self, curve: CautionCurve, points: pd.DataFrame, colour: Any, symbol: str
    ) -> None:
        if not len(points):
            return
        is_baseline = isinstance(curve.learners[points["learner"].iloc[0]], AbstainingLearner)
        x, y = (np.asarray(points[axis], dtype=float) for axis in "xy")
        line = pg.mkPen(colour, width=2.5, style=Qt.DashLine if is_baseline else Qt.SolidLine)
        self.plotItem.plot(x, y, pen=line, antialias=True)
        scatter = pg.ScatterPlotItem(
            x,
            y,
            data=list(points.index),
            name=escape(shortened(points["learner"].iloc[0]))
            + (" (abstaining)" if is_baseline else ""),
            symbol=symbol,
            size=8 if len(points) > 1 else 12,
            brush=colour,
            pen=None,
            hoverable=True,
            hoverSize=14,
            tip=lambda x, y, data: tooltip(point_text(curve, data)),
        )
        scatter.sigClicked.connect(lambda _, spots, *__: self.clicked.emit(int(spots[0].data())))
        scatter.setZValue(1)
        self.plotItem.addItem(scatter)
        self.scatters.append(scatter)
