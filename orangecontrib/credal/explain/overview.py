"""Why a table's rows are undecided, in groups, each with what would help."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from Orange.base import Model

from ..base.explanation import MORE_CASES
from ..base.model import read
from ..base.reading import Reading
from ..core.common.arrays import Ints
from ..core.common.progress import Progress, no_progress, part_of
from ..data.tables import NewRows
from ..data.words import counted, quoted
from ..prediction import prediction_of

_REMEDIES = {
    "few cases": f"{MORE_CASES}, or lower the caution.",
    "balanced": "Add a feature that tells these classes apart. More rows will do little.",
    "row gaps": "Measure the values that these rows lack.",
    "training gaps": "Recover the training gaps, or clear their nonMAR marks if they are random.",
    "rule": "Relax the decision rule, or give it a better model.",
    "unfamiliar": "Check these rows' values and units, or train on rows like them.",
}
_FEATURE_REMEDIES = {
    "unfamiliar": "Check its values and units in these rows.",
    "few cases": "Add training rows with its rare values, merge those values, or leave it out.",
    "row gaps": "Measure it in these rows.",
    "training gaps": "Recover its training gaps, or clear its nonMAR mark if they are random.",
}
#: The sentence blames one class if it is the only rival in this share of the undecided rows.
_TO_BLAME = 0.2


@dataclass(frozen=True, eq=False)
class Overview:
    """Each frame has the largest group first, with its `rows`, `share` of the undecided, and
    `remedy`. A row has one cause, but may count under several classes and features.
    """

    n_rows: int
    n_undecided: int
    by_cause: pd.DataFrame
    #: The classes that stay in a set beside its best guess. In `only_rival` rows no other does.
    by_class: pd.DataFrame
    #: The features that a reason names, or that are worth measuring next.
    by_feature: pd.DataFrame
    sentence: str
    _members: dict[tuple[str, str], Ints] = field(repr=False)

    def rows(self, by: str, name: str) -> Ints:
        """Return the row numbers of one group, like `rows("cause", "balanced")`.

        `by` is "cause", "class" or "feature", and `name` is a line of that grouping.
        """
        if by not in ("cause", "class", "feature"):
            raise ValueError(f"by must be 'cause', 'class' or 'feature', not {by!r}.")
        if (by, name) not in self._members:
            known = quoted(own for kind, own in self._members if kind == by) or "none"
            raise ValueError(f"No undecided row has the {by} '{name}'. They have {known}.")
        return self._members[by, name].copy()

    def __str__(self) -> str:
        return self.sentence


def why_undecided(model: Model, data: NewRows, callback: Progress = no_progress) -> Overview:
    """Group the rows of `data` that any `model` leaves undecided by cause, class and feature.

    `callback` is told the share of the work done, and cancels it by raising.

    >>> from Orange.data import Table
    >>> from orangecontrib.credal import NCCLearner
    >>> zoo = Table("zoo")
    >>> why_undecided(NCCLearner()(zoo[::2]), zoo[1::2]).by_cause["rows"].to_dict()
    {'few cases': 15}
    """
    return overview_of(read(model, data), callback)


def overview_of(reading: Reading, progress: Progress) -> Overview:
    sets = prediction_of(reading, progress=part_of(progress, 0, 0.1))
    rows, names = np.flatnonzero(~sets.determinate), sets.class_var.values
    reasons = reading.take(rows).checked_reasons(part_of(progress, 0.1, 1)) if len(rows) else []
    # By kind and name of a group: its rows, each with the cause that puts it there.
    groups: dict[str, dict[str, dict[int, str]]] = defaultdict(lambda: defaultdict(dict))
    for row, reason in zip(rows.tolist(), reasons, strict=True):
        groups["cause"][reason.cause][row] = reason.cause
        for c in np.flatnonzero(sets.mask[row]).tolist():
            if names[c] != reason.best_guess:
                groups["class"][names[c]][row] = reason.cause
        if reason.measure_next:
            groups["feature"][reason.measure_next][row] = "row gaps"
        for name in reason.cause_features:
            groups["feature"][name][row] = reason.cause
    members = {(by, name): np.array(list(own)) for by in groups for name, own in groups[by].items()}
    faults, feature_faults = reading.innermost.training_faults()
    remedies = _REMEDIES | reading.remedies()
    by_cause = _frame("cause", groups["cause"], len(rows), remedies, {})
    by_class = _frame("class", groups["class"], len(rows), remedies, faults)
    alone = [int((sets.sizes[members["class", name]] == 2).sum()) for name in by_class.index]
    by_class.insert(2, "only_rival", np.array(alone, dtype=int))
    remedies |= _FEATURE_REMEDIES
    by_feature = _frame("feature", groups["feature"], len(rows), remedies, feature_faults)
    sentence = _sentence(len(sets), by_cause, by_class, faults)
    return Overview(len(sets), len(rows), by_cause, by_class, by_feature, sentence, members)


def _frame(
    by: str,
    groups: dict[str, dict[int, str]],
    n_undecided: int,
    remedies: dict[str, str],
    if_few_cases: dict[str, str],
) -> pd.DataFrame:
    """A group's remedy is that of its commonest cause."""

    def remedy(name: str) -> str:
        ((cause, _),) = Counter(groups[name].values()).most_common(1)
        own = if_few_cases.get(name) if cause == "few cases" else None
        return own or remedies.get(cause, "")

    names = sorted(groups, key=lambda name: -len(groups[name]))
    sizes = np.array([len(groups[name]) for name in names], dtype=int)
    columns = {"rows": sizes, "share": sizes / n_undecided, "remedy": list(map(remedy, names))}
    return pd.DataFrame(columns, pd.Index(names, name=by))


def _sentence(
    n_rows: int, by_cause: pd.DataFrame, by_class: pd.DataFrame, faults: dict[str, str]
) -> str:
    if not (n_open := by_cause["rows"].sum()):
        return "No row is undecided."
    text = f"{n_open:,} of {counted(n_rows, 'row')} {'is' if n_open == 1 else 'are'} undecided."
    name, top = by_class.index[0], by_class.iloc[0]
    if top["only_rival"] >= _TO_BLAME * n_open and top["remedy"] == faults.get(name):
        return (
            f"{text} '{name}' cannot be ruled out in {top['rows']:,} of them, and is the only "
            f"rival in {top['only_rival']:,}. {top['remedy']}"
        )
    cause, top = by_cause.index[0], by_cause.iloc[0]
    return f"{text} The commonest cause is '{cause}', in {top['rows']:,}. {top['remedy']}"
