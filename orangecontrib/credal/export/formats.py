"""The public call, which picks a writer by the file's extension."""

import json
from collections.abc import Sequence
from pathlib import Path

from Orange.base import Model

from ..core.common.progress import Progress, no_progress
from ..data.notices import notify
from .card import card_html
from .description import Description, describe
from .files import FileName, whole_workbook, write_text
from .loading import MOST_BYTES
from .spreadsheet import write_workbook
from .sql import USUAL_DIALECT, sql_text

USUAL_TABLE = "data"


def export(
    model: Model,
    path: FileName,
    table: str | Sequence[str] = USUAL_TABLE,
    *,
    dialect: str = USUAL_DIALECT,
    rows: int | None = None,
    overwrite: bool = False,
    callback: Progress = no_progress,
) -> None:
    """Write an additive `model`, alone or under a rule, as a file that answers without Orange.

    The extension of `path` sets the format: `.html` for a card to print, `.xlsx` for a workbook
    with live formulas, `.sql` for one SELECT, and `.json` for `load_model` and for other programs.
    A file that is there is replaced once the new one is whole. What a format cannot express raises
    a `ValueError`. A workbook that someone may have typed into raises a `FileExistsError`, unless
    `overwrite`.

    `table` is what the query reads: a name, or parts such as `("risk", "applicants")`. It is
    written for PostgreSQL, SQLite and DuckDB, or with `dialect="mysql"` for MySQL and MariaDB.
    `rows` is how many rows the workbook has formulas for: by default 1,000, or fewer for a large
    model. `callback` is told the share of the work done, and cancels it by raising.

    >>> import json, tempfile
    >>> from Orange.data import Table
    >>> from orangecontrib.credal import AdditiveLearner
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     export(AdditiveLearner()(Table("iris")), path := Path(folder, "iris.json"))
    ...     json.loads(path.read_bytes())["target"]
    'iris'
    """
    write(describe(model), path, table, rows, callback, dialect=dialect, overwrite=overwrite)


def write(
    model: Description,
    path: FileName,
    table: str | Sequence[str] = USUAL_TABLE,
    rows: int | None = None,
    progress: Progress = no_progress,
    *,
    dialect: str = USUAL_DIALECT,
    overwrite: bool = False,
) -> None:
    progress(0)
    match Path(path).suffix.lower():
        case ".json":
            text = json.dumps(model, ensure_ascii=False, allow_nan=False, indent=1)
            write_text(path, text + "\n")
            if len(text.encode()) >= MOST_BYTES:
                notify("The file is too large to be loaded again. Limit the model's features.")
        case ".html" | ".htm":
            write_text(path, card_html(model))
        case ".sql":
            write_text(path, sql_text(model, table, dialect))
        case ".xlsx":
            with whole_workbook(path, overwrite=overwrite) as draft:
                write_workbook(model, draft, rows, progress)
        case _:
            raise ValueError(
                f"The name '{Path(path).name}' does not tell the format. "
                "End it in .html, .xlsx, .sql or .json."
            )
