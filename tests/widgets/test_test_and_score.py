import pytest
from Orange import evaluation as stock
from Orange.classification import NaiveBayesLearner
from Orange.data import Table
from Orange.preprocess import SelectBestFeatures
from Orange.widgets.evaluate.owconfusionmatrix import OWConfusionMatrix
from Orange.widgets.evaluate.owpredictions import OWPredictions
from Orange.widgets.evaluate.owrocanalysis import OWROCAnalysis
from orangewidget.utils.signals import notify_input_helper

from orangecontrib.credal import LNCCLearner, NCCLearner, RepeatedCrossValidation, evaluate
from tests.odd_learners import Broken, Counting

from .driving import choose, connect, messages, output, report, saved_settings, send, wait

HEART = Table("heart_disease")
NAME = "Credal Test and Score"


@pytest.mark.parametrize(
    ("settings", "options"),
    [
        ({"n_folds": 3, "n_repeats": 2}, {"sampling": RepeatedCrossValidation(3, 2)}),
        (
            {"method": 1, "fold_feature": "gender"},
            {"sampling": stock.CrossValidationFeature(feature=HEART.domain["gender"])},
        ),
        ({"method": 2}, {"sampling": stock.ShuffleSplit(train_size=0.66, test_size=None)}),
        ({"method": 3}, {"sampling": stock.LeaveOneOut()}),
        ({"method": 4}, {"sampling": stock.TestOnTrainingData()}),
        ({"method": 5}, {"test_data": HEART[200:]}),
    ],
)
def test_every_sampling_gives_the_scores_of_a_script(create, settings, options):
    widget, learners = create(NAME, sampler=settings), [NCCLearner(s=3), NaiveBayesLearner()]
    select = SelectBestFeatures(k=5)
    send(widget, data=HEART[:60], test_data=HEART[200:], learners=learners, preprocessor=select)
    expected = evaluate(HEART[:60], learners, preprocessor=select, **options)
    assert pytest.approx(expected.scores().to_numpy(), nan_ok=True) == output(widget, "scores").X
    assert len(output(widget, "predictions")) == len(expected.actual)
    assert bool(widget.Information.active) == ("test_data" not in options)
    for detail in ("With the spread over folds", "Fold by fold"):
        choose(widget.controls.detail, detail)
        assert "Right when" in report(widget)


def test_adding_a_learner_computes_only_that_one(create):
    widget, first, second = create(NAME), Counting(), Counting(s=2)
    send(widget, data=HEART, learners=[first])
    send(widget, learners=[first, Broken(), second])
    assert (first.n_fits, second.n_fits) == (10, 10)
    assert "broken failed: no luck" in messages(widget.Warning)
    assert [column.text(1) for column in widget.score_view.columns[:2]] == ["broken (failed)", "–"]
    assert all(column.help for column in widget.score_view.columns[1:])
    widget.sampler.controls.n_folds.setValue(2)
    wait(widget)
    assert (first.n_fits, second.n_fits) == (12, 12)


@pytest.mark.parametrize("name", [NAME, "Caution Curve"])
def test_it_is_an_error_when_every_learner_fails(create, name):
    widget = create(name)
    send(widget, data=HEART, learners=[Broken()])
    assert messages(widget.Error) == "broken failed: no luck"
    assert not widget.Warning.active


def test_a_changed_input_stops_the_running_folds(create):
    widget, learner = create(NAME, sampler={"method": 3}), Counting()
    connect(widget, data=HEART, learners=[learner])
    connect(widget, data=None)
    widget.shutdown()
    assert learner.n_fits < len(HEART) / 2


def test_a_clicked_cell_outputs_its_rows_and_is_saved(create):
    widget = create(NAME)
    send(widget, data=HEART, learners=[NCCLearner()])
    view = widget.confusion.view
    view.setCurrentIndex(view.model().index(0, 3))
    again = create(NAME, **saved_settings(widget))
    send(again, data=HEART, learners=[NCCLearner()])
    for rows in (output(widget, "selected_data"), output(again, "selected_data")):
        assert len(rows) == int(view.columns[3].text(0))
        assert {(row.y[0], str(row["NCC set"])) for row in rows} == {(0, "0 or 1")}


def test_oranges_own_widgets_take_the_outputs(create):
    widget = create(NAME)
    send(widget, data=HEART, learners=[NCCLearner(), LNCCLearner()])
    matrix, roc, predictions = (
        create(OWConfusionMatrix),
        create(OWROCAnalysis),
        create(OWPredictions),
    )
    for stock_widget in (matrix, roc):
        notify_input_helper(
            stock_widget.Inputs.evaluation_results, stock_widget, output(widget, "results")
        )
        assert not stock_widget.Error.active
    assert (matrix.learners, roc.classifier_names) == (["NCC", "LNCC"],) * 2
    model = NCCLearner()(HEART)
    send(predictions, data=HEART, predictors=[model])
    assert predictions.predictors[0].results.predicted[0].tolist() == model(HEART).tolist()
