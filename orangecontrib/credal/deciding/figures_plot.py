"""Draws the charts of some figures with matplotlib, for a notebook or a page."""

from io import StringIO
from typing import TYPE_CHECKING, Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .charts import Chart, Role, charts_of

if TYPE_CHECKING:
    from .figures import Figures

#: Lines and marks differ too, for a page in black and white.
_LOOKS: dict[Role, dict[str, Any]] = {
    "model": {"color": "#1f63a8", "linewidth": 1.6, "marker": "o", "markersize": 3.5},
    "rival": {"color": "#d9820b", "linestyle": "--", "marker": "s", "markersize": 3},
    "before": {"color": "#666666", "marker": "o", "markersize": 5, "fillstyle": "none"},
    "ideal": {"color": "#000000", "linestyle": ":"},
    "baseline": {"color": "#888888"},
    "rule": {"color": "#c23b1c", "marker": "D", "markersize": 5, "clip_on": False},
    "cutoff": {"color": "#c23b1c", "linestyle": "-.", "linewidth": 0.7},
}
_INCHES = 9.2, 3.6


def plot_figures(figures: "Figures") -> Figure:
    """It holds no text of the user's, and does not go through pyplot, so any thread may draw it."""
    figure = Figure(figsize=_INCHES, layout="constrained")
    for axes, chart in zip(figure.subplots(1, 3), charts_of(figures), strict=True):
        _draw(axes, chart)
    return figure


def figures_svg(figures: "Figures") -> str:
    """Return an `<svg>` element for a page."""
    nothing = dict.fromkeys(("Creator", "Date", "Format", "Type"))
    plot_figures(figures).savefig(text := StringIO(), format="svg", metadata=nothing)
    return "<svg" + text.getvalue().split("<svg", 1)[1]


def _draw(axes: Axes, chart: Chart) -> None:
    for series in chart.series:
        look = {"linewidth": 1.1, **_LOOKS[series.role]}
        look |= {} if series.tips else {"marker": ""}
        look |= {} if series.is_joined else {"linestyle": ""}
        if series.bars:
            axes.vlines(series.x, *series.bars, color=look["color"], linewidth=0.8, alpha=0.6)
        axes.plot(series.x, series.y, label=series.name or None, **look)
    for axis, scale in ((axes.xaxis, chart.x), (axes.yaxis, chart.y)):
        axis.set_ticks(list(scale.ticks), list(scale.ticks.values()), fontsize=8)
        axis.set_label_text(scale.title, fontsize=9)
    axes.set(xlim=chart.x.ends, ylim=chart.y.ends, box_aspect=1)
    axes.set_title(chart.title, fontsize=10, fontweight="bold", loc="left")
    axes.grid(color="#e6e6e6", linewidth=0.6)
    axes.set_axisbelow(True)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.17), ncols=2, frameon=False, fontsize=8)
