"""What widgets that read files share: choosing them, finding them again, and reloading."""

import os
from collections.abc import Sequence
from typing import Any

from AnyQt.QtWidgets import QFileDialog, QPushButton, QSizePolicy, QStyle
from Orange.widgets import gui
from Orange.widgets.settings import Setting

from ...data.words import listed
from ..views.note import Note
from ..views.text import plain_label, shortened, tooltip
from .background import BackgroundWidget


class OWOpener(BackgroundWidget, openclass=True):  # type: ignore[call-arg]
    """A subclass gives `read`, and calls `add_summary` and then `handleNewSignals`."""

    #: For the file dialog.
    file_filter: str
    takes_many = False

    #: Each is the absolute path, and the one from the workflow's folder or None.
    locations: list[tuple[str, str | None]] = Setting([], schema_only=True)

    def __init__(self) -> None:
        super().__init__()
        box = gui.vBox(self.controlArea, "Files" if self.takes_many else "File")
        self.path_label = plain_label(box)
        self.path_label.setSizePolicy(QSizePolicy.Ignored, QSizePolicy.Preferred)
        line = gui.hBox(box)
        title = "Files…" if self.takes_many else "Open…"
        self.files_button = self._button(line, title, QStyle.SP_FileIcon, self._choose_files)
        if self.takes_many:
            icon = QStyle.SP_DirOpenIcon
            self.folder_button = self._button(line, "Folder…", icon, self._choose_folder)
        icon = QStyle.SP_BrowserReload
        self.reload_button = self._button(line, "Reload", icon, self.handleNewSignals)
        self._remember([self._found(*location) for location in self.locations])
        self.summary = Note()

    def add_summary(self, title: str) -> None:
        """It comes last among the controls, and takes the room that is left."""
        gui.vBox(self.controlArea, title).layout().addWidget(self.summary)
        self.controlArea.layout().setStretch(self.controlArea.layout().count() - 1, 1)

    def on_exception(self, error: Exception) -> None:
        """The message bar has room for the first sentence only."""
        super().on_exception(error)
        self.summary.setText(self.error_text())

    def _button(self, parent: Any, text: str, icon: Any, callback: Any) -> QPushButton:
        button = gui.button(parent, self, text, callback, autoDefault=False)
        button.setIcon(self.style().standardIcon(icon))
        return button

    def read(self) -> None:
        """Clear the outputs and the views, and start the job that reads `paths`, if any."""
        raise NotImplementedError

    @property
    def paths(self) -> list[str]:
        return [absolute for absolute, _ in self.locations]

    def open_paths(self, paths: Sequence[str | os.PathLike[str]]) -> None:
        self._remember([os.path.abspath(path) for path in paths])
        self.handleNewSignals()

    def handleNewSignals(self) -> None:
        self.stop_job()
        self.read()

    def workflowEnvChanged(self, key: str, value: Any, oldvalue: Any) -> None:
        """The workflow is being saved in another folder."""
        if key == "basedir":
            self.locations = [(path, _relative(path, value)) for path in self.paths]

    def _found(self, absolute: str, relative: str | None) -> str:
        """Files that have moved with the workflow come before those that it left behind."""
        folder = self.workflowEnv().get("basedir")
        if not folder or relative is None:
            return absolute
        beside = os.path.normpath(os.path.join(folder, relative))
        return beside if os.path.exists(beside) or not os.path.exists(absolute) else absolute

    def _remember(self, paths: Sequence[str]) -> None:
        folder = self.workflowEnv().get("basedir")
        self.locations = [(path, _relative(path, folder)) for path in paths]
        names = [shortened(os.path.basename(path) or path, 36) for path in paths]
        self.path_label.setText(listed(names, 4) or "Nothing is chosen.")
        self.path_label.setToolTip(tooltip("\n".join(paths[:20])))
        self.reload_button.setEnabled(bool(paths))

    def _start_folder(self) -> str:
        if self.paths:
            return self.paths[0] if os.path.isdir(self.paths[0]) else os.path.dirname(self.paths[0])
        return self.workflowEnv().get("basedir") or os.path.expanduser("~")

    def _choose_files(self) -> None:
        arguments = self, self.name, self._start_folder(), f"{self.file_filter};;All files (*)"
        if self.takes_many:
            paths, _ = QFileDialog.getOpenFileNames(*arguments)
        else:
            paths = [QFileDialog.getOpenFileName(*arguments)[0]]
        if any(paths):
            self.open_paths(paths)

    def _choose_folder(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, self.name, self._start_folder()):
            self.open_paths([folder])


def _relative(path: str, folder: str | None) -> str | None:
    """Forward slashes are understood on every system."""
    try:
        return os.path.relpath(path, folder).replace(os.sep, "/") if folder else None
    except ValueError:  # on another drive
        return None
