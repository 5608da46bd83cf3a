"""Worklists that have come back: one table of their rows, with the outcomes as its class."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from Orange.data import DiscreteVariable, Domain, StringVariable, Table, TimeVariable, Variable
from Orange.data.util import get_unique_names

from ..core.common.arrays import Bools
from ..core.common.progress import Progress, never_falling, no_progress, nth_part, part_of
from ..core.monitoring.rates import is_uneven
from ..data.cases import NO_GROUP
from ..data.cells import Cells
from ..data.matching import name_in
from ..data.matching.conversion import is_known, named_values
from ..data.names import loosely, match_values
from ..data.notices import notify
from ..data.tables import NO_YES, refuse_frame, with_metas
from ..data.words import cell_text, counted, listed, quoted
from ..deciding.outcomes import DRAWN, WORKLIST, WORKLIST_DATE
from ..export.files import FileName
from .filled import ConflictError, FilledList, read_filled
from .opening import OTHER_SPREADSHEETS, WORKBOOKS, NoWorklistError
from .record import DECISION, OUTCOME, exact_table
from .stacking import one_under_another, under_training
from .words import NOT_READ_ALIKE

MODEL, ANSWER, REVIEWED = "worklist model", "worklist answer", "worklist decision"
#: How Excel's and LibreOffice's lock files start, and the companions that macOS leaves.
_HELPER_FILES = "~$", ".~lock.", "._"


def read_worklists(
    paths: FileName | Iterable[FileName],
    *,
    training: Table | None = None,
    drawn_only: bool = False,
    callback: Progress = no_progress,
) -> Table:
    """Return every row of the worklists at `paths`, with the typed outcomes as its class.

    `paths` are workbooks or folders of them, or one such. The table goes straight into `audit`,
    which finds each list's date and its random sample among the metas.

    With the old `training` table, the result is that table and then the rows with an outcome, to
    train a new model on. `drawn_only` then adds only those that were drawn for checking.
    `callback` is told the share of the work done, and cancels it by raising.

    >>> import openpyxl, tempfile
    >>> from orangecontrib.credal import NCCLearner, save_worklist
    >>> zoo = Table("zoo")
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = Path(folder, "may.xlsx")
    ...     _ = save_worklist(NCCLearner()(zoo[::2]), zoo[1::2], path, check_share=0.02)
    ...     book = openpyxl.load_workbook(path)
    ...     book["To check"]["B2"] = "Mammal"
    ...     book.save(path)
    ...     rows = read_worklists(folder)
    >>> len(rows), [row.get_class().value for row in rows if row["drawn for checking"] == "yes"]
    (50, ['mammal'])
    """
    refuse_frame(training)
    if drawn_only and training is None:
        raise ValueError(
            "drawn_only chooses the rows that are added to training. Pass that table too. An "
            "audit finds the drawn rows by itself."
        )
    returned = returned_lists(paths, callback)
    return returned.table if training is None else returned.added_to(training, drawn_only)


@dataclass(frozen=True, eq=False)
class ReturnedLists:
    table: Table
    #: A row per list, oldest first.
    overview: pd.DataFrame
    #: For each row of the table: the model's one answer, or "" if it left the row undecided.
    answers: np.ndarray

    def __str__(self) -> str:
        total = self.overview[["Rows", "Outcomes", "Drawn", "Drawn with outcome"]].sum()
        return (
            f"{counted(len(self.overview), 'worklist')} with {counted(total['Rows'], 'row')} and "
            f"{counted(total['Outcomes'], 'outcome')}. Of the {total['Drawn']:,} drawn for "
            f"checking, {total['Drawn with outcome']:,} have theirs."
        )

    def added_to(self, training: Table, drawn_only: bool) -> Table:
        table = self.table
        _check_target(training, table.domain.class_var)
        is_drawn = table.get_column(DRAWN) == 1
        is_added = ~np.isnan(table.Y) & (is_drawn | (not drawn_only))
        if not is_added.any():
            notify("The lists have no outcome to add, so the training data is as it was.")
            return training
        lists = table.get_column(WORKLIST)
        is_back = np.isin(lists, lists[is_added]) & (is_drawn | (not drawn_only))
        self._warn_if_chosen(is_added, is_back, drawn_only)
        both = under_training(
            _without_lists(training, table.domain[WORKLIST].values), table[is_added], [WORKLIST]
        )
        both.name = f"{training.name} and returned worklists"
        return both

    def _warn_if_chosen(self, is_added: Bools, is_back: Bools, drawn_only: bool) -> None:
        kinds, answers = pd.factorize(self.answers[is_back])
        if not is_uneven(is_added[is_back], kinds):
            return
        added, rows = np.bincount(kinds, is_added[is_back]).astype(int), np.bincount(kinds)
        names = [f"answered '{answer}'" if answer else "left undecided" for answer in answers]
        parts = (f"{added[k]:,} of the {rows[k]:,} {names[k]}" for k in np.argsort(added / rows))
        cure = (
            "Follow up every row that was drawn for checking."
            if drawn_only
            else "Add only the rows that were drawn for checking (drawn_only=True), or set the "
            "new rule on later lists."
        )
        notify(
            "The new outcomes were chosen by the answer, so a rule that is trained on them may not "
            f"keep its promise. The rows added are {listed(parts, 4)}. {cure}"
        )


def returned_lists(paths: FileName | Iterable[FileName], callback: Progress) -> ReturnedLists:
    progress = never_falling(callback)
    lists = _merged(_read_all(paths, part_of(progress, 0, 0.95)))
    lists.sort(key=lambda filled: (filled.record.date, filled.record.identity))
    _check_models(lists)
    _warn_of_gaps(lists)
    table = one_under_another(
        [_table(filled) for filled in lists], [filled.file_names[0] for filled in lists]
    )
    table.name = "returned worklists"
    answers = [
        np.where(record.is_decided, np.array(record.answer_texts, dtype=object)[record.answers], "")
        for record in (filled.record for filled in lists)
    ]
    progress(1)
    return ReturnedLists(table, pd.DataFrame(map(_overview, lists)), np.concatenate(answers))


def _read_all(paths: FileName | Iterable[FileName], progress: Progress) -> list[FilledList]:
    chosen = [Path(paths)] if isinstance(paths, str | os.PathLike) else list(map(Path, paths))
    files, lists, skipped = _files(chosen), [], []
    for place, path in enumerate(files):
        progress(place / len(files))
        try:
            lists.append(read_filled(path, nth_part(progress, place, len(files))))
        except ConflictError:
            raise
        except ValueError as error:
            if not isinstance(error, NoWorklistError) or path in chosen:
                raise ValueError(f"'{path.name}' cannot be read. {error}") from error
            skipped.append(f"'{path.name}' was skipped. {error}")
        except OSError as error:
            raise type(error)(
                f"'{path.name}' could not be opened: {error.strerror}. Close it if another "
                "program has it open."
            ) from error
    if not lists:
        where = f" in {quoted(path.name for path in chosen)}" * bool(chosen)
        cure = skipped[0] if skipped else "Choose the .xlsx workbooks, or the folder right above."
        raise ValueError(f"There is no worklist to read{where}. {cure}")
    for message in skipped:
        notify(message)
    return lists


def _files(chosen: Sequence[Path]) -> list[Path]:
    files: dict[Path, Path] = {}
    for path in chosen:
        if not path.exists():
            raise FileNotFoundError(f"There is no file or folder '{path}'. Choose it again.")
        for file in _spreadsheets_in(path) if path.is_dir() else [path]:
            if not file.name.startswith(_HELPER_FILES):
                files.setdefault(file.resolve(), file)
    return list(files.values())


def _spreadsheets_in(folder: Path) -> list[Path]:
    """A CSV file counts only if it has a workbook's name, as a sheet that was saved alone does."""
    files = sorted(path for path in folder.iterdir() if path.is_file())
    stems = {path.stem for path in files if path.suffix.lower() in WORKBOOKS}
    return [
        path
        for path in files
        if path.suffix.lower() in WORKBOOKS + OTHER_SPREADSHEETS
        or (path.suffix.lower() == ".csv" and path.stem in stems)
    ]


def _merged(lists: Sequence[FilledList]) -> list[FilledList]:
    """Count the same rows once. The list that was filled in furthest gives the date and sample."""
    by_batch: dict[tuple[str, str], list[FilledList]] = {}
    for filled in sorted(lists, key=lambda filled: -len(filled.outcomes)):
        by_batch.setdefault((filled.record.batch, filled.record.target), []).append(filled)
    for first, *copies in by_batch.values():
        for copy in copies:
            for row, outcome in copy.outcomes.items():
                first.add_outcome(row, outcome)
            for row, decision in copy.decisions.items():
                if loosely(first.decisions.setdefault(row, decision)) != loosely(decision):
                    first.decisions[row] += f" / {decision}"
            first.is_listed |= copy.is_listed
            first.file_names += copy.file_names
        if any(copy.record.identity != first.record.identity for copy in copies):
            notify(
                f"{quoted(first.file_names)} are different lists of the very same rows. Those "
                "count once, with the outcomes from all, and with the date and the sample of "
                f"'{first.file_names[0]}'."
            )
        elif copies:
            notify(
                f"{quoted(first.file_names)} are copies of one list. Its rows count once, with the "
                "outcomes from all."
            )
    return [first for first, *_ in by_batch.values()]


def _check_models(lists: Sequence[FilledList]) -> None:
    first, by_model = lists[0], dict[str, list[str]]()
    for filled in lists:
        record = filled.record
        by_model.setdefault(record.fingerprint, []).append(filled.file_names[0])
        has_same_name = loosely(record.target) == loosely(first.record.target)
        if not has_same_name or not match_values(record.classes, first.record.classes):
            one, other = (
                f"'{x.file_names[0]}' is about '{x.record.target}' ({quoted(x.record.classes, 3)})"
                for x in (first, filled)
            )
            raise ValueError(
                f"The lists come from models with different outcomes. {one}, and {other}. Read "
                "each model's lists by themselves."
            )
    if len(by_model) > 1:
        models = listed(f"{code} made {quoted(names, 2)}" for code, names in by_model.items())
        notify(
            f"The lists come from {len(by_model)} models: {models}. An audit tests the model that "
            f"it is given on all rows. To keep one model's lists, select rows by '{MODEL}'."
        )
    if unlike := [filled.file_names[0] for filled in lists if not filled.record.is_read_alike]:
        notify(f"In {quoted(unlike)}: {NOT_READ_ALIKE}")


def _warn_of_gaps(lists: Sequence[FilledList]) -> None:
    empty, only_decided, deleted, unchecked = (list[str]() for _ in range(4))
    for filled in lists:
        name, is_drawn = filled.file_names[0], filled.record.is_drawn
        is_open = ~_has_outcome(filled)
        if n_deleted := int((~filled.is_listed & is_open).sum()):
            deleted.append(f"{n_deleted:,} from '{name}'")
        if not filled.outcomes:
            (only_decided if filled.decisions else empty).append(name)
        elif n_open := int((is_drawn & is_open).sum()):
            unchecked.append(f"{n_open:,} of {is_drawn.sum():,} in '{name}'")
    if only_decided:
        notify(
            f"There are decisions but no outcomes in {quoted(only_decided)}. A {DECISION} is what "
            f"the reviewer chose, and tests nothing. Type under {OUTCOME} what each case turned "
            "out to be."
        )
    if empty:
        notify(f"There is no outcome yet in {quoted(empty)}. Type them in the column {OUTCOME}.")
    if deleted:
        notify(
            f"Rows with no outcome were deleted: {listed(deleted)}. They are in the table all the "
            "same, so that an audit sees which outcomes are missing."
        )
    if unchecked:
        notify(
            f"Some rows that were drawn for checking have no outcome: {listed(unchecked)}. Follow "
            "them up, as the sample is fair only if it is whole."
        )


def _has_outcome(filled: FilledList) -> Bools:
    return np.isin(np.arange(len(filled.record.data)), list(filled.outcomes))


def _overview(filled: FilledList) -> dict[str, object]:
    record = filled.record
    return {
        "File": ", ".join(filled.file_names),
        "Date": record.date.isoformat(),
        "Rows": len(record.data),
        "Outcomes": len(filled.outcomes),
        "Drawn": int(record.is_drawn.sum()),
        "Drawn with outcome": int((record.is_drawn & _has_outcome(filled)).sum()),
        "List": record.identity,
        "Model": record.fingerprint,
    }


def _table(filled: FilledList) -> Table:
    record, data = filled.record, filled.record.data
    typed = dict.fromkeys(outcome.name for outcome in filled.outcomes.values())
    new = {loosely(name): name for name in sorted(typed) if name not in record.classes}
    classes = [*record.classes, *new.values()]
    codes = {name: classes.index(name if name in classes else new[loosely(name)]) for name in typed}
    Y = np.full(len(data), np.nan)
    for row, outcome in filled.outcomes.items():
        Y[row] = codes[outcome.name]

    # What the data held under our names is not what was typed, and makes room.
    findings, cells, earlier = _findings(filled), Cells(data), []
    wanted = [record.target, *(variable.name for variable, _ in findings)]
    taken = {name_in(data.domain, name) for name in wanted}
    for variable in data.domain.attributes + data.domain.metas:
        if variable.name in taken and is_known(variable, cells.raw(variable)).any():
            name = get_unique_names(data.domain, f"{variable.name} when listed")
            earlier.append((variable.copy(name=name), cells.raw(variable)))
    kept = [j for j, v in enumerate(data.domain.attributes) if v.name not in taken]
    metas = [(v, cells.raw(v)) for v in data.domain.metas if v.name not in taken]
    bare = exact_table(
        Domain([data.domain[j] for j in kept], DiscreteVariable(record.target, classes)),
        X=data.X[:, kept],
        Y=Y,
        metas=np.empty((len(data), 0), dtype=object),
        W=data.W,
    )
    return with_metas(bare, [*metas, *earlier, *findings])


def _findings(filled: FilledList) -> list[tuple[Variable, np.ndarray]]:
    record, zeros = filled.record, np.zeros(len(filled.record.data))
    seconds = np.datetime64(record.date, "s").astype(float)
    decisions = [cell_text(filled.decisions.get(row, "")) for row in range(len(zeros))]
    answers = [cell_text(text) for text in record.answer_texts]
    columns = [
        (DiscreteVariable(WORKLIST, [record.identity]), zeros),
        (TimeVariable(WORKLIST_DATE, have_date=1), zeros + seconds),
        (DiscreteVariable(DRAWN, NO_YES), zeros + record.is_drawn),
        (DiscreteVariable(MODEL, [record.fingerprint]), zeros),
        (DiscreteVariable(ANSWER, answers), zeros + record.answers),
        (StringVariable(REVIEWED), np.array(decisions, dtype=object)),
    ]
    for variable, _ in columns:
        variable.attributes[NO_GROUP] = True
    return columns


def _check_target(training: Table, outcome: DiscreteVariable) -> None:
    target = training.domain.class_var
    if (
        target is None
        or not target.is_discrete
        or name_in(Domain([], outcome), target.name) != (outcome.name)
    ):
        raise ValueError(
            f"The training data's target must be the category '{outcome.name}', as on the lists. "
            "Set it in Select Columns, or use the table that the model was trained on."
        )
    if not match_values(outcome.values, target.values):
        raise ValueError(
            f"The training data's classes ({quoted(target.values)}) are not those of the lists "
            f"({quoted(outcome.values)}). Rename them with Edit Domain."
        )


def _without_lists(training: Table, identities: Sequence[str]) -> Table:
    """Last month's result may be this month's training data, and then holds some lists already."""
    if WORKLIST not in training.domain:
        return training
    variable, cells = training.domain[WORKLIST], Cells(training)
    names, codes = named_values(
        variable, cells.raw(variable) if variable.is_string else cells.numbers(variable)
    )
    is_there = np.array([*(name in identities for name in names), False])[codes]
    if is_there.any():
        notify(
            f"The training data already had {counted(is_there.sum(), 'row')} from these lists. "
            "They are replaced by what the lists hold now."
        )
    return training[~is_there]
