"""The plot of Caution Curve."""

from html import escape
from typing import Any

import numpy as np
import pandas as pd
import pyqtgraph as pg
from AnyQt.QtCore import QEvent, Qt, Signal
from AnyQt.QtGui import QPalette
from Orange.widgets.visualize.utils.plotutils import PlotWidget

from ...abstaining import AbstainingLearner
from ...evaluation import CautionCurve
from . import painting
from .text import percent, shortened, tooltip

_SYMBOLS = ("o", "s", "t", "d", "p", "h")


def point_text(curve: CautionCurve, index: int) -> str:
    point, name = curve.points.loc[index], shortened(curve.points.loc[index, "learner"])
    if parameter := curve.parameters.get(point["parameter"]):
        name += f", {parameter.symbol or parameter.name} = {point['value']:g}"
    right = percent(point["single_accuracy"])
    scores = f"{percent(point['determinacy'])} decided, {right} of those right"
    return f"{name}: {scores}; u65 {percent(point['u65'])}."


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
        self._shown, self.scatters = (curve, score, parameter, chosen, aim), []
        self.plotItem.clear()
        ink, by_determinacy = self.palette().color(QPalette.Text), score == "single_accuracy"
        self.legend.setLabelTextColor(ink)
        self.legend.setOffset((12, -12))
        self.plotItem.setLabel(
            "left", "Right when decided (%)" if by_determinacy else f"{score} (%)"
        )
        swept = curve.parameters.get(parameter) if curve else None
        setting = escape(swept.label) if swept else ""
        self.plotItem.setLabel("bottom", "Rows decided (%)" if by_determinacy else setting)
        self.plotItem.getAxis("bottom").setTicks(None)
        if curve is None:
            self.plotItem.setRange(xRange=(0, 100), yRange=(50, 100))
            return
        points = curve.points
        names = list(points["learner"].unique())
        shown = points.assign(x=100 * points["determinacy"], y=100 * points[score]).dropna(
            subset="y"
        )
        if not by_determinacy:
            # The swept values span many magnitudes, so they stand evenly, boldest first.
            shown = shown[shown["parameter"] == parameter]
            values = swept.boldest_first(shown["value"]) if swept else []
            shown = shown.assign(x=[values.index(value) for value in shown["value"]])
            self.plotItem.getAxis("bottom").setTicks(
                [[(x, f"{v:g}") for x, v in enumerate(values)]]
            )
        for index, (name, colour) in enumerate(
            zip(names, painting.distinct_colours(len(names)), strict=True)
        ):
            self._add_learner(
                curve, shown[shown["learner"] == name], colour, _SYMBOLS[index % len(_SYMBOLS)]
            )
        if chosen in shown.index:
            x, y = shown.loc[chosen, ["x", "y"]]
            self.plotItem.addItem(
                pg.ScatterPlotItem([x], [y], size=20, brush=None, pen=pg.mkPen(ink, width=2))
            )
        if aim is not None and by_determinacy:
            self.plotItem.addLine(y=100 * aim, pen=pg.mkPen(ink, style=Qt.DotLine))
        self.plotItem.enableAutoRange()

    def _add_learner(
        self, curve: CautionCurve, own: pd.DataFrame, colour: Any, symbol: str
    ) -> None:
        if not len(own):
            return
        is_baseline = isinstance(curve.learners[own["learner"].iloc[0]], AbstainingLearner)
        x, y = (np.asarray(own[axis], dtype=float) for axis in "xy")
        self.plotItem.plot(
            x,
            y,
            pen=pg.mkPen(colour, width=2, style=Qt.DashLine if is_baseline else Qt.SolidLine),
            antialias=True,
        )
        scatter = pg.ScatterPlotItem(
            x,
            y,
            data=list(own.index),
            name=escape(shortened(own["learner"].iloc[0]))
            + (" (abstaining)" if is_baseline else ""),
            symbol=symbol,
            size=10,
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
