"""Widget settings carry a version, which a widget checks when a workflow opens."""

from typing import Any, Self

_LATER = (
    "A later release of Orange3-Credal saved this widget's settings, and some may be lost. "
    "Update the add-on before you save the workflow."
)


class Versioned:
    """Comes before `OWWidget` among a widget's bases."""

    settings_version = 1

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        saved = kwargs.get("stored_settings")
        is_later = isinstance(saved, dict) and saved.get("__version__", 0) > cls.settings_version
        widget: Any = super().__new__(cls, *args, **kwargs)
        if is_later:
            widget.Warning.add_message("later_release", _LATER)
            widget.Warning.later_release()
        return widget
