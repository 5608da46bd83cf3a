"""A tree-augmented model's forest, by feature name."""

from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np
import pandas as pd
from Orange.data import Table

from .core.arrays import Floats, Ints
from .core.counts import Counts
from .core.mutual_information import gain_of_counts
from .core.slots import VALUES
from .core.tan.forest import topological_order
from .encoding import Encoder
from .missingness import WORDS
from .notices import notify, quoted
from .tables import frame_to_table

_NODE_COLUMNS = [
    "parent",
    "strength",
    "rows_per_configuration",
    "fewest_rows",
    "gap_share",
    "non_mar",
]


def arcs_from_table(table: Table) -> dict[str, str]:
    """Read a table with the columns "parent" and "child", as `Structure.to_table` writes it."""
    if not all(name in table.domain for name in ("parent", "child")):
        raise ValueError("A table of arcs needs two columns, named 'parent' and 'child'.")
    arcs: dict[str, str] = {}
    for row in table:
        child, parent = str(row["child"]), str(row["parent"])
        if arcs.setdefault(child, parent) != parent:
            raise ValueError(f"'{child}' has two parents in the table of arcs. Keep one.")
    return arcs


def check_acyclic(arcs: Mapping[str, str]) -> None:
    names = list(dict.fromkeys([*arcs, *arcs.values()]))
    index = {name: place for place, name in enumerate(names)}
    reached = set(topological_order(np.array([index.get(arcs.get(n, ""), -1) for n in names])))
    if stuck := [name for place, name in enumerate(names) if place not in reached]:
        raise ValueError(
            f"The structure has a cycle among {quoted(stuck)}. Leave one of them without a parent."
        )


def parents_from_names(arcs: Mapping[str, str], encoder: Encoder) -> Ints:
    """Return the parent of each of the encoder's features, or -1."""
    known = dict.fromkeys(v.name for v in encoder.domain.attributes + encoder.original.attributes)
    if unknown := [name for name in dict.fromkeys([*arcs, *arcs.values()]) if name not in known]:
        raise ValueError(
            f"The structure names {quoted(unknown)}, but the features are {quoted(known)}. "
            "The class is every feature's parent already."
        )
    index = {feature.name: place for place, feature in enumerate(encoder.features)}
    if idle := [name for name in dict.fromkeys([*arcs, *arcs.values()]) if name not in index]:
        notify(f"Arcs at {quoted(idle)} are left out: preprocessing left no two values there.")
    return np.array([index.get(arcs.get(name, ""), -1) for name in index], dtype=int)


class Structure(Mapping[str, str]):
    """Maps each feature that has a parent to that parent, so it can be a learner's `structure`."""

    def __init__(
        self,
        encoder: Encoder,
        counts: Counts,
        classes: Sequence[str],
        bounds: Callable[[], list[tuple[Floats, Floats]]],
    ) -> None:
        self._encoder, self._counts, self._slots = encoder, counts, counts.slots
        self._classes, self._bounds = list(classes), bounds
        #: The features that the model uses, in the table's order.
        self.features = tuple(feature.name for feature in encoder.features)
        pairs = zip(self.features, counts.parents, strict=True)
        self._parents = {name: self.features[parent] for name, parent in pairs if parent >= 0}

    def __getitem__(self, feature: str) -> str:
        return self._parents[feature]

    def __iter__(self) -> Iterator[str]:
        return iter(self._parents)

    def __len__(self) -> int:
        return len(self._parents)

    def __repr__(self) -> str:
        return f"Structure({self._parents!r})"

    def nodes(self) -> pd.DataFrame:
        """Return a row per feature: its parent, the arc's strength, and how thin its counts are.

        `strength` is the mutual information with the parent given the class, in nats. A
        configuration is a class with one value of the parent.
        """
        rows = []
        for feature, name in enumerate(self.features):
            known = self._known(feature)
            per_configuration = known.sum(axis=2)
            gain = gain_of_counts(known) if name in self else np.nan
            rows.append(
                {
                    "parent": self.get(name),
                    "strength": gain / known.sum() if known.any() else gain,
                    "rows_per_configuration": per_configuration.mean(),
                    "fewest_rows": per_configuration.min(),
                    "gap_share": sum(self._counts.gap_weights(feature))
                    / self._counts.per_class.sum(),
                    "non_mar": WORDS[self._encoder.marks[feature]],
                }
            )
        return pd.DataFrame(rows, pd.Index(self.features, name="feature"), _NODE_COLUMNS)

    def conditional_table(self, feature: str) -> pd.DataFrame:
        """Return a row per class, parent's value and own value: counts and probability bounds."""
        if feature not in self.features:
            raise ValueError(
                f"The model does not use '{feature}'; it uses {quoted(self.features)}."
            )
        place, variables = self.features.index(feature), self._encoder.features
        parent = self._counts.parents[place]
        levels = [
            self._classes,
            variables[parent].values if parent >= 0 else [""],
            variables[place].values,
        ]
        known = self._known(place)
        lower, upper = self._bounds()[place]
        totals = np.broadcast_to(known.sum(axis=2, keepdims=True), known.shape)
        columns = {"count": known, "total": totals, "lower": lower, "upper": upper}
        index = pd.MultiIndex.from_product(levels, names=["class", "parent_value", "value"])
        return pd.DataFrame({name: values.ravel() for name, values in columns.items()}, index)

    def to_table(self) -> Table:
        """Return the arcs, strongest first."""
        arcs = self.nodes().loc[list(self)].sort_values("strength", ascending=False, kind="stable")
        columns = ["parent", "feature", "strength", "rows_per_configuration", "fewest_rows"]
        arcs = arcs.reset_index()[columns].rename(columns={"feature": "child"})
        return frame_to_table(arcs.astype(dict.fromkeys(columns[2:], float)), "Arcs")

    def _known(self, feature: int) -> Floats:
        """Return classes × parent's values × own values."""
        part = self._slots.view(self._counts.table, feature)[:, VALUES]
        return (part[VALUES] if self._counts.parents[feature] >= 0 else part).transpose(2, 0, 1)
