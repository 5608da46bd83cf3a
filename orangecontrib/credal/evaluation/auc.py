"""A quick cross-validated AUC, and what one learner gains or loses in it against another.

Every model gets the same five folds, which keep groups and copies together. The 95% interval of a
difference is for these folds' models. With several classes, each one's AUC against the rest is
averaged. A large table is tested only on as many folds as hold 5,000 rows outside the commonest
class.
"""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from math import isnan, nan
from typing import Any

import numpy as np
from Orange.base import Learner
from Orange.data import Table
from Orange.evaluation import CrossValidation

from ..additive.constraints import in_force
from ..additive.learner import AdditiveLearner
from ..base.learner import fit
from ..base.model import read
from ..base.raw_tables import group_of, inheriting, kept_by
from ..core.common.arrays import Floats, Ints
from ..core.common.progress import Progress, no_progress, nth_part, part_of
from ..core.common.scores import probability_scores
from ..data.notices import collect
from ..data.targets import class_column
from .folds import Folds, make_folds

_FOLDS = 5
#: An AUC is as exact as its rarer side allows. So no further fold is tested once this many rows
#: outside the commonest class are.
_ENOUGH_ROWS = 5_000
_REMEMBERED_FITS = 100


@dataclass(frozen=True)
class AucEstimate:
    """What `estimate_auc` returns. Without a rival, `change` and `margin` are NaN."""

    auc: float
    #: How many of the five folds were tested, and their rows.
    folds: int
    rows: int
    #: `auc` less the rival's, and half the width of that difference's 95% interval.
    change: float = nan
    margin: float = nan

    @property
    def may_be_chance(self) -> bool:
        return not abs(self.change) > self.margin

    def sentence(self) -> str:
        """Say what the AUC is, and how it was estimated."""
        method = f"by {_FOLDS}-fold cross-validation"
        if self.folds < _FOLDS:
            method = f"on {self.rows:,} rows held out in {self.folds} of {_FOLDS} folds"
        return f"The AUC is {self.auc:.3f}, as estimated {method}."

    def __str__(self) -> str:
        if isnan(self.change):
            return self.sentence()
        difference = f"{self.change:+z.3f} ± {self.margin:.3f}"
        chance = ", which may be chance" * self.may_be_chance
        return f"{self.sentence()} Against the rival that is {difference}{chance}."


def estimate_auc(
    data: Table, learner: Learner, rival: Learner | None = None, callback: Progress = no_progress
) -> AucEstimate:
    """Cross-validate the `learner`'s AUC on `data`, and compare it with a `rival`'s.

    Both get the same five folds, which keep the learner's groups and any copies together. With
    several classes the AUC is that of `evaluate`. Of a large table only as many folds are tested
    as hold 5,000 rows outside the commonest class. `callback` is as in `evaluate`.

    >>> from orangecontrib.credal import AdditiveLearner
    >>> short, full = AdditiveLearner(max_features=1), AdditiveLearner()
    >>> estimate = estimate_auc(Table("heart_disease"), short, rival=full)
    >>> estimate.change < -0.1, estimate.may_be_chance
    (True, False)
    """
    return AucTrials(data).estimate(learner, rival, callback)


class AucTrials:
    """Learners on one table's folds. What was fitted lately is not fitted again."""

    def __init__(self, data: Table) -> None:
        self._data = data
        self._folds: Folds | None = None
        self._roles: Any = None
        #: By a fit's key and fold: the learner, which keeps the key's ids alive, and the result.
        self._tested: dict[tuple[Hashable, int], tuple[Learner, Floats]] = {}

    def estimate(self, learner: Learner, rival: Learner | None, progress: Progress) -> AucEstimate:
        folds = self._folds_for(learner)
        n_learners, truth, weights = 1 if rival is None else 2, folds.actual, folds.weights
        given = self._probabilities(folds, learner, nth_part(progress, 0, n_learners))
        auc = probability_scores(given, truth, weights)["auc"]
        estimate = AucEstimate(auc, folds=len(folds.splits), rows=len(truth))
        if rival is None:
            return estimate
        rivals = self._probabilities(folds, rival, nth_part(progress, 1, n_learners))
        shifts = _influences(given, truth, weights) - _influences(rivals, truth, weights)
        return replace(
            estimate,
            change=auc - probability_scores(rivals, truth, weights)["auc"],
            margin=1.96 * float(np.linalg.norm(np.bincount(folds.units, shifts))),
        )

    def _folds_for(self, learner: Learner) -> Folds:
        """A column that the learner names is never taken for the group, so names may matter."""
        roles = group_of(learner), kept_by(learner), getattr(learner, "time", None)
        if self._folds is None or roles != self._roles:
            group, keep, time = roles
            folds = make_folds(self._data, CrossValidation(k=_FOLDS), None, group, time, keep)
            folds = _first_folds(folds)
            if self._folds is None or not _are_same(folds, self._folds):
                self._tested = {}
            self._folds, self._roles = folds, roles
        return self._folds

    def _probabilities(self, folds: Folds, learner: Learner, progress: Progress) -> Floats:
        key, by_fold = _fit_key(learner), []
        grouped = inheriting(learner, group=folds.group, time=folds.time, keep=[])
        for fold in range(len(folds.splits)):
            report = nth_part(progress, fold, len(folds.splits))
            known = self._tested.pop((key, fold), None)
            self._tested[key, fold] = known or (learner, _tested(folds, fold, grouped, report))
            by_fold.append(self._tested[key, fold][1])
        self._tested = dict(list(self._tested.items())[-_REMEMBERED_FITS:])
        return np.concatenate(by_fold)


def _first_folds(folds: Folds) -> Folds:
    classes = class_column(folds.test)
    commonest = np.bincount(folds.actual).argmax()
    n_others = np.cumsum([(classes[test] != commonest).sum() for _, test in folds.splits])
    return replace(folds, splits=folds.splits[: 1 + int((n_others < _ENOUGH_ROWS).sum())])


def _are_same(one: Folds, other: Folds) -> bool:
    if (one.group, one.class_var.values) != (other.group, other.class_var.values):
        return False
    return one.slices == other.slices and np.array_equal(one.row_indices, other.row_indices)


def _fit_key(learner: Learner) -> Hashable:
    """Learners with the same key give the same probabilities."""
    if type(learner) is not AdditiveLearner:
        return id(learner)
    params = in_force(learner.params)
    fitted = [params.get(p.name) for p in learner.PARAMETERS if p.needs_fit]
    return repr(fitted), *map(id, learner.preprocessors)


def _tested(folds: Folds, fold: int, learner: Learner, progress: Progress) -> Floats:
    train, test = folds.splits[fold]
    with collect():  # what a fit has to tell is best heard from a fit of all rows
        model = fit(learner, folds.train[train], part_of(progress, 0, 0.9))
        guesses = read(model, folds.test[test]).guesses
        return guesses.in_classes(model.domain.class_var, folds.class_var)[1]


def _influences(probabilities: Floats, truth: Ints, weights: Floats) -> Floats:
    """Return how far each row moves the AUC, whose variance is the sum of their squares (DeLong).

    For one class, a row of weight w adds  w · (its pairs in the right order - AUC · its pairs).
    """
    influences, n_pairs = np.zeros(len(truth)), 0.0
    for c in np.unique(truth):
        is_own, ranks = truth == c, np.unique(probabilities[:, c], return_inverse=True)[1]
        inside, outside = (np.bincount(ranks, weights * side) for side in (is_own, ~is_own))
        if not (pairs := inside.sum() * outside.sum()):
            continue
        below, above = outside.cumsum() - outside / 2, inside.sum() - inside.cumsum() + inside / 2
        auc = inside @ below / pairs
        by_row = below[ranks] - auc * outside.sum(), above[ranks] - auc * inside.sum()
        influences += weights * np.where(is_own, *by_row)
        n_pairs += pairs
    return influences / (n_pairs or 1)
