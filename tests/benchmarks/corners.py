"""Jobs that grow fastest: many classes under costs, and wide tables."""

from functools import partial

from orangecontrib.credal import (
    AdditiveLearner,
    Costs,
    DecisionLearner,
    NCCLearner,
    TANCLearner,
    single_changes,
)
from tests.markdown import markdown_table
from tests.measuring import best_times, seconds
from tests.synthetic import synthetic, with_noise, word_counts

from .scorecard import pooled_counts


def many_costs(_folder):
    data, rule, rows = synthetic(1000, n_classes=50), Costs(undecided=0.5), []
    for base in (NCCLearner(), pooled_counts(), AdditiveLearner()):
        fit = partial(DecisionLearner(base), data)
        times = best_times({"fit": fit, "rule": lambda fit=fit: fit().with_rule(rule)}, 2)
        own = times["rule"] - times["fit"]
        rows.append([base.name, f"{own:.2f}", f"{own / times['fit']:.1f}"])
    header = ["`with_rule(Costs)`, 1,000 rows, 50 classes", "Seconds", "Over the rule's fit"]
    return markdown_table(header, rows)


def wide_changes(_folder):
    rows = []
    for learner in (NCCLearner(), pooled_counts(), AdditiveLearner()):
        tables = {n: with_noise(synthetic(500, n)) for n in (200, 2000)}
        jobs = {n: partial(single_changes, learner(data), data[0]) for n, data in tables.items()}
        times = best_times(jobs, 2)
        rows.append([learner.name, f"{times[2000]:.1f}", f"{times[2000] / times[200]:.1f}"])
    return markdown_table(["`single_changes`, 2,000 numbers", "Seconds", "Over 200"], rows)


def wide_arcs(_folder):
    times = {n: seconds(partial(TANCLearner(), word_counts(10_000, n))) for n in (500, 1000, 2000)}
    rows = [[f"{n:,} features", f"{t:.1f}", f"{t / times[500]:.1f}"] for n, t in times.items()]
    return markdown_table(
        ["The default TANC's fit, 10,000 sparse rows", "Seconds", "Over 500"], rows
    )
