import numpy as np
import pytest

from catlib.stimuli.sets import STIMULUS_SETS


def test_pointing_at_a_cell_shows_its_stimulus(visitor):
    visitor.go("biases")
    before = visitor.column("rectangles", "image")
    visitor.press("New sample")
    assert (visitor.column("rectangles", "image") != before).any()
    # In the second map of the third row, the tallest and narrowest rectangle.
    visitor.page.mouse.move(*visitor.pixel("Rectangles", 9 + 7.5, 18 + 0.5))
    shown = visitor.page.locator("img[src^='data:image/svg']:visible").first
    drawing = shown.evaluate("(image) => decodeURIComponent(image.src)")
    assert STIMULUS_SETS["rectangles"].svg(8 * 7).split("><")[1].split(" fill")[0] in drawing


def test_saved_chains_can_be_uploaded_again(visitor, shared, tmp_path):
    visitor.go("biases", "Convergence")
    visitor.press("People make stripes")
    shares = visitor.column("shares", "value")
    assert shares.sum() == pytest.approx(100 * 11)
    with visitor.change():
        visitor.control("tests").locator("input").check()
    assert len(visitor.column("permutation", "value")) == 11 * 10 // 2
    saved = tmp_path / "<b>lab.csv"
    saved.write_bytes(visitor.download("Save chains"))
    visitor.upload("Upload chains", saved)
    visitor.view.get_by_text("<b>lab.csv: kinds found in 12 chains").wait_for()
    np.testing.assert_array_equal(visitor.column("shares", "value"), shares)

    saved.write_text("chain,label\n1,A\n")
    visitor.upload("Upload chains", saved)
    assert "generation" in visitor.error
    np.testing.assert_array_equal(visitor.column("shares", "value"), shares)


def test_samplers_follow_the_prior_that_is_set(visitor):
    visitor.go("biases", "Why it works")
    visitor.slide("xor", 1)
    prior = visitor.column("sample", "prior")
    assert prior.argmax() == 3
    np.testing.assert_allclose(visitor.column("sample", "chance"), prior, atol=0.01)
    assert visitor.column("map", "chance")[3] > prior[3]


def test_the_open_question_is_answered_model_by_model(visitor, shared):
    visitor.go("biases")
    visitor.page.locator(".cl-tabs").get_by_role("button", name="Which model?").click()
    visitor.view.get_by_text("Predicts people best: Own answers").wait_for()
    visitor.press("One prototype each")
    assert visitor.data("held-out")["label"] == ["Prototype", "Chance"]
    assert len(visitor.column("measures", "value")) == 2 * 5


def test_cluster_counts_stream_in_and_say_whether_they_converged(visitor, shared):
    visitor.page.locator(".cl-tabs").get_by_role("button", name="Clusters").click()
    visitor.view.get_by_text("Steady: two runs").first.wait_for()
    visitor.press("Too few sweeps")
    assert visitor.view.get_by_text("has not converged").count() == 2
    assert visitor.data("observed-clusters")["label"][0] == "People, all (n = 60)"
    assert len(visitor.column("study-concentration", "value")) == 8
