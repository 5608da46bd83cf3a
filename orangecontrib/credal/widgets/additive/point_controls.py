"""The choice between curves and whole points, and the scale of the points."""

from collections.abc import Sequence
from typing import Any

from AnyQt.QtWidgets import QButtonGroup, QFormLayout, QLabel, QRadioButton, QWidget
from Orange.widgets import gui
from Orange.widgets.settings import Setting

from ...additive.whole_points import DOUBLING, MAX_BANDS, WholePoints
from ...data.typed import NumberEntry, whole_number
from ..views.controls import in_column
from ..views.number_box import number_box
from ..views.text import tooltip
from .fields import ClassBox

#: By what is saved: the label, the tooltip, and the usual points to double the odds.
_KINDS = {
    "curves": ("Curves", "Smooth points in log odds, for a computer to add up.", 0),
    "whole": (
        "Whole points, to add up by hand",
        "A few bands per feature, with small whole points from 0, as in a clinical score. "
        "It needs two classes.",
        4,
    ),
    "scaled": (
        "Credit score, on a set scale",
        "Bands with whole points, and a constant that makes a chosen total mean chosen odds. "
        "It needs two classes.",
        20,
    ),
}
_TOWARD = "More points make this class more probable. The plots show its share."
_ANCHOR = "A row with this total has these odds of the class that the points count toward."


class PointControls:
    """A part of the widget, which has these settings."""

    points_kind = Setting("curves", schema_only=True)
    doubling = Setting(4.0, schema_only=True)
    max_bands = Setting(5, schema_only=True)
    total = Setting(600, schema_only=True)
    total_odds = Setting(50.0, schema_only=True)
    #: The class that the points count toward and, among several, its rival; "" for the default.
    toward = Setting("", schema_only=True)
    rival = Setting("", schema_only=True)

    POINT_SETTINGS = ("points_kind", "doubling", "max_bands", "total", "total_odds", "toward")

    controlArea: Any
    settings_changed: Any
    #: Shows another pair of classes, which needs no new fit.
    pair_changed: Any

    def add_point_controls(self) -> None:
        form = QFormLayout(fieldGrowthPolicy=QFormLayout.AllNonFixedFieldsGrow)
        gui.widgetBox(self.controlArea, "Points", orientation=form)
        self._classes: Sequence[str] | None = None
        self.kind_buttons, group = {}, QButtonGroup(self.controlArea)
        for kind, (label, hint, _) in _KINDS.items():
            self.kind_buttons[kind] = button = QRadioButton(label, toolTip=tooltip(hint))
            button.clicked.connect(lambda _, kind=kind: self._kind_chosen(kind))
            group.addButton(button)
        form.addRow(in_column(*self.kind_buttons.values()))

        def add(label: str, field: QWidget, hint: str) -> list[QWidget]:
            form.addRow(*(parts := [QLabel(label), field]))
            for part in parts:
                part.setToolTip(tooltip(hint))
            return parts

        def box(setting: str, entry: NumberEntry, steps: Any = 1) -> QWidget:
            return number_box(self, setting, steps, self.settings_changed, entry=entry)

        self.toward_box, self.rival_box = ClassBox(), ClassBox()
        self.toward_box.chosen.connect(self._toward_chosen)
        self.rival_box.chosen.connect(self._rival_chosen)
        add("Count toward:", self.toward_box, _TOWARD)
        self._for_several = add(
            "Against:", self.rival_box, "The class that the plots compare with."
        )
        doubling = box("doubling", NumberEntry(least=1, most=DOUBLING.most), DOUBLING.sweep)
        bands = box("max_bands", whole_number(2, int(MAX_BANDS.most)))
        total = box("total", whole_number(-1_000_000, 1_000_000), 10)
        odds = box("total_odds", NumberEntry(least=1e-9, most=1e9), (1, 2, 5, 10, 20, 50, 100))
        self._for_whole = add("Points to double odds:", doubling, DOUBLING.help)
        self._for_scaled = add("A total of:", total, _ANCHOR)
        self._for_scaled += add("means odds of:", in_column([odds, QLabel("to 1")]), _ANCHOR)
        self._for_whole += add("Most bands:", bands, MAX_BANDS.help)

    def show_point_controls(self, classes: Sequence[str] | None) -> None:
        """`classes` are the data's, the commonest first."""
        self._classes, has_several = classes, classes is not None and len(classes) > 2
        self.kind_buttons[self.points_kind].setChecked(True)
        default = "(second commonest)" if has_several else "(the rarer class)"
        self.toward_box.offer(default, classes, self.toward)
        self.rival_box.offer("(commonest)", classes or (), self.rival)
        for parts, is_shown in (
            (self._for_whole, self.points_kind != "curves"),
            (self._for_scaled, self.points_kind == "scaled"),
            (self._for_several, has_several and self.points_kind == "curves"),
        ):
            for part in parts:
                part.setVisible(is_shown)

    def _kind_chosen(self, kind: str) -> None:
        """A lender's points count toward the good payers, and a clinician's toward the ill."""
        before, self.points_kind = self.points_kind, kind
        if kind != before and kind != "curves":
            commonest = self._classes[0] if self._classes else ""
            if self.doubling in (usual for _, _, usual in _KINDS.values()):
                self.doubling = float(_KINDS[kind][2])
            if kind == "scaled":
                self.toward = self.toward or commonest
            elif before == "scaled" and self.toward == commonest:
                self.toward = ""
        self.settings_changed()

    @property
    def lacks_toward(self) -> bool:
        """A credit score was chosen with no data, so it could not be turned to the good payers."""
        return self.points_kind == "scaled" and not self.toward

    def _toward_chosen(self, name: str) -> None:
        self.toward = name
        if self.lacks_toward and self._classes:  # the user does mean the rarer class
            self.toward = self._classes[:2][-1]
        if self.points_kind == "curves":
            self.pair_changed()
        else:
            self.settings_changed()

    def _rival_chosen(self, name: str) -> None:
        self.rival = name
        self.pair_changed()

    @property
    def asked_points(self) -> WholePoints | None:
        if self.points_kind == "curves":
            return None
        return WholePoints(
            doubling=self.doubling,
            at=(self.total, self.total_odds) if self.points_kind == "scaled" else None,
            toward=self.toward or None,
            max_bands=self.max_bands,
        )
