"""A row's main factors: which of its own values speak for its best guess, and which against."""

import re
from collections.abc import Callable, Sequence
from functools import cache
from math import isinf, isnan
from typing import NamedTuple

import numpy as np
from Orange.data import Domain, Table, Variable

from ..core.common.arrays import Floats, Ints, blocks, summing
from ..core.common.progress import Progress
from ..data.matching.planner import Plan
from ..data.matching.reader import Reader
from ..data.matching.steps import Gaps, Read
from ..data.notices import collect
from ..data.recipes import lineage
from ..data.tables import with_only
from ..data.unfamiliar import Unfamiliar
from ..data.words import limit_text, text_of

#: A row names at most this many values on each side, if they move the log odds by this much.
MOST_NAMED, LEAST_WEIGHT = 3, 0.05
#: A model with no points answers once more for each column, so its time grows with their square.
MOST_BLANKED = 200
_BOUND = re.compile(r"(<=|>=|[<>≤≥]) ?(-?[\d.]+)")
_BOUND_WORDS = {"<": "below {}", ">": "above {}", "≤": "{} or less", "≥": "{} or more"}


class MainFactors(NamedTuple):
    #: Like "checking account below 0; duration = 48", the strongest first.
    factors_for: str = ""
    factors_against: str = ""
    #: The class that the best guess is compared with, and that `factors_against` speak for.
    runner_up: str = ""


class Weights(NamedTuple):
    """How much a model's features move the log odds of one class to another."""

    features: Sequence[Variable]
    #: Given some rows and each one's two classes, returns rows × features.
    of_rows: Callable[[slice, Ints, Ints], Floats]
    #: About how many numbers that takes for a row.
    cells_each: int
    #: Given a feature's place and some rows, returns a note on each one's value.
    notes: Callable[[int, Ints], list[str]] | None = None


def among_own_classes(
    weigh: Callable[[slice, Ints, Ints], Floats], own: Sequence[str], declared: Sequence[str]
) -> Callable[[slice, Ints, Ints], Floats]:
    """Ask a core that knows only its `own` classes. Nothing speaks for or against any other."""
    places = np.array([own.index(name) if name in own else -1 for name in declared])

    def of_rows(rows: slice, a: Ints, b: Ints) -> Floats:
        is_known = (places[a] >= 0) & (places[b] >= 0)
        return np.where(is_known[:, None], weigh(rows, places[a], places[b]), 0)

    return of_rows


def columns_behind(features: Sequence[Variable], plan: Plan) -> list[Variable]:
    """Return the training columns that the features are made from."""
    sources = [leaf.wanted for leaf in plan.leaves(features)]
    return list({v.name: v for v in sources if v.is_primitive()}.values())


def by_blanking(
    probabilities_of: Callable[[Table], Floats], reader: Reader, columns: Sequence[Variable]
) -> Weights:
    """Weigh each value by how much the log odds fall when it alone is left blank."""
    X, n = reader.matrix(columns), len(columns)

    def of_rows(rows: slice, a: Ints, b: Ints) -> Floats:
        own = X[rows] if isinstance(X, np.ndarray) else X[rows].toarray()
        trials = np.repeat(own[:, None], n + 1, axis=1)  # the last is the row as it is
        trials[:, np.arange(n), np.arange(n)] = np.nan
        copies = reader.table[np.arange(rows.start, rows.stop).repeat(n + 1)]
        with collect():  # the rows themselves have had their notices
            chances = probabilities_of(with_only(copies, columns, trials.reshape(-1, n)))
        logs, every = np.log(chances.clip(1e-300)).reshape(len(own), n + 1, -1), np.arange(len(own))
        odds = logs[every, :, a] - logs[every, :, b]
        return np.asarray(odds[:, -1:] - odds[:, :-1])

    return Weights(columns, of_rows, (n + 1) * (n + len(reader.table.domain.metas) + 8))


def main_factors(
    weights: Weights,
    table: Table,
    original: Domain,
    pairs: Ints,
    unfamiliar: Unfamiliar,
    progress: Progress,
) -> list[tuple[str, str]]:
    """Return each row's text for and against the first of its pair of classes."""
    reader = Reader.of(table, original)
    sources = [_source(feature, reader.plan) for feature in weights.features]
    columns = list({variable.name: variable for variable in sources}.values())
    places = {variable.name: place for place, variable in enumerate(columns)}
    # One-hot columns, for example, add up to the column that the user knows.
    adding = summing(np.array([places[v.name] for v in sources], dtype=int), len(columns))
    chosen = np.full((len(table), 2, min(MOST_NAMED, len(columns))), -1)
    for rows in blocks(len(table), weights.cells_each, progress):
        own = (adding @ weights.of_rows(rows, *pairs[rows].T).T).T.round(9)
        for side, signed in enumerate((own, -own)):
            order = np.argsort(-signed, axis=1, kind="stable")[:, :MOST_NAMED]
            is_main = np.take_along_axis(signed, order, axis=1) >= LEAST_WEIGHT
            chosen[rows, side] = np.where(is_main, order, -1)
    phrases = np.full(chosen.shape, "", dtype=object)
    for place in np.unique(chosen[chosen >= 0]).tolist():
        where = np.nonzero(chosen == place)
        phrases[where] = _phrases(columns[place], reader, where[0], unfamiliar)
        made = [j for j, source in enumerate(sources) if weights.notes and source is columns[place]]
        if weights.notes and len(made) == 1:
            phrases[where] += [f" ({note})" for note in weights.notes(made[0], where[0])]
    texts = ["; ".join(filter(None, side)) for row in phrases.tolist() for side in row]
    return list(zip(texts[::2], texts[1::2], strict=True))


def _source(feature: Variable, plan: Plan) -> Variable:
    """Return the table's own column behind a feature. One made from several stands for itself."""
    own = (v for v in lineage(feature) if isinstance(plan.step(v), Read | Gaps))
    return next((variable for variable in own if variable.is_primitive()), feature)


def _phrases(column: Variable, reader: Reader, rows: Ints, unfamiliar: Unfamiliar) -> list[str]:
    known = cache(lambda cell: _phrase(column, cell))

    ends = reader.one_sided(column)

    def of_gap(row: int) -> str:
        if ends is not None and not isnan(ends[0, row]):
            low, high = ends[:, row]
            return f"{column.name} {limit_text(high if isinf(low) else low, isinf(high))}"
        is_unread = any(p.is_unread and p.feature == column.name for p in unfamiliar.problems(row))
        return f"{column.name} {'could not be read' if is_unread else 'is missing'}"

    cells = zip(rows.tolist(), reader.column(column)[rows].tolist(), strict=True)
    return [of_gap(row) if isnan(cell) else known(cell) for row, cell in cells]


def _phrase(column: Variable, cell: float) -> str:
    is_long = column.is_continuous and not column.is_time and abs(cell) < 1e5
    value = text_of(column, float(f"{cell:.7g}") if is_long else cell)
    if bound := _BOUND.fullmatch(value):
        sign = {"<=": "≤", ">=": "≥"}.get(bound[1], bound[1])
        return f"{column.name} {_BOUND_WORDS[sign].format(bound[2])}"
    return f"{column.name} = {value}"
