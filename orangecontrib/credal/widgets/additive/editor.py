"""Shapes one feature: its picture, and the same constraints as fields."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from AnyQt.QtCore import Signal
from AnyQt.QtWidgets import QCheckBox, QHBoxLayout, QLabel, QVBoxLayout, QWidget
from Orange.data import Variable

from ...additive.constraints import CUTS, MONOTONE, SPECIAL, STRAIGHT, Member
from ..views.text import plain_label, tooltip
from .feature_card import Sight
from .fields import ClassBox, NumberList, push_button
from .plot import FeaturePlot
from .shapes import Shape

_FOR_NUMBERS = "Double-click to add or remove a cut, and drag to move it."
_FOR_CATEGORIES = "Drag one value onto another to merge them, or tick several and press Merge."
_TYPING = "Put a space between two of them. Those in italics were chosen by the fit."


class Subject(NamedTuple):
    """The feature that is being shaped."""

    name: str
    shape: Shape
    #: Whether there is anything to clear, also outside the shape.
    is_constrained: bool
    #: None if there is no data. A feature that the data lacks has no `sight` either.
    classes: Sequence[str] | None
    sight: Sight | None
    has_whole_points: bool

    @property
    def feature(self) -> Variable | None:
        return None if self.sight is None else self.sight.rows.feature

    @property
    def found_special(self) -> list[float]:
        """The special values that the fit found by itself."""
        listed = () if self.sight is None else self.sight.rows.values
        return self.shape.ordinary_in(listed)


class FeatureEditor(QWidget):
    #: A feature's name, and its new shape.
    changed = Signal(str, object)
    cleared = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self._subject: Subject | None = None
        self.plot, self.hint = FeaturePlot(), plain_label()
        self.direction, self.straight = ClassBox(), QCheckBox("Straight")
        self.cuts, self.special = NumberList(none_word="none"), NumberList()
        self.counts_as = NumberList(most=1)
        self.merge = push_button("Merge", "Give the ticked values the same points.", self._merge)
        self.split = push_button("Split", "Give each ticked value its own points.", self._split)
        self.clear = push_button("Clear", "Remove all constraints of this feature.", self._clear)
        self._lay_out()
        self.direction.chosen.connect(lambda name: self._reshape(favours=name))
        self.straight.clicked.connect(lambda is_on: self._reshape(is_straight=is_on))
        self.cuts.entered.connect(lambda cuts: self._reshape(cuts=cuts))
        self.special.entered.connect(self._special_entered)
        self.counts_as.entered.connect(self._counts_as_entered)
        self.plot.cuts_changed.connect(self._cuts_drawn)
        self.plot.dropped.connect(self._join)
        self.plot.ticks_changed.connect(self._show_ticks)

    def _lay_out(self) -> None:
        self._for_numbers: list[QWidget] = [self.straight]

        def labelled(text: str, field: QWidget, hint: str) -> list[QWidget]:
            self._for_numbers += (parts := [QLabel(text), field])
            for part in parts:
                part.setToolTip(tooltip(hint))
            return parts

        self.straight.setToolTip(tooltip(STRAIGHT.help))
        self.counts_as.setPlaceholderText("a number")
        self.special.setPlaceholderText("codes, like -9")
        cuts_hint = f"{CUTS.help} {_TYPING}"
        counts_hint = (
            "The ticked blank or special values get the points of this number. You can also drag "
            "them onto the plot."
        )
        direction = labelled("Higher values favour:", self.direction, MONOTONE.help)
        cuts = labelled("Cuts:", self.cuts, cuts_hint)
        special = labelled("Special values:", self.special, f"{SPECIAL.help} {_TYPING}")
        counts_as = labelled("or count as:", self.counts_as, counts_hint)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(4)
        layout.addWidget(self.plot, 1)
        stretches = {self.hint: 1, self.direction: 1, self.cuts: 3, self.special: 2}
        for parts in (
            [self.hint, self.clear],
            [*direction, self.straight],
            [*cuts, *special],
            [QLabel("Ticked values:"), self.merge, self.split, *counts_as],
        ):
            layout.addLayout(line := QHBoxLayout())
            for part in parts:
                line.addWidget(part, stretches.get(part, 0))
        line.addStretch(1)

    def show_subject(self, subject: Subject | None, message: str = "") -> None:
        """The `message` stands in the place of a picture that cannot be drawn."""
        before, self._subject = self._subject, subject
        if subject is None or before is None or subject.name != before.name:
            for field in (self.cuts, self.special, self.counts_as):
                field.setModified(False)
        sight = None if subject is None else subject.sight
        shape, feature = (Shape(), None) if subject is None else (subject.shape, subject.feature)
        self.plot.show_sight(sight, message)
        is_number = feature is None or feature.is_continuous
        for part in self._for_numbers:
            part.setVisible(is_number)
            part.setEnabled(subject is not None)
        self.hint.setText("" if sight is None else _FOR_NUMBERS if is_number else _FOR_CATEGORIES)
        classes = None if subject is None else subject.classes
        is_possible = classes is None or len(classes) == 2
        self.direction.offer("(either class)", classes if is_possible else (), shape.favours)
        self.direction.setEnabled(subject is not None and (is_possible or bool(shape.favours)))
        self.straight.setChecked(shape.is_straight)
        is_fitted = shape.cuts is None and sight is not None and bool(sight.cuts)
        cuts = sight.cuts if sight is not None and is_fitted else shape.cuts
        self.cuts.show_numbers(cuts, feature, is_fitted=is_fitted)
        is_whole = subject is not None and subject.has_whole_points
        self.cuts.setPlaceholderText("chosen by the fit" if is_whole else "none: a curve")
        found = [] if subject is None else subject.found_special
        self.special.show_numbers(sorted([*shape.special, *found]), feature, is_fitted=bool(found))
        self.clear.setEnabled(subject is not None and subject.is_constrained)
        self._show_ticks()

    @property
    def _ticked(self) -> list[Member]:
        return list(self.plot.marks.ticked)

    def _show_ticks(self) -> None:
        shape, ticked = Shape() if self._subject is None else self._subject.shape, self._ticked
        groups = [shape.group_of(member) for member in ticked]
        self.merge.setEnabled(len(ticked) > 1 and not set(ticked) <= set(groups[0]))
        self.split.setEnabled(any(groups))
        self.counts_as.setEnabled(bool(ticked))
        ordinary = shape.ordinary_in(groups[0]) if groups else None
        self.counts_as.show_numbers(ordinary, self._subject and self._subject.feature)

    def _declared(self) -> Shape:
        """A constrained feature is not searched for codes, so those in view become the user's."""
        assert self._subject is not None
        shape = self._subject.shape
        return shape.with_special([*shape.special, *self._subject.found_special])

    def _tell(self, shape: Shape) -> None:
        assert self._subject is not None
        self.changed.emit(self._subject.name, shape)

    def _reshape(self, **changes: object) -> None:
        if self._subject is not None:
            self._tell(replace(self._declared(), **changes))  # type: ignore[arg-type]

    def _cuts_drawn(self, cuts: list[float]) -> None:
        """Without its last cut a number is a curve again or, in whole points, one band."""
        is_whole = self._subject is not None and self._subject.has_whole_points
        self._reshape(cuts=cuts if cuts or is_whole else None)

    def _special_entered(self, numbers: list[float] | None) -> None:
        if self._subject is not None:
            self._tell(self._subject.shape.with_special(numbers or ()))

    def _counts_as_entered(self, numbers: list[float] | None) -> None:
        if numbers:
            self._join([*numbers, *self._ticked])
        elif self._ticked:
            self._split()

    def _merge(self) -> None:
        self._join(self._ticked)

    def _join(self, members: list[Member]) -> None:
        self.plot.mark(ticked=())
        self._tell(self._declared().merging(members))

    def _split(self) -> None:
        assert self._subject is not None
        shape = self._subject.shape.splitting(self._ticked)
        self.plot.mark(ticked=())
        self._tell(shape)

    def _clear(self) -> None:
        assert self._subject is not None
        self.cleared.emit(self._subject.name)
