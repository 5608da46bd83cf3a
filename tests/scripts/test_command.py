import csv
import gzip
import os
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from Orange.classification import NaiveBayesLearner
from Orange.data import Table

from orangecontrib.credal import NCCLearner, export, mark_non_mar, to_table
from orangecontrib.credal.command import score
from orangecontrib.credal.command.main import main
from tests.shared import ROOT

from .frames import as_a_user_has

pytestmark = pytest.mark.unfamiliar_rows


class Job:
    """Runs the command in this process, on files in one folder."""

    def __init__(self, folder, model, capsys):
        self.folder, self.output, self._capsys = folder, folder / "answers.csv", capsys
        self.use(model)

    def use(self, model):
        self.model = self.file("model.pkcls", pickle.dumps(model))

    def file(self, name, content):
        (path := self.folder / name).write_bytes(
            content.encode() if isinstance(content, str) else content
        )
        return path

    def run(self, data, *options):
        code = main(["score", str(self.model), str(data), "-o", str(self.output), *options])
        self.said = self._capsys.readouterr().err
        return code

    def answers(self, content, *options, name="batch.csv"):
        assert self.run(self.file(name, content), *options) == 0, self.said
        return self.written()

    def written(self):
        with self.output.open(encoding="utf-8", newline="") as file:
            titles, *rows = csv.reader(file)
        return pd.DataFrame(rows, columns=titles)

    def refusal(self, data, *options):
        before = {path: path.read_bytes() for path in self.folder.iterdir()}
        assert self.run(data, *options) == 2
        assert {path: path.read_bytes() for path in self.folder.iterdir()} == before
        return self.said


@pytest.fixture
def job(tmp_path, rule, capsys):
    return Job(tmp_path, rule, capsys)


@pytest.fixture(scope="module")
def batch(heart):
    frame = as_a_user_has(heart[1:80:2]).drop(columns="diameter narrowing")
    frame.insert(0, "patient id", [f"{n:07}" if n % 2 else str(10**19 + n) for n in range(40)])
    return frame


@pytest.fixture(scope="module")
def text(batch):
    return batch.to_csv(index=False, lineterminator="\n")


@pytest.fixture(scope="module")
def expected(rule, heart):
    return rule.predict_set(heart[1:80:2]).texts().tolist()


def test_it_writes_the_ids_the_answers_and_the_probabilities(job, text, batch, expected, rule):
    written = job.answers(text)
    assert written.columns[:4].tolist() == ["patient id", "answer", "P(0)", "P(1)"]
    assert written["patient id"].tolist() == batch["patient id"].tolist()
    assert written["answer"].tolist() == expected
    assert {"0", "1", "0 or 1"} == set(expected)
    np.testing.assert_allclose(written["P(1)"].astype(float), rule(batch, 1)["1"], atol=1e-8)
    assert job.said == ""


def test_an_exported_model_gives_the_saved_ones_file(job, text, rule):
    saved = job.answers(text)
    export(rule, path := job.folder / "model.json")
    job.model = path
    pd.testing.assert_frame_equal(job.answers(text), saved)


FORMS = {
    "semicolons and decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "tabs": lambda text: text.replace(",", "\t"),
    "UTF-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "a byte-order mark": lambda text: text.encode("utf-8-sig"),
    "a title": lambda text: f"sep=,\nPatients, by age\n\n{text}",
    "empty rows": lambda text: text.replace("\n", "\n\n,,,\n"),
    "a delimiter at the end": lambda text: text.replace("\n", ",\n"),
    "spaces": lambda text: text.replace(",", ", "),
    "Orange's prefixes": lambda text: f"mS#{text}",
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_a_file_as_people_save_it_gives_the_same(form, job, text, batch, expected):
    written = job.answers(form(text))
    assert written["patient id"].tolist() == batch["patient id"].tolist()
    assert written["answer"].tolist() == expected


@pytest.mark.parametrize("extension", ["tab", "xlsx", "arff", "pkl"])
def test_any_format_of_orange(extension, job, batch, expected):
    to_table(batch).save(str(path := job.folder / f"batch.{extension}"))
    assert job.run(path) == 0
    assert job.written()["patient id"].tolist() == batch["patient id"].tolist()
    assert job.written()["answer"].tolist() == expected


def test_a_workbooks_rows_are_found_on_a_later_sheet(job, batch, expected):
    with pd.ExcelWriter(path := job.folder / "batch.xlsx") as book:
        pd.DataFrame({"Notes": ["age", "is in years"]}).to_excel(book, sheet_name="Read me")
        batch.to_excel(book, sheet_name="May", index=False, startrow=2)
    assert job.run(path) == 0
    assert job.written()["answer"].tolist() == expected
    assert "only 'May' was read" in job.said


def test_a_compressed_file(job, text, expected):
    assert job.answers(gzip.compress(text.encode()), name="B.CSV.gz")["answer"].tolist() == expected


def test_a_files_own_marks_count(job, heart):
    job.use(model := NCCLearner()(heart[::2]))
    rows = heart[1:40:2].copy()
    with rows.unlocked():
        rows.X[:3, 2] = rows.X[:3, -1] = rows.X[:3, -2] = np.nan
    (marked := mark_non_mar(rows, training=False)).save(str(path := job.folder / "marked.tab"))
    job.run(path)
    assert job.written()["answer"].tolist() == model.predict_set(marked).texts().tolist()
    assert job.written()["answer"].tolist() != model.predict_set(rows).texts().tolist()


def test_codes_are_read_as_training_had_them(job):
    frame = pd.DataFrame({"code": pd.Categorical(["01", "1", "NA", "?"] * 9), "y": [*"abcd"] * 9})
    job.use(NCCLearner()(to_table(frame, target="y")))
    assert job.answers("code\n1\nNA\n01\n?\n")["answer"].tolist() == [*"bcad"]


def test_the_id_is_chosen_or_guessed_or_the_rows_number(job, text, batch):
    assert job.answers(text, "--id", "AGE", "--id", "gender").columns[:2].tolist() == [
        "age",
        "gender",
    ]
    assert job.answers(text.replace("patient id", "ref"))["ref"][1] == "0000001"
    assert job.answers(text.replace("patient id", "answer"))["answer (1)"][1] == "0000001"
    assert job.answers(batch.iloc[:3, 1:].to_csv(index=False))["row"].tolist() == ["1", "2", "3"]
    assert "no column 'who' to use as the id" in job.refusal(
        job.folder / "batch.csv", "--id", "who"
    )


def test_an_id_stays_text(job, batch):
    ids = ["=1+1", "NA", 'a,"b"\nc', "-7", "Zoë", "1e5", ""]
    written = job.answers(batch[:7].assign(**{"patient id": ids}).to_csv(index=False))
    assert written["patient id"].tolist() == ['"=1+1"', *ids[1:]]
    assert "would run 1 id of 'patient id' as a formula" in job.said


def test_an_unreadable_cell_is_named_and_leaves_its_row_undecided(job, batch):
    written = job.answers(batch.assign(thal=["n/a", *batch["thal"][1:]]).to_csv(index=False))
    assert (written["answer"][0], written["problems"][1]) == ("0 or 1", "")
    assert "thal" in written["problems"][0]
    assert "1 of 40 rows is unlike the training data" in job.said


def test_a_shifted_batch_is_written_and_has_its_own_exit_code(job, batch):
    assert job.run(job.file("b.csv", batch.assign(thal="fixed defect").to_csv(index=False))) == 3
    assert "Shifted: 'thal'" in job.said
    assert len(job.written()) == 40


def test_a_model_of_orange_says_that_it_cannot_check_the_batch(job, text, heart):
    job.use(model := NaiveBayesLearner()(heart))
    assert job.answers(text)["answer"].astype(int).tolist() == model(heart[1:80:2]).tolist()
    assert "cannot be checked" in job.said


def test_a_refusal_comes_with_the_warnings_that_may_explain_it(job, text):
    said = job.refusal(job.file("b.csv", text.replace("thal", "thäl").encode("cp1252")))
    assert "is not UTF-8" in said
    assert "lacks 'thal'" in said.splitlines()[-1]


BAD_FILES = {
    "is empty": ("b.csv", lambda text: ""),
    "no rows": ("b.csv", lambda text: text.partition("\n")[0]),
    "Add a header": ("b.csv", lambda text: text.partition("\n")[2]),
    "lacks 'thal'": ("b.csv", lambda text: text.replace("thal", "scan")),
    "two columns named 'thal'": ("b.csv", lambda text: text.replace("gender", "thal")),
    "Line 3 has 15 cells": ("b.csv", lambda text: text.replace("0000001", "0,000001")),
    "last line, 41, breaks off": ("b.csv", lambda text: text[:-20]),
    "quote in line 3": ("b.csv", lambda text: text.replace("0000001", '"0000001')),
    "1.200 in 'age' may mean 1200": (
        "b.csv",
        lambda text: (
            FORMS["semicolons and decimal commas"](text).replace(",0\n", "\n")[:-3] + "1.200"
        ),
    ),
    "damaged": ("b.csv.gz", lambda text: gzip.compress(text.encode())[:-30]),
    "not of the format": ("b.xlsx", str),
    "must tell its format": ("b.docx", str),
}


@pytest.mark.parametrize("message", BAD_FILES)
def test_bad_data_is_refused_and_the_last_answers_stay(message, job, text):
    name, spoil = BAD_FILES[message]
    job.output.write_text("last night's")
    assert message in job.refusal(job.file(name, spoil(text)))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("m.pkcls", b"junk", "cannot be opened as a model"),
        ("m.pkcls", pickle.dumps([]), "holds a list"),
        ("m.json", b"{", "m.json"),
        ("m.csv", pickle.dumps([]), "Give the model first"),
    ],
)
def test_a_bad_model_is_refused(name, content, message, job, text):
    job.model = job.file(name, content)
    assert message in job.refusal(job.file("b.csv", text))


def test_it_never_writes_over_its_inputs(job, text):
    data = job.file("b.csv", text)
    os.link(data, alias := job.folder / "alias.csv")
    for output in (data, alias, job.model):
        job.output = output
        assert "would replace" in job.refusal(data)
    job.output = job.folder / "nowhere" / "answers.csv"
    assert "no folder" in job.refusal(data)
    assert "no file" in job.refusal(job.folder / "absent.csv")


def test_a_full_disk_leaves_the_last_answers(job, text, monkeypatch):
    def fill_the_disk(answers, path, progress):
        path.write_text("patient id,ans")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(score, "_write", fill_the_disk)
    job.output.write_text("last night's")
    assert "No space left" in job.refusal(job.file("b.csv", text))


def test_a_terminal_gets_rising_progress(job, text, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    job.answers(text)
    shares = [int(part[-4:-1]) for part in job.said.split("\r") if part.strip()]
    assert shares == sorted(set(shares))
    assert len(shares) > 3


WITHOUT_QT = """
import runpy, sys
sys.modules.update(dict.fromkeys(["AnyQt", "PyQt5", "PyQt6", "PySide6", "pyqtgraph"]))
runpy.run_module("orangecontrib.credal", run_name="__main__")
"""


def test_as_a_program_it_needs_no_qt_and_gives_its_exit_code(job, batch):
    data = job.file("b.csv", batch.assign(thal="fixed defect").to_csv(index=False))
    command = [sys.executable, "-c", WITHOUT_QT, "score", job.model, data, "-o", job.output]
    ended = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert ended.returncode == 3, ended.stderr
    assert ended.stdout.startswith("Scored 40 rows, and decided")
    assert len(Table(str(job.output))) == 40
