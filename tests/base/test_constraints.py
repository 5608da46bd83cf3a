"""Required, forbidden and removed arcs."""

import pickle
from functools import cache
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from Orange.data import Table
from Orange.preprocess import Discretize
from Orange.preprocess.discretize import EntropyMDL

from orangecontrib.credal import CredalWarning, TANCLearner, TANLearner, evaluate
from orangecontrib.credal.base.declarations import STRUCTURE
from orangecontrib.credal.core.common import limits
from orangecontrib.credal.core.structure import rules
from orangecontrib.credal.core.structure.rules import best_branching
from tests.oracles.structure import arc_score, best_merit, is_forest, merit, obeys
from tests.synthetic import synthetic
from tests.tables import changed, table

from .trees import exclusive_or, random_table, undirected

HEART = Table("heart_disease")
LINKED = synthetic(600, 7, 3, 3, link=0.6, gaps=0.03)


def random_constraints(rng, n):
    names = [f"f{j}" for j in rng.permutation(n)]
    children = rng.choice(np.arange(1, n), rng.integers(1, 4), replace=False)
    required = {names[j]: names[rng.integers(j)] for j in children}
    free = [pair for pair in combinations(names, 2) if required.get(pair[1]) != pair[0]]
    share = rng.choice([0, 0.2, 0.6])
    return required, [pair for pair in free if rng.random() < share]


@pytest.mark.parametrize("rule", ["chow-liu", "mdl"])
def test_full_trees_are_the_best_forests_under_the_constraints(rule, monkeypatch):
    searches = []
    monkeypatch.setattr(
        rules, "best_branching", lambda *a: searches.append(1) or best_branching(*a)
    )
    for seed in range(60):
        rng, n = np.random.default_rng(seed), 5 + (seed % 3 == 0)
        data, (required, forbidden) = random_table(rng, n), random_constraints(rng, n)
        if seed % 2:  # both children of required arcs are drawn to f0, which can have one parent
            X, required = data.X.copy(), {"f1": "f3", "f2": "f4"}
            X[:40, 1:3] = X[:40, :1]
            data = changed(data, X=X)
            forbidden = [p for p in forbidden if frozenset(p) not in undirected(required)]
        score = cache(lambda a, b, data=data: arc_score(data, int(a[1:]), int(b[1:]), rule))
        learner = TANLearner(structure=rule, required=required, forbidden=forbidden)
        found = dict(learner(data).structure)
        assert is_forest(found), seed
        assert obeys(found, required, forbidden), seed
        best = best_merit([f"f{j}" for j in range(n)], score, required, forbidden)
        assert merit(found, score) == pytest.approx(best, abs=1e-4), seed
    assert 5 < len(searches) < 55, "both ways to the forest are tried"


def test_the_best_branching_of_any_scores():
    for seed in range(100):
        rng = np.random.default_rng(seed)
        scores = rng.integers(-9, 9, (5, 5)).astype(float)
        scores += 3 * scores.T  # pairs that choose each other give nested cycles
        forbidden = [pair for pair in combinations(range(5), 2) if rng.random() < seed % 3 / 3]
        for a, b in [*forbidden, *((j, j) for j in range(5))]:
            scores[a, b] = scores[b, a] = -np.inf
        parents = best_branching(scores, np.ones(5, dtype=bool), lambda _: None)
        found = {child: parent for child, parent in enumerate(parents.tolist()) if parent >= 0}
        assert is_forest(found), seed
        assert merit(found, scores.item) == best_merit(range(5), scores.item, {}, forbidden), seed


@pytest.mark.filterwarnings("ignore:Left out for closing a cycle")
@pytest.mark.parametrize(
    "structure", [*STRUCTURE.choices, {f"f{j}": f"f{j - 1}" for j in range(1, 7)}], ids=str
)
def test_constraints_hold_under_every_rule(structure):
    for seed in range(12):
        required, forbidden = random_constraints(np.random.default_rng(seed), 7)
        make = (TANLearner, TANCLearner)[seed % 2]
        model = make(structure=structure, required=required, forbidden=forbidden)(LINKED)
        assert is_forest(model.structure), seed
        assert obeys(model.structure, required, forbidden), seed
        assert structure != "naive" or model.structure == required


@pytest.mark.parametrize("rule", ["cautious", "mdl", "chow-liu"])
def test_what_is_so_already_changes_nothing(rule):
    data = synthetic(2000, 8, 3, 3, link=0.6, gaps=0.03)
    learned = dict(TANLearner(structure=rule)(data).structure)
    unlinked = [("f0", f"f{j}") for j in range(1, 7)]
    unlinked = [pair for pair in unlinked if frozenset(pair) not in undirected(learned)]
    assert len(learned) > 1
    assert TANLearner(structure=rule, forbidden=unlinked)(data).structure == learned
    for arcs in [learned] if rule == "cautious" else [dict([arc]) for arc in learned.items()]:
        assert TANLearner(structure=rule, required=arcs)(data).structure == learned


def test_the_cautious_rule_learns_around_the_constraints():
    data = exclusive_or(12)
    assert TANCLearner(required={"a": "noise"})(data).structure == {"a": "noise", "b": "a"}
    assert not TANCLearner(forbidden=[("b", "a")])(data).structure
    both = {"a": "noise", "b": "noise"}
    assert TANCLearner(required=both)(data).structure == both


def test_the_cautious_rule_counts_what_the_required_arcs_give():
    """With a copy of `a` as its parent, `b` has nothing to gain from `a`."""
    columns = dict.fromkeys(["a", "copy", "b", "other", "y"], ("0", "1"))
    rows = [(a, a, b, b, str(int(a != b))) for a in "01" for b in "01"] * 20
    assert TANCLearner(required={"b": "copy"})(table(columns, rows)).structure == {"b": "copy"}


def test_a_forbidden_arc_is_replaced_and_a_removed_one_is_not():
    learned = dict(TANLearner(structure="mdl")(HEART).structure)
    for child, parent in list(learned.items())[:3]:
        rest = {c: p for c, p in learned.items() if c != child}
        for pair in ((parent, child), (child, parent)):
            assert TANLearner(structure="mdl", removed=[pair])(HEART).structure == rest
            assert TANLearner(structure=learned, removed=[pair])(HEART).structure == rest
            found = undirected(TANLearner(structure="mdl", forbidden=[pair])(HEART).structure)
            assert (len(found), frozenset(pair) in found) == (10, False)


def test_given_arcs_give_way_to_required_ones():
    chain = {"f1": "f0", "f2": "f1", "f3": "f2"}

    def fitted(**arguments):
        return TANLearner(structure=chain, **arguments)(LINKED).structure

    assert fitted(required={"f3": "f5"}) == chain | {"f3": "f5"}
    assert fitted(required={"f0": "f1"}) == {"f0": "f1", "f2": "f1", "f3": "f2"}
    with pytest.warns(CredalWarning, match="closing a cycle with the required arcs: 'f2' → 'f3'"):
        assert fitted(required={"f0": "f3"}) == {"f0": "f3", "f1": "f0", "f2": "f1"}


@pytest.mark.parametrize("rule", ["cautious", "mdl"])
def test_a_feature_with_too_many_values_gets_its_required_arcs_and_no_other(rule, monkeypatch):
    monkeypatch.setattr(limits, "MAX_LINKED_VALUES", 3)
    required = {"f2": "f0", "f1": "f2"}  # f2 and f5 have four values
    for seed in range(5):
        data = random_table(np.random.default_rng(seed), 6)
        found = TANLearner(structure=rule, required=required, forbidden=[("f5", "f0")])(data)
        arcs = dict(found.structure)
        assert is_forest(arcs)
        assert {c: p for c, p in arcs.items() if {c, p} & {"f2", "f5"}} == required
        assert rule == "cautious" or len(arcs) == 4


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"required": {"z": "a", "a": "b", "b": "c", "c": "a"}}, r"cycle among 'a', 'b', 'c'\."),
        ({"required": {"a": "a"}}, "cycle among 'a'"),
        ({"required": {"c": ["a", "b"]}}, "'c' has two parents: 'a' and 'b'"),
        ({"required": {"c": None}}, "required must be a mapping"),
        ({"required": [("a", "b")]}, "required must be a mapping"),
        ({"forbidden": ("ab", "cd")}, "forbidden must be a list of pairs"),
        ({"forbidden": [("a", "a")]}, "'a' with itself"),
        ({"required": {"a": "b"}, "forbidden": [("a", "b")]}, "'a' and 'b' is both required and f"),
        ({"required": {"a": "b"}, "forbidden": [("b", "a")]}, "'b' and 'a' is both required and f"),
        ({"required": {"a": "b"}, "removed": [("b", "a")]}, "both required and removed"),
    ],
)
def test_impossible_constraints_are_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        TANCLearner(**arguments)
    learner = TANLearner()
    vars(learner).update(arguments)
    with pytest.raises(ValueError, match=message):
        learner(HEART)


@pytest.mark.parametrize("structure", ["naive", "mdl", {}])
def test_unknown_names_are_refused(structure):
    for arguments in (
        {"required": {"age": "sex"}},
        {"forbidden": [("sex", "age")]},
        {"removed": [("age", "sex")]},
    ):
        with pytest.raises(ValueError, match=f"A {next(iter(arguments))} arc names 'sex', but"):
            TANLearner(structure=structure, **arguments)(HEART)


@pytest.mark.parametrize("preprocessors", [None, [Discretize(EntropyMDL())]])
def test_a_feature_with_no_cut_fails_no_fold(preprocessors):
    required = {"cholesterol": "age", "thal": "gender"}
    learner = TANCLearner(preprocessors, required=required, forbidden=[("rest SBP", "age")])
    with pytest.warns(CredalWarning, match="Arcs at 'cholesterol'"):
        assert not evaluate(HEART, [learner]).errors
    with pytest.warns(CredalWarning, match="Arcs at 'cholesterol'"):
        assert learner(HEART).structure["thal"] == "gender"


def test_constraints_are_parameters_only_when_they_are_used():
    assert TANLearner(required={}, forbidden=[]).params == {"s": 1, "structure": "cautious"}
    arcs = TANLearner(structure={"thal": "gender"})(HEART).structure.to_table()
    learner = TANCLearner(required=arcs, forbidden=iter([("age", "thal"), ("thal", "age")]))
    used = {"required": {"thal": "gender"}, "forbidden": [("age", "thal")]}
    assert learner.params == TANCLearner().params | used == TANCLearner(**learner.params).params
    assert ("Required arcs", "gender → thal") in learner.describe_settings()
    model = pickle.loads(pickle.dumps(learner(HEART))).with_caution(2)
    model.params["s"] = 3
    assert model.with_caution(4).params == learner.with_caution(4).params
    del model.params["required"]
    with pytest.raises(ValueError, match="required cannot change in a fitted model"):
        model.predict_set(HEART)


def test_a_model_of_the_first_format_takes_other_parameters():
    saved = Path(__file__).parents[1] / "saved" / "format-1" / "tanc.pkcls"
    model = pickle.loads(saved.read_bytes())
    before = dict(model.params)
    model.params["epsilon"] = 0.5
    assert model.with_caution(9).params == before | {"s": 9, "epsilon": 0.5}
    assert pickle.loads(pickle.dumps(model)).params == before | {"epsilon": 0.5}
    model.params["forbidden"] = [("age", "thal")]
    with pytest.raises(ValueError, match="forbidden cannot change in a fitted model"):
        model.with_caution(2)
