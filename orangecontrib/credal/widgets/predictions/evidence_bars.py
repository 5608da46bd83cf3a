"""The lines of an explanation's evidence: their order, and their bars."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
import pandas as pd
from AnyQt.QtCore import QLineF, QRectF
from AnyQt.QtGui import QColor, QPainter
from Orange.data import DiscreteVariable

from ...base.explanation import CLASS_TERM, Explanation
from ...core.common.arrays import Floats
from ...data.words import number
from ..views import painting
from ..views.columns import ViewColumn

#: Log odds past this fill the bar.
_MOST_REACH = 12


def named_in_reason(found: Explanation) -> tuple[str, ...]:
    is_about_classes = found.cause == "few cases" and not found.cause_features
    return (CLASS_TERM,) if is_about_classes else found.cause_features


def by_strength(found: Explanation) -> pd.DataFrame:
    """Return the evidence with what the reason names first, and then by what is certain."""
    frame = found.evidence
    lower, upper = frame[["lower", "upper"]].to_numpy(float).T
    certain, possible = np.max([lower, -upper], axis=0).clip(0), np.max([-lower, upper], axis=0)
    keys = -possible, -certain
    return frame.iloc[np.lexsort((*keys, ~frame.index.isin(named_in_reason(found))))]


def reach_of(frames: Iterable[pd.DataFrame]) -> float:
    """Return the log odds at a bar's end, so that these frames share one scale."""
    sizes = np.abs(np.vstack([frame[["lower", "upper"]].to_numpy(float) for frame in frames]))
    return float(1.05 * min(sizes[np.isfinite(sizes)].max(initial=1), _MOST_REACH))


def pair_colours(pair: Sequence[str], class_var: DiscreteVariable) -> list[QColor]:
    colours = dict(zip(class_var.values, painting.class_colours(class_var), strict=True))
    return [colours.get(name, painting.GREY) for name in pair]


def bars_column(
    title: str,
    lower: Floats,
    upper: Floats,
    reach: float,
    colours: Sequence[QColor],
    shared_width: Callable[[], float] | None = None,
) -> ViewColumn:
    """A line whose ends are NaN has no evidence, and stays empty.

    Columns with one `reach` and one `shared_width` have one scale, however wide each is.
    """

    def paint(painter: QPainter, rect: QRectF, row: int) -> None:
        middle, width = rect.center().x(), shared_width() if shared_width else rect.width()
        for share, colour in painting.range_bars(lower[row], upper[row], reach, colours):
            bar = QRectF(middle, rect.top() + 2, share * width / 2, rect.height() - 4)
            painter.fillRect(bar.normalized(), colour)
        painter.setPen(painting.GREY)
        painter.drawLine(QLineF(middle, rect.top() - 3, middle, rect.bottom() + 3))

    return ViewColumn(
        title,
        lambda row: "" if np.isnan(lower[row]) else f"{number(lower[row])} to {number(upper[row])}",
        lambda: lower.clip(-reach, reach) + upper.clip(-reach, reach),
        f"{title}: how strongly the value speaks for one class or the other. "
        "The solid part is certain, and the pale part depends on too few rows to be sure.",
        paint=paint,
    )
