from Orange.widgets.settings import Setting

from ..learners import LNCCLearner
from . import icon_path
from .base.learner import OWCountLearner, Parameter


class OWLNCC(OWCountLearner):
    name = "LNCC"
    description = "A cautious naive Bayes that consults every model that fits the data well."
    icon = icon_path("LNCC")
    priority = 50
    keywords = "likelihood-based naive credal classifier, bayes, imprecise, cautious"

    LEARNER = LNCCLearner
    PARAMETERS = (
        Parameter(
            "alpha",
            "Boldness (α)",
            "Every model at least this likely, compared with the best one, has a say. "
            "Lower it for fewer, safer decisions.",
            (0.001, 1, 0.05),
        ),
    )

    alpha = Setting(0.75)
