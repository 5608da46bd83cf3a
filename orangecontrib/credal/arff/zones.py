"""Time zones as Java's date patterns write them."""

import re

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
