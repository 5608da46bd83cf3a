"""Tables on which a scorecard is easily sure and wrong, and what a saved one must answer."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from Orange.data import Table

from orangecontrib.credal import ScorecardLearner
from orangecontrib.credal.core.scorecard import fitting

HEART = Table("heart_disease")
SAVED = Path(__file__).parent / "saved"


@pytest.mark.parametrize("name", fitting._PRIORS._fields)
def test_a_saved_model_keeps_its_answers_when_a_prior_changes(monkeypatch, name):
    model = ScorecardLearner()(HEART)
    saved, bounds = pickle.dumps(model), model.probability_bounds(HEART)
    monkeypatch.setattr(fitting, "_PRIORS", fitting._PRIORS._replace(**{name: 30.0}))
    assert not np.allclose(ScorecardLearner()(HEART).probability_bounds(HEART), bounds)
    assert np.array_equal(pickle.loads(saved).probability_bounds(HEART), bounds)

    first = pickle.loads((SAVED / "format-2" / "scorecard.pkcls").read_bytes())
    rows = Table(str(SAVED / "format-1" / "marked.tab"))[:25]
    sets, chances = json.loads((SAVED / "format-2" / "answers.json").read_text())["scorecard"]
    for loaded in (first, pickle.loads(pickle.dumps(first))):
        assert loaded.predict_set(rows).texts().tolist() == sets
        assert loaded(rows, loaded.Probs)[:, 1] == pytest.approx(chances, abs=1e-8)
