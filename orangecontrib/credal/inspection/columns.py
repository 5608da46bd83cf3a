"""The columns that a prediction adds to a table: their titles, variables and cells."""

from typing import TYPE_CHECKING, Any, NamedTuple, get_args

import numpy as np
from Orange.data import ContinuousVariable, DiscreteVariable, StringVariable, Variable

from ..core.common.arrays import Floats
from ..core.reasons.diagnosis import Cause
from ..data.words import cell_text

if TYPE_CHECKING:
    from ..prediction import SetPrediction

NO_YES = ("no", "yes")
#: "wrong" is any set that misses the true class, and "in the set" an undecided one that holds it.
_OUTCOMES = ("right", "wrong", "in the set")
#: Each kind of reason column, and where `explain_all` has it.
_REASONS = {
    "best guess": "best_guess",
    "cause": "cause",
    "reason": "sentence",
    "measure next": "measure_next",
}


class Findings(NamedTuple):
    sets: "SetPrediction"
    #: What `holds_true_class` gives, if the outcome is among the columns.
    holds_truth: Floats | None = None


def wanted_columns(found: Findings, bounds: bool, robustness: bool) -> list[tuple[str, str, int]]:
    """Return each column's title, kind and class. What a worklist needs comes first."""
    kinds = ["set"]
    if found.holds_truth is not None:
        kinds += _REASONS
        if not np.isnan(found.holds_truth).all():
            kinds.append("outcome")
    kinds += ["set size", "decided", "class", "approximate"]
    if robustness:
        kinds.append("robustness")
    per_class = ["includes", "lower", "upper"] if bounds else ["includes"]
    return [(kind, kind, 0) for kind in kinds] + [
        (f"{kind} ({value})", kind, c)
        for kind in per_class
        for c, value in enumerate(found.sets.class_var.values)
    ]


def column_variable(name: str, kind: str, class_var: DiscreteVariable, recipe: Any) -> Variable:
    if kind in ("set", "reason", "measure next"):
        return StringVariable(name, compute_value=recipe)
    categories = {
        **dict.fromkeys(("decided", "approximate", "includes"), NO_YES),
        **dict.fromkeys(("class", "best guess"), class_var.values),
        "cause": get_args(Cause),
        "outcome": _OUTCOMES,
    }
    if kind in categories:
        return DiscreteVariable(name, tuple(map(cell_text, categories[kind])), compute_value=recipe)
    return ContinuousVariable(name, 0 if kind == "set size" else None, compute_value=recipe)


def column_cells(found: Findings, kind: str, c: int) -> np.ndarray:
    sets, holds = found
    if kind == "set":
        return sets.texts()
    if kind == "class":
        return np.where(sets.determinate, sets.mask.argmax(axis=1), np.nan)
    if sets.bounds is not None and kind in ("lower", "upper"):
        return sets.bounds[kind == "upper"][:, c]
    if holds is not None and kind == "outcome":
        return np.select([holds == 0, holds == 1], [1, np.where(sets.determinate, 0, 2)], np.nan)
    if sets.reasons is not None and kind in _REASONS:
        return _reason_cells(sets.reasons[_REASONS[kind]].tolist(), kind, sets.class_var)
    values = {
        "set size": sets.sizes,
        "decided": sets.determinate,
        "approximate": sets.approximate,
        "robustness": sets.robustness,
        "includes": sets.mask[:, c],
    }
    return np.asarray(values[kind], dtype=float)


def _reason_cells(texts: list[str], kind: str, class_var: DiscreteVariable) -> np.ndarray:
    if kind in ("reason", "measure next"):
        return np.array([cell_text(text) for text in texts], dtype=object)
    values = get_args(Cause) if kind == "cause" else class_var.values
    codes = {value: float(code) for code, value in enumerate(values)}
    return np.array([codes.get(text, np.nan) for text in texts])
