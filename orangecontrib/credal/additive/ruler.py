"""The axis along which a number is drawn, and the round numbers that a mouse picks on it."""

from dataclasses import dataclass

import numpy as np
from Orange.data import Variable

from ..core.common.arrays import Floats
from ..core.common.round_numbers import magnitude, rounded, roundest

_BARS = 40
#: So large a share of the rows may lie beyond each end, if they would stretch the axis.
_TAIL = 0.005
#: The axis is about logarithmic if half of the rows are within this share of its length.
_CROWDED = 0.1
#: Beyond this, the difference of two numbers could overflow.
_HUGE = 1e150
_DAY = 86_400
#: In seconds: dates up to the year 9999.
_LATEST = 2.5e11


@dataclass(frozen=True, eq=False)
class Ruler:
    """Places run from 0 to 1. Numbers beyond the ends are drawn at them.

    >>> from Orange.data import ContinuousVariable
    >>> ruler = ruler_of(ContinuousVariable("age"), np.arange(18.0, 80), np.ones(62))
    >>> ruler.ticks(7).tolist(), ruler.cut_near(0.36, leeway=0.02)
    ([20.0, 30.0, 40.0, 50.0, 60.0, 70.0], 40.0)
    """

    #: Those of a histogram's bars, each of which holds its lower one.
    edges: Floats
    #: All numbers are multiples of this, or it is 0.
    step: float
    #: If not 0, the axis is logarithmic beyond about this distance from its start.
    bend: float
    is_date: bool

    def _warped(self, numbers: Floats) -> Floats:
        # With a step, a bar lies around its numbers, and a cut falls between two.
        offsets = numbers.clip(-_HUGE, _HUGE) - self.edges[0] + self.step / 2
        return np.arcsinh(offsets / self.bend) if self.bend else offsets

    @property
    def _length(self) -> float:
        return float(self._warped(self.edges[-1:] - self.step / 2)[0])

    def places(self, numbers: Floats) -> Floats:
        return (self._warped(numbers) / self._length).clip(0, 1)

    def cut_places(self, cuts: Floats) -> Floats:
        if self.step:
            cuts = (np.ceil(cuts.clip(-_HUGE, _HUGE) / self.step - 1e-6) - 0.5) * self.step
        return self.places(cuts)

    def _cuts_at(self, places: Floats) -> Floats:
        offsets = places * self._length
        return np.asarray(self.edges[0] + (self.bend * np.sinh(offsets) if self.bend else offsets))

    def cut_near(self, place: float, leeway: float) -> float:
        """Return the roundest cut within `leeway` of a place, short of the axis's ends."""
        inset = self.step or 1e-3 * (self.edges[1] - self.edges[0])
        cuts = self._cuts_at(place + np.array([-leeway, 0, leeway]))
        low, middle, high = cuts.clip(self.edges[0] + inset, self.edges[-1] - inset)[:, None]
        if self.is_date:
            date = _roundest_date(float(middle[0]), float(low[0]), float(high[0]))
            return float(_in_steps(np.array([date]), self.step)[0])
        spread = float(self.edges[-1] - self.edges[0])
        return float(_in_steps(roundest(middle, low, high, spread), self.step)[0])

    def ticks(self, most: int) -> Floats:
        low, high = self.edges[0], self.edges[-1] - self.step
        if self.bend or self.is_date:
            places = (np.arange(most) + 0.5) / most
            return np.unique([self.cut_near(place, 0.5 / most) for place in places])
        width = max(_round_width((high - low) / most), self.step)
        return _multiples(np.arange(np.ceil(low / width - 1e-6), high / width + 1e-6), width)


def ruler_of(feature: Variable, numbers: Floats, rows: Floats) -> Ruler | None:
    """`numbers` are distinct and rising, with so many `rows` each. A constant gets no ruler."""
    is_drawn = np.abs(numbers) < _HUGE
    numbers, rows = numbers[is_drawn], rows[is_drawn]
    if len(numbers) < 2:
        return None
    low, high = _ends(numbers, rows)
    if high - low <= 1e-12 * max(abs(low), abs(high), 1e-130):
        return None
    is_date = bool(feature.is_time and feature.have_date and max(-low, high) < _LATEST)
    steps = (_DAY,) if is_date else (1, 0.1, 0.01, 0.001)
    step = next((x for x in steps if _are_multiples(numbers, x)), 0)
    middle = _quantile(numbers[numbers > low], rows[numbers > low], 0.5) - low
    if middle < _CROWDED * (high - low) and not is_date:
        bend = max(middle / 4, step)
        length = np.arcsinh((high + step - low) / bend)
        edges = _in_steps(low + bend * np.sinh(np.linspace(0, length, _BARS + 1)), step)
        return Ruler(np.unique(edges), step, bend, is_date=False)
    unit = _DAY if is_date else 1
    width = max(_round_width((high - low) / unit / _BARS) * unit, step)
    first, last = np.floor(np.array([low, high]) / width + 1e-6)
    return Ruler(_multiples(np.arange(first, last + 2), width), step, bend=0, is_date=is_date)


def _are_multiples(numbers: Floats, step: float) -> bool:
    counts = numbers / step
    is_near = np.abs(counts - np.rint(counts)) < 1e-4
    return bool(is_near.all() and np.ptp(counts) > 0.5 and np.abs(counts).max() < 1e12)


def _quantile(numbers: Floats, rows: Floats, share: float) -> float:
    return float(numbers[np.searchsorted(rows.cumsum(), share * rows.sum())])


def _ends(numbers: Floats, rows: Floats) -> tuple[float, float]:
    low, high = (_quantile(numbers, rows, share) for share in (_TAIL, 1 - _TAIL))
    reach = (high - low) / 4 or np.inf
    near = numbers[(low - reach <= numbers) & (numbers <= high + reach)]
    return float(near[0]), float(near[-1])


def _round_width(least: float) -> float:
    """Return the first of 1, 2, 5, 10… times a power of ten that is at least this."""
    power = 10 ** float(magnitude(np.array(least)))
    return next((x * power for x in (1, 2, 5) if x * power >= least * (1 - 1e-9)), 10 * power)


def _multiples(counts: Floats, width: float) -> Floats:
    """3 × 0.1 must come out as the very 0.3 that a table has."""
    return rounded(counts * width, 3 - magnitude(np.array(width)), np.rint)


def _in_steps(numbers: Floats, step: float) -> Floats:
    return _multiples(np.rint(numbers / step), step) if step else numbers


def _roundest_date(seconds: float, low: float, high: float) -> float:
    """Return the start of a year, a month, a day… that is in the window, if any is."""
    moment = np.datetime64(round(seconds), "s")
    for unit in ("Y", "M", "D", "h"):
        starts = moment.astype(f"datetime64[{unit}]") + np.arange(2)
        near = min(starts.astype("datetime64[s]").astype(float), key=lambda x: abs(x - seconds))
        if low <= near <= high:
            return float(near)
    return float(round(seconds))
