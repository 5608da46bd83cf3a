"""A derived variable's recipe is its `compute_value`. These follow, mend and make recipes."""

from collections.abc import Iterable, Iterator
from copy import copy
from itertools import pairwise
from typing import Any

import numpy as np
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Variable
from Orange.preprocess.discretize import Discretizer
from Orange.preprocess.transformation import Transformation


class _Cuts(list[float]):
    """Cut points whose comparison gives one bool, even against the array that MDL leaves."""

    __array_ufunc__ = None  # makes `array == cuts` ask this class
    __hash__ = None
    #: Whether they were that array.
    is_from_mdl = False

    def __eq__(self, other: object) -> bool:
        return np.array_equal(self, other)  # type: ignore[arg-type]

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)  # saved files must not depend on this class


def lineage(variable: Variable) -> Iterator[Variable]:
    """Yield a variable, the one it was computed from, and so on."""
    while isinstance(variable, Variable):
        yield variable
        variable = getattr(variable.compute_value, "variable", None)


def comparable(variable: Variable) -> Variable:
    """Return the variable, or an equal copy if comparing it would raise.

    Orange's MDL keeps its cuts as an array, and `==` on such variables is then ambiguous.
    """
    recipe = variable.compute_value
    if not isinstance(recipe, Transformation) or not isinstance(recipe.variable, Variable):
        return variable
    source = comparable(recipe.variable)
    has_raw_cuts = isinstance(recipe, Discretizer) and not isinstance(recipe.points, _Cuts)
    if source is recipe.variable and not has_raw_cuts:
        return variable
    recipe = copy(recipe)
    Transformation.__init__(recipe, source)
    if has_raw_cuts:
        is_from_mdl, recipe.points = has_mdl_cuts(recipe), _Cuts(map(float, recipe.points))
        recipe.points.is_from_mdl = is_from_mdl
    return variable.copy(compute_value=recipe)


def has_mdl_cuts(recipe: object) -> bool:
    """Of Orange's ways to discretise, only the supervised one leaves an array of floats."""
    points = recipe.points if isinstance(recipe, Discretizer) else None
    if isinstance(points, np.ndarray):
        return points.dtype.kind == "f" and len(points) > 0
    return isinstance(points, _Cuts) and points.is_from_mdl


def comparable_domain(domain: Domain) -> Domain:
    parts = (domain.attributes, domain.class_vars, domain.metas)
    if not any(variable.compute_value for part in parts for variable in part):
        return domain
    return Domain(*([comparable(variable) for variable in part] for part in parts))


def source_features(features: Iterable[Variable], original: Domain) -> list[Variable]:
    """Return the training table's own columns behind some features, for Select Columns."""
    own = {variable.name: variable for variable in original.attributes}
    found = (next((own[v.name] for v in lineage(f) if v.name in own), f) for f in features)
    return list({variable.name: variable for variable in found}.values())


def discretized(variable: ContinuousVariable, cuts: list[float]) -> DiscreteVariable:
    """Return the variable's intervals, labelled as Orange does. No cut gives a single value.

    >>> discretized(ContinuousVariable("x"), [1.5e10]).values
    ('< 1.5e+10', '≥ 1.5e+10')
    """
    intervals = Discretizer.create_discretized_var(variable, cuts)
    texts = [variable.str_val(cut) for cut in intervals.compute_value.points]
    if variable.is_time or not any("e" in text for text in texts):
        return intervals
    if len(set(texts)) < len(texts):  # Orange then writes all digits, and no exponent
        return intervals
    # Orange strips a label's last zeros, even those of an exponent.
    inner = [f"{low} - {high}" for low, high in pairwise(texts)]
    return intervals.copy(
        intervals.compute_value, values=[f"< {texts[0]}", *inner, f"≥ {texts[-1]}"]
    )
