"""Unfamiliar rows, shifted features and verdicts, one cell and one row at a time."""

from collections import Counter
from itertools import accumulate, product
from math import comb, isnan, log

from scipy.stats import chi2_contingency


def familiar_range(numbers, low, high):
    """`low` and `high` are the training range as it is shown. Scales are not covered."""
    mean = sum(numbers) / len(numbers)
    least, most = low - 0.75 * (mean - low), high + 0.75 * (high - mean)
    return (max(least, 0) if low >= 0 else least), most


def is_unfamiliar(row, ranges, seldom_blank):
    """`ranges` has the familiar (least, most) of each feature that is used, or None for a category.

    The model cannot try the values of a number.
    """
    if all(isnan(row[j]) for j in ranges) or any(isnan(row[j]) and ranges[j] for j in seldom_blank):
        return True
    return any(row[j] < ends[0] or row[j] > ends[1] for j, ends in ranges.items() if ends)


def shift(before, now):
    """Return p and the stability index of two lists of values, none of them rare."""
    counts = [Counter(before), Counter(now)]
    table = [[count[value] for value in sorted({*before, *now})] for count in counts]
    a, b = ([(n + 0.5) / (sum(row) + 0.5 * len(row)) for n in row] for row in table)
    index = sum((x - y) * log(x / y) for x, y in zip(a, b, strict=True))
    return chi2_contingency(table, correction=False).pvalue, index


def count(sets, truths, measure):
    """Return the rows that count against the promise, and those that they are among."""
    rows = [(s, t) for s, t in zip(sets, truths, strict=True) if measure == "missed" or len(s) == 1]
    return sum(truth not in classes for classes, truth in rows), len(rows)


def _chance(counts, n, p):
    return sum(comb(n, k) * p**k * (1 - p) ** (n - k) for k in counts)


def verdicts(tests):
    """Each test is (k, n, limit). Holm's method decides which are broken."""
    above = {i: _chance(range(k, n + 1), n, p) for i, (k, n, p) in enumerate(tests) if n}
    found = ["holds" if _chance(range(k + 1), n, p) <= 0.05 else "unclear" for k, n, p in tests]
    while above and above[first := min(above, key=above.get)] <= 0.05 / len(above):
        found[first] = "broken"
        del above[first]
    return found


def over_fillings(sets, truths, classes, measure, of_class, limit):
    """Return the least and the greatest rate, and the verdicts, over every way to fill in None."""
    rates, judged = [], set()
    for filled in product(*([truth] if truth else classes for truth in truths)):
        rows = [i for i, truth in enumerate(filled) if of_class in (None, truth)]
        k, n = count([sets[i] for i in rows], [filled[i] for i in rows], measure)
        rates += [k / n] if n else []
        judged |= {*verdicts([(k, n, limit)])}
    return min(rates), max(rates), judged


def evidence(errors, rows, limit):
    """Return the e-process after each step, as sums of products of binomial likelihood ratios."""
    higher = [c * limit / (1 - limit + c * limit) for c in (1.1, 1.3, 1.7, 2.25, 4)]
    begun = [0] + [0.4 + 0.6 * limit * n / (limit * n + 100) for n in accumulate(rows)]
    course = []
    for last in range(len(rows)):
        total = 0
        for first, rate in product(range(last + 1), higher):
            k, n = sum(errors[first : last + 1]), sum(rows[first : last + 1])
            ratio = (rate / limit) ** k * ((1 - rate) / (1 - limit)) ** (n - k)
            total += (begun[first + 1] - begun[first]) * ratio / len(higher)
        course.append(total)
    return course
