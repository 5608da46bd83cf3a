"""Sets any rule from a base's answers to rows that it did not see, and assesses it."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import ndtr

from ..core.common.arrays import Bools, Floats
from ..core.common.binomial import effective_rows, upper_bound
from ..core.common.progress import Progress, no_progress, part_of, pulse
from ..core.common.scores import Answers, share
from ..core.decisions.calibration import reliability
from ..core.decisions.sets import top_class
from .assessment import Assessment, Circumstances
from .automatic import automatic_rule
from .counts import counts_by_class, whole_if_so
from .cutoff_table import cutoff_table
from .expectation import AnsweredRows, Expectation
from .fitted import FittedRule
from .measuring import MeasuredByClass, TestedRows, by_concern
from .order import as_ranges
from .rules.cutoffs import Cutoffs, check_two_classes
from .rules.error_limit import tally, thinned
from .rules.rule import Forecast, Rule, Settled
from .tested import Refitted, Tested

#: The latest rows went worse if this many more of them were wrong, at this level of a test.
_DRIFT, _DRIFT_LEVEL = 0.05, 0.01
#: A few rows of any table are unfamiliar, such as those with a value of their own. This share, and
#: this many, show a feature that moves on, as a date does.
_MANY_UNFAMILIAR, _FEWEST_UNFAMILIAR = 0.05, 10


class Trial:
    """Holds a few numbers for every training row, so it is never saved.

    `unset` has the calibration. It is set on the `held_out` rows if there are any. `final` has
    the final base's answers to some of all rows. It tests nothing, but shows what to expect.
    """

    def __init__(
        self,
        unset: FittedRule,
        inner: Tested | None,
        held_out: Tested | None,
        circumstances: Circumstances,
        final: Tested | None = None,
        refitted: Refitted | None = None,
    ) -> None:
        self._final, self._refitted = final, refitted
        tested = held_out or inner
        assert tested is not None
        self._unset, self._inner, self._held_out, self._tested = unset, inner, held_out, tested
        self._is_by_time = bool(circumstances.time) and not circumstances.is_retuned
        n_unfamiliar, by_feature = int(tested.is_unfamiliar.sum()), tested.unfamiliar_features
        many = max(_MANY_UNFAMILIAR * len(tested.is_unfamiliar), _FEWEST_UNFAMILIAR)
        are_many = n_unfamiliar >= many
        names, empty = tested.raw.classes, circumstances.empty
        untested = np.setdiff1d(np.arange(len(names)), tested.raw.truth)
        self._circumstances = replace(
            circumstances,
            untested=tuple(names[c] for c in untested if names[c] not in empty),
            drift=self._drift(inner) if inner and self._is_by_time else None,
            n_unfamiliar=n_unfamiliar if are_many else 0,
            mostly_unfamiliar=by_feature.most_common(1)[0][0] if are_many and by_feature else None,
        )

    def _drift(self, earlier: Tested) -> tuple[float, float] | None:
        """Compare the earliest half of the tested rows with the held-out ones, or the last fold."""
        inner, tested = earlier.raw, self._tested
        is_early = np.arange(len(inner.truth)) <= len(inner.truth) / 2
        if not (is_early := is_early & (bool(self._held_out) | ~earlier.is_last)).any():
            return None
        before, n_before = _forced_error(inner.tested_rows(is_early))
        now, n_now = _forced_error(tested.raw.tested_rows(tested.is_last))
        pooled = (before * n_before + now * n_now) / (n_before + n_now)
        spread = np.sqrt(pooled * (1 - pooled) * (1 / n_before + 1 / n_now))
        is_worse = now - before >= _DRIFT and ndtr((before - now) / spread) <= _DRIFT_LEVEL
        return (before, now) if is_worse else None

    def settled(self, rule: Rule | None, progress: Progress) -> tuple[FittedRule, Assessment]:
        """With no `rule`, the inner folds choose one."""
        circumstances = self._circumstances
        planning = self._planning_rows(self._inner) if self._held_out and self._inner else None
        if rule is None:
            assert self._inner is not None
            rows = planning or self._inner.as_taken_by(self._unset)
            tested_share = min(self._tested.raw.n_groups / rows.n_groups, 1)
            rule, would_miss = automatic_rule(rows, tested_share, self._unset.order)
            circumstances = replace(circumstances, would_miss=would_miss)
        fitted = self._unset._replace(rule=rule)
        rule.check_classes(self._tested.raw.classes)
        rule.check_weighed(self._weighed)
        if rule.NEEDS_BOUNDS:
            self._tested.add_bounds(part_of(progress, 0, 0.8))
        tested = self._tested.as_taken_by(fitted)
        settled = rule.settle(tested, planning)
        if (refitted := self._refitted) and not self._held_out:
            rows_of = partial(refitted.as_taken_by, fitted, self._tested, part_of(progress, 0, 0.8))
            settled = rule.resettle(settled, tested, rows_of, refitted.is_card)
        thresholds = settled.thresholds if settled.in_folds is None else settled.in_folds
        sets = rule.answers(tested, thresholds, part_of(progress, 0.8, 1))
        sets[self._tested.is_unfamiliar] = True
        sets = as_ranges(sets, tested.classes, fitted.order)
        answered = AnsweredRows(tested, sets)
        final = self._final_answers(fitted, settled.thresholds, pulse(progress, 1)) or answered
        expectation = Expectation.of(self._tested.raw.classes, answered, final)
        assessment = _assessed(fitted, settled, tested, sets, circumstances, expectation)
        fitted = fitted._replace(thresholds=settled.thresholds)
        return fitted, replace(assessment, _figures=self._figures(fitted, answered))

    def _figures(self, fitted: FittedRule, answered: AnsweredRows) -> MeasuredByClass:
        calibration, known, uncalibrated = fitted.calibration, self._circumstances, None
        if not self._held_out and calibration.floor:  # only a fitted calibration has a floor
            uncalibrated = self._tested.raw.of_classes(fitted.classes).probabilities
        facts = {
            "seen": known.is_unfair,
            "supervised": known.supervised,
            "folds": not self._held_out and not known.time,
            "tuned": fitted.rule.promise(),
        }
        tested = TestedRows(
            rows=answered.rows,
            sets=answered.sets,
            uncalibrated=uncalibrated,
            ids=self._tested.ids,
            rule=fitted.rule,
            thresholds=fitted.thresholds,
            shares=calibration.shares,
            notes=[note for note, is_so in facts.items() if is_so],
        )
        return MeasuredByClass(tested)

    def _final_answers(
        self, fitted: FittedRule, thresholds: Floats, progress: Progress
    ) -> AnsweredRows | None:
        if self._final is None:
            return None
        if fitted.rule.NEEDS_BOUNDS:
            self._final.add_bounds(progress)
        rows = self._final.as_taken_by(fitted)
        sets = fitted.rule.answers(rows, thresholds, progress)
        sets[self._final.is_unfamiliar] = True
        return AnsweredRows(rows, sets)

    @property
    def _weighed(self) -> list[str]:
        return [self._tested.raw.classes[c] for c in self._unset.classes]

    def _planning_rows(self, inner: Tested) -> Forecast:
        """The inner rows, with each group counting once if it does so among the held-out ones."""
        rows = inner.as_taken_by(self._unset)
        if self._is_by_time:
            return rows
        return replace(rows, weights=rows.weights / np.bincount(rows.groups)[rows.groups])

    def reliability(self) -> pd.DataFrame:
        raw, columns = self._tested.raw, ["rows", "predicted", "observed"]
        both = {False: raw.of_classes(self._unset.classes), True: self._unset.calibrated(raw)}
        frames = [
            pd.DataFrame(
                reliability(rows.probabilities, rows.truth, rows.weights), columns=columns
            ).assign(calibrated=is_calibrated)
            for is_calibrated, rows in both.items()
        ]
        return pd.concat(frames, ignore_index=True)

    def cutoff_table(self, rule: Rule, risk_of: str | None, undecided: float) -> pd.DataFrame:
        """Cut-offs that were chosen on the held-out rows could no longer be tested on them."""
        assert self._inner is not None
        classes, shares = self._weighed, self._unset.calibration.shares
        if risk_of is None:
            risk_of = by_concern(classes, shares, rule)[0]
        check_two_classes(classes, risk_of)
        in_use = []
        if isinstance(rule, Cutoffs) and rule.risk_of == risk_of:
            in_use.append((rule.below, rule.above))
        rows, by_card = self._unset.calibrated(self._inner.raw), None
        if self._refitted and self._refitted.is_card:
            by_card = self._refitted.as_taken_by(self._unset, self._inner, no_progress)
        return cutoff_table(rows, self._inner.is_unfamiliar, risk_of, undecided, in_use, by_card)

    def tradeoff(self, rule: Rule) -> pd.DataFrame:
        rows = self._tested.as_taken_by(self._unset._replace(rule=rule))
        counts = thinned(tally(rows), 200)
        columns = {
            "threshold": counts.thresholds,
            "determinacy": counts.decided / rows.weights.sum(),
            "error": counts.error,
            "error_upper": counts.error_upper(rule.confidence),
        }
        return pd.DataFrame(columns)


def _forced_error(rows: Forecast) -> tuple[float, float]:
    """Return the share of wrong best guesses, and how many independent rows it rests on."""
    is_wrong = rows.probabilities.argmax(axis=1) != rows.truth
    return float(np.average(is_wrong, weights=rows.weights)), rows.n_independent()


def _assessed(
    fitted: FittedRule,
    settled: Settled,
    tested: Forecast,
    sets: Bools,
    circumstances: Circumstances,
    expectation: Expectation,
) -> Assessment:
    rule = fitted.rule
    truth, weights, forced = tested.truth, tested.weights, top_class(tested.probabilities)
    answers = Answers(sets, truth, weights, groups=tested.groups)
    present = np.unique(truth).tolist()
    if fitted.order:
        present.sort(key=lambda c: fitted.order.index(tested.classes[c]))
    totals, wrong = answers.totals(), float(weights[(answers.sizes == 1) & ~answers.hits].sum())
    n_decided = effective_rows(totals.decided, totals.decided_squares)
    missed_if_forced = np.bincount(truth, weights * (forced.argmax(axis=1) != truth))[present]
    is_named = sets[answers.sizes == 1].any(axis=0)
    return Assessment(
        rows=whole_if_so(totals.rows),
        decided=whole_if_so(totals.decided),
        wrong=whole_if_so(wrong),
        covered=whole_if_so(totals.decided_right + totals.undecided_right),
        wrong_if_forced=whole_if_so(missed_if_forced.sum()),
        missed_if_forced=tuple(missed_if_forced.tolist()),
        cost=rule.mean_cost(tested, sets),
        cost_if_forced=rule.mean_cost(tested, forced),
        class_counts=counts_by_class(answers, tested.classes, present),
        error_upper=float(upper_bound(share(wrong, totals.decided), n_decided, rule.confidence)),
        guaranteed=bool(circumstances.allows_proof and settled.met and totals.decided),
        met=settled.met,
        _rule=rule,
        _circumstances=circumstances,
        _expectation=expectation.saved(),
        _shortfall=settled.shortfall,
        _never_named=tuple(tested.classes[c] for c in present if is_named.any() > is_named[c]),
    )
