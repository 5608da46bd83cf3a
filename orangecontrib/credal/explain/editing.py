"""One row with cells that can be changed, in the columns and units of the user's table."""

from collections.abc import Mapping, Sequence
from numbers import Real
from typing import TypeAlias

import numpy as np
from Orange.base import Model
from Orange.data import Domain, Table, Variable

from ..base.reading import training_domain
from ..data.cells import Cells
from ..data.matching.planner import Plan
from ..data.matching.reader import Reader
from ..data.matching.steps import Gaps, Opaque, Read, Step, leaves
from ..data.names import as_number, match_values
from ..data.tables import copied, dense
from ..data.words import quoted

#: A category's name, a number, a date or number as text, or None for a blank.
Value: TypeAlias = str | float | None
BLANK = "(blank)"


def feature_steps(model: Model, plan: Plan) -> list[Step]:
    """Return where the model's features come from. One stands for all of a projection's."""
    steps = map(plan.step, model.domain.attributes)
    return list({id(getattr(step, "sources", step)): step for step in steps}.values())


class EditableRow:
    """`table` is the row with all that can be changed as its features, and `cells` their values.

    A file may lack a column or some of its categories, or have it under another type. Such a
    column is given as training had it, so that every value that the model knows can be tried.
    """

    def __init__(self, model: Model, row: Table) -> None:
        cells, domain = Cells(row), row.domain
        found = {v.name: (v, float(cells.numbers(v)[0])) for v in domain.attributes}
        reader = Reader(row, Plan(domain, training_domain(model)))
        for step in feature_steps(model, reader.plan):
            for leaf in leaves(step):
                if not isinstance(leaf, Opaque) and (own := _editable(leaf, reader, cells)):
                    found[own[0].name] = own
        self.variables: list[Variable] = [variable for variable, _ in found.values()]
        self.cells = np.array([value for _, value in found.values()])
        self.places = {name: place for place, name in enumerate(found)}
        self.table = self._as_table(row)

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

    def _place(self, name: str) -> int:
        if name not in self.places:
            raise ValueError(f"'{name}' is not among the row's features: {quoted(self.places)}.")
        return self.places[name]

    def text(self, name: str) -> str:
        place = self._place(name)
        return text_of(self.variables[place], self.cells[place])

    def changed(self, changes: Mapping[str, Value]) -> Table:
        X = self.cells[None].copy()
        for name, value in changes.items():
            place = self._place(name)
            X[0, place] = cell_of(self.variables[place], value)
        return copied(self.table, self.table.domain, X=X)

    def each_changed(self, places: Sequence[int], cells: Sequence[float]) -> Table:
        """Return a copy of the row per change."""
        X = np.tile(self.cells, (len(places), 1))
        X[np.arange(len(places)), places] = cells
        return copied(self.table[np.zeros(len(places), dtype=int)], self.table.domain, X=X)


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
    if variable.is_discrete:
        raise ValueError(f"'{variable.name}' has no value '{text}'. Use {quoted(variable.values)}.")
    if variable.is_time and isinstance(value, str):
        try:
            return float(variable.copy().parse(text))  # parsing changes how a variable prints
        except ValueError:
            kind = "a date or time, like 2024-12-31 or 14:30:00"
    elif (number := as_number(text)) is not None and np.isfinite(float(number)):
        return float(number)
    else:
        kind = "a number, like 12.5"
    raise ValueError(f"'{variable.name}' needs {kind}, not '{text}'.")


def text_of(variable: Variable, cell: float) -> str:
    """Return a cell as one would type it. Orange would round a number to the column's decimals."""
    if np.isnan(cell):
        return BLANK
    return (
        str(variable.str_val(cell)) if variable.is_discrete or variable.is_time else f"{cell:.12g}"
    )
