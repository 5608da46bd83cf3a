"""The tables of a validation report, as texts."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from ..core.common.arrays import Floats
from ..data.profile import Profile
from ..data.words import BLANK, DASH, amount, counted, number, percent, text_of
from ..deciding.figure_words import MEASURES, OF_CALIBRATION, share_with_ratio
from ..deciding.figures import Figures
from ..monitoring.answers import EXPECTED
from ..monitoring.batch import BatchCheck
from ..monitoring.performance import OF_PARTS, RATIO, answers_in
from .card_tables import Grid
from .description import Description
from .summary import heading_of

_MOST_FEATURES, _MOST_VALUES, _MOST_COLUMNS = 30, 6, 4
#: The figures of a smaller part would tell of single rows.
_FEWEST_ROWS = 10
_LONG_DECIMAL = re.compile(r"(?<![\d.:])\d+\.\d{3,}")


def measures_table(columns: Mapping[str, Figures]) -> Grid:
    """`columns` are by title. A rival's figures stand beside those that it is compared with."""
    shown = {title: figures for title, figures in columns.items() if figures.rows}
    for rival in filter(None, [figures.rival for figures in shown.values()]):
        shown["Rival, on the same rows"] = rival
    texts = [_measure_texts(figures) for figures in shown.values()]
    rows = [
        [metric.title, *(column.get(name, DASH) for column in texts)]
        for name, metric in MEASURES.items()
        if any(name in column for column in texts)
    ]
    is_marked = any(figures._is_of_base for figures in shown.values())
    note = "† Before the rule's calibration, which was fitted on these rows." * is_marked
    return Grid([["Estimate (95% interval)", *shown], *rows], note=note)


def _measure_texts(figures: Figures) -> dict[str, str]:
    marked = OF_CALIBRATION if figures._is_of_base else ()
    return {
        name: "† " * (name in marked) + MEASURES[name].with_interval(ends)
        for name, *ends in figures.performance.itertuples()
    }


def answers_table(answers: pd.DataFrame) -> Grid:
    """`answers` are a batch check's: what was expected, and what the rows got."""
    shares = answers.drop(columns=["rows", "shifted"])
    titles = ["Development" if name == EXPECTED else "Validation" for name in shares.index]
    rows = ([x[0].upper() + x[1:], *map(percent, column)] for x, column in shares.items())
    return Grid([["", *titles], *rows])


def classes_table(by_class: pd.DataFrame) -> Grid:
    kinds = {
        "rows": "Rows",
        "right": "Decided rightly",
        "undecided": "Undecided",
        "missed": "Missed",
    }
    lines = by_class.loc[by_class["rows"] > 0, list(kinds)].itertuples()
    rows = ([name, *map(amount, counts)] for name, *counts in lines)
    note = "Rows count by their weights." * bool((by_class["rows"] % 1).any())
    return Grid([["True class", *kinds.values()], *rows], note=note)


def parts_tables(parts: pd.DataFrame) -> list[Grid]:
    column, has_rows = parts.index.name, bool(parts["rows"].any())
    shown = parts[parts["rows" if has_rows else "all_rows"] >= _FEWEST_ROWS]
    n_small, answers = len(parts) - len(shown), answers_in(parts)
    note = f"Not shown: {counted(n_small, 'part')} of under {_FEWEST_ROWS} rows." * bool(n_small)
    risks = [[column, "Rows", "Events", *(MEASURES[name].title for name in OF_PARTS)]]
    shares = [[column, *(answer[0].upper() + answer[1:] for answer in answers)]]
    for name, line in shown.iterrows():
        # A range of numbers ends at some row's own.
        label = _LONG_DECIMAL.sub(lambda x: f"{float(f'{float(x[0]):.3g}'):.12g}", name)
        ends = ([line[x + end] for end in ("", "_lower", "_upper")] for x in OF_PARTS)
        texts = (MEASURES[x].with_interval(of_x) for x, of_x in zip(OF_PARTS, ends, strict=True))
        risks.append([label, amount(line["rows"]), amount(line["events"]), *texts])
        shares.append([label, *(share_with_ratio(line[x], line[RATIO + x]) for x in answers)])
    grids = [Grid(risks)] if has_rows else []
    for start in range(1, len(answers) + 1, _MOST_COLUMNS):
        grids.append(Grid([[row[0], *row[start : start + _MOST_COLUMNS]] for row in shares]))
    return [*grids[:-1], grids[-1]._replace(note=note)]


def features_table(
    model: Description, profile: Profile, batch: BatchCheck | None, titles: Sequence[str]
) -> Grid:
    """Return each feature's share of the rows by band or value, and how far it has shifted."""
    headings = {feature["column"]: heading_of(model, feature) for feature in model["features"]}
    counts = np.array([profile.counts, *([batch._counts] if batch else [])])
    places, rows = np.argsort(~profile.is_used, kind="stable"), []
    for j in places[:_MOST_FEATURES].tolist():
        name = profile.domain[j].name
        shares = counts[:, slice(*profile.bins.starts[j : j + 2])]
        shares = shares / np.maximum(shares.sum(axis=1, keepdims=True), 1e-300)
        heading = headings.get(name, name) + ("" if profile.is_used[j] else ", not used")
        lines = [*(_values if profile.bins.n_values[j] else _bands)(profile, j, shares[:, :-1])]
        lines = [line for line in (*lines, (BLANK, shares[:, -1])) if line[1].any()]
        for n, (label, of_line) in enumerate(lines):
            change = ["" if n else _shift(batch, name)] if batch else []
            rows.append(["" if n else heading, label, *(percent(x, 0) for x in of_line), *change])
    n_more = len(places) - _MOST_FEATURES
    note = f"Not shown: {counted(n_more, 'more feature')}." * (n_more > 0)
    return Grid(
        [["Predictor", "", *titles, *(["Change"] if batch else [])], *rows], "", "features", note
    )


def _shift(batch: BatchCheck, name: str) -> str:
    line = batch.features.loc[name]
    return number(line["stability_index"]) + (", shifted" if line["shifted"] else "")


def _values(profile: Profile, j: int, shares: Floats) -> Iterator[tuple[str, Floats]]:
    values, order = profile.domain[j].values, np.argsort(-shares[0], kind="stable")
    n_named = _MOST_VALUES - (len(values) > _MOST_VALUES)
    yield from ((values[k], shares[:, k]) for k in np.sort(order[:n_named]))
    if len(others := order[n_named:]):
        yield f"({len(others):,} others)", shares[:, others].sum(axis=1)


def _bands(profile: Profile, j: int, shares: Floats) -> Iterator[tuple[str, Floats]]:
    """Join the profile's tenths into about quarters. A band starts at the bin after its cut."""
    below, cuts = shares[0].cumsum()[:-1] / max(shares[0].sum(), 1e-300), profile.cuts[j]
    usable = np.flatnonzero((below > 1e-9) & (below < 1 - 1e-9))
    aims = (0.25, 0.5, 0.75) if len(usable) else ()
    kept = sorted({int(usable[np.abs(below[usable] - aim).argmin()]) for aim in aims})
    is_past, texts = profile.bins.edges[j] > cuts, [text_of(profile.domain[j], x) for x in cuts]
    for start, stop in pairwise([-1, *kept, len(cuts)]):
        ends = [f"{'>' if is_past[start] else '≥'} {texts[start]}"] if start >= 0 else []
        ends += [f"{'≤' if is_past[stop] else '<'} {texts[stop]}"] if stop < len(cuts) else []
        yield ", ".join(ends) or "any number", shares[:, start + 1 : stop + 1].sum(axis=1)
