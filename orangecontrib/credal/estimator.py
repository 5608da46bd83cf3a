"""Any of our learners as a scikit-learn estimator."""

import inspect
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from Orange.base import Learner
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table
from Orange.data.util import get_unique_names
from scipy import sparse
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_array, check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from .base.model import read
from .base.reading import Reading
from .core.common.arrays import Floats
from .data.classes import spread
from .data.frame_columns import names_in
from .data.frames import index_of, is_named_frame
from .data.tables import copied
from .data.training_frames import to_table
from .data.words import quoted
from .deciding.rules.rule import Rule
from .prediction import SetPrediction


class SetClassifier(ClassifierMixin, BaseEstimator):
    """A scikit-learn classifier that fits a `learner`, and has `predict_set` besides.

    The learner's arguments are its parameters, such as `learner__max_features`. Those of a
    `DecisionLearner` go deeper: `learner__base__max_features` and `learner__rule__limit`.
    A frame's columns are typed as by `to_table` and matched by name, and an array's by position.
    Once fitted, `model_` is the learner's model, for reasons, audits and export.

    >>> from sklearn.datasets import load_iris
    >>> from orangecontrib.credal import NCCLearner
    >>> X, y = load_iris(return_X_y=True)
    >>> classifier = SetClassifier(NCCLearner()).set_params(learner__s=4).fit(X, y)
    >>> classifier.predict(X[:1]).tolist(), classifier.predict_set(X[:1]).mask.tolist()
    ([0], [[True, False, False]])
    """

    _required_parameters = ("learner",)  # for scikit-learn 1.5

    def __init__(self, learner: Learner) -> None:
        self.learner = learner

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the learner and, if `deep`, its arguments and theirs."""
        nested = _nested_arguments(self.learner, "learner__") if deep else {}
        return {"learner": self.learner, **nested}

    def set_params(self, **params: Any) -> Self:
        """Set any `params` of `get_params`. The learner is built anew, and so checks them."""
        self.learner = _changed({"learner": self.learner}, params, "SetClassifier")["learner"]
        return self

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn the classes `y` from `X`: a frame, an array or a sparse matrix, which may have NaN.

        `sample_weight` gives the table's row weights.
        """
        if not isinstance(self.learner, Learner):
            raise ValueError(f"learner must be one like AdditiveLearner(), not {self.learner!r}.")
        has_names, rows = is_named_frame(X), _checked(X)
        classes, codes = _classes_in(y)
        check_consistent_length(rows, codes)
        columns = (
            list(map(str, X.columns)) if has_names else [f"x{j}" for j in range(rows.shape[1])]
        )
        rows = _named(rows, columns)
        table = rows if isinstance(rows, Table) else to_table(rows)
        name = get_unique_names(table.domain, str(getattr(y, "name", None) or "class"))
        target = DiscreteVariable(name, _class_names(classes))
        arrays = {"Y": codes.astype(float)}
        if sample_weight is not None:
            arrays["W"] = _weights(sample_weight, len(codes))
        domain = Domain(table.domain.attributes, target, table.domain.metas)
        self.model_ = self.learner(copied(table, domain, **arrays))
        self.classes_, self.n_features_in_ = classes, len(columns)
        self._columns, self._target = columns, target
        self.__dict__.pop("feature_names_in_", None)
        if has_names:
            self.feature_names_in_ = np.array(columns, dtype=object)
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Return one class for each row of `X`, also where `predict_set` leaves it undecided."""
        reading = self._read(X)
        guesses = reading.guesses.in_classes(self.model_.domain.class_var, self._target)
        return np.asarray(self.classes_[guesses.best])

    def predict_proba(self, X: Any) -> Floats:
        """Return the probabilities for the rows of `X`, with columns as in `classes_`."""
        return self._by_class(self._read(X).guesses.probabilities)

    def predict_set(self, X: Any) -> SetPrediction:
        """Return the sets for the rows of `X`. Their `mask` has its columns as in `classes_`."""
        mask, approximate = self._read(X).sets()
        sets = SetPrediction(self._by_class(mask), self._target, approximate, self.model_)
        return replace(sets, index=index_of(X))

    def _by_class(self, values: np.ndarray) -> np.ndarray:
        return spread(values, list(self.model_.domain.class_var.values), self._target)

    def _read(self, X: Any) -> Reading:
        check_is_fitted(self)
        rows = _checked(X)
        if not (is_named_frame(rows) and hasattr(self, "feature_names_in_")):
            if rows.shape[1] != self.n_features_in_:
                raise ValueError(
                    f"X has {rows.shape[1]} features, but SetClassifier is expecting "
                    f"{self.n_features_in_} features as input."
                )
            rows = _named(rows, self._columns)
        return read(self.model_, rows).warned()

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.string = True
        return tags

    def _more_tags(self) -> dict[str, Any]:
        """The same tags, as scikit-learn 1.5 asks for them."""
        return {"allow_nan": True, "X_types": ["2darray", "sparse", "string"]}


def _checked(X: Any) -> Any:
    if isinstance(X, Table):
        raise ValueError(
            "X must be a frame or an array. Give an Orange Table to the learner itself."
        )
    if isinstance(X, pd.DataFrame):
        return X
    with config_context(assume_finite=True):  # a NaN is a blank
        # numpy would make text of the numbers and blanks in a list that also has words.
        return check_array(X, accept_sparse="csr", dtype=object if isinstance(X, list) else None)


def _named(rows: Any, columns: list[str]) -> pd.DataFrame | Table:
    if sparse.issparse(rows):
        domain = Domain([ContinuousVariable(name) for name in columns])
        return Table.from_numpy(domain, sparse.csr_matrix(rows, dtype=float, copy=True))
    return pd.DataFrame(rows).set_axis(columns, axis="columns")


def _classes_in(y: Any) -> tuple[np.ndarray, np.ndarray]:
    if y is None:
        raise ValueError("SetClassifier requires y to be passed, but the target y is None.")
    if n_gaps := int(np.sum(pd.isna(np.asarray(y)))):
        raise ValueError(f"y contains NaN in {n_gaps:,} of its rows. Leave those rows out.")
    labels = column_or_1d(np.asarray(y), warn=True)
    if labels.dtype == object:  # as pandas's nullable types give
        labels = pd.Series(labels).infer_objects().to_numpy()
    check_classification_targets(labels)
    return np.unique(labels, return_inverse=True)


def _class_names(classes: np.ndarray) -> list[str]:
    """Name them as `to_table` does, so that a rule's costs and limits can."""
    names = names_in(pd.Series(classes, dtype="category")).values
    return names if len(names) == len(classes) else list(map(repr, classes.tolist()))


def _weights(sample_weight: Any, n_rows: int) -> Floats:
    weights = np.array(sample_weight, dtype=float)
    if weights.shape not in ((), (n_rows,)):
        raise ValueError(f"sample_weight has the shape {weights.shape}, for {n_rows:,} rows.")
    if not weights.any():
        raise ValueError("Every sample_weight is zero. Give some rows a positive weight.")
    return np.full(n_rows, weights)


def _arguments(part: Any) -> dict[str, Any]:
    """Return what builds a learner or a rule again; nothing if it does not keep all of that."""
    if not isinstance(part, Learner | Rule):
        return {}
    names = inspect.signature(type(part)).parameters
    values = {name: getattr(part, name) for name in names if hasattr(part, name)}
    return values if len(values) == len(names) else {}


def _nested_arguments(part: Any, prefix: str) -> dict[str, Any]:
    nested = {}
    for name, value in _arguments(part).items():
        nested[prefix + name] = value
        nested |= _nested_arguments(value, f"{prefix}{name}__")
    return nested


def _changed(arguments: dict[str, Any], changes: Mapping[str, Any], owner: str) -> dict[str, Any]:
    """Return the `arguments` with `changes` such as {"rule": ..., "rule__limit": 0.1} made."""
    changed = dict(arguments)
    deeper: dict[str, dict[str, Any]] = defaultdict(dict)
    for path, value in changes.items():
        name, _, rest = path.partition("__")
        if name not in arguments:
            has = f"It has {quoted(arguments, 30)}." if arguments else "Set it as a whole."
            raise ValueError(f"Invalid parameter '{name}' for {owner}. {has}")
        if rest:
            deeper[name][rest] = value
        else:
            changed[name] = value
    for name, own_changes in deeper.items():
        changed[name] = _rebuilt(changed[name], own_changes, name)
    return changed


def _rebuilt(part: Any, changes: Mapping[str, Any], name: str) -> Any:
    kind, arguments = type(part), _arguments(part)
    owner = f"{name}=None" if part is None else kind.__name__
    rebuilt = kind(**_changed(arguments, changes, owner))
    if isinstance(part, Learner):
        rebuilt.use_default_preprocessors = part.use_default_preprocessors
        if part.name != kind(**arguments).name:  # the user named it
            rebuilt.name = part.name
    return rebuilt
