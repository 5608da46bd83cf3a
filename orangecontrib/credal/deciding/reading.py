"""From a base's reading of a table to a rule's: the calibration, the sets, and their reasons."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from Orange.base import Model

from ..base.explanation import Explanation, Measurement, Reason, checked_pair, worth_measuring
from ..base.family import FamilyReading
from ..base.reading import Guesses, Reading, offers
from ..core.common.arrays import Bools, Floats, Ints
from ..core.common.progress import Progress, never_falling, no_progress, part_of
from ..core.decisions.calibration import Calibration
from ..core.decisions.sets import top_class
from ..core.reasons.diagnosis import ranked
from ..core.reasons.outlook import outlooks
from ..data.words import percent, quoted
from ..explain.reasons import measurements
from .rules.rule import Forecast, Rule


class FittedRule(NamedTuple):
    """All that a rule's answers depend on, beside the base's."""

    rule: Rule
    thresholds: Floats
    #: The declared classes that the rule weighs: those with rows, and any that the base keeps.
    classes: Ints
    calibration: Calibration

    def calibrated(self, raw: Forecast) -> Forecast:
        """Return the base's answers as the rule takes them."""
        rows = raw.of_classes(self.classes)
        lower = upper = probabilities = self.calibration.probabilities(rows.probabilities)
        if self.rule.NEEDS_BOUNDS and not np.array_equal(raw.lower, raw.upper):
            lower, upper = self.calibration.bounds(rows.lower, rows.upper)
        return replace(rows, probabilities=probabilities, lower=lower, upper=upper)

    def sets(self, raw: Forecast, progress: Progress) -> Bools:
        """A class that the rule does not weigh stays wherever the base keeps it."""
        sets = raw.base_sets.copy()
        sets[:, self.classes] = self.rule.sets(self.calibrated(raw), self.thresholds, progress)
        return sets

    def guesses(self, declared: Sequence[str], raw: Floats) -> Guesses:
        probabilities = self.calibration.probabilities(raw[:, self.classes])
        preference = self.rule.preference([declared[c] for c in self.classes], probabilities)
        return Guesses(self.classes[preference.argmax(axis=1)], self.widened(probabilities, raw))

    def widened(self, values: Floats, like: Floats, fill: float = 0.0) -> Floats:
        if len(self.classes) == like.shape[1]:
            return values
        wide = np.full(like.shape, fill)
        wide[:, self.classes] = values
        return wide


def raw_forecast(base: Reading, with_bounds: bool, progress: Progress) -> Forecast:
    sets, probabilities = base.sets(part_of(progress, 0, 0.6))[0], base.guesses.probabilities
    if not np.isfinite(probabilities).all():
        raise ValueError(
            f"{base.model.name} gives probabilities that are not numbers. Use another base."
        )
    bounds = base.bounds(part_of(progress, 0.6, 1)) if with_bounds else None
    lower, upper = bounds or (probabilities, probabilities)
    return Forecast(base.model.domain.class_var.values, sets, probabilities, lower, upper)


class RuleReading(Reading):
    def __init__(self, model: Model, base: Reading, fitted: FittedRule) -> None:
        super().__init__(model, base.table)
        self._base, self._fitted, self._names = base, fitted, model.domain.class_var.values
        self._raw: Forecast | None = None

    @property
    def innermost(self) -> Reading:
        return self._base.innermost

    def _of_rows(self, rows: Ints) -> "RuleReading":
        part = RuleReading(self.model, self._base.take(rows), self._fitted)
        part._raw = self._raw and self._raw.take(rows)
        return part

    def _forecast(self, progress: Progress = no_progress) -> Forecast:
        self._raw = self._raw or raw_forecast(self._base, self._fitted.rule.NEEDS_BOUNDS, progress)
        return self._raw

    @cached_property
    def guesses(self) -> Guesses:
        return self._fitted.guesses(self._names, self._base.guesses.probabilities)

    def _sets(self, progress: Progress) -> tuple[Bools, Bools]:
        raw = self._forecast(part_of(progress, 0, 0.9))
        sets = self._fitted.sets(raw, part_of(progress, 0.9, 1))
        return sets, self._base.sets()[1] & (sets.sum(axis=1) > 1)

    def bounds(self, progress: Progress) -> tuple[Floats, Floats]:
        if (raw := self._base.bounds(progress)) is None:
            return self.guesses.probabilities, self.guesses.probabilities
        fitted = self._fitted
        lower, upper = fitted.calibration.bounds(*(end[:, fitted.classes] for end in raw))
        return fitted.widened(lower, raw[0]), fitted.widened(upper, raw[1])

    @cached_property
    def _order(self) -> Ints:
        """Each row's classes: first those in its set, and the best answer first."""
        fitted, raw = self._fitted, self._forecast()
        rows = fitted.calibrated(raw)
        preference = fitted.rule.preference(rows.classes, rows.probabilities)
        return ranked(self.sets()[0], fitted.widened(preference, raw.probabilities, -np.inf))

    def explanation(self, pair: tuple[str, str] | None) -> Explanation:
        """Explain the table's one row, with the base's evidence if it gives any."""
        ((reason, to_measure),) = self._reasons(no_progress)
        weighed = [self._names[c] for c in self._fitted.classes]
        order = [self._names[c] for c in self._order[0]]
        pair, classes = pair or (order[0], order[1]), tuple(order[: self.sets()[0].sum()])
        of_base = self._base.explanation(None)
        if not offers(self._base.model, "explain"):
            checked_pair(pair, weighed)
            of_base = replace(of_base, pair=pair, all_classes=tuple(weighed))
        # A class with only held-out rows is unknown to the base.
        elif set(pair) - set(weighed) or set(pair) <= set(of_base.all_classes or pair):
            of_base = self._base.explanation(pair)
        return replace(
            of_base,
            classes=classes,
            rules_out=[(a, b) for a, b in of_base.rules_out if b not in classes],
            cause=reason.cause,
            cause_features=reason.cause_features,
            sentence=reason.sentence,
            measure_next=to_measure,
            rival=reason.rival,
        )

    def reasons(self, progress: Progress) -> list[Reason]:
        return [reason for reason, _ in self._reasons(never_falling(progress))]

    def _reasons(self, progress: Progress) -> list[tuple[Reason, list[Measurement]]]:
        sizes, raw = self.sets(part_of(progress, 0, 0.2))[0].sum(axis=1), self._forecast()
        doubted, of_base = np.flatnonzero((sizes > 1) & (raw.base_sets.sum(axis=1) > 1)), {}
        if offers(self._base.model, "explain") or offers(self._base.model, "explain_all"):
            found = self._base.take(doubted).reasons(part_of(progress, 0.2, 0.6))
            of_base = dict(zip(doubted.tolist(), found, strict=True))
        to_measure = self._measurements(np.flatnonzero(sizes > 1), part_of(progress, 0.6, 0.9))
        reasons, rows = [], self._fitted.calibrated(raw)
        for row, kept in enumerate(sizes.tolist()):
            if not row % 4096:
                progress(0.9 + 0.1 * row / len(sizes))
            own, names = to_measure.get(row, []), [self._names[c] for c in self._order[row, :kept]]
            reason = self._reason(rows.take(row), names, of_base.get(row))
            reasons.append((reason._replace(measure_next=worth_measuring(names, own)), own))
        progress(1)
        return reasons

    def _reason(self, row: Forecast, names: list[str], of_base: Reason | None) -> Reason:
        (rule, thresholds, *_), best = self._fitted, names[0]
        kept = [row.classes.index(name) for name in names if name in row.classes]
        if len(names) == 1:
            return Reason("decided", rule.why_decided(row, thresholds, kept[0]), best)
        if of_base is not None:
            sentence = self._evidence_sentence(of_base, row, kept)
            rival = of_base.best_guess if of_base.rival == best else of_base.rival
            return Reason(of_base.cause, sentence, best, "", of_base.cause_features, rival)
        if len(kept) < len(names) or not self._rule_doubts(row):
            why = f"{self._base.model.name} itself does not rule out '{names[1]}'"
        else:
            why = rule.why_open(row, thresholds, kept)
        return Reason("rule", f"Undecided because {why}.", best, rival=names[1])

    def _rule_doubts(self, row: Forecast) -> bool:
        """Tell whether the rule would leave the row open even if the base had no doubt."""
        top = top_class(row.probabilities[None])
        if (row.base_sets == top).all():
            return True
        alone = replace(row.take(None), base_sets=top)
        return bool(self._fitted.rule.sets(alone, self._fitted.thresholds, no_progress).sum() > 1)

    def _evidence_sentence(self, of_base: Reason, row: Forecast, kept: list[int]) -> str:
        """The base's sentences promise a decision, or quote its raw probabilities; these do not."""
        names = quoted(of_base.cause_features)
        if of_base.cause == "row gaps":
            return f"Undecided because of gaps in this row: the evidence is open without {names}."
        if of_base.cause == "training gaps":
            where = "nonMAR gaps in the training data"
            return f"Undecided because of {where}: those in {names} leave the evidence open."
        if of_base.cause == "balanced":
            both = (f"{percent(row.probabilities[c], 0)} for '{row.classes[c]}'" for c in kept[:2])
            return f"Undecided because the evidence is balanced: about {' against '.join(both)}."
        return of_base.sentence

    def _measurements(self, rows: Ints, progress: Progress) -> dict[int, list[Measurement]]:
        """Try each value of each gap under the rule. Bases from elsewhere fill gaps in."""
        if not isinstance(self._base, FamilyReading) or not len(rows):
            return {}
        base, is_credal = self._base.coded, offers(self._base.model, "predict_set")

        def decide(codes: Ints, report: Progress) -> Bools:
            lower = upper = raw = base.probabilities(codes)
            sets = top_class(raw)
            if is_credal:
                sets = base.declared(base.classifier.undominated(codes, report)[0])
            if is_credal and self._fitted.rule.NEEDS_BOUNDS:
                lower, upper = map(base.declared, base.classifier.probability_bounds(codes))
            return self._fitted.sets(Forecast(self._names, sets, raw, lower, upper), no_progress)

        features = base.encoder.features
        sizes = np.array([len(feature.values) for feature in features], dtype=int)
        found = outlooks(decide, base.precise, sizes, self._base.codes[rows], progress)
        named = (measurements(own, features, self._names) for own in found)
        return dict(zip(rows.tolist(), named, strict=True))
