"""Finds the performance figures of rows with outcomes, as plain data that holds no row."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from math import isnan
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ..core.common.arrays import Bools, Floats, Ints
from ..core.common.progress import no_progress
from ..core.decisions.sets import top_class
from ..core.performance.curves import calibration_bins, positives, thresholds_of
from ..core.performance.intervals import FEWEST_CASES, Resampler
from ..core.performance.risks import Risks
from ..core.performance.sides import Sides
from ..data.words import quoted
from .rules.rule import Forecast, Rule

Measured: TypeAlias = dict[str, Any]
#: In a model, each step of a curve rests on this many cases, and so many classes have figures.
_CASES_PER_STEP, _MOST_CLASSES = 5, 4
_RISKS_TRIED = np.arange(10_001) / 10_000


class ScoredRows(NamedTuple):
    """Rows with an outcome, for one class against the rest."""

    risk_of: str
    risks: Floats
    is_event: Bools
    weights: Floats
    groups: Ints
    sides: Sides
    #: The keys of `figure_words.NOTES` that only the caller knows.
    notes: Collection[str] = ()
    cutoffs: Sequence[float] = ()
    #: The risks before a calibration that was fitted on these rows.
    uncalibrated: Floats | None = None
    rival: Floats | None = None

    def findings(self, cases_per_step: int = 1) -> Measured:
        cases = Resampler(self.weights, self.groups)
        risks, base = Risks(self.risks, self.is_event, cases), None
        lines, notes = self.sides.measures(self.is_event, cases), list(self.notes)
        if self.uncalibrated is not None:
            base = Risks(self.uncalibrated, self.is_event, cases)
            notes.append("uncalibrated")
        notes += ["undecided"] * (not self.sides.is_decided.all())
        notes += ["weighted"] * bool(np.ptp(self.weights))
        notes += ["related"] * (cases.n_groups < len(self.groups) and "no group" not in notes)
        findings = self._of_risks(risks, base, cases_per_step)
        if self.rival is not None:
            rival = Risks(self.rival, self.is_event, cases)
            findings["rival"] = self._of_risks(rival, None, cases_per_step)
            lines["auc_over_rival"] = risks.auc_over(rival)
        return findings | {
            "lines": findings["lines"] | self._plain(lines),
            "notes": notes + findings["notes"],
            "cutoffs": list(self.cutoffs),
            "points": self.sides.roc_points(self.is_event, cases),
        }

    def _of_risks(self, risks: Risks, base: Risks | None, cases_per_step: int) -> Measured:
        lines = risks.measures() | (base.calibration() if base else {})
        has_slope = not isnan(lines["calibration_slope"].value)
        findings = {
            "risk_of": self.risk_of,
            "rows": len(self.risks),
            "events": int(self.is_event.sum()),
            "cases": risks.cases.n_groups,
            "cases_by_side": [risks.cases.count(x) for x in (self.is_event, ~self.is_event)],
            "lines": self._plain(lines),
            "notes": _why_blank(base or risks, has_slope),
        }
        if risks.cases.n_groups < 2 * cases_per_step or not risks.fewest_cases:
            return findings
        thresholds = thresholds_of(risks, cases_per_step)
        false, true = positives(risks, thresholds).T.round(10).tolist()
        bins = calibration_bins(risks, thresholds, (base or risks).values).tolist()
        bins = [[*line[:3], *self._known(line[3:])] for line in bins]
        return findings | {
            "thresholds": thresholds.tolist(),
            "false": false,
            "true": true,
            "bins": bins,
        }

    def _plain(self, lines: Mapping[str, Sequence[float]]) -> Measured:
        return {name: self._known(estimate) for name, estimate in lines.items()}

    def _known(self, estimate: Sequence[float]) -> list[float | None]:
        value, *ends = (None if isnan(x) else float(x) for x in estimate)
        return [value, None, None] if "no group" in self.notes else [value, *ends]


def _why_blank(risks: Risks, has_slope: bool) -> list[str]:
    if not risks.fewest_cases:
        return ["only events" if risks.is_event.any() else "no event"]
    notes = ["few"] if risks.fewest_cases < FEWEST_CASES else []
    if not has_slope:
        notes.append("surely wrong" if risks.is_surely_wrong else "no slope")
    return notes


def by_concern(classes: Sequence[str], rows: Floats, rule: Rule | None) -> list[str]:
    """Return the classes with the one first that the rule guards most, or else the rarest."""
    guarding = np.zeros(len(classes)) if rule is None else rule.guarding(classes, rows)
    return [classes[c] for c in np.lexsort((rows, -guarding, rows == 0))]


def check_risk_of(risk_of: object, classes: Sequence[str]) -> str:
    """Return the class's name. None stands for the first."""
    if risk_of is not None and str(risk_of) not in classes:
        raise ValueError(
            f"The model gives no risk of '{risk_of}'. Choose one of {quoted(sorted(classes))}."
        )
    return classes[0] if risk_of is None else str(risk_of)


def cutoffs_of(rule: Rule, thresholds: Floats, classes: Sequence[str], risk_of: str) -> list[float]:
    """Return the risks at which the rule's answer changes, for a row with no other doubt."""
    if len(classes) != 2 or risk_of not in classes:
        return []
    risks = np.column_stack([_RISKS_TRIED if x == risk_of else 1 - _RISKS_TRIED for x in classes])
    exact = Forecast(classes, top_class(risks), risks, lower=risks, upper=risks)
    sets = rule.sets(exact, thresholds, no_progress)[1:-1]
    changes = np.flatnonzero((sets[1:] != sets[:-1]).any(axis=1)) + 2
    # An answer that holds only right at a cut-off makes no second one.
    changes = changes[np.diff(changes, prepend=-2) > 1]
    return [float(x) for x in _RISKS_TRIED[changes]]


class TestedRows(NamedTuple):
    """The rows that tested a rule, and its answers. They are never saved."""

    rows: Forecast
    sets: Bools
    #: The base's own probabilities, if the calibration was fitted on these rows.
    uncalibrated: Floats | None
    #: The rows' ids in the training table.
    ids: Ints
    rule: Rule
    thresholds: Floats
    #: Each class's share of the training rows.
    shares: Floats
    notes: Collection[str]

    def scored(self, risk_of: str) -> ScoredRows:
        rows, column = self.rows, list(self.rows.classes).index(risk_of)
        return ScoredRows(
            risk_of=risk_of,
            risks=rows.probabilities[:, column],
            is_event=rows.truth == column,
            weights=rows.weights,
            groups=rows.groups,
            sides=Sides.of(self.sets, column),
            notes=self.notes,
            cutoffs=cutoffs_of(self.rule, self.thresholds, rows.classes, risk_of),
            uncalibrated=None if self.uncalibrated is None else self.uncalibrated[:, column],
        )


class MeasuredByClass(Mapping[str, Measured]):
    """Measures a class when it is first asked for, so that a fit does not wait for the figures.

    The usual class comes first. A copy or a pickle is a plain dict, without the rows, in which
    the classes past the first few have None.
    """

    def __init__(self, tested: TestedRows) -> None:
        self.tested = tested
        self._classes = by_concern(tested.rows.classes, tested.shares, tested.rule)
        self._measured: dict[str, Measured] = {}

    def __getitem__(self, name: str) -> Measured:
        if name not in self._classes:
            raise KeyError(name)
        if name not in self._measured:
            self._measured[name] = self.tested.scored(name).findings(_CASES_PER_STEP)
        return self._measured[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._classes)

    def __len__(self) -> int:
        return len(self._classes)

    def __reduce__(self) -> tuple[Any, ...]:
        kept = {name: self[name] for name in self._classes[:_MOST_CLASSES]}
        return dict, (dict.fromkeys(self._classes) | kept,)
