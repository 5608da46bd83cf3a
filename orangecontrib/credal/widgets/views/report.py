"""Tables and small pictures for reports, which must fit the width of a page."""

from collections.abc import Iterator, Sequence
from html import escape
from typing import NamedTuple

from AnyQt.QtCore import QBuffer
from AnyQt.QtGui import QImage

#: Pictures are drawn this many times finer than they are shown, for paper.
FINENESS = 2
#: Shrinks the wide pictures within <div class="credal">.
FITS_PAGE = "<style>.credal img {max-width: 100%}</style>"
#: In letters: a page's width, a column's margins, and the width from which a text may wrap.
_PAGE, _MARGINS, _WRAPS_AT = 96, 2, 24
# Orange's own style never wraps a cell, and keeps each picture on a line of its own.
_STYLE = """<style>
.credal-table table {border-collapse: collapse; margin: 6px 0 10px 0}
.credal-table th, .credal-table td {white-space: normal; vertical-align: top}
.credal-table th {vertical-align: bottom}
.credal-table tr {border-bottom: 1px solid #ddd; page-break-inside: avoid}
.credal-table .number {text-align: right}
.credal-table td.number, .credal-table td.short {white-space: nowrap}
.credal-table .long {overflow-wrap: anywhere; min-width: 11em}
.credal-table img {display: inline; vertical-align: middle}
</style>"""


class Field(NamedTuple):
    """One column of a report's table."""

    title: str
    cells: Sequence[str]
    is_number: bool = False
    #: For cells that are HTML already, such as pictures: their width in letters.
    markup_width: int = 0

    @property
    def _longest(self) -> int:
        return self.markup_width or max(map(len, self.cells), default=0)

    @property
    def _wraps(self) -> bool:
        return self._longest > _WRAPS_AT and not self.is_number

    @property
    def width(self) -> int:
        """The letters that it needs. A sentence gets more than the least, to take fewer lines."""
        own = min(max(self._longest // 4, _WRAPS_AT), 40) if self._wraps else self._longest
        return max(own, min(_longest_word(self.title) + 1, _WRAPS_AT)) + _MARGINS

    def head(self) -> str:
        kinds = ["number"] * self.is_number + ["long"] * (_longest_word(self.title) > _WRAPS_AT)
        return f'<th class="{" ".join(kinds)}">{escape(self.title)}</th>'

    def body(self) -> list[str]:
        kind = "number" if self.is_number else "long" if self._wraps else "short"
        texts = self.cells if self.markup_width else map(escape, self.cells)
        return [f'<td class="{kind}">{text}</td>' for text in texts]


def _longest_word(text: str) -> int:
    return max(map(len, text.split()), default=0)


def table_html(fields: Sequence[Field], n_keys: int = 1, n_more: int = 0) -> str:
    """Return a table or, if it is wider than a page, several that each repeat the first columns.

    `n_more` is the number of rows that were left out.
    """
    tables = []
    for part in _page_wide(fields[:n_keys], fields[n_keys:]):
        head = "".join(field.head() for field in part)
        lines = [head, *map("".join, zip(*(field.body() for field in part), strict=True))]
        if n_more > 0:
            lines.append(f'<td colspan="{len(part)}">+ {n_more:,} more</td>')
        tables.append("<table>" + "".join(f"<tr>{line}</tr>" for line in lines) + "</table>")
    return f'{_STYLE}<div class="credal-table">{"".join(tables)}</div>'


def _page_wide(keys: Sequence[Field], others: Sequence[Field]) -> Iterator[list[Field]]:
    part = list(keys)
    for field in others:
        if len(part) > len(keys) and sum(own.width for own in (*part, field)) > _PAGE:
            yield part
            part = list(keys)
        part.append(field)
    yield part


def image_html(image: QImage) -> str:
    """The image is `FINENESS` times the size at which it is shown."""
    buffer = QBuffer()
    image.save(buffer, "PNG")
    source = f"data:image/png;base64,{buffer.data().toBase64().data().decode()}"
    return f'<img width="{image.width() // FINENESS}" src="{source}"/>'
