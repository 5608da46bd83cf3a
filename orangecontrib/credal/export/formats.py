"""The public call, which picks a writer by the file's extension."""

import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from Orange.base import Model

from ..core.common.progress import Progress, no_progress
from ..data.notices import notify
from ..data.tables import NewRows
from ..data.words import quoted
from ..deciding.point_reasons import check_wording
from .calculator import calculator_html
from .card import card_html
from .description import Description, describe, worded
from .files import FileName, whole_workbook, write_text
from .loading import MOST_BYTES
from .points_card import points_card_html
from .report import report_html
from .report_findings import Study
from .spreadsheet import write_workbook
from .sql import USUAL_DIALECT, sql_text
from .summary import check_headings

USUAL_TABLE, USUAL_PAGE, REPORT = "data", "card", "report"


def _card(model: Description) -> str:
    return points_card_html(model) if model["whole_points"] else card_html(model)


#: What a file that ends in .html may be, beside the report, which needs more than a description.
PAGES = {USUAL_PAGE: _card, "calculator": calculator_html}


def export(
    model: Model,
    path: FileName,
    table: str | Sequence[str] = USUAL_TABLE,
    *,
    page: str = USUAL_PAGE,
    dialect: str = USUAL_DIALECT,
    rows: int | None = None,
    title: str | None = None,
    version: str | None = None,
    intended_use: str | None = None,
    outcome: str | None = None,
    risk_of: str | None = None,
    labels: Mapping[str, str] | None = None,
    units: Mapping[str, str] | None = None,
    reasons: Mapping[str, str] | None = None,
    data: NewRows | None = None,
    rival: Model | None = None,
    by: str | Iterable[str] | None = None,
    overwrite: bool = False,
    callback: Progress = no_progress,
) -> None:
    """Write an additive `model`, alone or under a rule, as a file that answers without Orange.

    The extension of `path` sets the format: `.html` for a page, `.xlsx` for a workbook with live
    formulas, `.sql` for one SELECT, and `.json` for `load_model` and for other programs. The `page`
    is a "card" to print, or a "calculator" for a phone. A file that is there is replaced once the
    new one is whole. What a format cannot express raises a `ValueError`. A workbook that someone
    may have typed into raises a `FileExistsError`, unless `overwrite`.

    Every format carries the `title`, the `version`, the `intended_use` and the definition of the
    `outcome`. So it does the `labels`, `units` and `reasons`, which are texts by column. A reason
    is given where its feature speaks for the class `risk_of`. That is by default the class which a
    worklist sorts by, or the unwelcome one of a lender's scale. A loaded model keeps each of its
    texts unless it is given here, and "" removes one.

    The `page` "report" is a validation report, from the rule's own test and from any `data` with
    outcomes that the model has not seen. A `rival` model is measured on that data too. `by` names
    one column or several, whose values are compared as subgroups.

    `table` is what the query reads: a name, or parts such as `("risk", "applicants")`. Its
    `dialect` is "standard" for PostgreSQL, SQLite and DuckDB, or "mysql" for MySQL and MariaDB.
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
    changes = {
        "title": title,
        "version": version,
        "intended_use": intended_use,
        "outcome": outcome,
        "risk_of": risk_of,
        "labels": labels,
        "units": units,
        "reasons": reasons,
    }
    description = describe(model)
    if any(change is not None for change in changes.values()):  # the checksum is then made anew
        description = worded(description, changes)
    check_wording(model, changes)
    if page != REPORT and any(x is not None for x in (data, rival, by)):
        raise ValueError('Only a report takes data, a rival or by. Add page="report".')
    options: dict[str, Any] = {"page": page, "dialect": dialect, "overwrite": overwrite}
    write(description, path, table, rows, callback, study=Study(model, data, rival, by), **options)


def write(
    model: Description,
    path: FileName,
    table: str | Sequence[str] = USUAL_TABLE,
    rows: int | None = None,
    progress: Progress = no_progress,
    *,
    page: str = USUAL_PAGE,
    dialect: str = USUAL_DIALECT,
    overwrite: bool = False,
    study: Study | None = None,
) -> None:
    progress(0)
    check_headings(model)
    extension = Path(path).suffix.lower()
    if page not in (pages := (*PAGES, REPORT)):
        raise ValueError(f"There is no page {page!r}. Choose one of {quoted(pages)}.")
    if page != USUAL_PAGE and extension not in (".html", ".htm"):
        raise ValueError(f"A {page} is a web page. End the name '{Path(path).name}' in .html.")
    match extension:
        case ".json":
            text = json.dumps(model, ensure_ascii=False, allow_nan=False, indent=1)
            write_text(path, text + "\n")
            if len(text.encode()) >= MOST_BYTES:
                notify("The file is too large to be loaded again. Limit the model's features.")
        case ".html" | ".htm" if page == REPORT:
            assert study is not None
            write_text(path, report_html(model, study, progress))
        case ".html" | ".htm":
            write_text(path, PAGES[page](model))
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
