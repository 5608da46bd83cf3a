"""Finds a model's columns in a table by name, and says what it could not find.

Orange's own conversion takes equal names for equal columns, and turns whatever does not fit into
gaps without a word.
"""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
from Orange.data import DiscreteVariable, Domain, Table, Variable
from Orange.data.table import DomainTransformationError
from Orange.preprocess.transformation import Transformation
from scipy import sparse

from ..core.common.arrays import Floats
from .names import match_names
from .notices import counted, listed, notify, quoted
from .recipes import lineage, same_recipe

_MESSAGES = {
    "absent": "Missing columns count as gaps: {}. Add them, or check their names.",
    "retyped": "Columns of another type than in training count as gaps: {}. "
    "Set their type in File or Edit Domain.",
    "recipe": "Columns that were computed differently than in training count as gaps: {}. "
    "Connect the data as it was before preprocessing, or use Apply Domain.",
    "unknown": "Values that training never declared count as gaps: {}. Check their spelling.",
    "respelled": "Matched despite letter case, blanks or encoding: {}.",
    "by name": "Matched by value names, though only one of the tables computes the column: {}.",
}


class IncompatibleDataError(DomainTransformationError, ValueError):
    """The table does not belong with this model. Orange's widgets catch the first base class."""


class Columns:
    """Reads variables from `table`. `original` is the domain that the model was trained on."""

    def __init__(self, table: Table, original: Domain | None = None) -> None:
        self.table, self._original = table, table.domain if original is None else original
        domain = table.domain
        self._parts = {"X": table.X, "Y": table.Y, "metas": table.metas}
        self._places = {
            variable.name: (variable, part, index)
            for part, variables in zip(
                self._parts, (domain.attributes, domain.class_vars, domain.metas), strict=True
            )
            for index, variable in enumerate(variables)
        }
        self._aliases = self._respelled_names()
        self._problems: dict[str, dict[str, None]] = {kind: {} for kind in _MESSAGES}
        self._aligned: Table | None = None
        self._computed: dict[int, Floats] = {}
        self._has_common = False

    def _respelled_names(self) -> dict[str, str]:
        wanted = [variable.name for variable in self._original.attributes]
        if all(name in self._places for name in wanted):
            return {}
        matches = match_names(list(self._places), wanted)
        times = Counter(matches.values())
        return {known: own for own, known in matches.items() if times[known] == 1}

    def namesake(self, variable: Variable) -> Variable | None:
        place = self._places.get(self._aliases.get(variable.name, variable.name))
        return place[0] if place else None

    def ready_index(self, variable: DiscreteVariable) -> int | None:
        """Return the column of a dense X that already holds this variable's codes, if one does."""
        own, part, index = self._places.get(variable.name, (None, "", 0))
        if part != "X" or not isinstance(self._parts["X"], np.ndarray):
            return None
        if own is not variable and not (
            same_recipe(own, variable) and own.values == variable.values
        ):
            return None
        self._has_common = True
        return index

    def get(self, variable: Variable) -> Floats:
        """Return the variable's column, with gaps for whatever the table cannot give."""
        column = self._find(variable)
        return np.full(len(self.table), np.nan) if column is None else column

    def aligned(self, variables: Sequence[Variable]) -> Table:
        """Return a table of just these features."""
        X = np.empty((len(self.table), len(variables)))
        for index, variable in enumerate(variables):
            X[:, index] = self.get(variable)
        # Table.from_numpy would turn a numeric column's infinities into gaps.
        table = Table.from_domain(Domain(variables), len(X))
        with table.unlocked_reference():
            table.X, table.ids = X, self.table.ids
        return table

    def check_overlap(self) -> None:
        """Refuse a table that has nothing in common with the training data."""
        features = self._original.attributes
        for variable in features:
            if not self._has_common:
                self._find(variable)
        if features and not self._has_common:
            raise IncompatibleDataError(
                "The data has no column in common with the training data, which has "
                f"{quoted(v.name for v in features)}. Check the columns' names, types and values."
            )

    def report(self) -> None:
        """Check the overlap, and name what differed in the columns that were read."""
        problems = {kind: list(found) for kind, found in self._problems.items() if found}
        self.check_overlap()
        for kind, found in problems.items():
            notify(_MESSAGES[kind].format(listed(found)))

    def _find(self, variable: Variable) -> Floats | None:
        own = self.namesake(variable)
        if own is not None and same_recipe(own, variable):
            return self._read(own, variable)
        if self._can_compute(variable):
            return self._compute(variable)
        if own is None:
            self._note("absent", variable.name, len(self.table))
            return None
        if own.is_discrete and variable.is_discrete:
            is_one_raw = not (own.compute_value and variable.compute_value)
            if is_one_raw and match_names(own.values, variable.values):
                self._problems["by name"][f"'{own.name}'"] = None
                return self._read(own, variable)
        *_, source = lineage(variable)
        is_retyped = type(own) is not type(source) and not own.compute_value
        self._note_unusable("retyped" if is_retyped else "recipe", own)
        return None

    def _can_compute(self, variable: Variable) -> bool:
        """Tell whether the table has what the recipe starts from, as far as the recipe shows."""
        if variable.compute_value is None:
            return False
        for step in lineage(variable):
            own = self.namesake(step)
            if own is not None and same_recipe(own, step):
                return True
        if step.compute_value is not None:  # a recipe from several columns, such as PCA
            return not np.isnan(self._by_orange(step)).all()
        # A category saved to a file has lost its recipe, but it can be matched by name.
        return own is not None and own.is_discrete and step.is_discrete and not own.compute_value

    def _compute(self, variable: Variable) -> Floats | None:
        recipe = variable.compute_value
        if type(recipe).__call__ is not Transformation.__call__ or recipe.variable.is_string:
            return self._by_orange(variable)
        source = self._find(recipe.variable)
        if source is None or not len(source):
            return source
        return np.asarray(recipe.transform(source.copy()), dtype=float)

    def _by_orange(self, variable: Variable) -> Floats:
        """Let Orange run a recipe that does not show its inputs, once."""
        if id(variable) in self._computed:
            return self._computed[id(variable)]
        source = self.table
        features = self._original.attributes
        is_from_learner = not any(step is variable for v in features for step in lineage(v))
        if is_from_learner:  # A preprocessor made it, from the columns that training had.
            if self._aligned is None:
                self._aligned = self.aligned(features)
            source = self._aligned
        column = np.asarray(source.transform(Domain([variable])).get_column(0), dtype=float)
        self._has_common |= not is_from_learner and not np.isnan(column).all()
        self._computed[id(variable)] = column
        return column

    def raw(self, own: Variable) -> np.ndarray:
        _, part, index = self._places[own.name]
        values = self._parts[part]
        if sparse.issparse(values):
            self._parts[part] = values = values.tocsc()
            return values[:, [index]].toarray().ravel()
        return values if values.ndim == 1 else values[:, index]

    def _read(self, own: Variable, variable: Variable) -> Floats:
        column = np.asarray(self.raw(own), dtype=float)
        if own.name != variable.name:
            self._problems["respelled"][f"column '{own.name}' as '{variable.name}'"] = None
        if not own.is_discrete or own.values == variable.values:
            self._has_common = True
            return column
        matches = match_names(own.values, variable.values)
        codes = np.nan_to_num(column, nan=len(own.values)).astype(int)
        uses = np.bincount(codes, minlength=len(own.values) + 1)[:-1]
        self._has_common |= bool(matches) or not uses.any()
        used = {value: int(n) for value, n in zip(own.values, uses, strict=True) if n}
        if unknown := [value for value in used if value not in matches]:
            self._note("unknown", own.name, sum(used[v] for v in unknown), unknown)
        for value in used:
            if matches.get(value, value) != value:
                self._problems["respelled"][f"'{value}' as '{matches[value]}' in '{own.name}'"] = (
                    None
                )
        place = {value: code for code, value in enumerate(variable.values)}
        mapping = [place[matches[value]] if value in matches else np.nan for value in own.values]
        return np.array([*mapping, np.nan])[codes]

    def _note_unusable(self, kind: str, own: Variable) -> None:
        column = self.raw(own)
        is_known = column != "" if own.is_string else ~np.isnan(column.astype(float))
        if is_known.any():
            self._note(kind, own.name, int(is_known.sum()))
        else:  # An empty column gets whatever type the reader guesses, and nothing is lost.
            self._has_common = True

    def _note(self, kind: str, name: str, n_rows: int, values: Iterable[str] = ()) -> None:
        which = f"{quoted(values, 3)} in " if values else ""
        self._problems[kind][f"{which}'{name}' ({counted(n_rows, 'row')})"] = None
