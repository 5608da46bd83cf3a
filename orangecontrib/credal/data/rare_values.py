"""Pools the values that few cases have, so that a model neither names them nor gives them away.

The pool is an ordinary last value of the feature. Matching reads any unknown value as that one.
A feature with few values has no pool, and only loses those that no row has.
"""

from collections.abc import Mapping, Sequence
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd
from Orange.data import DiscreteVariable, Domain, Table, Variable
from Orange.preprocess.impute import ReplaceUnknowns
from Orange.preprocess.transformation import Identity, Lookup, MappingTransform
from scipy import sparse

from ..core.additive.sample import TrainingSample
from ..core.common.arrays import Bools, Floats, Ints
from ..core.common.progress import no_progress
from ..core.common.round_numbers import FEWEST_CASES
from .cells import Cells
from .columns import as_matrix, check_codes, value_counts
from .matching.sources import RARE, is_filled_in, is_retyped
from .names import match_values
from .tables import copied
from .targets import class_column, weights_or_ones

#: A feature with up to this many values keeps them all.
MOST_VALUES = 20


def long_categories(domain: Domain) -> list[int]:
    """Return the places of the features whose rare values are pooled."""
    features = enumerate(domain.attributes)
    return [j for j, v in features if v.is_discrete and len(v.values) > MOST_VALUES]


def with_rare_values_pooled(
    rows: Table, groups: Ints | None, exempt: Mapping[str, Sequence[str]] = {}
) -> Table:
    """The cases are the `groups`, or else the rows as the additive model counts them.

    `exempt` has, by feature, the values that the user has named, and that keep their names.
    """
    features, cells, columns = list(rows.domain.attributes), Cells(rows), {}
    sizes, classes = value_counts(features), np.unique(class_column(rows), return_inverse=True)[1]
    every, weights = np.arange(len(features)), weights_or_ones(rows)
    sample = TrainingSample(as_matrix(rows.X), every, sizes, classes, weights, no_progress, groups)
    for j in long_categories(rows.domain):
        cases = np.bincount(sample.column(j).values.astype(int), sample.cases(j), sizes[j])
        is_exempt = np.isin(features[j].values, exempt.get(features[j].name, ()))
        if not (is_named := (cases >= FEWEST_CASES) | is_exempt).all():
            old = cells.numbers(features[j])
            has_gaps = np.isnan(old).sum() >= FEWEST_CASES or is_filled_in(features[j])
            features[j], codes = _pooled(features[j], is_named, has_gaps)
            columns[j] = _recoded(old, codes)
    return _with_columns(rows, features, columns)


def without_empty_values(rows: Table, exempt: Mapping[str, Sequence[str]] = {}) -> Table:
    """Forget the values that are declared but have no row, as after a filter.

    They would get average points. Undeclared, they make a new row unfamiliar, as they would if the
    table had been loaded from a spreadsheet. A feature with one value left is not used anyway.
    """
    features, cells, columns = list(rows.domain.attributes), Cells(rows), {}
    for j, feature in enumerate(features):
        is_short = feature.is_discrete and 2 < len(feature.values) <= MOST_VALUES
        if not is_short or feature.compute_value is not None:
            continue
        old = cells.numbers(feature)
        stays = np.isin(np.arange(len(feature.values)), pd.unique(old))
        stays |= np.isin(feature.values, exempt.get(feature.name, ()))
        if 2 <= stays.sum() < len(stays):
            check_codes(old[:, None], [feature])
            columns[j] = _recoded(old, stays.cumsum() - 1.0)
            values = [*compress(feature.values, stays)]
            features[j] = DiscreteVariable(feature.name, values, sparse=feature.sparse)
            features[j].attributes = dict(feature.attributes)
    return _with_columns(rows, features, columns)


def _with_columns(rows: Table, features: list[Variable], columns: Mapping[int, Floats]) -> Table:
    if not columns:
        return rows
    X: Any = rows.X.tolil() if sparse.issparse(rows.X) else np.array(rows.X, dtype=float)
    for j, column in columns.items():
        X[:, [j]] = column[:, None]
    domain = Domain(features, rows.domain.class_vars, rows.domain.metas)
    return copied(rows, domain, X=X.tocsr() if sparse.issparse(X) else X)


def _recoded(cells: Floats, codes: Floats) -> Floats:
    return np.append(codes, np.nan)[np.nan_to_num(cells, nan=-1).astype(int)]


def _pooled(
    variable: DiscreteVariable, is_named: Bools, has_gaps: bool
) -> tuple[DiscreteVariable, Floats]:
    """Return the variable without its other values, and the new code of each old one."""
    old, recipe = variable.values, variable.compute_value
    named = [name for name, stays in zip(old, is_named, strict=True) if stays and name != RARE]
    # A rare spelling of a common value will be read as that value in new rows, so it is here too.
    matches, places = match_values(old, named), {name: code for code, name in enumerate(named)}
    codes = np.array([places.get(matches.get(name, RARE), len(named)) for name in old], dtype=float)
    if is_retyped(variable):  # it is read by its values' names, so the others find the pool
        kept = ((key, int(code)) for key, code in recipe.mapping.items() if is_named[int(code)])
        mapping = {key: float(codes[code]) for key, code in kept}
        recipe = MappingTransform(recipe.variable, mapping, recipe.dtype, recipe.unknown)
    elif type(recipe) in (Identity, Lookup, ReplaceUnknowns) and recipe.variable.is_discrete:
        recipe = _pooled_edit(recipe, codes, len(named), has_gaps)
    elif recipe is not None:
        recipe = Lookup(variable, codes)
    pooled = DiscreteVariable(variable.name, (*named, RARE), recipe, sparse=variable.sparse)
    pooled.attributes = dict(variable.attributes)
    return pooled, codes


def _pooled_edit(edit: Any, codes: Floats, pool: int, has_gaps: bool) -> Any:
    """An edit holds the column that it was made from, so that one loses its rare names too."""
    with np.errstate(invalid="ignore"):  # Orange's Lookup casts gaps to int
        every = np.append(np.arange(len(edit.variable.values)), np.nan)
        results = _recoded(edit.transform(every), codes)
    results, fill = results[:-1], float(results[-1])
    # A value that the edit drops stays a gap. With no gaps in the column, no row had it.
    stays = (results < pool) | (np.isnan(results) & has_gaps)
    source, source_codes = _pooled(edit.variable, stays, has_gaps)
    table = np.full(len(source.values), float(pool))
    table[source_codes[stays].astype(int)] = results[stays]
    if type(edit) is Lookup or not np.array_equal(table, np.arange(pool + 1)):
        return Lookup(source, table, fill)
    return Identity(source) if type(edit) is Identity else ReplaceUnknowns(source, fill)
