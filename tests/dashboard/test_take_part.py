"""The Take part page without a browser, and without a class."""

import numpy as np
import pytest

import catlib
from catlib_dashboard.classroom.experiments import TITLES
from catlib_dashboard.pages.take_part import BeTheLearner, Projector
from catlib_dashboard.pages.take_part.shared import store
from tests.dashboard.classroom.students import attentive, contrary, new_key


@pytest.fixture(autouse=True)
def empty_store():
    store.cache_clear()


def play(view, choose, key):
    view.handle({"type": "start", "key": key})
    while (scene := view.screen.scene)["kind"] == "trial":
        response = choose(store().latest(key).upcoming)
        view.handle(scene | {"type": "answer", "key": key, "response": response, "seconds": 1})
        assert "problem" not in view.screen.scene


def test_the_full_form_ends_with_a_verdict_and_your_own_trials():
    view = BeTheLearner()
    view.set(experiment="subcategory", short=False)
    play(view, attentive, new_key())
    assert view.screen.verdict == "No model predicts your answers clearly better than guessing."
    assert len(catlib.read_trials(view.table(*view.drawn))) == 4 * 16 + 2 * 12 + 2 * 16


def test_someone_who_fails_is_told_so_and_the_chain_stays_empty():
    view, projector = BeTheLearner(), Projector()
    play(view, contrary, new_key())
    assert (view.screen.scene["finished"], view.drawn[1]) == (False, None)
    projector.refresh()
    assert np.all(projector.drawn[1].progress.codes[:, 1:] == -1)


def test_a_trial_reaches_the_browser_without_its_label():
    view, key = BeTheLearner(), new_key()
    view.handle({"type": "start", "key": key})
    scene = view.screen.scene
    assert not {"A", "B"} & set(map(str, scene.values()))
    view.handle(scene | {"type": "answer", "key": key, "response": "Z", "seconds": 1})
    assert "not saved" in view.screen.scene["problem"]
    assert view.screen.scene["index"] == 0


def test_a_lesson_link_can_fix_the_experiment():
    def offered():
        return [key for _, entries in view.screen.menu["groups"] for key, _, _ in entries]

    view = BeTheLearner()
    view.set(experiment="rectangles")
    assert offered() == list(TITLES)
    view.hide(["controls"])
    assert offered() == ["rectangles"]
    assert len(view.screen.menu["forms"]) == 1
