"""What tasks.py installs for whom, and that jobs beside one another hide no failure."""

import os
import subprocess
import sys
import threading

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


on_linux = pytest.mark.skipif(sys.platform != "linux", reason="for Debian's packages and screens")


@pytest.fixture
def commands(monkeypatch, tmp_path):
    """The commands that a task would run for root on a bare machine. None of them is run."""
    noted = []
    for name in ("VENV", "OLDEST_VENV"):
        (venv := tmp_path / name).mkdir()
        monkeypatch.setattr(tasks, name, venv)
    monkeypatch.setattr(os, "environ", dict(os.environ))
    monkeypatch.setattr(os, "geteuid", lambda: 0, raising=False)
    monkeypatch.setattr(tasks.shutil, "which", lambda *_, **__: None)
    monkeypatch.setattr(tasks, "SERVICE_POLICY", tmp_path / "policy-rc.d")
    monkeypatch.setattr(tasks, "missing_system_packages", lambda packages: packages)
    monkeypatch.setattr(tasks, "install_web_engine", lambda: noted.append(["WebEngine"]))
    monkeypatch.setattr(tasks, "run", noted.append)
    monkeypatch.setattr(tasks, "run_aside", noted.append)
    return noted


def do(monkeypatch, *arguments):
    monkeypatch.setattr(sys, "argv", ["tasks.py", *arguments])
    tasks.main()


def packages_wanted(monkeypatch, task, user):
    packages = []
    monkeypatch.setattr(os, "geteuid", lambda: user)
    monkeypatch.setattr(tasks, "missing_system_packages", packages.extend)
    do(monkeypatch, task)
    return packages


@on_linux
@pytest.mark.parametrize(
    ("task", "user", "display", "expected"),
    [("demo", 1000, ":0", 1), ("demo", 0, ":0", 0), ("demo", 1000, "", 0), ("test", 1000, ":0", 0)],
)
def test_who_gets_web_engine(monkeypatch, commands, task, user, display, expected):
    os.environ.update(DISPLAY=display, WAYLAND_DISPLAY="")
    libraries = packages_wanted(monkeypatch, task, user)
    assert commands.count(["WebEngine"]) == libraries.count("libnss3") == expected


@on_linux
@pytest.mark.usefixtures("commands")
@pytest.mark.parametrize(
    ("task", "user", "expected"), [("test", 0, True), ("test", 1000, False), ("demo", 0, False)]
)
def test_who_gets_the_programs_that_run_exported_files(monkeypatch, task, user, expected):
    packages = packages_wanted(monkeypatch, task, user)
    for name in ("libreoffice-calc-nogui", "chromium", "postgresql", "mariadb-server"):
        assert (name in packages) == expected


@on_linux
def test_a_user_is_told_what_qt_lacks_before_anything_is_installed(monkeypatch, commands):
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    with pytest.raises(SystemExit, match=r"sudo apt-get install .*libgl1"):
        do(monkeypatch, "test")
    assert commands == []


@on_linux
@pytest.mark.skipif(sys.version_info >= (3, 13), reason="too new for the oldest libraries")
def test_install_leaves_nothing_for_pip_in_either_test_task(monkeypatch, commands):
    do(monkeypatch, "install")
    (apt,) = [command for command in commands if "--no-install-recommends" in command]
    assert {"libgl1", "postgresql"} <= set(apt)
    assert sum("pytest-xdist" in command for command in commands) == 2
    assert sum("scikit-learn==1.5.*" in command for command in commands) == 1
    commands.clear()
    do(monkeypatch, "test")
    do(monkeypatch, "test-oldest", "--quick")
    assert not any("pip" in command for command in commands)
    assert all(check in commands for check in tasks.CHECKS)
    assert commands[-1] == tasks.TASKS["test-oldest"] + tasks.QUICK_TESTS
    assert all((tasks.ROOT / path).exists() for path in tasks.QUICK_TESTS)


@on_linux
@pytest.mark.usefixtures("commands")
@pytest.mark.parametrize("policy", [None, "#!/bin/sh\nexit 0\n"])
def test_apt_may_start_no_service_and_the_policy_is_put_back(monkeypatch, policy):
    path = tasks.SERVICE_POLICY
    if policy:
        path.write_text(policy)

    def failing_apt(command):
        if "install" in command:
            sys.exit(f"the policy says {subprocess.call([path, 'mariadb', 'start'])}")

    monkeypatch.setattr(tasks, "run_aside", failing_apt)
    with pytest.raises(SystemExit, match="the policy says 101"):
        tasks.install_system_packages(["mariadb-server"])
    assert [kept.read_text() for kept in path.parent.glob("policy*")] == [policy] * bool(policy)


@pytest.mark.parametrize("failing", ["tests", "first check", "second check"])
def test_any_failure_fails_the_run_and_is_shown(monkeypatch, capfd, failing):
    def command(name):
        return [sys.executable, "-c", f"print({name!r}.upper()); exit({int(name == failing)})"]

    monkeypatch.setattr(os, "environ", dict(os.environ))
    monkeypatch.setattr(tasks, "set_up", lambda _task: None)
    monkeypatch.setattr(tasks, "TASKS", {"test": command("tests")})
    monkeypatch.setattr(tasks, "CHECKS", [command("first check"), command("second check")])
    with pytest.raises(SystemExit) as stop:
        do(monkeypatch, "test")
    assert stop.value.code
    shown = {line for line in capfd.readouterr().out.splitlines() if line.isupper()}
    assert shown == {"TESTS", failing.upper()}


def test_jobs_overlap():
    everyone = threading.Barrier(3, timeout=60)
    tasks.side_by_side(everyone.wait, everyone.wait, everyone.wait)
    assert not everyone.broken
