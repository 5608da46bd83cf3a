"""The points of the ROC, decision and calibration curves. All are sums between round risks."""

import numpy as np

from ..common.arrays import Floats, Ints
from .risks import Risks

#: Every whole percent, and finer steps toward both ends, where a rare class has its cut-offs.
_LOW = np.r_[np.arange(1, 10) / 1e4, np.arange(1, 10) / 1e3, np.arange(2, 20) / 200]
_ROUND_RISKS = np.r_[0, _LOW, np.arange(10, 91) / 100, 1 - _LOW].round(4)
_N_QUANTILES = 40
#: The calibration curve has tenths of the rows, if each then has this many. Tails are cut finer.
_ROWS_PER_BIN, _TAILS = 30, (0.05, 0.02, 0.005)


def thresholds_of(risks: Risks, fewest_cases: int) -> Floats:
    """Return rising risks from 0. Between two lie no rows, or those of `fewest_cases` groups."""
    order = np.argsort(risks.level_of, kind="stable")
    values, groups = risks.values[order], risks.cases.groups[order]
    quantiles = values[np.arange(1, _N_QUANTILES) * len(values) // _N_QUANTILES]
    tried = np.unique([*_ROUND_RISKS, *map(_rounded, quantiles)])
    kept, start = [0.0], 0
    for threshold, stop in zip(tried[1:], np.searchsorted(values, tried[1:]), strict=True):
        if all(_hides(x, fewest_cases) for x in (groups[start:stop], groups[stop:])):
            kept.append(threshold)
            start = stop
    return np.array(kept)


def _rounded(risk: float) -> float:
    return float(f"{risk:.2e}")


def _hides(groups: Ints, fewest_cases: int) -> bool:
    """A few rows show as a rule that there are enough groups."""
    tried = groups[: 4 * fewest_cases], groups
    return not len(groups) or any(len(set(x.tolist())) >= fewest_cases for x in tried)


def positives(risks: Risks, thresholds: Floats) -> Floats:
    """Return thresholds × (false, true): the shares of all rows with that risk or more."""
    sides = np.column_stack([risks.others, risks.events]) / risks.cases.weights.sum()
    from_level = np.r_[sides[::-1].cumsum(axis=0)[::-1], [[0, 0]]]
    return from_level[np.searchsorted(risks.levels, thresholds)]


def net_benefit(false: Floats | float, true: Floats | float, thresholds: Floats) -> Floats:
    """Vickers and Elkin (2006): true positives - false positives · t / (1 - t), per row."""
    return np.asarray(true - false * thresholds / (1 - thresholds))


def calibration_bins(risks: Risks, thresholds: Floats, other_risks: Floats) -> Floats:
    """Return bins × (share of the rows, mean risk, mean other risk, share of events, its ends).

    The means have three digits, so that none is a row's own number.
    """
    n_rows, weights = len(risks.values), risks.cases.weights
    n_bins = int(np.clip(n_rows // _ROWS_PER_BIN, 2, 10))
    tails = np.array([x for x in _TAILS if x * n_rows >= _ROWS_PER_BIN])
    is_low = risks.events.sum() <= risks.others.sum()
    aims = np.r_[np.arange(1, n_bins) / n_bins, 1 - tails if is_low else tails]
    below = 1 - positives(risks, thresholds).sum(axis=1)
    edges = np.unique(thresholds[np.abs(below - aims[:, None]).argmin(axis=1)])
    bins, lines = np.searchsorted(edges, risks.levels, side="right")[risks.level_of], []
    for rows in (bins == n for n in np.flatnonzero(np.bincount(bins))):
        means = (np.average(x[rows], weights=weights[rows]) for x in (risks.values, other_risks))
        observed = risks.cases.share(risks.is_event, among=rows)
        lines.append([weights[rows].sum() / weights.sum(), *map(_rounded, means), *observed])
    return np.array(lines)
