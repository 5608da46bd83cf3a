"""The papers' learners."""

from collections.abc import Iterable, Mapping
from typing import Any, ClassVar

from Orange.data import Domain, Table

from ..core.common.progress import Progress
from ..data.arcs import Pair, constraints_of
from ..data.encoding import Encoder
from .family import CredalLearner, FamilyLearner
from .models import LNCCModel, NCCEDMModel, NCCModel, TANCModel, TANModel, TreeAugmentedModel


class NCCLearner(CredalLearner):
    """The naive credal classifier, exact under the global imprecise Dirichlet model.

    `s` is the prior's weight in rows; more is more cautious. The share `epsilon` of it is spread
    evenly, so that one zero count does not make a row undecided. Classes with no training rows
    are left out unless `keep_empty_classes`.

    `preprocessors` are fitted on the training rows, and run first.

    >>> data = Table("iris")
    >>> NCCLearner()(data).predict_set(data).labels()[0]
    ('Iris-setosa',)
    """

    name = "NCC"
    __returns__: ClassVar[Any] = NCCModel
    PARAMETERS = NCCModel.PARAMETERS

    def __init__(
        self,
        preprocessors: Any = None,
        *,
        s: float = 1.0,
        epsilon: float = 0.05,
        keep_empty_classes: bool = False,
    ) -> None:
        super().__init__(preprocessors, s=s, epsilon=epsilon, keep_empty_classes=keep_empty_classes)


class NCCEDMLearner(NCCLearner):
    """NCC with only the extreme priors. Its sets are NCC's, or now and then smaller.

    `preprocessors`, `s`, `epsilon` and `keep_empty_classes` are as in `NCCLearner`.
    """

    name = "NCC-EDM"
    __returns__ = NCCEDMModel


class _TreeLearner(FamilyLearner):
    def __init__(self, preprocessors: Any = None, **params: Any) -> None:
        super().__init__(preprocessors, **params)
        constraints_of(self.params)

    def fit_rows(self, rows: Table, original: Domain, progress: Progress) -> Any:
        model: Any = super().fit_rows(rows, original, progress)
        model.preprocessors = tuple(self.preprocessors)
        return model

    def _coded(self, params: dict[str, Any], encoder: Encoder) -> dict[str, Any]:
        constraints = constraints_of(params)
        if isinstance(params["structure"], str):
            return {**params, "constraints": constraints.coded(encoder)}
        return {**params, "structure": constraints.imposed_on(params["structure"], encoder)}


class TANCLearner(_TreeLearner, CredalLearner):
    """The tree-augmented naive credal classifier.

    `structure` is "cautious", "mdl", "chow-liu", "naive", a mapping from a feature's name to
    its parent's, or a table of arcs. `prior` is "edm", or "local" for the older and more cautious
    TANC*. `preprocessors`, `s`, `epsilon` and `keep_empty_classes` are as in `NCCLearner`.

    Whatever the structure, it gets the `required` arcs, which map a child to its parent, and no arc
    between a `forbidden` pair. The rest is learned around them. The arc between a `removed` pair
    is taken out after learning, so no other takes its place.

    >>> learner = TANCLearner(structure="mdl", required={"petal width": "sepal width"})
    >>> structure = learner(Table("iris")).structure
    >>> structure["petal width"], len(structure)
    ('sepal width', 3)
    """

    name = "TANC"
    __returns__ = TANCModel
    PARAMETERS = TANCModel.PARAMETERS

    def __init__(
        self,
        preprocessors: Any = None,
        *,
        s: float = 1.0,
        epsilon: float = 0.05,
        keep_empty_classes: bool = False,
        structure: str | Mapping[str, str | None] | Table = "cautious",
        prior: str = "edm",
        required: Mapping[str, str] | Table | None = None,
        forbidden: Iterable[Pair] | Table | None = None,
        removed: Iterable[Pair] | Table | None = None,
    ) -> None:
        super().__init__(
            preprocessors,
            s=s,
            epsilon=epsilon,
            keep_empty_classes=keep_empty_classes,
            structure=structure,
            prior=prior,
            required=required,
            forbidden=forbidden,
            removed=removed,
        )


class TANLearner(_TreeLearner):
    """Tree-augmented naive Bayes, TANC's precise counterpart, with an even prior of weight `s`.

    `preprocessors`, `structure`, `required`, `forbidden` and `removed` are as in `TANCLearner`.
    """

    name = "TAN"
    __returns__ = TANModel
    PARAMETERS = TANModel.PARAMETERS

    def __init__(
        self,
        preprocessors: Any = None,
        *,
        s: float = 1.0,
        structure: str | Mapping[str, str | None] | Table = "cautious",
        required: Mapping[str, str] | Table | None = None,
        forbidden: Iterable[Pair] | Table | None = None,
        removed: Iterable[Pair] | Table | None = None,
    ) -> None:
        super().__init__(
            preprocessors,
            s=s,
            structure=structure,
            required=required,
            forbidden=forbidden,
            removed=removed,
        )


def learner_like(model: TreeAugmentedModel, **changes: Any) -> TANCLearner | TANLearner:
    """Return a learner with a model's name, parameters and, if they are known, preprocessors."""
    kind = TANCLearner if isinstance(model, TANCModel) else TANLearner
    learner = kind(model.preprocessors or None, **model.params | changes)
    learner.name = model.name
    return learner


class LNCCLearner(CredalLearner):
    """The likelihood-based naive credal classifier (not the lazy NCC).

    It weighs all naive Bayes models at least `alpha` times as likely as the best, so a smaller
    `alpha` is more cautious. With nonMAR gaps, a class is ruled out only if one class beats it
    however they are filled. A row whose set may hold an extra class is flagged `approximate`.

    The sets use no prior, while `model(data)` is naive Bayes with an even one. Where counts are
    zero the two can differ, so a set may leave out the best guess.

    `preprocessors` are fitted on the training rows, and run first.
    """

    name = "LNCC"
    __returns__ = LNCCModel
    PARAMETERS = LNCCModel.PARAMETERS
    caution_parameter = LNCCModel.caution_parameter

    def __init__(self, preprocessors: Any = None, *, alpha: float = 0.75) -> None:
        super().__init__(preprocessors, alpha=alpha)
