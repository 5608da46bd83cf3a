"""The Credal Additive Model's learner and model. Saved files name this module."""

from collections.abc import Iterable, Mapping, Sequence
from copy import copy, deepcopy
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from Orange.data import Domain, Instance, Table, Variable
from scipy import sparse

from .base import additive_notices as notices
from .base.additive import NamedLines
from .base.declarations import LEAST_ODDS, LIKELIHOOD_CUT
from .base.jobs import one_blas_thread
from .base.model import check_format, matched_table
from .base.parameters import changed_params, check_features
from .base.points import EvidencePoints, chosen_pair
from .base.raw_tables import GROUP, KEEP, RawTableLearner
from .base.reading import SHOWN_LEVEL
from .base.wishes import WISHES, wished_forms
from .core.additive import lines
from .core.additive.bases import Form
from .core.additive.classifier import AdditiveClassifier
from .core.additive.fitting import Wishes, fit
from .core.additive.layout import dense_columns
from .core.additive.rounding import snapped, told_apart
from .core.additive.sample import Sample
from .core.common import limits
from .core.common.arrays import Floats, Ints
from .core.common.progress import Progress, never_falling, no_progress, part_of
from .data.cells import Cells
from .data.columns import NewCells, as_matrix, check_codes, read_new_cells, value_counts
from .data.frames import is_named_frame
from .data.grouping import GroupArgument
from .data.marks import Mark, mark_of
from .data.ranges import Curve
from .data.rare_values import long_categories, with_rare_values_pooled
from .data.recipes import comparable_domain, lineage
from .data.tables import as_table
from .data.targets import class_column, weights_or_ones
from .data.training import note_identifiers
from .explain.additive_reading import AdditiveReading
from .explain.blank_costs import blank_costs
from .explain.reasons import ExplainingModel
from .prediction import interval_of

#: Format 1 has no trusted gaps, and no axis says which of its numbers are exact.
_FORMAT = 2


class AdditiveModel(ExplainingModel):
    """A table of points: a curve per number, a line per category, and a few small grids for pairs.

    Calling it gives the most likely model's answers, so that Orange's own widgets work.
    """

    PARAMETERS = (LIKELIHOOD_CUT, LEAST_ODDS, *WISHES, GROUP, KEEP)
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
        names = [class_var.values[c] for c in classes]
        classifier = AdditiveClassifier(fitted)
        self._built = NamedLines(classifier, features, class_var, names, **self._caution(params))

    def _caution(self, params: Mapping[str, Any]) -> dict[str, Any]:
        trusted = params.get("trusted_gaps", ())
        known = {v.name: v for v in (*self.original_domain.attributes, *self.domain.attributes)}
        check_features("trusted_gaps", trusted, list(known.values()))
        # A preprocessor may have renamed a feature, or made several of it.
        derived = (v for v in self.domain.attributes if trusted and _is_made_from(v, trusted))
        return {"alpha": params["alpha"], "odds": params["odds"], "trusted": [*map(str, derived)]}

    def __repr__(self) -> str:
        return f"<AdditiveModel '{self.name}' {self.params}>"

    @property
    def _named(self) -> NamedLines:
        """A script may change `params` between two calls."""
        if self.params != self._checked_params:
            params = changed_params(self.PARAMETERS, self.params, self._checked_params, self.name)
            self._built = replace(self._built, **self._caution(params))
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
        new = read_new_cells(table, self.original_domain, named.features, self._marks)
        return AdditiveReading(self, table, named, named.rows(new))

    def _curves(self) -> dict[str, Curve]:
        declared = self.params.get("special", {})
        curves = {name: Curve(np.array(values)) for name, values in declared.items()}
        for feature, line in zip(
            self._built.features, self._built.classifier.feature_lines, strict=True
        ):
            (axis,) = line.axes
            if len(axis.special) and feature in self.original_domain:
                curves[feature.name] = Curve(axis.special, axis.exact, *axis.knots[[0, -1]])
        return curves

    def predict(self, X: Floats) -> Floats:
        if is_named_frame(X):
            return self._frame_guesses(X).probabilities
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
        new = NewCells(X[:, self._columns], marked=np.zeros(len(self._columns), bool), sides={})
        return self._named.probabilities(self._named.rows(new))

    def data_to_model_domain(self, data: Table, progress_callback: Progress = no_progress) -> Table:
        return matched_table(self, data, progress_callback)

    def probability_interval(
        self, data: Table | Instance, level: float = SHOWN_LEVEL, callback: Progress = no_progress
    ) -> tuple[Floats, Floats]:
        """Return lower and upper probabilities, with columns as in `predict_set`.

        The interval is an estimate, made to hold a row's true probability with the chance `level`.
        It is wider than `probability_bounds`, and a blank widens it further. `data` and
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

    def blanks(self, data: Table | Instance, callback: Progress = no_progress) -> pd.DataFrame:
        """List the features whose blanks could be trusted, first those whose blank says most.

        `training_rows` were blank there, and `counts_as` is what a new blank stands for. Against
        an average value a blank `speaks_for` a class, by this factor in the `odds`. `undecided`
        counts the rows of `data` that only trusting it decides. `callback` is as in `predict_set`.

        >>> iris = Table("iris").copy()
        >>> with iris.unlocked():
        ...     iris.X[:30, 3] = np.nan
        >>> AdditiveLearner()(iris).blanks(iris)["speaks_for"].to_dict()
        {'petal width': 'Iris-setosa'}
        """
        named = self._named
        new = read_new_cells(as_table(data), self.original_domain, named.features, self._marks)
        return blank_costs(named, named.rows(new), callback)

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


class AdditiveLearner(RawTableLearner):
    """An additive logistic model that keeps every model nearly as likely as the best.

    A class is ruled out by one that is more than `odds` times as probable, and stays ahead in all
    models at least `alpha` times as likely as the best. So `odds` gives doubt for close calls, and
    a smaller `alpha` for thin evidence.

    The model has at most `max_features` features and `max_pairs` pairs. `monotone` maps a numeric
    feature to the class whose probability never falls as it rises, and needs two classes.
    `special` maps one to the numbers that are codes, and get points of their own. `preprocessors`
    run on the table first, as in any Orange learner.

    A new row's blank may hide any value if training seldom had one there. Otherwise it counts as
    its own points or as an average value, whichever is worse. In the features that `trusted_gaps`
    names it has just its own points, provided that five training rows were blank.

    Row numbers, names and dates are set aside unless `keep` names them. So is the `group`, which
    is by default a column that looks like a case's id. Both are as in `DecisionLearner`.
    A group's rows do not count as independent. In a feature with over twenty values, those with
    under five groups or rows share one unnamed line, which a new value also takes.

    >>> heart = Table("heart_disease")
    >>> model = AdditiveLearner(max_features=6, monotone={"max HR": "0"})(heart)
    >>> model.predict_set(heart[:3]).labels()[1], len(model.unused_features)
    (('1',), 7)
    """

    name = "Credal Additive Model"
    __returns__: ClassVar[Any] = AdditiveModel
    PARAMETERS = AdditiveModel.PARAMETERS
    caution_parameter = AdditiveModel.caution_parameter
    # For learners that were pickled before they had it.
    trusted_gaps: list[str] | None = None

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
        trusted_gaps: Iterable[str] | None = None,
        group: GroupArgument = None,
        keep: Iterable[str] | None = None,
    ) -> None:
        super().__init__(
            preprocessors,
            alpha=alpha,
            odds=odds,
            max_features=max_features,
            max_pairs=max_pairs,
            monotone=monotone,
            special=special,
            trusted_gaps=trusted_gaps,
            group=group,
            keep=keep,
        )

    def _kept(self) -> list[str]:
        wishes = (self.params.get(wish, ()) for wish in ("monotone", "special", "trusted_gaps"))
        return [*super()._kept(), *(name for names in wishes for name in names)]

    def _prepared(self, rows: Table) -> Table:
        if not (long := [rows.domain.attributes[j] for j in long_categories(rows.domain)]):
            return rows
        check_codes(rows.X, rows.domain.attributes)
        note_identifiers(
            long, Cells(rows).numbers, effect="say little, as rare values share a line"
        )
        return with_rare_values_pooled(rows, self._groups(rows))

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
        cells = _with_declared_values(as_matrix(rows.X), forms)
        notices.note_columns(self.name, params, rows, cells, original, forms)
        weights = weights_or_ones(rows)
        sample = Sample(
            cells,
            np.array(usable, dtype=int),
            value_counts([features[j] for j in usable]),
            ranks[targets],
            weights,
            part_of(progress, 0, 0.05),
            self._groups(rows),
        )
        notices.note_weights(self.name, weights, sample.total)
        wishes = Wishes(params.get("max_features"), params["max_pairs"], forms)
        fitted, contradicted, flattened = fit(sample, wishes, part_of(progress, 0.05, 1))
        notices.note_contradicted([features[j].name for j in contradicted], params)
        notices.note_flattened([features[j].name for j in flattened], params)
        columns, fitted = lines.renumbered([_with_exact(line, cells) for line in fitted], ranks)
        marks = [mark_of(features[j]) for j in columns]
        model = AdditiveModel(original, domain, columns, marks, classes, fitted, params)
        notices.note_untrusted(model._named)
        return model

    def _groups(self, rows: Table) -> Ints | None:
        if self._roles is None or not self._roles.group:
            return None
        return self._roles._replace(time=None).grouping(rows).splitter.groups


def _is_made_from(feature: Variable, names: Sequence[str]) -> bool:
    return any(source.name in names for source in lineage(feature))


def _with_declared_values(cells: Any, forms: Mapping[int, Form]) -> Any:
    """The training rows too may have been through four-byte floats."""
    declared = {j: np.array(form.special) for j, form in forms.items() if form.special}
    exact = {j: told_apart(special, dense_columns(cells, [j])) for j, special in declared.items()}
    return snapped(cells, {j: np.setdiff1d(declared[j], exact[j]) for j in declared})


def _with_exact(line: lines.Line, cells: Any) -> lines.Line:
    if len(line.axes) != 1 or not len(marks := line.axes[0].rounded):
        return line
    exact = told_apart(marks, dense_columns(cells, line.features))
    return line._replace(axes=(line.axes[0]._replace(exact=exact),))
