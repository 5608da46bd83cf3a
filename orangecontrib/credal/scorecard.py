"""The Credal Scorecard's learner and model. Saved files name this module."""

from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
from Orange.data import Domain, Table

from .base.declarations import CAUTION
from .base.family import CredalLearner, FamilyModel
from .base.parameters import NumberParameter
from .core.common.progress import Progress, part_of
from .core.scorecard.family import ScorecardFamily
from .core.scorecard.fitting import Names
from .data.notices import notify
from .data.targets import row_weights
from .data.training import encode_training
from .models import CredalModel

_CAUTION = replace(
    CAUTION,
    help="How many contrary cases each table must withstand. Raise it to doubt rows whose values "
    "were rare in training. There are many tables, so small values are usual.",
    sweep=(0.001, 0.01, 0.02, 0.05, 0.1, 0.2, 0.35, 0.5, 0.75, 1, 1.5, 2, 3, 5, 8, 16, 32),
)
_ODDS = NumberParameter(
    "odds",
    "Least odds",
    "A class is ruled out only by one that is more than this many times as probable. "
    "Raise it to doubt close calls.",
    least=1,
    most=1e6,
    sweep=(1, 1.25, 1.5, 2, 3, 4, 6, 9, 19, 49, 99),
)
#: A mean row weight beyond this, or below its inverse, gets a warning.
_ODD_WEIGHT = 5


class ScorecardModel(CredalModel):
    """Its sets allow for thin counts and nonMAR gaps, but take the fitted weights as given."""

    FAMILY = ScorecardFamily()
    #: Format 1 lacks the priors.
    FORMAT = 2
    PARAMETERS = (_CAUTION, _ODDS)
    _ROBUSTNESS_MEANING = "The caution s at which the answer would become undecided."

    @property
    def unused_features(self) -> tuple[str, ...]:
        """The features that give no points, alone or in a pair."""
        used = {self._encoder.features[j].name for j in self._state.used_features()}
        return tuple(v.name for v in self.domain.attributes if v.name not in used)

    def _describe_firmness(self, robustness: float) -> str:
        return f"the answer holds until the caution s reaches {robustness:,.3g}"


class ScorecardLearner(CredalLearner):
    """A weighted pool of count tables over single features and pairs.

    A class is ruled out if another is more than `odds` times as probable, even after each table
    has met `s` contrary cases. So `odds` gives doubt for close calls, and `s` for thin evidence.

    >>> data = Table("iris")
    >>> ScorecardLearner()(data).predict_set(data).labels()[0]
    ('Iris-setosa',)
    """

    name = "Credal Scorecard"
    __returns__: ClassVar[Any] = ScorecardModel
    PARAMETERS = ScorecardModel.PARAMETERS

    def __init__(self, preprocessors: Any = None, *, s: float = 0.05, odds: float = 1.5) -> None:
        super().__init__(preprocessors, s=s, odds=odds)

    def fit_rows(self, rows: Table, original: Domain, progress: Progress) -> FamilyModel:
        weights = row_weights(rows)
        if weights is not None and not 1 / _ODD_WEIGHT <= weights.mean() <= _ODD_WEIGHT:
            notify(
                f"{self.name} takes row weights as numbers of rows, and their mean is "
                f"{weights.mean():.3g}. Unless they are counts, scale them to a mean of 1, or the "
                f"model will be far too {'sure' if weights.mean() > 1 else 'cautious'}."
            )
        family, coding = ScorecardModel.FAMILY, part_of(progress, 0, 0.4)
        encoder, sample, classes = encode_training(rows, original, family.cuts, False, coding)
        features, class_names = encoder.features, rows.domain.class_var.values
        names = Names(
            [f.name for f in features],
            [f.values for f in features],
            [class_names[c] for c in classes],
        )
        cuts = [np.array(getattr(f.compute_value, "points", ())) for f in features]
        card = family.fit(sample, {"names": names, "cuts": cuts}, part_of(progress, 0.4, 1))
        return ScorecardModel(encoder, card, classes, self.params, self.name)
