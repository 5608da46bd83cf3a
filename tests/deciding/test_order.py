import pickle
from itertools import combinations

import numpy as np
import pytest
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table
from Orange.evaluation import CrossValidation

from orangecontrib.credal import (
    AdditiveLearner,
    Costs,
    Coverage,
    CredalWarning,
    DecisionLearner,
    MissLimit,
    NCCLearner,
    ReviewLimit,
    Utility,
    evaluate,
    export,
    load_model,
    make_worklist,
    single_changes,
    what_if,
)
from orangecontrib.credal.data.notices import collect
from orangecontrib.credal.data.words import answer_text
from tests.oracles import decisions as oracle

pytestmark = pytest.mark.unfamiliar_rows
ORDER = ["1", "2", "3", "4"]


def stages(n_rows, seed=0):
    """Declared out of order, with stage 2 so rare that sets skip it, and a few blanks."""
    rng, declared = np.random.default_rng(seed), ["2", "3", "1", "4"]
    X = rng.normal(size=(n_rows, 2))
    stage = np.digitize(2 * X[:, 0] + X[:, 1] + rng.normal(size=n_rows), [-0.9, -0.5, 1.6])
    X[rng.random(n_rows) < 0.05, 1] = np.nan
    domain = Domain([*map(ContinuousVariable, "ab")], DiscreteVariable("stage", declared))
    return Table.from_numpy(domain, X, np.array([declared.index(ORDER[s]) for s in stage]))


TRAIN, NEW = stages(500), stages(200, seed=1)


@pytest.fixture(scope="module")
def plain():
    return DecisionLearner(rule=Utility(0.8), folds=3)(TRAIN)


@pytest.fixture(scope="module")
def ordered():
    return DecisionLearner(rule=Utility(0.8), order=[1, 2, 3, 4], folds=3)(TRAIN)


@pytest.mark.parametrize(
    "rule",
    [Utility(0.8), Coverage(0.85), MissLimit(0.3), ReviewLimit(0.4), Costs(undecided=0.2)],
    ids=str,
)
def test_a_set_holds_the_classes_between_its_ends_and_reads_as_a_range(plain, ordered, rule):
    plain, ordered = plain.with_rule(rule), ordered.with_rule(rule)
    before, sets = plain.predict_set(NEW), ordered.predict_set(NEW)
    ranges = [oracle.range_of(kept, ORDER) for kept in before.labels()]
    assert sets.labels() == ranges
    texts = [f"{kept[0]} to {kept[-1]}" if kept[1:] else kept[0] for kept in ranges]
    assert sets.texts().tolist() == texts
    assert (sets.approximate <= before.approximate).all()
    reasons = plain.explain_all(NEW[:60])["sentence"], ordered.explain_all(NEW[:60])["sentence"]
    for old, new, text, kept in zip(*reasons, texts, before.labels(), strict=False):
        if " blank" not in old and "unlike" not in old:
            assert new.startswith(old + f" The answer is {text}" * (len(kept) > 1))
            assert ("no range skips" in new) == (len(oracle.range_of(kept, ORDER)) > len(kept))
        assert new.count("The answer is ") <= 1 + old.count("The answer is ")


def test_the_assessment_counts_the_sets_as_they_are_given(plain, ordered):
    assert (plain.predict_set(NEW).sizes < ordered.predict_set(NEW).sizes).sum() > 10
    assert ordered.assessment.decided == plain.assessment.decided
    assert ordered.assessment.covered > plain.assessment.covered
    retuned = pickle.loads(pickle.dumps(ordered)).retune(NEW, rule=Coverage(0.7))
    holds = retuned.predict_set(NEW).holds_true_class(NEW)
    missed = [(holds[NEW.domain.class_var.to_val(name) == NEW.Y] == 0).sum() for name in ORDER]
    assert retuned.assessment.by_class["missed"].to_dict() == dict(zip(ORDER, missed, strict=True))
    assert retuned.assessment.by_class.index.tolist() == ORDER
    assert retuned.order == tuple(ORDER)


@pytest.mark.filterwarnings("ignore:.*may hold an extra class")
def test_every_result_reads_alike(ordered, tmp_path):
    sets = ordered.predict_set(NEW)
    texts, row = sets.texts().tolist(), sets.texts().tolist().index("1 to 3")
    assert sets.to_table(NEW, name="m").get_column("m set").tolist() == texts
    worklist = make_worklist(ordered, NEW)
    assert worklist.undecided["Possible answers"].to_dict() == {
        n: text for n, text in enumerate(texts) if " to " in text
    }
    assert str(what_if(ordered, NEW[row], {"a": 2.5})).startswith("Before: 1 to 3. After: 4.")
    changes = single_changes(ordered, NEW[texts.index("4")])["classes"]
    assert all(classes == oracle.range_of(classes, ORDER) for classes in changes)
    export(ordered, tmp_path / "model.json")
    assert load_model(tmp_path / "model.json").predict_set(NEW).texts().tolist() == texts


def test_an_evaluation_shows_ranges_too():
    learner = DecisionLearner(NCCLearner(), Utility(0.8), order=ORDER, folds=2)
    results = evaluate(TRAIN, [learner], CrossValidation(k=2))
    assert "1 to 3" in results.predictions().texts()
    assert "1 to 3" in results.set_confusion().counts


def test_a_class_with_no_rows_lies_between_others_or_has_no_place():
    rows = TRAIN[TRAIN.Y != 0]
    for order, expected in ((ORDER, ("1", "2", "3")), (["1", "3", "4"], ("1", "3"))):
        model = DecisionLearner(AdditiveLearner(), Utility(0.8), order=order, folds=2)(rows)
        sets = model.predict_set(NEW)
        assert sets.labels()[sets.texts().tolist().index("1 to 3")] == expected


def test_true_is_the_order_of_the_target():
    with pytest.warns(CredalWarning, match="are numbers, but the target has them in the order '2'"):
        model = DecisionLearner(NCCLearner(), order=True, folds=2)(TRAIN)
    assert model.order == ("2", "3", "1", "4")


def test_the_automatic_rule_counts_the_misses_of_ranges(plain, ordered):
    def would_miss(model):
        return model.with_rule(None).assessment._circumstances.would_miss.get("2", 0)

    by_class = ordered.with_rule(Utility()).assessment.by_class.loc["2"]
    assert would_miss(plain) > would_miss(ordered) == by_class["missed"] / by_class["rows"]


def test_no_two_answers_read_alike():
    order = ["0", "1", "0 to 1", "1 to 5", "5 or more", "to", "5"]
    ranges = [order[low:high] for low, high in combinations(range(len(order) + 1), 2)]
    assert len({answer_text(classes, order, order) for classes in ranges}) == len(ranges)
    assert answer_text(["10 to 20"], ["few", "10 to 20"], ["few", "10 to 20"]) == "10 to 20"


@pytest.mark.parametrize(
    ("order", "message"),
    [
        ("1234", "must list the classes from the lowest to the highest"),
        ({"1", "2", "3", "4"}, "must list the classes"),
        ([1, 2, 2, 3, 4], "names '2' more than once"),
        (["1", "2", "3", "IV"], "names 'IV', but the classes are '2', '3', '1', '4'"),
        (["1", "2", "4"], "order lacks '3'"),
        ([], "order lacks '2', '3', '1', '4'"),
    ],
)
def test_a_bad_order_gets_a_message(order, message):
    with pytest.raises(ValueError, match=message):
        DecisionLearner(order=order)(TRAIN)


@pytest.mark.parametrize(
    ("classes", "is_doubted"),
    [
        (["high", "low", "medium"], True),
        (["low", "medium", "high"], False),
        (["3", "1", "2"], True),
        (["stage 1", "stage 2", "stage 3"], False),
        (["stage I", "stage II", "stage III"], False),
        (["A", "B", "C"], False),
    ],
)
def test_a_target_in_nobodys_order_is_told(classes, is_doubted):
    iris = Table("iris")
    data = Table.from_numpy(
        Domain(iris.domain.attributes, DiscreteVariable("risk", classes)), iris.X, iris.Y
    )
    with collect() as notices:
        DecisionLearner(NCCLearner(), order=True, folds=2)(data)
    assert ("list them in order=" in str(notices)) == is_doubted
