"""The caution curve: what each step of caution buys in accuracy, and costs in determinacy."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from Orange.base import Learner
from Orange.data import Table
from Orange.evaluation.testing import Validation

from ..abstaining import AbstainingLearner, top_classes
from ..core.common.arrays import Progress, no_progress, part_of
from ..core.common.scores import Answers, set_scores
from ..data.classes import true_classes
from ..data.notices import quoted
from ..data.precise import precise_prediction
from ..data.tables import frame_to_table
from ..interface.parameters import checked
from ..learners import CredalLearner
from .folds import make_folds
from .results import unique_names
from .run import Failure, fit, learner_list, run_folds

_SWEEPS = {
    "s": (0.01, 0.03, 0.1, 0.25, 0.5, 1, 2, 4, 6, 8, 12, 16, 24, 32, 48, 64, 128, 256),
    "alpha": (1, 0.95, 0.9, 0.75, 0.5, 0.25, 0.1, 0.03, 0.01, 1e-3, 1e-4, 1e-6, 1e-9),
    "threshold": (0, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.98, 0.99, 0.999, 0.9999, 0.999999),
}
_SCORES = ["determinacy", "single_accuracy", "set_accuracy", "discounted_accuracy", "u65", "u80"]


@dataclass(frozen=True, eq=False)
class CautionCurve:
    """A score picked on this curve is optimistic: it was chosen on the rows that measured it."""

    #: A row per `learner` and `value` of its `parameter`, boldest first, with its scores.
    points: pd.DataFrame
    #: The learners by name. Ordinary ones are wrapped in `AbstainingLearner`.
    learners: dict[str, Learner]
    #: The reason of each learner that failed.
    errors: dict[str, str]

    def learner_at(self, point: int) -> Learner:
        """Return the learner with the setting of one row of `points`."""
        name, parameter, value = self.points.loc[point, ["learner", "parameter", "value"]]
        learner = self.learners[name].with_caution(float(value))
        learner.name = f"{name} ({parameter} = {value:g})"
        return learner

    def point_for(self, accuracy: float, learner: str | None = None) -> int | None:
        """Return the point that decides most rows with at least this accuracy, or None."""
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
    values: Mapping[str, Sequence[float]] | None = None,
    n_jobs: int | None = None,
    callback: Progress = no_progress,
) -> CautionCurve:
    """Sweep each learner's caution over cross-validation, fitting each fold once.

    An ordinary learner abstains below a probability threshold. `values` maps "s", "alpha" or
    "threshold" to the values to try in place of the usual ones.
    """
    if unknown := set(values or ()) - set(_SWEEPS):
        raise ValueError(f"values may have the keys {quoted(_SWEEPS)}, not {quoted(unknown)}.")
    learners = [
        x if isinstance(x, CredalLearner | AbstainingLearner) else AbstainingLearner(x)
        for x in learner_list(learners)
    ]
    named = dict(zip(unique_names(learners), learners, strict=True))
    given = {name: [checked(name, v) for v in sweep] for name, sweep in (values or {}).items()}
    folds = make_folds(data, sampling, None)
    found = run_folds(folds, learners, partial(_sweep_fold, given), None, n_jobs, callback)
    rows, errors = [], {}
    for (name, learner), by_fold in zip(named.items(), found, strict=True):
        if isinstance(by_fold, Failure):
            errors[name] = by_fold.reason
            continue
        for value, (sizes, hits) in zip(
            _sweep(given, learner), np.concatenate(by_fold, 2), strict=True
        ):
            scores = set_scores(Answers(sizes, hits > 0, hits > 0, folds.weights))
            rows.append([name, learner.caution_parameter, value, *(scores[s] for s in _SCORES)])
    points = pd.DataFrame(rows, columns=["learner", "parameter", "value", *_SCORES])
    return CautionCurve(points.astype(dict.fromkeys(["value", *_SCORES], float)), named, errors)


def _sweep(given: Mapping[str, Sequence[float]], learner: Learner) -> list[float]:
    name = learner.caution_parameter
    values = given.get(name) or (*_SWEEPS[name], getattr(learner, name))
    return sorted(set(map(float, values)), reverse=name == "alpha")


def _sweep_fold(
    given: Mapping[str, Sequence[float]],
    learner: Learner,
    train: Table,
    test: Table,
    progress: Progress,
) -> np.ndarray:
    """Return values × (set size, holds the true class) × rows."""
    model, values = fit(learner, train, part_of(progress, 0, 0.2)), _sweep(given, learner)
    if isinstance(learner, AbstainingLearner):
        class_var, _, probabilities = precise_prediction(model.model, test)
        masks = [top_classes(probabilities, value) for value in values]
    else:
        masks = []
        for done, value in enumerate(values):
            share = 0.2 + 0.8 * done / len(values)
            sets = model.with_caution(value).predict_set(test, part_of(progress, share, share))
            masks.append(sets.mask)
        class_var = sets.class_var
    truth = np.arange(len(test)), true_classes(class_var, test)
    return np.array([(mask.sum(axis=1), mask[truth]) for mask in masks], dtype=np.int16)
