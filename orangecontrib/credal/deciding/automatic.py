"""The rule that is used when the user gives none."""

from typing import NamedTuple

import numpy as np

from ..core.common.binomial import fewest_rows
from ..core.common.progress import no_progress
from ..data.words import as_percent, listed, percent, quoted
from .rules import MissLimit, Utility
from .rules.rule import Forecast, Rule

TITLE = "automatic rule"
AIM = "doubt close calls, or limit the misses in each class if that would neglect one"
#: Close calls will not do if they miss more than this share of a class.
_MOST_MISSED = 0.3
_LIMIT = MissLimit(0.1)


class Choice(NamedTuple):
    rule: Rule
    #: Says why it is not the plain rule, and how to undo that.
    reason: str = ""


def automatic_rule(inner: Forecast, tested_share: float) -> Choice:
    """Choose by the inner folds' calibrated rows. The rule will be set on this share as many."""
    sets = Utility().answers(inner, np.zeros(0), no_progress)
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
        return Choice(Utility())
    worst = sorted(missed, key=missed.__getitem__, reverse=True)
    but = f" but {quoted(too_small, 3)}, which had too few rows" if too_small else ""
    return Choice(
        MissLimit(dict.fromkeys(too_small, 1), others=limit) if too_small else _LIMIT,
        f"Doubting only close calls would miss "
        f"{listed((f'{percent(missed[x], 0)} of {quoted([x])}' for x in worst), 3)}, so the rule "
        f"misses at most {as_percent(limit)} of each class{but}. Choose an aim to change that.",
    )
