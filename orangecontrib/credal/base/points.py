"""A whole model's evidence for one class against a rival, in the user's names."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from Orange.data import DiscreteVariable, Table, Variable

from ..core.common.arrays import Bools, Floats, Ints
from ..core.common.logs import with_infinities
from ..core.credal.points import Points
from ..data.recipes import discretized
from ..data.tables import frame_to_table
from ..data.words import counted, quoted
from .any_model import offers
from .explanation import CLASS_TERM, checked_pair
from .notebook import short_repr, summary_html
from .parameters import column_names

#: What stands for the class frequencies among whole points.
CONSTANT_TERM = "(constant)"


class TermAxis(NamedTuple):
    feature: Variable
    values: tuple[str, ...]
    #: The place among `values` of each of the feature's own values.
    places: Ints
    #: For a number: where one interval ends and the next begins.
    cuts: Floats
    #: For a number whose points are a curve: where its first values lie. A jump is there twice.
    knots: Floats = np.zeros(0)

    @classmethod
    def of(cls, feature: DiscreteVariable) -> "TermAxis":
        cuts = np.array(getattr(feature.compute_value, "points", ()), dtype=float)
        return cls(feature, feature.values, np.arange(len(feature.values)), cuts)

    @property
    def is_number(self) -> bool:
        return bool(len(self.cuts) or len(self.knots))

    def short_values(self) -> list[str]:
        """Return `values`, with a curve's knots rounded."""
        return [*(self.cut_texts() if len(self.knots) else ()), *self.values[len(self.knots) :]]

    def joined(self, is_step: np.ndarray) -> "TermAxis":
        """Keep only the cuts at which `is_step`."""
        cuts = self.cuts[is_step]
        intervals = discretized(self.feature.compute_value.variable, cuts.tolist())
        values = intervals.values if len(cuts) else ("any",)
        return TermAxis(self.feature, values, np.append(0, is_step.cumsum()), cuts)

    def cut_texts(self) -> list[str]:
        """Return the labels of the cuts, or of a curve's knots."""
        source = self.feature if self.feature.is_continuous else self.feature.compute_value.variable
        places = self.knots if len(self.knots) else self.cuts
        if source.is_time:
            return [source.str_val(x) for x in places]
        if not len(self.knots):
            return [f"{x:.{12 if self.feature.is_continuous else 6}g}" for x in places]
        # A knot is a row's value, which may have any number of digits.
        digits = 3 + int(np.log10(np.abs(places).max() / (np.ptp(places) or np.inf) + 1))
        rounded = (float(f"{x:.{digits}g}") if x % 1 else x for x in places)
        return [f"{x:.{max(digits, 6)}g}" for x in rounded]


POINTS_CURE = "Use a Credal Additive Model, or a Pooled Counts, NCC, NCC-EDM or TANC model."
#: A value is thin if the two classes together have fewer rows with it than this,
_FEW_ROWS = 5
#: or if its points may go either way, over more than this factor in the odds.
_WIDE_RANGE = 3
_MOST_PANELS = 12


@dataclass(frozen=True, eq=False)
class Term:
    """The points of the class frequencies, a feature, a feature given its parent, or a pair."""

    #: "classes", "feature", "given" or "pair". With "given", the parent comes first.
    kind: str
    axes: tuple[TermAxis, ...]
    #: Log odds for the class against the rival, with an axis per feature.
    lower: Floats
    upper: Floats
    #: The training rows with each value and their totals, for the class and for the rival.
    hits: Floats
    totals: Floats
    #: The fitted points, where `lower` and `upper` are their 95% interval.
    points: Floats | None = None
    #: Whole points are not log odds: each is worth `unit`, and the average row has `usual`.
    is_whole: bool = False
    unit: float = 1.0
    usual: float = 0.0

    @property
    def features(self) -> tuple[Variable, ...]:
        return tuple(axis.feature for axis in self.axes)

    @property
    def name(self) -> str:
        names = [feature.name for feature in self.features]
        if self.kind == "given":
            return f"{names[1]}, given {names[0]}"
        return " & ".join(names) or (CONSTANT_TERM if self.is_whole else CLASS_TERM)

    @property
    def doubling(self) -> float:
        """The points that double the odds."""
        return float(np.log(2) / self.unit)

    @cached_property
    def sure(self) -> Floats:
        """The end of the range that is nearest to 0, or 0 if the range holds it."""
        return np.maximum(self.lower, 0) + np.minimum(self.upper, 0)

    @property
    def shown(self) -> Floats:
        """The fitted points if there are any, and otherwise what is sure of the range."""
        return np.asarray(self.sure if self.points is None else self.points)

    @cached_property
    def is_thin(self) -> Bools:
        is_unsure = (self.lower <= self.usual) & (self.usual <= self.upper)
        is_wide = is_unsure & (self.upper > self.lower + np.log(_WIDE_RANGE) / self.unit)
        if self.is_whole:  # the range also holds what banding loses, which no rows would narrow
            by_chance = 2 * 1.96 * np.sqrt((1 / np.maximum(self.hits, 1e-9)).sum(axis=0))
            is_wide &= by_chance > np.log(_WIDE_RANGE)
        return np.asarray((self.hits.sum(axis=0) < _FEW_ROWS) | is_wide)

    @cached_property
    def importance(self) -> float:
        """The mean size of a training row's points, with both classes counting alike.

        They are the fitted ones if there are any, as a 95% interval often leaves none sure.
        """
        counted = self.sure if self.points is None else self.points - self.usual
        return float(self._shares.ravel() @ np.abs(counted).ravel())

    @cached_property
    def thin_share(self) -> float:
        """The share of the two classes' rows whose value is thin; 1 if a class has no value."""
        if not self.hits.reshape(2, -1).any(axis=1).all():
            return 1.0
        return float(self._shares[self.is_thin].sum())

    @cached_property
    def _shares(self) -> Floats:
        by_class = self.hits.reshape(2, -1)
        shares = by_class / np.maximum(by_class.sum(axis=1, keepdims=True), 1e-300)
        return np.asarray(shares.mean(axis=0)).reshape(self.lower.shape)


@dataclass(frozen=True, eq=False)
class EvidencePoints:
    """A row's evidence for `pair[0]` against `pair[1]` is the sum of its values' points."""

    pair: tuple[str, str]
    #: The classes that `pair` may name.
    all_classes: tuple[str, ...]
    #: The class frequencies, then the features by importance, then the pairs by importance.
    terms: list[Term]

    def __repr__(self) -> str:
        return short_repr(self, f"{self._title}, in {counted(len(self.terms) - 1, 'line')}")

    def _repr_html_(self) -> str:
        return summary_html(self._title, ["plot() draws them."], self._importances())

    @property
    def _title(self) -> str:
        return f"Points for '{self.pair[0]}' against '{self.pair[1]}'"

    def _importances(self) -> dict[str, pd.DataFrame]:
        terms = self._by_importance()
        columns = {
            "importance": [term.importance for term in terms],
            "least points": [term.shown.min() for term in terms],
            "most points": [term.shown.max() for term in terms],
        }
        return {self._title: pd.DataFrame(columns, [term.name for term in terms])}

    def _by_importance(self) -> list[Term]:
        return sorted((term for term in self.terms if term.axes), key=lambda term: -term.importance)

    def plot(self, features: Iterable[str] | str | None = None) -> Any:
        """Draw a curve per number, bars per category and a grid per pair, all on one scale.

        It draws the `features` that are named, with their pairs, or else the twelve most important
        lines. The result is a matplotlib figure.
        """
        from .points_plot import plot_points  # pyplot takes long to import

        terms = self._by_importance()
        if not terms:
            raise ValueError("No feature has points in this model, so there is nothing to draw.")
        if features is None:
            shown = terms[:_MOST_PANELS]
        else:
            names = column_names("features", features)
            drawn = dict.fromkeys(feature.name for term in terms for feature in term.features)
            if not names or not set(names) <= set(drawn):
                raise ValueError(f"features must be among those with points: {quoted(drawn, 20)}.")
            shown = terms = [term for term in terms if any(v.name in names for v in term.features)]
        shown = sorted(shown, key=lambda term: len(term.axes))
        unit = ", in whole points" if self.terms[0].is_whole else ", in log odds"
        return plot_points(shown, self.pair, unit=unit, n_left_out=len(terms) - len(shown))

    def to_frame(self) -> pd.DataFrame:
        """Return a row per term and value, in the order of `terms`.

        Two features' rows give the parent, or the pair's first, as `other_feature`. An additive
        model's also have the fitted `points`.
        """
        parts = [_columns(term) for term in self.terms]
        return pd.DataFrame({name: np.concatenate([p[name] for p in parts]) for name in parts[0]})

    def to_table(self) -> Table:
        frame = self.to_frame().astype({"thin": float})
        # Orange takes no infinities. No finite range of log odds comes near this.
        frame = frame.replace([-np.inf, np.inf], [-1000, 1000])
        return frame_to_table(frame, f"Points for {self.pair[0]} against {self.pair[1]}")


def _columns(term: Term) -> dict[str, np.ndarray]:
    shape, size = term.lower.shape, term.lower.size
    texts = {
        "kind": term.kind,
        "feature": term.name,
        "value": "",
        "other_feature": "",
        "other_value": "",
    }
    columns = {name: np.full(size, text, dtype=object) for name, text in texts.items()}
    codes = np.indices(shape).reshape(len(shape), size)
    for prefix, axis, own in zip(("", "other_"), term.axes[::-1], codes[::-1], strict=False):
        columns[f"{prefix}feature"][:] = axis.feature.name
        columns[f"{prefix}value"] = np.array(axis.values, dtype=object)[own]
    numbers = {
        **({} if term.points is None else {"points": term.points}),
        "lower": term.lower,
        "upper": term.upper,
        "count_a": term.hits[0],
        "total_a": term.totals[0],
        "count_b": term.hits[1],
        "total_b": term.totals[1],
        "thin": term.is_thin,
        "importance": np.full(size, term.importance),
    }
    return columns | {name: np.ravel(values) for name, values in numbers.items()}


def named_terms(found: Sequence[Points], features: Sequence[DiscreteVariable]) -> list[Term]:
    """Two features' points are extra where the second also has points by itself."""
    known, terms = {points.features for points in found}, []
    for points in found:
        kinds = ("classes", "feature", "pair" if points.features[1:] in known else "given")
        lower, upper = (with_infinities(np.asarray(x)) for x in (points.lower, points.upper))
        axes = tuple(TermAxis.of(features[j]) for j in points.features)
        term = Term(kinds[len(axes)], axes, lower, upper, points.hits, points.totals)
        terms.append(_coarse(_coarse(term, 0), 1) if term.kind == "pair" else term)
    return by_importance(terms)


def by_importance(terms: Sequence[Term]) -> list[Term]:
    return sorted(terms, key=lambda t: (t.kind != "classes", t.kind == "pair", -t.importance))


def _coarse(pair: Term, along: int) -> Term:
    """Join a number's neighbouring intervals that have the same points, as a pair's bins do."""
    if not len(pair.axes[along].cuts):
        return pair
    is_step = (np.diff([pair.lower, pair.upper], axis=along + 1) != 0).any(axis=(0, 2 - along))
    starts, axes = np.flatnonzero(np.append(True, is_step)), list(pair.axes)
    axes[along] = axes[along].joined(np.asarray(is_step))
    lower, upper = (points.take(starts, along) for points in (pair.lower, pair.upper))
    hits = np.add.reduceat(pair.hits, starts, along + 1)
    totals = pair.totals.take(starts, along + 1)
    return Term(pair.kind, tuple(axes), lower, upper, hits, totals)


def chosen_pair(pair: Sequence[str] | None, classes: Sequence[str], rows: Floats) -> list[int]:
    """Return the places of the two classes that points compare; by default the two largest."""
    if len(classes) < 2:
        raise ValueError(f"Training had no class but '{classes[0]}', so nothing has points.")
    if pair is not None:
        return checked_pair(pair, classes)
    return sorted(np.argsort(-rows, kind="stable")[:2].tolist(), reverse=True)


def points_of(model: Any, pair: tuple[str, str] | None) -> EvidencePoints:
    """Return any model's points, or say why it has none."""
    if not offers(model, "points"):
        raise ValueError(f"{getattr(model, 'name', 'This model')} gives no points. {POINTS_CURE}")
    return model.points(pair)
