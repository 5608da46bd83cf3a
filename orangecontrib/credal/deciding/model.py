"""A base model with a calibration and a decision rule. Saved files name this module."""

from typing import Any, Self

import numpy as np
import pandas as pd
from Orange.base import Model
from Orange.data import Domain, Table

from ..additive.model import AdditiveModel
from ..additive.wording import Wording
from ..base.model import MatchedModel, read
from ..base.parameters import NumberParameter
from ..base.points import EvidencePoints, points_of
from ..base.reading import SHOWN_LEVEL
from ..core.common.arrays import Floats, Ints
from ..core.common.progress import Progress, no_progress
from ..core.decisions.calibration import Calibration
from ..data.frames import indexed, is_named_frame
from ..data.grouping import GroupArgument, group_name
from ..data.notices import notify
from ..data.profile import Profile
from ..data.ranges import SpecialValues
from ..data.tables import NewRows, as_table
from ..explain.reasons import ExplainingModel
from ..explain.tried_reading import allowing_for_blanks
from ..prediction import interval_of, totals_of
from ..upgrades.pickles import format_of, upgraded
from . import automatic
from .assessment import Assessment
from .fitted import FittedRule
from .reading import RuleReading
from .retuning import retuned
from .rules.rule import Rule, checked_rule, checked_share, rule_kinds
from .trial import Trial

UNDECIDED = NumberParameter("undecided", "Undecided", least=0, most=1, excludes_most=True)


def default_name(base_name: str, rule: Rule | None) -> str:
    return f"{base_name} + {automatic.TITLE if rule is None else rule.TITLE}"


class DecisionModel(ExplainingModel):
    """Its probabilities are calibrated, and `assessment` says what its sets may be relied on for.

    Calling it names one class of the set: for an undecided row the one that the rule guards most,
    if it guards any, and otherwise the most probable or the cheapest.
    """

    def __init__(
        self,
        base: Model,
        fitted: FittedRule,
        assessment: Assessment,
        profile: Profile | None = None,
        trial: Trial | None = None,
    ) -> None:
        super().__init__(base.domain, base.original_domain)
        self.base, self.assessment, self.training_profile = base, assessment, profile
        self._fitted, self._trial = fitted, trial
        self.name, self.original_data = default_name(base.name, self.rule), None
        self.used_vals = [fitted.classes]

    def __repr__(self) -> str:
        return f"<DecisionModel '{self.name}' {self.rule!r}>"

    @property
    def rule(self) -> Rule:
        return self._fitted.rule

    @property
    def wording(self) -> Wording:
        """The texts that an exported file gave the base."""
        return getattr(self.base, "wording", {})

    @property
    def doubt_unfamiliar(self) -> bool:
        """Whether rows that are unlike the training data are left undecided."""
        return self._fitted.doubt_unfamiliar

    @property
    def order(self) -> tuple[str, ...]:
        """The classes from the lowest to the highest, or none if they were given no order."""
        return self._fitted.order

    def with_rule(self, rule: Rule | None, callback: Progress = no_progress) -> Self:
        """Return this model with another `rule`, without fitting the base again.

        None stands for the automatic rule of `DecisionLearner`.

        `callback` is told the share of the work done, and cancels it by raising.
        """
        fitted, assessment = self._known_trial.settled(
            rule if rule is None else checked_rule(rule), callback
        )
        return self._set_anew(fitted, assessment, self.training_profile, self._trial)

    def retune(
        self,
        data: NewRows,
        *,
        rule: Rule | None = None,
        group: GroupArgument = None,
        callback: Progress = no_progress,
    ) -> Self:
        """Return this model with its rule set again on new rows. The base stays as it is.

        `data` holds rows with known outcomes that the model has not seen. They serve as held-out
        rows do, so the new `assessment` can be a guarantee for rows like them. `rule` replaces the
        model's own, and `group` the column whose rows belong together. A loaded model can do this.

        Training rows are refused, and so are rows whose outcomes were chosen by their answers. Of
        returned worklists, the rows that were drawn for checking are used.

        `callback` is told the share of the work done, and cancels it by raising.

        >>> from orangecontrib.credal import DecisionLearner, MissLimit, NCCLearner
        >>> heart = Table("heart_disease")
        >>> model = DecisionLearner(NCCLearner(), MissLimit(0.2))(heart[::2])
        >>> model.assessment.guaranteed, model.retune(heart[1::2]).assessment.guaranteed
        (False, True)
        """
        fitted = self._fitted._replace(rule=self.rule if rule is None else checked_rule(rule))
        group = self.assessment.group if group is None else group_name(group)
        return self._set_anew(*retuned(self, fitted, as_table(data, self), group, callback), None)

    def _set_anew(
        self,
        fitted: FittedRule,
        assessment: Assessment,
        profile: Profile | None,
        trial: Trial | None,
    ) -> Self:
        note_unmet(assessment, fitted.rule)
        model = type(self)(self.base, fitted, assessment, profile, trial)
        model.original_data = self.original_data
        if self.name not in (default_name(self.base.name, x) for x in (self.rule, None)):
            model.name = self.name
        return model

    def reliability(self) -> pd.DataFrame:
        """Return the tested rows in bins of their top probability, `calibrated` and not.

        `predicted` is the bin's mean probability, and `observed` its share of right guesses.
        """
        return self._known_trial.reliability()

    def tradeoff(self) -> pd.DataFrame:
        """Return the tested rows' `determinacy`, `error` and `error_upper` by `threshold`."""
        return self._known_trial.tradeoff(self.rule)

    def cutoff_table(self, risk_of: str | None = None, undecided: float = 0.15) -> pd.DataFrame:
        """Return pairs of cut-offs for `Cutoffs`, and what each does in the inner folds.

        There must be two classes. `risk_of` is by default the one that the rule guards, or else
        the rarer. Each pair leaves about the share `undecided` between `below` and `above`; the
        model's own cut-offs have a line too. The other columns give the share of the rows that get
        each answer, and then the rate of `risk_of` among them. They are estimates. With whole
        points, a cut-off is offered only if the final card parts the rows much as the folds do.

        >>> from orangecontrib.credal import DecisionLearner
        >>> DecisionLearner()(Table("heart_disease")).cutoff_table("1").columns.tolist()[:6]
        ['below', 'above', 'answered 0', 'undecided', 'answered 1', '1 in answered 0']
        """
        risk_of = None if risk_of is None else str(risk_of)
        return self._known_trial.cutoff_table(
            self.rule, risk_of, checked_share(UNDECIDED, undecided)
        )

    @property
    def _known_trial(self) -> Trial:
        if self._trial is None:
            raise ValueError(
                "A saved or retuned model keeps nothing of its training rows, and this needs their "
                "results. Fit the DecisionLearner again, or give retune new rows and a rule."
            )
        return self._trial

    def _read(self, table: Table) -> RuleReading:
        base = allowing_for_blanks(read(self.base, table), self.training_profile)
        return RuleReading(self, base, self._fitted)

    def _curves(self) -> dict[str, SpecialValues]:
        return self.base._curves() if isinstance(self.base, MatchedModel) else {}

    def predict(self, X: Floats) -> tuple[Floats, Floats]:
        if is_named_frame(X):
            best, probabilities = self._frame_guesses(X)
        else:
            self.base(X[:1000], Model.Probs)  # which says what is wrong with an array
            rows = Table.from_numpy(Domain(self.domain.attributes), X)
            best, probabilities = self._read(rows).guesses
        return best.astype(float), probabilities

    def data_to_model_domain(self, data: Table, progress_callback: Progress = no_progress) -> Table:
        return self.base.data_to_model_domain(data)

    def probability_interval(
        self, data: NewRows, level: float = SHOWN_LEVEL, callback: Progress = no_progress
    ) -> tuple[Floats, Floats]:
        """Return the base's interval at this `level`, widened to hold its calibrated one too.

        The base must have one. It is an estimate.

        `data` and `callback` are as in `predict_set`.
        """
        reading = self._read(as_table(data, self)).warned()
        return indexed(interval_of(reading, level, callback), data, reading.class_var)

    @property
    def _whole_points(self) -> object:
        return getattr(self.base, "_whole_points", None)

    def totals(self, data: NewRows, callback: Progress = no_progress) -> tuple[Ints, Ints]:
        """Return each row's lowest and highest total, if the base has `whole_points`.

        The rule then comes to at most two cut-offs on the total, whose odds it leaves as they are.
        `data` and `callback` are as in `predict_set`.
        """
        return indexed(totals_of(self._read(as_table(data, self)).warned(), callback), data)

    def points(self, pair: tuple[str, str] | None = None) -> EvidencePoints:
        """Return the base's points for a `pair` of classes, before calibration and the rule."""
        return points_of(self.base, pair)

    def _answers_rest_on(self) -> dict[str, Any]:
        """For the fingerprint. The same fit on another machine may differ in its last digits."""
        fitted, checks = self._fitted, None
        if self.training_profile is not None:
            checks = self.training_profile.for_answers(
                with_fillings=not isinstance(self.base, AdditiveModel),
                with_ranges=self.doubt_unfamiliar,
            )
        return fitted._asdict() | {
            "thresholds": np.round(fitted.thresholds, 10),
            "calibration": [np.round(numbers, 9) for numbers in fitted.calibration],
            "base": self.base,
            "checks": checks,
        }

    def __getstate__(self) -> dict[str, Any]:
        """Keep the base and plain data. The rows' out-of-fold results are left behind."""
        return {
            "format": format_of("decision rule"),
            "name": self.name,
            "base": self.base,
            "rule": (
                next(name for name, kind in rule_kinds().items() if isinstance(self.rule, kind)),
                dict(vars(self.rule)),
            ),
            "classes": self._fitted.classes,
            "calibration": self._fitted.calibration._asdict(),
            "joins_base": self._fitted.joins_base,
            "doubt_unfamiliar": self.doubt_unfamiliar,
            "order": self.order,
            "profile": self._saved_profile(),
            "thresholds": self._fitted.thresholds,
            "assessment": self.assessment.saved(),
        }

    def __setstate__(self, saved: dict[str, Any]) -> None:
        saved = upgraded("decision rule", saved)
        kind, numbers = saved["rule"]
        fitted = FittedRule(
            rule=rule_kinds()[kind](**numbers),
            thresholds=np.asarray(saved["thresholds"]),
            classes=saved["classes"],
            calibration=Calibration(**saved["calibration"]),
            joins_base=saved["joins_base"],
            doubt_unfamiliar=saved["doubt_unfamiliar"],
            order=tuple(saved["order"]),
        )
        assessment = Assessment.loaded(saved["assessment"], fitted.rule)
        DecisionModel.__init__(self, saved["base"], fitted, assessment)
        self.name = saved["name"]
        self._load_profile(saved)


class UnmetAim(str):
    """A notice that an evaluation gives in its own words, since it may hold in some folds only."""

    __slots__ = ()


def note_unmet(assessment: Assessment, rule: Rule) -> None:
    if assessment._gives_up:
        notify(
            UnmetAim(
                f"The aim ({rule}) cannot be met on these rows, so nothing is decided. "
                "The model's assessment says what would help."
            )
        )
    elif not assessment.met:
        notify(f"The aim ({rule}) cannot be met on these rows. {assessment.advice}")
