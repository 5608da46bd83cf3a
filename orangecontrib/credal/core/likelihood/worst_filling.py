"""Searches the fillings of the nonMAR gaps for the one that is worst for a against b.

R is the relative likelihood of the best model in which a does not beat b. Branch and bound goes
over the values of the row's gaps: `pair_bound` covers all the fillings of a branch, and a few real
fillings show what is reached. A branch with no gap left tries every filling of the training gaps,
if they are few. Budgets count work, so results repeat.
"""

import numpy as np

from ..common.arrays import MAR, NON_MAR, Bools, Floats, Ints, blocks
from ..common.logs import log_sum
from ..common.progress import Progress
from ..credal.dominance import Pairs
from .fillings import Duels, Fillings
from .pair_bound import many_class_bound, two_class_bound
from .solver import TIE, upset_range

#: For one pair in one row: how many branches, and how many fillings of the training gaps.
_MOST_BRANCHES = 64
_MOST_FILLINGS = 256
#: EM holds about this many copies of the counts that it is given.
_COPIES = 8


def worst_upsets(
    fillings: Fillings, pairs: Pairs, floor: Floats, progress: Progress, *, stop: bool
) -> tuple[Floats, Floats]:
    """Return a log R that some filling reaches, and one that none passes unless below `floor`.

    The two are equal where the search is complete. With `stop`, reaching the floor ends it.
    """
    reached, highest = np.empty((2, len(floor)))
    cells = 4 * (fillings.codes.shape[1] + fillings.n_classes + fillings.cardinalities.max())
    for block in blocks(len(floor), int(cells), progress, most=16384):
        search = _FillingSearch(fillings, floor[block], progress, stop=stop)
        search.run(Duels(*pairs.take(block), fillings.codes[pairs.row[block]]))
        reached[block] = search.reached
        highest[block] = np.maximum(search.reached, search.unsettled)
    return reached, highest


class _FillingSearch:
    """Each duel is a branch of one of the pairs, which `pair` gives."""

    def __init__(
        self, fillings: Fillings, floor: Floats, progress: Progress, *, stop: bool
    ) -> None:
        self._fillings, self._floor, self._progress, self._stop = fillings, floor, progress, stop
        #: Per pair: the highest log R of a filling, and the highest bound of a branch given up.
        self.reached, self.unsettled = np.full((2, len(floor)), -np.inf)
        self._n_branches, self._n_fillings = np.zeros((2, len(floor)))

    def run(self, duels: Duels) -> None:
        self.reached = self._fillings.surely_attained(self._fillings.greedily_filled(duels)[0])
        open_pairs = np.flatnonzero(self._matters(np.arange(len(duels.row)), 0))
        for block in blocks(len(open_pairs), _MOST_BRANCHES * duels.codes.shape[1], self._progress):
            pair = open_pairs[block]
            branches = duels.take(pair)
            bound: Floats = np.zeros(len(pair))
            while len(pair):
                branches, pair, bound = self._next_level(branches, pair, bound)

    def _level(self, pair: Ints) -> Floats:
        """Return the log R below which a filling changes nothing."""
        return np.maximum(self._floor[pair], self.reached[pair])

    def _matters(self, pair: Ints, bound: Floats | float) -> Bools:
        floor, reached = self._floor[pair], self.reached[pair]
        return (bound >= floor) & (reached < floor if self._stop else bound > reached + TIE / 2)

    def _next_level(self, duels: Duels, pair: Ints, bound: Floats) -> tuple[Duels, Ints, Floats]:
        """Settle what can be, and return the branches of the rest. `bound` is their parents'."""
        has_gap = (duels.codes == NON_MAR).any(axis=1)
        n_fillings, is_coarse = self._training_fillings(duels)
        is_single = ~has_gap & (n_fillings == 1)
        self._try_extremes(duels.take(is_single), pair[is_single], settles=True)

        going = np.flatnonzero(~is_single)
        bound[going] = np.minimum(bound[going], self._bounds(duels.take(going), pair[going]))
        filled, loosest_gap = self._fillings.greedily_filled(duels)
        going = going[self._matters(pair[going], bound[going])]
        self._try_extremes(filled.take(going), pair[going], settles=False)
        if self._fillings.n_classes > 2 and self._fillings.gaps.steps.any():
            going = going[self._matters(pair[going], bound[going])]
            self._try_extremes(filled.take(going), pair[going], settles=False, others_match=True)
        going = going[self._matters(pair[going], bound[going])]

        leaves, forks = going[~has_gap[going]], going[has_gap[going]]
        leaves = leaves[_afford(self._n_fillings, pair[leaves], n_fillings[leaves], _MOST_FILLINGS)]
        self._try_all(duels.take(leaves), pair[leaves], n_fillings[leaves].astype(int))
        n_values = self._fillings.cardinalities[loosest_gap]
        forks = forks[_afford(self._n_branches, pair[forks], n_values[forks], _MOST_BRANCHES)]
        given_up = np.setdiff1d(going, np.append(leaves[~is_coarse[leaves]], forks))
        np.maximum.at(self.unsettled, pair[given_up], bound[given_up])

        fork, value = _numbered(n_values[forks])
        parent = forks[fork]
        branches = duels.take(parent)
        branches.codes[np.arange(len(parent)), loosest_gap[parent]] = value
        return branches, pair[parent], bound[parent]

    def _training_fillings(self, duels: Duels) -> tuple[Floats, Bools]:
        """Return how many fillings to try, and whether there are others between them."""
        gaps, is_read = self._fillings.gaps, duels.codes != MAR
        if self._fillings.n_classes == 2:  # `pair_bound` proves which one is the worst
            return np.ones(len(is_read)), np.zeros(len(is_read), dtype=bool)
        log_number = is_read @ np.log1p(gaps.steps).sum(axis=1)
        number = np.exp(np.minimum(log_number, np.log(2 * _MOST_FILLINGS))).round()
        return number, is_read @ gaps.is_coarse.any(axis=1)

    def _bounds(self, duels: Duels, pair: Ints) -> Floats:
        fillings, bounds = self._fillings, np.empty(len(pair))
        cells = 2 * _COPIES * fillings.width + fillings.n_classes
        for block in blocks(len(pair), cells, self._progress):
            some = duels.take(block)
            classes = np.column_stack([some.a, some.b])
            rows = fillings.counts(some, classes, matching=np.array([[0.0], [1.0]]))
            if fillings.n_classes == 2:
                bounds[block] = two_class_bound(rows, self._progress)
                continue
            least, most = fillings.peaks(some)
            np.put_along_axis(most, classes, -np.inf, axis=1)
            log_rho = log_sum(most) - np.take_along_axis(least, classes, axis=1).max(axis=1)
            level = self._level(pair[block])
            bounds[block] = many_class_bound(rows, log_rho, level, self._progress)
        return bounds

    def _try_extremes(
        self, duels: Duels, pair: Ints, *, settles: bool, others_match: bool = False
    ) -> None:
        """Try the filling in which all of b's training gaps match the row, and none of a's."""
        classes = np.arange(self._fillings.n_classes)
        for block in blocks(len(pair), self._cells_per_filling, self._progress):
            some = duels.take(block)
            matches = classes != some.a[:, None] if others_match else classes == some.b[:, None]
            self._try(some, pair[block], 1.0 * matches[..., None], settles=settles)

    def _try_all(self, duels: Duels, pair: Ints, n_fillings: Ints) -> None:
        """A filling's number, written in mixed radix, has a digit for each class and feature."""
        steps = self._fillings.gaps.steps.T
        duel, number = _numbered(n_fillings)
        for block in blocks(len(duel), self._cells_per_filling, self._progress):
            wanted = block.start + np.flatnonzero(self._matters(pair[duel[block]], 0))
            if not len(wanted):
                continue
            some = duels.take(duel[wanted])
            radix = (1 + steps * (some.codes != MAR)[:, None]).reshape(len(wanted), -1)
            digits = number[wanted, None] // (radix.cumprod(axis=1) / radix) % radix
            matching = digits.reshape(-1, *steps.shape) / np.maximum(steps, 1)
            self._try(some, pair[duel[wanted]], matching, settles=True)

    @property
    def _cells_per_filling(self) -> int:
        return _COPIES * self._fillings.n_classes * self._fillings.width

    def _try(self, duels: Duels, pair: Ints, matching: Floats, *, settles: bool) -> None:
        """A filling `settles` its part of a branch if no bound will stand in for it."""
        classes = np.tile(np.arange(self._fillings.n_classes), (len(pair), 1))
        rows = self._fillings.counts(duels, classes, matching)
        reached, highest = upset_range(
            rows, duels.a, duels.b, self._level(pair), self._progress, stop=self._stop
        )
        np.maximum.at(self.reached, pair, reached)
        if settles:
            np.maximum.at(self.unsettled, pair, highest)


def _afford(spent: Floats, pair: Ints, costs: Floats | Ints, budget: int) -> Bools:
    """Return the items of the pairs that can pay for all of theirs, and charge those pairs."""
    asked = np.bincount(pair, costs, minlength=len(spent))
    can_pay = spent + asked <= budget
    spent[can_pay] += asked[can_pay]
    return np.asarray(can_pay[pair])


def _numbered(sizes: Ints) -> tuple[Ints, Ints]:
    """Return, for groups of these sizes, each member's group and its number in it."""
    group = np.repeat(np.arange(len(sizes)), sizes)
    return group, np.arange(len(group)) - (sizes.cumsum() - sizes)[group]
