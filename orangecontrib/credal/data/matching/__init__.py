"""Reads a table as a model's training data was read.

`planner` decides from two domains, and `reader` applies that to rows.
Orange's own conversion takes equal names for equal columns, and turns whatever does not fit into
gaps or imputed numbers without a word.

Each column gets one of four steps: `Read`, `Computed`, `Opaque` or `Gaps`. `target` does both jobs
for the class, and `remarks` holds the wording. Recipes are compared by what they hold, so a saved
model knows its own table, and a recipe runs once for all the columns that share it. Tables that
come out keep the class of the table that went in, so a `Corpus` stays one.

A file's normalised columns get a warning if the table has ten rows or more and half of such columns
have a normalised scale, below the training mean or minimum. If the model was trained on raw
columns, nothing shows that a file's were normalised.
"""

from collections.abc import Sequence
from typing import TypeVar

from Orange.data import Domain, Table, Variable

from ..tables import with_only
from .planner import Plan
from .reader import Reader

_Name = TypeVar("_Name")


def aligned(data: Table, original: Domain, variables: Sequence[Variable]) -> Table:
    """Return the rows with just `variables` as features, read for a model trained on `original`."""
    reader = Reader.of(data, original)
    X = reader.matrix(variables)
    reader.report(variables)
    return with_only(data, variables, X)


def name_in(domain: Domain, name: _Name) -> _Name | str:
    """Return what a new table calls a column, which is found as a model's features are.

    A name that the table lacks comes back as it is, and so do None and False.

    >>> iris = Table("iris").domain
    >>> name_in(iris, "Petal_Width"), name_in(iris, "stem")
    ('petal width', 'stem')
    """
    column = Plan(domain, Domain([])).namesake(name) if isinstance(name, str) else None
    return name if column is None else column.name
