"""Undo and redo of a widget's settings."""

from typing import Any

from AnyQt.QtCore import QEvent, QObject, Signal
from AnyQt.QtGui import QKeySequence
from AnyQt.QtWidgets import QAction, QDoubleSpinBox, QLineEdit, QWidget

from ..views.text import tooltip


class History(QObject):
    #: The settings to go to, by name.
    stepped = Signal(object)

    def __init__(self, window: QWidget, state: dict[str, Any]) -> None:
        super().__init__(window)
        self._states, self._now = [state], 0
        self.undo = self._action(window, "Undo", QKeySequence.Undo, -1)
        self.redo = self._action(window, "Redo", QKeySequence.Redo, 1)
        self._enable()

    def _action(self, window: QWidget, name: str, keys: Any, step: int) -> QAction:
        action = QAction(name, window)
        action.setShortcuts(keys)
        key = action.shortcut().toString(QKeySequence.NativeText)
        action.setToolTip(tooltip(f"{name} the last change to the model.\nKey: {key}"))
        action.triggered.connect(lambda: self._step(step))
        window.addAction(action)
        return action

    def record(self, state: dict[str, Any]) -> None:
        """Add a state, unless it is the present one. Nobody may change it afterwards."""
        if state != self._states[self._now]:
            self._now += 1
            self._states[self._now :] = [state]
            self._enable()

    def _step(self, step: int) -> None:
        self._now += step
        self._enable()
        self.stepped.emit(self._states[self._now])

    def _enable(self) -> None:
        self.undo.setEnabled(self._now > 0)
        self.redo.setEnabled(self._now < len(self._states) - 1)

    def eventFilter(self, field: QObject, event: Any) -> bool:
        """A field claims these keys for its text. It gets them only for a half-typed entry."""
        if event.type() != QEvent.ShortcutOverride or _is_half_typed(field):
            return False
        return bool(event.matches(QKeySequence.Undo) or event.matches(QKeySequence.Redo))


def _is_half_typed(field: QObject) -> bool:
    if isinstance(field, QDoubleSpinBox):
        return bool(field.text() != field.textFromValue(field.value()))
    return isinstance(field, QLineEdit) and field.isModified()
