"""The calibration, ROC and decision curves as lines and marks, for a widget or a page to draw."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..core.common.arrays import Floats
from ..data.words import percent
from .figure_words import cutoffs_text
from .figures import Figures

#: Each has one look in every chart. "before" is the base without the rule's calibration.
Role: TypeAlias = Literal["model", "rival", "before", "ideal", "baseline", "rule", "cutoff"]
#: A calibration plot ends at one of these, and has those that lie far enough apart.
_RISK_TICKS = np.array([0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50, 100]) / 100
_ALL_RISKS = 0, 0.01, 0.05, 0.2, 0.5, 0.8, 0.95, 1


class Trace(NamedTuple):
    role: Role
    #: For the legend; "" for none.
    name: str
    x: Floats
    y: Floats
    #: A series with tips has a mark at each point.
    tips: Sequence[str] = ()
    is_joined: bool = True
    #: The lower and upper ends of a bar through each point.
    bars: tuple[Floats, Floats] | None = None


class ChartAxis(NamedTuple):
    title: str
    #: The text at each place. The first and the last are the ends of the axis.
    ticks: dict[float, str]

    @property
    def ends(self) -> tuple[float, float]:
        return min(self.ticks), max(self.ticks)


class Chart(NamedTuple):
    title: str
    x: ChartAxis
    y: ChartAxis
    series: list[Trace]


def charts_of(figures: Figures) -> list[Chart]:
    makers = calibration_chart, _roc_chart, _decision_chart
    return [make(figures) for make in makers] if figures._has_curves else []


def _stretched(risks: ArrayLike) -> Floats:
    """arcsin √p gives a risk of 4% room, still holds 0 and 1, and makes all bars about as long."""
    return np.asarray(np.arcsin(np.sqrt(np.clip(risks, 0, 1))) * 2 / np.pi)


def _models(figures: Figures) -> list[tuple[Role, str, Figures]]:
    """The model comes last, so that it is drawn on top."""
    if rival := figures.rival:
        return [("rival", "rival", rival), ("model", "this model", figures)]
    return [("model", "this model", figures)]


def _cutoff_lines(figures: Figures, places: Floats, ends: tuple[float, float]) -> list[Trace]:
    name = f"cut-off{'s' * (len(places) > 1)} at {cutoffs_text(figures.cutoffs)}"
    return [
        Trace("cutoff", "" if n else name, np.array([x, x]), np.array(ends))
        for n, x in enumerate(places)
    ]


def calibration_chart(figures: Figures) -> Chart:
    models, series = _models(figures), list[Trace]()
    bins = figures.calibration
    if "uncalibrated" in bins:
        series.append(_bins("before", "before calibration", bins.assign(risk=bins["uncalibrated"])))
    series += [_bins(role, name, model.calibration) for role, name, model in models]
    drawn = pd.concat(model.calibration.drop(columns="share") for *_, model in models)
    highest = max(drawn.max().max(), *figures.cutoffs, 0.01)
    places = {float(_stretched(x)): f"{100 * x:.3g}" for x in _risk_ticks(highest)}
    ends = np.array([0, max(places)])
    guides = _cutoff_lines(figures, _stretched(figures.cutoffs), (0, ends[1]))
    return Chart(
        "Calibration",
        ChartAxis("Predicted risk (%)", places),
        ChartAxis("Observed (%)", places),
        [Trace("ideal", "", ends, ends), *guides, *series],
    )


def _risk_ticks(highest: float) -> Sequence[float]:
    top = np.searchsorted(_RISK_TICKS, highest)
    if _RISK_TICKS[top] == 1:
        return _ALL_RISKS
    ticks, room = [_RISK_TICKS[top]], _stretched(_RISK_TICKS[top]) / 9
    for tick in _RISK_TICKS[:top][::-1]:
        if room <= _stretched(tick) <= _stretched(ticks[-1]) - room:
            ticks.append(tick)
    return [0, *ticks[::-1]]


def _bins(role: Role, name: str, bins: pd.DataFrame) -> Trace:
    tips = [
        f"{percent(x.share, 0)} of the rows, with a mean risk of {percent(x.risk)}: "
        f"{percent(x.observed)} had the class"
        for x in bins.itertuples()
    ]
    x, y, lower, upper = _stretched(bins[["risk", "observed", "lower", "upper"]].to_numpy().T)
    has_bars = role == "model" and not np.isnan(lower).any()
    return Trace(role, name, x, y, tips, role != "before", (lower, upper) if has_bars else None)


def _roc_chart(figures: Figures) -> Chart:
    series = [Trace("ideal", "", np.array([0.0, 1]), np.array([0.0, 1]))]
    for role, name, model in _models(figures):
        false_rates, true_rates = np.r_[model.roc.to_numpy(), [[0, 0]]].T
        series.append(Trace(role, name, false_rates, true_rates))
    points = figures.rule_points.drop_duplicates()
    tips = [
        f"{kind.capitalize()} '{figures.risk_of}': {percent(true)} of its rows, and "
        f"{percent(false)} of the others"
        for kind, false, true in points.itertuples()
    ]
    false_rates, true_rates = points.to_numpy().T
    series.append(Trace("rule", "its answers", false_rates, true_rates, tips, is_joined=False))
    ticks = {n / 5: str(20 * n) for n in range(6)}
    x, y = ChartAxis("False positive rate (%)", ticks), ChartAxis("True positive rate (%)", ticks)
    return Chart("ROC curve", x, y, series)


def _decision_chart(figures: Figures) -> Chart:
    benefit, series = figures.net_benefit, []
    rate = benefit["all"].iloc[0]
    # Past the highest risks nobody is treated, and every curve is flat.
    reach = max(1.3 * figures.calibration["risk"].max(), 1.5 * rate, *figures.cutoffs[:1], 0.01)
    x = ChartAxis("Threshold of risk (%)", _even_ticks(min(reach, 1)))
    ticks = _even_ticks(max(rate, 1e-4))
    step = sorted(ticks)[1]
    y = ChartAxis("Net benefit per 100 rows", {-step / 2: "", **ticks})
    fine = np.linspace(0, min(x.ends[1], 0.999), 200)
    series += [
        Trace("ideal", "treat none", np.array(x.ends), np.zeros(2)),
        Trace("baseline", "treat all", fine, rate - (1 - rate) * fine / (1 - fine)),
        *(x._replace(name="") for x in _cutoff_lines(figures, np.array(figures.cutoffs), y.ends)),
    ]
    for role, name, model in _models(figures):
        curve = model.net_benefit["model"]
        series.append(Trace(role, name, curve.index.to_numpy(), curve.to_numpy()))
    return Chart("Decision curve", x, y, series)


def _even_ticks(stop: float) -> dict[float, str]:
    """Return at most six steps from 0 to `stop` or just past it, written in percent."""
    unit = 10 ** np.floor(np.log10(stop / 6))
    step = unit * min(x for x in (1, 2, 5, 10) if 6 * x * unit >= stop - 1e-12)
    places = step * np.arange(np.ceil(stop / step - 1e-9) + 1)
    return {float(x): f"{100 * x:.4g}" for x in places}
