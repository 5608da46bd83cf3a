"""The main area of Model Audit: the verdict, the pages behind it, and the same as a report."""

from html import escape
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from AnyQt.QtCore import Signal
from AnyQt.QtGui import QColor
from AnyQt.QtWidgets import QTabWidget, QVBoxLayout, QWidget
from Orange.data import Table

from ...core.common.arrays import Ints
from ...data.words import quoted
from ...monitoring.audit import Audit
from ...monitoring.batch import BatchCheck
from ...monitoring.lines import measure_of
from ..views import painting
from ..views.controls import in_column, stacked
from ..views.note import Note
from ..views.report import FITS_PAGE, Field, image_html, table_html
from ..views.table import TableView
from ..views.text import plain_label
from .performance import PartsPage, Performance, PerformancePage
from .plots import AnswerPlot, DistributionPlots, PeriodPlot
from .tables import (
    VERDICT_COLOURS,
    answer_columns,
    by_answer_columns,
    by_change,
    feature_columns,
    rate_columns,
    unfamiliar_columns,
)

_PARTS = "overall", "by_class", "by_answer", "by_group", "by_period"
_PERFORMANCE_PAGE, _PERIODS_PAGE, _ANSWERS_PAGE = 1, 3, 5
_MOST_PLOTS, _MOST_REPORTED_LINES = 3, 6
_NO_OUTCOMES = (
    "No outcomes are known yet. These checks cannot show that the promise holds; only outcomes can."
)


class AuditFindings(NamedTuple):
    batch: BatchCheck
    unfamiliar: Table
    #: None if no outcome is known.
    audit: Audit | None
    performance: Performance | None

    @property
    def sentences(self) -> list[str]:
        """What matters most comes first."""
        if self.audit is None:
            return [self.batch.headline, " ".join(self.batch.details), _NO_OUTCOMES]
        found, shifted = self.audit, self.batch.shifted_inputs
        also = " The answers have shifted." * self.batch.risk_shifted
        headline = found.headline + (f" Shifted: {quoted(shifted, 3)}." if shifted else also)
        return [headline, *found.warnings, " ".join(found.details), str(self.batch)]

    @property
    def alarms(self) -> list[str]:
        """What should show on the canvas, where the widget is closed."""
        found = list(self.audit.warnings) if self.audit else []
        if self.audit and self.audit.verdict in ("broken", "unknown"):
            found.insert(0, self.audit.headline)
        batch = self.batch
        has_shifted = batch.shifted_inputs or batch.risk_shifted
        is_off = has_shifted or len(self.unfamiliar) or not batch.checked
        return [*found, str(batch)] if is_off else found


class AuditView(QWidget):
    #: The user selected rows in one of the `tables`.
    selected = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._found: AuditFindings | None = None
        self.headline, self.details = plain_label(), Note()
        self.headline.setMargin(6)
        self.features, self.distributions = TableView(fits=True), DistributionPlots()
        self.features.selected.connect(self._plot_features)
        self.periods = PeriodPlot()
        self.answers, self.answer_plot = TableView(sortable=False), AnswerPlot()
        #: Those whose lines stand for rows of the data.
        self.tables = {part: TableView(sortable=False) for part in _PARTS}
        self.tables["unfamiliar"] = TableView(fits=True, cuts_ends=True)
        for part, table in self.tables.items():
            table.selected.connect(lambda part=part: self._keep_only(part))
        self.tabs = QTabWidget()
        outcomes = in_column(*(self.tables[part] for part in _PARTS[:4]))
        outcomes.layout().setStretch(3, 1)
        outcomes.layout().addStretch(0)  # keeps the tables at the top while the last is hidden
        self._add_page("Outcomes", outcomes)
        self.performance, self.parts = PerformancePage(), PartsPage()
        self._add_page("Performance", self.performance)
        self._add_page("Parts", self.parts)
        self._add_page("Over time", self.periods, self.tables["by_period"])
        self._add_page("Features", self.features, self.distributions)
        self._add_page("Answers", self.answer_plot, self.answers)
        self._add_page("Unfamiliar rows", self.tables["unfamiliar"])
        QVBoxLayout(self).setContentsMargins(0, 0, 0, 0)
        verdict = in_column(self.headline, self.details)
        verdict.layout().setStretch(1, 1)
        stacked(self, verdict, self.tabs, (2, 7))

    def _add_page(self, title: str, top: QWidget, bottom: QWidget | None = None) -> None:
        page = in_column(top) if bottom is None else in_column()
        if bottom is not None:
            stacked(page, top, bottom, (1, 1) if top is self.features else (2, 1))
        self.tabs.addTab(page, title)

    def show_text(self, text: str) -> None:
        self._show_sentences(["", text], None)

    def _show_sentences(self, sentences: list[str], colour: QColor | None) -> None:
        self.headline.setText(sentences[0])
        self.headline.setVisible(bool(sentences[0]))
        tint = painting.faded(colour or painting.GREY, 0.3).name(QColor.HexArgb)
        self.headline.setStyleSheet(f"QLabel {{font-weight: bold; background: {tint}}}")
        self.details.setText("\n".join(filter(None, sentences[1:])))

    def show_findings(self, found: AuditFindings | None) -> None:
        self._found, audit = found, found and found.audit
        for part in _PARTS:
            lines, table = self._lines(part), self.tables[part]
            table.setVisible(lines is not None)
            table.set_columns(self._columns(part), 0 if lines is None else len(lines))
        for part, most in (("overall", 1), ("by_class", 6), ("by_answer", 4)):
            self.tables[part].show_lines(min(len(self.tables[part].shown_rows), most) + 1)
        has_periods = bool(audit and audit.by_period is not None)
        self.periods.show_plots(audit if has_periods else None)
        self._show_batch(found)
        has_batch = found is not None and found.batch.checked
        has_unfamiliar = bool(found and found.unfamiliar)
        measured = found.performance if found else None
        self.performance.show_figures(measured.figures if measured else None)
        self.parts.show_parts(measured)
        of_outcomes = bool(audit), bool(measured), self._lines("by_group") is not None, has_periods
        self._offer_pages([*of_outcomes, has_batch, bool(found), has_unfamiliar])

    def _show_batch(self, found: AuditFindings | None) -> None:
        if found is None:
            self.features.clear()
            self.answers.clear()
            self.tables["unfamiliar"].clear()
            self.show_text("")
        else:
            batch, audit = found.batch, found.audit
            self._features = by_change(batch)
            self.features.set_columns(feature_columns(batch, self._features), len(self._features))
            answers = pd.concat([batch.answers, batch.by_period])
            self.answers.set_columns(answer_columns(answers), len(answers))
            self.answer_plot.setVisible(len(answers) > 1)
            rows = np.flatnonzero(batch.unfamiliar)
            columns = unfamiliar_columns(rows, found.unfamiliar)
            self.tables["unfamiliar"].set_columns(columns, len(rows))
            colour = painting.AMBER if found.alarms else None
            if audit and (audit.verdict == "broken" or not found.alarms):
                colour = VERDICT_COLOURS[audit.verdict]
            self._show_sentences(found.sentences, colour)
        self.answer_plot.show_plots(found and found.batch)
        self._plot_features()

    def _offer_pages(self, are_filled: list[bool]) -> None:
        """A page that has just been filled comes to the front. While at work, the pages stay."""
        if not any(are_filled):
            return
        were_filled = [self.tabs.isTabEnabled(n) for n in range(len(are_filled))]
        for page, is_filled in enumerate(are_filled):
            self.tabs.setTabEnabled(page, is_filled)
        new = [n for n in (0, _PERIODS_PAGE) if are_filled[n] and not were_filled[n]]
        if not are_filled[0] and self._found and self._found.batch.risk_shifted:
            new += [] if self._found.batch.shifted_inputs else [_ANSWERS_PAGE]
        if new or not are_filled[self.tabs.currentIndex()]:
            self.tabs.setCurrentIndex([*new, are_filled.index(True)][0])

    def _lines(self, part: str) -> pd.DataFrame | None:
        """The lines by answer are shown where they are all that can be judged."""
        audit = self._found and self._found.audit
        if not audit or (part == "by_answer" and not audit.are_chosen):
            return None
        return getattr(audit, part)

    def _columns(self, part: str) -> list[Any]:
        if (lines := self._lines(part)) is None or not self._found or not self._found.audit:
            return []
        if part == "by_answer":
            return by_answer_columns(lines)
        return rate_columns(lines, measure_of(part, self._found.audit.measure))

    def _plot_features(self) -> None:
        """With none selected, draw those that have shifted, or else the most changed."""
        if self._found is None or not len(self._features):
            self.distributions.show_plots(None)
            return
        rows = self.features.selected_rows()
        rows = rows if len(rows) else np.arange(max(self._features["shifted"].sum(), 1))
        names, batch = self._features.index[rows[:_MOST_PLOTS]], self._found.batch
        self.distributions.show_plots({name: batch.distribution(name) for name in names})

    @property
    def picture(self) -> QWidget:
        """The one that is in view."""
        pictures = {
            _PERFORMANCE_PAGE: self.performance.plots,
            _PERIODS_PAGE: self.periods,
            _ANSWERS_PAGE: self.answer_plot,
        }
        return pictures.get(self.tabs.currentIndex(), self.distributions)

    def _keep_only(self, part: str) -> None:
        self.select((part, self.tables[part].selected_rows().tolist()), but=part)
        self.selected.emit()

    def select(self, selection: tuple[str, list[int]] | None, but: str = "") -> None:
        for part, table in self.tables.items():
            if part != but:
                table.select_rows(selection[1] if selection and selection[0] == part else [])

    @property
    def selection(self) -> tuple[str, list[int]] | None:
        """A table's key, and its selected lines."""
        chosen = ((part, table.selected_rows().tolist()) for part, table in self.tables.items())
        return next(((part, lines) for part, lines in chosen if lines), None)

    def selected_rows(self) -> Ints:
        if self._found is None or self.selection is None:
            return np.zeros(0, dtype=int)
        part, lines = self.selection
        if part == "unfamiliar" or self._found.audit is None:
            return np.flatnonzero(self._found.batch.unfamiliar)[lines]
        return np.sort(np.concatenate([self._found.audit.rows(part, line) for line in lines]))

    def html(self) -> str:
        """Return the verdict, the few lines that matter most, the pictures and the figures."""
        assert self._found is not None
        (headline, *rest), audit = map(escape, self._found.sentences), self._found.audit
        parts = [f"<p>{text}</p>" for text in (f"<b>{headline}</b>", *filter(None, rest))]
        for part in ("by_class", "by_answer", "by_group"):
            if (lines := self._lines(part)) is not None:
                worst = np.argsort(-lines["lower"].to_numpy(), kind="stable")[:_MOST_REPORTED_LINES]
                columns = [c for c in self._columns(part) if not c.paint]
                fields = [
                    Field(c.title, [*map(c.text, sorted(worst))], c.is_number) for c in columns
                ]
                parts.append(table_html(fields, lines.index.nlevels, len(lines) - len(worst)))
        has_periods = audit is not None and audit.by_period is not None
        plots: list[Any] = [self.periods] if has_periods else []
        has_news = has_periods or self._found.batch.risk_shifted
        if len(self._features) and (self._found.batch.shifted or not has_news):
            plots.append(self.distributions)
        elif self._found.batch.risk_shifted:
            plots.append(self.answer_plot)
        pictures = "".join(image_html(plot.for_paper()) for plot in plots)
        parts.append(f'{FITS_PAGE}<div class="credal">{pictures}</div>')
        return "".join([*parts, self.performance.html(), self.parts.html()])
