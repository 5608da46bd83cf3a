"""An audit's findings in plain words."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..core.monitoring import rates
from ..core.monitoring.shift import shift_between
from ..data.grouping import Related
from ..data.words import amount, as_percent, counted, percent
from ..deciding.outcomes import Outcomes
from ..deciding.rules.rule import Measure
from .lines import AMONG, Promise, Verdict, tested

#: A part with fewer independent rows is not held up as the best or the worst served.
_FEWEST_ROWS = 5


class _Judgement(NamedTuple):
    verdict: str
    text: str


def warnings(outcomes: Outcomes) -> tuple[str, ...]:
    cases = (
        (outcomes.seen, "The figures flatter it. Audit it on new rows."),
        (outcomes.selective, "The figures may be far off. Follow up a random sample of all rows."),
    )
    return tuple(f"{_capital(clause)}. {cure}" for clause, cure in cases if clause)


def sentences(
    verdict: Verdict,
    promise: Promise,
    is_poor_test: bool,
    overall: pd.DataFrame,
    by_class: pd.DataFrame,
    by_group: pd.DataFrame | None = None,
) -> list[str]:
    """Return the verdict in one sentence, and then whatever qualifies it."""
    promised, (measure, source, *_) = by_class if promise.by_class else overall, promise
    alike = [] if by_group is None else [_on_serving_alike(by_group, measure)]
    if not (own := _described(promised, measure, are_classes=bool(promise.by_class))):
        rate = _rate(overall.iloc[0], measure, "")
        return [f"There is no limit to test: {rate}.", "Give a limit to get a verdict.", *alike]
    of_groups = [] if by_group is None else _described(by_group, measure)
    broken = [line.text for line in own + of_groups if line.verdict == "broken"]
    subject, worst = _capital(source), own[0].text
    if "broken" in promised["verdict"].tolist():
        cure = "Set the rule again on recent rows, or train a new model."
        return [f"{subject} is broken: {broken[0]}.", _also(broken[1:]), cure, *alike]
    if verdict == "broken":
        total = f"Over all rows, {worst}. A rule is set for all rows together, not for each part."
        return [f"{subject} is broken for some: {broken[0]}.", _also(broken[1:]), total, *alike]
    others = _also([line.text for line in own[1:]])
    if verdict == "holds":
        but = " on these rows, but they are a poor test" if is_poor_test else ""
        if not overall["decided"].any():
            but = " only because no row was decided"
        return [f"{subject} holds{but}: {worst}.", others, *alike]
    if rates.are_above(*tested(promised)).any():
        why = "That alone would count as broken, but among this many tests it may be chance."
        return [f"{subject} may be broken: {worst}.", why, others, *alike]
    why = "Nor do these rows prove that it holds: a well-set rule sits near its limit."
    if all(line.verdict == "holds" for line in own):
        why = "It holds for all rows together, but that is not shown for each part by itself."
    return [f"There is no sign that {source} is broken: {worst}.", others, why, *alike]


def on_rows(n_unknown: int, related: Related) -> list[str]:
    notes = []
    if n_unknown:
        notes.append(f"Left out for having no outcome: {counted(n_unknown, 'row')}.")
    if (n_groups := int(related.labels.max()) + 1) < len(related.labels):
        rows = f"Rows with the same '{related.column}'" if related.column else "Copies of a row"
        notes.append(f"{rows} count as one, so the tests rest on {counted(n_groups, 'case')}.")
    return notes


def _capital(text: str) -> str:
    return text[0].upper() + text[1:]


def _described(
    lines: pd.DataFrame, measure: Measure, are_classes: bool = False
) -> list[_Judgement]:
    """Put the lines that have a limit into words, the surest to be over it first."""
    lines, found = lines[lines["limit"].notna()], []
    for place in np.argsort(rates.chance_of_as_many(*tested(lines)), kind="stable"):
        line, name, where, whose = lines.iloc[place], lines.index[place], "", ""
        if isinstance(name, tuple):
            where, whose = f"where '{lines.index.names[0]}' is '{name[0]}', ", f" of '{name[1]}'"
        elif are_classes:
            whose = f" of '{name}'"
        elif lines.index.name is not None:
            where = f"where '{lines.index.name}' is '{name}', "
        limit = as_percent(round(line["limit"], 3) or line["limit"])
        text = f"{where}{_rate(line, measure, whose)}, against a limit of {limit}"
        found.append(_Judgement(line["verdict"], text))
    return found


def _rate(line: pd.Series, measure: Measure, whose: str) -> str:
    if np.isnan(line["rate"]):
        return "no row was decided"
    among = counted(line[AMONG[measure]], "decided row" if measure == "wrong" else "row")
    span = f"likely {percent(line['lower'], 0)} to {percent(line['upper'], 0)}"
    count, were = (
        amount(line[measure]),
        "was" if 1 in (line[measure], line[AMONG[measure]]) else "were",
    )
    return f"{count} of {among}{whose} {were} {measure} ({percent(line['rate'])}; {span})"


def _also(texts: list[str]) -> str:
    more = f"; and so on for {len(texts) - 2} more" if texts[2:] else ""
    return f"Also, {'; '.join(texts[:2])}{more}." if texts else ""


def _on_serving_alike(lines: pd.DataFrame, measure: Measure) -> str:
    """Compare the parts in how often they get an answer, and how often a wrong one."""
    if lines.index.get_level_values(0).nunique() < 2:
        return ""
    # What one row is worth, where rows are related or weighted.
    worth = lines["independent"].sum() / (lines[AMONG[measure]].sum() or 1) or 1
    compared, found = list(_comparisons(lines, measure)), []
    for subject, count, total in compared:
        p, _ = shift_between(worth * count, worth * (total - count), is_ordered=False)
        shares = (count / total)[worth * total >= _FEWEST_ROWS].sort_values()
        if p < rates.LEVEL / len(compared) and len(shares) > 1:
            low, high = (f"{percent(shares.iloc[n], 0)} for '{shares.index[n]}'" for n in (0, -1))
            found.append(f"the share of {subject} runs from {low} to {high}")
    column = lines.index.names[0]
    if found:
        return f"Rows are not served alike by '{column}': {'; '.join(found[:3])}."
    return (
        f"No difference by '{column}' shows in how often rows are decided or {measure}, "
        "though a small one may hide."
    )


def _comparisons(
    lines: pd.DataFrame, measure: Measure
) -> Iterator[tuple[str, pd.Series, pd.Series]]:
    """Yield what is compared, and each part's count and total."""
    parts = lines.groupby(level=0, sort=False)[["rows", "decided"]].sum()
    yield "rows decided", parts["decided"], parts["rows"]
    if lines.index.nlevels == 1:
        subject = "wrong decisions" if measure == "wrong" else "rows missed"
        yield subject, lines[measure], lines[AMONG[measure]]
        return
    for name, own in lines.droplevel(1).groupby(lines.index.get_level_values(1), sort=False):
        yield f"'{name}' missed", own["missed"], own["rows"]
