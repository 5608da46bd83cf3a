"""Answers and reasons for open rows: those with a blank, or a number such as >20, in doubt.

An open row is explained as it would be if its cells were taken as they stand, and then by what
they may hide.
"""

from collections.abc import Callable, Mapping
from typing import TypeAlias

import numpy as np

from ..base.explanation import (
    Explanation,
    GapTrial,
    Measurement,
    Reason,
    with_answer,
    worth_measuring,
)
from ..base.reading import Reading, own_sets
from ..core.common.arrays import Bools, Floats, Ints
from ..core.common.progress import Progress, never_falling, no_progress, part_of, pulse
from ..core.reasons.diagnosis import ranked
from ..data.words import estimated, quoted

Explained: TypeAlias = tuple[Reason, list[Measurement]]
#: Blanks that move no probability by more than this are not what makes a call close.
_SLIGHT = 0.1


def unwitnessed(
    reading: Reading, sets: Bools, sets_of: Callable[[Reading], Bools], progress: Progress
) -> Bools:
    """Tell the rows whose set has a class that no filling was seen to give, and may be extra."""
    span, is_unseen = reading.span(no_progress), np.zeros(len(sets), dtype=bool)
    if span is None or not len(rows := np.flatnonzero(span.is_open & (sets.sum(axis=1) > 1))):
        return is_unseen
    seen = np.zeros_like(sets[rows])
    for owners, filled in reading.take(rows).fillings(sets[rows], progress):
        np.logical_or.at(seen, owners, sets_of(filled) & ~filled.sets()[1][:, None])
    is_unseen[rows] = (sets[rows] & ~seen).any(axis=1)
    return is_unseen


class OpenReading(Reading):
    """A reading whose sets hold those of every way of filling a row in."""

    doubts_blanks = True
    _approximate: Bools | None = None

    def sets(self, progress: Progress = no_progress) -> tuple[Bools, Bools]:
        sets, approximate, span = self.outer_sets(progress)
        if span is None:
            return sets, approximate
        if self._approximate is None:
            is_unseen = self._unwitnessed(sets, pulse(progress, 1))
            self._approximate = np.where(span.is_open, is_unseen, approximate)
        return sets, self._approximate

    def _unwitnessed(self, sets: Bools, progress: Progress) -> Bools:
        """Tell the open rows whose sets may hold an extra class."""
        return self.outer_sets().approximate

    def _closed_reasons(self, measures: bool, progress: Progress) -> list[Explained]:
        """Explain rows that are not open. With `measures`, try what measuring a gap would give."""
        raise NotImplementedError

    def _open_rows(self) -> Ints:
        span = self.span(no_progress)
        return np.zeros(0, dtype=int) if span is None else np.flatnonzero(span.is_open)

    def _ranking(self) -> Ints:
        """Return each row's classes: first those in its set, and the best answer first."""
        return ranked(self.outer_sets().sets, self.guesses.probabilities)

    def reasons(self, progress: Progress, measures: bool = True) -> list[Reason]:
        return [reason for reason, _ in self._explained(measures, progress)]

    def _explained(self, measures: bool, progress: Progress) -> list[Explained]:
        progress = never_falling(progress)
        self.outer_sets(part_of(progress, 0, 0.2))
        if not len(opened := self._open_rows()):
            explained = self._closed_reasons(measures, part_of(progress, 0.2, 1))
            progress(1)
            return explained
        closed = np.setdiff1d(np.arange(len(self.table)), opened)
        by_row = self.take(opened)._open_reasons(measures, part_of(progress, 0.2, 0.7))
        if len(closed):
            by_row += self.take(closed)._closed_reasons(measures, part_of(progress, 0.7, 1))
        progress(1)
        return [by_row[place] for place in np.argsort(np.append(opened, closed)).tolist()]

    def _open_reasons(self, measures: bool, progress: Progress) -> list[Explained]:
        span, sizes = self.span(no_progress), self.outer_sets().sets.sum(axis=1)
        assert span is not None
        as_they_stand = self.trusting().reasons(part_of(progress, 0, 0.3), measures=False)
        tried = np.flatnonzero((sizes > 1) & measures)
        tries = self.take(tried).gap_trials(own_sets, part_of(progress, 0.3, 1))
        trials, classes = dict(zip(tried.tolist(), tries, strict=True)), self.model.domain.class_var
        is_wide = (span.most - span.least).max(axis=1) > _SLIGHT
        explained, may_turn = [], is_wide & (span.may_lead().sum(axis=1) > 1)
        for row, (order, unknown) in enumerate(zip(self._ranking(), self.unknowns(), strict=True)):
            blame, to_measure = trials.get(row, GapTrial(None, []))
            names = [classes.values[c] for c in order[: sizes[row]]]
            reason = blame or as_they_stand[row]
            # Where the blanks may turn the leader, no cure works without measuring them.
            if names[1:] and not blame and (reason.cause == "decided" or may_turn[row]):
                sentence = "Undecided because of gaps in this row."
                reason = Reason("row gaps", sentence, "", cause_features=tuple(unknown))
            ends = span.least[row, order[0]], span.most[row, order[0]]
            # Where it takes several measurements, any of them is a start.
            first = to_measure[0].feature if to_measure and reason.cause == "row gaps" else ""
            reason = reason._replace(
                sentence=f"{reason.sentence} {_range_sentence(unknown, names, ends)}",
                best_guess=names[0],
                measure_next=worth_measuring(names, to_measure) or first,
                rival=next((c for c in (reason.rival, *names[1:]) if c and c != names[0]), ""),
            )
            explained.append((reason, to_measure))
        return explained

    def explanation(self, pair: tuple[str, str] | None) -> Explanation:
        return self._with_own_answer(self.evidence(pair))

    def _with_own_answer(self, why: Explanation) -> Explanation:
        ((reason, to_measure),) = self._explained(True, no_progress)
        (kept,), (approximate,) = self.sets()
        names = self.model.domain.class_var.values
        classes = [names[c] for c in self._ranking()[0, : kept.sum()]]
        return with_answer(why, classes, approximate, reason, to_measure)


def _range_sentence(unknown: Mapping[str, str], names: list[str], ends: tuple[Floats, ...]) -> str:
    low, high = (estimated(float(end), 0) for end in ends)
    states = (
        f"{quoted((name for name in unknown if unknown[name] == state), 4)} {state}"
        for state in dict.fromkeys(unknown.values())
    )
    start = f"With {' and '.join(states)}, '{names[0]}'"
    if low == high:
        return f"{start} stays {low} probable."
    effect = "" if names[1:] else ", which leaves the answer as it is"
    return f"{start} may be {low} to {high} probable{effect}."
