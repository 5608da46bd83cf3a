"""The scorecard's ranges, by filling the nonMAR gaps in every way and trying both ends of s.

A problem also has `odds`, `class_weight`, and `tables`: each a weight, and the binnings of its
parent (if any) and child. A binning is a feature and the bin of each of its values. `masses` has
the prior mass of a table over no, one and two features, and `even` the rows spread evenly in β.
These and s are in cases, each of which weighs `case_weight`.
"""

from itertools import product
from math import exp, log

from . import completions, rows_of_class


def cell_of(binnings, row):
    return [bins[row[j]] if row[j] >= 0 else None for j, bins in binnings]


def hits_and_total(binnings, cell, rows, weights):
    cells = [cell_of(binnings, row) for row in rows]
    group = [
        (other, weight)
        for other, weight in zip(cells, weights, strict=True)
        if None not in other and other[:-1] == cell[:-1]
    ]
    return sum(w for other, w in group if other == cell), sum(w for _, w in group)


def prior_mean(problem, binnings, cell, c):
    if len(binnings) == 2:
        return plain_factor(problem, binnings[1:], cell[1:], c)
    hits, total = hits_and_total(binnings, cell, problem["X"], problem["weights"])
    even = problem["even"] * problem["case_weight"]
    return (hits + even / len(set(binnings[0][1]))) / (total + even)


def factor(problem, binnings, cell, c, rows, weights, extra):
    """`extra` has the imagined hits and the imagined rows."""
    hits, total = hits_and_total(binnings, cell, rows, weights)
    mean, mass = prior_mean(problem, binnings, cell, c), problem["masses"][len(binnings)]
    unit = problem["case_weight"]
    share = (hits + unit * (mass * mean + extra[0])) / (total + unit * (mass + extra[1]))
    return share / mean if len(binnings) == 2 else share


def plain_factor(problem, binnings, cell, c):
    return factor(problem, binnings, cell, c, *rows_of_class(problem, c), (0, 0))


def factor_ends(problem, binnings, cell, c):
    rows, weights = rows_of_class(problem, c)
    marked = [j for j, _ in binnings if j in problem["non_mar_training"]]
    found = [
        log(factor(problem, binnings, cell, c, filled, weights, (hits, problem["s"])))
        for filled in completions(rows, marked, problem["cardinalities"])
        for hits in (0, problem["s"])
    ]
    return min(found), max(found)


def class_factor(problem, c, extra):
    mass, unit = problem["masses"][0], problem["case_weight"]
    hits = sum(rows_of_class(problem, c)[1]) / unit + mass / problem["n_classes"]
    return (hits + extra[0]) / (sum(problem["weights"]) / unit + mass + extra[1])


def choices(problem, row):
    """Per table, what it may say about the row: lists of each class's two weighted ends."""
    classes, s = range(problem["n_classes"]), problem["s"]
    weight = problem["class_weight"]
    found = [[[[weight * log(class_factor(problem, c, (h, s))) for h in (0, s)] for c in classes]]]
    for weight, binnings in problem["tables"]:
        gaps = [j for j, _ in binnings if row[j] < 0]
        options = [[(0, 0)] * len(classes)] if gaps else []
        if set(gaps) <= set(problem["non_mar_test"]):
            for (filled,) in completions([row], gaps, problem["cardinalities"]):
                ends = [
                    factor_ends(problem, binnings, cell_of(binnings, filled), c) for c in classes
                ]
                options.append([(weight * low, weight * high) for low, high in ends])
        found.append(options)
    return found


def margins(tables):
    classes = range(len(tables[0][0]))
    return [
        [
            sum(
                min(x - y for ends in options for x, y in product(ends[a], ends[b]))
                for options in tables
            )
            for b in classes
        ]
        for a in classes
    ]


def probability_range(tables):
    """The least and the greatest probability of each class, over every choice in every table."""
    classes, found = range(len(tables[0][0])), []
    for chosen in product(*tables):
        scores = [[sum(ends[c][end] for ends in chosen) for end in (0, 1)] for c in classes]
        found += [[exp(x) / sum(map(exp, ends)) for x in ends] for ends in product(*scores)]
    by_class = list(zip(*found, strict=True))
    return [min(chances) for chances in by_class], [max(chances) for chances in by_class]


def precise_scores(problem, row):
    return [
        problem["class_weight"] * log(class_factor(problem, c, (0, 0)))
        + sum(
            weight * log(plain_factor(problem, binnings, cell_of(binnings, row), c))
            for weight, binnings in problem["tables"]
            if None not in cell_of(binnings, row)
        )
        for c in range(problem["n_classes"])
    ]
