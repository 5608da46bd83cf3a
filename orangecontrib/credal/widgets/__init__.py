"""The widgets, in two categories. One that names no `category` is in the first."""

from importlib.metadata import distribution
from pathlib import Path
from pkgutil import iter_modules
from typing import Any

from orangecanvas.registry import CategoryDescription

_HERE = Path(__file__).resolve().parent
# In a checkout, the icons are at the top level. Orange needs absolute paths to find them there.
_ICONS = _HERE / "icons" if (_HERE / "icons").is_dir() else _HERE.parents[2] / "icons"


def icon_path(name: str) -> str:
    return str(_ICONS / f"{name}.svg")


CLASSIFIERS, DECISIONS = "Credal", "Credal Decisions"
_CATEGORIES = {
    CLASSIFIERS: {
        "description": "Classifiers that answer with the classes that the data cannot rule out.",
        "icon": icon_path("Category"),
        "background": "#B9E2D8",
    },
    DECISIONS: {
        "description": "Decide the rows that you can trust, hand over the rest, and audit.",
        "icon": icon_path("CategoryDecisions"),
        "background": "#D9CCF0",
    },
}
WIDGET_HELP_PATH = ((str(_HERE.parent / "help" / "index.html"), ".//li/a"),)


def widget_discovery(discovery: Any) -> None:
    """Orange calls this. By itself it would make one category, and miss widgets in folders."""
    project = distribution("Orange3-Credal")
    origin = {"package": __name__, "qualified_name": __name__, "project_name": project.name}
    for name, looks in _CATEGORIES.items():
        discovery.handle_category(CategoryDescription(name=name, **origin, **looks))
    folders = (x.name for x in iter_modules(__path__) if (_HERE / x.name / "widget.py").is_file())
    for package in (__name__, *(f"{__name__}.{name}" for name in folders)):
        discovery.process_iter(discovery.iter_widget_descriptions(package, CLASSIFIERS, project))
