"""WEKA's ARFF format. Importing this lets File, Save Data and `Table("x.arff")` use it."""

from Orange.data import Table
from Orange.data.io import FileFormat

from .reading import read_table
from .syntax import ArffError
from .writing import write_table

__all__ = ["ArffError", "ArffFormat"]


class ArffFormat(FileFormat):
    EXTENSIONS = (".arff", ".ARFF")
    DESCRIPTION = "WEKA ARFF file"
    SUPPORT_COMPRESSED = True
    SUPPORT_SPARSE_DATA = True

    def read(self) -> Table:
        return read_table(self.filename)

    @classmethod
    def write_file(cls, filename: str, data: Table) -> None:
        write_table(filename, data)


def _forget_listed_formats() -> None:
    """Orange caches its list of formats, and would miss this one if a file was opened before.

    The cache is private, so it is found by what it does and not by its name.
    """
    for member in vars(type(FileFormat)).values():
        if hasattr(member, "cache_clear"):
            member.cache_clear()


_forget_listed_formats()
