"""What a base says about rows that it did not see. Every rule is set from this alone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np
from Orange.base import Learner, Model
from Orange.data import Table

from ..core.common.arrays import Bools, Floats, Ints
from ..core.common.folds import deal_folds
from ..core.common.progress import Progress, no_progress, nth_part, part_of
from ..data.classes import shared_classes, spread
from ..data.notices import collect, notify
from ..data.targets import class_column, weights_or_ones
from ..data.words import counted, listed, quoted
from ..interface.jobs import Job, run_jobs
from ..interface.learner import fit
from ..interface.memo import reading_once
from ..interface.model import MatchedModel, guesses
from ..interface.protocols import offers
from ..prediction import predict_set


class BaseAnswers(NamedTuple):
    """A base's sets and raw probabilities, with a column per class of its own domain."""

    sets: Bools
    approximate: Bools
    probabilities: Floats


def base_answers(model: Model, data: Table, progress: Progress = no_progress) -> BaseAnswers:
    with reading_once():
        sets, probabilities = predict_set(model, data, callback=progress), guesses(model, data)[1]
    if not np.isfinite(probabilities).all():
        raise ValueError(
            f"{model.name} gives probabilities that are not numbers. Use another base."
        )
    mask = spread(sets.mask, list(sets.class_var.values), model.domain.class_var)
    return BaseAnswers(mask, sets.approximate, probabilities)


def base_bounds(model: Model, data: Table, progress: Progress) -> tuple[Floats, Floats] | None:
    """Return a base's probability bounds in its own classes, or None if it has none."""
    if (bounds := offers(model).probability_bounds) is None:
        return None
    own = model.domain.class_var
    names = list(shared_classes(own, data).values)
    lower, upper = (spread(bound, names, own) for bound in bounds(data, progress))
    return lower, upper


@dataclass(eq=False)
class Trial:
    """Rows, each answered by a model that was fitted without it."""

    truth: Ints
    weights: Floats
    answers: BaseAnswers
    #: The table, and the models that give bounds with the rows that each answered.
    _table: Table
    _models: list[tuple[Model, Ints]]
    _bounds: tuple[Floats, Floats] | None = field(default=None, init=False)

    def bounds(self, progress: Progress) -> tuple[Floats, Floats] | None:
        """Only costs need the base's bounds, so they are made when first asked for."""
        if self._models and self._bounds is None:
            bounds = np.empty((2, *self.answers.probabilities.shape))
            for done, (model, rows) in enumerate(self._models):
                report = nth_part(progress, done, len(self._models))
                with collect():
                    bounds[:, rows] = base_bounds(model, self._table[rows], report)
            self._bounds = bounds[0], bounds[1]
        return self._bounds


def split_off(rows: Table, share: float, random: np.random.RandomState) -> tuple[Table, Table]:
    """Return the rows to fit on and those held out. A stratified split would void a guarantee."""
    n_held = round(share * len(rows))
    if not 0 < n_held < len(rows):
        raise ValueError(
            f"{share:.0%} of {counted(len(rows), 'row')} leaves none to hold out, or none to "
            "learn from. Change the share, or hold out no rows."
        )
    is_held = random.permutation(len(rows)) < n_held
    return rows[~is_held], rows[is_held]


def cross_trial(
    base: Learner,
    rows: Table,
    k: int,
    random: np.random.RandomState,
    n_jobs: int | None,
    progress: Progress,
) -> Trial:
    """Answer each of k stratified folds with a model of the others."""
    truth = class_column(rows).astype(np.intp)
    _check_sizes(truth, k, rows.domain.class_var.values)
    folds = deal_folds(truth, k, random)
    tested = [np.flatnonzero(folds == n) for n in range(k)]

    def jobs() -> Iterator[Job[tuple[BaseAnswers, Model | None]]]:
        for n, test in enumerate(tested):
            yield partial(_run_fold, base, rows[np.flatnonzero(folds != n)], rows[test])

    # The folds' notices are left out: the fit on all rows gives them, with the right counts.
    found = [result for result, _ in run_jobs(jobs(), k, n_jobs, progress)]
    order = np.argsort(np.concatenate(tested))
    parts = zip(*(answers for answers, _ in found), strict=True)
    answers = BaseAnswers(*(np.concatenate(part)[order] for part in parts))
    models = [(model, test) for (_, model), test in zip(found, tested, strict=True) if model]
    return Trial(truth, weights_or_ones(rows), answers, rows, models)


def held_out_trial(model: Model, rows: Table, progress: Progress) -> Trial:
    with collect():
        answers = base_answers(model, rows, progress)
    models = [(model, np.arange(len(rows)))] if offers(model).probability_bounds else []
    return Trial(class_column(rows).astype(np.intp), weights_or_ones(rows), answers, rows, models)


def _run_fold(
    base: Learner, train: Table, test: Table, progress: Progress
) -> tuple[BaseAnswers, Model | None]:
    model = fit(base, train, part_of(progress, 0, 0.7))
    if model.domain.class_var.values != train.domain.class_var.values:
        raise ValueError(
            f"The preprocessor of {base.name} changes the classes. Apply it to the data instead."
        )
    answers = base_answers(model, test, part_of(progress, 0.7, 1))
    if np.isin(answers.probabilities, (0, 1)).all() and _names_classes_only(model, train[:1]):
        raise ValueError(
            f"{base.name} gives no probabilities, and a decision rule needs them. Use another "
            "base, or turn them on, as in SVMLearner(probability=True)."
        )
    model.original_data = None  # or every fold would keep its copy of the rows
    return answers, model if offers(model).probability_bounds else None


def _names_classes_only(model: Model, row: Table) -> bool:
    """Orange turns a bare class into probabilities of 0 and 1, which a pure leaf has too."""
    if isinstance(model, MatchedModel) or type(model).__call__ is not Model.__call__:
        return False
    found = model.predict_storage(model.data_to_model_domain(row))
    return not isinstance(found, tuple) and np.ndim(found) == 1


def _check_sizes(truth: Ints, k: int, names: Sequence[str]) -> None:
    sizes = np.bincount(truth)
    if len(truth) < k or np.count_nonzero(sizes > 1) < 2:
        have = listed(f"{counted(n, 'row')} of '{names[c]}'" for c, n in enumerate(sizes) if n)
        raise ValueError(
            f"A decision rule needs two classes with two rows each, and a row for each of its {k} "
            f"folds, but there are only {have} to learn from. Add rows."
        )
    if small := [names[c] for c in np.flatnonzero((sizes > 0) & (sizes < k))]:
        notify(
            f"Fewer rows than the rule's {k} folds in the classes {quoted(small)}, so little is "
            "known of how well they are recognised. Add rows, or merge rare classes."
        )
