"""TAN Viewer's controls for looking at the picture, and its legend."""

from collections.abc import Callable
from typing import Any

from AnyQt.QtWidgets import QLabel, QLineEdit
from Orange.widgets import gui

from ...counting.structure import THIN_ROWS
from ..views import painting
from ..views.text import tooltip
from .forest import MANY_THIN, SOME_THIN, thinness_colour


def view_box(widget: Any, find: Callable[[int], None], redraw: Callable[[], None]) -> QLineEdit:
    """Add the View box and return its search field. `find` is told how many matches to move on."""
    box = gui.vBox(widget.controlArea, "View")
    search = QLineEdit(placeholderText="Find a feature…", clearButtonEnabled=True)
    search.setToolTip("Press Enter for the next match.")
    search.textEdited.connect(lambda _: find(0))
    search.returnPressed.connect(lambda: find(1))
    box.layout().addWidget(search)
    gui.checkBox(box, widget, "show_class", "Show the class and its arcs", callback=redraw)
    gui.checkBox(
        box, widget, "sideways", "Grow to the right", tooltip="Suits wide trees.", callback=redraw
    )
    line = gui.hBox(box)
    for label, action in (
        ("−", lambda: widget.forest.zoom(0.8)),
        ("+", lambda: widget.forest.zoom(1.25)),
        ("Fit", lambda: widget.forest.fit()),
    ):
        gui.button(line, widget, label, callback=action, autoDefault=False, width=56)
    return search


def legend() -> QLabel:
    steps = [(0.0, f"under {SOME_THIN:.0%}"), (SOME_THIN, f"under {MANY_THIN:.0%}")]
    steps.append((MANY_THIN, "more"))
    colours = " ".join(
        f'<font color="{thinness_colour(share).name()}">■</font>&nbsp;{text}'
        for share, text in steps
    )
    label = QLabel(
        f"<qt>Thin groups: {colours}. &emsp; "
        "Arcs: wider is stronger, "
        f'●&nbsp;kept, <font color="{painting.RED.name()}"><b>····</b></font>&nbsp;forbidden.</qt>',
        wordWrap=True,
    )
    label.setToolTip(
        tooltip(
            "A group is one class with one value of the feature's parent. "
            f"It is thin with under {THIN_ROWS} rows. Thin groups leave rows undecided."
        )
    )
    return label
