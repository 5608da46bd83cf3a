"""How results show in a notebook: a title, a few sentences and short tables."""

from collections.abc import Iterable, Mapping
from numbers import Integral, Real
from typing import Any, NamedTuple

import pandas as pd

from ..data.words import DASH, amount, listed, number, percent
from .any_model import inputs_of, offers
from .pages import render

_MOST_ROWS, _LONGEST_CELL, _LONGEST_REPR = 10, 160, 200


class _NotebookTable(NamedTuple):
    caption: str
    #: The titles of the index, and of the columns.
    labels: list[str]
    titles: list[str]
    #: Per row: its labels, then its cells.
    rows: list[tuple[list[str], list[str]]]
    alignments: list[str]
    n_more: int


def short_repr(result: object, gist: str) -> str:
    return f"<{type(result).__name__}: {_cut(gist, _LONGEST_REPR)}>"


def summary_html(
    title: str,
    sentences: Iterable[str] = (),
    tables: Mapping[str, pd.DataFrame | None] | None = None,
    *,
    facts: Mapping[str, str] | None = None,
    shares: Iterable[str] = (),
) -> str:
    """`tables` are by caption, and their columns in `shares` are shown as percentages."""
    shown = [
        _table(caption, frame, set(shares))
        for caption, frame in (tables or {}).items()
        if frame is not None and len(frame)
    ]
    sentences = list(filter(None, sentences))
    return render("notebook.html", title=title, sentences=sentences, facts=facts, tables=shown)


def model_html(model: Any) -> str:
    class_var, inputs = model.domain.class_var, inputs_of(getattr(model, "base", model))
    facts = {
        "Target": class_var.name,
        "Classes": listed(class_var.values, _MOST_ROWS),
        "Features": listed((feature.name for feature in inputs), _MOST_ROWS) or "None",
    }
    if (assessment := getattr(model, "assessment", None)) is not None:
        tables = {"Tested rows by their true class": assessment.by_class}
        facts["Rule"] = str(model.rule)
        return summary_html(model.name, [assessment.headline], tables, facts=facts)
    params = getattr(model, "params", {})
    for parameter in getattr(model, "PARAMETERS", ()):
        if parameter.name in params:
            facts[parameter.label] = _cut(parameter.text(params[parameter.name]), _LONGEST_CELL)
    try:
        tables = model.points()._importances() if offers(model, "points") else {}
    except ValueError:  # as with LNCC, or with a single class
        tables = {}
    return summary_html(model.name, (), tables, facts=facts)


def _table(caption: str, frame: pd.DataFrame, shares: set[str]) -> _NotebookTable:
    head = frame.head(_MOST_ROWS)
    labels = head.index.to_frame(index=False).map(lambda x: _cut(str(x), _LONGEST_CELL))
    columns = [[_cell(x, title in shares) for x in cells] for title, cells in head.items()]
    return _NotebookTable(
        caption,
        [str(name or "") for name in head.index.names],
        list(map(str, head.columns)),
        list(zip(labels.to_numpy().tolist(), map(list, zip(*columns, strict=True)), strict=True)),
        ["right" if pd.api.types.is_any_real_numeric_dtype(x) else "left" for x in head.dtypes],
        len(frame) - len(head),
    )


def _cell(value: Any, is_share: bool) -> str:
    if pd.isna(value):
        return DASH
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, Integral):  # which may be an id
        return str(value)
    if not isinstance(value, Real):
        return _cut(str(value), _LONGEST_CELL)
    if is_share:
        return percent(float(value))
    return number(float(value)) if value % 1 else amount(float(value))


def _cut(text: str, longest: int) -> str:
    """Cut between words, as half a number would mislead."""
    return text if len(text) <= longest else f"{text[:longest].rsplit(' ', 1)[0]} …"
