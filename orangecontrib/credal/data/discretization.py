"""Turns a numeric variable and its cuts into a categorical one."""

from itertools import pairwise

from Orange.data import ContinuousVariable, DiscreteVariable
from Orange.preprocess.discretize import Discretizer


def discretized(variable: ContinuousVariable, cuts: list[float]) -> DiscreteVariable:
    """Return the variable's intervals, labelled as Orange does. No cut gives a single value.

    >>> discretized(ContinuousVariable("x"), [1.5e10]).values
    ('< 1.5e+10', '≥ 1.5e+10')
    """
    intervals = Discretizer.create_discretized_var(variable, cuts)
    texts = [variable.str_val(cut) for cut in intervals.compute_value.points]
    if variable.is_time or not any("e" in text for text in texts):
        return intervals
    if len(set(texts)) < len(texts):  # Orange then writes all digits, and no exponent
        return intervals
    # Orange strips a label's last zeros, even those of an exponent.
    inner = [f"{low} - {high}" for low, high in pairwise(texts)]
    return intervals.copy(
        intervals.compute_value, values=[f"< {texts[0]}", *inner, f"≥ {texts[-1]}"]
    )
