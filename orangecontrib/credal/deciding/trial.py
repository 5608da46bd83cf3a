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
from ..core.common.folds import deal_folds
from ..core.common.progress import Progress, nth_part, part_of
from ..core.decisions.calibration import calibrate, reliability
from ..data.notices import notify
from ..data.targets import class_column, weights_or_ones
from ..data.words import counted, listed, quoted
from .assessment import Assessment, Basis, assess
from .fitted import FittedRule, raw_forecast
from .rules.error_limit import tally, thinned
from .rules.rule import Forecast, Rule
from .rules.utility import Utility


class _Tested:
    """Rows, each answered by a model that was fitted without it."""

    def __init__(self, parts: Sequence[tuple[Forecast, Reading | None]], order: Ints) -> None:
        columns = zip(*((*x.answers, x.truth, x.weights) for x, _ in parts), strict=True)
        self.raw = Forecast(parts[0][0].classes, *(np.concatenate(c)[order] for c in columns))
        self._order, self._readings = order, [reading for _, reading in parts if reading]

    def with_bounds(self, progress: Progress) -> Forecast:
        """Few rules need the base's bounds, so they are made when first asked for."""
        if readings := self._readings:
            ends = [x.bounds(nth_part(progress, n, len(readings))) for n, x in enumerate(readings)]
            lower, upper = (np.concatenate(end)[self._order] for end in zip(*ends, strict=True))
            self.raw, self._readings = replace(self.raw, lower=lower, upper=upper), []
        return self.raw


class Trial:
    """Holds a few numbers for every training row, so it is never saved."""

    def __init__(self, inner: _Tested, held_out: _Tested | None, joins_base: bool) -> None:
        self._inner, self._held_out, self._tested = inner, held_out, held_out or inner
        is_weighed = np.asarray(inner.raw.base_sets.any(axis=0))
        is_weighed[np.append(inner.raw.truth, self._tested.raw.truth)] = True
        classes = np.flatnonzero(is_weighed)
        rows = inner.raw.of_classes(classes)
        calibration = calibrate(rows.probabilities, rows.truth, rows.weights, rows.n_independent())
        self._unset = FittedRule(Utility(), np.zeros(0), classes, calibration, joins_base)

    def settled(self, rule: Rule, progress: Progress) -> tuple[FittedRule, Assessment]:
        fitted, raw = self._unset._replace(rule=rule), self._tested.raw
        rule.check_classes(raw.classes)
        if rule.NEEDS_BOUNDS:
            raw = self._tested.with_bounds(part_of(progress, 0, 0.8))
        tested = fitted.calibrated(raw)
        inner = self._unset.calibrated(self._inner.raw) if self._held_out else None
        setting = rule.settle(tested, inner)
        sets = rule.sets(tested, setting.thresholds, part_of(progress, 0.8, 1))
        weights = np.append(self._inner.raw.weights, tested.weights)
        basis = Basis(self._held_out is not None, bool(weights.min() == weights.max()))
        assessment = assess(rule, setting, tested, sets, basis)
        return fitted._replace(thresholds=setting.thresholds), assessment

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


def split_off(rows: Table, share: float, random: np.random.RandomState) -> tuple[Table, Table]:
    """Return the rows to fit on and those held out. A stratified split would void a guarantee."""
    n_held = round(share * len(rows))
    if not 0 < n_held < len(rows):
        raise ValueError(
            f"{share:.0%} of {counted(len(rows), 'row')} leaves none to hold out, or none to "
            "learn from. Change the share, or hold out no rows."
        )
    is_held = random.permutation(len(rows)) < n_held
    return rows[~is_held], rows[is_held]


def cross_tested(
    base: Learner,
    rows: Table,
    k: int,
    random: np.random.RandomState,
    n_jobs: int | None,
    progress: Progress,
) -> _Tested:
    """Answer each of k stratified folds with a model of the others."""
    truth = class_column(rows).astype(np.intp)
    _check_sizes(truth, k, rows.domain.class_var.values)
    folds = deal_folds(truth, k, random)
    tested = [np.flatnonzero(folds == n) for n in range(k)]
    jobs = (
        partial(_run_fold, base, rows[np.flatnonzero(folds != n)], rows[test])
        for n, test in enumerate(tested)
    )
    # The folds' notices are left out: the fit on all rows gives them, with the right counts.
    parts = [result for result, _ in run_jobs(jobs, k, n_jobs, progress)]
    return _Tested(parts, np.argsort(np.concatenate(tested)))


def held_out_tested(model: Model, rows: Table, progress: Progress) -> _Tested:
    return _Tested([_answered(model, rows, progress)], np.arange(len(rows)))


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


def _check_sizes(truth: Ints, k: int, names: Sequence[str]) -> None:
    sizes = np.bincount(truth)
    if len(truth) < k or np.count_nonzero(sizes > 1) < 2:
        have = listed(f"{counted(n, 'row')} of '{names[c]}'" for c, n in enumerate(sizes) if n)
        raise ValueError(
            f"A decision rule needs two classes with two rows each, and a row for each of its {k} "
            f"folds, but there are only {have} to learn from. Add rows."
        )
    if small := [names[c] for c in np.flatnonzero((sizes > 0) & (sizes < k))]:
        notify(
            f"Fewer rows than the rule's {k} folds in the classes {quoted(small)}, so little is "
            "known of how well they are recognised. Add rows, or merge rare classes."
        )
