"""The target's part of the plan: where the true classes come from, and what training calls them."""

from collections.abc import Sequence

import numpy as np
from Orange.data import DiscreteVariable, Domain, Table, Variable

from ...core.common.arrays import Ints
from ..cells import Cells
from ..names import is_respelled, match_values
from ..notices import notify
from ..words import listed, quoted
from .conversion import is_known
from .planner import Plan
from .reader import Reader
from .remarks import Remark, Remarks
from .sources import edits, is_imputed, is_relabelled, new_labels
from .steps import Computed, Opaque, Read, Step, leaves, only_read


class Target:
    """Finds the classes of `class_var` in tables of `domain`."""

    def __init__(self, class_var: DiscreteVariable, domain: Domain) -> None:
        self._wanted = wanted = _stem(class_var)
        self._plan = Plan(domain, Domain([], wanted), imputes=False)
        namesake = self._plan.namesake(wanted)
        self._step = self._choose(namesake if namesake is domain.class_var else None)
        start = self._step and only_read(self._step)
        #: The one column of the table that the classes come from, if there is one.
        self.own: Variable | None = start.own if start else getattr(self._step, "own", None)
        #: For each value of a categorical `own`, its class; None where training gave it none.
        self.labels: list[str | None] = []
        #: Whether the recipe gives one class to values that training told apart.
        self.merges = False
        #: Why the table's target is of no use, if it is not.
        self.problem = ""
        self.remarks = Remarks()
        if start and start.own.is_discrete and start.wanted.is_discrete:
            self._translate(start, class_var)
        elif self.own is not None and self._step and not self._step.found:
            self.problem = (
                f"The data's target '{self.own.name}' has another type or was computed differently "
                "than in training. Connect it as it was before preprocessing, or use Edit Domain."
            )

    def read(self, data: Table) -> tuple[Sequence[str | None], Ints]:
        """Return class names, and each row's index among them; -1 is no class."""
        if self.own is not None and self.labels:
            return self.labels, np.fmax(Cells(data).numbers(self.own), -1).astype(int)
        step, unknown = self._step, np.full(len(data), -1)
        if self.own is not None and self.problem:
            if is_known(self.own, Cells(data).raw(self.own)).any():
                notify(f"The predictions cannot be scored. {self.problem}")
            return (), unknown
        if step is None or not step.found:
            return (), unknown
        reader, cells = Reader(data, self._plan), Cells(data)
        column = reader.result(step)
        reader.remarks.tell()
        if column is None:
            return (), unknown
        # A formula gives a class even to a row of gaps.
        has_source = np.any([is_known(own, cells.raw(own)) for own in _columns_read(step)], axis=0)
        return step.wanted.values, np.where(has_source, np.fmax(column, -1), -1).astype(int)

    def _choose(self, own_target: Variable | None) -> Step | None:
        wanted = self._wanted
        if wanted.compute_value is None:
            return None if own_target is None else self._plan.step(wanted)
        step = self._plan.step(wanted)
        has_labels = own_target is not None and own_target.is_discrete
        # Labels that the table brings are the truth, unless the recipe starts from them.
        is_source = any(own is own_target for own in _columns_read(step))
        if has_labels and not is_source and edits(own_target)[-1].compute_value is None:
            return Read(wanted, own_target, False)
        return None if isinstance(step, Opaque) else step

    def _translate(self, start: Read, class_var: DiscreteVariable) -> None:
        own, source = start.own, start.wanted
        if start.as_is:
            matches = dict(zip(own.values, source.values, strict=True))
        else:
            matches = match_values(own.values, source.values)
        classes = self._classes_of_values(source)
        # A value that training never saw is a class of its own, which no model gets right.
        labels = [classes[matches[value]] if value in matches else value for value in own.values]
        spelled = match_values([n for n in labels if n is not None], class_var.values)
        if not spelled:
            self.problem = (
                f"The data's classes ({quoted(own.values)}) are not the model's "
                f"({quoted(class_var.values)}). Rename them with Edit Domain."
            )
            return
        self.labels = [None if name is None else spelled.get(name, name) for name in labels]
        given = [c for value in set(matches.values()) if (c := classes[value]) is not None]
        self.merges = len(set(given)) < len(given)
        if not start.as_is and (
            pairs := [f"'{a}' as '{b}'" for a, b in matches.items() if is_respelled(a, b)]
        ):
            self.remarks.add(Remark.CLASSES_RESPELLED, listed(pairs))
        if isinstance(self._step, Computed) and self._step.remark:
            self.remarks.add(self._step.remark, f"'{own.name}'")

    def _classes_of_values(self, source: DiscreteVariable) -> dict[str, str | None]:
        """Return the class that the recipe gives to each value of its only source."""
        if not isinstance(self._step, Computed):
            return {value: value for value in source.values}
        wanted, domain = self._step.wanted, Domain([source])
        table = Table.from_numpy(domain, np.arange(len(source.values), dtype=float)[:, None])
        codes = Reader(table, Plan(domain, Domain([], wanted), imputes=False)).column(wanted)
        names = [None if np.isnan(code) else wanted.values[int(code)] for code in codes]
        return dict(zip(source.values, names, strict=True))


def _stem(class_var: DiscreteVariable) -> DiscreteVariable:
    """Undo the last steps that keep every name: reordering, dropping unused classes, imputing."""
    while is_imputed(class_var) or is_relabelled(class_var):
        source = class_var.compute_value.variable
        labels = {} if is_imputed(class_var) else new_labels(class_var)
        if source.name != class_var.name or any(old != new for old, new in labels.items()):
            break
        class_var = source
    return class_var


def _columns_read(step: Step) -> list[Variable]:
    return [leaf.own for leaf in leaves(step) if isinstance(leaf, Read)]
