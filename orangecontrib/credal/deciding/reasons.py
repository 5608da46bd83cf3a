"""Why a decision rule gives a row its answer: because of the evidence, or of the rule itself."""

from dataclasses import replace

import numpy as np
from Orange.base import Model
from Orange.data import Table

from ..core.common.arrays import Bools, Ints
from ..core.common.progress import Progress, never_falling, no_progress, part_of
from ..core.decisions.sets import top_class
from ..core.reasons.diagnosis import ranked
from ..core.reasons.outlook import outlooks
from ..data.classes import spread
from ..data.words import percent, quoted
from ..family.coded import coded
from ..inspection.explainer import measurements
from ..inspection.explanation import (
    Explanation,
    Measurement,
    Reason,
    checked_pair,
    no_evidence,
    worth_measuring,
)
from ..inspection.reasons import reasons_of
from ..interface.protocols import offers
from .decider import Decider
from .policies import Chances


class RuleReasons:
    """A rule's answers for the rows of one table, and their reasons."""

    def __init__(self, base: Model, decider: Decider, data: Table, progress: Progress) -> None:
        self._base, self._decider, self._data = base, decider, data
        progress = never_falling(progress)
        self._policy, self._names = decider.policy, base.domain.class_var.values
        self._answers, self._chances, self._sets = decider.answer(base, data, progress)
        preference = np.full(self._sets.shape, -np.inf)
        preference[:, decider.classes] = self._policy.preference(self._chances.probabilities)
        self._order = ranked(self._sets, preference)

    def explanation(self, pair: tuple[str, str] | None) -> Explanation:
        """Explain the table's one row, with the base's evidence if it gives any."""
        ((reason, to_measure),) = self.reasons(no_progress)
        weighed, order = list(self._policy.classes), [self._names[c] for c in self._order[0]]
        pair = pair or (order[0], order[1])
        if explain := offers(self._base).explain:
            of_base = explain(self._data, None)
            # A class with only held-out rows is unknown to the base.
            if set(pair) - set(weighed) or set(pair) <= set(of_base.all_classes or pair):
                of_base = explain(self._data, pair)
        else:
            checked_pair(pair, weighed)
            of_base = Explanation(
                (), False, [], "decided", (), "", pair, no_evidence(), np.nan, [], tuple(weighed)
            )
        classes = tuple(order[: self._sets[0].sum()])
        return replace(
            of_base,
            classes=classes,
            approximate=bool(self._answers.approximate[0]),
            rules_out=[(a, b) for a, b in of_base.rules_out if b not in classes],
            cause=reason.cause,
            cause_features=reason.cause_features,
            sentence=reason.sentence,
            measure_next=to_measure,
            rival=reason.rival,
        )

    def reasons(self, progress: Progress) -> list[tuple[Reason, list[Measurement]]]:
        is_open, progress = self._sets.sum(axis=1) > 1, never_falling(progress)
        doubted = np.flatnonzero(is_open & (self._answers.sets.sum(axis=1) > 1))
        found = reasons_of(self._base, self._data[doubted], part_of(progress, 0, 0.5))
        of_base = dict(zip(doubted.tolist(), found or [], strict=False))
        to_measure = self._measurements(np.flatnonzero(is_open), part_of(progress, 0.5, 0.9))
        reasons = []
        for row, kept in enumerate(self._sets.sum(axis=1).tolist()):
            if not row % 4096:
                progress(0.9 + 0.1 * row / len(self._sets))
            own, order = to_measure.get(row, []), self._order[row, :kept].tolist()
            reason = self._reason(row, order, of_base.get(row))
            names = [self._names[c] for c in order]
            reasons.append((reason._replace(measure_next=worth_measuring(names, own)), own))
        progress(1)
        return reasons

    def _reason(self, row: int, order: list[int], of_base: Reason | None) -> Reason:
        best, chances = self._names[order[0]], self._chances.row(row)
        kept = [
            self._policy.classes.index(self._names[c])
            for c in order
            if self._names[c] in self._policy.classes
        ]
        if len(order) == 1:
            return Reason("decided", self._policy.why_decided(chances, kept[0]), best)
        rival = self._names[order[1]]
        if of_base is not None:
            sentence = self._evidence_sentence(of_base, chances, kept)
            rival = of_base.best_guess if of_base.rival == best else of_base.rival
            return Reason(of_base.cause, sentence, best, "", of_base.cause_features, rival)
        if len(kept) < len(order) or not self._rule_doubts(chances):
            why = f"{self._base.name} itself does not rule out '{rival}'"
        else:
            why = self._policy.why_open(chances, kept)
        return Reason("rule", f"Undecided because {why}.", best, rival=rival)

    def _rule_doubts(self, row: Chances) -> bool:
        """Tell whether the rule would leave the row open even if the base had no doubt."""
        top = top_class(row.probabilities[None])
        if (row.base_sets == top).all():
            return True
        alone = Chances(top, *(part[None] for part in row[1:]))
        return bool(self._policy.sets(alone, no_progress).sum() > 1)

    def _evidence_sentence(self, of_base: Reason, row: Chances, kept: list[int]) -> str:
        """The base's sentences promise a decision, or quote its raw probabilities; these do not."""
        names = quoted(of_base.cause_features)
        if of_base.cause == "row gaps":
            return f"Undecided because of gaps in this row: the evidence is open without {names}."
        if of_base.cause == "training gaps":
            where = "nonMAR gaps in the training data"
            return f"Undecided because of {where}: those in {names} leave the evidence open."
        if of_base.cause == "balanced":
            both = (
                f"{percent(row.probabilities[c], 0)} for '{self._policy.classes[c]}'"
                for c in kept[:2]
            )
            return f"Undecided because the evidence is balanced: about {' against '.join(both)}."
        return of_base.sentence

    def _measurements(self, rows: Ints, progress: Progress) -> dict[int, list[Measurement]]:
        """Try each value of each gap under the rule. Bases from elsewhere fill gaps in."""
        if (base := coded(self._base)) is None or not len(rows):
            return {}

        def in_declared(values: np.ndarray) -> np.ndarray:
            return spread(values, base.class_names, self._base.domain.class_var)

        def decide(codes: Ints, report: Progress) -> Bools:
            raw, bounds = base.precise.probabilities(codes), None
            sets = (
                base.classifier.undominated(codes, report)[0] if base.classifier else top_class(raw)
            )
            if base.classifier and self._policy.needs_bounds:
                lower, upper = map(in_declared, base.classifier.probability_bounds(codes))
                bounds = lower, upper
            chances = self._decider.chances(in_declared(sets), in_declared(raw), bounds)
            return self._decider.sets(in_declared(sets), chances, no_progress)

        sizes = np.array([len(feature.values) for feature in base.features], dtype=int)
        found = outlooks(decide, base.precise, sizes, base.encode(self._data)[rows], progress)
        named = (measurements(own, base.features, self._names) for own in found)
        return dict(zip(rows.tolist(), named, strict=True))
