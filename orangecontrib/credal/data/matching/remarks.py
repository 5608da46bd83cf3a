"""What the user is told about a table that differs from the training data."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import Enum

from Orange.data import Variable
from Orange.data.table import DomainTransformationError

from ..notices import notify
from ..words import listed, quoted

_MAPPING = (
    "To map other names to these, select the column in Edit Domain, make it categorical, and "
    "rename its values."
)


class IncompatibleDataError(DomainTransformationError, ValueError):
    """The table does not belong with this model. Orange's widgets catch the first base class."""


class Remark(Enum):
    """A kind of difference: what it is about, whether that leaves gaps, and the cure."""

    ABSENT = "Missing columns", True, "Add them, or check their names."
    WRONG_TYPE = (
        "Columns of another type than in training",
        True,
        "Set their type in File or Edit Domain.",
    )
    OTHER_RECIPE = (
        "Columns that were computed differently than in training",
        True,
        "Connect the data as it was before preprocessing, or use Apply Domain.",
    )
    UNKNOWN = "Values that training never had", True, "Check their spelling."
    AMBIGUOUS = (
        "Ambiguous numbers",
        True,
        "Their comma or point may mark the thousands or the decimals. Write 1960 or 1.96, not "
        "1,960, or set the number format in CSV File Import.",
    )
    AMBIGUOUS_CODES = (
        "Numbers that fit several categories",
        True,
        "Load the column as text or as categorical, so that each code keeps all its digits.",
    )
    NOT_NUMBERS = (
        "Values that are not numbers",
        True,
        "Write numbers with no units, and leave a cell empty if its value is unknown.",
    )
    NOT_TIMES = (
        "Values that could not be read as dates or times",
        True,
        "Write them as 2024-03-31 or 14:05, or choose their format in Edit Domain. "
        "Leave a cell empty if its value is unknown.",
    )
    FAILED = (
        "Columns that could not be computed from this table",
        True,
        "Connect the same kind of data as in training, such as a corpus for a bag of words.",
    )
    RESPELLED = "Matched despite letter case, blanks, punctuation or encoding", False, ""
    PUNCTUATED = "Numbers were read despite their punctuation, such as a decimal comma", False, ""
    CLASSES_RESPELLED = "Matched classes despite letter case, blanks or punctuation", False, ""
    RETYPED = (
        "Read by their values, though of another type than in training",
        False,
        "Set their type in File or Edit Domain.",
    )
    BY_VALUES = (
        "Matched by value names, though only one of the tables computes the column",
        False,
        "",
    )
    BY_NAME = (
        "Taken as they are, though nothing shows that they were computed as in training",
        False,
        "If they were not, the answers are wrong: connect the data as it was before preprocessing.",
    )
    IMPUTED = "Read with the values that were imputed in this table", False, ""
    RENAMED = (
        "Renamed as in training, though they or their values may have their new names already",
        False,
        "If so, the answers are wrong: connect the data as it was before Edit Domain.",
    )
    NORMALISED = (
        "Normalised as in training, though they look normalised already",
        False,
        "If so, the answers are wrong: connect the data as it was before preprocessing.",
    )

    def __init__(self, subject: str, leaves_gaps: bool, cure: str) -> None:
        self.subject, self.leaves_gaps, self.cure = subject, leaves_gaps, cure


@dataclass
class Remarks:
    """Gathers what differs, so that each kind makes one message."""

    items: dict[Remark, dict[str, None]] = field(default_factory=dict)
    #: The columns whose recipes did not run, for want of a source.
    uncomputed: dict[str, None] = field(default_factory=dict)
    #: What the last recipe that failed said.
    error: str = ""
    #: Cures that fit this table better than the usual ones.
    cures: dict[Remark, str] = field(default_factory=dict)
    #: The categories whose values were not found.
    expected: dict[Remark, dict[str, Variable]] = field(default_factory=dict)
    #: The columns whose other type is due to cells that a remark names. Retyping would lose those.
    explained: set[str] = field(default_factory=set)

    def add(self, remark: Remark, item: str, wanted: Variable | None = None) -> None:
        self.items.setdefault(remark, {})[item] = None
        if wanted is not None and wanted.is_discrete and wanted.values:
            self.expected.setdefault(remark, {})[wanted.name] = wanted

    def causes(self) -> list[str]:
        """Return the reasons for gaps, worded for a table that is refused."""
        return [self._sentence(remark, "") for remark in self._kinds() if remark.leaves_gaps]

    def notices(self) -> list[str]:
        kinds = self._kinds()
        notices = [self._sentence(r, " count as gaps" if r.leaves_gaps else "") for r in kinds]
        if notices and self.uncomputed:
            notices[0] += f" Until then, {quoted(self.uncomputed)} cannot be computed either."
        return notices

    def tell(self) -> None:
        for notice in self.notices():
            notify(notice)

    def _kinds(self) -> list[Remark]:
        return [remark for remark in Remark if remark in self.items]

    def _sentence(self, remark: Remark, verb: str) -> str:
        items = listed(self.items[remark])
        if remark is Remark.FAILED:
            items += f" ({self.error})"
        cure = self.cures.get(remark, remark.cure)
        if expected := list(self.expected.get(remark, {}).values())[:6]:
            had = "; ".join(f"{quoted(v.values)} in '{v.name}'" for v in expected)
            cure += f" Training had {had}. {_MAPPING}"
        return f"{remark.subject}{verb}: {items}. {cure}".rstrip()


def undeclared_codes(columns: Iterable[str]) -> ValueError:
    """Return the error for categorical cells that stand for no value."""
    return ValueError(
        f"Some cells of {quoted(columns)} are not among the column's declared values. "
        "Categories must be coded 0, 1, 2 and so on."
    )
