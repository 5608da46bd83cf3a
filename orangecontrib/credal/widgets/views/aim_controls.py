"""The choice of aim in Decision Rule, in plain words."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from AnyQt.QtWidgets import QComboBox
from Orange.widgets import gui
from orangewidget.gui import OWComponent
from orangewidget.settings import Setting

from ...base.parameters import NumberParameter
from ...data.typed import ANY_PERCENT
from ...deciding.learner import HOLDOUT
from ...deciding.rules.costs import Costs
from ...deciding.rules.coverage import SHARE, Coverage
from ...deciding.rules.cutoffs import ABOVE, BELOW, Cutoffs
from ...deciding.rules.error_limit import ERROR, ErrorLimit
from ...deciding.rules.miss_limit import MISS, MissLimit
from ...deciding.rules.review_limit import REVIEWED, ReviewLimit
from ...deciding.rules.rule import CONFIDENCE, Rule
from ...deciding.rules.utility import UTILITY, Utility
from .class_table import NO_LIMIT
from .controls import name_box, set_names
from .number_box import number_box
from .text import tooltip

# Saved workflows hold these numbers: only append.
CLOSE_CALLS, ERROR_LIMIT, COVERAGE, COSTS, MISS_LIMIT, AUTOMATIC, REVIEW_LIMIT, CUTOFFS = range(8)
_LIMITS, _CONFIDENCES = (0.5, 1, 2, 3, 4, 5, 7.5, 10, 15, 20, 25, 30), (50, 80, 90, 95, 99)


class _Percent(NamedTuple):
    """A box for one of a rule's shares, which is the `parameter` of its constructor."""

    setting: str
    label: str
    steps: Sequence[float]
    parameter: NumberParameter
    #: What a message calls it.
    name: str


class _Aim(NamedTuple):
    label: str
    hint: str
    rule: type[Rule] | None = None
    shares: Sequence[_Percent] = ()


def _confidence(setting: str) -> _Percent:
    return _Percent(setting, "With a confidence of", _CONFIDENCES, CONFIDENCE, "The confidence")


_PROBABILITY = _Percent(
    "least_probability", "Below a probability of", range(50, 100, 5), UTILITY, "The probability"
)
_ERROR = _Percent("error", "Wrong when decided, at most", _LIMITS, ERROR, "The error limit")
_MISSED = _Percent(
    "missed", "Miss at most", _LIMITS, replace(MISS, excludes_most=True), "The miss limit"
)
_COVERED = _Percent(
    "coverage", "Share of the time", (50, 70, 80, 85, 90, 95, 98, 99), SHARE, "The share"
)
_REVIEWED = _Percent(
    "reviewed", "Undecided, at most", (1, 2, *range(5, 55, 5)), REVIEWED, "The review limit"
)
_RISKS = 0.5, 1, 2, 3, 4, 7.5, *range(5, 100, 5)
_BELOW = _Percent("below", "Rule it out below", _RISKS, BELOW, "The lower cut-off")
_ABOVE = _Percent("above", "Answer it from", _RISKS, ABOVE, "The upper cut-off")
_AIMS = {
    AUTOMATIC: _Aim(
        "Choose for me",
        "Doubt close calls. If that would miss much of some class, limit the misses instead.",
    ),
    CLOSE_CALLS: _Aim(
        "Doubt close calls",
        "Answer unless the best class is barely ahead of the next.",
        Utility,
        [_PROBABILITY],
    ),
    ERROR_LIMIT: _Aim(
        "Limit the wrong answers",
        "Decide as many rows as possible while few enough of them are wrong.",
        ErrorLimit,
        [_ERROR, _confidence("confidence")],
    ),
    MISS_LIMIT: _Aim(
        "Limit the misses in each class",
        "A row is missed if its answer leaves out its true class. Use this when a rare class "
        "matters, as a limit on all wrong answers hardly protects it.",
        MissLimit,
        [_MISSED, _confidence("miss_confidence")],
    ),
    REVIEW_LIMIT: _Aim(
        "Limit the undecided rows",
        "Leave the least sure rows to a person, but no more of them than can be reviewed.",
        ReviewLimit,
        [_REVIEWED, _confidence("review_confidence")],
    ),
    CUTOFFS: _Aim(
        "Set cut-offs on a risk",
        "For two classes: rule one out below a probability, answer it from another, and leave the "
        "rows between undecided.",
        Cutoffs,
        [_BELOW, _ABOVE],
    ),
    COVERAGE: _Aim(
        "Keep the true class in the set",
        "Give short lists of classes that rarely miss the true one.",
        Coverage,
        [_COVERED, _confidence("coverage_confidence")],
    ),
    COSTS: _Aim("Keep the costs low", "Say what each mistake costs, and get the cheapest answers."),
}
_GUARDED_HELP = (
    "If only one class matters, choose it. The others then have no limit, and are kept where they "
    "are the most probable."
)
_HOLDOUT_HELP = (
    "These rows are not learned from, and only test the rule. That turns the estimate into a "
    "guarantee for rows drawn like yours. It needs some hundreds of rows."
)


class AimControls(OWComponent):
    """Shares are kept in percent, as they are typed."""

    aim = Setting(AUTOMATIC)
    least_probability = Setting(65.0)
    error = Setting(10.0)
    confidence = Setting(90.0)
    missed = Setting(10.0)
    miss_confidence = Setting(90.0)
    coverage = Setting(95.0)
    coverage_confidence = Setting(90.0)
    per_class = Setting(False)
    reviewed = Setting(15.0)
    review_confidence = Setting(90.0)
    below = Setting(10.0)
    above = Setting(40.0)
    #: The class that the cut-offs are for, or "" for the rarer one.
    risk_of = Setting("", schema_only=True)
    holds_out = Setting(False)
    held_out = Setting(30.0)

    def __init__(
        self, widget: Any, changed: Callable[[], None], guarded_chosen: Callable[[], None]
    ) -> None:
        super().__init__(widget)
        self._changed, self._rarer = changed, ""
        self.risk_box = name_box(self._risk_chosen)
        radio = gui.radioButtons(widget.controlArea, self, "aim", box="Aim", callback=changed)
        radio.layout().setSpacing(0)
        # The buttons are made in the order of their numbers, and laid out in that of `_AIMS`.
        places, boxes = {aim: gui.vBox(radio) for aim in _AIMS}, {}
        for aim, (label, hint, _, shares) in sorted(_AIMS.items()):
            gui.appendRadioButton(radio, label, places[aim]).setToolTip(tooltip(hint))
            boxes[aim], use = gui.indentedBox(places[aim]), partial(self._use, "aim", aim)
            if aim == CUTOFFS:
                _add_names(boxes[aim], "Risk of", self.risk_box)
            for share in shares:
                self._add_percent(boxes[aim], share.setting, share.label, share.steps, use)
        gui.checkBox(
            boxes[COVERAGE],
            self,
            "per_class",
            "For each class",
            tooltip=tooltip("So that a rare class is not missed more often than a common one."),
            callback=partial(self._use, "aim", COVERAGE),
        )
        self.guarded_box = name_box(guarded_chosen)
        self.guarded_box.setToolTip(tooltip(_GUARDED_HELP))
        _add_names(boxes[MISS_LIMIT], "Of", self.guarded_box)
        for box in boxes.values():
            box.layout().setContentsMargins(0, 0, 0, 6)
        self._boxes = boxes
        # Orange's scroll area does not widen when an aim's controls appear.
        radio.setMinimumWidth(radio.sizeHint().width())
        box = gui.vBox(widget.controlArea, "Guarantee")
        box.setToolTip(tooltip(_HOLDOUT_HELP))
        gui.checkBox(box, self, "holds_out", "Hold out rows to prove it", callback=changed)
        use = partial(self._use, "holds_out", True)
        self._held_out_box = gui.indentedBox(box)
        self._add_percent(
            self._held_out_box, "held_out", "Share of the rows", range(10, 100, 10), use
        )

    def show_chosen(self, classes: Sequence[str], limits: Mapping[str, float]) -> None:
        """Show only the controls in use. `limits` are the miss limits of single classes."""
        for aim, box in self._boxes.items():
            box.setVisible(aim == self.aim and bool(box.layout().count()))
        self._held_out_box.setVisible(self.holds_out)
        limited = [name for name in classes if limits.get(name) != NO_LIMIT]
        choices = ["each class", *(f"only '{name}'" for name in classes)]
        is_some = 1 < len(limited) < len(classes)
        set_names(self.guarded_box, choices + ["the classes with a limit in the table"] * is_some)
        only = 1 + list(classes).index(limited[0]) if len(limited) == 1 < len(classes) else 0
        self.guarded_box.setCurrentIndex(len(choices) if is_some else only)

    def offer_risks(self, classes: Sequence[str], rarer: str) -> None:
        """A chosen class that the data lacks stays chosen, so that a message says so."""
        self._rarer = rarer
        names = filter(None, dict.fromkeys([*classes, self.risk_of]))
        set_names(self.risk_box, names, self.class_at_risk)

    @property
    def class_at_risk(self) -> str:
        return str(self.risk_of or self._rarer)

    def _risk_chosen(self) -> None:
        self._use("risk_of", self.risk_box.currentText())

    def use_cutoffs(self, risk_of: str, below: float, above: float) -> None:
        percents = round(100 * below, 10), round(100 * above, 10)
        if (self.aim, self.risk_of, self.below, self.above) != (CUTOFFS, risk_of, *percents):
            self.risk_of, (self.below, self.above) = risk_of, percents
            self._use("aim", CUTOFFS)

    def _add_percent(
        self, box: Any, setting: str, label: str, steps: Any, callback: Callable[[], None]
    ) -> None:
        line = gui.hBox(box)
        gui.widgetLabel(line, label)
        gui.rubber(line)
        control = number_box(self, setting, steps, callback, entry=ANY_PERCENT)
        control.setFixedWidth(62)
        line.layout().addWidget(control)
        gui.widgetLabel(line, "%")

    def _use(self, setting: str, value: object) -> None:
        setattr(self, setting, value)
        self._changed()

    def rule(self, costs: Callable[[], Costs], limits: Mapping[str, float]) -> Rule | None:
        """Return the chosen rule, or None for the automatic one.

        `limits` are the miss limits of single classes. A number out of range raises `ValueError`.
        """
        if (aim := _AIMS[self.aim]).rule is None:
            return costs() if self.aim == COSTS else None
        arguments: dict[str, Any] = {
            parameter.name: share_of(parameter, name, getattr(self, setting))
            for setting, _, _, parameter, name in aim.shares
        }
        if self.aim == MISS_LIMIT and limits:
            named = {c: share_of(MISS, f"The limit of '{c}'", limit) for c, limit in limits.items()}
            arguments |= {"limit": named, "others": arguments["limit"]}
        if self.aim == COVERAGE:
            arguments["per_class"] = self.per_class
        if self.aim == CUTOFFS:
            if not self.class_at_risk:
                raise ValueError("Cut-offs are for one class. Connect Data to choose it.")
            arguments["risk_of"] = self.class_at_risk
        return aim.rule(**arguments)

    def holdout(self) -> float | None:
        return share_of(HOLDOUT, "The held-out share", self.held_out) if self.holds_out else None


def _add_names(box: Any, label: str, names: QComboBox) -> None:
    line = gui.hBox(box)
    gui.widgetLabel(line, label)
    line.layout().addWidget(names, 1)


def share_of(parameter: NumberParameter, name: str, percent: float) -> float:
    """Return a percentage as a share, or say in percent what the rule's range is."""
    try:
        return parameter.checked(round(percent / 100, 14))
    except ValueError:
        least = f"{'above' if parameter.excludes_least else 'at least'} {parameter.least:.0%}"
        most = f"{'below' if parameter.excludes_most else 'at most'} {parameter.most:.0%}"
        raise ValueError(f"{name} must be {least} and {most}, not {percent:g}%.") from None
