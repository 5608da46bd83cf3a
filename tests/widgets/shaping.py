"""The mouse and the keys on the Credal Additive Model widget."""

from AnyQt.QtCore import QEvent, QPoint, QPointF, Qt
from AnyQt.QtGui import QMouseEvent
from AnyQt.QtTest import QTest
from AnyQt.QtWidgets import QApplication, QGraphicsSimpleTextItem

from .driving import output, wait

NAME = "Credal Additive Model"


def opened(widget):
    widget.show()
    widget.resize(widget.sizeHint())
    widget.activateWindow()
    QTest.qWaitForWindowActive(widget)
    return widget


def asked(widget, argument):
    """What the model that comes out was asked for."""
    return output(widget, "model").params.get(argument)


def click(button):
    QTest.mouseClick(button, Qt.LeftButton, pos=QPoint(8, button.height() // 2))


def type_into(field, text):
    field.setFocus()
    field.selectAll()
    QTest.keyClick(field, Qt.Key_Delete)
    QTest.keyClicks(field, text)
    QTest.keyClick(field, Qt.Key_Return)


def line_of(widget, name):
    wait(widget)
    return next(line for line in widget.board.features.lines if line.name == name)


def click_feature(widget, name, box=None):
    """Click the name, or else the box that is "use" or "keep"."""
    line, features = line_of(widget, name), widget.board.features
    view, row = features.view, features.lines.index(line)
    rect = view.visualRect(view.model().index(list(view.shown_rows).index(row), int(box == "keep")))
    point = QPoint(rect.left() + 10, rect.center().y()) if box else rect.center()
    QTest.mouseClick(view.viewport(), Qt.LeftButton, pos=point)


def at_number(widget, number, off=0):
    """The point in the plot where a cut at this number would be, or some pixels beside it."""
    wait(widget)
    plot = widget.board.editor.plot
    x = plot.card.cut_xs([number])[0] + off
    return plot.mapFromScene(QPointF(x, plot.card.area.center().y()))


def at_value(widget, member):
    wait(widget)
    plot = widget.board.editor.plot
    return plot.mapFromScene(plot.card.value_rects[member].center())


def paper(widget):
    return widget.board.editor.plot.viewport()


def move(widget, point, buttons=Qt.LeftButton):
    place = QPointF(point)
    event = QMouseEvent(QEvent.MouseMove, place, place, Qt.NoButton, buttons, Qt.NoModifier)
    QApplication.sendEvent(paper(widget), event)


def drag(widget, start, end, midway=None):
    QTest.mousePress(paper(widget), Qt.LeftButton, pos=start)
    for point in ((start + end) / 2, end):
        move(widget, point)
    if midway:
        midway()
    QTest.mouseRelease(paper(widget), Qt.LeftButton, pos=end)


def double_click(widget, point):
    QTest.mouseClick(paper(widget), Qt.LeftButton, pos=point)
    QTest.mouseDClick(paper(widget), Qt.LeftButton, pos=point)


def drawn_texts(widget):
    wait(widget)
    items = widget.board.editor.plot.scene().items(Qt.AscendingOrder)
    return [item.text() for item in items if isinstance(item, QGraphicsSimpleTextItem)]
