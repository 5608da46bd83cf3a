"""The list of features beside the editor of one: what they show, and what an edit changes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from AnyQt.QtCore import Signal
from AnyQt.QtWidgets import QSplitter
from Orange.data import Table, Variable

from ...additive.portraits import (
    FeatureRows,
    ModelPortrait,
    TrainingColumns,
    shown_pair,
)
from ...data.targets import target_problem
from ..views.point_drawing import PictureScale, common_scale
from ..views.text import shortened
from .editor import FeatureEditor, Subject
from .feature_card import Sight
from .feature_list import SET_ASIDE, FeatureLine, FeatureList
from .shapes import FeatureConstraints, Shape

_NO_DATA = "Connect Data to see each feature. Without it, type a feature's name on the left."
_LEFT_OUT, _NOT_CHOSEN, _ABSENT = "left out", "not chosen", "not in data"
_NOTES = {
    _LEFT_OUT: "left out",
    _NOT_CHOSEN: "not chosen by the fit; tick Keep to hold it in",
    SET_ASIDE: "set aside as an id, a date or the group",
}


class Board(QSplitter):
    #: The new `FeatureConstraints`.
    edited = Signal(object)
    #: The user chose another feature to look at.
    chosen = Signal(str)

    def __init__(self, current: str) -> None:
        super().__init__(childrenCollapsible=False)
        self.current, self._constraints = current, FeatureConstraints({}, (), ())
        self._data: Table | None = None
        self._features: dict[str, Variable] = {}
        self._columns: TrainingColumns | None = None
        self._keeps_classes = self._has_whole_points = self._is_stale = False
        self._asked_pair = "", ""
        self.portrait: ModelPortrait | None = None
        self._scale = PictureScale(-1, 1)
        #: Names that were typed with no data, and have no constraint yet.
        self._typed: list[str] = []
        self.features, self.editor = FeatureList(), FeatureEditor()
        self.addWidget(self.features)
        self.addWidget(self.editor)
        self.setSizes([380, 530])
        self.setStretchFactor(1, 1)
        self.features.chosen.connect(self._choose)
        self.features.ticked.connect(self._tick)
        self.features.kept.connect(self._keep)
        self.features.all_cleared.connect(self._clear_all)
        self.editor.changed.connect(self._reshape)
        self.editor.cleared.connect(self._clear)

    @property
    def classes(self) -> Sequence[str] | None:
        """Those with rows, the commonest first; None without data that can be classified."""
        return None if self._columns is None else self._columns.classes

    def set_data(self, data: Table | None) -> None:
        """`refresh` must follow."""
        self._data, self._columns, self.portrait, self._typed = data, None, None, []
        self._features = {} if data is None else {v.name: v for v in data.domain.attributes}

    def set_portrait(self, portrait: ModelPortrait | None, *, is_stale: bool = False) -> None:
        """A stale one is of the model before, and stays in view until the next fit is done."""
        if portrait is not None and portrait is not self.portrait:
            self._scale = common_scale(portrait.terms)
        self.portrait, self._is_stale = portrait, is_stale
        self._show()

    def refresh(
        self, constraints: FeatureConstraints, pair: tuple[str, str], *, is_whole: bool
    ) -> None:
        self._constraints, self._asked_pair, self._has_whole_points = constraints, pair, is_whole
        if (data := self._data) is not None:
            keeps_classes = data.domain.class_var.name in constraints.kept
            if self._columns is None or keeps_classes != self._keeps_classes:
                self._columns = _training_columns(data, constraints.kept)
                self._keeps_classes = keeps_classes
        self._show()

    def _names(self) -> list[str]:
        """A kept target or meta is no feature, and not missing either."""
        named = [*self._typed, *self._constraints.names()]
        if self._data is not None:
            domain, shapes = self._data.domain, self._constraints.shapes
            named = [name for name in named if name not in domain or name in shapes]
        return list(dict.fromkeys([*self._features, *named]))

    def _status(self, name: str) -> str:
        if self._data is not None and name not in self._features:
            return _ABSENT
        if self._constraints.shape(name).is_left_out:
            return _LEFT_OUT
        if self.portrait is None:
            return ""
        if name in self.portrait.ignored:  # it was ticked just now, and the next fit will tell
            return ""
        if name not in self.portrait.offered:
            return SET_ASIDE
        return "" if name in self.portrait.used else _NOT_CHOSEN

    def _line(self, name: str) -> FeatureLine:
        shape, status = self._constraints.shape(name), self._status(name)
        fitted = None if self.portrait is None or status else self.portrait.features.get(name)
        is_kept = name in self._constraints.kept
        return FeatureLine(
            name=name,
            is_ticked=is_kept or not (shape.is_left_out or status == SET_ASIDE),
            is_kept=is_kept,
            importance=None if fitted is None else fitted.term.importance,
            status=status,
            constraints=shape.phrases(),
        )

    def _show(self) -> None:
        names = self._names()
        shown = self._shown_name(names)
        lines = list(map(self._line, names))
        self.features.show_lines(lines, shown, takes_names=self._data is None)
        has_numbers = any(feature.is_continuous for feature in self._features.values())
        self.features.suggest.setEnabled(has_numbers and len(self.classes or ()) == 2)
        self.features.clear.setEnabled(bool(self._constraints.names()))
        if not shown:
            self.editor.show_subject(None, _NO_DATA if self._data is None else "")
            return
        subject = Subject(
            name=shown,
            shape=self._constraints.shape(shown),
            is_constrained=shown in self._constraints.names() or shown in self._typed,
            classes=self.classes,
            sight=self.sight(shown),
            has_whole_points=self._has_whole_points,
        )
        lack = f"The data has no feature '{shortened(shown)}'. Its constraints wait for one."
        message = "Connect Data to see this feature." if self._data is None else lack
        self.editor.show_subject(subject, "" if shown in self._features else message)

    def _shown_name(self, names: Sequence[str]) -> str:
        """Until the user chooses, it is the most important number, as there is most to shape."""
        if self.current not in names and self.portrait is not None and self.portrait.features:
            fitted = self.portrait.features
            self.current = max(
                (name for name in fitted if name in self._features),
                key=lambda x: (self._features[x].is_continuous, fitted[x].term.importance),
                default="",
            )
        return self.current if self.current in names else next(iter(names), "")

    def sight(self, name: str) -> Sight | None:
        if not self._columns or not self._columns.classes or name not in self._features:
            return None
        shape, status, portrait = self._constraints.shape(name), self._status(name), self.portrait
        pair = shown_pair(self._columns.classes, *self._asked_pair)
        fitted, note = None, _NOTES.get(status, "")
        if portrait is not None and set(portrait.pair) <= set(self._columns.classes):
            pair, fitted = portrait.pair, None if status else portrait.features.get(name)
            against = f", against {shortened(pair[1])}" * (len(self._columns.classes) > 2)
            note = note or f"points for {shortened(pair[0])}{against}"
            if fitted is None and name in portrait.used and not status:
                note = "changed by the preprocessor"
        rows = FeatureRows(
            self._features[name],
            self._columns.tally(name, pair[0]),
            special={*shape.special, *(fitted.found if fitted else ())},
            merged={member for group in shape.merged for member in group},
        )
        return Sight(
            rows, shape, pair, self._scale, fitted, "updating…" if self._is_stale else note
        )

    def _choose(self, name: str) -> None:
        self.current = name
        if name not in self._names():
            self._typed.append(name)
        self.chosen.emit(name)
        self._show()

    def _reshape(self, name: str, shape: Shape) -> None:
        self.current = name
        self.edited.emit(self._constraints.with_shapes({name: shape}))

    def _tick(self, names: Sequence[str], is_on: bool) -> None:
        now, aside = self._constraints, [x for x in names if self._status(x) == SET_ASIDE]
        shapes = {name: replace(now.shape(name), is_left_out=not is_on) for name in names}
        kept = [*now.kept, *aside] if is_on else [x for x in now.kept if x not in shapes]
        self.edited.emit(now.with_shapes(shapes)._replace(kept=list(dict.fromkeys(kept))))

    def _keep(self, name: str, is_on: bool) -> None:
        others = [x for x in self._constraints.kept if x != name]
        self.edited.emit(self._constraints._replace(kept=[*others, name] if is_on else others))

    def _clear(self, name: str) -> None:
        self._typed = [x for x in self._typed if x != name]
        self.edited.emit(self._constraints.without([name]))

    def _clear_all(self) -> None:
        self.edited.emit(self._constraints.without(self._names()))

    def with_directions(self, directions: Mapping[str, str]) -> FeatureConstraints:
        """Add the directions that the user has not given. Codes that the fit found stay apart."""
        shapes, fitted = {}, {} if self.portrait is None else self.portrait.features
        for name, favours in directions.items():
            if not (shape := self._constraints.shape(name)).favours:
                found = fitted[name].found if name in fitted else []
                shapes[name] = replace(
                    shape.with_special([*shape.special, *found]), favours=favours
                )
        return self._constraints.with_shapes(shapes)


def _training_columns(data: Table, kept: Sequence[str]) -> TrainingColumns | None:
    """The fit tells what is wrong with a table that cannot be shown."""
    try:
        return None if target_problem(data.domain) else TrainingColumns(data, kept)
    except ValueError:
        return None
