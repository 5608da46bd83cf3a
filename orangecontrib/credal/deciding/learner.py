"""Wraps any classifier in a decision rule."""

from numbers import Integral
from typing import Any

import numpy as np
from Orange.base import Learner
from Orange.data import Domain, Table
from Orange.regression import Learner as RegressionLearner

from ..base.learner import SetLearner, fit, settings_of
from ..base.parameters import NumberParameter
from ..base.reading import offers
from ..core.common import limits
from ..core.common.progress import Progress, part_of
from ..data.targets import class_column
from ..data.words import as_percent
from ..scorecard import ScorecardLearner
from .model import DecisionModel, default_name, note_unmet
from .rules import Utility
from .rules.rule import OPEN, Rule, checked_rule
from .trial import Trial, cross_tested, held_out_tested, split_off

HOLDOUT = NumberParameter("holdout", "Held out", **OPEN)


class DecisionLearner(SetLearner):
    """Calibrates any classifier, the `base`, and makes it answer by a `rule`.

    The defaults are `ScorecardLearner()` and `Utility(0.65)`.

    Both are set on `folds` inner folds of the training rows, and the base is then fitted on all of
    them, so the model's `assessment` is an estimate. With `holdout`, that share of the rows is set
    aside first and used for nothing but the rule, which gives a guarantee.

    >>> from orangecontrib.credal import ErrorLimit, NCCLearner
    >>> model = DecisionLearner(NCCLearner(), ErrorLimit(0.1))(Table("heart_disease"))
    >>> model.assessment.error_upper <= 0.1 < model.assessment.decided / model.assessment.rows
    True
    """

    __returns__ = DecisionModel

    def __init__(
        self,
        base: Learner | None = None,
        rule: Rule | None = None,
        holdout: float | None = None,
        *,
        folds: int = 5,
        random_state: int | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__()
        self.base = ScorecardLearner() if base is None else base
        self.rule = Utility() if rule is None else rule
        self.holdout, self.folds = holdout, folds
        self.random_state, self.n_jobs = random_state, n_jobs
        self._check()
        self.name = default_name(self.base.name, self.rule)

    def _check(self) -> None:
        if not isinstance(self.base, Learner) or isinstance(self.base, RegressionLearner):
            raise ValueError(
                "The base must be an Orange learner that classifies, like NCCLearner(), "
                f"not {self.base!r}."
            )
        checked_rule(self.rule)
        if self.holdout is not None:
            HOLDOUT.checked(self.holdout)
        if not isinstance(self.folds, Integral) or self.folds < 2:
            raise ValueError(f"folds must be a whole number of 2 or more, not {self.folds!r}.")

    @property
    def params(self) -> dict[str, Any]:
        self._check()
        names = ("base", "rule", "holdout", "folds", "random_state", "n_jobs")
        return {name: getattr(self, name) for name in names}

    def describe_settings(self) -> list[tuple[str, str]]:
        self._check()
        held_out = [] if self.holdout is None else [(HOLDOUT.label, as_percent(self.holdout))]
        return [
            ("Aim", str(self.rule)),
            *held_out,
            ("Base", self.base.name),
            *settings_of(self.base),
        ]

    def incompatibility_reason(self, domain: Domain) -> str | None:
        return super().incompatibility_reason(domain) or self.base.incompatibility_reason(domain)

    def fit_rows(self, rows: Table, original: Domain, progress: Progress) -> DecisionModel:
        limits.check_size(len(np.unique(class_column(rows))), 0)
        self.rule.check_classes(rows.domain.class_var.values)  # before the long work
        random, held = np.random.RandomState(self.random_state), None
        if self.holdout is not None:
            rows, held = split_off(rows, self.holdout, random)
        inner = cross_tested(
            self.base, rows, self.folds, random, self.n_jobs, part_of(progress, 0, 0.75)
        )
        base = fit(self.base, rows, part_of(progress, 0.75, 0.9))
        held_out = (
            None if held is None else held_out_tested(base, held, part_of(progress, 0.9, 0.95))
        )
        trial = Trial(inner, held_out, joins_base=offers(base, "predict_set"))
        fitted, assessment = trial.settled(self.rule, part_of(progress, 0.95, 1))
        note_unmet(assessment, self.rule)
        return DecisionModel(base, fitted, assessment, trial)
