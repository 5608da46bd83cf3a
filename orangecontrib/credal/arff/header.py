"""ARFF's attributes, and the roles that they take in an Orange table."""

import json
import math
import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from Orange.data import (
    ContinuousVariable,
    DiscreteVariable,
    StringVariable,
    TimeVariable,
    Variable,
)

from ..data.notices import notify
from ..data.words import quoted
from .dates import ISO_PATTERN, DatePattern
from .syntax import BLANKS, ArffError, Token, fields, joined, tokens, unquote

#: Starts a comment that keeps what ARFF has no place for, such as roles and nonMAR marks.
NOTES_PREFIX = "% Orange: "
NOTES_FORMAT = 1
ROLES = ("feature", "target", "meta")


class Attribute(NamedTuple):
    variable: Variable
    #: Turns a value into a number. A string's number is its place in `Header.strings`.
    convert: Callable[[str], float]

    def read(self, written: str) -> float:
        """Return the number for a value as it stands in a row, quotes included."""
        return math.nan if written == "?" else self.convert(unquote(written))


class Header:
    """What the lines up to @data declare."""

    def __init__(self) -> None:
        self.attributes: list[Attribute] = []
        self.notes: dict[str, dict[str, Any]] = {}
        self.strings = [""]
        #: What follows @data on its line, once that line has been read.
        self.after_data: str | None = None
        self._names: set[str] = set()
        self._weighted: list[str] = []

    def read_line(self, line: str) -> None:
        line = line.strip(BLANKS + ",").lstrip()
        if line.startswith(NOTES_PREFIX + "{"):
            self.notes = parse_notes(line.removeprefix(NOTES_PREFIX))
        elif re.match(r"(?i)@attribute[\s,]|@attribute$", line):
            self._declare(tokens(line[len("@attribute") :].lstrip()))
        elif found := re.fullmatch(r"(?i)@data([\s,%].*|)", line):
            self._close(found[1].lstrip())
        elif line and not line.lower().startswith(("%", "@relation")):
            raise ArffError(
                "the file is not text, or is UTF-16 with no byte-order mark; save it as UTF-8"
                if "\0" in line
                else f"expected @relation, @attribute or @data, not '{line[:40]}'; "
                "rows must follow a @data line, and comments start with %"
            )

    def _declare(self, words: list[Token]) -> None:
        bare = [place for place, word in enumerate(words) if word.text != ","]
        if len(bare) < 2 or words[bare[0]].text in "{}" or not unquote(words[bare[0]].text):
            raise ArffError("@attribute needs a name and a type")
        name = unquote(words[bare[0]].text)
        kind, weight = _split_weight(name, words[bare[1] : bare[-1] + 1])
        if name in self._names:
            raise ArffError(f"'{name}' is declared twice; rename one")
        self._names.add(name)
        self.attributes.append(_attribute(name, kind, self.strings))
        if weight != 1:
            self._weighted.append(name)

    def _close(self, rest: str) -> None:
        if not self.attributes:
            raise ArffError("no @attribute comes before @data")
        if self._weighted:
            notify(f"Orange has no attribute weights; not used for {quoted(self._weighted)}.")
        self.after_data = rest


def _split_weight(name: str, words: list[Token]) -> tuple[list[Token], float]:
    """Part a type from the {weight} that may follow it."""
    if len(words) > 3 and (words[-3].text, words[-1].text) == ("{", "}"):
        try:
            return words[:-3], float(words[-2].text)
        except ValueError:
            raise ArffError(f"the weight '{words[-2].text}' of '{name}' is not a number") from None
    return words, 1.0


def _attribute(name: str, words: list[Token], strings: list[str]) -> Attribute:
    if words[0].text == "{":
        return _nominal(name, words[1:])
    kind, rest = unquote(words[0].text).lower(), words[1:]
    written = " ".join(word.text for word in words)
    if kind == "date":
        parts = fields(rest)
        if len(parts) > 1:
            raise ArffError(f"the date format of '{name}' has a comma; put the format in quotes")
        pattern = DatePattern(name, unquote(joined(parts[0])) if parts else ISO_PATTERN)
        variable = TimeVariable(name, have_date=pattern.has_date, have_time=pattern.has_time)
        return Attribute(variable, pattern.seconds)
    if kind == "relational":
        raise ArffError(f"'{name}' is relational, which a table cannot hold; flatten it in WEKA")
    known = re.fullmatch(r"(numeric|real|integer|string)([\[(].*)?", kind)
    if not known or any(word.text in "{}" for word in rest):
        raise ArffError(
            f"'{name}' has the unknown type '{written}'; use numeric, "
            "string, date or {values}, and put a name that has blanks in quotes"
        )
    extra = (known[2] or "") + "".join(word.text for word in rest)
    if not re.fullmatch(r",*([\[(].*[\])])?,*", extra):  # a range, as in integer [1, 10]
        notify(f"The type '{written}' of '{name}' was read as {known[1]}.")
    if known[1] == "string":
        return Attribute(StringVariable(name), lambda text: _pooled(strings, text))
    return Attribute(ContinuousVariable(name), lambda text: _number(name, text))


def _declared_values(name: str, words: list[Token]) -> list[str]:
    """Read what follows the { of a nominal type."""
    end = next((place for place, word in enumerate(words) if word.text == "}"), None)
    if end is None:
        raise ArffError(f"the values of '{name}' must end with }} on the same line")
    if extra := [word.text for word in words[end + 1 :] if word.text != ","]:
        if "{" in extra or "}" in extra:
            raise ArffError("a brace is out of place; put a value that has one in quotes")
        notify(f"'{' '.join(extra)}' after the values of '{name}' was left out.")
    groups, values = fields(words[:end]), []
    for group in groups:
        # Where commas part the values, blanks between unquoted words are text.
        is_one = len(groups) > 1 and not any(word.text[0] in "'\"" for word in group)
        values += [joined(group)] if is_one else [joined([word]) for word in group]
    return [unquote(value) for value in values]


def _nominal(name: str, words: list[Token]) -> Attribute:
    values = _declared_values(name, words)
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
        pass
    # Java also reads 1.5f, 1.5d and 0x1.8p0.
    if re.fullmatch(r"(?ai)[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?[fd]", text):
        return float(text[:-1])
    if re.fullmatch(r"(?ai)[-+]?0x[\da-f]{1,16}(\.[\da-f]*)?p(-\d{1,4}|\+?\d{1,2})", text):
        return float.fromhex(text)
    raise ArffError(f"'{text}' in '{name}' is not a number; write it like 1234.5, or ? for a gap")


def _pooled(strings: list[str], text: str) -> float:
    strings.append(text)
    return len(strings) - 1.0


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
