"""Questions about a cell, in SQL that is valid whatever its column's type and the database.

SQLite casts any text to a number, and PostgreSQL refuses to compare the two. So these look at the
cell's text, which is in lower case and has no outer blanks.
"""

from decimal import Decimal

_DIGITS = "0123456789"


def as_text(cell: str) -> str:
    return f"CAST({cell} AS VARCHAR(4000))"


def is_number_text(text: str) -> str:
    """A sign, digits with at most one point, and perhaps an exponent."""
    unsigned = f"LTRIM({text}, '+-')"
    exponent = f"RTRIM(LTRIM({unsigned}, '.{_DIGITS}'), '{_DIGITS}')"
    return (
        f"({exponent} IN ('', 'e', 'e+', 'e-') AND RTRIM({text}, 'e+-') = {text}"
        f" AND LTRIM(LTRIM({unsigned}, '.'), '{_DIGITS}') <> LTRIM({unsigned}, '.')"
        f" AND LENGTH({text}) - LENGTH({unsigned}) < 2 AND {text} NOT LIKE '%.%.%')"
    )


def digits(text: str) -> str:
    """Drop the zeros that do not change a number: 06.50 gives 6.5, and 0 an empty text."""
    return (
        f"CASE WHEN {text} LIKE '%e%' OR {text} LIKE '%.%.%' OR {text} LIKE '0%-%'"
        f" OR {text} LIKE '0%+%' THEN {text}"
        f" WHEN {text} LIKE '%.%' THEN LTRIM(RTRIM(RTRIM({text}, '0'), '.'), '0')"
        f" ELSE LTRIM({text}, '0') END"
    )


def digits_of(number: str | float) -> list[str]:
    """Return what `digits` makes of the usual ways to write a number.

    >>> digits_of("6.50"), digits_of(1e-5)
    (['6.5', '+6.5'], ['.00001', '+0.00001', '1e-05', '1.0e-05'])
    """
    exact = Decimal(str(number))
    full = f"{exact:f}"
    full = full.rstrip("0").rstrip(".") if "." in full else full
    texts = [full.lstrip("0"), *([] if exact.is_signed() else [f"+{full}"])]
    if "e" in (short := repr(float(exact))) and Decimal(short) == exact:
        texts += [short, short if "." in short else short.replace("e", ".0e")]
    return texts


def is_stored_as_number(cell: str) -> str:
    """No function tells this everywhere.

    Where a column has one type, a text that stands beside it takes that type, and so loses its
    blank. In SQLite, and only there, every number is less than every text.
    """
    beside = as_text(f"CASE WHEN 0 = 1 THEN {cell} ELSE ' 1' END")
    return f"({beside} <> ' 1' OR 1 < '0' AND COALESCE({cell}, {cell}) < ' 0')"
