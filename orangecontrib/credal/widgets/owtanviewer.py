from AnyQt.QtCore import QSize
from AnyQt.QtWidgets import QLabel, QLineEdit
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.widget import AttributeList, Input, Msg, Output, OWWidget

from ..data.notices import counted, quoted
from ..data.recipes import lineage
from ..models import TreeAugmentedModel
from . import icon_path
from .base.versioned import Versioned
from .views import painting
from .views.controls import stacked
from .views.forest import THIN, VERY_THIN, ForestView, thinness_colour
from .views.table import TableView
from .views.table_model import Column, number_column, text_column
from .views.text import amount, plain_label, report_items, shortened, tooltip


def _conditional_columns(model: TreeAugmentedModel, feature: str) -> tuple[list[Column], int]:
    frame, class_var = (
        model.structure.conditional_table(feature).reset_index(),
        model.domain.class_var,
    )
    colours = dict(zip(class_var.values, painting.class_colours(class_var), strict=True))
    classes, lower, upper = (frame[name].to_numpy() for name in ("class", "lower", "upper"))

    def ranges(row: int) -> str:
        return painting.probability_range(lower[row], upper[row])

    columns = [text_column(class_var.name, classes)]
    if feature in model.structure:
        columns.append(text_column(model.structure[feature], list(frame["parent_value"])))
    columns += [
        text_column(feature, list(frame["value"])),
        number_column("Rows", frame["count"], amount, help="Training rows with these values."),
        number_column("Of", frame["total"], amount, help="Training rows in this group."),
        Column("Probability", ranges, lambda: lower, is_number=True),
        Column(
            "Lowest to highest",
            ranges,
            lambda: upper - lower,
            "Solid up to the lowest probability, pale up to the highest. Sorts by the doubt.",
            paint=lambda painter, rect, row: painting.draw_interval(
                painter, rect.adjusted(0, 2, 0, -2), lower[row], upper[row], colours[classes[row]]
            ),
        ),
    ]
    return columns, len(frame)


class OWTANViewer(Versioned, OWWidget):
    name = "TAN Viewer"
    description = "Shows which features depend on which, and where the evidence is thin."
    icon = icon_path("TANViewer")
    priority = 60
    keywords = "tanc, tree, forest, structure, bayesian network, conditional probability"

    class Inputs:
        model = Input("Model", TreeAugmentedModel)

    class Outputs:
        arcs = Output("Arcs", Table, explicit=True)
        features = Output("Features", AttributeList, default=True)

    class Information(OWWidget.Information):
        no_arcs = Msg(
            "This model has no arcs.\nBy default, an arc is kept only if it improves the answers."
        )

    show_class = Setting(False)
    sideways = Setting(False)
    selection = Setting([], schema_only=True)

    graph_name = "forest.picture"

    def __init__(self) -> None:
        super().__init__()
        self.model: TreeAugmentedModel | None = None
        self.forest, self.table = ForestView(), TableView(selectable=False, fits=True)
        self.forest.selected.connect(self._selection_changed)
        self._add_controls()
        lower = gui.vBox(None)
        self.caption = plain_label(lower)
        lower.layout().addWidget(self.table)
        stacked(self.mainArea, self.forest, lower, (5, 2))
        self.set_model(None)

    def _add_controls(self) -> None:
        self.summary = plain_label(gui.vBox(self.controlArea, "Model"))
        box = gui.vBox(self.controlArea, "View")
        self.search = QLineEdit(placeholderText="Find a feature…", clearButtonEnabled=True)
        self.search.setToolTip("Press Enter for the next match.")
        self.search.textEdited.connect(lambda _: self._find(step=0))
        self.search.returnPressed.connect(lambda: self._find(step=1))
        box.layout().addWidget(self.search)
        gui.checkBox(box, self, "show_class", "Show the class and its arcs", callback=self._draw)
        gui.checkBox(
            box,
            self,
            "sideways",
            "Grow to the right",
            tooltip="Suits wide trees.",
            callback=self._draw,
        )
        line = gui.hBox(box)
        for label, action in (
            ("−", lambda: self.forest.zoom(0.8)),
            ("+", lambda: self.forest.zoom(1.25)),
            ("Fit", lambda: self.forest.fit()),
        ):
            gui.button(line, self, label, callback=action, autoDefault=False, width=56)
        box = gui.vBox(self.controlArea, "Rows per group")
        box.setToolTip(tooltip("A group is one class with one value of the feature's parent."))
        for rows, text in (
            (0, f"under {VERY_THIN}"),
            (VERY_THIN, f"under {THIN}"),
            (THIN, f"{THIN} or more"),
        ):
            box.layout().addWidget(
                QLabel(f'<font color="{thinness_colour(rows).name()}">■</font> {text}')
            )
        plain_label(box, "Thin groups leave rows undecided. A wider arc is a stronger dependence.")
        gui.rubber(self.controlArea)

    def sizeHint(self) -> QSize:
        return QSize(1100, 700)

    @Inputs.model
    def set_model(self, model: TreeAugmentedModel | None) -> None:
        self.model = model
        self.Information.no_arcs(shown=model is not None and not model.structure)
        self.summary.setText("Connect a TANC or TAN model.")
        self.summary.setToolTip("")
        if model is not None:
            sizes = (
                counted(len(model.structure.features), "feature"),
                counted(len(model.structure), "arc"),
            )
            unused = model.unused_features
            left_out = f"\n{len(unused):,} more with nothing to say." if unused else ""
            self.summary.setText(f"{shortened(model.name)}: {', '.join(sizes)}.{left_out}")
            self.summary.setToolTip(tooltip(quoted(unused, 20)))
        self._draw()
        self.Outputs.arcs.send(None if model is None else model.structure.to_table())
        self._show_selection()

    def _draw(self) -> None:
        model = self.model
        nodes = None if model is None else model.structure.nodes()
        class_name = model.domain.class_var.name if model and self.show_class else None
        self.forest.set_forest(nodes, class_name, self.sideways)
        self.forest.select(self.selection)

    def _find(self, step: int) -> None:
        text = self.search.text().casefold()
        found = [name for name in self.forest.nodes if text and text in name.casefold()]
        found.sort(key=lambda name: name.casefold() != text)
        if found:
            current = next((found.index(n) for n in self.selection if step and n in found), -step)
            name = found[(current + step) % len(found)]
            self.forest.select([name])
            self.forest.reveal(name)
            self._selection_changed()
        elif text:
            self.caption.setText("No feature of this model has such a name.")

    def _selection_changed(self) -> None:
        self.selection = self.forest.selected_names()
        self._show_selection()

    def _show_selection(self) -> None:
        names, model, features = self.forest.selected_names(), self.model, None
        self.table.clear()
        self.caption.setText("Select one feature to see its table.")
        if model is not None and len(names) == 1:
            self.table.set_columns(*_conditional_columns(model, names[0]))
            self.caption.setText(
                f"How likely each value of '{shortened(names[0], 60)}' is in each group:"
            )
        if model is not None and names:
            # Select Columns needs the table's own columns, not the discretised ones.
            original = {variable.name: variable for variable in model.original_domain.attributes}
            found = (
                next(
                    (original[v.name] for v in lineage(model.domain[n]) if v.name in original),
                    model.domain[n],
                )
                for n in names
            )
            features = AttributeList(dict.fromkeys(found))
        self.Outputs.features.send(features)

    def save_graph(self) -> None:
        with self.forest.at_image_size():
            super().save_graph()

    def copy_to_clipboard(self) -> None:
        with self.forest.at_image_size():
            super().copy_to_clipboard()

    def send_report(self) -> None:
        if self.model is not None:
            report_items(self, "", [("Model", self.summary.text())])
            with self.forest.at_image_size():
                self.report_plot()
            if self.table.columns:
                self.report_raw("Selected feature", self.table.html(-1))
