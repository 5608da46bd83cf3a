"""The pictures of Model Audit: the batch beside the training data, and its course over time."""

import re
from collections.abc import Mapping, Sequence
from html import escape
from math import ceil
from typing import Any

import numpy as np
import pandas as pd
import pyqtgraph as pg
from AnyQt.QtCore import QEvent, QSize, Qt
from AnyQt.QtGui import QColor, QFontMetrics, QImage, QPalette
from AnyQt.QtWidgets import QWidget

from ...core.common.arrays import Floats
from ...data.words import amount, percent
from ...deciding.charts import charts_of
from ...deciding.figures import Figures
from ...monitoring.answers import EXPECTED
from ...monitoring.audit import Audit
from ...monitoring.batch import BatchCheck
from ...monitoring.promise import AMONG
from ..views import painting
from ..views.charts import draw_chart, keys_of
from ..views.report import FINENESS
from ..views.text import shortened, tooltip

SAMPLES = {"training": painting.GREY, "batch": painting.BLUE}
#: A feature with more values shows those whose share has changed most.
_MOST_BARS, _MOST_LINES, _MOST_RISKS = 14, 6, 3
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

    def _add_plot(self, title: str, *cell: int, **axes: pg.AxisItem) -> pg.PlotItem:
        plot = self.addPlot(*cell, enableMenu=False, axisItems=axes)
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

    def _draw_distributions(self, shown: Mapping[str, pd.DataFrame]) -> None:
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
        if shown:
            self._add_keys(SAMPLES, 1, 0, 1, len(shown))

    @property
    def _size(self) -> str:
        return f"{self.font().pointSize()}pt"


class DistributionPlots(_Plots):
    """Shows a few features, given each one's `BatchCheck.distribution` by name."""

    def _draw(self, shown: Mapping[str, pd.DataFrame]) -> None:
        self._draw_distributions(shown)


class FigurePlots(_Plots):
    """Shows the calibration, ROC and decision curves of some `Figures`."""

    def _draw(self, shown: Figures) -> None:
        charts = charts_of(shown)
        for place, chart in enumerate(charts):
            draw_chart(self._add_plot(chart.title, 0, place), chart, self._ink)
        keys = "&nbsp; &nbsp;".join(keys_of(charts, self._ink))
        self.addLabel(keys, 1, 0, 1, 3, color=self._ink, size=self._size)


class _PeriodAxis(pg.AxisItem):
    """Names only every second or third period where the names would overlap."""

    def __init__(self, names: Sequence[str], metrics: QFontMetrics) -> None:
        super().__init__("bottom")
        self._texts = [re.sub(" (to|from) ", " \\1\n", shortened(name, 44)) for name in names]
        lines = [line for text in self._texts for line in text.split("\n")]
        self._room = max(map(metrics.horizontalAdvance, lines)) + 0.7 * metrics.height()
        self.setStyle(hideOverlappingLabels=False)
        self.setHeight((1.6 + (len(lines) > len(names))) * metrics.height())

    def tickValues(self, least: float, most: float, size: float) -> list[tuple[int, list[int]]]:
        step = max(ceil(self._room * (most - least) / max(size, 1)), 1)
        return [(step, list(range((step - 1) // 2, len(self._texts) - (step - 1) // 2, step)))]

    def tickStrings(self, values: Sequence[float], *_: object) -> list[str]:
        return [self._texts[round(value)] for value in values]


class _OverTime(_Plots):
    def _add_period_plot(self, title: str, names: Sequence[str], top: float) -> pg.PlotItem:
        plot = self._add_plot(title, 0, 0, bottom=_PeriodAxis(names, self.fontMetrics()))
        plot.getAxis("left").setLabel("%", color=self._ink.name())
        plot.showGrid(y=True, alpha=0.12)
        plot.setRange(xRange=(-0.5, len(names) - 0.5), yRange=(0, 100 * top), padding=0.02)
        return plot

    def _add_legend(self, colours: Mapping[str, QColor], note: str) -> None:
        self._add_keys({shortened(name): colour for name, colour in colours.items()}, 1, 0)
        self.addLabel(note, 2, 0, color=self._ink, size=self._size)


def _add_level(plot: pg.PlotItem, share: float, colour: QColor) -> None:
    if not np.isnan(share):
        plot.addLine(y=100 * share, pen=pg.mkPen(colour, width=1.5, style=Qt.DotLine))


def _add_course(plot: pg.PlotItem, x: Floats, shares: Floats, colour: QColor, tips: Any) -> None:
    plot.plot(x, 100 * shares, pen=pg.mkPen(colour, width=2))
    marks = {"size": 8, "brush": colour, "pen": None, "hoverable": True}
    tips = list(map(tooltip, tips))
    plot.addItem(
        pg.ScatterPlotItem(x, 100 * shares, data=tips, tip=lambda x, y, data: data, **marks)
    )


class AnswerPlot(_OverTime):
    """Shows a `BatchCheck`: its answers by period, or else its risks beside the expected ones."""

    def _draw(self, shown: BatchCheck) -> None:
        if (lines := shown.by_period) is None:
            self._draw_distributions(dict(list(shown.risk_distributions().items())[:_MOST_RISKS]))
            return
        shares = lines.iloc[:, 1 : lines.columns.get_loc("undecided") + 1]
        most_moved = (shares.max() - shares.min()).nlargest(_MOST_LINES).index
        colours = dict(zip((x for x in shares if x in most_moved), _colours(), strict=False))
        expected = shown.answers.reindex([EXPECTED]).iloc[0]
        top = np.nanmax([*shares[list(colours)].max(), *expected[list(colours)].astype(float)])
        title = f"Share of each answer, by {shortened(lines.index.name)}"
        plot = self._add_period_plot(title, list(lines.index), 1.05 * top)
        for name, colour in colours.items():
            _add_level(plot, expected[name], colour)
            tips = (f"{period}: {percent(x)} {name}" for period, x in shares[name].items())
            _add_course(
                plot, np.arange(len(lines), dtype=float), shares[name].to_numpy(), colour, tips
            )
        self._add_legend(colours, "A dotted line is what was expected." * (len(shown.answers) > 1))


class PeriodPlot(_OverTime):
    """Shows an `Audit` that has periods: each rate with its interval, against its limit."""

    def _draw(self, shown: Audit) -> None:
        lines = shown.by_period
        assert lines is not None
        periods = lines.index.get_level_values(0)
        names, column = list(periods.unique()), shortened(lines.index.names[0])
        what = "Wrong among decided rows" if shown.measure == "wrong" else "Rows missed"
        lines = lines.assign(x=[names.index(name) for name in periods], period=periods)
        series = _series(lines, what)
        drawn = pd.concat(series.values()).dropna(subset="least")
        top = np.nanmax([0.01, *drawn["upper"], *drawn["most"], *lines["limit"]])
        plot = self._add_period_plot(f"{what}, by {column}", names, top)
        colours = dict(zip(series, _colours(), strict=False))
        for place, (name, part) in enumerate(series.items()):
            shift = min(0.25, 0.7 / len(series)) * (place - (len(series) - 1) / 2)
            self._draw_rates(plot, part.assign(x=part["x"] + shift), colours[name], shown.measure)
        notes = {
            "Thick bars are the range that the missing outcomes leave.": drawn["rate"].isna(),
            "Thin bars are 95% intervals.": drawn["lower"].notna(),
            "A dotted line is the limit.": lines["limit"].notna(),
        }
        self._add_legend(colours, " ".join(note for note, rows in notes.items() if rows.any()))

    def _draw_rates(self, plot: pg.PlotItem, part: pd.DataFrame, colour: QColor, word: str) -> None:
        _add_level(plot, part["limit"].iloc[0], colour)
        part = part.dropna(subset="least")
        bars = (part, ["lower", "upper"], 1.5), (part[part["rate"].isna()], ["least", "most"], 6)
        for lines, ends, width in bars:
            lines = lines.dropna(subset=ends)
            pen = pg.mkPen(painting.faded(colour, 0.6), width=width)
            pen.setCapStyle(Qt.FlatCap)
            heights = 100 * lines[ends].to_numpy().ravel()
            plot.plot(lines["x"].to_numpy().repeat(2), heights, connect="pairs", pen=pen)
        part = part.dropna(subset="rate")
        counts = zip(part["period"], part[word], part[AMONG[word]], part["rate"], strict=True)
        tips = (f"{x}: {amount(k)} of {amount(n)} {word} ({percent(r)})" for x, k, n, r in counts)
        _add_course(plot, part["x"].to_numpy(), part["rate"].to_numpy(), colour, tips)


def _colours() -> list[QColor]:
    return list(map(QColor, _LINE_COLOURS))


def _series(lines: pd.DataFrame, what: str) -> dict[str, pd.DataFrame]:
    """Where each class has a limit, there is a line for each of those that are missed most."""
    if lines.index.nlevels == 1:
        return {what: lines}
    by_class = lines.groupby(level=1, sort=False)
    worst = by_class["missed"].sum().sort_values(ascending=False, kind="stable")[:_MOST_LINES]
    return {name: own for name, own in by_class if name in worst.index}
