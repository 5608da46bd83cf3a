"""Applies a plan to a table's rows, and says what differed in the columns that were read."""

from collections.abc import Sequence
from itertools import chain
from typing import Any, Self

import numpy as np
from Orange.data import Domain, Table, Variable
from Orange.preprocess.discretize import Discretizer
from Orange.preprocess.impute import ReplaceUnknownsModel
from Orange.preprocess.transformation import MappingTransform, Normalizer
from scipy import sparse

from ...core.common.arrays import Bools, Floats
from ..cells import Cells
from ..cuts import with_thresholds
from ..names import unseparated
from ..notices import notify
from ..tables import with_only
from ..words import counted, quoted
from .conversion import converted, gaps, is_known, one_sided_ends
from .headers import about_missing
from .planner import Plan, plan_for
from .remarks import IncompatibleDataError, Remark, Remarks
from .running import RecipeRun, as_column, blank_row, looks_normalised
from .sources import is_columnwise, sharing_key
from .steps import Computed, Gaps, Opaque, Read, Step, only_read


def mostly_sparse(variables: Sequence[Variable]) -> bool:
    """Tell whether Orange's own conversion would make a sparse table of these columns."""
    return sum(variable.sparse for variable in variables) > 2 / 3 * len(variables)


class Reader:
    """Gives the model's columns for the rows of `table`."""

    def __init__(self, table: Table, plan: Plan) -> None:
        self.table, self.plan, self.remarks = table, plan, Remarks()
        self._cells, self._n_rows = Cells(table), len(table)
        self._runs: dict[tuple[int, ...], RecipeRun | None] = {}
        self._looks_normalised: dict[str, bool] = {}

    @classmethod
    def of(cls, table: Table, original: Domain) -> Self:
        """Return the reader for a model that was trained on `original`."""
        return cls(table, plan_for(table.domain, original))

    def column(self, wanted: Variable) -> np.ndarray:
        """Return the variable's column, with gaps for whatever the table cannot give."""
        column = self.result(self.plan.step(wanted))
        return gaps(wanted, self._n_rows) if column is None else column

    def one_sided(self, wanted: Variable) -> Floats | None:
        """Return the inclusive ends of the cells such as >20, which `column` gives as gaps.

        The result is (low, high) × rows, with NaN for every other cell. It is None if there is no
        such cell, or if `wanted` is not read directly from a column.
        """
        step = self.plan.step(wanted)
        if not (isinstance(step, Read) and wanted.is_continuous) or step.own.is_continuous:
            return None
        return one_sided_ends(step.own, self._cells_of(step.own), wanted)

    def ready_index(self, wanted: Variable) -> int | None:
        """Return the column of X that holds this variable as it is, if one does."""
        return self._cells.index_in_x(wanted) if self.plan.holds(wanted) else None

    def matrix(self, variables: Sequence[Variable]) -> Any:
        """Return these columns side by side; sparse where Orange's own conversion would be."""
        is_sparse = mostly_sparse(variables)
        indices = [self.ready_index(variable) for variable in variables]
        if sparse.issparse(self.table.X) and is_sparse and None not in indices:
            return self.table.X.tocsr()[:, indices]
        if is_sparse:
            columns = [sparse.csr_matrix(self.column(variable)) for variable in variables]
            return sparse.vstack(columns, format="csr").T.tocsr()
        X = np.empty((self._n_rows, len(variables)))
        for place, variable in enumerate(variables):
            X[:, place] = self.column(variable)
        return X

    def check_overlap(self, wanted: Sequence[Variable] = ()) -> None:
        """Refuse a table that has nothing in common with the training data, or with `wanted`."""
        features = self.plan.original.attributes
        # A column that is there as it was settles the matter without running any recipe.
        if not features or any(map(self.plan.holds, chain(features, wanted))):
            return
        if not any(map(self._is_from_table, map(self.plan.step, chain(features, wanted)))):
            causes = self.remarks.causes() or ["Check the columns' names, types and values."]
            raise IncompatibleDataError(
                "The data has no column in common with the training data, which has "
                f"{quoted(v.name for v in features)}. {' '.join(causes)}"
            )

    def report(self, wanted: Sequence[Variable]) -> None:
        """Check the overlap, and name what differed in the columns that were read."""
        suspects = [name for name, is_suspect in self._looks_normalised.items() if is_suspect]
        if len(suspects) >= len(self._looks_normalised) / 2:
            for name in suspects:
                self.remarks.add(Remark.NORMALISED, f"'{name}'")
        # The check reads features that the model may not use, and those need no notice.
        notices = self.remarks.notices()
        self.check_overlap(wanted)
        for notice in notices:
            notify(notice)

    def result(self, step: Step) -> np.ndarray | None:
        """Return the step's column, or None if the table cannot give it."""
        if isinstance(step, Read):
            return self._read(step)
        if isinstance(step, Gaps):
            return self._explain(step)
        if isinstance(step, Opaque):
            return self._run_opaque(step)
        if step.remark:
            self.remarks.add(step.remark, f"'{step.wanted.name}'")
        recipe = step.wanted.compute_value
        return self._transform(step) if is_columnwise(recipe) else self._run_on_sources(step)

    def _cells_of(self, variable: Variable) -> np.ndarray:
        return self._cells.values(variable)

    def _read(self, step: Read) -> np.ndarray | None:
        own, wanted = step.own, step.wanted
        column = self._cells_of(own)
        result = column if step.as_is else converted(own, column, wanted, self.remarks)
        if own.name != wanted.name and unseparated(own.name) == unseparated(wanted.name):
            self.remarks.add(Remark.RESPELLED, f"column '{own.name}' as '{wanted.name}'")
        is_news = step.remark is not Remark.RETYPED or own.name not in self.remarks.explained
        if step.remark and is_news and result is not None and is_known(own, column).any():
            self.remarks.add(step.remark, f"'{own.name}'")
        return result

    def _explain(self, step: Gaps) -> np.ndarray | None:
        own, n_lost = step.own or step.wanted, self._n_rows
        if step.own is not None:
            n_lost = int(is_known(own, self._cells.raw(own)).sum())
            if not n_lost:  # An empty column gets whatever type is guessed, and nothing is lost.
                return gaps(step.wanted, self._n_rows)
        expected = step.wanted if step.remark is Remark.WRONG_TYPE else None
        self.remarks.add(step.remark, f"'{own.name}' ({counted(n_lost, 'row')})", expected)
        if step.remark is Remark.ABSENT and step.remark not in self.remarks.cures:
            self.remarks.cures[step.remark] = about_missing(self.table, self.plan)
        return None

    def _transform(self, step: Computed) -> np.ndarray | None:
        wanted, recipe = step.wanted, step.wanted.compute_value
        source = self.result(step.sources[0])
        if source is None or not self._n_rows:
            return None if source is None else gaps(wanted, 0)
        if type(recipe) is Discretizer:
            recipe = with_thresholds(recipe)
        with np.errstate(invalid="ignore"):  # Orange's Lookup casts gaps to int
            column = as_column(wanted, recipe.transform(source.copy()), self._n_rows)
        if isinstance(recipe, MappingTransform):  # it knows only the values that training had
            self._note_lost(wanted, is_known(recipe.variable, source) & ~is_known(wanted, column))
        start = only_read(step) if isinstance(recipe, Normalizer) else None
        if start and start.own.is_continuous and start.own.compute_value is None:
            self._looks_normalised[start.own.name] = looks_normalised(source, column)
        return column

    def _note_lost(self, wanted: Variable, is_lost: Bools) -> None:
        if n_lost := int(is_lost.sum()):
            self.remarks.add(Remark.UNKNOWN, f"those in '{wanted.name}' ({counted(n_lost, 'row')})")

    def _run_on_sources(self, step: Computed) -> np.ndarray | None:
        recipe, unfilled = step.wanted.compute_value, None
        if isinstance(recipe, ReplaceUnknownsModel):  # without its other sources, gaps stay gaps
            unfilled = self.result(step.sources[0])
            if unfilled is None or not np.isnan(unfilled).any():
                return unfilled
        if (key := sharing_key(recipe)) not in self._runs:
            table = self._table_of(step.sources)
            self._runs[key] = None if table is None else RecipeRun(table)
        if (run := self._runs[key]) is not None:
            column = run.column(step.wanted)
            return self._note_failure(step, run) if column is None else column
        if unfilled is None:
            self.remarks.uncomputed[step.wanted.name] = None
        return unfilled

    def _table_of(self, sources: Sequence[Step]) -> Table | None:
        """Return a table of a recipe's very sources, or None if one of them is not matched."""
        results = [(source.wanted, self.result(source)) for source in sources]
        columns = [(variable, column) for variable, column in results if column is not None]
        if len(columns) < len(sources):
            return None
        numbers = {v.name: (v, column) for v, column in columns if v.is_primitive()}.values()
        X = np.array([column for _, column in numbers]).reshape(len(numbers), self._n_rows).T
        texts = [(variable, column) for variable, column in columns if variable.is_string]
        return with_only(self.table, [variable for variable, _ in numbers], X, texts)

    def _run_opaque(self, step: Opaque) -> np.ndarray | None:
        key = sharing_key(step.wanted.compute_value)
        run = self._runs[key] = self._runs.get(key) or RecipeRun(self.table)
        column = run.column(step.wanted)
        if column is not None and (step.fallback is None or is_known(step.wanted, column).any()):
            return column
        return self._note_failure(step, run) if step.fallback is None else self._read(step.fallback)

    def _note_failure(self, step: Step, run: RecipeRun) -> np.ndarray | None:
        self.remarks.add(Remark.FAILED, f"'{step.wanted.name}'")
        self.remarks.error = run.error
        return None

    def _is_from_table(self, step: Step) -> bool:
        """Tell whether the step gives a column that depends on this table's cells."""
        column = self.result(step)
        if column is None or isinstance(step, Read | Gaps) or not self._n_rows:
            return column is not None
        if isinstance(step, Computed):
            return any(map(self._is_from_table, step.sources))
        # A recipe may make up numbers for sources that are absent, so numbers prove nothing.
        known = column[is_known(step.wanted, column)]
        if not len(known):
            return False
        if (known != known[0]).any() or any(map(self.plan.holds, self.plan.original.metas)):
            return True
        blank = self._blank_run(step).column(step.wanted)
        return blank is None or bool(blank[0] != known[0])

    def _blank_run(self, step: Opaque) -> RecipeRun:
        key = 0, *sharing_key(step.wanted.compute_value)
        run = self._runs[key] = self._runs.get(key) or RecipeRun(blank_row(self.table))
        return run
