"""Measuring and comparing classifiers that may answer with several classes."""

from .assumption import AssumptionCost, assumption_cost
from .caution import CautionCurve, caution_curve
from .comparison import BayesianComparison, RankTest
from .confusion import SetConfusion
from .results import EvaluationResults
from .run import evaluate
from .sampling import RepeatedCrossValidation

__all__ = [
    "AssumptionCost",
    "BayesianComparison",
    "CautionCurve",
    "EvaluationResults",
    "RankTest",
    "RepeatedCrossValidation",
    "SetConfusion",
    "assumption_cost",
    "caution_curve",
    "evaluate",
]
