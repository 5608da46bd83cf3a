"""What each figure is called and means, how it is written, and the notes on some figures."""

from collections.abc import Mapping, Sequence
from math import isnan
from typing import Any, NamedTuple

from ..core.performance.intervals import FEWEST_CASES
from ..data.words import DASH, as_percent, counted, number, percent


class Metric(NamedTuple):
    title: str
    #: `{name}` is the class.
    meaning: str
    #: None for a share.
    decimals: int | None = None

    def text(self, value: float | None) -> str:
        if value is None:
            return DASH
        if self.decimals is None:
            return percent(value)
        return number(value, self.decimals).replace("-", "−")

    def interval(self, lower: float | None, upper: float | None) -> str:
        return (
            DASH if lower is None or isnan(lower) else f"{self.text(lower)} to {self.text(upper)}"
        )

    def with_interval(self, ends: Sequence[float | None]) -> str:
        """Return "0.733 (0.691 to 0.776)", or what is known of that."""
        value, lower, upper = ends
        return f"{self.text(value)} ({self.interval(lower, upper)})".removesuffix(f" ({DASH})")


MEASURES = {
    "auc": Metric(
        "AUC", "How often a row of '{name}' has a higher risk than another row. 0.5 is chance.", 3
    ),
    "gini": Metric("Gini", "Twice the AUC, less 1.", 3),
    "ks": Metric("KS", "The most that one cut-off gains in true over false positive rate.", 3),
    "calibration_slope": Metric(
        "Calibration slope", "1 is ideal. Below 1 the risks are too extreme, and above too mild.", 2
    ),
    "calibration_intercept": Metric(
        "Calibration intercept", "0 is ideal. Below 0 the risks are too high, and above too low.", 2
    ),
    "observed_over_expected": Metric(
        "Observed / expected", "The rows of '{name}' over the sum of all risks. 1 is ideal.", 2
    ),
    "brier": Metric("Brier score", "The mean squared error of the risk. Lower is better.", 3),
    "sensitivity": Metric(
        "Sensitivity", "Of the rows of '{name}', those not missed: decided so, or left open to it."
    ),
    "specificity": Metric("Specificity", "Of the other rows, those not decided as '{name}'."),
    "ppv": Metric("PPV", "Of the rows decided as '{name}', those that were right."),
    "npv": Metric("NPV", "Of the rows whose answer rules out '{name}', those that were right."),
    "decided": Metric("Decided", "The rows that got a single answer."),
    "auc_over_rival": Metric(
        "AUC over the rival's", "The difference on the same rows. Above 0 favours this model.", 3
    ),
}

OF_CALIBRATION = "calibration_slope", "calibration_intercept", "observed_over_expected"
#: All but these are of the risk.
OF_ANSWERS = "sensitivity", "specificity", "ppv", "npv", "decided"

#: In the order in which they are said. Saved models hold the keys.
NOTES = {
    "older": "An earlier release saved this model, and kept no performance figures. Fit it again, "
    "or audit it on new rows.",
    "not kept": "A saved model keeps the figures of only a few classes, and '{name}' is not among "
    "them. Fit it again, or audit it on new rows.",
    "chosen": "No performance figures are given, since which rows have an outcome depends on their "
    "answers, and any figure would mislead. Follow up a random sample of all rows.",
    "seen": "The model has seen some or all of these rows, so the figures flatter it.",
    "supervised": "Some feature was made with the classes of these rows in view, so the figures "
    "flatter the model.",
    "rival seen": "The rival was trained on some or all of these rows, so its figures flatter it.",
    "sample": "Only the rows that were drawn at random for checking count.",
    "no group": "There are no intervals, since the rows lack the model's group, and it is not "
    "known which of them belong together.",
    "no event": "No row has the class '{name}', so most figures are blank.",
    "only events": "Every row has the class '{name}', so most figures are blank.",
    "few": f"Under {FEWEST_CASES} cases have the class '{{name}}', or lack it. That is too few for "
    "an interval of the AUC or the calibration, and their values are mostly chance.",
    "surely wrong": "A risk of exactly 0% or 100% turned out wrong, so no calibration slope or "
    "intercept fits.",
    "no slope": "No calibration slope fits, as the risks are all equal, or part the classes "
    "without overlap.",
    "uncalibrated": "The rule's calibration was fitted on these very rows, and would look perfect "
    "on them. The slope, the intercept and observed / expected are therefore of the risks before "
    "that step.",
    "folds": "Folds have alike shares of each class, so only new rows can show whether the risks "
    "are too high or too low overall.",
    "tuned": "The rule's cut-offs were set on these rows, so the figures of its answers may be "
    "slightly optimistic.",
    "undecided": "Sensitivity and specificity count an undecided row as not missed, so read them "
    "with the share decided.",
    "weighted": "The rows count by their weights.",
    "related": "The intervals come from a bootstrap of {cases}, each with all its rows.",
}


def cutoffs_text(cutoffs: Sequence[float]) -> str:
    return " and ".join(as_percent(round(x, 3) if 0.01 < x < 0.99 else x) for x in cutoffs)


def share_with_ratio(share: float, ratio: float) -> str:
    return percent(share) if isnan(ratio) else f"{percent(share)} (×{ratio:.2f})"


def notes_of(findings: Mapping[str, Any]) -> tuple[str, ...]:
    words = {"name": findings["risk_of"], "cases": counted(findings["cases"], "case")}
    notes = [text.format(**words) for key, text in NOTES.items() if key in findings["notes"]]
    of_rival = findings.get("rival", {}).get("notes", ())
    blanks = (NOTES[key] for key in ("surely wrong", "no slope") if key in of_rival)
    return *notes, *(f"For the rival: {text}" for text in blanks)


def headline_of(findings: Mapping[str, Any]) -> str:
    if not findings["rows"]:
        return ""
    rows, lines = counted(findings["rows"], "row"), findings["lines"]
    text = f"Of {rows}, {findings['events']:,} had the class '{findings['risk_of']}'."
    auc, slope, ratio = (
        MEASURES[name].with_interval(lines[name])
        for name in ("auc", "calibration_slope", "observed_over_expected")
    )
    if auc != DASH:
        start = "Before the rule's calibration, " if "uncalibrated" in findings["notes"] else ""
        rest = f"observed / expected is {ratio}" + f", and the calibration slope {slope}" * (
            slope != DASH
        )
        text += f" The AUC is {auc}. {start + rest if start else rest.capitalize()}."
    if (gap := lines.get("auc_over_rival")) and gap[0] is not None:
        text += f" The AUC less the rival's is {MEASURES['auc_over_rival'].with_interval(gap)}."
    return text
