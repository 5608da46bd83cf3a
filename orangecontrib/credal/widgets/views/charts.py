"""Draws a chart of performance figures in a pyqtgraph plot."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from AnyQt.QtCore import Qt
from AnyQt.QtGui import QColor

from ...deciding.charts import Chart, Role, Trace
from . import painting
from .text import tooltip

#: The colour, or None for that of the text; the line and its width; the mark and its size.
_LOOKS: dict[Role, tuple[QColor | None, Any, float, str, int]] = {
    "model": (painting.BLUE, Qt.SolidLine, 2, "o", 7),
    "rival": (painting.AMBER, Qt.DashLine, 1.5, "s", 5),
    "before": (painting.GREY, Qt.NoPen, 1, "o", 9),
    "ideal": (None, Qt.DotLine, 1, "", 0),
    "baseline": (painting.GREY, Qt.SolidLine, 1, "", 0),
    "rule": (painting.RED, Qt.NoPen, 1, "d", 13),
    "cutoff": (painting.RED, Qt.DashDotLine, 1, "", 0),
}
_KEYS = {"before": "○", "rule": "◆", "ideal": "···", "cutoff": "¦", "rival": "- -"}


def draw_chart(plot: pg.PlotItem, chart: Chart, ink: QColor) -> None:
    """The caller gives the plot its title, and a legend or the `keys_of` its charts."""
    for trace in chart.series:
        _draw(plot, trace, ink)
    for side, scale in (("bottom", chart.x), ("left", chart.y)):
        axis = plot.getAxis(side)
        axis.enableAutoSIPrefix(False)
        axis.setStyle(hideOverlappingLabels=False)  # which would hide those at the ends
        axis.setLabel(scale.title, color=ink.name())
        axis.setTicks([list(scale.ticks.items())])
    plot.showGrid(x=True, y=True, alpha=0.12)
    plot.setRange(xRange=chart.x.ends, yRange=chart.y.ends, padding=0.04)


def _draw(plot: pg.PlotItem, trace: Trace, ink: QColor) -> None:
    colour, style, width, symbol, size = _LOOKS[trace.role]
    colour = colour or ink
    if trace.bars:
        heights, pen = np.column_stack(trace.bars).ravel(), painting.faded(colour, 0.6)
        plot.plot(trace.x.repeat(2), heights, connect="pairs", pen=pg.mkPen(pen, width=1.2))
    if trace.is_joined:
        pen = pg.mkPen(colour, width=width, style=style)
        plot.plot(trace.x, trace.y, pen=pen, name=None if trace.tips else trace.name or None)
    if trace.tips:
        is_hollow = trace.role == "before"
        marks = pg.ScatterPlotItem(
            trace.x,
            trace.y,
            name=trace.name,
            symbol=symbol,
            size=size,
            brush=None if is_hollow else colour,
            pen=pg.mkPen(colour) if is_hollow else None,
            data=list(map(tooltip, trace.tips)),
            hoverable=True,
            tip=lambda x, y, data: data,
        )
        plot.addItem(marks)


def keys_of(charts: Sequence[Chart], ink: QColor) -> list[str]:
    """Return a piece of HTML for each named kind of line or mark. None holds a user's text."""
    named = {trace.name: trace.role for chart in charts for trace in chart.series if trace.name}
    in_order = sorted(named, key=lambda name: list(_LOOKS).index(named[name]))
    return [f"{_key(named[name], ink)} {name}" for name in in_order]


def _key(role: Role, ink: QColor) -> str:
    colour = _LOOKS[role][0] or ink
    return f'<b><font color="{colour.name()}">{_KEYS.get(role, "—")}</font></b>'
