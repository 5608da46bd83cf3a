"""Runs exported files as their users would: in a database, and in LibreOffice."""

import re
import shutil
import sqlite3
import subprocess
from contextlib import closing, contextmanager
from datetime import datetime, timedelta
from functools import cache
from zipfile import ZipFile

import duckdb
import numpy as np
import openpyxl
import pandas as pd
import pytest

from orangecontrib.credal import check_batch
from orangecontrib.credal.base.model import read
from orangecontrib.credal.core.common.progress import no_progress
from orangecontrib.credal.data import notices

OFFICE = shutil.which("soffice") or shutil.which("libreoffice")
_WORKING = "xl/worksheets/sheet3.xml"


def cells_of(data):
    """Return {name: cells} as a person's table holds them; None is a gap."""
    columns = {}
    for variable in data.domain.attributes + data.domain.metas:
        column = data.get_column(variable).tolist()
        if variable.is_string:
            columns[variable.name] = [_typed(x) for x in column]
        else:
            columns[variable.name] = [None if np.isnan(x) else _cell(variable, x) for x in column]
    return columns


def _typed(text):
    try:
        return float(text)
    except ValueError:
        return text or None


def _cell(variable, x):
    if variable.is_time:  # a spreadsheet holds what the clock showed
        return datetime(1970, 1, 1) + timedelta(seconds=x) + variable.timezone.utcoffset(None)
    return variable.values[int(x)] if variable.is_discrete else x


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def in_sqlite(sql, columns, table="data", at_every_thousand_steps=None):
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute(f"CREATE TABLE {quoted(table)} ({', '.join(map(quoted, columns))})")
        marks = ", ".join("?" * len(columns))
        rows = zip(*columns.values(), strict=True)
        db.executemany(f"INSERT INTO {quoted(table)} VALUES ({marks})", rows)
        db.set_progress_handler(at_every_thousand_steps, 1000)
        return pd.read_sql(sql, db)


def in_duckdb(sql, columns, table="data"):
    with duckdb.connect(config={"threads": 1, "enable_external_access": False}) as db:
        columns = {name: _of_one_type(cells) for name, cells in columns.items()}
        lists = ", ".join(f"UNNEST(?) AS {quoted(name)}" for name in columns)
        db.execute(f"CREATE TABLE {quoted(table)} AS SELECT {lists}", list(columns.values()))
        return db.execute(sql).df()


def _of_one_type(cells):
    has_text = any(isinstance(cell, str) for cell in cells)
    return [str(cell) if has_text and cell is not None else cell for cell in cells]


@contextmanager
def _files_of(path):
    """Yield the archive's files, and store them again as they are left."""
    with ZipFile(path) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    yield files
    with ZipFile(path, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)


def paste(path, columns):
    """Paste a table with its headings over those of the workbook, and number its rows."""
    # Nearly all cells are formulas of the working, which openpyxl would slowly read and write back.
    with _files_of(path) as files:
        start, stop = map(files[_WORKING].index, (b'<row r="2"', b"</sheetData>"))
        formulas = files[_WORKING][start:stop]
        files[_WORKING] = files[_WORKING][:start] + files[_WORKING][stop:]
    book = openpyxl.load_workbook(path)
    _write_rows(book["Rows"], columns)
    book.save(path)
    with _files_of(path) as files:
        files[_WORKING] = files[_WORKING].replace(b"</sheetData>", formulas + b"</sheetData>")


def _write_rows(sheet, columns):
    first = 1 + sum(cell.data_type == "f" for cell in sheet[2])
    for cell in sheet[1][first - 1 :]:
        cell.value = None
    n_rows = len(next(iter(columns.values())))
    for column, (name, cells) in enumerate((columns | {"line": range(n_rows)}).items(), first):
        for row, value in enumerate([name, *cells], 1):
            cell = sheet.cell(row, column, value)
            if isinstance(value, str) and value != "#N/A":
                cell.data_type = "s"


def in_libreoffice(paths, folder):
    """Compute all workbooks in one call, and return the paths of the results."""
    if OFFICE is None:
        pytest.skip("LibreOffice is not installed; on Debian it is libreoffice-calc.")
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    command = [OFFICE, profile, "--headless", "--convert-to", "xlsx", "--outdir", folder, *paths]
    subprocess.run(command, check=True, capture_output=True, timeout=600)
    return [folder / path.name for path in paths]


def shown(path):
    """Return the answers' columns of a computed workbook."""
    with closing(openpyxl.load_workbook(path, data_only=True, read_only=True)) as book:
        header, *rows, _ = book["Rows"].iter_rows(values_only=True)
        width = sum(cell.fill.fgColor.rgb == "FFD9D9D9" for cell in book["Rows"][1] if cell.value)
    return pd.DataFrame([row[:width] for row in rows], columns=header[:width], dtype=object)


# Many formats and programs are tried with the very same models and rows.
@cache
def sets_of(model, data):
    with notices.collect():
        return model.predict_set(data)


@cache
def expected(model, data):
    """Return the library's answers, and its probabilities by class."""
    with notices.collect():
        sets, probabilities = sets_of(model, data), model(data, model.Probs)
    return sets.texts().tolist(), dict(zip(sets.class_var.values, probabilities.T, strict=True))


@cache
def spans(model, data):
    """Return the library's open rows, and each class's least and greatest probabilities."""
    with notices.collect():
        reading = read(model, data)
        own = reading.guesses.probabilities
        is_open, least, most = reading.span(no_progress) or (np.zeros(len(data), bool), own, own)
    ends = np.stack([least.T, most.T], axis=-1)
    return is_open, dict(zip(model.domain.class_var.values, ends, strict=True))


@cache
def unfamiliar(model, data):
    with notices.collect():
        return check_batch(model, data).unfamiliar


def assert_problems(found, model, data):
    assert (found["problems"] != "").tolist() == unfamiliar(model, data).tolist()


def assert_answers(found, model, data):
    (answers, probabilities), (is_open, ends) = expected(model, data), spans(model, data)
    assert found["answer"].tolist() == answers
    for name, own in probabilities.items():
        if f"P({name})" not in found and not own.any():
            continue
        assert found[f"P({name})"].tolist() == pytest.approx(own, abs=1e-9), name
        if (texts := found.get(f"range of P({name})")) is not None:
            assert [bool(text) for text in texts] == is_open.tolist()
            shown = [re.fullmatch("(.*)% to (.*)%", text).groups() for text in texts if text]
            assert np.allclose(
                np.reshape(shown, (-1, 2)).astype(float), 100 * ends[name][is_open], 0, 0.051
            )
        elif is_open.any():
            shown = found[[f"least P({name})", f"greatest P({name})"]].to_numpy()
            assert shown == pytest.approx(ends[name], abs=1e-9), name
