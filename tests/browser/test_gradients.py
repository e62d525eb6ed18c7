import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from playwright.sync_api import expect

from catlib.stimuli.worlds import World
from tests.browser.driver import wait_until


def outline(visitor, name):
    """A middle shade's edge, as complex numbers about the first example."""
    shades, examples = visitor.data(name), visitor.data(f"{name}-examples")
    x, y = (np.array(shades[axis][3], dtype=float) - examples[axis][0] for axis in "xy")
    return (x + 1j * y)[np.isfinite(x)]


def arm_angle(visitor, name):
    """The direction of the farthest reach, in degrees from 0 to 90."""
    edge = outline(visitor, name)
    return np.degrees(np.angle(edge[np.abs(edge).argmax()])) % 90


def test_the_cross_follows_the_world_and_the_example(visitor):
    visitor.go("gradients")
    visitor.slide("rotation", 2 / 3)
    assert arm_angle(visitor, "hdp_ppca") == pytest.approx(60, abs=6)
    assert abs(arm_angle(visitor, "exemplar") - 45) > 42
    assert len(visitor.column("world-clusters", "x")) == 6
    assert_allclose(visitor.column("tree-components", "weight"), np.array([3, 3, 1]) / 7, atol=0.01)

    dots = visitor.data("world")
    assert (
        len(set(zip(dots["color"], dots["marker"], strict=True))) == len(set(dots["marker"])) == 2
    )

    visitor.click_plot("HDP-PPCA", 0.2, -0.1)
    assert_allclose(list(visitor.data("exemplar-examples").values()), [[0.2], [-0.1]], atol=0.02)
    assert abs(outline(visitor, "hdp_ppca").mean()) < 0.02

    drawn = len(visitor.column("prior", "draw"))
    joining = visitor.data("world-joining")
    visitor.slide("concentration", 1)
    assert len(visitor.column("prior", "draw")) > 5 * drawn
    assert len(visitor.data("world-joining")["x"][0]) < 0.8 * len(joining["x"][0])

    visitor.go("gradients", "Four models")
    visitor.slide("concentration", 0.5)
    assert arm_angle(visitor, "refresh") == pytest.approx(60, abs=10)
    reach = np.abs(outline(visitor, "dpmm"))
    assert reach.max() < 1.2 * reach.min()
    visitor.press("Add one")
    assert len(visitor.column("dpmm-examples", "x")) == 2
    visitor.press("Remove one")


def test_uploaded_stimuli_replace_the_world(visitor, tmp_path):
    sample = World(size=120, clusters=4, rotation=15, noise=0.1).sample(0)
    table = pd.DataFrame(1000 * sample.stimuli + 5e4, columns=["<b>pitch</b>", "length"])
    table.assign(label=sample.clusters).to_csv(tmp_path / "birds.csv", index=False)
    table[["length"]].to_csv(tmp_path / "flat.csv", index=False)
    visitor.go("gradients", "One example")
    visitor.upload("Load your own", tmp_path / "flat.csv")
    assert "at least 2 features" in visitor.view.locator(".cl-dialog").inner_text()
    visitor.button("Cancel").click()
    visitor.upload("Load your own", tmp_path / "birds.csv")
    wait_until(lambda: len(visitor.column("world-clusters", "x")) == 4)
    assert arm_angle(visitor, "hdp_ppca") == pytest.approx(15, abs=6)
    expect(visitor.view).to_contain_text("<b>pitch</b> runs across")
    expect(visitor.control("rotation")).to_be_hidden()
    visitor.press("Back to the simulation")
    assert len(visitor.column("world-clusters", "x")) == 6


def test_more_examples_tighten_the_rules_gradient_until_sampling_is_weak(visitor):
    def at_the_far_end():
        return visitor.column("rules-gradient", "y")[-1]

    visitor.go("gradients", "Rules")
    before = at_the_far_end()
    visitor.press("Add one")
    assert at_the_far_end() < 0.5 * before
    visitor.slide("strong_sampling", 0)
    assert at_the_far_end() > 3 * before
    visitor.click_plot("Which sizes", 2.72, 0.5)
    assert visitor.column("rules-examples", "x")[-1] == 2.75
    assert len(set(visitor.column("rules", "likelihood"))) == 2


def test_svi_runs_in_the_background_until_it_is_stopped(visitor):
    visitor.go("gradients", "Pyro")
    visitor.slide("steps", 1)
    visitor.button("Run SVI").click()
    wait_until(lambda: len(visitor.data("elbo")["y"]) == 2, seconds=90)
    wait_until(lambda: len(visitor.data("elbo")["y"][1]) >= 4)
    visitor.button("Stop").click()
    visitor.settle()
    closed_form, climb = visitor.data("elbo")["y"]
    assert climb[0] < climb[-1] < closed_form[0]
    assert visitor.data("elbo")["x"][1][-1] < 5000
    assert len(visitor.column("svi-clusters", "x")) >= 6
