from ..counting.learners import TANLearner
from . import icon_path
from .base.tree_learner import OWTreeLearner


class OWTAN(OWTreeLearner):
    name = "TAN"
    description = "Naive Bayes with dependencies between features. It always names one class."
    icon = icon_path("TAN")
    priority = 40
    keywords = "tree-augmented naive bayes, bayesian network, chow-liu"

    LEARNER = TANLearner
