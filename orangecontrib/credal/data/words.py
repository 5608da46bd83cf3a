"""How names, counts and numbers are written in messages and cells."""

import re
from collections.abc import Collection, Iterable, Sequence
from math import isnan

from Orange.data import Variable

DASH = "–"
BLANK = "(blank)"
#: What a spreadsheet takes for a formula or a link. A signed number, or signs alone, it does not.
_NOT_TEXT = re.compile(
    r"[=@\t\r]|\{=|[+-](?![+-]*$|[\d.,]+([eE][+-]?\d+)?%?$)"
    r"|(ftps?|https?|file)://|(mailto|internal|external):"
)


def listed(items: Iterable[str], most: int = 6) -> str:
    """Join items for a message, cutting a long list short."""
    items = list(items)
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(items[:most]) + more


def quoted(names: Iterable[str], most: int = 6) -> str:
    return listed((f"'{name}'" for name in names), most)


def counted(number: float, noun: str, plural: str = "") -> str:
    """Return "1 row", "2 rows" or, for weighted counts, "2.5 rows"."""
    text = f"{number:,.0f}" if number == round(number) else f"{number:,.1f}"
    return f"{text} {noun if number == 1 else plural or noun + 's'}"


def points_text(lowest: int, highest: int | None = None) -> str:
    """Return "1 point", or "0 to 4 points" for a range."""
    is_range = highest not in (None, lowest)
    return f"{lowest:,} to {highest:,} points" if is_range else counted(lowest, "point")


def cell_text(name: str) -> str:
    """Return a name for a cell of ours, in quotes if a spreadsheet would not keep it as text.

    >>> print(*map(cell_text, ["-ve", "@home", "internal:audit", "-1.5", "+", "a=b"]))
    "-ve" "@home" "internal:audit" -1.5 + a=b
    """
    return f'"{name}"' if _NOT_TEXT.match(name) else name


def percent(share: float, decimals: int = 1) -> str:
    """Never rounds to 0% or 100% what is not: "100% right" must mean no mistakes.

    >>> percent(0.005, 0), percent(0.995, 0), percent(0.006, 0)
    ('<1%', '>99%', '1%')
    """
    if isnan(share):
        return DASH
    step = 10.0 ** -(decimals + 2)
    if 0 < share <= step / 2 or 1 - step / 2 <= share < 1 - 1e-12:
        return f"<{step:.{decimals}%}" if share < 0.5 else f">{1 - step:.{decimals}%}"
    return f"{share:.{decimals}%}"


def estimated(chance: float, decimals: int = 1) -> str:
    """A model's probability of exactly 0 or 1 may be rounding, so none is shown as certain."""
    return percent(min(max(chance, 1e-9), 1 - 1e-9), decimals)


def number(value: float, decimals: int = 2) -> str:
    """Return a number as it is shown.

    >>> number(1234.5), number(-0.001)
    ('1,234.50', '0.00')
    """
    return DASH if isnan(value) else f"{value:z,.{decimals}f}".replace("inf", "∞")


def amount(count: float) -> str:
    """Return a count of rows, which weights may have made fractional."""
    return number(count, 0 if count % 1 == 0 else 1)


def set_text(names: Iterable[str], for_cell: bool = False, order: Sequence[str] = ()) -> str:
    """Return "a or b", as text that has one reading. `for_cell` quotes as `cell_text` does too.

    Classes that follow each other in the `order` are a range.

    >>> print(set_text(["-ve", "5 or more"]), "|", set_text(["=1+1", "2"], for_cell=True))
    -ve or "5 or more" | "=1+1" or 2
    >>> print(set_text("342", order="1234"), "|", set_text(["0", "1 to 5"], order=["0", "1 to 5"]))
    2 to 4 | 0 to "1 to 5"
    """
    plain, words = cell_text if for_cell else str, (" or ", " to ") if order else (" or ",)
    names = in_order(names, order)
    texts = [
        f'"{name}"' if any(x in f" {name} " for x in words) or name.startswith('"') else plain(name)
        for name in names
    ]
    return f"{texts[0]} to {texts[-1]}" if is_range(names, order) else " or ".join(texts)


def in_order(names: Iterable[str], order: Sequence[str]) -> tuple[str, ...]:
    """Return classes from the lowest to the highest, and then any that have no place."""
    return tuple(sorted(names, key=lambda x: order.index(x) if x in order else len(order)))


def is_range(names: Sequence[str], order: Sequence[str]) -> bool:
    """Tell whether these are several classes that follow each other in the `order`."""
    places = [order.index(name) for name in names if name in order]
    return len(places) == len(names) > 1 and max(places) - min(places) < len(places)


def answer_text(names: Sequence[str], classes: Collection[str], order: Sequence[str] = ()) -> str:
    """Return a set's text. One class is its very name, unless that spells other `classes`.

    >>> print(answer_text(["5 or more"], ["few"]), "|", answer_text(["a or b"], ["a", "b"]))
    5 or more | "a or b"
    """
    if len(names) == 1:
        parts = [x.strip('"') for x in re.split(" or | to " if order else " or ", names[0])]
        if not all(part in classes for part in parts):
            return names[0]
    return set_text(names, order=order)


def text_of(variable: Variable, cell: float) -> str:
    """Return a cell as one would type it. Orange would round a number to the column's decimals."""
    if isnan(cell):
        return BLANK
    is_named = variable.is_discrete or variable.is_time
    return str(variable.str_val(cell)) if is_named else number_text(cell)


def number_text(number: float) -> str:
    return f"{number:.12g}"


def condition(feature: str, value: str) -> str:
    """Return "colour = red", or "age < 40" for an interval that has its own sign."""
    return f"{feature} {value}" if value.startswith(("< ", "≥ ")) else f"{feature} = {value}"


def as_percent(share: float) -> str:
    """Return an aim as the user gave it: 5%, 2.5%."""
    return f"{100 * share:.6g}%"


def told_apart(first: float, second: float) -> tuple[str, str]:
    """Return two shares with as many decimals as it takes to show that they differ."""
    places = next((n for n in range(4) if percent(first, n) != percent(second, n)), 4)
    return percent(first, places), percent(second, places)


def limit_text(limit: float, is_above: bool) -> str:
    """Return "above 20" for a lab value such as >20, whose limit lies a hair past that number."""
    return f"{'above' if is_above else 'below'} {number_text(float(f'{limit:.6g}'))}"
