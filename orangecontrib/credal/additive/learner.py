"""The Credal Additive Model's learner."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
from Orange.data import Domain, Table, Variable

from ..base.jobs import one_blas_thread
from ..base.parameters import column_names
from ..base.raw_tables import RawTableLearner
from ..core.additive import lines
from ..core.additive.bases import Form
from ..core.additive.fitting import Constraints, fit
from ..core.additive.layout import dense_columns
from ..core.additive.rounding import snapped, told_apart
from ..core.additive.sample import TrainingSample
from ..core.additive.whole import whole_lines
from ..core.common import limits
from ..core.common.arrays import Ints
from ..core.common.progress import Progress, never_falling, part_of
from ..data.cells import Cells
from ..data.columns import as_matrix, check_codes, value_counts
from ..data.grouping import GroupArgument
from ..data.marks import mark_of
from ..data.rare_values import long_categories, with_rare_values_pooled, without_empty_values
from ..data.targets import class_column, weights_or_ones
from ..data.training import note_identifiers
from . import notices, slips
from .constraints import BY_FEATURE, in_force, member_text, settings_in_force
from .forms import constrained_forms, kept_columns
from .model import NAME, AdditiveModel
from .whole_points import WholePoints, check_fits, scale_of, toward_of

_DAY = 86_400


class AdditiveLearner(RawTableLearner):
    """An additive logistic model that keeps every model nearly as likely as the best.

    A class is ruled out by one that is more than `odds` times as probable, and stays ahead in all
    models at least `alpha` times as likely as the best. So `odds` gives doubt for close calls, and
    a smaller `alpha` for thin evidence.

    The model has at most `max_features` features and `max_pairs` pairs. It has those that `keep`
    names, and none that `ignore` does. With `whole_points` it is a score to add up by hand, which
    has no pairs and no use for `alpha`. `preprocessors` run on the table first, as in any Orange
    learner.

    `monotone` maps a numeric feature to the class that a higher number favours, and needs two
    classes. `special` maps one to the numbers that are codes, and get points of their own. `cuts`
    maps one to the lower edges of bands, in each of which its points are the same. The numbers in
    `straight` have one slope or, in bands, equal steps. `merge` maps a feature to groups of values
    that share their points, with None for the blank.

    A new row's blank may hide any value if training seldom had one there. Otherwise it counts as
    its own points or as an average value, whichever is worse. In the features that `trusted_gaps`
    names it has just its own points, provided that five training rows were blank.

    Row numbers, names and dates are set aside unless `keep` names them. So is the `group`, which
    is by default a column that looks like a case's id. Both are as in `DecisionLearner`.
    A group's rows do not count as independent. In a feature with over twenty values, those with
    under five groups or rows share one unnamed line, which a new value also takes.

    >>> heart = Table("heart_disease")
    >>> model = AdditiveLearner(max_features=6, monotone={"max HR": "0"})(heart)
    >>> model.predict_set(heart[:3]).labels()[1], len(model.unused_features)
    (('1',), 7)
    """

    name = NAME
    __returns__: ClassVar[Any] = AdditiveModel
    PARAMETERS = AdditiveModel.PARAMETERS

    def __init__(
        self,
        preprocessors: Any = None,
        *,
        alpha: float = 0.95,
        odds: float = 1.85,
        max_features: int | None = None,
        max_pairs: int = 10,
        whole_points: WholePoints | None = None,
        monotone: Mapping[str, str] | None = None,
        special: Mapping[str, Iterable[float]] | None = None,
        cuts: Mapping[str, Iterable[float]] | None = None,
        straight: Iterable[str] | None = None,
        merge: Mapping[str, Iterable[Iterable[str | float | None]]] | None = None,
        trusted_gaps: Iterable[str] | None = None,
        ignore: Iterable[str] | None = None,
        group: GroupArgument = None,
        keep: Iterable[str] | None = None,
    ) -> None:
        super().__init__(
            preprocessors,
            alpha=alpha,
            odds=odds,
            max_features=max_features,
            max_pairs=max_pairs,
            whole_points=whole_points,
            monotone=monotone,
            special=special,
            cuts=cuts,
            straight=straight,
            merge=merge,
            trusted_gaps=trusted_gaps,
            ignore=ignore,
            group=group,
            keep=keep,
        )
        self.whole_points = self._whole_points

    @property
    def _whole_points(self) -> WholePoints | None:
        asked = self.params.get("whole_points")
        return asked and WholePoints(**asked)

    @property
    def caution_parameter(self) -> str:  # type: ignore[override]
        return "odds" if self.whole_points else "alpha"

    def describe_settings(self) -> list[tuple[str, str]]:
        return settings_in_force(self.PARAMETERS, self.params)

    def _kept(self) -> list[str]:
        params = in_force(self.params)
        named = (name for parameter in BY_FEATURE for name in params.get(parameter.name, ()))
        return [*super()._kept(), *named]

    def _ignored(self) -> list[str]:
        return column_names("ignore", self.ignore)

    def _prepared(self, rows: Table) -> Table:
        merges = self.params.get("merge", {}).items()
        merged = {
            name: [member_text(x) for group in groups for x in group] for name, groups in merges
        }
        rows = without_empty_values(rows, exempt=merged)
        if not (long := [rows.domain.attributes[j] for j in long_categories(rows.domain)]):
            return rows
        check_codes(rows.X, rows.domain.attributes)
        note_identifiers(
            long, Cells(rows).numbers, effect="say little, as rare values share a line"
        )
        return with_rare_values_pooled(rows, self._groups(rows), exempt=merged)

    @one_blas_thread()
    def fit_rows(self, rows: Table, original: Domain, progress: Progress) -> AdditiveModel:
        domain, params, progress = rows.domain, in_force(self.params), never_falling(progress)
        features, declared = domain.attributes, domain.class_var.values
        classes, targets = np.unique(class_column(rows).astype(np.intp), return_inverse=True)
        limits.check_size(len(classes), len(features))
        limits.check_point_cells(int(value_counts(features).sum()) * len(classes))
        # The core meets classes and features by their names, so their order changes nothing.
        names = sorted(declared[c] for c in classes)
        ranks = np.array([names.index(declared[c]) for c in classes])
        usable = [j for j, v in enumerate(features) if v.is_continuous or v.values]
        usable.sort(key=lambda j: features[j].name)
        most, whole_points = params.get("max_features"), self._whole_points
        if whole_points:
            check_fits(whole_points, declared, names, min(len(usable), most or len(usable)))
        forms, kept = (
            constrained_forms(params, domain, original, names),
            kept_columns(params, domain),
        )
        check_codes(rows.X, features)
        cells = _with_declared_values(as_matrix(rows.X), forms)
        notices.note_columns(self.name, params, rows, cells, original, forms)
        weights = weights_or_ones(rows)
        sample = TrainingSample(
            cells,
            np.array(usable, dtype=int),
            value_counts([features[j] for j in usable]),
            ranks[targets],
            weights,
            part_of(progress, 0, 0.05),
            self._groups(rows),
        )
        notices.note_weights(self.name, weights, sample.total)
        offered = {j: features[j] for j in usable}
        codes, alike = slips.nines_codes(sample, offered), slips.alike_values(offered)
        forms = slips.with_alike_merged(slips.with_codes_apart(forms, codes), alike)
        constraints = Constraints(most, params.get("max_pairs", 0), forms, kept)
        fitted, contradicted, flattened = fit(sample, constraints, part_of(progress, 0.05, 0.9))
        if whole_points:
            scale = scale_of(whole_points, toward_of(whole_points, names, fitted[0].rows))
            fitted = whole_lines(sample, fitted, scale, forms, kept, part_of(progress, 0.9, 1))
            fitted = [_in_whole_days(line, features) for line in fitted]
        notices.note_contradicted([features[j].name for j in contradicted], params)
        notices.note_flattened([features[j].name for j in flattened], params)
        columns, fitted = lines.renumbered([_with_exact(line, cells) for line in fitted], ranks)
        used = {j: features[j] for j in columns}
        notices.note_alike(used, alike, sample)
        notices.note_codes(used, codes, forms)
        marks = [mark_of(features[j]) for j in columns]
        model = AdditiveModel(original, domain, columns, marks, classes, fitted, self.params)
        notices.note_untrusted(model._named)
        notices.note_pointless(
            model._named, [features[j].name for j in kept if most or whole_points]
        )
        return model

    def _groups(self, rows: Table) -> Ints | None:
        if self._roles is None or not self._roles.group:
            return None
        return self._roles._replace(time=None).grouping(rows).splitter.groups


def _with_declared_values(cells: Any, forms: Mapping[int, Form]) -> Any:
    """The training rows too may have been through four-byte floats."""
    marks = {j: np.unique([*form.special, *(form.cuts or ())]) for j, form in forms.items()}
    declared = {j: numbers for j, numbers in marks.items() if len(numbers)}
    exact = {j: told_apart(special, dense_columns(cells, [j])) for j, special in declared.items()}
    return snapped(cells, {j: np.setdiff1d(declared[j], exact[j]) for j in declared})


def _in_whole_days(line: lines.Line, features: Sequence[Variable]) -> lines.Line:
    """A card shows a date's cut as a day. Moved up to midnight, it parts the days as before."""
    feature = features[line.features[0]] if line.is_banded else None
    if feature is None or not feature.is_time or feature.have_time or not feature.have_date:
        return line
    (axis,) = line.axes
    days = axis._replace(knots=np.ceil(axis.knots / _DAY) * _DAY)
    return line._replace(axes=(days,)) if len(days.jumps) == len(axis.jumps) else line


def _with_exact(line: lines.Line, cells: Any) -> lines.Line:
    if len(line.axes) != 1 or not len(marks := line.axes[0].rounded):
        return line
    exact = told_apart(marks, dense_columns(cells, line.features))
    return line._replace(axes=(line.axes[0]._replace(exact=exact),))
