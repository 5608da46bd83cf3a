"""The columns of Credal Predictions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import compress

import numpy as np
from AnyQt.QtCore import QRectF, Qt
from AnyQt.QtGui import QColor, QFontMetrics, QPainter
from Orange.data import Table, Variable

from ...base.reading import Reading
from ...core.common.arrays import Bools, Floats, distinct_rows
from ...data.cells import Cells
from ...data.identifiers import naming_columns
from ...data.words import counted, in_order, is_range, number, percent, quoted, set_text
from ...monitoring.batch import BatchCheck, shift_notice, what_shifted
from ...prediction import SetPrediction
from ..views import painting
from ..views.columns import ViewColumn, number_column, text_column
from ..views.text import clipped

_MARKS = {"✗": "The true class is not in this set.", "≈": "This set may hold an extra class."}
RANGE_HELP = "A range shows what the caution and the blanks allow. It is no confidence interval."
INTERVAL_HELP = (
    "A range is the 95% interval for the row's true probability, and an estimate. "
    "A row is decided on a narrower range, which the model's α sets."
)
_MARK_WIDTH = 16
_MOST_LISTED = 12
_MOST_LEADING = 3


@dataclass(frozen=True, eq=False)
class ModelAnswers:
    name: str
    reading: Reading
    sets: SetPrediction
    shown_bounds: tuple[Floats, Floats]
    #: 1 where the set holds the true class, 0 where it does not, NaN where that is unknown.
    right: Floats
    #: How many of the rows the model was trained on.
    n_trained_on: int = 0
    #: Whether `shown_bounds` are the model's 95% interval.
    has_interval: bool = False
    #: None if there are no rows.
    batch: BatchCheck | None = None

    def rows(self, kind: str) -> Bools:
        if kind == "wrong":
            return np.asarray(self.right == 0)
        if kind == "unfamiliar":
            return self.reading.unfamiliar.rows
        return self.sets.determinate if kind == "decided" else ~self.sets.determinate

    def summary(self) -> str:
        decided = self.sets.determinate
        parts = [f"{decided.sum():,} of {len(decided):,} decided"]
        known = self.right[decided & ~np.isnan(self.right)]
        if len(known):
            among = "those" if len(known) == decided.sum() else f"the {len(known):,} with a class"
            parts.append(f"{percent(known.mean(), 0)} of {among} right")
        if n_flagged := self.sets.approximate.sum():
            parts.append(f"{counted(n_flagged, 'set')} may hold an extra class (≈)")
        if n_unfamiliar := self.rows("unfamiliar").sum():
            parts.append(f"{n_unfamiliar:,} unfamiliar (!)")
        return "; ".join(parts)

    def remarks(self) -> list[str]:
        """Return what the summary's figures should be read with, as sentences."""
        remarks = []
        if self.n_trained_on:
            n, is_all = self.n_trained_on, self.n_trained_on == len(self.sets)
            which = "These are" if is_all else f"{n:,} of these {'is' if n == 1 else 'are'} among"
            remarks.append(f"{which} its training rows: expect worse on new ones.")
        assessment, batch = str(getattr(self.sets.model, "assessment", "")), self.batch
        if batch and what_shifted(batch):
            what = "Its own assessment does not apply" if assessment else "Expect worse answers"
            remarks.append(f"{what}: {what_shifted(batch)} shifted since training.")
        elif assessment:
            remarks.append(f"Its own assessment: {assessment}")
            remarks += [batch.headline] if batch and not batch.checked else []
        if batch and (unused := [x for x in batch.shifted if x not in batch.shifted_inputs]):
            remarks.append(f"Shifted, but not used by the model: {quoted(unused)}.")
        return remarks

    def warnings(self) -> list[str]:
        """Return how the rows differ from the training data."""
        shifted = shift_notice(self.batch) if self.batch else ""
        return list(filter(None, [shifted, self.reading.unfamiliar_notice()]))


def all_columns(
    data: Table, answers: Sequence[ModelAnswers], metrics: QFontMetrics, show_bounds: bool
) -> tuple[list[ViewColumn], int]:
    """Return the names of rows, the answers, the truth and the rest; and where the rest starts."""
    domain = data.domain
    # A reading has the target's namesake as its target, whatever role the data gave it.
    targets = [v.name for own in answers for v in own.reading.table.domain.class_vars]
    truths = list(dict.fromkeys([*domain.class_vars, *(domain[name] for name in targets)]))
    others = [v for v in domain.metas + domain.attributes if v not in truths]
    leading = [v for v in naming_columns(data) if v not in truths][:_MOST_LEADING]
    columns = data_columns(data, leading)
    for own in answers:
        columns += model_columns(own, metrics, show_bounds)
    for column in data_columns(data, truths):
        columns.append(
            replace(column, title=f"{column.title}\n(true)", short=f"{column.short}\n(true)")
        )
    return columns + data_columns(data, [v for v in others if v not in leading]), len(columns)


def model_columns(
    answers: ModelAnswers, metrics: QFontMetrics, show_bounds: bool
) -> list[ViewColumn]:
    sets, colours = answers.sets, painting.class_colours(answers.sets.class_var)
    columns = [_set_column(answers, colours, metrics)]
    if show_bounds:
        columns.append(_bounds_column(answers, *answers.shown_bounds, colours))
    if sets.robustness is not None:
        hint = getattr(sets.model, "robustness_help", "How firm the answer is.")
        title = f"{answers.name}\nrobustness"
        columns.append(number_column(title, sets.robustness, number, help=hint))
    if sets.reasons is not None:
        leader = getattr(getattr(sets.model, "rule", None), "LEADER", "best guess")
        columns += [
            text_column(f"{answers.name}\n{title}", sets.reasons[key].tolist(), help=hint)
            for key, title, hint in (
                ("best_guess", leader, "The class of the set that comes first."),
                ("cause", "cause", "Why the row is undecided, in a word or two."),
                ("measure_next", "measure next", "The gap that is most worth filling."),
                ("sentence", "reason", "Point at a cell for the whole sentence."),
                ("factors_for", "factors for", f"The values that speak most for the {leader}."),
                ("factors_against", "factors against", "Those that speak for the runner-up."),
            )
        ]
    return [replace(column, short=column.short or _heading(column.title)) for column in columns]


def narrowest_range(reading: Reading) -> float:
    """A range that is narrow whatever the evidence would pass for a confidence interval."""
    return getattr(reading.innermost.model, "NARROWEST_RANGE", 0)


def shown_bounds(reading: Reading, sets: SetPrediction) -> tuple[Floats, Floats]:
    assert sets.bounds is not None
    lower, upper = sets.bounds
    if not (is_narrow := upper - lower < narrowest_range(reading)).any():
        return lower, upper
    precise = reading.for_user(reading.guesses.probabilities)
    return np.where(is_narrow, precise, lower), np.where(is_narrow, precise, upper)


def _heading(title: str) -> str:
    return "\n".join(clipped(line, 34) for line in title.split("\n"))


def _set_column(answers: ModelAnswers, colours: list[QColor], metrics: QFontMetrics) -> ViewColumn:
    sets, names = answers.sets, answers.sets.class_var.values

    def labels(row: int) -> tuple[str, ...]:
        return in_order(compress(names, sets.mask[row]), sets.order)

    def marks(row: int) -> str:
        is_shown = {"✗": answers.right[row] == 0, "≈": sets.approximate[row]}
        is_shown["!"] = answers.reading.unfamiliar.rows[row]
        return "".join(sign for sign in is_shown if is_shown[sign])

    def text(row: int) -> str:
        return f"{set_text(labels(row), order=sets.order)} {marks(row)}".rstrip()

    def tip(row: int) -> str:
        meanings = _MARKS | {"!": f"Unfamiliar: {answers.reading.unfamiliar.text(row)}."}
        return "\n".join([text(row), *(f"{sign} {meanings[sign]}" for sign in marks(row))])

    def paint(painter: QPainter, rect: QRectF, row: int) -> None:
        painter.drawText(rect, Qt.AlignVCenter, marks(row))
        kept = np.flatnonzero(sets.mask[row])
        if has_range := is_range(classes := labels(row), sets.order):
            kept = np.array([names.index(classes[0]), names.index(classes[-1])])
        elif sets.bounds is not None and len(kept) > 2:
            # If some must be cut off, let it be the least probable.
            chances = sets.bounds[0][row] + sets.bounds[1][row]
            kept = kept[np.argsort(-chances[kept], kind="stable")]
        chips = [(names[c], colours[c]) for c in kept]
        room = rect.adjusted(_MARK_WIDTH * max(len(marks(row)), 1), 0, 0, 0)
        painting.draw_chips(painter, room, chips, between="to" if has_range else "")

    def keys() -> Floats:
        first, which = distinct_rows(np.packbits(~sets.mask, axis=1))
        return np.asarray(sets.sizes * len(first) + which, dtype=float)

    chip_widths = sorted((metrics.horizontalAdvance(name) + 15 for name in names), reverse=True)
    n_marks = 1 + bool(answers.reading.unfamiliar.rows.any())
    width = _MARK_WIDTH * n_marks + 10 + sum(chip_widths[: sets.sizes.max(initial=1)])
    width += metrics.horizontalAdvance(" to ") if sets.order else 0
    return ViewColumn(
        f"{answers.name}\nanswer",
        text,
        keys,
        "The classes that the data cannot rule out. With one class, the row is decided.",
        tip,
        paint,
        min(width, 400),
        background=lambda row: (
            painting.faded(painting.RED, 0.25) if answers.right[row] == 0 else None
        ),
    )


def _bounds_column(
    answers: ModelAnswers, lower: Floats, upper: Floats, colours: list[QColor]
) -> ViewColumn:
    names = answers.sets.class_var.values

    def ranges(row: int) -> list[str]:
        shown = np.sort(np.argsort(-upper[row], kind="stable")[:_MOST_LISTED])
        return [
            f"{names[c]}: {painting.probability_range(lower[row, c], upper[row, c])}" for c in shown
        ]

    has_numbers = len(names) <= painting.MOST_WIDE_BARS
    key = "  |  ".join(clipped(name, 11) for name in names) if has_numbers else "by class"
    what = "95% interval" if answers.has_interval else "probability"
    return ViewColumn(
        f"{answers.name} {what}",
        lambda row: "; ".join(ranges(row)),
        lambda: lower.max(axis=1),
        "Each class's probability: solid up to its lowest value, pale up to its highest. "
        f"{INTERVAL_HELP if answers.has_interval else RANGE_HELP} "
        "Sorts by the leading class's lowest.",
        lambda row: "\n".join(ranges(row)),
        lambda painter, rect, row: painting.draw_probabilities(
            painter, rect, lower[row], upper[row], colours
        ),
        painting.bars_width(len(names)),
        short=f"{clipped(answers.name, 24)} {what}\n{key}",
    )


def data_columns(data: Table, variables: Sequence[Variable]) -> list[ViewColumn]:
    source = Cells(data)

    def column(variable: Variable) -> ViewColumn:
        values = cache(lambda: source.raw(variable))  # a wide table shows only a few columns

        def text(row: int) -> str:
            return str(values()[row] if variable.is_string else variable.str_val(values()[row]))

        return ViewColumn(
            variable.name,
            text,
            None if variable.is_string else values,
            short=_heading(variable.name),
            is_number=variable.is_continuous,
        )

    return [column(variable) for variable in variables]
