"""The rows that a model leaves to a person, the riskiest first, with all that the person needs."""

import datetime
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
from ..core.common.progress import Progress, never_falling, no_progress, part_of
from ..data.frames import index_of
from ..data.grouping import column_name
from ..data.notices import collect, notify
from ..data.tables import NewRows, as_table, with_metas
from ..data.words import cell_text, in_order, quoted
from ..deciding.point_reasons import risk_classes
from ..export.files import MOST_ROWS, FileName, check_untouched, whole_workbook
from ..monitoring.batch import batch_check_of
from ..prediction import prediction_of
from .columns import answer_columns, key_columns
from .record import CHECK, DECISION, OUTCOME, Record
from .recording import record_of
from .sample import drawn_rows, sample_size
from .words import about_list, checking_text, summary_text, warn_about_list
from .writing import Contents, check_path, write_book


@dataclass(frozen=True, eq=False)
class Worklist:
    """The frames are the sheets without their row codes, with a frame's index or row numbers."""

    undecided: pd.DataFrame
    decided: pd.DataFrame
    #: The rows that were drawn at random for follow-up, in the data's order and with no answer.
    to_check: pd.DataFrame
    #: How many those are, and how long it will take them to show a doubled error.
    checking: str
    #: The class whose probability is the risk.
    risk_of: str
    #: Titles and texts on the model and its promise.
    about: tuple[tuple[str, str], ...]
    warnings: tuple[str, ...]
    #: A row per class: how many rows have it as their answer, and as a possible answer.
    by_class: pd.DataFrame
    _record: Record = field(repr=False)
    _data: Table = field(repr=False)
    _variables: dict[str, Variable] = field(repr=False)
    #: The same worklist with row numbers, if this one has a frame's index.
    _numbered: "Worklist | None" = field(default=None, repr=False)

    @property
    def identity(self) -> str:
        """A code that no other list has. It is drawn at random, so it tells nothing of the rows."""
        return self._record.identity

    @property
    def date(self) -> datetime.date:
        return self._record.date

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
        contents = Contents(
            undecided=self.undecided,
            decided=self.decided,
            to_check=self.to_check,
            about=self.about,
            warnings=self.warnings,
            by_class=self.by_class,
            record=self._record,
            data=self._data,
            variables=self._variables,
        )
        with whole_workbook(path, overwrite=overwrite) as draft:
            write_book(contents, draft, callback)

    def to_table(self) -> Table:
        """Return the data's undecided rows in this order, with the findings as meta columns.

        A text that a spreadsheet would take for a formula is quoted, as Save Data writes it as is.
        """
        rows = self._data[(self._numbered or self).undecided.index.to_numpy()]
        findings = self.undecided.drop(columns=[*self._record.keys, DECISION, CHECK, OUTCOME])
        names = get_unique_names(rows.domain, list(findings), equal_numbers=False)
        columns = [
            (ContinuousVariable(name, 3 if cells.dtype == float else 0), cells.to_numpy(float))
            if cells.dtype.kind in "fi"
            else (StringVariable(name), cells.map(str).map(cell_text).to_numpy(object))
            for name, (_, cells) in zip(names, findings.items(), strict=True)
        ]
        return with_metas(rows, columns)

    def __str__(self) -> str:
        return summary_text(len(self.undecided), len(self._data), self.risk_of)

    def __repr__(self) -> str:
        return short_repr(self, str(self))

    def _repr_html_(self) -> str:
        risk = f"Risk of {self.risk_of}"
        shown = self.undecided[[*self._record.keys, "Possible answers", risk, "Reason"]]
        sentences = str(self), self.checking, *self.warnings
        return summary_html("Worklist", sentences, {"To decide": shown}, shares=[risk])

    def _with_index(self, index: pd.Index | None) -> "Worklist":
        if index is None:
            return self
        frames = {name: getattr(self, name) for name in ("undecided", "decided", "to_check")}
        indexed = {name: frame.set_axis(index[frame.index]) for name, frame in frames.items()}
        return replace(self, **indexed, _numbered=self)


def save_worklist(
    model: Model,
    data: NewRows,
    path: FileName,
    *,
    risk_of: str | None = None,
    id_column: str | Variable | None = None,
    check_share: float | None = None,
    date: datetime.date | str | None = None,
    overwrite: bool = False,
    callback: Progress = no_progress,
) -> Worklist:
    """Write the .xlsx workbook of `make_worklist` to `path`, and return what it holds.

    A worklist that nobody has changed is replaced, once the new one is whole. Any other file may
    hold someone's decisions, and raises a `FileExistsError` unless `overwrite` is true. `model`,
    `data`, `risk_of`, `id_column`, `check_share`, `date` and `callback` are as in `make_worklist`.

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
    worklist = make_worklist(
        model,
        data,
        risk_of=risk_of,
        id_column=id_column,
        check_share=check_share,
        date=date,
        callback=part_of(callback, 0, 0.5),
    )
    worklist.save(path, part_of(callback, 0.5, 1), overwrite=overwrite)
    return worklist


def make_worklist(
    model: Model,
    data: NewRows,
    *,
    risk_of: str | None = None,
    id_column: str | Variable | None = None,
    check_share: float | None = None,
    date: datetime.date | str | None = None,
    callback: Progress = no_progress,
) -> Worklist:
    """List the rows of `data` that any `model` leaves undecided, and those that it decides.

    They are sorted by the probability of the class `risk_of`. By default that is the class in the
    model's `wording`, or the one that its rule guards most, or else the rarest in training.
    `id_column` names the rows. By default it is guessed, and "" gives row numbers.

    `check_share` of all rows are drawn at random, to be followed up whatever their answer. By
    default that is 5%, but from 30 to 500 rows. The list's `date`, such as "2026-05-31", is today
    by default. `callback` is told the share of the work done, and cancels it by raising.

    >>> from orangecontrib.credal import NCCLearner
    >>> zoo = Table("zoo")
    >>> make_worklist(NCCLearner()(zoo[::2]), zoo[1::2]).undecided.columns[:4].tolist()
    ['name', 'Possible answers', 'Risk of amphibian', 'Reason']
    """
    table, progress = as_table(data, model), never_falling(callback)
    _check(model, table, risk_of)
    date, n_drawn = _day(date), sample_size(len(table), check_share)
    with collect() as warnings:
        keys = key_columns(model, table, column_name("id_column", id_column))
        reading = read(_with_profile(model), table).warned()
        sets = prediction_of(reading, progress=part_of(progress, 0, 0.25))
        # The problems have a column of their own.
        why = reading.reasons_frame(True, part_of(progress, 0.25, 0.8), names_problems=False)
        batch = batch_check_of(reading, part_of(progress, 0.8, 0.85))
        risk_of = risk_classes(reading)[0] if risk_of is None else str(risk_of)
        lines = answer_columns(reading, sets, why, risk_of, part_of(progress, 0.85, 1))
        is_drawn = drawn_rows(len(table), n_drawn, date)
        lines = lines.assign(**{DECISION: "", CHECK: np.where(is_drawn, "yes", ""), OUTCOME: ""})
        record, variables = record_of(reading, sets, lines, list(keys), date)
        n_columns = len(table.domain.variables + table.domain.metas)
        warn_about_list(record, sets, batch, n_left_out=n_columns - len(variables))
    for warning in warnings:
        notify(warning)
    titles, is_decided = record.keys, record.is_decided
    named = pd.DataFrame(dict(zip(titles, keys.values(), strict=True)), dtype=object)
    lines = named.join(lines).rename_axis("row")
    to_check = lines.loc[is_drawn, [*titles, OUTCOME]]
    lines = lines.iloc[np.argsort(-lines[record.risk_title].to_numpy(), kind="stable")]
    decided = lines[is_decided[lines.index]].drop(columns=["What to measure", DECISION])
    counts = {
        "Rows with this answer": sets.mask[is_decided].sum(axis=0),
        "Undecided rows that may be this": sets.mask[~is_decided].sum(axis=0),
    }
    by_class = pd.DataFrame(counts, pd.Index(sets.class_var.values, name="Class"))
    checking = checking_text(model, n_drawn, len(table))
    progress(1)
    return Worklist(
        undecided=lines[~is_decided[lines.index]],
        decided=decided.rename(columns={"Possible answers": "Answer"}),
        to_check=to_check,
        checking=checking,
        risk_of=risk_of,
        about=about_list(model, table, record, batch, risk_of, checking),
        warnings=tuple(warnings),
        by_class=by_class.loc[list(in_order(record.classes, sets.order))],
        _record=record,
        _data=table,
        _variables=variables,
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


def _day(date: datetime.date | str | None) -> datetime.date:
    try:
        return datetime.datetime.fromisoformat(str(date or datetime.date.today())).date()
    except ValueError:
        raise ValueError(f"date must be a day such as '2026-05-31', not {date!r}.") from None


def _with_profile(model: Model) -> Model:
    """One of Orange's own models has no profile, but until it is saved it has its training rows."""
    training = getattr(model, "original_data", None)
    if profile_of(model) or not isinstance(training, Table) or offers(model, "predict_set"):
        return model
    checked = copy(model)
    with collect():
        checked.training_profile, checked.original_data = new_profile(model, training), training
    return checked
