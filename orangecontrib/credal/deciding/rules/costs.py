"""Sets by expected cost. `loss[a, y]` is the cost of answering a when y is true."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ...base.parameters import NumberParameter
from ...core.common.arrays import TOLERANCE, Bools, Floats, Ints, blocks, row_sums
from ...core.common.progress import Progress, no_progress
from ...core.decisions.sets import Span, top_class
from ...data.words import listed, percent, told_apart
from .rule import Forecast, Review, Rule, check_named

_GIVEN_COSTS = "given what each mistake costs"
_COSTS_MORE = (
    "The rule costs more than always answering. Many rows are left undecided, "
    "so try a bolder classifier, or check the cost of an undecided row."
)


@dataclass(frozen=True)
class Costs(Rule):
    """Answer at the least expected cost. `costs` maps a true class, then an answer, to its cost.

    Other errors cost 1, and right answers 0. `undecided` is the cost of giving no single answer.

    >>> Costs({"ill": {"well": 10}}, undecided=0.5).matrix(["ill", "well"]).tolist()
    [[0.0, 10.0], [1.0, 0.0]]
    """

    costs: Mapping[str, Mapping[str, float]] = field(default_factory=dict, hash=False)
    undecided: float | None = None

    TITLE = "costs"
    LEADER = "cheapest answer"
    NEEDS_BOUNDS = True

    def __post_init__(self) -> None:
        given = self.costs
        if not isinstance(given, Mapping) or not all(
            isinstance(x, Mapping) for x in given.values()
        ):
            raise ValueError(
                "costs must map each true class to its answers' costs, like {'ill': {'well': 10}}."
            )
        costs = {
            str(true): {
                str(answer): _cost(f"The cost of answering '{answer}' when '{true}' is true", cost)
                for answer, cost in answers.items()
            }
            for true, answers in given.items()
        }
        object.__setattr__(self, "costs", costs)
        if self.undecided is not None:
            object.__setattr__(
                self, "undecided", _cost("The cost of an undecided row", self.undecided)
            )

    def matrix(self, classes: Sequence[str]) -> Floats:
        """Return the costs as true classes × answers, refusing a class that is not among these."""
        self.check_classes(classes)
        return self._loss(classes).T

    def __str__(self) -> str:
        parts = [
            f"'{true}' taken for '{answer}' costs {cost:g}"
            for true, answers in self.costs.items()
            for answer, cost in answers.items()
        ]
        parts = [listed(parts), "any other error 1"] if parts else ["every error costs 1"]
        if self.undecided is not None:
            parts.append(f"an undecided row {self.undecided:g}")
        return f"the least cost, where {', '.join(parts)}"

    def check_classes(self, declared: Sequence[str]) -> None:
        check_named("The costs name", classes_named(self.costs), declared)

    def _loss(self, classes: Sequence[str], answers: Iterable[int] | None = None) -> Floats:
        """Return the costs as answers × true classes."""
        names = classes if answers is None else [classes[a] for a in answers]
        rows = [[self.costs.get(y, {}).get(a, a != y) for y in classes] for a in names]
        return np.array(rows, dtype=float).reshape(len(names), len(classes))

    def sets(self, rows: Forecast, thresholds: Floats, progress: Progress) -> Bools:
        loss, bounds = self._loss(rows.classes), (rows.lower, rows.upper)
        return cost_sets(loss, self.undecided, rows.probabilities, bounds, progress)

    def open_sets(
        self, rows: Forecast, span: Span, thresholds: Floats, progress: Progress
    ) -> Bools:
        """A class that is beaten over the whole span is beaten in every filling."""
        loss, sets = self._loss(rows.classes), np.empty(span.least.shape, dtype=bool)
        tolerance = TOLERANCE * loss.max()
        for block in blocks(len(sets), loss.size, progress):
            _, least, most = span.take(block)
            lower, upper = np.minimum(rows.lower[block], least), np.maximum(rows.upper[block], most)
            sets[block] = _unbeaten(loss, lower, upper, tolerance)
            if self.undecided is None:
                continue
            lowest, highest = _cost_ranges(loss, lower, upper)
            safest = highest.min(axis=1, keepdims=True)
            may_be_safest = sets[block] & (lowest <= safest + tolerance)
            # Where a filling may cost more than a person does, it gets its next cheapest too.
            lowest, highest = _cost_ranges(loss, least, most)
            may_be_next = sets[block] | (lowest <= np.sort(highest)[:, 1:2] + tolerance)
            sets[block] = np.where(safest <= self.undecided + tolerance, may_be_safest, may_be_next)
        return sets

    def preference(self, classes: Sequence[str], probabilities: Floats) -> Floats:
        return -probabilities @ self._loss(classes).T

    def guarding(self, classes: Sequence[str], shares: Floats) -> Floats:
        return np.asarray(self._loss(classes).max(axis=0))

    def review(self, tested: Forecast, sets: Bools) -> Review:
        loss, weights = self._loss(tested.classes), tested.weights
        cost, forced = (
            float(np.average(answer_costs(loss, self.undecided, own, tested.truth), None, weights))
            for own in (sets, top_class(tested.probabilities))
        )
        clause = (
            f"a row cost {cost:.3g} on average, against {forced:.3g} for "
            "always naming the most probable class"
        )
        decided = np.average(sets.sum(axis=1) == 1, None, weights)
        is_dear = cost > 1.1 * forced + TOLERANCE and decided < 0.8
        headline = (
            f"Costs {cost:.3g} a row. Always naming the most probable class costs {forced:.3g}."
        )
        return Review(clause, _COSTS_MORE if is_dear else "", cost, forced, headline)

    def why_decided(self, row: Forecast, thresholds: Floats, answer: int) -> str:
        """The sentences speak of chances. A cost has no unit that their reader would know."""
        top, chances, own = int(row.probabilities.argmax()), row.probabilities, row.chance(answer)
        loss = self._loss(row.classes, (answer, top))
        of_answer, of_top = loss @ chances
        if of_top < of_answer - TOLERANCE:
            return f"Decided by the costs: {own}, and is the safest answer on such thin evidence."
        if chances[top] <= chances[answer] + TOLERANCE:
            return f"Decided: {own}, and is the safest answer, {_GIVEN_COSTS}."
        why, (alarm, miss) = f"is the safer answer, {_GIVEN_COSTS}", (loss[0, top], loss[1, answer])
        if miss * chances[answer] >= alarm * chances[top] > 0:
            why = f"missing it counts {miss / alarm:,.4g} times as much as a false alarm"
        return f"Decided by the costs, though {row.chance(top)}: {own}, and {why}."

    def why_open(self, row: Forecast, thresholds: Floats, kept: list[int]) -> str:
        loss = self._loss(row.classes, kept)
        most = _upper_cost(loss, row.lower[None], row.upper[None])
        if self.undecided is None or most.min() <= self.undecided:
            first, second = (row.classes[c] for c in kept[:2])
            return f"either '{first}' or '{second}' may be the safer answer, {_GIVEN_COSTS}"
        answer, costs = kept[most.argmin()], loss[most.argmin()]
        safest = f"even the safest answer, '{row.classes[answer]}',"
        if loss[range(len(kept)), kept].any() or not self.undecided:  # then no chance tells why
            return f"{safest} is expected to cost more than leaving the row to a person"
        if len(costs) == 2:
            return _between_limits(row, self._loss(row.classes), self.undecided)
        worst = int((costs * row.upper).argmax())
        up_to = "" if np.allclose(row.lower, row.upper) else "up to "
        return (
            f"{safest} is too risky. The main risk is missing '{row.classes[worst]}', which is "
            f"{up_to}{percent(row.upper[worst], 0)} probable"
        )


def _between_limits(row: Forecast, loss: Floats, undecided: float) -> str:
    """With two classes, the costs come down to two limits on the chance of the dearer to miss."""
    c = int(loss[0, 1] >= loss[1, 0])
    name, other = row.classes[c], row.classes[1 - c]
    low, most = told_apart(undecided / loss[1 - c, c], row.upper[c])
    high, least = told_apart(1 - undecided / loss[c, 1 - c], row.lower[c])
    is_precise = least == most or np.isclose(row.lower[c], row.upper[c])
    chance = max(least, most, key=len) if is_precise else f"{least} to {most}"
    return (
        f"neither answer is safe enough. '{name}' is {chance} probable, and the costs allow "
        f"answering '{other}' only up to {low}, and '{name}' only from {high}"
    )


def classes_named(costs: Mapping[str, Mapping[str, float]]) -> list[str]:
    """Return the classes that have a cost, as the true class or as an answer."""
    return list(dict.fromkeys(name for true in costs for name in (true, *costs[true])))


def _cost(name: str, cost: Any) -> float:
    return NumberParameter(name, "", least=0, most=1e15).checked(cost)


def _cheapest(values: Floats, lower: Floats, upper: Floats) -> Floats:
    """Return, row by row, the distribution q within the bounds that has the least Σ values·q.

    Every class starts at its lower bound, and the rest goes to the smallest values first.
    """
    lower, upper = (np.broadcast_to(end, values.shape) for end in (lower, upper))
    order = np.argsort(values, axis=1) + values.shape[1] * np.arange(len(values))[:, None]
    room, added = np.maximum(upper - lower, 0).take(order), np.empty(values.shape)
    rest = np.maximum(1 - lower.sum(axis=1, keepdims=True), 0)
    added.put(order, np.clip(rest - (room.cumsum(axis=1) - room), 0, room))
    return lower + added


def _upper_cost(costs: Floats, lower: Floats, upper: Floats) -> Floats:
    return row_sums(costs * _cheapest(-costs, lower, upper))


def _cost_ranges(loss: Floats, lower: Floats, upper: Floats) -> tuple[Floats, Floats]:
    """Return the least and the greatest expected cost within the bounds, as rows × answers."""
    costs, ends = np.tile(loss, (len(lower), 1)), [x.repeat(len(loss), 0) for x in (lower, upper)]
    least, most = -_upper_cost(-costs, *ends), _upper_cost(costs, *ends)
    return least.reshape(lower.shape), most.reshape(lower.shape)


def cost_sets(
    loss: Floats,
    undecided: float | None,
    probabilities: Floats,
    bounds: tuple[Floats, Floats],
    progress: Progress = no_progress,
) -> Bools:
    """Decide a row for the answer of least upper cost, if that is within the cost of `undecided`.

    Any other row gets its unbeaten classes, and the next cheapest where only one is unbeaten.
    """
    sets, tolerance = np.empty(probabilities.shape, dtype=bool), TOLERANCE * loss.max()
    for block in blocks(len(sets), loss.size, progress):
        lower, upper, own = bounds[0][block], bounds[1][block], sets[block]
        own[:] = _unbeaten(loss, lower, upper, tolerance)
        if undecided is None:
            continue
        # An answer that is beaten has a greater upper cost than the one that beats it.
        most, (row, answer) = np.full(own.shape, np.inf), np.nonzero(own)
        most[row, answer] = _upper_cost(loss[answer], lower[row], upper[row])
        is_within, is_single = most.min(axis=1) <= undecided + tolerance, own.sum(axis=1) == 1
        rows = np.flatnonzero(is_single & ~is_within)
        expected = probabilities[block][rows] @ loss.T
        own[rows, np.where(own[rows], np.inf, expected).argmin(axis=1)] = True
        is_least = most <= most.min(axis=1, keepdims=True) + tolerance
        own[is_within] = top_class(is_least[is_within])
    return sets


def _unbeaten(loss: Floats, lower: Floats, upper: Floats, tolerance: float) -> Bools:
    """a beats b if Σ_y (L[b, y] - L[a, y])·q_y > 0 for every q within the bounds."""
    # A screen first: whatever the bounds leave open goes to an answer's best or worst class.
    sure, rest = lower @ loss.T, np.maximum(1 - lower.sum(axis=1, keepdims=True), 0)
    least, most = sure + rest * loss.min(axis=1), sure + rest * loss.max(axis=1)
    kept = least <= most.min(axis=1, keepdims=True) + tolerance
    # Beating is transitive, so a class that is out is no rival.
    row, b = np.nonzero(kept & (kept.sum(axis=1, keepdims=True) > 1))
    rivals = kept[row]

    def leads(values: Floats) -> Floats:
        """Return how much less than b each answer costs, at the q with the least Σ values·q."""
        costs = _cheapest(values, lower[row], upper[row]) @ loss.T
        return costs[np.arange(len(b)), b][:, None] - costs

    # Any one q clears b of all rivals that have no lead there. The first q is b's best. Each next
    # one is the worst for the rival a that led by most, so a beats b or is a rival no more.
    lead = leads(loss[b])
    while len(b):
        rivals &= lead > tolerance
        is_open = kept[row, b] & rivals.any(axis=1)
        row, b, rivals = row[is_open], b[is_open], rivals[is_open]
        a = np.where(rivals, lead[is_open], -np.inf).argmax(axis=1)
        lead = leads(loss[b] - loss[a])
        kept[row, b] = lead[np.arange(len(a)), a] <= tolerance
    return kept


def answer_costs(loss: Floats, undecided: float | None, sets: Bools, truth: Ints) -> Floats:
    """Return each answer's cost. With no cost for "undecided", a set costs its classes' mean."""
    sizes = sets.sum(axis=1)
    mean = (sets * loss.T[truth]).sum(axis=1) / sizes
    return mean if undecided is None else np.where(sizes == 1, mean, undecided)
