"""Decision Rule's table of the true classes: how each one fares, and its own miss limit."""

from collections.abc import Mapping, Sequence

import pandas as pd
from AnyQt.QtCore import Signal
from AnyQt.QtGui import QColor

from ...data.typed import NumberEntry
from ...data.words import DASH, amount, percent
from ...deciding.assessment import Assessment
from . import painting
from .columns import ViewColumn, number_column, text_column
from .refusal import clear_refusal, show_refusal
from .table import TableView

_MOST_SHOWN_ROWS = 4
#: The miss limit, in percent, of a class that has none.
NO_LIMIT = 100
_LIMIT = NumberEntry(least=0, most=100, excludes_ends=True, is_percent=True)
_NO_LIMIT_TEXTS = ("no limit", "none", "100", "100%", "100 %")
_OUTCOMES = {
    "right": ("Right", "Decided, and for this class."),
    "undecided": ("Undecided", "Left open, with this class among the possible answers."),
    "missed": ("Missed", "The answer leaves this class out."),
}


class ClassTable(TableView):
    """Limits for classes that the data lacks are kept, since that data may come back."""

    #: The user changed a limit.
    changed = Signal()

    def __init__(self, limits: Mapping[str, float]) -> None:
        super().__init__(selectable=False)
        #: In percent, by class.
        self.limits = dict(limits)
        self._declared: Sequence[str] | None = None
        self._names: list[str] = []

    def set_classes(self, declared: Sequence[str] | None) -> None:
        self._declared = declared

    @property
    def used_limits(self) -> dict[str, float]:
        known = self.limits if self._declared is None else self._declared
        return {name: limit for name, limit in self.limits.items() if name in known}

    def guard_only(self, name: str | None) -> None:
        """Take the limits of all other classes away; or, for None, give each class one again."""
        self.limits = {c: limit for c, limit in self.limits.items() if limit != NO_LIMIT}
        if name is not None:
            self.limits |= {c: NO_LIMIT for c in self._declared or () if c != name}
        self.changed.emit()

    def show_classes(self, assessment: Assessment | None, usual_limit: float | None) -> None:
        """With a `usual_limit` the limits can be edited, also while there are no counts."""
        counts = None if assessment is None else assessment.by_class
        names = [] if counts is None else list(counts.index)
        if usual_limit is not None:
            names = list(self.limits if self._declared is None else self._declared)
        columns = [text_column("True class", names)]
        if usual_limit is not None:
            columns.append(self._limit_column(names, usual_limit))
        counts = pd.DataFrame(columns=["rows", *_OUTCOMES]) if counts is None else counts
        columns += _count_columns(counts.reindex(names), assessment.neglected if assessment else ())
        if names == self._names and len(columns) == len(self.columns):
            self.update_columns(columns)  # leaves an open editor alone
        else:
            self.set_columns(columns, len(names))
        self._names, line = names, self.verticalHeader().defaultSectionSize()
        self.setFixedHeight(line * (min(len(names), _MOST_SHOWN_ROWS) + 1) + 6)
        self.setVisible(bool(names))

    def _limit_column(self, names: list[str], usual: float) -> ViewColumn:
        def tint(row: int) -> QColor | None:
            return painting.faded(painting.AMBER, 0.35) if names[row] in self.limits else None

        def shown(row: int) -> str:
            limit = self.limits.get(names[row], usual)
            return "No limit" if limit == NO_LIMIT else f"{_LIMIT.text(limit)}%"

        return ViewColumn(
            "Miss at most",
            shown,
            help="Type a limit for this class, or 100 for none. Empty the cell to undo that.",
            is_number=True,
            background=tint,
            typed=lambda row, text: self._limit_typed(names[row], text, shown(row)),
        )

    def _limit_typed(self, name: str, text: str, before: str) -> None:
        try:
            is_none = text.strip().casefold() in _NO_LIMIT_TEXTS
            limit = NO_LIMIT if is_none else _LIMIT.read(text) if text.strip() else None
        except ValueError as error:
            show_refusal(self, f"{error} The limit of '{name}' is still {before}.")
            return
        clear_refusal(self)
        self.limits.pop(name, None)
        self.limits |= {} if limit is None else {name: limit}
        self.changed.emit()


def _count_columns(counts: pd.DataFrame, neglected: Sequence[str]) -> list[ViewColumn]:
    rows = counts["rows"].to_numpy(float)

    def column(outcome: str) -> ViewColumn:
        cases, (title, hint) = counts[outcome].to_numpy(float), _OUTCOMES[outcome]

        def text(row: int) -> str:
            if not rows[row] > 0:
                return DASH
            return f"{amount(cases[row])} ({percent(cases[row] / rows[row], 0)})"

        def tint(row: int) -> QColor | None:
            is_bad = outcome == "missed" and counts.index[row] in neglected
            return painting.faded(painting.RED, 0.35) if is_bad else None

        return ViewColumn(
            title, text, lambda: cases / rows, hint, width=110, is_number=True, background=tint
        )

    return [number_column("Tested rows", rows, amount), *map(column, _OUTCOMES)]
