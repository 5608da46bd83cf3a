"""Traces a model's features back to the columns that people have, and moves the points onto those.

A file has no Orange to run a recipe. Renaming, relabelling, cutting into intervals and imputing a
constant only decide which points a cell gets, so they are folded into the table of points.
"""

from typing import Any, NamedTuple

import numpy as np
from Orange.data import Variable
from Orange.preprocess.discretize import Discretizer
from Orange.preprocess.impute import ReplaceUnknowns
from Orange.preprocess.transformation import Identity

from ..core.additive.layout import locate
from ..core.additive.lines import Axis, Line
from ..core.additive.options import known_shares
from ..core.common.arrays import Floats
from ..data.cuts import farthest_alike, thresholds
from ..data.matching.sources import is_relabelled, is_retyped

#: What users call the steps that cannot be folded, by the classes of their recipes.
_STEPS = {
    "ComputeValueProjector": "a projection such as PCA",
    "Projector": "a projection such as PCA",
    "Normalizer": "Normalize",
    "Indicator": "Continuize",
    "Indicator1": "Continuize",
    "Identity": "Continuize",
    "FeatureFunc": "Formula",
    "IsDefined": "Impute, as a distinct value",
    "ReplaceUnknownsModel": "Impute, with a model",
    "ReplaceUnknownsRandom": "Impute, with random values",
}


class Source:
    """The column behind one feature."""

    def __init__(self, feature: Variable) -> None:
        self.feature = feature
        self._recipes: list[Any] = []
        variable = feature
        while (recipe := variable.compute_value) is not None and not is_retyped(variable):
            if not _can_be_folded(variable):
                raise _computed(feature, recipe)
            self._recipes.insert(0, recipe)
            variable = recipe.variable
        #: It has the column's type and values. A retyped column is read by its values.
        self.variable = variable
        self.name: str = variable.name if recipe is None else Source(recipe.variable).name
        if recipe is not None and recipe.variable.compute_value is not None:
            raise _computed(feature, recipe)
        #: The feature's cell where the column has a gap.
        self.fill = float(self._cells(np.array([np.nan]))[0])
        codes = np.arange(len(variable.values) if variable.is_discrete else 0, dtype=float)
        is_dropped = np.zeros(len(codes), dtype=bool)
        for recipe in self._recipes:
            is_dropped |= np.isnan(codes := _transformed(codes, recipe))
        #: The column's values, without any that a recipe drops, and the feature's code for each.
        self.values = [variable.values[c] for c in np.flatnonzero(~is_dropped)]
        self.codes = codes[~is_dropped].astype(int)
        self.dropped = [variable.values[c] for c in np.flatnonzero(is_dropped)]
        #: The codes that none of the column's values has. A blank may still hide them.
        self.hidden = np.setdiff1d(np.arange(len(getattr(feature, "values", ()))), self.codes)
        if not np.isnan(self.fill) and (codes[is_dropped] != self.fill).any():
            raise ValueError(
                f"'{feature.name}' has its gaps filled and then some values removed, which an "
                "exported file cannot repeat. Remove the values first."
            )

    def _cells(self, cells: Floats) -> Floats:
        for recipe in self._recipes:
            cells = _transformed(cells, recipe)
        return cells

    def rounded(self, axis: Axis) -> list[tuple[float, float, float]]:
        """Return each special value or jump, and the ends of the numbers that count as it."""
        if self.variable.is_discrete:
            return []
        if self.feature.is_discrete:
            recipe = next(filter(_is_cutting, self._recipes))
            cuts = [float(cut) for cut in recipe.points]
            spans = list(zip(cuts, map(float, thresholds(recipe)), cuts, strict=True))
        else:
            spans = alike_spans(axis.rounded)
        return [(number, low, high) for number, low, high in spans if low < high]

    def moved(self, axis: Axis) -> "_Moved":
        if self.variable.is_discrete:
            slots = np.append(self.codes, self.hidden)
            return _Moved(Axis(axis.feature, n_values=len(slots)), slots, self.fill)
        if not self.feature.is_discrete:
            return _Moved(axis, np.arange(axis.size - 1), self.fill)
        # Intervals are a curve that is flat between jumps.
        cuts = next(np.array(r.points, dtype=float) for r in self._recipes if _is_cutting(r))
        sides = np.column_stack([np.nextafter(cuts, -np.inf), cuts]).ravel()
        knots, sides = (np.repeat(cuts, 2), sides) if len(cuts) else (np.zeros(1),) * 2
        return _Moved(Axis(axis.feature, knots), self._cells(sides).astype(int), self.fill)


class _Moved(NamedTuple):
    axis: Axis
    #: The feature's slot for each of the column's, but for the gap.
    slots: np.ndarray
    fill: float


def alike_spans(numbers: Floats) -> list[tuple[float, float, float]]:
    """Return each number, and the ends of those that equal it as four-byte floats."""
    lows, highs = (farthest_alike(numbers, end).tolist() for end in (-np.inf, np.inf))
    return list(zip(numbers.tolist(), lows, highs, strict=True))


def shares_on_column(line: Line, place: int, source: Source) -> Floats:
    """Return `known_shares` by the column's slots. Of those with the same points, one takes all."""
    slots = source.moved(line.axes[place]).slots
    shares, (reached, firsts) = np.zeros(len(slots) + 1), np.unique(slots, return_index=True)
    shares[firsts] = known_shares(line, place)[reached]
    return shares


def on_columns(line: Line, sources: list[Source]) -> Line:
    """Put the line's axes on the sources' columns. A filled gap takes its value's points."""
    axes, (points, variances, sags, rows) = [], line[1:]
    for place, axis in enumerate(line.axes):
        own, slots, fill = sources[axis.feature].moved(axis)
        at_gap = locate(axis, np.array([fill]))
        (low, rest), (high, share) = ((s[0], w[0]) for s, w in at_gap.ends())
        points, variances, sags, rows = (
            np.moveaxis(table, place, 0) for table in (points, variances, sags, rows)
        )
        gaps = (
            rest * points[low] + share * points[high],
            rest * variances[low] + share * variances[high] - rest * share * sags[low],
            sags[-1],
            rows[-1],
        )
        points, variances, sags, rows = (
            np.moveaxis(np.concatenate([table[slots], gap[None]]), 0, place)
            for table, gap in zip((points, variances, sags, rows), gaps, strict=True)
        )
        axes.append(own)
    return Line(tuple(axes), points, variances, sags, rows)


def _transformed(cells: Floats, recipe: Any) -> Floats:
    if not len(cells):
        return cells
    with np.errstate(invalid="ignore"):  # Orange's Lookup casts gaps to int
        return np.asarray(recipe.transform(cells.astype(float)), dtype=float)


def _is_cutting(recipe: object) -> bool:
    return type(recipe) is Discretizer


def _can_be_folded(variable: Variable) -> bool:
    recipe = variable.compute_value
    if type(recipe) in (Identity, ReplaceUnknowns):
        return type(recipe.variable) is type(variable)
    return _is_cutting(recipe) or is_relabelled(variable)


def _computed(feature: Variable, recipe: object) -> ValueError:
    step = _STEPS.get(type(recipe).__name__, "an earlier step")
    return ValueError(
        f"'{feature.name}' is computed by {step}, which an exported file cannot repeat. Train the "
        "model without that step, or on a file that already holds the computed columns."
    )
