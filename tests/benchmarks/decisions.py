"""What a rule costs in time, over its base."""

from functools import partial

from Orange.classification import RandomForestLearner

from orangecontrib.credal import Costs, DecisionLearner, ErrorLimit, Utility, predict_set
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
