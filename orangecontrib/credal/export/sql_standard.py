"""One text that is valid in PostgreSQL, SQLite and DuckDB, whatever its columns' types."""

import json
from collections.abc import Mapping, Sequence

from .sql_dialect import GIVEN, Dialect, SqlStep, Stage, comment, in_quotes, indented, listed

_DIGITS = "0123456789"
#: SQLite limits how deep a formula may be, and each text that is joined on is a level.
_MOST_JOINED = 100


class StandardDialect(Dialect):
    DATABASES = ("PostgreSQL", "SQLite", "DuckDB")

    def select(self, source: str, stages: Sequence[Stage], shown: Mapping[str, SqlStep]) -> str:
        """A subquery scores one row, and hands its results over as one JSON array.

        SQLite has no LATERAL. But `json_each` may read the row before it in all three databases.

        PostgreSQL compiles a query that it expects to be costly, which can take far longer than
        running it. It expects a hundred rows of each `json_each`. So one more of them, under a
        LIMIT, and the condition on the key each cut its estimate, though neither changes a row.
        """
        columns = []
        for place, (title, step) in enumerate(shown.items()):
            value = f"scored.value ->> {place}"
            columns.append(
                f"{value if step.is_text else self.as_number(value)} AS {self.name(title)}"
            )
        named_stages = [
            f"stage_{number} AS (\n{indented(_stage_select(stage, number))}\n)"
            for number, stage in enumerate(stages, 1)
        ]
        results = "\n|| ',' || ".join(
            f"""COALESCE('"' || CAST({step.name} AS TEXT) || '"', 'null')"""
            for step in shown.values()
        )
        lines = [
            "SELECT",
            listed([*columns, f"{GIVEN}.*"]),
            f"FROM {source} AS {GIVEN} JOIN json_each((",
            "WITH " + ",\n".join(named_stages),
            """SELECT json('{"row": [' ||""",
            indented(results),
            f"|| ']}}') FROM stage_{len(stages)}",
            """CROSS JOIN json_each('{"row": 0}') AS once LIMIT 1""",
            ")) AS scored ON scored.key = 'row'\n",
        ]
        return "\n".join(lines)

    def reference(self, step: SqlStep) -> str:
        return step.name

    def name(self, name: str) -> str:
        return in_quotes(name, '"')

    def literal(self, text: str) -> str:
        return in_quotes(text, "'")

    def shown_literal(self, text: str) -> str:
        """It will stand in JSON, and the databases share no function that escapes it for that."""
        self.literal(text)  # refuses what SQL cannot hold
        return self.literal(json.dumps(text, ensure_ascii=False)[1:-1])

    def double(self, number: str) -> str:
        """PostgreSQL takes any literal for a decimal, with which EXP and LN are very slow."""
        return self.as_number(number)

    def joined(self, texts: Sequence[str]) -> str:
        if len(texts) > _MOST_JOINED:
            starts = range(0, len(texts), _MOST_JOINED)
            return self.joined([f"({self.joined(texts[k : k + _MOST_JOINED])})" for k in starts])
        return "\n|| ".join(texts)

    def as_text(self, cell: str) -> str:
        """In SQLite a cast keeps a column's collation, such as NOCASE. A joined text has none."""
        return f"(CAST({cell} AS TEXT) || '')"

    def as_number(self, cell_or_text: str) -> str:
        return f"CAST({cell_or_text} AS DOUBLE PRECISION)"

    def exactly(self, text: str) -> str:
        return text

    def trimmed(self, text: str) -> str:
        return f"TRIM({text})"

    def split_start(self, text: str, letters: str) -> tuple[str, str]:
        rest = f"LTRIM({text}, {self.literal(letters)})"
        return f"SUBSTR({text}, 1, LENGTH({text}) - LENGTH({rest}))", rest

    def is_number_text(self, text: str) -> str:
        """SQLite has no regular expressions, and casts any text to a number."""
        unsigned = f"LTRIM({text}, '+-')"
        exponent = f"RTRIM(LTRIM({unsigned}, '.{_DIGITS}'), '{_DIGITS}')"
        return (
            f"({exponent} IN ('', 'e', 'e+', 'e-') AND RTRIM({text}, 'e+-') = {text}"
            f" AND LTRIM(LTRIM({unsigned}, '.'), '{_DIGITS}') <> LTRIM({unsigned}, '.')"
            f" AND LENGTH({text}) - LENGTH({unsigned}) < 2 AND {text} NOT LIKE '%.%.%')"
        )

    def without_zeros(self, text: str, *, has_point: bool) -> str:
        if has_point:
            text = f"RTRIM(RTRIM({text}, '0'), '.')"
        return f"LTRIM({text}, '0')"

    def is_stored_as_number(self, cell: str) -> str:
        """No function tells this everywhere.

        Where a column has one type, a text that stands beside it takes that type, and so loses its
        blank. In SQLite, and only there, every number is less than every text.
        """
        beside = self.as_text(f"CASE WHEN 0 = 1 THEN {cell} ELSE ' 1' END")
        return f"({beside} <> ' 1' OR 1 < '0' AND COALESCE({cell}, {cell}) < ' 0')"


def _stage_select(stage: Stage, number: int) -> str:
    """There is only one row. LIMIT keeps a database from copying each formula into all its uses."""
    columns = [", ".join(stage.carried)] if stage.carried else []
    columns += [f"{comment(step.about)}{step.formula} AS {step.name}" for step in stage.steps]
    source = f"FROM stage_{number - 1} " if number > 1 else ""
    return f"SELECT\n{listed(columns)}\n{source}LIMIT 1"
