"""The scorecard's inference against brute force, with every kind of gap."""

import numpy as np
import pytest

from orangecontrib.credal.core.common.arrays import NON_MAR
from orangecontrib.credal.core.scorecard.classifier import ScorecardCredal
from orangecontrib.credal.core.scorecard.pool import Pool
from tests.core.problems import queries, sets_of
from tests.oracles import scorecard as oracle
from tests.oracles import undominated

from .problems import card_of, classifier_of, random_scorecard


def oracle_set(problem, row):
    margins = oracle.margins(oracle.choices(problem, row))
    return undominated(np.array(margins) - np.log(problem["odds"]))


@pytest.mark.parametrize("seed", range(60))
def test_sets_margins_and_bounds(seed):
    problem = random_scorecard(seed)
    classifier, codes = classifier_of(problem), queries(problem)
    sets, approximate = sets_of(classifier, problem)
    assert not approximate.any()
    lower, upper = classifier.probability_bounds(codes)
    for r, row in enumerate(problem["test"]):
        tables = oracle.choices(problem, row)
        margins = np.array(oracle.margins(tables))
        assert sets[r] == undominated(margins - np.log(problem["odds"]))
        evidence = classifier.evidence(codes[r], 1, 0)
        assert evidence.odds == pytest.approx((margins[1, 0], -margins[0, 1]))
        assert (evidence.lower.sum(), evidence.upper.sum()) == pytest.approx(evidence.odds)
        widths = classifier.term_widths(codes[r : r + 1], np.array([1]), np.array([0]))[0]
        assert widths == pytest.approx((evidence.upper - evidence.lower)[: len(row) + 1])
        if np.prod([len(options) for options in tables]) <= 2000:
            least, most = oracle.probability_range(tables)
            assert (lower[r] <= np.add(least, 1e-12)).all()
            assert (upper[r] >= np.subtract(most, 1e-12)).all()
            if NON_MAR not in codes[r] or problem["n_classes"] == 2:
                assert [*lower[r], *upper[r]] == pytest.approx([*least, *most])


@pytest.mark.parametrize("seed", range(40))
def test_robustness_is_the_s_at_which_a_row_turns_undecided(seed):
    problem = random_scorecard(seed)
    found = classifier_of(problem).robustness(queries(problem))
    for row, s in zip(problem["test"], found, strict=True):
        assert len(oracle_set(problem | {"s": s * 1.00001}, row)) > 1
        assert s == 0 or len(oracle_set(problem | {"s": s * 0.99999}, row)) == 1


@pytest.mark.parametrize("seed", range(20))
def test_the_precise_counterpart_ignores_marks(seed):
    problem = random_scorecard(seed)
    expected = [oracle.precise_scores(problem, row) for row in problem["test"]]
    assert Pool(card_of(problem)).log_joint(queries(problem)) == pytest.approx(np.array(expected))


def test_marks_and_caution_never_remove_a_class_or_narrow_a_margin():
    n_grown = 0
    for seed in range(60):
        marked = random_scorecard(seed)
        plain = marked | {"non_mar_training": [], "non_mar_test": []}
        mask = classifier_of(plain).undominated(queries(plain))[0]
        margins = classifier_of(plain).margins(queries(plain))
        for name, value in (*marked.items(), ("s", 2 * plain["s"]), ("odds", 3)):
            if value != plain[name]:
                wider = plain | {name: value}
                classifier, codes = classifier_of(wider), queries(wider)
                assert (classifier.margins(codes) <= margins + 1e-12).all()
                assert (classifier.undominated(codes)[0] >= mask).all()
                n_grown += (classifier.undominated(codes)[0] > mask).any()
    assert n_grown > 40


def test_a_mark_keeps_a_class_that_every_value_of_a_pair_would_rule_out():
    parent, child = (0, [0, 1]), (1, [0, 1])
    problem = random_scorecard(0) | {
        "cardinalities": [2, 2],
        "n_classes": 2,
        "X": [[0, 0], [0, 1], [1, 0], [1, 1]] * 2,
        "y": [0] * 4 + [1] * 4,
        "weights": [80.0, 20, 99, 1, 5, 95, 15, 85],
        "tables": [(0, [parent]), (0, [child]), (1, [parent, child])],
        "odds": 1,
        "non_mar_test": [1],
        "test": [[0, 0], [0, 1], [0, -1]],
    }
    assert sets_of(classifier_of(problem), problem)[0] == [{0}, {0}, {0, 1}]


@pytest.mark.parametrize("seed", range(0, 30, 3))
def test_assuming_mar_equals_counting_without_the_mark(seed):
    problem = random_scorecard(seed)
    card, codes = card_of(problem), queries(problem)
    for cleared, left in ((0, 1), (1, 0)):
        found = ScorecardCredal(card.assuming_mar(np.array([cleared])), problem["s"], 1)
        expected = classifier_of(problem | {"non_mar_training": [left]})
        assert found.margins(codes) == pytest.approx(expected.margins(codes))


@pytest.mark.parametrize("seed", range(15))
def test_points_are_the_lines_of_every_complete_row(seed):
    problem = random_scorecard(seed)
    classifier = classifier_of(problem)
    terms = {term.features: term for term in classifier.points(0, 1)}
    X, y, weights = (np.array(problem[name]) for name in ("X", "y", "weights"))
    for row in map(np.array, np.ndindex(*problem["cardinalities"])):
        evidence = classifier.evidence(row, 0, 1)
        lines = [(), *((j,) for j in range(len(row))), *(link[:2] for link in evidence.links)]
        assert sorted(lines) == sorted(terms)
        for line, lower, upper in zip(lines, evidence.lower, evidence.upper, strict=True):
            term, at = terms[line], tuple(row[list(line)])
            assert (term.lower[at], term.upper[at]) == pytest.approx((lower, upper))
            is_alike, is_known = (row == X)[:, line].all(axis=1), (X >= 0)[:, line].all(axis=1)
            assert term.hits[1][at] == pytest.approx(weights[is_alike & (y == 1)].sum())
            if line:
                assert term.totals[1][at] == pytest.approx(weights[is_known & (y == 1)].sum())
        for link in evidence.links:
            assert link.hits == tuple(terms[link[:2]].hits[:, row[link.first], row[link.second]])
