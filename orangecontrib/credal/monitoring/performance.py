"""The performance figures of an audit's rows: of all that may be judged, and of each part."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from Orange.base import Model

from ..base.any_model import classes_of
from ..base.model import read
from ..base.reading import Reading
from ..core.common.arrays import Bools, Floats, Ints
from ..core.monitoring.answers import answer_kinds
from ..core.performance.intervals import Resampler
from ..core.performance.risks import Risks
from ..core.performance.sides import Sides
from ..data.classes import spread
from ..data.targets import weights_or_ones
from ..data.words import quoted
from ..deciding.figures import Figures
from ..deciding.measuring import ScoredRows, check_risk_of, cutoffs_of
from ..deciding.model import DecisionModel
from ..deciding.outcomes import Outcomes
from ..deciding.point_reasons import risk_classes
from ..explain.overlap import count_training_rows
from .columns import AuditedCases
from .slices import Slices

#: The measures that each part has, with the ends of their intervals.
OF_PARTS = "auc", "calibration_slope", "observed_over_expected"
#: Before an answer's name, it names the column of its ratios.
RATIO = "ratio of "
#: A smaller part is not held up as the one that gets an answer most often, if there are others.
_FEWEST_ROWS = 30


class RivalRisks(NamedTuple):
    #: By the name of each class that the rival knows.
    risks: dict[str, Floats]
    has_seen_rows: bool


def rival_risks(rival: Model, reading: Reading) -> RivalRisks:
    """`reading` is the audited model's."""
    if not isinstance(rival, Model):
        raise ValueError(
            "The rival must be a fitted model, like LogisticRegressionLearner()(data), "
            f"not {type(rival).__name__}."
        )
    target, of_rival = classes_of(reading.model), classes_of(rival)
    if of_rival.name.casefold() != target.name.casefold() or {*of_rival.values} != {*target.values}:
        raise ValueError(
            f"The rival predicts '{of_rival.name}' ({quoted(of_rival.values)}), but the model "
            f"'{target.name}' ({quoted(target.values)}). Train both on the same target."
        )
    try:
        probabilities = read(rival, reading.table).guesses.probabilities
    except ValueError as error:
        raise ValueError(f"The rival cannot answer these rows. {error}") from error
    if not np.isfinite(probabilities).all():
        raise ValueError("The rival gives probabilities that are not numbers. Use another.")
    risks = dict(zip(of_rival.values, probabilities.T, strict=True))
    return RivalRisks(risks, count_training_rows(rival, reading.table) > 0)


class AuditedRisks:
    """Measures a class when it is first asked for, so that a verdict does not wait for that."""

    def __init__(
        self,
        outcomes: Outcomes,
        cases: AuditedCases,
        rival: RivalRisks | None,
        by: tuple[str, Slices] | None,
    ) -> None:
        reading, model = outcomes.reading, outcomes.reading.model
        own, probabilities = classes_of(model).values, reading.guesses.probabilities
        self._names, self._rival, self._by = reading.class_var.values, rival, by
        self._probabilities = spread(probabilities, list(own), reading.class_var)
        self._sets, self._truth, self._fair = outcomes.sets, outcomes.truth, outcomes.fair_rows
        self._groups, self._weights = (
            cases.clusters.groups,
            np.array(weights_or_ones(reading.table)),
        )
        self._list_weights, self._lacks_answers = outcomes.list_weights, bool(outcomes.absent)
        self._fitted = model._fitted if isinstance(model, DecisionModel) else None
        self._weighed = [own[c] for c in self._fitted.classes] if self._fitted else []
        #: Those that have a risk. The usual one comes first.
        self.classes = [name for name in risk_classes(reading) if name in (self._weighed or own)]
        facts = {
            "seen": outcomes.seen,
            "rival seen": rival and rival.has_seen_rows,
            "sample": outcomes.is_sample,
            "no group": cases.lacking,
        }
        self._notes = [note for note, is_so in facts.items() if is_so]
        self._figures: dict[str, Figures] = {}

    def figures(self, risk_of: str | None) -> Figures:
        name = check_risk_of(risk_of, self.classes)
        if not len(self._fair):
            return Figures.none(name, "chosen")
        if name not in self._figures:
            self._figures[name] = Figures(self._scored(name).findings())
        return self._figures[name]

    def parts(self, risk_of: str | None) -> pd.DataFrame:
        if self._by is None:
            raise ValueError("There are no parts. Give audit a column to compare by, as by='sex'.")
        column, slices = self._by
        scored = self._scored(check_risk_of(risk_of, self.classes))
        # An answer needs no outcome, so every row counts, unless some seem to have been left out.
        weights = self._weights * (not self._lacks_answers)
        answers = answers_by_part(self._sets, self._names, weights, slices)
        risks = risks_by_part(scored, slices._replace(labels=slices.labels[self._fair]))
        return risks.join(answers).rename_axis(column)

    def _scored(self, name: str) -> ScoredRows:
        rows, column, fitted = self._fair, self._names.index(name), self._fitted
        return ScoredRows(
            risk_of=name,
            risks=self._probabilities[rows, column],
            is_event=self._truth[rows] == column,
            weights=(self._weights * self._list_weights)[rows],
            groups=self._groups[rows],
            sides=Sides.of(self._sets[rows], column),
            notes=self._notes,
            cutoffs=cutoffs_of(fitted.rule, fitted.thresholds, self._weighed, name)
            if fitted
            else (),
            rival=self._rival.risks[name][rows] if self._rival else None,
        )


def risks_by_part(scored: ScoredRows, slices: Slices) -> pd.DataFrame:
    """Return each part's `rows` and `events`, and the measures in `OF_PARTS`."""
    ends = [f"{name}{end}" for name in OF_PARTS for end in ("", "_lower", "_upper")]
    lines = [_of_part(scored, np.flatnonzero(slices.labels == n)) for n in range(len(slices.names))]
    frame = pd.DataFrame(lines, slices.names, ["rows", "events", *ends])
    if "no group" in scored.notes:
        frame[[name for name in ends if name not in OF_PARTS]] = np.nan
    return frame


def _of_part(scored: ScoredRows, rows: Ints) -> list[float]:
    if not len(rows):
        return [0, 0, *[np.nan] * 3 * len(OF_PARTS)]
    resampler, is_event = (
        Resampler(scored.weights[rows], scored.groups[rows]),
        scored.is_event[rows],
    )
    risks = Risks(scored.risks[rows], is_event, resampler)
    lines = {"auc": risks.auc(), **risks.calibration()}
    return [len(rows), int(is_event.sum()), *(x for name in OF_PARTS for x in lines[name])]


def answers_by_part(
    sets: Bools, classes: tuple[str, ...], weights: Floats, slices: Slices
) -> pd.DataFrame:
    """Return each answer's share in each part, and its ratio to the part that gets it most."""
    kinds = [*(f"answered {name}" for name in classes), "undecided"]
    cells = slices.labels * len(kinds) + answer_kinds(sets)
    counts = np.bincount(cells, weights, len(slices.names) * len(kinds)).reshape(-1, len(kinds))
    shares = pd.DataFrame(counts, slices.names, kinds)
    shares = shares.div(shares.sum(axis=1), axis=0)
    sizes = np.bincount(slices.labels, weights > 0, len(slices.names))
    most = shares[sizes >= min(_FEWEST_ROWS, sizes.max())].max()
    ratios = (shares / most.where(most > 0)).add_prefix(RATIO)
    return pd.DataFrame({"all_rows": sizes.astype(int)}, slices.names).join([shares, ratios])


def answers_in(parts: pd.DataFrame) -> list[str]:
    """Return the names of the columns that hold an answer's share."""
    return [name.removeprefix(RATIO) for name in parts if name.startswith(RATIO)]
