from abc import abstractmethod

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import catlib
from catlib import Exemplar

LINE = [[0.0], [1.0], [2.0]]


def test_carrying_on_equals_learning_everything_at_once():
    stepwise = Exemplar().learn(LINE[:2], "BC").learn(LINE[2:], "A")
    assert stepwise.categories == ("A", "B", "C")
    assert_allclose(stepwise.predict_proba(LINE), Exemplar().learn(LINE, "BCA").predict_proba(LINE))


def test_categories_that_were_given_stay_as_given():
    learner = Exemplar().learn(LINE[:2], "AB", categories="BA")
    assert learner.learn(LINE[2:], "A").categories == ("B", "A")
    with pytest.raises(ValueError, match="'C' in row 0 is not one of the categories"):
        learner.learn(LINE[2:], "C")
    assert learner.learn(LINE[2:], "C", categories="CBA").categories == ("C", "B", "A")


@pytest.mark.parametrize(
    "labels",
    [
        ["A", None, "B"],
        [1.0, np.nan, 2.0],
        pd.array([1, None, 2]),
        pd.Categorical(["A", None, "B"]),
    ],
)
def test_a_missing_label_is_named_by_its_row(labels):
    with pytest.raises(ValueError, match="row 1 has none"):
        Exemplar().learn(LINE, labels)


def test_text_among_the_stimuli_is_named_by_its_cell():
    with pytest.raises(ValueError, match="'big' in row 1, column 'size'"):
        Exemplar().learn(pd.DataFrame({"hue": [1, 2], "size": [1, "big"]}), "AB")


def test_a_repeated_column_name_is_refused():
    with pytest.raises(ValueError, match="two columns named 'x'"):
        Exemplar().learn(pd.DataFrame([[1, 2], [3, 4]], columns=["x", "x"]), "AB")


def test_a_flat_list_is_one_probe_unless_there_is_one_feature():
    assert Exemplar().learn(np.eye(2), "AB").predict([0, 1]).tolist() == ["B"]
    assert Exemplar().learn([0, 1], "AB").predict([0, 1]).tolist() == ["A", "B"]


def test_a_row_of_a_dataframe_is_matched_by_name():
    learner = Exemplar().learn(pd.DataFrame(np.eye(2), columns=["x", "y"]), "AB")
    assert learner.predict(pd.Series({"y": 1, "x": 0})).tolist() == ["B"]


def test_what_a_learner_stores_cannot_be_used_to_change_it():
    learner = Exemplar().learn(LINE, "ABB")
    before = learner.predict_proba(LINE)
    learner.stored.centers[:] = 9
    assert_allclose(learner.predict_proba(LINE), before)


def test_an_empty_list_is_no_stimuli():
    learner = Exemplar().learn(np.eye(2), "AB")
    assert learner.learn([], []).predict_proba([]).shape == (0, 2)


@pytest.mark.parametrize("labels", [{0: "A", 1: "B"}, {"A", "B"}])
def test_labels_that_are_not_in_order_are_refused(labels):
    with pytest.raises(ValueError, match="labels must be a flat list"):
        Exemplar().learn(LINE[:2], labels)


def test_a_model_does_not_take_the_title_of_the_one_that_it_extends():
    class Unfinished(catlib.Alcove):
        # Being abstract keeps it out of other tests' lists of models.
        @abstractmethod
        def missing(self): ...

    assert (Unfinished.title, catlib.Alcove().title) == ("Unfinished", "ALCOVE")
