import numpy as np
from numpy.testing import assert_allclose


def places(visitor, source="third-items"):
    data = visitor.data(source)
    return np.column_stack([data["x"], data["y"]])


def test_stimuli_are_placed_dragged_and_deleted_in_any_panel(visitor):
    visitor.go("playground")
    visitor.press("Clear")
    visitor.click_plot("Prototype", 2, 2)
    visitor.button("C").click()
    visitor.click_plot("HDP", 8, 8)
    assert_allclose(places(visitor), [[2, 2], [8, 8]], atol=0.11)
    assert len(set(visitor.data("first-items")["color"])) == 2
    before = visitor.data("third")["image"]

    mouse = visitor.page.mouse
    mouse.move(*visitor.pixel("Exemplar", 8, 8))
    mouse.down()
    with visitor.change():
        mouse.move(*visitor.pixel("Exemplar", 8, 3))
    mouse.up()
    assert_allclose(places(visitor, "first-stored"), [[2, 2], [8, 3]], atol=0.11)
    assert visitor.data("third")["image"] != before

    with visitor.change():
        mouse.dblclick(*visitor.pixel("Prototype", 2, 2))
    assert_allclose(places(visitor), [[8, 3]], atol=0.11)
    visitor.button("Erase").click()
    visitor.click_plot("Prototype", 8, 3)
    assert len(places(visitor)) == 0 and not visitor.error


def test_sliders_run_the_hdp_to_its_limits_and_step_through_trials(visitor):
    visitor.go("playground")
    visitor.press("XOR defeats prototypes")
    for share, clusters in [(0, 2), (1, 40)]:
        visitor.slide("concentration", share, model="second")
        assert len(places(visitor, "second-stored")) == clusters
    visitor.slide("trials", 0.25)
    visitor.press("Step on")
    assert len(places(visitor, "third-stored")) == 11
    visitor.slide("panels", 1)
    assert visitor.canvas("SUSTAIN").is_visible()


def test_a_phone_shows_only_the_panels_in_use(visitor):
    visitor.go("playground")
    visitor.slide("panels", 0)
    size = visitor.page.viewport_size
    visitor.page.set_viewport_size({"width": 390, "height": 844})
    shown = visitor.view.locator(".cl-canvas:visible").count()
    visitor.page.set_viewport_size(size)
    assert shown == 1
