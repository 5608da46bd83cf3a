"""The figures that a reviewer asks for, as users get them. `measuring` finds them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from Orange.data import Table

from ..base.notebook import short_repr, summary_html
from ..core.performance.curves import net_benefit
from ..data.notices import notify
from ..data.tables import frame_to_table
from .figure_words import MEASURES, OF_ANSWERS, headline_of, notes_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_ENDS = ["value", "lower", "upper"]


@dataclass(frozen=True, eq=False, repr=False)
class Figures:
    """How well a model's risk of one class, and its answers, tell that class from the rest.

    What the rows cannot tell is NaN, and `notes` says why.

    >>> from orangecontrib.credal import DecisionLearner
    >>> figures = DecisionLearner()(Table("heart_disease")).assessment.figures("1")
    >>> figures.rows, figures.events, figures.performance.loc["auc"].round(1).tolist()
    (303, 139, [0.9, 0.9, 0.9])
    """

    #: Plain data, in which None stands for NaN.
    _findings: Mapping[str, Any]

    @classmethod
    def none(cls, risk_of: str, reason: str) -> Self:
        """`reason` is a key of `figure_words.NOTES`."""
        return cls({"risk_of": risk_of, "rows": 0, "events": 0, "cases": 0, "notes": [reason]})

    @property
    def risk_of(self) -> str:
        return str(self._findings["risk_of"])

    @property
    def rows(self) -> int:
        """How many rows the figures rest on, whatever their weights. With none, all are blank."""
        return int(self._findings["rows"])

    @property
    def events(self) -> int:
        """How many of them have the class."""
        return int(self._findings["events"])

    @property
    def cases(self) -> int:
        """How many are independent: a group counts once, and so does a row with its copies."""
        return int(self._findings["cases"])

    @property
    def performance(self) -> pd.DataFrame:
        """A line per measure: its `value`, and a 95% interval from `lower` to `upper`."""
        blank = dict.fromkeys((name for name in MEASURES if name != "auc_over_rival"), [None] * 3)
        lines = self._findings.get("lines", blank)
        names = pd.Index([name for name in MEASURES if name in lines], name="measure")
        return pd.DataFrame([lines[name] for name in names], names, _ENDS, dtype=float)

    @property
    def rival(self) -> "Figures | None":
        """The same for the rival's risks, on the same rows."""
        return Figures(self._findings["rival"]) if "rival" in self._findings else None

    @property
    def cutoffs(self) -> tuple[float, ...]:
        """The risks at which a rule over two classes changes its answer, rising; to 0.0001."""
        return tuple(self._findings.get("cutoffs", ()))

    @property
    def calibration(self) -> pd.DataFrame:
        """Bins of rising risk: each one's `share` of the rows, mean `risk`, and the rate `observed`
        with its interval. In inner folds, `uncalibrated` is the risk before the rule's calibration.
        """
        columns = ["share", "risk", "uncalibrated", "observed", "lower", "upper"]
        bins = pd.DataFrame(self._findings.get("bins", []), columns=columns, dtype=float)
        return bins if self._is_of_base else bins.drop(columns="uncalibrated")

    @property
    def roc(self) -> pd.DataFrame:
        """By `threshold`: the shares of the rest and of the class that have that risk or more."""
        positives = self._positives
        if not 0 < self.events < self.rows:
            positives = positives.iloc[:0]
        return (positives / positives.max()).add_suffix("_positive_rate")

    @property
    def rule_points(self) -> pd.DataFrame:
        """Where the answers lie in the ROC plot, with the undecided rows counted either way."""
        points = self._findings.get("points", [])
        names = pd.Index(["not ruled out", "decided for"][: len(points)], name="positive")
        return pd.DataFrame(points, names, self.roc.columns, dtype=float)

    @property
    def net_benefit(self) -> pd.DataFrame:
        """By `threshold`: that of acting on the `model`'s risk, on `all` rows and on `none`."""
        positives = self._positives.query("threshold < 1")
        thresholds, (false, true) = positives.index.to_numpy(), positives.to_numpy().T
        columns = {
            "model": net_benefit(false, true, thresholds),
            "all": net_benefit(false[:1], true[:1], thresholds),
            "none": np.zeros(len(thresholds)),
        }
        return pd.DataFrame(columns, positives.index)

    @property
    def notes(self) -> tuple[str, ...]:
        """What the figures are of, where that is not obvious, and why any is blank."""
        return notes_of(self._findings)

    def to_table(self) -> Table:
        """Return `performance` as an Orange table, with any rival's figures beside it."""
        lines, rival = self.performance, self.rival
        lines = lines.join(rival.performance.add_prefix("rival ")) if rival else lines
        return frame_to_table(lines.reset_index(), "Performance")

    def plot(self) -> "Figure":
        """Draw the calibration, ROC and decision curves with matplotlib."""
        from .figures_plot import plot_figures  # matplotlib is slow to import

        if not self._has_curves:
            raise ValueError(f"There is nothing to draw. {' '.join(self.notes)}")
        return plot_figures(self)

    @property
    def _has_curves(self) -> bool:
        return "bins" in self._findings

    @property
    def _is_of_base(self) -> bool:
        """Whether the calibration's figures are those of the base, before the rule's own."""
        return "uncalibrated" in self._findings["notes"]

    @property
    def _positives(self) -> pd.DataFrame:
        index = pd.Index(self._findings.get("thresholds", []), name="threshold", dtype=float)
        sides = {side: self._findings.get(side, []) for side in ("false", "true")}
        return pd.DataFrame(sides, index, dtype=float)

    def _told(self) -> pd.DataFrame:
        """A script that asks for the table alone must hear why all of it is blank."""
        if not self.rows:
            notify(" ".join(self.notes))
        return self.performance

    def __str__(self) -> str:
        return " ".join(filter(None, [headline_of(self._findings), *self.notes]))

    def __repr__(self) -> str:
        return short_repr(self, str(self))

    def _repr_html_(self) -> str:
        lines = self.performance.dropna(how="all")
        of_answers = lines.index.isin(OF_ANSWERS)
        tables = {"The risk": lines[~of_answers], "The answers": lines[of_answers]}
        return summary_html("Performance", [headline_of(self._findings), *self.notes], tables)
