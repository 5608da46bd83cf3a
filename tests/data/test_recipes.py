"""Models trained on computed columns. Orange's own conversion of the clean table is the truth."""

import numpy as np
import pytest
from Orange.classification import LogisticRegressionLearner, SimpleTreeLearner, TreeLearner
from Orange.clustering import KMeans
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table
from Orange.preprocess import (
    Continuize,
    Discretize,
    EntropyMDL,
    EqualFreq,
    Impute,
    Normalize,
    ProjectPCA,
    impute,
)
from Orange.projection import LDA, PCA
from Orange.regression import MeanLearner

from orangecontrib.credal import IncompatibleDataError, NCCLearner, evaluate, predict_set
from orangecontrib.credal.data.matching import aligned
from orangecontrib.credal.data.notices import collect
from tests.tables import changed, table

from .editing import (
    HEART,
    IRIS,
    ZOO,
    answers,
    formula,
    from_file,
    loaded,
    relabelled,
    replaced,
    said,
    unlinked,
    with_features,
    without,
)

PROJECTIONS = {"PCA": PCA(n_components=2), "LDA": LDA(n_components=2)}


@pytest.fixture(params=PROJECTIONS.values(), ids=PROJECTIONS)
def project(request):
    return lambda data: request.param(data)(data)


def test_a_projection_is_known_after_saving(learner, fit, project):
    train = project(IRIS)
    model, expected = fit(train), answers(learner(train), train)
    assert predict_set(model, train).holds_true_class(train).mean() > 0.8
    for data in (train, loaded(train), IRIS):
        assert answers(model, data) == expected
    assert answers(model, project(IRIS)) == expected  # the same numbers, fitted again


def test_another_projection_is_refused_or_computed_again(fit, project):
    model, other = fit(project(IRIS)), project(IRIS[::2]).domain
    with pytest.raises(IncompatibleDataError, match=r"computed differently.*Apply Domain"):
        predict_set(model, IRIS.transform(other))
    both = with_features(IRIS, IRIS.domain.attributes + other.attributes)
    assert answers(model, both) == answers(model, IRIS)


def test_a_projection_saved_as_text_is_read_with_a_notice(fit, project, tmp_path):
    model = fit(train := project(IRIS))
    (labels, _), notices = said(model, from_file(train, tmp_path))
    assert labels == answers(model, train)[0]
    assert "nothing shows that they were computed as in training" in notices


def test_a_projection_needs_all_its_sources(fit, project):
    model = fit(project(IRIS))
    with pytest.raises(IncompatibleDataError, match=r"Missing.*'petal length'.*'petal width'"):
        predict_set(model, without(IRIS, "petal length", "petal width"))
    with pytest.raises(IncompatibleDataError, match="no column in common"):
        predict_set(model, ZOO)
    with pytest.raises(IncompatibleDataError, match="computed differently"):
        predict_set(model, Normalize()(IRIS))


def test_a_projection_with_no_source_is_a_gap_beside_other_features(fit):
    components = PCA(n_components=2)(IRIS).domain.attributes
    model = fit(train := with_features(IRIS, [*components, "sepal width"]))
    result, notices = said(model, without(IRIS, "petal length"))
    assert result == answers(model, changed(train, X=train.X * [np.nan, np.nan, 1]))
    assert "Missing columns count as gaps: 'petal length' (150 rows)" in notices
    assert "'PC1', 'PC2' cannot be computed" in notices


def test_a_learners_own_projection_invents_nothing():
    model = NCCLearner(preprocessors=[ProjectPCA(n_components=2)])(IRIS)
    (labels, _), notices = said(model, without(IRIS, "petal length"))
    assert {len(names) for names in labels} == {3}
    assert "'petal length'" in notices


def test_evaluate_follows_the_same_plan(learner, project):
    train = project(IRIS)
    expected = evaluate(train, [learner], test_data=train).scores()
    for test in (IRIS, loaded(train)):
        assert evaluate(train, [learner], test_data=test).scores().equals(expected)
    with pytest.raises(IncompatibleDataError, match="'petal width'"):
        evaluate(train, [learner], test_data=without(IRIS, "petal width"))


def with_formula(data):
    return with_features(data, [formula(data, "is female", 'gender == "female"'), "thal"])


def test_a_formula_sees_the_training_spelling(fit):
    model = fit(train := with_formula(HEART))
    test = unlinked(relabelled(HEART, "gender", {"female": "Female"}))
    result, notices = said(model, test)
    assert result == answers(model, train)
    assert "'Female' as 'female' in 'gender'" in notices
    # The same formula on that table gives zeros, and Orange takes it for the same column.
    wrong = with_features(test, [*with_formula(test).domain.attributes, "gender"])
    assert said(model, wrong)[0] == result
    assert "computed differently" in said(model, without(wrong, "gender"))[1]


@pytest.mark.parametrize(
    ("test", "cause"),
    [
        (without(HEART, "gender"), "Missing columns"),
        (unlinked(relabelled(HEART, "gender", {"female": "F", "male": "M"})), "'F', 'M' in"),
    ],
)
def test_a_formula_does_not_run_without_its_source(fit, test, cause):
    model = fit(train := with_formula(HEART))
    result, notices = said(model, test)
    assert result == answers(
        model, changed(train, X=train.X * [np.nan, 1]), has_unfamiliar_rows=True
    )
    assert cause in notices


def imputed_by_model(data, classifier):
    methods = {True: impute.Model(classifier), False: impute.Model(MeanLearner())}
    return with_features(data, [methods[v.is_discrete](data, v) for v in data.domain.attributes])


FEW = with_features(HEART, ["age", "chest pain", "major vessels colored", "thal"])


@pytest.mark.parametrize("imputer", [TreeLearner(), SimpleTreeLearner()], ids=["tree", "simple"])
def test_a_table_imputed_by_a_model(learner, fit, imputer):
    train = imputed_by_model(FEW, imputer)
    model, expected = fit(train), answers(learner(train), train)
    assert answers(model, train) == answers(model, HEART) == expected


def test_an_imputer_without_its_other_sources_leaves_gaps():
    domain = imputed_by_model(FEW, TreeLearner()).domain
    with collect() as notices:
        X = aligned(without(FEW, "age"), domain, domain.attributes).X
    np.testing.assert_array_equal(X, FEW.X * [np.nan, 1, 1, 1])
    assert ["Missing columns count as gaps: 'age'" in notice for notice in notices] == [True]


def test_a_table_imputed_on_its_own_is_read_with_a_notice(fit):
    test = Impute()(HEART[60:200])
    for model in (fit(HEART), fit(Impute()(HEART))):
        result, notices = said(model, test)
        assert result == answers(model, unlinked(test))
        assert "imputed in this table" in notices


def reversed_values(data):
    """The same table, from a file that declares each feature's values in the opposite order."""
    features = [
        DiscreteVariable(v.name, v.values[::-1]) if v.is_discrete else v
        for v in data.domain.attributes
    ]
    return unlinked(with_features(data, features))


def clustered(data):
    clusters = KMeans(n_clusters=3, random_state=0).get_model(data)
    return with_features(data, [DiscreteVariable("k", "abc", compute_value=clusters), "thal"])


PREPROCESSORS = {
    "indicators": Continuize(),
    "ordinal": Continuize(multinomial_treatment=Continuize.AsOrdinal),
    "normalised": Normalize(),
    "imputed": Impute(),
    "gaps as values": lambda data: replaced(data, "thal", impute.AsValue()(data, "thal")),
    "MDL": Discretize(EntropyMDL()),
    "PCA": ProjectPCA(n_components=3),
    "k-means": clustered,
    "three steps": lambda data: Discretize(EqualFreq(3))(ProjectPCA(3)(Normalize()(data))),
}


@pytest.mark.parametrize("preprocess", PREPROCESSORS.values(), ids=PREPROCESSORS)
def test_every_recipe_gives_oranges_numbers(preprocess):
    train = preprocess(HEART)
    for domain in (train.domain, loaded(train.domain)):
        for data in (HEART, reversed_values(HEART), train, loaded(train)):
            X = aligned(data, domain, domain.attributes).X
            np.testing.assert_allclose(X, train.X, atol=1e-9)
        assert aligned(HEART[:0], domain, domain.attributes).X.shape == (0, train.X.shape[1])
        with pytest.raises(IncompatibleDataError):
            aligned(ZOO, domain, domain.attributes)


def test_continuize_on_values_in_another_order(fit):
    data, other = (with_features(d, ["gender", "thal"]) for d in (HEART, reversed_values(HEART)))
    model = fit(Continuize()(data))
    assert answers(model, Continuize()(other)) == answers(model, data)
    ordinal = PREPROCESSORS["ordinal"]
    for train in (ordinal(data), data):
        with pytest.raises(IncompatibleDataError, match="computed differently"):
            predict_set(fit(train), ordinal(other))


@pytest.mark.parametrize("kind", [Normalize.NormalizeBySD, Normalize.NormalizeBySpan])
@pytest.mark.parametrize("data", [IRIS, HEART], ids=["iris", "heart"])
def test_a_normalised_table_from_a_file_is_not_normalised_again_silently(kind, data):
    model = NCCLearner()(train := Normalize(norm_type=kind)(data))
    assert "look normalised already" in said(model, unlinked(train))[1]
    assert answers(model, data[:50]) == answers(model, train[:50])


def test_the_models_own_intervals_are_read_from_a_file():
    model = NCCLearner()(IRIS)
    result, notices = said(model, unlinked(IRIS.transform(model.domain)))
    assert (result, "Matched by value names" in notices) == (answers(model, IRIS), True)


def test_an_ordinary_model_reads_a_table_in_its_own_domain():
    fresh = LogisticRegressionLearner()(HEART)
    for model in (fresh, loaded(fresh)):
        assert answers(model, HEART.transform(fresh.domain)) == answers(fresh, HEART)


class Doubled:
    """A recipe that does not show its source, and makes numbers up without it."""

    def __call__(self, data):
        return 2 * data.get_column("x") if "x" in data.domain else np.zeros(len(data))

    def __eq__(self, other):
        return type(other) is Doubled

    def __hash__(self):
        return 0


def test_a_recipe_that_hides_its_sources_must_show_that_it_read_the_table(fit):
    data = table({"x": None, "y": ["a", "b"]}, [(1, "a"), (5, "b")] * 9)
    model = fit(with_features(data, [ContinuousVariable("z", compute_value=Doubled())]))
    assert answers(model, data[:2])[0] == [["a"], ["b"]]
    assert answers(model, data[1:2])[0] == [["b"]]
    for foreign in (IRIS, Table.from_numpy(Domain([]), np.empty((3, 0)))):
        with pytest.raises(IncompatibleDataError):
            predict_set(model, foreign)
