"""Spells a model's formulas in JavaScript. `templates/calculator.js` has the functions they call.

Users' texts and the tables of numbers stay out of the script, which finds them in `tables`.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from math import inf
from typing import Any

from ..core.common.arrays import Floats
from .description import Description
from .program import NumberSteps, Program, Rivals
from .spelling import Spellings

_EQUALS = re.compile(r"(?<![<>=])=(?!=)")


def choices_of(feature: Description) -> list[str | None]:
    """Return what a category's field offers. None is a value that the model does not know."""
    unknown = [] if feature["takes_new_values"] else [None]
    return [*feature["values"], *feature["gap_values"], *unknown]


class Script(Program):
    JOIN, LONGEST_SUM = "+", inf

    def __init__(self, fields: Mapping[str, Description]) -> None:
        """`fields` has a feature for each column, in the order of the form."""
        self._fields, self._places = fields, {name: k for k, name in enumerate(fields)}
        self._steps: list[str] = []
        self.tables: list[Any] = []

    def function(self, result: str) -> str:
        """Return the script's `score`, which takes the fields' contents and gives the `result`."""
        body = "\n".join([*self._steps, f"  return {_in_javascript(result)};"])
        return f"\nfunction score(typed, tables) {{\n{body}\n}}\n"

    def let(self, kind: str, about: str, formula: str) -> str:
        name = f"{kind.replace(' ', '_')}_{len(self._steps) + 1}"
        self._steps.append(f"  const {name} = {_in_javascript(formula)};")
        return name

    def _table(self, content: Any) -> str:
        self.tables.append(content)
        return f"tables[{len(self.tables) - 1}]"

    def _typed(self, column: str) -> str:
        return f"typed[{self._places[column]}]"

    def read_presence(self, column: str) -> str:
        return self.let("state", column, f"readPresence({self._typed(column)})")

    def read_number(self, feature: Description) -> NumberSteps:
        typed, has_sign = self._typed(feature["column"]), feature["one_sided"]
        if feature["type"] == "number":
            reading = f"readNumber({typed}, {int(has_sign)})"
        else:
            offset = self.number(feature["utc_offset"] or 0)
            reading = f"readTime({typed}, {int(feature['type'] == 'date')}, {offset})"
        cell = self.let("cell", feature["column"], reading)
        return NumberSteps(f"{cell}.state", f"{cell}.number", f"{cell}.sign" * has_sign)

    def read_category(self, feature: Description) -> str:
        """The field holds the place of its choice, counted from 1, or nothing."""
        name, spellings = feature["column"], Spellings(feature)
        slots = [spellings.exact.get(x, spellings.other) for x in choices_of(self._fields[name])]
        codes = self._table([spellings.gap, *slots])
        return self.let("code", name, f"{codes}[Number({self._typed(name)})]")

    def number(self, value: float) -> str:
        return f"({float(value)!r})"

    def text(self, value: str) -> str:
        return self._table(value) if value else '""'

    def lookup(self, about: str, values: Floats, slot: str) -> str:
        return f"{self._table(values.tolist())}[({slot}) - 1]"

    def worst(
        self,
        about: str,
        own: str,
        cases: Sequence[Rivals],
        case: str,
        factors: Sequence[str],
        is_least: bool,
    ) -> str:
        rivals = self._table([rivals.weights.tolist() for rivals in cases])
        products = ", ".join(f"{factor}1" for factor in factors)
        extreme = self.least if is_least else self.greatest
        return extreme([own, f"...weighted({rivals}[({case}) - 1], [{products}])"])

    def count_reached(self, about: str, knots: Floats, value: str) -> str:
        return f"countReached({self._table(knots.tolist())}, {value})"

    def choose(self, cases: Sequence[tuple[str, str]], otherwise: str) -> str:
        return f"({''.join(f'{condition} ? {then} : ' for condition, then in cases)}{otherwise})"

    def all_of(self, conditions: Iterable[str]) -> str:
        return f"({' && '.join(conditions) or 'true'})"

    def any_of(self, conditions: Iterable[str]) -> str:
        return f"({' || '.join(conditions) or 'false'})"

    def least(self, formulas: Sequence[str]) -> str:
        return f"Math.min({', '.join(formulas)})"

    def greatest(self, formulas: Sequence[str]) -> str:
        return f"Math.max({', '.join(formulas)})"

    def clipped(self, formula: str, low: str, high: str) -> str:
        return self.greatest([low, self.least([high, formula])])


def _in_javascript(formula: str) -> str:
    """A program compares with = and <>, as SQL and spreadsheets do."""
    return _EQUALS.sub("===", formula).replace("<>", "!==").replace("\n", " ")
