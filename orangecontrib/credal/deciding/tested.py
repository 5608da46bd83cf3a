"""Has a base answer rows that it did not see."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np
from Orange.base import Learner, Model
from Orange.data import Table

from ..base.any_model import has_whole_points, new_profile, offers, profile_of
from ..base.jobs import run_jobs
from ..base.learner import fit
from ..base.model import MatchedModel, read
from ..base.reading import Reading
from ..core.common.arrays import Bools, Ints
from ..core.common.deferred import ready
from ..core.common.folds import Split
from ..core.common.progress import Progress, nth_part, part_of
from ..core.decisions.calibration import Calibration, calibrate
from ..core.decisions.sets import Span
from ..data.notices import collect
from ..data.profile import Profile
from ..data.targets import class_column, weights_or_ones
from ..explain.tried_reading import allowing_for_blanks
from .fitted import FittedRule, raw_forecast
from .rules.rule import Forecast

_Reader: TypeAlias = Callable[[Table], Reading]


class _TestedFold(NamedTuple):
    forecast: Forecast
    #: Gives the rows' reading. It is kept only if bounds may be asked, since it keeps the model.
    reread: Callable[[], Reading] | None
    is_unfamiliar: Bools
    #: In how many rows each feature has an unfamiliar value.
    unfamiliar_features: Counter[str]
    ids: Ints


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
    spans = (x.ends() for x in forecasts)
    return Span(*map(np.concatenate, zip(*spans, strict=True)))


class Tested:
    """Rows, each answered by a model that was fitted without it."""

    def __init__(self, parts: Sequence[_TestedFold], groups: Ints) -> None:
        forecasts = [part.forecast for part in parts]
        columns = ((x.base_sets, x.probabilities, x.truth, x.weights) for x in forecasts)
        sets, probabilities, truth, weights = map(np.concatenate, zip(*columns, strict=True))
        no_bounds = probabilities, probabilities
        joined = Forecast(forecasts[0].classes, sets, probabilities, *no_bounds, truth, weights)
        self.raw = replace(joined, groups=groups, span=_joined_span(forecasts))
        #: The rows of the last part, which by time are the latest.
        self.is_last = np.arange(len(groups)) >= len(groups) - len(forecasts[-1].truth)
        self.ids = np.concatenate([part.ids for part in parts])
        self.is_unfamiliar = np.concatenate([part.is_unfamiliar for part in parts])
        self.unfamiliar_features = sum((part.unfamiliar_features for part in parts), Counter[str]())
        self._rereads = [part.reread for part in parts if part.reread]

    def add_bounds(self, progress: Progress) -> None:
        """Few rules need the base's bounds, so they are made when first asked for."""
        if rereads := self._rereads:
            with collect():  # the first reading has said what there is to say of these rows
                ends = [
                    reread().bounds(nth_part(progress, n, len(rereads)))
                    for n, reread in enumerate(rereads)
                ]
            lower, upper = (np.concatenate(end) for end in zip(*ends, strict=True))
            self.raw, self._rereads = replace(self.raw, lower=lower, upper=upper), []

    def calibration(self, classes: Ints) -> Calibration:
        rows = self.raw.of_classes(classes)
        return calibrate(rows.probabilities, rows.truth, rows.weights, rows.n_independent())

    def no_calibration(self, classes: Ints) -> Calibration:
        rows = self.raw.of_classes(classes)
        shares = np.bincount(rows.truth, rows.weights, len(classes)) / rows.weights.sum()
        return Calibration(temperature=1.0, floor=0.0, shares=shares, offsets=np.zeros(len(shares)))

    def as_taken_by(self, fitted: FittedRule) -> Forecast:
        """No threshold can decide an unfamiliar row, here as in use."""
        rows = fitted.calibrated(self.raw)
        return replace(rows, base_sets=rows.base_sets | self.is_unfamiliar[:, None])


class Refitted:
    """The final base's answers to the rows that tested the folds' models. Few rules need them."""

    def __init__(self, base: Model, rows: Table, places: Ints, profile: Profile | None) -> None:
        self._base, self._rows, self._places, self._profile = base, rows, places, profile
        self._raw: Forecast | None = None
        self.is_card = has_whole_points(base)

    def as_taken_by(self, fitted: FittedRule, inner: Tested, progress: Progress) -> Forecast:
        """No training row is unfamiliar to the final base, so the folds tell which new ones are."""
        if self._raw is None:
            with collect():  # the fit has said what there is to say of these rows
                reading = _as_read(self._base, self._rows[self._places], self._profile)
                self._raw = raw_forecast(reading, False, progress)
        known = {name: getattr(inner.raw, name) for name in ("truth", "weights", "groups")}
        rows = fitted.calibrated(replace(self._raw, **known))
        return replace(rows, base_sets=rows.base_sets | inner.is_unfamiliar[:, None])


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
    done = zip(run_jobs(jobs, len(splits), n_jobs, progress), splits, strict=True)
    parts = [
        part._replace(reread=reader and partial(_read_part, reader, rows, test))
        for ((part, reader), _), (_, test) in done
    ]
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
    kept = ready(reading) if offers(reading.model, "probability_bounds") else None
    if not doubt_unfamiliar:
        return _TestedFold(
            forecast, kept, np.zeros(len(truth), dtype=bool), Counter(), base.table.ids
        )
    unfamiliar = reading.unfamiliar_to(profile)
    return _TestedFold(forecast, kept, unfamiliar.rows, unfamiliar.by_feature, base.table.ids)


def _as_read(model: Model, rows: Table, profile: Profile | None) -> Reading:
    return allowing_for_blanks(read(model, rows), profile)


def _read_part(reader: _Reader, rows: Table, places: Ints) -> Reading:
    return reader(rows[places])


def _run_fold(
    base: Learner, train: Table, test: Table, checks: Checks, progress: Progress
) -> tuple[_TestedFold, _Reader | None]:
    """A reading would keep a copy of its rows, so the means to read them again come instead."""
    model = fit(base, train, part_of(progress, 0, 0.7))
    if model.domain.class_var.values != train.domain.class_var.values:
        raise ValueError(
            f"The preprocessor of {base.name} changes the classes. Apply it to the data instead."
        )
    if profile_of(model):  # a fold meets no batch
        model.training_profile = model.training_profile.for_single_rows()
    truth = class_column(test).astype(np.intp)
    profile = checks.profile(model, train).for_single_rows()
    report = part_of(progress, 0.7, 1)
    part = _answered(read(model, test), truth, profile, checks.doubt_unfamiliar, report)
    if np.isin(part.forecast.probabilities, (0, 1)).all() and _names_classes_only(model, train[:1]):
        raise ValueError(
            f"{base.name} gives no probabilities, and a decision rule needs them. Use another "
            "base, or turn them on, as in SVMLearner(probability=True)."
        )
    model.original_data = None  # or every fold would keep its copy of the rows
    reader = partial(_as_read, model, profile=profile) if part.reread else None
    return part._replace(reread=None), reader


def _names_classes_only(model: Model, row: Table) -> bool:
    """Orange turns a bare class into probabilities of 0 and 1, which a pure leaf has too."""
    if isinstance(model, MatchedModel) or type(model).__call__ is not Model.__call__:
        return False
    found = model.predict_storage(model.data_to_model_domain(row))
    return not isinstance(found, tuple) and np.ndim(found) == 1
