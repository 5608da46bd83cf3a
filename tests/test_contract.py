"""What every learner promises, whatever the table."""

import pickle
import subprocess
import sys
import warnings
from functools import partial

import numpy as np
import pytest
from Orange.data import Domain, StringVariable, Table
from Orange.evaluation import CA, CrossValidation
from Orange.preprocess import Discretize, EntropyMDL, EqualFreq, Normalize, ProjectPCA
from scipy import sparse

from orangecontrib.credal import (
    CredalWarning,
    IncompatibleDataError,
    LNCCLearner,
    NCCEDMLearner,
    NCCLearner,
    TANCLearner,
    TANLearner,
    mark_non_mar,
    predict_set,
)
from tests.benchmarks.datasets import synthetic
from tests.shared import ROOT
from tests.tables import awkward_training_tables, changed, table

LEARNERS = {
    "NCC": NCCLearner,
    "NCC-EDM": NCCEDMLearner,
    "TANC": TANCLearner,
    "TANC with a tree": partial(TANCLearner, structure="chow-liu"),
    "TANC*": partial(TANCLearner, structure="mdl", prior="local"),
    "TAN": partial(TANLearner, structure="mdl"),
    "LNCC": LNCCLearner,
}
COLUMNS = {"f": ["high", "low"], "g": ["no", "yes"], "y": ["a", "b"]}
TRAIN = table(
    COLUMNS,
    [("high", "no", "a")] * 12 + [("high", "yes", "a")] * 4 + [("low", "no", "a")]
    + [("low", "yes", "b")] * 9 + [("low", "no", "b")] * 5 + [("high", "yes", "b")],
)  # fmt: skip
ROWS = [("high", "no", "a"), ("low", "yes", "b"), ("low", "no", "b"), ("high", "yes", "a")]
TEST = table(COLUMNS, ROWS)


@pytest.fixture(params=LEARNERS.values(), ids=LEARNERS)
def make(request):
    return request.param


@pytest.fixture
def model(make):
    return make()(TRAIN)


def answers(model, data):
    """Everything that a model says, by class name."""
    sets = predict_set(model, data, bounds=True, robustness=True)
    names = sets.class_var.values
    said = {
        name: [part[:, c].round(9).tolist() for part in (sets.mask * 1, *sets.bounds)]
        for c, name in enumerate(names)
        if sets.bounds[1][:, c].any()
    }
    return said, None if sets.robustness is None else sets.robustness.round(5).tolist()


def with_gaps(column):
    return table(COLUMNS, [(*row[:column], None, *row[column + 1 :]) for row in ROWS])


def test_clear_rows_are_decided(model):
    assert predict_set(model, TEST).labels()[:2] == [("a",), ("b",)]
    assert model(TEST).tolist()[:2] == [0, 1]
    assert model(TEST[1]) == 1
    assert model(TEST.X, model.Probs) == pytest.approx(model(TEST, model.Probs))


def test_order_of_columns_values_and_classes_does_not_matter(model):
    columns = {"extra": None, "g": ["yes", "no"], "f": ["low", "high"], "y": ["b", "a"]}
    shuffled = table(columns, [(1.5, g, f, y) for f, g, y in ROWS])
    assert answers(model, shuffled) == answers(model, TEST)
    assert predict_set(model, shuffled).class_var.values == ("b", "a")
    assert model(shuffled, model.Probs) == pytest.approx(model(TEST, model.Probs)[:, ::-1])


@pytest.mark.parametrize("target", [{}, {"y": []}, {"y": None}, {"y": ["a", "b"]}])
def test_no_class_or_an_empty_class_column(model, target):
    columns = {"f": COLUMNS["f"], "g": COLUMNS["g"], **target}
    data = table(columns, [(f, g, None)[: len(columns)] for f, g, _ in ROWS])
    assert answers(model, data) == answers(model, TEST)
    assert model(data).tolist() == model(TEST).tolist()


def test_a_class_that_the_test_table_lacks_is_never_dropped_from_a_set(model):
    data = table(COLUMNS | {"y": ["a"]}, [(f, g, "a") for f, g, _ in ROWS])
    assert answers(model, data) == answers(model, TEST)
    with pytest.warns(CredalWarning, match="does not declare the classes 'b'"):
        assert model(data, model.Probs).shape == (4, 1)


def test_no_rows_and_a_row_of_gaps(model):
    sets = predict_set(model, TEST[:0], bounds=True, robustness=True)
    assert (sets.mask.shape, sets.labels(), len(sets.to_table(TEST[:0]))) == ((0, 2), [], 0)
    assert model(TEST[:0]).shape == (0,)
    gaps = table(COLUMNS, [(None, None, None)])
    assert model(gaps, model.Probs)[0] == pytest.approx(np.array([17.5, 15.5]) / 33)
    assert "a" in predict_set(model, gaps).labels()[0]


def test_low_stays_low_and_an_undeclared_value_is_a_named_gap(model):
    data = table(COLUMNS | {"f": ["low", "mid"]}, [("low", "no", "b"), *[("mid", "no", "a")] * 2])
    expected = table(COLUMNS, [("low", "no", "b"), *[(None, "no", "a")] * 2])
    with pytest.warns(CredalWarning, match=r"'mid' in 'f' \(2 rows\)"):
        assert answers(model, data) == answers(model, expected)
    with pytest.warns(CredalWarning, match="'mid'"):
        assert model(data).tolist() == model(expected).tolist()


def test_case_and_blanks_match_with_a_notice(model):
    columns = {"F ": COLUMNS["f"], "g": ["no", "Yes "], "y": COLUMNS["y"]}
    data = table(columns, [(f, g.replace("yes", "Yes "), y) for f, g, y in ROWS])
    with pytest.warns(CredalWarning, match="column 'F ' as 'f', 'Yes ' as 'yes' in 'g'"):
        assert answers(model, data) == answers(model, TEST)


def test_accents_match_however_they_are_encoded(make):
    def spelled(word):
        return table(COLUMNS | {"g": ["no", word]}, [("high", word, "a"), ("high", "no", "b")] * 9)

    with pytest.warns(CredalWarning, match="Matched despite"):
        assert predict_set(make()(spelled("s\u00ed")), spelled("si\u0301")).labels()[0] == ("a",)


def test_an_ambiguous_spelling_is_not_guessed(make):
    train = table(COLUMNS | {"g": ["YES", "yes"]}, [("high", "YES", "a"), ("low", "yes", "b")] * 9)
    data = table(COLUMNS | {"g": ["Yes"]}, [("low", "Yes", "b")])
    with pytest.warns(CredalWarning, match="never declared.*'Yes' in 'g'"):
        predict_set(make()(train), data)


def test_absent_and_retyped_columns_are_named_gaps(model):
    absent = table({"f": COLUMNS["f"]}, [row[:1] for row in ROWS])
    numeric = table({"f": COLUMNS["f"], "g": None}, [(row[0], 1) for row in ROWS])
    domain = Domain(absent.domain.attributes, metas=[StringVariable("g")])
    text = Table.from_numpy(domain, absent.X, metas=np.array([[r[1]] for r in ROWS], dtype=object))
    for data, kind in (
        (absent, "Missing columns"),
        (numeric, "another type"),
        (text, "another type"),
    ):
        with pytest.warns(CredalWarning, match=rf"{kind}.*'g' \(4 rows\)"):
            assert answers(model, data) == answers(model, with_gaps(1))


def test_numbers_that_a_small_file_types_as_categories_are_named_as_retyped(make):
    columns = {"x": None, "g": ["no", "yes"], "y": ["a", "b"]}
    model = make()(table(columns, [(0, "no", "a"), (2, "yes", "b")] * 9))
    with pytest.warns(CredalWarning, match="another type.*'x'"):
        predict_set(model, table(columns | {"x": ["0", "1"]}, [("0", "no", "a")]))


def test_nothing_in_common_is_refused(model):
    foreign = table({"f": ["x"], "g": ["z"]}, [("x", "z")])
    for data in (Table("iris"), foreign):
        for call in (model, partial(predict_set, model)):
            with pytest.raises(IncompatibleDataError, match="no column in common"):
                call(data)


def test_another_target_is_refused_by_the_precise_counterpart(model):
    columns = {"f": COLUMNS["f"], "g": COLUMNS["g"], "z": ["p"]}
    with pytest.raises(IncompatibleDataError, match="predicts the category 'y'"):
        model(table(columns, [("low", "no", "p")], target="z"))


def test_codes_outside_the_declared_values_are_refused(model):
    with pytest.raises(ValueError, match="'g' are not among"):
        predict_set(model, changed(TEST, X=TEST.X + np.array([0, 2])))
    with pytest.raises(ValueError, match="Pass a Table"):
        model(np.array([[0.5, 1]]))


def test_derived_columns_with_another_recipe_are_not_mistaken(make):
    iris = Table("iris")
    model = make()(cut := Discretize(EqualFreq(3))(iris))
    other = Discretize(EqualFreq(3))(iris[40:])
    mixed = iris.transform(Domain(cut.domain.attributes[:3] + other.domain.attributes[3:]))
    with pytest.warns(CredalWarning, match="computed differently.*'petal width'"):
        predict_set(model, mixed)
    assert answers(model, iris) == answers(model, cut)
    with pytest.raises(IncompatibleDataError):
        predict_set(make()(iris), Normalize()(iris))


def test_a_discretised_table_read_from_a_file_matches_by_name(make, tmp_path):
    cut = Discretize(EqualFreq(3))(Table("iris"))
    cut.save(path := str(tmp_path / "cut.tab"))
    model = make()(cut)
    with pytest.warns(CredalWarning, match="Matched by value names"):
        assert answers(model, Table(path)) == answers(model, cut)


AWKWARD = awkward_training_tables()
NOTICES = {"rows without a class": "no class: 8 rows", "identifier": "identifiers: 'id'"}


@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_training_tables(make, name):
    data = AWKWARD[name]
    before = pickle.dumps((data.X, data.Y, data.domain))
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model = make()(data)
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
def test_awkward_numbers_are_still_informative(make, name):
    data = AWKWARD[name]
    model = make()(data)
    assert (model(data) == data.Y).mean() > 0.9
    assert np.array([model(row, model.Probs) for row in data]) == pytest.approx(
        model(data, model.Probs)
    )


def test_sparse_equals_dense(make):
    data = AWKWARD["sparse"]
    dense = changed(data, X=data.X.toarray())
    assert answers(make()(data), data) == answers(make()(dense), dense)
    coded = changed(TRAIN, X=sparse.csr_matrix(TRAIN.X))
    assert answers(make()(coded), coded) == answers(make()(TRAIN), TRAIN)


def test_whole_weights_equal_repeated_rows(make):
    data = synthetic(150, 5, 3, 3, gaps=0.05, link=0.6)
    if make().name in ("NCC", "NCC-EDM", "TANC"):
        data = mark_non_mar(data, ["f1", "f2"])
    times = np.random.default_rng(0).integers(0, 4, len(data))
    weighted, repeated = changed(data, W=times * 1.0), data[np.repeat(np.arange(150), times)]
    assert answers(make()(weighted), data[:20]) == answers(make()(repeated), data[:20])


def test_the_scale_of_weights_does_not_move_the_cuts(make):
    iris = Table("iris")
    cuts = [
        [v.values for v in make()(changed(iris, W=np.full(150, w))).domain.attributes]
        for w in (1.0, 1 / 150, 1000.0)
    ]
    assert cuts[0] == cuts[1] == cuts[2]


@pytest.mark.parametrize("weight", [-1, np.nan, np.inf])
def test_bad_weights_are_refused(make, weight):
    with pytest.raises(ValueError, match="finite and not negative, but row 3"):
        make()(changed(TRAIN, W=np.r_[1, 1, weight, np.ones(len(TRAIN) - 3)]))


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


def test_parameters_out_of_range_are_refused(make):
    bad = {
        "s": [0, -1, np.inf, np.nan, "1"],
        "epsilon": [-0.1, 1.1, None],
        "alpha": [0, 1.01, np.nan],
        "structure": ["best", 3],
        "prior": ["idm"],
        "keep_empty_classes": ["no"],
    }
    for name in make().params:
        for value in bad[name]:
            with pytest.raises(ValueError, match=f"{name} must be"):
                make(**{name: value})
            learner = make()
            setattr(learner, name, value)
            with pytest.raises(ValueError, match=f"{name} must be"):
                learner(TRAIN)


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
def test_a_preprocessor_does_not_replace_discretisation(make, preprocessor):
    iris = Table("iris")
    model = make(preprocessors=[preprocessor])(iris)
    assert all(variable.is_discrete for variable in model.domain.attributes)
    assert (model(iris) == iris.Y).mean() > 0.88
    assert answers(model, iris[::9]) == answers(make()(preprocessor(iris)), iris[::9])
    with pytest.warns(CredalWarning, match="Missing columns.*'sepal length'"):
        predict_set(model, iris.transform(Domain(iris.domain.attributes[1:])))


def test_a_loaded_model_reads_a_table_with_several_mdl_cuts(make):
    cut = Discretize(EntropyMDL())(Table("iris"))
    for data in (cut, Table("iris")):
        model = make()(data)
        assert answers(pickle.loads(pickle.dumps(model)), cut[::9]) == answers(model, data[::9])


def test_orange_can_cross_validate_the_precise_counterpart(make):
    results = CrossValidation(k=3)(Table("iris"), [make()], suppresses_exceptions=False)
    assert CA(results)[0] > 0.9


def test_a_saved_model_holds_no_training_rows(make):
    small, large = (make()(synthetic(n, 4)) for n in (1000, 50_000))
    large.instances = large.original_data  # as Orange's learner widgets do
    assert len(pickle.dumps(large)) < 1.1 * len(pickle.dumps(small)) < 30_000


def test_saved_models_predict_the_same_in_a_new_process(tmp_path):
    heart = Table("heart_disease")
    models = [make()(heart) for make in LEARNERS.values()]
    (path := tmp_path / "models.pkl").write_bytes(pickle.dumps(models))
    script = f"""
import pickle
from Orange.data import Table
from tests.test_contract import answers
print([answers(m, Table("heart_disease")[:40]) for m in pickle.load(open({str(path)!r}, "rb"))])"""
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True)
    assert printed.strip() == str([answers(model, heart[:40]) for model in models])


def test_a_model_from_a_later_release_is_refused(model):
    with pytest.raises(ValueError, match="later release"):
        model.__setstate__(model.__getstate__() | {"format": 2})


def test_a_callback_sees_progress_and_can_cancel(make):
    shares = []
    make()(Table("iris"), shares.append)
    assert shares == sorted(shares)
    assert shares[-1] == 1
    with pytest.raises(ZeroDivisionError):
        make()(Table("iris"), lambda share: 1 / 0)


@pytest.mark.skipif(sys.platform != "linux", reason="needs a cap on the address space")
def test_limits_refuse_before_allocating():
    script = """
import resource, warnings
import numpy as np
from Orange.data import DiscreteVariable, Domain, Table
from tests.test_contract import LEARNERS, TANCLearner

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
    causes = ["501 classes", "20,001 features", "count tables"] * len(LEARNERS)
    for line, cause in zip(lines, [*causes, "at most 5,000", "count tables"], strict=True):
        assert cause in line
