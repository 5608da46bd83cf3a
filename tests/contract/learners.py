from functools import partial

import pytest
from Orange.classification import NaiveBayesLearner

from orangecontrib.credal import (
    AbstainingLearner,
    AdditiveLearner,
    Costs,
    DecisionLearner,
    LNCCLearner,
    NCCEDMLearner,
    NCCLearner,
    ScorecardLearner,
    TANCLearner,
    TANLearner,
    Utility,
    predict_set,
)
from tests.tables import table

from .outside import NearBestLearner

#: Their state is one table of counts, over MDL cuts.
COUNTING = {
    "NCC": NCCLearner,
    "NCC-EDM": NCCEDMLearner,
    "TANC": TANCLearner,
    "TANC with a tree": partial(TANCLearner, structure="chow-liu"),
    "TANC*": partial(TANCLearner, structure="mdl", prior="local"),
    "TAN": partial(TANLearner, structure="mdl"),
    "LNCC": LNCCLearner,
}
#: The package's families. They take preprocessors, and make intervals of numbers.
LEARNERS = {
    **COUNTING,
    "Scorecard": ScorecardLearner,
}
#: Every learner that the whole contract binds.
EVERY = {
    **LEARNERS,
    "Additive": AdditiveLearner,
    "abstaining": partial(AbstainingLearner, TANLearner(structure="mdl")),
    "from outside": NearBestLearner,
}
#: These need more of a training table than our families do, and must still read tables alike.
WRAPPERS = {
    "abstaining naive Bayes": partial(AbstainingLearner, NaiveBayesLearner()),
    "a rule over NCC": partial(DecisionLearner, NCCLearner(), Costs(undecided=0.45)),
    "a rule over the additive model": partial(DecisionLearner, AdditiveLearner(), Utility(0.52)),
    "a rule over naive Bayes": partial(DecisionLearner, NaiveBayesLearner(), Utility(0.52)),
}


def for_each(learners):
    return pytest.mark.parametrize("make", learners.values(), ids=learners)


COLUMNS = {"f": ["high", "low"], "g": ["no", "yes"], "y": ["a", "b"]}
TRAIN = table(
    COLUMNS,
    [("high", "no", "a")] * 12 + [("high", "yes", "a")] * 4 + [("low", "no", "a")]
    + [("low", "yes", "b")] * 9 + [("low", "no", "b")] * 5 + [("high", "yes", "b")],
)  # fmt: skip
ROWS = [("high", "no", "a"), ("low", "yes", "b"), ("low", "no", "b"), ("high", "yes", "a")]
TEST = table(COLUMNS, ROWS)


def answers(model, data):
    """Everything that a model says, by class name."""
    sets = predict_set(model, data, bounds=True, robustness=True)
    names = sets.class_var.values
    said = {
        name: [part[:, c].round(9).tolist() for part in (sets.mask * 1, *sets.bounds)]
        for c, name in enumerate(names)
        if sets.bounds[1][:, c].any()
    }
    return said, None if sets.robustness is None else sets.robustness.round(5).tolist()


def with_gaps(column):
    return table(COLUMNS, [(*row[:column], None, *row[column + 1 :]) for row in ROWS])
