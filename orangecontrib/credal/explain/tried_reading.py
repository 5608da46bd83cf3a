"""Allows for blanks and numbers such as >20 in any classifier, by trying every filling."""

from collections.abc import Callable, Collection, Iterator, Mapping
from functools import cached_property, partial
from itertools import chain

import numpy as np

from ..base.any_model import inputs_of, profile_of, training_domain
from ..base.explanation import Explanation, GapTrial
from ..base.model import read
from ..base.reading import Decide, Guesses, OuterSets, Reading
from ..core.common.arrays import Bools, Floats, Ints, reported_blocks
from ..core.common.progress import Progress, no_progress, part_of, pulse
from ..core.decisions.sets import Span, top_class
from ..core.reasons.outlook import DRAWS
from ..data.notices import collect
from ..data.profile import Profile
from ..data.unknowns import Unknowns, is_complete, may_have_limits
from .open_rows import Explained, OpenReading
from .tried_gaps import try_unknowns


def allowing_for_limits(reading: Reading) -> Reading:
    """Return a reading that takes a number such as >20 for its range, where the table has one."""
    if not may_have_limits(reading.table, training_domain(reading.model)):
        return reading
    unknowns = _unknowns_of(reading, profile_of(reading.model))
    return TriedReading.of(reading, unknowns) if unknowns.has_limits else reading


def allowing_for_blanks(reading: Reading, profile: Profile | None) -> Reading:
    """Return a base's reading as a rule takes it. With no `profile` any blank may hide anything."""
    if is_complete(reading.table, training_domain(reading.model)):
        return reading
    if reading.doubts_blanks:
        return reading.checking_fills(profile)
    unknowns = _unknowns_of(reading, profile).doubting(averaged=not reading.averages_blanks)
    return TriedReading.of(reading, unknowns) if unknowns.is_open.any() else reading


def _unknowns_of(reading: Reading, profile: Profile | None) -> Unknowns:
    model = reading.model
    return Unknowns.of(reading.table, training_domain(model), inputs_of(model), profile)


class TriedReading(OpenReading):
    """`plain` reads the rows as they stand, with every number such as >20 at its limit."""

    # A rule goes by its own profile, so it opens the rows anew.
    doubts_blanks = False

    def __init__(self, plain: Reading, unknowns: Unknowns) -> None:
        super().__init__(plain.model, unknowns.table)
        self._plain, self._unknowns, self.averages_blanks = plain, unknowns, plain.averages_blanks

    @classmethod
    def of(cls, reading: Reading, unknowns: Unknowns) -> "TriedReading":
        _ = reading.guesses  # which says what did not match, in the user's own table
        return cls._anew(reading, unknowns) if unknowns.has_limits else cls(reading, unknowns)

    @classmethod
    def _anew(cls, like: Reading, unknowns: Unknowns) -> "TriedReading":
        every = np.arange(len(unknowns.table))
        return cls(_quiet_reading(like, unknowns, every, unknowns.cells), unknowns)

    @property
    def innermost(self) -> Reading:
        return self._plain.innermost

    @cached_property
    def guesses(self) -> Guesses:
        return self._plain.guesses

    def ranged(self) -> Collection[str]:
        tried = (x for x in self._unknowns.each if x.cuts is not None and x.is_one_sided.any())
        return [self._unknowns.name(unknown) for unknown in tried]

    def untried(self) -> Mapping[str, Bools]:
        return {} if self._can_bound else self._unknowns.untried()

    @property
    def _can_bound(self) -> bool:
        return self.averages_blanks and getattr(self.model, "_BOUNDS_HOLD_GUESSES", False)

    @cached_property
    def _bounded(self) -> list[tuple[Ints, Reading]]:
        """The rows with too many fillings, as a model with nonMAR marks reads them; or nothing."""
        if not self._can_bound or not (untried := self._unknowns.untried()):
            return []
        rows = np.flatnonzero(np.any(list(untried.values()), axis=0))
        with collect():
            return [(rows, read(self.model, self._unknowns.as_marked(rows)))]

    def unknowns(self) -> list[dict[str, str]]:
        return self._unknowns.texts()

    def trusting(self) -> Reading:
        return self._plain

    def _of_rows(self, rows: Ints) -> "TriedReading":
        return TriedReading(self._plain.take(rows), self._unknowns.take(rows))

    def fillings(self, sets: Bools | None, progress: Progress) -> Iterator[tuple[Ints, Reading]]:
        unknowns = self._unknowns
        for owners, X in unknowns.fillings(np.flatnonzero(unknowns.is_open), progress):
            filled = _quiet_reading(self, unknowns, owners, X)
            yield owners, filled
            rows, typical = unknowns.typical_rows(owners, X)
            if len(rows):
                copies = owners[rows].repeat(len(typical) // len(rows))
                each = _quiet_reading(self, unknowns, copies, typical).guesses.probabilities
                mean = each.reshape(len(rows), -1, each.shape[1]).mean(axis=1)
                average = filled.take(rows)
                average.guesses = Guesses(mean.argmax(axis=1), mean)
                average._known_sets = OuterSets(top_class(mean), np.zeros(len(rows), dtype=bool))
                yield owners[rows], average

    def _sets(self, progress: Progress) -> OuterSets:
        sets, approximate = (x.copy() for x in self._plain.sets(part_of(progress, 0, 0.3)))
        least, most = self.guesses.probabilities.copy(), self.guesses.probabilities.copy()
        for owners, filled in self.fillings(None, part_of(progress, 0.3, 1)):
            with collect():
                filled_sets, is_approximate = filled.sets(pulse(progress, 0.3))
            np.logical_or.at(sets, owners, filled_sets)
            np.logical_or.at(approximate, owners, is_approximate)
            np.minimum.at(least, owners, filled.guesses.probabilities)
            np.maximum.at(most, owners, filled.guesses.probabilities)
        for rows, marked in self._bounded:
            ends = marked.bounds(pulse(progress, 1))
            assert ends is not None
            sets[rows] |= marked.sets(pulse(progress, 1))[0]
            least[rows], most[rows] = np.fmin(least[rows], ends[0]), np.fmax(most[rows], ends[1])
            approximate[rows] = sets[rows].sum(axis=1) > 1
        return OuterSets(sets, approximate, Span(self._unknowns.is_open, least, most))

    def _hull(
        self,
        ends_of: Callable[[Reading, Progress], tuple[Floats, Floats] | None],
        progress: Progress,
    ) -> tuple[Floats, Floats] | None:
        if (ends := ends_of(self._plain, part_of(progress, 0, 0.3))) is None:
            return None
        lower, upper = ends[0].copy(), ends[1].copy()
        for owners, filled in chain(self.fillings(None, part_of(progress, 0.3, 1)), self._bounded):
            with collect():
                ends = ends_of(filled, pulse(progress, 0.3))
            assert ends is not None
            np.minimum.at(lower, owners, ends[0])
            np.maximum.at(upper, owners, ends[1])
        return lower, upper

    def bounds(self, progress: Progress) -> tuple[Floats, Floats]:
        ends = self._hull(lambda reading, report: reading.bounds(report), progress)
        if ends is None:
            span = self.span(progress)
            assert span is not None
            return span.least, span.most
        return ends

    def interval(self, level: float, progress: Progress) -> tuple[Floats, Floats] | None:
        return self._hull(lambda reading, report: reading.interval(level, report), progress)

    def robustness(self, progress: Progress) -> Floats | None:
        """Return the least of any filling, and 0 where the fillings answer differently."""

        def twice(reading: Reading, report: Progress) -> tuple[Floats, Floats] | None:
            firmness = reading.robustness(report)
            return None if firmness is None else (firmness, firmness)

        if (ends := self._hull(twice, progress)) is None:
            return None
        return np.where((self.sets()[0] != self._plain.sets()[0]).any(axis=1), 0, ends[0])

    def _closed_reasons(self, measures: bool, progress: Progress) -> list[Explained]:
        return [(reason, []) for reason in self._plain.reasons(progress, measures)]

    def explanation(self, pair: tuple[str, str] | None) -> Explanation:
        why = self._plain.explanation(pair)
        return self._with_own_answer(why) if len(self._open_rows()) else why

    def gap_trials(self, decide: Decide, progress: Progress) -> list[GapTrial]:
        is_open = self._unknowns.is_open
        closed, opened = np.flatnonzero(~is_open), np.flatnonzero(is_open)
        trials = self._plain.take(closed).gap_trials(decide, part_of(progress, 0, 0.3))
        cells_each = DRAWS * len(self._unknowns.columns)
        for block, report in reported_blocks(len(opened), cells_each, part_of(progress, 0.3, 1)):
            unknowns, classes = self._unknowns.take(opened[block]), self.model.domain.class_var
            trials += try_unknowns(partial(self._final, decide), unknowns, classes.values, report)
        return [trials[place] for place in np.argsort(np.append(closed, opened)).tolist()]

    def _final(self, decide: Decide, rows: Unknowns, progress: Progress) -> tuple[Bools, Floats]:
        """Return the final sets and the probabilities of rows that were made from these."""
        reading = TriedReading._anew(self, rows)
        sets, probabilities = reading.sets(progress)[0], reading.guesses.probabilities
        bounds = partial(reading.bounds, pulse(progress, 1))
        return decide(sets, probabilities, bounds, reading.span(no_progress)), probabilities

    def remedies(self) -> dict[str, str]:
        return self._plain.remedies()

    def with_caution(self, value: float) -> "TriedReading":
        return TriedReading(self._plain.with_caution(value), self._unknowns)


def _quiet_reading(like: Reading, unknowns: Unknowns, owners: Ints, X: Floats) -> Reading:
    """Notices would speak of rows that the user never gave."""
    with collect():
        reading = read(like.model, unknowns.as_table(owners, X))
        _ = reading.guesses
    return reading
