"""Says whether the parts of an audit's rows are served alike."""

from collections.abc import Iterator

import pandas as pd

from ..core.monitoring import rates
from ..core.monitoring.shift import shift_between
from ..data.words import percent
from ..deciding.rules.rule import Measure
from .promise import AMONG

#: A part with fewer independent rows is not held up as the best or the worst served.
_FEWEST_ROWS = 5


def on_serving_alike(lines: pd.DataFrame, measure: Measure) -> str:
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
