"""The decision rules: all subsets, all vertices, all thresholds, and binomial sums."""

from itertools import combinations, permutations
from math import comb, prod


def utility_worth(q, subset, u):
    k = len(subset)
    return ((4 * u - 1) / k - (4 * u - 2) / k**2) * sum(q[c] for c in subset)


def best_utility(q, u):
    subsets = (s for k in range(1, len(q) + 1) for s in combinations(range(len(q)), k))
    return max(utility_worth(q, subset, u) for subset in subsets)


def vertices(lower, upper):
    """Each order of the classes, filled up in turn, is a vertex of the intervals' polytope."""
    for order in permutations(range(len(lower))):
        q, rest = list(lower), 1 - sum(lower)
        for c in order:
            added = min(upper[c] - lower[c], rest)
            q[c], rest = q[c] + added, rest - added
        yield q


def cost_set(loss, undecided, q, lower, upper):
    """`loss[a][y]` is the cost of answering a when y is true."""
    classes = range(len(q))

    def expected(a, chances):
        return sum(loss[a][y] * chances[y] for y in classes)

    corners = list(vertices(lower, upper))
    kept = {
        b
        for b in classes
        if not any(all(expected(b, v) - expected(a, v) > 1e-7 for v in corners) for a in classes)
    }
    if undecided is None:
        return kept
    most = [max(expected(a, v) for v in corners) for a in classes]
    if min(most) <= undecided + 1e-7:
        return {next(a for a in classes if most[a] <= min(most) + 1e-7)}
    if len(kept) == 1:
        kept.add(min((c for c in classes if c not in kept), key=lambda c: expected(c, q)))
    return kept


def passes(wrong, decided, error, confidence):
    """The exact binomial test: so few errors would be unlikely at the limit itself."""
    chance = sum(
        comb(decided, k) * error**k * (1 - error) ** (decided - k) for k in range(wrong + 1)
    )
    return chance <= 1 - confidence


def most_decided(tops, is_wrong, error, confidence):
    """`tops` is None for a row that the base leaves open."""
    best = 0
    for threshold in set(tops) - {None}:
        chosen = [w for top, w in zip(tops, is_wrong, strict=True) if top and top >= threshold]
        if passes(sum(chosen), len(chosen), error, confidence):
            best = max(best, len(chosen))
    return best


def threshold(own, limit, confidence):
    """Return the highest of these values for which the count below it passes the limit."""
    own = sorted(own)
    fitting = [k for k in range(1, len(own) + 1) if passes(k - 1, len(own), limit, confidence)]
    return own[max(fitting) - 1] if fitting else 0


def coverage_set(q, rows, truth, share, per_class, confidence):
    kept = {max(range(len(q)), key=lambda c: q[c])}
    for c in range(len(q)):
        own = [row[y] for row, y in zip(rows, truth, strict=True) if y == c or not per_class]
        if q[c] >= threshold(own, 1 - share, confidence):
            kept.add(c)
    return kept


def miss_limit_set(q, upper, rows, truth, limits, confidence):
    """`rows` are the tested rows' probabilities, and `q` and `upper` the new row's."""
    thresholds = {
        c: threshold(
            [row[c] for row, y in zip(rows, truth, strict=True) if y == c], limit, confidence
        )
        for c, limit in enumerate(limits)
        if limit < 1
    }
    kept = {c for c, least in thresholds.items() if upper[c] >= least}
    kept |= {max(range(len(q)), key=lambda c: q[c])} - set(thresholds)
    return kept or {max(thresholds, key=lambda c: upper[c] / thresholds[c])}


def copy_groups(rows, ids):
    """Return each row's group, numbered by first rows. A row holds its features and its class."""
    rows = [tuple("gap" if cell != cell else cell for cell in row) for row in rows]

    def expected(row):
        return len(rows) * prod(
            sum(x[j] == cell for x in rows) / len(rows) for j, cell in enumerate(row)
        )

    def columns_with_near_twins(row):
        differing = ([j for j, cell in enumerate(row) if x[j] != cell] for x in rows)
        return {columns[0] for columns in differing if len(columns) == 1}

    def is_copy(row):
        if any(x[:-1] == row[:-1] and x[-1] != row[-1] for x in rows):
            return False
        return expected(row) < 0.001 and len(columns_with_near_twins(row)) < 2

    groups = list(range(len(rows)))
    for a, b in combinations(range(len(rows)), 2):
        if ids[a] == ids[b] or (rows[a] == rows[b] and is_copy(rows[a])):
            old, new = groups[b], groups[a]
            groups = [new if group == old else group for group in groups]
    return [list(dict.fromkeys(groups)).index(group) for group in groups]


def cutoff_set(risk, below, above):
    """Return the answers for one probability of the class at risk."""
    if risk < below:
        return {"other"}
    return {"risk"} if risk >= above else {"other", "risk"}


def reviewed_rows(rows, is_unfamiliar, share, confidence):
    """Return the rows that a review limit leaves undecided, or None if it cannot be met.

    Each row is the list of its fillings' probabilities. Equally sure rows go together, except that
    of two classes the rows of the first go before those of the second.
    """

    def sureness(fillings):
        leaders = {c for q in fillings for c in range(len(q)) if q[c] == max(q)}
        if len(leaders) > 1:
            return -1, 0
        (leader,) = leaders
        return min(q[leader] for q in fillings), leader if len(fillings[0]) == 2 else 0

    keys = [(-1, 0) if odd else sureness(row) for row, odd in zip(rows, is_unfamiliar, strict=True)]
    allowed = None
    for threshold in sorted(set(keys) - {(-1, 0)}):
        reviewed = [n for n, key in enumerate(keys) if key < threshold]
        allowed = reviewed if passes(len(reviewed), len(rows), share, confidence) else allowed
    return allowed


def range_of(kept, order):
    """Return the classes from the lowest that is kept to the highest."""
    places = [order.index(name) for name in kept]
    return tuple(order[min(places) : max(places) + 1])
