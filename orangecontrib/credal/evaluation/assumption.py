"""What it costs not to assume that gaps are missing at random, in all and feature by feature."""

from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import pandas as pd
from Orange.base import Learner
from Orange.data import DiscreteVariable, Table, Variable
from Orange.data.util import get_unique_names
from Orange.evaluation.testing import Validation

from ..base.any_model import offers
from ..base.learner import fit
from ..base.model import read
from ..core.common.arrays import NON_MAR, Bools, Ints
from ..core.common.progress import Progress, no_progress, nth_part, part_of
from ..core.counting.codes import as_mar, column_of, with_non_mar
from ..counting.family import FamilyLearner
from ..counting.learners import NCCLearner
from ..counting.reading import CredalReading
from ..data.grouping import GroupArgument
from ..data.marks import feature_names, mark_from_word, mark_non_mar, non_mar_marks
from ..data.notices import collect, notify
from ..data.tables import NO_YES, with_metas
from ..data.words import counted
from ..deciding.learner import DecisionLearner
from ..missing.gaps import gap_counts
from ..prediction import predict_set
from .folds import Folds, make_folds
from .results import EvaluationResults, joined
from .run import evaluate_folds, run_folds

#: How many features are tried unasked, if one fit per fold serves them all, and if each needs one.
_MOST_RECOUNTED, _MOST_REFITTED = 200, 10
#: The ways to mark a feature, in the order of the result's columns.
_MARKS = ("both", "training", "test")


@dataclass(frozen=True)
class AssumptionCost:
    #: One learner on the same folds twice, named "All MAR" and "Declared".
    results: EvaluationResults
    #: If asked for: how many answers rest on MAR when one feature alone is marked. A row per
    #: feature, most first, and the columns "both", "training" and "test". NaN was not tried.
    by_feature: pd.DataFrame | None = field(default=None, compare=False)

    @property
    def rests_on_mar(self) -> Bools:
        """Per tested row: assuming MAR rules out a class that the declaration keeps."""
        return rests(*(self.results.predictions(index).mask for index in (0, 1)))

    def to_table(self) -> Table:
        """Return the tested rows in their own order, with both sets and "Rests on MAR"."""
        table = self.results.to_table()
        flag = DiscreteVariable(get_unique_names(table.domain, "Rests on MAR"), NO_YES)
        table = with_metas(table, [(flag, self.rests_on_mar.astype(float))])
        return table[np.argsort(self.results.row_indices, kind="stable")]


def assumption_cost(
    data: Table,
    learner: Learner | None = None,
    sampling: Validation | None = None,
    *,
    group: GroupArgument = None,
    time: str | Variable | None = None,
    keep: Iterable[str] | None = None,
    n_jobs: int | None = None,
    callback: Progress = no_progress,
    by_feature: bool | Iterable[str] = False,
) -> AssumptionCost:
    """Cross-validate a `learner` (default: NCC) with no marks, and with the marks of `data`.

    With nothing marked the two are the same, which is no sign that the gaps are harmless.
    `by_feature` then tells where to look: True tries the features with gaps one by one (the 200
    with most gaps, or 10 if each takes new fits), and a list of names tries those. `sampling`,
    `group`, `time`, `keep`, `n_jobs` and `callback` are as in `evaluate`.

    >>> cost = assumption_cost(Table("heart_disease"), by_feature=True)
    >>> sorted(cost.by_feature.index)
    ['major vessels colored', 'thal']
    """
    declared = make_folds(data, sampling, None, group, time, keep)
    data, learner = declared.train, learner or NCCLearner()
    names = None if isinstance(by_feature, bool) else feature_names(data.domain, by_feature)
    is_ranked, runs, parts = by_feature is not False, [declared], []
    if non_mar_marks(data):
        plain = mark_non_mar(data, training=False, test=False)
        runs.insert(0, replace(declared, train=plain, test=plain))
    step = 1 / (len(runs) + 2) if is_ranked else 1 / len(runs)
    for done, folds in enumerate(runs):
        report = part_of(callback, done * step, (done + 1) * step)
        # The run without marks would advise the user to make those that they have made.
        with nullcontext() if folds is declared else collect():
            parts.append(evaluate_folds(folds, [learner], None, n_jobs, report))
        for reason in parts[-1].errors.values():
            raise ValueError(f"{learner.name} failed: {reason}")
    report = part_of(callback, len(runs) * step, 1)
    ranking = resting_by_feature(declared, learner, names, n_jobs, report) if is_ranked else None
    return AssumptionCost(joined([parts[0], parts[-1]], ["All MAR", "Declared"]), ranking)


def is_known_to_use_marks(learner: Learner) -> bool:
    if isinstance(learner, DecisionLearner):
        return is_known_to_use_marks(learner.base)
    return isinstance(learner, FamilyLearner) and learner.__returns__.FAMILY.uses_marks


def resting_by_feature(
    folds: Folds,
    learner: Learner,
    features: Iterable[str] | None = None,
    n_jobs: int | None = None,
    callback: Progress = no_progress,
) -> pd.DataFrame:
    """Return the number of answers as features × marks, most first, and NaN if not tried.

    By default the features are those with gaps, and the ones with most gaps are tried.
    """
    data = folds.train
    # A preprocessor may do anything with a mark, so then each feature gets a fit of its own.
    fits_once = isinstance(learner, FamilyLearner) and not learner.preprocessors
    if features is None:
        gaps = pd.Series(gap_counts(data), feature_names(data.domain, None))
        names = list(gaps[gaps > 0].sort_values(ascending=False, kind="stable").index)
        tried = names[: _MOST_RECOUNTED if fits_once else _MOST_REFITTED]
    else:
        names = tried = feature_names(data.domain, features)
    counts = pd.DataFrame(np.nan, pd.Index(names, name="feature", dtype=object), list(_MARKS))
    if tried:
        table = mark_non_mar(data, training=False, test=False)
        table = mark_non_mar(table, tried) if fits_once else table
        work = partial(_recount if fits_once else _refit, tried)
        with collect():  # they would speak of marks that the user has not made
            folds = replace(folds, train=table, test=table)
            (run,) = run_folds(folds, [learner], work, None, n_jobs, callback)
        if run.failure:
            raise ValueError(f"{learner.name} failed: {run.failure}")
        counts.iloc[: len(tried)] = np.sum(run.results, axis=0)
    if len(tried) < len(names):
        notify(
            f"Of {counted(len(names), 'feature')} with gaps, only the {len(tried)} with most gaps "
            "are ranked. Mark another to measure it."
        )
    return counts.sort_values("both", ascending=False, kind="stable")


def rests(assumed: Bools, declared: Bools) -> Bools:
    """Per row: assuming MAR rules out a class that the declaration keeps."""
    return np.asarray((declared & ~assumed).any(axis=1))


def _refit(
    names: Sequence[str], learner: Learner, train: Table, test: Table, progress: Progress
) -> Ints:
    counts = np.zeros((len(names), len(_MARKS)), dtype=int)
    step = 1 / (counts.size + 1)
    model = fit(learner, train, part_of(progress, 0, step / 2))
    if not offers(model, "predict_set"):  # it always names one class, whatever the marks
        return counts
    assumed = predict_set(model, test, callback=part_of(progress, step / 2, step)).mask
    for done, (place, way) in enumerate(np.ndindex(counts.shape), start=1):
        report = part_of(progress, done * step, (done + 1) * step)
        mark = names[place], *mark_from_word(_MARKS[way], names[place])
        model = fit(learner, mark_non_mar(train, *mark), part_of(report, 0, 0.5))
        sets = predict_set(model, mark_non_mar(test, *mark), callback=part_of(report, 0.5, 1))
        counts[place, way] = rests(assumed, sets.mask).sum()
    return counts


def _recount(
    names: Sequence[str], learner: Learner, train: Table, test: Table, progress: Progress
) -> Ints:
    """Fit with all the features marked, then take back all the marks but one, in turn."""
    counts = np.zeros((len(names), len(_MARKS)), dtype=int)
    model = fit(learner, train, part_of(progress, 0, 0.2))
    reading = read(model, test)
    if not isinstance(reading, CredalReading) or not model.FAMILY.uses_marks:
        return counts
    core, codes = reading.coded, reading.codes
    # A feature with no informative cut is not in the model, and changes nothing.
    columns = {feature.name: column for column, feature in enumerate(core.encoder.features)}
    used = {place: columns[name] for place, name in enumerate(names) if name in columns}
    marked, plain = np.array(list(used.values()), dtype=int), as_mar(codes)
    trusting = core.assuming_mar(marked)
    assumed = trusting.undominated(plain, part_of(progress, 0.2, 0.25))[0]
    for done, (place, column) in enumerate(used.items()):
        report = nth_part(part_of(progress, 0.25, 1), done, len(used))
        report(0)
        wary = core.assuming_mar(marked[marked != column])
        in_training = rests(assumed, wary.undominated(plain, part_of(report, 0, 0.5))[0])
        # A mark for test changes only the rows that have the gap.
        has_gap = column_of(codes, column) == NON_MAR
        rows = with_non_mar(plain[has_gap], np.arange(len(columns)) == column)
        in_test = in_both = 0
        if len(rows):
            in_test, in_both = (
                rests(assumed[has_gap], x.undominated(rows, part_of(report, *span))[0]).sum()
                for x, span in ((trusting, (0.5, 0.75)), (wary, (0.75, 1)))
            )
        counts[place] = in_training[~has_gap].sum() + in_both, in_training.sum(), in_test
    return counts
