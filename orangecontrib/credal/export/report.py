"""Writes a validation report: one page to print, in the order of the TRIPOD+AI checklist."""

from typing import Any

import numpy as np
from markupsafe import Markup
from Orange.base import Model

from ..base.any_model import profile_of
from ..base.pages import render
from ..core.common.progress import Progress, part_of
from ..data.notices import collect, notify
from ..data.roles import KINDS
from ..data.targets import class_column
from ..data.words import counted, listed, percent, quoted
from ..deciding.assessment import Assessment
from ..deciding.figure_words import MEASURES, cutoffs_text, headline_of
from ..deciding.figures import Figures
from ..monitoring.audit import Audit
from ..monitoring.batch import with_hints
from .card import card_html
from .card_tables import Grid
from .description import Description
from .points_card import points_card_html
from .report_findings import OtherTest, OwnTest, Study, tests_of
from .report_tables import (
    answers_table,
    classes_table,
    features_table,
    measures_table,
    parts_tables,
)
from .summary import doubts_unfamiliar, facts, heading_of, identity, risk_class, title_of

_OTHER = "Validation data"
_REASONS: dict[Any, str] = {**KINDS, "ignored": "left out by choice"}


def report_html(model: Description, study: Study, progress: Progress) -> str:
    with collect() as notices:
        own, other = tests_of(study, risk_class(model), part_of(progress, 0, 0.8))
    for notice in (*notices, *(other.audit.warnings if other else ())):
        notify(notice)
    tests: dict[str, OwnTest | OtherTest] = {_own_title(own): own} if own else {}
    tests |= {_OTHER: other} if other else {}
    sections = [_section(title, test) for title, test in tests.items()]
    progress(0.95)
    has_figures = any(test.figures.rows for test in tests.values())
    return render(
        "report.html",
        title=title_of(model),
        identity=identity(model),
        facts=dict(facts(model)),
        wording=model["wording"],
        target=model["target"],
        risk_of=risk_class(model),
        classes=model["scored_classes"],
        used=[heading_of(model, feature) for feature in model["features"] if feature["used"]],
        pairs=sum(len(line["axes"]) == 2 for line in model["lines"]),
        has_whole_points=bool(model["whole_points"]),
        doubts_unfamiliar=doubts_unfamiliar(model),
        fingerprint=model["fingerprint"],
        n_unlabelled=_n_unlabelled(study.model),
        own=own and _of_own(own),
        other=other and _of_other(other, study, notices),
        sections=sections,
        cutoffs=cutoffs_text(max(test.figures.cutoffs for test in tests.values())),
        meanings={x.title: x.meaning.format(name=risk_class(model)) for x in MEASURES.values()},
        measures=has_figures and measures_table({k: test.figures for k, test in tests.items()}),
        features=_features(model, study.model, own, other),
        card=_card(model),
    )


def _own_title(own: OwnTest) -> str:
    known = own.assessment._circumstances
    if known.is_retuned:
        return "Rows that set the rule again"
    return "Held-out rows" if known.is_held_out else "Cross-validation"


def _section(title: str, test: OwnTest | OtherTest) -> dict[str, Any]:
    figures = test.figures
    result: Assessment | Audit
    if isinstance(test, OwnTest):
        result, details = test.assessment, test.assessment.sentence
        verdict = result.headline
    else:
        result, verdict = test.audit, " ".join([test.audit.headline, *test.broken_parts])
        details = " ".join([result.headline, *result.details, *test.broken_parts])
    return {
        "title": title,
        "figures": figures,
        "cases_by_side": figures._findings["cases_by_side"] if figures.rows else (),
        "headline": headline_of(figures._findings),
        "verdict": verdict,
        "details": details,
        "plots": _plots(figures),
        "classes": classes_table(result.by_class) if figures.rows else None,
        "parts": [grid for parts in test.parts for grid in parts_tables(parts)],
    }


def _plots(figures: Figures) -> Markup:
    from ..deciding.figures_plot import figures_svg  # matplotlib is slow to import

    return Markup(figures_svg(figures) if figures._has_curves else "")


def _of_own(own: OwnTest) -> dict[str, Any]:
    known = own.assessment._circumstances
    aside = (f"'{name}' ({_REASONS[kind]})" for name, kind in known.aside or ())
    return {
        "known": known,
        "aside": listed(aside, 30),
        "advice": own.assessment.advice,
    }


def _of_other(other: OtherTest, study: Study, notices: list[str]) -> dict[str, Any]:
    table, batch = other.outcomes.reading.table, other.batch
    n_known = int((other.outcomes.truth >= 0).sum())
    return {
        "name": "" if table.name in ("", "untitled") else table.name,
        "rows": counted(len(table), "row"),
        "n_unused": len(table) - n_known,
        "is_sample": other.outcomes.is_sample,
        "unfamiliar": f"{batch.unfamiliar.sum():,} ({percent(batch.unfamiliar.mean())})",
        "shifts": batch.headline,
        "shifted": quoted(batch.shifted_inputs, 12),
        "hints": with_hints(batch.features.loc[list(batch.shifted)]),
        "answers": answers_table(batch.answers),
        "warnings": other.audit.warnings,
        "notices": notices,
        "rival": "" if study.rival is None else study.rival.name,
    }


def _n_unlabelled(model: Model) -> int | None:
    """A saved model does not know."""
    table = model.original_data
    return None if table is None else int(np.isnan(class_column(table)).sum())


def _features(
    description: Description, model: Model, own: OwnTest | None, other: OtherTest | None
) -> Grid | None:
    profile = profile_of(model)
    if profile is None or not profile.n_independent.any():
        return None
    is_retuned = own is not None and own.assessment._circumstances.is_retuned
    titles = [
        _own_title(own) if own and is_retuned else "Development data",
        *[_OTHER] * bool(other),
    ]
    return features_table(description, profile, other.batch if other else None, titles)


def _card(model: Description) -> Markup:
    """Return the card's style and body, in which users' text is escaped; or "" for a huge one."""
    try:
        page = points_card_html(model) if model["whole_points"] else card_html(model)
    except ValueError:
        return Markup()
    style, body = (page.split(f"<{x}>", 1)[1].rsplit(f"</{x}>", 1)[0] for x in ("style", "body"))
    return Markup(f"<style>{style}</style>{body}")
