"""Writes a model as a workbook whose formulas answer the rows that are typed or pasted into it.

`Rows` has the answers and, to their right, the user's table. `Working` has a column per step, and
`Model` a row per table of numbers. The first two refer to each other by row number and not by
cell, so that sorting, cutting or deleting rows cannot put an answer beside another row.
"""

import re
from functools import partial
from io import BytesIO
from itertools import accumulate
from numbers import Integral
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from xlsxwriter.utility import xl_col_to_name

from ..core.common.progress import Progress
from ..deciding.point_reasons import REASON_TITLES
from .answers import build
from .description import Description
from .files import MOST_COLUMNS, FileName, workbook
from .program import Outputs
from .sheet_formulas import ROW, Formula, Sheets
from .summary import can_be_open, facts, feature_texts, heading_of, on_totals, title_of

USUAL_ROWS, MOST_FORMULA_ROWS = 1000, 100_000
#: Limits on all formulas together, in characters: for the usual rows, and for rows that are asked.
_COMFORTABLE, _MOST_TEXT = 40_000_000, 300_000_000
_LONGEST_FORMULA = 8192
_FORMATS = {"category": "@", "number": "General", "date": "yyyy-mm-dd hh:mm", "time": "hh:mm:ss"}
_IN_VIEW = "answer", "problems", "total", "range of total"
#: By the start of a title: the column's width, and its cells' style.
_LOOKS: dict[str, tuple[int, dict[str, Any]]] = {
    "answer": (16, {"bold": True, "text_wrap": True}),
    "problems": (32, {"font_color": "#9C0006", "text_wrap": True}),
    "total": (6, {"num_format": "0"}),
    "range of total": (10, {"align": "right"}),
    "P(": (9, {"num_format": "0.0%"}),
    "range of P(": (14, {"align": "right"}),
    "reason": (15, {"text_wrap": True}),
}
#: What a spreadsheet takes as the hint of a cell.
_LONGEST_HINT = 255
#: The third sheet's file in the archive, and what stands for a row's number in its draft.
_WORKING, _ANY_ROW = "xl/worksheets/sheet3.xml", "~row~"


def write_workbook(
    model: Description, path: FileName, rows: int | None, progress: Progress
) -> None:
    """The formulas reach over `rows` rows; by default 1,000, or fewer if the model is large."""
    first_input = _count_shown(model)
    sheets = Sheets(first_input, list(dict.fromkeys(x["column"] for x in model["features"])))
    shown = _shown_formulas(sheets, build(sheets, model))
    assert len(shown) == first_input
    n_rows = _checked_rows(sheets, rows)
    filled = partial(_with_working_filled, n_rows=n_rows, progress=progress)
    with workbook(path, filled) as book:
        front, about, working, tables = map(
            book.add_worksheet, ("Rows", "About", "Working", "Model")
        )
        _lay_out_rows(book, front, shown, n_rows)
        _lay_out_inputs(book, front, model, sheets, first_input, n_rows)
        book.set_properties({"title": title_of(model)})
        _write_about(book, about, model, xl_col_to_name(first_input), n_rows)
        _write_tables(tables, sheets)
        working.write_row(0, 0, [title for title, _ in sheets.steps], _heading(book, "#E7E6E6"))
        working.set_column(0, len(sheets.steps) - 1, 16)
        working.freeze_panes(1, 0)
        for column, (_, formula) in enumerate(sheets.steps):
            _write_formula(working, n_rows, column, formula.replace(ROW, _ANY_ROW))
        for sheet in (working, tables):  # against slips only: there is no password
            sheet.protect(options={"format_columns": True})


def _with_working_filled(content: BytesIO, n_rows: int, progress: Progress) -> BytesIO:
    """Repeat the one row of formulas that `Working` has, which is its last, in all its rows.

    The sheet is as xlsxwriter would have written it cell by cell, in a tenth of the time.
    """
    result = BytesIO()
    with ZipFile(content) as draft, ZipFile(result, "w", ZIP_DEFLATED) as archive:
        for part in draft.infolist():
            if part.filename != _WORKING:
                archive.writestr(part, draft.read(part))
                continue
            sheet = draft.read(part).decode()
            start, stop = sheet.rindex("<row "), sheet.rindex("</sheetData>")
            row = re.sub(r'(<(?:row|c) r="[A-Z]*)\d+', rf"\g<1>{_ANY_ROW}", sheet[start:stop])
            pieces = row.encode().split(_ANY_ROW.encode())
            with archive.open(part, "w") as file:
                file.write(sheet[:start].encode())
                for done in range(n_rows):
                    progress((done + 1) / n_rows)
                    file.write(str(done + 2).encode().join(pieces))
                file.write(sheet[stop:].encode())
    return result


def _write_formula(sheet: Any, row: int, column: int, formula: str, style: Any = None) -> None:
    """With no stored result, LibreOffice computes the cell on opening, as Excel always does."""
    sheet.write_formula(row, column, f"={formula}", style, "")


def _count_shown(model: Description) -> int:
    """The formulas must know where the user's table starts before they are built."""
    classes = model["rule"]["classes"] if model["rule"] else model["scored_classes"]
    n_numbers = len(classes) + bool(model["whole_points"])
    n_reasons = len(REASON_TITLES) if model["whole_points"] else 0
    return 2 + n_numbers * (1 + can_be_open(model)) + n_reasons


def _shown_formulas(sheets: Sheets, outputs: Outputs) -> dict[str, str]:
    """Return the first columns of `Rows`. With a column missing, no row is answered."""
    absent = [
        sheets.where(f"{place}=0", sheets.text(f"No single column is named '{name}'. "), '""')
        for name, place in sheets.places.items()
    ]
    missing = sheets.total("missing columns", "", ['""', *absent], sheets.JOIN)
    is_filled = sheets.flag("row is filled in", "", sheets.is_filled())
    steps, totals = {"answer": outputs.answer, "problems": outputs.problems}, outputs.totals
    if totals:
        steps["total"] = totals.total
    if totals and outputs.is_open:
        both = f'{totals.lowest}&" to "&{totals.highest}'
        steps["range of total"] = sheets.where(outputs.is_open, both, '""')
    steps |= {f"P({name})": step for name, step in outputs.probabilities.items()}
    for name, ends in outputs.spans.items():
        least, most = (f'ROUND(100*{end},1)&"%"' for end in ends)
        steps[f"range of P({name})"] = sheets.where(outputs.is_open, f'{least}&" to "&{most}', '""')
    if totals:
        steps |= zip(REASON_TITLES, totals.reasons, strict=True)
    shown = {}
    for title, step in steps.items():
        instead = f"TRIM({missing})" if step is outputs.problems else '""'
        formula = sheets.where(is_filled, sheets.where(f'{missing}=""', step, instead), '""')
        column = sheets.let("shown", title, formula).removesuffix(ROW)
        shown[title] = f"INDEX(Working!${column}:${column},ROW())"
    return shown


def _checked_rows(sheets: Sheets, rows: int | None) -> int:
    lengths = [len(formula) + 6 * formula.count(ROW) + 1 for _, formula in sheets.steps]
    widest = max(len(lengths), *(len(cells) + 1 for _, cells in sheets.tables))
    deepest = max(_depth(formula) for _, formula in sheets.steps)
    per_row = sum(lengths) + 50 * len(lengths)
    if max(lengths) > _LONGEST_FORMULA or widest > MOST_COLUMNS or deepest > 64:
        raise ValueError(
            "The model's formulas are larger than a spreadsheet takes. Limit its features, pairs "
            "or special values, merge rare classes, or export it as .json."
        )
    if rows is None:
        return next(
            (n for n in (USUAL_ROWS, 500, 200, 100, 50, 20) if n * per_row <= _COMFORTABLE), 10
        )
    most = min(_MOST_TEXT // per_row, MOST_FORMULA_ROWS)
    if isinstance(rows, bool) or not isinstance(rows, Integral) or not 1 <= rows <= most:
        raise ValueError(
            f"A workbook of this model can have formulas for 1 to {most:,} rows, not {rows!r}. "
            "For more rows, export it as .sql."
        )
    return int(rows)


def _depth(formula: str) -> int:
    return max(accumulate((c == "(") - (c == ")") for c in formula))


def _heading(book: Any, colour: str) -> Any:
    return book.add_format(
        {"bold": True, "text_wrap": True, "valign": "top", "bottom": 1, "bg_color": colour}
    )


def _lay_out_rows(book: Any, sheet: Any, shown: dict[str, str], n_rows: int) -> None:
    """The answer, the problems and any total stay in view, however far right one types."""
    styles = []
    for column, title in enumerate(shown):
        width, style = next(look for start, look in _LOOKS.items() if title.startswith(start))
        styles.append(book.add_format({"bg_color": "#F2F2F2", "valign": "top"} | style))
        sheet.set_column(column, column, width)
    sheet.write_row(0, 0, list(shown), _heading(book, "#D9D9D9"))
    sheet.set_row(0, 32)
    sheet.freeze_panes(1, sum(title in _IN_VIEW for title in shown))
    for row in range(1, n_rows + 1):
        for column, formula in enumerate(shown.values()):
            _write_formula(sheet, row, column, formula, styles[column])
    end = f"The formulas end here, after {n_rows:,} rows. Later rows get no answer."
    sheet.write(n_rows + 1, 0, end, book.add_format({"italic": True}))


def _lay_out_inputs(
    book: Any, sheet: Any, model: Description, sheets: Sheets, first: int, n_rows: int
) -> None:
    """A category's column is formatted as text, so that a value such as 1-2 becomes no date.

    A heading must stay the column's name, so its label and unit show when a cell is entered.
    """
    heading = _heading(book, "#DDEBF7")
    features = {feature["column"]: feature for feature in model["features"]}
    for column, (name, feature) in enumerate(features.items(), first):
        style = book.add_format({"num_format": _FORMATS[feature["type"]], "valign": "top"})
        sheet.write(0, column, name, heading)
        longest = max(map(len, [*name.split(), *feature.get("values", ()), ""]))
        sheet.set_column(column, column, min(max(longest + 3, 16), 30), style)
        aids: dict[str, Any] = {}
        if name in sheets.choices:
            aids |= {"validate": "list", "source": f"={sheets.choices[name]}", "show_error": False}
        if (hint := heading_of(model, feature)) != name and len(hint) <= _LONGEST_HINT:
            aids["input_message"] = hint
        if aids:
            sheet.data_validation(1, column, n_rows, column, {"validate": "any"} | aids)
    sheet.set_selection(1, first, 1, first)


def _write_about(book: Any, sheet: Any, model: Description, first: str, n_rows: int) -> None:
    use = (
        f"On the sheet Rows, type under the blue headings, or paste a table with its own headings "
        f"into cell {first}1. Columns are found by their headings, so their order does not matter "
        "and others, such as an id, may stand among them. Leave a cell empty for a gap. "
        f"The formulas reach over {n_rows:,} rows."
    )
    answer = (
        "An answer of several classes, with 'or' or 'to', is undecided: a person should look at "
        "the row. The column problems names any cell that could not be used."
    )
    if can_be_open(model):
        answer += (
            " Where an empty cell or a number such as >20 may stand for several values, the "
            "answer allows for them all, and the range says how far each probability can move."
        )
    answer = f"{answer} {on_totals(model)}".strip()
    top = {"text_wrap": True, "valign": "top"}
    sheet.set_column(0, 0, 22, book.add_format(top | {"bold": True}))
    sheet.set_column(1, 1, 110, book.add_format(top))
    lines = [("Model", title_of(model)), ("How to use it", use), ("Answers", answer), *facts(model)]
    lines += [(f"Column '{column}'", text) for column, text in feature_texts(model).items()]
    for row, (title, text) in enumerate(lines):
        sheet.write_row(row, 0, [title, text])
    sheet.fit_to_pages(1, 0)


def _write_tables(sheet: Any, sheets: Sheets) -> None:
    sheet.set_column(0, 0, 50)
    sheet.freeze_panes(0, 1)
    for row, (title, cells) in enumerate(sheets.tables):
        sheet.write(row, 0, title)
        for column, cell in enumerate(cells, 1):
            if isinstance(cell, Formula):
                _write_formula(sheet, row, column, cell)
            else:
                sheet.write(row, column, cell)
