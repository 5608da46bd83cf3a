"""What widgets that save a file share: Orange's controls, and care for the file that is there."""

import os

from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import QFileDialog, QMessageBox, QPushButton
from Orange.widgets.settings import Setting
from Orange.widgets.utils.save.owsavebase import OWSaveBase
from Orange.widgets.widget import Msg

from ...data.words import quoted
from .background import BackgroundMixin, CommonHabits, reason, show_messages
from .save_queue import Save, SaveQueue, Writer, digest, tell_not_saved

_NOTHING_TO_SAVE = "there is nothing to save. Connect the inputs, mend any error, and save again"


class OWSaver(CommonHabits, OWSaveBase, BackgroundMixin, openclass=True):  # type: ignore[call-arg]
    """A subclass lists its `filters`, and gives `prepare_data` and `file_writer`.

    It keeps what can be saved in `data`, None if nothing, and then calls `data_changed`.
    Without asking, the widget replaces only the file that it wrote last, and only if unchanged.
    """

    class Error(OWSaveBase.Error):
        not_saved = Msg("{}")

    class Warning(OWSaveBase.Warning):
        kept = Msg(
            "The widget left '{}' alone, as it may hold someone's work.\n"
            "Press the Save button to replace it, or choose another name."
        )
        given_up = Msg("Did not save {}, as {}.")

    class Information(OWSaveBase.Information):
        saving = Msg("Saving {}…")
        saved = Msg("Saved '{}'.")

    filter: str
    stored_name: str
    #: The digest of the file last written. A list, as the job that writes the file fills it in.
    last_written: list[str] = Setting([], schema_only=True)

    def __init__(self, start_row: int = 0) -> None:
        OWSaveBase.__init__(self, start_row)
        BackgroundMixin.__init__(self)
        self.setAttribute(Qt.WA_Resized, False)  # Orange has sized it, before it had any content
        #: By path: the saves that were asked for before `data` was ready.
        self._waiting: dict[str, Save] = {}
        self._queue = SaveQueue(self.last_written)
        self._queue.progressed.connect(self._save_progressed)
        self._queue.ended.connect(self._save_ended)
        self.add_stop_button()
        for button in self.findChildren(QPushButton):  # or Enter in any field would write the file
            button.setAutoDefault(False)
        self._label_save_button()

    def prepare_data(self) -> None:
        """Clear `data`, and start the job that makes it anew if the inputs allow."""
        raise NotImplementedError

    def file_writer(self) -> Writer:
        """Return a function that writes `data`, and reads nothing more from the widget."""
        raise NotImplementedError

    def handleNewSignals(self) -> None:
        self.stop_job()
        self._clear_outcome()
        self.prepare_data()
        if self.task is None:
            self._give_up_waiting()
        self._show_saving()

    def on_exception(self, error: Exception) -> None:
        super().on_exception(error)
        self._give_up_waiting()
        self._show_saving()

    def data_changed(self) -> None:
        """Takes the place of Orange's `on_new_input`, which would clear the subclass's messages."""
        self.update_messages()
        if self.data is None:
            return
        if self.auto_save and self.filename:
            self._waiting.setdefault(self.filename, Save(self.filename))
        self._start_waiting_saves()

    def get_save_filename(self) -> tuple[str, str]:
        """On Windows and macOS, Orange's dialog would replace an extension that was typed."""
        name, chosen = QFileDialog.getSaveFileName(
            self,
            "Save File",
            self.initial_start_dir(),
            ";;".join(self.get_filters()),
            self.filter,
            QFileDialog.DontConfirmOverwrite,  # `_try_save` asks, and says what is at stake
        )
        return self._name_and_format(name, chosen or self.filter) if name else ("", "")

    def _name_and_format(self, name: str, chosen: str) -> tuple[str, str]:
        """An extension that was typed sets the format. Without one, the format sets it."""
        # Of several formats with one extension, it is the chosen one or else the first.
        formats = *reversed(self.get_filters()), chosen
        kinds = {self._extension_from_filter(kind): kind for kind in formats}
        usual = self._extension_from_filter(chosen)
        # The system's dialog may have added the chosen format's extension to the typed one.
        for typed in (name.removesuffix(usual), name):
            if kind := kinds.get(os.path.splitext(typed)[1].lower()):
                return typed, kind
        return name + usual, chosen

    def save_file_as(self) -> None:
        super().save_file_as()
        self._label_save_button()

    def _try_save(self) -> None:
        """Orange's would do nothing, and say nothing, while there is no `data`."""
        self._clear_outcome()
        save = Save(self.filename)
        if self.data is None and self.task is None:
            self.Warning.given_up(quoted([save.name]), _NOTHING_TO_SAVE)
            return
        try:
            present = digest(save.path) if os.path.isfile(save.path) else None
        except OSError as error:
            self.Error.not_saved(
                f"'{save.name}' could not be checked for someone's work: {error.strerror}.\n"
                "Close it if another program has it open, or choose another name."
            )
            return
        if present and present not in self.last_written:
            if not self.ask_to_replace():
                return
            save.agreed = present
        self._waiting[save.path] = save
        # The work goes on while a dialog is open, so it may have ended either way by now.
        if self.data is not None:
            self._start_waiting_saves()
        elif self.task is None:
            self._give_up_waiting()
        self._show_saving()

    def ask_to_replace(self) -> bool:
        text = (
            f"'{self.stored_name}' is not the file that this widget last wrote, so it may hold "
            "decisions or other work that someone typed in. Replacing it erases them.\n\n"
            "Replace it?"
        )
        buttons = QMessageBox.Yes | QMessageBox.No
        box = QMessageBox(QMessageBox.Warning, "Replace the file?", text, buttons, self)
        box.setTextFormat(Qt.PlainText)
        box.setDefaultButton(QMessageBox.No)
        return box.exec() == QMessageBox.Yes

    def _start_waiting_saves(self) -> None:
        for save in self._waiting.values():
            self._queue.add(save, self.file_writer())
        self._waiting.clear()
        self._show_saving()

    def _give_up_waiting(self) -> None:
        if self._waiting:
            names = quoted(save.name for save in self._waiting.values())
            self.Warning.given_up(names, _NOTHING_TO_SAVE)
            self._waiting.clear()

    def _unfinished_saves(self) -> list[Save]:
        return [*self._queue.unfinished(), *self._waiting.values()]

    def is_working(self) -> bool:
        return super().is_working() or bool(self._queue.unfinished())

    def job_stopped(self) -> None:
        if saves := self._unfinished_saves():
            self.Warning.given_up(_names(saves), "you pressed Stop")
        for save in saves:
            save.is_cancelled = True
        self._waiting.clear()
        self._show_saving()

    def resume(self) -> None:
        if self.data is None:
            self.handleNewSignals()
        else:
            self.stop_job()
            self.save_file()

    def _show_saving(self) -> None:
        saves = self._unfinished_saves()
        self.Information.saving(_names(saves), shown=bool(saves))
        if self.is_working():
            self.Information.empty_input.clear()
            self.Warning.stopped.clear()
            self.stop_button.setText("Stop")
        else:
            self.update_messages()
            self.progressBarFinished()
        self.stop_button.setEnabled(self.is_working() or self.Warning.stopped.is_shown())

    def _save_progressed(self, share: float) -> None:
        if self.task is None and self.is_working():  # otherwise the bar is that of the other job
            if not self.processingState:
                self.progressBarInit()
            self.progressBarSet(100 * share)

    def _save_ended(self, save: Save) -> None:
        if save.error is None:
            self.Information.saved(save.name)
            if save.is_cancelled:  # Stop came too late
                self.Warning.given_up.clear()
            if save.notices:
                show_messages(self.Warning.notices, [*self.job_notices, *save.notices])
        elif isinstance(save.error, FileExistsError):
            self.Warning.kept(save.name)
        elif isinstance(save.error, Exception):
            show_messages(self.Error.not_saved, [reason(save.error)])
        self._show_saving()

    def _clear_outcome(self) -> None:
        self.Error.not_saved.clear()
        self.Warning.kept.clear()
        self.Warning.given_up.clear()
        self.Information.saved.clear()

    def _label_save_button(self) -> None:
        if self.stored_name:  # Qt takes a single & for a shortcut
            self.bt_save.setText(f"Save as {self.stored_name.replace('&', '&&')}")

    def onDeleteWidget(self) -> None:
        self._queue.abandon()
        while self._waiting:
            tell_not_saved(self._waiting.popitem()[1], "Its widget was removed while computing.")
        super().onDeleteWidget()


def _names(saves: list[Save]) -> str:
    return quoted(dict.fromkeys(save.name for save in saves))
