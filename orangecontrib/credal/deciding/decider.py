"""From a base's answers to a rule's: the calibration, then the policy."""

from dataclasses import dataclass

import numpy as np
from Orange.base import Model
from Orange.data import Table

from ..core.common.arrays import Bools, Floats, Ints
from ..core.common.progress import Progress, part_of
from ..core.decisions.calibration import Calibration
from ..interface.memo import reading_once
from .policies import Chances, Policy
from .trial import BaseAnswers, base_answers, base_bounds


@dataclass(frozen=True, eq=False)
class Decider:
    """Takes and gives arrays with a column per declared class."""

    #: The classes that the rule weighs: those with rows, and any other that the base keeps.
    classes: Ints
    calibration: Calibration
    policy: Policy

    def answer(
        self, base: Model, data: Table, progress: Progress
    ) -> tuple[BaseAnswers, Chances, Bools]:
        """Return the base's answers, their calibrated form, and the rule's sets."""
        bounds = None
        with reading_once():
            answers = base_answers(base, data, part_of(progress, 0, 0.6))
            if self.policy.needs_bounds:
                bounds = base_bounds(base, data, part_of(progress, 0.6, 0.9))
        chances = self.chances(answers.sets, answers.probabilities, bounds)
        return answers, chances, self.sets(answers.sets, chances, part_of(progress, 0.9, 1))

    def chances(self, sets: Bools, raw: Floats, bounds: tuple[Floats, Floats] | None) -> Chances:
        """Return the base's answers as the policy takes them. No bounds means a precise base."""
        probabilities = self.calibration.probabilities(self._narrowed(raw))
        lower = upper = probabilities
        if bounds is not None:
            lower, upper = self.calibration.bounds(*map(self._narrowed, bounds))
        return Chances(self._narrowed(sets), probabilities, lower, upper)

    def sets(self, base_sets: Bools, chances: Chances, progress: Progress) -> Bools:
        """A class that the rule does not weigh stays wherever the base keeps it."""
        sets = base_sets.copy()
        sets[:, self.classes] = self.policy.sets(chances, progress)
        return sets

    def widened(self, values: Floats, n_declared: int) -> Floats:
        if len(self.classes) == n_declared:
            return values
        wide = np.zeros((len(values), n_declared))
        wide[:, self.classes] = values
        return wide

    def _narrowed(self, values: np.ndarray) -> np.ndarray:
        return values if len(self.classes) == values.shape[1] else values[:, self.classes]
