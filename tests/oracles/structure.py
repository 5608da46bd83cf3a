"""The best forest under constraints, by listing every choice of parents."""

from collections import Counter
from functools import cache
from itertools import product
from math import log

import numpy as np


def is_forest(parents):
    """`parents` maps a child to its parent."""
    for node in parents:
        for _ in range(len(parents) + 1):
            node = parents.get(node)
        if node is not None:
            return False
    return True


def obeys(parents, required, forbidden):
    return all(parents.get(child) == parent for child, parent in required.items()) and not any(
        parents.get(a) == b or parents.get(b) == a for a, b in forbidden
    )


def merit(parents, score):
    """More arcs come first, as a full tree also takes those that score below 0."""
    return len(parents), sum(score(parent, child) for child, parent in parents.items())


@cache
def forests(nodes):
    every = (
        {child: parent for child, parent in zip(nodes, chosen, strict=True) if parent is not None}
        for chosen in product([None, *nodes], repeat=len(nodes))
    )
    return list(filter(is_forest, every))


def best_merit(nodes, score, required, forbidden):
    return max(merit(p, score) for p in forests(tuple(nodes)) if obeys(p, required, forbidden))


def arc_score(data, i, j, rule):
    """From the definition, by counting rows."""
    rows = [
        (x[i], x[j], y) for x, y in zip(data.X, data.Y, strict=True) if not np.isnan(x[i] + x[j])
    ]
    first, second = Counter((a, y) for a, _, y in rows), Counter((b, y) for _, b, y in rows)
    classes = Counter(y for _, _, y in rows)
    gain = sum(
        n * log(n * classes[y] / (first[a, y] * second[b, y]))
        for (a, b, y), n in Counter(rows).items()
    )
    sizes = [len(data.domain[k].values) - 1 for k in (i, j)]
    return gain - (rule == "mdl") * log(len(data)) / 2 * len(classes) * sizes[0] * sizes[1]


def is_tree(arcs, n):
    """Tell whether n - 1 arcs with no direction join all n nodes."""
    reached = {0}
    for _ in range(n):
        reached |= {node for arc in arcs if reached & set(arc) for node in arc}
    return len(reached) == n
