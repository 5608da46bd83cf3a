from ..counting.learners import TANCLearner
from . import icon_path
from .base.tree_learner import OWTreeLearner


class OWTANC(OWTreeLearner):
    name = "TANC"
    description = "A cautious classifier that also uses dependencies between features."
    icon = icon_path("TANC")
    priority = 30
    keywords = "tree-augmented naive credal classifier, bayesian network, imprecise, cautious"

    LEARNER = TANCLearner
