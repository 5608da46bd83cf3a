"""A table subclass whose columns come from one shared recipe, as in a bag of words."""

import numpy as np
import pytest
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, StringVariable, Table
from Orange.data.util import SharedComputeValue
from scipy import sparse

from orangecontrib.credal import (
    DecisionLearner,
    IncompatibleDataError,
    NCCLearner,
    evaluate,
    mark_non_mar,
    predict_set,
)
from orangecontrib.credal.data.matching import aligned
from orangecontrib.credal.data.tables import as_table

from .editing import ZOO, answers, said, unlinked

WORDS = ["goal", "match", "vote", "law"]
RUNS = []


class Corpus(Table):
    """Like orange3-text's, it keeps its own state when indexed, but not in `from_table_rows`."""

    language = None

    @property
    def documents(self):
        return self.get_column("text")

    def __getitem__(self, key):
        rows = super().__getitem__(key)
        rows.language = self.language
        return rows


class Vectoriser:
    def __init__(self, words):
        self.words = words

    def __call__(self, corpus):
        RUNS.append(len(corpus))
        counts = [[text.split().count(word) for word in self.words] for text in corpus.documents]
        return sparse.csr_matrix(np.array(counts, dtype=float))

    def __eq__(self, other):
        return self is other

    def __hash__(self):
        return id(self)


class Count(SharedComputeValue):
    InheritEq = True

    def __init__(self, shared, index):
        super().__init__(shared)
        self.index = index

    def compute(self, _data, counts):
        return counts[:, self.index]


def bag_of_words(corpus, words=WORDS):
    shared = Vectoriser(words)
    features = [
        ContinuousVariable(word, compute_value=Count(shared, index), sparse=True)
        for index, word in enumerate(words)
    ]
    return corpus.transform(Domain(features, corpus.domain.class_var, corpus.domain.metas))


RAW = Corpus.from_numpy(
    Domain([], DiscreteVariable("topic", ["sport", "politics"]), [StringVariable("text")]),
    np.empty((20, 0)),
    np.arange(20) % 2,
    np.array([["goal goal match"], ["vote law"], ["match"], ["law law"]] * 5, dtype=object),
)
RAW.language = "en"
BAG = bag_of_words(RAW)


@pytest.mark.parametrize("rows", [slice(None), slice(1, 2)], ids=["all", "one"])
def test_a_raw_corpus_is_vectorised_once(fit, rows):
    model = fit(BAG)
    RUNS.clear()
    assert predict_set(model, RAW[rows]).holds_true_class(RAW[rows]).all()
    assert [len(RAW[rows])] == RUNS
    assert answers(model, RAW[rows]) == answers(model, BAG[rows])


def test_a_corpus_with_another_vocabulary_is_vectorised_as_in_training(fit):
    model = fit(BAG)
    assert answers(model, bag_of_words(RAW, ["law", "goal"])) == answers(model, BAG)


def test_a_vectoriser_inside_the_learner(learner):
    preprocessors = [bag_of_words, *learner.preprocessors]
    model = type(learner)(preprocessors=preprocessors)(RAW)
    assert answers(model, RAW) == answers(learner(BAG), BAG)


def test_evaluate_on_a_raw_corpus(learner):
    expected = evaluate(BAG, [learner], test_data=BAG).scores()
    assert evaluate(BAG, [learner], test_data=RAW).scores().equals(expected)


def test_a_plain_table_gets_a_message_unless_it_holds_the_counts(fit):
    model = fit(BAG)
    for data in (ZOO, unlinked(RAW)):
        with pytest.raises(IncompatibleDataError, match=r"could not be computed.*corpus"):
            predict_set(model, data)
    result, notices = said(model, unlinked(BAG))
    assert (result, "Taken as they are" in notices) == (answers(model, BAG), True)


def test_outputs_keep_the_tables_class_and_state(learner):
    outputs = [
        predict_set(learner(BAG), RAW).to_table(RAW),
        mark_non_mar(RAW),
        as_table(RAW[-1]),
        matched := aligned(RAW, BAG.domain, BAG.domain.attributes),
    ]
    assert {(type(output), output.language) for output in outputs} == {(Corpus, "en")}
    assert sparse.issparse(matched.X)
    assert (matched.X != BAG.X).nnz == 0


def test_a_repeated_word_does_not_make_a_text_unfamiliar():
    model, long = DecisionLearner(NCCLearner())(BAG), RAW[:1].copy()
    long.language = "en"
    with long.unlocked():
        long.metas[0, 0] = "goal " * 9 + "match"
    assert model.predict_set(long).labels() == [("sport",)]
    assert model.predict_set(bag_of_words(long)).labels() == [("sport",)]
