"""Pools the values that few cases have, so that a model neither names them nor gives them away.

The pool is an ordinary last value of the feature. Matching reads any unknown value as that one.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from Orange.data import DiscreteVariable, Domain, Table, Variable
from Orange.preprocess.impute import ReplaceUnknowns
from Orange.preprocess.transformation import Identity, Lookup, MappingTransform
from scipy import sparse

from ..core.common.arrays import Bools, Floats
from ..core.common.round_numbers import FEWEST_CASES
from .names import match_values
from .tables import copied

RARE = "(rare or new)"
#: A feature with up to this many values keeps them all.
_MOST_VALUES = 20


def has_pool(variable: Variable) -> bool:
    return bool(variable.is_discrete) and variable.values[-1:] == (RARE,)


def long_categories(domain: Domain) -> list[int]:
    """Return the places of the features whose rare values are pooled."""
    features = enumerate(domain.attributes)
    return [j for j, v in features if v.is_discrete and len(v.values) > _MOST_VALUES]


def with_rare_values_pooled(rows: Table, cases_of: Callable[[int], Floats]) -> Table:
    """`cases_of` takes a feature's place, and counts the cases that have each of its values."""
    features, new_codes = list(rows.domain.attributes), {}
    for j in long_categories(rows.domain):
        if not (is_named := cases_of(j) >= FEWEST_CASES).all():
            features[j], new_codes[j] = _pooled(features[j], is_named)
    if not new_codes:
        return rows
    X = rows.X.tolil() if sparse.issparse(rows.X) else np.array(rows.X, dtype=float)
    for j, codes in new_codes.items():
        old = rows.X[:, [j]]
        X[:, [j]] = _recoded(old.toarray() if sparse.issparse(old) else old, codes)
    domain = Domain(features, rows.domain.class_vars, rows.domain.metas)
    return copied(rows, domain, X=X.tocsr() if sparse.issparse(X) else X)


def _recoded(cells: Any, codes: Floats) -> Floats:
    return np.append(codes, np.nan)[np.nan_to_num(cells, nan=-1).astype(int)]


def _pooled(variable: DiscreteVariable, is_named: Bools) -> tuple[DiscreteVariable, Floats]:
    """Return the variable without its other values, and the new code of each old one."""
    old = variable.values
    named = [name for name, stays in zip(old, is_named, strict=True) if stays and name != RARE]
    # A rare spelling of a common value will be read as that value in new rows, so it is here too.
    matches, places = match_values(old, named), {name: code for code, name in enumerate(named)}
    codes = np.array([places.get(matches.get(name, RARE), len(named)) for name in old], dtype=float)
    recipe = variable.compute_value and _pooled_recipe(variable, codes, len(named))
    pooled = DiscreteVariable(variable.name, (*named, RARE), recipe, sparse=variable.sparse)
    pooled.attributes = dict(variable.attributes)
    return pooled, codes


def _pooled_recipe(variable: DiscreteVariable, codes: Floats, pool: int) -> Any:
    """An edit holds the column that it was made from, so that one loses its rare names too."""
    recipe = variable.compute_value
    if type(recipe) is MappingTransform:
        mapping = {key: float(_recoded(code, codes)) for key, code in recipe.mapping.items()}
        named = {key: code for key, code in mapping.items() if code < pool}
        return MappingTransform(recipe.variable, named, recipe.dtype, recipe.unknown)
    if type(recipe) not in (Identity, Lookup, ReplaceUnknowns) or not recipe.variable.is_discrete:
        return Lookup(variable, codes)
    results = _recoded(recipe.transform(np.arange(float(len(recipe.variable.values)))), codes)
    source, source_codes = _pooled(recipe.variable, results < pool)
    table = np.full(len(source.values), float(pool))
    table[source_codes[results < pool].astype(int)] = results[results < pool]
    with np.errstate(invalid="ignore"):  # Orange's Lookup casts gaps to int
        fill = float(_recoded(recipe.transform(np.array([np.nan])), codes)[0])
    if type(recipe) is Lookup or not np.array_equal(table, np.arange(pool + 1)):
        return Lookup(source, table, fill)
    return Identity(source) if type(recipe) is Identity else ReplaceUnknowns(source, fill)
