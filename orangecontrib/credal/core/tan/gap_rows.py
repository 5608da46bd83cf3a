"""The training cells whose completion counts alone cannot settle, and their completions.

A nonMAR gap in a feature with children enters several factors at once, so the model must know
which gaps and values share a row. It keeps those gaps and their neighbours in the forest, and no
other cell. Equal patterns are merged and sorted, so the rows' order is gone too.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import combinations_with_replacement, product
from math import comb, prod

import numpy as np

from ..common.arrays import MAR, NON_MAR, Floats, Ints, distinct_rows, summing
from ..common.progress import Progress, no_progress
from ..counting.codes import rows_with
from ..counting.counts import Counts, Sample, assume_mar, count
from ..network.factors import Factors
from ..network.forest import Forest


class GapLinks:
    """Gaps are numbered as `np.nonzero` finds them in `codes`.

    A gap enters its own node's factor. It also enters the factor of each child in its row, which
    is either another gap or a known cell, here said to be *under* the gap.
    """

    def __init__(self, forest: Forest, codes: Ints, weights: Floats) -> None:
        is_gap, above = codes == NON_MAR, forest.parent_codes(codes)
        number = np.cumsum(is_gap).reshape(codes.shape) - 1

        row, node = np.nonzero(is_gap)
        #: Per gap: its node, its parent's code, and its parent's number if that is a gap too.
        self.node, self.above = node, above[row, node]
        self.gap_above = number[row, forest.parents[node]]
        #: The gaps whose parent is a gap: all of them, and node by node from the roots down.
        self.chained = np.flatnonzero(self.above == NON_MAR)
        chained_nodes = set(node[self.chained].tolist())
        self.chained_by_node = [
            (n, self.chained[node[self.chained] == n]) for n in forest.order if n in chained_nodes
        ]
        self.sum_by_node = summing(node, len(forest), weights[row])

        row, node = np.nonzero((above == NON_MAR) & (codes >= 0))
        #: Per cell under a gap: its node, its code, and the gap's number.
        self.under_node, self.under_code = node, codes[row, node]
        self.under_gap = number[row, forest.parents[node]]
        self.sum_under_by_node = summing(node, len(forest), weights[row])
        self.sum_under_by_gap = summing(self.under_gap, len(self.node))


def count_with_gap_rows(sample: Sample, parents: Ints, progress: Progress = no_progress) -> Counts:
    """Return the counts, with the patterns that nonMAR inference needs."""
    counts = count(sample, parents, progress)
    forest = Forest(counts.parents, counts.cardinalities)
    if not any(counts.gap_weights(int(node))[1] for node in np.flatnonzero(forest.has_children)):
        return counts
    sample = sample.rows(rows_with(sample.codes, NON_MAR, forest.has_children))
    # A whole weight is that many rows, each completed on its own; any other weight is one row.
    weights = sample.row_weights
    is_whole = weights == np.round(weights)
    rows = {
        "codes": np.asarray(sample.codes),
        "classes": sample.classes,
        "weights": np.where(is_whole, 1.0, weights),
        "copies": np.where(is_whole, weights, 1.0),
    }
    return replace(counts, gap_rows=_patterns(rows, forest))


def with_mar(counts: Counts, features: Ints) -> Counts:
    """Return counts and patterns as they would be if these features' training gaps were MAR."""
    counts = assume_mar(counts, features)
    if not counts.gap_rows:
        return counts
    codes = counts.gap_rows["codes"].copy()
    codes[:, features] = np.maximum(codes[:, features], MAR)
    forest = Forest(counts.parents, counts.cardinalities)
    return replace(counts, gap_rows=_patterns({**counts.gap_rows, "codes": codes}, forest))


def _patterns(rows: dict[str, np.ndarray], forest: Forest) -> dict[str, np.ndarray]:
    shared = (rows["codes"] == NON_MAR) & forest.has_children
    needed = shared.copy()
    for node in forest.linked:
        needed[:, node] |= shared[:, forest.parents[node]]
        needed[:, forest.parents[node]] |= shared[:, node]
    rows = {**rows, "codes": np.where(needed, rows["codes"], MAR).astype(np.int32)}
    rows = {name: column[shared.any(axis=1)] for name, column in rows.items()}
    weight_ids = np.unique(rows["weights"], return_inverse=True)[1]
    keys = np.column_stack([rows["classes"], weight_ids, rows["codes"]]).astype(np.int32)
    first, inverse = distinct_rows(keys)
    merged = {name: column[first] for name, column in rows.items()}
    return {**merged, "copies": np.bincount(inverse, rows["copies"], len(first))}


class GapRows:
    """One class's patterns. A completion gives every gap in `codes` a value."""

    def __init__(self, forest: Forest, codes: Ints, weights: Floats, copies: Floats) -> None:
        self.forest, self.codes = forest, codes
        self._unit_weights, self._copies = weights, copies
        self.weights = weights * copies
        #: The weight of each node's gaps.
        self.per_node = self.weights @ (codes == NON_MAR)
        self.is_whole = bool((weights == 1).all())

    @classmethod
    def by_class(cls, counts: Counts, forest: Forest) -> dict[int, "GapRows"]:
        rows, fields = counts.gap_rows, ("codes", "weights", "copies")
        return {
            int(c): cls(forest, *(rows[n][rows["classes"] == c] for n in fields))
            for c in (np.unique(rows["classes"]) if rows else ())
        }

    @cached_property
    def links(self) -> GapLinks:
        return GapLinks(self.forest, self.codes, self.weights)

    @cached_property
    def links_with_hidden_row(self) -> GapLinks:
        """The hidden row is a last pattern, all gaps. Its weight is left to each test row."""
        codes = np.vstack([self.codes, np.full(len(self.forest), NON_MAR)])
        return GapLinks(self.forest, codes, np.append(self.weights, 0))

    def all_completions(self, most: int) -> tuple["GapRows", Ints] | None:
        """Return the patterns as single rows, and their completions; None if over `most`.

        Copies of a pattern are interchangeable, so only how many take each filling matters.
        """
        n_completions = 1
        for pattern, copies in zip(self.codes, self._copies, strict=True):
            fillings = prod(self.forest.cardinalities[pattern == NON_MAR].tolist())
            if max(fillings, copies) > most:
                return None
            n_completions *= comb(int(copies) + fillings - 1, fillings - 1)
            if n_completions * self._copies.sum() > 16 * most or n_completions > most:
                return None
        options = [np.array(list(self._fillings(index))) for index in range(len(self.codes))]
        choices = np.unravel_index(np.arange(n_completions), [len(option) for option in options])
        completed = np.hstack([o[choice] for o, choice in zip(options, choices, strict=True)])
        row = np.repeat(np.arange(len(self.codes)), self._copies.astype(int))
        single = GapRows(self.forest, self.codes[row], self._unit_weights[row], np.ones(len(row)))
        return single, completed[:, single.codes == NON_MAR]

    def _fillings(self, index: int) -> Iterator[tuple[tuple[int, ...], ...]]:
        cells = zip(self.codes[index].tolist(), self.forest.cardinalities.tolist(), strict=True)
        rows = product(*(range(size) if code == NON_MAR else [code] for code, size in cells))
        return combinations_with_replacement(rows, int(self._copies[index]))

    def completed(self, settled: Factors, c: int, values: Ints) -> Factors:
        """Return class c's tables under each completion, with completions in place of classes.

        `values` is completions × gaps, the gaps in the order of `np.nonzero`.
        """
        n = len(values)
        is_gap = self.codes == NON_MAR
        gap_index = np.cumsum(is_gap).reshape(is_gap.shape) - 1
        above = self.forest.parent_codes(self.codes)
        counted = (is_gap | (above == NON_MAR)) & (self.codes != MAR) & (above != MAR)

        def filled(rows: Ints, node: int) -> Ints:
            own = self.codes[rows, node]
            return np.where(own == NON_MAR, values[:, gap_index[rows, node]], own)

        hits, totals = [], []
        for node, parent in enumerate(self.forest.parents):
            shape = (n, *settled.hits[node].shape[1:])
            rows = np.flatnonzero(counted[:, node])
            parent_values = filled(rows, parent) if parent >= 0 else 0
            cells = (np.arange(n)[:, None] * shape[1] + parent_values) * shape[2] + filled(
                rows, node
            )
            weights = np.tile(self.weights[rows], n)
            added = np.bincount(cells.ravel(), weights, prod(shape)).reshape(shape)
            hits.append(settled.hits[node][c] + added)
            totals.append(settled.totals[node][c] + added.sum(axis=2, keepdims=True))
        return Factors(np.full(n, settled.class_counts[c]), hits, totals)
