"""What there is to see of each feature while shaping a model: its points, and its rows by class."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
from Orange.data import Table, Variable

from ..base.points import Term
from ..core.additive.lines import NO_NUMBERS, Axis
from ..core.common.arrays import Floats
from ..data.cells import Cells
from ..data.matching.sources import RARE
from ..data.notices import collect
from ..data.recipes import lineage
from ..data.targets import class_column, weights_or_ones, with_alike_classes_merged
from .constraints import Member
from .forms import scaled_numbers
from .model import AdditiveModel
from .ruler import ruler_of

_MOST_VALUES = 100
#: The share of the class is shown in about so many stretches of a number, of at least so many rows.
_STRETCHES, _LEAST_ROWS = 12, 20


class FittedFeature(NamedTuple):
    """A feature's term, with its numbers in the table's own units."""

    term: Term
    #: Whether the term lists the blank, which it does if training had one.
    has_blank: bool
    blank_points: float
    knots: Floats = NO_NUMBERS
    #: None unless the feature is a number in bands.
    cuts: Floats | None = None
    special: Floats = NO_NUMBERS
    #: Those of the special values that the user did not declare.
    found: Sequence[float] = ()

    def slot_of(self, member: Member) -> int | None:
        """Return the place in the term of a category's value, a special value or the blank."""
        values = self.term.axes[0].values
        if member is None:
            return len(values) - 1 if self.has_blank else None
        if isinstance(member, str):
            return next((values.index(name) for name in (member, RARE) if name in values), None)
        first = len(values) - self.has_blank - len(self.special)
        return next((first + n for n, x in enumerate(self.special) if x == member), None)


class ModelPortrait(NamedTuple):
    #: The class that the points are for, and its rival.
    pair: tuple[str, str]
    terms: list[Term]
    #: By name: the table's features that have a term, unless a preprocessor replaced them.
    features: dict[str, FittedFeature]
    #: The table's features that the user left out, that it could choose from, and that it reads.
    ignored: set[str]
    offered: set[str]
    used: set[str]


def by_size(classes: Sequence[str], rows: Floats) -> list[str]:
    """Return the classes that have rows, the commonest first."""
    sizes = {name: size for name, size in zip(classes, rows.tolist(), strict=True) if size}
    return sorted(sizes, key=lambda name: (-sizes[name], name))


def shown_pair(classes: Sequence[str], toward: str, rival: str) -> tuple[str, str]:
    """Unless others are named, it is the second of the `classes` against the commonest."""
    toward = toward if toward in classes else classes[:2][-1]
    others = [name for name in classes if name != toward] or [toward]
    return toward, rival if rival in others else others[0]


def portray(model: AdditiveModel, toward: str = "", rival: str = "") -> ModelPortrait:
    """The model has two classes or more. Whole points are for the class that they count toward."""
    named, sources = model._named, {v.name: v for v in model.original_domain.attributes}
    pair = shown_pair(by_size(named.classes, named.class_rows), toward, rival)
    points = model.points(None if named.totals else pair)
    terms = {term.name: term for term in points.terms if term.kind == "feature"}
    a, b = map(named.classes.index, points.pair)
    lines = named.totals.counting_lines[1:] if named.totals else named.classifier.feature_lines
    features = {}
    has_blanks = [bool(line.rows[-1].any()) for line in named.classifier.feature_lines]
    for feature, line, has_blank in zip(named.features, lines, has_blanks, strict=True):
        blank_points = float(line.points[-1, a] - line.points[-1, b])
        plain = FittedFeature(terms[feature.name], has_blank, blank_points)
        if (source := sources.get(feature.name)) is None:
            continue
        if source.is_discrete and feature.is_discrete:
            features[feature.name] = plain
        elif fitted := _fitted_number(plain, line.axes[0], source):
            declared = model.params.get("special", {}).get(feature.name, ())
            found = [value for value in fitted.special.tolist() if value not in declared]
            features[feature.name] = fitted._replace(found=found)
    used = {source.name for feature in named.features for source in lineage(feature)}
    ignored = set(model.params.get("ignore", ()))
    return ModelPortrait(points.pair, points.terms, features, ignored, set(sources), used)


def _fitted_number(plain: FittedFeature, axis: Axis, source: Variable) -> FittedFeature | None:
    (shown,) = plain.term.axes
    is_same = shown.feature == source
    ends = [0.0, 1.0] if is_same else scaled_numbers(shown.feature, source, [0, 1])
    if ends is None or not source.is_continuous or not ends[1] > ends[0]:
        return None

    def restored(numbers: Floats) -> Floats:
        unscaled = (numbers - ends[0]) / (ends[1] - ends[0])
        return numbers if is_same else np.array([float(f"{x:.10g}") for x in unscaled.round(10)])

    cuts = None if len(shown.knots) else restored(shown.cuts)
    return plain._replace(knots=restored(shown.knots), cuts=cuts, special=restored(axis.special))


class CellCounts(NamedTuple):
    """A column's distinct cells, rising, with NaN last. `rows` are those of a class, and all."""

    cells: Floats
    rows: Floats


class TrainingColumns:
    """A table with one categorical target, whose classes are read as the learner reads them."""

    def __init__(self, data: Table, keep: Collection[str]) -> None:
        with collect():  # the fit tells of merged classes
            data = with_alike_classes_merged(data, keep)
        self._domain, self._cells, self._targets = data.domain, Cells(data), class_column(data)
        self._weights = weights_or_ones(data) * ~np.isnan(self._targets)
        declared = data.domain.class_var.values
        codes = np.nan_to_num(self._targets).astype(int)
        #: Those with rows, the commonest first.
        self.classes = by_size(declared, np.bincount(codes, self._weights, len(declared)) + 0.0)
        self._last: tuple[tuple[str, str], CellCounts] | None = None

    def tally(self, name: str, of_class: str) -> CellCounts:
        if self._last is None or self._last[0] != (name, of_class):
            counts = self._weights > 0
            numbers, weights = self._cells.numbers(self._domain[name]), self._weights[counts]
            cells, places = np.unique(np.append(numbers[counts], np.nan), return_inverse=True)
            is_of_class = self._targets[counts] == self._domain.class_var.values.index(of_class)
            rows = [
                np.bincount(places[:-1], x, len(cells)) for x in (weights * is_of_class, weights)
            ]
            self._last = (name, of_class), CellCounts(cells, np.array(rows))
        return self._last[1]


class FeatureRows:
    """One feature's rows. Counts come in pairs: the rows of the class, and all rows."""

    def __init__(
        self,
        feature: Variable,
        tally: CellCounts,
        special: Collection[float],
        merged: Collection[Member],
    ) -> None:
        """`merged` are values to list even if they are rare."""
        cells, rows = tally.cells[:-1], tally.rows[:, :-1]
        self.feature, self.total = feature, tally.rows.sum(axis=1)
        #: A category's values or a number's special ones, and then the blank.
        self.values: dict[Member, Floats] = {}
        #: The rarer values that are not among them.
        self.n_more = 0
        is_ordinary = np.full(len(cells), feature.is_continuous)
        if feature.is_discrete:
            self._list_values(cells, rows, merged)
        for value in sorted(special) if feature.is_continuous else ():
            with np.errstate(over="ignore"):  # a table may hold it as a four-byte float
                is_this = (cells == value) | (cells == float(np.float32(value)))
            self.values[value], is_ordinary = rows[:, is_this].sum(axis=1), is_ordinary & ~is_this
        self.values[None] = tally.rows[:, -1]
        self._numbers = cells[is_ordinary]
        self._below = np.column_stack([np.zeros(2), rows[:, is_ordinary].cumsum(axis=1)])
        self.ruler = ruler_of(feature, self._numbers, rows[1, is_ordinary])

    def _list_values(self, codes: Floats, rows: Floats, merged: Collection[Member]) -> None:
        names = self.feature.values
        by_value = np.array([np.bincount(codes.astype(int), x, len(names)) for x in rows], float)
        commonest = set(np.argsort(-by_value[1], kind="stable")[:_MOST_VALUES].tolist())
        for code, name in enumerate(names):
            if code in commonest or name in merged:
                self.values[name] = by_value[:, code]
        self.n_more = len(names) - len(self.values)

    def by_band(self, cuts: Sequence[float] | Floats) -> Floats:
        """Return the ordinary numbers' rows below the first cut, and from each cut on."""
        ends = np.r_[0, np.searchsorted(self._numbers, cuts), len(self._numbers)].astype(int)
        return np.diff(self._below[:, ends], axis=1)

    def trend(self) -> tuple[Floats, Floats]:
        """Return where some stretches with enough rows lie on the ruler, and the class's share."""
        assert self.ruler is not None
        bars, edges = self.by_band(self.ruler.edges[1:-1]), self.ruler.cut_places(self.ruler.edges)
        enough = max(bars[1].sum() / _STRETCHES, min(_LEAST_ROWS, bars[1].sum() / 3))
        stretches, rows = np.zeros(bars.shape[1], dtype=int), 0.0
        for bar in range(1, len(stretches)):
            rows += bars[1, bar - 1]
            if rows >= 0.75 * enough and bars[1, bar:].sum() >= enough / 2:
                stretches[bar:], rows = stretches[bar - 1] + 1, 0.0
        middles = (edges[1:] + edges[:-1]) / 2
        places, of_class, every = (np.bincount(stretches, x) for x in (middles * bars[1], *bars))
        return places / every, of_class / every


def share_of(rows: Floats) -> float:
    """Return the class's share of a pair of counts, or NaN if there are no rows."""
    return float(rows[0] / rows[1]) if rows[1] > 1e-9 else float("nan")
