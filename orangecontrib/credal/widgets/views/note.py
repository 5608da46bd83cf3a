"""Plain text for a control area."""

from AnyQt.QtWidgets import QFrame, QPlainTextEdit, QSizePolicy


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
