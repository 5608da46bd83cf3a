"""A model's points in a report: a table per term, and small pictures. One picture would shrink."""

from collections.abc import Callable, Sequence
from functools import partial
from html import escape

import numpy as np
from AnyQt.QtCore import QLineF, QRectF, Qt
from AnyQt.QtGui import QColor, QImage, QPainter, QPalette

from ...base.points import Term
from ...data.words import amount
from . import painting
from .point_cards import card_for, commonest, grid_places, has_bar, has_plot, is_grid, value_label
from .point_drawing import (
    Drawing,
    PictureScale,
    common_scale,
    points_label,
    printed,
    signed,
    value_bars,
)
from .report import FINENESS, FITS_PAGE, Field, image_html, table_html
from .scene import SceneView
from .text import shortened

_MOST_VALUES, _MOST_CELLS = 40, 16
_CARD_WIDTH, _BAR_WIDTH, _BAR_HEIGHT = 440, 100, 12
_CURVES = "A curve's points run straight between the listed values, and are flat beyond them."
_SURE = "They are the sure points: the end of their range that is nearest to 0."


def how_to_add(terms: Sequence[Term], pair: Sequence[str]) -> str:
    """Say what a row's points come to."""
    if terms[0].is_whole:
        return (
            f"A row's points add up to its total. Every {terms[0].doubling:g} more double the "
            f"odds of '{pair[0]}'."
        )
    return (
        "A row's points add up to its log odds: 0.7 doubles the odds, and 2.3 multiplies them "
        "by ten."
    )


def points_html(terms: Sequence[Term], pair: Sequence[str]) -> str:
    scale, key = common_scale(terms), how_to_add(terms, pair)
    if not terms[0].is_whole:
        key += f" Points above 0 speak for '{pair[0]}', and those below for '{pair[1]}'."
        key += f" {_SURE if terms[0].points is None else _CURVES}"
    key += " A star marks too few rows to say."
    parts = [f"<p>{escape(key)}</p>"]
    for term in terms:
        body = _grid(term) if is_grid(term) else _values(term, pair, scale)
        if has_plot(term):
            card = partial(card_for, term=term, pair=pair, width=_CARD_WIDTH, scale=scale)
            body = drawing_html(card) + body
        title = f"<h3>{escape(term.name)}</h3>"
        parts.append(f'<div style="page-break-inside: avoid">{title}{body}</div>')
    return f'{FITS_PAGE}<div class="credal">{"".join(parts)}</div>'


def _blank_image(width: float, height: float) -> QImage:
    image = QImage(int(FINENESS * width), int(FINENESS * height), QImage.Format_RGB32)
    image.fill(Qt.white)
    return image


def drawing_html(draw: Callable[[SceneView], Drawing]) -> str:
    paper = SceneView()
    paper.setPalette(QPalette(QColor(Qt.white)))  # black on white, whatever the screen has
    area = draw(paper).sceneBoundingRect()
    image = _blank_image(area.width(), area.height())
    with QPainter(image) as painter:
        painter.setRenderHints(paper.renderHints())
        paper.scene().render(painter, QRectF(image.rect()), area)
    # Left in a cycle with its drawing, the view would be collected at any time, in any thread.
    paper.scene().clear()
    return image_html(image)


def _bar(term: Term, cell: tuple[int, ...], scale: PictureScale) -> str:
    image = _blank_image(_BAR_WIDTH, _BAR_HEIGHT)
    width, height = image.width() - 1, image.height()
    zero = width * float(scale.share(0))
    with QPainter(image) as painter:
        for end, colour in value_bars(term, cell, scale):
            length = width * float(scale.share(end)) - zero
            painter.fillRect(QRectF(zero, 2, length, height - 4).normalized(), colour)
        painter.setPen(painting.GREY)
        painter.drawLine(QLineF(zero, 0, zero, height))
    return image_html(image)


def _points(term: Term, cell: tuple[int, ...]) -> str:
    return "* " * bool(term.is_thin[cell]) + points_label(term, cell)


def _values(term: Term, pair: Sequence[str], scale: PictureScale) -> str:
    every = list(np.ndindex(term.lower.shape))
    cells = [every[n] for n in commonest(np.ravel(term.hits.sum(axis=0)), _MOST_VALUES)]
    ranges = [f"{printed(term.lower[x], term)} to {printed(term.upper[x], term)}" for x in cells]
    title = "Value  |  parent's" if term.kind == "given" else "Value"
    fields = [
        Field(title, [value_label(term, cell) for cell in cells]),
        Field("Points", [_points(term, cell) for cell in cells], is_number=True),
    ]
    if has_bar(term):
        fields.append(Field("", [_bar(term, cell, scale) for cell in cells], markup_width=16))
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
