"""How a person gets from the card's totals to the answer, in plain text.

With two classes every rule comes down to cut-offs on the total, or on the ends of its range.
"""

from itertools import compress
from math import inf, log

import numpy as np
from scipy.special import expit, logit

from ..core.additive.classifier import reach
from ..core.common.arrays import Floats
from ..data.words import quoted
from ..deciding.rules import Utility
from .card_tables import figure, is_two_class
from .description import Description
from .summary import can_be_open

_ONE_OR_BOTH = "If one class is kept, it is the answer. If both are, the row is undecided."
_BY_BOUNDS = ("costs", "miss limit")


def uses_bounds(model: Description) -> bool:
    return bool(model["rule"]) and model["rule"]["kind"] in _BY_BOUNDS


def greatest_margin(model: Description) -> float:
    """Return a number that no row's z·σ exceeds."""
    n_classes = len(model["scored_classes"])
    tables = [
        np.reshape(x["variances"], (-1, n_classes)) for x in (model["intercept"], *model["lines"])
    ]
    most = sum(np.sort(table, axis=1)[:, -2:].sum(axis=1).max() for table in tables)
    return float(reach(model["alpha"]) * np.sqrt(most))


def needs_variance(model: Description) -> bool:
    """The lead that a decided row needs anyway may be more than any row's margin."""
    lead = 0 if uses_bounds(model) else log(model["odds"])
    if lead and model["rule"] and is_two_class(model):
        lead = max(lead, min(_cut_off(model, 1), -_cut_off(model, 0)))
    return greatest_margin(model) > lead


def _cut_off(model: Description, c: int) -> float:
    """Return the total beyond which the rule alone names one of two classes."""
    rule = model["rule"]
    if rule["kind"] == "utility":
        least = rule["u"]
    elif rule["kind"] == "error limit":
        least = inf if rule["threshold"] is None else max(rule["threshold"], 0.5)
    else:
        least = inf if (rival := rule["thresholds"][1 - c]) is None else max(1 - rival, 0.5)
    return Scale(model).total(least if c else 1 - least)


class Scale:
    """P = low + span / (1 + exp(-(slope·total + shift))), for the second of two classes."""

    def __init__(self, model: Description) -> None:
        self.low, self.span, self.slope, self.shift = 0.0, 1.0, 1.0, 0.0
        if model["rule"]:
            found = model["rule"]["calibration"]
            self.low, self.span = found["floor"] * found["shares"][1], 1 - found["floor"]
            self.slope, self.shift = found["temperature"], found["offsets"][1] - found["offsets"][0]

    def probability(self, total: float) -> float:
        return float(self.low + self.span * expit(self.slope * total + self.shift))

    def total(self, probability: float) -> float:
        share = np.clip((probability - self.low) / self.span, 0, 1)
        return float((logit(share) - self.shift) / self.slope)


def _when(*conditions: tuple[str, str, float]) -> str:
    """Each condition is a quantity, "above" or "below", and a number that may be infinite."""
    signs = {"above": 1, "below": -1}
    strictest: dict[tuple[str, str], float] = {}
    for name, side, cut in conditions:
        strictest[name, side] = max(strictest.get((name, side), -inf), signs[side] * cut)
    if inf in strictest.values():
        return "never"
    parts = [
        f"{name} is {side} {figure(signs[side] * cut)}"
        for (name, side), cut in strictest.items()
        if cut > -inf
    ]
    return f"if {' and '.join(parts)}" if parts else "always"


class _TwoClasses:
    def __init__(self, model: Description) -> None:
        self._model, self._rule, self._scale = model, model["rule"], Scale(model)
        self._names = [f"'{name}'" for name in model["scored_classes"]]
        self._has_margin, self._may_be_open = needs_variance(model), can_be_open(model)
        self._totals = ("T high", "T low") if self._may_be_open else ("T", "T")
        #: For each class, the end of the range that is worst for it.
        self._ends = ("High", "Low") if self._has_margin else self._totals

    def _throughout(self, at_zero: float, slope: float) -> str:
        """Say when at_zero + slope·P is positive over the row's whole range."""
        if not slope:
            return "always" if at_zero > 0 else "never"
        side = "above" if slope > 0 else "below"
        return _when((self._ends[int(slope > 0)], side, self._scale.total(-at_zero / slope)))

    def by_totals(self) -> list[str]:
        lines = []
        for c, side, sign in ((1, "above", 1), (0, "below", -1)):
            conditions = [(self._totals[c], side, sign * log(self._model["odds"]))]
            if self._rule:
                conditions.insert(0, (self._totals[c], side, _cut_off(self._model, c)))
            conditions += [(self._ends[c], side, 0.0)] * self._has_margin
            lines.append(f"Answer {self._names[c]}: {_when(*conditions)}.")
        return [*lines, "Otherwise the row is undecided."]

    def _leading(self) -> list[str]:
        """Say when each class may be the more probable."""
        return [
            f"Keep {self._names[c]}: {_when((self._totals[1 - c], side, self._scale.total(0.5)))}."
            for c, side in ((1, "above"), (0, "below"))
        ]

    def by_miss_limit(self) -> list[str]:
        (first, second), (high, low) = self._names, self._ends
        of_first, of_second = (-inf if x is None else x for x in self._rule["thresholds"])
        least, most = self._scale.total(of_second), self._scale.total(1 - of_first)
        lines = [
            f"Keep {second}: {_when((high, 'above', least))}.",
            f"Keep {first}: {_when((low, 'below', most))}.",
        ]
        if any(unlimited := self._rule["unlimited"]):
            limited = (line for line, c in zip(lines, (1, 0), strict=True) if not unlimited[c])
            return [*self._leading(), *limited, _ONE_OR_BOTH]
        lines.append(_ONE_OR_BOTH)
        if most < least:
            lines.append(
                f"If neither is, answer {second} if P({high}) / {of_second:.4g} is greater than "
                f"(1 − P({low})) / {of_first:.4g}, and otherwise {first}."
            )
        if most < least and self._may_be_open:
            top, bottom = self._totals
            lines.append(
                f"For an open row, skip the line above. Instead also keep {second} if "
                f"P({high}) / {of_second:.4g} reaches (1 − P({top})) / {of_first:.4g}, and "
                f"{first} if (1 − P({low})) / {of_first:.4g} reaches P({bottom}) / {of_second:.4g}."
            )
        return lines

    def by_costs(self) -> list[str]:
        """Answering a costs loss[a, 0] + slopes[a]·P."""
        loss, undecided = np.array(self._rule["costs"]), self._rule["undecided"]
        slopes, lines = loss[:, 1] - loss[:, 0], []
        for c in (1, 0):
            limit = (loss[1 - c, 0], slopes[1 - c]) if undecided is None else (undecided, 0)
            slack = 0 if undecided is None else self._model["tolerance"] * loss.max()
            when = self._throughout(limit[0] - loss[c, 0] + slack, limit[1] - slopes[c])
            lines.append(f"Answer {self._names[c]}: {when}.")
        if undecided is not None and _least_of_greatest(loss, slopes) <= undecided:
            costs = (
                f"{name} costs {loss[c, 0]:g} {'−+'[int(slopes[c] >= 0)]} {abs(slopes[c]):g} × "
                f"P({self._ends[int(slopes[c] < 0)]})"
                for c, name in enumerate(self._names)
            )
            lines.append(f"If both hold, take the cheaper: {', and '.join(costs)}.")
            if self._may_be_open:
                cheaper = (
                    f"{self._names[c]} stands "
                    + self._throughout(loss[1 - c, 0] - loss[c, 0], slopes[1 - c] - slopes[c])
                    for c in (1, 0)
                )
                lines.append(f"In an open row the answer {', and '.join(cheaper)}.")
        return [*lines, "Otherwise the row is undecided."]


def _least_of_greatest(loss: Floats, slopes: Floats) -> float:
    """Return the lowest cost that both answers can keep to at one probability."""
    crossing = (loss[1, 0] - loss[0, 0]) / ((slopes[0] - slopes[1]) or inf)
    return float(min((loss[:, 0] + slopes * p).max() for p in (0, 1, np.clip(crossing, 0, 1))))


def answer_lines(model: Description) -> list[str]:
    kind = model["rule"] and model["rule"]["kind"]
    if not is_two_class(model):
        return _among_many(model)
    two = _TwoClasses(model)
    return {"costs": two.by_costs, "miss limit": two.by_miss_limit}.get(kind, two.by_totals)()


def _among_many(model: Description) -> list[str]:
    rule, last = model["rule"], "If one class is kept, it is the answer. Several are undecided."
    beats = f"is above {figure(log(model['odds']))}"
    beats += " and its Low above 0" if needs_variance(model) else ""
    by_model = f"Keep each class, unless another's Lead over it {beats}."
    if not rule:
        return [by_model, last]
    if rule["kind"] == "costs":
        first, closed, opened = _costs_among_many(rule)
    elif rule["kind"] == "miss limit":
        first, closed, opened = _miss_limit_among_many(rule)
    else:
        first, closed, opened = by_model, _also_kept(rule), _also_kept_if_open(rule)
    if closed and can_be_open(model):
        return [first, f"For a row that is not open: {closed}", f"For an open row: {opened}", last]
    return [first, *filter(None, [closed]), last]


def _thresholds(rule: Description) -> str:
    both, unlimited = zip(rule["classes"], rule["thresholds"], strict=True), _unlimited(rule)
    return ", ".join(f"{x or 0:.4g} for '{name}'" for name, x in both if name not in unlimited)


def _unlimited(rule: Description) -> list[str]:
    return list(compress(rule["classes"], rule.get("unlimited", ())))


def _miss_limit_among_many(rule: Description) -> tuple[str, str, str]:
    """Return the words for every row, for one that is not open, and for one that is."""
    first = f"Keep each class whose Upper reaches its threshold: {_thresholds(rule)}."
    closed = "If no class is kept, keep the one whose Upper divided by its threshold is greatest."
    opened = (
        "no class's Least reaches its threshold, also keep each class whose Upper divided by its "
        "threshold reaches every class's Least divided by its own."
    )
    if not (unlimited := _unlimited(rule)):
        return first, closed, f"If {opened}"
    return (
        f"{first} There is no threshold for {quoted(unlimited, len(unlimited))}.",
        f"Also keep the most probable class, if it has no threshold. {closed}",
        "A class may lead if its Most reaches the greatest Least. Also keep each that may lead "
        "and has no threshold. Then look only at the classes that have one. If one of them may "
        f"lead, and {opened}",
    )


def _also_kept(rule: Description) -> str:
    if rule["kind"] == "coverage":
        return f"Also keep the most probable class, and each whose P reaches {_thresholds(rule)}."
    if rule["kind"] == "utility":
        bonus, sizes = 4 * rule["u"] - 2, range(1, len(rule["classes"]) + 1)
        gains = ", ".join(f"{(1 + bonus) / k - bonus / k**2:.4g}" for k in sizes)
        return (
            f"Multiply the greatest P, the sum of the two greatest, and so on, by {gains} in turn. "
            "Also keep the classes of the greatest product."
        )
    unless = (
        ""
        if rule["threshold"] is None
        else f"Unless that leaves only the most probable class, with a P of "
        f"{rule['threshold']:.4g} or more: "
    )
    return (
        f"{unless}{'a' if unless else 'A'}lso keep the most probable classes until their P adds up "
        f"to {1 - rule['error']:.4g}, and at least two."
    )


def _also_kept_if_open(rule: Description) -> str:
    if rule["kind"] == "utility":
        ratio = Utility(rule["u"]).least_ratio(len(rule["classes"]))
        return f"Also keep each class whose Most reaches {ratio:.4g} × the greatest Least."
    leading = "Also keep each class whose Most reaches the greatest Least"
    if rule["kind"] == "coverage":
        return f"{leading}, or reaches {_thresholds(rule)}."
    stop = ""
    if rule["threshold"] is not None:
        stop = f" Stop if one class is left, with a Least of {rule['threshold']:.4g} or more."
    return (
        f"{leading}.{stop} Then look at each class that is left out. Another is ahead of it if "
        "the other's Least is above its Most. For each class that is not ahead, itself included, "
        "add up the smaller of that one's Most and its own. Keep it if fewer than two are ahead, "
        f"or if the sum is above {rule['error']:.4g}."
    )


def _costs_among_many(rule: Description) -> tuple[str, str, str]:
    """Return the words for every row, for one that is not open, and for one that is."""
    first = (
        "An answer's cost is the sum of its costs in the table, each times the chance of that true "
        "class. The chances may lie anywhere between Lower and Upper, as long as they add up to 1. "
        "Keep each answer, unless another is cheaper at all such chances."
    )
    if rule["undecided"] is None:
        return first, "", ""
    if_cheap = f"If some answer cannot cost more than {rule['undecided']:g},"
    return (
        first,
        f"{if_cheap} keep only the one whose greatest cost is least. If none is that cheap and "
        "only one was kept, also keep the next cheapest at the chances P.",
        f"{if_cheap} drop each answer whose least cost is above another's greatest. If none is "
        "that cheap, work out the costs again with chances between Least and Most, and also keep "
        "each answer unless its least cost is above the greatest of two others.",
    )
