"""The columns of Model Audit's tables."""

from functools import cache

import numpy as np
import pandas as pd
from AnyQt.QtCore import QPointF, QRectF
from AnyQt.QtGui import QColor, QPainter, QPen
from Orange.data import Table

from ...core.common.arrays import Bools, Floats
from ...data.words import DASH, amount, as_percent, number, percent
from ...deciding.rules.rule import Measure
from ...monitoring.answers import EXPECTED
from ...monitoring.batch import BatchCheck
from ...monitoring.promise import AMONG
from ..views import painting
from ..views.columns import ViewColumn, number_column, text_column
from .plots import SAMPLES, fewest_bars

VERDICT_COLOURS = {
    "broken": painting.RED,
    "holds": painting.BLUE,
    "unclear": painting.GREY,
    "unknown": painting.AMBER,
}
_VERDICTS = {"unclear": "no sign it is broken", "unknown": "cannot be told"}
_INDEX_HELP = (
    "The population stability index: how far the batch is from training. Under 0.1 is small, and "
    "over 0.25 large. A feature counts as shifted only if the change is also beyond chance."
)


def by_change(found: BatchCheck) -> pd.DataFrame:
    order = ["shifted", "unfamiliar", "stability_index"]
    return found.features.sort_values(order, ascending=False, kind="stable")


def feature_columns(found: BatchCheck, features: pd.DataFrame) -> list[ViewColumn]:
    names = list(features.index)
    is_shifted, is_used = features["shifted"].to_numpy(), features["used"].to_numpy()
    shares = cache(lambda row: fewest_bars(found.distribution(names[row]))[list(SAMPLES)])

    def finding(row: int) -> str:
        return ("shifted" if is_shifted[row] else "no shift") + ("" if is_used[row] else ", unused")

    def tint(row: int) -> QColor | None:
        colour = painting.RED if is_used[row] else painting.AMBER
        return painting.faded(colour, 0.35) if is_shifted[row] else None

    def paint(painter: QPainter, rect: QRectF, row: int) -> None:
        heights = shares(row).to_numpy()
        step = rect.width() / len(heights)
        for (place, side), share in np.ndenumerate(heights / heights.max()):
            bar = rect.left() + (place + 0.4 * side) * step, rect.bottom(), 0.4 * step
            painter.fillRect(QRectF(*bar, -rect.height() * share), [*SAMPLES.values()][side])

    hint = "Training in grey and the batch in blue. Select a row to see it in full."
    return [
        text_column("Feature", names),
        ViewColumn("Finding", finding, lambda: is_shifted, background=tint),
        number_column("Change", features["stability_index"], number, help=_INDEX_HELP),
        number_column("Unfamiliar rows", features["unfamiliar"], amount),
        ViewColumn("Training and batch", lambda _: "", help=hint, paint=paint, width=150),
        text_column("Hint", features["hint"].tolist()),
    ]


def unfamiliar_columns(numbers: np.ndarray, rows: Table) -> list[ViewColumn]:
    """The last meta of `rows` is the problem. The first one before it is likely to be an id."""
    *others, problem = rows.domain.metas
    return [
        number_column("Row", numbers + 1, amount),
        *(ViewColumn(v.name, lambda row, v=v: str(rows[row][v])) for v in others[:1]),  # type: ignore[misc]
        text_column("Problem", rows.get_column(problem)),
    ]


def answer_columns(lines: pd.DataFrame) -> list[ViewColumn]:
    """`lines` are a batch check's `answers`, and then any periods."""
    is_shifted, can_shift = lines["shifted"].to_numpy(), lines.index[0] == EXPECTED
    findings = ["", *np.where(is_shifted[1:], "shifted", "no shift")]

    def tint(row: int) -> QColor | None:
        return painting.faded(painting.RED, 0.35) if is_shifted[row] else None

    return [
        text_column(lines.index.name or "", list(lines.index)),
        *([text_column("Finding", findings, background=tint)] if can_shift else []),
        number_column("Rows", lines["rows"], amount),
        *(number_column(x[0].upper() + x[1:], lines[x], percent) for x in lines.columns[1:-1]),
    ]


def by_answer_columns(lines: pd.DataFrame) -> list[ViewColumn]:
    rows, is_worse = lines["rows"].to_numpy(float), lines["is_worse"].to_numpy()

    def tint(row: int) -> QColor | None:
        return painting.faded(painting.RED, 0.35) if is_worse[row] else None

    hint = "What the rule's own test found for this answer. Red is worse than that, beyond chance."
    return [
        text_column("Answer", list(lines.index)),
        _share_column("Outcome known", rows, rows + lines["no_outcome"].to_numpy(), ""),
        _share_column("Missed", lines["missed"].to_numpy(), rows, "Of the rows with an outcome."),
        _interval_column(lines, rows > 0),
        number_column("Expected", lines["expected"], percent, help=hint, background=tint),
    ]


def rate_columns(lines: pd.DataFrame, measure: Measure) -> list[ViewColumn]:
    titles = {None: "Rows", "class": "True class"}
    levels = [lines.index.get_level_values(n) for n in range(lines.index.nlevels)]
    rows, decided, count, among, rate, least, most, limit = (
        lines[name].to_numpy(float)
        for name in ("rows", "decided", measure, AMONG[measure], "rate", "least", "most", "limit")
    )
    verdicts, has_rate = lines["verdict"].tolist(), ~np.isnan(least)
    marks = lines[["lower", "least", "most", "upper", "limit"]].to_numpy(float)
    reach = np.nanmax([1e-9, *marks[has_rate].ravel()])

    def tint(row: int) -> QColor | None:
        is_marked = verdicts[row] not in ("", "unclear")
        return painting.faded(VERDICT_COLOURS[verdicts[row]], 0.35) if is_marked else None

    def paint(painter: QPainter, rect: QRectF, row: int) -> None:
        if has_rate[row]:
            _draw_rate(painter, rect, marks[row] / reach)

    meaning = {
        "wrong": "Of the decided rows, those whose answer was not the true class.",
        "missed": "Of all rows, those whose answer left out the true class.",
    }
    columns = [text_column(titles.get(x.name, x.name), list(x)) for x in levels]
    if (least < most).any():  # shares of the rows with an outcome would mislead
        ranges = [
            f"{percent(a)} to {percent(b)}" if a < b else percent(a)
            for a, b in zip(least, most, strict=True)
        ]
        hint = f"{meaning[measure]} It may be anywhere in this range, as outcomes are missing."
        columns.append(number_column("With outcome", rows, amount))
        columns.append(text_column(measure.title(), ranges, help=hint, is_number=True))
    else:
        columns.append(_share_column("Decided", decided, rows, "Rows that got a single answer."))
        columns.append(_share_column(measure.title(), count, among, meaning[measure], rate))
    columns.append(_interval_column(lines, has_rate))
    if not np.isnan(limit).all():
        limits = [DASH if np.isnan(x) else as_percent(round(x, 3) or x) for x in limit]
        columns.append(text_column("Limit", limits, is_number=True))
    if any(verdicts):
        texts = [
            f"broken since '{since}'" if since else _VERDICTS.get(verdict, verdict)
            for verdict, since in zip(verdicts, lines["since"], strict=True)
        ]
        columns.append(text_column("Verdict", texts, background=tint))
    hint = "The rate or its range, and its interval. An upright line is the limit."
    return [*columns, ViewColumn("", lambda _: "", help=hint, paint=paint, width=130)]


def _share_column(
    title: str, part: Floats, whole: Floats, hint: str, shares: Floats | None = None
) -> ViewColumn:
    def text(row: int) -> str:
        if not whole[row]:
            return DASH
        share = part[row] / whole[row] if shares is None else shares[row]
        return f"{amount(part[row])} of {amount(whole[row])} ({percent(share)})"

    return ViewColumn(title, text, help=hint, is_number=True)


def _interval_column(lines: pd.DataFrame, has_rate: Bools) -> ViewColumn:
    ends = zip(lines["lower"], lines["upper"], has_rate & lines["lower"].notna(), strict=True)
    texts = [f"{percent(a, 0)} to {percent(b, 0)}" if has else DASH for a, b, has in ends]
    hint = "Where the true rate is likely to lie."
    return text_column("95% interval", texts, help=hint, is_number=True)


def _draw_rate(painter: QPainter, rect: QRectF, shares: Floats) -> None:
    lower, least, most, upper, limit = rect.left() + rect.width() * shares
    middle = rect.center().y()
    if not np.isnan(lower):
        interval = QRectF(lower, middle - 3, upper - lower, 6)
        painter.fillRect(interval, painting.faded(painting.RED, 0.4))
    ink = painter.pen()
    painter.setPen(QPen(painting.RED))
    painter.setBrush(painting.RED)
    painter.drawRoundedRect(QRectF(least - 3.5, middle - 3.5, most - least + 7, 7), 3.5, 3.5)
    if not np.isnan(limit):
        painter.setPen(ink)
        painter.drawLine(QPointF(limit, rect.top() - 3), QPointF(limit, rect.bottom() + 3))
