"""Reads a table as a model's training data was read."""

from collections.abc import Sequence

from Orange.data import Domain, Table, Variable

from .columns import Columns, IncompatibleDataError

__all__ = ["IncompatibleDataError", "aligned", "check_overlap"]


def aligned(data: Table, original: Domain, variables: Sequence[Variable]) -> Table:
    """Return a table of just `variables`, which a model trained on `original` reads."""
    columns = Columns(data, original)
    table = columns.aligned(variables)
    columns.report()
    return table


def check_overlap(data: Table, original: Domain) -> None:
    """Refuse a table that has nothing in common with the training data."""
    Columns(data, original).check_overlap()
