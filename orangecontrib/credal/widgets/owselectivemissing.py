from functools import partial

import numpy as np
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.utils.sql import check_sql_input
from Orange.widgets.widget import Input, Output

from ..data.targets import class_names
from ..data.typed import PERCENTAGE, whole_number
from ..data.words import amount, counted
from ..missing.gaps import gap_counts
from ..missing.selective import pick_values, removable_values, remove_values
from . import icon_path
from .base.background import BackgroundWidget
from .views.columns import ViewColumn, text_column
from .views.controls import choice_box, name_box, set_names
from .views.number_box import add_labelled, number_box
from .views.table import TableView
from .views.text import describe_data, plain_label, report_items

_PROCESSES = {"selective": "Cells that hold one value", "random": "Any cells, at random"}


class OWSelectiveMissing(BackgroundWidget):
    name = "Selective Missing"
    description = "Makes gaps on purpose, to see how a classifier copes when they are not random."
    icon = icon_path("SelectiveMissing")
    priority = 90
    window_size = 820, 420
    keywords = "simulate, remove values, ampute, missing, mnar, nonmar, mcar"

    class Inputs:
        data = Input("Data", Table)

    class Outputs:
        data = Output("Data", Table)

    process = Setting("selective")
    percent = Setting(50)
    seed = Setting(0)
    mark = Setting(True)
    #: The class whose rows lose cells, or None for all.
    in_class = Setting(None, schema_only=True)
    #: The features that are left alone, and the values chosen for others, by name.
    spared = Setting([], schema_only=True)
    values = Setting({}, schema_only=True)

    def __init__(self) -> None:
        super().__init__()
        self.data: Table | None = None
        self._names: list[str] = []
        self._picked: dict[str, str] = {}
        self._removed = np.zeros(0)
        update = self.handleNewSignals
        box = gui.vBox(self.controlArea, "Remove")
        box.layout().addWidget(choice_box(self, "process", _PROCESSES, update))
        self.class_box = name_box(self._class_chosen)
        self.class_box.setToolTip("Remove cells only in the rows of one class.")
        box.layout().addWidget(self.class_box)
        share = number_box(self, "percent", 5, update, entry=PERCENTAGE)
        add_labelled(box, "Share of them (%):", share)
        seed = number_box(self, "seed", callback=update, entry=whole_number(0, 999_999))
        add_labelled(box, "Seed:", seed).setToolTip("The same seed gives the same gaps.")
        hint = "Tell the credal learners that these gaps have a reason."
        gui.checkBox(box, self, "mark", "Mark the features nonMAR", tooltip=hint, callback=update)
        line = gui.hBox(self.controlArea, "Features")
        gui.button(line, self, "All", lambda: self._spare([]), autoDefault=False)
        gui.button(line, self, "None", lambda: self._spare(self._names), autoDefault=False)
        self.summary = plain_label(self.controlArea)
        gui.rubber(self.controlArea)
        self.view = TableView(selectable=False, fits=True)
        self.mainArea.layout().addWidget(self.view)
        self.set_data(None)
        update()

    @Inputs.data
    @check_sql_input
    def set_data(self, data: Table | None) -> None:
        self.data, self._picked = data, {}
        self._names = [] if data is None else [v.name for v in data.domain.attributes]
        self._removed = np.zeros(len(self._names))
        classes = class_names(data) or ()
        self._classes = [None, *classes]
        set_names(self.class_box, ["in all classes", *(f"in class {name}" for name in classes)])
        self.class_box.setCurrentIndex(
            self._classes.index(self.in_class) if self.in_class in classes else 0
        )
        self.view.set_columns([] if data is None else self._columns(data), len(self._names))

    def _chosen_value(self, name: str) -> str | None:
        known = () if self.data is None else removable_values(self.data.domain[name])
        return self.values[name] if self.values.get(name) in known else None

    def _columns(self, data: Table) -> list[ViewColumn]:
        names = self._names

        def tick(row: int, state: int) -> None:
            others = [name for name in self.spared if name != names[row]]
            self._spare(others if state else [*others, names[row]])

        def options(row: int) -> list[str]:
            return [
                f"(random: {self._picked.get(names[row], '–')})",
                *removable_values(data.domain[row]),
            ]

        def value(row: int) -> str:
            if self.process != "selective" or names[row] in self.spared:
                return ""
            return self._chosen_value(names[row]) or options(row)[0]

        def choose(row: int, index: int) -> None:
            self.values = self.values | {names[row]: options(row)[index] if index else None}
            tick(row, True)

        hint = "Click to choose. A numeric feature is low up to its median, and high above it."
        return [
            text_column("Feature", names, checked=lambda r: names[r] not in self.spared, edit=tick),
            ViewColumn(
                "Value to remove", value, help=hint, width=220, choices=options, edit=choose
            ),
            ViewColumn(
                "Removed", lambda r: amount(self._removed[r]), lambda: self._removed, is_number=True
            ),
        ]

    def _spare(self, names: list[str]) -> None:
        self.spared = list(names)
        self.handleNewSignals()

    def _class_chosen(self) -> None:
        self.in_class = self._classes[self.class_box.currentIndex()]
        self.handleNewSignals()

    def handleNewSignals(self) -> None:
        self.stop_job()
        self._show((None, self._picked, np.zeros(len(self._names))))
        if (data := self.data) is None:
            return
        ticked = [name for name in self._names if name not in self.spared]
        remove = partial(
            remove_values,
            features={name: self._chosen_value(name) for name in ticked},
            share=self.percent / 100,
            selective=self.process == "selective",
            in_class=self._classes[self.class_box.currentIndex()],
            mark=self.mark,
            seed=(seed := self.seed),
        )

        def job(_progress: object) -> tuple[Table, dict[str, str], np.ndarray]:
            result = remove(data)
            return result, pick_values(data, seed=seed), gap_counts(result) - gap_counts(data)

        self.start_job(job, self._show)

    def _show(self, result: tuple[Table | None, dict[str, str], np.ndarray]) -> None:
        table, self._picked, self._removed = result
        cells = counted(self._removed.sum(), "cell")
        features = counted((self._removed > 0).sum(), "feature")
        done = "" if table is None else f"Removed {cells} from {features}."
        self.summary.setText("Connect Data." if self.data is None else done)
        self.view.viewport().update()
        self.Outputs.data.send(table)

    def send_report(self) -> None:
        if self.data is None:
            return
        cells = f"{_PROCESSES[self.process].lower()}, {self.class_box.currentText()}"
        items = [
            (
                "Removed",
                f"{self.percent:g}% of {cells}",
            ),
            ("Seed", self.seed),
            ("Marked nonMAR", "Yes" if self.mark else "No"),
        ]
        report_items(self, "", [*describe_data(self.data), *items])
        self.report_raw("Features", self.view.html())
