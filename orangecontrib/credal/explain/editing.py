"""One row with cells that can be changed, in the columns and units of the user's table."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from numbers import Real
from typing import NamedTuple, TypeAlias

import numpy as np
from Orange.base import Model
from Orange.data import Domain, StringVariable, Table, Variable
from Orange.preprocess.transformation import Indicator, Normalizer

from ..base.any_model import training_domain
from ..core.common.arrays import Floats, Ints
from ..data.cells import Cells
from ..data.matching.reader import Reader
from ..data.matching.sources import has_pool
from ..data.matching.steps import Gaps, Opaque, Read
from ..data.names import as_number, match_values
from ..data.recipes import lineage
from ..data.tables import copied, dense, with_metas
from ..data.typed import typed_number
from ..data.words import quoted, text_of

#: A category's name, a number, a date or number as text, or None for a blank.
Value: TypeAlias = str | float | None


class EditableRow:
    """`table` is the row with all that can be changed as its features, and `cells` their values.

    A file may lack a column or some of its categories, or have it under another type. Such a
    column is given as training had it, so that every value that the model knows can be tried.
    """

    def __init__(self, model: Model, row: Table) -> None:
        cells, domain = Cells(row), row.domain
        found = {v.name: (v, float(cells.numbers(v)[0])) for v in domain.attributes}
        reader = Reader.of(row, training_domain(model))
        #: By name: the text of each cell such as >20, which stays until it is changed.
        self.limits: dict[str, str] = {}
        for leaf in reader.plan.leaves(model.domain.attributes):
            if not isinstance(leaf, Opaque) and (own := _editable(leaf, reader, cells)):
                found[own[0].name] = own
                if leaf.own is not None and reader.one_sided(leaf.wanted) is not None:
                    (cell,) = cells.raw(leaf.own)
                    text = cell if leaf.own.is_string else leaf.own.str_val(cell)
                    self.limits[own[0].name] = str(text)
        self.variables: list[Variable] = [variable for variable, _ in found.values()]
        self.cells = np.array([value for _, value in found.values()])
        self.places = {name: place for place, name in enumerate(found)}
        self.table = self._as_table(row)
        #: By place: the one-hot columns that a column belongs with.
        self.one_hots = {place: own for own in _one_hots(self) for place in own.places.tolist()}

    def _as_table(self, row: Table) -> Table:
        domain = row.domain
        targets = [i for i, v in enumerate(domain.class_vars) if v.name not in self.places]
        metas = [i for i, v in enumerate(domain.metas) if v.name not in self.places]
        if list(map(id, self.variables)) != list(map(id, domain.attributes)):
            kept = [domain.class_vars[i] for i in targets], [domain.metas[i] for i in metas]
            domain = Domain(self.variables, *kept)
        Y, M = dense(row.Y), dense(row.metas)
        Y = Y.reshape(1, -1)[:, targets[0] if len(targets) == 1 else targets]
        return copied(row, domain, X=self.cells[None].copy(), Y=Y, metas=M[:, metas])

    def place(self, name: str) -> int:
        if name not in self.places:
            raise ValueError(f"'{name}' is not among the row's features: {quoted(self.places)}.")
        return self.places[name]

    def text(self, name: str) -> str:
        place = self.place(name)
        return self.limits.get(name) or text_of(self.variables[place], self.cells[place])

    def changed(self, changes: Mapping[str, Value]) -> Table:
        X = self.cells[None].copy()
        places = [self.place(name) for name in changes]
        cells = [
            cell_of(self.variables[p], x) for p, x in zip(places, changes.values(), strict=True)
        ]
        for place, cell in zip(places, cells, strict=True):
            self._set(X[0], place, cell)
        X[0, places] = cells
        return self.with_rows(X, changed=changes)

    def each_changed(self, places: Sequence[int], cells: Sequence[float]) -> Table:
        """Return a copy of the row per change."""
        X = np.tile(self.cells, (len(places), 1))
        for row, place, cell in zip(X, places, cells, strict=True):
            self._set(row, place, cell)
        return self.with_rows(X)

    def with_rows(self, X: Floats, changed: Collection[str] = ()) -> Table:
        """A column with a cell such as >20 becomes text again, unless it is among the `changed`."""
        rows = copied(self.table[np.zeros(len(X), dtype=int)], self.table.domain, X=X)
        kept = {
            self.places[name]: text for name, text in self.limits.items() if name not in changed
        }
        if not kept:
            return rows
        others = [place for place in range(len(self.variables)) if place not in kept]
        domain = Domain(
            [self.variables[place] for place in others], rows.domain.class_vars, rows.domain.metas
        )
        texts = [
            (StringVariable(self.variables[place].name), np.where(np.isnan(x), text, x.astype(str)))
            for place, text in kept.items()
            for x in [X[:, place]]
        ]
        return with_metas(copied(rows, domain, X=X[:, others]), texts)

    def _set(self, row: Floats, place: int, cell: float) -> None:
        """A one-hot column takes the others of its feature along: off, or blank."""
        if own := self.one_hots.get(place):
            if np.isnan(cell):
                row[own.places] = np.nan
            elif np.isclose(cell, own.on[own.places == place]) or np.isnan(row[own.places]).any():
                row[own.places] = own.off
        row[place] = cell


class OneHotColumns(NamedTuple):
    """The columns that Continuize made of one feature, and their cells for yes and for no."""

    feature: str
    #: What each column stands for; and the value with no column, if the recipes tell it.
    values: list[str]
    omitted: str | None
    places: Ints
    on: Floats
    off: Floats


def _one_hots(row: EditableRow) -> Iterator[OneHotColumns]:
    found, declared = defaultdict(list), {}
    for place, variable in enumerate(row.variables):
        feature, _, value = variable.name.partition("=")  # all that a saved table keeps
        ends = np.array([1.0, 0.0])
        for step in lineage(variable):
            if isinstance(recipe := step.compute_value, Normalizer):
                ends = recipe.transform(ends)
            elif isinstance(recipe, Indicator):
                feature, value = recipe.variable.name, recipe.variable.values[int(recipe.value)]
                declared[feature] = recipe.variable.values
                break
        cell = row.cells[place]
        if value and variable.is_continuous and (np.isnan(cell) or np.isclose(cell, ends).any()):
            found[feature].append((value, place, *ends))
    for feature, columns in found.items():
        values, *numbers = map(list, zip(*columns, strict=True))
        omitted = [value for value in declared.get(feature, ()) if value not in values]
        if len(values) > 1 or feature in declared:
            yield OneHotColumns(
                feature, values, " or ".join(omitted) or None, *map(np.array, numbers)
            )


def _editable(leaf: Read | Gaps, reader: Reader, cells: Cells) -> tuple[Variable, float] | None:
    own, wanted = leaf.own, leaf.wanted
    is_raw = wanted.compute_value is None and (own is None or own.compute_value is None)
    if is_raw and wanted.is_primitive() and not (isinstance(leaf, Read) and leaf.as_is):
        variable = wanted.copy(name=(own or wanted).name)
        variable.attributes = {**wanted.attributes, **(own or wanted).attributes}
        return variable, float(reader.column(wanted)[0])
    if isinstance(leaf, Read) and leaf.own.is_primitive():
        return leaf.own, float(cells.numbers(leaf.own)[0])
    return None


def cell_of(variable: Variable, value: Value) -> float:
    """Return the value as the table stores it. A category goes by its name, never its index."""
    if value is None or (isinstance(value, Real) and np.isnan(value)):
        return np.nan
    text = str(value)
    if (
        variable.is_discrete
        and (name := match_values([text], variable.values).get(text)) is not None
    ):
        return float(variable.values.index(name))
    if text.strip() in ("", "?"):
        return np.nan
    if has_pool(variable):
        return float(len(variable.values) - 1)
    if variable.is_discrete:
        raise ValueError(f"'{variable.name}' has no value '{text}'. Use {quoted(variable.values)}.")
    if variable.is_time and isinstance(value, str):
        try:
            return float(variable.copy().parse(text))  # parsing changes how a variable prints
        except ValueError:
            kind = "a date or time, like 2024-12-31 or 14:30:00"
    elif isinstance(value, str):
        try:
            return typed_number(text)
        except ValueError as error:
            raise ValueError(f"'{variable.name}' needs a number. {error}") from None
    elif (number := as_number(text)) is not None and np.isfinite(float(number)):
        return float(number)
    else:
        kind = "a number, like 12.5"
    raise ValueError(f"'{variable.name}' needs {kind}, not '{text}'.")
