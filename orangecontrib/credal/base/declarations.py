"""The parameters of the papers' learners."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import Any

from Orange.data import Table

from ..data.arcs import Pair, pairs_from_table, parent_of_each
from ..data.words import counted, listed
from .parameters import ChoiceParameter, NumberParameter, Parameter

# Saved workflows name a point of the caution curve by its value, so a sweep may only gain values.
CAUTION = NumberParameter(
    "s",
    "Caution (s)",
    "About how many contrary cases an answer must withstand. "
    "Raise it for fewer, safer decisions. 1 or 2 is usual.",
    least=0,
    excludes_least=True,
    most=1e9,
    sweep=(
        *(0.01, 0.03, 0.1, 0.25, 0.5, 0.75, 1, 1.5, 2, 2.5, 3, 4, 5, 6, 7, 8, 10, 12, 14, 16),
        *(20, 24, 28, 32, 40, 48, 56, 64, 80, 96, 128, 160, 192, 256),
    ),
)
EVEN_SHARE = NumberParameter(
    "epsilon",
    "Smoothing (ε)",
    "The share of the caution that is spread evenly instead. At 0, one value never seen in a "
    "class stops that class from winning. At 1, almost every row is decided.",
    least=0,
    most=1,
    sweep=(0, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.75, 1),
    bolder="higher",
    symbol="ε",
)
EVEN_PRIOR = replace(
    CAUTION, label="Prior rows (s)", help="How many imagined rows are spread over each table."
)
LIKELIHOOD_CUT = NumberParameter(
    "alpha",
    "Least likelihood (α)",
    "Every model at least this likely, compared with the best one, has a say. "
    "Lower it for more caution: fewer, safer decisions.",
    least=0,
    excludes_least=True,
    most=1,
    sweep=(
        *(1, 0.95, 0.9, 0.85, 0.75, 0.6, 0.5, 0.4, 0.3, 0.25, 0.15, 0.1, 0.05, 0.03, 0.02, 0.01),
        *(3e-3, 1e-3, 3e-4, 1e-4, 1e-5, 1e-6, 1e-7, 1e-9),
    ),
    bolder="higher",
    symbol="α",
)
LEAST_ODDS = NumberParameter(
    "odds",
    "Least odds",
    "A class is ruled out only by one that is more than this many times as probable. "
    "Raise it to doubt close calls.",
    least=1,
    most=1e6,
    sweep=(1, 1.25, 1.5, 2, 3, 4, 6, 9, 19, 49, 99),
)
THRESHOLD = NumberParameter(
    "threshold",
    "Probability threshold",
    "A row is decided when its most probable class reaches this.",
    least=0,
    most=1,
    sweep=(
        *(0, 0.3, 0.4, 0.5, 0.55, 0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.88, 0.9, 0.93, 0.95, 0.96),
        *(0.97, 0.98, 0.985, 0.99, 0.993, 0.995, 0.997, 0.998, 0.999, 0.9995, 0.9999, 0.99999),
        0.999999,
    ),
)
KEEP_EMPTY = ChoiceParameter(
    "keep_empty_classes",
    "Keep classes with no training rows",
    "Nothing speaks against such a class, so keeping it leaves many rows undecided.",
    choices={False: "No", True: "Yes"},
    needs_fit=True,
)
PRIOR_KIND = ChoiceParameter(
    "prior",
    "Contrary cases",
    "Shared: one imagined case works against the whole model. Separate: each table meets "
    "its own worst case, which leaves more rows undecided.",
    choices={"edm": "Shared by all tables", "local": "Separate for each table (TANC*)"},
)


class _StructureParameter(ChoiceParameter):
    """A rule's name, or the arcs themselves."""

    def checked(self, value: Any) -> Any:
        if not isinstance(value, Mapping | Table):
            return super().checked(value)
        if isinstance(value, Table):
            return parent_of_each(pairs_from_table(value))
        return parent_of_each((str(p), str(child)) for child, p in value.items() if p is not None)

    def text(self, value: Any) -> str:
        return (
            super().text(value) if isinstance(value, str) else f"{counted(len(value), 'arc')} given"
        )

    def _allowed(self) -> str:
        return super()._allowed() + ", or a mapping from features to their parents"


STRUCTURE = _StructureParameter(
    "structure",
    "Arcs",
    "Which features may depend on each other. Each arc thins the counts, so the default keeps "
    "only those that improve the answers on the training data.",
    choices={
        "cautious": "Only those that help",
        "mdl": "Full tree, simple arcs first (MDL)",
        "chow-liu": "Full tree, strong arcs first (Chow–Liu)",
        "naive": "None",
    },
    needs_fit=True,
)


def _is_several(value: object) -> bool:
    return isinstance(value, Collection) and not isinstance(value, str)


class _Required(Parameter):
    def checked(self, value: Any) -> dict[str, str] | None:
        if value is None:
            return None
        if isinstance(value, Table):
            return parent_of_each(pairs_from_table(value)) or None
        if not isinstance(value, Mapping) or any(parent is None for parent in value.values()):
            raise ValueError(
                f"{self.name} must be a mapping like {{'child': 'parent'}}, or a table of arcs, "
                f"not {value!r}."
            )
        pairs = (
            (str(parent), str(child))
            for child, parents in value.items()
            for parent in (parents if _is_several(parents) else [parents])
        )
        return parent_of_each(pairs) or None

    def text(self, value: dict[str, str]) -> str:
        return listed((f"{parent} → {child}" for child, parent in value.items()), 20)


class _PairsParameter(Parameter):
    """Pairs of features, in which the order does not matter."""

    def checked(self, value: Any) -> list[Pair] | None:
        if value is None:
            return None
        given = pairs_from_table(value) if isinstance(value, Table) else value
        given = given.items() if isinstance(given, Mapping) else given
        pairs: dict[frozenset[str], Pair] = {}
        for pair in given if isinstance(given, Iterable) else [given]:
            if not _is_several(pair) or len(pair) != 2:
                raise ValueError(
                    f"{self.name} must be a list of pairs like [('a', 'b')], or a table of arcs, "
                    f"not {value!r}."
                )
            first, second = map(str, pair)
            if first == second:
                raise ValueError(f"{self.name} pairs '{first}' with itself. Name two features.")
            pairs.setdefault(frozenset((first, second)), (first, second))
        return list(pairs.values()) or None

    def text(self, value: list[Pair]) -> str:
        return listed((f"{first} – {second}" for first, second in value), 20)


CONSTRAINTS = (
    _Required("required", "Required arcs", needs_fit=True, optional=True),
    _PairsParameter("forbidden", "Forbidden arcs", needs_fit=True, optional=True),
    _PairsParameter("removed", "Removed arcs", needs_fit=True, optional=True),
)
