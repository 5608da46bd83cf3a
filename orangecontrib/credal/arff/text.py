"""A file's bytes as text."""

from bs4 import UnicodeDammit

from ..data.notices import notify
from .syntax import ArffError


def decode(raw: bytes) -> str:
    decoded = UnicodeDammit(raw, user_encodings=["utf-8"])
    text, encoding = decoded.unicode_markup or "", decoded.original_encoding
    if text and decoded.contains_replacement_characters:
        number = text.count("\n", 0, text.find("\ufffd")) + 1
        raise ArffError(f"Line {number}: the text's encoding is unknown; save it as UTF-8.")
    if text and encoding not in ("utf-8", decoded.detector.sniffed_encoding):
        notify(
            f"The file is not UTF-8 and was read as {encoding}. "
            "If names look wrong, save it as UTF-8."
        )
    return text
