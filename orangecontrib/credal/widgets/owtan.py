from ..learners import TANLearner
from . import icon_path
from .base.learner import Parameter
from .base.learner_families import S_RANGE, STRUCTURE, OWTreeLearner


class OWTAN(OWTreeLearner):
    name = "TAN"
    description = "Naive Bayes with dependencies between features. It always names one class."
    icon = icon_path("TAN")
    priority = 40
    keywords = "tree-augmented naive bayes, bayesian network, chow-liu"

    LEARNER = TANLearner
    PARAMETERS = (
        Parameter(
            "s", "Smoothing (s)", "How many imagined rows are spread over each table.", S_RANGE
        ),
        STRUCTURE,
    )
