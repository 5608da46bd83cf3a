"""Brute force, straight from the definitions. Nothing here imports the package.

A problem is a dict: cardinalities, n_classes, X (-1 is missing), y, weights, s, epsilon, parents,
non_mar_training and non_mar_test (lists of features).
"""

from itertools import product


def undominated(margins):
    """The classes that no other class beats by more than a tie."""
    classes = range(len(margins))
    return {b for b in classes if not any(margins[a][b] > 1e-9 for a in classes if a != b)}


def completions(rows, features, cardinalities):
    """Every way to fill the gaps that `rows` have in `features`."""
    cells = [(r, j) for r, row in enumerate(rows) for j in features if row[j] < 0]
    for values in product(*(range(cardinalities[j]) for _, j in cells)):
        filled = [list(row) for row in rows]
        for (r, j), value in zip(cells, values, strict=True):
            filled[r][j] = value
        yield filled


def rows_of_class(problem, c):
    chosen = [r for r, y in enumerate(problem["y"]) if y == c]
    return [problem["X"][r] for r in chosen], [problem["weights"][r] for r in chosen]
