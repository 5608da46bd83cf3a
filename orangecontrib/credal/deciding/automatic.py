"""The rule that is used when the user gives none."""

from collections.abc import Mapping, Sequence

import numpy as np

from ..core.common.binomial import fewest_rows
from ..core.common.progress import no_progress
from ..data.words import as_percent, listed, percent, quoted
from .order import as_ranges
from .rules import MissLimit, Utility
from .rules.rule import Forecast, Rule

TITLE = "automatic rule"
AIM = "doubt close calls, or limit the misses in each class if that would neglect one"
#: Close calls will not do if they miss more than this share of a class.
_MOST_MISSED = 0.3
_LIMIT = MissLimit(0.1)


def automatic_rule(
    inner: Forecast, tested_share: float, order: Sequence[str]
) -> tuple[Rule, dict[str, float]]:
    """Choose by the inner folds' calibrated rows. The rule will be set on this share as many.

    Also return the share of each neglected class that close calls would miss.
    """
    sets = as_ranges(Utility().answers(inner, np.zeros(0), no_progress), inner.classes, order)
    is_missed, limit = ~sets[np.arange(len(sets)), inner.truth], _LIMIT.limit_of(None)
    missed, too_small = {}, []
    for c, name in enumerate(inner.classes):
        rows = inner.truth == c
        n_tested = tested_share * inner.n_independent(rows) if rows.any() else 0
        if n_tested < fewest_rows(limit, _LIMIT.confidence) - 1e-6:
            too_small.append(name)
        elif (share := np.average(is_missed[rows], weights=inner.weights[rows])) > _MOST_MISSED:
            missed[name] = float(share)
    if not missed:
        return Utility(), missed
    return MissLimit(dict.fromkeys(too_small, 1), others=limit) if too_small else _LIMIT, missed


def why_chosen(rule: Rule, would_miss: Mapping[str, float]) -> str:
    """Say why it is not the plain rule, and how to undo that."""
    if not would_miss or not isinstance(rule, MissLimit):
        return ""
    worst = sorted(would_miss, key=would_miss.__getitem__, reverse=True)
    missed = listed((f"{percent(would_miss[name], 0)} of '{name}'" for name in worst), 3)
    but = f" but {quoted(rule.named, 3)}, which had too few rows" if rule.named else ""
    return (
        f"Doubting only close calls would miss {missed}, so the rule misses at most "
        f"{as_percent(rule.limit_of(None))} of each class{but}. Choose an aim to change that."
    )
