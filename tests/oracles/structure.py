"""The best forest under constraints, by listing every choice of parents."""

from functools import cache
from itertools import product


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
