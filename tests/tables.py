"""Small tables for tests and screenshots."""

import numpy as np
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table, TimeVariable
from Orange.data.io import FileFormat
from scipy import sparse

from tests.synthetic import synthetic

MARKUP = "<b>x</b> & y"


def table(columns, rows, weights=None, target="y"):
    """Build a table from {name: values, or None if numeric} and rows of names; None is a gap."""
    variables = [
        ContinuousVariable(name) if values is None else DiscreteVariable(name, values)
        for name, values in columns.items()
    ]
    cells = np.full((len(rows), len(variables)), np.nan)
    for r, row in enumerate(rows):
        for j, (variable, value) in enumerate(zip(variables, row, strict=True)):
            if value is not None:
                cells[r, j] = variable.values.index(value) if variable.is_discrete else value
    is_target = np.array([name == target for name in columns], dtype=bool)
    domain = Domain(
        [v for v in variables if v.name != target], [v for v in variables if v.name == target]
    )
    weights = None if weights is None else np.array(weights, dtype=float)
    return Table.from_numpy(domain, cells[:, ~is_target], cells[:, is_target], W=weights)


def changed(data, **parts):
    """A copy with X, Y or W replaced, past the checks of Table.from_numpy."""
    data = data.copy()
    with data.unlocked_reference():
        for name, values in parts.items():
            setattr(data, name, values)
    return data


def save(data, path):
    """Save as Save Data does, with type annotations."""
    FileFormat.writers[path.suffix].write(str(path), data, with_annotations=True)
    return str(path)


def renamed(data, features, classes, values=None):
    attributes = [
        DiscreteVariable(name, values or v.values)
        for name, v in zip(features, data.domain.attributes, strict=True)
    ]
    return Table.from_numpy(
        Domain(attributes, DiscreteVariable("<i>診断</i>", classes)), data.X, data.Y
    )


def odd_names():
    """Markup, a comma and other scripts, in columns, values and classes."""
    data = synthetic(90, 3, 2, 3, gaps=0.1, link=0.5)
    data = renamed(data, [MARKUP, "возраст", "色"], ["a, b", "<u>c</u>", "ναι"], ["<s>v</s>", "w"])
    data.name = "<b>table</b>"
    return data


def crowded():
    """Many classes, many features and long names."""
    data = synthetic(400, 69, 3, 24, gaps=0.03, link=0.25, evenness=0.8)
    features = [MARKUP, *(f"a rather long name for measurement number {j}" for j in range(1, 69))]
    classes = ["a, b", *(f"diagnosis with a long and learned name {c}" for c in range(1, 24))]
    return renamed(data, features, classes)


def awkward_training_tables():
    """Tables that every learner must fit, by name."""
    base, iris = synthetic(40, 3, 2, 2), Table("iris")[::3]
    X, y = base.X, base.Y
    ids = DiscreteVariable("id", [str(i) for i in range(3000)])
    many = synthetic(3000, 2, 2, 2)

    def with_column(variable, column, data=base):
        domain = Domain([*data.domain.attributes, variable], data.domain.class_var)
        return Table.from_numpy(domain, np.column_stack([data.X, column]), data.Y)

    return {
        "one row": base[:1],
        "one class": base[y == 0],
        "no features": base.transform(Domain([], base.domain.class_var)),
        "constant column": with_column(ContinuousVariable("c"), np.ones(40)),
        "empty numeric column": with_column(ContinuousVariable("c"), np.full(40, np.nan)),
        "empty category": with_column(DiscreteVariable("c", ["p", "q"]), np.full(40, np.nan)),
        "category with no values": with_column(DiscreteVariable("c"), np.full(40, np.nan)),
        "three distinct numbers": with_column(ContinuousVariable("c"), y + X[:, 0] * y),
        "infinities": changed(
            iris, X=np.where(iris.X > 6.5, np.inf, np.where(iris.X < 0.3, -np.inf, iris.X))
        ),
        "time": with_column(TimeVariable("t", have_date=True), 1.6e9 + 1e7 * y + 9e4 * X[:, 0]),
        "sparse": changed(iris, X=sparse.csr_matrix(np.where(iris.X < 2, 0, iris.X))),
        "rows without a class": changed(base, Y=np.where(np.arange(40) % 5, y, np.nan)),
        "1,100 features": synthetic(30, 1100, 2, 2),
        "identifier": with_column(ids, np.arange(3000), many),
    }
