"""A base model with a calibration and a decision rule. Saved files name this module."""

from dataclasses import asdict
from typing import Any, Self

import numpy as np
import pandas as pd
from Orange.base import Model
from Orange.data import Instance, Table

from ..core.common.arrays import Floats
from ..core.common.progress import Progress, no_progress, part_of
from ..core.decisions.calibration import Calibration
from ..data.classes import shared_classes, spread
from ..data.notices import collect, notify
from ..data.tables import as_table
from ..inspection.explanation import Explanation, one_row, reasons_frame
from ..inspection.points import EvidencePoints, points_of
from ..interface.memo import reading_once
from ..interface.model import Guesses, MatchedModel, guesses
from ..interface.saving import check_format
from ..prediction import SetPrediction
from .assessment import Assessment
from .decider import Decider
from .policies import POLICIES, policy_kind
from .reasons import RuleReasons
from .rules import Rule, checked_rule
from .trial import base_bounds
from .tuning import Tuner

_FORMAT = 1


def default_name(base_name: str, rule: Rule) -> str:
    return f"{base_name} + {policy_kind(rule).TITLE}"


class DecisionModel(MatchedModel):
    """Its probabilities are calibrated, and `assessment` says what its sets may be relied on for.

    Calling it names the most probable class or, with `Costs`, the cheapest answer.
    """

    def __init__(
        self, base: Model, decider: Decider, assessment: Assessment, tuner: Tuner | None
    ) -> None:
        super().__init__(base.domain, base.original_domain)
        self.base, self.assessment = base, assessment
        self._decider, self._tuner = decider, tuner
        self.name, self.original_data = default_name(base.name, self.rule), None
        self.used_vals = [decider.classes]

    def __repr__(self) -> str:
        return f"<DecisionModel '{self.name}' {self.rule!r}>"

    @property
    def rule(self) -> Rule:
        return self._decider.policy.rule

    def with_rule(self, rule: Rule, callback: Progress = no_progress) -> Self:
        """Return this model with another rule, without fitting the base again."""
        decider, assessment = self._trials.tuned(checked_rule(rule), callback)
        note_unmet(assessment, rule)
        model = type(self)(self.base, decider, assessment, self._tuner)
        model.original_data = self.original_data
        if self.name != default_name(self.base.name, self.rule):
            model.name = self.name
        return model

    def reliability(self) -> pd.DataFrame:
        """Return the tested rows in bins of their top probability, `calibrated` and not.

        `predicted` is the bin's mean probability, and `observed` its share of right guesses.
        """
        return self._trials.reliability()

    def tradeoff(self) -> pd.DataFrame:
        """Return the tested rows' `determinacy`, `error` and `error_upper` by `threshold`."""
        return self._trials.tradeoff(self.assessment.confidence)

    @property
    def _trials(self) -> Tuner:
        if self._tuner is None:
            raise ValueError(
                "A saved model keeps nothing of its training rows, and this needs their results. "
                "Fit the DecisionLearner again."
            )
        return self._tuner

    def _calibrated(self, raw: Floats) -> Guesses:
        decider = self._decider
        probabilities = decider.calibration.probabilities(raw[:, decider.classes])
        best = decider.classes[decider.policy.preference(probabilities).argmax(axis=1)]
        return Guesses(best, decider.widened(probabilities, raw.shape[1]))

    def _guesses(self, data: Table) -> Guesses:
        return self._calibrated(guesses(self.base, data).probabilities)

    def predict(self, X: Floats) -> tuple[Floats, Floats]:
        best, probabilities = self._calibrated(self.base(X, Model.Probs))
        return best.astype(float), probabilities

    def data_to_model_domain(self, data: Table, progress_callback: Progress = no_progress) -> Table:
        return self.base.data_to_model_domain(data)

    def predict_set(
        self, data: Table | Instance, callback: Progress = no_progress
    ) -> SetPrediction:
        """Return the rule's set for each row, in the order of the table's own classes."""
        data = as_table(data)
        answers, _, sets = self._decider.answer(self.base, data, callback)
        own = self.domain.class_var
        class_var = shared_classes(own, data)
        is_flagged = answers.approximate & (sets.sum(axis=1) > 1)
        return SetPrediction(spread(sets, list(own.values), class_var), class_var, is_flagged, self)

    def probability_bounds(
        self, data: Table | Instance, callback: Progress = no_progress
    ) -> tuple[Floats, Floats]:
        """Return calibrated lower and upper probabilities, with columns as in `predict_set`."""
        data, decider, own = as_table(data), self._decider, self.domain.class_var
        if (bounds := base_bounds(self.base, data, callback)) is None:
            bounds = (self._guesses(data).probabilities,) * 2
        else:
            least, most = decider.calibration.bounds(*(b[:, decider.classes] for b in bounds))
            bounds = decider.widened(least, len(own.values)), decider.widened(most, len(own.values))
        class_var = shared_classes(own, data)
        lower, upper = (spread(bound, list(own.values), class_var) for bound in bounds)
        return lower, upper

    def explain(self, row: Table | Instance, pair: tuple[str, str] | None = None) -> Explanation:
        """Say why one row gets its set. The cause is "rule" where the evidence alone would decide.

        Over a credal base, `evidence` and `margin` are the base's, before calibration.
        """
        with reading_once():
            found = RuleReasons(self.base, self._decider, one_row(row), no_progress)
            with collect():  # reading the row has given its notices
                return found.explanation(pair)

    def explain_all(
        self, data: Table | Instance, callback: Progress = no_progress, *, details: bool = False
    ) -> pd.DataFrame:
        """Return every row's cause, sentence, `best_guess` and `measure_next`."""
        with reading_once():
            found = RuleReasons(self.base, self._decider, as_table(data), part_of(callback, 0, 0.2))
            with collect():
                reasons = found.reasons(part_of(callback, 0.2, 1))
        return reasons_frame([reason for reason, _ in reasons], details)

    def points(self, pair: tuple[str, str] | None = None) -> EvidencePoints:
        """Return the base's points, which come before calibration and the rule."""
        return points_of(self.base, pair)

    def __getstate__(self) -> dict[str, Any]:
        """Keep the base and plain data. The rows' out-of-fold results are left behind."""
        return {
            "format": _FORMAT,
            "name": self.name,
            "base": self.base,
            "rule": (
                next(k.__name__ for k in POLICIES if isinstance(self.rule, k)),
                asdict(self.rule),
            ),
            "classes": self._decider.classes,
            "calibration": self._decider.calibration._asdict(),
            "thresholds": self._decider.policy.thresholds,
            "assessment": asdict(self.assessment),
        }

    def __setstate__(self, saved: dict[str, Any]) -> None:
        check_format(saved, _FORMAT)
        base, (kind, numbers), classes = saved["base"], saved["rule"], saved["classes"]
        rule = next(k for k in POLICIES if k.__name__ == kind)(**numbers)
        declared = base.domain.class_var.values
        policy = policy_kind(rule)(rule, [declared[c] for c in classes], declared)
        policy.thresholds = np.asarray(saved["thresholds"])
        decider = Decider(classes, Calibration(**saved["calibration"]), policy)
        DecisionModel.__init__(self, base, decider, Assessment(**saved["assessment"]), None)
        self.name = saved["name"]


def note_unmet(assessment: Assessment, rule: Rule) -> None:
    """The words are the same in every fold of an evaluation, so that they show once."""
    if not assessment.met:
        notify(
            f"The aim ({rule}) cannot be met on these rows, so nothing is decided. "
            "The model's assessment says what would help."
        )
