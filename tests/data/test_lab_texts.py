"""Training on a column that Orange loaded as text, because some of its cells read >20."""

import numpy as np
import pytest
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, StringVariable, Table
from Orange.widgets.data.oweditdomain import AsCategorical, AsContinuous, Rename

from orangecontrib.credal import AdditiveLearner, WholePoints, export, fingerprint, load_model
from orangecontrib.credal.data.notices import collect

from .editing import edited, said

LEVELS = np.arange(120) % 24 + 0.5
TEXTS = [">20" if level > 20 else f"{level:g}" for level in LEVELS]
SCORE = AdditiveLearner(whole_points=WholePoints())


def loaded(texts, classes=("no", "yes")):
    ill, lab = DiscreteVariable("ill", classes), StringVariable("lab")
    y = np.where(LEVELS > 12, 1 + np.arange(120) % (len(classes) - 1), 0)
    domain = Domain([ContinuousVariable("visit")], ill, [lab])
    return Table.from_numpy(domain, np.arange(120.0)[:, None] % 5, y, np.c_[texts].astype(object))


def retyped(data, *later):
    """As Edit Domain and then Select Columns leave it."""
    data = edited(data, "lab", AsContinuous(), *later)
    return data.transform(Domain([*data.domain.attributes, *data.domain.metas], data.domain["ill"]))


def fitted(data):
    with collect() as notices:
        return SCORE(data), notices


def test_the_column_that_is_lost_is_told_before_what_was_mended():
    _, (first, second, *_) = fitted(loaded(TEXTS, ("no", "yes", "Yes")))
    assert first.startswith("'lab' holds numbers, some with a sign")
    assert "Edit Domain" in first
    assert "are merged" in second


@pytest.mark.parametrize("is_category", [False, True])
@pytest.mark.parametrize("later", [[], [Rename("level")]], ids=["", "renamed"])
def test_the_cells_that_edit_domain_emptied_are_told(is_category, later):
    def notices(texts):
        data = edited(loaded(texts), "lab", AsCategorical()) if is_category else loaded(texts)
        return fitted(retyped(data, *later))[1]

    (notice,) = notices(TEXTS)
    assert f"'{'level' if later else 'lab'}' (20 blanks)" in notice
    assert notices([text.lstrip(">") for text in TEXTS]) == []


def test_a_model_of_retyped_text_reads_new_signs_and_is_exported(tmp_path):
    train = retyped(loaded([text.lstrip(">") for text in TEXTS]))
    model, new = SCORE(train), loaded(TEXTS)
    assert said(model, new)[0][0] == said(model, train)[0][0]
    export(model, tmp_path / "model.json")
    back = load_model(tmp_path / "model.json")
    assert (fingerprint(back), said(back, new)) == (fingerprint(model), said(model, new))
    assert said(back, train) == said(model, train)
