"""Which rows train and which test, checked once and shared by all learners."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Integral

import numpy as np
from Orange.data import DiscreteVariable, Domain, Table
from Orange.evaluation import (
    CrossValidation,
    CrossValidationFeature,
    LeaveOneOut,
    ShuffleSplit,
    TestOnTestData,
    TestOnTrainingData,
)
from Orange.evaluation.testing import Validation

from ..core.common.arrays import Floats, Ints
from ..core.common.folds import deal_folds
from ..data.cells import Cells
from ..data.classes import shared_classes, true_classes
from ..data.matching import check_overlap
from ..data.matching.remarks import IncompatibleDataError
from ..data.notices import notify
from ..data.targets import class_column, labelled_rows, row_weights, target_problem, weights_or_ones
from ..data.words import counted, quoted

#: The training rows, or None for all the labelled rows that are not tested; and the test rows.
Split = tuple[Ints | None, Ints]


class RepeatedCrossValidation(CrossValidation):
    """Cross-validation, run `repeats` times with new folds. With no seed they differ every time."""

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

    def get_indices(self, data: Table) -> list[tuple[Ints, Ints]]:
        return [split for run in _single_runs(self) for split in run.get_indices(data)]


def _single_runs(sampling: CrossValidation) -> list[CrossValidation]:
    if not isinstance(sampling, RepeatedCrossValidation):
        return [sampling]
    seed, options = sampling.random_state, {"k": sampling.k, "stratified": sampling.stratified}
    # None and a generator give new folds by themselves.
    seeds = [seed + n if isinstance(seed, Integral) else seed for n in range(sampling.repeats)]
    return [CrossValidation(**options, random_state=seed) for seed in seeds]


@dataclass(frozen=True, eq=False)
class Folds:
    """Splits index `train` and `test`, which are the same table unless test data was given."""

    train: Table
    test: Table
    labelled: Ints
    splits: list[Split]
    names: list[str] = field(default_factory=list)

    def tables(self) -> Iterator[tuple[Table, Table]]:
        for train, test in self.splits:
            rows = np.setdiff1d(self.labelled, test) if train is None else train
            yield self.train[rows], self.test[test]

    @cached_property
    def class_var(self) -> DiscreteVariable:
        return shared_classes(self.train.domain.class_var, self.test)

    @cached_property
    def row_indices(self) -> Ints:
        return np.concatenate([test for _, test in self.splits])

    @cached_property
    def repeats(self) -> float:
        """How often a tested row is tested, on average."""
        return repeats_of(self.row_indices)

    @property
    def is_on_training(self) -> bool:
        """The tested rows are the very rows that were trained on."""
        train, test = self.splits[0]
        return self.train is self.test and train is not None and np.array_equal(train, test)

    @cached_property
    def slices(self) -> list[slice]:
        ends = np.cumsum([len(test) for _, test in self.splits]).tolist()
        return [slice(start, end) for start, end in zip([0, *ends], ends, strict=False)]

    @cached_property
    def actual(self) -> Ints:
        return true_classes(self.class_var, self.test)[self.row_indices]

    @cached_property
    def weights(self) -> Floats:
        return weights_or_ones(self.test)[self.row_indices]


def repeats_of(tested: Ints) -> float:
    return len(tested) / len(np.unique(tested)) if len(tested) else 1.0


def make_folds(data: Table, sampling: Validation | None, test_data: Table | None) -> Folds:
    if problem := target_problem(data.domain):
        raise ValueError(problem)
    row_weights(data)
    labelled = np.flatnonzero(labelled_rows(data, "the evaluation"))
    classes = class_column(data)[labelled].astype(int)
    if classes.min() == classes.max():
        raise ValueError(
            f"Every row has the class '{data.domain.class_var.values[classes[0]]}', so there is "
            "nothing to tell apart. Use data with two classes or more."
        )
    if isinstance(sampling, TestOnTrainingData) and test_data is None:
        return Folds(data, data, labelled, [(labelled, labelled)])
    if test_data is not None or isinstance(sampling, TestOnTestData):
        if test_data is None or (sampling is not None and type(sampling) is not TestOnTestData):
            raise ValueError("Give either a sampling method, or test_data to test on.")
        return Folds(data, test_data, labelled, [(labelled, _test_rows(data, test_data))])
    if isinstance(sampling, CrossValidationFeature):
        return _by_feature(data, labelled, sampling)
    if isinstance(sampling, LeaveOneOut):
        return Folds(data, data, labelled, [(None, row) for row in labelled[:, None]])
    splits = _resampled(data[labelled], classes, sampling or CrossValidation(k=10))
    return Folds(
        data, data, labelled, [(labelled[train], labelled[test]) for train, test in splits]
    )


def _test_rows(data: Table, test_data: Table) -> Ints:
    class_var, own = data.domain.class_var, test_data.domain.class_var
    if own is None or (not own.is_discrete and np.isnan(class_column(test_data)).all()):
        raise ValueError(
            f"The test data is unlabelled: it needs '{class_var.name}' as its target. "
            "To predict without scoring, use Credal Predictions."
        )
    labelled = labelled_rows(test_data, "testing")
    known = true_classes(class_var, test_data) >= 0
    if not known.any():
        raise IncompatibleDataError(
            f"The test data's target '{own.name}' does not match '{class_var.name}', whose classes "
            f"are {quoted(class_var.values)}. Change it with Select Columns or Edit Domain."
        )
    # The target's recipe may give a row no class.
    scored = labelled & (true_classes(shared_classes(class_var, test_data), test_data) >= 0)
    if n_lost := (labelled & ~scored).sum():
        notify(f"Left out of testing for having no class of training's: {counted(n_lost, 'row')}.")
    check_overlap(test_data, data.domain)
    return np.flatnonzero(scored)


def _by_feature(data: Table, labelled: Ints, sampling: CrossValidationFeature) -> Folds:
    name = str(sampling.feature)
    if name not in data.domain or not data.domain[name].is_discrete:
        raise ValueError("Cross-validation by feature needs a categorical column of the data.")
    feature = data.domain[name]
    groups = Cells(data).numbers(feature)[labelled]
    known = ~np.isnan(groups)
    if not known.all():
        notify(f"Left out for having no '{name}': {counted((~known).sum(), 'row')}.")
    values, rows = np.unique(groups[known]).astype(int), labelled[known]
    if len(values) < 2:
        raise ValueError(f"'{name}' has fewer than two values to make folds of. Choose another.")
    splits: list[Split] = [(None, rows[groups[known] == value]) for value in values]
    return Folds(data, data, rows, splits, [feature.values[value] for value in values])


def _resampled(rows: Table, classes: Ints, sampling: Validation) -> list[tuple[Ints, Ints]]:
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


def _cross_validation(
    classes: Ints, sampling: CrossValidation, domain: Domain
) -> list[tuple[Ints, Ints]]:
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
        targets = Domain([], domain.class_var)
        return list(
            sampling.get_indices(Table.from_numpy(targets, np.empty((len(classes), 0)), classes))
        )
    # Orange would repeat our notice as a warning, which a worker thread cannot hold back.
    splits = []
    for seed in (run.random_state for run in _single_runs(sampling)):
        random = seed if isinstance(seed, np.random.RandomState) else np.random.RandomState(seed)
        folds = deal_folds(classes, k, random)
        splits += [(np.flatnonzero(folds != n), np.flatnonzero(folds == n)) for n in range(k)]
    return splits
