"""The Credal Additive Model, once fitted. Saved files name this module."""

from collections.abc import Mapping, Sequence
from copy import copy, deepcopy
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from Orange.data import Domain, Table
from scipy import sparse

from ..base.declarations import LEAST_ODDS, LIKELIHOOD_CUT
from ..base.model import matched_table
from ..base.parameters import changed_params, check_features
from ..base.points import EvidencePoints, chosen_pair
from ..base.raw_tables import GROUP, KEEP
from ..base.reading import SHOWN_LEVEL
from ..core.additive import lines
from ..core.additive.classifier import AdditiveClassifier
from ..core.additive.options import Doubt, known_shares
from ..core.common.arrays import Floats, Ints
from ..core.common.progress import Progress, no_progress
from ..data.columns import NewCells, check_codes, read_new_cells
from ..data.frames import indexed, is_named_frame
from ..data.marks import Mark
from ..data.ranges import SpecialValues
from ..data.recipes import comparable_domain
from ..data.tables import NewRows, as_table
from ..explain.reasons import ExplainingModel
from ..prediction import interval_of, totals_of
from ..upgrades.pickles import format_of, upgraded
from .blanks import blank_costs
from .constraints import CONSTRAINTS, in_force
from .forms import is_made_from
from .points import NamedLines
from .reading import AdditiveReading
from .whole_points import PointsCard, WholePoints, points_card, totals_classifier
from .wording import Wording

NAME = "Credal Additive Model"


class AdditiveModel(ExplainingModel):
    """A table of points: a curve per number, a line per category, and a few small grids for pairs.

    Calling it gives the most likely model's answers, so that Orange's own widgets work.
    """

    PARAMETERS = (LIKELIHOOD_CUT, LEAST_ODDS, *CONSTRAINTS, GROUP, KEEP)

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
        self.name = NAME
        #: The texts that an exported file gave it, under the names of `export`'s arguments.
        self.wording: Wording = {}
        self.params, self._checked_params = params, deepcopy(params)
        self.original_data, self.used_vals = None, [classes]
        self._columns, self._marks = list(columns), list(marks)
        features, class_var = [self.domain.attributes[j] for j in columns], self.domain.class_var
        names = [class_var.values[c] for c in classes]
        asked = self._whole_points
        classifier = (
            totals_classifier(asked, fitted, names) if asked else AdditiveClassifier(fitted)
        )
        self._built = NamedLines(classifier, features, class_var, names, **self._caution(params))

    def _caution(self, params: Mapping[str, Any]) -> dict[str, Any]:
        params = in_force(params)
        trusted = params.get("trusted_gaps", ())
        known = {v.name: v for v in (*self.original_domain.attributes, *self.domain.attributes)}
        check_features("trusted_gaps", trusted, list(known.values()))
        derived = (v for v in self.domain.attributes if trusted and is_made_from(v, trusted))
        # At an α of 1 no variance counts, as whole points require.
        alpha = params.get("alpha", 1.0)
        return {"alpha": alpha, "odds": params["odds"], "trusted": [*map(str, derived)]}

    @property
    def _whole_points(self) -> WholePoints | None:
        asked = self._checked_params.get("whole_points")
        return asked and WholePoints(**asked)

    @property
    def _card(self) -> PointsCard | None:
        named, asked = self._named, self._whole_points
        if asked is None or named.totals is None:
            return None
        by_feature = zip(self._marks, named.blank_doubts, strict=True)
        doubts = [Doubt.ANY if mark.test else Doubt(doubt) for mark, doubt in by_feature]
        return points_card(asked, named.totals, named.features, named.classes, doubts)

    @property
    def caution_parameter(self) -> str:
        return "odds" if self._whole_points else "alpha"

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

    def _curves(self) -> dict[str, SpecialValues]:
        declared = in_force(self.params).get("special", {})
        curves = {name: SpecialValues(np.array(values)) for name, values in declared.items()}
        for feature, line in zip(
            self._built.features, self._built.classifier.feature_lines, strict=True
        ):
            (axis,) = line.axes
            if len(axis.special) and feature in self.original_domain:
                curves[feature.name] = SpecialValues(axis.special, axis.exact, *axis.knots[[0, -1]])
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
        self, data: NewRows, level: float = SHOWN_LEVEL, callback: Progress = no_progress
    ) -> tuple[Floats, Floats]:
        """Return lower and upper probabilities, with columns as in `predict_set`.

        The interval is an estimate, made to hold a row's true probability with the chance `level`.
        It is wider than `probability_bounds`, and a blank widens it further. `data` and
        `callback` are as in `predict_set`.

        >>> from orangecontrib.credal import AdditiveLearner
        >>> heart = Table("heart_disease")
        >>> lower, upper = AdditiveLearner()(heart).probability_interval(heart[1])
        >>> bool(0.9 < lower[0, 1] < upper[0, 1] < 1)
        True
        """
        reading = self._read(as_table(data, self)).warned()
        return indexed(interval_of(reading, level, callback), data, reading.class_var)

    def totals(self, data: NewRows, callback: Progress = no_progress) -> tuple[Ints, Ints]:
        """Return each row's lowest and highest total, if the model has `whole_points`.

        The two differ only where a blank, or a number such as >20, counts as a range of points.
        `data` and `callback` are as in `predict_set`.

        >>> from orangecontrib.credal import AdditiveLearner, WholePoints
        >>> heart = Table("heart_disease")
        >>> model = AdditiveLearner(max_features=5, whole_points=WholePoints())(heart)
        >>> lowest, highest = model.totals(heart)
        >>> int((lowest < highest).sum())
        6
        """
        return indexed(totals_of(self._read(as_table(data, self)).warned(), callback), data)

    def robustness(self, data: NewRows, callback: Progress = no_progress) -> Floats:
        """Return how firm each answer is. A row is decided above `robustness_threshold`.

        `data` and `callback` are as in `predict_set`.
        """
        return indexed(self._read(as_table(data, self)).robustness(callback), data)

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
        95% interval. Whole points are given as the card has them, by band, and by default for the
        class that they count toward.

        >>> from orangecontrib.credal import AdditiveLearner
        >>> frame = AdditiveLearner(max_features=1)(Table("iris")).points().to_frame()
        >>> frame["feature"].unique().tolist()[0], len(frame) < 15
        ('(class frequencies)', True)
        """
        named = self._named
        a, b = chosen_pair(pair, named.classes, named.class_rows)
        if pair is None and named.totals:
            a, b = named.totals.toward, 1 - named.totals.toward
        names = named.classes[a], named.classes[b]
        return EvidencePoints(names, tuple(named.classes), named.terms(a, b))

    def blanks(self, data: NewRows, callback: Progress = no_progress) -> pd.DataFrame:
        """List the features whose blanks could be trusted, first those whose blank says most.

        `training_rows` were blank there, and `counts_as` is what a new blank stands for. Against
        an average value a blank `speaks_for` a class, by this factor in the `odds`. `undecided`
        counts the rows of `data` that only trusting it decides. `callback` is as in `predict_set`.

        >>> from orangecontrib.credal import AdditiveLearner
        >>> iris = Table("iris").copy()
        >>> with iris.unlocked():
        ...     iris.X[:30, 3] = np.nan
        >>> AdditiveLearner()(iris).blanks(iris)["speaks_for"].to_dict()
        {'petal width': 'Iris-setosa'}
        """
        named = self._named
        table = as_table(data, self)
        new = read_new_cells(table, self.original_domain, named.features, self._marks)
        return blank_costs(named, named.rows(new), callback)

    def with_caution(self, value: float) -> Self:
        """Return this model with `value` as its `caution_parameter`, without fitting again."""
        model = copy(self)
        caution = LEAST_ODDS if self._whole_points else LIKELIHOOD_CUT
        model.params[caution.name] = caution.checked(value)
        return model

    def _answers_rest_on(self) -> dict[str, Any]:
        """For the fingerprint. The same fit on another machine may differ in its last digits."""
        named, whole = self._named, self._named.totals
        by_feature = zip(self._marks, named.blank_doubts, strict=True)
        fitted = whole.counting_lines if whole else named.classifier.lines
        tables = [
            [line.points, *(known_shares(line, place) for place in range(len(line.axes)))]
            + [line.variances, line.sags] * (named.alpha < 1)
            for line in fitted
        ]
        return {
            "classes": [self.domain.class_var.values, named.classes],
            "features": named.features,
            "blanks": [int(Doubt.ANY if mark.test else doubt) for mark, doubt in by_feature],
            "caution": [named.alpha, named.odds],
            "axes": [line.axes for line in fitted],
            "tables": [[np.round(table, 9) for table in of_line] for of_line in tables],
            "scale": whole and whole.log_odds(np.arange(2)).round(9),
        }

    def __getstate__(self) -> dict[str, Any]:
        """Keep plain data only: no training rows, and no private class that may move."""
        return {
            "format": format_of("additive model"),
            "lines": lines.to_arrays(self._named.classifier.lines),
            "name": self.name,
            "params": deepcopy(self._checked_params),
            "original_domain": self.original_domain,
            "domain": self.domain,
            "columns": self._columns,
            "marks": [tuple(mark) for mark in self._marks],
            "classes": self.used_vals[0],
            "profile": self._saved_profile(),
            **({"wording": deepcopy(self.wording)} if self.wording else {}),
        }

    def __setstate__(self, saved: dict[str, Any]) -> None:
        saved = upgraded("additive model", saved)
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
        self.name, self.wording = saved["name"], saved.get("wording", {})
        self._load_profile(saved)
