"""Evidence Viewer's report: a table per term, and small pictures. One picture would shrink."""

from collections.abc import Sequence
from html import escape

import numpy as np
from AnyQt.QtCore import QLineF, QRectF, Qt
from AnyQt.QtGui import QColor, QImage, QPainter, QPalette

from ...base.points import Term
from ...data.words import amount
from ..views import painting
from ..views.report import FINENESS, FITS_PAGE, Field, image_html, table_html
from ..views.scene import SceneView
from ..views.text import shortened
from .point_cards import COLOURS, commonest, shown_points, signed, value_label
from .points import card_of, common_reach, grid_places, is_grid

_MOST_VALUES, _MOST_CELLS = 40, 16
_CARD_WIDTH, _BAR_WIDTH, _BAR_HEIGHT = 440, 100, 12
_FITTED = "A number's points run straight between the listed values, and are flat beyond them."
_SURE = "They are the sure points: the end of their range that is nearest to 0."


def points_html(terms: Sequence[Term], pair: Sequence[str], introduction: str) -> str:
    reach, has_intervals = common_reach(terms), terms[0].points is not None
    key = (
        f"{introduction} Points above 0 speak for '{pair[0]}', and those below for '{pair[1]}'. "
        f"{_FITTED if has_intervals else _SURE} A star marks too few rows to say."
    )
    parts = [f"<p>{escape(key)}</p>"]
    for term in terms:
        body = _grid(term) if is_grid(term) else _values(term, pair, reach)
        if term.kind == "feature" and term.axes[0].is_number:
            body = _picture(term, pair, reach) + body
        title = f"<h3>{escape(term.name)}</h3>"
        parts.append(f'<div style="page-break-inside: avoid">{title}{body}</div>')
    return f'{FITS_PAGE}<div class="credal">{"".join(parts)}</div>'


def _blank_image(width: float, height: float) -> QImage:
    image = QImage(int(FINENESS * width), int(FINENESS * height), QImage.Format_RGB32)
    image.fill(Qt.white)
    return image


def _picture(term: Term, pair: Sequence[str], reach: float) -> str:
    paper = SceneView()
    paper.setPalette(QPalette(QColor(Qt.white)))  # black on white, whatever the screen has
    area = card_of(paper, term, pair, _CARD_WIDTH, reach).sceneBoundingRect()
    image = _blank_image(area.width(), area.height())
    with QPainter(image) as painter:
        painter.setRenderHints(paper.renderHints())
        paper.scene().render(painter, QRectF(image.rect()), area)
    return image_html(image)


def _bar(term: Term, cell: tuple[int, ...], reach: float) -> str:
    image = _blank_image(_BAR_WIDTH, _BAR_HEIGHT)
    half, height = image.width() / 2, image.height()
    bars = painting.range_bars(term.lower[cell], term.upper[cell], reach, COLOURS)
    with QPainter(image) as painter:
        for share, colour in bars:
            painter.fillRect(QRectF(half, 2, share * half, height - 4).normalized(), colour)
        painter.setPen(painting.GREY)
        painter.drawLine(QLineF(half, 0, half, height))
    return image_html(image)


def _points(term: Term, cell: tuple[int, ...]) -> str:
    return "* " * bool(term.is_thin[cell]) + signed(shown_points(term)[cell])


def _values(term: Term, pair: Sequence[str], reach: float) -> str:
    every = list(np.ndindex(term.lower.shape))
    cells = [every[n] for n in commonest(np.ravel(term.hits.sum(axis=0)), _MOST_VALUES)]
    ranges = [f"{signed(term.lower[cell])} to {signed(term.upper[cell])}" for cell in cells]
    title = "Value  |  parent's" if term.kind == "given" else "Value"
    fields = [
        Field(title, [value_label(term, cell) for cell in cells]),
        Field("Points", [_points(term, cell) for cell in cells], is_number=True),
        Field("", [_bar(term, cell, reach) for cell in cells], markup_width=16),
    ]
    if any(signed(term.lower[cell]) != signed(term.upper[cell]) for cell in cells):
        fields.append(Field("Range" if term.points is None else "95% interval", ranges, True))
    for name, hits in zip(pair, term.hits, strict=True):
        counts = [amount(hits[cell]) for cell in cells]
        fields.append(Field(f"Rows of {shortened(name, 20)}", counts, is_number=True))
    return table_html(fields, n_more=len(every) - len(cells))


def _grid(term: Term) -> str:
    down, rows, columns = grid_places(term, _MOST_CELLS)
    side, head = term.axes[down], term.axes[1 - down]
    fields = [Field(side.feature.name, [side.short_values()[row] for row in rows])]
    for column in columns:
        texts = [_points(term, (column, row) if down else (row, column)) for row in rows]
        fields.append(Field(head.short_values()[column], texts, is_number=True))
    note = f"Across: {head.feature.name}."
    if term.kind == "pair":
        note += " These points are added to the two features' own."
    if len(rows) * len(columns) < term.lower.size:
        note += " Rarer values are left out."
    return f"<div>{escape(note)}</div>{table_html(fields)}"
