"""Puts blocks of rows together as an Orange table."""

from typing import Any

import numpy as np
from Orange.data import Domain, Table, TimeVariable, Variable
from scipy import sparse

from ..data.notices import notify
from ..data.tables import dense
from ..data.words import counted
from .header import ROLES, Header, default_roles
from .rows import Block

#: A mostly empty table with more cells than this stays sparse.
_MOST_DENSE_CELLS = 25_000_000


def assemble(header: Header, blocks: list[Block]) -> Table:
    variables, roles = _variables_and_roles(header)
    parts = [[i for i, role in enumerate(roles) if role == wanted] for wanted in ROLES]
    domain = Domain(*([variables[index] for index in part] for part in parts))
    if n_infinite := sum(_blank_infinities(block.cells) for block in blocks):
        notify(f"Orange reads infinities as gaps: {counted(n_infinite, 'value')}.")
    n_cells = sum(block.cells.shape[0] for block in blocks) * len(variables)
    if n_cells > max(_MOST_DENSE_CELLS, 4 * sum(block.cells.size for block in blocks)):
        X = sparse.vstack([sparse.csr_matrix(b.cells[:, parts[0]]) for b in blocks], format="csr")
    else:
        X = _dense(blocks, parts[0])
    metas = _metas(_dense(blocks, parts[2]), domain, header.strings)
    return Table.from_numpy(domain, X, _dense(blocks, parts[1]), metas, _weights(blocks))


def _blank_infinities(cells: Any) -> int:
    values = cells.data if sparse.issparse(cells) else cells
    is_infinite = np.isinf(values)
    if count := np.count_nonzero(is_infinite):
        values[is_infinite] = np.nan
    return int(count)


def _dense(blocks: list[Block], columns: list[int]) -> np.ndarray:
    whole, start = np.empty((sum(block.cells.shape[0] for block in blocks), len(columns))), 0
    for block in blocks:
        part = block.cells[:, columns]
        whole[start : start + part.shape[0]] = dense(part)
        start += part.shape[0]
    return whole


def _metas(numbers: np.ndarray, domain: Domain, strings: list[str]) -> np.ndarray:
    metas, pool = np.empty(numbers.shape, object), np.array(strings, object)
    for index, (variable, column) in enumerate(zip(domain.metas, numbers.T, strict=True)):
        metas[:, index] = pool[np.nan_to_num(column).astype(int)] if variable.is_string else column
    return metas


def _weights(blocks: list[Block]) -> np.ndarray | None:
    if not any(block.weights for block in blocks):
        return None
    return np.array([b.weights.get(row, 1.0) for b in blocks for row in range(b.cells.shape[0])])


def _variables_and_roles(header: Header) -> tuple[list[Variable], list[str]]:
    variables = [attribute.variable for attribute in header.attributes]
    notes = [header.notes.get(variable.name) for variable in variables]
    roles = default_roles(variables)
    if any(note and note["role"] == "target" for note in notes):
        roles = [role.replace("target", "feature") for role in roles]
    for index, (variable, note) in enumerate(zip(variables, notes, strict=True)):
        if not note:
            continue
        if note["time"] and variable.is_continuous:
            has_date, has_time = note["time"]
            variables[index] = TimeVariable(variable.name, have_date=has_date, have_time=has_time)
        variables[index].attributes.update(note["attributes"])
        roles[index] = "meta" if variable.is_string else note["role"]
    return variables, roles
