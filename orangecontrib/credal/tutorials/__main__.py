"""Opens the demo on the canvas. With no screen, runs it and prints what it finds."""

import os
import subprocess
import sys
import warnings
from tempfile import TemporaryDirectory

from orangewidget.settings import set_widget_settings_dir_components

from .headless import DEMO, run_workflow


def _has_screen() -> bool:
    if os.environ.get("QT_QPA_PLATFORM") == "offscreen":
        return False
    is_named = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    return sys.platform in ("win32", "darwin") or bool(is_named)


def main() -> int:
    if _has_screen():
        return subprocess.call([sys.executable, "-m", "Orange.canvas", "--no-welcome", str(DEMO)])
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    warnings.filterwarnings("ignore", "decorate .*apply")  # Orange's own learner widgets cause it
    with TemporaryDirectory() as folder:
        set_widget_settings_dir_components(folder, "0")  # leave the user's defaults alone
        return _print_demo()


def _print_demo() -> int:
    with run_workflow(DEMO) as workflow:
        if errors := workflow.errors():
            print(*errors, sep="\n", file=sys.stderr)
            return 1
        widgets = workflow.widgets
        print(f"No screen, so '{workflow.scheme.title}' ran without the canvas.")
        print("\nThe classifiers, with gaps marked nonMAR in their training rows:")
        for answers in widgets["Credal Predictions"].answers:
            if answers.name in ("NCC", "TANC", "LNCC"):
                is_decided = answers.sets.determinate
                print(f"{answers.name} decides {is_decided.sum()} of {len(is_decided)} new rows.")
        print("\nThe rule:", widgets["Decision Rule"].model.assessment)
        print("\nThe worklist:", widgets["Worklist"].summary.text())
        findings = widgets["Model Audit"].result.findings
        print("\nThe later batch:", findings.batch, findings.audit)
    return 0


if __name__ == "__main__":
    sys.exit(main())
