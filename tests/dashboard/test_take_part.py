"""The Take part page without a browser, and without a class."""

from types import SimpleNamespace

import numpy as np
import pytest

import catlib
from catlib_dashboard.classroom.experiments import find_experiment
from catlib_dashboard.classroom.matching import simulated_counts, verdict
from catlib_dashboard.pages.take_part import BeTheLearner, Projector
from catlib_dashboard.pages.take_part.chain_board import ChainBoard
from catlib_dashboard.pages.take_part.score_board import SCORINGS
from catlib_dashboard.pages.take_part.shared import store
from tests.dashboard.apps import named
from tests.dashboard.classroom.students import attentive, contrary, new_key


@pytest.fixture(autouse=True)
def empty_store():
    store.cache_clear()


def play(view, choose, key, seconds=1):
    """The results that the screen is sent."""
    reply = view.handle({"type": "start", "key": key, **vars(view.state)})
    while (scene := reply["run"])["kind"] == "trial":
        response = choose(store().latest(key).upcoming)
        reply = view.handle(
            scene | {"type": "answer", "key": key, "response": response, "seconds": seconds}
        )
    return scene["results"]


def test_the_full_form_ends_with_a_verdict_and_your_own_trials():
    view = BeTheLearner()
    view.set(experiment="subcategory", short=False)
    play(view, attentive, new_key())
    assert (
        view.screen.fit["verdict"] == "No model predicts your answers clearly better than guessing."
    )
    assert len(catlib.read_trials(view.table(*view.drawn))) == 4 * 16 + 2 * 12 + 2 * 16


def test_a_flawless_learner_of_type_i_is_fitted_and_reaches_the_projector():
    view, projector = BeTheLearner(), Projector()
    view.set(experiment="six-types")
    assert "type I:" in play(view, attentive, new_key())["debrief"]
    assert view.screen.fit["bars"][0][1] > 0.75
    assert set(view.table(*view.drawn).condition) == {"type I"}
    projector.refresh()
    named(projector, "round").label = "Free choice: Six types"
    (scores, totals), *_ = projector.drawn[1].reading
    assert (scores[0], totals.tolist()) == (1, [48, 0, 0, 0, 0, 0])


def test_someone_who_fails_is_told_so_and_the_chain_stays_empty():
    view, projector = BeTheLearner(), Projector()
    assert "hard to learn" in play(view, contrary, new_key())["note"]
    assert view.screen.fit is None
    projector.refresh()
    assert np.all(projector.drawn[1].reading[0].codes[:, 1:] == -1)


def test_a_pause_past_the_time_limit_is_not_blamed_on_the_categories():
    results = play(BeTheLearner(), attentive, new_key(), seconds=9 * 60)
    assert results["headline"] == "Time ran out."
    assert "time limit of 6 minutes" in results["note"]


def test_the_projector_turns_through_every_chain_and_says_how_many_there_are():
    projector, drawn = Projector(), []
    for _ in range(9):
        store().join(new_key(), projector.state.procedure)
    projector.refresh()
    rows = projector._boards[ChainBoard]._rows
    for _ in range(4):
        drawn += rows._rows.data["text"]
        assert "of 9 chains" in rows.plot.note
        named(projector, "Next chains").click()
    assert drawn == list("1234567891234")


def test_simulated_scores_are_what_a_learner_with_that_training_gives():
    experiment = find_experiment("five-four")
    for model, counts in simulated_counts(experiment)[:2]:
        items, labels = experiment.space[:9].tolist() * 4, list("AAAAABBBB") * 4
        expected = model.learn(items, labels).predict_proba(experiment.space)[:, 0]
        assert SCORINGS["five-four"].scores(counts)[0] == pytest.approx(expected)


def test_models_that_tie_have_no_best():
    def said(*scores):
        tally = np.eye(2)[[0] * 64]
        return verdict(
            [SimpleNamespace(title=str(s), log_likelihood=s, tally=tally) for s in scores]
        )

    assert said(-1e-6, -2e-6, -3e-6, -9).startswith("No single best fit: the first 3 models")
    assert said(-1, -2, -9) == "Best fit: -1. Too close to rule out: -2."


def test_a_lesson_link_can_fix_the_experiment():
    view = BeTheLearner()
    view.set(experiment="rectangles")
    assert (view.screen.menu["experiment"], view.screen.menu["fixed"]) == ("rectangles", [])
    view.hide(["controls"])
    assert view.screen.menu["fixed"] == ["experiment", "short"]
