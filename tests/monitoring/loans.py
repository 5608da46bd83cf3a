"""A lender's applicants, whose true risks are known, and the ways in which outcomes come back."""

import numpy as np
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table, TimeVariable

from orangecontrib.credal.data.tables import with_metas
from tests.tables import changed

WEIGHTS = np.array([1.0, 0.8, 0.7, 0.6, 0.6, 0.5, 0.5, 0.4])
DOMAIN = Domain(
    [ContinuousVariable(f"x{j}") for j in range(len(WEIGHTS))],
    DiscreteVariable("loan", ["good", "bad"]),
)


def applicants(rng, n_rows, drift=0.0, per_case=1, alike=0.8):
    """`drift` moves every feature. The `per_case` rows of a case share `alike` of all variance."""
    case = np.arange(n_rows) // per_case
    noise = rng.normal(size=(n_rows, len(WEIGHTS) + 1))
    if per_case > 1:
        noise = alike**0.5 * rng.normal(size=noise.shape)[case] + (1 - alike) ** 0.5 * noise
    X = noise[:, 1:] + drift
    table = Table.from_numpy(DOMAIN, X, 1.0 * (X @ WEIGHTS + 1.7 * noise[:, 0] > 1.4))
    return with_column(table, "customer", case) if per_case > 1 else table


def with_column(data, name, values):
    return with_metas(data, [(ContinuousVariable(name), np.asarray(values, dtype=float))])


def with_dates(data, months, name="date", days=0):
    """Month 0 is January 2024."""
    dates = (np.datetime64("2024-01") + np.asarray(months)).astype("datetime64[D]") + days
    seconds = dates.astype("datetime64[s]").astype(float)
    return with_metas(data, [(TimeVariable(name, have_date=True), seconds)])


def known_only(data, is_known):
    return changed(data, Y=np.where(is_known, data.Y, np.nan))


def returned(data, months, is_drawn, is_known):
    """The table that worklists give when they have been filled in."""
    drawn = DiscreteVariable("drawn for checking", ["no", "yes"])
    marked = with_metas(known_only(data, is_known), [(drawn, 1.0 * is_drawn)])
    return with_dates(marked, months, "worklist date")
