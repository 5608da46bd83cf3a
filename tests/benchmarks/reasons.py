"""Time per row of `explain_all`, against `explain` in the same run."""

from Orange.data import Table

from orangecontrib.credal import LNCCLearner, NCCLearner, TANCLearner
from tests.markdown import markdown_table
from tests.measuring import best_times
from tests.shared import load

from .scorecard import pooled_counts

#: `explain` is timed on every so many rows.
_STRIDE = 9


def _line(learner, data, test):
    model, some = learner(data[::2]), range(0, len(test), _STRIDE)
    jobs = {
        "one": lambda: [model.explain(test[row]) for row in some],
        "all": lambda: model.explain_all(test),
    }
    times = best_times(jobs, repeats=3)
    one, batch = 1000 * times["one"] / len(some), 1000 * times["all"] / len(test)
    name = f"{learner.name} on {data.name}"
    return [name, len(test), f"{one:.1f}", f"{batch:.2f}", f"{one / batch:.0f}"]


def reasons(folder):
    """Trains on the even rows, and explains all rows."""
    heart = Table("heart_disease")
    learners = NCCLearner(), TANCLearner(), LNCCLearner(), pooled_counts()
    lines = [_line(learner, heart, heart) for learner in learners]
    if (path := folder / "soybean.arff").is_file():
        soybean = load(path)
        soybean.name = "soybean"
        lines += [_line(learner, soybean, soybean) for learner in learners]
        # Much of TANC's time is per batch, so fewer rows gain less.
        lines.append(_line(TANCLearner(), soybean, soybean[1::2]))
    header = ["Reasons", "Rows", "`explain` (ms a row)", "`explain_all` (ms a row)", "Times faster"]
    return markdown_table(header, lines)
