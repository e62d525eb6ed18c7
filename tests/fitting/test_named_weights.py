import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import catlib
import catlib_dashboard
from catlib import Exemplar, as_sklearn, fit, iterate, simulate
from catlib.canini import run_study
from catlib.fitting.storage import from_json, to_json
from catlib.hong_wang import experience, log_gradient
from tests.fitting.designs import THREE, answered

SQUARE, LABELS = pd.DataFrame({"x": [0.0, 0, 5, 5], "y": [0.0, 5, 0, 5]}), list("AABB")
IN_ORDER = Exemplar(attention=(0.9, 0.1), bias=(1, 3), lapse=0.1)


@pytest.mark.parametrize("kind", [dict, pd.Series])
def test_named_weights_go_by_name_everywhere(kind):
    named = IN_ORDER.replace(attention=kind({"y": 0.1, "x": 0.9}), bias=kind({"B": 3, "A": 1}))
    expected = IN_ORDER.learn(SQUARE, LABELS).predict_proba(SQUARE)
    assert_allclose(named.learn(SQUARE, LABELS).predict_proba(SQUARE), expected)
    assert_allclose(as_sklearn(named).fit(SQUARE, LABELS).predict_proba(SQUARE), expected)
    chains = [iterate(each, SQUARE, LABELS, chains=20, rng=0).codes for each in (named, IN_ORDER)]
    assert_array_equal(*chains)
    trials = answered(1, 30)
    assert fit(named, trials, []).log_likelihood == fit(IN_ORDER, trials, []).log_likelihood


def test_a_fitted_model_minds_the_names_of_its_features():
    trials = answered(2, 40)
    result = fit(Exemplar(), trials, THREE, rng=0)
    swapped = trials[["participant", "y", "x", "label", "response"]]
    assert_allclose(fit(result.model, swapped, []).log_likelihood, result.log_likelihood)
    with pytest.raises(ValueError, match=r"weights for \['x', 'y'\].*\['x', 'z'\]"):
        simulate(result.model, trials.rename(columns={"y": "z"}))


@pytest.mark.parametrize(("kind", "name"), [(catlib.Alcove, "nodes"), (catlib.Sustain, "extent")])
def test_points_with_column_names_go_by_name(kind, name):
    stimuli = pd.DataFrame({"size": [0.0, 1, 2, 3], "angle": [10.0, 14, 11, 13]})
    trials = stimuli.assign(participant=1, label=[*"AABB"], response="A")
    plain, turned = kind(**{name: stimuli.to_numpy()}), kind(**{name: stimuli[["angle", "size"]]})
    one, other = (
        m.learn(stimuli, [*"AABB"], rng=0).predict_proba(stimuli) for m in (plain, turned)
    )
    assert one.tolist() == other.tolist()
    saved = from_json(to_json(catlib.fit(turned, trials, [])))
    assert saved.restore(trials).log_likelihood == catlib.fit(plain, trials, []).log_likelihood
    with pytest.raises(ValueError, match=f"Every row of {name} must name"):
        kind(**{name: [{"size": 0, "angle": 10}, (3, 14)]})
    with pytest.raises(ValueError, match=f"{name} has the columns"):
        turned.learn(stimuli.rename(columns={"size": "hue"}), [*"AABB"])


def test_attention_to_angle_and_size_finds_them_on_the_circles():
    named = catlib.Exemplar(attention={"size": 0.9, "angle": 0.1})
    ours, expected = (
        run_study(model, generations=1, replications=1, rng=0).table()
        for model in (named, catlib.Exemplar(attention=(0.1, 0.9)))
    )
    assert ours["label"].tolist() == expected["label"].tolist()
    shown = catlib_dashboard.show("chains", model=named).view.state.learner
    assert tuple(shown.attention) == (0.1, 0.9)
    own = iterate(Exemplar(), SQUARE, LABELS, generations=1, rng=0)
    view = catlib_dashboard.show("chains", "people", chains=own, model=named).view
    assert tuple(view.state.learner.attention) == (0.9, 0.1)


def test_probes_with_their_columns_in_another_order_reach_an_untrained_learner_and_sklearn():
    stimuli = pd.DataFrame({"size": [0.0, 1, 2, 3], "angle": [10.0, 14, 11, 13]})
    learner, turned = experience(catlib.Prototype(), stimuli), stimuli[["angle", "size"]]
    assert log_gradient(learner, stimuli[:1], turned).tolist() == [0, -5, -3, -6]
    numbered = stimuli.set_axis([0, 1], axis=1)
    classifier = as_sklearn(catlib.Exemplar()).fit(numbered, [*"ABAB"])
    assert classifier.predict(numbered[[1, 0]]).tolist() == [*"ABAB"]
