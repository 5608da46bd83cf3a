"""Credal classifiers for Orange: they answer with the classes that the data cannot rule out.

The names below are the public API. Every submodule is private.
"""

from .abstaining import AbstainingLearner, AbstainingModel
from .additive.directions import suggest_directions
from .additive.learner import AdditiveLearner
from .additive.model import AdditiveModel
from .additive.whole_points import WholePoints
from .arff import ArffError
from .base.explanation import Explanation, Measurement
from .base.fingerprint import fingerprint
from .base.learner import SetLearner
from .base.parameters import ChoiceParameter, NumberParameter
from .base.points import EvidencePoints
from .counting.family import CredalLearner
from .counting.learners import LNCCLearner, NCCEDMLearner, NCCLearner, TANCLearner, TANLearner
from .counting.models import (
    CredalModel,
    LNCCModel,
    NCCEDMModel,
    NCCModel,
    TANCModel,
    TANModel,
    TreeAugmentedModel,
)
from .counting.scorecard import ScorecardLearner, ScorecardModel
from .counting.structure import Structure
from .data.marks import Mark, mark_non_mar, non_mar_marks
from .data.matching.remarks import IncompatibleDataError
from .data.notices import CredalWarning
from .data.training_frames import to_table
from .deciding.assessment import Assessment
from .deciding.figures import Figures
from .deciding.learner import DecisionLearner
from .deciding.model import DecisionModel
from .deciding.point_reasons import totals_and_reasons
from .deciding.rules import Costs, Coverage, Cutoffs, ErrorLimit, MissLimit, ReviewLimit, Utility
from .estimator import SetClassifier
from .evaluation.assumption import AssumptionCost, assumption_cost
from .evaluation.auc import AucEstimate, estimate_auc
from .evaluation.caution import CautionCurve, caution_curve
from .evaluation.comparison import BayesianComparison, RankTest
from .evaluation.confusion import SetConfusion
from .evaluation.results import EvaluationResults
from .evaluation.run import evaluate
from .evaluation.sampling import RepeatedCrossValidation
from .explain.changes import single_changes
from .explain.overview import Overview, why_undecided
from .explain.what_if import WhatIf, what_if
from .export.formats import export
from .export.loading import load_model
from .missing.gaps import gap_map, gap_summary, gaps_by_class
from .missing.selective import pick_values, remove_values
from .monitoring.audit import Audit, audit
from .monitoring.batch import BatchCheck, check_batch
from .prediction import SetModel, SetPrediction, predict_set
from .upgrades.pickles import register_moved_modules
from .worklists.making import Worklist, make_worklist, save_worklist
from .worklists.returned import read_worklists

register_moved_modules()

__all__ = [
    "AbstainingLearner",
    "AbstainingModel",
    "AdditiveLearner",
    "AdditiveModel",
    "ArffError",
    "Assessment",
    "AssumptionCost",
    "AucEstimate",
    "Audit",
    "BatchCheck",
    "BayesianComparison",
    "CautionCurve",
    "ChoiceParameter",
    "Costs",
    "Coverage",
    "CredalLearner",
    "CredalModel",
    "CredalWarning",
    "Cutoffs",
    "DecisionLearner",
    "DecisionModel",
    "ErrorLimit",
    "EvaluationResults",
    "EvidencePoints",
    "Explanation",
    "Figures",
    "IncompatibleDataError",
    "LNCCLearner",
    "LNCCModel",
    "Mark",
    "Measurement",
    "MissLimit",
    "NCCEDMLearner",
    "NCCEDMModel",
    "NCCLearner",
    "NCCModel",
    "NumberParameter",
    "Overview",
    "RankTest",
    "RepeatedCrossValidation",
    "ReviewLimit",
    "ScorecardLearner",
    "ScorecardModel",
    "SetClassifier",
    "SetConfusion",
    "SetLearner",
    "SetModel",
    "SetPrediction",
    "Structure",
    "TANCLearner",
    "TANCModel",
    "TANLearner",
    "TANModel",
    "TreeAugmentedModel",
    "Utility",
    "WhatIf",
    "WholePoints",
    "Worklist",
    "assumption_cost",
    "audit",
    "caution_curve",
    "check_batch",
    "estimate_auc",
    "evaluate",
    "export",
    "fingerprint",
    "gap_map",
    "gap_summary",
    "gaps_by_class",
    "load_model",
    "make_worklist",
    "mark_non_mar",
    "non_mar_marks",
    "pick_values",
    "predict_set",
    "read_worklists",
    "remove_values",
    "save_worklist",
    "single_changes",
    "suggest_directions",
    "to_table",
    "totals_and_reasons",
    "what_if",
    "why_undecided",
]
