"""Turns a training table into the core's sample, and says what in it is suspect."""

from collections.abc import Callable, Sequence

import numpy as np
from Orange.data import DiscreteVariable, Domain, Table, Variable
from scipy.special import chdtrc

from ..core.common import limits
from ..core.common.arrays import Floats, Ints, features_with_gaps
from ..core.common.progress import Progress, nth_part
from ..core.common.repeats import are_counts
from ..core.counting.codes import column_of
from ..core.counting.counts import Sample
from ..core.structure.mutual_information import gain_of_counts
from .cells import Cells
from .cuts import fitted_intervals
from .encoding import Encoder
from .marks import mark_of
from .notices import notify
from .recipes import lineage
from .spelled_numbers import note_spelled_numbers, obstacle_in
from .targets import class_column, row_weights, weights_or_ones
from .words import quoted

#: A column is taken for an identifier if it has this many values, most of them in a single row.
_IDENTIFIER_VALUES = 50
#: Gaps are telling if they move this share of the rows to other classes, at this level of a test.
_TELLING_SHIFT, _TELLING_LEVEL = 0.3, 0.001
#: Whole row weights with a mean beyond this get a warning.
_ODD_WEIGHT = 5
#: Takes a column, the classes, the weights and a callback, and returns where to cut the column.
#: One entry may stand for several rows, as the zeros of a sparse column do.
Cutter = Callable[[Floats, Ints, Floats | None, Progress], list[float]]


def encode_training(
    data: Table,
    original: Domain,
    cuts: Cutter,
    keep_empty_classes: bool,
    progress: Progress,
) -> tuple[Encoder, Sample, Ints]:
    """Discretise and code `data`, which the preprocessors made from a table of `original`.

    Also return the index in the class variable of each of the sample's classes.
    """
    targets, weights = class_column(data).astype(np.intp), row_weights(data)
    seen = np.bincount(targets, minlength=len(data.domain.class_var.values)) > 0
    classes = np.flatnonzero(seen | keep_empty_classes)
    limits.check_size(len(classes), len(data.domain.attributes))
    targets = np.searchsorted(classes, targets) if len(classes) < len(seen) else targets

    columns = _NumericColumns(data, targets, weights)
    features, cut = list(data.domain.attributes), set()
    for done, variable in enumerate(data.domain.attributes):
        report = nth_part(progress, done, len(features))
        report(0)
        if variable.is_continuous:
            column = columns.to_cut(variable)
            features[done] = fitted_intervals(variable, cuts(*column, report), values=column[0])
            cut.add(variable.name)
    marks = [mark_of(feature) for feature in features if len(feature.values) > 1]
    encoder = Encoder(original, Domain(features, data.domain.class_var), marks)
    codes = encoder.encode_training(data)
    places = {feature.name: place for place, feature in enumerate(encoder.features)}
    note_identifiers(encoder.features, lambda feature: column_of(codes, places[feature.name]))
    note_spelled_numbers(data)
    note_lost_marks(original, features)
    _note_telling_gaps(data, targets, len(classes))
    sizes = np.array([len(feature.values) for feature in encoder.features], dtype=np.int64)
    numeric = np.array([feature.name in cut for feature in encoder.features], dtype=bool)
    return encoder, Sample(codes, targets, weights, sizes, len(classes), numeric), classes


class _NumericColumns:
    """Gives a column as a `Cutter` takes it, in time that follows its stored cells."""

    def __init__(self, data: Table, classes: Ints, weights: Floats | None) -> None:
        self._cells, self._classes, self._weights = Cells(data), classes, weights
        self._class_rows, self._class_weights = np.bincount(classes), np.bincount(classes, weights)

    def to_cut(self, variable: Variable) -> tuple[Floats, Ints, Floats | None]:
        """Weights only say which rows matter more, so they are scaled to a mean of 1."""
        stored, classes, weights = self._cells.stored(variable), self._classes, self._weights
        if stored is None:
            values = np.ascontiguousarray(self._cells.numbers(variable))
        else:
            values, classes, weights = self._with_zeros(*stored)
        if weights is not None and (is_known := ~np.isnan(values)).any():
            weights = weights * ((len(self._classes) - (~is_known).sum()) / weights[is_known].sum())
        return values, classes, weights

    def _with_zeros(self, rows: Ints, values: Floats) -> tuple[Floats, Ints, Floats]:
        """Add one entry for all the zeros of each class."""
        classes, n_classes = self._classes[rows], len(self._class_rows)
        weights = np.ones(len(rows)) if self._weights is None else self._weights[rows]
        zeros = np.flatnonzero(np.bincount(classes, None, n_classes) < self._class_rows)
        rest = (self._class_weights - np.bincount(classes, weights, n_classes))[zeros]
        return (
            np.append(values, np.zeros(len(zeros))),
            np.append(classes, zeros),
            np.append(weights, rest),
        )


def note_identifiers(
    features: Sequence[DiscreteVariable],
    codes_of: Callable[[DiscreteVariable], np.ndarray],
    effect: str = "leave rows undecided",
) -> None:
    names = []
    for feature in features:
        if len(feature.values) >= _IDENTIFIER_VALUES and not obstacle_in(feature.values):
            column = codes_of(feature)
            n_single = (np.bincount(column[column >= 0].astype(int)) == 1).sum()
            if len(feature.values) > limits.MAX_LINKED_VALUES or n_single > len(column) / 2:
                names.append(feature.name)
    if names:
        notify(
            f"So many values that they look like identifiers: {quoted(names)}. Such columns "
            f"{effect}; make them metas with Select Columns."
        )


def note_heavy_counts(learner: str, weights: Floats) -> None:
    if are_counts(weights) and weights.mean() > _ODD_WEIGHT:
        notify(
            f"{learner} takes whole row weights as numbers of rows, and their mean is "
            f"{weights.mean():.3g}. Unless they are counts, scale them to a mean of 1, or the "
            "model may be far too sure."
        )


def note_lost_marks(original: Domain, features: Sequence[Variable]) -> None:
    """A recipe from several columns, such as PCA, has no one source to inherit a mark from."""
    known = {variable.name for variable in original.attributes}
    traced = [{step.name for step in lineage(feature)} & known for feature in features]
    if not all(traced):
        kept = set().union(*traced)
        if lost := [v.name for v in original.attributes if any(mark_of(v)) and v.name not in kept]:
            notify(
                f"The preprocessor mixes columns, so the nonMAR marks of {quoted(lost)} have no "
                "effect. Remove it to use them."
            )


def _note_telling_gaps(data: Table, classes: Ints, n_classes: int) -> None:
    """Counts leave a MAR gap out, so what it says about the class is lost."""
    cells, weights, names = Cells(data), weights_or_ones(data), []
    every = np.array([np.bincount(classes, own, n_classes) for own in (None, weights)])
    tried = [data.domain.attributes[j] for j in np.flatnonzero(features_with_gaps(data.X))]
    for feature in tried:
        rows, values = cells.stored(feature) or (np.arange(len(data)), cells.numbers(feature))
        if len(rows := rows[np.isnan(values)]) == len(data) or any(mark_of(feature)):
            continue
        gaps = np.array([np.bincount(classes[rows], x, n_classes) for x in (None, weights[rows])])
        counts, weighed = np.stack([gaps, every - gaps], axis=1)
        shares = weighed / weighed.sum(axis=1, keepdims=True)
        # The G-test of independence between the class and having a gap.
        chance = chdtrc(max(n_classes - 1, 1), 2 * gain_of_counts(counts[None]))
        is_large = np.abs(shares[0] - shares[1]).sum() / 2 >= _TELLING_SHIFT
        if is_large and chance < _TELLING_LEVEL / len(tried):
            names.append(feature.name)
    if names:
        notify(
            f"A gap in {quoted(names)} says much about the class, but gaps are ignored here, so "
            "such rows may be decided wrongly. To use the gaps, add an Impute widget set to "
            "'As a distinct value' (in a script, impute.AsValue). If new rows will have their gaps "
            "for other reasons, mark the features in Missingness."
        )
