"""Decision Rule's work off the GUI thread: one long fit, and then any rule on top of it."""

from copy import copy
from dataclasses import dataclass, field
from typing import NamedTuple

from Orange.data import Table

from ...core.common.progress import Progress, part_of
from ...data.matching.remarks import Remark
from ...data.notices import collect, notify
from ...deciding.learner import DecisionLearner
from ...deciding.model import DecisionModel
from ...deciding.rules import Utility
from ...prediction import predict_set
from .plots import Pictured


@dataclass
class SharedFit:
    """The long part of the work, which every rule shares. The worker fills it in."""

    #: The learner's settings, other than its base and rule, that it was made with.
    settings: tuple[object, ...] = ()
    model: DecisionModel | None = None
    notices: list[str] = field(default_factory=list)


class RuleResult(NamedTuple):
    model: DecisionModel
    predictions: Table
    pictured: Pictured


def fit_and_predict(
    learner: DecisionLearner, fit: SharedFit, data: Table, target: Table, progress: Progress
) -> RuleResult:
    if fit.model is None:
        with collect() as notices:
            plain = copy(learner)
            plain.rule = Utility()
            model = plain(data, part_of(progress, 0, 0.8))
        fit.notices, fit.model = notices, model
    for notice in fit.notices:
        notify(notice)
    with collect():  # an aim out of reach gets a warning of its own, with the advice
        model = fit.model.with_rule(learner.rule, part_of(progress, 0.8, 0.9))
    model.name = learner.name
    with collect() as notices:
        sets = predict_set(model, target, bounds=True, callback=part_of(progress, 0.9, 1))
        predictions = sets.to_table(target, bounds=True)
    for notice in notices:
        # The fit has already said how it merged the training rows' classes.
        if target is not data or not notice.startswith(Remark.CLASSES_RESPELLED.subject):
            notify(notice)
    measure, most = model.rule.overall_limit() or ("", 0)
    limit = most if measure == "wrong" else None
    pictured = Pictured(model.assessment, model.tradeoff(), model.assessment.figures(), limit)
    return RuleResult(model, predictions, pictured)
