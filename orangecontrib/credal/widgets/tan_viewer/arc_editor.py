"""The bar above TAN Viewer's picture: a pair of features, what can be done to it, and undo."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from AnyQt.QtCore import Qt, Signal
from AnyQt.QtGui import QKeySequence
from AnyQt.QtWidgets import QAction, QHBoxLayout, QLabel, QToolButton, QVBoxLayout, QWidget

from ...data.arcs import Edit, objection, settled, with_edit
from ...data.words import listed
from ..views.controls import name_box
from ..views.text import plain_label, shortened, tooltip
from .editable_forest import EditableForestView

#: Each command's keys, which work in the picture, and its meaning.
_COMMANDS = {
    "Add": (["A"], "Draw this arc and keep it. A learned parent of the child gives way."),
    "Remove": (["Del", "Backspace"], "Take the arc out. No other takes its place."),
    "Reverse": (["R"], "Turn the arc round and keep it so."),
    "Keep": (["K"], "Keep this arc, whatever else is edited or learned."),
    "Forbid": (["F"], "Never link these two. Another arc may be learned instead."),
    "Release": (["L"], "Leave it to the learner again whether these two are linked."),
}
_HOW = "Drag from one feature to another to add an arc. Click an arc to change it."
_NEEDS_DATA = "To edit the arcs, connect the training data to the Data input."


class ArcEditor(QWidget):
    #: `edits` has changed.
    edited = Signal()
    #: Why a command was not carried out.
    refused = Signal(str)

    def __init__(self, forest: EditableForestView, edits: Sequence[Edit]) -> None:
        super().__init__()
        self.edits, self._forest = list(edits), forest
        self._earlier: list[list[Edit]] = []
        self._undone: list[list[Edit]] = []
        self._params: Mapping[str, Any] = {}
        self._arcs: Mapping[str, str] = {}
        self._usable: Callable[[Sequence[Edit]], list[Edit]] | None = None
        self._awaits_effect = False
        self.commands: dict[str, QAction] = {}
        self.parent_box, self.child_box = name_box(self._update), name_box(self._update)
        self.status = plain_label()
        self._lay_out()
        forest.selected.connect(self.follow_selection)
        forest.pair_picked.connect(self.choose)
        forest.arc_drawn.connect(self._add_drawn)

    def _lay_out(self) -> None:
        top, bottom, layout = QHBoxLayout(), QHBoxLayout(), QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addLayout(top)
        layout.addLayout(bottom)
        for text, box, role in (
            ("Arc from", self.parent_box, "parent"),
            ("to", self.child_box, "child"),
        ):
            box.setPlaceholderText(role)
            box.setAccessibleName(role)
            top.addWidget(QLabel(text))
            top.addWidget(box, 1)
        for name, (keys, meaning) in _COMMANDS.items():
            sequences = list(map(QKeySequence, keys))
            top.addWidget(self._button(name, sequences, meaning, partial(self._run, name)))
            self.commands[name].setShortcutContext(Qt.WidgetShortcut)
        bottom.addWidget(self.status, 1)
        self._say("")
        for name, key, meaning, source, target in (
            ("Undo", QKeySequence.Undo, "Undo the last edit.", self._earlier, self._undone),
            ("Redo", QKeySequence.Redo, "Redo what was undone.", self._undone, self._earlier),
        ):
            step = partial(self._step, source, target)
            bottom.addWidget(self._button(name, QKeySequence.keyBindings(key), meaning, step))

    def _button(
        self, name: str, keys: list[QKeySequence], meaning: str, run: Callable[[], None]
    ) -> QToolButton:
        self.commands[name] = action = QAction(name, self, shortcutVisibleInContextMenu=True)
        action.setShortcuts(keys)
        action.setToolTip(
            tooltip(f"{meaning}\nKey: {action.shortcut().toString(QKeySequence.NativeText)}")
        )
        action.triggered.connect(lambda: run())
        self._forest.addAction(action)
        button = QToolButton()
        button.setDefaultAction(action)
        return button

    def set_model(
        self,
        params: Mapping[str, Any] | None,
        usable: Callable[[Sequence[Edit]], list[Edit]] | None,
    ) -> None:
        """Take the input model's parameters, and what picks the edits that fit the data, if any."""
        self._params, self._usable, self._awaits_effect = params or {}, usable, False
        self._say("" if params is None else _HOW if usable else _NEEDS_DATA)

    def set_tree(self, features: Sequence[str], arcs: Mapping[str, str]) -> None:
        """Take the tree that is drawn, and say what the last edit did to it."""
        if self._awaits_effect and features:
            self._say(_difference(self._arcs, arcs))
        self._arcs, self._awaits_effect, pair = arcs, False, self._pair
        self._forest.is_editable = bool(features) and self._usable is not None
        for box in (self.parent_box, self.child_box):
            box.clear()
            box.addItems(sorted(features, key=str.casefold))
            box.setEnabled(self._forest.is_editable)
        self.choose(*pair)

    @property
    def standing(self) -> dict[frozenset[str], Edit]:
        """What holds for each pair that is not left to the learner."""
        return settled(self._params, self._usable(self.edits) if self._usable else [])

    @property
    def _pair(self) -> tuple[str, str]:
        return self.parent_box.currentText(), self.child_box.currentText()

    def choose(self, parent: str, child: str) -> None:
        for box, name in ((self.parent_box, parent), (self.child_box, child)):
            box.setCurrentIndex(box.findText(name))
        self._update()

    def follow_selection(self) -> None:
        """One feature stands for the arc into it, and two for their pair."""
        names = self._forest.selected_names()
        if len(names) == 2:
            first, second = sorted(names, key=lambda name: name != self._pair[1])
            self.choose(*self._link(first, second) or (first, second))
        elif len(names) == 1:
            self.choose(self._arcs.get(names[0], ""), names[0])
        else:
            self.choose("", "")

    def _link(self, first: str, second: str) -> tuple[str, str] | None:
        """Return the arc between two features. An edit counts even before its tree is fitted."""
        if edit := self.standing.get(frozenset((first, second))):
            return (edit.parent, edit.child) if edit.kind == "required" else None
        both_ways = ((first, second), (second, first))
        return next((arc for arc in both_ways if self._arcs.get(arc[1]) == arc[0]), None)

    def _update(self) -> None:
        parent, child = self._pair
        is_pair = self._forest.is_editable and "" != parent != child != ""
        edit = self.standing.get(frozenset(self._pair)) if is_pair else None
        is_arc = is_pair and self._link(parent, child) is not None
        for name, is_possible in {
            "Add": self._forest.is_editable,
            "Remove": is_arc,
            "Reverse": is_arc,
            "Keep": is_arc and edit is None,
            "Forbid": is_pair and (edit is None or edit.kind != "forbidden"),
            "Release": edit is not None,
            "Undo": bool(self._earlier),
            "Redo": bool(self._undone),
        }.items():
            self.commands[name].setEnabled(is_possible)
        for box in (self.parent_box, self.child_box):
            box.setToolTip(tooltip(box.currentText()))
        self._forest.highlight(parent, child)

    def _add_drawn(self, parent: str, child: str) -> None:
        self.choose(parent, child)
        self._make(Edit("required", parent, child))

    def _run(self, command: str) -> None:
        parent, child = self._pair
        arc = self._link(parent, child)
        is_kept = Edit("required", parent, child) in self.standing.values()
        if command == "Add" and (not parent or child in ("", parent) or is_kept):
            self._say(f"{_HOW}\nOr choose a new parent and child above, and press Add.")
            (self.child_box if parent and not child else self.parent_box).setFocus()
            return
        if arc and command != "Add":
            parent, child = arc[::-1] if command == "Reverse" else arc
        kinds = {"Remove": "removed", "Forbid": "forbidden", "Release": "released"}
        self._make(Edit(kinds.get(command, "required"), parent, child))

    def _make(self, new: Edit) -> None:
        if reason := objection(self.standing.values(), new):
            self._say(f"Not done. {reason}")
            self.refused.emit(reason)
            return
        self.choose(new.parent, new.child)
        self.change(with_edit(self._params, self.edits, new))

    def change(self, edits: list[Edit]) -> None:
        """Replace the edits, as one step that can be undone."""
        if set(edits) != set(self.edits):
            self._undone.clear()
            self._step([edits], self._earlier)

    def _say(self, text: str) -> None:
        """A short window squeezes a wrapping label, so claim the room that the text needs."""
        self.status.setText(text)
        self.status.setMinimumHeight(2 * self.fontMetrics().lineSpacing())
        if self.status.isVisible():
            self.status.setMinimumHeight(self.status.heightForWidth(self.status.width()))

    def _step(self, source: list[list[Edit]], target: list[list[Edit]]) -> None:
        target.append(self.edits)
        self.edits, self._awaits_effect = source.pop(), self._forest.is_editable
        self._update()
        self.edited.emit()


def _difference(before: Mapping[str, str], after: Mapping[str, str]) -> str:
    """Say how the arcs changed. One edit can move others, since the rest is learned again."""
    changes: dict[str, list[str]] = {"New": [], "Turned": [], "Gone": []}
    for child, parent in after.items():
        if before.get(child) != parent:
            kind = "Turned" if before.get(parent) == child else "New"
            changes[kind].append(f"{shortened(parent)} → {shortened(child)}")
    for child, parent in before.items():
        if after.get(child) != parent and after.get(parent) != child:
            changes["Gone"].append(f"{shortened(parent)} → {shortened(child)}")
    sentences = (f"{kind}: {listed(arcs, 2)}." for kind, arcs in changes.items() if arcs)
    return " ".join(sentences) or "The arcs are the same as before."
