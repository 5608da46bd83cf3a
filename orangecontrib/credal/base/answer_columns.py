"""The columns that a prediction adds to a table: which there are, their types and their cells."""

from typing import Any, NamedTuple, get_args

import numpy as np
import pandas as pd
from Orange.data import ContinuousVariable, DiscreteVariable, StringVariable, Variable

from ..core.common.arrays import Bools, Floats, Ints
from ..core.reasons.diagnosis import Cause
from ..data.tables import NO_YES
from ..data.words import cell_text

#: "wrong" is any set that misses the true class, and "in the set" an undecided one that holds it.
_OUTCOMES = ("right", "wrong", "in the set")
#: Each kind of reason column, and where `explain_all` has it.
_REASONS = {
    "best guess": "best_guess",
    "cause": "cause",
    "reason": "sentence",
    "measure next": "measure_next",
    "factors for": "factors_for",
    "factors against": "factors_against",
    "runner-up": "runner_up",
}
_TEXTS = ("reason", "measure next", "factors for", "factors against")


class Answered(NamedTuple):
    """What the columns are made from. The fields mean what they do in a `SetPrediction`."""

    class_var: DiscreteVariable
    mask: Bools
    sizes: Ints
    texts: np.ndarray
    approximate: Bools
    bounds: tuple[Floats, Floats] | None
    robustness: Floats | None
    reasons: pd.DataFrame | None
    #: What `holds_true_class` gives, if the outcome is among the columns.
    holds_truth: Floats | None


def wanted_columns(found: Answered, bounds: bool, robustness: bool) -> list[tuple[str, str, int]]:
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
        for c, value in enumerate(found.class_var.values)
    ]


def column_variable(name: str, kind: str, class_var: DiscreteVariable, recipe: Any) -> Variable:
    if kind in ("set", *_TEXTS):
        return StringVariable(name, compute_value=recipe)
    categories = {
        **dict.fromkeys(("decided", "approximate", "includes"), NO_YES),
        **dict.fromkeys(("class", "best guess", "runner-up"), class_var.values),
        "cause": get_args(Cause),
        "outcome": _OUTCOMES,
    }
    if kind in categories:
        return DiscreteVariable(name, tuple(map(cell_text, categories[kind])), compute_value=recipe)
    return ContinuousVariable(name, 0 if kind == "set size" else None, compute_value=recipe)


def column_cells(found: Answered, kind: str, c: int) -> np.ndarray:
    holds, is_decided = found.holds_truth, found.sizes == 1
    if kind == "set":
        return found.texts
    if kind == "class":
        return np.where(is_decided, found.mask.argmax(axis=1), np.nan)
    if found.bounds is not None and kind in ("lower", "upper"):
        return np.asarray(found.bounds[kind == "upper"])[:, c]
    if holds is not None and kind == "outcome":
        return np.select([holds == 0, holds == 1], [1, np.where(is_decided, 0, 2)], np.nan)
    if found.reasons is not None and (key := _REASONS.get(kind)):
        return _reason_cells(found.reasons[key].tolist(), kind, found.class_var)
    values = {
        "set size": found.sizes,
        "decided": is_decided,
        "approximate": found.approximate,
        "robustness": found.robustness,
        "includes": found.mask[:, c],
    }
    return np.asarray(values[kind], dtype=float)


def _reason_cells(texts: list[str], kind: str, class_var: DiscreteVariable) -> np.ndarray:
    if kind in _TEXTS:
        return np.array([cell_text(text) for text in texts], dtype=object)
    values = get_args(Cause) if kind == "cause" else class_var.values
    codes = {value: float(code) for code, value in enumerate(values)}
    return np.array([codes.get(text, np.nan) for text in texts])
