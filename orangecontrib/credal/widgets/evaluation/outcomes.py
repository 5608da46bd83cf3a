"""The picture of what caution buys: how rows end, and how a forced guess fares on them."""

from collections.abc import Sequence
from math import isnan
from typing import Any

from AnyQt.QtCore import QRectF, Qt
from AnyQt.QtGui import QColor, QPen

from ...data.words import percent
from ...evaluation.results import EvaluationResults
from ..views import painting
from ..views.scene import SceneView
from ..views.text import shortened, tooltip

_OUTCOMES = {
    "decided_right": ("decided, right", painting.BLUE),
    "undecided_with_truth": ("undecided, truth in the set", painting.PALE_BLUE),
    "undecided_without_truth": ("undecided, truth missed", painting.PALE_RED),
    "decided_wrong": ("decided, wrong", painting.RED),
}
_GUESSES = {
    "precise_accuracy_determinate": ("on decided rows", QColor("#5b6770")),
    "precise_accuracy_indeterminate": ("on undecided rows", painting.AMBER),
}


class OutcomesView(SceneView):
    def __init__(self) -> None:
        self._rows: list[tuple[str, dict[str, float]]] = []
        super().__init__()
        self.setAlignment(Qt.AlignLeft | Qt.AlignTop)

    def set_results(self, results: EvaluationResults | None) -> None:
        self._rows = []
        if results is not None:
            frame = results.outcome_shares().join(results.scores()).drop(index=list(results.errors))
            self._rows = list(frame.to_dict("index").items())
        self.redraw()

    def resizeEvent(self, event: Any) -> None:
        super().resizeEvent(event)
        self.redraw()

    def draw(self) -> None:
        if not self._rows:
            return
        metrics = self.fontMetrics()
        line = metrics.height() + 2
        left = max(metrics.horizontalAdvance(shortened(name)) for name, _ in self._rows) + 12
        room = max(self.width() - left - 130, 560)
        width, right = 0.66 * room, left + 0.66 * room + 36
        self._legend("How the rows end", list(_OUTCOMES.values()), left, line)
        self._legend("Accuracy of a forced guess", list(_GUESSES.values()), right, line)
        for place, (name, values) in enumerate(self._rows):
            top, x = line * (3.2 + 2.7 * place), float(left)
            self.add_text(shortened(name), 0, top + line).setToolTip(tooltip(name))
            for key, (label, colour) in _OUTCOMES.items():
                bar = QRectF(x, top, width * values[key], 2 * line)
                self._bar(bar, colour, f"{name}: {percent(values[key])} {label}")
                if bar.width() > metrics.horizontalAdvance(text := percent(values[key], 0)) + 2:
                    ink, middle = painting.text_colour_on(colour), bar.center()
                    self.add_text(text, middle.x(), middle.y(), colour=ink, centred=True)
                x = bar.right()
            for step, (key, (label, colour)) in enumerate(_GUESSES.items()):
                if not isnan(values[key]):
                    bar = QRectF(right, top + step * line, 0.34 * room * values[key], line - 1)
                    self._bar(bar, colour, f"{name}: {percent(values[key])} right {label}")
                    self.add_text(percent(values[key], 0), bar.right() + 4, bar.center().y())

    def _bar(self, rect: QRectF, colour: QColor, hint: str = "") -> None:
        self.scene().addRect(rect, QPen(Qt.NoPen), colour).setToolTip(tooltip(hint))

    def _legend(self, title: str, keys: Sequence[tuple[str, QColor]], x: float, line: int) -> None:
        self.add_text(title, x, 0, bold=True)
        step = max(self.fontMetrics().horizontalAdvance(label) for label, _ in keys[:1]) + 34
        # Decided outcomes, the first and the last, stand in the first column.
        for place, (label, colour) in enumerate([keys[0], keys[-1], *keys[1:-1]]):
            left, y = x + step * (place // 2) * 1.1, line * (1.15 + place % 2)
            self._bar(QRectF(left, y - 5, 10, 10), colour)
            self.add_text(label, left + 15, y)
