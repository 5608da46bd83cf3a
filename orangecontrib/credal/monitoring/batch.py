"""Compares a batch of new rows with the training data. It needs no outcomes."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from Orange.base import Model
from Orange.data import StringVariable, Table
from Orange.data.util import get_unique_names

from ..base.any_model import profile_of
from ..base.model import read
from ..base.notebook import short_repr, summary_html
from ..base.reading import Reading
from ..core.common.arrays import Bools, Floats, blocks
from ..core.common.progress import Progress, no_progress, part_of
from ..core.monitoring import rates
from ..core.monitoring.shift import LEAST_INDEX, LEVEL, shift_between
from ..data.frames import index_of
from ..data.grouping import GroupArgument, GroupName, group_name
from ..data.matching.sources import edits
from ..data.profile import Profile
from ..data.profile_rows import Counted, counting_weights
from ..data.tables import NO_YES, NewRows, frame_to_table, with_metas
from ..data.targets import weights_or_ones
from ..data.words import as_percent, cell_text, counted, listed, percent, quoted
from ..deciding.assessment import Assessment
from ..deciding.model import DecisionModel
from .answers import ALL_ROWS, EXPECTED, CheckedAnswers, CheckedPart
from .columns import cases_of, group_in, time_column, time_name
from .features import Compared, bin_labels, compare, nothing_compared
from .slices import timeline_of

#: With fewer independent rows, even other units may go unnoticed.
_FEW_ROWS = 30


@dataclass(frozen=True, eq=False)
class BatchCheck:
    """No check of the features can show that a promise holds. Only outcomes can; see `audit`."""

    #: False if the model has no profile of its training data. Nothing is then found.
    checked: bool
    #: Per row: it has a number far outside the training range, an unreadable value, or no values.
    unfamiliar: Bools
    #: The features that are distributed otherwise than in training, the most changed first.
    shifted: tuple[str, ...]
    #: A row per feature: whether the model `used` it and whether it has `shifted`; the population
    #: `stability_index` and the χ² test's `p`; its `unfamiliar` rows; and a `hint` at the cause.
    features: pd.DataFrame
    #: The share of these rows that is decided, and what the model's assessment expects, if any.
    decided: float
    expected: float | None
    #: The share of some answer, or the model's risks, differ from what its rule was set on: in all
    #: rows, or in some period. It is False for a model that keeps nothing to compare them with.
    risk_shifted: bool
    #: A line for what was "expected", if anything, and one for "all rows": each answer's share,
    #: the mean risk, and whether those have `shifted`.
    answers: pd.DataFrame
    #: The same for each period of `time`, or None.
    by_period: pd.DataFrame | None
    #: One sentence that says what matters most, and then the details.
    headline: str
    details: tuple[str, ...]
    _reading: Reading = field(repr=False)
    _counts: Floats = field(repr=False)
    _risks: dict[str, pd.DataFrame] = field(repr=False)
    _index: pd.Index | None = field(default=None, repr=False)

    @property
    def shifted_inputs(self) -> tuple[str, ...]:
        """Those of `shifted` that the model uses. With any, its assessment may not apply."""
        return tuple(name for name in self.shifted if self.features.at[name, "used"])

    def problems(self, callback: Progress = no_progress) -> pd.Series:
        """Return what is wrong with each unfamiliar row, by its number or a frame's index.

        `callback` is as in `check_batch`.
        """
        rows, texts = np.flatnonzero(self.unfamiliar), list[str]()
        for block in blocks(len(rows), 1, callback, most=1000):
            texts += map(self._reading.unfamiliar.text, rows[block].tolist())
        index = pd.Index(rows, name="row") if self._index is None else self._index[rows]
        return pd.Series(texts, index, dtype=object, name="problem")

    def unfamiliar_table(self, callback: Progress = no_progress) -> Table:
        """Return the unfamiliar rows, with what is wrong with each as the last meta column.

        `callback` is as in `check_batch`.
        """
        rows, texts = self._reading.table[self.unfamiliar], self.problems(callback).map(cell_text)
        column = StringVariable(get_unique_names(rows.domain, "problem"))
        return with_metas(rows, [(column, texts.to_numpy())])

    def to_table(self) -> Table:
        """Return `features` as an Orange table."""
        frame = self.features.reset_index()
        for name in ("used", "shifted"):
            frame[name] = np.array(NO_YES)[frame[name].to_numpy(int)]
        return frame_to_table(frame.assign(feature=frame["feature"].map(cell_text)), "Features")

    def distribution(self, feature: str) -> pd.DataFrame:
        """Return the share of the `training` rows and of the `batch` in a `feature`'s bins."""
        profile = profile_of(self._reading.model)
        if profile is None or feature not in self.features.index:
            raise ValueError(
                f"'{feature}' was not checked. Name one of {quoted(self.features.index) or 'none'}."
            )
        j = profile.domain.index(feature)
        bins = slice(*profile.bins.starts[j : j + 2])
        both = {"training": profile.counts[bins], "batch": self._counts[bins]}
        labels = bin_labels(profile.domain[j], profile.cuts[j], profile.bins.edges[j])
        frame = pd.DataFrame(both, pd.Index(labels, name=feature))
        return frame[frame.any(axis=1)] / frame.sum()

    def risk_distributions(self) -> dict[str, pd.DataFrame]:
        """Return the like of `distribution` for each risk in `answers`, if any was expected."""
        return dict(self._risks)

    def __str__(self) -> str:
        return " ".join([self.headline, *self.details])

    def __repr__(self) -> str:
        return short_repr(self, self.headline)

    def _repr_html_(self) -> str:
        features = self.features.sort_values(["shifted", "stability_index"], ascending=False)
        return summary_html("Batch check", [str(self)], {"The most changed first": features})


def check_batch(
    model: Model,
    data: NewRows,
    callback: Progress = no_progress,
    *,
    group: GroupArgument = None,
    time: GroupArgument = None,
) -> BatchCheck:
    """Tell whether new rows are like those that a model was trained on.

    `model` is any model of this add-on, also a loaded one. `data` needs no target. `callback` is
    told the share of the work done, and cancels it by raising. `group` and `time` are as in
    `audit`; the answers and risks are checked for each period too.

    >>> from orangecontrib.credal import NCCLearner
    >>> iris = Table("iris")
    >>> batch = iris[1::2].copy()
    >>> with batch.unlocked():
    ...     batch.X[:, 2] *= 10
    >>> found = check_batch(NCCLearner()(iris[::2]), batch)
    >>> found.shifted, found.features.at["petal length", "hint"]
    (('petal length',), 'about 10 times the training values: other units?')
    """
    batch = batch_check_of(read(model, data), callback, group_name(group), time_name(time))
    return replace(batch, _index=index_of(data))


def batch_check_of(
    reading: Reading, progress: Progress, group: GroupName = None, time: GroupName = False
) -> BatchCheck:
    model, table, profile = reading.model, reading.table, profile_of(reading.model)
    if not len(table):
        raise ValueError("The batch has no rows. Check the filters before it.")
    if profile and len(profile.n_independent) and not profile.n_independent.any():
        profile = None  # from a file that kept only what checks single rows
    assessment = model.assessment if isinstance(model, DecisionModel) else None
    sizes = reading.sets(part_of(progress, 0, 0.7))[0].sum(axis=1)
    weights = weights_or_ones(table)
    decided = float(np.average(sizes == 1, weights=weights if weights.any() else None))
    (column, lacking), time = group_in(model, table, group), time_column(table, time)
    compared, worth = nothing_compared(len(table)), 1.0
    if profile is None:
        batch = Counted.of(table, np.empty((len(table), 0)), column)
    else:
        cells, reader = profile.read(table)
        batch, report = Counted.of(table, cells, column), part_of(progress, 0.7, 1)
        compared = compare(profile, reading, batch, reader.plan, bool(lacking), report)
        if lacking and len(profile.counts):
            worth = profile.n_independent.min() / profile.counts[: profile.bins.starts[1]].sum()
    answers = CheckedAnswers(reading, counting_weights(table), min(worth, 1))
    whole = answers.part(np.arange(len(table)), batch.rows, batch.clusters, 2 if time else 1)
    periods = {}
    if time:
        clusters = cases_of(model, table, group, ignored={time}).clusters
        periods = answers.periods(timeline_of(table, time).periods, clusters)
    on_answers = _on_answers(answers, whole, periods)
    sentences = [_unchecked(model)]
    if profile is not None:
        sentences = [*_findings(compared, reading, on_answers), _on_recipes(profile)]
    sentences.append(_on_decided(decided, compared.n_independent, assessment))
    if isinstance(model, DecisionModel) and (limit := model.rule.most_undecided()):
        sentences.append(_on_review_limit(1 - decided, compared.n_independent, limit))
    parts, risks = {ALL_ROWS: whole}, []
    if answers.expected and assessment:
        parts = {EXPECTED: CheckedPart(round(assessment.rows), answers.expected, None), **parts}
        risks = [answers.distribution(whole, c) for c in answers.shown]
    progress(1)
    return BatchCheck(
        checked=profile is not None,
        unfamiliar=reading.unfamiliar.rows.copy(),
        shifted=tuple(_shifted(compared.features).index),
        features=compared.features,
        decided=decided,
        expected=assessment.decided / assessment.rows if assessment else None,
        risk_shifted=bool(on_answers),
        answers=answers.frame(parts, None),
        by_period=answers.frame(periods, time) if time else None,
        headline=sentences[0],
        details=tuple(filter(None, sentences[1:])),
        _reading=reading,
        _counts=compared.counts,
        _risks={frame.index.name: frame for frame in risks},
    )


def what_shifted(batch: BatchCheck) -> str:
    """Name what keeps the model's assessment from applying to these rows, if anything does."""
    return quoted(batch.shifted_inputs) or "the answers" * (batch.risk_shifted and batch.checked)


def shift_notice(batch: BatchCheck) -> str:
    """Say what has shifted of the model's inputs or answers, with the cure; or else nothing."""
    return f"{batch.headline} {batch.details[0]}" if what_shifted(batch) else ""


def _on_answers(
    answers: CheckedAnswers, whole: CheckedPart, periods: dict[str, CheckedPart]
) -> str:
    """Describe the shift in all rows, or else in the latest period that has one."""
    shifted = [name for name, part in periods.items() if part.shift and part.shift.is_any]
    if whole.shift and whole.shift.is_any:
        first = f"; it first shows in '{shifted[0]}'" if shifted else ""
        return answers.on_shift(whole) + first
    if not shifted:
        return ""
    more = f"; it first shows in '{shifted[0]}'" if shifted[1:] else ""
    return f"in '{shifted[-1]}', {answers.on_shift(periods[shifted[-1]])}{more}"


def _shifted(features: pd.DataFrame) -> pd.DataFrame:
    return features[features["shifted"]].sort_values(
        "stability_index", ascending=False, kind="stable"
    )


def with_hints(features: pd.DataFrame) -> str:
    hints = features["hint"].items()
    return listed((f"'{name}' ({hint})" if hint else f"'{name}'" for name, hint in hints), 4)


def _unchecked(model: Model) -> str:
    return (
        f"These rows cannot be checked: {model.name} keeps no profile of its training data. "
        "Train it again with this release, under a Decision Rule if it is one of Orange's own."
    )


def _findings(compared: Compared, reading: Reading, on_answers: str) -> list[str]:
    shifted, n_unfamiliar = _shifted(compared.features), int(reading.unfamiliar.rows.sum())
    used, unused = shifted[shifted["used"]], shifted[~shifted["used"]]
    rest = [reading.unfamiliar_notice()]
    if len(unused):
        rest.append(f"Shifted, but not used by the model: {with_hints(unused)}.")
    if len(used):
        return [
            "These rows differ from the training data, so what the model learned may not apply.",
            f"Shifted: {with_hints(used)}. Correct the data. If the change is real, audit the "
            "model once outcomes are known, or train it again.",
            on_answers and f"The answers have shifted too: {on_answers}.",
            *rest,
        ]
    if on_answers:
        return [
            f"The answers have shifted, so the tested figures may not apply: {on_answers}.",
            "No feature shows it alone. Check how these rows were chosen. If the change is real, "
            "audit the model once outcomes are known, or train it again.",
            *rest,
        ]
    start = f"No feature{' that the model uses' if len(unused) else ''} has shifted"
    if compared.n_independent < _FEW_ROWS:
        start = "These are too few independent rows to rule out a shift"
    but = f", but {counted(n_unfamiliar, 'row is', 'rows are')} unfamiliar" if n_unfamiliar else ""
    return [f"{start}{but}.", *rest]


def _on_decided(decided: float, n_rows: float, assessment: Assessment | None) -> str:
    text = f"{percent(decided, 0)} of the rows are decided"
    if assessment is None:
        return f"{text}."
    then = assessment.decided, assessment.rows - assessment.decided
    p, index = shift_between(then, (decided * n_rows, (1 - decided) * n_rows), is_ordered=True)
    expected = assessment.decided / assessment.rows
    if p < LEVEL and index > LEAST_INDEX:
        side = "more" if decided > expected else "fewer"
        return f"{text}, far {side} than the expected {percent(expected, 0)}."
    return f"{text}; {percent(expected, 0)} were expected."


def _on_review_limit(undecided: float, n_rows: float, limit: float) -> str:
    p = rates.chance_of_as_many(*np.array([[undecided], [n_rows], [limit]]))
    broken = f"review limit of {as_percent(limit)} is broken: {percent(undecided)} are undecided."
    return f"The {broken}" if rates.are_above(p).any() else f"There is no sign that the {broken}"


def _on_recipes(profile: Profile) -> str:
    """The learner never saw the numbers behind an earlier step. Only normalising is undone."""
    own = zip(profile.domain.attributes, profile.is_used, profile.bins.units.scale, strict=True)
    made = [v.name for v, used, scale in own if used and scale == 1 and edits(v)[-1].compute_value]
    if not made:
        return ""
    return (
        f"{quoted(made, 3)} reached the learner already computed, so only those results are "
        "checked. To check the columns behind them, put that step in the learner's Preprocessor "
        "input."
    )
