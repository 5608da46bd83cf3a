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
    SUPPORT_SPARSE_DATA = True

    def read(self) -> Table:
        return read_table(self.filename)

    @classmethod
    def write_file(cls, filename: str, data: Table) -> None:
        write_table(filename, data)


# Orange lists its formats once, and would not see this one if any file had been opened before.
type(FileFormat)._ext_to_attr_if_attr2.cache_clear()
