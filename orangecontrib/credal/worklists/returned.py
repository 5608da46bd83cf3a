"""Worklists that have come back: one table of their rows, with the outcomes as its class."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from Orange.data import (
    ContinuousVariable,
    DiscreteVariable,
    Domain,
    StringVariable,
    Table,
    TimeVariable,
    Variable,
)
from Orange.data.util import get_unique_names
from scipy import sparse

from ..core.common.arrays import Bools, Floats
from ..core.common.progress import Progress, never_falling, no_progress, part_of
from ..core.monitoring.rates import is_uneven
from ..data.cases import NO_GROUP
from ..data.cells import Cells
from ..data.matching import name_in
from ..data.matching.conversion import named_values
from ..data.names import loosely, match_names, match_values
from ..data.notices import notify
from ..data.tables import NO_YES, refuse_frame, with_metas
from ..data.words import cell_text, counted, listed, quoted
from ..deciding.outcomes import DELETED, DELETED_DRAWN, DRAWN, WORKLIST, WORKLIST_DATE
from ..export.files import FileName
from .filled import FilledList
from .gathering import merged, read_all
from .record import DECISION, OUTCOME, VALUES
from .stacking import exact_table, one_under_another, under_training
from .values import variable_of
from .words import NOT_READ_ALIKE

MODEL, ANSWER, REVIEWED = "worklist model", "worklist answer", "worklist decision"


def read_worklists(
    paths: FileName | Iterable[FileName],
    *,
    training: Table | None = None,
    drawn_only: bool = False,
    callback: Progress = no_progress,
) -> Table:
    """Return the rows of the worklists at `paths`, with the typed outcomes as its class.

    `paths` are workbooks or folders of them, or one such. The table goes straight into `audit`,
    which finds each list's date and its random sample among the metas.

    With the old `training` table, the result is that table and then the rows with an outcome, to
    train a new model on. `drawn_only` then adds only those that were drawn for checking.
    `callback` is told the share of the work done, and cancels it by raising.

    >>> import openpyxl, tempfile
    >>> from orangecontrib.credal import NCCLearner, save_worklist
    >>> zoo = Table("zoo")
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = f"{folder}/may.xlsx"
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
    lists = merged(read_all(paths, part_of(progress, 0, 0.95)))
    lists.sort(key=lambda filled: (filled.record.date, filled.record.identity))
    _check_models(lists)
    _warn_of_gaps(lists)
    table = one_under_another(
        [_table(filled) for filled in lists], [filled.file_names[0] for filled in lists]
    )
    table.name = "returned worklists"
    answers = [
        np.where(record.is_decided, np.array(record.answer_texts, object)[record.answers], "")[rows]
        for record, rows in ((filled.record, filled.has_values) for filled in lists)
    ]
    progress(1)
    return ReturnedLists(table, pd.DataFrame(map(_overview, lists)), np.concatenate(answers))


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
    empty, only_decided, gone, deleted, unchecked = (list[str]() for _ in range(5))
    for filled in lists:
        name, is_drawn = filled.file_names[0], filled.record.is_drawn
        is_gone, is_open = ~filled.has_values, filled.has_values & ~filled.has_outcome
        if is_gone.all():
            raise ValueError(
                f"'{name}' has no row left on its sheet {VALUES}. Copy the rows back from the list "
                "as it was first saved."
            )
        if is_gone.any():
            n_drawn = (is_gone & is_drawn).sum()
            gone.append(f"{is_gone.sum():,} from '{name}' ({n_drawn:,} drawn for checking)")
        if n_deleted := int((~filled.is_listed & is_open).sum()):
            deleted.append(f"{n_deleted:,} from '{name}'")
        if not filled.outcomes:
            (only_decided if filled.decisions else empty).append(name)
        elif n_open := int((is_drawn & is_open).sum()):
            unchecked.append(f"{n_open:,} of {is_drawn.sum():,} in '{name}'")
    if gone:
        notify(
            f"Rows whose values were deleted are left out: {listed(gone)}. An audit gives no "
            "verdict that they could overturn."
        )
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


def _overview(filled: FilledList) -> dict[str, object]:
    record = filled.record
    return {
        "File": ", ".join(filled.file_names),
        "Date": record.date.isoformat(),
        "Rows": int(filled.has_values.sum()),
        "Outcomes": int(filled.has_outcome.sum()),
        "Drawn": int(record.is_drawn.sum()),
        "Drawn with outcome": int((record.is_drawn & filled.has_outcome).sum()),
        "List": record.identity,
        "Model": record.fingerprint,
    }


def _table(filled: FilledList) -> Table:
    record, rows = filled.record, np.flatnonzero(filled.has_values)
    names = [filled.outcomes[row].name if row in filled.outcomes else "" for row in rows.tolist()]
    new = {loosely(name): name for name in sorted(set(names) - {"", *record.classes})}
    target = DiscreteVariable(record.target, [*record.classes, *new.values()])
    Y = _codes(target, [x if x in record.classes else new.get(loosely(x), "") for x in names])

    findings = [(variable, cells[rows]) for variable, cells in _findings(filled)]
    taken = match_names(list(filled.values), [variable.name for variable, _ in findings])
    roles: dict[str, list[tuple[Variable, np.ndarray]]] = {"feature": [], "meta": [], "weight": []}
    for title, column in record.columns.items():
        if title in filled.values:
            # What the data held under our names makes room.
            name = f"{title} when listed"
            name = get_unique_names(list(filled.values), name) if title in taken else title
            variable = variable_of(name, column, cells := filled.values[title][rows])
            cells = _codes(variable, cells) if variable.is_discrete else cells
            roles["meta" if title in taken else column["role"]].append((variable, cells))
    X, W = (
        np.array([cells for _, cells in roles[role]]).reshape(-1, len(rows)).T
        for role in ("feature", "weight")
    )
    if not (W >= 0).all():
        raise ValueError(
            f"In '{filled.file_names[0]}' some cells of {quoted(record.titles_of('weight'))} are "
            "empty or negative. Type the weights in again."
        )
    bare = exact_table(
        Domain([variable for variable, _ in roles["feature"]], target),
        X=sparse.csr_matrix(X) if record.is_sparse else X,
        Y=Y,
        metas=np.empty((len(rows), 0), dtype=object),
        W=W[:, 0] if W.size else W,
    )
    return with_metas(bare, [*roles["meta"], *findings])


def _codes(variable: DiscreteVariable, names: Iterable[str]) -> Floats:
    places = {value: place for place, value in enumerate(variable.values)}
    return np.array([places.get(name, np.nan) for name in names], dtype=float)


def _findings(filled: FilledList) -> list[tuple[Variable, np.ndarray]]:
    record, zeros = filled.record, np.zeros(filled.record.n_rows)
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
    if (is_gone := ~filled.has_values).any():  # so that an audit allows for them
        counts = {DELETED: is_gone.sum(), DELETED_DRAWN: (is_gone & record.is_drawn).sum()}
        columns += [(ContinuousVariable(name, 0), zeros + n) for name, n in counts.items()]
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
    variable = training.domain[WORKLIST]
    names, codes = named_values(variable, Cells(training).values(variable))
    is_there = np.array([*(name in identities for name in names), False])[codes]
    if is_there.any():
        notify(
            f"The training data already had {counted(is_there.sum(), 'row')} from these lists. "
            "They are replaced by what the lists hold now."
        )
    return training[~is_there]
