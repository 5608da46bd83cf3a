"""The format as Orange meets it: registration, and the File widget."""

import gzip
import json
import subprocess
import sys

import pytest

from tests.shared import ROOT

from .samples import CLEAN

RENAME_THE_CACHE = """
from Orange.data.io import FileFormat
formats = type(FileFormat)
formats.renamed = formats._ext_to_attr_if_attr2
del formats._ext_to_attr_if_attr2
formats.readers = property(lambda cls: cls.renamed("", "read"))
"""


@pytest.mark.parametrize("change", ["", RENAME_THE_CACHE], ids=["as it is", "cache renamed"])
def test_the_reader_works_after_another_file_was_opened(tmp_path, change):
    (path := tmp_path / "LATE.ARFF").write_text(CLEAN, encoding="utf-8")
    script = f"""{change}
from Orange.data import Table
Table("iris")
import orangecontrib.credal
print(len(Table({str(path)!r})))"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "4"


# In a process of its own, because pytest replaces the hook by which File sees warnings.
OPEN_IN_FILE = """
import json, sys, tests.factory_settings
from AnyQt.QtWidgets import QApplication
from Orange.widgets.data.owfile import OWFile
import orangecontrib.credal

application = QApplication([])
widget = OWFile()
for path in sys.argv[1:]:
    widget.add_path(path)
    widget.load_data()
    shown = "".join(map(str, [*widget.Warning.active, *widget.Error.active]))
    print(json.dumps([widget.data and len(widget.data), shown]))
"""


def test_file_shows_every_notice_also_on_reload(tmp_path):
    noisy = CLEAN.replace("numeric", "numeric {2}").replace("21.5", "Infinity")
    noisy += "{1 2}"  # keeps pandas out, which happens to reset what Python has shown
    files = {
        "noisy.arff": noisy.encode("cp1252"),
        "clean.arff.gz": gzip.compress(CLEAN.encode()),
        "broken.arff": CLEAN.replace("21.5", "warm").encode(),
    }
    for name, raw in files.items():
        (tmp_path / name).write_bytes(raw)
    paths = [tmp_path / name for name in ("noisy.arff", "noisy.arff", *files)]
    output = subprocess.check_output([sys.executable, "-c", OPEN_IN_FILE, *paths], cwd=ROOT)
    *loads, clean, broken = map(json.loads, output.splitlines())
    assert loads == [[5, loads[0][1]]] * 3
    for notice in ("not UTF-8", "attribute weights", "infinities"):
        assert notice in loads[0][1]
    assert clean == [4, ""]
    assert broken[0] is None
    assert "Line 9 of broken.arff" in broken[1]
