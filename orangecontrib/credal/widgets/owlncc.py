from ..counting.learners import LNCCLearner
from . import icon_path
from .base.learner import OWLearner


class OWLNCC(OWLearner):
    name = "LNCC"
    description = "A cautious naive Bayes that consults every model that fits the data well."
    icon = icon_path("LNCC")
    priority = 50
    keywords = "likelihood-based naive credal classifier, bayes, imprecise, cautious"

    LEARNER = LNCCLearner

    def describe_model(self) -> list[str]:
        caveat = "A set may leave out the best guess, which alone is smoothed."
        return [*super().describe_model(), caveat]
