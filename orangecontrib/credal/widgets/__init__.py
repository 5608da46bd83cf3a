"""The Credal category of widgets."""

from pathlib import Path

_HERE = Path(__file__).resolve().parent
# In a checkout, the icons are at the top level. Orange needs absolute paths to find them there.
_ICONS = _HERE / "icons" if (_HERE / "icons").is_dir() else _HERE.parents[2] / "icons"


def icon_path(name: str) -> str:
    return str(_ICONS / f"{name}.svg")


NAME = "Credal"
DESCRIPTION = "Classifiers that answer with the classes that the data cannot rule out."
ICON = icon_path("Category")
BACKGROUND = "#B9E2D8"
WIDGET_HELP_PATH = ((str(_HERE.parent / "help" / "index.html"), ".//li/a"),)
