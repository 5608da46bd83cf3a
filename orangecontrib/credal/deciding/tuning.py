"""Sets any rule from one fit's trials, without fitting the base again."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..core.common.arrays import Floats
from ..core.common.progress import Progress, no_progress, part_of
from ..core.decisions.calibration import calibrate, reliability
from ..core.decisions.error_limit import thinned
from .assessment import Assessment, Basis, assess
from .decider import Decider
from .policies import Labelled, policy_kind
from .rules import Rule, Utility
from .trial import Trial


class Tuner:
    """Holds a number or two for every training row, so it is never saved."""

    def __init__(self, declared: Sequence[str], inner: Trial, held_out: Trial | None) -> None:
        self._declared, self._inner, self._held_out = declared, inner, held_out
        counts = np.asarray(inner.answers.sets.any(axis=0))
        for trial in filter(None, (inner, held_out)):
            counts[trial.truth] = True
        self._classes = np.flatnonzero(counts)
        truth = np.searchsorted(self._classes, inner.truth)
        raw = inner.answers.probabilities[:, self._classes]
        self._calibration = calibrate(raw, truth, inner.weights)

    def tuned(self, rule: Rule, progress: Progress) -> tuple[Decider, Assessment]:
        decider, is_held_out = self._decider(rule), self._held_out is not None
        tested = self._tested(decider, part_of(progress, 0, 0.8))
        if is_held_out:
            shortfall = decider.policy.settle(self._labelled(decider, self._inner, None), tested)
        else:
            shortfall = decider.policy.settle(tested, None)
        report = part_of(progress, 0.8, 1)
        weights = np.append(self._inner.weights, tested.weights)
        basis = Basis(is_held_out, has_equal_weights=bool(weights.min() == weights.max()))
        return decider, assess(decider.policy, tested, basis, shortfall, report)

    def reliability(self) -> pd.DataFrame:
        chances, truth, weights = self._tested(self._decider(Utility()), no_progress)
        raw = (self._held_out or self._inner).answers.probabilities[:, self._classes]
        frames = [
            pd.DataFrame(
                reliability(own, truth, weights), columns=["rows", "predicted", "observed"]
            ).assign(calibrated=is_calibrated)
            for is_calibrated, own in ((False, raw), (True, chances.probabilities))
        ]
        return pd.concat(frames, ignore_index=True)

    def tradeoff(self, confidence: float) -> pd.DataFrame:
        rows = self._tested(self._decider(Utility()), no_progress)
        counts = thinned(rows.tally(), 200)
        columns = {
            "threshold": counts.thresholds,
            "determinacy": counts.decided / rows.weights.sum(),
            "error": counts.error,
            "error_upper": counts.error_upper(confidence),
        }
        return pd.DataFrame(columns)

    def _decider(self, rule: Rule) -> Decider:
        names = [self._declared[c] for c in self._classes]
        return Decider(
            self._classes, self._calibration, policy_kind(rule)(rule, names, self._declared)
        )

    def _tested(self, decider: Decider, progress: Progress) -> Labelled:
        trial = self._held_out or self._inner
        bounds = trial.bounds(progress) if decider.policy.needs_bounds else None
        return self._labelled(decider, trial, bounds)

    def _labelled(
        self, decider: Decider, trial: Trial, bounds: tuple[Floats, Floats] | None
    ) -> Labelled:
        chances = decider.chances(trial.answers.sets, trial.answers.probabilities, bounds)
        return Labelled(chances, np.searchsorted(self._classes, trial.truth), trial.weights)
