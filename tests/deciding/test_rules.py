import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from orangecontrib.credal import Coverage, ErrorLimit, MissLimit
from orangecontrib.credal.core.common.progress import no_progress
from orangecontrib.credal.core.decisions.sets import top_class, top_classes
from orangecontrib.credal.deciding.rules import costs
from orangecontrib.credal.deciding.rules.rule import Forecast
from orangecontrib.credal.deciding.rules.utility import utility_sets
from tests.core.problems import seeds
from tests.oracles import decisions as oracle


def chances(rng, n_rows, n_classes=None):
    """Half of the draws are in tenths, as votes are, which makes ties and zeros."""
    q = rng.dirichlet(np.full(n_classes or rng.integers(2, 6), rng.choice([0.3, 3])), n_rows)
    return np.array([rng.multinomial(10, row) / 10 for row in q]) if rng.random() < 0.5 else q


def forecast(q, truth=(), base=None, bounds=None):
    base = top_class(q) if base is None else base
    names = list(map(str, range(q.shape[1])))
    return Forecast(
        names,
        base,
        q,
        *(bounds or (q, q)),
        np.array(truth),
        np.ones(len(truth)),
        np.arange(len(truth)),
    )


def sets_of(rule, tested, rows):
    return rule.sets(rows, rule.settle(tested, None).thresholds, no_progress)


def members(mask):
    return [set(np.flatnonzero(row).tolist()) for row in mask]


@given(seeds, st.sampled_from([0.5, 0.6, 0.65, 0.8, 0.95]))
def test_no_subset_is_worth_more_than_the_utility_set(seed, u):
    q = chances(np.random.default_rng(seed), 20)
    for row, found in zip(q, members(utility_sets(q, u)), strict=True):
        assert oracle.utility_worth(row, found, u) == pytest.approx(oracle.best_utility(row, u))


def test_a_probability_that_just_reaches_the_share_is_enough():
    assert members(top_classes(np.array([[0.6, 0.3, 0.1]]), 0.6)) == [{0}]
    assert members(top_classes(np.array([[0.6, 0.3, 0.1]]), 0.9)) == [{0, 1}]
    assert members(top_classes(np.array([[1, 1e-30, 0]]), 1)) == [{0, 1}]


@given(seeds)
def test_cost_sets_are_those_of_all_vertices(seed):
    rng = np.random.default_rng(seed)
    q = chances(rng, 8, rng.integers(2, 5))
    k, width = q.shape[1], rng.choice([0, 0.05, 0.3])
    loss = rng.integers(0, 11, (k, k)) * (1 - np.eye(k) * rng.integers(2))
    lower, upper = ((q + sign * width * rng.random(q.shape)).clip(0, 1) for sign in (-1, 1))
    undecided = rng.choice([None, 0.5, 3])
    expected = [oracle.cost_set(loss, undecided, *row) for row in zip(q, lower, upper, strict=True)]
    assert members(costs.cost_sets(loss, undecided, q, (lower, upper))) == expected


@given(seeds, st.sampled_from([(0.1, 0.9), (0.2, 0.8), (0.3, 0.95)]))
def test_the_error_limit_decides_the_most_rows_that_pass_the_test(seed, aim):
    rng = np.random.default_rng(seed)
    q = chances(rng, 120)
    truth = np.array([rng.choice(len(row), p=row**2 / (row**2).sum()) for row in q])
    base = top_class(q) | (rng.random(q.shape) < 0.05)
    is_wrong = q.argmax(axis=1) != truth
    sets = sets_of(ErrorLimit(*aim), forecast(q, truth, base), forecast(q, base=base))

    tops = [max(row) if own.sum() == 1 else None for row, own in zip(q, base, strict=True)]
    is_open = sets.sum(axis=1) > 1
    assert (~is_open).sum() == oracle.most_decided(tops, is_wrong.tolist(), *aim)
    assert (sets >= base).all()
    for row, own, kept in zip(q[is_open], base[is_open], sets[is_open], strict=True):
        assert row[kept].sum() >= 1 - aim[0] - 1e-9
        if own.sum() == 1 and kept.sum() > 2:
            assert row[kept].sum() - row[kept].min() < 1 - aim[0]


@given(seeds, st.sampled_from([80, 90, 95]), st.booleans())
def test_coverage_sets_are_those_of_the_definition(seed, percent, per_class):
    rng = np.random.default_rng(seed)
    n_rows = rng.choice([9, 19, 39, 99])
    q = chances(rng, n_rows + 10)
    rows, new = q[:n_rows], q[n_rows:]
    truth = np.array([rng.choice(len(row), p=row) for row in rows])
    rule = Coverage(percent / 100, per_class, confidence=(confidence := rng.choice([0.55, 0.9])))
    sets = sets_of(rule, forecast(rows, truth), forecast(new))
    expected = [oracle.coverage_set(x, rows, truth, rule.share, per_class, confidence) for x in new]
    assert members(sets) == expected


@given(seeds, st.sampled_from([0.7, 0.9]))
def test_miss_limit_sets_are_those_of_the_definition(seed, confidence):
    rng = np.random.default_rng(seed)
    q = chances(rng, 130, rng.integers(2, 5))
    rows, new, limits = q[:120], q[120:], rng.choice([0.05, 0.2, 0.6, 1], q.shape[1])
    limits[-1] = min(limits[-1], 0.6)
    truth = np.array([rng.choice(len(row), p=row) for row in rows])
    upper = (new + rng.choice([0, 0.2]) * rng.random(new.shape)).clip(0, 1)
    rule = MissLimit(dict(enumerate(limits[1:], 1)), others=limits[0], confidence=confidence)
    sets = sets_of(rule, forecast(rows, truth), forecast(new, bounds=(new, upper)))
    assert members(sets) == [
        oracle.miss_limit_set(*x, rows, truth, limits, confidence)
        for x in zip(new, upper, strict=True)
    ]


def test_the_cost_of_each_kind_of_answer():
    loss = np.array([[0, 10, 2], [1, 0, 4], [1, 1, 0]])
    sets, truth = np.array([[1, 0, 0], [1, 0, 0], [1, 1, 0]], dtype=bool), np.array([0, 1, 2])
    assert costs.answer_costs(loss, None, sets, truth).tolist() == [0, 10, 3]
    assert costs.answer_costs(loss, 0.5, sets, truth).tolist() == [0, 10, 0.5]


def test_held_out_rows_cannot_choose_the_thresholds_that_they_test():
    """The inner rows put the strictest test first, and the held-out rows fail just that one."""
    top = np.linspace(0.99, 0.6, 400)
    q, rank = np.column_stack([top, 1 - top]), np.arange(400)
    inner, held_out = forecast(q, 1 * (rank >= 100)), forecast(q, 1 * (rank < 15))
    assert ErrorLimit(0.1).settle(held_out, held_out).met
    assert not ErrorLimit(0.1).settle(held_out, inner).met
