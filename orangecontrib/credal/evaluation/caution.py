"""The caution curve: what each step of caution buys in accuracy, and costs in determinacy."""

from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field
from functools import partial, reduce
from typing import NamedTuple

import pandas as pd
from Orange.base import Learner
from Orange.data import DiscreteVariable, Table, Variable
from Orange.evaluation.testing import Validation

from ..abstaining import AbstainingLearner, AbstainingModel
from ..base import declarations
from ..base.any_model import offers
from ..base.learner import caution_of, fit
from ..base.model import read
from ..base.parameters import NumberParameter
from ..base.reading import Reading
from ..core.common.progress import Progress, no_progress, nth_part, part_of
from ..core.common.scores import COUNT_NAMES, Answers, Totals, decided_counts, set_scores
from ..data.classes import true_classes
from ..data.grouping import GroupArgument
from ..data.tables import frame_to_table
from ..data.targets import weights_or_ones
from ..data.words import quoted
from .folds import groups_in, make_folds
from .results import unique_names
from .run import learner_list, run_folds, sets_in

_SCORES = ["determinacy", "single_accuracy", "set_accuracy", "discounted_accuracy", "u65", "u80"]
_NUMBERS = ["value", *_SCORES, *COUNT_NAMES]
#: `values` may name these even when no learner has them.
_USUAL = (declarations.CAUTION, declarations.LIKELIHOOD_CUT, declarations.THRESHOLD)

_Values = Mapping[str, Sequence[float]]


@dataclass(frozen=True, eq=False)
class CautionCurve:
    """A point picked on this curve was chosen on the rows that measured it, so it is optimistic.

    On new rows it often misses its aim. `ErrorLimit` allows for that.
    """

    #: A row per `learner` and `value` of its `parameter`, boldest first, with its scores and
    #: counts. A learner with sets but no such parameter has one row, with no parameter or value.
    points: pd.DataFrame
    #: The learners by name. Ordinary ones are wrapped in `AbstainingLearner`.
    learners: dict[str, Learner]
    #: The reason of each learner that failed.
    errors: dict[str, str]
    #: The swept parameters by name.
    parameters: dict[str, NumberParameter] = field(default_factory=dict)

    def learner_at(self, point: int) -> Learner:
        """Return the learner with the setting of one `point`, a row's index in `points`."""
        name, parameter, value = self.points.loc[point, ["learner", "parameter", "value"]]
        if not parameter:
            return self.learners[name]
        learner = copy(self.learners[name].with_caution(float(value)))
        learner.name = f"{name} ({parameter} = {value:g})"
        return learner

    def point_for(self, accuracy: float, learner: str | None = None) -> int | None:
        """Return the point that decides most rows with at least this `accuracy`, or None.

        With the name of a `learner`, only its points count.
        """
        if not 0 <= accuracy <= 1:
            raise ValueError(f"accuracy must be in [0, 1], like 0.95, not {accuracy!r}.")
        if learner is not None and learner not in self.learners:
            raise ValueError(f"No learner is named '{learner}'. They are {quoted(self.learners)}.")
        points = self.points if learner is None else self.points[self.points["learner"] == learner]
        good = points[points["single_accuracy"] >= accuracy - 1e-12]
        good = good.sort_values(["determinacy", "single_accuracy"], ascending=False, kind="stable")
        return int(good.index[0]) if len(good) else None

    def to_table(self) -> Table:
        return frame_to_table(self.points, "Caution curve")


def caution_curve(
    data: Table,
    learners: Iterable[Learner],
    sampling: Validation | None = None,
    *,
    group: GroupArgument = None,
    time: str | Variable | None = None,
    keep: Iterable[str] | None = None,
    values: _Values | None = None,
    n_jobs: int | None = None,
    callback: Progress = no_progress,
) -> CautionCurve:
    """Sweep each learner's caution over cross-validation, fitting each fold once.

    An ordinary learner abstains below a probability threshold. `values` maps a parameter's name,
    such as "s", "alpha" or "threshold", to the values to try in place of the usual ones.
    `data`, `learners`, `sampling`, `group`, `time`, `keep`, `n_jobs` and `callback` are as in
    `evaluate`.
    """
    learners = learner_list(learners)
    given = _checked_values(values or {}, learners)
    folds = make_folds(data, sampling, None, group, time, keep)
    work = partial(_sweep_fold, folds.class_var, folds.group_of_id, given)
    runs = run_folds(folds, learners, work, None, n_jobs, callback)
    rows, named, errors, parameters = [], {}, {}, {}
    for name, learner, run in zip(unique_names(learners), learners, runs, strict=True):
        is_ordinary = any(fold.is_ordinary for fold in run.results)
        named[name] = AbstainingLearner(learner) if is_ordinary else learner
        named[name] = folds.passed_to(named[name])
        if run.failure:
            errors[name] = run.failure
            continue
        if caution := caution_of(named[name]):
            parameters[caution.name] = caution
        for value in run.results[0].totals:
            totals = reduce(Totals.plus, (fold.totals[value] for fold in run.results))
            point = {"learner": name, "parameter": caution.name if caution else "", "value": value}
            rows.append(point | set_scores(totals) | decided_counts(totals, folds.repeats))
    points = pd.DataFrame(rows, columns=["learner", "parameter", *_NUMBERS])
    return CautionCurve(points.astype(dict.fromkeys(_NUMBERS, float)), named, errors, parameters)


def _checked_values(values: _Values, learners: Sequence[Learner]) -> _Values:
    known = {p.name: p for p in (*_USUAL, *map(caution_of, learners)) if p}
    if unknown := set(values) - set(known):
        raise ValueError(f"values may have the keys {quoted(known)}, not {quoted(unknown)}.")
    return {name: [known[name].checked(value) for value in values[name]] for name in values}


class _Sweep(NamedTuple):
    #: The model gave no sets of its own, so it was made to abstain.
    is_ordinary: bool
    #: By the value of the caution parameter, or under None if there is none.
    totals: dict[float | None, Totals]


def _sweep_fold(
    class_var: DiscreteVariable,
    group_of_id: pd.Series | None,
    given: _Values,
    learner: Learner,
    train: Table,
    test: Table,
    progress: Progress,
) -> _Sweep:
    model = fit(learner, train, part_of(progress, 0, 0.2))
    if is_ordinary := not offers(model, "predict_set"):
        learner = AbstainingLearner(learner)
        model = AbstainingModel(model, learner.threshold)
    values: Sequence[float | None] = [None]
    if caution := caution_of(learner):
        usual = (*caution.sweep, getattr(learner, caution.name))
        values = caution.boldest_first(given.get(caution.name) or usual)
    reading, groups = read(model, test), groups_in(test.ids, group_of_id)

    def with_caution(value: float) -> Reading:
        if offers(model, "with_caution"):
            return reading.with_caution(value)
        return read(fit(learner.with_caution(value), train, no_progress), test)

    truth, weights, totals = true_classes(class_var, test), weights_or_ones(test), {}
    for done, value in enumerate(values):
        report = nth_part(part_of(progress, 0.2, 1), done, len(values))
        mask, _ = sets_in(class_var, reading if value is None else with_caution(value), report)
        totals[value] = Answers(mask, truth, weights, groups=groups).totals()
    return _Sweep(is_ordinary, totals)
