"""Which columns number, name or date a row, and so tell nothing about a new one.

- A row's number or name: It has at least 20 cells, and under a tenth are repeats. It is a category,
  or whole numbers that have an id's name, count the rows, or repeat too seldom for their span to be
  measurements.
- A date: It has that type, or nine in ten of its values are like `31/12/2024`, `31-Dec-2024` or
  `20241231`. A time of day is none.
- A second name of the group's cases: It is a category or has an id's name, and has nearly one value
  for each of ten cases or more. It is set aside too.
- A column that was cut, scaled or one-hot coded before the learner: Its source was a date or had an
  id's name, or it rises in equal steps. No group is found in it, so put such steps into the
  learner's *Preprocessor* input.
"""

import re
from itertools import islice
from typing import Literal, TypeAlias

import numpy as np
from Orange.data import Table, Variable
from Orange.preprocess.discretize import Discretizer
from Orange.preprocess.transformation import Indicator, Normalizer
from scipy.special import pdtr

from ..core.common.arrays import Bools, Floats, Ints, blocks
from .cells import Cells
from .glimpse import are_whole, cells_at, count_distinct, filled_features, some_rows
from .names import PLACEHOLDERS, loosely
from .recipes import lineage
from .spelled_numbers import obstacle_in, obstacle_of

Kind: TypeAlias = Literal["number", "name", "date", "case"]

_WHO = (
    "patient|subject|person|customer|client|account|user|household|case|participant"
    "|cust|borrower|applicant|obligor|debtor"
)
#: Says whose row it is, where another id may be a visit's or a ward's.
CASE_NAME = re.compile(rf"(?i:^({_WHO})[\W_]*(id|no|nr|number|code|name)?$|^(u?subjid|pid)$)")
ID_NAME = re.compile(rf"{CASE_NAME.pattern}|(?i:(^|[\W_])(id|mrn)$|^id[\W_])|[a-z]I[dD]$")
#: What people and programs call a running number.
_ROW_NUMBER_NAME = re.compile(
    r"(?i)^(#|no\.?|nr\.?|index|row[\W_]*(names?|no|number)?|unnamed: 0)$"
)
_NAMES_ROW = re.compile(r"(?i:(^|[\W_])(id|name)$)|[a-z](ID|Id|Name)$")
_DATE = re.compile(
    r"\s*(\d{4}([-/.])\d\d?\2\d\d?|\d\d?([-/.])\d\d?\3\d{4}|\d\d?/\d\d?/\d\d"
    r"|[0-3]\d\.[01]\d\.\d\d|\d\d?[- ]?(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
    r"[a-z]*[- ]?(\d\d){1,2})([ T:]|$)"
)
#: A column is one of dates if this share of its distinct values are. The rest stand for "unknown".
_MOSTLY_DATES = 0.9

#: A case's id repeats in this share of the rows. With fewer repeats it names the rows themselves.
REPEATED = 0.1
#: With fewer rows than this, any column may have no repeats.
_FEWEST_ROWS = 20
#: A second name of this many cases or more has a value for most of them, and one for each.
_FEWEST_CASES, _MOSTLY_DISTINCT = 10, 0.8
#: A running number spans under this many times the rows, unless most of its rows were left out.
_SPAN = 3
#: Measurements repeat by chance. Numbers that have so few repeats this rarely were handed out.
_LEVEL = 1e-4


def has_id_name(name: str) -> bool:
    """Tell whether a column is called as an id or a running number is."""
    return bool(ID_NAME.search(name) or _ROW_NUMBER_NAME.match(name))


def naming_columns(data: Table) -> list[Variable]:
    """Return the columns that are called an id or a name, and then the first other text."""
    domain, cells = data.domain, Cells(data)
    # A feature called "account" or "case" is as likely to be a kind as to be a name.
    named = [v for v in domain.metas if _NAMES_ROW.search(v.name) or ID_NAME.search(v.name)]
    named += [v for v in domain.attributes if _NAMES_ROW.search(v.name)]
    texts = (v for v in domain.metas if v.is_string and v.compute_value is None and v not in named)
    return [*named, *islice((v for v in texts if not obstacle_of(v, cells)), 1)]


def row_naming_features(data: Table, originals: Ints) -> dict[str, Kind]:
    """Return such features by name, in the table's order. `originals` leaves out the copies."""
    features = data.domain.attributes
    kinds: dict[int, Kind] = {j: "date" for j, v in enumerate(features) if is_declared_date(v)}
    kinds |= {j: kind for j, v in enumerate(features) if (kind := _by_origin(v, data, j))}
    places = filled_features(data, fewest=len(originals) / 2)
    glimpsed = some_rows(originals)
    for block in blocks(len(places), len(glimpsed)):
        seen = cells_at(data.X, glimpsed, places[block])
        kinds |= dict.fromkeys(places[block][are_packed_dates(seen)].tolist(), "date")
        # A part of the rows has no larger share of repeats than the whole, but for luck.
        is_likely = count_distinct(seen) >= (1 - 2 * REPEATED) * (~np.isnan(seen)).sum(axis=0)
        likely = places[block][is_likely & are_whole(seen)]
        for part in blocks(len(likely), len(originals)):
            variables = [features[j] for j in likely[part]]
            names_rows = _name_rows(variables, cells_at(data.X, originals, likely[part]))
            for j in likely[part][names_rows].tolist():
                kinds.setdefault(j, "name" if features[j].is_discrete else "number")
    return {features[j].name: kinds[j] for j in sorted(kinds)}


def _by_origin(feature: Variable, data: Table, place: int) -> Kind | None:
    """Cutting, scaling or one-hot coding an id or a date hides its values, but not what it was."""
    if feature.compute_value is None:
        return None
    *steps, origin = lineage(feature)
    recipes = [step.compute_value for step in steps]
    if not any(isinstance(recipe, Discretizer | Normalizer | Indicator) for recipe in recipes):
        return None
    if is_declared_date(origin):
        return "date"
    is_id = has_id_name(origin.name)
    if origin.is_discrete:
        return "name" if is_id and len(origin.values) >= _FEWEST_ROWS else None
    if is_id:
        return "number"
    if len(data) < _FEWEST_ROWS or not isinstance(recipes[0], Normalizer):
        return None
    rises = np.diff(cells_at(data.X, np.arange(len(data)), np.array([place]))[:, 0])
    return "number" if rises[0] and np.allclose(rises, rises[0], atol=0) else None


def names_of_cases(data: Table, cases: Ints) -> dict[str, Kind]:
    """Return the features that name the same `cases` once more, as a surname beside an id does."""
    twins: dict[str, Kind] = {}
    n_cases, cells = int(cases.max(initial=0)) + 1, Cells(data)
    for feature in data.domain.attributes if n_cases >= _FEWEST_CASES else ():
        is_named = feature.is_discrete and len(feature.values) >= _MOSTLY_DISTINCT * n_cases
        if is_named or (feature.is_continuous and ID_NAME.search(feature.name)):
            column = cells.numbers(feature)
            pairs = np.unique(np.column_stack([cases, column])[~np.isnan(column)], axis=0)
            is_fixed = _MOSTLY_DISTINCT * len(pairs) <= len(np.unique(pairs[:, 0]))
            if is_fixed and len(np.unique(pairs[:, 1])) >= _MOSTLY_DISTINCT * n_cases:
                twins[feature.name] = "case"
    return twins


def _name_rows(variables: list[Variable], columns: Floats) -> Bools:
    n_known = (~np.isnan(columns)).sum(axis=0)
    n_repeats = n_known - count_distinct(columns)
    differ = (n_known >= _FEWEST_ROWS) & (n_repeats < REPEATED * n_known) & are_whole(columns)
    is_handed_out = _are_handed_out(columns[:, differ], n_known[differ], n_repeats[differ])
    for j, is_running in zip(np.flatnonzero(differ), is_handed_out, strict=True):
        variable = variables[j]
        if variable.is_discrete:
            differ[j] = not obstacle_in(variable.values)
        elif not is_running:
            differ[j] = has_id_name(variable.name)
    return np.asarray(differ)


def _are_handed_out(columns: Floats, n_known: Ints, n_repeats: Ints) -> Bools:
    """Per column of whole numbers: it counts the rows, or has too few repeats for its span."""
    span = np.fmax.reduce(columns, axis=0) - np.fmin.reduce(columns, axis=0) + 1
    rises, falls = columns[1:] > columns[:-1], columns[1:] < columns[:-1]
    counts_rows = (rises.all(axis=0) | falls.all(axis=0)) & (span < _SPAN * n_known)
    # Even draws repeat least, so any real measurement is to be expected to repeat more.
    expected = np.maximum(n_known + span * np.expm1(n_known * np.log1p(-1 / span)), 0)
    return np.asarray(counts_rows | (span == n_known) | (pdtr(n_repeats, expected) < _LEVEL))


def is_declared_date(variable: Variable) -> bool:
    """By its type, or as categories like 31/12/2024. A time of day comes again, so it is none."""
    if variable.is_time:
        return bool(variable.have_date or not variable.have_time)
    values = variable.values if variable.is_discrete else ()
    values = [value for value in values if loosely(value) not in PLACEHOLDERS]
    if len(values) < 2 or not any(
        map(_DATE.match, (values[0], values[len(values) // 2], values[-1]))
    ):
        return False
    return sum(bool(_DATE.match(value)) for value in values) >= _MOSTLY_DATES * len(values)


def are_packed_dates(columns: Floats) -> Bools:
    """Per column: it has several numbers like 20241231, and no others but a code or two.

    >>> are_packed_dates(np.array([[20241231.0, 20241232], [20250101, 20250101]])).tolist()
    [True, False]
    """
    are_dates = np.array(((columns >= 1900_01_01) & (columns <= 2100_12_31)).any(axis=0))
    for j in np.flatnonzero(are_dates):
        packed = np.unique(columns[np.isfinite(columns[:, j]), j])
        is_valid = np.isin(packed // 100 % 100, range(1, 13)) & np.isin(packed % 100, range(1, 32))
        is_valid &= (packed >= 1900_01_01) & (packed <= 2100_12_31)
        are_dates[j] = is_valid.sum() > 1 and is_valid.mean() >= _MOSTLY_DATES
    return np.asarray(are_dates)
