"""Writes a model as one SELECT, which puts each row's answer before the row's own columns."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from ..data.words import quoted
from ..deciding.point_reasons import REASON_TITLES, TOTAL_TITLES
from .answers import build
from .description import Description
from .program import Outputs
from .sql_cells import Query
from .sql_dialect import BREAK, Dialect, Stage, comment
from .sql_mysql import MySQLDialect
from .sql_standard import StandardDialect
from .summary import can_be_open, feature_texts, identity, on_totals, title_of

USUAL_DIALECT = "standard"
DIALECTS: dict[str, Dialect] = {USUAL_DIALECT: StandardDialect(), "mysql": MySQLDialect()}
#: PostgreSQL takes 1,664 columns in a SELECT, and SQLite 2,000.
MOST_COLUMNS = 1600


def sql_text(model: Description, table: str | Sequence[str], dialect: str = USUAL_DIALECT) -> str:
    """`table` is a name, or the parts of one such as (schema, table)."""
    sql = _dialect_named(dialect)
    parts: list[Any] = list(table) if isinstance(table, list | tuple) else [table]
    if not parts or not all(isinstance(part, str) and part.strip() for part in parts):
        raise ValueError("The query needs the name of the table that it reads, like 'applicants'.")
    _check_names(model)
    query = Query(sql, _flags(model))
    shown = {title: query.shown(step) for title, step in _columns(build(query, model)).items()}
    stages = query.stages()
    _check_width(stages)
    select = sql.select(".".join(map(sql.name, parts)), stages, shown)
    return "".join(map(comment, _heading(model, sql))) + select.replace(BREAK, "\n")


def _columns(outputs: Outputs) -> dict[str, str]:
    """Return the steps that the result has, by their titles."""
    columns = {"answer": outputs.answer}
    columns |= {f"P({name})": step for name, step in outputs.probabilities.items()}
    for name, (least, most) in outputs.spans.items():
        columns |= {f"least P({name})": least, f"greatest P({name})": most}
    if totals := outputs.totals:
        steps = totals.total, totals.lowest, totals.highest, *totals.reasons
        columns |= zip(TOTAL_TITLES + REASON_TITLES, steps, strict=True)
    return columns | {"problems": outputs.problems}


def _heading(model: Description, dialect: Dialect) -> list[str]:
    """Return the comments at the top of the file. An empty one is left out."""
    rule = model["rule"]
    return [
        f"{title_of(model)}. Exported by Orange3-Credal.",
        *(f"{title}: {text}" for title, text in identity(model)),
        *(f"Column '{column}': {text}" for column, text in feature_texts(model).items()),
        f"Run it in {databases_of(dialect)}. Another database may refuse it or answer wrongly.",
        "Each row gets its answer, its probabilities and any problems with its cells. "
        "An answer of several classes is undecided. NULL is a gap. "
        "The rows come in no set order, so match them by their own columns.",
        "Where a gap or a text such as >20 may stand for several values, the probability "
        "may lie anywhere from the least P to the greatest." * can_be_open(model),
        on_totals(model),
        f"Aim: {rule['aim']}." if rule else "",
        model["assessment"]["sentence"] if rule else "",
    ]


def databases_of(dialect: Dialect) -> str:
    *others, last = dialect.DATABASES
    return f"{', '.join(others)} or {last}"


def _dialect_named(name: str) -> Dialect:
    """A dialect also goes by the name of each of its databases."""
    for key, dialect in DIALECTS.items():
        if str(name).lower() in (key, *map(str.lower, dialect.DATABASES)):
            return dialect
    choices = (f"'{key}' for {databases_of(dialect)}" for key, dialect in DIALECTS.items())
    raise ValueError(f"There is no SQL dialect {name!r}. Use {', and '.join(choices)}.")


def _flags(model: Description) -> set[str]:
    axes = (line["axes"][0] for line in model["lines"] if len(line["axes"]) == 1)
    return {
        model["features"][axis["feature"]]["column"]
        for axis in axes
        if "knots" in axis and {*axis["knots"], *axis["special"]} <= {0, 0.5, 1}
    }


def _check_names(model: Description) -> None:
    names = {feature["column"] for feature in model["features"]}
    times = Counter(name.lower() for name in names)
    if alike := sorted(name for name in names if times[name.lower()] > 1):
        raise ValueError(
            f"Many databases take {quoted(alike)} for one column, as only their case differs. "
            "Rename one in the training file."
        )


def _check_width(stages: Sequence[Stage]) -> None:
    width = max(len(stage.carried) + len(stage.steps) for stage in stages)
    if width > MOST_COLUMNS:
        raise ValueError(
            f"The query would need {width:,} columns at once, and databases take "
            f"about {MOST_COLUMNS:,}. Limit the model's features, or export it as .json."
        )
