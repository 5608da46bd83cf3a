"""The pages of Model Audit that show the performance figures: of all rows, and of each part."""

from html import escape
from typing import NamedTuple

import pandas as pd
from AnyQt.QtWidgets import QVBoxLayout, QWidget

from ...data.words import amount
from ...deciding.figure_words import MEASURES, OF_ANSWERS, share_with_ratio
from ...deciding.figures import Figures
from ...monitoring.audit import Audit
from ...monitoring.performance import OF_PARTS, RATIO, answers_in
from ..views.columns import ViewColumn, number_column, text_column
from ..views.controls import in_column, side_by_side, stacked
from ..views.note import Note
from ..views.report import FITS_PAGE, image_html
from ..views.table import TableView
from ..views.text import plain_label
from .plots import FigurePlots

_ON_RISKS = "How well the risk of '{}' ranks each part's rows, and is calibrated there:"
_ON_ANSWERS = "The share of each answer, and its ratio to the part that gets it most often:"
_ON_RATIO = (
    "Of all the part's rows, with or without an outcome. A ratio under 0.8 for a welcome answer is "
    "a usual reason to look closer; it may also follow from a real difference in risk."
)


class Performance(NamedTuple):
    figures: Figures
    #: None with no column to compare by.
    parts: pd.DataFrame | None
    #: Those that have a risk.
    classes: list[str]

    @classmethod
    def of(cls, audit: Audit, risk_of: str) -> "Performance":
        """A class that this model lacks stands for its usual one."""
        classes = audit._risks.classes
        name = risk_of if risk_of in classes else None
        parts = None if audit.by_group is None else audit.performance_by_group(name)
        return cls(audit.figures(name), parts, sorted(classes))


class PerformancePage(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.plots, self.notes = FigurePlots(), Note()
        self.notes.setMinimumHeight(2 * self.fontMetrics().height())
        self.risks, self.answers = (TableView(sortable=False) for _ in range(2))
        self.answers.show_lines(6)
        self._right = in_column(self.answers, self.notes)
        QVBoxLayout(self).setContentsMargins(0, 0, 0, 0)
        stacked(self, self.plots, side_by_side((self.risks, 3), (self._right, 2)), (9, 7))

    def show_figures(self, figures: Figures | None) -> None:
        """With no figures, the page holds only the reason."""
        self._figures, has_rows = figures, bool(figures and figures.rows)
        self.plots.show_plots(figures)
        self.plots.setVisible(bool(figures and figures._has_curves))
        self.notes.setText("" if figures is None else _notes(figures))
        for table in (self.risks, self.answers):
            table.setVisible(has_rows)
            if figures is None or not has_rows:
                table.clear()
                continue
            lines = figures.performance
            lines = lines[lines.index.isin(OF_ANSWERS) == (table is self.answers)]
            rival = figures.rival if table is self.risks else None
            table.set_columns(_measure_columns(lines, figures.risk_of, rival), len(lines))

    def html(self) -> str:
        if self._figures is None:
            return ""
        parts = [f"<p>{escape(self.notes.text())}</p>"]
        if self._figures.rows:
            parts += [self.risks.html(), self.answers.html()]
        if self._figures._has_curves:
            parts.append(
                f'{FITS_PAGE}<div class="credal">{image_html(self.plots.for_paper())}</div>'
            )
        return "".join(parts)


def _notes(figures: Figures) -> str:
    counts = f"For '{figures.risk_of}', the class of {figures.events:,} of {figures.rows:,} rows."
    return " ".join([counts, *figures.notes] if figures.rows else figures.notes)


def _measure_columns(lines: pd.DataFrame, risk_of: str, rival: Figures | None) -> list[ViewColumn]:
    metrics = [MEASURES[name] for name in lines.index]

    def meaning(row: int) -> str:
        return metrics[row].meaning.format(name=risk_of)

    def column(title: str, frame: pd.DataFrame) -> ViewColumn:
        both = zip(metrics, frame.reindex(lines.index).to_numpy().tolist(), strict=True)
        return text_column(title, [metric.with_interval(x) for metric, x in both], tip=meaning)

    return [
        text_column("Measure", [metric.title for metric in metrics], tip=meaning),
        column("This model (95% interval)", lines),
        *([column("Rival", rival.performance)] if rival else []),
    ]


class PartsPage(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.risks, self.answers, self._title = TableView(), TableView(), plain_label()
        QVBoxLayout(self).setContentsMargins(0, 4, 0, 0)
        self._top = in_column(self._title, self.risks)
        stacked(self, self._top, in_column(plain_label(text=_ON_ANSWERS), self.answers), (1, 1))

    def show_parts(self, shown: Performance | None) -> None:
        if shown is None or (parts := shown.parts) is None:
            self.risks.clear()
            self.answers.clear()
            return
        names = text_column(parts.index.name, list(parts.index))
        self._title.setText(_ON_RISKS.format(shown.figures.risk_of))
        self._top.setVisible(bool(shown.figures.rows))
        columns = [
            number_column("With outcome", parts["rows"], amount),
            number_column(f"Of '{shown.figures.risk_of}'", parts["events"], amount),
            *(_part_measure(parts, name, shown.figures.risk_of) for name in OF_PARTS),
        ]
        self.risks.set_columns([names, *columns], len(parts) if shown.figures.rows else 0)
        self.answers.set_columns(
            [names, *(_share(parts, x) for x in answers_in(parts))], len(parts)
        )

    def html(self) -> str:
        tables = (self._title.text(), self.risks), (_ON_ANSWERS, self.answers)
        return "".join(
            f"<p>{escape(text)}</p>{x.html()}" for text, x in tables if len(x.shown_rows)
        )


def _part_measure(parts: pd.DataFrame, name: str, risk_of: str) -> ViewColumn:
    metric, ends = MEASURES[name], parts[[name, f"{name}_lower", f"{name}_upper"]].to_numpy()
    return ViewColumn(
        metric.title,
        lambda row: metric.with_interval(ends[row].tolist()),
        lambda: ends[:, 0],
        help=f"{metric.meaning.format(name=risk_of)} In brackets is its 95% interval.",
        is_number=True,
    )


def _share(parts: pd.DataFrame, answer: str) -> ViewColumn:
    shares, ratios = parts[answer].to_numpy(), parts[RATIO + answer].to_numpy()
    return ViewColumn(
        answer[0].upper() + answer[1:],
        lambda row: share_with_ratio(shares[row], ratios[row]),
        lambda: shares,
        help=_ON_RATIO,
        is_number=True,
    )
