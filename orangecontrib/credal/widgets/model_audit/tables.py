"""The columns of Model Audit's tables."""

from functools import cache

import numpy as np
import pandas as pd
from AnyQt.QtCore import QPointF, QRectF
from AnyQt.QtGui import QColor, QPainter, QPen
from Orange.data import Table

from ...data.words import DASH, amount, as_percent, number, percent
from ...deciding.rules.rule import Measure
from ...monitoring.batch import BatchCheck
from ...monitoring.lines import AMONG
from ..views import painting
from ..views.columns import ViewColumn, number_column, text_column
from .plots import SAMPLES, fewest_bars

VERDICT_COLOURS = {"broken": painting.RED, "holds": painting.BLUE, "unclear": painting.GREY}
_VERDICTS = {"broken": "broken", "holds": "holds", "unclear": "no sign it is broken", "": ""}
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


def rate_columns(lines: pd.DataFrame, measure: Measure) -> list[ViewColumn]:
    titles = {None: "Rows", "class": "True class"}
    levels = [lines.index.get_level_values(n) for n in range(lines.index.nlevels)]
    rows, decided, count, among, rate, lower, upper, limit = (
        lines[name].to_numpy(float)
        for name in ("rows", "decided", measure, AMONG[measure], "rate", "lower", "upper", "limit")
    )
    verdicts = lines["verdict"].tolist()

    def share(part: np.ndarray, whole: np.ndarray, title: str, hint: str) -> ViewColumn:
        def text(row: int) -> str:
            counts = f"{amount(part[row])} of {amount(whole[row])}"
            return f"{counts} ({percent(part[row] / whole[row])})" if whole[row] else DASH

        return ViewColumn(title, text, help=hint, is_number=True)

    def interval(row: int) -> str:
        return f"{percent(lower[row], 0)} to {percent(upper[row], 0)}" if among[row] else DASH

    def tint(row: int) -> QColor | None:
        is_sure = verdicts[row] in ("broken", "holds")
        return painting.faded(VERDICT_COLOURS[verdicts[row]], 0.35) if is_sure else None

    def paint(painter: QPainter, rect: QRectF, row: int) -> None:
        if among[row]:
            reach = np.nanmax([*upper[among > 0], *limit])
            _draw_rate(
                painter, rect, np.array([lower[row], rate[row], upper[row], limit[row]]) / reach
            )

    meaning = {
        "wrong": "Of the decided rows, those whose answer was not the true class.",
        "missed": "Of all rows, those whose answer left out the true class.",
    }
    columns = [text_column(titles.get(x.name, x.name), list(x)) for x in levels] + [
        share(decided, rows, "Decided", "Rows that got a single answer."),
        share(count, among, measure.title(), meaning[measure]),
        ViewColumn(
            "95% interval", interval, help="Where the true rate is likely to lie.", is_number=True
        ),
    ]
    if not np.isnan(limit).all():
        limits = [DASH if np.isnan(x) else as_percent(round(x, 3) or x) for x in limit]
        columns.append(text_column("Limit", limits, is_number=True))
    if any(verdicts):
        columns.append(text_column("Verdict", [_VERDICTS[v] for v in verdicts], background=tint))
    hint = "The rate and its interval. An upright line is the limit."
    return [*columns, ViewColumn("", lambda _: "", help=hint, paint=paint, width=130)]


def _draw_rate(painter: QPainter, rect: QRectF, shares: np.ndarray) -> None:
    (lower, rate, upper, limit), middle = rect.left() + rect.width() * shares, rect.center().y()
    painter.fillRect(QRectF(lower, middle - 3, upper - lower, 6), painting.faded(painting.RED, 0.4))
    if not np.isnan(limit):
        painter.drawLine(QPointF(limit, rect.top() - 3), QPointF(limit, rect.bottom() + 3))
    painter.setPen(QPen(painting.RED))
    painter.setBrush(painting.RED)
    painter.drawEllipse(QPointF(rate, middle), 3.5, 3.5)
