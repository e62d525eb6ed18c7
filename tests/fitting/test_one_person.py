import numpy as np
import pytest

import catlib
from catlib.canini.fits import match_grid
from catlib.canini.presets import TABLE_1
from catlib.fitting.matches import front_runners
from catlib.hong_wang.few_shot.lessons import Lessons
from catlib.hong_wang.few_shot.rivals import RIVALS
from catlib.hong_wang.few_shot.table import match_few_shot
from catlib.stimuli.few_shot_designs import FEW_SHOT_DESIGNS
from catlib.stimuli.grids import grid
from catlib.stimuli.structures import STRUCTURES

MODELS = [TABLE_1[name]["shepard-circles"].model for name in ("prototype", "exemplar")]
ITEMS = np.random.default_rng(0).permutation(64)[:32]
LABELS = STRUCTURES["islands"].labels[ITEMS]


def answers_of(model, repeats=1):
    """Answers to each item, drawn from a firm version of a model."""
    learner = model.replace(response_scaling=6).learn(grid(8)[ITEMS], LABELS)
    return np.random.default_rng(1).multinomial(repeats, learner.predict_proba(grid(8)))


@pytest.mark.parametrize("model", MODELS)
def test_the_model_that_gave_the_answers_leads(model):
    once, often = (
        match_grid("shepard-circles", ITEMS, LABELS, answers_of(model, repeats), MODELS)
        for repeats in (1, 10)
    )
    assert type(model).__name__ in [match.family for match in front_runners(once)]
    assert [match.family for match in front_runners(often)] == [type(model).__name__]


def test_the_fit_is_as_good_as_a_search_by_brute_force():
    tally = answers_of(MODELS[0])
    (match,) = match_grid("shepard-circles", ITEMS, LABELS, tally, MODELS[1:])
    similarity = np.exp(MODELS[1].learn(grid(8)[ITEMS], LABELS).log_similarity(grid(8)))
    powers = similarity ** np.geomspace(0.1, 30, 80)[:, None, None]
    lapses = np.linspace(0.001, 1, 80)[:, None, None, None]
    chances = (1 - lapses) * powers / powers.sum(axis=-1, keepdims=True) + lapses / 2
    best = (tally * np.log(chances)).sum(axis=(2, 3)).max()
    assert match.log_likelihood == pytest.approx(best, abs=0.02)
    assert match.typical_probability == pytest.approx(np.exp(best / 64), abs=1e-3)


def test_repeated_blocks_count_only_for_models_to_which_order_matters():
    tally = answers_of(MODELS[1])
    for model, same in ((MODELS[0], True), (catlib.Alcove(), False)):
        once, more = (
            match_grid("shepard-circles", ITEMS[trials], LABELS[trials], tally, [model])[0]
            for trials in (np.arange(32), np.arange(50) % 32)
        )
        assert np.allclose(once.probabilities, more.probabilities) == same


def test_no_model_is_named_for_someone_who_guesses():
    tally = np.random.default_rng(0).multinomial(1, [0.5, 0.5], size=64)
    assert front_runners(match_grid("shepard-circles", ITEMS, LABELS, tally, MODELS)) == []


def test_every_model_copes_with_training_that_has_one_category():
    tally = np.tile([1.0, 0.0], (64, 1))
    matches = match_grid("rectangles", ITEMS, np.zeros(32, int), tally)
    assert {match.family for match in matches} == set(catlib.available_models())
    assert all(match.typical_probability > 0.49 for match in matches)


def test_a_few_shot_rival_is_recognized_from_its_own_answers():
    design = FEW_SHOT_DESIGNS["new-category"]
    gradients = RIVALS["exemplar"].study(Lessons.of(design))(0.5)[0]
    matches = match_few_shot(design, 40 * catlib.Exemplar().choose(gradients))
    assert front_runners(matches)[0].title == "Exemplar"
