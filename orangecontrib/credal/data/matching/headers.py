"""Says what a table has in place of its missing columns, and why that may be."""

import re
from collections.abc import Iterable

from Orange.data import Table, Variable

from ..cells import Cells
from ..names import unseparated
from ..words import quoted
from .conversion import named_values
from .planner import Plan

#: A header is looked for in this many rows and columns.
_TOP = 30
_SEPARATOR = re.compile(r"[,;|\t]")


def about_missing(table: Table, plan: Plan) -> str:
    """Return the cure for missing columns. A file that was misread needs no columns added."""
    columns = table.domain.variables + table.domain.metas
    taken = {own.name for own in map(plan.namesake, plan.training_columns) if own is not None}
    spare = [column for column in columns if column.name not in taken]
    found = quoted(column.name[:60] for column in spare)
    if taken or not spare:
        others = f" The table's other columns are {found}." if spare else ""
        return f"Add them, or check their names.{others}"
    return f"The table's columns are {found}. {_likely_cause(table, spare, plan)}"


def _likely_cause(table: Table, columns: list[Variable], plan: Plan) -> str:
    wanted = {unseparated(column.name) for column in plan.training_columns}

    def has_a_name(texts: Iterable[str]) -> bool:
        parts = (part for text in texts for part in _SEPARATOR.split(text))
        return any(unseparated(part.strip('" ')) in wanted for part in parts)

    names = [column.name for column in columns[:_TOP]]
    if any(name.lower().lstrip('"').startswith("sep=") for name in names):
        return "Its file starts with a 'sep=' line. Delete that line, and load the file again."
    if has_a_name(names):
        return "Its file was not split into columns. Choose the delimiter in CSV File Import."
    cells = Cells(table[:_TOP])
    texts = [named_values(v, cells.raw(v)) for v in columns[:_TOP] if not v.is_continuous]
    for row in range(min(len(table), _TOP)):
        if has_a_name(values[codes[row]] for values, codes in texts if codes[row] >= 0):
            return (
                f"The expected names stand in its row {row + 1}, so its file probably has a title "
                "above the header. Delete the lines above the header, and load the file again."
            )
    return (
        "If it is the right file, it may have a title above its header, or no header. "
        "Its first line must name the columns as in training."
    )
