import numpy as np
from numpy.testing import assert_allclose
from playwright.sync_api import expect

from catlib.hong_wang.few_shot.instruction import instruct
from catlib.hong_wang.few_shot.simulation import simulate_people
from catlib.hong_wang.few_shot.table import few_shot_table
from catlib.stimuli.few_shot_designs import FEW_SHOT_DESIGNS


def peak(visitor):
    """The size and colour, as shares of the plot, at which HDP-PPCA's gradient is highest."""
    image = visitor.column("composed", "image")[0]
    return np.array(np.unravel_index(image.argmax(), image.shape))[::-1] / len(image)


def test_a_score_names_a_subcategory_and_an_example_can_be_moved(visitor):
    visitor.go("few-shot")
    large = peak(visitor)
    visitor.slide("score", 0)
    expect(visitor.view).to_contain_text("In words: “the small ones”")
    expect(visitor.view.locator(".cl-strips svg")).to_have_count(16)
    assert_allclose(large - peak(visitor), [3 * 0.175 / 1.12, 0], atol=0.03)

    visitor.press("New category")
    visitor.click_plot("HDP-PPCA", 0.6, 0.9)
    example = [visitor.data("exemplar-example")[axis][0] for axis in "xy"]
    assert_allclose(example, [0.6, 0.9], atol=0.011)
    assert_allclose(visitor.column("readings", "value"), [*instruct(example).readings.values()])


def test_table_1_runs_on_a_file(visitor, tmp_path):
    design = FEW_SHOT_DESIGNS["subcategory"]
    trials = simulate_people(design, "exemplar", people=2, rng=0)
    trials.to_csv(tmp_path / "lab.csv", index=False)
    visitor.go("few-shot", "Model scores")
    visitor.upload("Load a trials table", tmp_path / "lab.csv")
    visitor.button("Confirm").click()  # The subcategory's answers are never labels.
    expect(visitor.view).to_contain_text("Contest 1, by right answers: 2 people", timeout=60_000)
    visitor.settle()
    expected = few_shot_table(trials, design.subcategory, rng=0).query("taught_by == 'training'")
    bars = visitor.data("surprise training")
    assert_allclose(bars["value"], -expected.set_index("model").log_likelihood[bars["label"]])


def test_people_are_drawn_beside_the_models(visitor, shared):
    # The maps of people come first, so this does not wait for every model to be fitted.
    visitor.page.get_by_role("button", name="Real people").click()
    expect(visitor.view).to_contain_text("Austerweil", timeout=60_000)
    expect(visitor.view.locator(".cl-table").first).to_contain_text("Majority", timeout=60_000)
    pixels = visitor.column("classified", "image")[0].astype(np.uint32)
    red, blue = pixels & 255, pixels >> 16 & 255
    # After Alphas in a row near the bottom, people and Eq. 12 call the top Beta, which is orange.
    for across in (10, 30):
        assert red[1, across] > blue[1, across] + 100
        assert blue[-2, across] > red[-2, across] + 80
    assert visitor.data("classified-letters")["text"] == ["A"] * 12
