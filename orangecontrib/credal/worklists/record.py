"""What a worklist keeps in its workbook so that it can be read back.

The other sheets are the user's to sort and to cut, and a spreadsheet keeps 15 digits of a number.
So the rows are stored once more: as a numpy archive, which holds no code, in numbered cells of
base64. Its entry "header" is JSON. A change of meaning needs a new `VERSION`.
"""

import datetime
import json
import re
import zlib
from base64 import b64decode, b64encode
from collections.abc import Iterable
from dataclasses import dataclass
from io import BytesIO
from typing import Any
from zipfile import BadZipFile

import numpy as np
from Orange.data import (
    ContinuousVariable,
    DiscreteVariable,
    Domain,
    StringVariable,
    Table,
    TimeVariable,
    Variable,
)
from scipy import sparse

from ..core.common.arrays import Bools, Floats, Ints
from ..data.cells import Cells
from ..data.marks import portable_attributes
from ..data.matching.conversion import is_known
from ..data.tables import copied

VERSION = 1
#: The names of sheets and of columns that are looked for when a list comes back.
TO_DECIDE, DECIDED, TO_CHECK = "To decide", "Decided", "To check"
VALUES, ABOUT, RECORD = "Values", "About", "Record"
DECISION, CHECK, OUTCOME = "Decision", "Check", "Outcome"
#: The workbook's name for its list of classes. Worklists with no Outcome column lack it.
CLASS_LIST = "credal_classes"
#: A list with more stored values than this gets no record.
MOST_VALUES = 20_000_000
_MOST_BYTES, _CELL_LENGTH = 2**30, 30_000
_NUMBERED = re.compile(r"\s*part (\d{1,9}):(.*)", re.DOTALL)
_IN_HEADER = (
    *("identity", "fingerprint", "batch", "target", "classes", "titles", "keys", "risk_title"),
    *("answer_texts", "is_read_alike"),
)
_PER_ROW = "answers", "is_decided", "risks", "is_drawn"


@dataclass(frozen=True, eq=False, kw_only=True)
class Record:
    """The arrays have an entry per row of `data`."""

    identity: str
    date: datetime.date
    fingerprint: str
    #: The same for all lists of the same rows.
    batch: str
    target: str
    classes: list[str]
    #: Of the columns on the sheets of answers.
    titles: list[str]
    #: By title: the data's column that names a row, or None for its number. The last is unique.
    keys: dict[str, str | None]
    risk_title: str
    answer_texts: list[str]
    #: Whether the model gives the same probabilities once the columns have lost their recipes.
    is_read_alike: bool
    data: Table
    #: Indices into `answer_texts`.
    answers: Ints
    is_decided: Bools
    risks: Floats
    is_drawn: Bools


def fits_record(data: Table) -> bool:
    """A sparse part's size is that of its stored values."""
    return bool(data.X.size + data.Y.size + data.metas.size <= MOST_VALUES)


def record_cells(record: Record) -> list[str]:
    data, cells = record.data, Cells(record.data)
    arrays = {name: getattr(record, name) for name in _PER_ROW} | {"W": data.W}
    if sparse.issparse(data.X):
        X = sparse.csc_matrix(data.X)
        arrays |= {"X data": X.data, "X indices": X.indices, "X indptr": X.indptr}
    else:
        arrays["X"] = np.asfortranarray(data.X)  # a column's values are alike, and pack well
    others = data.domain.class_vars + data.domain.metas
    arrays["numbers"] = np.array([cells.numbers(v) for v in others if v.is_primitive()])
    header = {name: getattr(record, name) for name in _IN_HEADER} | {
        "version": VERSION,
        "date": record.date.isoformat(),
        "features": [_described(variable) for variable in data.domain.attributes],
        "others": [_described(variable) for variable in others],
        "texts": [_texts(v, cells.raw(v)) for v in others if not v.is_primitive()],
    }
    arrays["header"] = np.frombuffer(json.dumps(header).encode(), dtype=np.uint8)
    np.savez_compressed(content := BytesIO(), **arrays)
    text = b64encode(content.getbuffer()).decode()
    starts = range(0, len(text), _CELL_LENGTH)
    return [f"part {n}:{text[start : start + _CELL_LENGTH]}" for n, start in enumerate(starts, 1)]


def record_from(cells: Iterable[object]) -> Record:
    """Read the cells of the sheet, in any order. The data's targets come back as metas."""
    matches = (_NUMBERED.fullmatch(cell) for cell in cells if isinstance(cell, str))
    parts = {int(match[1]): match[2] for match in matches if match}
    try:
        with np.load(BytesIO(b64decode("".join(parts[n] for n in sorted(parts))))) as archive:
            if sum(part.file_size for part in archive.zip.infolist()) > _MOST_BYTES:
                raise ValueError("larger than any that was written")
            header = json.loads(archive["header"].tobytes())
            if header["version"] <= VERSION:
                return _record(header, archive)
    except (BadZipFile, EOFError, LookupError, TypeError, ValueError, zlib.error) as error:
        raise ValueError(
            f"Its sheet {RECORD} was changed. Replace it with that sheet from the list as it was "
            "first saved."
        ) from error
    raise ValueError("A later release of Orange3-Credal wrote it. Update the add-on.")


def _record(header: dict[str, Any], archive: Any) -> Record:
    per_row = {name: archive[name] for name in _PER_ROW}
    features, others = ([*map(_variable, header[role])] for role in ("features", "others"))
    n_rows = len(per_row["risks"])
    if "X" in archive:
        X = archive["X"]
    else:
        parts = archive["X data"], archive["X indices"], archive["X indptr"]
        X = sparse.csc_matrix(parts, shape=(n_rows, len(features)))
    numbers, texts = iter(archive["numbers"]), iter(header["texts"])
    metas = np.empty((n_rows, len(others)), dtype=object)
    for place, variable in enumerate(others):
        metas[:, place] = next(numbers if variable.is_primitive() else texts)
    data = exact_table(
        Domain(features, None, others), X=X, Y=np.empty((n_rows, 0)), metas=metas, W=archive["W"]
    )
    return Record(
        **{name: header[name] for name in _IN_HEADER},
        **per_row,
        date=datetime.date.fromisoformat(header["date"]),
        data=data,
    )


def exact_table(domain: Domain, **arrays: Any) -> Table:
    """`Table.from_numpy` would turn infinities into gaps."""
    return copied(Table.from_domain(Domain([]), arrays["X"].shape[0]), domain, **arrays)


def without_recipes(data: Table) -> Table:
    """Return the rows with their columns as a record gives them back."""
    roles = data.domain.attributes, data.domain.class_vars, data.domain.metas
    return copied(data, Domain(*([_variable(_described(v)) for v in role] for role in roles)))


def _texts(variable: Variable, column: np.ndarray) -> list[str]:
    return [str(cell) for cell in np.where(is_known(variable, column), column, "")]


def _described(variable: Variable) -> dict[str, Any]:
    attributes = portable_attributes(variable).items()
    plain = {str(key): x for key, x in attributes if isinstance(x, str | int | float)}
    common = {"name": variable.name, "attributes": plain}
    if variable.is_discrete:
        return common | {"type": "category", "values": list(variable.values)}
    if variable.is_time:
        offset = variable.timezone.utcoffset(None) or datetime.timedelta()
        clock = {"have_date": int(variable.have_date), "have_time": int(variable.have_time)}
        return common | {"type": "time", "clock": clock, "offset": offset.total_seconds()}
    if variable.is_continuous:
        decimals = None if variable.format_str == "%g" else int(variable.number_of_decimals)
        return common | {"type": "number", "decimals": decimals}
    return common | {"type": "text"}


def _variable(described: dict[str, Any]) -> Variable:
    name = described["name"]
    match described["type"]:
        case "category":
            variable = DiscreteVariable(name, described["values"])
        case "time":
            variable = TimeVariable(name, **described["clock"])
            variable.timezone = datetime.timezone(datetime.timedelta(seconds=described["offset"]))
        case "number":
            variable = ContinuousVariable(name, described["decimals"])
        case _:
            variable = StringVariable(name)
    variable.attributes.update(described["attributes"])
    return variable
