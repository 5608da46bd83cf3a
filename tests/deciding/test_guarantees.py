"""With known truth, what `holdout` promises holds as often as it says."""

import numpy as np
import pytest
from Orange.classification import Learner, Model, RandomForestLearner
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table
from scipy.stats import binom

from orangecontrib.credal import Coverage, DecisionLearner, ErrorLimit, Utility
from tests.odd_learners import Spying

pytestmark = pytest.mark.filterwarnings("ignore:The aim")
DOMAIN = Domain([ContinuousVariable("x")], DiscreteVariable("y", ["a", "b"]))
#: x is uniform, and class b has the chance x². These rows stand for all future ones.
GRID = Table.from_numpy(DOMAIN, (np.arange(1000)[:, None] + 0.5) / 1000, np.zeros(1000))
TRUTH = np.column_stack([1 - GRID.X**2, GRID.X**2])
N_RUNS = 200


class Memorising(Model):
    """Takes x for the chance of b, which is wrong, and recites the rows that it has seen."""

    def __init__(self, seen):
        self.seen = seen

    def predict(self, X):
        chance = np.array([self.seen.get(x, x) for x in X[:, 0].tolist()])
        return np.column_stack([1 - chance, chance])


class MemorisingLearner(Learner):
    def fit(self, X, Y, W=None):
        return Memorising(dict(zip(X[:, 0].tolist(), 0.001 + 0.998 * Y, strict=True)))


@pytest.fixture(scope="module")
def models():
    found = []
    for seed in range(N_RUNS):
        rng = np.random.default_rng(seed)
        x = rng.random((400, 1))
        data = Table.from_numpy(DOMAIN, x, 1.0 * (rng.random(400) < x[:, 0] ** 2))
        found.append(DecisionLearner(MemorisingLearner(), Utility(), 0.5, folds=2)(data))
    return found


def true_error(model):
    sets = model.predict_set(GRID)
    decided = sets.determinate
    return (TRUTH * ~sets.mask)[decided].sum() / max(decided.sum(), 1), decided.mean()


def is_rare(misses, rate):
    """A rule that keeps its word fails this one time in a thousand."""
    return sum(misses) <= binom.ppf(0.999, N_RUNS, rate)


@pytest.mark.parametrize(("limit", "confidence"), [(0.12, 0.9), (0.18, 0.7)])
def test_the_error_limit(models, limit, confidence):
    errors, decided = np.transpose(
        [true_error(m.with_rule(ErrorLimit(limit, confidence))) for m in models]
    )
    assert is_rare(errors > limit, 1 - confidence)
    assert decided.mean() > 0.3, "it must not hold by deciding nothing"
    assert (errors > limit).any(), "the limit must be in reach of a miss"


def test_the_bound_of_a_rule_with_no_threshold(models):
    assert all(model.assessment.guaranteed for model in models)
    assert is_rare([true_error(model)[0] > model.assessment.error_upper for model in models], 0.1)


@pytest.mark.parametrize("per_class", [False, True])
def test_coverage(models, per_class):
    held = np.mean(
        [TRUTH * m.with_rule(Coverage(0.9, per_class)).predict_set(GRID).mask for m in models],
        axis=0,
    )
    shares = held.sum(axis=0) / TRUTH.sum(axis=0) if per_class else held.sum() / len(GRID)
    assert np.all((shares > 0.895) & (shares < 0.92))


@pytest.mark.parametrize("seed", range(3))
def test_on_pure_noise_a_forest_decides_nothing(seed):
    rng = np.random.default_rng(seed)
    domain = Domain([ContinuousVariable(f"x{j}") for j in range(10)], DOMAIN.class_var)
    noise = Table.from_numpy(domain, rng.normal(size=(300, 10)), np.arange(300) % 2)
    model = DecisionLearner(RandomForestLearner(20, random_state=0), ErrorLimit(0.1))(noise)
    assert not model.predict_set(noise).determinate.any()
    assert (model.assessment.decided, model.assessment.met) == (0, False)


def test_the_thresholds_are_planned_without_the_held_out_rows():
    """Where learning went well the held-out rows are wrong, and the other way round."""
    x = np.linspace(0.4, 0.001, 800)[:, None]
    DecisionLearner(spy := Spying(), holdout=0.5)(
        probe := Table.from_numpy(DOMAIN, x, np.arange(800) % 2)
    )
    is_held = ~np.isin(probe.ids, list(spy.seen[-1]))
    y = np.where(is_held, x[:, 0] < 0.016, (x[:, 0] > 0.1) & (np.arange(800) % 2 == 0))
    learner = DecisionLearner(MemorisingLearner(), ErrorLimit(0.1), 0.5)
    assert y[is_held].mean() < 0.06, "deciding every row would pass"
    assert not learner(Table.from_numpy(DOMAIN, x, 1.0 * y)).assessment.met
