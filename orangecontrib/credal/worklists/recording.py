"""Chooses the columns for the sheet of values, and makes the record by which they are read."""

import datetime
from collections.abc import Container
from secrets import token_hex

import numpy as np
import pandas as pd
from Orange.data import Domain, Table, Variable
from Orange.data.util import get_unique_names
from scipy import sparse

from ..base.any_model import inputs_of, training_domain
from ..base.fingerprint import fingerprint
from ..base.model import read
from ..base.reading import Reading
from ..data.cells import Cells
from ..data.matching import name_in
from ..data.matching.conversion import is_known
from ..data.matching.reader import Reader
from ..data.notices import collect
from ..data.tables import copied
from ..export.files import MOST_COLUMNS
from ..prediction import SetPrediction
from .record import CHECK, Record
from .values import WEIGHTS, described

#: The sheet of values takes as many of the data's columns as stay within this many cells.
_MOST_VALUES = 3_000_000
_TRIED_ROWS = 500


def record_of(
    reading: Reading,
    sets: SetPrediction,
    lines: pd.DataFrame,
    keys: list[str | None],
    date: datetime.date,
) -> tuple[Record, dict[str, Variable]]:
    """Return also, by title, the columns for the sheet of values."""
    model, table, cells = reading.model, reading.table, Cells(reading.table)
    target, titles = model.domain.class_var, [*lines, "Answer"]
    used, columns = _used_columns(reading), {}
    variables = _value_columns(table, used, target.name)
    shown = {variable.name for variable in variables.values()}
    for title, variable in variables.items():
        role = "meta" if cells.index_in_x(variable) is None else "feature"
        column = described(variable, role, cells, used.get(variable.name))
        if title != name_in(table.domain, target.name):  # which is empty, and takes outcomes
            columns[title] = column
    taken = [*titles, *variables, target.name, *filter(None, keys)]
    if table.has_weights():
        columns[get_unique_names(taken, "Weight")] = WEIGHTS
    answers, answer_texts = pd.factorize(lines["Possible answers"])
    record = Record(
        identity=f"W-{token_hex(4).upper()}",
        date=date,
        fingerprint=fingerprint(model),
        target=target.name,
        classes=list(target.values),
        titles=titles,
        risk_title=titles[1],
        keys=[x if x and x not in titles else get_unique_names(taken, x or "Row") for x in keys],
        code_title=get_unique_names(taken, "Row code"),
        columns=columns,
        is_whole=all(name in shown for name in used if name in table.domain),
        is_sparse=sparse.issparse(table.X),
        is_read_alike=_is_read_alike(reading),
        answer_texts=list(answer_texts),
        answers=answers,
        is_decided=sets.determinate,
        is_drawn=(lines[CHECK] == "yes").to_numpy(),
    )
    return record, variables


def _is_read_alike(reading: Reading) -> bool:
    """A workbook holds no recipes, so the model may normalise a normalised column once more."""
    domain = reading.table.domain
    if all(variable.compute_value is None for variable in domain.attributes + domain.metas):
        return True
    roles = domain.attributes, domain.class_vars, domain.metas
    bare = Domain(*([variable.copy(compute_value=None) for variable in role] for role in roles))
    with collect():
        try:
            again = read(reading.model, copied(reading.table[:_TRIED_ROWS], bare)).guesses
        except ValueError:
            return False
    return np.allclose(again.probabilities, reading.guesses.probabilities[:_TRIED_ROWS], atol=1e-6)


def _used_columns(reading: Reading) -> dict[str, Variable]:
    """Return, by the table's name for each column that the model uses, its twin in training."""
    model = reading.innermost.model
    leaves = Reader.of(reading.table, training_domain(model)).plan.leaves(inputs_of(model))
    return {(getattr(leaf, "own", None) or leaf.wanted).name: leaf.wanted for leaf in leaves}


def _value_columns(table: Table, used: Container[str], target_name: str) -> dict[str, Variable]:
    """Return by title the columns that there is room for. The `used` ones are the last to go."""
    domain, room = table.domain, min(_MOST_VALUES // len(table), MOST_COLUMNS - 4)
    variables = domain.metas + domain.class_vars + domain.attributes
    fitting = {v.name for v in sorted(variables, key=lambda v: v.name not in used)[:room]}
    columns, target = {}, name_in(domain, target_name)
    for variable in (variable for variable in variables if variable.name in fitting):
        # Classes that the data had must not pass for outcomes that were typed in.
        had_classes = variable.name == target and is_known(variable, table.get_column(target)).any()
        title = get_unique_names(domain, f"{target} when listed") if had_classes else variable.name
        columns[title] = variable
    return columns
