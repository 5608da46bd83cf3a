"""A tree-augmented model's forest, by feature name."""

from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np
import pandas as pd
from Orange.data import Table

from ..core.common.arrays import Floats
from ..core.counting.counts import Counts
from ..core.counting.slots import VALUES
from ..core.structure.mutual_information import gain_of_counts
from ..data.encoding import Encoder
from ..data.marks import WORDS
from ..data.tables import frame_to_table
from ..data.words import quoted

THIN_ROWS = 5
_NODE_COLUMNS = [
    "parent",
    "strength",
    "rows_per_configuration",
    "fewest_rows",
    "gap_share",
    "non_mar",
]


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

    def thinnest_classes(self) -> pd.DataFrame:
        """Return a row per feature: the `class` with the fewest known values, and its
        `rows_per_configuration`. A mean over all classes would hide one that has none.
        """
        per_class = (self._known(j).sum(axis=2).mean(axis=1) for j in range(len(self.features)))
        rows = [(self._classes[rows.argmin()], rows.min()) for rows in per_class]
        index = pd.Index(self.features, name="feature")
        return pd.DataFrame(rows, index, ["class", "rows_per_configuration"])

    def thin_shares(self) -> pd.Series:
        """Return, by feature, how often a row meets a configuration with under 5 known values.

        A row meets its parent's value in every class. Classes with under 5 rows in all are left
        out: they are thin in every feature, and so tell none apart.
        """
        per_class = self._counts.per_class
        classes, shares = (per_class >= THIN_ROWS) | (per_class.max() < THIN_ROWS), []
        for j in range(len(self.features)):
            rows = self._known(j).sum(axis=2)
            is_thin = (rows[classes] < THIN_ROWS).mean(axis=0)
            shares.append(np.average(is_thin, weights=rows.sum(axis=0)) if rows.any() else 1.0)
        return pd.Series(shares, pd.Index(self.features, name="feature"), float, "thin_share")

    def conditional_table(self, feature: str) -> pd.DataFrame:
        """Return a `feature`'s counts and bounds, by class, parent's value and own value."""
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


def same_fit(first: Structure, second: Structure) -> bool:
    """Tell whether two models have the same classes, values, marks, arcs and counts."""
    names = [
        (s._classes, [(v.name, v.values) for v in s._encoder.features], s._encoder.marks, dict(s))
        for s in (first, second)
    ]
    return names[0] == names[1] and np.allclose(first._counts.table, second._counts.table, 1e-9, 0)
