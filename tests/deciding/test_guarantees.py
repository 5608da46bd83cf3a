"""With known truth, what `holdout` promises holds as often as it says."""

import numpy as np
import pytest
from Orange.classification import Learner, Model, RandomForestLearner
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table
from scipy.stats import binom

from orangecontrib.credal import Coverage, DecisionLearner, ErrorLimit, MissLimit, Utility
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


def drawn(rng, n_rows=400):
    x = rng.random((n_rows, 1))
    return Table.from_numpy(DOMAIN, x, 1.0 * (rng.random(n_rows) < x[:, 0] ** 2))


def with_copies(rng):
    """Class b is oversampled, as a user would to balance the classes."""
    data = drawn(rng)
    return data[rng.permutation(np.arange(400).repeat(np.where(data.Y, 5, 2)))]


def with_groups(rng):
    """A case has one class, and the same x in all its rows. The easy cases come most often."""
    cases = drawn(rng)
    is_easy = (cases.X[:, 0] > 0.6) == cases.Y
    case = rng.permutation(np.arange(400).repeat(np.where(is_easy, rng.integers(1, 12, 400), 1)))
    domain = Domain(DOMAIN.attributes, DOMAIN.class_var, [ContinuousVariable("case")])
    return Table.from_numpy(domain, cases.X[case], cases.Y[case], 1.0 * case[:, None])


@pytest.fixture(scope="module", params=[drawn, with_copies, with_groups], ids=lambda x: x.__name__)
def models(request):
    group = "case" if request.param is with_groups else None
    learner = DecisionLearner(MemorisingLearner(), Utility(), 0.5, folds=2, group=group)
    return [learner(request.param(np.random.default_rng(seed))) for seed in range(N_RUNS)]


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
    # Oversampling tilts the probabilities away from the tested rows, which costs decisions.
    least = 0.2 if models[0].assessment.copies else 0.3
    assert decided.mean() > least, "it must not hold by deciding nothing"
    assert (errors > limit).any(), "the limit must be in reach of a miss"


def test_the_bound_of_a_rule_with_no_threshold(models):
    assert all(model.assessment.guaranteed for model in models)
    assert is_rare([true_error(model)[0] > model.assessment.error_upper for model in models], 0.1)


@pytest.mark.parametrize("per_class", [False, True])
def test_coverage(models, per_class):
    held = np.array(
        [TRUTH * m.with_rule(Coverage(0.9, per_class)).predict_set(GRID).mask for m in models]
    )
    shares = held.sum(1) / TRUTH.sum(0) if per_class else held.sum((1, 2))[:, None] / len(GRID)
    assert all(is_rare(is_short, 0.1) for is_short in (shares < 0.9).T)
    assert (shares < 0.9).any(axis=0).all(), "the aim must be in reach of a miss"
    assert (shares.mean(axis=0) < 0.96).all(), "it must not hold by keeping every class"


def test_the_miss_limit_holds_for_each_class_whatever_its_share(models):
    """Class b has a third of the training rows, or more with copies. These rates ignore that."""
    limits, ruled = (
        np.array([0.2, 0.1]),
        [m.with_rule(MissLimit({"a": 0.2, "b": 0.1})) for m in models],
    )
    assert all(model.assessment.guaranteed for model in ruled)
    missed = np.array([(TRUTH * ~m.predict_set(GRID).mask).sum(axis=0) for m in ruled]) / TRUTH.sum(
        axis=0
    )
    assert all(is_rare(own, 0.1) for own in (missed > limits).T)
    assert (missed > limits).any(axis=0).all(), "each limit must be in reach of a miss"
    assert (missed.mean(axis=0) > limits / 2).all(), "it must not hold by keeping every class"


def test_a_miss_limit_outlasts_a_change_of_the_classes_shares_and_an_error_limit_does_not():
    rng = np.random.default_rng(0)
    train, test = drawn(rng, 6000), drawn(rng, 60_000)
    train, test = (
        train[(train.Y == 0) | (rng.random(6000) < 0.15)],
        test[(test.Y == 1) | (rng.random(60_000) < 0.1)],
    )
    model = DecisionLearner(MemorisingLearner(), MissLimit(0.1, confidence=0.99), 0.5, folds=2)(
        train
    )
    held = model.predict_set(test).holds_true_class(test)
    assert min(held[c == test.Y].mean() for c in (0, 1)) > 0.9
    sets = model.with_rule(ErrorLimit(0.05)).predict_set(test)
    assert sets.holds_true_class(test)[sets.determinate].mean() < 0.6


@pytest.mark.parametrize("seed", range(5))
def test_a_relation_that_ends_partway_through_time_is_caught(seed):
    rng = np.random.default_rng(seed)
    x, day = rng.random((1500, 1)), rng.permutation(1500)
    domain = Domain(DOMAIN.attributes, DOMAIN.class_var, [ContinuousVariable("day")])
    y = np.where(day < 1200, (x[:, 0] > 0.5) ^ (rng.random(1500) < 0.03), rng.random(1500) < 0.5)
    ended, steady = (
        Table.from_numpy(domain, x, 1.0 * y, 1.0 * days[:, None]) for days in (day, np.arange(1500))
    )
    base, rule = MemorisingLearner(), ErrorLimit(0.25)
    assert DecisionLearner(base, rule, 0.2)(ended).assessment.guaranteed, "without the time"
    assert not DecisionLearner(base, rule, 0.2, time="day")(ended).assessment.met
    for holdout in (0.2, None):
        learner = DecisionLearner(base, rule, holdout, time="day")
        assert "did worse on the latest rows" in learner(ended).assessment.advice
        assert (learner(steady).assessment.met, learner(steady).assessment.advice) == (True, "")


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
