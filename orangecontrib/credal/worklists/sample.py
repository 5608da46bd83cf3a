"""Draws the rows of a worklist that are followed up whatever their answer."""

import datetime
from hashlib import sha256
from math import ceil
from numbers import Real

import numpy as np
import pandas as pd
from Orange.data import Table

from ..core.common.arrays import Bools
from ..data.cells import Cells
from ..data.matching import name_in
from ..data.matching.conversion import named_values

#: By default: this share of the rows, but enough to be of use and no more than a person can do.
USUAL_SHARE, FEWEST_DRAWN, MOST_DRAWN = 0.05, 30, 500


def sample_size(n_rows: int, share: float | None) -> int:
    """Return how many rows are drawn.

    >>> [sample_size(n, None) for n in (20, 100, 1000, 10**6)], sample_size(100, 0.07)
    ([20, 30, 50, 500], 7)
    """
    if share is None:
        return min(max(sample_size(n_rows, USUAL_SHARE), FEWEST_DRAWN), MOST_DRAWN, n_rows)
    if isinstance(share, bool) or not isinstance(share, Real) or not 0 <= share <= 1:
        raise ValueError(
            f"check_share must be a share from 0 to 1, such as 0.05 for 5%, not {share!r}."
        )
    return ceil(float(share) * n_rows * (1 - 1e-12))  # 0.07 × 100 is a hair above 7


def batch_digest(table: Table, target: str) -> str:
    """Return a code for the rows' values. The target and the columns' roles take no part."""
    cells, digest = Cells(table), sha256(str(len(table)).encode())
    left_out = name_in(table.domain, target)
    for variable in sorted(table.domain.variables + table.domain.metas, key=str):
        if variable.name == left_out:
            continue
        if variable.is_continuous:
            rows, numbers = cells.stored(variable) or (np.arange(len(table)), None)
            numbers = cells.numbers(variable) if numbers is None else numbers
            parts = [rows[numbers != 0], np.where(np.isnan(numbers), np.nan, numbers)[numbers != 0]]
            digest.update(np.array(parts, dtype="<f8").tobytes())
        else:
            column = cells.raw(variable) if variable.is_string else cells.numbers(variable)
            names, codes = named_values(variable, column)
            hashes = pd.util.hash_array(np.array([*map(ascii, names), ""], dtype=object))
            digest.update(hashes.astype("<u8")[codes].tobytes())
    return digest.hexdigest()


def drawn_rows(n_rows: int, size: int, batch: str, date: datetime.date) -> Bools:
    """Every set of `size` rows is as likely, and a larger sample holds a smaller one.

    The seed is the batch and the month, and nothing of the model. So a list that is made again has
    the same sample, and nobody can draw until it suits them.
    """
    generator = np.random.default_rng([int(batch, 16), date.year, date.month])
    return generator.permutation(n_rows) < size


def list_identity(batch: str, model_fingerprint: str, date: datetime.date, size: int) -> str:
    digits = sha256(f"{batch} {model_fingerprint} {date} {size}".encode()).hexdigest()
    return f"W-{digits[:8].upper()}"
