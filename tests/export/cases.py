"""Models to export, and rows that try every corner of them."""

from functools import cache
from unittest.mock import patch

import numpy as np
from Orange.data import (
    ContinuousVariable,
    DiscreteVariable,
    Domain,
    StringVariable,
    Table,
    TimeVariable,
)

from orangecontrib.credal import (
    AdditiveLearner,
    Costs,
    Coverage,
    Cutoffs,
    DecisionLearner,
    ErrorLimit,
    MissLimit,
    ReviewLimit,
    Utility,
    mark_non_mar,
    remove_values,
)
from orangecontrib.credal.additive import slips
from orangecontrib.credal.data import notices

from .new_rule import Plausible

#: Files that hold nothing but the arithmetic know only these.
OLDER_RULES = ["alone", "utility", "error", "coverage", "miss", "one miss", "costs", "costs only"]
RULES = [*OLDER_RULES, "review", "ordered"]
#: Cut-offs need two classes. Those for a rare class both lie far below even odds.
TWO_CLASS_RULES = [*RULES, "cut-offs", "low cut-offs"]
ODD_NAMES = ['it\'s "a"', "b; -- c", "<b>d</b> *?", "=e\n色"]
ODD_VALUES = ["it's", '"q"', "1-2", "<i>*</i>"]
ODD_CLASSES = ["internal:audit", "-ve", 'o\'k or "not"']
#: Each names a feature that the model uses, and some that it does not.
DEMANDS = {
    "heart": {
        "required": ["gender", "fasting blood sugar > 120", "rest SBP"],
        "ranges": {"ST by exercise": (0.1, 6.5), "cholesterol": (100, None)},
    }
}


def _rule(kind, classes):
    costs = {classes[1]: {classes[0]: 3}}
    return {
        "utility": Utility(0.75),
        "error": ErrorLimit(0.12),
        "coverage": Coverage(0.9, per_class=True),
        "miss": MissLimit({classes[0]: 0.3}, others=0.2, confidence=0.8),
        "one miss": MissLimit({classes[0]: 1}, others=0.4),
        "costs": Costs(costs, undecided=0.35),
        "costs only": Costs(costs),
        "review": ReviewLimit(0.4),
        "ordered": Utility(0.75),
        "cut-offs": Cutoffs(classes[0], below=0.45, above=0.8),
        "low cut-offs": Cutoffs(classes[1], below=0.08, above=0.2),
        "new": Plausible(0.15),
    }[kind]


def _odd():
    """Three classes and a fourth with no rows, quotes, a jump, a code and two pairs."""
    rng = np.random.default_rng(0)
    a, b, e = rng.normal(size=(3, 900)).round(1)
    d = rng.integers(4, size=900)
    e[rng.random(900) < 0.1] = -9
    scores = [2 * a * b, 4 * (e > 0.45) + 3 * (e == -9) - 2, np.where(d % 2, 2, -2) * a]
    y = (np.transpose(scores) + rng.gumbel(size=(900, 3))).argmax(axis=1)
    features = [ContinuousVariable(name) for name in ODD_NAMES]
    features[2] = DiscreteVariable(ODD_NAMES[2], ODD_VALUES)
    X = np.column_stack([a, b, d, e])
    X[rng.random(X.shape) < [0.13, 0.04, 0.13, 0.13]] = np.nan
    domain = Domain(features, DiscreteVariable("<u>y</u>", [*ODD_CLASSES, "none"]))
    return Table.from_numpy(domain, X, y)


def _heart():
    """Blanks are common in four features, of which one is marked and one will be trusted."""
    data, often = Table("heart_disease"), ["thal", "max HR", "chest pain", "ST by exercise"]
    data = remove_values(data, often, 0.15, selective=False)
    return mark_non_mar(data, ["max HR"], training=False)


def _towns():
    """Two towns are common, and share their feature with twenty rare ones."""
    data, rng = Table("iris"), np.random.default_rng(0)
    town = DiscreteVariable("town", ["Bath", "7", *(f"town {n}" for n in range(20))])
    codes = np.where(data.Y == 1, np.arange(150) % 22, rng.integers(2, size=150))
    domain = Domain([data.domain[0], town], data.domain.class_var)
    return Table.from_numpy(domain, np.column_stack([data.X[:, 0], codes]), data.Y)


def placeholders():
    """Four ways to write that the town is missing, and a new town."""
    domain = Domain([Table("iris").domain[0]], metas=[StringVariable("town")])
    towns = np.array([["N/A"], [" NULL"], ["-"], ["Pending"], ["Hull"]], dtype=object)
    return Table.from_numpy(domain, np.full((5, 1), 5.0), metas=towns)


@cache
def training(name):
    """Return a table and its learner."""
    if name == "towns":
        return _towns(), AdditiveLearner(group=False)
    if name == "odd":
        wishes = {"special": {ODD_NAMES[3]: [-9], ODD_NAMES[0]: [0.5]}}
        return _odd(), AdditiveLearner(alpha=0.5, trusted_gaps=ODD_NAMES[3:], **wishes)
    if name == "heart":
        wishes = {"max_features": 8, "keep": ["max HR"], "special": {"ST by exercise": [0]}}
        return _heart(), AdditiveLearner(alpha=0.5, trusted_gaps=["chest pain"], **wishes)
    data = Table(name)
    return remove_values(data, data.domain.attributes[:3], 0.1, selective=False), AdditiveLearner()


@cache
def _under_a_rule(name, is_ordered=False):
    """The order is not the declared one, and puts a class with no rows between others."""
    data, learner = training(name)
    first, *others = data.domain.class_var.values
    order = [others[0], *others[2:], first, *others[1:2]] if is_ordered else None
    return DecisionLearner(learner, Utility(), order=order, **DEMANDS.get(name, {}))(data)


@cache
def model_of(name, kind):
    with notices.collect():
        model = _under_a_rule(name, True) if kind == "ordered" else _under_a_rule(name)
        if kind == "alone":
            return model.base
        return model.with_rule(_rule(kind, model.domain.class_var.values))


def trying_rows(model, data, n_plain=30, n_changed=130):
    """Return the table's own rows, and rows with gaps, unseen values and numbers on every edge.

    Some of those are texts such as >20. The last row is blank.
    """
    rng, n_rows = np.random.default_rng(1), n_plain + n_changed
    X = data.X[rng.integers(len(data), size=n_rows)]
    features, texts, edges, few = {}, {}, _edges(model, data), 1 / max(X.shape[1], 4)
    for j, feature in enumerate(data.domain.attributes):
        draws, kinds = rng.random((2, n_rows)) + (np.arange(n_rows) < n_plain)
        if feature.is_discrete:
            inner, outer = np.arange(len(feature.values)), [len(feature.values)]
        else:
            inner, outer = edges[feature.name]
        x = np.where(draws < 0.5, rng.choice(inner, n_rows), X[:, j])
        x = np.where(draws < 0.2 * few, rng.choice(outer, n_rows), x)
        x[(kinds < 0.8 * few) | (np.arange(n_rows) == n_rows - 1)] = np.nan
        if feature.is_discrete:
            features[DiscreteVariable(feature.name, [*feature.values, "never seen"])] = x
        elif feature.is_time:
            features[TimeVariable(feature.name)] = x
        else:
            signs = np.where(kinds < 2 * few, rng.choice([">", "<", ">=", "≤ "], n_rows), "")
            cells = zip(signs, x.tolist(), strict=True)
            texts[StringVariable(feature.name)] = [
                "" if np.isnan(n) else f"{s}{n}" for s, n in cells
            ]
    X = np.reshape([*features.values()], (-1, n_rows)).T
    metas = np.array([*texts.values()], dtype=object).reshape(-1, n_rows).T
    return Table.from_numpy(Domain([*features], metas=[*texts]), X, metas=metas)


def _edges(model, data):
    """Return, by name, a number's knots and codes, and the ends of what is familiar."""
    base, edges = getattr(model, "base", model), {}
    saved, profile = base.__getstate__(), model.training_profile
    for feature in data.domain.attributes:
        column = data.get_column(feature)
        low, high = np.nanmin(column), np.nanmax(column)
        edges[feature.name] = [low, high], [3 * low - 2 * high, 3 * high - 2 * low]
    for axis in (axis for line in saved["lines"] for axis in line["axes"]):
        name = base.domain.attributes[saved["columns"][axis["feature"]]].name
        edges.get(name, [[]])[0].extend([*axis["knots"], *axis["special"]])
    for j, feature in enumerate(profile.domain.attributes if profile else ()):
        ends = profile.least[j], profile.most[j]
        edges.get(feature.name, [[], []])[1].extend(filter(np.isfinite, ends))
    return edges


@cache
def rows_of(name):
    return trying_rows(model_of(name, "utility"), training(name)[0])


#: A database may take several of these for one, or read one as an escape, a pattern or a comment.
ALIKE_VALUES = [
    "evry",
    "Evry",
    "évry",
    "evry ",
    "a\\",
    "a\\n",
    "a\n",
    "😀",
    "😁",
    "5%",
    "_",
    "# /*",
]


@cache
def awkward():
    """Return a model in which each of `ALIKE_VALUES` has its own points, and rows that try it."""
    rng, names = np.random.default_rng(0), ["town\\", "a`b || 'c'", "text_1"]
    codes, (x, z) = np.arange(720) % len(ALIKE_VALUES), rng.normal(size=(2, 720)).round(1)
    features = [DiscreteVariable(names[0], ALIKE_VALUES), *map(ContinuousVariable, names[1:])]
    target = DiscreteVariable("y", ['C:\\new "é"\t\\', "it's 😀"])
    y = 0.5 * (codes - codes.mean()) + x + z + rng.logistic(size=720) > 0
    data = Table.from_numpy(Domain(features, target), np.column_stack([codes, x, z]), y)
    # A new fit would merge the spellings of evry, which a saved model may still tell apart.
    with notices.collect(), patch.object(slips, "alike_values", return_value={}):
        model = DecisionLearner(AdditiveLearner(max_pairs=0), Utility(), group=False)(data)
    return model, trying_rows(model, data, 40, 40)


@cache
def many_values(n_values):
    """Return a model of one category with points for each of its values, and rows that try it."""
    values, codes = [f"Shop {n}" for n in range(n_values)], np.arange(10 * n_values) % n_values
    rng, domain = (
        np.random.default_rng(0),
        Domain([DiscreteVariable("shop", values)], DiscreteVariable("y", ["no", "yes"])),
    )
    y = rng.normal(scale=3, size=n_values)[codes] + rng.logistic(size=len(codes)) > 0
    with notices.collect():
        model = AdditiveLearner(group=False, keep=["shop"])(
            Table.from_numpy(domain, codes[:, None], y)
        )
    spelled = DiscreteVariable("shop", [*values, *map(str.upper, values), "no shop"])
    return model, Table.from_numpy(Domain([spelled]), np.arange(2 * n_values + 1)[:, None])
