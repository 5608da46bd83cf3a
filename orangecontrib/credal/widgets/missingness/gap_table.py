"""The Missingness widget's views: the features, where their gaps lie, and what the marks cost."""

from collections.abc import Callable, Sequence
from functools import partial
from html import escape
from typing import Any

import numpy as np
import pandas as pd
from AnyQt.QtCore import QRectF, Qt
from AnyQt.QtGui import QImage, QPen, QPixmap, QTransform
from AnyQt.QtWidgets import QSizePolicy, QVBoxLayout, QWidget
from Orange.base import Learner
from Orange.data import Table

from ...additive.learner import AdditiveLearner
from ...core.common.arrays import Floats
from ...data.marks import USE_MARKS, Mark
from ...data.words import amount, counted, listed, percent
from ...evaluation.assumption import AssumptionCost, is_known_to_use_marks
from ...missing.gaps import gaps_by_class
from ..views import painting
from ..views.columns import ViewColumn, number_column, text_column
from ..views.scene import SceneView
from ..views.scores import approximate_text, score_column, settings_text
from ..views.table import TableView
from ..views.text import plain_label, report_items, shortened, tooltip

_MOST_KEYS = 12
_PHASES = {
    "training": "Tick if gaps in the training data may have a reason. "
    "An answer must then hold whatever values they hide.",
    "test": "Tick if gaps in the rows to predict may have a reason. "
    "An answer must then hold whatever value is missing.",
}
_WIDTH = 320
_RANKING = "Answers that would rest on MAR, if one feature alone were marked in:"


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
    meaning = "Gaps that are commoner in some classes than chance allows may well have a reason."
    tips = ["" if np.isnan(p) else f"Gaps against the class: p = {p:.2g}" for p in p_values]
    return [
        text_column("Feature", names),
        number_column("Gaps", summary["gaps"], amount),
        number_column("Share", summary["share"], percent),
        *_by_class_column(data),
        *map(mark_column, _PHASES),
        text_column("Hint", hints, keys=lambda: p_values, help=meaning, tip=lambda row: tips[row]),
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
    colours = painting.class_colours(data.domain.class_var)
    keys = [
        f'<span style="color: {colour.name()}">■</span>&nbsp;{escape(shortened(name, 20))}'
        for name, colour in zip(frame.columns, colours, strict=True)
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


class GapMapView(SceneView):
    def __init__(self) -> None:
        self._shares: Floats = np.zeros((0, 0))
        self._names: Sequence[str] = ()
        self._n_rows = 0
        super().__init__()
        self.setAlignment(Qt.AlignLeft | Qt.AlignTop)

    def set_map(self, shares: Floats, names: Sequence[str], n_rows: int) -> None:
        """Show `gap_map`'s bands × features. Features with no gaps are left out."""
        shown = np.flatnonzero(shares.sum(axis=0) > 0)
        self._shares, self._names, self._n_rows = shares.T[shown], [names[j] for j in shown], n_rows
        self.redraw()

    def resizeEvent(self, event: Any) -> None:
        super().resizeEvent(event)
        self.redraw()

    def draw(self) -> None:
        if not self._names:
            self.add_text("This table has no gaps." if self._n_rows else "", 0, 0)
            return
        metrics, line = self.fontMetrics(), self.fontMetrics().height() + 2
        left = max(metrics.horizontalAdvance(shortened(name)) for name in self._names) + 10
        area = QRectF(left, line, max(self.width() - left - 50, 200), line * len(self._names))
        self.add_text("Gaps from row 1", left, line / 2 - 2)
        last = f"to row {self._n_rows:,}"
        self.add_text(last, area.right() - metrics.horizontalAdvance(last), line / 2 - 2)
        for place, name in enumerate(self._names):
            stripe = QRectF(left, area.top() + place * line, area.width(), line)
            self.scene().addRect(
                stripe, QPen(Qt.NoPen), painting.faded(painting.GREY, 0.1 + 0.08 * (place % 2))
            )
            self.add_text(shortened(name), 0, stripe.center().y()).setToolTip(tooltip(name))

        # Even one gap in a band of thousands of rows must show.
        pixels = np.empty((*self._shares.shape, 4), dtype=np.uint8)
        pixels[..., :3] = painting.RED.getRgb()[:3]
        pixels[..., 3] = np.where(self._shares > 0, 70 + 185 * self._shares, 0)
        height, width = self._shares.shape
        image = QImage(pixels.tobytes(), width, height, 4 * width, QImage.Format_RGBA8888).copy()
        item = self.scene().addPixmap(QPixmap.fromImage(image))
        item.setTransform(QTransform.fromScale(area.width() / width, line))
        item.setPos(area.topLeft())


class GapCostPanel(QWidget):
    def __init__(self) -> None:
        super().__init__()
        layout, line = QVBoxLayout(self), self.fontMetrics().height()
        layout.setContentsMargins(0, 0, 0, 0)
        self.setFixedWidth(_WIDTH)
        self.learner_label = plain_label(self)
        self.cost_view = TableView(sortable=False, selectable=False, fits=True)
        self.cost_view.setFixedHeight(4 * line + 34)
        self.cost_view.setHorizontalScrollBarPolicy(Qt.ScrollBarAlwaysOff)
        layout.addWidget(self.cost_view)
        self.verdict, self._ranking_title = plain_label(self), plain_label(self, _RANKING)
        self.ranking_view = TableView(selectable=False, fits=True)
        self.ranking_view.setMinimumHeight(5 * line)
        self.ranking_view.setSizePolicy(QSizePolicy.Expanding, QSizePolicy.Ignored)
        layout.addWidget(self.ranking_view, 100)
        layout.addStretch(1)
        self.clear()

    def clear(self) -> None:
        self._settings = ""
        self.learner_label.clear()
        self.learner_label.setToolTip("")
        self.verdict.clear()
        self.cost_view.clear()
        self.cost_view.hide()
        self.show_ranking(None)

    def show_learner(self, learner: Learner, *, is_default: bool) -> None:
        source = "as no Learner is connected" if is_default else "from the Learner input"
        self.learner_label.setText(f"Measured with {shortened(learner.name)}, {source}.")
        self._settings = settings_text(learner)
        self.learner_label.setToolTip(tooltip(self._settings))

    def show_cost(self, cost: AssumptionCost, learner: Learner) -> None:
        scores, rests = cost.results.scores(), cost.rests_on_mar
        shown = [score_column(score, scores) for score in ("determinacy", "single_accuracy")]
        self.cost_view.set_columns([text_column("", cost.results.names), *shown], len(scores))
        self.cost_view.show()
        sentences = [
            f"The answer rests on assuming MAR in {rests.sum():,} of {counted(len(rests), 'row')}."
        ]
        if not rests.any():
            sentences += _doubt(learner)
        if flagged := approximate_text(cost.results):
            sentences.append(f"Some sets may hold an extra class: {flagged}.")
        self.verdict.setText(" ".join(sentences))

    def show_unmarked(self, has_gaps: bool, has_marks: bool, learner: Learner) -> None:
        """No gap is declared nonMAR, so a count of 0 would be false comfort."""
        if not has_gaps:
            self.verdict.setText("This table has no gaps, so there is nothing to measure.")
            return
        state = "No feature with gaps is marked" if has_marks else "Nothing is marked"
        sentences = [f"{state}, so every gap is assumed to be MAR.", *_doubt(learner)]
        self.verdict.setText(" ".join(sentences))

    def show_ranking(self, ranking: pd.DataFrame | None) -> None:
        self.ranking_view.clear()
        if ranking is not None:
            self.ranking_view.set_columns(ranking_columns(ranking), len(ranking))
        for part in (self._ranking_title, self.ranking_view):
            part.setVisible(ranking is not None)

    def report(self, widget: Any) -> None:
        if not self.verdict.text():
            return
        items = [
            ("Learner", f"{self.learner_label.text()} {self._settings}"),
            ("Result", self.verdict.text()),
        ]
        report_items(widget, "What the declaration costs", items)
        if self.cost_view.columns:
            widget.report_raw(self.cost_view.html())
        if self.ranking_view.columns:
            widget.report_paragraph(_RANKING)
            widget.report_raw(self.ranking_view.html())


def _doubt(learner: Learner) -> list[str]:
    if isinstance(getattr(learner, "base", learner), AdditiveLearner):
        return ["This learner uses only the marks for test, so a 0 for training says nothing."]
    if is_known_to_use_marks(learner):
        return []
    return [f"This learner may ignore the marks, and then 0 says nothing. {USE_MARKS}"]
