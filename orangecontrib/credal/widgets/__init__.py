"""The Credal category of widgets."""

from importlib.metadata import distribution
from pathlib import Path
from pkgutil import iter_modules
from typing import Any

from orangecanvas.registry.utils import category_from_package_globals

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


def widget_discovery(discovery: Any) -> None:
    """Orange calls this. By itself it would miss the widgets that are folders."""
    project, category = distribution("Orange3-Credal"), category_from_package_globals(__name__)
    category.project_name = project.name
    discovery.handle_category(category)
    folders = (x.name for x in iter_modules(__path__) if (_HERE / x.name / "widget.py").is_file())
    for package in (__name__, *(f"{__name__}.{name}" for name in folders)):
        discovery.process_iter(discovery.iter_widget_descriptions(package, NAME, project))
