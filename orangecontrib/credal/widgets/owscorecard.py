from ..counting.scorecard import ScorecardLearner
from . import icon_path
from .base.learner import OWLearner


class OWScorecard(OWLearner):
    name = "Credal Scorecard"
    description = "Adds up points for features and pairs, and doubts close calls and thin evidence."
    icon = icon_path("Scorecard")
    priority = 20
    keywords = "credal scorecard, points, additive, interpretable, pairs, cautious, set"

    LEARNER = ScorecardLearner
