"""Wraps any classifier in a decision rule."""

from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np
from Orange.base import Learner
from Orange.data import ContinuousVariable, Domain, Table, Variable
from Orange.regression import Learner as RegressionLearner

from ..additive.learner import AdditiveLearner
from ..base.any_model import has_whole_points, offers
from ..base.learner import fit, settings_of
from ..base.model import read
from ..base.parameters import NumberParameter, check_features, column_names
from ..base.raw_tables import GROUP, KEEP, RawTableLearner, as_base, group_of, ignored_by, kept_by
from ..core.common import limits
from ..core.common.arrays import Bools, Ints
from ..core.common.folds import Split
from ..core.common.progress import Progress, part_of
from ..data.grouping import GroupArgument, Grouping, GroupName, column_name
from ..data.leaks import likely_leak
from ..data.matching.sources import made_with_classes
from ..data.notices import collect, notify
from ..data.ranges import check_numeric, checked_ranges
from ..data.targets import class_column, weights_or_ones
from ..data.unfamiliar import range_text
from ..data.words import as_percent, counted, listed, quoted
from . import automatic
from .assessment import Circumstances
from .fitted import FittedRule
from .model import DecisionModel, default_name, note_unmet
from .order import checked_order, note_doubtful_order, ordered_classes
from .rules import Utility
from .rules.rule import OPEN, Rule, checked_rule
from .tested import Checks, Refitted, cross_tested, held_out_tested
from .trial import Trial

HOLDOUT = NumberParameter("holdout", "Held out", **OPEN)
#: The final base answers this many rows, to show what share of each answer a batch should have.
_ROWS_TO_EXPECT = 1000


class DecisionLearner(RawTableLearner):
    """Calibrates any classifier, the `base`, and makes it answer by a `rule`.

    The default base is `AdditiveLearner()`. With no rule it takes `Utility(0.65)`, unless that
    misses over 30% of a class with enough rows for `MissLimit(0.1)`. It then takes that limit for
    each such class, and the assessment says so.

    Both are set on `folds` inner folds of the training rows, and the base is then fitted on all of
    them, so the model's `assessment` is an estimate. With `holdout`, that share of the rows is set
    aside first and used for nothing but the rule, which gives a guarantee.

    `group` names a column, such as a patient's id, whose rows must stay on one side of every
    split; copies of a row always do. By default it is detected, and False means none. `time` names
    a column by which only later rows are tested. Neither is used as a feature, nor are row numbers,
    names and dates, unless `keep` names them. Classes that differ only in letter case are merged,
    unless it names the target. `random_state` seeds the splits, and `n_jobs` runs the folds in
    parallel.

    A row with blanks gets every class that filling them in could give, where training seldom had
    such a blank. With `doubt_unfamiliar`, a row is left undecided if it has a number far outside
    the training range, a value that cannot be read, no values at all, or blanks that the base
    cannot try. So is a row with a blank in a feature that is `required`. `ranges` maps a numeric
    feature to its least and greatest allowed number, in place of the learned range.

    `order` lists the classes from the lowest to the highest, or is True for the target's own order.
    A set then holds every class between its lowest and its highest, and reads like "2 to 4".

    >>> from orangecontrib.credal import ErrorLimit, NCCLearner
    >>> model = DecisionLearner(NCCLearner(), ErrorLimit(0.1))(Table("heart_disease"))
    >>> model.assessment.error_upper <= 0.1 < model.assessment.decided / model.assessment.rows
    True
    """

    __returns__ = DecisionModel

    def __init__(
        self,
        base: Learner | None = None,
        rule: Rule | None = None,
        holdout: float | None = None,
        *,
        group: GroupArgument = None,
        time: str | Variable | None = None,
        keep: Iterable[str] | None = None,
        doubt_unfamiliar: bool = True,
        required: Iterable[str | Variable] | None = None,
        ranges: Mapping[str, tuple[float | None, float | None]] | None = None,
        order: Iterable[str] | bool | None = None,
        folds: int = 5,
        random_state: int | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__()
        self.base = AdditiveLearner() if base is None else base
        self.rule = rule
        self.holdout, self.folds, self.doubt_unfamiliar = holdout, folds, doubt_unfamiliar
        self.random_state, self.n_jobs = random_state, n_jobs
        self.group, self.time = GROUP.checked(group), column_name("time", time)
        self.keep = KEEP.checked(keep)
        self.required, self.ranges = column_names("required", required), checked_ranges(ranges)
        self.order = checked_order(order)
        self._check()
        self.name = default_name(self.base.name, self.rule)

    def _check(self) -> None:
        if not isinstance(self.base, Learner) or isinstance(self.base, RegressionLearner):
            raise ValueError(
                "The base must be an Orange learner that classifies, like NCCLearner(), "
                f"not {self.base!r}."
            )
        if self.rule is not None:
            checked_rule(self.rule)
        if self.holdout is not None:
            HOLDOUT.checked(self.holdout)
        if self.doubt_unfamiliar not in (False, True):
            raise ValueError(
                f"doubt_unfamiliar must be True or False, not {self.doubt_unfamiliar!r}."
            )
        if not self.doubt_unfamiliar and (self.required or self.ranges):
            raise ValueError(
                "required and ranges work by making a row unfamiliar, so they need "
                "doubt_unfamiliar=True. Turn it on, or remove them."
            )
        if not isinstance(self.folds, Integral) or self.folds < 2:
            raise ValueError(f"folds must be a whole number of 2 or more, not {self.folds!r}.")

    @property
    def params(self) -> dict[str, Any]:
        self._check()
        names = ("base", "rule", "holdout", "folds", "random_state", "n_jobs")
        chosen = [name for name in ("group", "time", "keep") if getattr(self, name) is not None]
        chosen += [name for name in ("required", "ranges", "order") if getattr(self, name)]
        chosen += [] if self.doubt_unfamiliar else ["doubt_unfamiliar"]
        return {name: getattr(self, name) for name in (*names, *chosen)}

    def describe_settings(self) -> list[tuple[str, str]]:
        self._check()
        order = checked_order(self.order)
        held_out = [] if self.holdout is None else [(HOLDOUT.label, as_percent(self.holdout))]
        columns = (
            ("Group", "None" if self.group is False else self.group),
            ("Time", self.time),
            ("Keep", KEEP.text(KEEP.checked(self.keep) or [])),
            (
                "Order",
                listed(order, 50) if isinstance(order, list) else order and "The target's own",
            ),
        )
        return [
            ("Aim", str(self.rule or automatic.AIM)),
            *held_out,
            *((label, str(text)) for label, text in columns if text),
            *self.describe_demands(),
            *([] if self.doubt_unfamiliar else [("Unfamiliar rows", "Answered like any other")]),
            ("Base", self.base.name),
            *settings_of(self.base),
        ]

    def describe_demands(self) -> list[tuple[str, str]]:
        """Return `required` and `ranges` as a report shows them."""
        ranges = checked_ranges(self.ranges).items()
        lists = {
            "Required": column_names("required", self.required),
            "Allowed": [f"{x} {range_text(ContinuousVariable(x), *ends)}" for x, ends in ranges],
        }
        return [(label, listed(items, 50)) for label, items in lists.items() if items]

    def _chosen_group(self) -> GroupName:
        return group_of(self.base) if self.group is None else super()._chosen_group()

    def _kept(self) -> list[str]:
        demanded = *column_names("required", self.required), *checked_ranges(self.ranges)
        return [*super()._kept(), *kept_by(self.base), *demanded]

    def _ignored(self) -> list[str]:
        return ignored_by(self.base)

    def incompatibility_reason(self, domain: Domain) -> str | None:
        return super().incompatibility_reason(domain) or self.base.incompatibility_reason(domain)

    def fit_rows(self, rows: Table, original: Domain, progress: Progress) -> DecisionModel:
        truth, declared = class_column(rows).astype(np.intp), rows.domain.class_var.values
        limits.check_size(len(np.unique(truth)), 0)
        with_rows = [declared[c] for c in np.unique(truth)]
        order = ordered_classes(checked_order(self.order), declared, with_rows)
        if self.order is True:
            note_doubtful_order(order)
        if self.rule is not None:  # before the long work
            self.rule.check_classes(declared)
            self.rule.check_weighed(with_rows)
        assert self._roles is not None
        grouping, learner = self._roles.grouping(rows), as_base(self.base, self._roles)
        checks = self._checks(rows.domain)
        random = np.random.RandomState(self.random_state)
        is_held = self._held_out(grouping, random)
        learned = rows[~is_held] if is_held.any() else rows
        splitter = grouping.splitter.take(~is_held)
        _check_sizes(truth[~is_held], self.folds, declared)
        splits = self._inner_folds(grouping._replace(splitter=splitter), truth[~is_held], random)
        doubts, report = checks.doubt_unfamiliar, part_of(progress, 0, 0.75)
        inner = cross_tested(learner, learned, splits, splitter.groups, checks, self.n_jobs, report)
        base, held_out = fit(learner, learned, part_of(progress, 0.75, 0.9)), None
        # The ranges are those of the rows learned from, so that the held-out ones test them too.
        profile = checks.profile(base, learned)
        if grouping.group or is_held.any():
            profile = profile.expecting(rows, grouping.group)
        if is_held.any():
            held, splitter = np.flatnonzero(is_held), grouping.splitter.take(is_held)
            # A proof needs independent rows. By time there is none, so all rows are tested.
            chosen = np.arange(len(held)) if self.time else splitter.one_per_group(random)
            tested = read(base, rows[held[chosen]]), truth[held[chosen]], splitter.groups[chosen]
            profile, report = profile.with_seen(rows[held]), part_of(progress, 0.9, 0.95)
            held_out = held_out_tested(*tested, profile, doubts, report)
        some = np.sort(np.random.default_rng(0).permutation(len(rows))[:_ROWS_TO_EXPECT])
        with collect():  # the fit has said what there is to say of these rows
            given = read(base, rows[some]), truth[some], grouping.splitter.groups[some]
            final = held_out_tested(*given, profile, doubts, part_of(progress, 0.95, 0.95))
        has_rows, leak = np.isin(np.arange(len(declared)), truth), likely_leak(rows)
        circumstances = Circumstances(
            is_held_out=held_out is not None,
            group=grouping.group,
            time=grouping.time,
            copies=int(grouping.is_copy.sum()),
            has_equal_weights=not np.ptp(weights_or_ones(rows)),
            supervised=tuple(made_with_classes(rows.domain)),
            aside=self._roles.saved_aside(rows.domain),
            empty=tuple(declared[c] for c in np.flatnonzero(~has_rows)),
            leak=leak and (leak.column, leak.by_blanks, leak.accuracy),
        )
        classes = np.flatnonzero(inner.raw.base_sets.any(axis=0) | has_rows)
        calibration = inner.no_calibration if has_whole_points(base) else inner.calibration
        unset = FittedRule(
            rule=Utility(),
            thresholds=np.zeros(0),
            classes=classes,
            calibration=calibration(classes),
            joins_base=offers(base, "predict_set"),
            doubt_unfamiliar=doubts,
            order=order,
        )
        refitted = Refitted(base, learned, np.concatenate([test for _, test in splits]), profile)
        trial = Trial(unset, inner, held_out, circumstances, final, refitted)
        fitted, assessment = trial.settled(self.rule, part_of(progress, 0.95, 1))
        note_unmet(assessment, fitted.rule)
        return DecisionModel(base, fitted, assessment, profile, trial)

    def _checks(self, domain: Domain) -> Checks:
        required, ranges = column_names("required", self.required), checked_ranges(self.ranges)
        check_features("required", required, domain.attributes)
        check_features("ranges", ranges, domain.attributes)
        check_numeric(ranges, domain.attributes)
        return Checks(bool(self.doubt_unfamiliar), required, ranges)

    def _held_out(self, grouping: Grouping, random: np.random.RandomState) -> Bools:
        splitter = grouping.splitter
        if self.holdout is None:
            return np.zeros(len(splitter.groups), dtype=bool)
        is_held = splitter.held_out(self.holdout, random)
        if self.time and not is_held.any():
            raise grouping.no_later_rows("the holdout")
        if is_held.all() or not is_held.any():
            whole = counted(splitter.n_groups, "group" if grouping.group else "row")
            raise ValueError(
                f"{self.holdout:.0%} of {whole} leaves none to hold out, or none to learn from. "
                "Change the share, or hold out no rows."
            )
        return is_held

    def _inner_folds(
        self, grouping: Grouping, truth: Ints, random: np.random.RandomState
    ) -> list[Split]:
        if not self.time and (n_groups := grouping.splitter.n_groups) < self.folds:
            purpose = "the rule's folds" + (" beside the holdout" if self.holdout else "")
            raise grouping.too_few(n_groups, self.folds, purpose)
        splits = grouping.splitter.folds(truth, self.folds, random)
        if not splits:
            raise grouping.no_later_rows("the rule's folds")
        # Most learners cannot be fitted on one class, as the earliest rows may have.
        usable = [split for split in splits if np.ptp(truth[split[0]])]
        if not usable or (len(usable) < len(splits) and not self.time):
            where = (
                f"the latest rows by '{self.time}'"
                if self.time
                else "one group, or one row's copies"
            )
            raise ValueError(
                f"All rows of the rarer classes are in {where}, so no model can both learn them "
                "and be tested on them. Add rows of those classes."
            )
        return usable


def _check_sizes(truth: Ints, k: int, names: Sequence[str]) -> None:
    sizes = np.bincount(truth)
    if len(truth) < k or np.count_nonzero(sizes > 1) < 2:
        have = listed(f"{counted(n, 'row')} of '{names[c]}'" for c, n in enumerate(sizes) if n)
        raise ValueError(
            f"A decision rule needs two classes with two rows each, and a row for each of its {k} "
            f"folds, but there are only {have} to learn from. Add rows."
        )
    if small := [names[c] for c in np.flatnonzero((sizes > 0) & (sizes < k))]:
        notify(
            f"Fewer rows than the rule's {k} folds in the classes {quoted(small)}, so little is "
            "known of how well they are recognised. Add rows, or merge rare classes."
        )
