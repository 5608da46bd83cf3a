"""An audit's findings in plain words."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..core.monitoring import rates
from ..data.words import amount, as_percent, counted, percent
from ..deciding.assessment import missed_text, on_neglected
from ..deciding.counts import neglected_classes
from ..deciding.model import DecisionModel
from ..deciding.outcomes import (
    Outcomes,
    cure_for_chosen,
    on_chosen,
    on_deleted,
    on_seen,
    on_thinned,
)
from ..deciding.rules.rule import Measure
from .columns import AuditedCases
from .lines import UNDECIDED, Verdict
from .promise import AMONG, Promise
from .serving import on_serving_alike


class _Judgement(NamedTuple):
    verdict: str
    text: str


class VerdictFindings(NamedTuple):
    verdict: Verdict
    promise: Promise
    outcomes: Outcomes
    cases: AuditedCases
    #: The audit's frames by name, with their working columns.
    frames: Mapping[str, pd.DataFrame]

    @property
    def _promised(self) -> pd.DataFrame:
        return self.frames["by_class" if self.promise.by_class else "overall"]

    @property
    def _is_left_open(self) -> bool:
        """Whether the outcomes that are missing could move a rate that matters here."""
        lines = self._promised
        lines = lines[lines["limit"].notna()] if lines["limit"].notna().any() else lines
        return bool((lines["least"] < lines["most"]).any())

    @property
    def _may_be_thinned(self) -> bool:
        if self.verdict not in ("broken", "holds"):
            return False
        clusters = self.cases.clusters.take(np.flatnonzero(self.outcomes.is_counted))
        return self.outcomes.may_be_thinned(clusters)

    def warnings(self) -> tuple[str, ...]:
        outcomes, warnings = self.outcomes, []
        if outcomes.seen:
            warnings.append(
                f"{on_seen(outcomes.seen)} The figures flatter it. Audit it on new rows."
            )
        if outcomes.deleted.any():
            warnings.append(
                f"{on_deleted(outcomes)} The rates allow for whatever became of those, but figures "
                "such as the AUC leave them out."
            )
        if self._is_left_open and outcomes.are_chosen:
            warnings.append(f"{on_chosen(outcomes)} {cure_for_chosen(outcomes)}")
        if lacking := self.cases.lacking:
            other = f"'{self.cases.column}' or another column" if self.cases.column else "a column"
            warnings.append(
                f"The model was trained on several rows per '{lacking}', which this table does not "
                f"name. Add that column, or choose {other} as the group (Same case). If every row "
                "is another case, choose none (group=False)."
            )
        return tuple(warnings)

    def sentences(self) -> list[str]:
        """Return the verdict in one sentence, and then whatever qualifies it. Some are empty."""
        sentences, by_group = self._on_the_promise(), self.frames.get("by_group")
        if self._may_be_thinned:
            sentences.insert(1, on_thinned("this"))
        if self.outcomes.are_chosen:
            place = 1 if self.verdict == "unknown" else len(sentences)
            sentences[place:place] = self._on_answers()
        else:
            if by_group is not None and not (self.cases.lacking or self.outcomes.deleted.any()):
                sentences.append(on_serving_alike(by_group, self.promise.measure))
            sentences.append(self._on_neglected())
        return sentences + self._on_rows()

    def _on_the_promise(self) -> list[str]:
        measure, source, *_ = self.promise
        overall, by_group = self.frames["overall"], self.frames.get("by_group")
        promised = _described(self._promised, measure, are_classes=bool(self.promise.by_class))
        if not promised:
            rate = _rate(overall.iloc[0], measure, "")
            return [f"There is no limit to test: {rate}.", "Give a limit to get a verdict."]
        of_parts = [] if by_group is None else _described(by_group, measure)
        subject, worst = f"{source[0].upper()}{source[1:]}", promised[0].text
        others = _also([line.text for line in promised[1:]])
        if self.verdict == "broken":
            first, *rest = (line.text for line in promised + of_parts if line.verdict == "broken")
            if promised[0].verdict == "broken":
                cure = "Set the rule again on recent rows, or train a new model."
                if self.outcomes.are_chosen:
                    cure = "Train a new model, or set the rule again on a random sample."
                return [f"{subject} is broken: {first}.", _also(rest), cure]
            why = "A rule is set for all rows together, not for each part."
            total = f"Over all rows, {worst}. {why}"
            return [f"{subject} is broken for some: {first}.", _also(rest), total]
        if self.verdict == "holds":
            but = " on these rows, but they are a poor test" if self.outcomes.seen else ""
            if not self.outcomes.known_by_kind()[1][:-1].any():
                but = " only because no row was decided"
            return [f"{subject} holds{but}: {worst}.", others]
        holds_overall = all(line.verdict == "holds" for line in promised)
        why = "It holds for all rows together, but that is not shown for each part by itself."
        if self.verdict == "unknown":
            start = f"These rows cannot show whether {source} holds"
            if self.cases.lacking:
                return [f"{start}, as they lack '{self.cases.lacking}': {worst}.", others]
            lines = promised if "unknown" in (line.verdict for line in promised) else of_parts
            first, *rest = (line.text for line in lines if line.verdict == "unknown")
            return [f"{start}: {first}.", _also(rest), why * holds_overall]
        if rates.are_above(self._promised["p_once"].to_numpy()).any():
            among = "in an audit that is repeated over time" if "by_period" in self.frames else ""
            why = f"That alone would count as broken, but {among or 'among this many tests'} it"
            return [f"{subject} may be broken: {worst}.", f"{why} may be chance.", others]
        if not holds_overall:
            why = "Nor do these rows prove that it holds: a well-set rule sits near its limit."
        return [f"There is no sign that {source} is broken: {worst}.", others, why]

    def _on_answers(self) -> list[str]:
        """Give the rates that chosen outcomes leave alone: of the answers that mostly have one."""
        lines, texts = self.frames["by_answer"], []
        lines = lines[(lines["rows"] >= lines["no_outcome"]) & (lines.index != UNDECIDED)]
        lines = lines.sort_values(["is_worse", "rows"], ascending=False, kind="stable")
        for name, line in lines.iterrows():
            whose = f" answered '{name}'" + " that have an outcome" * bool(line["no_outcome"])
            text = f"{amount(line['wrong'])} of {counted(line['rows'], 'row')}{whose}"
            text += f" {_were(line['wrong'], line['rows'])} wrong ({_with_interval(line)})"
            if not np.isnan(line["expected"]):
                side = "clearly more than" if line["is_worse"] else "against"
                text += f", {side} the expected {percent(line['expected'])}"
            texts.append(text)
        if not texts or not self._is_left_open:
            return []
        return [f"What can be judged: {texts[0]}.", _also(texts[1:])]

    def _on_neglected(self) -> str:
        """A class with a limit of its own has had its verdict."""
        lines, limits = self.frames["by_class"], self.promise.by_class
        names = [c for c in neglected_classes(lines, lambda _: 0) if np.isnan(lines.at[c, "limit"])]
        if names and limits:
            return f"It missed {missed_text(lines, names)}, for which the rule has no limit."
        return on_neglected(lines, names)

    def _on_rows(self) -> list[str]:
        outcomes, notes = self.outcomes, []
        is_known, n_counted = outcomes.truth >= 0, int(outcomes.is_counted.sum())
        n_unknown = (n_counted if outcomes.is_sample else len(is_known)) - int(is_known.sum())
        if (
            isinstance(model := outcomes.reading.model, DecisionModel)
            and model.rule.most_undecided()
        ):
            notes.append(
                "This does not test the review limit, which needs no outcomes: the check of a "
                "whole batch does."
            )
        if outcomes.is_sample:
            notes.append(f"This rests on the {counted(n_counted, 'row')} drawn for checking.")
        if np.ptp(outcomes.list_weights):
            notes.append("The lists drew different shares, so the rates weigh each by its size.")
        if n_unknown and not outcomes.is_uneven:
            notes.append(f"Left out for having no outcome: {counted(n_unknown, 'row')}.")
        elif outcomes.are_chosen and not self._is_left_open:
            notes.append("Some answers lack their outcomes, but those cannot move this rate.")
        groups = self.cases.clusters.groups[is_known]
        if len(np.unique(groups)) < len(groups) and not self.cases.lacking:
            column, line = self.cases.column, self.frames["overall"].iloc[0]
            related = f"rows with the same '{column}'" if column else "copies of a row"
            among = counted(line[AMONG[self.promise.measure]], _unit(self.promise.measure))
            notes.append(
                f"Allowing for how alike {related} are, the {among} count as "
                f"{line['independent']:,.0f}."
            )
        return notes


def _described(
    lines: pd.DataFrame, measure: Measure, are_classes: bool = False
) -> list[_Judgement]:
    """Put the lines that have a limit into words, the surest to be over it first."""
    lines, judgements = lines[lines["limit"].notna()], []
    excess = lines["most"] - lines["limit"]
    standing = lines["verdict"].map({"broken": 0, "unknown": 1, "unclear": 2, "holds": 3})
    for place in np.lexsort((-excess, lines["p_once"].round(9), standing)):
        line, name, where, whose = lines.iloc[place], lines.index[place], "", ""
        if isinstance(name, tuple):
            where, whose = f"where '{lines.index.names[0]}' is '{name[0]}', ", f" of '{name[1]}'"
        elif are_classes:
            whose = f" of '{name}'"
        elif lines.index.name is not None:
            where = f"where '{lines.index.name}' is '{name}', "
        rate = _rise(line, measure, whose) if line["since"] else _rate(line, measure, whose)
        limit = as_percent(round(line["limit"], 3) or line["limit"])
        judgements.append(_Judgement(line["verdict"], f"{where}{rate}, against a limit of {limit}"))
    return judgements


def _rate(line: pd.Series, measure: Measure, whose: str) -> str:
    if line["least"] < line["most"]:
        span = f"from {percent(line['least'])} to {percent(line['most'])}"
        return f"anywhere {span} of the {_unit(measure)}s{whose} were {measure}"
    if np.isnan(line["rate"]):
        if not np.isnan(line["least"]):
            return f"no {_unit(measure)}{whose} has an outcome"
        return "no row was decided" if measure == "wrong" else f"there is no row{whose}"
    count, among = line[measure], line[AMONG[measure]]
    text = f"{amount(count)} of {counted(among, _unit(measure))}{whose}"
    return f"{text} {_were(count, among)} {measure} ({_with_interval(line)})"


def _rise(line: pd.Series, measure: Measure, whose: str) -> str:
    """Where outcomes are chosen, these are the counts of the best filling."""
    count, among, first, last = line[["errors_since", "among_since", "since", "until"]]
    when = f"in '{first}'" if first == last else f"from '{first}' to '{last}'"
    at_best = "even at best " * bool(line["least"] < line["most"])
    text = f"{when}, {at_best}{amount(count)} of {counted(among, _unit(measure))}{whose}"
    return f"{text} {_were(count, among)} {measure} ({percent(count / among)})"


def _with_interval(line: pd.Series) -> str:
    if np.isnan(line["lower"]):
        return percent(line["rate"])
    span = f"{percent(line['lower'], 0)} to {percent(line['upper'], 0)}"
    return f"{percent(line['rate'])}; likely {span}"


def _unit(measure: Measure) -> str:
    return "decided row" if measure == "wrong" else "row"


def _were(*counts: float) -> str:
    return "was" if 1 in counts else "were"


def _also(texts: list[str]) -> str:
    more = f"; and so on for {len(texts) - 2} more" if texts[2:] else ""
    return f"Also, {'; '.join(texts[:2])}{more}." if texts else ""
