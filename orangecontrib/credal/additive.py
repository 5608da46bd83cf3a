"""The Credal Additive Model's learner and model. Saved files name this module."""

from collections.abc import Iterable, Mapping, Sequence
from copy import copy, deepcopy
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from Orange.data import Domain, Instance, Table
from scipy import sparse

from .base.additive import NamedLines
from .base.declarations import LEAST_ODDS, LIKELIHOOD_CUT
from .base.jobs import one_blas_thread
from .base.learner import SetLearner
from .base.model import check_format, matched_table
from .base.parameters import changed_params
from .base.points import EvidencePoints, chosen_pair
from .base.reading import SHOWN_LEVEL
from .base.wishes import WISHES, wished_forms
from .core.additive import lines
from .core.additive.bases import Form
from .core.additive.classifier import AdditiveClassifier, Rows, features_with_gaps
from .core.additive.fitting import Wishes, fit
from .core.additive.sample import Sample
from .core.common import limits
from .core.common.arrays import Floats, Ints
from .core.common.progress import Progress, never_falling, no_progress, part_of
from .data.cells import Cells
from .data.columns import as_matrix, check_codes, read_rows, value_counts
from .data.marks import Mark, mark_of
from .data.notices import notify
from .data.recipes import comparable_domain
from .data.tables import as_table
from .data.targets import class_column, weights_or_ones
from .data.training import note_heavy_counts, note_identifiers, note_lost_marks
from .data.words import listed, quoted
from .explain.additive_reading import AdditiveReading
from .explain.reasons import ExplainingModel
from .prediction import interval_of

_FORMAT = 1
#: A warning tells if weights leave fewer rows' worth than this, of more than its square.
_FEW_ROWS = 10


class AdditiveModel(ExplainingModel):
    """A table of points: a curve per number, a line per category, and a few small grids for pairs.

    Calling it gives the most likely model's answers, so that Orange's own widgets work.
    """

    PARAMETERS = (LIKELIHOOD_CUT, LEAST_ODDS, *WISHES)
    caution_parameter = "alpha"

    def __init__(
        self,
        original: Domain,
        domain: Domain,
        columns: Sequence[int],
        marks: Sequence[Mark],
        classes: Ints,
        fitted: Sequence[lines.Line],
        params: dict[str, Any],
    ) -> None:
        """The lines know a feature by its place in `columns`, which index `domain.attributes`."""
        super().__init__(comparable_domain(domain), comparable_domain(original))
        self.name, self.params, self._checked_params = (
            AdditiveLearner.name,
            params,
            deepcopy(params),
        )
        self.original_data, self.used_vals = None, [classes]
        self._columns, self._marks = list(columns), list(marks)
        features, class_var = [self.domain.attributes[j] for j in columns], self.domain.class_var
        names, caution = [class_var.values[c] for c in classes], (params["alpha"], params["odds"])
        self._built = NamedLines(AdditiveClassifier(fitted), features, class_var, names, *caution)

    def __repr__(self) -> str:
        return f"<AdditiveModel '{self.name}' {self.params}>"

    @property
    def _named(self) -> NamedLines:
        """A script may change `params` between two calls."""
        if self.params != self._checked_params:
            params = changed_params(self.PARAMETERS, self.params, self._checked_params, self.name)
            self._built = replace(self._built, alpha=params["alpha"], odds=params["odds"])
            self._checked_params = params
        return self._built

    @property
    def empty_classes(self) -> tuple[str, ...]:
        """The declared classes that were left out for having no training rows."""
        return tuple(c for c in self.domain.class_var.values if c not in self._built.classes)

    @property
    def unused_features(self) -> tuple[str, ...]:
        """The features that give no points. A table to predict need not have them."""
        used = set(self._columns)
        return tuple(v.name for j, v in enumerate(self.domain.attributes) if j not in used)

    @property
    def pairs(self) -> tuple[tuple[str, str], ...]:
        """The pairs of features that have points for what they say together."""
        features = self._built.features
        paired = (line.features for line in self._built.classifier.lines if len(line.axes) == 2)
        return tuple((features[i].name, features[j].name) for i, j in paired)

    def _read(self, table: Table) -> AdditiveReading:
        named = self._named
        rows = read_rows(table, self.original_domain, named.features, self._marks)
        return AdditiveReading(self, table, named, rows)

    def predict(self, X: Floats) -> Floats:
        X = sparse.csr_array(X) if sparse.issparse(X) else np.asarray(X, dtype=float)
        try:
            if X.ndim != 2 or X.shape[1] != len(self.domain.attributes):
                raise ValueError(f"Its shape is {X.shape}.")
            check_codes(X, self.domain.attributes)
        except ValueError as error:
            raise ValueError(
                "An array must hold the columns of model.domain, with value indices for "
                "categories. Pass a Table to have it converted."
            ) from error
        return self._named.probabilities(Rows(X[:, self._columns], np.zeros(0, dtype=bool)))

    def data_to_model_domain(self, data: Table, progress_callback: Progress = no_progress) -> Table:
        return matched_table(self, data, progress_callback)

    def probability_interval(
        self, data: Table | Instance, level: float = SHOWN_LEVEL, callback: Progress = no_progress
    ) -> tuple[Floats, Floats]:
        """Return lower and upper probabilities, with columns as in `predict_set`.

        The interval is an estimate, made to hold a row's true probability with the chance `level`.
        It is wider than `probability_bounds`, and a nonMAR gap widens it further. `data` and
        `callback` are as in `predict_set`.

        >>> heart = Table("heart_disease")
        >>> lower, upper = AdditiveLearner()(heart).probability_interval(heart[1])
        >>> bool(0.9 < lower[0, 1] < upper[0, 1] < 1)
        True
        """
        return interval_of(self._read(as_table(data)).warned(), level, callback)

    def robustness(self, data: Table | Instance, callback: Progress = no_progress) -> Floats:
        """Return how firm each answer is. A row is decided above `robustness_threshold`.

        `data` and `callback` are as in `predict_set`.
        """
        return self._read(as_table(data)).robustness(callback)

    @property
    def robustness_threshold(self) -> float:
        return float(np.log(1 / self._named.alpha))

    @property
    def robustness_help(self) -> str:
        return (
            "How much less likely, in logs, the best model that disagrees is; 0 for a close call. "
            f"A row is decided above {self.robustness_threshold:.3g}."
        )

    def points(self, pair: tuple[str, str] | None = None) -> EvidencePoints:
        """Return every line's points for a `pair` of class and rival; by default the two largest.

        A number has a row per knot, and runs straight between them. `lower` and `upper` are the
        95% interval.

        >>> frame = AdditiveLearner(max_features=1)(Table("iris")).points().to_frame()
        >>> frame["feature"].unique().tolist()[0], len(frame) < 15
        ('(class frequencies)', True)
        """
        named = self._named
        a, b = chosen_pair(pair, named.classes, named.class_rows)
        names = named.classes[a], named.classes[b]
        return EvidencePoints(names, tuple(named.classes), named.terms(a, b))

    def with_caution(self, value: float) -> Self:
        """Return this model with `value` as its alpha, without fitting again."""
        model = copy(self)
        model.params["alpha"] = LIKELIHOOD_CUT.checked(value)
        return model

    def __getstate__(self) -> dict[str, Any]:
        """Keep plain data only: no training rows, and no private class that may move."""
        return {
            "format": _FORMAT,
            "lines": lines.to_arrays(self._named.classifier.lines),
            "name": self.name,
            "params": deepcopy(self._checked_params),
            "original_domain": self.original_domain,
            "domain": self.domain,
            "columns": self._columns,
            "marks": [tuple(mark) for mark in self._marks],
            "classes": self.used_vals[0],
            "profile": self._saved_profile(),
        }

    def __setstate__(self, saved: dict[str, Any]) -> None:
        check_format(saved, _FORMAT)
        domains, marks = (saved["original_domain"], saved["domain"]), saved["marks"]
        AdditiveModel.__init__(
            self,
            *domains,
            saved["columns"],
            [Mark(*mark) for mark in marks],
            saved["classes"],
            lines.from_arrays(saved["lines"]),
            saved["params"],
        )
        self.name = saved["name"]
        self._load_profile(saved)


class AdditiveLearner(SetLearner):
    """An additive logistic model that keeps every model nearly as likely as the best.

    A class is ruled out by one that is more than `odds` times as probable, and stays ahead in all
    models at least `alpha` times as likely as the best. So `odds` gives doubt for close calls, and
    a smaller `alpha` for thin evidence.

    The model has at most `max_features` features and `max_pairs` pairs. `monotone` maps a numeric
    feature to the class whose probability never falls as it rises, and needs two classes.
    `special` maps one to the numbers that are codes, and get points of their own. `preprocessors`
    run on the table first, as in any Orange learner.

    >>> heart = Table("heart_disease")
    >>> model = AdditiveLearner(max_features=6, monotone={"max HR": "0"})(heart)
    >>> model.predict_set(heart[:3]).labels()[1], len(model.unused_features)
    (('1',), 7)
    """

    name = "Credal Additive Model"
    __returns__: ClassVar[Any] = AdditiveModel
    PARAMETERS = AdditiveModel.PARAMETERS
    caution_parameter = AdditiveModel.caution_parameter

    def __init__(
        self,
        preprocessors: Any = None,
        *,
        alpha: float = 0.95,
        odds: float = 1.85,
        max_features: int | None = None,
        max_pairs: int = 10,
        monotone: Mapping[str, str] | None = None,
        special: Mapping[str, Iterable[float]] | None = None,
    ) -> None:
        wishes = {"max_features": max_features, "max_pairs": max_pairs}
        super().__init__(
            preprocessors, alpha=alpha, odds=odds, monotone=monotone, special=special, **wishes
        )

    @one_blas_thread()
    def fit_rows(self, rows: Table, original: Domain, progress: Progress) -> AdditiveModel:
        domain, params, progress = rows.domain, self.params, never_falling(progress)
        features, declared = domain.attributes, domain.class_var.values
        classes, targets = np.unique(class_column(rows).astype(np.intp), return_inverse=True)
        limits.check_size(len(classes), len(features))
        limits.check_point_cells(int(value_counts(features).sum()) * len(classes))
        # The core meets classes and features by their names, so their order changes nothing.
        names = sorted(declared[c] for c in classes)
        ranks = np.array([names.index(declared[c]) for c in classes])
        usable = [j for j, v in enumerate(features) if v.is_continuous or v.values]
        usable.sort(key=lambda j: features[j].name)
        forms = wished_forms(params, domain, original, names)
        check_codes(rows.X, features)
        self._note_columns(rows, original, forms)
        weights = weights_or_ones(rows)
        sample = Sample(
            rows.X,
            np.array(usable, dtype=int),
            value_counts([features[j] for j in usable]),
            ranks[targets],
            weights,
            part_of(progress, 0, 0.05),
        )
        self._note_weights(weights, sample.total)
        wishes = Wishes(params.get("max_features"), params["max_pairs"], forms)
        fitted, contradicted, flattened = fit(sample, wishes, part_of(progress, 0.05, 1))
        _note_contradicted([features[j].name for j in contradicted], params)
        _note_flattened([features[j].name for j in flattened], params)
        columns, fitted = lines.renumbered(fitted, ranks)
        marks = [mark_of(features[j]) for j in columns]
        return AdditiveModel(original, domain, columns, marks, classes, fitted, params)

    def _note_weights(self, weights: Floats, worth: float) -> None:
        """`worth` is the number of rows that the fit takes the table for."""
        if round(worth) > len(weights):
            note_heavy_counts(self.name, weights)
        elif worth < _FEW_ROWS < len(weights) / _FEW_ROWS and np.ptp(weights):
            notify(
                f"The row weights are so uneven that the {len(weights):,} rows count as only "
                f"{worth:.2g}. Check the largest weights, or cap them."
            )

    def _note_columns(self, rows: Table, original: Domain, forms: Mapping[int, Form]) -> None:
        features, cells = rows.domain.attributes, Cells(rows)
        note_identifiers([v for v in features if v.is_discrete], cells.numbers)
        note_lost_marks(original, features)
        with_gaps = (features[j] for j in np.flatnonzero(features_with_gaps(as_matrix(rows.X))))
        if marked := [v.name for v in with_gaps if mark_of(v).training]:
            notify(
                f"{self.name} learns points for the gaps in training, and there it ignores the "
                f"nonMAR marks of {quoted(marked)}. Marks for test do count. The scorecard, NCC "
                "and TANC use both."
            )
        absent = [
            f"{given:.12g} in '{features[j].name}'"
            for j, form in forms.items()
            for given, value in zip(
                self.params.get("special", {}).get(features[j].name, ()), form.special, strict=True
            )
            if value not in cells.numbers(features[j])
        ]
        if absent:
            notify(
                f"No training row has these special values: {listed(absent)}. They get about the "
                "points of an average row. Check that they are typed as the data has them."
            )


def _note_contradicted(names: Sequence[str], params: Mapping[str, Any]) -> None:
    for name in names:
        notify(
            f"The data contradict the wish that '{params['monotone'][name]}' never gets less "
            f"probable as '{name}' rises. It is kept, so the curve is flat where they disagree. "
            "Check the class that you chose, and declare any codes as special values."
        )


def _note_flattened(names: Sequence[str], params: Mapping[str, Any]) -> None:
    for name in names:
        notify(
            f"The curve of '{name}' is flat: you wished that '{params['monotone'][name]}' never "
            "gets less probable as it rises, and the data lean the other way. "
            "Check the class that you chose."
        )
