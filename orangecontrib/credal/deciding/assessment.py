"""What may be relied on: the findings of a rule's trial, and the words that are made of them."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Self

import pandas as pd

from ..base.notebook import short_repr, summary_html
from ..data.leaks import Leak
from ..data.words import amount, as_percent, counted, listed, percent, quoted
from .automatic import why_chosen
from .counts import RuleCounts, neglected_classes
from .figures import Figures
from .measuring import check_risk_of
from .rules.rule import Rule

_ASSUMES = (
    "It assumes that new {rows} are drawn like these: independently, with no drift over time, and "
    "with gaps that arise in the same way. It also assumes that no feature was chosen or tuned on "
    "these rows: such steps belong in the learner's Preprocessor input, not before the data."
)
_UNMET = "The aim cannot be met, so nothing is decided."


@dataclass(frozen=True)
class Circumstances:
    """How the rows that test a rule were chosen, and what is known against them."""

    is_held_out: bool = False
    is_retuned: bool = False
    #: The columns that the rows were split by.
    group: str | None = None
    time: str | None = None
    #: How many rows repeat another, and were kept with it.
    copies: int = 0
    has_equal_weights: bool = True
    #: The model has seen some of the rows, or a few outcomes are missing by their answers.
    is_unfair: bool = False
    #: The features that were made with the classes in view.
    supervised: Sequence[str] = ()
    #: The features that were not learned from, as in `Roles.saved_aside`; None if not known.
    aside: Sequence[tuple[str, str]] | None = None
    #: The declared classes that have no rows, and any others of which none was tested.
    empty: Sequence[str] = ()
    untested: Sequence[str] = ()
    #: The fields of a `Leak`, if a feature alone separates the classes.
    leak: tuple[str, bool, float] | None = None
    #: The shares of wrong best guesses, earlier and in the latest rows, if those went worse.
    drift: tuple[float, float] | None = None
    #: How many tested rows were unfamiliar, if many were, and the feature that most often was.
    n_unfamiliar: int = 0
    mostly_unfamiliar: str | None = None
    #: For an automatic miss limit: the share of each class that close calls would have missed.
    would_miss: Mapping[str, float] = field(default_factory=dict, hash=False)

    @property
    def allows_proof(self) -> bool:
        has_objection = self.is_unfair or self.supervised or self.time
        return self.is_held_out and self.has_equal_weights and not has_objection


@dataclass(frozen=True, kw_only=True)
class Assessment(RuleCounts):
    """Counts are over the inner folds' rows, or the held-out ones, and are weighted.

    >>> from Orange.data import Table
    >>> from orangecontrib.credal import DecisionLearner, NCCLearner
    >>> DecisionLearner(NCCLearner())(Table("iris")).assessment.by_class["rows"].tolist()
    [50, 50, 50]
    """

    #: The one-sided Clopper–Pearson bound on the share of decided rows that are wrong. It has its
    #: `confidence` only if the rows chose no threshold.
    error_upper: float
    #: Whether the sentence's promise is proved. For a rule with a limit or a coverage that promise
    #: is the aim itself, and otherwise it is `error_upper`.
    guaranteed: bool
    #: False if the aim cannot be met. Nothing is then decided, except under a review limit.
    met: bool
    _rule: Rule
    _circumstances: Circumstances
    _shortfall: Mapping[str, Any] | None = field(hash=False)
    #: The tested classes that were nobody's single answer, though others were.
    _never_named: Sequence[str] = field(hash=False)
    #: `Expectation.saved`, for the checks of later rows. Older files have none.
    _expectation: Mapping[str, Any] | None = field(default=None, hash=False, repr=False)
    #: By class, the usual one first: the findings of `figures`. Older files have none.
    _figures: Mapping[str, Any] | None = field(default=None, compare=False, repr=False)
    #: Older files hold the words themselves, by the names of these properties, and few findings.
    _recorded: Mapping[str, str] | None = field(default=None, hash=False)

    def saved(self) -> dict[str, Any]:
        """Return plain data. The rule is saved by the model."""
        return {name: x for name, x in asdict(self).items() if name != "_rule"}

    @classmethod
    def loaded(cls, saved: Mapping[str, Any], rule: Rule) -> Self:
        circumstances = Circumstances(**saved["_circumstances"])
        return cls(**{**saved, "_rule": rule, "_circumstances": circumstances})

    @property
    def confidence(self) -> float:
        return self._rule.confidence

    @property
    def group(self) -> str | None:
        return self._circumstances.group

    @property
    def time(self) -> str | None:
        return self._circumstances.time

    @property
    def copies(self) -> int:
        return self._circumstances.copies

    @property
    def _gives_up(self) -> bool:
        """Whether the rule decides nothing, because its aim cannot be met."""
        return not self.met and not self.decided

    @property
    def neglected(self) -> tuple[str, ...]:
        """The classes that are missed much more often than the rest, the worst first."""
        return neglected_classes(self.by_class, self._rule.limit_of)

    @property
    def performance(self) -> pd.DataFrame:
        """The AUC, the calibration and more, with 95% intervals. See `figures` for what they are.

        In inner folds, the calibration is that of the base, before the rule fitted its own to them.
        """
        return self.figures()._told()

    def figures(self, risk_of: str | None = None) -> Figures:
        """Return the tested rows' `performance`, with its curves and notes.

        They are for the class `risk_of` against the rest: by default the one that the rule guards
        most, or else the rarest.
        """
        if self._figures is None:
            return Figures.none(str(risk_of or ""), "older")
        findings = self._figures[name := check_risk_of(risk_of, list(self._figures))]
        return Figures(findings) if findings else Figures.none(name, "not kept")

    def __str__(self) -> str:
        return self.sentence

    def __repr__(self) -> str:
        return short_repr(self, self.headline or self.sentence)

    def _repr_html_(self) -> str:
        return summary_html("Assessment", [str(self)], {"Tested rows by true class": self.by_class})

    @property
    def sentence(self) -> str:
        if self._recorded:
            return self._recorded["sentence"]
        result, standing = [_UNMET], ""
        if not self._gives_up:
            # The aim's own figures come first, unless those are the errors.
            clause = self._rule.review(self).clause
            result = [clause and f"{clause[0].upper()}{clause[1:]}.", self._on_counts()]
            result.append(on_neglected(self.by_class, self.neglected))
            standing = self._on_standing()
        first = self._on_leak(), self.choice
        return _joined(*first, *result, self._on_cures(), standing, *self._on_the_data())

    @property
    def headline(self) -> str:
        """The gist of the sentence: what the aim is about, and whether it is proved."""
        if self._recorded:
            return self._recorded["headline"]
        if not self.decided:
            return "No row is decided." if self.met else _UNMET
        decided = f"Decides {percent(self.decided / self.rows, 0)} of the rows"
        if of_rule := self._rule.review(self).headline:
            gist = f"{of_rule} {decided}."
        else:
            gist = (
                f"{decided}, and {percent(self.wrong / self.decided)} of those are wrong. "
                f"Answering every row gets {percent(self.wrong_if_forced / self.rows)} wrong."
            )
        if self.neglected:
            gist = f"Misses {missed_text(self.by_class, self.neglected)}. {gist}"
        proved = "The aim" if self._rule.promise() else "A bound on the error"
        return f"{gist} {f'{proved} is guaranteed' if self.guaranteed else 'This is an estimate'}."

    @property
    def choice(self) -> str:
        """Says why the automatic rule limits the misses, if it does. It is also in the sentence."""
        if self._recorded:
            return self._recorded["choice"]
        return why_chosen(self._rule, self._circumstances.would_miss)

    @property
    def advice(self) -> str:
        """What keeps the rule from its job, and what would help. It is also in the sentence."""
        if self._recorded:
            return self._recorded["advice"]
        return _joined(self._on_leak(), self._on_cures())

    def _on_leak(self) -> str:
        return str(Leak(*self._circumstances.leak)) if self._circumstances.leak else ""

    def _on_cures(self) -> str:
        known, sentences = self._circumstances, []
        if known.drift:
            before, now = (percent(share, 0) for share in known.drift)
            sentences.append(
                f"The model did worse on the latest rows: {now} of its best guesses were wrong, "
                f"against {before} before. What it learned may no longer hold, so expect the worse "
                "figure, or learn from recent rows only."
            )
        if known.n_unfamiliar:
            where = f", mostly in '{known.mostly_unfamiliar}'," if known.mostly_unfamiliar else ""
            sentences.append(
                f"{known.n_unfamiliar:,} tested rows were unlike the rows learned from{where} and "
                "were left undecided. If its numbers move on, as dates do, allow it an open range. "
                "If it has blanks that this classifier cannot try, use the additive model. If it "
                "has many rare values, merge them."
            )
        if self._shortfall:
            sentences.append(self._rule.advice(self._shortfall))
            sentences.append(f"The rows of one '{self.group}' count as one." if self.group else "")
        elif self._never_named:
            sentences.append(
                f"The rule never answers {quoted(self._never_named)} in the test: each such row "
                "was missed or left undecided. Choose another aim, or check its numbers."
            )
        return _joined(*sentences, self._rule.review(self).advice)

    def _on_counts(self) -> str:
        known = self._circumstances
        rows = counted(self.rows, "held-out row" if known.is_held_out else "row")
        if known.is_held_out and self.group and (known.is_retuned or not self.time):
            rows += f", one of each '{self.group}',"
        text = f"{amount(self.decided)} of {rows} {_were(self.decided)} decided"
        if not known.is_held_out:
            by = " and ".join(f"'{x}'" for x in dict.fromkeys((self.group, self.time)) if x)
            text = f"In cross-validation{f' by {by}' if by else ''} {text}"
        if not self.decided:
            return f"{text}."
        error = percent(self.wrong / self.decided)
        # Where the rows chose a threshold, only the aim is proved, and not this bound.
        if self.guaranteed and not self._rule.promise():
            error += f"; at most {percent(self.error_upper)}"
            error += f" at {as_percent(self.confidence)} confidence"
        return f"{text} and {amount(self.wrong)} of them {_were(self.wrong)} wrong ({error})."

    def _on_standing(self) -> str:
        known, promise = self._circumstances, self._rule.promise()
        if self.guaranteed:
            return _joined(
                f"The held-out rows give {promise}." if promise else "",
                "" if promise else "The bound on the error is a guarantee.",
                self.group and f"It speaks of a row drawn at random from a new '{self.group}'.",
                _ASSUMES.format(rows="groups" if self.group else "rows"),
            )
        since = ""
        if known.is_unfair:
            since = ", since the model has seen some of these rows, or some answers lack outcomes"
        elif known.supervised:
            since = (
                f", since {quoted(known.supervised, 3)} had seen the classes of the tested rows. "
                "Give the learner the data as it was, and that step in its Preprocessor input"
            )
        elif self.time:
            since = ", since later rows may differ again"
        elif known.is_held_out and not known.has_equal_weights:
            since = ", since the rows differ in weight"
        held = f"{'The aim' if promise else 'That'} held on the latest rows by '{self.time}'."
        is_by_time = self.time and known.is_held_out and not known.is_retuned and self.met
        return _joined(held if is_by_time else "", f"This is an estimate{since}.")

    def _on_the_data(self) -> list[str]:
        known, notes, so = self._circumstances, [], "so none of this holds for it"
        if known.empty:
            notes.append(f"No row has the class {quoted(known.empty)}, {so}.")
        if known.untested:
            notes.append(f"No row of {quoted(known.untested)} was tested, {so}.")
        if self.copies:
            are = "row is a copy of another" if self.copies == 1 else "rows are copies of others"
            notes.append(f"{self.copies:,} {are}; a row and its copies were kept together.")
        return notes


def _joined(*sentences: str | None) -> str:
    return " ".join(filter(None, sentences))


def _were(count: float) -> str:
    return "was" if count == 1 else "were"


def missed_text(by_class: pd.DataFrame, names: Sequence[str]) -> str:
    """Return "30 of 32 rows of 'DIE' (94%)", for these classes."""
    lines = by_class.loc[list(names), ["rows", "missed"]].itertuples()
    return listed(
        (
            f"{amount(m)} of {counted(n, 'row')} of '{name}' ({percent(m / n, 0)})"
            for name, n, m in lines
        ),
        3,
    )


def on_neglected(by_class: pd.DataFrame, neglected: Sequence[str]) -> str:
    if not neglected:
        return ""
    return (
        f"The total hides that it missed {missed_text(by_class, neglected)}, against "
        f"{percent(by_class['missed'].sum() / by_class['rows'].sum(), 0)} of all rows. "
        "A miss limit protects each class by itself."
    )
