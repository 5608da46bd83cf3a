"""Small pictures for table cells: class chips and bars."""

from collections.abc import Sequence
from math import ceil, floor

import numpy as np
from AnyQt.QtCore import QRectF, Qt
from AnyQt.QtGui import QColor, QPainter
from Orange.data import DiscreteVariable

from ...core.common.arrays import Floats

# Colours that stay apart for colour-blind readers, on light and on dark backgrounds.
BLUE, PALE_BLUE = QColor("#2f7fc1"), QColor("#a6d0f0")
RED, PALE_RED = QColor("#d5502a"), QColor("#f4be96")
AMBER, GREY = QColor("#e6a817"), QColor("#909090")

#: Up to this many classes get a lying bar with numbers; more get narrow standing bars.
MOST_WIDE_BARS = 4
_WIDE_BAR, _NARROW_BAR = 84, 7


def faded(colour: QColor, alpha: float) -> QColor:
    colour = QColor(colour)
    colour.setAlphaF(alpha)
    return colour


def text_colour_on(colour: QColor) -> QColor:
    brightness = 0.299 * colour.red() + 0.587 * colour.green() + 0.114 * colour.blue()
    return QColor(Qt.black if brightness > 130 else Qt.white)


def class_colours(class_var: DiscreteVariable) -> list[QColor]:
    return [QColor(*rgb) for rgb in class_var.colors.tolist()]


def draw_chips(
    painter: QPainter, rect: QRectF, chips: Sequence[tuple[str, QColor]], between: str = ""
) -> None:
    """Draw a coloured label per class, a word `between`, and "+3" for those that do not fit."""
    metrics, pen, left = painter.fontMetrics(), painter.pen(), rect.left()
    for done, (name, colour) in enumerate(chips):
        n_after = len(chips) - done - 1
        room = rect.right() - left - (metrics.horizontalAdvance(f" +{n_after}") if n_after else 0)
        width = metrics.horizontalAdvance(name) + 12
        if done and room < width:
            painter.setPen(pen)
            rest = QRectF(left, rect.top(), rect.right() - left + 4, rect.height())
            painter.drawText(rest, Qt.AlignVCenter, f"+{n_after + 1}")
            return
        if done and between:
            word = QRectF(left, rect.top(), metrics.horizontalAdvance(f"{between} "), rect.height())
            painter.setPen(pen)
            painter.drawText(word, Qt.AlignVCenter, between)
            left, room = word.right(), room - word.width()
        chip = QRectF(left, rect.top(), min(width, room), rect.height())
        painter.setPen(Qt.NoPen)
        painter.setBrush(colour)
        painter.drawRoundedRect(chip, 4, 4)
        painter.setPen(text_colour_on(colour))
        painter.drawText(
            chip, Qt.AlignCenter, metrics.elidedText(name, Qt.ElideRight, int(chip.width()) - 8)
        )
        left = chip.right() + 3


def draw_interval(
    painter: QPainter, rect: QRectF, lower: float, upper: float, colour: QColor
) -> None:
    """Draw a lying bar that is solid up to `lower`, and pale from there to `upper`."""
    painter.fillRect(rect, faded(GREY, 0.18))
    for share, alpha in ((upper, 0.4), (lower, 1.0)):
        part = QRectF(rect.left(), rect.top(), rect.width() * share, rect.height())
        painter.fillRect(part, faded(colour, alpha))


def draw_standing_bars(
    painter: QPainter, rect: QRectF, lower: Floats, upper: Floats, colours: Sequence[QColor]
) -> None:
    step = min(rect.width() / max(len(colours), 1), 18)
    for place, (least, most, colour) in enumerate(zip(lower, upper, colours, strict=True)):
        for share, paint in ((1, faded(GREY, 0.18)), (most, faded(colour, 0.4)), (least, colour)):
            height = rect.height() * float(share)
            painter.fillRect(
                QRectF(rect.left() + place * step, rect.bottom() - height, step * 0.8, height),
                paint,
            )


def bars_width(n_classes: int) -> int:
    return 8 + min(n_classes * (_WIDE_BAR if n_classes <= MOST_WIDE_BARS else _NARROW_BAR), 340)


def draw_probabilities(
    painter: QPainter, rect: QRectF, lower: Floats, upper: Floats, colours: Sequence[QColor]
) -> None:
    if len(colours) > MOST_WIDE_BARS:
        draw_standing_bars(painter, rect, lower, upper, colours)
        return
    step = rect.width() / len(colours)
    for place, (least, most, colour) in enumerate(zip(lower, upper, colours, strict=True)):
        cell = QRectF(rect.left() + place * step, rect.top() - 3, step - 6, rect.height() + 1)
        painter.drawText(cell, Qt.AlignVCenter, probability_range(least, most))
        draw_interval(
            painter, QRectF(cell.left(), cell.bottom(), cell.width(), 4), least, most, colour
        )


def probability_range(lower: float, upper: float) -> str:
    """Never says 0% or 100%: even a computed 1 may be rounding.

    >>> [probability_range(*ends) for ends in ((0.5, 0.71), (0.987, 0.999), (0, 0.032), (1, 1))]
    ['50–71%', '≥98%', '≤4%', '>99%']
    """
    least, most = round(100 * lower), round(100 * upper)
    if most == 0 or least == 100:
        return "<1%" if most == 0 else ">99%"
    if lower < 0.01 and upper > 0.99:
        return "<1 to >99%"
    if least == 0 or most == 100:
        return f"≤{ceil(100 * upper)}%" if least == 0 else f"≥{floor(100 * lower)}%"
    return f"{least}%" if least == most else f"{least}–{most}%"


def range_bars(
    lower: float, upper: float, reach: float, colours: Sequence[QColor]
) -> list[tuple[float, QColor]]:
    """Return bars from 0, as signed shares of `reach`: pale if possible, solid if sure.

    The first colour is for the side above 0. A range with NaN ends has bars of no length.
    """
    ends, bars = np.nan_to_num(np.clip([lower, upper], -reach, reach)) / reach, []
    for side, colour in zip((ends.clip(0), ends.clip(None, 0)), colours, strict=True):
        sure, possible = sorted(side, key=abs)
        bars += [(possible, faded(colour, 0.4)), (sure, colour)]
    return bars
