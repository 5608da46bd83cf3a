"""The Missingness widget's table of features."""

from collections.abc import Callable, Sequence
from functools import partial
from html import escape

import numpy as np
import pandas as pd
from Orange.data import Table

from ...core.common.arrays import Floats
from ...data.marks import Mark
from ...data.words import amount, listed, percent
from ...missing.gaps import gaps_by_class
from ..views import painting
from ..views.columns import ViewColumn, number_column, text_column
from ..views.text import shortened

_MOST_KEYS = 12
_PHASES = {
    "training": "Tick if gaps in the training data may have a reason. "
    "An answer must then hold whatever values they hide.",
    "test": "Tick if gaps in the rows to predict may have a reason. "
    "An answer must then hold whatever value is missing.",
}


def gap_columns(
    data: Table,
    summary: pd.DataFrame,
    mark_of: Callable[[str], Mark],
    set_marks: Callable[[Sequence[str], str, bool], None],
) -> list[ViewColumn]:
    names = list(summary.index)

    def mark_column(phase: str) -> ViewColumn:
        def is_marked(row: int) -> bool:
            return bool(getattr(mark_of(names[row]), phase))

        return ViewColumn(
            f"nonMAR\nin {phase}",
            lambda row: "yes" if is_marked(row) else "no",
            help=_PHASES[phase],
            tip=lambda _: _PHASES[phase],
            checked=is_marked,
            edit=lambda row, state: set_marks([names[row]], phase, bool(state)),
        )

    hints = ["gaps go with the class" if linked else "" for linked in summary["associated"]]
    p_values = summary["p_value"].to_numpy()
    hint_column = ViewColumn(
        "Hint",
        lambda row: hints[row],
        lambda: p_values,
        "Gaps that are commoner in some classes than chance allows may well have a reason.",
        lambda row: (
            "" if np.isnan(p_values[row]) else f"Gaps against the class: p = {p_values[row]:.2g}"
        ),
    )
    return [
        text_column("Feature", names),
        number_column("Gaps", summary["gaps"], amount),
        number_column("Share", summary["share"], percent),
        *_by_class_column(data),
        *map(mark_column, _PHASES),
        hint_column,
    ]


def _full_bar(shares: Floats) -> float:
    """All features share one scale. It is never so small that a few gaps look alarming."""
    return next(top for top in (0.25, 0.5, 0.75, 1.0) if top >= min(shares.max(initial=0), 1))


def legend_html(data: Table) -> str:
    """Return the key to the bars by class, or nothing if there are none."""
    frame = gaps_by_class(data)
    shares = np.nan_to_num(frame.to_numpy())
    if not shares.any():
        return ""
    keys = [
        f'<span style="color: {colour.name()}">■</span>&nbsp;{escape(shortened(name, 20))}'
        for name, colour in zip(
            frame.columns, painting.class_colours(data.domain.class_var), strict=True
        )
    ]
    top = percent(_full_bar(shares), 0)
    return f"By class: {listed(keys, _MOST_KEYS)}. A full bar is gaps in {top} of the class's rows."


def ranking_columns(ranking: pd.DataFrame) -> list[ViewColumn]:
    """Return the table of `AssumptionCost.by_feature`."""
    ways = {"both": "in training and test", "training": "in training only", "test": "in test only"}
    columns = [text_column("Feature", list(ranking.index))]
    for mark, words in ways.items():
        hint = f"The answers that rest on MAR if this feature alone is marked nonMAR {words}."
        columns.append(number_column(mark.capitalize(), ranking[mark], amount, help=hint))
    return columns


def _by_class_column(data: Table) -> list[ViewColumn]:
    frame = gaps_by_class(data)
    if not len(frame.columns):
        return []
    shares, colours = frame.to_numpy(), painting.class_colours(data.domain.class_var)
    heights = np.nan_to_num(shares)

    def text(separator: str, row: int) -> str:
        pairs = zip(frame.columns, shares[row], strict=True)
        return separator.join(f"{name}: {percent(share)}" for name, share in pairs if share > 0)

    def paint(painter: object, rect: object, row: int) -> None:
        if heights[row].any():
            # Even one gap in thousands of rows must show.
            shown = np.where(heights[row] > 0, np.maximum(heights[row] / top, 0.07), 0)
            painting.draw_standing_bars(painter, rect, shown, shown, colours)

    top = _full_bar(heights)
    hint = f"The share of each class's rows that have the gap. A full bar is {percent(top, 0)}."
    width = min(8 + 18 * len(colours), 220)
    return [
        ViewColumn(
            "By class",
            partial(text, "; "),
            lambda: np.nan_to_num(shares).max(axis=1),
            hint,
            partial(text, "\n"),
            paint,
            width,
            f"By class\n(0–{percent(top, 0)})",
        )
    ]
