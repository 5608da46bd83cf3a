"""A file is written whole or not at all, and text stays text."""

import errno
import os
import tempfile
from types import SimpleNamespace

import openpyxl
import pytest

from orangecontrib.credal.export.files import workbook, write_text

TEXTS = ["=1+1", "{=1+1}", "internal:audit", "https://a.example", "-ve", "007", "<r>a</r>"]


def test_text_stays_text(tmp_path):
    with workbook(tmp_path / "a.xlsx") as book:
        book.add_worksheet().write_row(0, 0, [*TEXTS, 1.5], book.add_format({"bold": True}))
    *cells, number = openpyxl.load_workbook(tmp_path / "a.xlsx").active[1]
    assert [(c.value, c.data_type, c.hyperlink) for c in cells] == [(t, "s", None) for t in TEXTS]
    assert number.value == 1.5


def test_a_failure_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "a.xlsx"
    write_text(path, "old")
    with pytest.raises(ValueError, match="32,767 characters"), workbook(path) as book:
        book.add_worksheet().write(0, 0, "x" * 40_000)
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "old"


def test_a_windows_folder_without_rights_is_tried_once(tmp_path, monkeypatch):
    tries = []

    def deny(path, *_args):
        tries.append(path)
        raise PermissionError(errno.EACCES, "Access is denied")

    monkeypatch.setattr(os, "mkdir", deny)
    # There `os.access` ignores a folder's rights, so `tempfile` goes on to its next name.
    monkeypatch.setattr(tempfile, "_os", SimpleNamespace(**vars(os) | {"name": "nt"}))
    monkeypatch.setattr(tempfile, "TMP_MAX", 50)
    with pytest.raises(OSError, match=r"'a\.sql' could not be written") as refusal:
        write_text(tmp_path / "a.sql", "")
    assert len(tries) == 1
    assert "Access is denied" in str(refusal.value)


def test_a_path_that_cannot_be_written_is_named(tmp_path):
    with pytest.raises(OSError, match="There is no folder"):
        write_text(tmp_path / "absent" / "a.sql", "")
    (tmp_path / "a.sql").mkdir()
    with pytest.raises(OSError, match=r"'a\.sql' could not be written"):
        write_text(tmp_path / "a.sql", "")
    assert [path.name for path in tmp_path.iterdir()] == ["a.sql"]
