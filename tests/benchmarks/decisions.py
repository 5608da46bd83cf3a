"""What a rule costs in time, over its base."""

from functools import partial

import numpy as np
from Orange.classification import RandomForestLearner
from Orange.data import ContinuousVariable

from orangecontrib.credal import (
    Costs,
    DecisionLearner,
    ErrorLimit,
    NCCLearner,
    Utility,
    evaluate,
    predict_set,
)
from orangecontrib.credal.data.grouping import grouping_of
from tests.markdown import markdown_table
from tests.measuring import best_times
from tests.studies.decisions import BASES
from tests.synthetic import synthetic, with_noise


def decisions(_folder):
    data, rows = with_noise(synthetic(20_000, link=0.3)), []
    rules = {"Utility": Utility(), "ErrorLimit": ErrorLimit(0.4), "Costs": Costs(undecided=0.4)}
    for label, make in (BASES | {"Forest": partial(RandomForestLearner, random_state=0)}).items():
        base = make()
        model = DecisionLearner(base)(data)
        models = {name: model.with_rule(rule) for name, rule in rules.items()}
        fits = best_times(
            {
                "base": partial(base, data),
                "rule": partial(DecisionLearner(base, rules["ErrorLimit"]), data),
            },
            2,
        )
        jobs = {name: partial(own.predict_set, data) for name, own in models.items()}
        of_base = model.base
        times = best_times(
            jobs | {"base": lambda m=of_base: (predict_set(m, data), m(data, m.Probs))}
        )
        ratios = [fits["rule"] / fits["base"] / 6, *(times[name] / times["base"] for name in rules)]
        rows.append([label, *(f"{ratio:.2f}" for ratio in ratios)])
    header = ["Base, 20,000 × 20 numeric", "Fit / 6 fits", *(f"Predict, {name}" for name in rules)]
    return markdown_table(header, rows)


def groups(_folder):
    """What keeping rows together costs: in folds, and in the search for copies."""
    data, rng = with_noise(synthetic(100_000)), np.random.default_rng(0)
    data = data.add_column(
        ContinuousVariable("who"), rng.integers(20_000, size=100_000), to_metas=True
    )
    coded = synthetic(100_000).add_column(data.domain["who"], data.get_column("who"), to_metas=True)
    jobs = {
        "A rule on NCC, 100,000 × 20 numeric": lambda g: DecisionLearner(NCCLearner(), group=g)(
            data
        ),
        "`evaluate` of NCC, the same rows": lambda g: evaluate(data, [NCCLearner()], group=g),
        "`evaluate` of NCC, 100,000 × 20 categorical": lambda g: evaluate(
            coded, [NCCLearner()], group=g
        ),
    }
    rows = []
    for label, job in jobs.items():
        times = best_times({g: partial(job, g) for g in (None, "who")}, 3)
        rows.append([label, f"{times['who']:.1f}", f"{times['who'] / times[None]:.2f}"])
    million = with_noise(synthetic(1_000_000))
    for label, table in (("none", million), ("half of them", million[np.arange(10**6) // 2])):
        jobs = {
            "search": partial(grouping_of, table, None, None),
            "fit": partial(NCCLearner(), table),
        }
        times = best_times(jobs, 2)
        ratio = f"{times['search'] / times['fit']:.2f}"
        rows.append([f"Finding copies in 1,000,000 × 20: {label}", f"{times['search']:.1f}", ratio])
    return markdown_table(["Groups and copies", "Seconds", "Over the baseline"], rows)
