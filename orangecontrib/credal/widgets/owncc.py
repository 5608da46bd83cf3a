from ..counting.learners import NCCLearner
from . import icon_path
from .base.learner import OWLearner


class OWNCC(OWLearner):
    name = "NCC"
    description = "Naive Bayes that answers with every class the data cannot rule out."
    icon = icon_path("NCC")
    priority = 10
    keywords = "naive credal classifier, bayes, imprecise, cautious, set, idm"

    LEARNER = NCCLearner
