"""ARFF's words: quoting, escapes, comments and separators."""

import re
from typing import NamedTuple

#: What separates words in WEKA. A no-break space, like any other non-ASCII one, is text.
BLANKS = "".join(map(chr, range(ord(" ") + 1)))
QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
# A quote opens a value only at the value's start, so that O'Brien needs none.
WORD = r"""[^\0- ,{}%'"][^\0- ,{}%]*+"""
_TOKEN = re.compile(rf"([\0- ]*)({QUOTED}|[,{{}}]|%.*|{WORD}|[^\0- ])")
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|([0-3][0-7]{2}|[0-7]{1,2})|(.))")
_CONTROLS = {"a": "\a", "b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v"}
_WRITTEN = (
    {code: f"\\{code:03o}" for code in range(ord(" "))}
    | {ord(_CONTROLS[letter]): "\\" + letter for letter in "bfnrt"}
    | {ord(sign): "\\" + sign for sign in "\\'\"%"}
)


class ArffError(ValueError):
    """A file that is not valid ARFF. The message gives the line and the cause."""


class Token(NamedTuple):
    """A word as written, quotes included, and the blanks before it."""

    blanks: str
    text: str


def tokens(line: str) -> list[Token]:
    """Split a line into words and punctuation, leaving out its comment."""
    found = [Token(*pair) for pair in _TOKEN.findall(line.rstrip(BLANKS)) if pair[1][0] != "%"]
    if any(token.text in ("'", '"') for token in found):
        raise ArffError("a quote is not closed")
    return found


def fields(words: list[Token]) -> list[list[Token]]:
    """Group words by the commas between them. Leading, repeated and trailing ones add nothing."""
    groups: list[list[Token]] = [[]]
    for word in words:
        if word.text == ",":
            groups.append([])
        else:
            groups[-1].append(word)
    return [group for group in groups if group]


def joined(field: list[Token]) -> str:
    """Return a field as written. Blanks inside an unquoted value are part of it."""
    if any(word.text in "{}" for word in field):
        raise ArffError("a brace is out of place; put a value that has one in quotes")
    if len(field) > 1 and any(word.text[0] in "'\"" for word in field):
        raise ArffError(f"a comma is missing after {field[0].text}")
    return field[0].text + "".join(word.blanks + word.text for word in field[1:])


def unquote(text: str) -> str:
    r"""Return the value that a word stands for.

    >>> unquote(r"'caf\351 \'x\''")
    "café 'x'"
    """
    return _ESCAPE.sub(_unescaped, text[1:-1]) if text[0] in "'\"" else text


def _unescaped(escape: re.Match[str]) -> str:
    hexadecimal, octal, other = escape.groups()
    if other is None:
        return chr(int(octal, 8) if octal else int(hexadecimal, 16))
    # WEKA would drop the backslash of C:\data.
    return _CONTROLS.get(other, escape[0] if other.isalnum() else other)


def quote(text: str) -> str:
    return text if re.fullmatch(r"[\w.+\-]+", text) else f"'{text.translate(_WRITTEN)}'"
