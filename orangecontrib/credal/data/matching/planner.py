"""Decides, from two domains alone, where each of a model's columns comes from."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from functools import cached_property

from Orange.data import Domain, Variable
from Orange.preprocess.discretize import Discretizer
from Orange.preprocess.impute import ReplaceUnknownsModel

from ..cells import places_in, variable_named
from ..names import as_number, as_truth, by_key, loosely, match_values, unseparated
from ..recipes import lineage
from .one_sided import measured
from .remarks import Remark
from .sameness import Sameness
from .sources import (
    RARE,
    ancestry,
    edits,
    has_pool,
    is_columnwise,
    is_imputed,
    is_relabelled,
    is_retyped,
    new_labels,
    sharing_key,
    sources_of,
)
from .steps import Computed, Gaps, Opaque, Read, Step, leaves, only_read

_plans: ContextVar[dict[tuple[int, int], "Plan"] | None] = ContextVar("plans", default=None)


class Plan:
    """Finds columns in tables of `domain`, for a model that was trained on `original`.

    With `imputes=False` the training recipes leave gaps unfilled, as true classes need.

    >>> from Orange.data import Table
    >>> iris, zoo = Table("iris").domain, Table("zoo").domain
    >>> Plan(zoo, iris).step(iris["petal width"]).remark.name
    'ABSENT'
    """

    def __init__(self, domain: Domain, original: Domain, imputes: bool = True) -> None:
        self.domain, self.original, self._imputes = domain, original, imputes
        self._same = Sameness()
        # By id, since variables that differ compare equal. Each step keeps its variable alive.
        self._steps: dict[int, Step] = {}
        self._shared: dict[tuple[int, ...], tuple[tuple[Step, ...], bool]] = {}

    def step(self, wanted: Variable) -> Step:
        """Return where a column of the model, or a source of one, comes from."""
        step = self._steps.get(id(wanted))
        if step is None:
            step = self._steps[id(wanted)] = self._choose(wanted)
        return step

    def steps(self, features: Iterable[Variable]) -> list[Step]:
        """Return where the features come from. One step stands for all of a projection's."""
        steps = map(self.step, features)
        return list({id(getattr(step, "sources", step)): step for step in steps}.values())

    def leaves(self, features: Iterable[Variable]) -> list[Read | Gaps | Opaque]:
        """Return what the features are made from in the end, each once."""
        return list(dict.fromkeys(leaf for step in self.steps(features) for leaf in leaves(step)))

    def holds(self, wanted: Variable) -> bool:
        """Tell whether the table has this very column, so that its cells need no conversion."""
        own = variable_named(self.domain, wanted.name)
        return own is wanted or (
            own is not None and self._same(own, wanted) and _coded_alike(own, wanted)
        )

    def namesake(self, wanted: Variable | str) -> Variable | None:
        """Return the column of this name, or else the only one that is spelled nearly so."""
        if (column := variable_named(self.domain, str(wanted))) is not None:
            return column
        for key, (own_names, training_names) in self._by_spelling.items():
            name = own_names.get(spelling := key(str(wanted)))
            if name is not None and training_names.get(spelling, "") is not None:
                return variable_named(self.domain, name)
        return None

    @cached_property
    def _by_spelling(self) -> dict[Callable[[str], str], list[dict[str, str | None]]]:
        sides = places_in(self.domain), {variable.name for variable in self.training_columns}
        return {key: [by_key(names, key) for names in sides] for key in (loosely, unseparated)}

    @cached_property
    def training_columns(self) -> list[Variable]:
        return list(ancestry(self.original.variables + self.original.metas))

    @cached_property
    def _training_recipes(self) -> set[int]:
        return {id(variable.compute_value) for variable in self.training_columns}

    def _choose(self, wanted: Variable) -> Step:
        own = self.namesake(wanted)
        if own is not None and self._same(own, wanted):
            return Read(wanted, own, True) if _coded_alike(own, wanted) else _by_values(wanted, own)
        if wanted.compute_value is None:
            return Gaps(wanted, None, Remark.ABSENT) if own is None else _for_raw(wanted, own)
        if own is None:
            return self._by_recipe(wanted)
        if has_pool(wanted) and own.is_discrete and _made_alike(own, wanted):
            return Read(wanted, own, False)
        history = edits(own)
        if any(v.compute_value is not None and self._same(v, wanted) for v in history[1:]):
            return _by_values(wanted, own)
        computed = self._by_recipe(wanted)
        if history[-1].compute_value is None:
            return _recipe_or_namesake(computed, own)
        return computed if computed.found else Gaps(wanted, own, Remark.OTHER_RECIPE)

    def _by_recipe(self, wanted: Variable) -> Step:
        recipe = wanted.compute_value
        if not self._imputes and is_imputed(wanted):
            return self.step(recipe.variable)
        if is_columnwise(recipe):
            source = self.step(recipe.variable)
            if isinstance(source, Read) and is_retyped(wanted):
                return _past_retyping(wanted, source)
            return Computed(wanted, (source,), source.found)
        key = sharing_key(recipe)
        if key not in self._shared:
            self._shared[key] = (), False  # ends the search if a recipe leads back to itself
            variables = sources_of(recipe)
            if not variables and id(recipe) not in self._training_recipes:
                # The learner's preprocessor made it, from the columns that training had.
                variables = list(self.original.attributes)
            sources = tuple(map(self.step, variables))
            needed = sources[:1] if isinstance(recipe, ReplaceUnknownsModel) else sources
            self._shared[key] = sources, all(source.found for source in needed)
        sources, found = self._shared[key]
        return Computed(wanted, sources, found) if sources else Opaque(wanted, None)


@contextmanager
def planning_once() -> Iterator[None]:
    """Let this thread use its plans again, as the folds of one fit have the same columns."""
    outer = _plans.get()
    token = _plans.set({} if outer is None else outer)
    try:
        yield
    finally:
        _plans.reset(token)


def plan_for(domain: Domain, original: Domain) -> Plan:
    if (plans := _plans.get()) is None:
        return Plan(domain, original)
    # By id, since domains that differ compare equal. The plan keeps both alive.
    if (key := (id(domain), id(original))) not in plans:
        plans[key] = Plan(domain, original)
    return plans[key]


def _made_alike(own: Variable, wanted: Variable) -> bool:
    """Pooling rewrites a column's recipes, so its former self is known only by their kinds."""
    one, other = ([(v.name, type(v.compute_value)) for v in lineage(x)] for x in (own, wanted))
    return one == other


def _coded_alike(own: Variable, wanted: Variable) -> bool:
    """Tell whether two columns of one type and recipe hold the same cells for the same things."""
    if not own.is_discrete or own.values == wanted.values:
        return True
    # The same cuts give the same codes, even if the labels have other decimals.
    return isinstance(own.compute_value, Discretizer)


def _by_values(wanted: Variable, own: Variable) -> Read | Gaps:
    """Read a column that holds the wanted quantity, converting it if its type allows."""
    remark = Remark.IMPUTED if any(map(is_imputed, edits(own))) else None
    if own.is_discrete and wanted.is_discrete:
        if own.values == wanted.values:
            return Read(wanted, own, True, remark)
        found = not own.values or has_pool(wanted) or bool(match_values(own.values, wanted.values))
        return Read(wanted, own, False, remark, found)
    if type(own) is type(wanted):
        return Read(wanted, own, True, remark)
    if own.is_discrete and wanted.is_continuous:
        return Read(wanted, own, False, Remark.RETYPED, any(measured(own.values, wanted)))
    if _is_convertible(own, wanted):
        return Read(wanted, own, False, Remark.RETYPED)
    return Gaps(wanted, own, Remark.WRONG_TYPE)


def _is_convertible(own: Variable, wanted: Variable) -> bool:
    if own.is_string or wanted.is_string:
        return bool(own.is_string or own.is_discrete)
    values = wanted.values if wanted.is_discrete and not own.is_time else ()
    return values == (RARE,) or any(
        as_number(v) is not None or as_truth(v) is not None for v in values
    )


def _for_raw(wanted: Variable, own: Variable) -> Step:
    """Match a column that training did not compute with its namesake."""
    origin = edits(own)[-1]
    if origin.compute_value is None:
        return _by_values(wanted, own)
    _, *earlier = lineage(origin)
    # Normalize gives its result the name of its source, and another meaning.
    is_rewritten = any(source.name in (own.name, origin.name) for source in earlier)
    unproven = None if is_rewritten and own.is_continuous else _on_trust(wanted, own)
    return unproven or Gaps(wanted, own, Remark.OTHER_RECIPE)


def _on_trust(wanted: Variable, own: Variable) -> Read | None:
    """Read a namesake where only one side has a recipe, as happens when a table is saved."""
    step = _by_values(wanted, own)
    if type(own) is not type(wanted) or not isinstance(step, Read) or not step.found:
        return None
    if edits(wanted)[-1].compute_value is None and edits(own)[-1].compute_value is None:
        return step
    return replace(step, remark=Remark.BY_VALUES if own.is_discrete else Remark.BY_NAME)


def _recipe_or_namesake(computed: Step, own: Variable) -> Step:
    """Choose for a namesake with no recipe: it is the recipe's source, or its saved result."""
    wanted, start = computed.wanted, only_read(computed)
    if isinstance(computed, Read) and computed.found:
        return computed
    saved = _on_trust(wanted, own)
    if saved is None:
        return computed
    if isinstance(computed, Opaque):
        return replace(computed, fallback=saved)
    if not computed.found:
        return saved
    if start is None or not isinstance(computed, Computed):
        return computed
    if start.own is not own:  # the table has the column under its old name and its new one
        return replace(computed, remark=Remark.RENAMED) if saved.remark is None else computed
    if not own.is_discrete:
        return computed
    if not start.wanted.is_discrete:
        # The labels of intervals, such as "< 5.7", could pass for lab values.
        numbers, _, ambiguous = measured(own.values, start.wanted)
        return computed if numbers or ambiguous else saved
    as_result = match_values(own.values, wanted.values)
    as_source = match_values(own.values, start.wanted.values)
    if len(as_result) > len(as_source):
        return saved
    if len(as_result) == len(as_source) and _renames_any(wanted, as_result):
        is_done = _renames_any(own, as_result)  # the table shows that it was relabelled too
        return saved if is_done else replace(computed, remark=Remark.RENAMED)
    return computed


def _renames_any(variable: Variable, values: dict[str, str]) -> bool:
    labels = (new_labels(edit) for edit in edits(variable) if is_relabelled(edit))
    return any(new.get(value, value) != value for new in labels for value in values.values())


def _past_retyping(wanted: Variable, source: Read) -> Step:
    """Read what training retyped directly, since that recipe knows only the training values."""
    step = _by_values(wanted, source.own)
    if isinstance(step, Read) and source.remark is not Remark.RETYPED:
        return replace(step, remark=source.remark)
    return step
