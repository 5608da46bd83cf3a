"""Scores a row as a person would, from nothing but the printed words and numbers of a card."""

import re
from itertools import permutations, product
from math import prod

import numpy as np
from bs4 import BeautifulSoup

NUMBER = r"([−\d.]*\d)"


def number(text):
    return float(text.replace("−", "-") or 0)


def _number_of(label):
    return number(label.split()[-1]) - 1e-9 * label.startswith("just below")


def _one_sided(cell):
    """Return the side and the limit of a text such as >20. Any other cell has the side 0."""
    if not isinstance(cell, str) or not (parts := re.fullmatch(r"(>=|≤ |[<>])([-\d.e]+)", cell)):
        return 0, cell
    side = 1 if ">" in parts[1] else -1
    return side, float(parts[2]) + 1e-7 * side * (len(parts[1]) == 1)


def _places(labels, cell):
    """Return the lines that a cell takes, each with its share."""
    if cell is None or isinstance(cell, str):
        return [(labels.index(cell) if cell in labels else labels.index("(blank)"), 1)]
    knots = []
    for line, label in enumerate(labels[: labels.index("(blank)")]):
        if not label.startswith("exactly"):
            knots.append(_number_of(label))
        elif _number_of(label) == cell:
            return [(line, 1)]
    line, share = divmod(np.interp(cell, knots, range(len(knots))), 1)
    return [(int(line), 1 - share), (int(line) + 1, share)][: 1 + bool(share)]


def _choices(labels, cell, note):
    """Return the cell's own places, and then those of all else that it may be."""
    (side, cell), blank = _one_sided(cell), labels.index("(blank)")
    own, lines = _places(labels, cell), []
    if side:
        beyond = [k for k in range(blank) if side * (_number_of(labels[k]) - cell) >= 0]
        return [own, _places(labels, cell + 1e-11 * side), *([(k, 1)] for k in beyond)]
    if own[0][0] == blank and "blank: any value" in note:
        lines = range(len(labels))
    elif own[0][0] == blank and "blank: own line or average" in note:
        lines = [labels.index("(average)")]
    return [own, *([(k, 1)] for k in lines)]


def _is_outside(cell, words):
    """`words` are like "0 to 5 or exactly −9"."""
    (side, x), (span, *special) = _one_sided(cell), words.split(" or exactly ")
    low, high = (number(end.replace("∞", "inf")) for end in span.split(" to "))
    if x is None or (not side and x in map(number, special)):
        return False
    return (side <= 0 and round(x, 9) < low) or (side >= 0 and round(x, 9) > high)


class Card:
    def __init__(self, html):
        page = BeautifulSoup(html, "html.parser")
        self.facts = {title.text: title.find_next("dd").text for title in page("dt")}
        self.steps = {li.b.text[:-1]: li for li in page.ol.find_all("li", recursive=False)}
        #: Each table's features and its cells as text, and each feature's note and lines.
        self.tables, self.notes, self.labels = [], {}, {}
        for table in page.select(".line table, .pair table"):
            names = table.caption.contents[0].removesuffix(" →").split(" ↓ × ")
            cells = [[cell.text for cell in row] for row in table.find_all("tr")]
            self.tables.append((names, cells))
            if table.caption.small:
                self.notes[names[0]] = table.caption.small.text
                self.labels[names[0]] = [line[0] for line in cells[1:]]

    def said(self, step):
        return self.steps[step].text if step in self.steps else ""

    def is_unfamiliar(self, row):
        ranges = re.findall("'(.*?)' ([^;]*)", self.facts.get("Allowed ranges", ""))
        for name, note in self.notes.items():
            ranges += [(name, words) for words in re.findall("familiar: ([^;]*)", note)]
            cell = _one_sided(row[name])[1]
            if isinstance(cell, str) and cell not in self.labels[name]:
                return True
        return (
            any(_is_outside(row[name], words) for name, words in ranges)
            or any(
                row[name] is None for name in re.findall("'(.*?)'", self.facts.get("Required", ""))
            )
            or all(row[name] is None for name in self.notes)
        )

    def is_open(self, row):
        return any(
            len(_choices(self.labels[x], row[x], note)) > 1 for x, note in self.notes.items()
        )

    def entries(self, row, title):
        """Yield what each table gives under a title: the row's own, then all else that it may."""
        for names, (head, *body) in self.tables:
            if head[0] == title:
                values, axes = [line[1:] for line in body], [[x[0] for x in body], head[1:]]
            elif title in head[1:] and len(names) == 1:
                values, axes = [x[head.index(title)] for x in body], [[x[0] for x in body]]
            else:
                continue
            values = np.array([*map(number, np.ravel(values))])
            values = values.reshape([len(labels) for labels in axes])
            both = zip(names, axes, strict=True)
            choices = [_choices(labels, row[name], self.notes[name]) for name, labels in both]
            found = [
                sum(
                    values[tuple(k for k, _ in corner)] * prod(w for _, w in corner)
                    for corner in product(*places)
                )
                for places in product(*choices)
            ]
            if "variance" in title and len(found) == len(names) == 1:
                found[0] -= self._dip(names, title.replace("variance", "dip"), choices[0][0])
            yield np.array(found)

    def _dip(self, names, title, places):
        for own, (head, *body) in self.tables:
            if own == names and title in head and len(places) == 2:
                return places[0][1] * places[1][1] * number(body[places[0][0]][head.index(title)])
        return 0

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
        totals, said, is_open = self.totals(row), self.said("Answer"), self.is_open(row)
        whens = re.findall(r"(?:Answer|Keep) '(.*?)': (.*?)\.(?!\d)", said)
        stands = dict(re.findall(r"'([^']*)' stands (.*?)(?:, and |\.(?!\d))", said) * is_open)
        named = []
        for name, when in whens:
            when += f" {stands.get(name, '')}"
            parts = re.findall(f"(?:if|and) (.*?) is (above|below) {NUMBER}", when)
            by = [(totals[x] - number(cut)) * (-1, 1)[side == "above"] for x, side, cut in parts]
            if any(abs(distance) < 0.01 for distance in by):
                return None
            if "never" not in when and all(distance > 0 for distance in by) and name not in named:
                named.append(name)

        def value(formula):
            formula = re.sub(r"P\((.*?)\)", lambda x: str(self.probability(totals[x[1]])), formula)
            return eval(formula.replace("−", "-").replace("×", "*"))

        if is_open and "For an open row" in said:
            also = re.findall(r"'([^']*)' if ([^']*?) reaches (.*?\d)(?:,|\.$)", said)
            named = [*{*named, *(name for name, a, b in also if value(a) >= value(b))}]
        elif not named and (
            last := re.search(r"answer '(.*?)' if (.*) is greater than (.*?), .*? '(.*?)'", said)
        ):
            return last[1] if value(last[2]) > value(last[3]) else last[4]
        if len(named) == 2 and (costs := re.findall(r"'([^']*)' costs (.*?\))", said)):
            return min(costs, key=lambda each: value(each[1]))[0]
        return named[0] if len(named) == 1 else "undecided"

    def _shares(self, own, others):
        """Each class's P when it has its T of `own`, and the others theirs of `others`."""
        said = self.said("Probability")
        slope, span = (number(re.search(f"{NUMBER} × {x}", said)[1]) for x in ("T", "its"))
        lines = self.steps["Probability"].tbody.find_all("tr")
        offsets, floors = np.array([[number(x.text) for x in line("td")] for line in lines]).T
        mine, theirs = (np.exp(slope * totals + offsets) for totals in (own, others))
        return floors + span * mine / (mine + theirs.sum() - theirs)

    def _leads(self, row, classes):
        """For several classes: each one's T, and its Lead and Low over each other."""
        totals = np.array([self._start("Total", name) for name in classes])
        leads = totals[:, None] - totals
        for points in self._by_class(row, "points", classes):
            totals = totals + points[:, 0]
            leads += (points[:, None] - points).min(axis=2)
        if "Variance" not in self.steps:
            return totals, leads, leads
        spreads = np.array([self._start("Variance", name) for name in classes])
        variances = spreads[:, None] + spreads
        for own in self._by_class(row, "variance", classes):
            variances += (own[:, None] + own).max(axis=2)
        z = number(re.search(f"{NUMBER} × √", self.said("Range"))[1])
        return totals, leads, (leads - z * variances**0.5) * (1 - np.eye(len(classes)))

    def _by_class(self, row, title, classes):
        tables = zip(*(self.entries(row, f"{title} of {name}") for name in classes), strict=True)
        return map(np.array, tables)

    def _ends(self, leads):
        least, most = -np.log(np.exp(-leads).sum(axis=1)), -np.log(np.exp(leads).sum(axis=0))
        return self._shares(least, most), self._shares(most, least)

    def probabilities(self, row, classes):
        """For several classes, under a rule: each one's P, Least and Most."""
        totals, leads, _ = self._leads(row, classes)
        return self._shares(totals, totals), *self._ends(leads)

    def kept_if_open(self, row, classes):
        """For several classes, under a rule: whether an open row keeps each."""
        lines = [line.text for line in self.steps["Answer"]("li")]
        if not (order := re.search("rise in the order '(.*)'\\. An undecided", lines[-1])):
            return self._kept_by_rule(row, classes, lines[0], lines[-2])
        kept = self._kept_by_rule(row, classes, lines[0], lines[-3])
        places = np.array([order[1].split("', '").index(name) for name in classes])
        return (places >= places[kept].min()) & (places <= places[kept].max())

    def _kept_by_rule(self, row, classes, first, words):
        _, leads, lows = self._leads(row, classes)
        (least, most), (lower, upper) = self._ends(leads), self._ends(lows)
        thresholds = np.array([*map(number, re.findall(f"{NUMBER} for '", first + words))])

        def after(phrase):
            return number(re.search(f"{phrase} {NUMBER}", first + words)[1])

        if "cost" in first:
            return self._kept_by_costs(after("cost more than"), (lower, upper), (least, most))
        if "Upper" in first:
            none = first.partition("no threshold for")[2]
            has = np.array([f"'{name}'" not in none for name in classes])
            kept, may_lead = ~has & (most >= least.max()), most >= least.max()
            lows, highs = least[has] / thresholds, upper[has] / thresholds
            may_be_empty = may_lead[has].any() and (lows < 1).all()
            kept[has] = (highs >= 1) | (may_be_empty & (highs >= lows.max()))
            return kept
        if "Unless that leaves one class" in first:
            kept = most >= least.max()
            is_decided = kept.sum() == 1 and least[kept] >= after("a Least of")
            return kept if is_decided else kept | (most >= after("Most reaches"))
        kept = ~((leads > after("over it is above")) & (lows > 0)).any(axis=0)
        if "×" in words:
            return kept | (most >= after("Most reaches") * least.max())
        kept |= most >= least.max()
        if len(thresholds):
            return kept | (most >= thresholds)
        if kept.sum() == 1 and least[kept] >= after("a Least of"):
            return kept
        is_ahead = least > most[:, None]
        sums = (np.minimum(most, most[:, None]) * ~is_ahead).sum(axis=1)
        return kept | (is_ahead.sum(axis=1) < 2) | (sums > after("the sum is above"))

    def _kept_by_costs(self, cheap, bounds, span):
        lines = self.steps["Answer"].tbody("tr")
        table = np.array([[number(cell.text) for cell in line("td")] for line in lines])
        costs, in_span = table @ _corners(*bounds).T, table @ _corners(*span).T
        kept = ~(costs[:, None] < costs).all(axis=2).any(axis=0)
        if (safest := costs.max(axis=1).min()) <= cheap:
            return kept & (costs.min(axis=1) <= safest)
        return kept | ((in_span.min(axis=1)[:, None] > in_span.max(axis=1)).sum(axis=1) < 2)


def _corners(low, high):
    """Return the extreme chances that lie between the ends and add up to 1."""
    corners = []
    for order in permutations(range(len(low))):
        corners.append(chances := low.copy())
        for c in order:
            chances[c] = min(high[c], chances[c] + 1 - chances.sum())
    return np.array(corners)
