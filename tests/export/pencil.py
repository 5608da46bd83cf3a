"""Scores a case from the printed words of a card of whole points, and from nothing else."""

import re
from datetime import datetime
from decimal import Decimal
from operator import ge, gt, le, lt

from bs4 import BeautifulSoup

_SIDES = {">": gt, "<": lt, ">=": ge, "≤": le}
_HAIR, _FAR = Decimal("1e-12"), Decimal("1e15")
_REMARKS = "n/a", "unknown"


def _number(text):
    if re.match(r"\d{4}-", text := str(text).replace("−", "-")):
        return Decimal((datetime.fromisoformat(text) - datetime(1970, 1, 1)).total_seconds())
    return Decimal(text)


def _ends(text):
    ends = [int(_number(end)) for end in text.split(" to ")]
    return ends[0], ends[-1]


def _fits(words, x):
    """Tell whether the words of a line hold the number."""
    if re.fullmatch("any (other )?(number|date)|anything else", words):
        return True
    if parts := re.fullmatch("(.*) or (more|later)", words):
        return x >= _number(parts[1])
    if parts := re.fullmatch("(.*) to (?:under|before) (.*)", words):
        return _number(parts[1]) <= x < _number(parts[2])
    if parts := re.fullmatch("outside (.*) to (.*)", words):
        return not _number(parts[1]) <= x <= _number(parts[2])
    tests = {"exactly": Decimal.__eq__, "below": lt, "before": lt, "above": gt, "after": gt}
    word, _, limit = words.partition(" ")
    return words != "blank" and tests[word](x, _number(limit))


class Box:
    def __init__(self, box, small_print):
        self.notes, label = (
            box.small.text if box.small else "",
            re.sub(r" \(.*\)$", "", box.h3.text),
        )
        named = re.search(
            f"[:;] {re.escape(label)} is '(.*?)'", small_print.partition("Columns")[2]
        )
        self.column = named[1] if named else label
        #: Words or a list of values, and the points.
        self.lines = [
            ([value.text for value in row.select(".value")] or row.th.text, row.td.text)
            for row in box.select("tr")
        ]
        self.is_category = any(isinstance(words, list) for words, _ in self.lines)
        self.has_points = any(points not in ("0", "STOP") for _, points in self.lines)

    def _first(self, is_fit):
        return next((points for words, points in self.lines if is_fit(words)), None)

    def points(self, cell):
        """Return what the first fitting line says, or None."""
        if cell is None:
            return self._first(lambda words: words == "blank")
        if self.is_category:
            is_remark = cell in _REMARKS and "such as n/a or unknown fits no line" in self.notes
            others = "anything else", *["any other value"] * (not is_remark)
            return self._first(lambda x: cell in x if isinstance(x, list) else x in others)
        if not isinstance(cell, str):
            return self._first(lambda words: _fits(words, self._as_read(_number(cell))))
        limit = re.fullmatch(r"(>=|[<>≤]) ?(.*)", cell)
        if not limit or ">20 fits no line" in self.notes or self.lines[0][0] == "blank":
            return self._first(lambda words: words == "anything else")
        return self._of_all(_SIDES[limit[1]], _number(limit[2]))

    def _as_read(self, x):
        for low, high, meant in re.findall(r"read (\S+) to (\S+) as ([^;\s]+)", self.notes):
            x = _number(meant) if _number(low) <= x <= _number(high) else x
        return x

    def _of_all(self, is_beyond, limit):
        """Try a number on, just under and just over each one that is printed."""
        printed = re.findall(r"−?\d[\d.e+−]*", " ".join(words for words, _ in self.lines))
        marks = [limit, _FAR, -_FAR, *map(_number, printed)]
        numbers = [
            x + k * _HAIR for x in marks for k in (-1, 0, 1) if is_beyond(x + k * _HAIR, limit)
        ]
        stops = [words for words, points in self.lines if points == "STOP"]
        if all(any(_fits(words, x) for words in stops) for x in numbers):
            return "STOP"
        points = [int(self._first(lambda w, x=x: w not in stops and _fits(w, x))) for x in numbers]
        return f"{min(points)} to {max(points)}"

    def bands(self):
        return [int(x) for words, x in self.lines if words != "blank" and x.isdigit()]


class PencilCard:
    def __init__(self, html):
        self.page = page = BeautifulSoup(html, "html.parser")
        self.steps = page.ol.text
        self.boxes = [Box(box, page.select_one("#making").text) for box in page.select(".box")]
        start = re.search(r"starting from (\S+)\.", self.steps)
        self.start = int(_number(start[1])) if start else 0
        rows = (row.select("td") for row in page.select("#answers tr")[1:])
        self.answers = [(_ends(totals.text), x.b.text if x.b else None) for totals, x, _ in rows]
        self.risks = {
            int(_number(total.text)): risk.text
            for totals, risks in (table.select("tr") for table in page.select(".risks"))
            for total, risk in zip(totals.select("td"), risks.select("td"), strict=True)
        }

    def written(self, case):
        """Return what is written down in each box: two ends, or None for a STOP."""
        written = []
        for box in self.boxes:
            points = box.points(case[box.column])
            if points is None and "use the line 'blank'" in self.steps:
                points = box.points(None)
            assert points is not None or "If no line fits, that is a STOP" in self.steps
            written.append(None if points in (None, "STOP") else _ends(points))
        return written

    def totals(self, case):
        """Return the lowest and the highest, or None after a STOP."""
        if None in (written := self.written(case)):
            assert "Any STOP makes the case undecided" in self.steps
            return None
        return tuple(self.start + sum(ends[k] for ends in written) for k in (0, 1))

    def answer(self, case):
        """Return the class, or None for undecided."""
        is_empty = all(case[box.column] is None for box in self.boxes if box.has_points)
        if is_empty and "undecided if every box with points is blank" in self.steps:
            return None
        if (totals := self.totals(case)) is None:
            return None
        first, second = (
            next(x for (low, high), x in self.answers if low <= total <= high) for total in totals
        )
        assert "different answers, the case is undecided" in self.steps
        return first if first == second else None
