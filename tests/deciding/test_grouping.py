"""Groups, copies and time: in a rule's folds and holdout, and in `evaluate`."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from Orange.classification import KNNLearner, LogisticRegressionLearner
from Orange.data import (
    ContinuousVariable,
    DiscreteVariable,
    Domain,
    StringVariable,
    Table,
    TimeVariable,
)
from Orange.evaluation import CrossValidation, CrossValidationFeature, LeaveOneOut, ShuffleSplit
from Orange.preprocess import Discretize, SelectBestFeatures
from Orange.preprocess.discretize import Binning, EntropyMDL, EqualFreq, EqualWidth
from Orange.preprocess.score import ANOVA
from Orange.projection import LDA, PCA
from scipy import sparse
from scipy.stats import beta

from orangecontrib.credal import (
    Coverage,
    CredalWarning,
    DecisionLearner,
    ErrorLimit,
    MissLimit,
    NCCLearner,
    RepeatedCrossValidation,
    caution_curve,
    evaluate,
    mark_non_mar,
)
from orangecontrib.credal.data.grouping import grouping_of
from tests.core.problems import seeds
from tests.odd_learners import Spying
from tests.oracles import decisions as oracle
from tests.shared import SHARED, needs_shared
from tests.synthetic import synthetic
from tests.tables import changed

pytestmark = pytest.mark.filterwarnings("ignore:The aim")
HEART, TARGET = Table("heart_disease"), DiscreteVariable("y", ["well", "ill"])
THREE = CrossValidation(k=3)


def visits(n_patients=120, seed=0, signal=0.0):
    """Each patient has a class, and looks alike in each of 1 to 8 visits. `day` is a feature."""
    rng = np.random.default_rng(seed)
    patient = rng.permutation(np.repeat(np.arange(n_patients), rng.integers(1, 9, n_patients)))
    y = 1.0 * (rng.random(n_patients) < 0.5)
    looks = rng.normal(size=(n_patients, 4)) + signal * y[:, None]
    X = looks[patient] + rng.normal(0, 0.01, (len(patient), 4))
    day = rng.integers(30, size=n_patients)[patient] + rng.integers(3, size=len(patient))
    features = [*map(ContinuousVariable, "abcd"), ContinuousVariable("day")]
    domain = Domain(features, TARGET, [ContinuousVariable("patient")])
    return Table.from_numpy(domain, np.column_stack([X, day]), y[patient], patient[:, None] * 1.0)


def with_meta(data, variable, cells):
    domain = Domain(data.domain.attributes, data.domain.class_var, [variable])
    return Table.from_numpy(domain, data.X, data.Y, np.array(cells, dtype=object)[:, None])


VISITS = visits()
PATIENT, DAY = (VISITS.get_column(name).astype(int) for name in ("patient", "day"))


def seen_rows(spy, data):
    return [np.isin(data.ids, list(ids)) for ids in spy.seen]


@pytest.mark.parametrize(
    ("variable", "cell"),
    [
        (ContinuousVariable("who"), float),
        (TimeVariable("who"), lambda p: 86400.0 * p),
        (DiscreteVariable("who", [f"P{p}" for p in range(120)]), float),
        (StringVariable("who"), lambda p: f"P{p}"),
    ],
    ids=["number", "date", "category", "text"],
)
def test_no_split_parts_a_group(variable, cell):
    cells = list(map(cell, PATIENT))
    if variable.is_string:
        cells[::3] = [f" {name.lower()}" for name in cells[::3]]
    data = with_meta(VISITS, variable, cells)
    model = DecisionLearner(spy := Spying(), holdout=0.25, group="who")(data)
    assert len(spy.seen) == 6
    for is_seen in seen_rows(spy, data):
        assert not set(PATIENT[is_seen]) & set(PATIENT[~is_seen])
    assert model.assessment.rows == 30
    assert "30 held-out rows, one of each 'who'," in str(model.assessment)


@pytest.mark.parametrize(
    ("variable", "cell"),
    [
        (ContinuousVariable("when"), float),
        (StringVariable("when"), lambda d: str(np.datetime64("2024-01-20") + d)),
        (
            DiscreteVariable("when", sorted(map(str, range(32)))),
            lambda d: sorted(map(str, range(32))).index(str(d)),
        ),
    ],
    ids=["number", "ISO date", "numbers as categories"],
)
def test_by_time_only_later_rows_are_tested(variable, cell):
    data = with_meta(VISITS, variable, list(map(cell, DAY)))
    model = DecisionLearner(spy := Spying(), holdout=0.25, time="when")(data)
    seen = seen_rows(spy, data)
    assert all(DAY[is_seen].max() < DAY[~is_seen].min() for is_seen in seen)
    assert np.mean(seen, axis=1) == pytest.approx(np.arange(1, 7) / 8, abs=0.04)
    assert not model.assessment.guaranteed
    assert "held on the latest rows by 'when'" in str(model.assessment)
    assert "guarantee" not in str(model.assessment)


@pytest.mark.parametrize("is_sparse", [False, True])
def test_with_both_a_group_goes_by_its_first_row_and_neither_is_a_feature(is_sparse):
    domain = Domain([*VISITS.domain.attributes, *VISITS.domain.metas], TARGET)
    data = VISITS.transform(domain).to_sparse() if is_sparse else VISITS.transform(domain)
    model = DecisionLearner(spy := Spying(), holdout=0.25, group="patient", time="day")(data)
    first = np.array([DAY[p == PATIENT].min() for p in PATIENT])
    assert all(first[x].max() < first[~x].min() for x in seen_rows(spy, data))
    assert [v.name for v in model.base.original_domain.attributes] == list("abcd")
    bare = VISITS.transform(Domain(VISITS.domain.attributes[:4]))
    assert np.array_equal(pickle.loads(pickle.dumps(model))(bare, 1), model(data, 1))
    assert data.domain is domain or is_sparse


def test_a_bound_counts_no_more_rows_than_there_are_groups():
    data = visits(20, signal=5)
    assert DecisionLearner(NCCLearner(), ErrorLimit(0.1), group=False)(data).assessment.met
    model = DecisionLearner(NCCLearner(), group="patient")(data)
    assert model.assessment.decided > 60
    assert model.assessment.error_upper >= beta.ppf(0.9, 1, 20)
    assert model.tradeoff()["error_upper"].min() >= beta.ppf(0.9, 1, 20)
    for rule in (ErrorLimit(0.1), MissLimit(0.1), Coverage(0.96)):
        assert not model.with_rule(rule).assessment.met
    for counts in (
        evaluate(data, [NCCLearner()], THREE, group="patient").decided_counts(),
        caution_curve(data, [NCCLearner()], THREE, group="patient", values={"s": [1]}).points,
    ):
        assert counts["single_accuracy_lower"].item() <= beta.ppf(0.025, 20, 1)


@pytest.mark.parametrize("keeps_ids", [True, False], ids=["sampled", "saved and read"])
def test_noise_with_every_row_four_times_gets_no_promise(keeps_ids):
    rng = np.random.default_rng(0)
    domain = Domain([ContinuousVariable(f"x{j}") for j in range(8)], TARGET)
    data = Table.from_numpy(domain, rng.normal(size=(200, 8)), np.arange(200) % 2)
    data = data[rng.permutation(800) % 200]
    data = data if keeps_ids else Table.from_numpy(domain, data.X, data.Y)
    for holdout in (None, 0.3):
        found = DecisionLearner(KNNLearner(1), ErrorLimit(0.1), holdout)(data).assessment
        assert (found.met, found.guaranteed, found.copies) == (False, False, 600)
        assert "600 rows are copies of others" in str(found)
    with pytest.warns(CredalWarning, match="600 of the rows are copies.* stays in one fold"):
        results = evaluate(data, [KNNLearner(1)], THREE)
    assert results.scores()["u65"].item() < 0.6
    lower, upper = results.decided_counts().filter(like="single_accuracy").iloc[0]
    assert upper - lower > 0.13, "the interval is that of 200 rows"
    with pytest.warns(CredalWarning, match="600 of the rows are copies.* too good"):
        assert evaluate(data, [KNNLearner(1)], THREE, group=False).scores()["u65"].item() > 0.9
    numbered = with_meta(data, ContinuousVariable("row"), np.arange(800))
    assert evaluate(numbered, [KNNLearner(1)], THREE, group="row").scores()["u65"].item() < 0.6


def test_rows_that_are_equal_by_chance_are_no_copies():
    titanic = Table("titanic")
    found = DecisionLearner(NCCLearner(), holdout=0.3)(titanic).assessment
    assert (found.copies, found.rows, found.guaranteed) == (0, 660, True)
    assert not evaluate(titanic, [NCCLearner()], THREE).errors


def test_nor_are_the_common_rows_of_features_that_go_together():
    data = synthetic(2000, 12, 3, 3, link=0.9)
    assert len(np.unique(np.column_stack([data.X, data.Y]), axis=0)) < 1000
    assert DecisionLearner(NCCLearner())(data).assessment.copies < 100


def test_an_oversampled_rare_class_is_not_hidden_by_the_average():
    rows = np.append(np.flatnonzero(HEART.Y == 0), np.flatnonzero(HEART.Y == 1)[:8].repeat(2))
    with pytest.warns(CredalWarning, match="8 of the rows are copies"):
        evaluate(HEART[rows], [NCCLearner()], THREE)


@given(seeds)
def test_copies_are_those_of_the_definition(seed):
    rng = np.random.default_rng(seed)
    n_columns = rng.choice([0, 4, 12, 12, 12])
    X = rng.choice([0.0, -0.0, 1, 2.5, np.nan], (6, n_columns))[rng.integers(6, size=40)]
    X = np.where(rng.random(X.shape) < 0.04, rng.choice([0.0, 7], X.shape), X)
    domain = Domain([ContinuousVariable(f"x{j}") for j in range(n_columns)], TARGET)
    data = Table.from_numpy(domain, X, rng.random(40) < 0.2)[rng.integers(40, size=45)]
    expected = oracle.copy_groups(np.column_stack([data.X, data.Y]).tolist(), data.ids.tolist())
    for table in (data, changed(data, X=sparse.csr_matrix(data.X))):
        assert grouping_of(table, None, None).splitter.groups.tolist() == expected


def test_an_identifier_that_repeats_is_the_group():
    names = with_meta(VISITS, StringVariable("who"), [f"P{p}" for p in PATIENT])
    for data, name in ((VISITS, "patient"), (names, "who")):
        for run in (
            lambda x, **group: DecisionLearner(NCCLearner(), holdout=0.3, **group)(x).assessment,
            lambda x, **group: (
                evaluate(x, [NCCLearner()], THREE, **group).decided_counts().to_csv()
            ),
        ):
            with pytest.warns(CredalWarning, match=f"'{name}' looks like a case's id.*group=False"):
                assert run(data) == run(data, group=name) != run(data, group=False)
    unique = with_meta(VISITS, ContinuousVariable("id"), np.arange(len(VISITS)))
    for data in (
        unique,
        unique[np.arange(2 * len(unique)) // 2],
        with_meta(VISITS, ContinuousVariable("age"), PATIENT % 60),
        with_meta(VISITS, StringVariable("ward"), (PATIENT % 6).astype(str)),
    ):
        assert DecisionLearner(NCCLearner(), holdout=0.3)(data).assessment.guaranteed


@pytest.mark.parametrize(
    "sampling",
    [
        THREE,
        RepeatedCrossValidation(3, 2, stratified=False),
        ShuffleSplit(n_resamples=2),
        LeaveOneOut(),
    ],
    ids=lambda sampling: type(sampling).__name__,
)
def test_evaluate_keeps_groups_whole(sampling):
    data = visits(12)
    patient = data.get_column("patient")
    results = evaluate(data, [spy := Spying()], sampling, group="patient")
    assert len(spy.seen) == len(results.fold_scores()) > 1
    for is_seen in seen_rows(spy, data):
        assert set() < set(patient[~is_seen]) == set(patient) - set(patient[is_seen])


@pytest.mark.parametrize("run", [evaluate, caution_curve])
def test_a_rule_inherits_the_group_and_the_time(run):
    learner = DecisionLearner(spy := Spying(), holdout=0.3, folds=2)
    run(VISITS, [learner], THREE, group="patient", time="day")
    first = np.array([DAY[p == PATIENT].min() for p in PATIENT])
    assert len(spy.seen) == 9
    assert all(first[x].max() < first[~x].min() for x in seen_rows(spy, VISITS))
    assert learner.group is None


def test_groups_take_away_the_score_that_came_from_knowing_the_patient():
    plain = evaluate(VISITS, [KNNLearner(1)], THREE, group=False)
    grouped = evaluate(VISITS, [KNNLearner(1)], THREE, group="patient")
    assert grouped.scores()["u65"].item() < 0.6 < 0.75 < plain.scores()["u65"].item()


def test_folds_that_cannot_respect_a_group_say_so():
    ward = DiscreteVariable("ward", "AB")
    data = VISITS.add_column(ward, np.arange(len(VISITS)) % 2, to_metas=True)
    for options, notice in (
        ({"sampling": CrossValidationFeature(feature=ward)}, "split some groups of 'patient'"),
        ({"test_data": data[:1]}, "shares 1 value of 'patient'"),
    ):
        with pytest.warns(CredalWarning, match=notice):
            evaluate(data, [NCCLearner()], group="patient", **options)
    with pytest.warns(CredalWarning, match="has 'day' as its time, but these folds do not"):
        evaluate(data, [DecisionLearner(NCCLearner(), time="day")], THREE, group="patient")


def odd(variable, cells):
    return with_meta(VISITS, variable, np.resize(np.array(cells, dtype=object), len(VISITS)))


@pytest.mark.parametrize(
    ("data", "columns", "cause"),
    [
        (VISITS, {"group": "id"}, "no column 'id' to use as the group. Choose one of 'patient'"),
        (VISITS, {"time": "y"}, "'y' is the target"),
        (VISITS, {"group": 3}, "group must be the name of a column"),
        (odd(StringVariable("x"), ["a", ""]), {"group": "x"}, r"'x' is empty in \d+ rows"),
        (odd(TimeVariable("x"), [1, np.nan]), {"time": "x"}, "their time is not known"),
        (odd(StringVariable("x"), ["a", "b"]), {"group": "x"}, "'x' has only 2 groups"),
        (odd(StringVariable("x"), ["01/02/2024"]), {"time": "x"}, "'01/02/2024' is neither"),
        (odd(TimeVariable("x"), [5]), {"time": "x"}, "too few different times"),
        (odd(ContinuousVariable("x"), [1]), {"group": "x", "time": "day"}, "start at the same"),
    ],
)
@pytest.mark.parametrize("is_rule", [True, False], ids=["rule", "evaluate"])
def test_bad_columns_name_their_cause(data, columns, cause, is_rule):
    def run():
        if is_rule:
            return DecisionLearner(NCCLearner(), **columns)(data)
        return evaluate(data, [NCCLearner()], THREE, **columns)

    with pytest.raises(ValueError, match=cause):
        run()


@needs_shared
@pytest.mark.filterwarnings("ignore:A gap in")
@pytest.mark.parametrize("parity", [0, 1])
@pytest.mark.unfamiliar_rows
def test_on_pbcseq_only_what_holds_for_new_patients_is_promised(parity):
    data = Table(str(SHARED / "data" / "pbcseq.tab"))
    is_seen = data.get_column("id") % 2 == parity
    seen, new = data[is_seen], data[~is_seen]
    assert not DecisionLearner(None, ErrorLimit(0.1), 0.3, group="id")(seen).assessment.met
    sets = DecisionLearner(None, ErrorLimit(0.3), group="id")(seen).predict_set(new)
    assert sets.determinate.mean() > 0.2
    assert sets.holds_true_class(new)[sets.determinate].mean() > 0.7


@pytest.mark.parametrize(
    ("prepare", "is_supervised"),
    [
        (Discretize(EntropyMDL()), True),
        (lambda data: mark_non_mar(Discretize(EntropyMDL())(data)), True),
        (lambda data: LDA()(data)(data), True),
        (lambda data: PCA(3)(data)(data), False),
        *((Discretize(method), False) for method in (EqualFreq(), EqualWidth(), Binning())),
    ],
)
def test_a_recipe_that_saw_the_classes_withdraws_the_guarantee(prepare, is_supervised):
    iris = Table("iris")
    found = DecisionLearner(NCCLearner(), holdout=0.4)(prepare(iris)).assessment
    assert found.guaranteed != is_supervised
    assert ("had seen the classes" in str(found)) == is_supervised
    assert "Preprocessor input" in str(found)
    assert DecisionLearner(NCCLearner([prepare]), holdout=0.4)(iris).assessment.guaranteed


def test_choosing_features_inside_the_learner_promises_nothing_on_noise():
    rng = np.random.default_rng(0)
    domain = Domain([ContinuousVariable(f"x{j}") for j in range(1000)], TARGET)
    noise = Table.from_numpy(domain, rng.normal(size=(150, 1000)), np.arange(150) % 2)
    best = SelectBestFeatures(ANOVA(), k=40)
    upstream = DecisionLearner(LogisticRegressionLearner(), ErrorLimit(0.25), 0.4, folds=2)
    assert "no feature was chosen or tuned on these rows" in str(upstream(best(noise)).assessment)
    upstream.base = LogisticRegressionLearner(preprocessors=[best])
    assert not upstream(noise).assessment.met


def test_a_class_that_only_the_earliest_rows_have_is_named_as_untested():
    iris = Table("iris")
    data = with_meta(
        iris[40:], ContinuousVariable("day"), np.append(np.zeros(10), np.arange(100) % 50)
    )
    found = DecisionLearner(NCCLearner(), time="day")(data).assessment
    assert "Iris-setosa" not in found.by_class.index
    assert "No row of 'Iris-setosa' was tested" in str(found)
