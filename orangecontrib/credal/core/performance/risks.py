"""A risk per row beside its outcome: how well it ranks the rows, and whether it is calibrated."""

from functools import cached_property

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit

from ..common.arrays import Bools, Floats
from .intervals import FEWEST_CASES, Estimate, Linear, Resampler

_MOST_STEPS = 200


class Risks:
    """An *event* is a row of the class. Rows of equal risk are summed once, as one of `levels`."""

    def __init__(self, risks: Floats, is_event: Bools, cases: Resampler) -> None:
        self.values, self.is_event, self.cases = np.clip(risks, 0, 1), is_event, cases
        self.levels, self.level_of = np.unique(self.values, return_inverse=True)
        #: The weight of the events at each level, and of the other rows.
        self.events, self.others = (
            np.bincount(self.level_of, cases.weights * side).astype(float)
            for side in (is_event, ~is_event)
        )
        self.fewest_cases = min(cases.count(is_event), cases.count(~is_event))

    @property
    def is_surely_wrong(self) -> bool:
        """Whether a risk of exactly 0 had an event, or one of exactly 1 had none."""
        return bool(self.events[self.levels == 0].any() or self.others[self.levels == 1].any())

    def measures(self) -> dict[str, Estimate]:
        auc, outcomes = self.auc(), self.is_event.astype(float)
        errors = (self.values - outcomes) ** 2
        return {
            "auc": auc,
            "gini": Estimate(*(2 * x - 1 for x in auc)),
            "ks": self.ks(),
            **self.calibration(),
            "brier": self._if_enough(self.cases.ratio(errors, np.ones(len(errors)))).within(0, 1),
        }

    def calibration(self) -> dict[str, Estimate]:
        observed = self.cases.ratio(self.is_event.astype(float), self.values)
        return {
            "calibration_slope": self._around(self._slope()),
            "calibration_intercept": self._around(self._intercept()),
            "observed_over_expected": self._if_enough(observed),
        }

    def auc(self) -> Estimate:
        return self._around(self._auc).within(0, 1)

    def auc_over(self, rival: "Risks") -> Estimate:
        """The rival has the same rows, so the difference is paired."""
        first, second = self._auc, rival._auc
        if first is None or second is None:
            return Estimate()
        gap = Linear(first.value - second.value, first.terms - second.terms, first.parts)
        return self._around(gap).within(-1, 1)

    def ks(self) -> Estimate:
        """The widest gap between the two sides' distributions. As a maximum, it has no interval."""
        if not self.fewest_cases:
            return Estimate()
        gaps = np.cumsum(self.others / self.others.sum() - self.events / self.events.sum())
        return Estimate(min(float(np.abs(gaps).max()), 1))

    def _around(self, estimate: Linear | None) -> Estimate:
        return Estimate() if estimate is None else self._if_enough(self.cases.around(estimate))

    def _if_enough(self, estimate: Estimate) -> Estimate:
        return estimate if self.fewest_cases >= FEWEST_CASES else Estimate(estimate.value)

    @cached_property
    def _auc(self) -> Linear | None:
        """DeLong et al. (1988): a row's placement is the share of the other side that it beats."""
        if not self.fewest_cases:
            return None
        events, others = self.events / self.events.sum(), self.others / self.others.sum()
        of_events, of_others = others.cumsum() - others / 2, 1 - events.cumsum() + events / 2
        auc, side = float(events @ of_events), self.is_event.astype(np.intp)
        placements = np.where(self.is_event, of_events[self.level_of], of_others[self.level_of])
        parts = self.cases.weights / np.array([self.others.sum(), self.events.sum()])[side]
        sizes = np.bincount(side)
        unbiased = np.sqrt(sizes / np.maximum(sizes - 1, 1))[side]
        return Linear(auc, parts * (placements - auc) * unbiased, parts / 2)

    @cached_property
    def _log_odds(self) -> tuple[Floats, Floats, Floats] | None:
        """Return the levels' log odds, events and rows. A sure risk that was right says nothing."""
        is_open = (self.levels > 0) & (self.levels < 1)
        events, others = self.events * is_open, self.others * is_open
        if self.is_surely_wrong or not events.any() or not others.any():
            return None
        return logit(np.where(is_open, self.levels, 0.5)), events, events + others

    def _intercept(self) -> Linear | None:
        """The a for which Σ w·(y - expit(a + logit p)) = 0."""
        if self._log_odds is None:
            return None
        x, events, rows = self._log_odds
        overall = logit(np.clip(events.sum() / rows.sum(), 1e-15, 1 - 1e-15))
        ends = overall - x.max() - 1, overall - x.min() + 1
        a = brentq(lambda a: events.sum() - rows @ expit(a + x), *ends, xtol=1e-10)
        return self._coefficient(a, np.ones(len(x)), expit(a + x), rows)

    def _slope(self) -> Linear | None:
        """The b of the regression expit(a + b·logit p). If the sides do not overlap, none fits."""
        if self._log_odds is None:
            return None
        x, events, rows = self._log_odds
        of_events, of_others = x[events > 0], x[(self.others > 0) & (rows > 0)]
        if of_events.min() >= of_others.max() or of_others.min() >= of_events.max():
            return None
        if (fit := _regression(x, events, rows)) is None:
            return None
        slope, fitted = fit
        information = rows * fitted * (1 - fitted)
        return self._coefficient(slope, x - information @ x / information.sum(), fitted, rows)

    def _coefficient(self, value: float, x: Floats, fitted: Floats, rows: Floats) -> Linear | None:
        """`x` is the coefficient's column, with the other's taken out. All are by level."""
        curvature = fitted * (1 - fitted) * x**2
        if (information := float(rows @ curvature)) < 1e-12:
            return None
        at = self.level_of
        weights = self.cases.weights * (rows > 0)[at] / information
        terms = weights * (self.is_event - fitted[at]) * x[at]
        return Linear(float(value), terms, weights * curvature[at], 1 / information)


def _regression(x: Floats, events: Floats, rows: Floats) -> tuple[float, Floats] | None:
    """Return the slope and the fitted shares, by Newton's method. A step that loses is halved."""
    mean = rows @ x / rows.sum()
    scale = np.sqrt(rows @ (x - mean) ** 2 / rows.sum())
    if scale < 1e-9:  # risks that differ by rounding alone
        return None
    design = np.stack([np.ones(len(x)), (x - mean) / scale])
    best, step, least = np.zeros(2), np.zeros(2), np.inf
    for _ in range(_MOST_STEPS):
        log_odds = (best + step) @ design
        loss = rows @ np.logaddexp(0, log_odds) - events @ log_odds
        if loss > least * (1 + 1e-12):
            step /= 2
            continue
        best, least, fitted = best + step, loss, expit(log_odds)
        hessian = (design * (rows * fitted * (1 - fitted))) @ design.T
        step = np.linalg.lstsq(hessian, design @ (events - rows * fitted), rcond=None)[0]
        if np.abs(step).max() < 1e-9 * (1 + np.abs(best).max()):
            return float(best[1] / scale), fitted
    return None
