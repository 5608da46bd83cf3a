from functools import partial

import numpy as np
from AnyQt.QtCore import QRectF, Qt
from AnyQt.QtGui import QPainter
from AnyQt.QtWidgets import QFormLayout
from Orange.base import Model
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.widget import AttributeList, Input, Output

from ...base.points import EvidencePoints, Term, points_of
from ...core.common.progress import Progress
from ...data.recipes import source_features
from ...data.typed import whole_number
from ...data.words import percent
from .. import DECISIONS, icon_path
from ..base.background import BackgroundWidget
from ..base.selection import SelectionGuard
from ..views import painting
from ..views.columns import ViewColumn, number_column, text_column
from ..views.controls import filter_box, name_box, set_names
from ..views.number_box import add_labelled, number_box
from ..views.point_drawing import IMPORTANCE_HELP
from ..views.point_report import how_to_add, points_html
from ..views.table import TableView
from ..views.text import plain_label, report_items, tooltip
from .points import PointsView

_NEEDS = (
    "Connect a Credal Additive Model, a Pooled Counts, NCC, NCC-EDM or TANC model, or a "
    "Decision Rule built on one."
)
#: Selected terms beyond the most important ones that also get a card.
_MOST_EXTRA_CARDS = 30


def _compute(
    model: Model, pair: tuple[str, str] | None, _progress: Progress
) -> tuple[EvidencePoints, Table]:
    """A saved pair that this model lacks gives way to its default one."""
    points = points_of(model, None)
    if pair and pair != points.pair and set(pair) <= set(points.all_classes):
        points = points_of(model, pair)
    return points, points.to_table()


def _term_columns(terms: list[Term]) -> list[ViewColumn]:
    importance = np.array([term.importance for term in terms])
    thin = np.array([term.thin_share for term in terms])

    def paint(painter: QPainter, rect: QRectF, row: int) -> None:
        share = importance[row] / max(importance.max(), 1e-12)
        painter.fillRect(rect.adjusted(0, 3, (share - 1) * rect.width(), -3), painting.GREY)

    return [
        text_column("Feature", [term.name for term in terms]),
        number_column("Importance", importance, "{:.2f}".format, help=IMPORTANCE_HELP, paint=paint),
        number_column(
            "Thin",
            thin,
            lambda share: percent(share, 0) if share else "",
            help="The share of the two classes' rows whose value has too few rows behind it.",
            background=lambda row: painting.faded(painting.AMBER, 0.7 * float(thin[row])),
        ),
    ]


class OWEvidenceViewer(BackgroundWidget, SelectionGuard):
    name = "Evidence Viewer"
    description = "Shows what each value says for one class against another, and how surely."
    icon = icon_path("EvidenceViewer")
    category = DECISIONS
    priority = 30
    window_size = 1180, 720
    replaces = ["orangecontrib.credal.widgets.owevidenceviewer.OWEvidenceViewer"]
    keywords = "nomogram, points, scorecard, feature importance, log odds, explain model"

    class Inputs:
        model = Input("Model", Model)

    class Outputs:
        points = Output("Points", Table)
        features = Output("Features", AttributeList, default=True)

    n_features = Setting(8)
    n_pairs = Setting(4)
    #: The class and its rival, and the selected terms, by name.
    pair = Setting(None, schema_only=True)
    selection = Setting([], schema_only=True)

    graph_name = "cards.picture"

    def __init__(self) -> None:
        super().__init__()
        self.model: Model | None = None
        self.points: EvidencePoints | None = None
        self._terms: list[Term] = []
        #: The model's columns by name, which stand for the data that a selection was made on.
        self._columns: list[str] | None = None
        self._add_controls()
        self.cards = PointsView()
        # Queued, because selecting redraws the card that is still handling the click.
        self.cards.clicked.connect(self._card_clicked, Qt.QueuedConnection)
        self.mainArea.layout().addWidget(self.cards, 1)
        self.caption = plain_label(self.mainArea)
        self._show(None)

    def _add_controls(self) -> None:
        form = QFormLayout(fieldGrowthPolicy=QFormLayout.AllNonFixedFieldsGrow)
        gui.widgetBox(self.controlArea, "Evidence", orientation=form)
        self.pair_boxes = [name_box(partial(self._class_chosen, side)) for side in (0, 1)]
        for label, box in zip(("For:", "Against:"), self.pair_boxes, strict=True):
            form.addRow(label, box)
        line = gui.hBox(self.controlArea, "Draw the most important")
        for setting, label in (("n_features", "Features:"), ("n_pairs", "Pairs:")):
            count = number_box(self, setting, callback=self._draw, entry=whole_number(0, 100))
            add_labelled(line, label, count)
        self.search = filter_box(self._filter)
        self.view = TableView(fits=True)
        self.view.setMinimumWidth(330)
        self.view.setToolTip(tooltip("Select features to draw them, and to output them."))
        self.view.selected.connect(self._selection_changed)
        self.controlArea.layout().addWidget(self.search)
        self.controlArea.layout().addWidget(self.view, 1)

    @Inputs.model
    def set_model(self, model: Model | None) -> None:
        self.model, self._columns = model, None
        if model is not None:
            variables = model.domain.class_vars + model.original_domain.attributes
            self._columns = [variable.name for variable in variables]
        if not self.keeps_selection(self._columns, has_selection=bool(self.selection)):
            self.selection = []

    def handleNewSignals(self) -> None:
        self.stop_job()
        self._show(None)
        if self.model is not None:
            self.start_job(partial(_compute, self.model, self.pair), self._show)

    def _class_chosen(self, side: int) -> None:
        if self.points is not None:
            pair, name = list(self.points.pair), self.pair_boxes[side].currentText()
            if name == pair[1 - side]:
                pair[1 - side] = pair[side]
            pair[side] = name
            self.pair = tuple(pair)
            self.handleNewSignals()

    def _show(self, result: tuple[EvidencePoints, Table] | None) -> None:
        self.points, table = result or (None, None)
        self._terms = self.points.terms[1:] if self.points else []
        classes = self.points.all_classes if self.points else ()
        pair = self.points.pair if self.points else ("", "")
        for box, name in zip(self.pair_boxes, pair, strict=True):
            set_names(box, classes, name)
        self.view.set_columns(_term_columns(self._terms), len(self._terms))
        self._select_rows()
        waiting = _NEEDS if self.model is None else ""
        self.caption.setText(how_to_add(self.points.terms, pair) if self.points else waiting)
        self.Outputs.points.send(table)
        self._show_selection()

    def _select_rows(self) -> None:
        self._filter()
        self.view.select_rows(
            [row for row, term in enumerate(self._terms) if term.name in self.selection]
        )

    def _filter(self) -> None:
        text = self.search.text().casefold()
        is_shown = [text in t.name.casefold() or t.name in self.selection for t in self._terms]
        self.view.set_visible_rows(np.array(is_shown, dtype=bool))

    def _card_clicked(self, name: str, adds: bool) -> None:
        self.selection = sorted(set(self.selection) ^ {name}) if adds else [name]
        self._select_rows()
        self._selection_changed()

    def _selection_changed(self) -> None:
        before = self.selection
        self.selection = [self._terms[row].name for row in self.view.selected_rows()]
        self.remember_selection(self._columns)
        self._show_selection()
        drawn = self.cards.cards
        if new := [name for name in self.selection if name not in before and name in drawn]:
            self.cards.ensureVisible(drawn[new[0]])

    def _selected_terms(self) -> list[Term]:
        names = set(self.selection)
        return [term for term in self._terms if term.name in names]

    def _show_selection(self) -> None:
        self._draw()
        # A parent only says under which value its child is read.
        features = [f for t in self._selected_terms() for f in t.features[t.kind == "given" :]]
        chosen = source_features(features, self.model.original_domain) if self.model else []
        self.Outputs.features.send(AttributeList(chosen) if chosen else None)

    def _draw(self) -> None:
        pair = self.points.pair if self.points else ()
        self.cards.set_terms(self._drawn_terms(), pair, set(self.selection))

    def _drawn_terms(self) -> list[Term]:
        if self.points is None:
            return []
        singles = [term for term in self._terms if term.kind != "pair"][: self.n_features]
        pairs = [term for term in self._terms if term.kind == "pair"][: self.n_pairs]
        drawn = {self.points.terms[0], *singles, *pairs}
        drawn.update(
            [term for term in self._selected_terms() if term not in drawn][:_MOST_EXTRA_CARDS]
        )
        return [term for term in self.points.terms if term in drawn]

    def send_report(self) -> None:
        if self.points is not None and self.model is not None:
            target, (own, rival) = self.model.domain.class_var.name, self.points.pair
            drawn = self._drawn_terms()
            items = [
                ("Model", self.model.name),
                ("Target", target),
                ("Evidence", f"for {own}, against {rival}"),
                ("Shown", f"{len(drawn) - 1:,} of {len(self._terms):,} features and pairs"),
            ]
            report_items(self, "", items)
            self.report_raw(points_html(drawn, self.points.pair))
