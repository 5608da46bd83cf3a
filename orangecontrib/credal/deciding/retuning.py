"""Sets a model's rule again on new rows, as it is set on held-out ones."""

import numpy as np
from Orange.base import Model
from Orange.data import Table

from ..base.any_model import has_whole_points, profile_of
from ..base.model import read
from ..core.common.arrays import Bools, Ints
from ..core.common.folds import Splitter
from ..core.common.progress import Progress, part_of
from ..core.monitoring.clusters import Clusters
from ..data.grouping import GroupName, check_column
from ..data.matching import name_in
from ..data.notices import collect, notify
from ..data.profile import Profile
from ..data.roles import find_roles
from ..data.targets import weights_or_ones
from ..data.words import counted, quoted
from .assessment import Assessment, Circumstances
from .fitted import FittedRule
from .outcomes import (
    Outcomes,
    cure_for_chosen,
    on_chosen,
    on_deleted,
    on_seen,
    on_thinned,
    outcomes_of,
    read_with_outcomes,
)
from .tested import held_out_tested
from .trial import Trial

#: With fewer rows, or fewer of some class, a new calibration would be worse than the old one.
_FEWEST_ROWS, _FEWEST_OF_A_CLASS = 50, 3
#: If no answer has outcomes over this many times as often as another, an estimate is still of use.
_NEARLY_EVEN = 1.05


def retuned(
    model: Model, fitted: FittedRule, data: Table, group: GroupName, progress: Progress
) -> tuple[FittedRule, Assessment, Profile | None]:
    """Return a `DecisionModel`'s rule as these rows set it, with its assessment and profile."""
    fitted.rule.check_classes(declared := model.domain.class_var.values)
    outcomes = outcomes_of(read_with_outcomes(model, data), part_of(progress, 0, 0.3))
    _check_fair(outcomes)
    rows, truth = _known_rows(outcomes, declared, fitted.classes)
    group = name_in(rows.domain, group)
    # The model's own group may have been detected, and may then have gaps.
    check_column(rows, "group", group or None)
    is_own = bool(group) and group == name_in(rows.domain, model.assessment.group)
    roles = find_roles(rows, group=False if is_own else group)
    roles = roles._replace(group=group or roles.group)
    roles.tell_group()
    grouping = roles.grouping(rows)
    splitter, random, profile = grouping.splitter, np.random.RandomState(0), profile_of(model)
    if outcomes.may_be_thinned(Clusters(np.arange(len(rows)), splitter.groups)):
        notify(on_thinned("the new promise"))
    recalibrates = not has_whole_points(model)
    is_aside = _calibrating_rows(splitter, truth, fitted, random) & (
        recalibrates or fitted.rule.PLANS
    )
    if is_aside.all() or (fitted.rule.PLANS and not is_aside.any()):
        raise grouping.too_few(splitter.n_groups, 2, "setting the rule again")
    with collect():  # the model has said what does not match
        reading = read(model.base, rows)
        checks, inner = (profile, fitted.doubt_unfamiliar), None
        if len(aside := np.flatnonzero(is_aside)):
            given = reading.take(aside), truth[aside], splitter.take(aside).groups
            inner = held_out_tested(*given, *checks, part_of(progress, 0.3, 0.5))
            if recalibrates and _can_calibrate(splitter, truth, is_aside, fitted.classes):
                fitted = fitted._replace(calibration=inner.calibration(fitted.classes))
        held = np.flatnonzero(~is_aside)[splitter.take(~is_aside).one_per_group(random)]
        given = reading.take(held), truth[held], np.arange(len(held))
        held_out = held_out_tested(*given, *checks, part_of(progress, 0.5, 0.8))
    circumstances = Circumstances(
        is_held_out=True,
        is_retuned=True,
        group=grouping.group,
        time=model.assessment.time,
        copies=int(grouping.is_copy.sum()),
        has_equal_weights=not np.ptp(weights_or_ones(rows)),
        is_unfair=bool(outcomes.seen or outcomes.is_uneven or outcomes.deleted.any()),
        aside=model.assessment._circumstances.aside,
        empty=tuple(name for c, name in enumerate(declared) if c not in fitted.classes),
    )
    trial = Trial(fitted, inner, held_out, circumstances)
    fitted, assessment = trial.settled(fitted.rule, part_of(progress, 0.8, 1))
    if outcomes.is_sample and not assessment.decided:
        raise _small_sample(len(rows))
    profile = profile and profile.with_seen(rows).expecting(rows, grouping.group)
    return fitted, assessment, profile


def _check_fair(outcomes: Outcomes) -> None:
    """A rule that is set on other rows than it will meet may be far off, whatever it says."""
    if outcomes.learned:
        raise ValueError(
            f"{on_seen(outcomes.learned)} A rule that is set on them would be too sure of itself. "
            "Give it only new rows, or train the model again with the rule that you want."
        )
    known, rows = outcomes.known_by_kind()
    if rows.sum() + outcomes.deleted.sum() > _NEARLY_EVEN * rows.sum():
        raise ValueError(
            f"{on_deleted(outcomes)} A rule that is set on the rest may not keep its promise. Put "
            "the rows back, or leave those lists out."
        )
    shares = known[rows > 0] / rows[rows > 0]
    if outcomes.absent or (outcomes.is_uneven and shares.max() > _NEARLY_EVEN * shares.min()):
        raise ValueError(
            f"{on_chosen(outcomes)} A rule that is set on them would not keep its promise for all "
            f"rows. {cure_for_chosen(outcomes)}"
        )
    if outcomes.is_sample and known.sum() < _FEWEST_ROWS:
        raise _small_sample(int(known.sum()))


def _small_sample(n_rows: int) -> ValueError:
    return ValueError(
        f"Only the rows that were drawn for checking stand for all, and the {n_rows:,} with an "
        "outcome are too few to set this rule. Add more worklists, or draw a larger share."
    )


def _known_rows(outcomes: Outcomes, declared: tuple[str, ...], weighed: Ints) -> tuple[Table, Ints]:
    """Return the rows that have an outcome, and those as indices into `declared`."""
    is_known, names = outcomes.truth >= 0, outcomes.reading.class_var.values
    places = {declared[c]: c for c in weighed.tolist()}
    if new := [names[c] for c in np.unique(outcomes.truth[is_known]) if names[c] not in places]:
        raise ValueError(
            f"The model never learned the class {quoted(new)}, so no rule can answer for it. "
            "Train a new model on rows that have it, or remove those rows."
        )
    if outcomes.is_sample:
        notify(f"The rule is set on the {counted(is_known.sum(), 'row')} drawn for checking.")
    elif n_unknown := int((~is_known).sum()):
        notify(f"Left out of setting the rule for having no outcome: {counted(n_unknown, 'row')}.")
    truth = np.array([places.get(name, -1) for name in names])[outcomes.truth[is_known]]
    return outcomes.reading.table[is_known], truth


def _calibrating_rows(
    splitter: Splitter, truth: Ints, fitted: FittedRule, random: np.random.RandomState
) -> Bools:
    """The rows that refit the calibration must not also set a threshold, or test the result."""
    is_aside = splitter.held_out(fitted.rule.CALIBRATING_SHARE, random)
    return is_aside & (
        fitted.rule.PLANS or _can_calibrate(splitter, truth, is_aside, fitted.classes)
    )


def _can_calibrate(splitter: Splitter, truth: Ints, is_aside: Bools, classes: Ints) -> bool:
    sizes = np.bincount(truth[is_aside], minlength=classes.max() + 1)[classes]
    return splitter.take(is_aside).n_groups >= _FEWEST_ROWS and sizes.min() >= _FEWEST_OF_A_CLASS
