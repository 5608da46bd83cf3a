from ..learners import NCCEDMLearner
from . import icon_path
from .base.learner_families import OWNaiveLearner


class OWNCCEDM(OWNaiveLearner):
    name = "NCC-EDM"
    description = "A slightly bolder NCC, with exact probability ranges."
    icon = icon_path("NCCEDM")
    priority = 20
    keywords = "naive credal classifier, bayes, imprecise, cautious, extreme dirichlet"

    LEARNER = NCCEDMLearner
