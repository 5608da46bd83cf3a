"""What a format cannot express is refused with the reason, and no file is left."""

import numpy as np
import pytest
from Orange.classification import LogisticRegressionLearner
from Orange.data import DiscreteVariable, Domain, Table, TimeVariable
from Orange.preprocess import Continuize, Normalize
from Orange.projection import PCA

from orangecontrib.credal import (
    AdditiveLearner,
    AdditiveModel,
    DecisionLearner,
    NCCLearner,
    Utility,
    export,
)
from tests.data.editing import HEART, IRIS, formula, loaded, with_features

FEW = IRIS[::5]


def additive(data, keep=()):
    return AdditiveLearner(max_pairs=0, keep=keep)(data)


def with_columns(*features):
    X = FEW.X[:, -len(features) :]
    data = Table.from_numpy(Domain(features, FEW.domain.class_var), X, FEW.Y)
    return additive(data, keep=[feature.name for feature in features])


def subclassed():
    model = additive(FEW)
    model.__class__ = type("Mine", (AdditiveModel,), {})
    return model


def many_classes():
    y = np.arange(124) % 31
    domain = Domain(IRIS.domain[:1], DiscreteVariable("y", [f"c{c}" for c in range(31)]))
    return additive(Table.from_numpy(domain, y[:, None], y))


REFUSED = {
    "takes a fitted model": AdditiveLearner,
    "'NCC' cannot be exported": lambda: DecisionLearner(NCCLearner(), Utility())(FEW),
    "'logistic regression' cannot": lambda: LogisticRegressionLearner()(FEW),
    "not the table of points": subclassed,
    "'PC1' is computed by a projection": lambda: loaded(additive(PCA()(FEW)(FEW))),
    "by Normalize": lambda: AdditiveLearner([Normalize()])(FEW),
    "by Continuize": lambda: additive(Continuize()(HEART[::5])),
    "by Formula": lambda: additive(with_features(FEW, [formula(FEW, "a", "2 * petal_width")])),
    "'day' is a date": lambda: with_columns(TimeVariable("day", have_date=True)),
    "only their case differs": lambda: with_columns(
        *(IRIS.domain[0].copy(name=name) for name in "aA")
    ),
    "has 31 classes": many_classes,
}


@pytest.mark.parametrize("reason", REFUSED)
def test_models(tmp_path, reason):
    model = REFUSED[reason]()
    with pytest.raises(ValueError, match=reason):
        export(model, tmp_path / "a.sql")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "options", "reason"),
    [
        ("a.pdf", {}, "End it in .html"),
        ("a.sql", {"table": " "}, "needs the name of the table"),
        ("a.xlsx", {"rows": 0, "overwrite": True}, "formulas for 1 to"),
        ("a.xlsx", {"rows": 10**6, "overwrite": True}, "export it as .sql"),
    ],
)
def test_arguments(tmp_path, name, options, reason):
    (tmp_path / name).write_text("old")
    with pytest.raises(ValueError, match=reason):
        export(additive(FEW), tmp_path / name, **options)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
