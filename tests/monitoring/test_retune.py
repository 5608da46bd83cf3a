import numpy as np
import pytest
from Orange.data import DiscreteVariable, Domain, Table
from scipy.stats import binom

from orangecontrib.credal import (
    Costs,
    Coverage,
    CredalWarning,
    DecisionLearner,
    ErrorLimit,
    MissLimit,
    NCCLearner,
    audit,
    check_batch,
)
from tests.deciding.test_guarantees import DOMAIN, GRID, MemorisingLearner, drawn
from tests.tables import changed

from .tables import BATCH, TRAIN, quietly, reloaded, times, without_outcomes

pytestmark = pytest.mark.filterwarnings("ignore:The aim")
N_RUNS = 100
#: Class b had the chance x² in training, and has √x now.
TRUTH = np.column_stack([1 - GRID.X**0.5, GRID.X**0.5])


def drifted(rng, n_rows=600):
    x = rng.random((n_rows, 1))
    return Table.from_numpy(DOMAIN, x, 1.0 * (rng.random(n_rows) < x[:, 0] ** 0.5))


def error(sets):
    return (TRUTH * ~sets.mask)[sets.determinate].sum() / max(sets.determinate.sum(), 1)


def missed(sets):
    return TRUTH[:, 1] @ ~sets.mask[:, 1] / TRUTH[:, 1].sum()


@pytest.mark.parametrize("n_copies", [1, 3])
@pytest.mark.parametrize(("rule", "rate"), [(ErrorLimit(0.15), error), (MissLimit(0.15), missed)])
def test_a_retuned_rule_keeps_its_guarantee(rule, rate, n_copies):
    rng = np.random.default_rng(0)
    old = reloaded(DecisionLearner(MemorisingLearner(), rule)(drawn(rng, 2000)))
    assert rate(old.predict_set(GRID)) > 0.2
    assert audit(old, drifted(rng)).verdict == "broken"
    models = [old.retune(drifted(rng)[np.arange(600).repeat(n_copies)]) for _ in range(N_RUNS)]
    sets = [model.predict_set(GRID) for model in models]
    assert all(model.assessment.guaranteed for model in models if model.assessment.met)
    assert 0 < sum(rate(own) > 0.15 for own in sets) <= binom.ppf(0.99, N_RUNS, 0.1)
    assert np.mean([own.determinate.mean() for own in sets]) > 0.25


@pytest.fixture(scope="module")
def model():
    return reloaded(DecisionLearner(NCCLearner(), MissLimit(0.2))(TRAIN))


@pytest.mark.parametrize("rule", [None, Coverage(0.9), Costs({"1": {"0": 5}}, 0.4)])
def test_the_base_and_the_old_model_stay_and_the_new_one_saves(model, rule):
    before = quietly(model.predict_set, BATCH).mask
    new = model.retune(BATCH, rule=rule)
    assert (new.base, new.rule) == (model.base, rule or model.rule)
    assert (quietly(model.predict_set, BATCH).mask == before).all()
    assert (reloaded(new).predict_set(TRAIN).mask == new.predict_set(TRAIN).mask).all()
    with pytest.warns(CredalWarning, match="which the model has seen"):
        audit(reloaded(new), BATCH)


def test_batches_are_then_compared_with_the_new_rows(model):
    younger = times(BATCH, "age", 0.8)
    assert check_batch(model, younger).shifted == ("age",)
    assert check_batch(model.retune(younger), younger).shifted == ()


def test_rows_of_unequal_weight_give_no_guarantee(model):
    assert not model.retune(changed(BATCH, W=1 + BATCH.Y)).assessment.guaranteed


def test_bad_input(model):
    with pytest.raises(ValueError, match="No row has a known outcome"):
        model.retune(without_outcomes(BATCH))
    target = DiscreteVariable(BATCH.domain.class_var.name, ["0", "1", "2"])
    three = Table.from_numpy(Domain(BATCH.domain.attributes, target), BATCH.X, np.arange(151) % 3)
    with pytest.raises(ValueError, match="never learned the class '2'"):
        quietly(model.retune, three)
    with pytest.raises(ValueError, match="Add rows"):
        model.retune(BATCH[:1], rule=ErrorLimit(0.1))
