"""ARFF's words: quoting, comments, separators and date patterns."""

import re
from typing import NamedTuple

QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
# A quote opens a value only at the value's start, so that O'Brien needs none.
_TOKEN = re.compile(rf"""(\s*)({QUOTED}|[,{{}}]|%.*|[^\s,{{}}%'"][^\s,{{}}%]*|\S)""")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_JAVA_FIELDS = {
    "yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m", "dd": "%d",
    "d": "%d", "HH": "%H", "H": "%H", "hh": "%I", "h": "%I", "mm": "%M", "m": "%M", "ss": "%S",
    "s": "%S", "SSS": "%f", "a": "%p", "EEEE": "%A", "EEE": "%a", "E": "%a", "DDD": "%j",
    "Z": "%z", "X": "%z", "XX": "%z", "XXX": "%z",
}  # fmt: skip
ISO_PATTERN = "yyyy-MM-dd'T'HH:mm:ss"


class ArffError(ValueError):
    """A file that is not valid ARFF. The message gives the line and the cause."""


class Token(NamedTuple):
    """A word as written, quotes included, and the blanks before it."""

    blanks: str
    text: str


def tokens(line: str) -> list[Token]:
    """Split a line into words and punctuation, leaving out its comment."""
    found = [Token(*pair) for pair in _TOKEN.findall(line.rstrip()) if pair[1][0] != "%"]
    if any(token.text in ("'", '"') for token in found):
        raise ArffError("a quote is not closed")
    return found


def fields(words: list[Token]) -> list[list[Token]]:
    """Group words by the commas between them. Trailing commas add nothing."""
    groups: list[list[Token]] = [[]]
    for word in words:
        if word.text == ",":
            groups.append([])
        else:
            groups[-1].append(word)
    while groups and not groups[-1]:
        groups.pop()
    return groups


def joined(field: list[Token]) -> str:
    """Return a field as written. Blanks inside an unquoted value are part of it."""
    if not field:
        raise ArffError("a value is empty; write ? for a gap")
    if any(word.text in "{}" for word in field):
        raise ArffError("a brace is out of place; put a value that has one in quotes")
    if len(field) > 1 and any(word.text[0] in "'\"" for word in field):
        raise ArffError(f"a comma is missing after {field[0].text}")
    return field[0].text + "".join(word.blanks + word.text for word in field[1:])


def unquote(text: str) -> str:
    def unescape(match: re.Match[str]) -> str:
        code = match[1]
        if len(code) > 1:
            return chr(int(code[1:], 16))
        return _ESCAPES.get(code, match[0] if code.isalnum() else code)

    return re.sub(r"\\(u[0-9a-fA-F]{4}|.)", unescape, text[1:-1]) if text[0] in "'\"" else text


def quote(text: str) -> str:
    if re.fullmatch(r"[\w.+\-]+", text):
        return text
    text = re.sub(r"[\\'\"%]", r"\\\g<0>", text)
    for letter, character in _ESCAPES.items():
        text = text.replace(character, "\\" + letter)
    return "'" + re.sub(r"[\x00-\x1f]", lambda m: f"\\u{ord(m[0]):04x}", text) + "'"


def strptime_pattern(java_pattern: str) -> str:
    """Translate the pattern of Java's SimpleDateFormat."""

    def translate(match: re.Match[str]) -> str:
        if match[1] is None:
            return (match[0].strip("'") or "'").replace("%", "%%")
        if match[0] not in _JAVA_FIELDS:
            raise ArffError(f"'{match[0]}' in a date format is not supported; use {ISO_PATTERN}")
        return _JAVA_FIELDS[match[0]]

    return re.sub(r"([A-Za-z])\1*|'[^']*'|%", translate, java_pattern)
