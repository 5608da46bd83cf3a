"""Writes a table as ARFF that WEKA reads, and that reads back as the same table.

The file is UTF-8. Roles and nonMAR marks are kept in a comment that starts with `% Orange:`, which
WEKA ignores. Times with a fraction of a second, or outside the years 1600 to 9999, are written as
numbers, and that comment marks them as times.
"""

import json
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from typing import Any

import numpy as np
from Orange.data import Table, Variable
from Orange.data.io import open_compressed
from scipy import sparse

from ..core.common.arrays import blocks
from ..data.cells import Cells
from ..data.marks import portable_attributes
from ..data.tables import dense
from .dates import ISO_PATTERN
from .header import NOTES_FORMAT, NOTES_PREFIX, default_roles
from .syntax import quote

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
#: The seconds from 1970 to the years 1600 and 9999; Java's calendar is Julian before that.
_DATE_RANGE = (-11_676_096_000, 253_402_300_799)


def write_table(filename: str, data: Table) -> None:
    # The text is made first, so that a failure leaves an existing file as it was.
    raw = "".join(line + "\n" for line in _lines(data)).encode("utf-8")
    with open_compressed(str(filename), "wb") as file:
        file.write(raw)


def _lines(data: Table) -> Iterator[str]:
    domain = data.domain
    # WEKA takes the last attribute as the target.
    variables = [*domain.metas, *domain.attributes, *domain.class_vars]
    if not variables:
        raise ValueError("An ARFF file needs at least one column.")
    weights = data.W.ravel() if data.has_weights() else None
    if weights is not None and not (np.isfinite(weights) & (weights >= 0)).all():
        raise ValueError("ARFF row weights must be finite and not negative.")
    columns = Cells(data)
    kinds = [_kind(variable, columns) for variable in variables]
    yield from _notes(data, variables)
    yield f"@relation {quote(data.name or 'untitled')}\n"
    for variable, (kind, _) in zip(variables, kinds, strict=True):
        yield f"@attribute {quote(variable.name)} {kind}"
    yield "\n@data"
    for block in blocks(len(data), len(variables)):
        parts = [dense(part[block]) for part in (data.metas, data.X, data.Y)]
        for row, values in enumerate(np.column_stack(parts).tolist(), start=block.start):
            line = _row(values, [write for _, write in kinds], sparse.issparse(data.X))
            yield line if weights is None else f"{line},{{{_number(weights[row])}}}"


def _row(values: list[Any], writers: list[Callable[[Any], str]], is_sparse: bool) -> str:
    def text(index: int) -> str:
        value = values[index]
        return "?" if value is None or value != value or value == "" else writers[index](value)

    if is_sparse:
        return "{" + ",".join(f"{i} {text(i)}" for i, v in enumerate(values) if v != 0) + "}"
    return ",".join(map(text, range(len(values))))


def _number(value: float) -> str:
    return repr(float(value)).removesuffix(".0").replace("inf", "Infinity")


def _kind(variable: Variable, columns: Cells) -> tuple[str, Callable[[Any], str]]:
    """Return the attribute's declared type, and how to write a value."""
    if variable.is_string:
        return "string", lambda value: quote(str(value))
    if variable.is_discrete:
        values = [quote(value) for value in variable.values]
        return "{" + ",".join(values) + "}", lambda code: values[int(code)]
    if variable.is_time:
        seconds = np.nan_to_num(columns.numbers(variable))
        # Times that the date format would round are written as numbers, and noted as times.
        if (seconds == np.round(seconds).clip(*_DATE_RANGE)).all():
            return (
                f'date "{ISO_PATTERN}"',
                lambda s: f"{_EPOCH + timedelta(seconds=s):%Y-%m-%dT%H:%M:%S}",
            )
    return "numeric", _number


def _notes(data: Table, variables: list[Variable]) -> Iterator[str]:
    domain = data.domain
    roles = ["meta"] * len(domain.metas) + ["feature"] * len(domain.attributes)
    roles += ["target"] * len(domain.class_vars)
    notes = {}
    for variable, role, default in zip(variables, roles, default_roles(variables), strict=True):
        note: dict[str, Any] = {"role": role}
        if attributes := portable_attributes(variable):
            note["attributes"] = attributes
        if variable.is_time:
            note["time"] = [bool(variable.have_date), bool(variable.have_time)]
        if len(note) > 1 or role != default or (role == "target" and len(domain.class_vars) > 1):
            notes[variable.name] = note
    if notes:
        yield NOTES_PREFIX + json.dumps({"format": NOTES_FORMAT, "columns": notes}, default=str)
