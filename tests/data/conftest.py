import pytest
from Orange.classification import LogisticRegressionLearner, NaiveBayesLearner

from orangecontrib.credal import NCCLearner

from .editing import loaded

LEARNERS = {"NCC": NCCLearner, "Bayes": NaiveBayesLearner, "logistic": LogisticRegressionLearner}


@pytest.fixture(params=LEARNERS.values(), ids=LEARNERS)
def learner(request):
    """A credal learner, and ordinary ones that preprocess in different ways."""
    return request.param()


@pytest.fixture(params=["fresh", "loaded"])
def fit(request, learner):
    return learner if request.param == "fresh" else lambda data: loaded(learner(data))
