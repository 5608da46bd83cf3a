"""ARFF's attributes, and the roles that they take in an Orange table."""

import json
import re
from collections import Counter
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

from Orange.data import (
    ContinuousVariable,
    DiscreteVariable,
    StringVariable,
    TimeVariable,
    Variable,
)

from ..data.notices import quoted
from .syntax import ISO_PATTERN, ArffError, Token, fields, joined, strptime_pattern, unquote

#: Starts a comment that keeps what ARFF has no place for, such as roles and nonMAR marks.
NOTES_PREFIX = "% Orange: "
NOTES_FORMAT = 1
ROLES = ("feature", "target", "meta")


class Attribute(NamedTuple):
    variable: Variable
    #: Turns a value into a number. A string's number is its place in the reader's pool.
    convert: Callable[[str], float]


def parse_attribute(words: list[Token], pool: list[str]) -> Attribute:
    """Read what follows @attribute."""
    if len(words) < 2 or words[0].text in ",{}" or not unquote(words[0].text):
        raise ArffError("@attribute needs a name and a type")
    name, kind, rest = unquote(words[0].text), words[1].text.lower(), words[2:]
    if kind == "{":
        return _nominal(name, rest)
    if re.fullmatch(r"(numeric|real|integer)([\[(].*[\])])?", kind + "".join(w.text for w in rest)):
        return Attribute(ContinuousVariable(name), lambda text: _number(name, text))
    if kind == "string" and not rest:
        return Attribute(StringVariable(name), lambda text: _pooled(pool, text))
    if kind == "date":
        return _date(name, unquote(joined(rest)) if rest else ISO_PATTERN)
    if kind == "relational":
        raise ArffError(f"'{name}' is relational, which a table cannot hold; flatten it in WEKA")
    raise ArffError(
        f"'{name}' has the unknown type '{' '.join(w.text for w in words[1:])}'; use numeric, "
        "string, date or {values}, and put a name that has blanks in quotes"
    )


def _nominal(name: str, words: list[Token]) -> Attribute:
    while words and words[-1].text == ",":
        words = words[:-1]
    if not words or words[-1].text != "}":
        raise ArffError(f"the values of '{name}' must end with }} on the same line")
    groups = fields(words[:-1])
    if len(groups) == 1:
        groups = [[word] for word in groups[0]]
    values = [unquote(joined(group)) for group in groups]
    if twice := [value for value, times in Counter(values).items() if times > 1]:
        raise ArffError(f"'{name}' declares {quoted(twice)} twice; remove one")
    stripped = Counter(value.strip() for value in values)
    codes = {v.strip(): float(i) for i, v in enumerate(values) if stripped[v.strip()] == 1}
    codes.update({value: float(index) for index, value in enumerate(values)})

    def convert(text: str) -> float:
        code = codes.get(text, codes.get(text.strip()))
        if code is None:
            raise ArffError(
                f"'{text}' is not a declared value of '{name}' ({quoted(values)}); "
                "correct it, declare it, or write ? for a gap"
            )
        return code

    return Attribute(DiscreteVariable(name, values), convert)


def _number(name: str, text: str) -> float:
    try:
        return float(text.replace("_", "x"))  # Python alone reads 1_000 as a number
    except ValueError:
        raise ArffError(
            f"'{text}' in '{name}' is not a number; write it like 1234.5, or ? for a gap"
        ) from None


def _pooled(pool: list[str], text: str) -> float:
    pool.append(text)
    return len(pool) - 1.0


def _date(name: str, java_pattern: str) -> Attribute:
    pattern = strptime_pattern(java_pattern)

    def convert(text: str) -> float:
        try:
            is_iso = java_pattern == ISO_PATTERN
            moment = datetime.fromisoformat(text) if is_iso else datetime.strptime(text, pattern)
            return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
        except (ValueError, re.error):
            raise ArffError(f"'{text}' in '{name}' is not a date like {java_pattern}") from None

    has_date, has_time = (bool(re.search(f"%[{codes}]", pattern)) for codes in ("Yymbdj", "HIMS"))
    return Attribute(TimeVariable(name, have_date=has_date, have_time=has_time), convert)


def default_roles(variables: Sequence[Variable]) -> list[str]:
    """Strings are metas. The target is a nominal "class", or else the last other attribute."""
    roles = ["meta" if variable.is_string else "feature" for variable in variables]
    named = [i for i, v in enumerate(variables) if v.is_discrete and v.name.lower() == "class"]
    if candidates := named or [i for i, role in enumerate(roles) if role == "feature"]:
        roles[candidates[-1]] = "target"
    return roles


def parse_notes(text: str) -> dict[str, dict[str, Any]]:
    """Return, by column name, the `role`, `attributes` and `time` flags that the writer kept."""
    try:
        notes = json.loads(text)
        is_later = notes["format"] > NOTES_FORMAT
        columns = {
            name: {
                "role": ROLES[ROLES.index(note["role"])],
                "attributes": dict(note.get("attributes", {})),
                "time": [bool(note["time"][i]) for i in (0, 1)] if "time" in note else None,
            }
            for name, note in ({} if is_later else notes["columns"]).items()
        }
    except (ValueError, TypeError, LookupError, AttributeError):
        raise ArffError("the comment with Orange's column roles is damaged; delete it") from None
    if is_later:
        raise ArffError("a later release of Orange3-Credal wrote this file; update the add-on")
    return columns
