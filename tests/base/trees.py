"""Tables for the tests of structure learning."""

from itertools import product

import numpy as np

from tests.tables import changed, table


def undirected(structure):
    return {frozenset(arc) for arc in structure.items()}


def exclusive_or(times):
    columns = dict.fromkeys(["a", "b", "noise", "y"], ("0", "1"))
    return table(
        columns, [(a, b, n, str(int(a != b))) for a, b, n in product("01", repeat=3)] * times
    )


def random_table(rng, n, n_rows=50):
    columns = {f"f{j}": list("abcd"[: 2 + j % 3]) for j in range(n)} | {"y": ["p", "q"]}
    data = table(
        columns, [[rng.choice(values) for values in columns.values()] for _ in range(n_rows)]
    )
    return changed(data, X=np.where(rng.random(data.X.shape) < 0.1, np.nan, data.X))
