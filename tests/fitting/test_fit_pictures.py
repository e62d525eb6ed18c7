import numpy as np
import pandas as pd
import pytest

import catlib
from catlib.fitting.responses import Responses
from catlib.fitting.simulation import example_trials

MODEL = catlib.Exemplar(specificity=1.5, attention=(0.7, 0.3), lapse=0.1)


@pytest.fixture(scope="module")
def trials():
    """People's rows are interleaved, and the two conditions name their categories differently."""
    trials = example_trials()
    second = trials["condition"] == "told angle"
    for column in ("label", "response"):
        trials.loc[second, column] = trials.loc[second, column].replace({"A": "C"})
    order = np.argsort(trials.groupby("participant").cumcount().to_numpy(), kind="stable")
    return trials.iloc[order]


@pytest.fixture(scope="module", params=[None, "participant"])
def responses(request, trials):
    return Responses(catlib.fit(MODEL, trials, [], by=request.param))


def test_shares_by_stimulus_are_those_of_the_table(responses, trials):
    keys = [trials[name] for name in ("condition", "size", "angle")]
    chose = (trials["response"] == "C").groupby(keys).mean()["told angle"]
    predicted = responses.fit.predictions["C"].groupby(keys).mean()["told angle"]
    found = responses.observed_against_predicted().query("category == 'C'")
    np.testing.assert_allclose(
        found.sort_values("predicted")[["predicted", "observed"]],
        sorted(zip(predicted, chose, strict=True)),
    )


def test_one_persons_trials_are_pooled_by_prediction(responses, trials):
    found = responses.observed_against_predicted(np.array([0])).query("category == 'A'")
    own = trials[trials["participant"] == "simulated 01"]
    assert set(found["pooled_by"]) == {"prediction"}
    assert found["responses"] @ found["observed"] == pytest.approx((own["response"] == "A").sum())


def test_the_curve_begins_with_the_first_trials_accuracy(responses, trials):
    first = trials.groupby("participant").head(16)
    curve = responses.learning_curve()
    assert curve["trial"][0] == 8.5
    assert curve["observed"][0] == pytest.approx((first["label"] == first["response"]).mean())
    assert curve["predicted"].iloc[-1] > curve["predicted"][0]


def test_the_surface_is_the_trained_learners(responses, trials):
    surface = responses.surface(np.array([0]), (1, 0), cells=6)
    own = trials[trials["participant"] == "simulated 01"]
    taught = own.dropna(subset="label")
    learner = MODEL.learn(taught[["size", "angle"]], taught["label"])
    assert surface.features == ("angle", "size")
    np.testing.assert_allclose(surface.probabilities[4, 1, :2], learner.predict_proba([5, 2])[0])
    late = own[55:].query("size == 5 and angle == 2")
    (dot,) = np.flatnonzero((surface.points == [2, 5]).all(axis=1))
    assert surface.shares[dot, 0] == (late["response"] == "A").mean()


def test_pooled_counts_weigh_the_shares_and_have_no_curve():
    table = pd.DataFrame({"x": [0, 1], "label": ["A", "B"], "A": [9, 2], "B": [1, 18]})
    trials = catlib.read_trials(table, ["x"], counts={"A": "A", "B": "B"})
    responses = Responses(catlib.fit(catlib.Exemplar(), trials, []))
    assert responses.observed_against_predicted()["observed"].tolist() == [0.9, 0.1, 0.1, 0.9]
    assert responses.learning_curve().empty


def test_only_learners_with_the_same_lessons_share_a_surface(trials):
    swapped = trials["label"].mask(trials["participant"] == "simulated 03", "A")
    responses = Responses(catlib.fit(MODEL, trials.assign(label=swapped), []))
    assert responses.taught_alike(np.arange(12)).tolist() == [0, 1, 3, 4, 5]


def test_of_too_many_stimuli_the_surface_shows_some_from_all_over():
    x, y = np.random.default_rng(0).random((2, 6000))
    sides = np.where(x > 0.5, "B", "A")
    labels = np.where(np.arange(6000) < 10, sides, None)
    trials = pd.DataFrame({"participant": 1, "x": x, "y": y, "label": labels, "response": sides})
    surface = Responses(catlib.fit(MODEL, trials, [])).surface(np.array([0]), (0, 1))
    assert len(surface.points) == 2000
    assert surface.points.mean(axis=0) == pytest.approx(0.5, abs=0.03)
    assert (surface.shares[:, 1] == (surface.points[:, 0] > 0.5)).all()
