"""The Missingness widget's table of features."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import pandas as pd
from Orange.data import Table

from ...data.marks import Mark
from ...missing.gaps import gaps_by_class
from . import painting
from .table_model import Column, number_column, text_column
from .text import amount, percent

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
) -> list[Column]:
    names = list(summary.index)

    def mark_column(phase: str) -> Column:
        def is_marked(row: int) -> bool:
            return bool(getattr(mark_of(names[row]), phase))

        return Column(
            f"nonMAR\nin {phase}",
            lambda row: "yes" if is_marked(row) else "no",
            help=_PHASES[phase],
            tip=lambda _: _PHASES[phase],
            checked=is_marked,
            edit=lambda row, state: set_marks([names[row]], phase, bool(state)),
        )

    hints = ["gaps go with the class" if linked else "" for linked in summary["associated"]]
    p_values = summary["p_value"].to_numpy()
    hint_column = Column(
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


def _by_class_column(data: Table) -> list[Column]:
    frame = gaps_by_class(data)
    if not len(frame.columns):
        return []
    shares, colours = frame.to_numpy(), painting.class_colours(data.domain.class_var)
    heights = np.nan_to_num(shares)
    heights = heights / np.maximum(heights.max(axis=1, keepdims=True), 1e-12)

    def text(separator: str, row: int) -> str:
        pairs = zip(frame.columns, shares[row], strict=True)
        return separator.join(f"{name}: {percent(share)}" for name, share in pairs if share > 0)

    def paint(painter: object, rect: object, row: int) -> None:
        if heights[row].any():
            painting.draw_standing_bars(painter, rect, heights[row], heights[row], colours)

    hint = "The share of gaps in each class, compared with the class that has most."
    width = min(8 + 8 * len(colours), 220)
    return [
        Column(
            "By class",
            partial(text, "; "),
            lambda: np.nan_to_num(shares).max(axis=1),
            hint,
            partial(text, "\n"),
            paint,
            width,
        )
    ]
