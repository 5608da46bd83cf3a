"""Installed outside the checkout, everything that the canvas needs is there."""

import hashlib
import os
import shutil
import subprocess
import sys
import sysconfig
import zipfile

import pytest

from tests.shared import ROOT

NOTES_OF_ORIGIN = ("RECORD", "direct_url.json")
CHECK = """
import sys
from pathlib import Path

from orangecontrib.credal import export, widgets
from orangecontrib.credal.tutorials.headless import DEMO, registry, run_workflow
from Orange.canvas.config import Config
from orangecanvas.application.examples import workflows
from orangecanvas.help.manager import HelpManager
from orangecanvas.resources import icon_loader
from orangecanvas.utils.asyncutils import get_event_loop

site = Path(sys.argv[1])
assert site in Path(widgets.__file__).parents
categories = [registry().category(name) for name in ("Credal", "Credal Decisions")]
found = [widget for category in categories for widget in registry().widgets(category)]
home = Path(widgets.__file__).parent
assert len(found) == len([*home.glob("ow*.py"), *home.glob("*/widget.py")]) >= 11
manager = HelpManager()
manager.set_registry(registry())
for item in [*categories, *found]:
    assert site in Path(item.icon).parents
    assert not icon_loader.from_description(item).get(item.icon).pixmap(32).isNull()
loop = get_event_loop()  # kept: Qt spins on a dropped loop's socket if a worker thread collects it
for widget in found:
    url = loop.run_until_complete(manager.search_async({"id": widget.qualified_name}))
    page = Path(url.toLocalFile())
    text = page.read_text(encoding="utf-8")
    assert site in page.parents and f"<h1>{widget.name}</h1>" in text and "<img" in text
assert str(DEMO) in [example.abspath() for example in workflows(Config())]
with run_workflow(DEMO) as workflow:
    assert workflow.errors() == []
    assert workflow.widgets["Model Audit"].result.findings.audit.verdict != "broken"
    model = workflow.widgets["Decision Rule"].model
for page in ("card", "calculator", "report"):
    export(model, f"{page}.html", page=page)
print("complete")
"""


@pytest.fixture
def source(tmp_path):
    """A repository with the files that a clone has."""
    folder = tmp_path / "source"
    ignored = shutil.ignore_patterns(".*", "build", "dist", "*.egg-info", "help", "__pycache__")
    shutil.copytree(ROOT, folder, ignore=ignored)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for arguments in (["init"], ["add", "."], ["commit", "-m", "Copy"]):
        subprocess.run([*git, *arguments], cwd=folder, check=True, capture_output=True)
    return folder


def installed(target, site):
    """Install into a folder. Return its files, but for those that say where they came from."""
    options = ["-q", "--disable-pip-version-check", "--no-deps", "--no-compile", "--target", site]
    subprocess.run([sys.executable, "-m", "pip", "install", *options, target], check=True)
    files = [f for f in site.rglob("*") if f.is_file() and f.name not in NOTES_OF_ORIGIN]
    return {file.relative_to(site): hashlib.sha256(file.read_bytes()).digest() for file in files}


def test_a_wheel_from_the_sdist_and_a_git_url_install_the_same_complete_copy(source, tmp_path):
    subprocess.run([sys.executable, "-m", "build", source], check=True, capture_output=True)
    (wheel,) = (source / "dist").glob("*-py3-none-any.whl")
    assert "orangecontrib/__init__.py" not in zipfile.ZipFile(wheel).namelist()
    site = tmp_path / "site"
    assert installed(wheel, site) == installed(f"git+{source.as_uri()}", tmp_path / "from git")
    # -S keeps the checkout's editable install out; the libraries come from the path instead.
    paths = os.pathsep.join([str(site), sysconfig.get_path("purelib")])
    environment = os.environ | {"PYTHONPATH": paths, "XDG_DATA_HOME": str(tmp_path)}
    check = [sys.executable, "-S", "-c", CHECK, site]
    said = subprocess.check_output(check, cwd=tmp_path, env=environment, text=True, timeout=180)
    assert "complete" in said
