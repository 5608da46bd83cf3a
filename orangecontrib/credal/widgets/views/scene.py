"""A view whose scene is drawn in the palette's colours."""

from typing import Any

from AnyQt.QtCore import QEvent, Qt
from AnyQt.QtGui import QColor, QFont, QPainter, QPalette
from AnyQt.QtWidgets import QGraphicsItem, QGraphicsScene, QGraphicsSimpleTextItem, QGraphicsView


class SceneView(QGraphicsView):
    def __init__(self) -> None:
        super().__init__()
        #: For `graph_name`: Orange saves all of a scene, but only the visible part of a view.
        self.picture = QGraphicsScene(self)
        self.setScene(self.picture)
        self.setRenderHints(QPainter.Antialiasing | QPainter.TextAntialiasing)

    def draw(self) -> None:
        """Fill the empty scene."""

    def redraw(self) -> None:
        self.scene().clear()
        self.scene().setBackgroundBrush(self.palette().brush(QPalette.Base))
        self.draw()
        self.scene().setSceneRect(self.scene().itemsBoundingRect().adjusted(-12, -12, 12, 12))

    def changeEvent(self, event: Any) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.PaletteChange and self.scene() is not None:
            self.redraw()

    def add_text(
        self,
        text: str,
        x: float,
        y: float,
        *,
        colour: QColor | None = None,
        bold: bool = False,
        centred: bool = False,
        parent: QGraphicsItem | None = None,
    ) -> QGraphicsSimpleTextItem:
        """Add plain text whose middle is at height y."""
        item, font = QGraphicsSimpleTextItem(text, parent), QFont(self.font())
        font.setBold(bold)
        item.setFont(font)
        item.setBrush(colour or self.palette().color(QPalette.Text))
        item.setAcceptedMouseButtons(Qt.NoButton)
        size = item.boundingRect()
        item.setPos(x - centred * size.width() / 2, y - size.height() / 2)
        if parent is None:
            self.scene().addItem(item)
        return item
