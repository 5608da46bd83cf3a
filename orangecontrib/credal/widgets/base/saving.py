"""What widgets that save a file share: Orange's controls, and care for the file that is there."""

import hashlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import TypeAlias

from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import QMessageBox
from Orange.widgets.settings import Setting
from Orange.widgets.utils.save.owsavebase import OWSaveBase
from Orange.widgets.widget import Msg

from ...core.common.progress import Progress
from ...export.files import whole_file
from .background import STOPPED, BackgroundMixin, reason, show_messages
from .common import CommonHabits

#: Writes to the path that it is given, off the GUI thread.
Writer: TypeAlias = Callable[[Path, Progress], object]


def _digest(path: str | Path) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class OWSaver(CommonHabits, OWSaveBase, BackgroundMixin, openclass=True):  # type: ignore[call-arg]
    """A subclass lists its `filters` and gives `file_writer`.

    It keeps what can be saved in `data`, None if nothing, and then calls `data_changed`.
    It may run jobs of its own while `data` is None; `handleNewSignals` must start them afresh.
    Without asking, the widget replaces only the file that it wrote last, and only if unchanged.
    """

    class Error(OWSaveBase.Error):
        failed = Msg("{}")
        not_saved = Msg("{}")

    class Warning(OWSaveBase.Warning):
        notices = Msg("{}")
        stopped = Msg(STOPPED)
        kept = Msg(
            "Autosave left '{}' alone, as it is not the file that this widget last wrote.\n"
            "Press the Save button to replace it, or choose another name."
        )

    class Information(OWSaveBase.Information):
        saved = Msg("Saved '{}'.")

    filter: str
    stored_name: str
    #: The digest of the file last written. A list, as the job that writes the file fills it in.
    last_written: list[str] = Setting([], schema_only=True)

    def __init__(self, start_row: int = 0) -> None:
        OWSaveBase.__init__(self, start_row)
        BackgroundMixin.__init__(self)
        self.setAttribute(Qt.WA_Resized, False)  # Orange has sized it, before it had any content
        self.add_stop_button()
        self._agreed = ""  # the path that the file dialog has just asked about
        self._label_save_button()

    def file_writer(self) -> Writer:
        """Return a function that writes `data`, and reads nothing more from the widget."""
        raise NotImplementedError

    def data_changed(self) -> None:
        """Takes the place of Orange's `on_new_input`, which would clear the subclass's messages."""
        self._clear_outcome()
        self.update_messages()
        if self.auto_save and self.filename and self.data is not None:
            self._start_saving(may_replace=False)

    def resume(self) -> None:
        if self.data is None:
            self.handleNewSignals()
        else:
            self.stop_job()
            self.save_file()

    def get_save_filename(self) -> tuple[str, str]:
        """An extension that was typed sets the format. Without one, the format sets it."""
        name, chosen = super().get_save_filename()
        self._agreed = os.path.join(*os.path.split(name))
        typed = os.path.splitext(name)[1].lower()
        for kind in self.get_filters():
            if self._extension_from_filter(kind) == typed:
                return name, kind
        return name and name + self._extension_from_filter(chosen), chosen

    def save_file_as(self) -> None:
        super().save_file_as()
        self._agreed = ""
        self._label_save_button()

    def do_save(self) -> None:
        if not os.path.exists(self.filename) or self._is_ours(self.filename):
            self._start_saving(may_replace=False)
        elif self._agreed == self.filename or self.ask_to_replace():
            self._start_saving(may_replace=True)

    def ask_to_replace(self) -> bool:
        text = (
            f"'{self.stored_name}' is not the file that this widget last wrote, "
            "so it may hold someone's work. Replace it?"
        )
        buttons = QMessageBox.Yes | QMessageBox.No
        box = QMessageBox(QMessageBox.Question, "Replace the file?", text, buttons, self)
        box.setTextFormat(Qt.PlainText)
        box.setDefaultButton(QMessageBox.No)
        return box.exec() == QMessageBox.Yes

    def _is_ours(self, path: str) -> bool:
        return os.path.isfile(path) and _digest(path) in self.last_written

    def _start_saving(self, may_replace: bool) -> None:
        self._clear_outcome()
        path, write, name = self.filename, self.file_writer(), self.stored_name
        standing = self.job_notices if self.Warning.notices.is_shown() else []

        def save(progress: Progress) -> Exception | None:
            try:
                with whole_file(path) as draft:
                    write(draft, progress)
                    progress(1)  # the last chance to cancel
                    digest = _digest(draft)
                    if not may_replace and os.path.exists(path) and not self._is_ours(path):
                        raise FileExistsError
            except (OSError, ValueError) as error:
                return error
            self.last_written[:] = [digest]
            return None

        def show_outcome(error: Exception | None) -> None:
            self.job_notices = standing + self.job_notices
            show_messages(self.Warning.notices, self.job_notices)
            if error is None:
                self.Information.saved(name)
            elif isinstance(error, FileExistsError):
                self.Warning.kept(name)
            else:
                show_messages(self.Error.not_saved, [reason(error)])

        self.start_job(save, show_outcome, changes_outputs=False)

    def _clear_outcome(self) -> None:
        self.Error.not_saved.clear()
        self.Error.general_error.clear()
        self.Warning.kept.clear()
        self.Information.saved.clear()

    def _label_save_button(self) -> None:
        if self.stored_name:  # Qt takes a single & for a shortcut
            self.bt_save.setText(f"Save as {self.stored_name.replace('&', '&&')}")

    def onDeleteWidget(self) -> None:
        self.shutdown()
        super().onDeleteWidget()
