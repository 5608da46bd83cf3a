"""Learners that fail, or that tell what was done with them."""

from Orange.classification import Learner

from orangecontrib.credal import NCCLearner


class Broken(Learner):
    name = "broken"

    def fit_storage(self, data):
        raise RuntimeError("no luck")


class Spying(NCCLearner):
    def __init__(self):
        super().__init__()
        self.seen = []

    def fit_rows(self, rows, original, progress):
        self.seen.append(set(rows.ids.tolist()))
        return super().fit_rows(rows, original, progress)


class Counting(NCCLearner):
    n_fits = 0

    def __call__(self, *args):
        self.n_fits += 1
        return super().__call__(*args)
