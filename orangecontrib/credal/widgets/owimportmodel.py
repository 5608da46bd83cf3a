from functools import partial
from pathlib import Path

from Orange.base import Model
from Orange.widgets.widget import Output

from ..base.fingerprint import fingerprint
from ..core.common.progress import Progress
from ..data.words import quoted
from ..export.loading import load_model
from . import DECISIONS, icon_path
from .base.opening import OWOpener
from .views.text import report_items

_NO_FILE = "Choose a .json file that Export Model wrote."


def _load(path: str, _progress: Progress) -> tuple[Model, dict[str, str]]:
    if not Path(path).is_file():
        raise FileNotFoundError(f"There is no file '{path}'. Choose it again.")
    model = load_model(path)
    target, wording = model.domain.class_var, getattr(model, "wording", {})
    facts = {
        "Title": wording.get("title", model.name),
        "Version": wording.get("version", ""),
        "Intended use": wording.get("intended_use", ""),
        "Predicts": f"'{target.name}': {quoted(target.values)}",
        "Fingerprint": fingerprint(model),
        "Assessment": str(getattr(model, "assessment", "None, as it has no decision rule.")),
    }
    return model, {title: text for title, text in facts.items() if text}


class OWImportModel(OWOpener):
    name = "Import Model"
    description = "Opens a model that Export Model saved as JSON. The file cannot run code."
    icon = icon_path("ImportModel")
    category = DECISIONS
    priority = 60
    window_size = 520, 440
    keywords = "json, open, load, read, file, exported, fingerprint"

    class Outputs:
        model = Output("Model", Model)

    want_main_area = False
    file_filter = "Exported models (*.json)"

    def __init__(self) -> None:
        super().__init__()
        self.facts: dict[str, str] = {}
        self.add_summary("Model")
        self.handleNewSignals()

    def read(self) -> None:
        self._show((None, {}))
        if self.paths:
            self.start_job(partial(_load, self.paths[0]), self._show)

    def _show(self, result: tuple[Model | None, dict[str, str]]) -> None:
        model, self.facts = result
        text = "\n\n".join(map(": ".join, self.facts.items()))
        self.summary.setText(text if self.paths else _NO_FILE)
        self.Outputs.model.send(model)

    def send_report(self) -> None:
        if self.facts:
            report_items(self, "", [("File", self.path_label.text()), *self.facts.items()])
