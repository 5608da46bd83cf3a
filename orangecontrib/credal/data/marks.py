"""The nonMAR marks: which features' gaps may have a reason.

A mark is a word under the key "nonMAR" in `Variable.attributes`, so it travels with the column.
Format 1 has the four words below. A later format may add words, and never changes their meaning.
"""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from Orange.data import Domain, Table, Variable

from .recipes import comparable, lineage
from .tables import copied, refuse_frame
from .words import quoted


class Mark(NamedTuple):
    """Whether a feature's gaps are nonMAR in `training`, and in `test`."""

    training: bool = False
    test: bool = False


USE_MARKS = "NCC, NCC-EDM, TANC, LNCC and Pooled Counts use them."
KEY = "nonMAR"
_MARKS = {
    "both": Mark(True, True),
    "training": Mark(True, False),
    "test": Mark(False, True),
    "none": Mark(False, False),
}
WORDS = {mark: word for word, mark in _MARKS.items()}


def mark_of(variable: Variable) -> Mark:
    """Return a feature's own mark, or else that of the column it was computed from."""
    for source in lineage(variable):
        if KEY in source.attributes:
            return mark_from_word(source.attributes[KEY], source.name)
    return Mark()


def mark_from_word(word: object, name: str) -> Mark:
    mark = _MARKS.get(str(word).strip().lower())
    if mark is None:
        raise ValueError(
            f"'{name}' has the mark {KEY}={word}, which this release does not know. Use one of "
            f"{quoted(_MARKS)}, or update Orange3-Credal if a later release wrote it."
        )
    return mark


def non_mar_marks(data: Table | Domain) -> dict[str, Mark]:
    """Return the marked features of `data` by name."""
    refuse_frame(data)
    domain = data if isinstance(data, Domain) else data.domain
    marks = {variable.name: mark_of(variable) for variable in domain.attributes}
    return {name: mark for name, mark in marks.items() if any(mark)}


def mark_non_mar(
    data: Table,
    features: Iterable[str | Variable] | str | None = None,
    training: bool = True,
    test: bool = True,
) -> Table:
    """Return a copy of `data` in which the gaps of `features` (default: all) may hide any value.

    `training` marks the gaps of rows that are learned from, and `test` those of rows that are
    predicted. The features get exactly this mark, so False for both clears it.

    >>> data = mark_non_mar(Table("heart_disease"), ["thal"], test=False)
    >>> non_mar_marks(data)
    {'thal': Mark(training=True, test=False)}
    """
    refuse_frame(data)
    mark = Mark(bool(training), bool(test))
    return with_marks(data, dict.fromkeys(feature_names(data.domain, features), mark))


def with_marks(data: Table, marks: Mapping[str, Mark]) -> Table:
    """Return a new table in which the named features have these marks."""
    domain = data.domain
    attributes = [_marked(v, marks[v.name]) if v.name in marks else v for v in domain.attributes]
    return copied(data, Domain(attributes, domain.class_vars, domain.metas))


def feature_names(domain: Domain, features: Iterable[str | Variable] | str | None) -> list[str]:
    """Return the names of `features`, or of all features, refusing any that is not one."""
    known = dict.fromkeys(variable.name for variable in domain.attributes)
    if features is None:
        return list(known)
    features = [features] if isinstance(features, str | Variable) else features
    names = list(dict.fromkeys(str(feature) for feature in features))
    if unknown := [name for name in names if name not in known]:
        raise ValueError(
            f"Not a feature of this table: {quoted(unknown)}. Its features are {quoted(known)}."
        )
    return names


def _marked(variable: Variable, mark: Mark) -> Variable:
    variable = comparable(variable).make_proxy()
    variable.attributes.pop(KEY, None)
    # "none" is written only to override the mark of a source column.
    if any(mark) or any(KEY in source.attributes for source in lineage(variable)):
        variable.attributes[KEY] = WORDS[mark]
    return variable


def portable_attributes(variable: Variable) -> dict[str, object]:
    """Return the variable's attributes with an inherited mark spelled out, as a file needs it."""
    mark = mark_of(variable)
    return {**variable.attributes, **({KEY: WORDS[mark]} if any(mark) else {})}
