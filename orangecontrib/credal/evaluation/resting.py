"""How many answers would rest on MAR if one feature alone were marked nonMAR."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from Orange.base import Learner
from Orange.data import Table

from ..base.any_model import offers
from ..base.learner import fit
from ..base.model import read
from ..core.common.arrays import NON_MAR, Bools, Ints
from ..core.common.progress import Progress, no_progress, nth_part, part_of
from ..core.counting.codes import as_mar, column_of, with_non_mar
from ..counting.family import FamilyLearner
from ..counting.reading import CredalReading
from ..data.marks import feature_names, mark_from_word, mark_non_mar
from ..data.notices import collect, notify
from ..data.words import counted
from ..deciding.learner import DecisionLearner
from ..missing.gaps import gap_counts
from ..prediction import predict_set
from .folds import Folds
from .runner import run_folds

#: How many features are tried unasked, if one fit per fold serves them all, and if each needs one.
_MOST_RECOUNTED, _MOST_REFITTED = 200, 10
#: The ways to mark a feature, in the order of the result's columns.
_MARKS = ("both", "training", "test")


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
