"""Tries a base on rows that it did not see. Every rule is set from this, with no new fit."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from Orange.base import Learner, Model
from Orange.data import Table

from ..base.any_model import new_profile, offers, profile_of
from ..base.jobs import run_jobs
from ..base.learner import fit
from ..base.model import MatchedModel, read
from ..base.reading import Reading
from ..core.common.arrays import Bools, Ints
from ..core.common.folds import Split
from ..core.common.progress import Progress, nth_part, part_of
from ..core.decisions.calibration import Calibration, calibrate, reliability
from ..core.decisions.sets import Span
from ..data.profile import Profile
from ..data.targets import class_column, weights_or_ones
from ..explain.tried_reading import allowing_for_blanks
from .assessment import Assessment, Circumstances, assess, drift_between, on_unfamiliar
from .automatic import automatic_rule
from .fitted import FittedRule, raw_forecast
from .rules.error_limit import tally, thinned
from .rules.rule import Forecast, Rule


class _TestedFold(NamedTuple):
    forecast: Forecast
    #: Kept only if bounds may be asked of it, since it keeps the model.
    reading: Reading | None
    is_unfamiliar: Bools
    #: In how many rows each feature has an unfamiliar value.
    unfamiliar_features: Counter[str]


class Checks(NamedTuple):
    """What makes a row unfamiliar, beside the training rows themselves."""

    doubt_unfamiliar: bool
    required: Collection[str] = ()
    ranges: Mapping[str, tuple[float, float]] = {}

    def profile(self, model: Model, rows: Table) -> Profile:
        """Return the profile of a base that was fitted on these rows."""
        return (profile_of(model) or new_profile(model, rows)).demanding(self.required, self.ranges)


def _joined_span(forecasts: Sequence[Forecast]) -> Span | None:
    if not any(x.span for x in forecasts):
        return None
    spans = (x.span or Span(x.truth < 0, x.probabilities, x.probabilities) for x in forecasts)
    return Span(*map(np.concatenate, zip(*spans, strict=True)))


class Tested:
    """Rows, each answered by a model that was fitted without it."""

    def __init__(self, parts: Sequence[_TestedFold], groups: Ints) -> None:
        forecasts = [part.forecast for part in parts]
        columns = zip(*((*x.answers, x.truth, x.weights) for x in forecasts), strict=True)
        arrays: list[Any] = list(map(np.concatenate, columns))
        joined = Forecast(forecasts[0].classes, *arrays)
        self.raw = replace(joined, groups=groups, span=_joined_span(forecasts))
        #: The rows of the last part, which by time are the latest.
        self.is_last = np.arange(len(groups)) >= len(groups) - len(forecasts[-1].truth)
        self.is_unfamiliar = np.concatenate([part.is_unfamiliar for part in parts])
        self.unfamiliar_features = sum((part.unfamiliar_features for part in parts), Counter[str]())
        self._readings = [part.reading for part in parts if part.reading]

    def add_bounds(self, progress: Progress) -> None:
        """Few rules need the base's bounds, so they are made when first asked for."""
        if readings := self._readings:
            ends = [x.bounds(nth_part(progress, n, len(readings))) for n, x in enumerate(readings)]
            lower, upper = (np.concatenate(end) for end in zip(*ends, strict=True))
            self.raw, self._readings = replace(self.raw, lower=lower, upper=upper), []

    def calibration(self, classes: Ints) -> Calibration:
        rows = self.raw.of_classes(classes)
        return calibrate(rows.probabilities, rows.truth, rows.weights, rows.n_independent())

    def as_taken_by(self, fitted: FittedRule) -> Forecast:
        """No threshold can decide an unfamiliar row, here as in use."""
        rows = fitted.calibrated(self.raw)
        return replace(rows, base_sets=rows.base_sets | self.is_unfamiliar[:, None])


class Trial:
    """Holds a few numbers for every training row, so it is never saved.

    `unset` has the calibration. It is set on the `held_out` rows if there are any.
    """

    def __init__(
        self, unset: FittedRule, inner: Tested | None, held_out: Tested | None, basis: Circumstances
    ) -> None:
        tested = held_out or inner
        assert tested is not None
        self._unset, self._inner, self._held_out, self._tested = unset, inner, held_out, tested
        basis = basis._replace(
            unfamiliar=on_unfamiliar(tested.is_unfamiliar, tested.unfamiliar_features)
        )
        self._basis = (
            basis._replace(drift=self._drift(inner)) if inner and basis.grouping.time else basis
        )

    def _drift(self, earlier: Tested) -> str:
        """Compare the earliest half of the tested rows with the held-out ones, or the last fold."""
        inner, tested = earlier.raw, self._tested
        is_early = np.arange(len(inner.truth)) <= len(inner.truth) / 2
        if not (is_early := is_early & (bool(self._held_out) | ~earlier.is_last)).any():
            return ""
        return drift_between(inner.tested_rows(is_early), tested.raw.tested_rows(tested.is_last))

    def settled(self, rule: Rule | None, progress: Progress) -> tuple[FittedRule, Assessment]:
        """With no `rule`, the inner folds choose one."""
        basis = self._basis
        if rule is None:
            assert self._inner is not None
            planning = self._planning_rows(self._inner) if self._held_out else None
            rows = planning or self._inner.as_taken_by(self._unset)
            rule, reason = automatic_rule(rows, min(self._tested.raw.n_groups / rows.n_groups, 1))
            basis = basis._replace(choice=reason)
        fitted = self._unset._replace(rule=rule)
        rule.check_classes(self._tested.raw.classes)
        if rule.NEEDS_BOUNDS:
            self._tested.add_bounds(part_of(progress, 0, 0.8))
        tested = self._tested.as_taken_by(fitted)
        inner = self._planning_rows(self._inner) if self._held_out and self._inner else None
        settled = rule.settle(tested, inner)
        sets = rule.answers(tested, settled.thresholds, part_of(progress, 0.8, 1))
        sets[self._tested.is_unfamiliar] = True
        assessment = assess(rule, settled, tested, sets, basis)
        return fitted._replace(thresholds=settled.thresholds), assessment

    def _planning_rows(self, inner: Tested) -> Forecast:
        """The inner rows, with each group counting once if it does so among the held-out ones."""
        rows = inner.as_taken_by(self._unset)
        if self._basis.grouping.time:
            return rows
        return replace(rows, weights=rows.weights / np.bincount(rows.groups)[rows.groups])

    def reliability(self) -> pd.DataFrame:
        raw, columns = self._tested.raw, ["rows", "predicted", "observed"]
        both = {False: raw.of_classes(self._unset.classes), True: self._unset.calibrated(raw)}
        frames = [
            pd.DataFrame(
                reliability(rows.probabilities, rows.truth, rows.weights), columns=columns
            ).assign(calibrated=is_calibrated)
            for is_calibrated, rows in both.items()
        ]
        return pd.concat(frames, ignore_index=True)

    def tradeoff(self, confidence: float) -> pd.DataFrame:
        rows = self._tested.as_taken_by(self._unset)
        counts = thinned(tally(rows), 200)
        columns = {
            "threshold": counts.thresholds,
            "determinacy": counts.decided / rows.weights.sum(),
            "error": counts.error,
            "error_upper": counts.error_upper(confidence),
        }
        return pd.DataFrame(columns)


def cross_tested(
    base: Learner,
    rows: Table,
    splits: Sequence[Split],
    groups: Ints,
    checks: Checks,
    n_jobs: int | None,
    progress: Progress,
) -> Tested:
    """Answer the tested rows of each split with a model of its other rows."""
    jobs = (partial(_run_fold, base, rows[train], rows[test], checks) for train, test in splits)
    # The folds' notices are left out: the fit on all rows gives them, with the right counts.
    parts = [result for result, _ in run_jobs(jobs, len(splits), n_jobs, progress)]
    return Tested(parts, np.concatenate([groups[test] for _, test in splits]))


def held_out_tested(
    reading: Reading,
    truth: Ints,
    groups: Ints,
    profile: Profile | None,
    doubt_unfamiliar: bool,
    progress: Progress,
) -> Tested:
    return Tested([_answered(reading, truth, profile, doubt_unfamiliar, progress)], groups)


def _answered(
    base: Reading, truth: Ints, profile: Profile | None, doubt_unfamiliar: bool, progress: Progress
) -> _TestedFold:
    reading, weights = allowing_for_blanks(base, profile), weights_or_ones(base.table)
    forecast = replace(raw_forecast(reading, False, progress), truth=truth, weights=weights)
    kept = reading if offers(reading.model, "probability_bounds") else None
    if not doubt_unfamiliar:
        return _TestedFold(forecast, kept, np.zeros(len(truth), dtype=bool), Counter())
    unfamiliar = reading.unfamiliar_to(profile)
    return _TestedFold(forecast, kept, unfamiliar.rows, unfamiliar.by_feature)


def _run_fold(
    base: Learner, train: Table, test: Table, checks: Checks, progress: Progress
) -> _TestedFold:
    model = fit(base, train, part_of(progress, 0, 0.7))
    if model.domain.class_var.values != train.domain.class_var.values:
        raise ValueError(
            f"The preprocessor of {base.name} changes the classes. Apply it to the data instead."
        )
    truth, profile = class_column(test).astype(np.intp), checks.profile(model, train)
    report = part_of(progress, 0.7, 1)
    part = _answered(read(model, test), truth, profile, checks.doubt_unfamiliar, report)
    if np.isin(part.forecast.probabilities, (0, 1)).all() and _names_classes_only(model, train[:1]):
        raise ValueError(
            f"{base.name} gives no probabilities, and a decision rule needs them. Use another "
            "base, or turn them on, as in SVMLearner(probability=True)."
        )
    model.original_data = None  # or every fold would keep its copy of the rows
    return part


def _names_classes_only(model: Model, row: Table) -> bool:
    """Orange turns a bare class into probabilities of 0 and 1, which a pure leaf has too."""
    if isinstance(model, MatchedModel) or type(model).__call__ is not Model.__call__:
        return False
    found = model.predict_storage(model.data_to_model_domain(row))
    return not isinstance(found, tuple) and np.ndim(found) == 1
