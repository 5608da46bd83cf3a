import pytest

from .learners import TRAIN


@pytest.fixture
def model(make):
    return make()(TRAIN)
