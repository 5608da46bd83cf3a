"""A table as one model reads it. It is matched and encoded once, and its notices given once.

Whatever needs several answers about the same rows takes a `Reading`, not the table.
"""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import NamedTuple, Self, TypeAlias, TypeVar, cast

import numpy as np
import pandas as pd
from Orange.base import Model
from Orange.data import DiscreteVariable, Table, Variable

from ..core.common.arrays import Bools, Floats, Ints, blocks
from ..core.common.progress import Progress, never_falling, no_progress, part_of
from ..core.decisions.sets import Span
from ..core.reasons.diagnosis import ranked
from ..data.classes import shared_classes, spread, true_classes
from ..data.matching.reader import Reader
from ..data.notices import collect, notify
from ..data.profile import Profile
from ..data.unfamiliar import Unfamiliar
from ..data.unknowns import may_have_limits
from ..data.words import quoted
from .any_model import as_expected, classes_of, inputs_of, offers, profile_of, training_domain
from .explanation import (
    Explanation,
    GapTrial,
    Reason,
    full_sentence,
    no_explanation,
    plain_reasons,
    reason_of,
    with_answer,
    with_problems,
    with_total,
)
from .factors import MOST_BLANKED, MainFactors, Weights, by_blanking, columns_behind, main_factors

#: The level of the probability interval that people are shown.
SHOWN_LEVEL = 0.95
_Why = TypeVar("_Why", Reason, Explanation)


#: A model's bounds, which are made only if they are called for.
LazyBounds: TypeAlias = Callable[[], tuple[Floats, Floats]]
#: Turns a model's sets, probabilities, bounds and span into final sets.
Decide: TypeAlias = Callable[
    [Bools, Floats, Callable[[], tuple[Floats, Floats]], Span | None], Bools
]


class NoGapsError(ValueError):
    """The model has no imputer, and was given a gap."""


class NoIntervalError(ValueError):
    """The model is a rule, and its base has no probability interval."""


class Guesses(NamedTuple):
    """Each row's single best class, and its probabilities."""

    best: Ints
    probabilities: Floats

    def in_classes(self, own: DiscreteVariable, other: DiscreteVariable) -> "Guesses":
        """Move from the classes `own` to `other`. A best class that `other` lacks becomes -1."""
        place = {value: index for index, value in enumerate(other.values)}
        places = np.array([place.get(value, -1) for value in own.values], dtype=int)
        return Guesses(places[self.best], spread(self.probabilities, list(own.values), other))


class OuterSets(NamedTuple):
    """Sets as they are first found. Nobody has yet asked if an open row needs all its classes."""

    sets: Bools
    approximate: Bools
    #: How far the probabilities move over the rows' fillings; None if no row is open.
    span: Span | None = None


#: Given rows and columns, the sets of the first row with each of those cells put into it in turn.
VariantSets: TypeAlias = Callable[[Ints, Ints, Progress], Bools]


def own_sets(sets: Bools, probabilities: Floats, bounds: object, span: object) -> Bools:
    """The `Decide` of a model under no rule."""
    return sets


class Reading:
    """Answers have a column per class of the model's own domain. None means that it has none.

    This class asks any classifier through its public methods. Our own models have subclasses.
    """

    #: Whether its answers allow for what a blank may hide; and if not, whether they at least
    #: average over its values, where others take the blank for some one value.
    doubts_blanks = False
    averages_blanks = False
    #: The classes from the lowest to the highest, if its sets are ranges of them.
    order: tuple[str, ...] = ()

    def __init__(self, model: Model, table: Table) -> None:
        self.model, self.table = model, table
        self._known_sets: OuterSets | None = None

    @cached_property
    def class_var(self) -> DiscreteVariable:
        """The classes that the user sees: the table's, then any that only the model has."""
        return shared_classes(self.model.domain.class_var, self.table)

    @property
    def innermost(self) -> "Reading":
        """The reading of the model that sees the columns, where one model wraps another."""
        return self

    @cached_property
    def unfamiliar(self) -> Unfamiliar:
        return self.unfamiliar_to(profile_of(self.model))

    def unfamiliar_to(self, profile: Profile | None) -> Unfamiliar:
        inputs = partial(inputs_of, self.innermost.model)
        return Unfamiliar(profile, self.table, inputs, self.ranged(), self.untried())

    def ranged(self) -> Collection[str]:
        """Return the columns in which a number such as >20 is taken for its range."""
        return ()

    def untried(self) -> Mapping[str, Bools]:
        """Return, by column, the rows whose answers cannot allow for all that its cell may be."""
        return {}

    def checking_fills(self, profile: Profile | None) -> "Reading":
        """Return the reading whose `untried` has the blanks that a preprocessor fills in."""
        return self

    def span(self, progress: Progress) -> Span | None:
        return self.outer_sets(progress).span

    def unknowns(self) -> list[dict[str, str]]:
        """Say, by row and column, what keeps each row open."""
        return [{} for _ in range(len(self.table))]

    def trusting(self) -> "Reading":
        """Return the reading that takes every cell as it stands, so that no row is open."""
        return self

    def fillings(self, sets: Bools, progress: Progress) -> Iterator[tuple[Ints, "Reading"]]:
        """Yield filled rows that may give the classes of these `sets`, and whose each one is."""
        return iter(())

    def unfamiliar_notice(self) -> str:
        if profile_of(self.model) is None and (names := self._unused_limits()):
            return (
                f"{self.model.name} takes numbers such as >20 in {quoted(names)} for blanks. "
                "Enter exact numbers, or use a model of this add-on."
            )
        return self.unfamiliar.notice(getattr(self.model, "doubt_unfamiliar", False))

    def _unused_limits(self) -> list[str]:
        if not may_have_limits(self.table, original := training_domain(self.model)):
            return []
        reader, ranged = Reader.of(self.table, original), self.ranged()
        columns = columns_behind(inputs_of(self.innermost.model), reader.plan)
        return [v.name for v in columns if v.name not in ranged and reader.one_sided(v) is not None]

    def warned(self) -> Self:
        """Warn of unfamiliar rows, as every call that hands answers to the user does."""
        if notice := self.unfamiliar_notice():
            notify(notice)
        return self

    def for_user(self, values: np.ndarray) -> np.ndarray:
        """Move an answer's columns to their places in `class_var`."""
        return spread(values, list(self.model.domain.class_var.values), self.class_var)

    def _for_model(self, values: np.ndarray) -> np.ndarray:
        return spread(values, list(self.class_var.values), self.model.domain.class_var)

    @cached_property
    def guesses(self) -> Guesses:
        own = classes_of(self.model)
        if not len(self.table):
            return Guesses(np.zeros(0, dtype=int), np.zeros((0, len(own.values))))
        try:
            best, probabilities = self.model(as_expected(self.model, self.table), Model.ValueProbs)
        except ValueError as error:
            if "contains NaN" not in str(error):  # scikit-learn's words
                raise
            raise NoGapsError(
                f"{self.model.name} cannot answer a row with a gap. Fill the gaps in, or add "
                "Impute to its preprocessors."
            ) from error
        if np.isnan(best).any():
            raise ValueError("The model gave no class for some rows. Check its training data.")
        return Guesses(best.astype(int), probabilities)

    def sets(self, progress: Progress = no_progress) -> tuple[Bools, Bools]:
        """Return rows × classes, and the rows whose set may hold an extra class."""
        return self.outer_sets(progress)[:2]

    def outer_sets(self, progress: Progress = no_progress) -> OuterSets:
        """Return the sets, which are made once. Only `sets` spends time on open rows' flags."""
        if self._known_sets is None:
            self._known_sets = self._sets(progress)
        return self._known_sets

    def _sets(self, progress: Progress) -> OuterSets:
        if not offers(self.model, "predict_set"):
            best, probabilities = self.guesses
            mask = best[:, None] == np.arange(probabilities.shape[1])
            return OuterSets(mask, np.zeros(len(best), dtype=bool))
        sets = self.model.predict_set(self.table, progress)
        self.class_var = sets.class_var  # its bounds have the same columns
        self.order = sets.order
        # A model from elsewhere must keep the promises that scores and columns rest on.
        if sets.mask.shape == (len(self.table), len(sets.class_var.values)) and sets.sizes.all():
            mask = self._for_model(sets.mask)
            if mask.sum() == sets.mask.sum():
                return OuterSets(mask, sets.approximate)
        raise ValueError(
            f"{type(self.model).__name__}.predict_set must give every row at least one class, "
            "in a mask of rows × classes, and only classes of the model's domain."
        )

    def bounds(self, progress: Progress) -> tuple[Floats, Floats] | None:
        if not offers(self.model, "probability_bounds"):
            return None
        self.sets(part_of(progress, 0, 0))
        lower, upper = self.model.probability_bounds(self.table, progress)
        return self._for_model(lower), self._for_model(upper)

    def interval(self, level: float, progress: Progress) -> tuple[Floats, Floats] | None:
        """Return the interval that holds each true probability with the chance `level`."""
        if not offers(self.model, "probability_interval"):
            return None
        self.sets(part_of(progress, 0, 0))
        try:
            lower, upper = self.model.probability_interval(self.table, level)
        except NoIntervalError:
            return None
        return self._for_model(lower), self._for_model(upper)

    def robustness(self, progress: Progress) -> Floats | None:
        is_offered = offers(self.model, "robustness")
        return self.model.robustness(self.table, progress) if is_offered else None

    def reasons(self, progress: Progress, measures: bool = True) -> list[Reason]:
        """Return a reason per row. A rule wants no advice on `measures`, as it tries its own."""
        if offers(self.model, "explain_all"):
            frame = self.model.explain_all(self.table, progress, details=True)
            return [Reason(*row) for row in frame[list(Reason._fields)].to_numpy().tolist()]
        if not offers(self.model, "explain"):
            return self._plain_reasons()
        rows = blocks(len(self.table), 1, progress, most=1)
        return [reason_of(self.model.explain(self.table[row], None)) for row in rows]

    def explanation(self, pair: tuple[str, str] | None) -> Explanation:
        """Explain the table's one row. A model that explains nothing has no evidence."""
        if offers(self.model, "explain"):
            return self.model.explain(self.table, pair)
        (sets,), (approximate,) = self.sets()
        (why,), names = self._plain_reasons(), self.model.domain.class_var.values
        order = ranked(sets[None], self.guesses.probabilities)[0, : sets.sum()]
        return with_answer(no_explanation(), [names[c] for c in order], approximate, why, [])

    def evidence(self, pair: tuple[str, str] | None) -> Explanation:
        """Return `explanation` for a caller that has its own answer and reason to put in."""
        return self.explanation(pair)

    def checked_reasons(self, progress: Progress, names_problems: bool = True) -> list[Reason]:
        """Return `reasons` as the user gets them, allowing for what is wrong in unfamiliar rows."""
        reasons = self._with_totals(self.reasons(progress))
        for row in np.flatnonzero(self._unreported).tolist():
            reason = with_problems(reasons[row], self.unfamiliar.problems(row))
            if names_problems:
                reason = reason._replace(sentence=full_sentence(reason, self.unfamiliar.text(row)))
            reasons[row] = reason
        return reasons

    def checked_explanation(self, pair: tuple[str, str] | None) -> Explanation:
        (why,) = self._with_totals([replace(self.explanation(pair), order=self.order)])
        if not why.runner_up:
            with collect():  # whoever asks what if has not asked for factors, so needs no warning
                (factors,) = self._factors([why.classes[0]], [why.rival], no_progress)
            why = replace(why, **factors._asdict())
        if not self._unreported[0]:
            return why
        why = with_problems(why, self.unfamiliar.problems(0))
        return replace(why, sentence=full_sentence(why, self.unfamiliar.text(0)))

    def reasons_frame(
        self, details: bool, progress: Progress, names_problems: bool = True
    ) -> pd.DataFrame:
        """Return what `explain_all` gives. A worklist names the rows' problems elsewhere."""
        progress = never_falling(progress)
        reasons = self.checked_reasons(part_of(progress, 0, 0.7 if details else 1), names_problems)
        frame = pd.DataFrame(reasons, columns=list(Reason._fields))
        if not details:
            return frame[["cause", "sentence", "best_guess", "measure_next"]]
        pairs = frame["best_guess"].tolist(), frame["rival"].tolist()
        factors = self._factors(*pairs, part_of(progress, 0.7, 1))
        progress(1)
        return frame.join(pd.DataFrame(factors, columns=list(MainFactors._fields)))

    def _factors(
        self, guesses: Sequence[str], rivals: Sequence[str], progress: Progress
    ) -> list[MainFactors]:
        """A row with no rival is compared with its most probable other class."""
        names, nothing = self.model.domain.class_var.values, [MainFactors()] * len(guesses)
        places, inner = {name: place for place, name in enumerate(names)}, self.innermost
        if len(names) < 2 or not guesses or (weights := inner.value_weights()) is None:
            return nothing
        best, rival = (np.array([places.get(c, -1) for c in own]) for own in (guesses, rivals))
        is_best = best[:, None] == np.arange(len(names))
        runner_up = np.where(is_best, -1, self.guesses.probabilities).argmax(axis=1)
        rival = np.where(rival < 0, runner_up, rival)
        given = self.table, training_domain(self.model), np.column_stack([best, rival])
        try:
            texts = main_factors(weights, *given, self.unfamiliar, progress)
        except NoGapsError:
            notify(
                f"{inner.model.name} gets no main factors, as they are found by leaving values "
                "blank, and it takes no gaps. Add Impute to its preprocessors."
            )
            return nothing
        return [MainFactors(*own, names[c]) for own, c in zip(texts, rival.tolist(), strict=True)]

    def value_weights(self) -> Weights | None:
        """Return how much each value moves the odds. A model with no points is asked again."""
        reader = Reader.of(self.table, training_domain(self.model))
        columns = columns_behind(self.model.domain.attributes, reader.plan)
        if len(columns) > MOST_BLANKED:
            notify(
                f"{self.model.name} gets no main factors, as it reads over {MOST_BLANKED} columns. "
                "Select fewer, or use a model of this add-on, which has no such limit."
            )
        if not 0 < len(columns) <= MOST_BLANKED:
            return None
        return by_blanking(
            lambda rows: Reading(self.model, rows).guesses.probabilities, reader, columns
        )

    def class_rows(self) -> Floats | None:
        """Return the training rows of each class, if the model knows them."""
        training, class_var = getattr(self.model, "original_data", None), classes_of(self.model)
        if not isinstance(training, Table):
            return None
        with collect():
            classes = true_classes(class_var, training)
        return np.bincount(classes[classes >= 0], minlength=len(class_var.values)).astype(float)

    @property
    def _unreported(self) -> Bools:
        """A subclass of our models is asked through its public methods, which have said it all."""
        return self.unfamiliar.rows & (
            type(self) is not Reading or not offers(self.model, "explain")
        )

    def gap_trials(self, decide: Decide, progress: Progress) -> list[GapTrial]:
        """Fill each row's gaps in, clear its marks, and say what `decide` then answers.

        A model from elsewhere imputes its gaps, and does not tell which values it knows.
        """
        return [GapTrial(None, [])] * len(self.table)

    def variants(self, decide: Decide = own_sets) -> tuple[Sequence[Variable], VariantSets] | None:
        """Return the model's features, and a way to try one change at a time in the first row.

        A change then costs no more in a wide table than in a narrow one. None means that each
        changed row must be written out.
        """
        return None

    def remedies(self) -> dict[str, str]:
        """Return, by cause, what would decide more rows where the usual advice does not."""
        return {}

    def training_faults(self) -> tuple[dict[str, str], dict[str, str]]:
        """Say what training lacks, by class and by feature, for those that lack anything."""
        return {}, {}

    def landmarks(self) -> dict[str, Floats]:
        """Return, by numeric column, values that rows had and at which the answer may turn."""
        return {}

    def cuts(self) -> dict[str, list[float]]:
        """Return the cuts of each numeric column in which only the band matters."""
        return {}

    def totals(self, progress: Progress) -> tuple[Ints, Ints] | None:
        """Return each row's lowest and highest total, if the model has whole points."""
        return None

    def _with_totals(self, whys: list[_Why]) -> list[_Why]:
        if (totals := self.innermost.totals(no_progress)) is None:
            return whys
        ends = zip(whys, *(end.tolist() for end in totals), strict=True)
        return [with_total(why, lowest, highest) for why, lowest, highest in ends]

    def _plain_reasons(self) -> list[Reason]:
        names = self.model.domain.class_var.values
        return plain_reasons(self.sets()[0], self.guesses.probabilities, names)

    def take(self, rows: Ints) -> Self:
        """Return the reading of some rows, keeping what is known of them."""
        part = cast(Self, self._of_rows(rows))
        if "guesses" in vars(self):
            part.guesses = Guesses(self.guesses.best[rows], self.guesses.probabilities[rows])
        if self._known_sets is not None:
            sets, approximate, span = self._known_sets
            part._known_sets = OuterSets(sets[rows], approximate[rows], span and span.take(rows))
        return part

    def _of_rows(self, rows: Ints) -> "Reading":
        return Reading(self.model, self.table[rows])

    def with_caution(self, value: float) -> "Reading":
        """Return the reading of `model.with_caution(value)`."""
        return Reading(self.model.with_caution(value), self.table)
