"""Which columns of a table a model reads, and which of their values it tells apart."""

from collections.abc import Collection, Sequence

import numpy as np
from Orange.data import Variable
from Orange.preprocess.discretize import Discretizer

from ..core.common.arrays import Floats
from .matching.planner import Plan
from .matching.sameness import Sameness
from .matching.sources import is_imputed
from .matching.steps import Read
from .recipes import lineage


def readable_columns(
    columns: Sequence[Variable], inputs: Sequence[Variable], plan: Plan
) -> list[Variable]:
    """A table may hold the model's own features in place of the columns behind them."""
    originals = set(map(id, columns))
    derived = (v for v in inputs if v.compute_value is not None and id(v) not in originals)
    held = [v for v in derived if isinstance(plan.step(v), Read)]
    replaced = {source.name for v in held for source in lineage(v)}
    return [column for column in columns if column.name not in replaced] + held


def column_cuts(
    inputs: Sequence[Variable], columns: Sequence[Variable]
) -> dict[str, set[float] | None]:
    """Return each column's cuts, or None if a feature sees more of it than its interval."""
    by_name, same = {column.name: column for column in columns}, Sameness()

    def is_column(variable: Variable) -> bool:
        return variable.name in by_name and same(by_name[variable.name], variable)

    cuts: dict[str, set[float] | None] = {}
    for feature in inputs:
        steps = [step for step in lineage(feature) if not is_imputed(step) or is_column(step)]
        end = next((n for n, v in enumerate(steps) if is_column(v)), None)
        if end is None:  # it is made from several columns, and does not tell which
            return {}
        name, recipe = steps[end].name, steps[end - 1].compute_value if end else None
        known = cuts.get(name, set())
        is_cut = isinstance(recipe, Discretizer) and known is not None
        cuts[name] = {*known, *map(float, recipe.points)} if is_cut else None  # type: ignore
    return cuts


def telling_values(
    column: Variable, cuts: Collection[float] | None
) -> tuple[Floats | None, Floats | None]:
    """Return a value of each category or interval, and the cuts between the intervals."""
    if column.is_discrete:
        return np.arange(len(column.values), dtype=float), None
    if cuts is None:
        return None, None
    inner = np.array(sorted(cuts), dtype=float)
    if not len(inner):
        return np.zeros(1), inner
    outer = np.maximum(np.abs(inner[[0, -1]]), 1)
    edges = np.r_[inner[0] - outer[0], inner, inner[-1] + outer[1]]
    return edges[:-1] / 2 + edges[1:] / 2, inner
