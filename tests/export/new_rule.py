"""A whole rule, which the package does not know."""

from dataclasses import dataclass

from orangecontrib.credal.deciding.rules.rule import Rule


@dataclass(frozen=True)
class Plausible(Rule):
    """Keep every class that is at least `floor` probable, and those of the model."""

    floor: float

    TITLE = KIND = "plausible"

    def sets(self, rows, thresholds, progress):
        return (rows.probabilities >= self.floor) | rows.base_sets

    def open_sets(self, rows, span, thresholds, progress):
        return (span.most >= self.floor) | rows.base_sets

    def why_open(self, row, thresholds, kept):
        return f"{row.chance(kept[1])} too"

    def formulas(self, p, chances, thresholds):
        both = zip(chances.base_sets(), chances.span()[1], strict=True)
        return [p.any_of([kept, f"{most} >= {p.number(self.floor)}"]) for kept, most in both]

    def sure_from(self, thresholds):
        return [1 - self.floor] * 2

    def many_class_steps(self, card, thresholds):
        step = f"Also keep each class whose {{}} reaches {self.floor}."
        return card.among_many(closed=step.format("P"), opened=step.format("Most"))
