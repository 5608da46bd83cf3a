"""A program's formulas in SQL, and the stages in which a database can compute them."""

import re
from collections.abc import Iterable, Sequence
from math import inf, isqrt

from ..core.common.arrays import Floats
from .program import Program, Rivals
from .sql_dialect import Dialect, SqlStep, Stage

_STEP_NAME = re.compile(r"\b[a-z_]+_\d+\b")
#: Up to so many cases are simply tried in turn.
_FEW_CASES = 40


class SqlSteps(Program):
    #: No operator joins texts in every database, so `total` asks the dialect. Elsewhere this fails.
    JOIN = "<joined by total>"
    LONGEST_SUM = inf

    def __init__(self, dialect: Dialect) -> None:
        self.dialect = dialect
        self._steps: dict[str, SqlStep] = {}
        #: For each step, the last stage that reads it.
        self._needed_until: dict[str, float] = {}
        self._last_closed = 0

    def wait(self) -> None:
        self._last_closed = max(step.stage for step in self._steps.values())

    def let(self, kind: str, about: str, formula: str) -> str:
        """Once the cells are read, texts are only put together, and never asked about."""
        is_text = "'" in formula or any(step.is_text for step in self._read_by(formula))
        return self.add_step(kind, about, formula, is_text=is_text)

    def add_step(self, kind: str, about: str, formula: str, *, is_text: bool) -> str:
        read = self._read_by(formula)
        stage = 1 + max([self._last_closed, *(step.stage for step in read)])
        for step in read:
            self._needed_until[step.name] = max(self._needed_until.get(step.name, 0), stage)
        name = f"{kind.replace(' ', '_')}_{len(self._steps) + 1}"
        self._steps[name] = SqlStep(name, formula, about, stage, is_text)
        return self.dialect.reference(self._steps[name])

    def _read_by(self, formula: str) -> list[SqlStep]:
        names = set(_STEP_NAME.findall(formula))
        return [self._steps[name] for name in names if name in self._steps]

    def shown(self, reference: str) -> SqlStep:
        """Return the step that `let` gave this reference for, and keep it to the last stage."""
        (step,) = self._read_by(reference)
        self._needed_until[step.name] = inf
        return step

    def stages(self) -> list[Stage]:
        last = max(step.stage for step in self._steps.values())
        stages = [Stage(steps=[], carried=[]) for _ in range(last)]
        for name, step in self._steps.items():
            stages[step.stage - 1].steps.append(step)
            needed_until = int(min(self._needed_until.get(name, 1), last + 1))
            for stage in stages[step.stage : needed_until - 1]:
                stage.carried.append(name)
        return stages

    def total(self, kind: str, about: str, terms: Sequence[str], operator: str = "+") -> str:
        if operator == self.JOIN:
            return self.add_step(kind, about, self.dialect.joined(terms), is_text=True)
        return super().total(kind, about, terms, operator)

    def number(self, value: float) -> str:
        return self.dialect.double(_with_exponent(value))

    def text(self, value: str) -> str:
        return self.dialect.shown_literal(value)

    def lookup(self, about: str, values: Floats, slot: str) -> str:
        """Many values are looked up in groups, each of which counts its slots from 1.

        SQLite's time to read a query grows with the square of the different numbers after WHEN.
        """
        if not values.any():
            return "0"
        size, cases = group_size(len(values)), []
        for start in range(0, len(values), size):
            place = f"{slot} - {start}" if start else slot
            cases.append((f"{slot} <= {start + size}", self._picked(values[start:][:size], place)))
        *earlier, (_, last) = cases
        return self.choose(earlier, last) if earlier else last

    def _picked(self, values: Floats, place: str) -> str:
        """All the numbers of a CASE take the type of its last, so that alone needs a cast."""
        whens = [f"WHEN {k} THEN {_with_exponent(x)}" for k, x in enumerate(values, 1) if x]
        zero = self.number(0)
        return f"CASE {place} {' '.join(whens)} ELSE {zero} END" if whens else zero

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


def group_size(n_cases: int) -> int:
    """With groups of √n cases, about √n tests find a case's group, and as many the case."""
    return max(isqrt(n_cases), _FEW_CASES)


def _with_exponent(value: float) -> str:
    """Without one, it would be a decimal."""
    text = repr(float(value)).upper()
    text += "" if "E" in text else "E0"
    return f"({text})" if text.startswith("-") else text
