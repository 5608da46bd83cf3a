"""Where a table's gaps lie, and whether they go with the class."""

import numpy as np
import pandas as pd
from Orange.data import Table
from scipy import sparse
from scipy.stats import chi2_contingency, false_discovery_control

from ..core.common.arrays import Floats, Ints
from ..data.marks import mark_of
from ..data.tables import refuse_frame
from ..data.targets import class_column, target_problem

_FALSE_DISCOVERY_RATE = 0.05


def _gaps_per_group(data: Table, groups: Ints, n_groups: int) -> tuple[Floats, Floats]:
    """Return the gaps as groups × features, and each group's rows. Group -1 is left out."""
    if sparse.issparse(data.X):
        is_gap = sparse.csr_array(data.X, copy=True)
        is_gap.data = np.isnan(is_gap.data).astype(float)
    else:
        is_gap = sparse.csr_array(np.isnan(data.X))
    rows = np.flatnonzero(groups >= 0)
    members = sparse.csr_array((np.ones(len(rows)), (groups[rows], rows)), (n_groups, len(data)))
    return (members @ is_gap).toarray(), members.sum(axis=1)


def _gaps_per_class(data: Table) -> tuple[Floats, Floats]:
    if target_problem(data.domain):
        return np.zeros((0, len(data.domain.attributes))), np.zeros(0)
    classes = np.fmax(class_column(data), -1).astype(int)
    return _gaps_per_group(data, classes, len(data.domain.class_var.values))


def gap_counts(data: Table) -> Floats:
    return _gaps_per_group(data, np.zeros(len(data), dtype=int), 1)[0][0]


def _names(data: Table) -> pd.Index:
    return pd.Index([variable.name for variable in data.domain.attributes], name="feature")


def gap_summary(data: Table) -> pd.DataFrame:
    """Return a row per feature of `data`: its gaps, their share and link to the class, its marks.

    `p_value` is from a chi-square test of gaps against the class, and `associated` holds the
    false discovery rate over the features at 5%. It is a hint: data alone can never prove MAR.
    Rows count once, whatever their weight.
    """
    refuse_frame(data)
    gaps = gap_counts(data)
    by_class, sizes = _gaps_per_class(data)
    by_class, sizes = by_class[sizes > 0], sizes[sizes > 0]
    missing = by_class.sum(axis=0)
    tested = np.flatnonzero((missing > 0) & (missing < sizes.sum()) & (len(sizes) > 1))
    p_values, associated = np.full(len(gaps), np.nan), np.zeros(len(gaps), dtype=bool)
    p_values[tested] = [chi2_contingency([g, sizes - g]).pvalue for g in by_class.T[tested]]
    if len(tested):
        associated[tested] = false_discovery_control(p_values[tested]) < _FALSE_DISCOVERY_RATE
    marks = [mark_of(variable) for variable in data.domain.attributes]
    columns = {
        "gaps": gaps.astype(int),
        "share": gaps / (len(data) or np.nan),
        "p_value": p_values,
        "associated": associated,
        "non_mar_training": [mark.training for mark in marks],
        "non_mar_test": [mark.test for mark in marks],
    }
    return pd.DataFrame(columns, _names(data))


def gaps_by_class(data: Table) -> pd.DataFrame:
    """Return, as features × classes, the share of each class's rows in `data` with a gap."""
    refuse_frame(data)
    gaps, sizes = _gaps_per_class(data)
    classes = data.domain.class_var.values if len(sizes) else ()
    return pd.DataFrame(gaps.T / np.where(sizes, sizes, np.nan), _names(data), list(classes))


def gap_map(data: Table, n_bands: int = 400) -> Floats:
    """Return the share of gaps in `data`, as up to `n_bands` bands of rows × features."""
    refuse_frame(data)
    n_bands = min(n_bands, len(data))
    gaps, sizes = _gaps_per_group(
        data, np.arange(len(data)) * n_bands // max(len(data), 1), n_bands
    )
    return gaps / sizes[:, None]
