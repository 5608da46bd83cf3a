"""The learner of any family: it codes the table, and hands the sample to the core."""

from dataclasses import replace
from typing import Any, ClassVar

from Orange.data import Domain, Table

from ..core.common.progress import Progress, part_of
from ..data.encoding import Encoder
from ..data.training import encode_training
from ..interface.learner import DeclaredLearner, SetLearner
from .model import FamilyModel, without_marks


class FamilyLearner(DeclaredLearner):
    """Runs any preprocessors, then always cuts numeric features into intervals. Never imputes."""

    __returns__: ClassVar[type[FamilyModel]]

    def fit_rows(self, rows: Table, original: Domain, progress: Progress) -> FamilyModel:
        family, params = self.__returns__.FAMILY, self.params
        keep_empty = params.get("keep_empty_classes", False)
        coding = part_of(progress, 0, 0.4)
        encoder, sample, classes = encode_training(rows, original, family.cuts, keep_empty, coding)
        if not family.uses_marks:
            sample = replace(sample, codes=without_marks(sample.codes, encoder, self.name))
        state = family.fit(sample, self._coded(params, encoder), part_of(progress, 0.4, 1))
        return self.__returns__(encoder, state, classes, params, self.name)

    def _coded(self, params: dict[str, Any], encoder: Encoder) -> dict[str, Any]:
        """Return the parameters with features as the core knows them: by index."""
        return params


class CredalLearner(FamilyLearner, SetLearner):
    """A learner whose models answer with the classes that the data cannot rule out."""

    caution_parameter = "s"
