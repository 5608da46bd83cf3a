"""Tries a base on rows that it did not see. Every rule is set from this, with no new fit."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from Orange.base import Learner, Model
from Orange.data import Table

from ..base.jobs import run_jobs
from ..base.learner import fit
from ..base.model import MatchedModel, read
from ..base.reading import Reading, offers
from ..core.common.arrays import Ints
from ..core.common.folds import Split
from ..core.common.progress import Progress, nth_part, part_of
from ..core.decisions.calibration import calibrate, reliability
from ..data.targets import class_column, weights_or_ones
from .assessment import Assessment, Basis, assess, drift_between
from .fitted import FittedRule, raw_forecast
from .rules.error_limit import tally, thinned
from .rules.rule import Forecast, Rule
from .rules.utility import Utility


class _Tested:
    """Rows, each answered by a model that was fitted without it."""

    def __init__(self, parts: Sequence[tuple[Forecast, Reading | None]], groups: Ints) -> None:
        columns = zip(*((*x.answers, x.truth, x.weights) for x, _ in parts), strict=True)
        self.raw = replace(
            Forecast(parts[0][0].classes, *map(np.concatenate, columns)), groups=groups
        )
        #: The rows of the last part, which by time are the latest.
        self.is_last = np.arange(len(groups)) >= len(groups) - len(parts[-1][0].truth)
        self._readings = [reading for _, reading in parts if reading]

    def with_bounds(self, progress: Progress) -> Forecast:
        """Few rules need the base's bounds, so they are made when first asked for."""
        if readings := self._readings:
            ends = [x.bounds(nth_part(progress, n, len(readings))) for n, x in enumerate(readings)]
            lower, upper = (np.concatenate(end) for end in zip(*ends, strict=True))
            self.raw, self._readings = replace(self.raw, lower=lower, upper=upper), []
        return self.raw


class Trial:
    """Holds a few numbers for every training row, so it is never saved."""

    def __init__(
        self, inner: _Tested, held_out: _Tested | None, basis: Basis, joins_base: bool
    ) -> None:
        self._inner, self._held_out, self._tested = inner, held_out, held_out or inner
        has_rows = np.array([name not in basis.empty for name in inner.raw.classes])
        classes = np.flatnonzero(inner.raw.base_sets.any(axis=0) | has_rows)
        rows = inner.raw.of_classes(classes)
        calibration = calibrate(rows.probabilities, rows.truth, rows.weights, rows.n_independent())
        self._unset = FittedRule(Utility(), np.zeros(0), classes, calibration, joins_base)
        self._basis = basis._replace(drift=self._drift()) if basis.grouping.time else basis

    def _drift(self) -> str:
        """Compare the earliest half of the tested rows with the held-out ones, or the last fold."""
        inner, tested = self._inner.raw, self._tested
        is_early = np.arange(len(inner.truth)) <= len(inner.truth) / 2
        if not (is_early := is_early & (bool(self._held_out) | ~self._inner.is_last)).any():
            return ""
        return drift_between(inner.tested_rows(is_early), tested.raw.tested_rows(tested.is_last))

    def settled(self, rule: Rule, progress: Progress) -> tuple[FittedRule, Assessment]:
        fitted, raw = self._unset._replace(rule=rule), self._tested.raw
        rule.check_classes(raw.classes)
        if rule.NEEDS_BOUNDS:
            raw = self._tested.with_bounds(part_of(progress, 0, 0.8))
        tested = fitted.calibrated(raw)
        inner = self._planning_rows() if self._held_out else None
        settled = rule.settle(tested, inner)
        sets = rule.sets(tested, settled.thresholds, part_of(progress, 0.8, 1))
        assessment = assess(rule, settled, tested, sets, self._basis)
        return fitted._replace(thresholds=settled.thresholds), assessment

    def _planning_rows(self) -> Forecast:
        """The inner rows, with each group counting once if it does so among the held-out ones."""
        rows = self._unset.calibrated(self._inner.raw)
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
        rows = self._unset.calibrated(self._tested.raw)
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
    n_jobs: int | None,
    progress: Progress,
) -> _Tested:
    """Answer the tested rows of each split with a model of its other rows."""
    jobs = (partial(_run_fold, base, rows[train], rows[test]) for train, test in splits)
    # The folds' notices are left out: the fit on all rows gives them, with the right counts.
    parts = [result for result, _ in run_jobs(jobs, len(splits), n_jobs, progress)]
    return _Tested(parts, np.concatenate([groups[test] for _, test in splits]))


def held_out_tested(model: Model, rows: Table, groups: Ints, progress: Progress) -> _Tested:
    return _Tested([_answered(model, rows, progress)], groups)


def _answered(model: Model, rows: Table, progress: Progress) -> tuple[Forecast, Reading | None]:
    """The reading, and so the model, is kept only if bounds may be asked of it."""
    reading = read(model, rows)
    truth, weights = class_column(rows).astype(np.intp), weights_or_ones(rows)
    forecast = replace(raw_forecast(reading, False, progress), truth=truth, weights=weights)
    return forecast, reading if offers(model, "probability_bounds") else None


def _run_fold(
    base: Learner, train: Table, test: Table, progress: Progress
) -> tuple[Forecast, Reading | None]:
    model = fit(base, train, part_of(progress, 0, 0.7))
    if model.domain.class_var.values != train.domain.class_var.values:
        raise ValueError(
            f"The preprocessor of {base.name} changes the classes. Apply it to the data instead."
        )
    forecast, reading = _answered(model, test, part_of(progress, 0.7, 1))
    if np.isin(forecast.probabilities, (0, 1)).all() and _names_classes_only(model, train[:1]):
        raise ValueError(
            f"{base.name} gives no probabilities, and a decision rule needs them. Use another "
            "base, or turn them on, as in SVMLearner(probability=True)."
        )
    model.original_data = None  # or every fold would keep its copy of the rows
    return forecast, reading


def _names_classes_only(model: Model, row: Table) -> bool:
    """Orange turns a bare class into probabilities of 0 and 1, which a pure leaf has too."""
    if isinstance(model, MatchedModel) or type(model).__call__ is not Model.__call__:
        return False
    found = model.predict_storage(model.data_to_model_domain(row))
    return not isinstance(found, tuple) and np.ndim(found) == 1
