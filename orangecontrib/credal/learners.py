"""The Orange learners."""

from collections.abc import Mapping
from copy import copy
from dataclasses import replace
from typing import Any, ClassVar, Self

from Orange.classification import Learner
from Orange.data import Domain, Instance, Table

from .core.common.arrays import Progress, no_progress, part_of
from .core.counting.counts import Counts, count
from .core.structure.rules import learn_parents
from .core.tan.gap_rows import count_with_gap_rows
from .data.arcs import parents_from_names
from .data.targets import target_problem, training_rows
from .data.training import Training, encode_training
from .interface.parameters import checked
from .models import LNCCModel, NCCEDMModel, NCCModel, TANCModel, TANModel, note_ignored_marks


class _CountLearner(Learner):
    """Runs any preprocessors, then always discretises numeric features by MDL. Never imputes."""

    supports_weights = True
    __returns__: ClassVar[Any]

    def __init__(self, preprocessors: Any, **params: Any) -> None:
        super().__init__(preprocessors)
        self._param_names = tuple(params)
        for name, value in params.items():
            setattr(self, name, checked(name, value))

    @property
    def params(self) -> dict[str, Any]:
        return {name: checked(name, getattr(self, name)) for name in self._param_names}

    def incompatibility_reason(self, domain: Domain) -> str | None:
        return target_problem(domain)

    def __call__(self, data: Table | Instance, progress_callback: Progress | None = None) -> Any:
        progress, params = progress_callback or no_progress, self.params
        if isinstance(data, Instance):
            data = Table.from_list(data.domain, [data])
        if reason := self.incompatibility_reason(data.domain):
            raise ValueError(reason)
        rows = training_rows(data)
        if self.preprocessors:
            rows = training_rows(self.preprocess(rows, part_of(progress, 0, 0.1)))
        keep_empty = params.get("keep_empty_classes", False)
        training = encode_training(rows, data.domain, keep_empty, part_of(progress, 0.1, 0.5))
        if not self.__returns__._uses_marks:
            codes = note_ignored_marks(training.sample.codes, training.encoder, self.name)
            training = training._replace(sample=replace(training.sample, codes=codes))
        counts = self._count(training, part_of(progress, 0.5, 1))
        model = self.__returns__(training.encoder, counts, training.classes, params, self.name)
        model.original_data = data  # as Orange's models have; it is never saved
        progress(1)
        return model

    def fit_storage(self, data: Table) -> Any:
        return self(data)

    def _count(self, training: Training, progress: Progress) -> Counts:
        structure = self.params.get("structure")
        if structure is None:
            return count(training.sample)
        if isinstance(structure, Mapping):
            parents = parents_from_names(structure, training.encoder)
        else:
            parents = learn_parents(training.sample, structure, progress)
        return count_with_gap_rows(training.sample, parents)


class CredalLearner(_CountLearner):
    """A learner whose models answer with sets of classes."""

    @property
    def caution_parameter(self) -> str:
        """The parameter that sets how cautious the model is: "s" or "alpha"."""
        return str(self.__returns__._caution)

    def with_caution(self, value: float) -> Self:
        """Return a copy with another value of `caution_parameter`."""
        learner = copy(self)
        setattr(learner, self.caution_parameter, checked(self.caution_parameter, value))
        return learner


class NCCLearner(CredalLearner):
    """The naive credal classifier, exact under the global imprecise Dirichlet model.

    `s` is the prior's weight in rows; more is more cautious. The share `epsilon` of it is spread
    evenly, so that one zero count does not make a row undecided. Classes with no training rows
    are left out unless `keep_empty_classes`.

    >>> data = Table("iris")
    >>> NCCLearner()(data).predict_set(data).labels()[0]
    ('Iris-setosa',)
    """

    name = "NCC"
    __returns__: ClassVar[Any] = NCCModel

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
    """NCC with only the extreme priors. Its sets are NCC's, or now and then smaller."""

    name = "NCC-EDM"
    __returns__ = NCCEDMModel


class TANCLearner(CredalLearner):
    """The tree-augmented naive credal classifier.

    `structure` is "cautious", "mdl", "chow-liu", "naive", a mapping from a feature's name to
    its parent's, or a table of arcs. `prior="local"` gives the older and more cautious TANC*.
    See `NCCLearner` for the other parameters.
    """

    name = "TANC"
    __returns__ = TANCModel

    def __init__(
        self,
        preprocessors: Any = None,
        *,
        s: float = 1.0,
        epsilon: float = 0.05,
        keep_empty_classes: bool = False,
        structure: str | Mapping[str, str | None] | Table = "cautious",
        prior: str = "edm",
    ) -> None:
        super().__init__(
            preprocessors,
            s=s,
            epsilon=epsilon,
            keep_empty_classes=keep_empty_classes,
            structure=structure,
            prior=prior,
        )


class TANLearner(_CountLearner):
    """Tree-augmented naive Bayes, TANC's precise counterpart, with an even prior of weight `s`."""

    name = "TAN"
    __returns__ = TANModel

    def __init__(
        self,
        preprocessors: Any = None,
        *,
        s: float = 1.0,
        structure: str | Mapping[str, str | None] | Table = "cautious",
    ) -> None:
        super().__init__(preprocessors, s=s, structure=structure)


class LNCCLearner(CredalLearner):
    """The likelihood-based naive credal classifier (not the lazy NCC).

    It weighs all naive Bayes models at least `alpha` times as likely as the best, so a smaller
    `alpha` is more cautious. All gaps are taken as missing at random.
    """

    name = "LNCC"
    __returns__ = LNCCModel

    def __init__(self, preprocessors: Any = None, *, alpha: float = 0.75) -> None:
        super().__init__(preprocessors, alpha=alpha)
