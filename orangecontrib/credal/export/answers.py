"""The formulas of a whole model: its cells, scores, probabilities, set and answer."""

from collections.abc import Sequence
from functools import cache
from math import log

from ..deciding.rules.formulas import Chances, Ends, added
from .description import Description, rule_of
from .problems import find_problems
from .program import MOST_CLASSES, Outputs, Program
from .scoring import Pair, Scores, doubts_of, read_cell, score
from .whole_points import add_up, kept_by_cut_offs, probabilities_at, span_of


def build(p: Program, model: Description) -> Outputs:
    """Add all of a model's steps to the program."""
    scored, rule = model["scored_classes"], model["rule"]
    if len(scored) > MOST_CLASSES:
        raise ValueError(
            f"The model has {len(scored)} classes, and formulas can be written for {MOST_CLASSES}. "
            "Merge rare classes, or export it as .json."
        )
    cells = [read_cell(p, feature) for feature in model["features"]]
    (sentences, unfamiliar, each_problem), is_open = find_problems(p, model, cells), ""
    if doubts := [
        x for both in zip(model["features"], cells, strict=True) for x in doubts_of(*both)
    ]:
        is_open = _any_holds(p, "cells in doubt", doubts)
    is_doubted = rule and rule["doubts_unfamiliar"] and unfamiliar
    is_unfamiliar = [_any_holds(p, "unfamiliar cells", unfamiliar)] if is_doubted else []
    totals = add_up(p, model, cells) if model["whole_points"] else None
    if totals:
        classes, sets = scored, kept_by_cut_offs(p, model, totals)
        probabilities = probabilities_at(p, model, "probability", [totals.total] * 2)
        kept = {x: p.any_of([*is_unfamiliar, own]) for x, own in zip(classes, sets, strict=True)}
        span = span_of(p, model, totals) if is_open else ([], [])
    elif rule is None:
        scores = score(p, model, cells)
        classes, shares = scored, _shares(p, scores.scores, scores.scores)
        probabilities = [p.let("probability", *both) for both in zip(scored, shares, strict=True)]
        kept = _undominated(p, model, scores)
        span = _uncalibrated_span(p, scored, scores.leads) if is_open else ([], [])
    else:
        classes, chances = rule["classes"], _calibrated(p, model, score(p, model, cells), is_open)
        decider, thresholds = rule_of(model)
        probabilities, sets = chances.probabilities, decider.formulas(p, chances, thresholds)
        kept = {x: p.any_of([*is_unfamiliar, own]) for x, own in zip(classes, sets, strict=True)}
        span = chances.span() if is_open else ([], [])
    return Outputs(
        _answer(p, model, kept),
        dict(zip(classes, probabilities, strict=True)),
        sentences,
        spans=dict(zip(classes, zip(*span, strict=True), strict=False)),
        is_open=is_open,
        kept=kept,
        each_problem=each_problem,
        totals=totals,
    )


def _any_holds(p: Program, kind: str, conditions: Sequence[str]) -> str:
    return f"{p.total(kind, '', [p.where(holds, '1') for holds in conditions])} > 0"


def _shares(p: Program, own: Sequence[str], others: Sequence[str]) -> list[str]:
    """Return 1 / (1 + Σ_b exp(others_b - own_a)) for each a, over the b that are not a."""
    one = p.number(1)
    return [
        f"{one} / " + added(one if a == b else p.exp(f"{x} - {mine}") for b, x in enumerate(others))
        for a, mine in enumerate(own)
    ]


def _undominated(p: Program, model: Description, scores: Scores) -> dict[str, str]:
    """a dominates b if d > log(odds) and d - z·σ > 0."""
    tolerance, kept = model["tolerance"], {}
    least_odds = p.number(log(model["odds"]) + tolerance)
    for b, name in enumerate(model["scored_classes"]):
        beaten = p.any_of(
            p.all_of(
                [f"{lead} > {least_odds}", f"{scores.least_leads[a, b]} > {p.number(tolerance)}"]
            )
            for (a, other), lead in scores.leads.items()
            if other == b
        )
        kept[name] = p.flag("kept by the model", name, p.negated(beaten))
    return kept


def _calibrated(p: Program, model: Description, scores: Scores, is_open: str) -> Chances:
    """q = (1 - e)·softmax(τ·log p + b) + e·π. A class with no points has p = 0."""
    scored, names = model["scored_classes"], model["rule"]["classes"]
    calibration = model["rule"]["calibration"]
    temperature, floor = p.number(calibration["temperature"]), calibration["floor"]
    offsets = dict(zip(names, calibration["offsets"], strict=True))

    def tempered(kind: str, logs: Sequence[str]) -> list[str]:
        return [
            p.let(kind, name, f"{temperature} * {x} + {p.number(offsets[name])}")
            for name, x in zip(scored, logs, strict=True)
        ]

    def with_floor(kind: str, own: Sequence[str], others: Sequence[str]) -> list[str]:
        shares = dict(zip(scored, _shares(p, own, others), strict=True))
        return [
            p.let(kind, name, f"{p.number(floor * pi)} + {p.number(1 - floor)} * {share}")
            for name, pi in zip(names, calibration["shares"], strict=True)
            for share in [f"({shares.get(name, 0)})"]
        ]

    def ends(kinds: tuple[str, str], leads: dict[Pair, str]) -> Ends:
        low, high = _log_bounds(p, len(scored), leads)
        least, most = tempered("least log odds", low), tempered("greatest log odds", high)
        return with_floor(kinds[0], least, most), with_floor(kinds[1], most, least)

    @cache
    def bounds() -> Ends:
        least_leads = {
            (a, b): p.let("least lead", f"{scored[a]} against {scored[b]}", formula)
            for (a, b), formula in scores.least_leads.items()
        }
        return ends(("lower", "upper"), least_leads)

    @cache
    def span() -> Ends:
        return ends(("least probability", "greatest probability"), scores.leads)

    @cache
    def base_sets() -> list[str]:
        kept = _undominated(p, model, scores)
        return [kept.get(name, "0 = 1") for name in names]

    logs = tempered("calibrated score", scores.scores)
    probabilities = with_floor("probability", logs, logs)
    return Chances(names, probabilities, is_open, base_sets, bounds, span)


def _sums_of_odds(p: Program, n_classes: int, leads: dict[Pair, str]) -> Ends:
    """Return 1 / P(a) = Σ_b exp(-d_ab) at the least P(a), and at the greatest."""
    lower, upper = [], []
    for a in range(n_classes):
        others = [b for b in range(n_classes) if b != a]
        lower.append(added([p.number(1), *(p.exp(f"0 - {leads[a, b]}", 700) for b in others)]))
        upper.append(added([p.number(1), *(p.exp(leads[b, a], 700) for b in others)]))
    return lower, upper


def _log_bounds(p: Program, n_classes: int, leads: dict[Pair, str]) -> Ends:
    """Of two classes, only one's least log less the other's greatest is used. That is its lead."""
    if n_classes == 2:
        return [leads[0, 1], leads[1, 0]], ["0", "0"]
    low, high = ([f"(0 - LN{x})" for x in end] for end in _sums_of_odds(p, n_classes, leads))
    return low, high


def _uncalibrated_span(p: Program, names: Sequence[str], leads: dict[Pair, str]) -> Ends:
    least, most = (
        [p.let(f"{kind} probability", name, f"1 / {x}") for name, x in zip(names, end, strict=True)]
        for kind, end in zip(
            ("least", "greatest"), _sums_of_odds(p, len(names), leads), strict=True
        )
    )
    return least, most


def _answer(p: Program, model: Description, kept: dict[str, str]) -> str:
    """Return the set as `SetPrediction.texts` writes it."""
    order = model["rule"] and model["rule"]["order"]
    both = zip(model["class_texts"], model["decided_texts"], strict=True)
    texts = dict(zip(model["classes"], both, strict=True))
    answers = [
        (p.flag("in the answer", name, kept[name]), *texts[name])
        for name in order or model["classes"]
        if name in kept
    ]
    flags, pieces = [is_in for is_in, _, _ in answers], []
    for k, (is_in, text, alone) in enumerate(answers):
        before, after = flags[:k], flags[k + 1 :]
        joined = p.text(f" {'to' if order else 'or'} {text}")
        if order and before and after:  # a range names only its ends
            joined = p.where(p.any_of(after), p.text(""), joined)
        cases = [(p.any_of(before), joined)] if before else []
        if text != alone:
            cases.append((p.any_of(after), p.text(text)))
        pieces.append(p.where(is_in, p.choose(cases, p.text(alone)), p.text("")))
    return p.total("answer", "", pieces, p.JOIN)
