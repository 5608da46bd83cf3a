"""Writes a model as one SELECT in standard SQL."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from math import inf
from textwrap import wrap
from typing import Any, NamedTuple

from ..core.common.arrays import Floats
from ..data.names import TRUTHS
from ..data.words import quoted
from .answers import build
from .description import Description
from .program import GAP, GAP_TEXTS, KNOWN, UNREADABLE, NumberSteps, Outputs, Program, Rivals
from .spelling import ODD_BLANKS, SIGN_LETTERS, SIGNS, Spellings
from .sql_cells import as_text, digits, digits_of, is_number_text, is_stored_as_number
from .summary import can_be_open

#: PostgreSQL takes 1,664 columns in a SELECT, and SQLite 2,000.
MOST_COLUMNS = 1600
_ROW = '"credal row"'
_STEP = re.compile(r"\b[a-z_]+_\d+\b")
#: How databases write an infinite number, for which SQL has no literal.
_INFINITIES = {"inf": 1e308, "infinity": 1e308, "-inf": -1e308, "-infinity": -1e308}


class _Step(NamedTuple):
    formula: str
    about: str
    #: The SELECT that computes it, which is the first after those of the steps that it reads.
    stage: int


class _Query(Program):
    JOIN, LONGEST_SUM = "||", inf

    def __init__(self, flags: Collection[str]) -> None:
        """`flags` are the numeric columns that held only 0 and 1."""
        self._flags = flags
        self.steps: dict[str, _Step] = {}
        #: For each step, the last stage that reads it.
        self.needed_until: dict[str, float] = {}
        #: The step that holds each of the table's columns.
        self.cells: dict[str, str] = {}
        self._last_closed = 0

    def wait(self) -> None:
        self._last_closed = max(step.stage for step in self.steps.values())

    def let(self, kind: str, about: str, formula: str) -> str:
        read = [name for name in set(_STEP.findall(formula)) if name in self.steps]
        stage = 1 + max([self._last_closed, *(self.steps[name].stage for name in read)])
        for name in read:
            self.needed_until[name] = max(self.needed_until.get(name, 0), stage)
        name = f"{kind.replace(' ', '_')}_{len(self.steps) + 1}"
        self.steps[name] = _Step(formula, about, stage)
        return name

    def _cell(self, column: str) -> str:
        if column not in self.cells:
            name = self.cells[column] = f"cell_{len(self.steps) + 1}"
            # Without the table's name, SQLite would take an absent column for a text.
            self.steps[name] = _Step(f"given.{_name(column)}", "", 0)
            self.needed_until[name] = inf
        return self.cells[column]

    def read_presence(self, column: str) -> str:
        text = self.let("text", column, self._trimmed(as_text(self._cell(column))))
        return self.let("state", column, self.where(self._is_gap(text), str(GAP), str(KNOWN)))

    def read_number(self, feature: Description) -> NumberSteps:
        name = feature["column"]
        if feature["type"] != "number":
            raise ValueError(
                f"'{name}' is a {feature['type']}, and databases share no SQL for counting with "
                "those. Train on a column of numbers, such as an age, or export a workbook."
            )
        cell = self._cell(name)
        text = self.let("text", name, self._trimmed(as_text(cell)))
        words, bare, sign = TRUTHS | _INFINITIES, text, ""
        states = [(self._is_gap(text), str(GAP))]
        if feature["one_sided"]:
            bare, sign = self._split_sign(name, text)
            states.append((f"{sign} IS NULL", str(UNREADABLE)))
        states += [
            (is_number_text(f"LOWER({bare})"), str(KNOWN)),
            (self._is_among(f"LOWER({text})", words), str(KNOWN)),
        ]
        state = self.let("state", name, self.choose(states, str(UNREADABLE)))
        cases = [(f"{state} <> {KNOWN}", "0")]
        cases += [(f"LOWER({bare}) = '{word}'", self.number(x)) for word, x in words.items()]
        # SQLite's text of a number has only 15 digits, but PostgreSQL casts no boolean to one.
        if name not in self._flags:
            cases.append((f"{bare} = {as_text(cell)}", f"CAST({cell} AS DOUBLE PRECISION)"))
        number = self.let("number", name, self.choose(cases, f"CAST({bare} AS DOUBLE PRECISION)"))
        sign = sign and self.let("sign", name, self.where(f"{state} = {KNOWN}", sign))
        return NumberSteps(state, number, sign)

    def _split_sign(self, name: str, text: str) -> tuple[str, str]:
        """Return the steps for what follows a sign such as >, and for that sign; NULL if odd."""
        rest = f"LTRIM({text}, '{SIGN_LETTERS}')"
        signs = " ".join(f"WHEN '{sign}' THEN {code}" for sign, code in ({"": 0} | SIGNS).items())
        sign = f"CASE SUBSTR({text}, 1, LENGTH({text}) - LENGTH({rest})) {signs} END"
        return self.let("text", name, f"TRIM({rest})"), self.let("sign", name, sign)

    def read_category(self, feature: Description) -> str:
        name, spellings = feature["column"], Spellings(feature)
        cell = self._cell(name)
        text = plain = self.let("text", name, self._trimmed(as_text(cell)))
        for pairs in spellings.replacements(lowers_all=False):
            plain = self.let("text", name, self._replaced(plain, pairs))
        plain = self.let("text", name, f"LOWER({self._replaced(plain, [('  ', ' ')] * 3)})")
        cases = [
            (f"{as_text(cell)} = {self.text(value)}", str(slot))
            for value, slot in spellings.exact.items()
        ]
        cases.append((self._is_gap(text), str(spellings.gap)))
        cases += self._slot_cases(plain, spellings.texts.items())
        if spellings.numbers or spellings.ambiguous:
            number = self.let("digits", name, digits(plain))
            slots = spellings.numbers.items()
            cases += self._slot_cases(number, ((d, s) for x, s in slots for d in digits_of(x)))
        if spellings.ambiguous:
            shared = self._is_among(number, (d for x in spellings.ambiguous for d in digits_of(x)))
            cases.insert(0, (self.all_of([shared, is_stored_as_number(cell)]), "0"))
        if feature["placeholders"]:
            cases.append((self._is_among(plain, feature["placeholders"]), "0"))
        return self.let("code", name, self.choose(cases, str(spellings.other)))

    def _slot_cases(self, text: str, slots: Iterable[tuple[str, int]]) -> list[tuple[str, str]]:
        by_slot: dict[int, list[str]] = {}
        for spelling, slot in slots:
            by_slot.setdefault(slot, []).append(spelling)
        return [(self._is_among(text, texts), str(slot)) for slot, texts in by_slot.items()]

    def _replaced(self, text: str, pairs: Iterable[tuple[str, str]]) -> str:
        for old, new in pairs:
            text = f"REPLACE({text}, {self.text(old)}, {self.text(new)})"
        return text

    def _trimmed(self, text: str) -> str:
        return f"TRIM({self._replaced(text, ((blank, ' ') for blank in ODD_BLANKS))})"

    def _is_among(self, text: str, texts: Iterable[str]) -> str:
        return f"{text} IN ({', '.join(map(self.text, dict.fromkeys(texts)))})"

    def _is_gap(self, text: str) -> str:
        return f"{text} IS NULL OR {self._is_among(text, GAP_TEXTS)}"

    def number(self, value: float) -> str:
        """With an exponent it is a floating-point number. Otherwise it would be a decimal."""
        text = repr(float(value)).upper()
        text += "" if "E" in text else "E0"
        return f"({text})" if text.startswith("-") else text

    def text(self, value: str) -> str:
        return _quoted(value, "'")

    def lookup(self, about: str, values: Floats, slot: str) -> str:
        cases = [f"WHEN {k} THEN {self.number(x)}" for k, x in enumerate(values, 1) if x]
        return f"CASE {slot} {' '.join(cases)} ELSE 0 END" if cases else "0"

    def worst(
        self,
        about: str,
        own: str,
        cases: Sequence[Rivals],
        case: str,
        factors: Sequence[str],
        is_least: bool,
    ) -> str:
        """Most cases have one rival, and many the same, so each formula is written once."""
        places: dict[tuple[str, ...], list[str]] = {}
        for place, (has_own, weights) in enumerate(cases, 1):
            if len(weights):
                options = [self._weighted(factors, each) for each in weights.tolist()]
                places.setdefault((*[own] * has_own, *options), []).append(str(place))
        extreme = self.least if is_least else self.greatest
        choices = [(f"{case} IN ({', '.join(at)})", extreme(each)) for each, at in places.items()]
        return self.choose(choices, own)

    def _weighted(self, factors: Sequence[str], weights: Sequence[float]) -> str:
        terms = (x + self.number(w) for x, w in zip(factors, weights, strict=True) if w or not x)
        return " + ".join(terms)

    def count_reached(self, about: str, knots: Floats, value: str) -> str:
        cases = [(f"{value} < {self.number(knot)}", str(k)) for k, knot in enumerate(knots)]
        return self.choose(cases, str(len(knots)))

    def choose(self, cases: Sequence[tuple[str, str]], otherwise: str) -> str:
        whens = " ".join(f"WHEN {condition} THEN {then}" for condition, then in cases)
        return f"CASE {whens} ELSE {otherwise} END" if cases else f"({otherwise})"

    def all_of(self, conditions: Iterable[str]) -> str:
        return f"({' AND '.join(conditions) or '1 = 1'})"

    def any_of(self, conditions: Iterable[str]) -> str:
        return f"({' OR '.join(conditions) or '0 = 1'})"

    def least(self, formulas: Sequence[str]) -> str:
        return self._extreme(formulas, "<=")

    def greatest(self, formulas: Sequence[str]) -> str:
        return self._extreme(formulas, ">=")

    def _extreme(self, formulas: Sequence[str], sign: str) -> str:
        """SQLite has no LEAST and GREATEST."""
        cases = [
            (self.all_of(f"{own} {sign} {later}" for later in formulas[k + 1 :]), own)
            for k, own in enumerate(formulas[:-1])
        ]
        return self.choose(cases, formulas[-1])

    def clipped(self, formula: str, low: str, high: str) -> str:
        return self.choose([(f"{formula} < {low}", low), (f"{formula} > {high}", high)], formula)


#: Stands for a line break in users' text while the query is indented.
_BREAK = "\0"


def _quoted(text: str, quote: str) -> str:
    if "\0" in text:
        raise ValueError(f"SQL cannot hold the null character in {text!r}. Rename it.")
    return quote + text.replace(quote, 2 * quote).replace("\n", _BREAK) + quote


def _name(name: str) -> str:
    return _quoted(name, '"')


def _comment(text: str) -> str:
    """Some programs cut a script at every semicolon, even in a comment."""
    words = "".join(c if c.isprintable() else " " for c in text.replace(";", ","))
    return "".join(f"-- {line}\n" for line in wrap(words, 110))


def sql_text(model: Description, table: str | Sequence[str]) -> str:
    """`table` is a name, or the parts of one such as (schema, table)."""
    parts: list[Any] = list(table) if isinstance(table, list | tuple) else [table]
    if not parts or not all(isinstance(part, str) and part.strip() for part in parts):
        raise ValueError("The query needs the name of the table that it reads, like 'applicants'.")
    _check_names(model)
    query = _Query(_flags(model))
    outputs = build(query, model)
    for name in _shown(outputs).values():
        query.needed_until[name] = inf
    source = ".".join(map(_name, parts))
    stages = range(1 + max(step.stage for step in query.steps.values()))
    selects = [f"SELECT given.*, ROW_NUMBER() OVER () AS {_ROW}\nFROM {source} AS given"]
    selects += [_select(query, stage) for stage in stages]
    selects.append(_scored(query, stages[-1], source))
    named = (f"{_stage(k - 1)} AS (\n{_indented(text)}\n)" for k, text in enumerate(selects))
    text = "WITH " + ",\n".join(named) + "\n" + _result(query, outputs, len(stages))
    return _heading(model) + text.replace(_BREAK, "\n")


def _flags(model: Description) -> set[str]:
    axes = (line["axes"][0] for line in model["lines"] if len(line["axes"]) == 1)
    return {
        model["features"][axis["feature"]]["column"]
        for axis in axes
        if "knots" in axis and {*axis["knots"], *axis["special"]} <= {0, 0.5, 1}
    }


def _indented(text: str) -> str:
    return "  " + text.replace("\n", "\n  ")


def _check_names(model: Description) -> None:
    names = {feature["column"] for feature in model["features"]}
    times = Counter(name.lower() for name in names)
    if alike := sorted(name for name in names if times[name.lower()] > 1):
        raise ValueError(
            f"Many databases take {quoted(alike)} for one column, as only their case differs. "
            "Rename one in the training file."
        )


def _stage(stage: int) -> str:
    return '"credal rows"' if stage < 0 else f'"credal step {stage}"'


def _select(query: _Query, stage: int) -> str:
    """DISTINCT drops no row. It keeps a database from copying each formula into all its uses."""
    kept, own = [_ROW], []
    for name, step in query.steps.items():
        if step.stage < stage < query.needed_until.get(name, 0):
            kept.append(name)
        elif step.stage == stage:
            own.append(f"{_comment(step.about)}{step.formula} AS {name}")
    if len(kept) + len(own) > MOST_COLUMNS:
        raise ValueError(
            f"The query would need {len(kept) + len(own):,} columns at once, and databases take "
            f"about {MOST_COLUMNS:,}. Limit the model's features, or export it as .json."
        )
    columns = _indented(",\n".join([", ".join(kept), *own]))
    return f"SELECT DISTINCT\n{columns}\nFROM {_stage(stage - 1)} AS given"


def _scored(query: _Query, stage: int, source: str) -> str:
    """Each DISTINCT lowers SQLite's guess at the rows, until it would join every row with every
    other. A second part, with no rows, puts the guess right.
    """
    kept = [name for name, last in query.needed_until.items() if last == inf]
    return (
        f"SELECT {', '.join([_ROW, *kept])} FROM {_stage(stage)}\n"
        + _comment("This adds no row. It has the database expect many, and so join them quickly.")
        + f"UNION ALL SELECT 0{', NULL' * len(kept)} FROM {source} WHERE 0 = 1"
    )


def _shown(outputs: Outputs) -> dict[str, str]:
    shown = {"answer": outputs.answer}
    shown |= {f"P({name})": step for name, step in outputs.probabilities.items()}
    for name, (least, most) in outputs.spans.items():
        shown |= {f"least P({name})": least, f"greatest P({name})": most}
    return shown | {"problems": outputs.problems}


def _result(query: _Query, outputs: Outputs, stage: int) -> str:
    """The cells are compared too, lest a database number the rows twice and in two orders."""
    columns = [f"scored.{step} AS {_name(title)}" for title, step in _shown(outputs).items()]
    same = [f"given.{_ROW} = scored.{_ROW}"]
    for column, step in query.cells.items():
        first, second = f"given.{_name(column)}", f"scored.{step}"
        same.append(f"({first} = {second} OR {first} IS NULL AND {second} IS NULL)")
    return "\n".join(
        [
            "SELECT",
            _indented(",\n".join([*columns, "given.*"])),
            f"FROM {_stage(-1)} AS given LEFT JOIN {_stage(stage)} AS scored",
            _indented("ON " + "\nAND ".join(same)),
            f"ORDER BY given.{_ROW}\n",
        ]
    )


def _heading(model: Description) -> str:
    rule = model["rule"]
    return "".join(
        map(
            _comment,
            [
                f"{model['name']}, for {model['target']}. Exported by Orange3-Credal.",
                "Each row gets its answer, its probabilities and any problems with its cells. "
                "An answer of several classes is undecided. NULL is a gap.",
                "Where a gap or a text such as >20 may stand for several values, the probability "
                "may lie anywhere from the least P to the greatest." * can_be_open(model),
                f"Aim: {rule['aim']}." if rule else "",
                model["assessment"]["sentence"] if rule else "",
            ],
        )
    )
