"""The one place where a Table becomes the core's integer codes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from Orange.data import DiscreteVariable, Domain, Table, Variable
from scipy import sparse

from .columns import Columns
from .core import limits
from .core.arrays import MAR, NON_MAR, Bools, Floats, Ints, Progress, blocks
from .core.counts import Sample
from .discretization import discretized
from .missingness import Mark, mark_of
from .notices import counted, notify, quoted
from .recipes import comparable_domain, lineage

#: A column is taken for an identifier if it has this many values, most of them in a single row.
_IDENTIFIER_VALUES = 50


def target_problem(domain: Domain) -> str | None:
    """Say why this domain cannot be classified, if it cannot."""
    if len(domain.class_vars) > 1:
        return "The data has several targets. Keep one, with Select Columns."
    if domain.class_var is None:
        return "The data has no target. Choose a categorical one, with Select Columns."
    if not domain.class_var.is_discrete:
        return (
            f"The target '{domain.class_var.name}' is numeric, and must be categorical. "
            "Choose another with Select Columns, or cut it into classes with Discretize."
        )
    return None


def class_column(data: Table) -> Floats:
    return np.asarray(data.Y.toarray() if sparse.issparse(data.Y) else data.Y, float).ravel()


def row_weights(data: Table) -> Floats | None:
    if not data.has_weights():
        return None
    weights = np.asarray(data.W, dtype=float).ravel()
    if len(bad := np.flatnonzero(~(np.isfinite(weights) & (weights >= 0)))):
        raise ValueError(
            f"Row weights must be finite and not negative, but row {bad[0] + 1} has "
            f"{weights[bad[0]]}. Correct the weights, or remove such rows."
        )
    return weights


def labelled_rows(data: Table, purpose: str) -> Bools:
    """Return the rows that have a class, and say how many do not."""
    labelled = ~np.isnan(class_column(data))
    if not len(data):
        raise ValueError(f"The data for {purpose} has no rows. Check the filters before it.")
    if not labelled.any():
        raise ValueError(
            f"No row for {purpose} has a class: '{data.domain.class_var.name}' is empty. "
            "Use labelled data, or choose another target."
        )
    if not labelled.all():
        notify(f"Left out of {purpose} for having no class: {counted((~labelled).sum(), 'row')}.")
    return labelled


def training_rows(data: Table) -> Table:
    """Return the rows that count: those with a class and a weight above 0."""
    weights = row_weights(data)
    usable = labelled_rows(data, "training")
    if weights is not None:
        usable &= weights > 0
        if not usable.any():
            raise ValueError("Every row with a class has weight 0. Give some a positive weight.")
    return data if usable.all() else data[usable]


class Encoder:
    """Codes tables the way the training data was coded. `domain` is all categorical."""

    def __init__(self, original: Domain, domain: Domain, marks: Sequence[Mark]) -> None:
        self.original, self.domain = comparable_domain(original), comparable_domain(domain)
        #: The features that the core sees. One with fewer than two values says nothing.
        self.features = [v for v in self.domain.attributes if len(v.values) > 1]
        self.marks = list(marks)

    def encode(self, data: Table) -> Ints:
        """Code test rows. A gap is nonMAR if the training table or this table says so."""
        columns = Columns(data, self.original)
        codes = self.codes(columns)
        columns.report()
        non_mar = [
            mark.test or _is_marked_for_test(feature, columns)
            for feature, mark in zip(self.features, self.marks, strict=True)
        ]
        return mark_gaps(codes, non_mar)

    def encode_array(self, X: Floats) -> Ints:
        """Code an array whose columns are those of `domain`, as Orange's models take it."""
        X = X.toarray() if sparse.issparse(X) else np.asarray(X, dtype=float)  # type: ignore[attr-defined]
        if X.ndim != 2 or X.shape[1] != len(self.domain.attributes) or (X % 1 > 0).any():
            raise ValueError(
                "An array must hold value indices for the columns of model.domain, which are "
                "discretised. Pass a Table to have it converted."
            )
        return self.codes(Columns(Table.from_numpy(Domain(self.domain.attributes), X)))

    def codes(self, columns: Columns) -> Ints:
        """Return the codes with every gap as MAR."""
        X, n_features = columns.table.X, len(self.features)
        codes = np.zeros((len(columns.table), n_features), dtype=np.int32)
        indices = [columns.ready_index(feature) for feature in self.features]
        sizes = np.array([len(feature.values) for feature in self.features], dtype=np.int32)
        if any(index is not None for index in indices):
            # Whole rows at a time: reading a column of X at a time is several times slower.
            ready = np.array([index or 0 for index in indices])
            is_whole = np.array_equal(ready, np.arange(X.shape[1]))
            for block in blocks(len(codes), n_features):
                with np.errstate(invalid="ignore"):
                    codes[block] = np.fmax(X[block] if is_whole else X[block].take(ready, 1), MAR)
        for place, (feature, index) in enumerate(zip(self.features, indices, strict=True)):
            if index is None:
                codes[:, place] = np.fmax(columns.get(feature), MAR)
        self._check_range(codes, sizes)
        return codes

    def _check_range(self, codes: Ints, sizes: Ints) -> None:
        """A code past a feature's values would be read as a value of the next feature."""
        if codes.size and (codes.min() < MAR or (codes >= sizes).any()):
            bad = np.flatnonzero(((codes < MAR) | (codes >= sizes)).any(axis=0))
            raise ValueError(
                f"Some cells of {quoted(self.features[j].name for j in bad)} are not among the "
                "column's declared values. Categories must be coded 0, 1, 2 and so on."
            )


def _is_marked_for_test(feature: Variable, columns: Columns) -> bool:
    namesakes = (columns.namesake(step) for step in lineage(feature))
    return next((mark_of(own).test for own in namesakes if own is not None), False)


def mark_gaps(codes: Ints, non_mar: Sequence[bool]) -> Ints:
    """Recode the gaps of the nonMAR features, in place."""
    if any(non_mar):
        codes[(codes == MAR) & np.array(non_mar)] = NON_MAR
    return codes


class Training(NamedTuple):
    encoder: Encoder
    sample: Sample
    #: The index in the class variable of each of the sample's classes.
    classes: Ints


def encode_training(
    data: Table, original: Domain, keep_empty_classes: bool, progress: Progress
) -> Training:
    """Discretise and code `data`, which the preprocessors made from a table of `original`."""
    targets, weights = class_column(data).astype(np.intp), row_weights(data)
    seen = np.bincount(targets, minlength=len(data.domain.class_var.values)) > 0
    classes = np.flatnonzero(seen | keep_empty_classes)
    limits.check_size(len(classes), len(data.domain.attributes))
    targets = np.searchsorted(classes, targets) if len(classes) < len(seen) else targets

    columns, features = Columns(data), []
    for done, variable in enumerate(data.domain.attributes):
        progress(done / len(data.domain.attributes))
        is_numeric = variable.is_continuous
        features.append(
            discretized(variable, columns.get(variable), targets, weights)
            if is_numeric
            else variable
        )
    marks = [mark_of(feature) for feature in features if len(feature.values) > 1]
    encoder = Encoder(original, Domain(features, data.domain.class_var), marks)
    codes = mark_gaps(encoder.codes(columns), [mark.training for mark in marks])
    _note_identifiers(encoder.features, codes)
    _note_lost_marks(original, features)
    sizes = np.array([len(feature.values) for feature in encoder.features], dtype=np.int64)
    return Training(encoder, Sample(codes, targets, weights, sizes, len(classes)), classes)


def _note_identifiers(features: list[DiscreteVariable], codes: Ints) -> None:
    names = []
    for feature, column in zip(features, codes.T, strict=True):
        if len(feature.values) >= _IDENTIFIER_VALUES:
            uses = np.bincount(column[column >= 0])
            if (
                len(feature.values) > limits.MAX_LINKED_VALUES
                or (uses == 1).sum() > len(column) / 2
            ):
                names.append(feature.name)
    if names:
        notify(
            f"So many values that they look like identifiers: {quoted(names)}. Such columns leave "
            "rows undecided; make them metas with Select Columns."
        )


def _note_lost_marks(original: Domain, features: list[Variable]) -> None:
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
