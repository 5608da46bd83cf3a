"""Time per row of `explain_all`, against `explain` in the same run."""

from Orange.data import Table

from orangecontrib.credal import LNCCLearner, NCCLearner, ScorecardLearner, TANCLearner

from .datasets import load
from .report import markdown_table

#: `explain` is timed on every so many rows.
_STRIDE = 8


def _line(learner, data):
    from .speed import best_times  # that module lists this one among its parts

    model, test = learner(data[::2]), data[1::2]
    some = range(0, len(test), _STRIDE)
    jobs = {
        "one": lambda: [model.explain(test[row]) for row in some],
        "all": lambda: model.explain_all(test),
    }
    times = best_times(jobs, repeats=3)
    one, batch = 1000 * times["one"] / len(some), 1000 * times["all"] / len(test)
    return [f"{learner.name} on {data.name}", f"{one:.1f}", f"{batch:.2f}", f"{one / batch:.0f}"]


def reasons(folder):
    """Trains on the even rows, and explains the odd ones."""
    tables = [Table("heart_disease")]
    if (path := folder / "soybean.arff").is_file():
        tables.append(load(path))
        tables[-1].name = "soybean"
    learners = NCCLearner(), TANCLearner(), LNCCLearner(), ScorecardLearner()
    header = ["Reasons", "`explain` (ms a row)", "`explain_all` (ms a row)", "Times faster"]
    return markdown_table(header, [_line(x, data) for data in tables for x in learners])
