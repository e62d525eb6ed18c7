import pandas as pd
import pytest

import catlib
from catlib.stimuli.classic import CUBE

ANSWERS = list("AABBBBAA")
TRIALS = pd.DataFrame(CUBE + 1, columns=list("xyz")).assign(
    participant=1, condition="first", label=ANSWERS, response=ANSWERS
)


def score(trials):
    return catlib.fit(catlib.Rational(), trials, [], rng=0).log_likelihood


def test_a_row_without_a_stimulus_adds_no_value_to_a_nominal_feature():
    blank = pd.DataFrame({"participant": [1], "condition": "first"})
    assert score(pd.concat([blank, TRIALS, blank])) == pytest.approx(score(TRIALS))


def test_a_condition_is_scored_without_the_stimuli_of_another():
    other = TRIALS.assign(condition="second", x=TRIALS["x"] + 5)
    assert score(pd.concat([TRIALS, other])) == pytest.approx(score(TRIALS) + score(other))


def test_one_category_as_both_text_and_number_is_refused():
    with pytest.raises(ValueError, match="both the text '1' and the value 1"):
        score(TRIALS.assign(label=1, response="1"))


def test_empty_text_is_no_category():
    blanked = TRIALS.assign(label=[*ANSWERS[:-2], "", ""], response=["", *ANSWERS[1:]])
    assert score(blanked) == score(blanked.replace("", None))


def test_a_column_of_times_is_no_feature():
    with pytest.raises(ValueError, match="'when' holds times"):
        score(TRIALS.assign(when=pd.Timestamp("2020-01-01")))
