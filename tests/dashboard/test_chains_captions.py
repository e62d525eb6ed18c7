"""What the Chains page tells visitors to notice is true."""

import numpy as np
import pytest

import catlib
from catlib.canini import boundaries
from catlib_dashboard.links import link_fields, restore
from catlib_dashboard.pages.chains import ModelChains, OwnAnswers, PeopleAndModels
from tests.dashboard.captions import tried


def edges(chains):
    """How many neighbours differ along angle and along size, in each chain's last generation."""
    maps = chains.codes[:, -1].reshape(-1, 8, 8)
    return [(np.diff(maps, axis=axis) != 0).sum(axis=(1, 2)) for axis in (1, 2)]


def test_prototypes_lose_the_islands_at_once():
    prototype, exemplar = (
        tried(ModelChains, index).drawn[1].chains.distance_from_start()[:, 1].mean()
        for index in (0, None)
    )
    assert prototype > 1.8  # of at most 2 bits
    assert exemplar < prototype - 0.6


def test_a_bottleneck_kills_half_of_the_categories_or_more():
    in_use = tried(ModelChains, 1).drawn[1].chains.categories_in_use()
    assert (in_use[:, -1] <= 2).mean() > 0.8
    assert (np.diff(in_use) <= 0).all()


def test_the_printed_bias_collapses_chains_and_the_mean_does_not():
    view = tried(ModelChains, 2)
    assert (view.drawn[1].chains.categories_in_use()[:, -1] == 1).mean() > 0.6
    view.set(learner=view.state.learner.replace(pooling="mean"))
    assert view.drawn[1].chains.categories_in_use()[:, -1].mean() > 1.99


def test_a_link_keeps_the_generation_reached_with_step():
    view = tried(ModelChains)
    for _ in range(2):
        view._replay.widget.children[1].click()
    opened = ModelChains()
    opened.set_state(restore(opened.state, link_fields(view.state))[0])
    assert opened._rows.plot.note.startswith("Learner 2 is taught")


def test_most_people_and_the_attentive_model_end_on_stripes(shared):
    across, down = edges(catlib.datasets.carr2020().chains)
    assert (np.maximum(across, down) > 1.5 * np.minimum(across, down)).mean() > 0.5
    across, down = edges(tried(PeopleAndModels, 0).drawn[1].model.chains)
    assert (across > 1.5 * down).mean() > 0.9


def test_summed_similarity_loses_categories_faster_than_people(shared):
    result = tried(PeopleAndModels, 1).drawn[1]
    model, people = (
        c.categories_in_use().mean(axis=0) for c in (result.model.chains, result.source.chains)
    )
    assert (model[3:] < people[3:]).all()


def test_five_boundaries_become_one_or_two_on_ten_shades(shared):
    def last(chains):
        return boundaries(chains)[chains.last_learners(1)].mean()

    view = tried(PeopleAndModels, 2)
    people, model = view.drawn[1].source.chains, view.drawn[1].model.chains
    assert len(people) == 270
    assert boundaries(people)[:, 0].mean() == pytest.approx(5, abs=0.6)
    assert 1 < last(people) < 2 and 1 < last(model) < 2
    exec(view.code(view.state), namespace := {})
    assert (namespace["simulated"].codes == model.codes).all()
    view.set(learner=view.state.learner.replace(own_answers=0, attention=(1.9, 0.1)))
    assert last(view.drawn[1].model.chains) > last(model) + 0.3


def test_own_answers_turn_noise_into_stripes_whose_direction_is_attention():
    view = tried(OwnAnswers, 0)
    stripes = view.drawn[1]
    for chains in stripes, stripes.until(1):
        across, down = edges(chains)
        assert across.mean() > 2 * down.mean()
    across, down = edges(tried(OwnAnswers, 1).drawn[1])
    assert down.mean() > 2 * across.mean()
    endings = []
    for own_answers in (0, 2, 4, 7, 10):
        view.set(own_answers=own_answers)
        endings.append(boundaries(view.drawn[1])[:, -1].mean())
    assert boundaries(stripes)[:, 0].mean() == pytest.approx(84, abs=4)
    assert endings[0] > 70 and endings[-1] < 35 and (np.diff(endings) < -2).all()


def test_the_labs_controls_reach_the_chains_and_their_code():
    view = ModelChains()
    assert "cl-open" not in view._more._dom_classes
    view.set(repeats=2, frequent="left", kinds="attention", stop_within=6)
    assert "cl-open" in view._more._dom_classes
    chains = view.drawn[1].chains
    assert 0 < chains.reached[:, -1].mean() < 1
    exec(view.code(view.state), namespace := {})
    assert (namespace["chains"].codes == chains.codes).all()
    view.set(learner=catlib.Rational())
    assert "Set Learners to all alike" in view.error


def test_beside_people_says_when_the_model_is_taught_more_or_less_than_they_were(shared):
    view = PeopleAndModels()
    view.set(train_size=16)
    assert "taught 16 items, and they had 32" in view._model.plot.note
    view.set(train_size=32)
    assert "taught" not in view._model.plot.note
