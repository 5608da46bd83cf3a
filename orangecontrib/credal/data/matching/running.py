"""Runs the recipes that take a whole table, and checks what recipes give."""

from typing import Any

import numpy as np
from Orange.data import Table, Variable
from Orange.data.util import SharedComputeValue

from ...core.common.arrays import Floats
from ..tables import copied, dense
from .conversion import gaps

#: Fewer rows than this say nothing about a column's scale.
_ROWS_FOR_SCALE = 10


class RecipeRun:
    """One recipe on one table. It runs once, however many columns share it."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self._output: list[Any] = []
        #: Why the recipe failed, if it did.
        self.error = ""

    def column(self, wanted: Variable) -> np.ndarray | None:
        recipe, table = wanted.compute_value, self._table
        if self.error or not len(table):
            return None if self.error else gaps(wanted, 0)
        is_shared = isinstance(recipe, SharedComputeValue)
        try:
            with np.errstate(invalid="ignore"):  # Formula casts gaps to int
                if not self._output:
                    self._output.append((recipe.compute_shared if is_shared else recipe)(table))
                output = self._output[0]
                column = recipe(table, shared_data=output) if is_shared else output
            return as_column(wanted, column, len(table))
        except MemoryError:
            raise
        except Exception as error:  # another add-on's code, on a table that it may not expect
            self.error = str(error) or type(error).__name__
            return None


def as_column(variable: Variable, values: Any, n_rows: int) -> np.ndarray:
    """Return what a recipe gave as one dense column."""
    values = dense(values)
    column = np.asarray(values, dtype=object if variable.is_string else float)
    return column.reshape(n_rows) if column.ndim else np.full(n_rows, column)


def blank_row(table: Table) -> Table:
    """Return one row of gaps, in a table of the same class and domain."""
    domain = table.domain
    X, Y = (np.full((1, len(part)), np.nan) for part in (domain.attributes, domain.class_vars))
    metas = np.array([[gaps(variable, 1)[0] for variable in domain.metas]], dtype=object)
    return copied(table[:1], domain, X=X, Y=Y, metas=metas)


def looks_normalised(before: Floats, after: Floats) -> bool:
    """Guess whether a column was normalised twice: a saved one cannot be told from a raw one.

    It has a normalised column's scale, and lies nearly all below the training mean or minimum.
    """
    known = np.isfinite(before)
    if known.sum() < _ROWS_FOR_SCALE or (after[known] <= 0).mean() < 0.9:
        return False
    values = before[known]
    is_standardised = abs(values.mean()) < 0.5 < values.std() < 1.5
    return bool(is_standardised or (np.abs(values).max() <= 1 and np.ptp(values) > 0.5))
