"""Saving, progress and limits."""

import pickle
import subprocess
import sys

import pytest
from Orange.data import Table
from Orange.evaluation import CA, CrossValidation
from Orange.preprocess import Discretize, EntropyMDL

from orangecontrib.credal import (
    TANCLearner,
)
from tests.shared import ROOT
from tests.synthetic import synthetic

from .learners import (
    COUNTING,
    EVERY,
    LEARNERS,
    TEST,
    TRAIN,
    answers,
    for_each,
)


# These two read numbers in their own way, which MDL's intervals do not determine.
@for_each({name: make for name, make in EVERY.items() if name not in ("Scorecard", "Additive")})
def test_a_loaded_model_reads_a_table_with_several_mdl_cuts(make):
    cut = Discretize(EntropyMDL())(Table("iris"))
    for data in (cut, Table("iris")):
        model = make()(data)
        assert answers(pickle.loads(pickle.dumps(model)), cut[::9]) == answers(model, data[::9])


@for_each(EVERY)
def test_orange_can_cross_validate_the_precise_counterpart(make):
    results = CrossValidation(k=3)(Table("iris"), [make()], suppresses_exceptions=False)
    assert CA(results)[0] > 0.9


@for_each(EVERY)
def test_a_saved_model_holds_no_training_rows(make):
    small, large = (make()(synthetic(n, 4)) for n in (1000, 50_000))
    large.instances = large.original_data  # as Orange's learner widgets do
    assert len(pickle.dumps(large)) < 1.1 * len(pickle.dumps(small)) < 30_000


def test_saved_models_predict_the_same_in_a_new_process(tmp_path):
    heart = Table("heart_disease")
    models = [make()(heart) for make in EVERY.values()]
    (path := tmp_path / "models.pkl").write_bytes(pickle.dumps(models))
    script = f"""
import pickle
from Orange.data import Table
from tests.contract.learners import answers
print([answers(m, Table("heart_disease")[:40]) for m in pickle.load(open({str(path)!r}, "rb"))])"""
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True)
    assert printed.strip() == str([answers(model, heart[:40]) for model in models])


@for_each({name: make for name, make in EVERY.items() if name != "from outside"})
def test_a_model_from_a_later_release_is_refused(model):
    with pytest.raises(ValueError, match="later release"):
        model.__setstate__(model.__getstate__() | {"format": 99})


@for_each(EVERY)
def test_a_callback_sees_progress_and_can_cancel(make):
    numeric, coded = Table("iris"), synthetic(30_000, 6)
    for data in (numeric, coded):
        shares = []
        make()(data, shares.append)
        assert shares == sorted(shares)
        assert shares[-1] == 1
        assert len({share for share in shares if 0.1 < share < 1}) >= 4, "reports during the fit"

    def cancel_late(share):
        if 0.5 < share < 1:
            raise KeyError("stop")

    with pytest.raises(KeyError, match="stop"):
        make()(coded, cancel_late)


@for_each(LEARNERS | {"Additive": EVERY["Additive"]})
def test_changed_parameters_leave_no_stale_answers(make):
    heart = Table("heart_disease")
    model, name = make()(heart), getattr(make(), "caution_parameter", "s")
    before, value = answers(model, heart[:30]), 0.01 if name == "alpha" else 20
    model.params[name] = value
    assert before != answers(model, heart[:30]) == answers(make(**{name: value})(heart), heart[:30])
    model.params[name] = -1
    with pytest.raises(ValueError, match=f"{name} must be"):
        model(heart)


def test_a_parameter_that_shaped_the_fit_cannot_change_after_it():
    model = TANCLearner(structure="mdl")(TRAIN)
    narrow = model.structure.conditional_table("g")
    model.params["s"] = 20
    assert (model.structure.conditional_table("g")["lower"] < narrow["lower"] / 2).any()
    model.params["structure"] = "naive"
    with pytest.raises(ValueError, match="structure cannot change in a fitted model"):
        model.predict_set(TEST)


@pytest.mark.skipif(sys.platform != "linux", reason="needs a cap on the address space")
def test_limits_refuse_before_allocating():
    script = """
import resource, warnings
import numpy as np
from Orange.data import DiscreteVariable, Domain, Table
from tests.contract.learners import COUNTING as LEARNERS, TANCLearner

def made(n_features, n_values, n_classes):
    values = [str(v) for v in range(max(n_values, n_classes))]
    features = [DiscreteVariable(f"f{j}", values[:n_values]) for j in range(n_features)]
    domain = Domain(features, DiscreteVariable("y", values[:n_classes]))
    return Table.from_numpy(domain, np.zeros((n_classes, n_features)), np.arange(n_classes))

warnings.simplefilter("ignore")
cases = [(make(), made(*size)) for make in LEARNERS.values() for size in
         ((2, 2, 501), (20_001, 2, 2), (3, 100_000, 500))]
cases += [(TANCLearner(), made(5001, 2, 2))]
cases += [(TANCLearner(structure={"f0": "f1"}), made(2, 40_000, 2))]
in_use = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (in_use + 300_000_000,) * 2)
for learner, data in cases:
    try:
        learner(data)
    except ValueError as error:
        print(error)"""
    lines = subprocess.check_output(
        [sys.executable, "-c", script], cwd=ROOT, text=True
    ).splitlines()
    causes = ["501 classes", "20,001 features", "count tables"] * len(COUNTING)
    for line, cause in zip(lines, [*causes, "at most 5,000", "count tables"], strict=True):
        assert cause in line
