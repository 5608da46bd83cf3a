"""An additive model's lines in the user's names."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from Orange.data import DiscreteVariable, Variable
from scipy.special import ndtri

from ..base.points import Term, TermAxis, by_importance
from ..base.reading import SHOWN_LEVEL, OuterSets
from ..core.additive import lines
from ..core.additive.classifier import AdditiveClassifier, Rows, dominance, probability_ends, reach
from ..core.additive.layout import dense_columns, locate
from ..core.additive.options import Contrasts, Doubt
from ..core.additive.rounding import snapped
from ..core.additive.totals import TotalsClassifier
from ..core.common.arrays import Bools, Floats, Ints, features_with_gaps
from ..core.common.blanks import are_few, are_seldom
from ..core.common.logs import softmax
from ..core.common.progress import Progress
from ..core.decisions.sets import Span
from ..data.classes import spread
from ..data.columns import NewCells
from ..data.words import BLANK, points_text, text_of
from .whole_points import band_texts


def normal_reach(level: float) -> float:
    """Return the number of standard deviations on each side of an interval."""
    return float(-ndtri((1 - level) / 2))


@dataclass(frozen=True, eq=False)
class NamedLines:
    """A model as the core sees it. Its answers have a column per declared class."""

    classifier: AdditiveClassifier
    #: The features that have lines, which know them by their place here.
    features: Sequence[Variable]
    class_var: DiscreteVariable
    #: The names of the core's classes.
    classes: list[str]
    alpha: float
    odds: float
    #: The names of the features whose blanks the user trusts.
    trusted: Sequence[str] = ()

    @property
    def totals(self) -> TotalsClassifier | None:
        """The classifier again, if the points are whole."""
        return self.classifier if isinstance(self.classifier, TotalsClassifier) else None

    @cached_property
    def blank_doubts(self) -> Ints:
        """What a blank in each feature counts as, unless it is marked nonMAR."""
        is_trusted = np.isin([v.name for v in self.features], self.trusted)
        is_trusted &= ~are_few(self.classifier.training_blanks)
        return np.where(is_trusted, Doubt.NONE, self.untrusted_doubts).astype(np.int8)

    @cached_property
    def untrusted_doubts(self) -> Ints:
        is_seldom = are_seldom(self.classifier.training_blanks, self.class_rows.sum())
        return np.where(is_seldom, Doubt.ANY, Doubt.AVERAGE)

    @cached_property
    def _rounded(self) -> dict[int, Floats]:
        axes = (line.axes[0] for line in self.classifier.feature_lines)
        return {
            axis.feature: axis.rounded for axis in axes if len(axis.knots) and len(axis.rounded)
        }

    def rows(self, new: NewCells) -> Rows:
        blanks = np.where(new.marked, Doubt.ANY, self.blank_doubts) * features_with_gaps(new.cells)
        return Rows(snapped(new.cells, self._rounded), blanks.astype(np.int8), new.sides)

    def declared(self, values: np.ndarray) -> np.ndarray:
        return spread(values, self.classes, self.class_var)

    def probabilities(self, rows: Rows) -> Floats:
        return self.declared(softmax(self.classifier.scores(rows)))

    def sets(self, rows: Rows, progress: Progress) -> Bools:
        return self.declared(self.classifier.undominated(rows, self.alpha, self.odds, progress))

    def bounds(
        self, rows: Rows, progress: Progress, level: float | None = None
    ) -> tuple[Floats, Floats]:
        """Return the bounds at α or, with a `level`, that interval."""
        z = reach(self.alpha) if level is None else normal_reach(level)
        lower, upper = self.classifier.bounds(rows, z, progress)
        return self.declared(lower), self.declared(upper)

    def outer_sets(self, rows: Rows, progress: Progress) -> OuterSets:
        """Return the sets and, from the same contrasts, the span of the open rows."""
        is_open, unflagged = rows.are_open(), np.zeros(len(rows), dtype=bool)
        if not is_open.any():
            return OuterSets(self.sets(rows, progress), unflagged)
        sets = np.empty((len(rows), len(self.classes)), dtype=bool)
        least, most = np.empty((2, *sets.shape))
        for block, contrasts in self.classifier.contrasts(rows, progress):
            sets[block] = ~dominance(contrasts, reach(self.alpha), self.odds).any(axis=1)
            opened = is_open[block]
            least[block][opened], most[block][opened] = probability_ends(contrasts.leads[opened])
        least[~is_open] = most[~is_open] = softmax(self.classifier.scores(rows)[~is_open])
        span = Span(is_open, self.declared(least), self.declared(most))
        return OuterSets(self.declared(sets), unflagged, span)

    def answers_at(self, totals: Ints) -> tuple[Bools, Floats]:
        """Return the sets and the probabilities that these totals of whole points get."""
        assert self.totals is not None
        leads = self.totals.leads_at(totals, totals)
        beats = dominance(Contrasts(leads, np.zeros_like(leads)), z=0, odds=self.odds)
        sets = np.asarray(~beats.any(axis=1))
        return self.declared(sets), self.declared(softmax(self.totals.scores_at(totals)))

    def band_names(self, feature: int) -> list[str] | None:
        """Return the name of each slot's band, but for the gap's; None unless it is in bands."""
        line = self.classifier.feature_lines[feature]
        (axis,) = line.axes
        if not (line.is_banded or (self.totals and len(axis.knots))):
            return None
        names = band_texts(self.features[feature], axis)
        return [names[band] for band in axis.bands[:-1]]

    def whole_notes(self, rows: Rows, feature: int) -> list[str]:
        """Say what each row's cell is worth in whole points, as "40 to under 65: 3 points"."""
        assert self.totals is not None
        (axis,) = self.classifier.feature_lines[feature].axes
        cells, doubts = dense_columns(rows.cells, [feature]), rows.doubts([feature])
        lowest, highest = self.totals.line_ends(rows, feature)
        slots, names = locate(axis, cells[:, 0]).slot, self.band_names(feature) or []
        slots = np.where((doubts[:, 0] == Doubt.NONE) & (slots < len(axis.knots)), slots, -1)
        keys = np.rint(np.column_stack([slots, lowest, highest])).astype(int)
        distinct, places = np.unique(keys, axis=0, return_inverse=True)
        notes = [
            ("" if slot < 0 else f"{names[slot]}: ") + points_text(low, high)
            for slot, low, high in distinct.tolist()
        ]
        return [notes[place] for place in places.ravel().tolist()]

    @cached_property
    def class_rows(self) -> Floats:
        return self.classifier.lines[0].rows

    def terms(self, a: int, b: int) -> list[Term]:
        """Return every line's points for class a against b, with their 95% intervals."""
        return by_importance([self._term(n, a, b) for n in range(len(self.classifier.lines))])

    def _term(self, place: int, a: int, b: int) -> Term:
        line, unit, usual = self.classifier.lines[place], 1.0, 0.0
        points = line.points[..., a] - line.points[..., b]
        deviations = np.sqrt(line.variances[..., a] + line.variances[..., b])
        if self.totals:
            counted, unit = self.totals.counting_lines[place].points, self.totals.unit
            whole = counted[..., a] - counted[..., b]
            points, deviations, usual = (
                whole,
                deviations / unit,
                float(np.mean(whole - points / unit)),
            )
        hits = np.moveaxis(line.rows[..., [a, b]].round(6), -1, 0)
        totals = self.class_rows[[a, b]] if line.axes else np.full(2, self.class_rows.sum())
        totals = totals.round(6)
        if len(line.axes) == 1 and self.band_names(line.features[0]):
            firsts = np.unique(line.axes[0].bands, return_index=True)[1]
            points, deviations = points[firsts], deviations[firsts]
            hits = np.add.reduceat(hits, firsts, axis=1)
        axes = tuple(map(self._axis, line.axes))
        shown = tuple(slice(len(axis.values)) for axis in axes)
        points, half = np.asarray(points[shown]), normal_reach(SHOWN_LEVEL) * deviations[shown]
        hits = hits[(slice(None), *shown)]
        return Term(
            ("classes", "feature", "pair")[len(axes)],
            axes,
            np.asarray(points - half),
            np.asarray(points + half),
            hits,
            np.broadcast_to(totals, hits.T.shape).T,
            points,
            unit=unit,
            usual=usual,
            is_whole=bool(self.totals),
        )

    def _axis(self, axis: lines.Axis) -> TermAxis:
        """A gap is listed only if training had one. Any other has the points of an average row."""
        feature = self.features[axis.feature]
        own_line = self.classifier.feature_lines[axis.feature]
        cuts, knots = lines.NO_NUMBERS, axis.knots
        if axis.n_values or self.band_names(axis.feature) or len(own_line.axes[0].knots) == 1:
            values, cuts, knots = band_texts(feature, axis), axis.jumps, lines.NO_NUMBERS
        else:
            values = [text_of(feature, x) for x in (*axis.knots, *axis.special)]
            for slot in np.flatnonzero(np.diff(axis.knots) == 0):
                values[slot] = f"just below {values[slot]}"
        values += [BLANK] * bool(own_line.rows[-1].any())
        return TermAxis(feature, tuple(values), np.arange(len(values)), cuts, knots)
