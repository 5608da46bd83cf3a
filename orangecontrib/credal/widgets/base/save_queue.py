"""Writes files one after another, off the GUI thread, whatever becomes of the widget meanwhile."""

import hashlib
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar, TypeAlias

from AnyQt.QtCore import QObject, Qt, Signal, Slot
from AnyQt.QtWidgets import QApplication, QMessageBox

from ...core.common.progress import Progress
from ...data.notices import collect
from ...export.files import whole_file
from .background import Cancelled, reason

#: Writes to the path that it is given, off the GUI thread.
Writer: TypeAlias = Callable[[Path, Progress], object]


def digest(path: str | Path) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@dataclass(eq=False)
class Save:
    path: str
    #: The digest of the file that the user agreed to lose. A later change is not covered.
    agreed: str | None = None
    is_cancelled: bool = False
    #: The outcome, which the worker fills in.
    error: BaseException | None = None
    notices: list[str] = field(default_factory=list)

    @property
    def name(self) -> str:
        return os.path.basename(self.path)


class SaveQueue(QObject):
    """It has no parent, so that a save goes on when its widget is removed."""

    progressed, ended = Signal(float), Signal(object)
    _worker_progressed, _worker_ended = Signal(float), Signal(object)

    #: Keeps the queues of removed widgets alive until they have finished.
    _at_work: ClassVar[set["SaveQueue"]] = set()

    def __init__(self, last_written: list[str]) -> None:
        """`last_written` is kept up to date with the digest of the file that was written last."""
        super().__init__()
        self.saves: list[Save] = []
        self._last_written, self._is_abandoned = last_written, False
        self._worker = ThreadPoolExecutor(max_workers=1)
        self._worker_progressed.connect(self.progressed, Qt.QueuedConnection)
        self._worker_ended.connect(self._end, Qt.QueuedConnection)
        QApplication.instance().aboutToQuit.connect(self._finish_before_quitting)

    def add(self, save: Save, write: Writer) -> None:
        for earlier in self.saves:
            if earlier.path == save.path and not earlier.is_cancelled:
                # It would be replaced at once. The first may be under way, and is left to finish.
                earlier.is_cancelled = earlier is not self.saves[0]
                save.agreed = save.agreed or earlier.agreed
        self.saves.append(save)
        self._at_work.add(self)
        self._worker.submit(self._run, save, write)

    def unfinished(self) -> list[Save]:
        return [save for save in self.saves if not save.is_cancelled]

    def abandon(self) -> None:
        """The widget is going. The saves go on, and one that fails gets a window of its own."""
        self._is_abandoned = True
        self._worker.shutdown(wait=False)

    @Slot()
    def _finish_before_quitting(self) -> None:
        """Qt deletes this object with the application, which would end a save unseen."""
        saves, self.saves = self.saves, []
        self._worker.shutdown()
        for save in saves:
            if isinstance(save.error, Exception):
                tell_not_saved(save, reason(save.error)).exec()

    def _run(self, save: Save, write: Writer) -> None:
        def progress(share: float) -> None:
            if save.is_cancelled:
                raise Cancelled
            self._worker_progressed.emit(share)

        try:
            progress(0)
            self._check_replaceable(save)
            with collect() as save.notices, whole_file(save.path) as draft:
                write(draft, progress)
                written = digest(draft)
                progress(1)  # the last chance to cancel
                self._check_replaceable(save)
            self._last_written[:] = [written]
        except (Exception, Cancelled) as error:
            save.error = error
        self._worker_ended.emit(save)

    def _check_replaceable(self, save: Save) -> None:
        path = save.path
        if os.path.isfile(path) and digest(path) not in (save.agreed, *self._last_written):
            raise FileExistsError("The file that is there may hold someone's work.")

    @Slot(object)
    def _end(self, save: Save) -> None:
        if save in self.saves:  # not after quitting
            self.saves.remove(save)
            if not self._is_abandoned:
                self.ended.emit(save)
            elif isinstance(save.error, Exception):
                tell_not_saved(save, reason(save.error))
        if not self.saves:
            self._at_work.discard(self)


_open_boxes: set[QMessageBox] = set()


def tell_not_saved(save: Save, cause: str) -> QMessageBox:
    """For when no widget is left to show it."""
    box = QMessageBox(QMessageBox.Warning, "Not saved", f"'{save.name}' was not saved. {cause}")
    box.setTextFormat(Qt.PlainText)
    box.setModal(False)
    box.setAttribute(Qt.WA_DeleteOnClose)
    _open_boxes.add(box)
    box.destroyed.connect(lambda: _open_boxes.discard(box))
    box.show()
    return box
