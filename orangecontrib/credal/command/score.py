"""Scores a file of new rows, and writes the answers whole or not at all."""

import csv
import os
import pickle
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from Orange.base import Model
from Orange.data import Table
from Orange.data.util import get_unique_names

from ..base.any_model import classes_of, has_whole_points, inputs_of, training_domain
from ..base.model import read
from ..base.reading import Reading
from ..core.common.arrays import blocks
from ..core.common.progress import Progress, no_progress, part_of
from ..data.matching.planner import Plan
from ..data.matching.remarks import Remark
from ..data.matching.steps import Gaps
from ..data.notices import notify
from ..data.words import cell_text, counted, quoted
from ..deciding.model import DecisionModel
from ..deciding.point_reasons import REASON_TITLES, total_columns
from ..export.files import whole_file
from ..export.loading import load_model
from ..monitoring.batch import batch_check_of, shift_notice
from ..prediction import SetPrediction
from .batch_file import read_batch

_PICKLES = (".pkcls", ".pkl", ".pickle")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_DECIMALS = 8


class Scored(NamedTuple):
    n_rows: int
    #: The share of the rows that have one class.
    decided: float
    is_shifted: bool


def score(
    model_path: Path,
    data_path: Path,
    output: Path,
    id_names: Sequence[str] | None = None,
    progress: Progress = no_progress,
) -> Scored:
    _check_paths([model_path, data_path], output)
    with whole_file(output) as draft:  # a folder that cannot take it fails before the long work
        progress(0)
        model = _loaded(model_path)
        table, ids = read_batch(data_path, model, id_names, part_of(progress, 0, 0.4))
        _check_columns(model, table, data_path)
        reading = read(model, table).warned()
        columns = answer_columns(reading, part_of(progress, 0.4, 0.6))
        batch = batch_check_of(reading, part_of(progress, 0.6, 0.7))
        if notice := shift_notice(batch) if batch.checked else batch.headline:
            notify(notice)
        keys = {name: _kept_as_text(name, texts) for name, texts in ids.items()}
        keys = keys or {"row": np.arange(1, len(table) + 1)}
        titles = get_unique_names(list(columns), list(map(cell_text, keys)), equal_numbers=False)
        answers = pd.DataFrame(dict(zip(titles, keys.values(), strict=True)) | columns, copy=False)
        _write(answers, draft, part_of(progress, 0.7, 1))
    return Scored(len(table), batch.decided, is_shifted=bool(shift_notice(batch)))


def answer_columns(reading: Reading, progress: Progress) -> dict[str, np.ndarray]:
    """Return the file's columns after the ids, by title. They are those of the exported query."""
    class_var, probabilities = reading.model.domain.class_var, reading.guesses.probabilities
    mask, approximate = reading.sets(progress)
    columns = {"answer": SetPrediction(mask, class_var, approximate).texts()}
    _note_answers(columns["answer"], n_approximate=int(approximate.sum()))
    for c, name in enumerate(class_var.values):
        columns[f"P({name})"] = probabilities[:, c]
    # Every night's file has the same columns, whether or not it has blanks.
    if reading.doubts_blanks or isinstance(reading.model, DecisionModel):
        span = reading.span(no_progress)
        least, most = (probabilities, probabilities) if span is None else (span.least, span.most)
        for c, name in enumerate(class_var.values):
            columns[f"least P({name})"], columns[f"greatest P({name})"] = least[:, c], most[:, c]
    if has_whole_points(reading.model):
        columns |= total_columns(reading, {}, no_progress)
        for title in REASON_TITLES:
            codes, reasons = pd.factorize(columns[title])
            columns[title] = np.array([*map(cell_text, reasons)], dtype=object)[codes]
    columns["problems"] = np.full(len(mask), "", dtype=object)
    for row in np.flatnonzero(reading.unfamiliar.rows).tolist():
        columns["problems"][row] = cell_text(reading.unfamiliar.text(row))
    return columns


def _check_paths(inputs: Sequence[Path], output: Path) -> None:
    for path in inputs:
        if not path.is_file():
            raise ValueError(f"There is no file '{path}'.")
        if not os.access(path, os.R_OK):
            raise ValueError(f"This user may not read '{path}'.")
        if output.exists() and output.samefile(path):
            raise ValueError(f"The answers would replace '{path.name}'. Give -o another name.")
    if output.suffix.lower() != ".csv" or output.is_dir():
        raise ValueError(
            f"The answers are a CSV file, so '{output}' must name one, ending in .csv."
        )


def _loaded(path: Path) -> Model:
    """A pickle runs code, so only a file that is named as one is opened as one."""
    if path.suffix.lower() == ".json":
        return load_model(path)
    if path.suffix.lower() not in _PICKLES:
        raise ValueError(
            f"'{path.name}' is not named as a model. Give the model first, as an exported .json "
            "or a .pkcls of Save Model, and then the data."
        )
    try:
        with path.open("rb") as file:
            model = pickle.load(file)
    except Exception as error:  # a damaged pickle may raise anything
        raise ValueError(f"'{path.name}' cannot be opened as a model ({error}).") from error
    if not isinstance(model, Model):
        raise ValueError(f"'{path.name}' holds a {type(model).__name__}, and no Orange model.")
    classes_of(model)
    return model


def _check_columns(model: Model, table: Table, path: Path) -> None:
    """Nobody reads a warning at night, so a column that the model uses must be there."""
    plan = Plan(table.domain, training_domain(model))
    steps = plan.leaves(inputs_of(model))
    gaps = (step for step in steps if isinstance(step, Gaps) and step.remark is Remark.ABSENT)
    if absent := dict.fromkeys(step.wanted.name for step in gaps):
        raise ValueError(
            f"'{path.name}' lacks {quoted(absent)}, which the model uses. Check the header. If a "
            "column's values are unknown, add it with empty cells."
        )


def _is_formula(text: str) -> bool:
    return text.startswith(_FORMULA_STARTS) and cell_text(text) != text


def _kept_as_text(name: str, ids: np.ndarray) -> np.ndarray:
    if not (rows := [row for row, text in enumerate(ids) if _is_formula(text)]):
        return ids
    notify(
        f"A spreadsheet would run {counted(len(rows), 'id')} of '{name}' as a formula, so such an "
        f"id is written within quotes, like {cell_text(ids[rows[0]])}."
    )
    ids = ids.copy()
    ids[rows] = [cell_text(text) for text in ids[rows]]
    return ids


def _note_answers(answers: np.ndarray, n_approximate: int) -> None:
    """Programs compare an answer with the names of the classes, so it is never changed."""
    if formulas := list(filter(_is_formula, pd.unique(answers))):
        notify(
            f"A spreadsheet would take the answers {quoted(formulas, 3)} for formulas. Import that "
            "column as text, or rename the classes."
        )
    if n_approximate:
        notify(f"In {counted(n_approximate, 'row')} the answer may hold an extra class.")


def _write(answers: pd.DataFrame, path: Path, progress: Progress) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(answers.columns)
        for block in blocks(len(answers), answers.shape[1], progress, most=20_000):
            part = answers.iloc[block].round(_DECIMALS)
            writer.writerows(zip(*(cells.tolist() for _, cells in part.items()), strict=True))
