import numpy as np
import pytest

from orangecontrib.credal.core.common.folds import Splitter


@pytest.mark.parametrize("seed", range(5))
def test_the_groups_that_hold_a_rare_class_are_spread_over_the_folds(seed):
    """Most rows of those groups have the common class."""
    groups, classes = np.arange(300) // 3, np.zeros(300, dtype=int)
    classes[np.arange(10) * 30] = 1
    folds = Splitter(groups).folds(classes, 5, np.random.RandomState(seed))
    assert [classes[tested].sum() for _, tested in folds] == [2] * 5
