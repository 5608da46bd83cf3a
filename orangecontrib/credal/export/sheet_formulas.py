"""Spells a model's formulas for a spreadsheet, in functions that Excel 2007 already had."""

from collections.abc import Iterable, Sequence
from typing import Any

from xlsxwriter.utility import xl_col_to_name, xl_range_abs

from ..core.common.arrays import Floats
from ..data.names import unseparated
from .description import Description
from .program import GAP, GAP_TEXTS, KNOWN, UNREADABLE, Program
from .spelling import plain_spellings, spelled_numbers

#: Stands for the row's number in a formula.
ROW = "\0"
#: A spreadsheet counts days from the end of 1899, and Orange seconds from 1970.
_DAYS_TO_1970, _DAY = 25569, 86400
#: How many columns the user's table may have beyond the model's.
_SPARE_COLUMNS = 1000


class Formula(str):
    """A cell of `Model` that is computed. Any other string there is text."""


class Sheets(Program):
    JOIN, LONGEST_SUM = "&", 6000

    def __init__(self, first_input: int, columns: Sequence[str]) -> None:
        """The user's table starts in the column `first_input`, and must have these `columns`."""
        #: The title and the formula of each column of `Working`.
        self.steps: list[tuple[str, str]] = []
        #: The title and the cells of each row of `Model`.
        self.tables: list[tuple[str, Sequence[Any]]] = []
        #: For each category's column, the range that lists its values.
        self.choices: dict[str, str] = {}
        last = min(first_input + len(columns) + _SPARE_COLUMNS, 16383)
        self._inputs = f"Rows!${xl_col_to_name(first_input)}:${xl_col_to_name(last)}"
        self._header = f"INDEX({self._inputs},1,0)"
        self._texts: dict[str, str] = {}
        self._gap_texts = self._table("texts that are a gap", [t for t in GAP_TEXTS if t])
        #: For each column, the cell that says where the user's table has it; 0 if it has not.
        self.places = dict(map(self._find, columns, plain_spellings(columns, unseparated)))

    def _table(self, title: str, cells: Sequence[Any]) -> str:
        row = len(self.tables)
        self.tables.append((title, cells))
        return f"Model!{xl_range_abs(row, 1, row, max(len(cells), 1))}"

    def _find(self, name: str, plain: str | None) -> tuple[str, str]:
        """MATCH would ignore case, and take * and ? for wildcards."""
        header, formula = self._header, "0"
        fits = [f"EXACT({header},{self.text(name)})"]
        if plain is not None:
            spaced = self.text(" ".join(plain.replace("_", " ").split()))
            fits.append(f'EXACT(LOWER(TRIM(SUBSTITUTE({header},"_"," "))),{spaced})')
        for fit in reversed(fits):
            place = f"SUMPRODUCT({fit}*COLUMN({header}))-COLUMN(INDEX({self._inputs},1,1))+1"
            formula = f"IF(SUMPRODUCT(--{fit})=1,{place},{formula})"
        return name, self._table(f"{name}: place among the columns", [Formula(formula)])

    def let(self, kind: str, about: str, formula: str) -> str:
        self.steps.append((f"{kind}: {about}" if about else kind, formula.replace("\n", " ")))
        return f"{xl_col_to_name(len(self.steps) - 1)}{ROW}"

    def is_filled(self) -> str:
        return f"COUNTA(INDEX({self._inputs},ROW(),0))>0"

    def _cell(self, column: str) -> str:
        place = self.places[column]
        cell = f"INDEX({self._inputs},ROW(),{place})"
        own = f'IF(ISERROR({cell}),"#ERROR",IF(ISBLANK({cell}),"",{cell}))'
        return self.let("cell", column, f'IF({place}=0,"",{own})')

    def _is_gap(self, cell: str) -> str:
        return f'OR(TRIM({cell})="",SUMPRODUCT(--EXACT({self._gap_texts},TRIM({cell})))>0)'

    def read_number(self, feature: Description) -> tuple[str, str]:
        name, kind = feature["column"], feature["type"]
        cell = self._cell(name)
        # A text counts only if it is how this spreadsheet writes that number, so 1,960 never does.
        is_spelled = f'IFERROR(VALUE(TRIM({cell}))&""=TRIM({cell}),0=1)'
        is_number = f'IF({cell}&""="",0=1,IF(ISTEXT({cell}),{is_spelled},ISNUMBER({cell})))'
        states = [(is_number, str(KNOWN)), (self._is_gap(cell), str(GAP))]
        state = self.let("state", name, self.choose(states, str(UNREADABLE)))
        number = f"IF(ISTEXT({cell}),VALUE(TRIM({cell})),{cell})"
        if kind != "number":
            number = f"ROUND(({number}-{_DAYS_TO_1970 * (kind == 'date')})*{_DAY},3)"
        return state, self.let("number", name, self.where(f"{state}={KNOWN}", number))

    def read_category(self, feature: Description) -> str:
        name, values = feature["column"], feature["values"]
        cell, gap = self._cell(name), len(values) + 1
        exact = self.choices[name] = self._table(f"{name}: values", values)
        plain = [text and " ".join(text.split()) for text in plain_spellings(values)]
        fits = [f"EXACT({self._table(f'{name}: lower case', plain)},LOWER(TRIM({cell})))"]
        numbers = spelled_numbers(values)
        if any(n is not None for n in numbers):
            spelled = self._table(f"{name}: as numbers", numbers)
            fits.append(f"ISNUMBER({spelled})*({spelled}={cell})")
        slots = f"(COLUMN({exact})-1)"
        found = f"SUMPRODUCT(EXACT({exact},{cell})*{slots})"
        nearly = self.greatest([f"SUMPRODUCT({fit}*{slots})" for fit in fits])
        cases = [(f'{cell}&""=""', str(gap)), (f"{found}>0", found), (self._is_gap(cell), str(gap))]
        if feature["gap_values"]:
            dropped = self._table(f"{name}: values that are a gap", feature["gap_values"])
            cases.append((f"SUMPRODUCT(--EXACT({dropped},{cell}))>0", str(gap)))
        return self.let("code", name, self.choose(cases, nearly))

    def number(self, value: float) -> str:
        text = repr(float(value)).upper().removesuffix(".0")
        return f"({text})" if text.startswith("-") else text

    def text(self, value: str) -> str:
        """Users' text is kept in cells, as a formula limits its length and its characters."""
        if value and value not in self._texts:
            self._texts[value] = self._table("text", [value])
        return self._texts.get(value, '""')

    def lookup(self, about: str, values: Floats, slot: str) -> str:
        return f"INDEX({self._table(about, values.tolist())},1,{slot})"

    def count_reached(self, about: str, knots: Floats, value: str) -> str:
        return f"SUMPRODUCT(--({self._table(f'{about}: later knots', knots.tolist())}<={value}))"

    def choose(self, cases: Sequence[tuple[str, str]], otherwise: str) -> str:
        opened = "".join(f"IF({condition},{then}," for condition, then in cases)
        return f"{opened}{otherwise}{')' * len(cases)}"

    def all_of(self, conditions: Iterable[str]) -> str:
        return f"AND({','.join(conditions) or '1=1'})"

    def any_of(self, conditions: Iterable[str]) -> str:
        return f"OR({','.join(conditions) or '0=1'})"

    def least(self, formulas: Sequence[str]) -> str:
        return f"MIN({','.join(formulas)})"

    def greatest(self, formulas: Sequence[str]) -> str:
        return f"MAX({','.join(formulas)})"

    def clipped(self, formula: str, low: str, high: str) -> str:
        return f"MAX({low},MIN({high},{formula}))"
