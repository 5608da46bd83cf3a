"""What a fitted scorecard keeps: every number that its answers depend on."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from ..common.arrays import Floats, Ints
from ..counting.counts import Counts, assume_mar
from ..counting.slots import MAR_SLOT, NON_MAR_SLOT
from .bins import Binning

#: The parent of a table over one feature.
NO_PARENT = -1


class CountTable(NamedTuple):
    """A table's binnings, by their places among the scorecard's."""

    parent: int
    child: int


class Priors(NamedTuple):
    """The imagined rows that smooth the counts."""

    #: The prior mass m of the class table, of a table over one feature, and of a pair's.
    class_mass: float
    single_mass: float
    pair_mass: float
    #: The rows that are spread evenly over a feature's bins in its prior mean β.
    even_mass: float
    #: The weight of rows that counts as one case, which is the unit of these masses and of s.
    case_weight: float = 1.0


@dataclass(frozen=True)
class Scorecard:
    #: The plain counts of each feature.
    counts: Counts
    #: By two features, the lower first: the slots of one × those of the other × classes.
    pair_counts: dict[tuple[int, int], Floats]
    binnings: list[Binning]
    tables: list[CountTable]
    #: The weight of the class table, then that of each of `tables`.
    weights: Floats
    priors: Priors

    def features_of(self, table: CountTable) -> tuple[int, ...]:
        """Return the table's one or two features, in rising order."""
        return tuple(sorted(self.binnings[b].feature for b in table if b != NO_PARENT))

    def used_features(self) -> set[int]:
        return {
            j for t in np.flatnonzero(self.weights[1:]) for j in self.features_of(self.tables[t])
        }

    def assuming_mar(self, features: Ints) -> Self:
        pair_counts, cleared = dict(self.pair_counts), set(features.tolist())
        for pair in pair_counts:
            for axis in (axis for axis, feature in enumerate(pair) if feature in cleared):
                pair_counts[pair] = pair_counts[pair].copy()
                slots = pair_counts[pair].swapaxes(0, axis)
                slots[MAR_SLOT] += slots[NON_MAR_SLOT]
                slots[NON_MAR_SLOT] = 0
        return replace(self, counts=assume_mar(self.counts, features), pair_counts=pair_counts)

    def to_arrays(self) -> dict[str, Any]:
        return {
            "cardinalities": self.counts.cardinalities,
            "per_class": self.counts.per_class,
            "table": self.counts.table,
            "pairs": np.array(list(self.pair_counts), dtype=np.int64).reshape(-1, 2),
            "pair_counts": list(self.pair_counts.values()),
            "binned_features": np.array([b.feature for b in self.binnings], dtype=np.int64),
            "bins": [binning.bins for binning in self.binnings],
            "tables": np.array(self.tables, dtype=np.int64).reshape(-1, 2),
            "weights": self.weights,
            "priors": self.priors._asdict(),
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Any]) -> Self:
        sizes, pairs = arrays["cardinalities"], map(tuple, arrays["pairs"].tolist())
        return cls(
            Counts(sizes, np.full(len(sizes), -1), arrays["per_class"], arrays["table"]),
            dict(zip(pairs, arrays["pair_counts"], strict=True)),
            list(map(Binning, arrays["binned_features"].tolist(), arrays["bins"])),
            [CountTable(*table) for table in arrays["tables"].tolist()],
            arrays["weights"],
            Priors(**arrays["priors"]),
        )
