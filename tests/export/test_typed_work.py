"""What a person has typed into a workbook is erased only on request."""

from zipfile import ZipFile

import pytest
from openpyxl import load_workbook
from Orange.data import Table

from orangecontrib.credal import NCCLearner, export, make_worklist, save_worklist

from .cases import model_of

ZOO = Table("zoo")
MODEL, NEW = NCCLearner()(ZOO[::2]), ZOO[1:20:2]
WRITERS = {
    "save_worklist": lambda path, **options: save_worklist(MODEL, NEW, path, **options),
    "save": lambda path, **options: make_worklist(MODEL, NEW).save(path, **options),
    "export": lambda path, **options: export(model_of("iris", "utility"), path, rows=2, **options),
}


def type_into(path):
    book = load_workbook(path)
    book.worksheets[0]["L2"] = "reptile"
    book.save(path)


@pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)
def test_a_typed_cell_is_erased_only_with_overwrite(tmp_path, write):
    (path := tmp_path / "list.xlsx").touch()
    write(path)
    write(path)
    type_into(path)
    with pytest.raises(FileExistsError, match=r"'list\.xlsx' .* decisions.* overwrite=True"):
        write(path)
    assert load_workbook(path).worksheets[0]["L2"].value == "reptile"
    write(path, overwrite=True)
    assert load_workbook(path).worksheets[0]["L2"].value is None


@pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)
def test_a_cell_that_is_typed_during_the_save_is_kept(tmp_path, write):
    write(path := tmp_path / "list.xlsx")
    late_shares = []

    def type_once(share):
        if share > 0.6 and not late_shares:
            late_shares.append(share)
            type_into(path)

    with pytest.raises(FileExistsError):
        write(path, callback=type_once)
    assert load_workbook(path).worksheets[0]["L2"].value == "reptile"
    assert list(tmp_path.iterdir()) == [path]


def edit_a_part(path):
    """Unlike a spreadsheet program, an archiver keeps the comment."""
    with ZipFile(path) as old:
        parts, comment = {name: old.read(name) for name in old.namelist()}, old.comment
    with ZipFile(path, "w") as new:
        new.comment = comment
        for name, content in parts.items():
            new.writestr(name, content.replace(b"reptile", b"REPTILE"))


@pytest.mark.parametrize(
    "spoil",
    [
        edit_a_part,
        lambda path: path.write_bytes(path.read_bytes()[:2000]),
        lambda path: path.write_text("name;Decision\nbass;fish\n", encoding="utf-16"),
    ],
    ids=["edited part", "cut short", "text"],
)
def test_any_other_file_is_kept_before_any_work_is_done(tmp_path, spoil):
    save_worklist(MODEL, NEW, path := tmp_path / "list.xlsx")
    spoil(path)
    before, shares = path.read_bytes(), []
    with pytest.raises(FileExistsError):
        save_worklist(MODEL, NEW, path, callback=shares.append)
    assert (path.read_bytes(), shares) == (before, [])
