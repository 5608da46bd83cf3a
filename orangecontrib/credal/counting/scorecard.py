"""The learner and model of Pooled Counts. Saved files name this module.

The evidence has a line for the class frequencies, for each feature and for each pair. A number has
several tables, and its line is their sum. The counts beside that line are those of the narrowest
interval, although the points also draw on wider ones.
"""

from dataclasses import replace
from functools import partial
from typing import Any, ClassVar

import numpy as np
from Orange.data import Domain, Table

from ..base.declarations import CAUTION, LEAST_ODDS
from ..base.jobs import one_blas_thread
from ..core.common.progress import Progress, part_of, pulse
from ..core.scorecard.bins import number_cuts
from ..core.scorecard.fitting import Names, ScorecardFamily
from ..core.scorecard.rows import Cases, find_cases
from ..data.cells import Cells
from ..data.targets import class_column, weights_or_ones
from ..data.training import encode_training, note_heavy_counts
from .family import CredalLearner, FamilyModel
from .models import CredalModel

_CAUTION = replace(
    CAUTION,
    help="How many contrary cases each table must withstand. Raise it to doubt rows whose values "
    "were rare in training. There are many tables, so small values are usual.",
    sweep=(0.001, 0.01, 0.02, 0.05, 0.1, 0.2, 0.35, 0.5, 0.75, 1, 1.5, 2, 3, 5, 8, 16, 32),
)


class ScorecardModel(CredalModel):
    """Its sets allow for thin counts and nonMAR gaps, but take the fitted weights as given."""

    FAMILY = ScorecardFamily()
    SAVED_AS = "scorecard"
    PARAMETERS = (_CAUTION, LEAST_ODDS)
    #: A narrower range says nothing of how thin the evidence is, so it is shown as one number.
    NARROWEST_RANGE = 0.15
    _ROBUSTNESS_MEANING = "The caution s at which the answer would become undecided."

    @property
    def unused_features(self) -> tuple[str, ...]:
        """The features that give no points, alone or in a pair."""
        used = {self._encoder.features[j].name for j in self._state.used_features()}
        return tuple(v.name for v in self.domain.attributes if v.name not in used)

    def _describe_firmness(self, robustness: float, chance: str) -> str:
        return f"{chance}, which is a large enough lead to decide on"


class ScorecardLearner(CredalLearner):
    """Pooled Counts: a weighted pool of count tables over single features and pairs.

    For a scorecard to add up by hand, use `AdditiveLearner` with `whole_points`.

    A class is ruled out if another is more than `odds` times as probable, even after each table
    has met `s` contrary cases. So `odds` gives doubt for close calls, and `s` for thin evidence.

    `preprocessors` are fitted on the training rows, and run first.

    >>> data = Table("iris")
    >>> ScorecardLearner()(data).predict_set(data).labels()[0]
    ('Iris-setosa',)
    """

    # Programs find their columns and their lines of scores by this name.
    name = "Credal Scorecard"
    __returns__: ClassVar[Any] = ScorecardModel
    PARAMETERS = ScorecardModel.PARAMETERS

    def __init__(self, preprocessors: Any = None, *, s: float = 0.05, odds: float = 1.5) -> None:
        super().__init__(preprocessors, s=s, odds=odds)

    @one_blas_thread()
    def fit_rows(self, rows: Table, original: Domain, progress: Progress) -> FamilyModel:
        cases, coding = self._cases(rows, pulse(progress)), part_of(progress, 0, 0.4)
        cutter = partial(number_cuts, cases.effective)
        encoder, sample, classes = encode_training(rows, original, cutter, False, coding)
        features, labels = encoder.features, [rows.domain.class_var.values[c] for c in classes]
        given = {
            "cases": cases,
            "names": Names([f.name for f in features], [f.values for f in features], labels),
            "cuts": [
                np.array(f.compute_value.points if is_cut else ())
                for f, is_cut in zip(features, np.asarray(sample.numeric), strict=True)
            ],
        }
        card = ScorecardModel.FAMILY.fit(sample, given, part_of(progress, 0.4, 1))
        return ScorecardModel(encoder, card, classes, self.params, self.name)

    def _cases(self, rows: Table, progress: Progress) -> Cases:
        weights, cells = weights_or_ones(rows), Cells(rows)
        note_heavy_counts(self.name, weights)
        classes = np.unique(class_column(rows), return_inverse=True)[1]
        columns = partial(map, cells.numbers, rows.domain.attributes)
        return find_cases(columns, classes, weights, progress)
