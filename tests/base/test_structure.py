from itertools import combinations
from math import log

import numpy as np
import pytest
from Orange.data import Table

from orangecontrib.credal import (
    CredalWarning,
    NCCLearner,
    TANCLearner,
    TANLearner,
    evaluate,
    mark_non_mar,
)
from orangecontrib.credal.core.common import arrays
from orangecontrib.credal.core.structure import cautious, mutual_information, rules
from tests.oracles.structure import arc_score, is_tree
from tests.synthetic import synthetic
from tests.tables import changed, table

from .trees import exclusive_or, random_table, undirected


@pytest.mark.parametrize("rule", ["chow-liu", "mdl"])
@pytest.mark.parametrize("seed", range(6))
def test_full_trees_are_the_best_of_all_trees(rule, seed, monkeypatch):
    monkeypatch.setattr(mutual_information, "_TILE", 7 if seed % 2 else 1024)
    data = random_table(np.random.default_rng(seed), 5, 60)
    scores = {arc: arc_score(data, *arc, rule) for arc in combinations(range(5), 2)}
    best = max(
        (t for t in combinations(scores, 4) if is_tree(t, 5)), key=lambda t: sum(map(scores.get, t))
    )
    assert undirected(TANLearner(structure=rule)(data).structure) == {
        frozenset((f"f{i}", f"f{j}")) for i, j in best
    }


def test_the_cautious_rule_keeps_an_arc_that_pays_and_no_other():
    data = exclusive_or(12)
    assert undirected(TANCLearner()(data).structure) == {frozenset("ab")}
    assert not TANCLearner(structure="naive")(data).structure
    ncc, tanc = evaluate(data, [NCCLearner(), TANCLearner()]).scores()["u65"]
    assert (tanc, ncc < 0.7) == (1, True)


@pytest.mark.parametrize("seed", range(5))
def test_the_cautious_rule_finds_nothing_in_independent_features(seed):
    assert not TANCLearner()(synthetic(300, 6, 3, 2, seed=seed)).structure


@pytest.mark.parametrize("rule", ["cautious", "mdl", "chow-liu"])
def test_the_structure_does_not_depend_on_row_order(rule, monkeypatch):
    monkeypatch.setattr(cautious, "_MOST_SCORED", 500)
    data = synthetic(2000, 8, 3, 3, link=0.6, gaps=0.03)
    shuffled = data[np.random.default_rng(0).permutation(len(data))]
    first, second = (TANCLearner(structure=rule)(d).structure for d in (data, shuffled))
    assert dict(first) == dict(second) != {}


def test_a_given_structure_is_checked():
    iris = Table("iris")
    arcs = {"petal width": "petal length", "sepal width": None}
    structure = TANCLearner(structure=arcs)(iris).structure
    assert dict(structure) == {"petal width": "petal length"}
    for same in (structure, structure.to_table()):
        assert TANLearner(structure=same)(iris).structure == structure
    with pytest.raises(ValueError, match="cycle among 'a', 'b'"):
        TANCLearner(structure={"a": "b", "b": "a", "c": "d"})
    with pytest.raises(ValueError, match="cycle among 'a'"):
        TANCLearner(structure={"a": "a"})
    with pytest.raises(ValueError, match="names 'petal', but the features are"):
        TANCLearner(structure={"petal": "petal width"})(iris)
    with pytest.raises(ValueError, match="'parent' and 'child'"):
        TANCLearner(structure=iris)
    with pytest.warns(CredalWarning, match="Arcs at 'cholesterol' are left out"):
        assert not TANCLearner(structure={"age": "cholesterol"})(Table("heart_disease")).structure


def test_nodes_and_conditional_tables_show_the_counts():
    columns = {"p": ["u", "v"], "c": ["x", "z"], "y": ["a", "b"]}
    rows = [("u", "x", "a")] * 3 + [("v", "z", "a")] * 3 + [("u", "z", "b"), ("u", None, "b")]
    data = mark_non_mar(table(columns, rows), "c", training=False)
    structure = TANCLearner(epsilon=0, structure={"c": "p"})(data).structure
    assert structure.nodes().loc["c"].tolist() == [
        "p",
        pytest.approx(6 * log(2) / 7),
        1.75,
        0,
        0.125,
        "test",
    ]
    assert structure.nodes().loc["p", "rows_per_configuration"] == 4
    found = structure.conditional_table("c")
    assert found.loc["a", "u", "x"].tolist() == pytest.approx([3, 3, 0.75, 1])
    assert found.loc["b", "v", "x"].tolist() == pytest.approx([0, 0, 0, 1])
    assert structure.to_table().metas.tolist() == [["p", "c"]]


@pytest.mark.filterwarnings("ignore:A gap in")
def test_the_thinnest_class_is_not_averaged_away():
    columns = {"p": ["u", "v"], "c": ["x", "z"], "y": ["a", "b"]}
    rows = [("u", "x", "a")] * 2 + [("v", "z", "a")] * 98 + [("u", None, "b")] * 120
    structure = TANLearner(structure={"c": "p"})(table(columns, rows)).structure
    assert structure.thinnest_classes().to_numpy().tolist() == [["a", 100], ["b", 0]]


@pytest.mark.parametrize("rule", ["cautious", "mdl", "chow-liu"])
def test_pairs_are_ranked_a_few_at_a_time_with_the_same_result(rule, monkeypatch):
    data = synthetic(1500, 15, 2, 2, link=0.6)
    data = changed(data, X=data.X[:, np.arange(15) % 10])  # copies make ties
    learner = TANLearner(structure=rule, required={"f3": "f8"})
    ranked, sifted = [0], rules._sifted

    def watched(scores, allowed, keep, most, progress):
        def counted(pairs):
            ranked[-1] += len(pairs)
            return keep(pairs)

        return sifted(scores, allowed, counted, most, progress)

    monkeypatch.setattr(rules, "_sifted", watched)
    monkeypatch.setattr(rules, "_TRIES_PER_FEATURE", 2)
    expected, ranked[:] = dict(learner(data).structure), [0]
    monkeypatch.setattr(arrays, "_BLOCK_CELLS", 16 * 15)
    assert dict(learner(data, lambda _: ranked.append(0)).structure) == expected
    assert len(expected) > 1
    assert 0 < max(ranked) <= 3 * 15, "of 105 pairs"


def test_the_best_pairs_are_those_of_one_sort(monkeypatch):
    monkeypatch.setattr(arrays, "_BLOCK_CELLS", 16 * 30)
    rng = np.random.default_rng(0)
    scores, allowed = rng.integers(5, size=(12, 12)) * 1.0, rng.random((12, 12)) < 0.7
    pairs = sorted((p for p in combinations(range(12), 2) if allowed[p]), key=lambda p: -scores[p])
    found = rules._sifted(scores, allowed, lambda ranked: ranked[:20], 20, lambda _: None)
    assert list(map(tuple, found.tolist())) == pairs[:20]
