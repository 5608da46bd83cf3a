"""One row's answer in plain words: which class rules out which, on what evidence, and why."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np
import pandas as pd
from Orange.data import DiscreteVariable

from ..core.common.arrays import Bools, Floats, Ints
from ..core.credal.dominance import CredalClassifier
from ..core.credal.family import Precise
from ..core.reasons.diagnosis import Cause, Diagnosis, counts_behind, diagnose, outlooks
from ..data.notices import counted, quoted

CLASS_TERM = "(class frequencies)"
#: The core's stand-ins for log 0 are all past this.
_INFINITE = 1e7


@dataclass(frozen=True)
class Measurement:
    """What measuring one missing feature would give."""

    feature: str
    #: The set that each value would give.
    sets: dict[str, tuple[str, ...]]
    #: The chance, by the precise counterpart, that the row is decided afterwards.
    chance_decided: float


@dataclass(frozen=True, eq=False)
class Explanation:
    #: The row's set, most probable class first.
    classes: tuple[str, ...]
    approximate: bool
    #: Every (a, b) where a is more probable than b under all models of the credal set.
    rules_out: list[tuple[str, str]]
    #: "decided", "balanced", "few cases", "training gaps" or "row gaps"
    cause: Cause
    cause_features: tuple[str, ...]
    sentence: str
    #: The classes that `evidence` compares; None if the model has only one.
    pair: tuple[str, str] | None
    #: A row per term: its `value`; the `lower` and `upper` log evidence for the pair's first class;
    #: the term under the `worst` prior; and `count_a`, `total_a`, `count_b`, `total_b`.
    evidence: pd.DataFrame
    #: A lower bound on the pair's log odds. For NCC and NCC-EDM it is exact, the sum of `worst`.
    margin: float
    #: For an undecided row, one per gap, the most useful first.
    measure_next: list[Measurement]
    #: The classes that `pair` may name.
    all_classes: tuple[str, ...] = ()

    def __str__(self) -> str:
        return self.sentence


@dataclass(frozen=True)
class Explainer:
    """Puts the core's findings about one row into the names of a model's features and classes."""

    classifier: CredalClassifier
    precise: Precise
    assuming_mar: Callable[[Ints], CredalClassifier]
    features: Sequence[DiscreteVariable]
    classes: Sequence[str]
    describe_firmness: Callable[[float], str]

    def explain(self, row: Ints, pair: Sequence[str] | None) -> Explanation:
        (kept,), (approximate,) = self.classifier.undominated(row[None])
        (log_joint,) = self.precise.log_joint(row[None])
        order = np.lexsort((-log_joint, ~kept))
        ranking = order[: kept.sum()]
        prospects = outlooks(self.classifier, self.precise, row) if len(ranking) > 1 else []
        diagnosis = diagnose(self.classifier, self.assuming_mar, row, ranking, log_joint, prospects)
        chosen = order[:2].tolist() if pair is None else self._indices(pair)
        evidence, margin = self._evidence(row, chosen)
        dominance = np.argwhere(self.classifier.dominance(row)[np.ix_(order, order)])
        return Explanation(
            classes=tuple(self.classes[c] for c in ranking),
            approximate=bool(approximate),
            rules_out=[(self.classes[a], self.classes[b]) for a, b in order[dominance]],
            cause=diagnosis.cause,
            cause_features=tuple(self.features[j].name for j in diagnosis.features),
            sentence=self._sentence(diagnosis, row),
            pair=(self.classes[chosen[0]], self.classes[chosen[1]]) if len(chosen) > 1 else None,
            evidence=evidence,
            margin=margin,
            measure_next=[
                self._measurement(o.feature, o.sets, o.chance_decided) for o in prospects
            ],
            all_classes=tuple(self.classes),
        )

    def _indices(self, pair: Sequence[str]) -> list[int]:
        if len(pair) != 2 or pair[0] == pair[1] or not set(pair) <= set(self.classes):
            raise ValueError(f"pair must be two different classes among {quoted(self.classes)}.")
        return [self.classes.index(name) for name in pair]

    def _measurement(self, feature: int, sets: Bools, chance: float) -> Measurement:
        variable = self.features[feature]
        names = [tuple(self.classes[c] for c in np.flatnonzero(kept)) for kept in sets]
        return Measurement(variable.name, dict(zip(variable.values, names, strict=True)), chance)

    def _value(self, row: Ints, feature: int) -> str:
        """Return the feature's value in this row, with its parent's if it has one."""

        def of(j: int) -> str:
            return str(self.features[j].values[row[j]]) if row[j] >= 0 else "?"

        parent = self.classifier.counts.parents[feature]
        given = (
            f" (given {condition(self.features[parent].name, of(parent))})" if parent >= 0 else ""
        )
        return of(feature) + given

    def _evidence(self, row: Ints, pair: list[int]) -> tuple[pd.DataFrame, float]:
        columns = ["value", "lower", "upper", "worst", "count_a", "total_a", "count_b", "total_b"]
        if len(pair) < 2:
            return pd.DataFrame(columns=columns), np.inf
        (a, b), (hits, totals) = pair, counts_behind(self.classifier.counts, row)
        found = self.classifier.evidence(row, a, b)
        names = [CLASS_TERM, *(feature.name for feature in self.features)]
        values = ["", *(self._value(row, j) for j in range(len(row)))]
        counts = [*np.column_stack([hits[:, a], totals[:, a], hits[:, b], totals[:, b]])]
        for link in found.links:
            names.append(f"{names[link.first + 1]} & {names[link.second + 1]}")
            values.append(f"{values[link.first + 1]} & {values[link.second + 1]}")
            counts.append(np.column_stack([link.hits, link.totals]).ravel())
        terms = map(_with_infinities, (found.lower, found.upper, found.worst))
        data, index = (values, *terms, *np.transpose(counts)), pd.Index(names, name="feature")
        margin = float(_with_infinities(np.array(found.odds))[0])
        return pd.DataFrame(dict(zip(columns, data, strict=True)), index), margin

    def _sentence(self, diagnosis: Diagnosis, row: Ints) -> str:
        # All are named, as clearing only some of their marks would not do.
        names = quoted((self.features[j].name for j in diagnosis.features), len(row))
        if diagnosis.cause == "decided":
            if len(self.classes) == 1:
                return f"Decided: training had no class but '{self.classes[0]}'."
            return f"Decided: {self.describe_firmness(self.classifier.robustness(row[None])[0])}."
        if any(diagnosis.marks):
            places = compress(("the training data", "this row"), diagnosis.marks)
            return (
                f"Undecided because of nonMAR gaps in {' and in '.join(places)}: if those in "
                f"{names} were missing at random, the row would be decided."
            )
        if diagnosis.cause == "row gaps":
            which = names if len(diagnosis.features) == 1 else f"any one of {names}"
            return f"Undecided because of gaps in this row: measuring {which} should decide it."
        if diagnosis.cause == "balanced":
            (chances,) = self.precise.probabilities(row[None])
            both = " against ".join(
                f"{chances[c]:.0%} for '{self.classes[c]}'" for c in diagnosis.pair
            )
            return f"Undecided because the evidence is balanced: about {both}."
        thin = self._thin(diagnosis, row)
        return f"Undecided because training has too few cases like this one: {thin}."

    def _thin(self, diagnosis: Diagnosis, row: Ints) -> str:
        hits, totals = counts_behind(self.classifier.counts, row)
        if not diagnosis.features:
            return " and ".join(
                f"{counted(hits[0, c], 'row')} of '{self.classes[c]}'" for c in diagnosis.pair
            )
        j = diagnosis.features[0]
        seen = " and ".join(
            f"{hits[j + 1, c]:,.4g} of {counted(totals[j + 1, c], 'row')} of '{self.classes[c]}'"
            for c in diagnosis.pair
        )
        return f"{condition(self.features[j].name, self._value(row, j))} occurs in {seen}"


def condition(feature: str, value: str) -> str:
    """Return "colour = red", or "age < 40" for an interval that has its own sign."""
    return f"{feature} {value}" if value.startswith(("< ", "≥ ")) else f"{feature} = {value}"


def _with_infinities(logs: Floats) -> Floats:
    return np.where(np.abs(logs) > _INFINITE, np.copysign(np.inf, logs), logs)
