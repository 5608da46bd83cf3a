"""The columns of a worklist: those that name a row, and those on its answer."""

import pandas as pd
from Orange.base import Model
from Orange.data import Table

from ..base.reading import Reading
from ..core.common.arrays import blocks
from ..core.common.progress import Progress, no_progress
from ..data.cells import Cells
from ..data.grouping import check_column
from ..data.identifiers import naming_columns
from ..data.matching import name_in
from ..data.names import loosely
from ..data.notices import notify
from ..data.words import estimated, is_range, set_text
from ..export.long_ids import have_lost_digits
from ..prediction import SetPrediction
from .values import sheet_cells


def key_columns(model: Model, table: Table, chosen: str | None) -> dict[str | None, list[object]]:
    """Return the columns that name a row. Under None is its number, unless the id will do."""
    chosen = name_in(table.domain, chosen)
    check_column(table, "id", chosen or None)
    group = name_in(table.domain, getattr(getattr(model, "assessment", None), "group", None))
    names = [chosen] if chosen is not None else [group, *map(str, naming_columns(table))]
    keys: dict[str | None, list[object]] = {}
    if name := next((name for name in names if name and name in table.domain), None):
        keys[name] = cells = sheet_cells(table.domain[name], Cells(table))
        if have_lost_digits(cells):
            notify(
                f"The ids in '{name}' lost their last digits when they were read as numbers, so "
                "the row's number is added. Read the column as text from the original file: in "
                f"CSV File Import set its type to Text, or head it 'S#{name}'."
            )
        elif _tell_rows_apart(cells):
            return keys
    return keys | {None: list(range(1, len(table) + 1))}


def _tell_rows_apart(ids: list[object]) -> bool:
    """They must do so after a spreadsheet has saved them too, which rounds fractions and times."""
    texts = {loosely(str(x)) for x in ids if isinstance(x, str | int) and str(x).isprintable()}
    return len(texts - {""}) == len(ids)


def answer_columns(
    reading: Reading, sets: SetPrediction, why: pd.DataFrame, risk_of: str, progress: Progress
) -> pd.DataFrame:
    risks = reading.guesses.probabilities[:, reading.model.domain.class_var.values.index(risk_of)]
    problems: list[str] = []
    for block in blocks(len(sets), 1, progress, most=1000):
        problems += map(reading.unfamiliar.text, range(block.start, block.stop))
    sides = why[["best_guess", "factors_for", "runner_up", "factors_against"]].to_numpy().tolist()
    columns = {
        "Possible answers": [_answer(classes, sets.order) for classes in sets.labels()],
        f"Risk of {risk_of}": risks.astype(float),
        **_risk_ranges(reading, risk_of),
        **_totals(reading),
        "Reason": why["sentence"],
        "Main factors": [_factors(*own) for own in sides],
        "What to measure": why["measure_next"],
        "Problems with the data": problems,
    }
    return pd.DataFrame(columns)


def _risk_ranges(reading: Reading, risk_of: str) -> dict[str, list[str]]:
    """Return a column with the range of each risk that blanks leave open, if there is any."""
    if (span := reading.span(no_progress)) is None:
        return {}
    c = reading.model.domain.class_var.values.index(risk_of)
    ends = zip(span.is_open, span.least[:, c].tolist(), span.most[:, c].tolist(), strict=True)
    return {
        "Risk range": [
            f"{estimated(low)} to {estimated(high)}" if is_open else ""
            for is_open, low, high in ends
        ]
    }


def _totals(reading: Reading) -> dict[str, list[int | str]]:
    """Return a column with the total of whole points, which a blank may make a range."""
    if (totals := reading.innermost.totals(no_progress)) is None:
        return {}
    ends = zip(totals[0].tolist(), totals[1].tolist(), strict=True)
    return {"Total": [low if low == high else f"{low} to {high}" for low, high in ends]}


def _answer(classes: tuple[str, ...], order: tuple[str, ...]) -> str:
    """Leaves "=1+1" bare: the workbook keeps it as text, and `to_table` quotes it."""
    if is_range(classes, order):
        return set_text(classes, order=order)
    is_set = len(classes) > 1
    return " or ".join(
        f'"{name}"' if is_set and " or " in f" {name} " else name for name in classes
    )


def _factors(best: str, for_best: str, rival: str, for_rival: str) -> str:
    sides = (best, for_best), (rival, for_rival)
    return "\n".join(f"For '{name}': {values}" for name, values in sides if values)
