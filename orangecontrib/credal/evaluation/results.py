"""What an evaluation found: scores, comparisons and tables."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from Orange.base import Learner
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table
from Orange.data.util import get_unique_names, get_unique_names_duplicates
from Orange.evaluation import Results

from ..core.common.arrays import Bools, Floats, Ints
from ..core.common.scores import (
    COUNT_NAMES,
    OUTCOME_NAMES,
    PROBABILITY_SCORE_NAMES,
    SCORE_NAMES,
    Answers,
    class_auc,
    class_misses,
    decided_counts,
    outcome_shares,
    probability_scores,
    rank_test,
    set_scores,
    share,
    worst_miss_rate,
)
from ..core.decisions.costs import answer_costs
from ..data.classes import true_classes
from ..data.tables import copied, frame_to_table, with_metas
from ..data.words import cell_text, quoted
from ..deciding.learner import DecisionLearner
from ..deciding.order import checked_order, ordered_classes
from ..deciding.rules import Costs
from ..prediction import SetPrediction
from .comparison import (
    BayesianComparison,
    Matchup,
    Neglect,
    RankTest,
    correlated_t_test,
    neglect_in,
    verdict,
)
from .confusion import SetConfusion, set_confusion
from .folds import Folds, repeats_of

#: More folds than this are numbered, not listed as categories.
_MOST_NAMED_FOLDS = 200


class Outcome(NamedTuple):
    """One learner's answers for the tested rows of all folds."""

    mask: Bools
    approximate: Bools
    #: What Orange's own widgets get: the single answer, and the probabilities.
    predicted: Ints
    probabilities: Floats
    #: The single answer too, except under a rule that answers with the class that it guards.
    best_guess: Ints


def unique_names(learners: Sequence[Learner]) -> list[str]:
    return list(get_unique_names_duplicates([str(learner.name) for learner in learners]))


class EvaluationResults:
    """The result of `evaluate`. A learner is given by its index, or by its entry in `names`."""

    def __init__(
        self,
        folds: Folds,
        learners: Sequence[Learner],
        outcomes: Sequence[Outcome | str],
        names: Sequence[str] | None = None,
        costs: Costs | None = None,
    ) -> None:
        self._folds, self._outcomes = folds, list(outcomes)
        self.learners, self.costs = list(learners), costs
        self._loss = None if costs is None else costs.matrix(folds.class_var.values).T
        self._score_names = [*SCORE_NAMES, *PROBABILITY_SCORE_NAMES, "worst_miss_rate"]
        self._score_names += [] if costs is None else ["cost"]
        self.names = list(names or unique_names(learners))
        #: The reason of each learner that failed.
        self.errors = {
            n: o for n, o in zip(self.names, outcomes, strict=True) if isinstance(o, str)
        }
        #: The tested rows are those that were trained on, so there is no verdict.
        self.is_on_training = folds.is_on_training
        self.class_var: DiscreteVariable = folds.class_var
        #: For each tested row, fold after fold: its index in the tested table, and its class.
        self.row_indices, self.actual = folds.row_indices, folds.actual

    def predictions(self, learner: int | str = 0) -> SetPrediction:
        """Return the sets of a `learner`, given by index or name, in the order of `row_indices`."""
        outcome = self._outcome(learner)
        return SetPrediction(
            outcome.mask, self.class_var, outcome.approximate, order=self._order(learner)
        )

    def _order(self, learner: int | str) -> tuple[str, ...]:
        given = self.learners[self.names.index(learner) if isinstance(learner, str) else learner]
        order = checked_order(given.order) if isinstance(given, DecisionLearner) else None
        return ordered_classes(order, self.class_var.values)

    def scores(self) -> pd.DataFrame:
        """Return a row per learner, pooled over all tested rows. An undefined score is NaN.

        `auc` and `log_loss` judge the probabilities of all rows, decided or not.
        `worst_miss_rate` is the largest share of any one class's rows whose set lacks that class.
        If costs were given, the last column is the mean `cost`.
        """
        return self._per_learner(self._scores, self._score_names)

    def decided_counts(self) -> pd.DataFrame:
        """Return each learner's `rows`, `decided` and `wrong`, and the 95% interval of its single
        accuracy. A row that was tested in several repeats counts once in all.
        """
        return self._per_learner(
            lambda answers: decided_counts(answers.totals(), self._folds.repeats), COUNT_NAMES
        )

    def class_scores(self, learner: int | str = 0) -> pd.DataFrame:
        """Return a row per true class, with the columns of `decided_counts` and of `scores`.

        A class's `auc` is against all the other classes, and its `worst_miss_rate` is its own.

        `learner` is an index or a name.
        """
        answers, classes, rows = self._answers(learner), self.class_var.values, []
        for c, given in enumerate(self._outcome(learner).probabilities.T):
            is_own = answers.truth == c
            auc = {"auc": class_auc(given, is_own, answers.weights)}
            # Random sampling repeats the rows of one class more often than those of another.
            part, repeats = answers.take(is_own), repeats_of(self.row_indices[is_own])
            rows.append(decided_counts(part.totals(), repeats) | self._scores(part) | auc)
        return pd.DataFrame(rows, pd.Index(classes, name="class"), dtype=float)

    def _scores(self, answers: Answers) -> dict[str, float]:
        assert answers.probabilities is not None
        scores = set_scores(answers.totals())
        scores |= probability_scores(answers.probabilities, answers.truth, answers.weights)
        scores["worst_miss_rate"] = worst_miss_rate(answers)
        if self.costs is not None and self._loss is not None:
            each = answer_costs(self._loss, self.costs.undecided, answers.mask, answers.truth)
            scores["cost"] = share(float(each @ answers.weights), float(answers.weights.sum()))
        return scores

    def outcome_shares(self) -> pd.DataFrame:
        """Return the shares of rows decided or not, with the true class or without it."""
        return self._per_learner(lambda answers: outcome_shares(answers.totals()), OUTCOME_NAMES)

    def fold_scores(self) -> pd.DataFrame:
        """Return a row per learner and fold."""
        return self._fold_scores.copy()

    def score_spread(self) -> pd.DataFrame:
        """Return each score's standard deviation over the folds in which it is defined."""
        return self._fold_scores.groupby("learner", sort=False).std()

    def rank_test(self, first: int | str, second: int | str) -> RankTest:
        """Compare the learners `first` and `second`, given by index or name, row by row.

        A row that was tested in several repeats counts once in all.
        """
        times = np.bincount(self.row_indices)[self.row_indices]
        weights = self._folds.weights / times
        return RankTest(
            *rank_test(self._answers(first), self._answers(second), weights, self._folds.units)
        )

    def bayesian_comparison(
        self, first: int | str, second: int | str, score: str = "u65", rope: float = 0.0
    ) -> BayesianComparison:
        """Compare a `score` over the folds; differences up to `rope` are negligible.

        The result is NaN unless the score is defined in two folds or more.

        `first` and `second` are learners, given by index or name.
        """
        differences = self._differences(first, second, self._checked(score))
        n_rows, splits = len(self._folds.labelled), self._folds.splits
        ratios = [len(te) / (n_rows - len(te) if tr is None else len(tr)) for tr, te in splits]
        return correlated_t_test(differences, float(np.mean(ratios)), rope)

    def verdict(self, score: str = "u65", rope: float = 0.0) -> str:
        """Say in plain words which learner leads on a score, and whether the tests bear that out.

        For `cost`, `log_loss` and `worst_miss_rate` the lowest leads. More learners need more
        evidence for a claim. A class that a winner misses much more often than the rest is named.

        Differences in the `score` up to `rope` are negligible.
        """
        values = self.scores()[self._checked(score)].to_dict()
        evidence = partial(self._matchup, score=score, rope=rope)
        return verdict(score, values, evidence, self._neglect, self.is_on_training)

    def comparisons(self, score: str = "u65", rope: float = 0.0) -> pd.DataFrame:
        """Return a row per pair of learners, with the fields of both tests and one `verdict`.

        It is that of `verdict()`: the `first` is "ahead" of the `second`, "behind", "alike", the
        "same" in every fold, or it is "unclear". Where one is ahead, `neglected` is the class that
        it misses most, if that is much more often than the rest.

        `score` and `rope` are as in `verdict`.
        """
        defined = self.scores()[self._checked(score)].dropna().index
        rows = []
        for first, second in combinations(self.succeeded, 2):
            own, standing = self._matchup(first, second, score, rope), "unclear"
            if first in defined and second in defined and not self.is_on_training:
                standing = own.standing(score, len(defined))
            winner = {"ahead": first, "behind": second}.get(standing)
            neglected = self._neglect(winner).classes if winner else ()
            rows.append((first, second, standing, *own.rank, *own.bayesian, "".join(neglected[:1])))
        names = ["first", "second", "verdict", *RankTest._fields, *BayesianComparison._fields]
        return pd.DataFrame(rows, columns=[*names, "neglected"])

    def _neglect(self, name: str) -> Neglect:
        answers = self._answers(name)
        rows, missed = class_misses(answers)
        repeats = [repeats_of(self.row_indices[answers.truth == c]) for c in range(len(rows))]
        counts = {"rows": rows / repeats, "missed": missed / repeats}
        return neglect_in(pd.DataFrame(counts, index=self.class_var.values)[rows > 0].round(9))

    def _matchup(self, first: str, second: str, score: str, rope: float) -> Matchup:
        return Matchup(
            self.bayesian_comparison(first, second, score, rope),
            self.rank_test(first, second),
            self._differences(first, second, score),
        )

    def _checked(self, score: str) -> str:
        if score not in self._score_names:
            cure = " Give evaluate some costs." if score == "cost" else ""
            names = quoted(self._score_names, len(self._score_names))
            raise ValueError(f"score must be one of {names}, not {score!r}.{cure}")
        return score

    def _differences(self, first: int | str, second: int | str, score: str) -> Floats:
        a, b = (self._fold_scores.loc[self._name(x), score].to_numpy() for x in (first, second))
        return np.asarray(a - b)

    def set_confusion(self, learner: int | str = 0, most_sets: int = 8) -> SetConfusion:
        """Count true classes against sets: each single class, the commonest sets, and the rest.

        `learner` is an index or a name. At most `most_sets` undecided sets get a column of their
        own.
        """
        return set_confusion(
            self._answers(learner), self.class_var.values, most_sets, self._order(learner)
        )

    def to_table(self) -> Table:
        """Return the tested rows with their fold and every learner's sets."""
        table = self._folds.test[self.row_indices]
        for name in self.succeeded:
            table = self.predictions(name).to_table(table, name=name)
        folds = np.repeat(np.arange(len(self._fold_names)), [len(t) for _, t in self._folds.splits])
        title = get_unique_names(table.domain, "Fold")
        if len(self._fold_names) > _MOST_NAMED_FOLDS and not self._folds.names:
            return with_metas(table, [(ContinuousVariable(title, 0), folds + 1.0)])
        names = list(map(cell_text, self._fold_names))
        return with_metas(table, [(DiscreteVariable(title, names), folds.astype(float))])

    def scores_table(self) -> Table:
        return frame_to_table(self.scores().reset_index(), "Scores")

    def to_orange(self) -> Results:
        """Return the single answers and probabilities, for Confusion Matrix and ROC Analysis."""
        outcomes, data = [self._outcome(name) for name in self.succeeded], self._folds.test
        if data.domain.class_var is not self.class_var:  # the test table lacks some of the classes
            truth = true_classes(self.class_var, data)
            domain = Domain(data.domain.attributes, self.class_var, data.domain.metas)
            data = copied(data, domain, Y=np.where(truth < 0, np.nan, truth))
        shape = (len(outcomes), len(self.actual), len(self.class_var.values))
        results = Results(
            data,
            learners=[self.learners[self.names.index(name)] for name in self.succeeded],
            row_indices=self.row_indices,
            folds=self._folds.slices,
            actual=self.actual.astype(float),
            predicted=np.array([o.predicted for o in outcomes], dtype=float).reshape(shape[:2]),
            probabilities=np.array([o.probabilities for o in outcomes]).reshape(shape),
        )
        results.learner_names = self.succeeded
        return results

    @property
    def succeeded(self) -> list[str]:
        """The names of the learners that did not fail."""
        return [name for name in self.names if name not in self.errors]

    @cached_property
    def _fold_names(self) -> list[str]:
        return self._folds.names or [str(n + 1) for n in range(len(self._folds.splits))]

    @cached_property
    def _fold_scores(self) -> pd.DataFrame:
        rows: list[dict[str, float]] = []
        for name in self.names:
            answers = None if name in self.errors else self._answers(name)
            for fold in self._folds.slices:
                rows.append(self._scores(answers.take(fold)) if answers else {})
        pairs = [(name, fold) for name in self.names for fold in self._fold_names]
        index = pd.MultiIndex.from_tuples(pairs, names=["learner", "fold"])
        return pd.DataFrame(rows, index, self._score_names, dtype=float)

    def _per_learner(
        self, measure: Callable[[Answers], dict[str, float]], columns: Sequence[str]
    ) -> pd.DataFrame:
        rows = [{} if name in self.errors else measure(self._answers(name)) for name in self.names]
        return pd.DataFrame(rows, pd.Index(self.names, name="learner"), list(columns), dtype=float)

    def _name(self, learner: int | str) -> str:
        name = learner if isinstance(learner, str) else self.names[learner]
        if name not in self.names:
            raise ValueError(f"No learner is named '{name}'. They are {quoted(self.names)}.")
        return name

    def _outcome(self, learner: int | str) -> Outcome:
        name = self._name(learner)
        outcome = self._outcomes[self.names.index(name)]
        if isinstance(outcome, str):
            raise ValueError(f"{name} has no predictions, because it failed: {outcome}")
        return outcome

    def _answers(self, learner: int | str) -> Answers:
        mask, _, _, probabilities, best_guess = self._outcome(learner)
        weights, groups = self._folds.weights, self._folds.groups
        return Answers(mask, self.actual, weights, best_guess, groups, probabilities)


def joined(
    parts: Sequence[EvaluationResults],
    names: Sequence[str] | None = None,
    costs: Costs | None = None,
) -> EvaluationResults:
    """Put together learners that were tested on the same rows. The table is the last part's."""
    learners = [learner for part in parts for learner in part.learners]
    outcomes = [outcome for part in parts for outcome in part._outcomes]
    return EvaluationResults(parts[-1]._folds, learners, outcomes, names, costs)
