"""Sets up .venv and Qt if need be, then runs a task.

python3 tasks.py demo                         open the example workflow, or print its result
python3 tasks.py test [PYTEST ARGUMENTS]      lint, type-check and test
python3 tasks.py test-oldest [--quick] [...]  test on the oldest libraries, in .venv-oldest
python3 tasks.py install                      only set up what those two need, all at once
python3 tasks.py benchmark [ARFF_FOLDER]      measure speed and memory
python3 tasks.py reproduce ARFF_FOLDER [CSV]  remeasure accuracy, and rerun the papers
python3 tasks.py screenshots                  remake the manual's pictures
"""

from __future__ import annotations

import hashlib
import os
import shutil
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
OLDEST_VENV = ROOT / ".venv-oldest"
SCRIPTS = "Scripts" if os.name == "nt" else "bin"
BIN = VENV / SCRIPTS
PYTHON = str(BIN / "python")
# Compiling every module in advance would take most of the time, and few are ever imported.
PIP_INSTALL = ["-m", "pip", "--disable-pip-version-check", "install", "-q", "--no-compile"]
APT_INSTALL = ["apt-get", "install", "-y", "--no-install-recommends"]

#: What Orange's installers hold, beside our own dependencies. Qt 6.5 has no wheel for Arm Linux.
INSTALLER_PINS = [
    "scikit-learn==1.5.*",
    "PyQt6==6.5.*; platform_machine != 'aarch64'",
    "PyQt6-Qt6==6.5.*; platform_machine != 'aarch64'",
]
#: The folders and files that `test-oldest --quick` runs, in about a minute.
QUICK_TESTS = [
    "orangecontrib",
    "tests/arff/test_arff.py",
    "tests/arff/test_plain_rows.py",
    "tests/core/counting",
    "tests/scripts/test_estimator.py",
    "tests/test_learners.py",
    "tests/test_prediction.py",
    "tests/test_saved.py",
    "tests/widgets/test_tan_viewer.py",
]

QT_PACKAGES = [
    *("libgl1", "libegl1", "libglib2.0-0", "libfontconfig1", "libdbus-1-3", "libxkbcommon0"),
    *("fonts-dejavu-core", "libxkbcommon-x11-0", "libxcb-cursor0", "libxcb-icccm4"),
    *("libxcb-image0", "libxcb-keysyms1", "libxcb-render-util0", "libxcb-shape0"),
]
WEB_ENGINE_PACKAGES = [
    *("libnss3", "libasound2", "libgbm1", "libxcomposite1", "libxdamage1", "libxfixes3"),
    *("libxrandr2", "libxtst6", "libxkbfile1", "libxcb-dri3-0"),
]
#: Tests run exported files in these programs, and skip where one is absent. Each has its package.
TEST_PROGRAMS = {
    "soffice": "libreoffice-calc-nogui",
    "chromium": "chromium",
    "postgres": "postgresql",
    "mariadbd": "mariadb-server",
}
#: Debian asks this script whether a package may start its service.
SERVICE_POLICY = Path("/usr/sbin/policy-rc.d")
#: Installing our package writes into the checkout, so two environments must take turns.
CHECKOUT_LOCK = threading.Lock()
PYTEST = ["-m", "pytest", "-q", "-n", "2", "--dist", "worksteal"]
CHECKS = [
    [PYTHON, "-m", "ruff", "check", "."],
    [PYTHON, "-m", "ruff", "format", "--check", "."],
    [PYTHON, "-m", "mypy"],
    [str(BIN / "lint-imports")],
]
TASKS = {
    "demo": [PYTHON, "-m", "orangecontrib.credal.tutorials"],
    "test": [PYTHON, *PYTEST],
    "test-oldest": [str(OLDEST_VENV / SCRIPTS / "python"), *PYTEST],
    "install": [],
    "benchmark": [PYTHON, "-m", "tests.benchmarks"],
    "reproduce": [PYTHON, "-m", "tests.studies.reproduce"],
    "screenshots": [PYTHON, "-m", "tests.screenshots"],
}


def run(command: list[str]) -> None:
    if status := subprocess.call(command, cwd=ROOT):
        sys.exit(status)


def run_aside(command: list[str]) -> None:
    """Run a command beside others. Its output is shown in one piece, and only if it fails."""
    done = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    if done.returncode:
        name = " ".join(command)
        print(f"\n{name}\n{done.stdout.decode(errors='replace')}", flush=True)
        sys.exit(f"This failed, and its output is above: {name}")


def side_by_side(first: Callable[[], None], *others: Callable[[], None]) -> None:
    """Do all jobs at once, each to its end, and fail if any does."""
    with ThreadPoolExecutor() as pool:
        started = [pool.submit(job) for job in others]
        first()
    for job in started:
        job.result()


@contextmanager
def no_services() -> Iterator[None]:
    """Keep packages from starting their servers. The tests start their own, in private folders."""
    set_aside = SERVICE_POLICY.with_name(f"{SERVICE_POLICY.name}.before-credal")
    if os.path.lexists(SERVICE_POLICY) and not os.path.lexists(set_aside):
        SERVICE_POLICY.rename(set_aside)
    try:
        SERVICE_POLICY.write_text("#!/bin/sh\nexit 101\n")
        SERVICE_POLICY.chmod(0o755)
        yield
    finally:
        SERVICE_POLICY.unlink(missing_ok=True)
        if os.path.lexists(set_aside):
            set_aside.rename(SERVICE_POLICY)


def missing_system_packages(packages: list[str]) -> list[str]:
    """On Windows and macOS the wheels bring Qt's libraries. Debian and Ubuntu need packages."""
    if not shutil.which("dpkg-query"):
        return []
    query = ["dpkg-query", "-W", "-f", "${db:Status-Status} ${Package} ${Provides}\n"]
    lines = subprocess.run(query, capture_output=True, text=True, check=True).stdout.splitlines()
    present = {w.strip(",") for line in lines if line.startswith("installed") for w in line.split()}
    return [name for name in packages if name not in present]


def install_system_packages(packages: list[str]) -> None:
    if packages:
        print(f"Installing {', '.join(packages)}.", flush=True)
        run_aside(["apt-get", "update", "-qq"])
        with no_services():
            run_aside(["env", "DEBIAN_FRONTEND=noninteractive", *APT_INSTALL, *packages])


def requirements(extra: str = "") -> list[str]:
    import tomllib  # not at the top, where a Python that is too old would miss our message

    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    return project["dependencies"] + project["optional-dependencies"].get(extra, [])


def oldest_pins() -> list[str]:
    """Hold each dependency at its lower bound: numpy>=2.1 becomes numpy==2.1.*."""
    if unbounded := [line for line in requirements() if ">=" not in line]:
        sys.exit(f"Give {', '.join(unbounded)} a lower bound in pyproject.toml.")
    return [line.replace(">=", "==") + ".*" for line in requirements()] + INSTALLER_PINS


def install_package(venv: Path, extra: str, pins: list[str]) -> None:
    """Install again only if the packaging, the pins or the help pages have changed."""
    sources = [ROOT / "pyproject.toml", ROOT / "setup.py", *sorted((ROOT / "doc").rglob("*.*"))]
    content = b"".join(path.read_bytes() for path in sources) + " ".join(pins).encode()
    digest, stamp = hashlib.sha256(content).hexdigest(), venv / f"installed[{extra}].txt"
    if stamp.is_file() and stamp.read_text() == digest:
        return
    print(f"Installing into {venv.name}; the first time takes a few minutes.", flush=True)
    if not shutil.which("pip", path=venv / SCRIPTS):
        run_aside([sys.executable, "-m", "venv", str(venv)])
    install = [str(venv / SCRIPTS / "python"), *PIP_INSTALL]
    run_aside([*install, "PyQt6", *requirements(extra), *pins])
    with CHECKOUT_LOCK:
        run_aside([*install, "--no-deps", "-e", "."])
    stamp.write_text(digest)


def can_show_reports() -> bool:
    """Reports need a screen and Qt's WebEngine, whose Chromium does not start as root."""
    if os.name == "nt":
        return True
    screen = sys.platform == "darwin" or os.getenv("DISPLAY") or os.getenv("WAYLAND_DISPLAY")
    return bool(screen) and os.geteuid() != 0


def packages_for_tests() -> list[str]:
    """A few tests need them, which is no reason to ask a user for root's rights."""
    if os.name == "nt" or os.geteuid():
        return []
    return [package for program, package in TEST_PROGRAMS.items() if not shutil.which(program)]


def web_engine_pins(qt: str) -> list[str]:
    """Ask for the WebEngine that loads beside this version of Qt, and leave Qt as it is."""
    major, minor = map(int, qt.split(".")[:2])
    if (major, minor) >= (6, 12):  # from here on, WebEngine is numbered after its Chromium
        return [f"PyQt6-Qt6=={qt}", "PyQt6-WebEngine>=6.12"]
    return [f"PyQt6-Qt6=={qt}", f"PyQt6-WebEngine=={major}.{minor}.*", f"PyQt6-WebEngine-Qt6=={qt}"]


def install_web_engine() -> None:
    query = [PYTHON, "-c", "from importlib.metadata import version; print(version('PyQt6-Qt6'))"]
    qt = subprocess.check_output(query, text=True).strip()
    if subprocess.call([PYTHON, *PIP_INSTALL, *web_engine_pins(qt)]):
        print(f"WebEngine for Qt {qt} could not be installed, so Orange will show no reports.")


def set_up(task: str) -> None:
    """Install what a task needs. apt and each environment's pip work side by side."""
    with_reports = task == "demo" and can_show_reports()
    packages = QT_PACKAGES + WEB_ENGINE_PACKAGES if with_reports else QT_PACKAGES
    if task in ("test", "install"):
        packages = packages + packages_for_tests()
    missing = missing_system_packages(packages)
    if missing and os.geteuid():
        command = " ".join(["sudo", *APT_INSTALL, *missing])
        sys.exit(f"Qt needs system libraries. Run this, then try again:\n{command}")

    jobs = [partial(install_system_packages, missing)]
    if task != "test-oldest":
        jobs.append(partial(install_package, VENV, "" if task == "demo" else "dev", []))
    if task in ("test-oldest", "install"):
        if sys.version_info >= (3, 13):
            sys.exit("The oldest libraries need Python 3.11 or 3.12; run this task with one.")
        jobs.append(partial(install_package, OLDEST_VENV, "dev", oldest_pins()))
    side_by_side(*jobs)
    if with_reports:
        install_web_engine()


def main() -> None:
    task, *arguments = sys.argv[1:] or [""]
    if task not in TASKS:
        sys.exit(__doc__)
    if sys.version_info < (3, 11):  # noqa: UP036  (this script may be run by any Python)
        sys.exit("Orange3-Credal needs Python 3.11 or later.")
    set_up(task)
    if task == "test-oldest" and "--quick" in arguments:
        arguments.remove("--quick")
        arguments += QUICK_TESTS
    if task.startswith("test"):  # two workers fill two cores; more threads only slow them
        os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
        # Linux would take back the memory of each large array, and be slow to hand it out again.
        os.environ.update(MALLOC_MMAP_THRESHOLD_=str(2**25), MALLOC_TRIM_THRESHOLD_=str(2**28))
        # Many tests start a Python, and each would take seconds to compile Orange and scipy anew.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ.setdefault("PYTHONPYCACHEPREFIX", str(VENV / "pycache"))
    if task != "install":
        checks = [partial(run_aside, check) for check in CHECKS if task == "test"]
        side_by_side(partial(run, [*TASKS[task], *arguments]), *checks)


if __name__ == "__main__":
    main()
