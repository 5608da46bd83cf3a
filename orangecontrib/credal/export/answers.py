"""The formulas of a whole model: its cells, scores, probabilities, set and answer."""

from collections.abc import Sequence
from math import log

from .description import Description
from .program import GAP, KNOWN, MOST_CLASSES, UNREADABLE, Outputs, Program, added
from .rule_sets import RULE_SETS, Chances
from .scoring import Cell, Scores, read_cell, score
from .summary import range_text

_BLANK_ROW = "The row has no value in any feature that the model uses."


def build(p: Program, model: Description) -> Outputs:
    """Add all of a model's steps to the program."""
    scored, rule = model["scored_classes"], model["rule"]
    if len(scored) > MOST_CLASSES:
        raise ValueError(
            f"The model has {len(scored)} classes, and formulas can be written for {MOST_CLASSES}. "
            "Merge rare classes, or export it as .json."
        )
    cells = [read_cell(p, feature) for feature in model["features"]]
    scores, (problems, unfamiliar) = score(p, model, cells), _problems(p, model, cells)
    if rule is None:
        shares = zip(scored, _shares(p, scores.scores, scores.scores), strict=True)
        probabilities = {name: p.let("probability", name, share) for name, share in shares}
        kept = _undominated(p, model, scores)
    else:
        chances = _calibrated(p, model, scores)
        probabilities = dict(zip(rule["classes"], chances.probabilities, strict=True))
        sets = RULE_SETS[rule["kind"]](p, rule, chances)
        if rule["doubts_unfamiliar"] and unfamiliar:
            doubts = p.total("doubts", "", [p.where(holds, "1") for holds in unfamiliar])
            sets = [p.any_of([f"{doubts} > 0", is_kept]) for is_kept in sets]
        kept = dict(zip(rule["classes"], sets, strict=True))
    return Outputs(_answer(p, model, kept), probabilities, _sentences(p, problems))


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


def _calibrated(p: Program, model: Description, scores: Scores) -> Chances:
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

    def bounds() -> tuple[list[str], list[str]]:
        low, high = _log_bounds(p, scored, scores)
        least, most = tempered("least log odds", low), tempered("greatest log odds", high)
        return with_floor("lower", least, most), with_floor("upper", most, least)

    def base_sets() -> list[str]:
        kept = _undominated(p, model, scores)
        return [kept.get(name, "0 = 1") for name in names]

    logs = tempered("calibrated score", scores.scores)
    return Chances(with_floor("probability", logs, logs), model["tolerance"], base_sets, bounds)


def _log_bounds(p: Program, names: Sequence[str], scores: Scores) -> tuple[list[str], list[str]]:
    """log P(a) = -log Σ_b exp(-d_ab), with every d at its end of d ± z·σ."""
    least = {
        (a, b): p.let("least lead", f"{names[a]} against {names[b]}", formula)
        for (a, b), formula in scores.least_leads.items()
    }
    lower, upper = [], []
    for a in range(len(names)):
        others = [b for b in range(len(names)) if b != a]
        lower.append([p.exp(f"0 - {least[a, b]}", 700) for b in others])
        upper.append([p.exp(least[b, a], 700) for b in others])
    low, high = ([f"(0 - LN(1 + {added(terms)}))" for terms in end] for end in (lower, upper))
    return low, high


def _answer(p: Program, model: Description, kept: dict[str, str]) -> str:
    """Return the set as `SetPrediction.texts` writes it."""
    texts = zip(model["classes"], model["class_texts"], model["decided_texts"], strict=True)
    answers = [
        (p.flag("in the answer", name, kept[name]), text, alone)
        for name, text, alone in texts
        if name in kept
    ]
    flags, pieces = [is_in for is_in, _, _ in answers], []
    for k, (is_in, text, alone) in enumerate(answers):
        cases = [(p.any_of(flags[:k]), p.text(f" or {text}"))] if k else []
        if text != alone:
            cases.append((p.any_of(flags[k + 1 :]), p.text(text)))
        pieces.append(p.where(is_in, p.choose(cases, p.text(alone)), p.text("")))
    return p.total("answer", "", pieces, p.JOIN)


def _problems(
    p: Program, model: Description, cells: Sequence[Cell]
) -> tuple[dict[str, str], list[str]]:
    """Return each problem's condition by its text, and those that make the row unfamiliar."""
    problems: dict[str, str] = {}
    unfamiliar: list[str] = []
    gaps = []
    for feature, (state, value) in zip(model["features"], cells, strict=True):
        name, check = feature["column"], feature["check"]
        wanted = "a known value" if feature["type"] == "category" else f"a {feature['type']}"
        own = {f"'{name}' is not {wanted}.": f"{state} = {UNREADABLE}"}
        if check:
            ends = zip("<>", check["familiar_range"], strict=True)
            if beyond := [f"{value} {sign} {p.number(x)}" for sign, x in ends if x is not None]:
                had = range_text(feature, "training_range")
                is_far = p.all_of([f"{state} = {KNOWN}", p.any_of(beyond)])
                own[f"'{name}' is far outside the training range, {had}."] = is_far
            if check["gap_is_unfamiliar"]:
                own[f"'{name}' is empty, as it never was in training."] = f"{state} = {GAP}"
            unfamiliar += own.values()
            gaps.append(f"{state} = {GAP}")
        problems |= own
    if gaps:
        n_gaps = p.total("gaps", "", [p.where(is_gap, "1") for is_gap in gaps])
        unfamiliar.append(problems.setdefault(_BLANK_ROW, f"{n_gaps} = {len(gaps)}"))
    return problems, unfamiliar


def _sentences(p: Program, problems: dict[str, str]) -> str:
    pieces = [p.where(holds, p.text(f"{text} "), p.text("")) for text, holds in problems.items()]
    return p.let("problems", "", f"TRIM({p.total('notes', '', [p.text(''), *pieces], p.JOIN)})")
