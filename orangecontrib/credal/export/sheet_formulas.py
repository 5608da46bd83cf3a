"""Spells a model's formulas for a spreadsheet, in functions that Excel 2007 already had."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from xlsxwriter.utility import xl_col_to_name, xl_range_abs

from ..core.common.arrays import Floats
from ..data.names import TRUTHS
from .description import Description
from .program import GAP, GAP_TEXTS, KNOWN, UNREADABLE, NumberSteps, Program, Rivals
from .spelling import ODD_BLANKS, SIGNS, Spellings, plain_headings

#: Stands for the row's number in a formula.
ROW = "\0"
#: A spreadsheet counts days from the end of 1899, and Orange seconds from 1970.
_DAYS_TO_1970, _DAY = 25569, 86400
#: How many columns the user's table may have beyond the model's.
_SPARE_COLUMNS = 1000
_EMPTY = '""'
#: Stands in a table of rivals where a case has none.
_NO_RIVAL = 1e99


class Formula(str):
    """A cell of `Model` that is computed. Any other string there is text."""


def _fits_a_cell(number: str) -> bool:
    """A spreadsheet keeps 15 digits, and would take a longer code for its neighbours."""
    return (
        len(number.lstrip("-0.").replace(".", "").rstrip("0")) <= 15 and abs(float(number)) < 1e15
    )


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
        self._digits = self._table("digits", list("0123456789"))
        self._signs = self._table("signs of a one-sided number", list(SIGNS))
        self._sign_codes = self._table("signs, as numbers", list(SIGNS.values()))
        #: For each column, the cell that says where the user's table has it; 0 if it has not.
        self.places = dict(map(self._find, columns, plain_headings(columns)))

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
            fits.append(f"EXACT(LOWER({self._trimmed(header, f'_{ODD_BLANKS}')}),{spaced})")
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

    def _replaced(self, text: str, pairs: Iterable[tuple[str, str]]) -> str:
        for old, new in pairs:
            text = f"SUBSTITUTE({text},{self.text(old)},{self.text(new)})"
        return text

    def _trimmed(self, text: str, blanks: str = ODD_BLANKS) -> str:
        return f"TRIM({self._replaced(text, ((blank, ' ') for blank in blanks))})"

    def _is_gap(self, text: str) -> str:
        return f'OR({text}="",SUMPRODUCT(--EXACT({self._gap_texts},{text}))>0)'

    def _spelled_number(self, text: str) -> str:
        """Return the number of a text such as 6.50, or "". VALUE alone would take 1-2 for a date.

        Any other text counts only if it is how this spreadsheet writes that number.
        """
        bare = f'MID(LOWER({text}),1+OR(LEFT({text})="-",LEFT({text})="+"),999)'
        for mark in ("e-", "e+", "e", "."):
            bare = f'SUBSTITUTE({bare},"{mark}","",1)'
        n_digits = f'SUMPRODUCT(LEN({text})-LEN(SUBSTITUTE({text},{self._digits},"")))'
        cases = [
            (f'{text}=""', '""'),
            (f"LEN({bare})={n_digits}", f'VALUE(SUBSTITUTE({text},".",MID(1/2,2,1)))'),
            (f'VALUE({text})&""={text}', f"VALUE({text})"),
        ]
        return f'IFERROR({self.choose(cases, _EMPTY)},"")'

    def _as_number(self, name: str, cell: str, spelled: str) -> str:
        """Add a step for the cell's number, or "". `spelled` is that of a text."""
        cases = [(f'{cell}&""=""', _EMPTY), (f"ISTEXT({cell})", spelled)]
        return self.let("as a number", name, self.choose(cases, f"{cell}*1"))  # TRUE gives 1

    def read_presence(self, column: str) -> str:
        text = self.let("text", column, self._trimmed(self._cell(column)))
        return self.let("state", column, self.where(self._is_gap(text), str(GAP), str(KNOWN)))

    def _split_sign(self, name: str, text: str) -> tuple[str, str]:
        """Return the steps for what follows a sign such as >, and for that sign's text."""
        starts = [f"LEFT({text},{length})" for length in (2, 1)]
        cases = [(f"SUMPRODUCT(--EXACT({self._signs},{start}))>0", start) for start in starts]
        sign = self.let("sign", name, self.choose(cases, _EMPTY))
        return self.let("text", name, f"TRIM(MID({text},LEN({sign})+1,LEN({text})))"), sign

    def read_number(self, feature: Description) -> NumberSteps:
        name, kind = feature["column"], feature["type"]
        cell = self._cell(name)
        text = self.let("text", name, self._trimmed(cell))
        bare, sign = self._split_sign(name, text) if feature["one_sided"] else (text, "")
        spelled = _EMPTY
        if kind == "number":
            truths = [(f'EXACT(LOWER({text}),"{word}")', str(x)) for word, x in TRUTHS.items()]
            spelled = self.choose(truths, self._spelled_number(bare))
        number = self._as_number(name, cell, spelled)
        states = [(f"ISNUMBER({number})", str(KNOWN)), (self._is_gap(text), str(GAP))]
        state = self.let("state", name, self.choose(states, str(UNREADABLE)))
        if kind != "number":
            days, offset = _DAYS_TO_1970 * (kind == "date"), self.number(feature["utc_offset"] or 0)
            number = f"ROUND(({number}-{days})*{_DAY}-{offset},3)"
        if sign:
            code = f"SUMPRODUCT(EXACT({self._signs},{sign})*{self._sign_codes})"
            sign = self.let("sign as a number", name, self.where(f"{state}={KNOWN}", code))
        number = self.let("number", name, self.where(f"{state}={KNOWN}", number))
        return NumberSteps(state, number, sign)

    def read_category(self, feature: Description) -> str:
        name, spellings = feature["column"], Spellings(feature)
        cell, gap = self._cell(name), str(spellings.gap)
        text = plain = self.let("text", name, self._trimmed(cell))
        for pairs in spellings.replacements(lowers_all=True):
            plain = self.let("text", name, self._replaced(plain, pairs))
        fits = [self._slot(f"{name}: lower case", spellings.texts, f"EXACT({{}},LOWER({plain}))")]
        if spellings.twins:
            fits.append(self._slot(f"{name}: by case", spellings.twins, f"EXACT({{}},{text})"))
        numbers = {float(x): slot for x, slot in spellings.numbers.items() if _fits_a_cell(x)}
        if numbers:
            number = self._as_number(name, cell, self._spelled_number(text))
            fits.append(self._slot(f"{name}: as numbers", numbers, f"({{}}={number})"))
        cases = [(f'{cell}&""=""', gap)]
        if spellings.ambiguous:
            shared = self._table(f"{name}: numbers that fit several values", spellings.ambiguous)
            cases.append((f"AND(ISNUMBER({cell}),SUMPRODUCT(--({shared}={cell}))>0)", "0"))
        exact = self.choices[name] = self._table(f"{name}: values", feature["values"])
        found = f"SUMPRODUCT(EXACT({exact},{cell})*(COLUMN({exact})-1))"
        cases += [(f"{found}>0", found), (self._is_gap(text), gap)]
        if feature["gap_values"]:
            dropped = self._table(f"{name}: values that are a gap", feature["gap_values"])
            cases.append((f"SUMPRODUCT(--EXACT({dropped},{cell}))>0", str(spellings.dropped)))
        fit = self.greatest(fits)
        if spellings.other:
            fit = self.let("near match", name, fit)
            nothing = self._table(f"{name}: placeholders", feature["placeholders"])
            is_new = f"AND({fit}=0,SUMPRODUCT(--EXACT({nothing},LOWER({plain})))=0)"
            cases.append((is_new, str(spellings.other)))
        return self.let("code", name, self.choose(cases, fit))

    def _slot(self, title: str, slots: Mapping[Any, int], fit: str) -> str:
        """Return the slot of the key that fits, or 0. In `fit`, {} stands for the keys."""
        keys, own = (
            self._table(title, list(slots)),
            self._table(f"{title}, slot", [*slots.values()]),
        )
        return f"SUMPRODUCT({fit.format(keys)}*{own})"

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

    def worst(
        self,
        about: str,
        own: str,
        cases: Sequence[Rivals],
        case: str,
        factors: Sequence[str],
        is_least: bool,
    ) -> str:
        """Every case's first rival is in one table, its second in the next, and so on."""
        turns = np.zeros((max(len(rivals.weights) for rivals in cases), len(factors), len(cases)))
        turns[:, 0] = _NO_RIVAL if is_least else -_NO_RIVAL
        for place, (_, weights) in enumerate(cases):
            turns[: len(weights), :, place] = weights
        options = [
            "+".join(
                factor + self.lookup(about + ", step" * bool(factor), values, case)
                for factor, values in zip(factors, turn, strict=True)
                if values.any() or not factor
            )
            for turn in turns
        ]
        return (self.least if is_least else self.greatest)([own, *options]) if options else own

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
