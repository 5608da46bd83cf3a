"""Reads the worklists among some files and folders, and counts the same rows once.

The same rows in two files get the outcomes from both. If copies of a list differ in values, a
warning says whose are used. Lock files are ignored.
"""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from ..core.common.progress import Progress, nth_part
from ..data.names import loosely
from ..data.notices import notify
from ..data.words import quoted
from ..export.files import FileName
from .filled import ConflictError, FilledList, read_filled
from .opening import OTHER_SPREADSHEETS, WORKBOOKS, NoWorklistError

#: How Excel's and LibreOffice's lock files start, and the companions that macOS leaves.
_HELPER_FILES = "~$", ".~lock.", "._"


def read_all(paths: FileName | Iterable[FileName], progress: Progress) -> list[FilledList]:
    chosen = [Path(paths)] if isinstance(paths, str | os.PathLike) else list(map(Path, paths))
    files, lists, skipped = _files(chosen), [], []
    for place, path in enumerate(files):
        progress(place / len(files))
        try:
            lists.append(read_filled(path, nth_part(progress, place, len(files))))
        except ConflictError:
            raise
        except ValueError as error:
            if not isinstance(error, NoWorklistError) or path in chosen:
                raise ValueError(f"'{path.name}' cannot be read. {error}") from error
            skipped.append(f"'{path.name}' was skipped. {error}")
        except OSError as error:
            raise type(error)(
                f"'{path.name}' could not be opened: {error.strerror}. Close it if another "
                "program has it open."
            ) from error
    if not lists:
        where = f" in {quoted(path.name for path in chosen)}" * bool(chosen)
        cure = skipped[0] if skipped else "Choose the .xlsx workbooks, or the folder right above."
        raise ValueError(f"There is no worklist to read{where}. {cure}")
    for message in skipped:
        notify(message)
    return lists


def _files(chosen: Sequence[Path]) -> list[Path]:
    files: dict[Path, Path] = {}
    for path in chosen:
        if not path.exists():
            raise FileNotFoundError(f"There is no file or folder '{path}'. Choose it again.")
        for file in _spreadsheets_in(path) if path.is_dir() else [path]:
            if not file.name.startswith(_HELPER_FILES):
                files.setdefault(file.resolve(), file)
    return list(files.values())


def _spreadsheets_in(folder: Path) -> list[Path]:
    """A CSV file counts only if it has a workbook's name, as a sheet that was saved alone does."""
    files = sorted(path for path in folder.iterdir() if path.is_file())
    stems = {path.stem for path in files if path.suffix.lower() in WORKBOOKS}
    return [
        path
        for path in files
        if path.suffix.lower() in WORKBOOKS + OTHER_SPREADSHEETS
        or (path.suffix.lower() == ".csv" and path.stem in stems)
    ]


def merged(lists: Sequence[FilledList]) -> list[FilledList]:
    """The list that was filled in furthest gives the date, the sample and the values."""
    groups: list[list[FilledList]] = []
    for filled in sorted(lists, key=lambda filled: -len(filled.outcomes)):
        if group := next((x for x in groups if any(_is_same(y, filled) for y in x)), None):
            group.append(filled)
        else:
            groups.append([filled])
    for first, *copies in groups:
        for copy in copies:
            _merge(first, copy)
        if any(copy.record.identity != first.record.identity for copy in copies):
            notify(
                f"{quoted(first.file_names)} are different lists of the very same rows. Those "
                "count once, with the outcomes from all, and with the date and the sample of "
                f"'{first.file_names[0]}'."
            )
        elif copies:
            notify(
                f"{quoted(first.file_names)} are copies of one list. Its rows count once, with the "
                "outcomes from all."
            )
    return [first for first, *_ in groups]


def _is_same(one: FilledList, other: FilledList) -> bool:
    a, b = one.record, other.record
    if (a.n_rows, a.target) != (b.n_rows, b.target):
        return False
    return a.identity == b.identity or (
        set(a.titles_of("feature")) <= set(other.values)
        and set(b.titles_of("feature")) <= set(one.values)
        and (one.has_values & other.has_values).mean() > 0.5
        and not any(_differing(one, other))
    )


def _differing(one: FilledList, other: FilledList) -> Iterator[str]:
    """Yield the columns that differ in a row of both, by more than a spreadsheet rounds."""
    rows = one.has_values & other.has_values
    for title in (title for title in one.values if title in other.values):
        a, b = one.values[title][rows], other.values[title][rows]
        are_numbers = a.dtype == b.dtype == float
        if not (np.allclose(a, b, 1e-14, 0, equal_nan=True) if are_numbers else (a == b).all()):
            yield title


def _merge(first: FilledList, copy: FilledList) -> None:
    for row, outcome in copy.outcomes.items():
        first.add_outcome(row, outcome)
    for row, decision in copy.decisions.items():
        if loosely(first.decisions.setdefault(row, decision)) != loosely(decision):
            first.decisions[row] += f" / {decision}"
    if titles := list(_differing(first, copy)):
        notify(
            f"'{first.file_names[0]}' and '{copy.file_names[0]}' differ in values of "
            f"{quoted(titles)}. Those of the first are used, so make any correction there."
        )
    # Each reviewer may have been given a part of the rows, or of the columns.
    is_new = copy.has_values & ~first.has_values
    for title in first.record.columns.keys() & copy.values.keys():
        cells = first.values.setdefault(title, copy.values[title])
        cells[is_new] = copy.values[title][is_new]
    first.has_values |= is_new
    first.is_listed |= copy.is_listed
    first.file_names += copy.file_names
