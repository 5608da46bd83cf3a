"""An audit's lines: the counts and rates of each part of the rows, and their verdicts."""

from typing import Literal, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from ..core.common.arrays import Bools, Floats, Ints
from ..core.monitoring import rates
from ..core.monitoring.clusters import Clusters
from ..core.monitoring.sequential import strongest_rise
from ..data.targets import weights_or_ones
from ..data.words import BLANK
from ..deciding.expectation import expectation_of
from ..deciding.outcomes import Outcomes
from ..deciding.rules.rule import Measure
from .fillings import Filling, OutcomeFillings, fillings_of, possible_classes, with_deleted
from .promise import Promise
from .slices import Slices, Timeline

Verdict: TypeAlias = Literal["broken", "holds", "unclear", "unknown"]
#: The columns that the verdicts and the words rest on, and that no user sees.
WORKING = ["independent", "p", "p_once", "is_below", "until", "errors_since", "among_since"]
UNDECIDED = "(undecided)"


class Breakdown(NamedTuple):
    lines: pd.DataFrame
    #: The line that each row of the table is in, or -1.
    labels: Ints


class _Rates(NamedTuple):
    """Per line, in one filling."""

    rate: Floats
    independent: Floats


class _LineLayout(NamedTuple):
    """The lines are every slice with every class, or with one that stands for all."""

    slices: Ints
    n_slices: int
    #: Per class: its limit, and the correlation of its errors within a group.
    limits: Floats
    correlations: Floats

    @property
    def size(self) -> int:
        return self.n_slices * len(self.limits)

    def lines_of(self, filling: Filling) -> Ints:
        return self.slices[filling.rows] * len(self.limits) + filling.classes

    def by_line(self, of_class: np.ndarray) -> np.ndarray:
        return np.tile(of_class, self.n_slices)


class AuditedRows:
    """With a `timeline`, a rate is tested by the course that it took."""

    def __init__(
        self, outcomes: Outcomes, clusters: Clusters, promise: Promise, timeline: Timeline | None
    ) -> None:
        self._outcomes, self._clusters = outcomes, clusters
        self._promise, self._timeline = promise, timeline
        sets, truth = outcomes.sets, outcomes.truth
        decided, missed = sets.sum(axis=1) == 1, ~sets[np.arange(len(sets)), truth]
        self._kinds: dict[str, Bools] = {
            "rows": np.ones(len(sets), dtype=bool),
            "decided": decided,
            "right": decided & ~missed,
            "undecided": ~decided & ~missed,
            "missed": missed,
            "wrong": decided & missed,
        }
        self._weights = weights_or_ones(outcomes.reading.table)
        self._is_unknown = outcomes.is_counted & (truth < 0)
        self._whole = Slices(["all rows"], np.zeros(len(sets), dtype=int))
        self._classes = outcomes.reading.class_var.values
        self._of_all = fillings_of(outcomes, promise.measure, is_by_class=False)
        self._of_classes = fillings_of(outcomes, "missed", is_by_class=True)

    def overall(self) -> Breakdown:
        return self._part(None, self._whole, is_by_class=False)

    def by_class(self) -> Breakdown:
        lines, labels = self._part(None, self._whole, is_by_class=True)
        return Breakdown(lines.droplevel(0), labels)

    def by_slices(self, column: str, slices: Slices, is_tested: bool = True) -> Breakdown:
        """If each class has a limit of its own, each slice has a line per class."""
        return self._part(column, slices, bool(self._promise.by_class), is_tested)

    def by_answer(self) -> Breakdown:
        """A row's answer does not depend on its outcome, so no choice by answer moves these."""
        outcomes, model = self._outcomes, self._outcomes.reading.model
        names, kinds = [*self._classes, UNDECIDED], outcomes.kinds
        known = np.flatnonzero(outcomes.truth >= 0)
        filling = Filling(known, 0 * known, self._kinds["missed"][known], self._weights[known])
        lines = pd.DataFrame(self._counts(kinds, len(names)), pd.Index(names, name="answer"))
        lines["no_outcome"] = self._count(kinds, self._is_unknown, len(names))
        # Rows of one kind are missed alike, which must not be taken for a group's likeness.
        by_kind = filling._replace(classes=kinds[known])
        layout = _LineLayout(self._whole.labels, 1, *self._per_class(by_kind, np.zeros(len(names))))
        rate, independent = self._rates(by_kind, layout)
        lower, upper = rates.interval(rate, independent)
        lines = lines.assign(rate=rate, lower=lower, upper=upper, expected=np.nan, is_worse=False)
        if expectation := expectation_of(model):
            places = [*map(names.index, model.domain.class_var.values), len(names) - 1]
            expected, n_tested = np.zeros((2, len(names)))
            expected[places] = expectation.missed
            n_tested[places] = expectation.answers.shares * expectation.answers.n_rows
            n_paired = n_tested * independent / (n_tested + independent).clip(1)
            p = rates.chance_of_gap(expected, np.nan_to_num(rate), n_paired) / 2
            p = np.where(n_paired > 0, np.where(rate > expected, p, 1), np.nan)
            lines["expected"] = np.where(n_tested > 0, expected, np.nan)
            lines["is_worse"] = rates.are_above(p) & (not outcomes.deleted.any())
        labels = np.where(outcomes.is_counted, kinds, -1)
        return _shown(lines, labels, (lines["rows"] + lines["no_outcome"]).to_numpy() > 0)

    def _part(
        self, column: str | None, slices: Slices, is_by_class: bool, is_tested: bool = True
    ) -> Breakdown:
        outcomes, promise = self._outcomes, self._promise
        fillings, limits = self._of_all, np.array([promise.overall])
        index = pd.Index(slices.names, name=column)
        if is_by_class:
            fillings = self._of_classes
            limits = np.array([promise.by_class.get(name, np.nan) for name in self._classes])
            index = pd.MultiIndex.from_product([index, self._classes], names=[column, "class"])
        layout = _LineLayout(
            slices.labels, len(slices.names), *self._per_class(fillings.known, limits)
        )
        labels = slices.labels * len(limits) + outcomes.truth * is_by_class
        labels = np.where(outcomes.truth >= 0, labels, -1)
        no_outcome = self._count(slices.labels, self._is_unknown, layout.n_slices)
        counts = self._counts(labels, layout.size) | {"no_outcome": no_outcome.repeat(len(limits))}
        fillings = with_deleted(fillings, outcomes, slices.labels, are_periods=not is_tested)
        lines = pd.DataFrame({**counts, **self._figures(fillings, layout, is_tested)}, index)
        if outcomes.is_uneven and promise.measure == "missed" and not is_by_class:
            # Rows that keep every class cannot be missed, so they count without their outcomes.
            is_exact = lines["least"] == lines["most"]
            for name in ("rows", "undecided"):
                lines[name] += lines["no_outcome"] * is_exact
            lines["no_outcome"] *= ~is_exact
            lines["rate"] = lines["least"].where(is_exact)
        is_shown = lines["rows"].to_numpy() > 0
        if outcomes.are_chosen:  # a part with no outcome at all is the one to worry about
            has_rows = np.bincount(slices.labels, outcomes.is_counted, layout.n_slices) > 0
            is_possible = possible_classes(outcomes) if is_by_class else np.array([True])
            is_shown |= np.outer(has_rows, is_possible).ravel()
        return _shown(lines, labels, is_shown)

    def _count(self, labels: Ints, rows: Bools, size: int) -> np.ndarray:
        counts = np.bincount(labels[rows], self._weights[rows], size)
        return counts if (self._weights % 1).any() else counts.astype(int)

    def _counts(self, labels: Ints, size: int) -> dict[str, np.ndarray]:
        is_known = self._outcomes.truth >= 0
        return {name: self._count(labels, x & is_known, size) for name, x in self._kinds.items()}

    def _per_class(self, known: Filling, limits: Floats) -> tuple[Floats, Floats]:
        """Likeness is measured on all rows of a class, since a slice may have few groups."""
        correlations = np.ones(len(limits))
        for c in np.unique(known.classes) if self._clusters.has_groups else ():
            rows, _, is_error, weights = (part[known.classes == c] for part in known)
            correlations[c] = self._clusters.take(rows).correlation(is_error, weights)
        return limits, correlations

    def _rates(self, filling: Filling, layout: _LineLayout, by_list: bool = True) -> _Rates:
        lines, size = layout.lines_of(filling), layout.size
        weights = filling.weights * (self._outcomes.list_weights[filling.rows] if by_list else 1)
        totals, errors = (
            np.bincount(lines, x, size) for x in (weights, weights * filling.is_error)
        )
        # A line's rows are worth as many as they are, whatever weight their list has among all.
        scale = np.bincount(lines, filling.weights, size) / np.where(totals > 0, totals, 1)
        clusters, correlations = self._clusters.take(filling.rows), layout.correlations
        independent = clusters.independent(
            lines, size, weights * scale[lines], layout.by_line(correlations)
        )
        return _Rates(errors / np.where(totals > 0, totals, np.nan), independent)

    def _figures(
        self, fillings: OutcomeFillings, layout: _LineLayout, is_tested: bool
    ) -> dict[str, object]:
        limits, known = layout.by_line(layout.limits), self._rates(fillings.known, layout)
        tested = [self._rates(filling, layout) for filling in fillings.tested]
        is_ranged = self._outcomes.is_uneven or self._outcomes.deleted.any()
        best, worst = tested[:2] if is_ranged else (known, known)
        may_fall, may_rise = map(layout.by_line, (fillings.may_fall, fillings.may_rise))
        # A filling may leave a class with no rows, and so with no rate.
        least = np.where(may_fall, 0, np.where(np.isnan(best.rate), worst.rate, best.rate))
        most = np.where(may_rise, 1, np.where(np.isnan(worst.rate), best.rate, worst.rate))
        least, most = np.where(np.isnan(least), most, least), np.where(np.isnan(most), least, most)
        p_once = np.max([rates.chance_of_as_many(*x, limits) for x in tested], axis=0)
        is_below = np.all([rates.are_below(*x, limits) for x in tested], axis=0)
        course = self._course(fillings, layout, is_tested and self._timeline is not None)
        p = np.where(may_fall, 1, course.pop("p", p_once))
        has_test = ~np.isnan(limits) & np.any([x.independent > 0 for x in tested], axis=0)
        return {
            "rate": np.where(least < most, np.nan, known.rate),
            "least": least,
            "most": most,
            "lower": np.where(may_fall, 0, rates.interval(*best)[0]),
            "upper": np.where(may_rise, 1, rates.interval(*worst)[1]),
            "limit": limits,
            "verdict": "",
            "independent": np.where(least < most, known.independent, best.independent),
            "p": np.where(has_test, p, np.nan),
            "p_once": np.where(has_test, np.where(may_fall, 1, p_once), np.nan),
            "is_below": is_below & ~may_rise,
            **course,
        }

    def _course(
        self, fillings: OutcomeFillings, layout: _LineLayout, is_tested: bool
    ) -> dict[str, np.ndarray]:
        """Test each line over time, and count the periods that give the most evidence."""
        names, counts = np.full((2, layout.size), "", dtype=object), np.zeros((2, layout.size))
        course = {"since": names[0], "until": names[1]}
        course |= {"errors_since": counts[0], "among_since": counts[1]}
        if not is_tested or (timeline := self._timeline) is None:
            return course
        course["p"], limits = np.zeros(layout.size), layout.by_line(layout.limits)
        for filling in fillings.tested:
            # The limit holds for each list by itself, so their shares do not matter here.
            lines, worth = layout.lines_of(filling), self._rates(filling, layout, False).independent
            course["p"][worth == 0] = 1
            for line in np.flatnonzero(~np.isnan(limits) & (worth > 0)):
                rows, _, is_error, weights = (part[lines == line] for part in filling)
                _, firsts, steps = np.unique(timeline.ranks[rows], True, True)
                shares = weights * worth[line] / weights.sum()
                by_step = np.array([np.bincount(steps, x) for x in (shares * is_error, shares)])
                rise = strongest_rise(by_step[0], by_step[1], limits[line])
                course["p"][line] = max(course["p"][line], rise.p)
                if filling is fillings.tested[0]:
                    periods = timeline.periods.labels[rows]
                    first, last = periods[firsts[[rise.first, rise.last]]]
                    last -= first < last and timeline.periods.names[last] == BLANK
                    is_within = (first <= periods) & (periods <= last)
                    counts[:, line] = weights[is_within & is_error].sum(), weights[is_within].sum()
                    names[:, line] = timeline.periods.names[first], timeline.periods.names[last]
        return course


def _shown(lines: pd.DataFrame, labels: Ints, is_shown: Bools) -> Breakdown:
    places = np.append(np.where(is_shown, is_shown.cumsum() - 1, -1), -1)
    return Breakdown(lines[is_shown].copy(), places[labels])


def judge(frames: list[pd.DataFrame], can_be_judged: bool) -> Verdict:
    """Fill in the verdict of every line that has a limit. They are one family of tests."""
    lines = pd.concat(frames, ignore_index=True)
    cases = {
        "": lines["limit"].isna(),
        "broken": rates.are_above(lines["p"].to_numpy()) & can_be_judged,
        "holds": lines["is_below"] & can_be_judged,
        "unknown": (lines["least"] < lines["most"]) | (not can_be_judged),
    }
    verdicts = np.select(list(cases.values()), list(cases), "unclear").tolist()
    given = set(verdicts) - {""}
    for frame in frames:
        frame["verdict"], verdicts = verdicts[: len(frame)], verdicts[len(frame) :]
        frame["since"] = frame["since"].where(frame["verdict"] == "broken", "")
    if "broken" in given:
        return "broken"
    return "unknown" if "unknown" in given else "holds" if given == {"holds"} else "unclear"


def measure_of(part: str, promised: Measure) -> Measure:
    """Return what the rates of one of an audit's frames count."""
    return "missed" if part in ("by_class", "by_answer") else promised
