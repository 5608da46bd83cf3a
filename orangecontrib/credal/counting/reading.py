"""A table as a credal model that counts reads it."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from ..base.explanation import MORE_CASES, Explanation, Reason
from ..base.reading import OuterSets
from ..core.common.arrays import Floats
from ..core.common.progress import Progress
from ..core.reasons.diagnosis import CountsBehind
from ..data.words import counted, quoted
from .gaps import GapReading
from .reasons import Explainer

#: A class with fewer training rows is called rare.
_RARE_ROWS = 10


class CredalReading(GapReading):
    def _sets(self, progress: Progress) -> OuterSets:
        mask, approximate = self.coded.classifier.undominated(self.codes, progress)
        return OuterSets(self.coded.declared(mask), approximate)

    def bounds(self, progress: Progress) -> tuple[Floats, Floats]:
        lower, upper = self.coded.classifier.probability_bounds(self.codes, progress)
        return self.coded.declared(lower), self.coded.declared(upper)

    def robustness(self, progress: Progress) -> Floats:
        return self.coded.classifier.robustness(self.codes, progress)

    def reasons(self, progress: Progress, measures: bool = True) -> list[Reason]:
        return self._explainer(measures).reasons(self.codes, progress)

    def explanation(self, pair: tuple[str, str] | None) -> Explanation:
        return self._explainer().explain(np.asarray(self.codes)[0], pair)

    def remedies(self) -> dict[str, str]:
        if not self.coded.classifier.lead:
            return {}
        return {"few cases": f"{MORE_CASES}, or lower both the caution and the least odds."}

    def _explainer(self, measures: bool = True) -> Explainer:
        return Explainer(self.coded, self.model._describe_firmness, measures)

    def with_caution(self, value: float) -> "CredalReading":
        model = self.model.with_caution(value)
        coded = replace(self.coded, params=model.params)
        return CredalReading(model, self.table, coded, self.codes)

    def training_faults(self) -> tuple[dict[str, str], dict[str, str]]:
        core = self.coded
        counts = core.classifier.counts
        features = [feature.name for feature in core.encoder.features]
        recorded = list(map(CountsBehind(counts).recorded, range(len(features))))
        is_unknown = np.reshape(recorded, (len(features), len(counts.per_class))) == 0
        by_class = {
            name: _class_fault(name, n_rows, list(compress(features, unknown)), len(features))
            for name, n_rows, unknown in zip(
                core.classes, counts.per_class, is_unknown.T, strict=True
            )
        }
        by_feature = {
            name: f"Training has no value of it for {quoted(compress(core.classes, unknown), 3)}. "
            "Record it there, or leave the feature out."
            for name, unknown in zip(features, is_unknown & (counts.per_class > 0), strict=True)
            if unknown.any()
        }
        return {name: fault for name, fault in by_class.items() if fault}, by_feature


def _class_fault(name: str, n_rows: float, unknown: Sequence[str], n_features: int) -> str:
    if not n_rows:
        return f"Training has no rows of '{name}'. Add some, or do not keep empty classes."
    if unknown:
        return (
            f"In training '{name}' has no values for {len(unknown):,} of "
            f"{counted(n_features, 'feature')} ({quoted(unknown, 3)}), which therefore say nothing "
            "against it. Record them for this class, or leave its rows out of training."
        )
    if n_rows < _RARE_ROWS:
        return (
            f"Training has only {counted(n_rows, 'row')} of '{name}'. "
            "Add more, or merge it with a similar class."
        )
    return ""
