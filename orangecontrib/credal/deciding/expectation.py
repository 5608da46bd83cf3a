"""What a rule's answers were like on the rows that tested it, to compare later rows with."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from Orange.base import Model

from ..core.common.arrays import Bools, Floats
from ..core.monitoring.answers import AnswerSummary, answer_kinds, rows_worth
from ..core.monitoring.clusters import Clusters
from .rules.rule import Forecast

#: Shares of many rows need no more digits, and with more, two of them could give one row's risk.
_DIGITS = 4


class AnsweredRows(NamedTuple):
    """Rows as a rule takes them, and its sets."""

    rows: Forecast
    sets: Bools

    @property
    def weights(self) -> Floats:
        """Whole weights are numbers of rows. Others balance, and no batch is like that."""
        return np.ones(len(self.sets)) if (self.rows.weights % 1).any() else self.rows.weights

    def widened(self, values: np.ndarray, declared: Sequence[str]) -> np.ndarray:
        wide = np.zeros((len(values), len(declared)), dtype=values.dtype)
        wide[:, [declared.index(name) for name in self.rows.classes]] = values
        return wide

    def summary(self, declared: Sequence[str]) -> AnswerSummary:
        sets, risks = (self.widened(x, declared) for x in (self.sets, self.rows.probabilities))
        clusters = Clusters(np.arange(len(sets)), self.rows.groups)
        n_rows = rows_worth(sets, risks, self.weights, clusters)
        return AnswerSummary.of(sets, risks, self.weights, n_rows)


class Expectation(NamedTuple):
    """Its classes are those of the model's domain."""

    answers: AnswerSummary
    #: Per kind of answer: the share of its rows whose set left out the true class.
    missed: Floats

    @classmethod
    def of(
        cls, declared: Sequence[str], tested: AnsweredRows, final: AnsweredRows
    ) -> "Expectation":
        """`final` holds the final model's answers to some of the rows that it was given."""
        summary, of_final = tested.summary(declared), final.summary(declared)
        is_missed = ~tested.sets[np.arange(len(tested.sets)), tested.rows.truth]
        kinds, weights = answer_kinds(tested.widened(tested.sets, declared)), tested.weights
        missed, rows = (
            np.bincount(kinds, x, len(declared) + 1) for x in (weights * is_missed, weights)
        )
        summary = summary._replace(
            means=summary.means.round(_DIGITS),
            variances=summary.variances.round(_DIGITS + 2),
            final_shares=of_final.shares,
            final_bands=of_final.bands,
            final_means=of_final.means.round(_DIGITS),
        )
        return cls(summary, missed / np.where(rows > 0, rows, 1))

    def saved(self) -> dict[str, Any]:
        """Return plain data, which JSON can hold too."""
        parts = {**self.answers._asdict(), "missed": self.missed}
        return {name: np.asarray(part).tolist() for name, part in parts.items()}

    @classmethod
    def loaded(cls, saved: Mapping[str, Any]) -> "Expectation":
        parts: dict[str, Any] = {
            name: np.array(part, dtype=float) if isinstance(part, list) else part
            for name, part in saved.items()
        }
        missed = parts.pop("missed")
        return cls(AnswerSummary(**parts), missed)


def expectation_of(model: Model) -> Expectation | None:
    """Only a model under a rule has one, unless an earlier release saved it."""
    saved = getattr(getattr(model, "assessment", None), "_expectation", None)
    return Expectation.loaded(saved) if saved else None
