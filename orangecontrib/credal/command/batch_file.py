"""A file of new rows as a model's table, with its ids as they are written."""

import csv
import lzma
import re
import zlib
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from io import StringIO
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from Orange.base import Model
from Orange.data import Table, Variable
from Orange.data.io import CSVReader, FileFormat, TabReader, XlsReader
from Orange.data.io_util import open_compressed

from ..arff.reading import decode
from ..base.any_model import training_domain
from ..core.common.progress import Progress, part_of
from ..data.cells import Cells
from ..data.identifiers import has_id_name, naming_columns
from ..data.matching.conversion import named_values
from ..data.matching.sources import ancestry
from ..data.names import match_names
from ..data.notices import notify
from ..data.tables import as_table
from ..data.words import quoted
from ..export.long_ids import have_lost_digits
from .delimited import (
    GAPS,
    TOP,
    DelimitedHeader,
    checked_rows,
    find_header,
    first_rows,
    read_columns,
)

#: An id without an id's name is known by having no repeats in this many rows.
_GLIMPSE = 1000
_DECIMAL_COMMA = re.compile(r"\d,(\d\d?|\d{4,})$")
_POINT_ZERO = re.compile(r"^(-?\d+)\.0$")
_POINTED_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}\.\d{3}")


class Batch(NamedTuple):
    table: Table
    #: By name, the texts of each column that names the rows.
    ids: dict[str, np.ndarray]


def read_batch(
    path: Path, model: Model, id_names: Sequence[str] | None, progress: Progress
) -> Batch:
    """`id_names` are the columns to keep as ids, or None to guess them."""
    try:
        reader = _reader(path)
        if isinstance(reader, CSVReader):
            batch = _from_text(_file_as_utf8(path), model, id_names, progress)
        elif hasattr(reader, "get_cells"):
            batch = _from_text(_sheet_as_utf8(reader, model), model, id_names, progress)
        else:
            batch = _from_table(_read_by_orange(reader), id_names)
    except (ValueError, csv.Error) as error:
        raise ValueError(f"'{path.name}' cannot be scored. {error}") from error
    for name, texts in batch.ids.items():
        if have_lost_digits(texts):
            notify(
                f"The ids in '{name}' lost their last digits before they reached '{path.name}'. "
                "Write them there as text. The answers are in the order of its rows."
            )
    return batch


def _reader(path: Path) -> Any:
    name = path.name.lower().replace(".txt", TabReader.EXTENSIONS[0])
    kind = next((kind for end, kind in FileFormat.readers.items() if name.endswith(end)), None)
    if kind is None:
        raise ValueError("Its name must tell its format, such as .csv, .tab, .xlsx or .arff.")
    try:
        return kind(str(path))
    except Exception as error:  # a workbook is opened at once
        raise _damaged(error) from error


def _read_by_orange(reader: Any) -> Table:
    try:
        return reader.read()
    except ValueError:
        raise
    except Exception as error:  # each format fails in its own way
        raise _damaged(error) from error


def _damaged(error: Exception) -> ValueError:
    return ValueError(f"It is damaged, or not of the format that its name says ({error}).")


def _file_as_utf8(path: Path) -> bytes:
    try:
        with open_compressed(str(path), "rb") as file:
            raw = file.read()
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise _damaged(error) from error
    if "\0" in (text := decode(raw) if raw else ""):
        raise ValueError("It is no plain text. Give it its format's extension, or save it as CSV.")
    return text.encode()


def _sheet_as_utf8(reader: Any, model: Model) -> bytes:
    """Take the sheet that names most of the model's columns; in a tie, the one that is open."""
    names = list({variable.name for variable in ancestry(training_domain(model).attributes)})

    def n_named(sheet: str) -> int:
        reader.select_sheet(sheet)
        with suppress(StopIteration):  # Orange's way to say that an .xls sheet is empty
            top = [cell for row in islice(reader.get_cells(), TOP) for cell in row]
            return len(set(match_names(top, names).values()))
        return 0

    if len(reader.sheets) > 1:
        reader.select_sheet(max([reader.sheet, *reader.sheets], key=n_named))
        notify(f"Of the workbook's sheets, only '{reader.sheet}' was read.")
    text = StringIO()
    with suppress(StopIteration):
        rows = reader.get_cells()
        if isinstance(reader, XlsReader):  # which gives the id 71 as 71.0
            rows = ([_POINT_ZERO.sub(r"\1", cell) for cell in row] for row in rows)
        csv.writer(text).writerows(rows)
    return text.getvalue().encode()


def _from_text(
    content: bytes, model: Model, id_names: Sequence[str] | None, progress: Progress
) -> Batch:
    original = training_domain(model)
    inputs: dict[str, list[Variable]] = {}
    for variable in ancestry(original.attributes):
        inputs.setdefault(variable.name, []).append(variable)
    others = [variable.name for variable in original.metas + original.class_vars]
    header = find_header(content, {*inputs, *others})
    namesakes = match_names(header.names, list({*inputs, *others}))
    forms = {name: inputs[match] for name, match in namesakes.items() if match in inputs}
    if inputs and not forms:
        names = quoted(feature.name for feature in original.attributes)
        raise ValueError(f"No line at its top names the model's columns, {names}. Add a header.")
    are_filled = np.array(checked_rows(content, header, part_of(progress, 0, 0.4)), dtype=bool)
    if not are_filled.any():
        raise ValueError("It has no rows under its header.")
    if id_names is None:
        targets = match_names(header.names, [target.name for target in original.class_vars])
        ids = _likely_ids(content, header, forms, targets)
    else:
        ids = _chosen_ids(id_names, header.names)
    wanted = {*namesakes, *ids}
    places = {place: name for place, name in enumerate(header.names) if name in wanted}
    numeric = [n for n in forms if n not in ids and all(map(_is_plain_number, forms[n]))]
    types = {place: None if name in numeric else str for place, name in places.items()}
    frame = read_columns(content, header, types)[are_filled].rename(columns=places)
    if frame.columns.has_duplicates:
        twice = frame.columns[frame.columns.duplicated()][0]
        raise ValueError(f"It has two columns named '{twice}'. Rename or drop one.")
    _check_points(frame[numeric], content, header)
    progress(0.8)
    texts = {name: frame[name].fillna("").to_numpy(object) for name in ids}
    for name in frame.columns.difference(numeric):
        declared = {x for form in forms.get(name, ()) if form.is_discrete for x in form.values}
        frame[name] = _with_gaps(frame[name], declared)
    table = as_table(frame, model)
    for name in frame:
        table.domain[name].attributes.update(header.attributes.get(name, {}))
    return Batch(table, texts)


def _is_plain_number(variable: Variable) -> bool:
    return bool(variable.is_continuous and not variable.is_time)


def _with_gaps(texts: pd.Series, declared: Collection[str]) -> pd.Series:
    """A value such as NA is a gap, unless training had it for a category."""
    gaps = [gap for gap in GAPS if gap not in declared]
    return texts.mask(texts.isin(gaps))


def _check_points(numbers: pd.DataFrame, content: bytes, header: DelimitedHeader) -> None:
    """Where one column has decimal commas, the 1.250 of another may be a thousand and more."""
    unread = (
        numbers[name].dropna().astype(str) for name in numbers.select_dtypes(exclude="number")
    )
    if not any(_DECIMAL_COMMA.search(text) for texts in unread for text in texts.unique()):
        return
    places = {header.names.index(name): str for name in numbers.select_dtypes("number")}
    for place, texts in read_columns(content, header, places).items() if places else ():
        pointed = [text for text in texts.dropna().unique() if "." in text and text != "."]
        if pointed and all(map(_POINTED_THOUSANDS.fullmatch, pointed)):
            raise ValueError(
                f"It has decimal commas, so {pointed[0]} in '{header.names[place]}' may mean "
                f"{pointed[0].replace('.', '')}. Save it without thousands separators."
            )


def _likely_ids(
    content: bytes,
    header: DelimitedHeader,
    features: Mapping[str, object],
    targets: Collection[str],
) -> list[str]:
    """Return the columns that are called an id, or else the first unused one with no repeats."""
    rows = first_rows(content, header, _GLIMPSE)
    distinct = [
        name
        for place, name in enumerate(header.names)
        if len({row[place] for row in rows if row[place:] and row[place]}) == len(rows)
    ]
    spare = [name for name in header.names if name and name not in (*features, *targets)]
    # A feature that is called "account" is a kind, unless it tells the rows apart.
    named = [name for name in header.names if has_id_name(name) and name in (*spare, *distinct)]
    return named or [name for name in distinct if name in spare][:1]


def _chosen_ids(id_names: Sequence[str], columns: Sequence[str]) -> list[str]:
    matches = match_names(id_names, columns)
    if unknown := [name for name in id_names if name not in matches]:
        raise ValueError(
            f"It has no column {quoted(unknown)} to use as the id. "
            f"Choose one of {quoted(columns, 20)}."
        )
    return list(dict.fromkeys(matches[name] for name in id_names))


def _from_table(table: Table, id_names: Sequence[str] | None) -> Batch:
    if not len(table):
        raise ValueError("It has no rows.")
    domain, cells = table.domain, Cells(table)
    if id_names is None:
        columns = naming_columns(table)
        columns = [column for column in columns if has_id_name(column.name)] or columns[:1]
    else:
        names = _chosen_ids(id_names, [column.name for column in domain.variables + domain.metas])
        columns = [domain[name] for name in names]
    ids = {}
    for column in columns:
        raw = cells.values(column)
        values, codes = named_values(column, raw)
        if column.is_time:
            values = [column.str_val(float(value)) for value in values]
        ids[column.name] = np.array([*values, ""], dtype=object)[codes]
    return Batch(table, ids)
