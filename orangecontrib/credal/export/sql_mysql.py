"""The query for MySQL and MariaDB, written so that no `sql_mode` or collation changes an answer.

In MySQL and MariaDB, the `sql_mode` and the columns' collations change no answer. For that, a text
with a backslash or a character beyond ASCII is written in hexadecimal. A title such as `P(ill)` is
cut to 64 characters, and numbered if two are then alike.
"""

import re
from collections.abc import Iterable, Mapping, Sequence

from .sql_dialect import GIVEN, Dialect, SqlStep, Stage, comment, in_quotes, listed

#: Both join at most 61 tables, and one is the user's.
MOST_STAGES = 60
_LONGEST_NAME = 64
#: Names are kept in an encoding of at most three bytes a character, and so hold no emoji.
_NOT_IN_NAMES = re.compile("[\U00010000-\U0010ffff]")
#: Printable ASCII but for the backslash. `sql_mode` decides what that means, and what '' does.
_PLAIN_TEXT = re.compile(r"[ -\[\]-~]+")
_TEXT_TYPE = "LONGTEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_bin"


class MySQLDialect(Dialect):
    DATABASES = ("MySQL", "MariaDB")

    def select(self, source: str, stages: Sequence[Stage], shown: Mapping[str, SqlStep]) -> str:
        """Each stage is a table of one row. In MariaDB only JSON_TABLE can read those before it."""
        if len(stages) > MOST_STAGES:
            raise ValueError(
                f"The query would join {len(stages) + 1} tables, and MySQL and MariaDB take "
                f"{MOST_STAGES + 1}. Limit the model's features, or export it as .json."
            )
        columns = [
            f"{self.reference(step)} AS {self.name(title)}"
            for title, step in zip(_fitted_titles(shown), shown.values(), strict=True)
        ]
        lines = ["SELECT", listed([*columns, f"{GIVEN}.*"]), f"FROM {source} AS {GIVEN}"]
        lines += [_stage_table(stage, number) for number, stage in enumerate(stages, 1)]
        return "\n".join(lines) + "\n"

    def reference(self, step: SqlStep) -> str:
        """The user's table is in the same join, and may have a column of the step's name."""
        return f"stage_{step.stage}.{step.name}"

    def name(self, name: str) -> str:
        if len(name) > _LONGEST_NAME or name[-1:].isspace() or _NOT_IN_NAMES.search(name):
            raise ValueError(
                f"MySQL and MariaDB cannot have a table or a column named '{name}'. A name has at "
                f"most {_LONGEST_NAME} characters, no emoji and no blank at its end. Rename it, "
                "and if it is a feature's, do so in the training file."
            )
        return in_quotes(name, "`")

    def literal(self, text: str) -> str:
        """In hexadecimal, a text is the same under any mode and any encoding of the connection."""
        if _PLAIN_TEXT.fullmatch(text):
            return in_quotes(text, "'")
        return f"_utf8mb4 X'{text.encode().hex().upper()}'"

    def joined(self, texts: Sequence[str]) -> str:
        """Here || usually means OR."""
        return f"CONCAT(\n{listed(texts)}\n)"

    def as_text(self, cell: str) -> str:
        return f"(CONVERT({_plain(cell)} USING utf8mb4) COLLATE utf8mb4_bin)"

    def as_number(self, cell_or_text: str) -> str:
        return f"CAST({_plain(cell_or_text)} AS DOUBLE)"

    def exactly(self, text: str) -> str:
        """The two share no collation that heeds blanks at the end."""
        return f"CAST({text} AS BINARY)"

    def trimmed(self, text: str) -> str:
        return self._or_empty(f"TRIM({text})")

    def split_start(self, text: str, letters: str) -> tuple[str, str]:
        """*+ takes all that it can, even on a server that is set to be ungreedy."""
        start = f"REGEXP_SUBSTR({text}, {self.literal(f'^[{letters}]*+')})"
        return start, f"SUBSTR({text}, 1 + CHAR_LENGTH({start}))"

    def is_number_text(self, text: str) -> str:
        """$ would also match before a line break, so the pattern says that nothing follows."""
        return f"({text} REGEXP '(?s-m)^[+-]?([0-9]+[.]?[0-9]*|[.][0-9]+)(e[+-]?[0-9]+)?(?!.)')"

    def without_zeros(self, text: str, *, has_point: bool) -> str:
        if has_point:
            text = f"TRIM(TRAILING '.' FROM TRIM(TRAILING '0' FROM {text}))"
        return self._or_empty(f"TRIM(LEADING '0' FROM {text})")

    def is_stored_as_number(self, cell: str) -> str:
        return f"CHARSET({cell}) = 'binary'"

    def _or_empty(self, text: str) -> str:
        """In MariaDB's Oracle mode, TRIM gives NULL for an empty text."""
        return f"COALESCE({text}, {self.literal('')})"


def _plain(cell: str) -> str:
    """As it is, an ENUM would be cast to its place in the list, and a BIT to a byte."""
    return f"COALESCE({cell}, NULL)"


def _stage_table(stage: Stage, number: int) -> str:
    formulas = [f"{comment(step.about)}{step.formula}" for step in stage.steps]
    columns = [
        f"{step.name} {_TEXT_TYPE if step.is_text else 'DOUBLE'} PATH '$[{place}]'"
        for place, step in enumerate(stage.steps)
    ]
    return (
        f"CROSS JOIN JSON_TABLE(JSON_ARRAY(\n{listed(formulas)}\n), '$' COLUMNS (\n"
        f"{listed(columns)}\n)) AS stage_{number}"
    )


def _fitted_titles(titles: Iterable[str]) -> list[str]:
    """Make names of the result's titles that a view can have: short, and unlike but for case.

    >>> _fitted_titles(["P(a)", "P(A)", f"P({'long ' * 20})"])
    ['P(a)', 'P(A) 2', 'P(long long long long long long long long long long long long l…']
    """
    names: dict[str, str] = {}
    for title in titles:
        text, times = _NOT_IN_NAMES.sub("_", title), 1
        name = _shortened(text, _LONGEST_NAME)
        while name.lower() in names:
            times += 1
            name = _shortened(text, _LONGEST_NAME - len(f" {times}")) + f" {times}"
        names[name.lower()] = name
    return list(names.values())


def _shortened(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"
