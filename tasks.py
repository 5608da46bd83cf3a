"""Sets up .venv and Qt if need be, then runs a task.

python3 tasks.py demo                         open the example workflow, or print its result
python3 tasks.py test [PYTEST ARGUMENTS]      lint, type-check and test
python3 tasks.py benchmark [ARFF_FOLDER]      measure speed and memory
python3 tasks.py reproduce ARFF_FOLDER [CSV]  rerun the papers into doc/reproduction.md
python3 tasks.py screenshots                  remake the manual's pictures
"""

import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
BIN = VENV / ("Scripts" if os.name == "nt" else "bin")
PYTHON = str(BIN / "python")

QT_PACKAGES = [
    *("libgl1", "libegl1", "libglib2.0-0", "libfontconfig1", "libdbus-1-3", "libxkbcommon0"),
    *("fonts-dejavu-core", "libxkbcommon-x11-0", "libxcb-cursor0", "libxcb-icccm4"),
    *("libxcb-image0", "libxcb-keysyms1", "libxcb-render-util0", "libxcb-shape0"),
]
CHECKS = [
    [PYTHON, "-m", "ruff", "check", "."],
    [PYTHON, "-m", "ruff", "format", "--check", "."],
    [PYTHON, "-m", "mypy"],
    [str(BIN / "lint-imports")],
]
TASKS = {
    "demo": [PYTHON, "-m", "orangecontrib.credal.tutorials"],
    "test": [PYTHON, "-m", "pytest", "-q", "-n", "2"],
    "benchmark": [PYTHON, "-m", "tests.benchmarks.speed"],
    "reproduce": [PYTHON, "-m", "tests.benchmarks.reproduce"],
    "screenshots": [PYTHON, "-m", "tests.screenshots"],
}


def run(command: list[str]) -> None:
    if status := subprocess.call(command, cwd=ROOT):
        sys.exit(status)


def install_qt_libraries() -> None:
    """On Windows and macOS the wheels bring everything. Debian and Ubuntu need these packages."""
    if not shutil.which("dpkg-query"):
        return
    query = ["dpkg-query", "-W", "-f", "${db:Status-Status} ${Package} ${Provides}\n"]
    lines = subprocess.run(query, capture_output=True, text=True, check=True).stdout.splitlines()
    present = {w.strip(",") for line in lines if line.startswith("installed") for w in line.split()}
    if missing := [name for name in QT_PACKAGES if name not in present]:
        install = ["apt-get", "install", "-y", "--no-install-recommends", *missing]
        if os.geteuid():
            sys.exit(
                "Qt needs system libraries. Run this, then try again:\nsudo " + " ".join(install)
            )
        run(["apt-get", "update", "-qq"])
        run([*install, "-qq"])


def install_package(extras: str) -> None:
    """Install again only if the packaging or the help pages have changed."""
    sources = [ROOT / "pyproject.toml", ROOT / "setup.py", *sorted((ROOT / "doc").rglob("*.*"))]
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()
    stamp = VENV / f"installed{extras}.txt"
    if stamp.is_file() and stamp.read_text() == digest:
        return
    if not shutil.which("pip", path=BIN):
        run([sys.executable, "-m", "venv", str(VENV)])
    print("Installing into .venv; the first time takes a few minutes.", flush=True)
    run(
        [
            PYTHON,
            "-m",
            "pip",
            "install",
            "-q",
            "--disable-pip-version-check",
            "PyQt6",
            "-e",
            f".{extras}",
        ]
    )
    stamp.write_text(digest)


def main() -> None:
    task, *arguments = sys.argv[1:] or [""]
    if task not in TASKS:
        sys.exit(__doc__)
    if sys.version_info < (3, 11):  # noqa: UP036  (this script may be run by any Python)
        sys.exit("Orange3-Credal needs Python 3.11 or later.")
    install_qt_libraries()
    install_package("" if task == "demo" else "[dev]")
    for check in CHECKS if task == "test" else []:
        run(check)
    run([*TASKS[task], *arguments])


if __name__ == "__main__":
    main()
