"""What every widget does beyond Orange's own: it checks its settings' version, and opens whole."""

from typing import Any, Self

from AnyQt.QtCore import Qt

_LATER = (
    "A later release of Orange3-Credal saved this widget's settings, and some may be lost. "
    "Update the add-on before you save the workflow."
)


class CommonHabits:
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

    def setVisible(self: Any, visible: bool) -> None:
        """Qt gives a new window two thirds of the screen at most, which is little on a laptop."""
        if visible and self.mainArea is not None and not self.testAttribute(Qt.WA_Resized):
            self.resize(self.sizeHint().boundedTo(self.screen().availableSize() * 0.95))
        super().setVisible(visible)  # type: ignore[misc]
