"""Puts the core's findings about coded rows into the names of a model's features and classes."""

from collections.abc import Callable, Sequence
from itertools import compress

import numpy as np
import pandas as pd
from Orange.data import DiscreteVariable, Instance, Table

from ..base.explanation import (
    CLASS_TERM,
    EVIDENCE_COLUMNS,
    Explanation,
    Measurement,
    Reason,
    checked_pair,
    no_evidence,
    reasons_frame,
    worth_measuring,
)
from ..base.family import CodedModel
from ..core.common.arrays import Bools, Floats, Ints
from ..core.common.logs import softmax, with_infinities
from ..core.common.progress import Progress, never_falling, no_progress, part_of
from ..core.counting.codes import Codes, distinct_blocks
from ..core.reasons.diagnosis import CountsBehind, Diagnosis, OpenRows, diagnose, ranked
from ..core.reasons.marks import MarkTrials
from ..core.reasons.outlook import Outlook, outlooks
from ..data.tables import as_table, one_row
from ..data.words import amount, condition, counted, percent, quoted
from ..prediction import CautiousModel


def measurements(
    prospects: Sequence[Outlook], features: Sequence[DiscreteVariable], classes: Sequence[str]
) -> list[Measurement]:
    found = []
    for outlook in prospects:
        variable = features[outlook.feature]
        sets = (tuple(compress(classes, kept)) for kept in outlook.sets.tolist())
        by_value = dict(zip(variable.values, sets, strict=True))
        found.append(Measurement(variable.name, by_value, outlook.chance_decided))
    return found


class ExplainingModel(CautiousModel):
    def explain(self, row: Table | Instance, pair: tuple[str, str] | None = None) -> Explanation:
        """Say why one row gets its set, comparing `pair` or else the two leading classes.

        Under a decision rule, `evidence` and `margin` are the base's, before calibration.
        """
        return self._read(one_row(row)).explanation(pair)

    def explain_all(
        self, data: Table | Instance, callback: Progress = no_progress, *, details: bool = False
    ) -> pd.DataFrame:
        """Return a row per row: `explain`'s cause and sentence, `best_guess` and `measure_next`.

        `details` adds `cause_features`, and the `rival` class that keeps the row open.
        """
        return reasons_frame(self._read(as_table(data)).reasons(callback), details)


class Explainer:
    """`describe_firmness` says what a robustness means for a decided row."""

    def __init__(self, coded: CodedModel, describe_firmness: Callable[[float], str]) -> None:
        self._classifier, self._precise = coded.classifier, coded.precise
        self._features, self._classes = coded.encoder.features, coded.classes
        self._assuming_mar, self._describe_firmness = coded.assuming_mar, describe_firmness
        self._counts = CountsBehind(coded.classifier.counts)

    def explain(self, row: Ints, pair: Sequence[str] | None) -> Explanation:
        codes = row[None]
        sets, (approximate,) = self._classifier.undominated(codes)
        (order,) = ranked(sets, self._precise.log_joint(codes))
        chosen = order[:2].tolist() if pair is None else checked_pair(pair, self._classes)
        ((reason, to_measure),) = self._reasons(codes, sets, no_progress)
        evidence, margin = self._evidence(row, chosen)
        dominance = order[np.argwhere(self._classifier.dominance(row)[np.ix_(order, order)])]
        names = self._classes
        return Explanation(
            classes=tuple(names[c] for c in order[: sets.sum()]),
            approximate=bool(approximate),
            rules_out=[(names[a], names[b]) for a, b in dominance],
            cause=reason.cause,
            cause_features=reason.cause_features,
            sentence=reason.sentence,
            pair=(names[chosen[0]], names[chosen[1]]) if len(chosen) > 1 else None,
            evidence=evidence,
            margin=margin,
            measure_next=to_measure,
            all_classes=tuple(names),
            rival=reason.rival,
        )

    def reasons(self, codes: Codes, progress: Progress) -> list[Reason]:
        """Return the reasons of many rows. Equal rows share the work."""
        found: dict[int, Reason] = {}
        every, twin = np.arange(len(codes)), np.arange(len(codes))
        cells, progress = codes.shape[1] + len(self._classes), never_falling(progress)
        for rows, report in distinct_blocks(codes, every, twin, cells, progress):
            own = np.asarray(codes[rows])
            sets, _ = self._classifier.undominated(own, part_of(report, 0, 0.1))
            reasons = (reason for reason, _ in self._reasons(own, sets, part_of(report, 0.1, 1)))
            found |= zip(rows.tolist(), reasons, strict=True)
        progress(1)
        return [found[row] for row in twin.tolist()]

    def _reasons(
        self, codes: Ints, sets: Bools, progress: Progress
    ) -> list[tuple[Reason, list[Measurement]]]:
        is_decided = sets.sum(axis=1) == 1
        firmness = self._classifier.robustness(codes[is_decided], part_of(progress, 0, 0.4))
        decided = map(self._decided, sets[is_decided].argmax(axis=1).tolist(), firmness.tolist())
        rows = OpenRows(
            codes[~is_decided], sets[~is_decided], self._precise.log_joint(codes[~is_decided])
        )
        undecided = iter(self._undecided(rows, part_of(progress, 0.4, 1)))
        return [(next(decided), []) if own else next(undecided) for own in is_decided.tolist()]

    def _decided(self, c: int, robustness: float) -> Reason:
        why = f"training had no class but '{self._classes[0]}'"
        if len(self._classes) > 1:
            why = self._describe_firmness(robustness)
        return Reason("decided", f"Decided: {why}.", self._classes[c])

    def _undecided(
        self, rows: OpenRows, progress: Progress
    ) -> list[tuple[Reason, list[Measurement]]]:
        if not len(rows.codes):
            return []
        prospects = outlooks(
            lambda codes, report: self._classifier.undominated(codes, report)[0],
            self._precise,
            self._classifier.counts.cardinalities,
            rows.codes,
            part_of(progress, 0, 0.5),
        )
        trials = MarkTrials(self._classifier, self._assuming_mar)
        diagnoses = diagnose(trials, rows, prospects, part_of(progress, 0.5, 1))
        chances = softmax(rows.log_joint)
        leaders, found = ranked(rows.sets, rows.log_joint)[:, 0], []
        for r, diagnosis in enumerate(diagnoses):
            to_measure = measurements(prospects[r], self._features, self._classes)
            reason = Reason(
                diagnosis.cause,
                f"Undecided because {self._why(diagnosis, rows.codes[r], chances[r])}.",
                self._classes[leaders[r]],
                worth_measuring(list(compress(self._classes, rows.sets[r])), to_measure),
                tuple(self._features[j].name for j in diagnosis.features),
                next(self._classes[c] for c in diagnosis.pair[::-1] if c != leaders[r]),
            )
            found.append((reason, to_measure))
        return found

    def _why(self, diagnosis: Diagnosis, row: Ints, chances: Floats) -> str:
        # All are named, as clearing only some of their marks would not do.
        names = quoted((self._features[j].name for j in diagnosis.features), len(row))
        if any(diagnosis.marks):
            places = " and in ".join(compress(("the training data", "this row"), diagnosis.marks))
            return (
                f"of nonMAR gaps in {places}: if those in {names} were missing at random, "
                "the row would be decided"
            )
        if diagnosis.cause == "row gaps":
            which = names if len(diagnosis.features) == 1 else f"any one of {names}"
            return f"of gaps in this row: measuring {which} should decide it"
        if diagnosis.cause == "balanced":
            both = (f"{percent(chances[c], 0)} for '{self._classes[c]}'" for c in diagnosis.pair)
            return f"the evidence is balanced: about {' against '.join(both)}"
        return f"training has too few cases like this one: {self._thin(diagnosis, row)}"

    def _thin(self, diagnosis: Diagnosis, row: Ints) -> str:
        feature = diagnosis.features[0] if diagnosis.features else None
        hits, totals = self._counts.of(row, feature)
        if feature is None:
            return " and ".join(
                f"{counted(hits[c], 'row')} of '{self._classes[c]}'" for c in diagnosis.pair
            )
        known = self._counts.recorded(feature)
        if lacking := [self._classes[c] for c in diagnosis.pair if not known[c]]:
            return f"'{self._features[feature].name}' is never recorded for {quoted(lacking)}"
        seen = " and ".join(
            f"{amount(hits[c])} of {counted(totals[c], 'row')} of '{self._classes[c]}'"
            for c in diagnosis.pair
        )
        value = condition(self._features[feature].name, self._value(row, feature))
        return f"{value} occurs in {seen}"

    def _value(self, row: Ints, feature: int) -> str:
        """Return the feature's value in this row, with its parent's if it has one."""

        def of(j: int) -> str:
            return str(self._features[j].values[row[j]]) if row[j] >= 0 else "?"

        parent = self._classifier.counts.parents[feature]
        if parent < 0:
            return of(feature)
        return f"{of(feature)} (given {condition(self._features[parent].name, of(parent))})"

    def _evidence(self, row: Ints, pair: list[int]) -> tuple[pd.DataFrame, float]:
        if len(pair) < 2:
            return no_evidence(), np.inf
        found = self._classifier.evidence(row, *pair)
        names = [CLASS_TERM, *(feature.name for feature in self._features)]
        values = ["", *(self._value(row, j) for j in range(len(row)))]
        counts = [np.array(self._counts.of(row, j))[:, pair] for j in (None, *range(len(row)))]
        for link in found.links:
            names.append(f"{names[link.first + 1]} & {names[link.second + 1]}")
            values.append(f"{values[link.first + 1]} & {values[link.second + 1]}")
            counts.append(np.array([link.hits, link.totals]))
        terms = map(with_infinities, (found.lower, found.upper, found.worst))
        by_class = np.transpose(counts).reshape(4, -1)
        columns = dict(zip(EVIDENCE_COLUMNS, (values, *terms, *by_class), strict=True))
        margin = float(with_infinities(np.array(found.odds))[0])
        return pd.DataFrame(columns, pd.Index(names, name="feature")), margin
