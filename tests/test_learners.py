"""What differs between the learners. What they share is in tests/contract."""

import numpy as np
import pytest
from Orange.classification import KNNLearner, NaiveBayesLearner, RandomForestLearner
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table
from Orange.preprocess.impute import AsValue
from scipy import sparse

from orangecontrib.credal import (
    AbstainingLearner,
    CredalWarning,
    LNCCLearner,
    NCCEDMLearner,
    NCCLearner,
    ScorecardLearner,
    TANCLearner,
    TANLearner,
    mark_non_mar,
)
from orangecontrib.credal.data.notices import collect
from tests import oracles
from tests.core.problems import random_problem
from tests.oracles import naive, tree
from tests.synthetic import synthetic
from tests.tables import changed, table


def as_tables(problem):
    columns = {f"f{j}": [f"v{v}" for v in range(n)] for j, n in enumerate(problem["cardinalities"])}
    columns["y"] = [str(c) for c in range(problem["n_classes"])]

    def named(rows, classes):
        pairs = zip(rows, classes, strict=True)
        return [[f"v{v}" if v >= 0 else None for v in row] + [str(c)] for row, c in pairs]

    train = table(columns, named(problem["X"], problem["y"]), problem["weights"])
    test = table(columns, named(problem["test"], [0] * len(problem["test"])))
    train = mark_non_mar(train, [f"f{j}" for j in problem["non_mar_training"]], test=False)
    return train, mark_non_mar(test, [f"f{j}" for j in problem["non_mar_test"]], training=False)


@pytest.mark.parametrize("seed", range(25))
@pytest.mark.unfamiliar_rows
def test_tables_give_the_oracles_sets(seed):
    problem = random_problem(seed, shape="forest", features=(2, 3))
    train, test = as_tables(problem)
    options = {"s": problem["s"], "epsilon": problem["epsilon"], "keep_empty_classes": True}
    arcs = {f"f{i}": f"f{j}" for i, j in enumerate(problem["parents"]) if j >= 0}
    for learner, margins in (
        (NCCLearner(**options), lambda row: naive.margins(problem, row, False)),
        (NCCEDMLearner(**options), lambda row: naive.margins(problem, row, True)),
        (TANCLearner(**options, structure=arcs), lambda row: tree.margins(problem, row)),
    ):
        model = learner(train)
        found = [set(map(int, labels)) for labels in model.predict_set(test).labels()]
        assert found == [oracles.undominated(margins(row)) for row in problem["test"]]
    expected = [tree.precise_probabilities(problem, row) for row in problem["test"]]
    assert model(test, model.Probs) == pytest.approx(np.array(expected))


@pytest.mark.parametrize("make", [NCCLearner, NCCEDMLearner, TANCLearner])
def test_classes_with_no_rows_are_left_out_unless_kept(make):
    zoo = Table("zoo")
    data = zoo[zoo.Y > 0]
    model = make()(data)
    sets = model.predict_set(data)
    assert model.empty_classes == ("amphibian",)
    assert sets.class_var.values == data.domain.class_var.values
    assert not sets.mask[:, 0].any()
    assert not model(data, model.Probs)[:, 0].any()
    assert make(keep_empty_classes=True)(data).predict_set(data).mask[:, 0].any()


def test_tan_names_the_marked_features_with_gaps_that_it_takes_as_mar():
    heart = Table("heart_disease")
    marked = mark_non_mar(heart, ["thal", "age"])
    with pytest.warns(CredalWarning, match="marks of 'thal'. NCC"):
        model = TANLearner()(marked)
    with pytest.warns(CredalWarning, match="marks of 'thal'. NCC"):
        assert model(marked, model.Probs) == pytest.approx(TANLearner()(heart)(heart, model.Probs))


def test_precise_counterparts_agree():
    data = synthetic(3000, 6, gaps=0.1, link=0.5)
    ncc, lncc, tanc, tan = (
        make()(data)(data, 1) for make in (NCCLearner, LNCCLearner, TANCLearner, TANLearner)
    )
    assert lncc == pytest.approx(ncc)
    assert tan == pytest.approx(tanc)
    assert tan != pytest.approx(ncc)


@pytest.mark.parametrize(
    ("make", "name"), [(NCCLearner, "s"), (TANCLearner, "s"), (LNCCLearner, "alpha")]
)
def test_with_caution_equals_fitting_again(make, name):
    data = Table("heart_disease")
    model = make()(data)
    before, refitted = model.predict_set(data).mask, make(**{name: 0.2})(data)
    assert np.array_equal(
        model.with_caution(0.2).predict_set(data).mask, refitted.predict_set(data).mask
    )
    assert not np.array_equal(before, refitted.predict_set(data).mask)
    assert np.array_equal(model.predict_set(data).mask, before)
    assert make().with_caution(0.2).params == refitted.params
    determinate = refitted.robustness(data) > refitted.robustness_threshold
    assert np.array_equal(determinate, refitted.predict_set(data).determinate)


@pytest.mark.parametrize("learner", [NaiveBayesLearner(), RandomForestLearner(random_state=0)])
def test_an_abstaining_learner_decides_where_the_probability_is_high(learner):
    data = Table("iris")
    probabilities = learner(data)(data, 1)
    sets = AbstainingLearner(learner, 0.85)(data).predict_set(data)
    assert np.array_equal(sets.determinate, probabilities.max(axis=1) >= 0.85)
    assert ((probabilities * sets.mask).sum(axis=1) >= 0.85).all()
    assert not sets.determinate.all()


def test_a_probability_that_just_reaches_the_threshold_decides():
    zoo = Table("zoo")
    chances = KNNLearner(10)(zoo[::2])(zoo[1::2], 1)
    for tenths in range(1, 11):
        sets = AbstainingLearner(KNNLearner(10), tenths / 10)(zoo[::2]).predict_set(zoo[1::2])
        votes = np.sort((chances * 10).round(), axis=1)[:, ::-1].cumsum(axis=1)
        assert np.array_equal(sets.sizes, 1 + (votes < tenths).sum(axis=1))


def with_gaps_in_x(n_rows, risk_if_blank, seed=0, risk=0.15):
    rng = np.random.default_rng(seed)
    X, is_blank = rng.normal(size=(n_rows, 2)), rng.random(n_rows) < 0.2
    X[is_blank, 0] = np.nan
    domain = Domain([*map(ContinuousVariable, "xz")], DiscreteVariable("y", ["well", "ill"]))
    return Table.from_numpy(
        domain, X, 1.0 * (rng.random(n_rows) < np.where(is_blank, risk_if_blank, risk))
    )


@pytest.mark.parametrize(
    "kind", [ScorecardLearner, NCCLearner, TANCLearner, LNCCLearner], ids=lambda kind: kind.name
)
@pytest.mark.unfamiliar_rows
def test_telling_gaps_get_a_warning_whose_cure_works(kind):
    data, test = with_gaps_in_x(1000, 0.85), with_gaps_in_x(300, 0.85, seed=1)
    for rows in (data, changed(data, X=sparse.csr_matrix(data.X))):
        with pytest.warns(CredalWarning, match="A gap in 'x' says much.*'As a distinct value'"):
            kind()(rows)
    x, z = data.domain.attributes
    cured = kind()(data.transform(Domain([*AsValue()(data, x), z], data.domain.class_var)))
    assert set(cured.predict_set(test).texts()[np.isnan(test.X[:, 0])]) == {"ill"}


def test_gaps_that_say_little_or_are_marked_get_no_warning():
    with collect() as notices:
        for seed in range(30):
            NCCLearner()(with_gaps_in_x(40, 0.5, seed, risk=0.5))
        NCCLearner()(with_gaps_in_x(20_000, 0.2))
        NCCLearner()(mark_non_mar(with_gaps_in_x(1000, 0.85), "x"))
    assert notices == []
