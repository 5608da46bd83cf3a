from ..counting.learners import NCCEDMLearner
from . import icon_path
from .base.learner import OWLearner


class OWNCCEDM(OWLearner):
    name = "NCC-EDM"
    description = "A slightly bolder NCC, with exact probability ranges."
    icon = icon_path("NCCEDM")
    priority = 20
    keywords = "naive credal classifier, bayes, imprecise, cautious, extreme dirichlet"

    LEARNER = NCCEDMLearner
