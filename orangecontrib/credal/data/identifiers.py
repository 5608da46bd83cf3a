"""Tells the columns that name a row, or whose row it is, from those that describe it."""

import re

from Orange.data import Domain, Variable

_WHO = "patient|subject|person|customer|client|account|user|household|case|participant"
ID_NAME = re.compile(
    rf"(?i:(^|[\W_])(id|mrn)$|^id[\W_]|^({_WHO})[\W_]*(id|no|nr|number|code|name)?$)|[a-z]I[dD]$"
)
_NAMES_ROW = re.compile(r"(?i:(^|[\W_])(id|name)$)|[a-z](ID|Id|Name)$")


def naming_columns(domain: Domain) -> list[Variable]:
    """Return the columns that are called an id or a name, and then the first other text."""
    # A feature called "account" or "case" is as likely to be a kind as to be a name.
    named = [v for v in domain.metas if _NAMES_ROW.search(v.name) or ID_NAME.search(v.name)]
    named += [v for v in domain.attributes if _NAMES_ROW.search(v.name)]
    texts = [v for v in domain.metas if v.is_string and v.compute_value is None]
    return named + [v for v in texts if v not in named][:1]
