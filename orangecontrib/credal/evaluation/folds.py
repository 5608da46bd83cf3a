"""Which rows train and which test, checked once and shared by all learners."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd
from Orange.base import Learner
from Orange.data import DiscreteVariable, Table, Variable
from Orange.evaluation import (
    CrossValidation,
    CrossValidationFeature,
    LeaveOneOut,
    TestOnTestData,
    TestOnTrainingData,
)
from Orange.evaluation.testing import Validation

from ..base.parameters import column_names
from ..base.raw_tables import inheriting
from ..core.common.arrays import Bools, Floats, Ints
from ..core.common.folds import numbered
from ..data.cells import Cells
from ..data.classes import shared_classes, true_classes, with_outcomes
from ..data.frames import is_pandas
from ..data.grouping import (
    NO_GROUP,
    GroupArgument,
    Grouping,
    GroupName,
    column_name,
    group_name,
    moved_to_metas,
    related_rows,
    shared_groups,
)
from ..data.matching import name_in
from ..data.matching.reader import Reader
from ..data.matching.remarks import IncompatibleDataError
from ..data.notices import notify
from ..data.roles import check_kept, find_roles
from ..data.tables import as_table, refuse_frame
from ..data.targets import (
    class_column,
    labelled_rows,
    row_weights,
    target_problem,
    weights_or_ones,
    with_alike_classes_merged,
)
from ..data.words import counted, quoted
from .sampling import LazySplit, can_be_grouped, grouped_splits, plain_splits

#: Split copies get a warning if they are over this share of any class, and this many rows of it.
_MANY_COPIES, _FEW_COPIES = 0.05, 3
#: Up to this share they hardly move a score, so the folds stay those of Orange's Test and Score.
_HARMLESS_COPIES = 0.01


@dataclass(frozen=True, eq=False)
class Folds:
    """Splits index `train` and `test`, which are the same table unless test data was given."""

    train: Table
    test: Table
    labelled: Ints
    splits: list[LazySplit]
    names: list[str] = field(default_factory=list)
    #: The columns that the folds respect, and that learners inherit. None is for no group found.
    group: GroupName = None
    time: str | None = None
    keep: list[str] = field(default_factory=list)
    #: By the id of each tested row, a number that it shares with its group and its copies.
    group_of_id: pd.Series | None = None

    def passed_to(self, learner: Learner) -> Learner:
        return inheriting(learner, group=self.group, time=self.time, keep=self.keep)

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

    @cached_property
    def units(self) -> Ints:
        """For each tested row, a number that it shares with its repeats and with its group."""
        labels = groups_in(self.test.ids[self.row_indices], self.group_of_id)
        return np.unique(self.row_indices, return_inverse=True)[1] if labels is None else labels

    @cached_property
    def groups(self) -> Ints | None:
        """As `units`, but a group that is tested again in another fold gets a new number."""
        if self.group_of_id is None:
            return None
        folds = np.repeat(np.arange(len(self.splits)), [len(test) for _, test in self.splits])
        return numbered(folds * (self.units.max() + 1) + self.units)


def groups_in(ids: Ints, group_of_id: pd.Series | None) -> Ints | None:
    return None if group_of_id is None else numbered(group_of_id.loc[ids].to_numpy())


def repeats_of(tested: Ints) -> float:
    return len(tested) / len(np.unique(tested)) if len(tested) else 1.0


def make_folds(
    data: Table,
    sampling: Validation | None,
    test_data: Table | None,
    group: GroupArgument = None,
    time: str | Variable | None = None,
    keep: Iterable[str] | None = None,
) -> Folds:
    refuse_frame(data)
    if problem := target_problem(data.domain):
        raise ValueError(problem)
    if is_pandas(test_data):
        test_data = with_outcomes(data.domain.class_var, as_table(test_data, data.domain))
    group, time, keep = group_name(group), column_name("time", time), column_names("keep", keep)
    check_kept(data, keep)
    data = with_alike_classes_merged(data, keep)
    row_weights(data)
    labelled = np.flatnonzero(labelled_rows(data, "the evaluation"))
    classes = class_column(data)[labelled].astype(int)
    if classes.min() == classes.max():
        raise ValueError(
            f"Every row has the class '{data.domain.class_var.values[classes[0]]}', so there is "
            "nothing to tell apart. Use data with two classes or more."
        )
    rows = data if len(labelled) == len(data) else data[labelled]
    roles = find_roles(rows, group=group, time=time, keep=keep)
    roles.tell_group()
    # What else is set aside is up to each learner.
    data, grouping = moved_to_metas(data, {roles.group, time}), roles.grouping(rows)
    is_drawn = test_data is None and not isinstance(
        sampling, TestOnTrainingData | TestOnTestData | CrossValidationFeature
    )
    has_copies = group is not False and _are_many(grouping.is_copy, classes, _HARMLESS_COPIES)
    is_related = bool(roles.group or time or has_copies)
    # What was only detected must not refuse a sampling method of the user's own.
    is_grouped = is_drawn and is_related and bool(group or time or can_be_grouped(sampling))
    if is_grouped:
        splits = grouped_splits(grouping, classes, sampling or CrossValidation(k=10))
        own = [(None if a is None else labelled[a], labelled[b]) for a, b in splits]
        folds = Folds(data, data, labelled, own)
        if has_copies and not (roles.group or time):
            notify(
                f"{grouping.is_copy.sum():,} of the rows are copies of others, so each stays in "
                f"one fold with its copies. To split them like any rows, {NO_GROUP}."
            )
    else:
        folds = _plain_folds(data, labelled, classes, sampling, test_data)
    if not is_grouped and not folds.is_on_training:
        _note_leaks(folds, grouping, labelled, classes)
    group_of_id = None
    if test_data is None and is_related:
        group_of_id = _by_id(rows, grouping.splitter.groups)
    elif test_data is not None and name_in(test_data.domain, roles.group or "") in test_data.domain:
        group_of_id = _by_id(test_data, related_rows(test_data, roles.group).labels)
    return replace(folds, group=roles.group or group, time=time, keep=keep, group_of_id=group_of_id)


def _by_id(rows: Table, labels: Ints) -> pd.Series:
    ids, first = np.unique(rows.ids, return_index=True)
    return pd.Series(labels[first], index=ids)


def _are_many(is_copy: Bools, classes: Ints, share: float) -> bool:
    most = np.maximum(share * np.bincount(classes), _FEW_COPIES)
    return bool((np.bincount(classes, is_copy) > most).any())


def _note_leaks(folds: Folds, grouping: Grouping, labelled: Ints, classes: Ints) -> None:
    """The user chose these folds, so they stay as they are."""
    group, data, test = grouping.group, folds.train, folds.test
    if test is not data:
        if group and (shared := shared_groups(data, test, group)):
            notify(
                f"The test data shares {counted(shared, 'value')} of '{group}' with the training "
                "data, so the scores are too good for new ones. Split the data by that column."
            )
        return
    if folds.names and grouping.time:
        notify(
            f"Folds by a feature ignore '{grouping.time}'. Use cross-validation to test by time."
        )
    is_split = _is_split(folds, grouping.splitter.groups, labelled)
    if group and is_split.any():
        notify(
            f"These folds split some groups of '{group}'. Use cross-validation to keep them whole."
        )
    elif _are_many(is_split & grouping.is_copy, classes, _MANY_COPIES):
        notify(
            f"{grouping.is_copy.sum():,} of the rows are copies of others, and these folds test "
            "some of them on a model that has seen them, so the scores are too good. Remove the "
            "copies with Unique, or use cross-validation with the Group left automatic."
        )


def _is_split(folds: Folds, groups: Ints, labelled: Ints) -> Bools:
    """Return the labelled rows whose group is only partly in a test set."""
    sizes, is_split = np.bincount(groups), np.zeros(groups.max() + 1, dtype=bool)
    for _, test in folds.splits if sizes.max() > 1 else ():
        tested, n_tested = np.unique(groups[np.searchsorted(labelled, test)], return_counts=True)
        is_split[tested[n_tested < sizes[tested]]] = True
    return is_split[groups]


def _plain_folds(
    data: Table, labelled: Ints, classes: Ints, sampling: Validation | None, test_data: Table | None
) -> Folds:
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
    splits = plain_splits(data[labelled], classes, sampling or CrossValidation(k=10))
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
    Reader.of(test_data, data.domain).check_overlap()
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
    splits: list[LazySplit] = [(None, rows[groups[known] == value]) for value in values]
    return Folds(data, data, rows, splits, [feature.values[value] for value in values])
