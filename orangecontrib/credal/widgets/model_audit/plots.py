"""The pictures of Model Audit: features in training and in the batch, and the rates over time."""

from collections.abc import Mapping
from html import escape
from typing import Any

import numpy as np
import pandas as pd
import pyqtgraph as pg
from AnyQt.QtCore import QEvent, QSize, Qt
from AnyQt.QtGui import QColor, QImage, QPalette
from AnyQt.QtWidgets import QWidget

from ...data.words import amount, percent
from ...monitoring.audit import Audit
from ..views import painting
from ..views.report import FINENESS
from ..views.text import shortened, tooltip

SAMPLES = {"training": painting.GREY, "batch": painting.BLUE}
#: A feature with more values shows those whose share has changed most.
_MOST_BARS, _MOST_LINES = 12, 6
_ON_PAPER = QSize(680, 250)
_LINE_COLOURS = ["#d5502a", "#2f7fc1", "#e6a817", "#009e73", "#cc79a7", "#909090"]


def fewest_bars(shares: pd.DataFrame) -> pd.DataFrame:
    if len(shares) <= _MOST_BARS:
        return shares
    change = (shares["batch"] - shares["training"]).abs().to_numpy()
    kept = np.isin(np.arange(len(shares)), np.argsort(-change, kind="stable")[: _MOST_BARS - 1])
    rest = shares[~kept].sum().to_frame(f"({(~kept).sum():,} others)").T
    return pd.concat([shares[kept], rest])


class _Plots(pg.GraphicsLayoutWidget):
    """Draws again when the palette changes."""

    def __init__(self) -> None:
        self._shown: Any = None
        super().__init__()
        self.setAntialiasing(True)
        self.ci.setContentsMargins(8, 4, 16, 4)
        self.show_plots(None)

    def changeEvent(self, event: Any) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.PaletteChange and hasattr(self, "ci"):
            self.show_plots(self._shown)

    def show_plots(self, shown: Any) -> None:
        self._shown, self._ink = shown, self.palette().color(QPalette.Active, QPalette.Text)
        self.setBackground(self.palette().color(QPalette.Base))
        self.ci.clear()
        if shown:
            self._draw(shown)

    def for_paper(self) -> QImage:
        """Draw a copy at a page's width, since this one may be on a tab that was never shown."""
        copy = type(self)()
        copy.setPalette(QPalette(Qt.white))
        copy.setFixedSize(_ON_PAPER)
        copy.show_plots(self._shown)
        copy.grab()  # axes find their sizes when they are first painted
        image = QImage(_ON_PAPER * FINENESS, QImage.Format_RGB32)
        image.setDevicePixelRatio(FINENESS)
        QWidget.render(copy, image)
        copy.deleteLater()
        return image

    def _draw(self, shown: Any) -> None:
        raise NotImplementedError

    def _add_plot(self, title: str, *cell: int) -> pg.PlotItem:
        plot = self.addPlot(*cell, enableMenu=False)
        plot.hideButtons()
        plot.setMouseEnabled(False, False)
        plot.setTitle(escape(title), color=self._ink, bold=True, size=self._size)
        for side in ("left", "bottom"):
            plot.getAxis(side).setPen(painting.GREY)
            plot.getAxis(side).setTextPen(self._ink)
        return plot

    def _add_keys(self, keys: Mapping[str, QColor], *cell: int) -> None:
        marks = (f'<font color="{c.name()}">■</font> {escape(name)}' for name, c in keys.items())
        self.addLabel("&nbsp; &nbsp;".join(marks), *cell, color=self._ink, size=self._size)

    @property
    def _size(self) -> str:
        return f"{self.font().pointSize()}pt"


class DistributionPlots(_Plots):
    """Shows a few features, given each one's `BatchCheck.distribution` by name."""

    def _draw(self, shown: Mapping[str, pd.DataFrame]) -> None:
        for place, (name, all_shares) in enumerate(shown.items()):
            plot, shares = self._add_plot(shortened(name), 0, place), fewest_bars(all_shares)
            places = np.arange(len(shares))
            for offset, (sample, colour) in zip((-0.2, 0.2), SAMPLES.items(), strict=True):
                widths = 100 * shares[sample].to_numpy()
                bars = {"height": 0.38, "brush": colour, "pen": pg.mkPen(None)}
                plot.addItem(pg.BarGraphItem(x0=0, width=widths, y=places + offset, **bars))
            labels = [shortened(label, 22) for label in shares.index]
            plot.getAxis("left").setTicks([list(enumerate(labels))])
            plot.getAxis("left").setWidth(
                max(map(self.fontMetrics().horizontalAdvance, labels)) + 14
            )
            plot.getAxis("bottom").setLabel("Rows (%)", color=self._ink.name())
            plot.invertY()
            top = 105 * shares.to_numpy().max()
            plot.setRange(xRange=(0, top), yRange=(-0.6, len(shares) - 0.4), padding=0)
        self._add_keys(SAMPLES, 1, 0, 1, len(shown))


class PeriodPlot(_Plots):
    """Shows an `Audit` that has periods: each rate with its interval, against its limit."""

    def _draw(self, shown: Audit) -> None:
        lines = shown.by_period
        assert lines is not None
        periods = lines.index.get_level_values(0)
        names, column = list(periods.unique()), shortened(lines.index.names[0])
        what = "Wrong among decided rows" if shown.measure == "wrong" else "Rows missed"
        plot = self._add_plot(f"{what}, by {column}", 0, 0)
        lines = lines.assign(x=[names.index(name) for name in periods], period=periods)
        series = _series(lines, what)
        colours = dict(zip(series, map(QColor, _LINE_COLOURS), strict=False))
        for place, (name, own) in enumerate(series.items()):
            shift = 0.06 * (place - (len(series) - 1) / 2)
            self._draw_rates(plot, own.assign(x=own["x"] + shift), colours[name], shown.measure)
        ticks = [shortened(name, 44).replace(" to ", " to\n") for name in names]
        plot.getAxis("bottom").setTicks([list(enumerate(ticks))])
        plot.getAxis("bottom").setHeight(2.6 * self.fontMetrics().height())
        plot.getAxis("left").setLabel("%", color=self._ink.name())
        plot.showGrid(y=True, alpha=0.12)
        drawn = pd.concat(series.values()).dropna(subset="rate")
        top = np.nanmax([0.01, *drawn["upper"], *lines["limit"]])
        plot.setRange(xRange=(-0.5, len(names) - 0.5), yRange=(0, 100 * top), padding=0.02)
        self._add_keys({shortened(name): colour for name, colour in colours.items()}, 1, 0)
        note = "Bars are 95% intervals. A dotted line is the limit."
        self.addLabel(note, 2, 0, color=self._ink, size=self._size)

    def _draw_rates(self, plot: pg.PlotItem, own: pd.DataFrame, colour: QColor, word: str) -> None:
        if not np.isnan(limit := own["limit"].iloc[0]):
            plot.addLine(y=100 * limit, pen=pg.mkPen(colour, width=1.5, style=Qt.DotLine))
        own = own.dropna(subset="rate")
        x, (y, lower, upper) = (
            own["x"].to_numpy(),
            100 * own[["rate", "lower", "upper"]].to_numpy().T,
        )
        pen = pg.mkPen(painting.faded(colour, 0.6), width=1.5)
        plot.addItem(pg.ErrorBarItem(x=x, y=y, top=upper - y, bottom=y - lower, pen=pen))
        plot.plot(x, y, pen=pg.mkPen(colour, width=2))
        among = own["decided" if word == "wrong" else "rows"]
        tips = [
            tooltip(f"{period}: {amount(k)} of {amount(n)} {word} ({percent(k / n)})")
            for period, k, n in zip(own["period"], own[word], among, strict=True)
        ]
        marks = {"size": 9, "brush": colour, "pen": None, "hoverable": True}
        plot.addItem(pg.ScatterPlotItem(x, y, data=tips, tip=lambda x, y, data: data, **marks))


def _series(lines: pd.DataFrame, what: str) -> dict[str, pd.DataFrame]:
    """Where each class has a limit, there is a line for each of those that are missed most."""
    if lines.index.nlevels == 1:
        return {what: lines}
    by_class = lines.groupby(level=1, sort=False)
    worst = by_class["missed"].sum().sort_values(ascending=False, kind="stable")[:_MOST_LINES]
    return {name: own for name, own in by_class if name in worst.index}
