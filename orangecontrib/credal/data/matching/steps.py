"""The four places that a model's column can come from. `found` is what the domains promise."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeAlias

from Orange.data import Variable

from .remarks import Remark


@dataclass(slots=True, eq=False)
class Read:
    """The table's column `own`: cell for cell if `as_is`, or else through its values' names."""

    wanted: Variable
    own: Variable
    as_is: bool
    remark: Remark | None = None
    found: bool = True


@dataclass(slots=True, eq=False)
class Computed:
    """The training recipe, run on `sources`. Columns of one shared recipe share that tuple."""

    wanted: Variable
    sources: tuple["Step", ...]
    found: bool
    remark: Remark | None = None


@dataclass(slots=True, eq=False)
class Opaque:
    """A recipe that does not show its sources, run on the table; `fallback` is read if it fails."""

    wanted: Variable
    fallback: Read | None
    found: bool = True


@dataclass(slots=True, eq=False)
class Gaps:
    """Nowhere, for the reason `remark`. `own` is a namesake that cannot be used."""

    wanted: Variable
    own: Variable | None
    remark: Remark
    found: bool = False


Step: TypeAlias = Read | Computed | Opaque | Gaps


def leaves(step: Step) -> Iterator[Read | Gaps | Opaque]:
    """Yield what a model's column is made from, in the end."""
    waiting, seen = [step], set()
    while waiting:
        if not isinstance(step := waiting.pop(), Computed):
            yield step
        elif id(step.sources) not in seen:
            seen.add(id(step.sources))
            waiting += step.sources[::-1]


def only_read(step: Step) -> Read | None:
    """Return the one column of the table that a chain of recipes starts from, if there is one."""
    while isinstance(step, Computed) and len(step.sources) == 1:
        step = step.sources[0]
    return step if isinstance(step, Read) else None
