"""Describes the columns that an exported model reads: their cells, blanks and checks."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from Orange.base import Model
from Orange.data import Domain, StringVariable, Table, Variable

from ..additive.model import AdditiveModel
from ..base.any_model import profile_of
from ..base.model import read
from ..core.additive.options import Doubt
from ..data import notices
from ..data.matching.reader import Reader
from ..data.matching.sources import has_pool
from ..data.names import PLACEHOLDERS
from ..data.profile import Profile
from ..deciding.rules.rule import finite
from .columns import Source, alike_spans

Description: TypeAlias = dict[str, Any]
_BLANKS = {Doubt.ANY: "any", Doubt.AVERAGE: "average", Doubt.NONE: "own"}


def described_features(
    model: Model, base: AdditiveModel, sources: Sequence[Source]
) -> list[Description]:
    """Return the features that have lines, and then those that are only checked."""
    named, checks = base._named, _checks(profile_of(model))
    used, doubted = {source.name for source in sources}, _doubted_fills(model)
    unused = [source for name, (source, _) in checks.items() if name not in used]
    features = [_column(source) for source in (*sources, *unused)]
    ranged = _taking_ranges([*sources, *unused], base.original_domain)
    for feature, takes_ranges in zip(features, ranged, strict=True):
        name = feature["column"]
        feature |= {"used": name in used, "blank": None, "fill_is_doubted": name in doubted}
        feature |= {"one_sided": takes_ranges, "rounded": []}
        feature["check"] = checks[name][1] if name in checks else None
    for j, (source, line) in enumerate(zip(sources, named.classifier.feature_lines, strict=True)):
        doubt = Doubt.ANY if base._marks[j].test else Doubt(named.blank_doubts[j])
        features[j]["blank"] = _BLANKS[doubt] if np.isnan(source.fill) else "filled"
        features[j]["rounded"] = _spans(source.rounded(line.axes[0]))
    return features


def _column(source: Source) -> Description:
    variable, feature = source.variable, source.feature
    column: Description = {"column": source.name, "label": feature.name, "type": "number"}
    if variable.is_time and (variable.have_date or variable.have_time):
        column["type"] = "date" if variable.have_date else "time"
        column["utc_offset"] = utc_offset(variable)
    if variable.is_discrete:
        labels = [feature.values[code] for code in source.codes]
        column |= {"type": "category", "values": source.values, "value_labels": labels}
        column["takes_new_values"] = has_pool(variable)
        column["placeholders"] = list(PLACEHOLDERS) if has_pool(variable) else []
        column["gap_values"] = source.dropped
        column["hidden_values"] = [feature.values[code] for code in source.hidden]
    return column


def _spans(spans: Sequence[tuple[float, float, float]]) -> list[Description]:
    return [{"number": number, "from": low, "to": high} for number, low, high in spans]


def utc_offset(variable: Variable) -> float | None:
    """Return seconds; None if the times named no zone, and 0 if their offset is not fixed."""
    if variable._timezone is None:  # `timezone` would say UTC
        return None
    offset = variable.timezone.utcoffset(None)
    return 0.0 if offset is None else float(offset.total_seconds())


def _taking_ranges(sources: Sequence[Source], original: Domain) -> list[bool]:
    """Ask the library in which features it takes a text such as >1 for a range."""
    texts = [StringVariable(name) for name in dict.fromkeys(source.name for source in sources)]
    cells = np.full((1, len(texts)), ">1", dtype=object)
    row = Table.from_numpy(Domain([], metas=texts), np.empty((1, 0)), metas=cells)
    reader = Reader.of(row, original)
    return [reader.one_sided(source.feature) is not None for source in sources]


def _doubted_fills(model: Model) -> set[str]:
    """Ask the library in which columns it does not rely on the value that fills a blank."""
    domain = Domain(model.original_domain.attributes)
    row = Table.from_numpy(domain, np.full((1, len(domain.attributes)), np.nan))
    with notices.collect():
        untried = read(model, row).untried()
    sources = (Source(domain[name]) for name, rows in untried.items() if rows.any())
    return {source.name for source in sources if np.isnan(source.fill)}


def _checks(profile: Profile | None) -> dict[str, tuple[Source, Description]]:
    """Say, by column, what makes a row unfamiliar beside a cell that cannot be read."""
    checks: dict[str, tuple[Source, Description]] = {}
    if profile is None:
        return checks
    for j in np.flatnonzero(profile.is_checked).tolist():
        source = Source(profile.domain.attributes[j])
        # A column may stand behind a number and behind its intervals.
        both = [(source, _check(profile, j, source.fill)), *filter(None, [checks.get(source.name)])]
        checks[source.name] = max(both, key=lambda each: each[0].feature.is_continuous)
        checks[source.name][1]["required"] = any(check["required"] for _, check in both)
    return checks


def _check(profile: Profile, j: int, fill: float) -> Description:
    least, most = (end[j] for end in profile.familiar)
    is_far, special = fill < least or fill > most, []
    if (curve := profile.curves.get(j)) is not None:
        is_far = is_far and not curve.is_special(np.array([fill]))[0]
        special = alike_spans(np.setdiff1d(curve.special, curve.exact))
        special += [(x, x, x) for x in np.intersect1d(curve.special, curve.exact).tolist()]
    has_range = np.isfinite([least, most]).any()
    return {
        "training_range": finite([profile.low[j], profile.high[j]]),
        "familiar_range": finite([least, most]),
        "stated_range": finite([profile.least[j], profile.most[j]] if has_range else [least, most]),
        "range_is_declared": bool(profile.is_declared[j]),
        "special": _spans([span for span in sorted(special) if span[1] < least or span[2] > most]),
        "required": bool(profile.is_required[j]),
        "gap_is_unfamiliar": bool(is_far),
    }
