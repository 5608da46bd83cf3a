import pytest
from Orange.data import Table

from orangecontrib.credal import AdditiveLearner, DecisionLearner, MissLimit


@pytest.fixture(scope="package")
def heart():
    return Table("heart_disease")


@pytest.fixture(scope="package")
def rule(heart):
    """A rule over an additive model, fitted on the even rows."""
    return DecisionLearner(AdditiveLearner(max_features=5, max_pairs=0), MissLimit(0.2))(heart[::2])
