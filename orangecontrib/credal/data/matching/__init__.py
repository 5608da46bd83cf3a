"""Reads a table as a model's training data was read.

`planner` decides from two domains, and `reader` applies that to rows.
Orange's own conversion takes equal names for equal columns, and turns whatever does not fit into
gaps or imputed numbers without a word.
"""

from collections.abc import Sequence

from Orange.data import Domain, Table, Variable

from ..tables import with_only
from .planner import Plan
from .reader import Reader


def aligned(data: Table, original: Domain, variables: Sequence[Variable]) -> Table:
    """Return the rows with just `variables` as features, read for a model trained on `original`."""
    reader = Reader(data, Plan(data.domain, original))
    X = reader.matrix(variables)
    reader.report(variables)
    return with_only(data, variables, X)


def check_overlap(data: Table, original: Domain) -> None:
    """Refuse a table that has nothing in common with the training data."""
    Reader(data, Plan(data.domain, original)).check_overlap()
