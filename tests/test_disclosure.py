"""Nobody can be read out of a model, in any form in which it is saved or exported."""

import io
import pickle
import struct
import zipfile

import numpy as np
import pytest
from Orange.classification import KNNLearner, LogisticRegressionLearner, TreeLearner
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, StringVariable, Table
from Orange.preprocess import Continuize, Impute, RemoveNaNColumns
from Orange.preprocess.remove import remove_unused_values
from Orange.preprocess.transformation import Lookup, MappingTransform
from Orange.projection import PCA
from scipy import sparse
from scipy.special import expit

from orangecontrib.credal import (
    AbstainingLearner,
    AdditiveLearner,
    DecisionLearner,
    LNCCLearner,
    NCCLearner,
    ScorecardLearner,
    TANCLearner,
    TANLearner,
    export,
    predict_set,
    what_if,
)
from orangecontrib.credal.data.notices import collect
from tests.additive.tables import drawn, numbers, saved_lines
from tests.shared import SHARED, needs_shared
from tests.tables import changed

RARE = "(rare or new)"
N_PATIENTS, N_VISITS = 60, 6
#: Every name that must not be saved begins so.
SECRET = "Zq"
TOWNS = (*(f"{SECRET}ville {n}" for n in range(20)), "Bath", "York")


def clinic():
    """Each patient has six visits, an exact age and one outcome. Twenty have their own town."""
    rng, each = np.random.default_rng(0), np.repeat(np.arange(N_PATIENTS), N_VISITS)
    ages = rng.uniform(20, 80, N_PATIENTS)
    towns = np.r_[np.arange(20), rng.integers(20, 22, N_PATIENTS - 20)]
    is_ill = rng.random(N_PATIENTS) < expit((ages - 50) / 10 + 2 * (towns < 20))
    domain = Domain(
        [ContinuousVariable("age"), ContinuousVariable("pulse"), DiscreteVariable("town", TOWNS)],
        DiscreteVariable("ill", ("no", "yes")),
        [
            DiscreteVariable("patient", [f"{SECRET}name {n}" for n in range(N_PATIENTS)]),
            StringVariable("note"),
        ],
    )
    X = np.column_stack([ages[each], rng.normal(70, 9, len(each)), towns[each]])
    metas = np.array([(n, f"{SECRET}note {n}") for n in each], dtype=object)
    return Table.from_numpy(domain, X, is_ill[each].astype(float), metas)


CLINIC = clinic()
#: For the learners that name every value of a feature.
NO_TOWNS = CLINIC.transform(
    Domain(CLINIC.domain.attributes[:2], CLINIC.domain.class_var, CLINIC.domain.metas)
)


def fitted(learner, data):
    with collect():
        return learner(data)


def saved_forms(model, data, folder=None):
    """Yield the bytes of the model, of a recipe for its predictions, and of each exported file."""
    yield pickle.dumps(model)
    with collect():
        yield pickle.dumps(predict_set(model, data[:2]).to_table(data[:2]).domain.metas[-1])
    for suffix in ("json", "sql", "xlsx", "html") if folder else ():
        export(model, path := folder / f"model.{suffix}", rows=2)
        yield (content := path.read_bytes())
        if suffix == "xlsx":
            book = zipfile.ZipFile(io.BytesIO(content))
            yield from map(book.read, book.namelist())


def disclosed(content, numbers=()):
    """Return the names and the numbers that are in the bytes, as text or as floats."""
    spellings = [f"{SECRET}{kind}".encode() for kind in ("name", "ville", "note")]
    for number in numbers:
        spellings += [
            struct.pack("<d", number),
            struct.pack(">d", number),
            repr(number)[:9].encode(),
        ]
    return [x for x in spellings if x in content or x.lower() in content]


def assert_discreet(model, data, folder=None, numbers=()):
    for content in saved_forms(model, data, folder):
        assert disclosed(content, numbers) == []
    with collect():
        loaded = pickle.loads(pickle.dumps(model))
        assert np.array_equal(predict_set(loaded, data).mask, predict_set(model, data).mask)
        assert loaded(data, loaded.Probs) == pytest.approx(model(data, model.Probs))


def test_the_search_finds_what_is_there():
    ages = CLINIC.X[:1, 0].tolist()
    assert len(disclosed(pickle.dumps(CLINIC[:1].copy()), ages)) == 4


@pytest.mark.parametrize("under_rule", [False, True])
def test_a_csv_with_a_repeating_patient_column(under_rule, tmp_path):
    lines = [
        f"{row['patient']},{float(row['age'])!r},{float(row['pulse'])!r},{row['town']},{row['ill']}"
        for row in CLINIC
    ]
    (tmp_path / "a.csv").write_text("\n".join(["patient,age,pulse,town,c#ill", *lines]))
    data = Table(str(tmp_path / "a.csv"))
    assert data.domain["patient"] in data.domain.attributes
    learner = DecisionLearner(AdditiveLearner(), folds=2) if under_rule else AdditiveLearner()
    assert_discreet(fitted(learner, data), data, tmp_path, np.unique(CLINIC.X[:, :2]).tolist())


@pytest.mark.parametrize(
    "learner",
    [
        NCCLearner(),
        TANCLearner(),
        LNCCLearner(),
        TANLearner(),
        ScorecardLearner(),
        AdditiveLearner(),
        AbstainingLearner(TreeLearner()),
        *(
            DecisionLearner(base, folds=2)
            for base in (NCCLearner(), TreeLearner(), KNNLearner(), LogisticRegressionLearner())
        ),
    ],
    ids=lambda learner: learner.name,
)
def test_no_model_saves_a_meta(learner):
    assert_discreet(fitted(learner, NO_TOWNS), NO_TOWNS)
    assert SECRET in NO_TOWNS.domain["patient"].values[0]
    assert SECRET in NO_TOWNS.metas[0, 1]


def test_a_recipe_saves_no_meta_of_a_model_from_elsewhere():
    _, recipe = saved_forms(TreeLearner()(NO_TOWNS), NO_TOWNS)
    assert disclosed(recipe) == []
    assert len(NO_TOWNS.transform(Domain([], metas=[pickle.loads(recipe)]))) == len(NO_TOWNS)


@pytest.mark.parametrize("before", [False, True])
def test_a_projection_saves_no_meta(before):
    data = PCA(n_components=2)(NO_TOWNS)(NO_TOWNS) if before else NO_TOWNS
    steps = None if before else [lambda rows, **_: PCA(n_components=2)(rows)(rows)]
    model = fitted(AdditiveLearner(steps), data)
    assert_discreet(model, data)
    assert_discreet(model, NO_TOWNS)


def edited(data, town):
    age, pulse, _ = data.domain.attributes
    return data.transform(Domain([age, pulse, town], data.domain.class_var, data.domain.metas))


def from_text(data):
    """Edit Domain makes a category of a column of text so."""
    text = StringVariable("town")
    rows = Table.from_numpy(
        Domain(data.domain.attributes[:2], data.domain.class_var, [*data.domain.metas, text]),
        data.X[:, :2],
        data.Y,
        np.column_stack([data.metas, np.array(TOWNS, dtype=object)[data.X[:, 2].astype(int)]]),
    )
    recipe = MappingTransform(text, {name: float(n) for n, name in enumerate(TOWNS)}, float)
    town = DiscreteVariable("town", TOWNS, recipe)
    return rows.transform(
        Domain([*rows.domain.attributes, town], data.domain.class_var, data.domain.metas)
    )


EDITS = {
    "none": lambda data: data,
    "sparse": lambda data: changed(data, X=sparse.csr_matrix(data.X)),
    "imputed": Impute(),
    "renamed": lambda data: edited(data, data.domain["town"].renamed("place")),
    "purged": lambda data: edited(data, remove_unused_values(data.domain["town"], data[6:]))[6:],
    "from text": from_text,
}


@pytest.mark.parametrize("edit", EDITS)
def test_rare_values_share_a_line_whatever_the_column_went_through(edit, tmp_path):
    data = EDITS[edit](CLINIC)
    model = fitted(AdditiveLearner(group="patient"), data)
    assert model.domain.attributes[2].values == ("Bath", "York", RARE)
    assert_discreet(model, data, tmp_path)
    raw = CLINIC[-len(data) :]
    assert model(raw, model.Probs) == pytest.approx(model(data, model.Probs))


@pytest.mark.parametrize("steps", [None, [Continuize(), RemoveNaNColumns()]])
def test_a_new_value_takes_the_line_of_the_rare_ones_and_is_familiar(steps):
    model = fitted(DecisionLearner(AdditiveLearner(steps), group="patient", folds=2), CLINIC)
    domain = Domain([*CLINIC.domain.attributes[:2], DiscreteVariable("town", ("Hull", *TOWNS))])
    rows = Table.from_numpy(domain, [[50, 70, code] for code in (0, 1, 2, 21)])
    new, rare, other_rare, common = model(rows, model.Probs)[:, 1]
    assert new == rare == other_rare != common
    assert "unfamiliar" not in predict_set(model, rows, reasons=True).reasons["cause"].tolist()
    assert what_if(model, rows[3], {"town": "Hull"}).probabilities["after"]["yes"] == new
    assert_discreet(model, CLINIC)


def test_a_value_that_was_dropped_stays_a_gap():
    town = DiscreteVariable("town", TOWNS[:-1], Lookup(CLINIC.domain["town"], np.r_[:21, np.nan]))
    model = fitted(AdditiveLearner(group="patient"), data := edited(CLINIC, town))
    assert_discreet(model, data)
    with collect():
        assert model(CLINIC, model.Probs) == pytest.approx(model(data, model.Probs))


@pytest.mark.parametrize(
    ("n_values", "n_rows", "is_pooled"), [(20, 4, False), (21, 4, True), (21, 5, False)]
)
def test_pooling_takes_over_twenty_values_and_under_five_cases(n_values, n_rows, is_pooled):
    codes = np.r_[np.zeros(n_rows), np.repeat(np.arange(1, n_values), 6)]
    feature = DiscreteVariable("kind", [f"k{n}" for n in range(n_values)])
    domain = Domain([feature, ContinuousVariable("x")], CLINIC.domain.class_var)
    X = np.column_stack([codes, np.random.default_rng(0).random(len(codes))])
    data = Table.from_numpy(domain, X, np.arange(len(codes)) % 2)
    for rows in (data, data[np.repeat(np.arange(len(data)), 3)]):  # copies are no further cases
        values = fitted(AdditiveLearner(group=False), rows).domain["kind"].values
        assert values == ((*feature.values[1:], RARE) if is_pooled else feature.values)


def numbers_of(model):
    """Return the knots, jumps and special values, and the profile's ranges and deciles."""
    axes = [axis for line in saved_lines(model) for axis in line["axes"]]
    profile = model.__getstate__()["profile"]
    parts = [axis[key] for axis in axes for key in ("knots", "special")]
    parts += [profile[key].ravel() for key in ("low", "high", "least", "most", "cuts")]
    return np.concatenate(parts)


@pytest.mark.parametrize("n_rows", [6, 40, 2000])
@pytest.mark.parametrize("scale", [1e-7, 1, 3e9])
def test_knots_jumps_and_ranges_have_at_most_three_digits(n_rows, scale):
    rng = np.random.default_rng(n_rows)
    X = np.column_stack([rng.normal(size=n_rows), rng.lognormal(0, 2, n_rows)])
    model = AdditiveLearner()(drawn(X * scale, np.where(X[:, 0] > 0.61234, 0.95, 0.3), rng))
    for number in numbers_of(model):
        assert number == pytest.approx(float(f"{number:.2e}"), rel=1e-12, abs=0)


def test_scales_and_two_valued_numbers_keep_their_steps():
    X = np.column_stack([np.r_[np.arange(39) % 4, 9], np.where(np.arange(40) < 9, 0.1234, 5.6789)])
    model = fitted(AdditiveLearner(), numbers(X, np.arange(40) % 2))
    knots = [line["axes"][0]["knots"].tolist() for line in saved_lines(model)[1:3]]
    assert knots == [[0, 1, 2, 3, 9], [0.1234, 5.6789]]


@pytest.mark.parametrize(("n_patients", "is_special"), [(4, False), (12, True)])
def test_a_special_value_needs_five_patients(n_patients, is_special):
    rng, patients = np.random.default_rng(0), np.repeat(np.arange(150), 10)
    X = rng.uniform(0, 100, (len(patients), 2))
    X[patients < n_patients, 0] = 50.4321
    data = drawn(X, np.where(patients < n_patients, 1, 0.1), rng)
    data = data.add_column(ContinuousVariable("patient"), patients, to_metas=True)
    assert 50.4321 in numbers_of(AdditiveLearner(group=False)(data))
    assert (50.4321 in numbers_of(AdditiveLearner(group="patient")(data))) == is_special


@needs_shared
def test_no_age_of_pbcseq_is_saved(tmp_path):
    data = Table(str(SHARED / "data" / "pbcseq.tab"))
    model = fitted(DecisionLearner(AdditiveLearner(), folds=2), data)
    ages = [age for age in np.unique(data.get_column("age")).tolist() if age != round(age, 2)]
    assert_discreet(model, data[:50], tmp_path, ages)
    X = np.array(data.X)
    X[:, data.domain.index("age")] += 1 / 365
    with collect():
        assert np.abs(model(changed(data, X=X), 1) - model(data, 1)).max() < 0.01


def test_an_id_that_was_one_hot_coded_before_the_learner_names_nobody():
    patient = DiscreteVariable("patient", [f"Zname{n}" for n in range(30)])
    iris = Table("iris")
    domain = Domain([*iris.domain.attributes, patient], iris.domain.class_var)
    data = Continuize()(Table.from_numpy(domain, np.c_[iris.X, np.arange(150) // 5], iris.Y))
    assert b"Zname" not in pickle.dumps(fitted(DecisionLearner(folds=2), data))
