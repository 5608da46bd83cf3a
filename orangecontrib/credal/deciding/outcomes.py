"""New rows with the classes that they turned out to have, and which of them make a fair test."""

from typing import NamedTuple

import numpy as np
from Orange.base import Model
from Orange.data import Table

from ..base.any_model import classes_of, profile_of
from ..base.model import read
from ..base.reading import Reading
from ..core.common.arrays import Bools, Floats, Ints
from ..core.common.progress import Progress
from ..core.monitoring.answers import (
    AnswerSummary,
    absent_answers,
    answer_kinds,
    answer_shift,
    rows_worth,
)
from ..core.monitoring.clusters import Clusters
from ..core.monitoring.rates import is_uneven
from ..data.classes import true_classes, with_outcomes
from ..data.grouping import distinct_values, related_rows
from ..data.names import as_number, as_truth, loosely, match_names
from ..data.profile_rows import counting_weights
from ..data.tables import NO_YES, NewRows, as_table
from ..data.targets import weights_or_ones
from ..data.words import counted, listed, percent
from ..explain.overlap import count_training_rows
from .expectation import expectation_of

#: The columns of returned worklists: "yes" for the rows of the random sample, and each list's date.
DRAWN, WORKLIST_DATE = "drawn for checking", "worklist date"
#: Each list's identity, as lists of one day may have drawn different shares.
WORKLIST = "worklist"
#: How many rows were deleted from a row's list, and how many of those were drawn. Often absent.
DELETED, DELETED_DRAWN = "worklist rows deleted", "worklist drawn rows deleted"
#: With outcomes for this share of the other rows too, all rows say more than the sample.
_NEARLY_ALL = 0.9
#: A kind of answer with no outcome counts as chosen if this many were to be expected.
_NONE_KNOWN = 5
#: Where features are coarse, up to this share of new rows equal a training row.
_BY_CHANCE = 0.25


class NoOutcomesError(ValueError):
    """No row of the table has a known class."""


class Outcomes(NamedTuple):
    """Each array has an entry per row of the reading. Classes are those of its `class_var`."""

    reading: Reading
    sets: Bools
    #: The rows that stand for all: the random sample if `is_sample`, or else any with a weight.
    is_counted: Bools
    is_sample: bool
    #: The true class of a counted row, or else -1.
    truth: Ints
    #: What makes up for lists that drew different shares of their rows. It is 1 on average.
    list_weights: Floats
    #: Outcomes are known more often for some kinds of answer than for others.
    is_uneven: bool
    #: The kinds of answer that the table plainly lacks, each with the share that was expected.
    absent: dict[int, float]
    #: The share of the rows with an outcome that the base learned from; or the rule too.
    learned: float
    seen: float
    #: Each row's worklist, and per list the deleted rows that would have been counted.
    lists: Ints
    deleted: Floats

    @property
    def are_chosen(self) -> bool:
        return self.is_uneven or bool(self.absent)

    @property
    def fair_rows(self) -> Ints:
        """The rows on which any figure may be judged. There are none if the outcomes are chosen."""
        return np.flatnonzero((self.truth >= 0) & (not self.are_chosen))

    @property
    def kinds(self) -> Ints:
        return answer_kinds(self.sets)

    def kind_names(self) -> list[str]:
        return [*(f"answered '{name}'" for name in self.reading.class_var.values), "left undecided"]

    def known_by_kind(self) -> tuple[Ints, Ints]:
        """Return, per kind of answer, the rows with an outcome and all counted rows."""
        kinds, size = self.kinds, self.sets.shape[1] + 1
        known, rows = (
            np.bincount(kinds[x], None, size) for x in (self.truth >= 0, self.is_counted)
        )
        return known, rows

    def may_be_thinned(self, clusters: Clusters) -> bool:
        """Dropping some of an answer's rows looks just like drift. Only the user can tell which.

        The `clusters` are those of the counted rows.
        """
        reading, rows = self.reading, np.flatnonzero(self.is_counted)
        expectation = expectation_of(reading.model)
        if expectation is None or self.are_chosen or (self.truth[rows] < 0).any():
            return False
        sets, risks = reading.sets()[0][rows], reading.guesses.probabilities[rows]
        weights = counting_weights(reading.table)[rows]
        summary = AnswerSummary.of(sets, risks, weights, rows_worth(sets, risks, weights, clusters))
        return bool(answer_shift(expectation.answers, summary, 1).answers.any())


def read_with_outcomes(model: Model, data: NewRows) -> Reading:
    return read(model, with_outcomes(classes_of(model), as_table(data, model)))


def outcomes_of(reading: Reading, progress: Progress) -> Outcomes:
    model, table = reading.model, reading.table
    sets, has_weight = reading.for_user(reading.sets(progress)[0]), weights_or_ones(table) > 0
    truth = np.where(has_weight, true_classes(reading.class_var, table), -1)
    if not (truth >= 0).any():
        raise NoOutcomesError(
            f"No row has a known outcome. Add the column '{reading.class_var.name}' with the "
            "classes that the rows turned out to have."
        )
    kinds, lists = answer_kinds(sets), _lists(table)
    sample = _sample(table, truth >= 0, kinds, lists)
    is_counted = has_weight if sample is None else has_weight & sample
    truth = np.where(is_counted, truth, -1)
    # A list with no outcome at all is still out, which says nothing of its answers.
    is_counted &= np.isin(lists, lists[truth >= 0])
    known = table if (truth >= 0).all() else table[truth >= 0]
    learned, seen = _shares_seen(model, known)
    return Outcomes(
        reading=reading,
        sets=sets,
        is_counted=is_counted,
        is_sample=sample is not None,
        truth=truth,
        list_weights=np.ones(len(table)) if sample is None else _list_weights(is_counted, lists),
        is_uneven=_is_uneven(truth[is_counted] >= 0, kinds[is_counted]),
        absent=_absent(reading, kinds, is_counted),
        learned=learned,
        seen=seen,
        lists=lists,
        deleted=_deleted(table, DELETED if sample is None else DELETED_DRAWN, lists),
    )


def worklist_column(table: Table, name: str) -> str | None:
    """Return the table's own spelling of a column of returned worklists, if it has values there."""
    columns = [v.name for v in table.domain.metas + table.domain.attributes]
    column = match_names([name], columns).get(name)
    return column if column and len(distinct_values(table, column)[1]) else None


def _lists(table: Table) -> Ints:
    column = worklist_column(table, WORKLIST) or worklist_column(table, WORKLIST_DATE)
    return distinct_values(table, column)[0] + 1 if column else np.zeros(len(table), dtype=int)


def _deleted(table: Table, name: str, lists: Ints) -> Floats:
    counts = np.zeros(lists.max() + 1)
    if column := worklist_column(table, name):
        codes, values = distinct_values(table, column)
        numbers = [float(as_number(str(value)) or 0) for value in values]
        np.fmax.at(counts, lists, np.array([*numbers, 0])[codes])
    return counts


def _sample(table: Table, is_known: Bools, kinds: Ints, lists: Ints) -> Bools | None:
    """Return the rows that were drawn at random, unless there are none, or no need for them."""
    if (column := worklist_column(table, DRAWN)) is None:
        return None
    codes, values = distinct_values(table, column)
    says_yes = [loosely(str(x)) == NO_YES[1] or as_truth(str(x)) == 1 for x in values]
    is_drawn = np.array([*says_yes, False])[codes]
    if not (is_drawn & is_known).any():
        return None
    # A table that was cut down to its rows with outcomes has them all too, but not evenly drawn.
    is_back = np.isin(lists, lists[is_known])
    others = is_known[is_back & ~is_drawn]
    has_all = len(others) and others.mean() >= _NEARLY_ALL
    return None if has_all and not is_uneven(is_drawn[is_back], kinds[is_back]) else is_drawn


def _list_weights(is_drawn: Bools, lists: Ints) -> Floats:
    is_sampled = np.isin(lists, lists[is_drawn])
    if not is_uneven(is_drawn[is_sampled], lists[is_sampled]):
        return np.ones(len(lists))
    weights = (np.bincount(lists) / np.bincount(lists, is_drawn).clip(1))[lists]
    return np.asarray(weights / weights[is_drawn].mean())


def _is_uneven(is_known: Bools, kinds: Ints) -> bool:
    expected = np.bincount(kinds) * is_known.mean()
    is_lacking = (np.bincount(kinds, is_known) == 0) & (expected >= _NONE_KNOWN)
    return bool(is_lacking.any()) or is_uneven(is_known, kinds)


def _absent(reading: Reading, kinds: Ints, is_counted: Bools) -> dict[int, float]:
    """Unfamiliar rows count only as undecided, since they explain why nothing is decided."""
    model = reading.model
    rows = is_counted & ~reading.unfamiliar.rows
    if (expectation := expectation_of(model)) is None or not rows.any():
        return {}
    shown = reading.class_var.values
    places = [*map(shown.index, model.domain.class_var.values), len(shown)]
    weights = weights_or_ones(reading.table)[rows]
    shares = np.bincount(kinds[rows], weights / weights.sum(), len(shown) + 1)[places].astype(float)
    shares[-1] = max(shares[-1], np.mean(kinds[is_counted] == len(shown)))
    if not absent_answers(expectation.answers, shares, rows.sum()).any():
        return {}
    # Many visits of a few patients may well lack an answer.
    cases = related_rows(reading.table[rows], model.assessment.group or False).labels
    is_absent = absent_answers(expectation.answers, shares, cases.max() + 1)
    return {places[k]: float(expectation.answers.shares[k]) for k in np.flatnonzero(is_absent)}


def _shares_seen(model: Model, rows: Table) -> tuple[float, float]:
    """A model in memory knows its rows' ids. A loaded one can only recognise many rows at once."""
    if share := count_training_rows(model, rows) / len(rows):
        return share, share
    profile = profile_of(model)
    learned, seen = profile.shares_seen(rows) if profile else (0, 0)
    return learned if learned > _BY_CHANCE else 0, seen


def on_thinned(finding: str) -> str:
    return (
        f"The answers' shares are not those expected, so {finding} stands only if no row was left "
        "out for having no outcome. Put any such rows back, and try again."
    )


def on_seen(share: float) -> str:
    which = "These are" if share == 1 else f"About {percent(share, 0)} of these are"
    return f"{which} training rows, which the model has seen."


def on_deleted(outcomes: Outcomes) -> str:
    rows = counted(int(outcomes.deleted.sum()), "drawn row" if outcomes.is_sample else "row")
    return f"The worklists have lost {rows}, whose values were deleted."


def on_chosen(outcomes: Outcomes) -> str:
    """Say how the outcomes were chosen by the answers."""
    names, (known, rows) = outcomes.kind_names(), outcomes.known_by_kind()
    whose = "of the rows that were drawn for checking " * outcomes.is_sample
    if outcomes.is_uneven:
        order = sorted(np.flatnonzero(rows), key=lambda k: known[k] / rows[k])
        order.insert(3, order.pop())  # the list is cut at four, and must show both ends
        parts = listed((f"{known[k]:,} of the {rows[k]:,} rows {names[k]}" for k in order), 4)
        return f"Outcomes {whose}are known for some answers more than for others: {parts}."
    parts = "; ".join(
        f"{rows[k]:,} of {rows.sum():,} are {names[k]}, where {percent(share, 0)} were expected"
        for k, share in list(outcomes.absent.items())[:3]
    )
    return f"Rows seem to have been left out by their answer: {parts}."


def cure_for_chosen(outcomes: Outcomes) -> str:
    if outcomes.is_sample:
        return "Follow up every row that was drawn for checking, whatever its answer."
    cure = (
        "Follow up a random sample of all rows, whatever their answer; a worklist draws one for "
        "checking."
    )
    if outcomes.is_uneven:
        return cure
    return f"{cure} If no row was left out, the answers have changed this much: train a new model."
