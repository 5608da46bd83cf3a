"""On which side of a cut a number falls, if it may have been through a four-byte float.

5.7 comes back from such a column as 5.6999998, and must still reach a cut at 5.7. The cut keeps its
round value for labels, and numbers are compared with a threshold that lies just below it.
"""

import numpy as np
from Orange.data import DiscreteVariable, Variable
from Orange.preprocess.discretize import Discretizer
from Orange.preprocess.transformation import Normalizer

from ..core.additive.rounding import short
from ..core.common.arrays import Floats
from .recipes import discretized, lineage

#: From here on, four-byte floats hold only whole numbers, and those are meant as they stand.
_WHOLE = 2**23


def farthest_alike(numbers: Floats, towards: float) -> Floats:
    """Return the farthest numbers, towards -inf or inf, that are equal to these as four bytes.

    >>> farthest_alike(np.array([5.7, 0]), -np.inf).tolist()
    [5.699999570846558, 0.0]
    """
    rounded = short(numbers)
    with np.errstate(over="ignore", under="ignore", invalid="ignore"):
        halfway = (rounded + np.nextafter(rounded.astype(np.float32), np.float32(towards))) / 2
    ends = np.where(short(halfway) == rounded, halfway, np.nextafter(halfway, rounded))
    return np.where(short(ends) == rounded, ends, numbers)


def fitted_intervals(variable: Variable, cuts: list[float], values: Floats) -> DiscreteVariable:
    """Return the intervals, with thresholds that move none of the training `values`."""
    intervals = discretized(variable, cuts)
    recipe = intervals.compute_value
    if len(points := np.array(recipe.points, dtype=float)) and _may_be_rounded(variable):
        # Two cuts may share their four bytes, and the thresholds must still rise.
        lowered = farthest_alike(points, -np.inf)
        is_free = lowered > np.append(-np.inf, points[:-1])
        recipe.thresholds = [
            float(low if free and not ((low <= values) & (values < cut)).any() else cut)
            for low, cut, free in zip(lowered, points, is_free, strict=True)
        ]
    return intervals


def thresholds(recipe: Discretizer) -> list[float]:
    """Return the least number of each interval but the first.

    Of a cut that was made upstream or by an earlier release, it is not known what training told
    apart. Only a round cut moves then, and only as far as its own four-byte float.
    """
    if (fitted := getattr(recipe, "thresholds", None)) is not None:
        return list(fitted)
    cuts = [float(cut) for cut in recipe.points]
    if not cuts or not _may_be_rounded(recipe.variable):
        return cuts
    for k, cut in enumerate(cuts):
        rounded = np.float32(cut) if abs(cut) < _WHOLE else np.nan
        if 0 <= float(str(rounded)) - cut < 1e-12 * abs(cut):
            cuts[k] = max([min(cut, float(rounded)), *recipe.points[max(k - 1, 0) : k]])
    return cuts


def with_thresholds(recipe: Discretizer) -> Discretizer:
    return Discretizer(recipe.variable, thresholds(recipe))


def _may_be_rounded(variable: Variable) -> bool:
    """No table keeps times in four bytes, and a normalised number is not the one that it kept."""
    is_scaled = any(isinstance(step.compute_value, Normalizer) for step in lineage(variable))
    return not variable.is_time and not is_scaled
