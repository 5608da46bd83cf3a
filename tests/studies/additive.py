"""The figures of doc/additive.md: how often the interval holds, and what is found in noise."""

import warnings

import numpy as np

from orangecontrib.credal import AdditiveLearner, DecisionLearner, Utility
from tests.additive.tables import (
    additive_truth,
    coverage,
    coverage_by_patient,
    drawn,
    n_breaks,
    numbers,
)
from tests.markdown import markdown_table


def interval():
    rows = [
        [
            f"{n_classes} classes, {n_features} features, correlation {link}",
            *(
                f"{coverage(AdditiveLearner(), n, n_classes, n_tables, link, n_features):.1%}"
                for n in (100, 500, 3000)
            ),
        ]
        for n_classes, n_features, n_tables in ((2, 6, 30), (5, 6, 30), (2, 150, 5))
        for link in (0, 0.6)
    ]
    return markdown_table(["The 95% interval holds", "100 rows", "500", "3,000"], rows)


def under_a_rule():
    learner = DecisionLearner(AdditiveLearner(), Utility())
    rows = [
        [f"{k} classes", *(f"{coverage(learner, n, k, 30):.1%}" for n in (100, 500, 3000))]
        for k in (2, 5)
    ]
    return markdown_table(["Under a rule", "100 rows", "500", "3,000"], rows)


def with_groups():
    alone = AdditiveLearner(group="patient")
    rows = [
        [
            f"{name}, likeness {likeness}",
            *(f"{coverage_by_patient(learner, n, likeness, 30):.1%}" for n in (30, 100, 400)),
        ]
        for name, learner, likeness in (
            ("Alone", alone, 0),
            ("Alone", alone, 0.6),
            ("Alone", alone, 1),
            ("Under a rule", DecisionLearner(alone, Utility()), 1),
        )
    ]
    return markdown_table(["With eight visits each", "30 patients", "100", "400"], rows)


def false_finds():
    rng, learner, rows = np.random.default_rng(100), AdditiveLearner(), []
    for name, make in {
        "Noise, 300 × 10": lambda: drawn(rng.normal(size=(300, 10)), 0.5, rng),
        "Additive, 1,000 × 6": lambda: additive_truth(rng, 1000, 2, 0.3)[0],
    }.items():
        models = [learner(make()) for _ in range(100)]
        new = numbers(rng.normal(size=(1000, len(models[0].domain.attributes))))
        decided = np.array([model.predict_set(new).determinate.mean() for model in models])
        finds = [sum(bool(f(model)) for model in models) for f in (lambda m: m.pairs, n_breaks)]
        rows.append([name, *map(str, finds), str((decided > 1 / 3).sum()), f"{decided.mean():.1%}"])
    header = ["Of 100 tables", "A pair", "A jump or special value", "Decide a third", "Decided"]
    return markdown_table(header, rows)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print(interval(), under_a_rule(), with_groups(), false_finds(), sep="\n")
