"""Draws a model's points with matplotlib: a panel for each number, category and pair."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from math import ceil
from typing import TYPE_CHECKING, Any, TypeAlias

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.dates import ConciseDateFormatter
from matplotlib.figure import Figure

from ..core.common.arrays import Floats, Ints

if TYPE_CHECKING:
    from .points import Term

#: The least and the most points that a panel shows.
_Scale: TypeAlias = tuple[float, float]

_PANEL_INCHES, _MOST_ACROSS = (4.0, 2.9), 3
_MOST_BARS, _MOST_CELLS, _MOST_EXTRAS, _MOST_TICKS = 12, 10, 4, 6
_TITLE_WIDTH, _LONGEST_LABEL = 32, 22
_FOR, _AGAINST, _RANGE = "#e08214", "#8073ac", "#444444"
_STYLE: dict[Any, Any] = {
    "font.size": 9,
    # Between two dollar signs, a name would be read as a formula.
    "text.parse_math": False,
    "text.usetex": False,
}


class PointsFigure(Figure):
    def _repr_mimebundle_(self, **_: Any) -> None:
        """A notebook shows a cell's result, and then would show each open figure once more."""
        plt.close(self)


def plot_points(
    terms: Sequence[Term], pair: tuple[str, str], *, unit: str, n_left_out: int
) -> Figure:
    n_across = min(len(terms), _MOST_ACROSS)
    n_down, (width, height) = ceil(len(terms) / n_across), _PANEL_INCHES
    size = max(n_across * width, 6), n_down * height + 0.7
    scale = _scale(terms)
    with plt.rc_context(_STYLE):
        figure = plt.figure(figsize=size, layout="constrained", FigureClass=PointsFigure)
        places = figure.add_gridspec(n_down, n_across)
        for n, term in enumerate(terms):
            place = places[n]
            if len(term.axes) == 2:
                panel = _grid(figure, place, term, scale)
            elif term.axes[0].is_number:
                panel = _curve(figure, place, term, scale)
            else:
                panel = _bars(figure, place, term, scale)
            title = textwrap.fill(term.name, _TITLE_WIDTH, max_lines=2, placeholder="…")
            panel.set_title(title, loc="left", fontweight="bold", fontsize=9)
        figure.suptitle(_heading(terms, pair, unit, n_left_out))
    return figure


def _heading(terms: Sequence[Term], pair: tuple[str, str], unit: str, n_left_out: int) -> str:
    first, second = (_short(name, _LONGEST_LABEL) for name in pair)
    notes = [f"Points for '{first}' against '{second}'{unit}"]
    if any((term.lower != term.upper).any() for term in terms):
        if terms[0].points is None:
            notes.append("Each value has a range, and its end nearest to 0 stands out.")
        else:
            notes.append("Bands and thin lines are 95% intervals.")
    if n_left_out:
        notes.append(f"{n_left_out:,} less important ones are left out.")
    return f"{notes[0]}\n{' '.join(notes[1:])}".strip()


def _short(text: str, longest: int) -> str:
    text = " ".join(text.split())
    return text if len(text) <= longest else f"{text[: longest - 1]}…"


def _scale(terms: Sequence[Term]) -> _Scale:
    """All panels share one scale. A rare value's wide range must not flatten the rest."""
    points = np.concatenate([np.abs(term.shown).ravel() for term in terms])
    ends = np.concatenate([np.abs([term.lower, term.upper]).ravel() for term in terms])
    most_points, most_ends = (x[np.isfinite(x)].max(initial=0) for x in (points, ends))
    reach = float(1.05 * min(most_ends, 1.5 * most_points or most_ends)) or 1.0
    starts_at_zero = all(term.is_whole and term.shown.min() >= 0 for term in terms)
    return -reach / 4 if starts_at_zero else -reach, reach


def _within(term: Term, scale: _Scale) -> Floats:
    """Return the points and their two ends, with an infinite one just out of sight."""
    values = np.array([term.shown, term.lower, term.upper])
    return np.nan_to_num(values, posinf=1.1 * scale[1], neginf=1.1 * scale[0])


def _commonest(rows: Floats, most: int) -> Ints:
    return np.sort(np.argsort(-rows, kind="stable")[:most])


def _colours(points: Floats) -> list[str]:
    return [_FOR if x > 0 else _AGAINST for x in points]


def _plain_panel(figure: Figure, place: Any) -> Any:
    panel = figure.add_subplot(place)
    panel.spines[["top", "right"]].set_visible(False)
    return panel


def _bars(figure: Figure, place: Any, term: Term, scale: _Scale) -> Any:
    panel, labels = _plain_panel(figure, place), term.axes[0].short_values()
    chosen = _commonest(term.hits.sum(axis=0), _MOST_BARS)
    (points, lower, upper), heights = _within(term, scale)[:, chosen], np.arange(len(chosen))
    panel.barh(heights, points, height=0.6, color=_colours(points))
    panel.hlines(heights, lower, upper, color=_RANGE, linewidth=1)
    panel.axvline(0, color="grey", linewidth=0.6)
    panel.set_yticks(heights, [_short(labels[n], _LONGEST_LABEL) for n in chosen])
    room = max(4 - len(chosen), 0) / 2 + 0.6  # two values do not get bars of half the panel
    panel.set(xlim=scale, ylim=(len(chosen) - 1 + room, -room), xlabel="points")
    if len(chosen) < len(labels):
        panel.set_xlabel(f"points of the {len(chosen)} commonest of {len(labels):,} values")
    return panel


def _curve(figure: Figure, place: Any, term: Term, scale: _Scale) -> Any:
    """Special values and the blank stand beside the curve."""
    (axis,), values = term.axes, _within(term, scale)
    n_own = len(axis.knots) or len(axis.cuts) + 1
    extras = n_own + _commonest(term.hits.sum(axis=0)[n_own:], _MOST_EXTRAS)
    parts = (
        place.subgridspec(1, 2, width_ratios=(7, len(extras)), wspace=0) if len(extras) else None
    )
    panel = _plain_panel(figure, place if parts is None else parts[0])
    # The points stay as they are beyond both ends, and a margin shows that.
    marks = axis.knots if len(axis.knots) else axis.cuts
    margin = (0.05 if len(axis.knots) else 0.2) * (np.ptp(marks) or abs(marks[0]) or 1)
    if len(axis.knots):
        xs, slots = marks, np.r_[0, np.arange(n_own), n_own - 1]
    else:
        xs, slots = np.repeat(marks, 2), np.repeat(np.arange(n_own), 2)
    xs = np.r_[marks[0] - margin, xs, marks[-1] + margin]
    number = axis.feature if axis.feature.is_continuous else axis.feature.compute_value.variable
    if number.is_time:
        xs = (1000 * xs).astype("datetime64[ms]")
    points, lower, upper = values[:, slots]
    panel.fill_between(xs, lower, upper, color=_RANGE, alpha=0.18, linewidth=0)
    panel.plot(xs, points, color="black")
    panel.axhline(0, color="grey", linewidth=0.6)
    panel.set(xlim=xs[[0, -1]], ylim=scale, ylabel="points")
    if number.is_time:
        dates: Any = ConciseDateFormatter  # it has no annotations
        panel.xaxis.set_major_formatter(dates(panel.xaxis.get_major_locator()))
    elif 0 < len(axis.cuts) <= _MOST_TICKS:
        panel.set_xticks(marks, axis.cut_texts(), rotation=45 if len(marks) > 3 else 0)
    else:
        panel.locator_params(axis="x", nbins=6)
    if parts is not None:
        labels = [_short(axis.values[n], _LONGEST_LABEL) for n in extras]
        _beside(_plain_panel(figure, parts[1]), labels, values[:, extras], scale)
    return panel


def _beside(panel: Any, labels: list[str], values: Floats, scale: _Scale) -> None:
    (points, lower, upper), places = values, np.arange(len(labels))
    panel.bar(places, points, width=0.6, color=_colours(points))
    panel.vlines(places, lower, upper, color=_RANGE, linewidth=1)
    panel.axhline(0, color="grey", linewidth=0.6)
    panel.set_xticks(places, labels, rotation=90 if len(labels) > 1 else 0)
    panel.set(xlim=(-0.6, len(labels) - 0.4), ylim=scale, yticks=[])
    panel.spines["left"].set_visible(False)


def _grid(figure: Figure, place: Any, term: Term, scale: _Scale) -> Any:
    """Each cell has its number, so the colours need no legend."""
    panel, rows = figure.add_subplot(place), term.hits.sum(axis=0)
    down, across = (_commonest(rows.sum(axis=1 - n), _MOST_CELLS) for n in (0, 1))
    points = term.shown[np.ix_(down, across)]
    colours, reach = points.clip(*scale), scale[1]
    panel.imshow(colours, cmap="PuOr_r", vmin=-1.6 * reach, vmax=1.6 * reach, aspect="auto")
    size = 8 if len(across) < 7 else 6
    decimals = 0 if np.array_equal(points, points.round()) else 1
    for (row, column), cell in np.ndenumerate(points):
        text = f"{cell:z.{decimals}f}".replace("inf", "∞").replace("-", "−")
        panel.text(column, row, text, ha="center", va="center", fontsize=size, color="black")
    sides = panel.yaxis, panel.xaxis
    for side, axis, chosen in zip(sides, term.axes, (down, across), strict=True):
        labels, name = axis.short_values(), _short(axis.feature.name, _TITLE_WIDTH)
        side.set_ticks(np.arange(len(chosen)), [_short(labels[n], _LONGEST_LABEL) for n in chosen])
        side.set_label_text(name if len(chosen) == len(labels) else f"{name}, commonest values")
    plt.setp(panel.get_xticklabels(), rotation=30, ha="right", rotation_mode="anchor")
    return panel
