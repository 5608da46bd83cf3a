"""What a raw column means though nobody declared it: Yes is yes, and 9999 is no measurement."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from math import isnan

import numpy as np
from Orange.data import Variable

from ..core.additive.bases import Form
from ..core.additive.sample import TrainingSample
from ..core.common.arrays import Bools, Floats
from ..core.common.round_numbers import FEWEST_CASES
from ..data.names import alike_spellings

_NINES = 10.0 ** np.arange(1, 13) - 1
#: A column with fewer other numbers is too coarse to tell that one of them stands out.
_FEWEST_NUMBERS = 10
#: A code is this many times the next number: if a few cases have it, and however few do.
_FAR, _VERY_FAR = 2, 10
#: Or it has this many times the cases of each of as many numbers before it.
_HEAP = 5


def nines_codes(sample: TrainingSample, features: Mapping[int, Variable]) -> dict[int, Floats]:
    """Return, by column, the numbers like 999 and -99 that stand out at an end of it.

    The fit's own search finds a code only if its rows fare differently. Otherwise "unknown" would
    get the points of the largest values.
    """
    codes = {}
    for j, feature in features.items():
        if not feature.is_continuous or feature.is_time:
            continue
        values = sample.column(j).values
        if len(values) <= _FEWEST_NUMBERS or not (-values[0] in _NINES or values[-1] in _NINES):
            continue
        if (is_code := _are_codes(values, sample.cases(j))).any():
            codes[j] = values[is_code]
    return codes


def _are_codes(values: Floats, cases: Floats) -> Bools:
    is_nines, is_code = np.isin(np.abs(values), _NINES), np.zeros(len(values), dtype=bool)
    if (is_nines & (cases >= FEWEST_CASES))[values < 0].all():
        is_code |= values < 0
    others = np.flatnonzero(~is_nines)
    last = others[-_HEAP:]
    if len(others) < _FEWEST_NUMBERS or not 0 < (largest := values[last[-1]]) < np.inf:
        return is_code
    if (values[last].clip(0) % 100 == 99).sum() > 1:  # they are prices
        return is_code
    is_common, usual = cases >= FEWEST_CASES, cases[last].max()
    is_far = values >= largest * np.where(is_common, _FAR, _VERY_FAR)
    # A heap at 99 is more often the top of a scale.
    is_heap = is_common & (values > max(largest, 99)) & (cases >= _HEAP * usual)
    return np.asarray(is_code | (is_nines & (values > 9) & (is_far | is_heap)))


def with_codes_apart(forms: Mapping[int, Form], codes: Mapping[int, Floats]) -> dict[int, Form]:
    """A feature with a constraint stays as the user made it, with no hidden exception."""
    return {j: Form(special=tuple(numbers.tolist())) for j, numbers in codes.items()} | dict(forms)


def alike_values(features: Mapping[int, Variable]) -> dict[int, list[list[int]]]:
    """Return, by column, the groups of values that differ only in letter case or blanks."""
    groups = {j: alike_spellings(v.values) for j, v in features.items() if v.is_discrete}
    return {j: alike for j, alike in groups.items() if alike}


def with_alike_merged(
    forms: Mapping[int, Form], alike: Mapping[int, Sequence[Sequence[int]]]
) -> dict[int, Form]:
    """What the user merges with one spelling is merged with them all."""
    merged = defaultdict(Form, forms)
    for j, spellings in alike.items():
        groups = list(merged[j].merged)
        for same in spellings:
            touched = [group for group in groups if set(group) & set(same)]
            cells = [float(cell) for group in (same, *touched) for cell in group]
            groups = [group for group in groups if not set(group) & set(same)]
            groups.append(tuple(sorted(dict.fromkeys(cells), key=isnan)))  # the blank comes last
        merged[j] = merged[j]._replace(merged=tuple(groups))
    return dict(merged)
