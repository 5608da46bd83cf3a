"""Sums up a model's answers and risks for many rows, so that two tables can be compared."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from ..common.arrays import Bools, Floats, Ints
from .clusters import Clusters, upper_half
from .rates import chance_of_gap, share_gap
from .shift import LEVEL, shift_between

#: The edges of the bands of risk. They are the same for every model, and so are no row's own.
BANDS = np.array([1, 2, 5, 10, 20, 30, 50, 70, 80, 90, 95, 98, 99]) / 100
#: A change is considerable from this Cohen's h or d, or from this stability index of the bands.
_LEAST_GAP, _LEAST_INDEX = 0.2, 0.25
#: Risks are smooth if this share of them differ. A tree's few values move with every fit.
_SMOOTH = 0.5
#: An answer is plainly absent with this part of its expected share, at this level of a test.
_ABSENT, _ABSENT_LEVEL = 0.1, 0.001


def answer_kinds(sets: Bools) -> Ints:
    """Return each decided row's class, and the number of classes for an undecided row."""
    return np.where(sets.sum(axis=1) == 1, sets.argmax(axis=1), sets.shape[1])


def rows_worth(sets: Bools, probabilities: Floats, weights: Floats, clusters: Clusters) -> float:
    """Return what related rows are worth for their commonest answer, and for the risk."""
    kinds, risks = answer_kinds(sets), probabilities[:, probabilities.mean(axis=0).argmax()]
    return clusters.worth(weights, kinds == np.bincount(kinds).argmax(), upper_half(risks))


class AnswerSummary(NamedTuple):
    #: How many independent rows it rests on.
    n_rows: float
    #: The share of the rows with each of `answer_kinds`.
    shares: Floats
    #: Per class: the mean and the variance of its probability, and the rows' share in each band.
    means: Floats
    variances: Floats
    bands: Floats
    is_smooth: bool
    #: The same from the final model's answers to its own rows. A rule is mostly tested on models of
    #: fewer rows, which may answer otherwise, so anything between the two is to be expected.
    final_shares: Floats
    final_means: Floats
    final_bands: Floats

    @classmethod
    def of(
        cls, sets: Bools, probabilities: Floats, weights: Floats, n_rows: float
    ) -> "AnswerSummary":
        weights = weights / weights.sum()
        means = weights @ probabilities
        shares = np.bincount(answer_kinds(sets), weights, sets.shape[1] + 1).astype(float)
        bands = [
            np.bincount(np.searchsorted(BANDS, risks, side="right"), weights, len(BANDS) + 1)
            for risks in probabilities.T
        ]
        some = probabilities[:: len(probabilities) // 1000 + 1].max(axis=1)
        return cls(
            n_rows=n_rows,
            shares=shares,
            means=means,
            variances=weights @ (probabilities - means) ** 2,
            bands=np.array(bands),
            is_smooth=bool(len(np.unique(some.round(9))) >= _SMOOTH * len(some)),
            final_shares=shares,
            final_means=means,
            final_bands=np.array(bands),
        )


class AnswerShift(NamedTuple):
    #: Per kind of answer: its share has shifted. Per class: its probability has.
    answers: Bools
    risks: Bools

    @property
    def is_any(self) -> bool:
        return bool(self.answers.any() or self.risks.any())


def answer_shift(expected: AnswerSummary, batch: AnswerSummary, n_looks: int = 1) -> AnswerShift:
    """A shift is both beyond chance and considerable. `n_looks` such comparisons share a level."""
    n_classes, n_rows = len(batch.means), _paired_rows(expected.n_rows, batch.n_rows)
    level = LEVEL / n_looks / (len(batch.shares) + 2 * (n_classes if n_classes > 2 else 1))
    both = _nearest(batch.shares, expected.shares, expected.final_shares), batch.shares
    answers = (chance_of_gap(*both, n_rows) < level) & (share_gap(*both) >= _LEAST_GAP)
    # A rare class's risks are skewed, so a small batch may show either too little spread or more.
    spread = np.sqrt(np.maximum(expected.variances, batch.variances)) + 1e-6
    means = _nearest(batch.means, expected.means, expected.final_means)
    gaps = np.abs(batch.means - means) / spread
    risks = (2 * ndtr(-gaps * np.sqrt(n_rows)) < level) & (gaps >= _LEAST_GAP)
    for c in range(n_classes) if expected.is_smooth else ():
        shifts = (
            shift_between(
                bands[c] * expected.n_rows, batch.bands[c] * batch.n_rows, is_ordered=True
            )
            for bands in (expected.bands, expected.final_bands)
        )
        risks[c] |= all(p < level and index > _LEAST_INDEX for p, index in shifts)
    return AnswerShift(answers, risks | (risks.any() and n_classes == 2))


def absent_answers(expected: AnswerSummary, shares: Floats, n_rows: float) -> Bools:
    """Return the kinds of answer that these rows all but lack, though they should have some."""
    least, n_tested = np.minimum(expected.shares, expected.final_shares), expected.n_rows
    # If any row of either table were as likely to have that answer, the chance that none here does.
    of_none = np.maximum(
        (n_tested / (n_tested + n_rows)) ** (least * n_tested), (1 - least) ** n_rows
    )
    of_few = chance_of_gap(least, shares, _paired_rows(n_tested, n_rows))
    is_sure = np.maximum(of_none, of_few) < _ABSENT_LEVEL
    return np.asarray((shares <= _ABSENT * least) & is_sure)


def _nearest(values: Floats, first: Floats, second: Floats) -> Floats:
    return np.clip(values, np.minimum(first, second), np.maximum(first, second))


def _paired_rows(first: float, second: float) -> float:
    return first * second / (first + second)
