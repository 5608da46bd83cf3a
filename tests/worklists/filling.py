"""Fills a worklist in, as a clerk would."""

from contextlib import contextmanager

from openpyxl import load_workbook


@contextmanager
def editing(path, save_as=None):
    yield (book := load_workbook(path))
    book.save(save_as or path)


def column(sheet, title):
    """Return the cells under a title."""
    (cells,) = [cells for first, *cells in sheet.iter_cols() if first.value == title]
    return cells


def rows_on(sheet):
    """Return each line's place in the data. Its id ends in its number, from 1."""
    return [int(str(cell.value).rpartition("-")[2]) - 1 for cell in sheet["A"][1:]]


def follow_up(sheet, data, title="Outcome", spelled=str, most=None):
    """Type the true classes, and return the rows that got one."""
    rows = rows_on(sheet)[:most]
    for row, cell in zip(rows, column(sheet, title), strict=False):
        cell.value = spelled(data[row].get_class().value)
    return rows


def sort_rows(sheet, key, columns=slice(None)):
    lines = [line[columns] for line in sheet.iter_rows(min_row=2)]
    for line, values in zip(
        lines, sorted(([x.value for x in y] for y in lines), key=key), strict=True
    ):
        for cell, value in zip(line, values, strict=True):
            cell.value = value
