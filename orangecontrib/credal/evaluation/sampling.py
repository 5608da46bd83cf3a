"""Draws the splits of Orange's sampling methods, also by groups and by time."""

from collections.abc import Sequence
from math import floor
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np
from Orange.data import Domain, Table
from Orange.evaluation import CrossValidation, LeaveOneOut, ShuffleSplit
from Orange.evaluation.testing import Validation

from ..core.common.arrays import Ints
from ..core.common.folds import Split, Splitter
from ..core.common.repeats import members
from ..data.grouping import Grouping
from ..data.notices import notify
from ..data.words import counted, quoted

#: The training rows, or None for all the labelled rows that are not tested; and the test rows.
LazySplit: TypeAlias = tuple[Ints | None, Ints]


class RepeatedCrossValidation(CrossValidation):
    """Cross-validation, run `repeats` times with new folds. With no seed they differ every time.

    `k`, `stratified` and `random_state` are as in Orange's `CrossValidation`.
    """

    def __new__(cls, *_args: object, **_kwargs: object) -> "RepeatedCrossValidation":
        # Orange reads positional arguments here as data and learners.
        return object.__new__(cls)

    def __init__(
        self, k: int = 10, repeats: int = 5, stratified: bool = True, random_state: int | None = 0
    ) -> None:
        if repeats < 1:
            raise ValueError(f"repeats must be at least 1, not {repeats}.")
        super().__init__(k=k, stratified=stratified, random_state=random_state)
        self.repeats = repeats

    def get_indices(self, data: Table) -> list[Split]:
        return [split for run in _single_runs(self) for split in run.get_indices(data)]


def _single_runs(sampling: CrossValidation) -> list[CrossValidation]:
    if not isinstance(sampling, RepeatedCrossValidation):
        return [sampling]
    seed, options = sampling.random_state, {"k": sampling.k, "stratified": sampling.stratified}
    # None and a generator give new folds by themselves.
    seeds = [seed + n if isinstance(seed, Integral) else seed for n in range(sampling.repeats)]
    return [CrossValidation(**options, random_state=seed) for seed in seeds]


def plain_splits(rows: Table, classes: Ints, sampling: Validation) -> list[Split]:
    if isinstance(sampling, CrossValidation):
        return _cross_validation(classes, sampling, rows.domain)
    try:
        return list(sampling.get_indices(rows))
    except ValueError as error:
        if not isinstance(sampling, ShuffleSplit):
            raise
        raise ValueError(
            f"{counted(len(rows), 'row')} cannot be sampled this way. Change the training share, "
            "or turn off stratification if a class is very small."
        ) from error


def _cross_validation(classes: Ints, sampling: CrossValidation, domain: Domain) -> list[Split]:
    k, sizes = sampling.k, np.bincount(classes)
    if not 2 <= k <= len(classes):
        raise ValueError(
            f"{k} folds cannot be made of {counted(len(classes), 'row')}. "
            "Use at least 2 folds, and no more than there are rows."
        )
    if small := [domain.class_var.values[c] for c in np.flatnonzero((sizes > 0) & (sizes < k))]:
        effect = (
            "some folds do not test them" if sizes.max() >= k else "the folds are not stratified"
        )
        notify(f"Fewer rows than the {k} folds in the classes {quoted(small)}, so {effect}.")
    is_plain = type(sampling) in (CrossValidation, RepeatedCrossValidation)
    if not (small and is_plain and sampling.stratified and sizes.max() >= k):
        table = Table.from_numpy(Domain([], domain.class_var), np.empty((len(classes), 0)), classes)
        return list(sampling.get_indices(table))
    # Orange would repeat our notice as a warning, which a worker thread cannot hold back.
    splits = []
    for seed in (run.random_state for run in _single_runs(sampling)):
        splits += Splitter(np.arange(len(classes))).folds(classes, k, _random(seed))
    return splits


def _random(seed: Any) -> np.random.RandomState:
    return seed if isinstance(seed, np.random.RandomState) else np.random.RandomState(seed)


def can_be_grouped(sampling: Validation | None) -> bool:
    """A subclass may draw its splits in a way of its own."""
    kinds = (CrossValidation, RepeatedCrossValidation, ShuffleSplit, LeaveOneOut)
    return sampling is None or type(sampling) in kinds


def grouped_splits(grouping: Grouping, classes: Ints, sampling: Validation) -> Sequence[LazySplit]:
    """Sample as Orange would, but whole groups, and with a time only forward."""
    splitter, time = grouping.splitter, grouping.time
    if isinstance(sampling, CrossValidation):
        return _grouped_folds(grouping, classes if sampling.stratified else 0 * classes, sampling)
    if isinstance(sampling, ShuffleSplit):
        return _grouped_samples(grouping, sampling)
    if isinstance(sampling, LeaveOneOut) and not time:
        if splitter.n_groups < 2:
            raise grouping.too_few(splitter.n_groups, 2, "leaving one out")
        return [(None, rows) for rows in members(splitter.groups)]
    raise ValueError(
        f"This sampling cannot respect '{time or grouping.group}'. "
        "Use cross-validation or random sampling."
    )


def _grouped_folds(grouping: Grouping, classes: Ints, sampling: CrossValidation) -> list[Split]:
    splitter, k, runs = grouping.splitter, sampling.k, _single_runs(sampling)
    if k < 2:
        raise ValueError(f"Cross-validation takes at least 2 folds, not {k}.")
    if not grouping.time:
        if splitter.n_groups < k:
            raise grouping.too_few(splitter.n_groups, k, f"{k} folds")
        return [x for run in runs for x in splitter.folds(classes, k, _random(run.random_state))]
    if not (splits := splitter.folds(classes, k, _random(0))):
        raise grouping.no_later_rows("the folds")
    if len(splits) < k or len(runs) > 1:
        why = "equal times stay together" if len(splits) < k else "repeats would be the same"
        notify(f"Testing by '{grouping.time}' makes only {counted(len(splits), 'fold')}: {why}.")
    return splits


def _grouped_samples(grouping: Grouping, sampling: ShuffleSplit) -> list[Split]:
    """By time there is one sample: the latest rows."""
    splitter, random = grouping.splitter, _random(sampling.random_state)
    size = sampling.test_size if sampling.train_size is None else sampling.train_size
    share = size if size < 1 else size / len(splitter.groups)
    share = share if sampling.train_size is None else 1 - share
    n_draws = 1 if grouping.time else sampling.n_resamples
    draws = [splitter.held_out(share, random) for _ in range(n_draws)]
    if grouping.time and not draws[0].any():
        raise grouping.no_later_rows("the test")
    if draws[0].all() or not draws[0].any():
        needed = max(floor(0.5 / min(share, 1 - share)) + 1, 2)
        raise grouping.too_few(splitter.n_groups, needed, "this sampling")
    return [(np.flatnonzero(~is_held), np.flatnonzero(is_held)) for is_held in draws]
