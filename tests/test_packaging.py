"""Installed outside the checkout, everything that the canvas needs is there."""

import os
import shutil
import subprocess
import sys
import sysconfig
import zipfile

import pytest

from tests.shared import ROOT

CHECK = """
import sys
from pathlib import Path

from orangecontrib.credal import widgets
from orangecontrib.credal.tutorials.headless import DEMO, registry, run_workflow
from Orange.canvas.config import Config
from orangecanvas.application.examples import workflows
from orangecanvas.help.manager import HelpManager
from orangecanvas.resources import icon_loader
from orangecanvas.utils.asyncutils import get_event_loop

site = Path(sys.argv[1])
assert site in Path(widgets.__file__).parents
found = registry().widgets("Credal")
home = Path(widgets.__file__).parent
assert len(found) == len([*home.glob("ow*.py"), *home.glob("*/widget.py")]) >= 11
manager = HelpManager()
manager.set_registry(registry())
for item in [registry().category("Credal"), *found]:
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


@pytest.mark.parametrize("route", ["wheel from sdist", "git URL"])
def test_an_installed_copy_is_complete(route, source, tmp_path):
    target, site = f"git+{source.as_uri()}", tmp_path / "site"
    if route != "git URL":
        subprocess.run([sys.executable, "-m", "build", source], check=True, capture_output=True)
        (target,) = (source / "dist").glob("*-py3-none-any.whl")
        assert "orangecontrib/__init__.py" not in zipfile.ZipFile(target).namelist()
    install = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", site, target]
    subprocess.run(install, check=True)
    # -S keeps the checkout's editable install out; the libraries come from the path instead.
    paths = os.pathsep.join([str(site), sysconfig.get_path("purelib")])
    environment = os.environ | {"PYTHONPATH": paths, "XDG_DATA_HOME": str(tmp_path)}
    check = [sys.executable, "-S", "-c", CHECK, site]
    said = subprocess.check_output(check, cwd=tmp_path, env=environment, text=True, timeout=180)
    assert "complete" in said
