"""What it costs not to assume that gaps are missing at random."""

from collections.abc import Iterable
from contextlib import nullcontext
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from Orange.base import Learner
from Orange.data import DiscreteVariable, Table, Variable
from Orange.data.util import get_unique_names
from Orange.evaluation.testing import Validation

from ..core.common.arrays import Bools
from ..core.common.progress import Progress, no_progress, part_of
from ..counting.learners import NCCLearner
from ..data.grouping import GroupArgument
from ..data.marks import feature_names, mark_non_mar, non_mar_marks
from ..data.notices import collect
from ..data.tables import NO_YES, with_metas
from .folds import make_folds
from .resting import resting_by_feature, rests
from .results import EvaluationResults, joined
from .run import evaluate_folds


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
