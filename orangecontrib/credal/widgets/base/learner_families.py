"""The settings that several learner widgets have in common."""

from typing import Any

from Orange.data import Table
from Orange.widgets.settings import Setting
from Orange.widgets.widget import Input

from ...data.notices import counted
from .learner import OWCountLearner, Parameter

S_RANGE = (0.001, 1000, 0.5)
PRIOR = (
    Parameter(
        "s",
        "Caution (s)",
        "About how many contrary cases an answer must withstand. "
        "Raise it for fewer, safer decisions. 1 or 2 is usual.",
        S_RANGE,
    ),
    Parameter(
        "epsilon",
        "Smoothing (ε)",
        "The share of the caution that is spread evenly instead. At 0, one value never seen in a "
        "class stops that class from winning. At 1, almost every row is decided.",
        (0, 1, 0.01),
    ),
)
KEEP_EMPTY = Parameter(
    "keep_empty_classes",
    "Keep classes with no training rows",
    "Nothing speaks against such a class, so keeping it leaves many rows undecided.",
)
STRUCTURE = Parameter(
    "structure",
    "Arcs",
    "Which features may depend on each other. Each arc thins the counts, so the default keeps "
    "only those that improve the answers on the training data.",
    {
        "cautious": "Only those that help",
        "mdl": "Full tree, simple arcs first (MDL)",
        "chow-liu": "Full tree, strong arcs first (Chow–Liu)",
        "naive": "None",
    },
)


class OWNaiveLearner(OWCountLearner, openclass=True):  # type: ignore[call-arg]
    PARAMETERS = (*PRIOR, KEEP_EMPTY)

    s = Setting(1.0)
    epsilon = Setting(0.05)
    keep_empty_classes = Setting(False)


class OWTreeLearner(OWCountLearner, openclass=True):  # type: ignore[call-arg]
    s = Setting(1.0)
    structure = Setting("cautious")

    class Inputs(OWCountLearner.Inputs):
        arcs = Input("Arcs", Table, explicit=True)

    def __init__(self) -> None:
        self.arcs: Table | None = None
        super().__init__()

    @Inputs.arcs
    def set_arcs(self, arcs: Table | None) -> None:
        self.arcs, self.learner, self.model = arcs, None, None
        self.controls.structure.setEnabled(arcs is None)

    def learner_arguments(self) -> dict[str, Any]:
        given = {} if self.arcs is None else {"structure": self.arcs}
        return super().learner_arguments() | given

    def get_learner_parameters(self) -> list[tuple[str, object]]:
        given = {} if self.arcs is None else {STRUCTURE.label: "From the input"}
        return list((dict(super().get_learner_parameters()) | given).items())

    def describe_model(self) -> list[str]:
        return [*super().describe_model(), f"Has {counted(len(self.model.structure), 'arc')}."]
