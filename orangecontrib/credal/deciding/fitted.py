"""A rule as it was fitted: from a base's answers, through the calibration, to sets."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..base.reading import Guesses, Reading
from ..core.common.arrays import Bools, Floats, Ints
from ..core.common.progress import Progress, part_of
from ..core.decisions.calibration import Calibration
from ..core.decisions.sets import Span, top_class
from .order import as_ranges
from .rules.rule import Forecast, Rule


class FittedRule(NamedTuple):
    """All that a rule's answers depend on, beside the base's."""

    rule: Rule
    thresholds: Floats
    #: The declared classes that the rule weighs: those with rows, and any that the base keeps.
    classes: Ints
    calibration: Calibration
    #: Whether the base's sets show doubt. An ordinary base's only repeat its uncalibrated guess.
    joins_base: bool
    doubt_unfamiliar: bool
    #: The classes from the lowest to the highest, if they have an order.
    order: tuple[str, ...] = ()

    def calibrated(self, raw: Forecast) -> Forecast:
        """Return the base's answers as the rule takes them."""
        rows = raw.of_classes(self.classes)
        lower = upper = probabilities = self.calibration.probabilities(rows.probabilities)
        if self.rule.NEEDS_BOUNDS and not np.array_equal(raw.lower, raw.upper):
            lower, upper = self.calibration.bounds(rows.lower, rows.upper)
        joins_base = self.joins_base and self.rule.HEEDS_BASE
        sets, span = rows.base_sets if joins_base else top_class(probabilities), rows.span
        if span is not None:
            span = Span(span.is_open, *self.calibration.bounds(span.least, span.most))
            sets = sets if joins_base else sets | (span.may_lead() & span.is_open[:, None])
        calibrated = replace(rows, probabilities=probabilities, lower=lower, upper=upper)
        return replace(calibrated, base_sets=sets, span=span)

    def sets(self, raw: Forecast, progress: Progress) -> Bools:
        """A class that the rule does not weigh stays wherever the base keeps it."""
        sets = raw.base_sets.copy()
        sets[:, self.classes] = self.rule.answers(self.calibrated(raw), self.thresholds, progress)
        return as_ranges(sets, raw.classes, self.order)

    def guesses(self, declared: Sequence[str], raw: Floats, sets: Bools) -> Guesses:
        """The single answer is the class of the set that the rule guards most, and then prefers."""
        probabilities = self.calibration.probabilities(raw[:, self.classes])
        names, kept = [declared[c] for c in self.classes], sets[:, self.classes]
        guarding = np.where(kept, self.rule.guarding(names, self.calibration.shares), -np.inf)
        is_guarded = guarding == guarding.max(axis=1, keepdims=True)
        preference = np.where(is_guarded, self.rule.preference(names, probabilities), -np.inf)
        return Guesses(self.classes[preference.argmax(axis=1)], self.widened(probabilities, raw))

    def widened(self, values: Floats, like: Floats, fill: float = 0.0) -> Floats:
        if len(self.classes) == like.shape[1]:
            return values
        wide = np.full(like.shape, fill)
        wide[:, self.classes] = values
        return wide


def raw_forecast(base: Reading, with_bounds: bool, progress: Progress) -> Forecast:
    sets, probabilities = base.outer_sets(part_of(progress, 0, 0.6))[0], base.guesses.probabilities
    if not np.isfinite(probabilities).all():
        raise ValueError(
            f"{base.model.name} gives probabilities that are not numbers. Use another base."
        )
    bounds = base.bounds(part_of(progress, 0.6, 1)) if with_bounds else None
    lower, upper = bounds or (probabilities, probabilities)
    classes, span = base.model.domain.class_var.values, base.span(part_of(progress, 1, 1))
    return Forecast(classes, sets, probabilities, lower, upper, span=span)
