"""Supervised MDL discretisation, kept clear of the cases that Orange's gets wrong."""

import numpy as np
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table
from Orange.preprocess.discretize import Discretizer, EntropyMDL

from ..core.common.arrays import Floats, Ints


def discretized(
    variable: ContinuousVariable, column: Floats, classes: Ints, weights: Floats | None
) -> DiscreteVariable:
    """Return the variable cut by Fayyad and Irani's rule. With no cut it has a single value."""
    known = ~np.isnan(column)
    finite = column[np.isfinite(column)]
    cuts: list[float] = []
    if len(finite) and finite.min() < finite.max():
        # An infinity belongs to the outermost interval; a cut halfway to it would be infinite.
        values = np.clip(column[known], finite.min(), finite.max())
        # MDL reads the total weight as the sample size. Weights only say which rows matter more.
        scaled = None if weights is None else weights[known] / weights[known].mean()
        target = DiscreteVariable("class", [str(c) for c in range(classes.max() + 1)])
        domain = Domain([ContinuousVariable("value")], target)
        table = Table.from_numpy(domain, values[:, None], classes[known].astype(float), W=scaled)
        cuts = [float(cut) for cut in EntropyMDL()(table, 0).compute_value.points]
    return Discretizer.create_discretized_var(variable, cuts)
