"""TAN Viewer's background work: fitting and cross-validating a model's settings, with edits."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import pandas as pd
from Orange.data import Table

from ..core.common.progress import Progress, part_of
from ..counting.learners import learner_like
from ..counting.models import TreeAugmentedModel
from ..counting.structure import same_fit
from ..data.arcs import Edit, edited_arguments
from ..data.notices import collect
from ..data.targets import target_problem, training_rows
from .run import evaluate


class Tree(NamedTuple):
    """A model, with what is drawn and output of it."""

    model: TreeAugmentedModel
    nodes: pd.DataFrame
    arcs: Table
    #: None unless the model was fitted here.
    learner: Any = None
    notices: Sequence[str] = ()


class TreeScores(NamedTuple):
    #: None if the cross-validation failed. The notices then say why.
    values: pd.Series | None
    notices: Sequence[str]


def tree_of(model: TreeAugmentedModel) -> Tree:
    structure = model.structure
    nodes = structure.nodes().join(structure.thinnest_classes().add_prefix("thinnest_"))
    return Tree(model, nodes.join(structure.thin_shares()), structure.to_table())


def check_data(data: Table) -> None:
    if problem := target_problem(data.domain):
        raise ValueError(problem)
    training_rows(data)


class Trials:
    """One model's settings on one table. The unedited tree and all scores are worked out once."""

    def __init__(self, model: TreeAugmentedModel, data: Table) -> None:
        self._model, self._data = model, data
        self._unedited: Tree | None = None
        self._scores: dict[frozenset[Edit], TreeScores] = {}

    def missing(self, edits: Sequence[Edit]) -> list[str]:
        """Return the names in the edits that are no features of the data."""
        known = {variable.name for variable in self._data.domain.attributes}
        if self._unedited is not None:  # a preprocessor may make features of its own
            known |= {variable.name for variable in self._unedited.model.domain.attributes}
        names = dict.fromkeys(name for edit in edits for name in (edit.parent, edit.child))
        return [name for name in names if name not in known]

    def usable(self, edits: Sequence[Edit]) -> list[Edit]:
        missing = set(self.missing(edits))
        return [edit for edit in edits if not edit.pair & missing]

    def fit(self, edits: Sequence[Edit], progress: Progress) -> Tree:
        if self._unedited is None:
            self._unedited = self._fit([], part_of(progress, 0, 0.5))
            progress = part_of(progress, 0.5, 1)
        edits = self.usable(edits)
        return self._fit(edits, progress) if edits else self._unedited

    def mismatch(self) -> str | None:
        """Say so if the input model is not what its settings give on the data."""
        model = self._model
        if self._unedited is None or same_fit(model.structure, self._unedited.model.structure):
            return None
        cause = "other data"
        if model.preprocessors is None:
            cause += ", or with a preprocessor, which a saved model does not record"
        elif model.preprocessors:
            cause += ", or with a preprocessor that draws at random"
        return (
            f"The input model was fitted on {cause}. "
            "The picture, scores and outputs are of a new fit on Data, with the model's parameters."
        )

    def scores(self, edits: Sequence[Edit]) -> TreeScores | None:
        """Return the scores with these edits, if they are known by now."""
        return self._scores.get(frozenset(self.usable(edits)))

    def cross_validate(self, edits: Sequence[Edit], progress: Progress) -> None:
        """`evaluate` makes the same folds of a table every time."""
        edits, values = self.usable(edits), None
        with collect() as notices:
            try:
                results = evaluate(self._data, [self._learner(edits)], callback=progress)
                values = None if results.errors else results.scores().iloc[0]
            except ValueError as error:
                notices.append(f"No scores: {error}")
        # A failure is the last notice, and the one to show.
        self._scores[frozenset(edits)] = TreeScores(
            values, notices[-1:] if values is None else notices
        )

    def _learner(self, edits: Sequence[Edit]) -> Any:
        try:
            arguments = edited_arguments(self._model.params, edits)
        except ValueError as error:
            raise ValueError(
                f"The edits do not fit this model. {error} To drop an edit, press Take Back."
            ) from error
        learner = learner_like(self._model, **arguments)
        if edits:
            learner.name = f"{learner.name} (edited)"
        return learner

    def _fit(self, edits: Sequence[Edit], progress: Progress) -> Tree:
        learner = self._learner(edits)
        with collect() as notices:
            model = learner(self._data, progress)
        return tree_of(model)._replace(learner=learner, notices=notices)
