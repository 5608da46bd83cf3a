"""A rule's answers for the rows of a table, and their reasons."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import compress

import numpy as np
from Orange.base import Model
from Orange.data import Variable

from ..base.any_model import offers
from ..base.explanation import (
    MORE_CASES,
    Explanation,
    GapTrial,
    Reason,
    checked_pair,
    unfamiliar_reason,
    worth_measuring,
)
from ..base.reading import Decide, Guesses, LazyBounds, OuterSets, Reading, VariantSets, own_sets
from ..core.common.arrays import Bools, Floats, Ints
from ..core.common.progress import Progress, no_progress, part_of
from ..core.decisions.sets import Span, top_class
from ..core.reasons.diagnosis import ranked
from ..data.words import percent, quoted, set_text, told_apart
from ..explain.open_rows import Explained, OpenReading, unwitnessed
from .fitted import FittedRule, raw_forecast
from .order import as_ranges
from .rules.rule import Forecast


class RuleReading(OpenReading):
    def __init__(self, model: Model, base: Reading, fitted: FittedRule) -> None:
        super().__init__(model, base.table)
        self._base, self._fitted, self._names = base, fitted, model.domain.class_var.values
        self._raw: Forecast | None = None
        self.order = fitted.order

    @property
    def innermost(self) -> Reading:
        return self._base.innermost

    def ranged(self) -> Collection[str]:
        return self._base.ranged()

    def untried(self) -> Mapping[str, Bools]:
        return self._base.untried()

    def unknowns(self) -> list[dict[str, str]]:
        return self._base.unknowns()

    def trusting(self) -> "RuleReading":
        """Its reasons only begin those of the open rows, which then tell their own range."""
        reading = self._familiar(self._base.trusting())
        reading.order = ()
        return reading

    def fillings(self, sets: Bools, progress: Progress) -> Iterator[tuple[Ints, Reading]]:
        return ((rows, self._familiar(x)) for rows, x in self._base.fillings(sets, progress))

    def _familiar(self, base: Reading) -> "RuleReading":
        """Return the rule over rows that were made from familiar ones."""
        reading = RuleReading(self.model, base, self._fitted)
        reading._is_doubted = np.zeros(len(base.table), dtype=bool)
        return reading

    def _of_rows(self, rows: Ints) -> "RuleReading":
        part = RuleReading(self.model, self._base.take(rows), self._fitted)
        part._raw, part._is_doubted = self._raw and self._raw.take(rows), self._is_doubted[rows]
        return part

    def _forecast(self, progress: Progress = no_progress) -> Forecast:
        self._raw = self._raw or raw_forecast(self._base, self._fitted.rule.NEEDS_BOUNDS, progress)
        return self._raw

    @cached_property
    def guesses(self) -> Guesses:
        return self._fitted.guesses(
            self._names, self._base.guesses.probabilities, self.outer_sets().sets
        )

    def _sets(self, progress: Progress) -> OuterSets:
        raw = self._forecast(part_of(progress, 0, 0.9))
        sets = self._fitted.sets(raw, part_of(progress, 0.9, 1))
        sets[np.ix_(self._is_doubted, self._fitted.classes)] = True
        sets = as_ranges(sets, self._names, self._fitted.order)
        _, approximate, span = self._base.outer_sets()
        approximate = approximate & self._fitted.rule.HEEDS_BASE
        if span is not None:
            span = Span(span.is_open, *self._calibrated((span.least, span.most)))
        return OuterSets(sets, approximate & (sets.sum(axis=1) > 1) & ~self._is_doubted, span)

    def _unwitnessed(self, sets: Bools, progress: Progress) -> Bools:
        def sets_of(filled: Reading) -> Bools:
            return self._fitted.sets(self._familiar(filled)._forecast(progress), progress)

        needed = sets & ~self._between & ~self._is_doubted[:, None]
        return unwitnessed(self._base, needed, sets_of, progress)

    @cached_property
    def _between(self) -> Bools:
        """The classes that a familiar row's set holds only because they lie between others."""
        sets = self.outer_sets().sets
        if not self._fitted.order:
            return np.zeros_like(sets)
        unordered = self._fitted._replace(order=()).sets(self._forecast(), no_progress)
        return np.asarray(sets & ~unordered & ~self._is_doubted[:, None])

    def _open_rows(self) -> Ints:
        """Nothing about a row's blanks matters if it is unfamiliar, or while the aim is unmet."""
        rows = super()._open_rows()
        return rows[~self._is_doubted[rows] & (not self.model.assessment._gives_up)]

    @cached_property
    def _is_doubted(self) -> Bools:
        """An unfamiliar row keeps every class that the rule weighs."""
        is_on = self._fitted.doubt_unfamiliar
        return self.unfamiliar.rows if is_on else np.zeros(len(self.table), dtype=bool)

    def bounds(self, progress: Progress) -> tuple[Floats, Floats]:
        if (raw := self._base.bounds(progress)) is None:
            return self.guesses.probabilities, self.guesses.probabilities
        return self._calibrated(raw)

    def interval(self, level: float, progress: Progress) -> tuple[Floats, Floats] | None:
        """The calibration is an estimate too, so the base's own interval is not given up."""
        if (raw := self._base.interval(level, progress)) is None:
            return None
        lower, upper = self._calibrated(raw)
        return np.minimum(lower, raw[0]), np.maximum(upper, raw[1])

    def _calibrated(self, raw: tuple[Floats, Floats]) -> tuple[Floats, Floats]:
        fitted = self._fitted
        lower, upper = fitted.calibration.bounds(*(end[:, fitted.classes] for end in raw))
        return fitted.widened(lower, raw[0]), fitted.widened(upper, raw[1])

    def _ranking(self) -> Ints:
        fitted, raw = self._fitted, self._forecast()
        rows = fitted.calibrated(raw)
        preference = fitted.rule.preference(rows.classes, rows.probabilities)
        return ranked(
            self.outer_sets().sets, fitted.widened(preference, raw.probabilities, -np.inf)
        )

    def evidence(self, pair: tuple[str, str] | None) -> Explanation:
        """Return the base's evidence, if it gives any, for the pair that the rule puts first."""
        weighed = [self._names[c] for c in self._fitted.classes]
        first, second = (self._names[c] for c in self._ranking()[0, :2])
        pair = pair or (first, second)
        if not offers(self._base.model, "explain"):
            checked_pair(pair, weighed)
            return replace(self._base.evidence(None), pair=pair, all_classes=tuple(weighed))
        try:
            return self._base.evidence(pair)
        except ValueError:  # a class with only held-out rows is unknown to the base
            checked_pair(pair, weighed)
            return self._base.evidence(None)

    def gap_trials(self, decide: Decide, progress: Progress) -> list[GapTrial]:
        if decide is not own_sets:  # a rule over a rule
            return super().gap_trials(decide, progress)
        return self._base.gap_trials(self._decide, progress)

    def _explained(self, measures: bool, progress: Progress) -> list[Explained]:
        explained, sets = super()._explained(measures, progress), self.outer_sets().sets
        is_range = (sets.sum(axis=1) > 1) & ~self._is_doubted & bool(self.order)
        for row in np.flatnonzero(is_range).tolist():
            reason, to_measure = explained[row]
            answer = set_text(compress(self._names, sets[row]), order=self.order)
            between = quoted(compress(self._names, self._between[row]))
            because = f", as no range skips {between}" if between else ""
            sentence = f"{reason.sentence} The answer is {answer}{because}."
            explained[row] = reason._replace(sentence=sentence), to_measure
        return explained

    def _closed_reasons(self, measures: bool, progress: Progress) -> list[Explained]:
        sizes, order = self.outer_sets().sets.sum(axis=1), self._ranking()
        (rule, thresholds, *_), rows = self._fitted, self._fitted.calibrated(self._forecast())
        # While the aim is unmet, nothing about a row can change its answer.
        gives_up = self.model.assessment._gives_up
        tried = np.flatnonzero((sizes > 1) & ~self._is_doubted & (not gives_up))
        trials = dict.fromkeys(tried.tolist(), GapTrial(None, []))
        if measures:
            tries = self._base.take(tried).gap_trials(self._decide, part_of(progress, 0, 0.5))
            trials = dict(zip(trials, tries, strict=True))
        rest = np.array([row for row, trial in trials.items() if trial.blame is None], dtype=int)
        doubts = self._base_doubts(rows, rest, part_of(progress, 0.5, 0.9))
        is_open_alone = self._is_open_alone(rows, np.flatnonzero(sizes > 1))
        reasons = []
        for index, size in enumerate(sizes.tolist()):
            if not index % 4096:
                progress(0.9 + 0.1 * index / len(sizes))
            row, names = rows.take(index), [self._names[c] for c in order[index, :size]]
            by_rule = (self._names[c] for c in order[index, :size] if not self._between[index, c])
            kept = [row.classes.index(name) for name in by_rule if name in row.classes]
            reason, to_measure = trials.get(index, (None, []))
            if size == 1:
                reason = Reason("decided", rule.why_decided(row, thresholds, kept[0]), "")
            elif self._is_doubted[index]:
                reason = unfamiliar_reason(self.unfamiliar.problems(index))
            elif reason is None:
                reason = self._why_open(row, kept, is_open_alone[index], doubts.get(index))
            rival = next((c for c in (reason.rival, *names[1:]) if c and c != names[0]), "")
            worth = worth_measuring(names, to_measure) or reason.measure_next
            reason = reason._replace(best_guess=names[0], measure_next=worth, rival=rival)
            reasons.append((reason, to_measure))
        progress(1)
        return reasons

    def _decide(
        self, sets: Bools, probabilities: Floats, bounds: LazyBounds, span: Span | None
    ) -> Bools:
        ends = bounds() if self._fitted.rule.NEEDS_BOUNDS else (probabilities, probabilities)
        raw = Forecast(self._names, sets, probabilities, *ends, span=span)
        return self._fitted.sets(raw, no_progress)

    def variants(self, decide: Decide = own_sets) -> tuple[Sequence[Variable], VariantSets] | None:
        is_plain = decide is own_sets and not self._is_doubted.any()
        return self._base.variants(self._decide) if is_plain else None

    def _base_doubts(self, rows: Forecast, chosen: Ints, progress: Progress) -> dict[int, Reason]:
        """Return the base's own reasons, for the rows that it leaves open under any such rule."""
        if self._fitted.rule.NEEDS_BOUNDS:
            return {}
        chosen = chosen[rows.base_sets[chosen].sum(axis=1) > 1]
        reasons = self._base.take(chosen).reasons(progress, measures=False) if len(chosen) else []
        return dict(zip(chosen.tolist(), reasons, strict=True))

    def _is_open_alone(self, rows: Forecast, chosen: Ints) -> dict[int, bool]:
        """Tell whether the rule would leave each row open even if the base had no doubt."""
        precise = rows.probabilities[chosen]
        sure = Forecast(rows.classes, top_class(precise), precise, precise, precise)
        sizes = self._fitted.rule.sets(sure, self._fitted.thresholds, no_progress).sum(axis=1)
        return dict(zip(chosen.tolist(), (sizes > 1).tolist(), strict=True))

    def _why_open(
        self, row: Forecast, kept: list[int], is_open_alone: bool, of_base: Reason | None
    ) -> Reason:
        """Give the cause whose remedy works. Relaxing the rule cannot end the base's own doubt."""
        (rule, thresholds, *_), base = self._fitted, self._base.model.name
        if len(kept) < 2:  # the set's other classes had no rows, so the rule does not weigh them
            return Reason("rule", f"Undecided because {base} keeps a class with no rows.", "")
        if rule.NEEDS_BOUNDS and not is_open_alone:
            c = max(kept, key=lambda c: row.upper[c] - row.lower[c])
            span = " to ".join(told_apart(row.lower[c], row.upper[c]))
            why = f"'{row.classes[c]}' may be {span} probable"
            why += f", so {rule.why_open(row, thresholds, kept)}"
            return Reason("few cases", f"Undecided because the evidence is thin: {why}.", "")
        clauses = [rule.why_open(row, thresholds, kept)] if is_open_alone else []
        if of_base is not None and of_base.cause in ("few cases", "balanced"):
            # More rows would end the base's doubt, but not the rule's of a close call.
            if of_base.cause == "few cases" and is_open_alone and _is_close(row, kept):
                of_base = Reason("balanced", "", "")
            sentence = (
                of_base.sentence if of_base.cause == "few cases" else _balanced(row, kept, base)
            )
            besides = "".join(f" Besides, {clause}." for clause in clauses)
            return of_base._replace(sentence=sentence + besides)
        if of_base is not None or not clauses:
            rival = row.classes[next((c for c in kept[1:] if row.base_sets[c]), kept[1])]
            gaps = of_base.cause_features if of_base else ()
            because = f", for the gaps in {quoted(gaps)}" if gaps else ""
            clauses.append(f"{base} itself does not rule out '{rival}'{because}")
        return Reason("rule", f"Undecided because {', and because '.join(clauses)}.", "")

    def remedies(self) -> dict[str, str]:
        if (assessment := self.model.assessment)._gives_up:
            return {"rule": f"The aim cannot be met. {assessment.advice}"}
        own = self._base.remedies()
        if self._fitted.rule.NEEDS_BOUNDS:
            return own
        if not self._fitted.rule.HEEDS_BASE:
            return own | {"rule": "Change the rule's numbers, or give it a better model."}
        few = own.get("few cases", f"{MORE_CASES}, or lower the caution.")
        return own | {
            "few cases": f"{few} Where the rule doubts a row too, it must be relaxed as well.",
            "rule": "Relax the decision rule, or give it a better model. "
            "A row whose reason also names the model needs more than a relaxed rule.",
        }


def _is_close(row: Forecast, kept: list[int]) -> bool:
    first, second = row.probabilities[kept[:2]]
    return bool(first <= 2 * second)


def _balanced(row: Forecast, kept: list[int], base: str) -> str:
    """The base's own sentence would quote its probabilities from before calibration."""
    if not _is_close(row, kept):
        return f"Undecided because {base} finds it a close call, though {row.chance(kept[0])}."
    both = (f"{percent(row.probabilities[c], 0)} for '{row.classes[c]}'" for c in kept[:2])
    return f"Undecided because the evidence is balanced: about {' against '.join(both)}."
