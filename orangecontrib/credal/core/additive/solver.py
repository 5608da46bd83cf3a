"""Maximises the penalised likelihood by Newton's method, and learns the penalties from the data."""

from collections.abc import Hashable, Mapping
from typing import TypeAlias

import numpy as np

from ..common.arrays import Bools, Floats, Ints
from .bases import Kind
from .curvature import Curvature
from .dependence import clumping
from .design import Design
from .long_tables import SampledRows, curvature_by_line, sampled_rows

#: The prior variance of each kind's coefficients, before the data have had their say.
USUAL_VARIANCE: dict[Kind, float] = {
    "intercept": 100.0,
    "slope": 0.2,
    "bends": 1.0,
    "steps": 1.0,
    "jump": 2.0,
    "special": 2.0,
    "values": 1.0,
    "gap": 0.5,
    "pair": 0.1,
}
#: How many coefficients' worth pull a part's variance toward its kind's, and that toward the usual.
_PULL_TO_KIND, _PULL_TO_USUAL = 3.0, 1.0
#: No prior is wider than this, so classes that separate perfectly get finite points.
_MOST_VARIANCE = 100.0
#: The penalties are settled once a round moves the mean row's probabilities by less than this.
_SETTLED = 0.002
#: Newton's method is near the maximum after a step that gains less than this per row.
_NEAR = 0.002
#: In a long table it is so after one that gains less than this per coefficient.
_NEAR_IF_LONG = 0.1
#: It has arrived after a step that gains less than this in all: on most tables, and on long ones.
_ARRIVED, _ARRIVED_IF_LONG = 1e-9, 0.1
#: If it has not arrived after this many steps, a sample's Hessian is too far from that of all rows.
_MOST_SAMPLED_STEPS = 8
#: The precision that holds a coefficient at its bound.
_PINNED = 1e12
#: How often the variances are updated on one curvature.
_UPDATES = 3
#: The variances swing if their mean log moves this far one way, and then this far back.
_SWING = 1.0
#: However few the groups, this share of them is taken to be left over by the fit.
_LEAST_LEFT = 0.25
#: Beyond this many features, each is expected to say less.
_FEW_FEATURES = 20

#: The coefficients and the prior variance of each part, by its features, kind and key.
Memory: TypeAlias = Mapping[Hashable, tuple[Floats, float]]


class Solver:
    """Coefficients are classes × shapes, and add up to 0 over the classes.

    The loss is  -Σ w·log p(true class) + ½ Σ β²·d / variance.  A part's design effect d is 1 unless
    the residuals of a group's rows have a `correlation`. Its rows then count 1 / d each.
    """

    def __init__(self, design: Design, memory: Memory, correlation: float = 0.0) -> None:
        self.design, self._sample = design, design.sample
        self.correlation, self.clumping = correlation, clumping(design)
        self._keys = [(features, part.kind, part.key) for features, part in design.parts]
        kinds = [part.kind for _, part in design.parts]
        self._kinds = np.unique(kinds, return_inverse=True)[1]
        self._usual = np.array([USUAL_VARIANCE[kind] for kind in kinds])
        self._signs = np.repeat([part.sign for _, part in design.parts], design.sizes)
        #: By shape: its coefficients stay at 0.
        self.is_left_out = np.zeros(design.n_shapes, dtype=bool)
        self._last_inverse: tuple[Curvature, Floats, Curvature] | None = None
        #: In a long table, the rows whose Hessian stands for that of all.
        self._sampled: SampledRows | None = None
        self.variances = self._usual.copy()
        #: The share of each update that the log variances take, and their last mean move.
        self._pace, self._last_move = 1.0, 0.0
        n_features = sum(len(basis.axes) == 1 for basis in design.bases)
        is_shared = np.isin(kinds, ["slope", "bends", "steps", "values", "gap"])
        self._usual[is_shared] *= min(1, _FEW_FEATURES / max(n_features, 1))
        coefficients = np.zeros((self._sample.n_classes, design.n_shapes))
        logs = np.log(np.bincount(self._sample.classes, self._sample.weights))
        coefficients[:, 0] = logs - logs.mean()
        for place, key in enumerate(self._keys):
            if key in memory:
                coefficients[:, self._shapes_of(place)], self.variances[place] = memory[key]
        self._move_to(self._within_bounds(coefficients))

    def _shapes_of(self, part: int) -> slice:
        return slice(*self.design.starts[part : part + 2])

    @property
    def memory(self) -> Memory:
        """What a solver with a few more or fewer parts can start from."""
        return {
            key: (self.coefficients[:, self._shapes_of(place)], self.variances[place])
            for place, key in enumerate(self._keys)
        }

    @property
    def precisions(self) -> Floats:
        return self.design_effects * np.repeat(1 / self.variances, self.design.sizes)

    @property
    def design_effects(self) -> Floats:
        """By shape: the factor by which the groups raise its coefficient's variance."""
        return np.repeat(1 + self.correlation * self.clumping, self.design.sizes)

    def clumping_of(self, feature: int) -> float:
        """Return that of the most clumped part of a feature's own curve or values."""
        parts = zip(self.design.parts, self.clumping.tolist(), strict=True)
        own = (x for (of, part), x in parts if of == (feature,) and part.kind != "gap")
        return max(own, default=0.0)

    def groups_left(self) -> float:
        """Return the share of the groups' degrees of freedom that the fit has not spent."""
        if self._sample.groups is None:
            return 1.0
        curvature = self.rough_curvature()
        known = 1 - self.precisions * curvature.inverse(self.precisions).diagonal.mean(axis=0)
        shares = np.repeat((1 + self.clumping) / (1 + self.clumping[0]), self.design.sizes)
        spent = known.clip(0) @ shares.clip(0, 1)
        return max(float(1 - spent / self._sample.groups.shape[0]), _LEAST_LEFT)

    def residuals(self) -> Floats:
        """Return w·(y - p), the slope of the log likelihood in each row's scores."""
        residuals = self.probabilities * -self._sample.weights
        residuals[self._sample.classes, np.arange(len(self._sample))] += self._sample.weights
        return residuals

    def row_curvatures(self) -> Floats:
        p, n_classes = self.probabilities, self._sample.n_classes
        curvatures = 1 - p
        curvatures *= p
        curvatures *= self._sample.weights * (n_classes / (n_classes - 1))
        return curvatures

    def rough_curvature(self) -> Curvature:
        """Return one that is good enough to step by, and to learn the penalties."""
        by_row, self._sampled = self.row_curvatures(), None
        if self._sample.is_long and self.design.is_full:
            self._sampled = sampled_rows(self.design, by_row)
        return self.design.curvature(by_row, rough=True, sampled=self._sampled)

    def learn(self, most_rounds: int) -> None:
        """Take turns at the coefficients and at their prior variances."""
        if self._sample.is_long:
            self._learn_briefly(most_rounds)
            return
        for _ in range(most_rounds):
            before = self.probabilities
            curvature = self.rough_curvature()
            self._step(curvature, 0.03)
            self._step(curvature, 0.03)
            self._update_variances(curvature)
            moved = np.abs(self.probabilities - before).sum(axis=0) @ self._sample.weights
            if moved < _SETTLED * self._sample.total:
                break
        self._step(curvature, 0.03)

    def _learn_briefly(self, most_rounds: int) -> None:
        """Each step is a pass over all rows, so none is taken only to confirm the last."""
        for _ in range(most_rounds):
            curvature = self.rough_curvature()
            is_near = self._step(curvature, 0.1) < _NEAR_IF_LONG * self.coefficients.size
            if not is_near:
                self._step(curvature, 0.1)
            self._update_variances(curvature)
            if is_near:
                break

    def approach(self, curvature: Curvature) -> None:
        """Go near the maximum, with the penalties as they are."""
        for _ in range(10):
            if self._step(curvature, 0.03) < _NEAR * self._sample.total:
                break

    def converge(self) -> Curvature:
        """Go to the maximum, and return the likelihood's curvature there."""
        curvature, sampled = self.rough_curvature(), self._sampled
        arrived, tolerance = (_ARRIVED_IF_LONG, 0.05) if self._sample.is_long else (_ARRIVED, 0.01)
        for done in range(100):
            self._sampled = sampled if done < _MOST_SAMPLED_STEPS else None
            if self._step(curvature, tolerance) < arrived:
                break
        return self.design.curvature(self.row_curvatures(), sampled=sampled)

    def covariances_by_line(self, curvature: Curvature, precisions: Floats) -> Curvature:
        """`curvature` is that of `converge`. No variance may rest on a sample."""
        if self._sample.is_long and self.design.is_full:
            curvature = curvature_by_line(self.design, self.row_curvatures())
        return curvature.inverse_by_line(precisions, self.design.line_starts)

    def log_evidence(self, curvature: Curvature) -> float:
        """Return about the log Bayes factor of the lines against the class frequencies alone."""
        sample, precisions = self._sample, self.precisions
        rows = np.bincount(sample.classes, sample.weights)
        shrunk = curvature.inverse(precisions).diagonal[:, 1:] * precisions[1:]
        price = -np.log(shrunk).mean(axis=0).sum() * (sample.n_classes - 1) / 2
        # Each shape's share of the gain counts by its own design effect.
        gains = (self.coefficients**2 * (curvature.diagonal + precisions)).sum(axis=0)[1:] + 1e-300
        worth = np.average(1 / self.design_effects[1:], weights=gains) if len(gains) else 1.0
        return float((-rows @ np.log(rows / sample.total) - self._loss()) * worth - price)

    def _move_to(self, coefficients: Floats) -> None:
        scores = self.design.scores(coefficients)
        scores -= scores.max(axis=0)
        of_truth = scores[self._sample.classes, np.arange(len(self._sample))]
        totals = np.exp(scores, out=scores).sum(axis=0)
        scores /= totals
        self.coefficients, self.probabilities = coefficients, scores
        self._misfit = float(self._sample.weights @ (np.log(totals) - of_truth))

    def _loss(self) -> float:
        return self._misfit + float((self.coefficients**2 @ self.precisions).sum()) / 2

    def _within_bounds(self, coefficients: Floats) -> Floats:
        return np.where(self._signs * coefficients[-1] < 0, 0.0, coefficients)

    def _downhill(self) -> tuple[Floats, Bools]:
        """Return minus the loss's gradient, and the coefficients that it presses on their bound."""
        downhill = self.design.slopes(self.residuals()) - self.coefficients * self.precisions
        is_held = (self._signs * downhill[-1] < 0) & (self.coefficients[-1] == 0)
        is_held |= self.is_left_out
        return downhill * ~is_held, is_held

    def _step(self, curvature: Curvature, tolerance: float) -> float:
        """Take a projected Newton step, halved until it helps. Return the gain that it aimed at."""
        (downhill, is_held), start, loss = self._downhill(), self.coefficients, self._loss()
        step = self._newton_step(downhill, self._inverse(curvature, is_held), is_held, tolerance)
        for halvings in range(30):
            self._move_to(self._within_bounds(start + step / 2**halvings))
            if self._loss() <= loss * (1 + 1e-13):
                return float(np.vdot(step, downhill)) / 2
        self._move_to(start)
        return 0.0

    def _inverse(self, curvature: Curvature, is_held: Bools) -> Curvature:
        """Several steps in a row ask for the same."""
        precisions, last = self.precisions + _PINNED * is_held, self._last_inverse
        if last is None or last[0] is not curvature or (last[1] != precisions).any():
            last = self._last_inverse = curvature, precisions, curvature.inverse(precisions)
        return last[2]

    def _newton_step(
        self, downhill: Floats, inverse: Curvature, is_held: Bools, tolerance: float
    ) -> Floats:
        """Solve Hessian · step = downhill by conjugate gradients, preconditioned by `inverse`."""
        step, direction, left = np.zeros_like(downhill), np.zeros_like(downhill), downhill
        first = previous = 0.0
        for _ in range(50):
            guess = inverse.times(left) * ~is_held
            guess -= guess.mean(axis=0)
            size = float(np.vdot(guess, left))
            first = first or size
            if size <= max(tolerance**2 * first, 1e-24):
                break
            direction = guess + (size / previous if previous else 0) * direction
            bent = self._hessian_times(direction) * ~is_held
            length, previous = size / np.vdot(direction, bent), size
            step, left = step + length * direction, left - length * bent
        return step

    def _hessian_times(self, direction: Floats) -> Floats:
        if self._sampled is None:
            bent = self.design.slopes(self._bent(self.design.scores(direction), slice(None)))
        else:
            rows, shapes = self._sampled
            bent = self._bent(direction @ shapes, rows) @ shapes.T
        return np.asarray(bent + direction * self.precisions)

    def _bent(self, change: Floats, rows: Ints | slice) -> Floats:
        """A row's Hessian in its scores is w·(diag(p) - p·pᵀ)."""
        probabilities = self.probabilities[:, rows]
        change -= np.einsum("ij,ij->j", change, probabilities)
        change *= probabilities
        change *= self._sample.weights[rows]
        return change

    def _update_variances(self, curvature: Curvature) -> None:
        """Where many classes nearly separate, whole updates overshoot further in every round."""
        before = self.variances.copy()
        self._estimate_variances(curvature)
        moves = np.log(self.variances / before)
        move = float(moves.mean())
        if move * self._last_move < 0 and min(abs(move), abs(self._last_move)) > _SWING:
            self._pace /= 2
        if self._pace < 1:
            self.variances = before * np.exp(self._pace * moves)
        self._last_move = self._pace * move

    def _estimate_variances(self, curvature: Curvature) -> None:
        """MacKay's update, ‖β‖² / effective parameters, pulled toward that of the part's kind."""
        starts, n_classes = self.design.starts[:-1], self._sample.n_classes
        is_free = (self._signs == 0) | (self.coefficients[-1] != 0)
        coefficients, before = self.coefficients, self.precisions
        for turn in range(_UPDATES):
            precisions = self.precisions
            inverse = self._inverse(curvature, ~is_free)
            if turn:  # where the maximum has moved to, in the quadratic approximation
                coefficients = self.coefficients + inverse.times(
                    self.coefficients * (before - precisions)
                )
            known = (1 - precisions * inverse.diagonal.mean(axis=0)).clip(0) * is_free
            effective = np.add.reduceat(known, starts) * (n_classes - 1)
            squares = np.add.reduceat((coefficients**2).sum(axis=0), starts)
            # A part that speaks for itself says less of its kind, or a strong one would set it.
            trust = _PULL_TO_KIND / (effective + _PULL_TO_KIND)
            of_kind = (
                np.bincount(self._kinds, squares * trust)[self._kinds]
                + _PULL_TO_USUAL * self._usual
            ) / (np.bincount(self._kinds, effective * trust)[self._kinds] + _PULL_TO_USUAL)
            learned = (squares + _PULL_TO_KIND * of_kind) / (effective + _PULL_TO_KIND)
            self.variances[1:] = np.minimum(learned[1:], _MOST_VARIANCE)
