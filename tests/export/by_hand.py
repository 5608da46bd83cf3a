"""Scores a row as a person would, from nothing but the printed words and numbers of a card."""

import re
from itertools import product

import numpy as np
from bs4 import BeautifulSoup

NUMBER = r"([−\d.]*\d)"


def number(text):
    return float(text.replace("−", "-") or 0)


def _places(labels, cell):
    """Return the lines that a cell takes, each with its share."""
    if cell is None or isinstance(cell, str):
        return [(labels.index(cell) if cell in labels else labels.index("(blank)"), 1)]
    knots = []
    for line, label in enumerate(labels[:-1]):
        value = number(label.split()[-1])
        if not label.startswith("exactly"):
            knots.append(value - 1e-9 * label.startswith("just below"))
        elif value == cell:
            return [(line, 1)]
    line, share = divmod(np.interp(cell, knots, range(len(knots))), 1)
    return [(int(line), 1 - share), (int(line) + 1, share)][: 1 + bool(share)]


class Card:
    def __init__(self, html):
        page = BeautifulSoup(html, "html.parser")
        self.steps = {li.b.text[:-1]: li for li in page.ol.find_all("li", recursive=False)}
        #: Each is the features, whether each is marked, its note, and its cells as text.
        self.tables = []
        for table in page.select(".line table, .pair table"):
            names = table.caption.contents[0].removesuffix(" →").split(" ↓ × ")
            cells = [[cell.text for cell in row] for row in table.find_all("tr")]
            marks, note = [name.endswith(" ✱") for name in names], table.caption.small
            names = [name.removesuffix(" ✱") for name in names]
            self.tables.append((names, marks, note.text if note else "", cells))

    def said(self, step):
        return self.steps[step].text if step in self.steps else ""

    def is_unfamiliar(self, row):
        cells = []
        for (name, *others), _, note, table in self.tables:
            cells.append(cell := row[name])
            if isinstance(cell, str) and cell not in [line[0] for line in table]:
                return True
            if not others and isinstance(cell, float):
                low, high = map(number, re.match(f"familiar: {NUMBER} to {NUMBER}", note).groups())
                if not low <= round(cell, 9) <= high:
                    return True
        return all(cell is None for cell in cells)

    def entries(self, row, title):
        """Yield what each table gives under a title: the row's own, then what a blank may hide."""
        for names, marks, _, (head, *body) in self.tables:
            if head[0] == title:
                values, axes = [line[1:] for line in body], [[x[0] for x in body], head[1:]]
            elif title in head[1:] and len(names) == 1:
                values, axes = [x[head.index(title)] for x in body], [[x[0] for x in body]]
            else:
                continue
            values, choices = np.array([*map(number, np.ravel(values))]), []
            values = values.reshape([len(labels) for labels in axes])
            for name, is_marked, labels in zip(names, marks, axes, strict=True):
                own = _places(labels, row[name])
                hidden = range(len(labels)) if is_marked and labels[own[0][0]] == "(blank)" else ()
                choices.append([own, *([(k, 1)] for k in hidden)])
            found = [
                sum(
                    values[tuple(k for k, _ in corner)] * np.prod([w for _, w in corner])
                    for corner in product(*places)
                )
                for places in product(*choices)
            ]
            if title == "variance" and "dip" in head and len(own := choices[0][0]) == 2:
                found[0] -= own[0][1] * own[1][1] * number(body[own[0][0]][head.index("dip")])
            yield found

    def _start(self, step, name=None):
        pattern = f"{NUMBER} for '{re.escape(name)}'" if name else f"Start with {NUMBER}"
        return number(re.search(pattern, self.said(step))[1])

    def totals(self, row):
        """For two classes: T, and the ends of its range."""
        start, points = self._start("Total"), list(self.entries(row, "points"))
        ways = {"T": lambda found: found[0], "T low": min, "T high": max}
        totals = {name: start + sum(map(way, points)) for name, way in ways.items()}
        if "Variance" in self.steps:
            variance = self._start("Variance") + sum(map(max, self.entries(row, "variance")))
            margin = number(re.search(f"{NUMBER} × √V", self.said("Range"))[1]) * variance**0.5
            assert margin <= number(re.search(f"never above {NUMBER}", self.said("Range"))[1])
            totals |= {"Low": totals["T low"] - margin, "High": totals["T high"] + margin}
        return totals

    def probability(self, total):
        formula = re.search(r"P\(T\) = (.*\))\.", self.said("Probability"))[1]
        return eval(formula.replace("−", "-").replace("×", "*"), {"exp": np.exp, "T": total})

    def answer(self, row):
        """For two classes: the class, "undecided", or None within 0.01 of a cut-off."""
        if "stop here" in self.said("Check") and self.is_unfamiliar(row):
            return "undecided"
        totals, named = self.totals(row), []
        for name, when in re.findall(
            r"(?:Answer|Keep) '(.*?)': (.*?)\.(?!\d)", self.said("Answer")
        ):
            parts = re.findall(f"(?:if|and) (.*?) is (above|below) {NUMBER}", when)
            by = [(totals[x] - number(cut)) * (-1, 1)[side == "above"] for x, side, cut in parts]
            if any(abs(distance) < 0.01 for distance in by):
                return None
            named += [name] * (when != "never" and all(distance > 0 for distance in by))
        if not named and (
            last := re.search(
                rf"answer '(.*)' if P\((.*)\) / {NUMBER} .*P\((.*)\)\) / {NUMBER}.* '(.*)'",
                self.said("Answer"),
            )
        ):
            second, high, of_second, low, of_first, first = last.groups()
            ratio = self.probability(totals[high]) / number(of_second)
            return (
                second if ratio > (1 - self.probability(totals[low])) / number(of_first) else first
            )
        return named[0] if len(named) == 1 else "undecided"

    def probabilities(self, row, classes):
        """For several classes, under a rule."""
        said = self.said("Probability")
        slope, span = (number(re.search(f"{NUMBER} × {x}", said)[1]) for x in ("T", "its"))
        lines = self.steps["Probability"].tbody.find_all("tr")
        offsets, floors = np.array([[number(x.text) for x in line("td")] for line in lines]).T
        totals = [
            self._start("Total", name) + sum(x[0] for x in self.entries(row, f"points of {name}"))
            for name in classes
        ]
        weights = np.exp(slope * np.array(totals) + offsets)
        return floors + span * weights / weights.sum()
