"""What it costs not to assume that gaps are missing at random."""

from dataclasses import dataclass, replace

import numpy as np
from Orange.base import Learner
from Orange.data import DiscreteVariable, Table
from Orange.data.util import get_unique_names
from Orange.evaluation.testing import Validation

from ..core.common.arrays import Bools, Progress, no_progress, part_of
from ..data.marks import mark_non_mar
from ..data.tables import with_metas
from ..learners import NCCLearner
from ..prediction import NO_YES
from .folds import make_folds
from .results import EvaluationResults, joined
from .run import evaluate_folds


@dataclass(frozen=True)
class AssumptionCost:
    #: One learner on the same folds twice, named "All MAR" and "Declared".
    results: EvaluationResults

    @property
    def rests_on_mar(self) -> Bools:
        """Per tested row: assuming MAR rules out a class that the declaration keeps."""
        assumed, declared = (self.results.predictions(index).mask for index in (0, 1))
        return np.asarray((declared & ~assumed).any(axis=1))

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
    n_jobs: int | None = None,
    callback: Progress = no_progress,
) -> AssumptionCost:
    """Cross-validate a learner (default: NCC) with no marks, and with the marks of `data`."""
    declared = make_folds(data, sampling, None)
    plain = mark_non_mar(data, training=False, test=False)
    learner, parts = learner or NCCLearner(), []
    for done, folds in enumerate([replace(declared, train=plain, test=plain), declared]):
        report = part_of(callback, done / 2, done / 2 + 0.5)
        parts.append(evaluate_folds(folds, [learner], None, n_jobs, report))
        for reason in parts[-1].errors.values():
            raise ValueError(f"{learner.name} failed: {reason}")
    return AssumptionCost(joined(parts, ["All MAR", "Declared"]))
