"""Puts the rows of several tables under one domain, losing no value and no class."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from Orange.data import DiscreteVariable, Domain, StringVariable, Table, Variable
from scipy import sparse

from ..data.cells import Cells
from ..data.marks import portable_attributes
from ..data.matching import name_in
from ..data.matching.conversion import converted, gaps, is_known, named_values
from ..data.matching.one_sided import measured, sign_and_limit
from ..data.matching.reader import Reader
from ..data.matching.remarks import Remarks
from ..data.names import as_number, match_names, match_values
from ..data.notices import notify
from ..data.spelled_numbers import on_limits
from ..data.tables import copied
from ..data.targets import weights_or_ones
from ..data.words import quoted


class _StackedColumn(NamedTuple):
    variable: Variable
    table_cells: Cells

    @property
    def cells(self) -> np.ndarray:
        """Made on demand, as a sparse table's columns would not fit into memory together."""
        return self.table_cells.values(self.variable)

    def names(self) -> list[str]:
        return named_values(self.variable, self.cells)[0]

    def cells_as(self, wanted: Variable, remarks: Remarks) -> np.ndarray:
        cells, is_alike = self.cells, type(wanted) is type(self.variable)
        values = getattr(self.variable, "values", ())
        if is_alike and values == getattr(wanted, "values", ())[: len(values)]:
            return cells
        result = converted(self.variable, cells, wanted, remarks)
        return gaps(wanted, len(cells)) if result is None else result

    def limits_as(self, wanted: Variable) -> np.ndarray:
        """Return the cells as numbers, with 20 for >20."""
        names, codes = named_values(self.variable, self.cells)
        limits = [sign_and_limit(name)[1] for name in names]
        numbers = measured(limits, wanted).numbers
        return np.array([*(numbers.get(limit, np.nan) for limit in limits), np.nan])[codes]


class _Part(NamedTuple):
    table: Table
    #: Gives the table's cells for a variable of the whole.
    column: Callable[[Variable], np.ndarray]


def one_under_another(tables: Sequence[Table], names: Sequence[str]) -> Table:
    """Return all rows and all columns of tables with one target. `names` are for messages."""
    namesakes: dict[str, dict[int, _StackedColumn]] = {}
    features: dict[str, None] = {}
    for place, table in enumerate(tables):
        cells, domain = Cells(table), table.domain
        variables = domain.variables + domain.metas
        matches = match_names([v.name for v in variables], list(namesakes))
        for variable in variables:
            # A table that has both Age and age tells them apart.
            name = matches.get(variable.name, variable.name)
            name = variable.name if name in domain or place in namesakes.get(name, ()) else name
            namesakes.setdefault(name, {})[place] = _StackedColumn(variable, cells)
            if cells.index_in_x(variable) is not None:
                features[name] = None
    if partial_features := [name for name in features if len(namesakes[name]) < len(tables)]:
        having = [namesakes[name] for name in partial_features]
        lacking = [name for place, name in enumerate(names) if any(place not in x for x in having)]
        notify(
            f"Not all lists have the columns {quoted(partial_features)}, so there are blanks in "
            f"the rows of {quoted(lacking)}."
        )
    shared = {
        name: _shared_variable(name, list(columns.values()), is_feature=name in features)
        for name, columns in namesakes.items()
    }
    target = shared.pop(tables[0].domain.class_var.name)
    domain = Domain([shared.pop(name) for name in features], target, list(shared.values()))
    remarks = Remarks()

    def column(place: int, wanted: Variable) -> np.ndarray:
        source = namesakes[wanted.name].get(place)
        return source.cells_as(wanted, remarks) if source else gaps(wanted, len(tables[place]))

    whole = _stacked(domain, [_Part(x, partial(column, place)) for place, x in enumerate(tables)])
    remarks.tell()
    return whole


def _shared_variable(name: str, columns: list[_StackedColumn], *, is_feature: bool) -> Variable:
    """A file's column gets its type from its values, so that may change from month to month."""
    if len({type(column.variable) for column in columns}) > 1:
        columns = [x for x in columns if is_known(x.variable, x.cells).any()] or columns[:1]
    first = columns[0].variable
    numeric = [x.variable for x in columns if x.variable.is_continuous]
    others = [x for x in columns if not x.variable.is_continuous]
    is_time = any(variable.is_time for variable in numeric)
    if numeric and (is_time or all(_spells_numbers(x.names()) for x in others)):
        first = max(numeric, key=lambda variable: variable.is_time)
    elif is_feature or all(x.variable.is_discrete for x in columns):
        values: list[str] = []
        for column in columns:
            values += _new_values(column.names(), values)
        return _with_values(first, name, values)
    elif not first.is_string:
        return StringVariable(name)
    return first if first.name == name else first.copy(name=name)


def _spells_numbers(names: list[str]) -> bool:
    return all(as_number(name) is not None for name in names)


def _new_values(names: Sequence[str], known: Sequence[str]) -> list[str]:
    """A name is new if it is no spelling of a known one, or if its table has both spellings."""
    matches, present = match_values(names, known), set(names)
    return [x for x in names if x not in matches or (matches[x] != x and matches[x] in present)]


def _with_values(like: Variable, name: str, values: Sequence[str]) -> DiscreteVariable:
    variable = DiscreteVariable(name, values)
    variable.attributes.update(portable_attributes(like))
    return variable


def under_training(training: Table, new: Table, added_metas: Sequence[str]) -> Table:
    """Return the training rows and then the `new` ones, in the training's columns and types.

    Categories and classes get the values that only the new rows have. Of the other columns of
    `new`, only the `added_metas` stay.
    """
    old, new_cells, old_cells = training.domain, Cells(new), Cells(training)
    columns = {
        v.name: _StackedColumn(v, new_cells) for v in new.domain.variables + new.domain.metas
    }
    sources = {v.name: columns.get(name_in(new.domain, v.name)) for v in old.variables + old.metas}
    sources |= {name: columns[name] for name in added_metas}

    def extended(variable: Variable) -> Variable:
        source = sources[variable.name]
        is_computed = variable.compute_value is not None and variable is not old.class_var
        if source is None or is_computed or not variable.is_discrete:
            return variable
        names, codes = named_values(source.variable, source.cells)
        used = [names[code] for code in np.unique(codes[codes >= 0])]
        if not (added := _new_values(used, variable.values)):
            return variable
        if variable is old.class_var:
            notify(
                f"The training data lacks the class {quoted(added)}, which is added. If that is "
                "another name for one of its classes, merge the two in Edit Domain."
            )
        return _with_values(variable, variable.name, [*variable.values, *added])

    metas = [*map(extended, old.metas), *(new.domain[x] for x in added_metas if x not in old)]
    domain = Domain([*map(extended, old.attributes)], extended(old.class_var), metas)
    reader = Reader.of(new, domain)

    def old_column(wanted: Variable) -> np.ndarray:
        has_it = wanted.name in old
        return (
            _StackedColumn(old[wanted.name], old_cells).cells
            if has_it
            else gaps(wanted, len(training))
        )

    def new_column(wanted: Variable) -> np.ndarray:
        cells, source = without_limits(wanted), sources[wanted.name]
        if source is None or not wanted.is_continuous or reader.one_sided(wanted) is None:
            return cells
        notify(on_limits(wanted.name))  # as blanks, the most extreme cases would be lost
        return source.limits_as(wanted)

    def without_limits(wanted: Variable) -> np.ndarray:
        source = sources[wanted.name]
        if wanted.compute_value is not None and wanted is not domain.class_var:
            return reader.column(wanted)
        if source is not None:
            return source.cells_as(wanted, reader.remarks)
        is_feature = old_cells.index_in_x(wanted) is not None
        return reader.column(wanted) if is_feature else gaps(wanted, len(new))

    whole = _stacked(domain, [_Part(training, old_column), _Part(new, new_column)])
    reader.report(domain.attributes)
    used = {name_in(new.domain, variable.name) for variable in reader.plan.training_columns}
    if unused := [v.name for v in new.domain.attributes if v.name not in used]:
        notify(f"The training data lacks {quoted(unused)}, so the retraining data does too.")
    with whole.unlocked_reference():
        whole.ids = np.concatenate([training.ids, new.ids])
    return whole


def exact_table(domain: Domain, **arrays: Any) -> Table:
    """`Table.from_numpy` would turn infinities into gaps."""
    return copied(Table.from_domain(Domain([]), arrays["X"].shape[0]), domain, **arrays)


def _stacked(domain: Domain, parts: Sequence[_Part]) -> Table:
    tables = [part.table for part in parts]
    n_rows = sum(map(len, tables))

    def column(wanted: Variable) -> np.ndarray:
        return np.concatenate([part.column(wanted) for part in parts])

    def block(variables: Sequence[Variable], kind: type) -> np.ndarray:
        cells: np.ndarray = np.empty((n_rows, len(variables)), dtype=kind)
        for place, variable in enumerate(variables):
            cells[:, place] = column(variable)
        return cells

    if domain.attributes and any(sparse.issparse(table.X) for table in tables):
        X = sparse.vstack([sparse.csr_matrix(column(v)) for v in domain.attributes]).T.tocsr()
    else:
        X = block(domain.attributes, float)
    W = np.concatenate([weights_or_ones(table) for table in tables])
    return exact_table(
        domain,
        X=X,
        Y=column(domain.class_var),
        metas=block(domain.metas, object),
        W=W if any(table.has_weights() for table in tables) else np.empty((n_rows, 0)),
    )
