"""Dates by the patterns of Java's SimpleDateFormat, in English, and in UTC by default.

Weeks start on Sunday.

- No zone: UTC. A zone is an offset such as `+0530`, or a common name such as `CET`; `CST` is
  Chicago's.
- No year, month or day: Taken from 1 January 1970, as in a `.tab` file.
- A two-digit year under `yy` or `y`: Between 80 years before the day of reading and 20 after it.
- A two-digit year under `yyyy`: A year of the first century, with a notice.
- `5` under `dd`, `January` under `MMM`: Accepted.
- `12.5` under `ss.S`: 12.005 seconds, as Java means it, with a notice.
- 30 February, a wrong weekday, a year BC: Refused.
"""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta

from ..data.notices import notify
from .syntax import ArffError

# Hours east of UTC, with the names that Java gives them. IST is left out, because it means
# India, Ireland or Israel.
_NAMES = {
    -10: "HST, Hawaii Standard Time",
    -9: "AKST, Alaska Standard Time",
    -8: "PST, AKDT, Pacific Standard Time, Alaska Daylight Time",
    -7: "MST, PDT, Mountain Standard Time, Pacific Daylight Time",
    -6: "CST, MDT, Central Standard Time, Mountain Daylight Time",
    -5: "EST, CDT, Eastern Standard Time, Central Daylight Time",
    -4: "AST, EDT, Atlantic Standard Time, Eastern Daylight Time",
    -3.5: "NST, Newfoundland Standard Time",
    -3: "ADT, ART, BRT, Atlantic Daylight Time",
    -2.5: "NDT, Newfoundland Daylight Time",
    -2: "BRST",
    0: "Z, UTC, GMT, WET, Coordinated Universal Time, Greenwich Mean Time",
    1: "BST, CET, MET, WAT, WEST, British Summer Time, Central European Time, "
    "Central European Standard Time",
    2: "CAT, CEST, EET, MEST, SAST, Central European Summer Time, Eastern European Time, "
    "Eastern European Standard Time",
    3: "EAT, EEST, IDT, MSK, Eastern European Summer Time, Moscow Standard Time",
    5: "PKT",
    5.5: "India Standard Time",
    7: "ICT, WIB",
    8: "AWST, HKT, SGT, China Standard Time",
    9: "JST, KST, Japan Standard Time, Korean Standard Time",
    9.5: "ACST",
    10: "AEST, Australian Eastern Standard Time",
    10.5: "ACDT",
    11: "AEDT, Australian Eastern Daylight Time",
    12: "NZST, New Zealand Standard Time",
    13: "NZDT, New Zealand Daylight Time",
}
_HOURS = {name.lower(): hours for hours, names in _NAMES.items() for name in names.split(", ")}
_OFFSET = r"(?:gmt|utc)?[-+]\d\d?(?::?\d\d)?"

#: Matches a zone, known or not, so that an unknown one can be named in the error.
ZONE = "|".join([_OFFSET, *(name for name in _HOURS if " " in name), "[a-z]{1,5}"])
ISO_PATTERN = "yyyy-MM-dd'T'HH:mm:ss"

_MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july", "august", "september"),
    *("october", "november", "december"),
)
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_NUMBERS = {
    name[:length]: number
    for names in (_MONTHS, _WEEKDAYS)
    for number, name in enumerate(names, start=1)
    for length in (3, None)
} | {"am": 0, "pm": 12, "ad": 1}
#: The letters that are written as numbers, and the most digits that each needs.
_DIGITS = dict.fromkeys("MdwHkKhms", 2) | dict.fromkeys("WFu", 1) | {"y": 4, "D": 3, "S": 3}
_WORDS = {
    "M": "|".join(f"{name}|{name[:3]}" for name in _MONTHS),
    "E": "|".join(f"{name}|{name[:3]}" for name in _WEEKDAYS),
    "a": "am|pm",
    "G": "ad",
    "z": ZONE,
}
# Java takes Y for the year of a week, and then ignores the month and the day. We read them.
_SYNONYMS = {"Y": "y", "L": "M", "Z": "z", "X": "z"}
_PATTERN_PART = re.compile(r"([A-Za-z])\1*|''|'(?:[^']|'')*'|\s+|.", re.DOTALL)
_ISO_LIKE = re.compile(r"yyyy-MM-dd('T'| )HH:mm(:ss(\.SSS+)?)?")
#: Java ignores all text after the pattern's end. We ignore only a time that is zero.
_IDLE_END = r"(?:[ T:.,][0:.]*)?Z?\s*"


def zone_offset(zone: str) -> float:
    """Return the seconds by which a zone is ahead of UTC.

    >>> zone_offset("GMT-03:30"), zone_offset("CEST")
    (-12600.0, 7200.0)
    """
    if zone.lower() in _HOURS:
        return _HOURS[zone.lower()] * 3600.0
    found = re.search(r"([-+])(\d\d?):?(\d\d)?$", zone)
    if not found or int(found[2]) > 23 or int(found[3] or 0) > 59:
        raise ValueError(f"the zone {zone} is unknown or ambiguous, so write an offset like +0530")
    seconds = 3600.0 * int(found[2]) + 60 * int(found[3] or 0)
    return -seconds if found[1] == "-" else seconds


class DatePattern:
    """Reads one attribute's dates as seconds since 1970.

    >>> DatePattern("day", "d MMM yyyy h:mm a").seconds("2 January 1970 1:00 PM")
    133200.0
    """

    def __init__(self, name: str, pattern: str) -> None:
        self._name, self._pattern = name, pattern
        parts = [found[0] for found in _PATTERN_PART.finditer(pattern)]
        self._regex = re.compile("(?ai)" + _regex(parts) + _IDLE_END)
        self._fields = [(_letter(part), len(part)) for part in parts if _letter(part)]
        self._is_iso_like = bool(_ISO_LIKE.fullmatch(pattern))
        letters = {letter for letter, _ in self._fields}
        self.has_date = not letters.isdisjoint("yMdDwWFEu")
        self.has_time = not letters.isdisjoint("HkKhmsSa")

    def seconds(self, text: str) -> float:
        if self._is_iso_like:  # quicker, and keeps a fraction or a zone that the pattern lacks
            with suppress(ValueError):
                moment = datetime.fromisoformat(text)
                return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
        cause = "correct it or the format"
        if found := self._regex.fullmatch(text):
            try:
                return self._seconds(found)
            except (ValueError, OverflowError) as error:
                cause = str(error)
        raise ArffError(f"'{text}' in '{self._name}' is not a date like {self._pattern}; {cause}")

    def _seconds(self, found: re.Match[str]) -> float:
        values: dict[str, int] = {}
        offset, fraction, lacks_century = 0.0, 0.0, False
        for (letter, count), text in zip(self._fields, found.groups(), strict=True):
            if letter == "z":
                offset = zone_offset(text)
            elif letter == "S":
                fraction = self._fraction(text, count)
            elif letter == "y":
                values["y"], lacks_century = int(text), count <= 2 and len(text) == 2
                if len(text) <= 2 and not lacks_century:
                    notify(f"'{self._name}' has years below 100. If they lack a century, use yy.")
            else:
                number = int(text) if text.isdigit() else _NUMBERS[text.lower()]
                values["u" if letter == "E" else letter] = number
        if lacks_century:
            values["y"] = _with_century(values)
        clock = time(_hour(values), values.get("m", 0), values.get("s", 0))
        moment = datetime.combine(_day(values), clock, UTC)
        return (moment + timedelta(seconds=fraction - offset)).timestamp()

    def _fraction(self, digits: str, count: int) -> float:
        """Java writes 5 ms as .5 under S and as .005 under SSS. Other lengths are decimals."""
        if count <= len(digits) < 3 and int(digits):
            notify(
                f"In '{self._name}', S counts milliseconds, so .5 is 0.005 seconds. "
                "For decimal fractions use SSS."
            )
            return int(digits) / 1000
        return float("0." + digits)


def _letter(part: str) -> str:
    """Return the field that a part of a pattern stands for, or "" for literal text."""
    return _SYNONYMS.get(part[0], part[0]) if part.isascii() and part.isalpha() else ""


def _is_number(part: str) -> bool:
    return _letter(part) in _DIGITS and not (_letter(part) == "M" and len(part) > 2)


def _regex(parts: list[str]) -> str:
    pieces = []
    is_number = [*map(_is_number, parts), False]
    for place, part in enumerate(parts):
        letter = _letter(part)
        if is_number[place]:
            # Only the pattern's widths can part numbers that touch, as in yyyyMMdd.
            most = max(len(part), _DIGITS[letter])
            if is_number[place + 1]:
                digits = rf"\d{{{len(part)},{most}}}?"
            else:
                digits = rf"\d{{1,{most if is_number[place - 1] else 9}}}(?!\d)"
            pieces.append(rf"[ \t]*+({digits})")
        elif letter in _WORDS:
            pieces.append(rf"[ \t]*+({_WORDS[letter]})")
        elif letter:
            raise ArffError(f"'{part}' has no meaning in a date format; put plain text in quotes")
        elif part == "'":
            raise ArffError("a quote in the date format is not closed")
        elif part.isspace():
            pieces.append(r"(?u:\s)++")
        else:
            literal = part[1:-1].replace("''", "'") or "'" if part[0] == "'" else part
            pieces.append(re.escape(literal))
    return "".join(pieces)


def _with_century(values: dict[str, int]) -> int:
    """As in Java, a two-digit year falls in the hundred years that began 80 years ago today."""
    today = date.today()
    start = (today.year - 80, today.month, today.day)
    year = start[0] + (values["y"] - start[0]) % 100
    return year + 100 if (year, values.get("M", 1), values.get("d", 1)) < start else year


def _hour(values: dict[str, int]) -> int:
    """H runs over 0–23, k over 1–24, K over 0–11, and h over 1–12."""
    hours = set()
    for letter, first, span in (("H", 0, 24), ("k", 1, 24), ("K", 0, 12), ("h", 1, 12)):
        if letter in values:
            if not first <= values[letter] < first + span:
                raise ValueError(f"the hour {letter} must be in {first}..{first + span - 1}")
            hours.add(values[letter] % span + (values.get("a", 0) if span == 12 else 0))
    hour = max(hours, default=values.get("a", 0))
    if "a" in values and hour // 12 != values["a"] // 12:
        raise ValueError("the hour contradicts AM or PM")
    return hour


def _day(values: dict[str, int]) -> date:
    """What the pattern lacks is taken from 1 January 1970."""
    year = values.get("y", 1970)
    first = date(year, values.get("M", 1), 1)
    if "d" in values:
        day = first.replace(day=values["d"])
    elif "D" in values:
        day = date(year, 1, 1) + timedelta(values["D"] - 1)
        if day.year != year:
            raise ValueError("the year has no such day")
    else:
        day = first if values.keys().isdisjoint("wWFu") else _day_by_week(first, values)
    if "y" in values and values.get("u", day.isoweekday()) != day.isoweekday():
        raise ValueError(f"{day} is a {_WEEKDAYS[day.weekday()].title()}")
    return day


def _day_by_week(first: date, values: dict[str, int]) -> date:
    """As in Java for the US, weeks start on Sunday, and week 1 holds the first day."""
    weekday, week = values.get("u", 7), values.get("w", values.get("W", values.get("F", 1)))
    if not (1 <= weekday <= 7 and 1 <= week <= (53 if "w" in values else 6)):
        raise ValueError("there is no such week or weekday")
    if "w" in values:
        first = first.replace(month=1)
    ahead = weekday % 7 - first.isoweekday() % 7
    if values.keys().isdisjoint("wW"):  # F counts the month's Mondays, or Tuesdays, and so on
        ahead %= 7
    return first + timedelta(ahead + 7 * (week - 1))
