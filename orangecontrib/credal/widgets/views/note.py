"""Plain text that may be longer than its room."""

from collections.abc import Iterable

from AnyQt.QtGui import QPalette
from AnyQt.QtWidgets import QFrame, QPlainTextEdit, QSizePolicy

from . import painting

_MOST_LINES = 8


class Note(QPlainTextEdit):
    """Like a wrapping label, but it takes the room that is left, and scrolls if it needs more."""

    def __init__(self) -> None:
        super().__init__(readOnly=True, frameShape=QFrame.NoFrame)
        self.viewport().setAutoFillBackground(False)
        self.setSizePolicy(QSizePolicy.Ignored, QSizePolicy.Ignored)
        self.setMinimumSize(260, 6 * self.fontMetrics().height())

    def text(self) -> str:
        return self.toPlainText()

    def setText(self, text: str) -> None:
        self.setPlainText(text)


class WarningList(QPlainTextEdit):
    """It is as high as its text, scrolls if that is long, and hides if there is none."""

    def __init__(self) -> None:
        super().__init__(readOnly=True, frameShape=QFrame.NoFrame, visible=False)
        self.warnings: list[str] = []
        tint = QPalette()
        tint.setColor(QPalette.Base, painting.faded(painting.AMBER, 0.2))
        self.setPalette(tint)
        self.document().documentLayout().documentSizeChanged.connect(self._fit)

    def set_warnings(self, warnings: Iterable[str]) -> None:
        self.warnings = list(dict.fromkeys(warnings))
        self.setPlainText("\n".join(f"⚠ {text}" for text in self.warnings))
        self.setVisible(bool(self.warnings))
        self._fit()

    def _fit(self) -> None:
        n_lines = min(int(self.document().size().height()), _MOST_LINES)
        self.setFixedHeight(n_lines * (self.fontMetrics().lineSpacing() + 1) + 12)
