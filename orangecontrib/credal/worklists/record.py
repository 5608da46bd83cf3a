"""What a worklist keeps in its workbook so that it can be read back.

Whatever a person deletes from the other sheets must be gone from the file. So this holds no cell
of the data, and nothing against which a guess at one could be tested, such as a hash or a risk.
It is packed JSON, in numbered cells. A change of meaning needs a new `VERSION`.
"""

import datetime
import json
import re
import zlib
from base64 import b64decode, b64encode
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from ..core.common.arrays import Bools, Ints

VERSION = 1
#: The names of sheets and of columns that are looked for when a list comes back.
TO_DECIDE, DECIDED, TO_CHECK = "To decide", "Decided", "To check"
VALUES, ABOUT, RECORD = "Values", "About", "Record"
DECISION, CHECK, OUTCOME = "Decision", "Check", "Outcome"
#: The workbook's name for its list of classes. Worklists with no Outcome column lack it.
CLASS_LIST = "credal_classes"
_MOST_BYTES, _CELL_LENGTH = 2**28, 30_000
_NUMBERED = re.compile(r"\s*part (\d{1,9}):(.*)", re.DOTALL)
_PER_ROW = {"answers": int, "is_decided": bool, "is_drawn": bool}

#: A column's role, type and marks.
Described: TypeAlias = dict[str, Any]


@dataclass(frozen=True, eq=False, kw_only=True)
class Record:
    """The arrays have an entry per row of the data."""

    identity: str
    date: datetime.date
    fingerprint: str
    target: str
    classes: list[str]
    #: Of the columns on the sheets of answers.
    titles: list[str]
    risk_title: str
    #: The titles of the columns that name a row for people. The last tells all rows apart.
    keys: list[str]
    #: The title of every sheet's last column, which has the `row_codes`.
    code_title: str
    #: By title: those on the sheet of values.
    columns: dict[str, Described]
    #: Whether all that the model uses are among them.
    is_whole: bool
    is_sparse: bool
    #: Whether the model gives the same probabilities once the columns have lost their recipes.
    is_read_alike: bool
    answer_texts: list[str]
    #: Indices into `answer_texts`.
    answers: Ints
    is_decided: Bools
    is_drawn: Bools

    @property
    def n_rows(self) -> int:
        return len(self.answers)

    def titles_of(self, *roles: str) -> list[str]:
        """A role is "feature", "meta" or "weight"."""
        return [title for title, column in self.columns.items() if column["role"] in roles]

    def row_codes(self) -> list[str]:
        """They start as the identity does, so that a row from another list is told apart."""
        digits = len(str(self.n_rows))
        return [f"{self.identity[:6]}-{n:0{digits}}" for n in range(1, self.n_rows + 1)]


def record_cells(record: Record) -> list[str]:
    plain = vars(record) | {name: getattr(record, name).tolist() for name in _PER_ROW}
    plain |= {"version": VERSION, "date": record.date.isoformat()}
    text = b64encode(zlib.compress(json.dumps(plain).encode())).decode()
    starts = range(0, len(text), _CELL_LENGTH)
    return [f"part {n}:{text[start : start + _CELL_LENGTH]}" for n, start in enumerate(starts, 1)]


def record_from(cells: Iterable[object]) -> Record:
    """Read the cells of the sheet, in any order."""
    matches = (_NUMBERED.fullmatch(cell) for cell in cells if isinstance(cell, str))
    parts = {int(match[1]): match[2] for match in matches if match}
    try:
        packed = b64decode("".join(parts[n] for n in sorted(parts)))
        plain = json.loads(zlib.decompressobj().decompress(packed, _MOST_BYTES))
        if plain.pop("version") <= VERSION:
            plain |= {name: np.array(plain[name], kind) for name, kind in _PER_ROW.items()}
            return Record(**plain | {"date": datetime.date.fromisoformat(plain["date"])})
    except (AttributeError, LookupError, TypeError, ValueError, zlib.error) as error:
        raise ValueError(
            f"Its sheet {RECORD} was changed. Replace it with that sheet from the list as it was "
            "first saved."
        ) from error
    raise ValueError("A later release of Orange3-Credal wrote it. Update the add-on.")
