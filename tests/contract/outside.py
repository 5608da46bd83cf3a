"""A set-valued learner as another package would write it: from public names alone."""

import numpy as np
from Orange.classification import Model

from orangecontrib.credal import NumberParameter, SetLearner, SetPrediction, TANLearner, predict_set


class NearBestModel(Model):
    """Keeps each class whose probability is at least `nearness` times the best one's."""

    matches_columns = True

    def __init__(self, inner, nearness):
        super().__init__(inner.domain, inner.original_domain)
        self.inner, self.nearness = inner, nearness

    def __getstate__(self):
        return {name: x for name, x in super().__getstate__().items() if name != "instances"}

    def __call__(self, data, ret=Model.Value):
        return self.inner(data, ret)

    def predict_set(self, data, callback=None):
        best = predict_set(self.inner, data, bounds=True)
        chances = best.bounds[0]
        mask = chances >= self.nearness * chances.max(axis=1, keepdims=True)
        return SetPrediction(mask, best.class_var, np.zeros(len(data), dtype=bool))


class NearBestLearner(SetLearner):
    name = "Near Best"
    __returns__ = NearBestModel
    PARAMETERS = (
        NumberParameter(
            "nearness",
            "Nearness",
            "Raise it for more decisions.",
            least=0,
            excludes_least=True,
            most=1,
            sweep=(0.01, 0.1, 0.5, 1),
            bolder="higher",
        ),
    )
    caution_parameter = "nearness"

    def __init__(self, preprocessors=None, *, nearness=0.3):
        super().__init__(preprocessors, nearness=nearness)

    def fit_rows(self, rows, original, progress):
        return NearBestModel(TANLearner(structure="mdl")(rows, progress), self.nearness)
