"""Long calls can be cancelled. Work is counted in table cells, so no test depends on a clock."""

from contextlib import suppress
from functools import partial

import numpy as np
import pytest

from orangecontrib.credal.core.common import arrays
from orangecontrib.credal.core.common.arrays import MAR, NON_MAR
from orangecontrib.credal.core.counting.counts import Sample
from orangecontrib.credal.core.counting.slots import Slots
from orangecontrib.credal.core.likelihood import solver
from orangecontrib.credal.core.likelihood.classifier import LikelihoodCredal
from orangecontrib.credal.core.naive.classifier import NaiveCredal
from orangecontrib.credal.core.network.forest import Forest
from orangecontrib.credal.core.tan.classifier import TreeCredal
from orangecontrib.credal.core.tan.gap_rows import count_with_gap_rows
from tests.synthetic import synthetic

N_FEATURES = 6
#: Blocks are made this small, so that small tables show what large ones would.
BLOCK_CELLS = 20_000
MODELS = {
    "NCC": partial(NaiveCredal, s=1, epsilon=0.05, extremes_only=False),
    "TANC": partial(TreeCredal, s=1, epsilon=0.05, local=False),
    "LNCC": partial(LikelihoodCredal, alpha=0.75),
}


class CancelledError(Exception):
    pass


class Meter:
    """A progress callback that notes the work since the last report, and cancels a long job."""

    def __init__(self, monkeypatch, n_classes):
        self.shares, self.work = [], [0]
        self._patch = monkeypatch.setattr
        # Every look-up, pass up the forest and EM step goes through one of these.
        self._count(Slots, "one_hot", lambda _, codes: codes.size * n_classes)
        self._count(Slots, "of", lambda _, codes: codes.size)
        self._count(Forest, "summed", lambda _, codes: codes.size)
        self._count(solver, "weighted", lambda _, row, *__: len(row) * N_FEATURES)

    def _count(self, owner, name, cells):
        original = getattr(owner, name)

        def counted(*arguments):
            self.work[-1] += cells(*arguments)
            return original(*arguments)

        self._patch(owner, name, counted)

    def __call__(self, share):
        self.shares.append(share)
        self.work.append(0)
        if len(self.shares) > 50 and sum(self.work) > 10 * max(self.work):
            raise CancelledError


def fitted(name, n_classes, gap):
    data = synthetic(3000, N_FEATURES, 3, n_classes, gaps=0.05 if gap else 0, link=0.3)
    codes = np.nan_to_num(data.X, nan=gap).astype(np.int32)
    sample = Sample(codes, data.Y.astype(int), None, np.full(N_FEATURES, 3), n_classes)
    parents = np.arange(N_FEATURES) - 1 if name == "TANC" else np.full(N_FEATURES, -1)
    return MODELS[name](count_with_gap_rows(sample, parents)), codes


@pytest.mark.parametrize("call", ["undominated", "probability_bounds", "robustness"])
@pytest.mark.parametrize(
    ("name", "n_classes", "gap"),
    [
        *((name, 100, 0) for name in MODELS),
        ("NCC", 20, NON_MAR),
        ("TANC", 20, MAR),
        ("TANC", 20, NON_MAR),
    ],
)
def test_little_work_passes_between_reports_and_they_never_fall(
    name, n_classes, gap, call, monkeypatch
):
    model, codes = fitted(name, n_classes, gap)
    monkeypatch.setattr(arrays, "_BLOCK_CELLS", BLOCK_CELLS)
    meter = Meter(monkeypatch, n_classes)
    with suppress(CancelledError):
        getattr(model, call)(codes, meter)
    assert max(meter.work) <= 8 * BLOCK_CELLS
    assert max(meter.work) < sum(meter.work) / 8
    assert meter.shares == sorted(meter.shares)
    assert 0 <= meter.shares[0] <= meter.shares[-1] <= 1
