"""What every learner makes of a training table."""

import pickle
import warnings

import numpy as np
import pytest
from Orange.data import Domain, Table
from Orange.preprocess import Discretize, EntropyMDL, Normalize, ProjectPCA
from scipy import sparse

from orangecontrib.credal import (
    AdditiveLearner,
    CredalWarning,
    DecisionLearner,
    LNCCLearner,
    NCCLearner,
    NumberParameter,
    mark_non_mar,
    predict_set,
)
from orangecontrib.credal.base.parameters import NamesParameter
from tests.synthetic import synthetic
from tests.tables import awkward_training_tables, changed, table

from .learners import (
    COLUMNS,
    COUNTING,
    EVERY,
    LEARNERS,
    TRAIN,
    WRAPPERS,
    answers,
    for_each,
)

AWKWARD = awkward_training_tables()
NOTICES = {"rows without a class": "no class: 8 rows", "identifier": "identifiers: 'id'"}


def keeping_all(learner, data):
    """The additive learner would set a date or an identifier aside."""
    if isinstance(learner, AdditiveLearner):
        learner.keep = data.domain.attributes
    return learner


@pytest.mark.parametrize("name", AWKWARD)
@for_each(EVERY)
def test_awkward_training_tables(make, name):
    data = AWKWARD[name]
    before = pickle.dumps((data.X, data.Y, data.domain))
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model = keeping_all(make(), data)(data)
    assert [NOTICES.get(name, "") in str(w.message) for w in caught] == [True] * (name in NOTICES)
    rows = data[:12]
    sets = predict_set(model, rows, bounds=True, robustness=len(data.domain) < 100)
    assert sets.sizes.min() >= 1
    assert ((sets.bounds[0] >= 0) & (sets.bounds[0] <= sets.bounds[1] + 1e-9)).all()
    assert model(rows, model.Probs).sum(axis=1) == pytest.approx(1)
    if hasattr(model, "explain"):
        assert set(model.explain(rows[0]).classes) == set(sets.labels()[0])
    assert pickle.dumps((data.X, data.Y, data.domain)) == before


@pytest.mark.parametrize("name", ["three distinct numbers", "time", "infinities", "sparse"])
@for_each(EVERY)
def test_awkward_numbers_are_still_informative(make, name):
    data = AWKWARD[name]
    model = keeping_all(make(), data)(data)
    assert (model(data) == data.Y).mean() > 0.9
    assert np.array([model(row, model.Probs) for row in data]) == pytest.approx(
        model(data, model.Probs)
    )


@for_each(EVERY)
def test_sparse_equals_dense(make):
    data = AWKWARD["sparse"]
    dense = changed(data, X=data.X.toarray())
    assert answers(make()(data), data) == answers(make()(dense), dense)
    coded = changed(TRAIN, X=sparse.csr_matrix(TRAIN.X))
    assert answers(make()(coded), coded) == answers(make()(TRAIN), TRAIN)


@for_each(EVERY)
def test_whole_weights_equal_repeated_rows(make):
    data = synthetic(150, 5, 3, 3, gaps=0.05, link=0.6)
    if make().name not in ("TAN", "LNCC", "Near Best"):
        data = mark_non_mar(data, ["f1", "f2"], training=make is not AdditiveLearner)
    times = np.random.default_rng(0).integers(0, 4, len(data))
    weighted, repeated = changed(data, W=times * 1.0), data[np.repeat(np.arange(150), times)]
    assert answers(make()(weighted), data[:20]) == answers(make()(repeated), data[:20])


@for_each(COUNTING)
def test_the_scale_of_weights_does_not_move_the_cuts(make):
    iris = Table("iris")
    cuts = [
        [v.values for v in make()(changed(iris, W=np.full(150, w))).domain.attributes]
        for w in (1.0, 1 / 150, 1000.0)
    ]
    assert cuts[0] == cuts[1] == cuts[2]


@pytest.mark.parametrize("weight", [-1, np.nan, np.inf])
@for_each(EVERY | WRAPPERS)
def test_bad_weights_are_refused(make, weight):
    with pytest.raises(ValueError, match="finite and not negative, but row 3"):
        make()(changed(TRAIN, W=np.r_[1, 1, weight, np.ones(len(TRAIN) - 3)]))


@for_each(EVERY | WRAPPERS)
def test_tables_that_cannot_be_learned_from(make):
    domain = TRAIN.domain
    for data, cause in (
        (TRAIN[:0], "no rows"),
        (changed(TRAIN, Y=TRAIN.Y * np.nan), "'y' is empty"),
        (changed(TRAIN, W=np.zeros(len(TRAIN))), "weight 0"),
        (Table("housing"), "is numeric"),
        (TRAIN.transform(Domain(domain.attributes)), "no target"),
        (TRAIN.transform(Domain([], domain.variables)), "several targets"),
    ):
        with pytest.raises(ValueError, match=cause):
            make()(data)


@for_each(EVERY)
def test_parameters_out_of_range_are_refused(make):
    for parameter in make().PARAMETERS:
        name, bad = parameter.name, ["no such choice", 3]
        if isinstance(parameter, NamesParameter) or name == "group":
            bad = [3]  # any text may be a column's name
        if isinstance(parameter, NumberParameter):
            least = parameter.least if parameter.excludes_least else parameter.least - 0.01
            bad = [least, parameter.most * 1.01, np.inf, np.nan, "1", True]
            bad += [] if parameter.optional else [None]
        for value in bad:
            with pytest.raises(ValueError, match=f"{name} must (be|list)"):
                make(**{name: value})
            learner = make()
            setattr(learner, name, value)
            with pytest.raises(ValueError, match=f"{name} must (be|list)"):
                learner(TRAIN)


@for_each(COUNTING)
def test_numbers_are_cut_by_mdl_and_gaps_are_not_imputed(make):
    heart = Table("heart_disease")
    model, expected = make()(heart), Discretize(EntropyMDL(), remove_const=False)(heart)
    assert [v.values for v in model.domain.variables] == [
        v.values for v in expected.domain.variables
    ]
    np.testing.assert_array_equal(model.data_to_model_domain(heart).X, expected.X)
    assert model.unused_features == ("rest SBP", "cholesterol")


@pytest.mark.parametrize(
    "preprocessor", [Normalize(), ProjectPCA(n_components=2), Discretize(EntropyMDL())]
)
@for_each(LEARNERS)
def test_a_preprocessor_does_not_replace_discretisation(make, preprocessor):
    iris = Table("iris")
    model = make(preprocessors=[preprocessor])(iris)
    assert all(variable.is_discrete for variable in model.domain.attributes)
    assert (model(iris) == iris.Y).mean() > 0.88
    assert answers(model, iris[::9]) == answers(make()(preprocessor(iris)), iris[::9])
    with pytest.warns(CredalWarning, match="Missing columns.*'sepal length'"):
        predict_set(model, iris.transform(Domain(iris.domain.attributes[1:])))


@pytest.mark.parametrize(
    ("make", "name", "value"),
    [
        (NCCLearner, "s", 0),
        (NCCLearner, "epsilon", 1.1),
        (NCCLearner, "epsilon", -0.1),
        (LNCCLearner, "alpha", 0),
        (LNCCLearner, "alpha", 1.01),
    ],
)
def test_the_declared_ranges_are_those_of_the_definitions(make, name, value):
    with pytest.raises(ValueError, match=f"{name} must be"):
        make(**{name: value})


@for_each(EVERY | WRAPPERS)
def test_classes_that_differ_only_in_case_get_a_warning(make):
    columns = COLUMNS | {"y": ["well", "ill", "WELL", "Ill"]}
    rows = [("high", "no", "well"), ("low", "yes", "ill"), ("high", "no", "WELL")] * 9
    merges = isinstance(make(), AdditiveLearner | DecisionLearner)
    notice = r"merged: 'WELL' as 'well'\. To" if merges else r"different: 'well' and 'WELL'\. If"
    with pytest.warns(CredalWarning, match=notice):
        make()(table(columns, rows))
