"""The story says only what its learners do."""

import re

import numpy as np
import pytest

from catlib_dashboard.app import App
from catlib_dashboard.pages.start import VIEWS, ideas, models
from catlib_dashboard.pages.start.step import UNDECIDED


def finding(view, **settings):
    view.set(**settings)
    assert view.error == ""
    return view._finding.value


def test_it_is_the_first_page_but_a_link_with_settings_and_no_page_still_means_gradients():
    app = App()
    app.follow("token=abc")
    assert app.view.slug == "objects"
    app.follow("rotation=70")
    assert (app.view.slug, app.view.state.rotation, app.view.error) == ("example", 70, "")


@pytest.mark.parametrize("kind", VIEWS, ids=lambda kind: kind.slug)
def test_a_step_has_no_acronym_and_shows_no_result_before_a_prediction(kind):
    view = kind()
    said = finding(view)
    if asked := view.state.declared().get("guess"):
        assert said == ""
        (said,) = {finding(view, guess=each) for each in asked.options if each != UNDECIDED}
    assert said and len(view._controls) <= 1
    assert not re.search(r"[A-Z]{2}", " ".join([said, kind.story, kind.hint, kind.question]))


def test_typicality_falls_with_distance_from_the_average():
    distance = np.linalg.norm(models.OBJECTS[1] - models.OBJECTS[:5].mean(axis=0))
    assert f"only {np.exp(-4 * distance):.0%} as typical" in finding(
        models.Prototypes(), guess="new"
    )


@pytest.mark.parametrize(("probe", "name"), [((0, 0), "dax"), ((1, 1), "wug"), ((0.8, 0.4), "wug")])
def test_the_sum_on_screen_is_the_models_choice(probe, name):
    similarities = np.exp(-4 * np.linalg.norm(models.OBJECTS - probe, axis=1))
    share = max(similarities[:5].sum(), similarities[5:].sum()) / similarities.sum()
    said = finding(models.Sum(), size=probe[0], colour=probe[1])
    assert re.search(f"“{name}”: .* ≈ {share:.0%}$", said)
    assert f"dax: {similarities[0]:.2f} + " in said


def test_the_two_learners_disagree_beside_the_exception():
    assert re.search("average says “dax”.*example says “wug”", finding(models.Clash(), guess="dax"))


def test_generalization_follows_the_world():
    view = ideas.Directions()
    for rotation, verdict in [(30, "object 2"), (120, "object 1"), (75, "hardly")]:
        assert verdict in finding(view, guess="1", rotation=rotation)


def test_imagined_daxes_lie_on_a_rising_line():
    view = ideas.Imagining()
    view.set(count=20)
    imagined = view.drawn[1]
    assert len(imagined) == 20
    assert np.corrcoef(imagined.T)[0, 1] == pytest.approx(1)


def test_chains_grow_tidier():
    view = ideas.Teaching()
    first, last = map(int, re.findall(r"(\d+)%", finding(view, guess="simple")))
    maps = view.drawn[1].codes[:, -1].reshape(-1, 8, 8)
    assert last == round(100 * np.mean([np.diff(maps, axis=a).ravel() == 0 for a in (1, 2)]))
    assert first < 55 and last > 75
