"""What pairs of cut-offs would do to the rows that tested a model of two classes."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from ..core.common.arrays import TOLERANCE, Bools, Floats
from ..core.common.scores import share
from .rules.rule import Forecast

#: The lines aim to answer these shares of the rows with the class at risk.
_FLAGGED_SHARES = 0.005, 0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9
#: A rate among fewer rows than this says too little to choose by.
_FEWEST_ROWS = 10
#: A cut-off is offered for a card if the folds part the rows alike, within this share of a side.
_MOST_MISMATCH = 0.2


def _round_probabilities() -> Floats:
    """Return those that have two digits, counted from the nearer of 0 and 1."""
    low = np.concatenate([np.arange(10, 100) / 10**places for places in (5, 4, 3, 2)])
    low = low[low <= 0.5]
    return np.unique(np.append(low, 1 - low).round(5))


class _CutoffCounts:
    """Weighs the rows on either side of any cut-offs, as `Cutoffs` answers them."""

    def __init__(self, rows: Forecast, is_unfamiliar: Bools, risk: int) -> None:
        span = rows.ends()
        self._least = np.where(is_unfamiliar, -np.inf, span.least[:, risk])
        self._most = np.where(is_unfamiliar, np.inf, span.most[:, risk])
        self._weights = np.column_stack([rows.weights, rows.weights * (rows.truth == risk)])
        #: Like the results below: the weight of the rows, and of those that have the class.
        self.total = self._weights.sum(axis=0)

    def under(self, cut_offs: Floats) -> Floats:
        return self._sums_under(self._most, cut_offs)

    def reaching(self, cut_offs: Floats) -> Floats:
        return np.asarray(self.total - self._sums_under(self._least, cut_offs))

    def _sums_under(self, risks: Floats, cut_offs: Floats) -> Floats:
        order = np.argsort(risks)
        sums = np.vstack([np.zeros(2), self._weights[order].cumsum(axis=0)])
        return np.asarray(sums[np.searchsorted(risks[order], cut_offs - TOLERANCE)])


def cutoff_table(
    rows: Forecast,
    is_unfamiliar: Bools,
    risk_of: str,
    undecided: float,
    also: Iterable[tuple[float, float]] = (),
    by_card: Forecast | None = None,
) -> pd.DataFrame:
    """Return what `DecisionModel.cutoff_table` does, with the pairs in `also` among its lines.

    For whole points, `by_card` has the final card's answers to the same rows.
    """
    risk = list(rows.classes).index(risk_of)
    tally, other = _CutoffCounts(rows, is_unfamiliar, risk), rows.classes[1 - risk]
    candidates = _round_probabilities()
    if by_card is not None:
        candidates = _true_to_card(candidates, tally, _CutoffCounts(by_card, is_unfamiliar, risk))
    pairs = {*_round_pairs(candidates, tally, undecided, _FEWEST_ROWS / len(rows.truth)), *also}
    below, above = np.reshape(sorted(pairs), (-1, 2)).T
    under, reaching = tally.under(below), tally.reaching(above)
    parts = {
        f"answered {other}": under,
        "undecided": (tally.total - under - reaching).round(9),
        f"answered {risk_of}": reaching,
    }
    columns = {"below": below, "above": above}
    columns |= {name: part[:, 0] / tally.total[0] for name, part in parts.items()}
    for name, part in parts.items():
        columns[f"{risk_of} in {name}"] = np.array([share(cases, n) for n, cases in part.round(9)])
    return pd.DataFrame(columns)


def _true_to_card(candidates: Floats, in_folds: _CutoffCounts, on_card: _CutoffCounts) -> Floats:
    """Keep one cut-off for each step of the card's total: that at which the folds are most like it.

    Many rows share a total, and each fold's card has other steps. At most cut-offs the folds'
    shares would thus be far from those of the card that is printed.
    """
    tested, printed = (
        np.array([x.under(candidates)[:, 0], x.reaching(candidates)[:, 0]])
        for x in (in_folds, on_card)
    )
    mismatch = np.abs(tested - printed).max(axis=0)
    by_match = np.argsort(mismatch, kind="stable")
    best = by_match[np.unique(printed[:, by_match].round(9), axis=1, return_index=True)[1]]
    return np.sort(candidates[best[mismatch[best] < _MOST_MISMATCH * printed.min(axis=0)[best]]])


def _round_pairs(
    candidates: Floats, tally: _CutoffCounts, undecided: float, least_share: float
) -> list[tuple[float, float]]:
    """For each share to flag, take the nearest upper cut-off, and then the nearest lower one."""
    cleared = tally.under(candidates)[:, 0] / tally.total[0]
    flagged = tally.reaching(candidates)[:, 0] / tally.total[0]
    pairs = []
    for aim in _FLAGGED_SHARES if len(candidates) else ():
        upper = _nearest(flagged, aim)
        lower = _nearest(cleared[: upper + 1], 1 - undecided - flagged[upper])
        if aim >= least_share and min(flagged[upper], cleared[lower]) >= least_share / 2:
            pairs.append((float(candidates[lower]), float(candidates[upper])))
    return pairs


def _nearest(shares: Floats, aim: float) -> int:
    """Of cut-offs that part the rows alike take the middle one, which is farthest from any row."""
    nearest = shares[np.abs(shares - aim).argmin()]
    return int(np.median(np.flatnonzero(shares == nearest)))
