"""The steps that read a row's cells, whatever their columns' types.

A database may cast any text to a number, or refuse to compare the two. So these look at a cell's
text first.
"""

from collections.abc import Collection, Iterable
from decimal import Decimal

from ..data.names import TRUTHS
from .description import Description
from .program import GAP, GAP_TEXTS, KNOWN, UNREADABLE, NumberSteps
from .spelling import ODD_BLANKS, SIGN_LETTERS, SIGNS, Spellings
from .sql_dialect import GIVEN, Dialect
from .sql_steps import SqlSteps, group_size

#: How databases write an infinite number, for which SQL has no literal.
_INFINITIES = {"inf": 1e308, "infinity": 1e308, "-inf": -1e308, "-infinity": -1e308}
#: The code of a sign such as <>, which is none of `SIGNS`.
_ODD_SIGN = 9


class Query(SqlSteps):
    """A whole program in SQL: its formulas, and the reading of cells."""

    def __init__(self, dialect: Dialect, flags: Collection[str]) -> None:
        """`flags` are the numeric columns that held only 0 and 1."""
        super().__init__(dialect)
        self._flags = flags

    def read_presence(self, column: str) -> str:
        is_gap = self._is_gap(self._trimmed_text(column))
        return self._let_number("state", column, self.where(is_gap, str(GAP), str(KNOWN)))

    def read_number(self, feature: Description) -> NumberSteps:
        name, sql = feature["column"], self.dialect
        if feature["type"] != "number":
            raise ValueError(
                f"'{name}' is a {feature['type']}, and databases share no SQL for counting with "
                "those. Train on a column of numbers, such as an age, or export a workbook."
            )
        cell, text = self._cell(name), self._trimmed_text(name)
        words, bare, sign = TRUTHS | _INFINITIES, text, ""
        states = [(self._is_gap(text), str(GAP))]
        if feature["one_sided"]:
            bare, sign = self._split_sign(name, text)
            states.append((f"{sign} = {_ODD_SIGN}", str(UNREADABLE)))
        states += [
            (sql.is_number_text(f"LOWER({bare})"), str(KNOWN)),
            (self._is_among(f"LOWER({text})", words), str(KNOWN)),
        ]
        state = self._let_number("state", name, self.choose(states, str(UNREADABLE)))

        cases = [(f"{state} <> {KNOWN}", "0")]
        cases += [(f"LOWER({bare}) = '{word}'", self.number(x)) for word, x in words.items()]
        # A number's text may have too few digits, but PostgreSQL casts no boolean to a number.
        if name not in self._flags:
            cases.append((f"{bare} = {sql.as_text(cell)}", sql.as_number(cell)))
        number = self._let_number("number", name, self.choose(cases, sql.as_number(bare)))
        sign = sign and self._let_number("sign", name, self.where(f"{state} = {KNOWN}", sign))
        return NumberSteps(state, number, sign)

    def _split_sign(self, name: str, text: str) -> tuple[str, str]:
        """Return the steps for what follows a sign such as >, and for that sign's code."""
        start, rest = self.dialect.split_start(text, SIGN_LETTERS)
        codes = ({"": 0} | SIGNS).items()
        whens = (f"WHEN {self.dialect.literal(sign)} THEN {code}" for sign, code in codes)
        code = f"CASE {start} {' '.join(whens)} ELSE {_ODD_SIGN} END"
        bare = self._let_text("text", name, self.dialect.trimmed(rest))
        return bare, self._let_number("sign", name, code)

    def read_category(self, feature: Description) -> str:
        name, spellings, sql = feature["column"], Spellings(feature), self.dialect
        cell = self._cell(name)
        text = plain = self._trimmed_text(name)
        for pairs in spellings.replacements(lowers_all=False):
            plain = self._let_text("text", name, self._replaced(plain, pairs))
        plain = self._let_text("text", name, f"LOWER({self._replaced(plain, [('  ', ' ')] * 3)})")

        cases = self._slot_cases(name, sql.exactly(sql.as_text(cell)), spellings.exact)
        cases.append((self._is_gap(text), str(spellings.gap)))
        cases += self._slot_cases(name, sql.exactly(text), spellings.twins)
        cases += self._slot_cases(name, plain, spellings.texts)
        if spellings.numbers or spellings.ambiguous:
            number = self._let_text("digits", name, self._digits(plain))
            slots = {d: slot for x, slot in spellings.numbers.items() for d in digits_of(x)}
            cases += self._slot_cases(name, number, slots)
        if spellings.ambiguous:
            shared = self._is_among(number, (d for x in spellings.ambiguous for d in digits_of(x)))
            cases.insert(0, (self.all_of([shared, sql.is_stored_as_number(cell)]), "0"))
        if feature["placeholders"]:
            cases.append((self._is_among(plain, feature["placeholders"]), "0"))
        return self._let_number("code", name, self.choose(cases, str(spellings.other)))

    def _slot_cases(self, name: str, text: str, slots: dict[str, int]) -> list[tuple[str, str]]:
        """A database finds a text in an IN at once, but tries each WHEN in turn.

        So a slot among many is found in two parts, as its hundreds and the rest would be.
        """
        n_slots = max(slots.values(), default=0)
        if n_slots <= (size := group_size(n_slots)):
            return self._cases_by_code(text, slots)
        starts = {spelling: slot - slot % size for spelling, slot in slots.items()}
        rests = {spelling: slot % size for spelling, slot in slots.items()}
        parts = (self.choose(self._cases_by_code(text, codes), "0") for codes in (starts, rests))
        slot = self._let_number("slot", name, "\n+ ".join(parts))
        return [(f"{slot} > 0", slot)]

    def _cases_by_code(self, text: str, codes: dict[str, int]) -> list[tuple[str, str]]:
        by_code: dict[int, list[str]] = {}
        for spelling, code in codes.items():
            by_code.setdefault(code, []).append(spelling)
        return [(self._is_among(text, texts), str(code)) for code, texts in by_code.items()]

    def _digits(self, text: str) -> str:
        """Drop the zeros that do not change a number: 06.50 gives 6.5, and 0 an empty text."""
        is_other = self.any_of(f"{text} LIKE '{x}'" for x in ("%e%", "%.%.%", "0%-%", "0%+%"))
        decimal = self.dialect.without_zeros(text, has_point=True)
        whole = self.dialect.without_zeros(text, has_point=False)
        return self.choose([(is_other, text), (f"{text} LIKE '%.%'", decimal)], whole)

    def _cell(self, column: str) -> str:
        """Without the table's name, SQLite would take an absent column for a text."""
        return f"{GIVEN}.{self.dialect.name(column)}"

    def _trimmed_text(self, column: str) -> str:
        text = self.dialect.as_text(self._cell(column))
        with_plain_blanks = self._replaced(text, ((blank, " ") for blank in ODD_BLANKS))
        return self._let_text("text", column, self.dialect.trimmed(with_plain_blanks))

    def _replaced(self, text: str, pairs: Iterable[tuple[str, str]]) -> str:
        for old, new in pairs:
            text = f"REPLACE({text}, {self.dialect.literal(old)}, {self.dialect.literal(new)})"
        return text

    def _is_among(self, text: str, texts: Iterable[str]) -> str:
        return f"{text} IN ({', '.join(map(self.dialect.literal, dict.fromkeys(texts)))})"

    def _is_gap(self, text: str) -> str:
        return f"{text} IS NULL OR {self._is_among(text, GAP_TEXTS)}"

    def _let_text(self, kind: str, about: str, formula: str) -> str:
        return self.add_step(kind, about, formula, is_text=True)

    def _let_number(self, kind: str, about: str, formula: str) -> str:
        return self.add_step(kind, about, formula, is_text=False)


def digits_of(number: str | float) -> list[str]:
    """Return what is left of the usual ways to write a number, once its idle zeros are dropped.

    >>> digits_of("6.50"), digits_of(1e-5)
    (['6.5', '+6.5'], ['.00001', '+0.00001', '1e-05', '1.0e-05', '1e-5'])
    """
    exact = Decimal(str(number))
    full = f"{exact:f}"
    full = full.rstrip("0").rstrip(".") if "." in full else full
    texts = [full.lstrip("0"), *([] if exact.is_signed() else [f"+{full}"])]
    if "e" in (short := repr(float(exact))) and Decimal(short) == exact:
        digits, exponent = short.split("e")
        texts += [short, short if "." in short else f"{digits}.0e{exponent}"]
        texts.append(f"{digits}e{int(exponent)}")
    return texts
