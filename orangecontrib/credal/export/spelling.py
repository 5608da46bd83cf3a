"""The other spellings by which a file's formulas know a name or a value."""

from collections import Counter
from collections.abc import Callable, Sequence

from ..data.names import as_number, loosely


def plain_spellings(names: Sequence[str], key: Callable[[str], str] = loosely) -> list[str | None]:
    """Return each name in lower case and with no outer blanks; None if that would fit several."""
    times = Counter(map(key, names))
    return [name.strip().lower() if times[key(name)] == 1 else None for name in names]


def spelled_numbers(values: Sequence[str]) -> list[float | None]:
    """Return the number that each value spells, if no other does. A table may store it as one."""
    numbers = [None if (n := as_number(value)) is None else float(n) for value in values]
    times = Counter(numbers)
    return [n if times[n] == 1 else None for n in numbers]
