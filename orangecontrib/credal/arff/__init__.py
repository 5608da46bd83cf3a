r"""WEKA's ARFF format. Importing this lets File, Save Data and `Table("x.arff")` use it.

All the notices of a read come as one `CredalWarning`, which File shows at every load.

- An unquoted `?` is a gap, and a quoted one is a value. Infinities become gaps, with a notice.
- Attribute weights, as in `@attribute age numeric {0.5}`, are left out with a notice, and so is
  other text after a type.
- Commas and ASCII blanks separate values. Leading, repeated and trailing commas add nothing, so an
  empty cell is not a gap. A no-break space is text.
- Inside quotes, the escapes are `\n`, `\r`, `\t`, `\b`, `\f`, `\a`, `\v`, octal (`\351` is é) and
  `\u00e9`.
- A table of more than 25 million cells stays sparse if its file spells out less than a quarter of
  them.

We differ from WEKA 3.9.7 in these cases.

- `light rain` or `O'Brien`, unquoted between commas, is one value, where WEKA splits it. So
  `{a b, c}` declares two values, and `{a b c}` three.
- `'C:\data'` keeps the backslash, which WEKA drops.
- A row with one value too many is refused, and so is a negative row weight.
- A string that a sparse row leaves out is empty, and not the column's first string.
- WEKA ignores text after the end of a date's format. We read a fraction or zone after
  `yyyy-MM-dd HH:mm:ss`, ignore a time of zero, and refuse other text.
- `12.5` under `ss.SSS` is 12.5 seconds, and not 12.005. `1036` under `Hmm` is 10:36, and not 1:36.
- `YYYY-MM-dd` reads the month and day, which WEKA ignores.
- The zone `IST` is refused, as it is India and Ireland as well as WEKA's Israel.
- A day before October 1582 is Gregorian, as in Orange, and not Julian.

UTF-8, and UTF-16 or 32 with a byte-order mark, are read exactly. For anything else, such as a
Windows code page, the encoding is guessed by Beautiful Soup with chardet, and a notice names the
guess. UTF-16 with no mark is either guessed or refused, with a message that says so.

pandas parses the rows that have one value between each two commas. A megabyte that holds any other
row (sparse, weighted, with a comment at its end or a spare comma) is read word by word, many times
slower, with the same result. Memory peaks at about twice the table or twice the file, whichever is
larger.
"""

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
