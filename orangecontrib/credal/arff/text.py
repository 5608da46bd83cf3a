"""A file's bytes as text."""

import codecs
import re

import chardet

from ..data.notices import notify
from .syntax import ArffError


def decode(raw: bytes) -> str:
    for encoding in ("utf-32", "utf-16"):
        marks = (getattr(codecs, f"BOM_UTF{encoding[-2:]}_{order}") for order in ("LE", "BE"))
        if raw.startswith(tuple(marks)):
            return _decode_as(raw, encoding)
    if b"\0" in raw[:2]:  # UTF-16 with no byte-order mark
        return _decode_as(raw, "utf-16-le" if raw[0] else "utf-16-be")
    try:
        return raw.decode("utf-8-sig")
    except UnicodeDecodeError:
        pass
    # Lone accented letters are Western text. Other scripts come in runs, which can be recognised.
    runs = re.findall(rb"[\x80-\xff]+", raw)
    is_western = sum(len(run) if len(run) < 3 else -len(run) for run in runs) > -4
    words = b" ".join(re.findall(rb"[\x80-\xff]\S*", raw)[:2000])
    encoding = "cp1252" if is_western else chardet.detect(words)["encoding"] or "cp1252"
    text = _decode_as(raw, encoding)
    notify(
        f"The file is not UTF-8 and was read as {encoding}. If names look wrong, save it as UTF-8."
    )
    return text


def _decode_as(raw: bytes, encoding: str) -> str:
    try:
        return raw.decode(encoding)
    except UnicodeDecodeError as error:
        number = raw.count(b"\n", 0, error.start) + 1
        raise ArffError(
            f"Line {number}: the text's encoding is unknown; save it as UTF-8."
        ) from None
