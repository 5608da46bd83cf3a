"""Says that a typed entry was not taken, where the user cannot miss it."""

from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import QHBoxLayout, QPushButton, QSizePolicy, QWidget
from orangewidget.utils.overlay import OverlayWidget

from .text import plain_label

_LOOK = """
    #refusal { background: #FFF3C4; border: 2px solid #C77700; }
    #refusal QLabel { color: black; }
"""


class _Banner(OverlayWidget):
    """Orange's message bar is not enough: beside another warning it shows only "2 warnings"."""

    def __init__(self, window: QWidget) -> None:
        super().__init__(window, Qt.AlignBottom, objectName="refusal", styleSheet=_LOOK)
        self.setSizePolicy(QSizePolicy.Expanding, QSizePolicy.Preferred)
        self.field: QWidget | None = None
        self.label, layout = plain_label(), QHBoxLayout(self)
        button = QPushButton("OK", autoDefault=False, focusPolicy=Qt.NoFocus)
        button.clicked.connect(self.dismiss)
        layout.addWidget(self.label, 1)
        layout.addWidget(button)

    def tell(self, field: QWidget, text: str) -> None:
        window, self.field = self.window(), field
        self.label.setText(text)
        self.setWidget(window)
        self.show()
        self.raise_()
        # The canvas shows this one, should the window be closed at once.
        window.Warning.add_message("entry_refused")
        window.Warning.entry_refused(text)

    def dismiss(self) -> None:
        self.field = None
        self.setWidget(None)  # or it would come back whenever the window does
        self.window().Warning.entry_refused.clear()


def show_refusal(field: QWidget, text: str) -> None:
    """Show `text` in the widget that holds `field`, until it is dismissed or cleared."""
    window = field.window()
    (window.findChild(_Banner) or _Banner(window)).tell(field, text)


def clear_refusal(field: QWidget) -> None:
    banner = field.window().findChild(_Banner)
    if banner is not None and banner.field is field:
        banner.dismiss()
