"""The rows that a model leaves to a person, the riskiest first, with all that the person needs."""

from copy import copy
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from Orange.base import Model
from Orange.data import ContinuousVariable, StringVariable, Table, Variable
from Orange.data.util import get_unique_names

from ..base.any_model import classes_of, new_profile, offers, profile_of
from ..base.model import read
from ..base.notebook import short_repr, summary_html
from ..base.reading import Reading
from ..core.common.arrays import blocks
from ..core.common.progress import Progress, never_falling, no_progress, part_of
from ..data.cells import Cells
from ..data.frames import index_of
from ..data.grouping import check_column, column_name
from ..data.identifiers import naming_columns
from ..data.matching import name_in
from ..data.notices import collect, notify
from ..data.tables import NewRows, as_table, with_metas
from ..data.words import (
    cell_text,
    counted,
    estimated,
    in_order,
    is_range,
    percent,
    quoted,
    set_text,
)
from ..deciding.rules.rule import Rule
from ..explain.overlap import count_training_rows
from ..monitoring.batch import BatchCheck, batch_check_of, shift_notice, what_shifted
from ..prediction import SetPrediction, prediction_of
from .files import MOST_ROWS, FileName, check_untouched, whole_workbook
from .long_ids import have_lost_digits
from .worklist_book import Contents, check_path, sheet_cells, value_columns, write_book

_NO_RULE = (
    "None. The model has no decision rule, so it was not tried on rows that it did not see. "
    "Decision Rule sets a limit on its errors, and leaves the doubtful rows undecided."
)


@dataclass(frozen=True, eq=False)
class Worklist:
    """The frames have the workbook's columns and order, and a frame's index or the row numbers."""

    undecided: pd.DataFrame
    decided: pd.DataFrame
    #: The class whose probability is the risk.
    risk_of: str
    #: Titles and texts on the model and its promise.
    about: tuple[tuple[str, str], ...]
    warnings: tuple[str, ...]
    #: A row per class: how many rows have it as their answer, and as a possible answer.
    by_class: pd.DataFrame
    _data: Table = field(repr=False)
    #: The titles of the columns that name a row.
    _keys: tuple[str, ...] = field(repr=False)
    #: The same worklist with row numbers, if this one has a frame's index.
    _numbered: "Worklist | None" = field(default=None, repr=False)

    def save(
        self, path: FileName, callback: Progress = no_progress, *, overwrite: bool = False
    ) -> None:
        """Write the .xlsx workbook to `path`.

        `overwrite` is as in `save_worklist`. `callback` is told the share of the work done, and
        cancels it by raising.
        """
        if self._numbered:
            return self._numbered.save(path, callback, overwrite=overwrite)
        check_path(path)
        parts = self.undecided, self.decided, self._keys, self._data
        with whole_workbook(path, overwrite=overwrite) as draft:
            write_book(Contents(*parts, self.about, self.warnings, self.by_class), draft, callback)

    def to_table(self) -> Table:
        """Return the data's undecided rows in this order, with the findings as meta columns.

        A text that a spreadsheet would take for a formula is quoted, as Save Data writes it as is.
        """
        rows = self._data[(self._numbered or self).undecided.index.to_numpy()]
        findings = self.undecided.iloc[:, len(self._keys) : -1]
        names = get_unique_names(rows.domain, list(findings), equal_numbers=False)
        columns = [
            (ContinuousVariable(name, 3), cells.to_numpy())
            if cells.dtype == float
            else (StringVariable(name), cells.map(cell_text).to_numpy(object))
            for name, (_, cells) in zip(names, findings.items(), strict=True)
        ]
        return with_metas(rows, columns)

    def __str__(self) -> str:
        return _summary(len(self.undecided), len(self._data), self.risk_of)

    def __repr__(self) -> str:
        return short_repr(self, str(self))

    def _repr_html_(self) -> str:
        risk = f"Risk of {self.risk_of}"
        shown = self.undecided[[*self._keys, "Possible answers", risk, "Reason"]]
        sentences = str(self), *self.warnings
        return summary_html("Worklist", sentences, {"To decide": shown}, shares=[risk])

    def _with_index(self, index: pd.Index | None) -> "Worklist":
        if index is None:
            return self
        undecided, decided = (x.set_axis(index[x.index]) for x in (self.undecided, self.decided))
        return replace(self, undecided=undecided, decided=decided, _numbered=self)


def save_worklist(
    model: Model,
    data: NewRows,
    path: FileName,
    *,
    risk_of: str | None = None,
    id_column: str | Variable | None = None,
    overwrite: bool = False,
    callback: Progress = no_progress,
) -> Worklist:
    """Write the .xlsx workbook of `make_worklist` to `path`, and return what it holds.

    A worklist that nobody has changed is replaced, once the new one is whole. Any other file may
    hold someone's decisions, and raises a `FileExistsError` unless `overwrite` is true. `model`,
    `data`, `risk_of`, `id_column` and `callback` are as in `make_worklist`.

    >>> import os, tempfile
    >>> from orangecontrib.credal import NCCLearner
    >>> zoo = Table("zoo")
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = os.path.join(folder, "animals.xlsx")
    ...     print(save_worklist(NCCLearner()(zoo[::2]), zoo[1::2], path, risk_of="reptile"))
    15 of 50 rows are left to decide, those most likely to be 'reptile' first.
    """
    check_path(path)
    if not overwrite:  # before the long work
        check_untouched(path)
    making = part_of(callback, 0, 0.5)
    worklist = make_worklist(model, data, risk_of=risk_of, id_column=id_column, callback=making)
    worklist.save(path, part_of(callback, 0.5, 1), overwrite=overwrite)
    return worklist


def make_worklist(
    model: Model,
    data: NewRows,
    *,
    risk_of: str | None = None,
    id_column: str | Variable | None = None,
    callback: Progress = no_progress,
) -> Worklist:
    """List the rows of `data` that any `model` leaves undecided, and those that it decides.

    They are sorted by the probability of the class `risk_of`. By default that is the class which
    the model's rule guards most, or else the rarest in training. `id_column` names the rows. By
    default it is guessed, and "" gives row numbers. `callback` is told the share of the work done,
    and cancels it by raising.

    >>> from orangecontrib.credal import NCCLearner
    >>> zoo = Table("zoo")
    >>> make_worklist(NCCLearner()(zoo[::2]), zoo[1::2]).undecided.columns[:4].tolist()
    ['name', 'Possible answers', 'Risk of amphibian', 'Reason']
    """
    table, progress = as_table(data, model), never_falling(callback)
    _check(model, table, risk_of)
    with collect() as warnings:
        keys = _keys(model, table, column_name("id_column", id_column))
        reading = read(_with_profile(model), table).warned()
        sets = prediction_of(reading, progress=part_of(progress, 0, 0.25))
        # The problems have a column of their own.
        why = reading.reasons_frame(True, part_of(progress, 0.25, 0.8), names_problems=False)
        batch = batch_check_of(reading, part_of(progress, 0.8, 0.85))
        _warn(table, sets, batch)
    for warning in warnings:
        notify(warning)
    classes, probabilities = model.domain.class_var.values, reading.guesses.probabilities
    risk_of = classes[_usual_risk(reading)] if risk_of is None else str(risk_of)
    risks, is_decided = probabilities[:, classes.index(risk_of)], sets.determinate
    lines = _lines(reading, sets, why, risk_of, part_of(progress, 0.85, 1))
    titles = get_unique_names([*lines, "Answer"], list(keys), equal_numbers=False)
    named = pd.DataFrame(dict(zip(titles, keys.values(), strict=True)), dtype=object)
    lines = named.join(lines).rename_axis("row").iloc[np.argsort(-risks, kind="stable")]
    decided = lines[is_decided[lines.index]].drop(columns=["What to measure", "Decision"])
    counts = {
        "Rows with this answer": sets.mask[is_decided].sum(axis=0),
        "Undecided rows that may be this": sets.mask[~is_decided].sum(axis=0),
    }
    progress(1)
    return Worklist(
        lines[~is_decided[lines.index]],
        decided.rename(columns={"Possible answers": "Answer"}),
        risk_of,
        _about(model, table, batch, risk_of, int((~is_decided).sum()), "Risk range" in lines),
        tuple(warnings),
        pd.DataFrame(counts, pd.Index(sets.class_var.values, name="Class")).loc[
            list(in_order(classes, sets.order))
        ],
        table,
        tuple(titles),
    )._with_index(index_of(data))


def _check(model: Model, table: Table, risk_of: str | None) -> None:
    classes = classes_of(model).values
    if risk_of is not None and str(risk_of) not in classes:
        raise ValueError(
            f"The model has no class '{risk_of}' to give the risk of. "
            f"Choose one of {quoted(classes)}."
        )
    if not len(table):
        raise ValueError("The data has no rows. Check the filters before it.")
    if len(table) >= MOST_ROWS:
        raise ValueError(
            f"A sheet holds {MOST_ROWS - 1:,} rows, and the data has {len(table):,}. Split it."
        )


def _with_profile(model: Model) -> Model:
    """One of Orange's own models has no profile, but until it is saved it has its training rows."""
    training = getattr(model, "original_data", None)
    if profile_of(model) or not isinstance(training, Table) or offers(model, "predict_set"):
        return model
    checked = copy(model)
    with collect():
        checked.training_profile, checked.original_data = new_profile(model, training), training
    return checked


def _keys(model: Model, table: Table, chosen: str | None) -> dict[str, list[object]]:
    """Return the columns that name a row. Its number is one unless the id tells all rows apart."""
    chosen = name_in(table.domain, chosen)
    check_column(table, "id", chosen or None)
    group = name_in(table.domain, getattr(getattr(model, "assessment", None), "group", None))
    names = [chosen] if chosen is not None else [group, *map(str, naming_columns(table))]
    keys: dict[str, list[object]] = {}
    if name := next((name for name in names if name and name in table.domain), None):
        keys[name] = cells = sheet_cells(table.domain[name], Cells(table))
        if have_lost_digits(cells):
            notify(
                f"The ids in '{name}' lost their last digits when they were read as numbers, so "
                "the row's number is added. Read the column as text from the original file: in "
                f"CSV File Import set its type to Text, or head it 'S#{name}'."
            )
        elif len(set(cells) - {None}) == len(table):
            return keys
    return keys | {get_unique_names(list(keys), "Row"): list(range(1, len(table) + 1))}


def _usual_risk(reading: Reading) -> int:
    """Return the class that the rule guards most, or else the rarest."""
    classes, rule = reading.model.domain.class_var.values, getattr(reading.model, "rule", None)
    rows = reading.innermost.class_rows()
    rows = reading.guesses.probabilities.sum(axis=0) if rows is None else rows
    guarding = rule.guarding(classes, rows) if isinstance(rule, Rule) else np.zeros(len(classes))
    return int(np.lexsort((rows, -guarding, rows == 0))[0])


def _lines(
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
        "Reason": why["sentence"],
        "Main factors": [_factors(*own) for own in sides],
        "What to measure": why["measure_next"],
        "Problems with the data": problems,
        "Decision": "",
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


def _warn(table: Table, sets: SetPrediction, batch: BatchCheck) -> None:
    if shifted := shift_notice(batch):
        notify(shifted)
    if n_flagged := int(sets.approximate.sum()):
        notify(f"In {counted(n_flagged, 'row')} the possible answers may hold an extra class.")
    if n_left_out := len(table.domain.variables + table.domain.metas) - len(value_columns(table)):
        notify(
            f"The sheet of values leaves out the last {counted(n_left_out, 'column')}, for lack of "
            "room. Use fewer rows, or keep the columns that matter with Select Columns."
        )


def _summary(n_undecided: int, n_rows: int, risk_of: str) -> str:
    if not n_undecided:
        return f"The model decides every row ({n_rows:,}), so none is left to decide."
    return (
        f"{n_undecided:,} of {counted(n_rows, 'row')} {'is' if n_undecided == 1 else 'are'} left "
        f"to decide, those most likely to be '{risk_of}' first."
    )


def _about(
    model: Model, table: Table, batch: BatchCheck, risk_of: str, n_undecided: int, has_ranges: bool
) -> tuple[tuple[str, str], ...]:
    rule, assessment = getattr(model, "rule", ""), str(getattr(model, "assessment", ""))
    if assessment and what_shifted(batch):
        assessment = (
            f"It does not apply to these rows, as {what_shifted(batch)} shifted. "
            f"For rows like the training data it was: {assessment}"
        )
    check = batch.headline
    if n_seen := count_training_rows(model, table):
        check += f" The model was trained on {percent(n_seen / len(table), 0)} of these rows."
    calibrated = "calibrated on tested rows" if rule else "not calibrated, so it may be too sure"
    found = {
        "Summary": _summary(n_undecided, len(table), risk_of),
        "Data": table.name if table.name != "untitled" else "",
        "Model": f"{model.name}, which predicts '{model.domain.class_var.name}'.",
        "Aim": f"{str(rule)[:1].upper()}{str(rule)[1:]}." if rule else "",
        "Promise": assessment or _NO_RULE,
        "Check of these rows": check,
        "Risk": f"The model's probability of '{risk_of}'. It is an estimate, and {calibrated}.",
        "Risk range": "What the risk may be once the row's blanks are filled in." * has_ranges,
        "Main factors": "The row's own values that weigh most in the model, the strongest first. "
        "They describe the model, not causes in the world.",
    }
    return tuple((title, text) for title, text in found.items() if text)
