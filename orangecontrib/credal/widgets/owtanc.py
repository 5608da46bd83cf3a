from Orange.widgets.settings import Setting

from ..learners import TANCLearner
from . import icon_path
from .base.learner import Parameter
from .base.learner_families import KEEP_EMPTY, PRIOR, STRUCTURE, OWTreeLearner


class OWTANC(OWTreeLearner):
    name = "TANC"
    description = "A cautious classifier that also uses dependencies between features."
    icon = icon_path("TANC")
    priority = 30
    keywords = "tree-augmented naive credal classifier, bayesian network, imprecise, cautious"

    LEARNER = TANCLearner
    PARAMETERS = (
        *PRIOR,
        STRUCTURE,
        Parameter(
            "prior",
            "Contrary cases",
            "Shared: one imagined case works against the whole model. Separate: each table meets "
            "its own worst case, which leaves more rows undecided.",
            {"edm": "Shared by all tables", "local": "Separate for each table (TANC*)"},
        ),
        KEEP_EMPTY,
    )

    epsilon = Setting(0.05)
    prior = Setting("edm")
    keep_empty_classes = Setting(False)
