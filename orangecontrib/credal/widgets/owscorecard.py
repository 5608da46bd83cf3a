from ..counting.scorecard import ScorecardLearner
from . import icon_path
from .base.learner import OWLearner


class OWScorecard(OWLearner):
    # A learner is named after its node, and saved workflows keep their nodes' titles.
    name = "Pooled Counts"
    description = "A credal classifier that pools the counts of features and pairs, with weights."
    icon = icon_path("PooledCounts")
    priority = 60
    # A search matches how a keyword begins, so "scorecard" alone finds the additive model.
    keywords = "pooled counting classifier, credal scorecard, weighted naive bayes, pairs, cautious"

    LEARNER = ScorecardLearner
