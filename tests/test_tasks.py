"""The demo brings WebEngine only where it can start, and only one that fits Qt."""

import os
import sys

import pytest
from packaging.requirements import Requirement

import tasks


@pytest.mark.parametrize(
    ("qt", "fitting"), [("6.5.3", "6.5.0"), ("6.11.2", "6.11.0"), ("6.12.1", "6.140.1")]
)
def test_web_engine_fits_qt(qt, fitting):
    pins = {pin.name: pin.specifier for pin in map(Requirement, tasks.web_engine_pins(qt))}
    released = ["6.5.0", "6.10.0", "6.11.0", "6.140.1"]
    assert list(pins["PyQt6-WebEngine"].filter(released)) == [fitting]
    assert pins["PyQt6-Qt6"] == f"=={qt}"


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere there is always a screen")
@pytest.mark.parametrize(
    ("task", "user", "display", "expected"),
    [("demo", 1000, ":0", 1), ("demo", 0, ":0", 0), ("demo", 1000, "", 0), ("test", 1000, ":0", 0)],
)
def test_who_gets_web_engine(monkeypatch, task, user, display, expected):
    installs, libraries = [], []
    monkeypatch.setattr(sys, "argv", ["tasks.py", task])
    monkeypatch.setattr(os, "geteuid", lambda: user)
    monkeypatch.setenv("DISPLAY", display)
    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
    monkeypatch.setattr(tasks, "run", lambda _command: None)
    monkeypatch.setattr(tasks, "install_package", lambda *_: None)
    monkeypatch.setattr(tasks, "install_system_packages", libraries.extend)
    monkeypatch.setattr(tasks, "install_web_engine", lambda: installs.append(task))
    tasks.main()
    assert len(installs) == libraries.count("libnss3") == expected


@pytest.mark.skipif(sys.platform != "linux", reason="only Debian's packages are installed")
@pytest.mark.parametrize(
    ("task", "user", "expected"), [("test", 0, True), ("test", 1000, False), ("demo", 0, False)]
)
def test_who_gets_libreoffice(monkeypatch, task, user, expected):
    packages = []
    monkeypatch.setattr(sys, "argv", ["tasks.py", task])
    monkeypatch.setattr(os, "geteuid", lambda: user)
    monkeypatch.setattr(tasks.shutil, "which", lambda _program: None)
    monkeypatch.setattr(tasks, "run", lambda _command: None)
    monkeypatch.setattr(tasks, "install_package", lambda *_: None)
    monkeypatch.setattr(tasks, "install_system_packages", packages.extend)
    tasks.main()
    assert any("libreoffice" in name for name in packages) == expected
