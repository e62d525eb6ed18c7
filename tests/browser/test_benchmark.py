from catlib.benchmarking import Results
from tests.browser.driver import PHONE, PROJECTOR


def test_a_cell_shows_people_beside_the_model_and_own_results_open(visitor, tmp_path):
    def click(key):
        with visitor.change():
            visitor.view.locator(f"button[value='{key}']").click()
        assert visitor.view.locator("[aria-pressed=true]").get_attribute("value") == key

    stored = Results.open()
    visitor.go("benchmark")
    assert visitor.view.locator(".cl-scores button").count() == len(stored.cells)
    click("kruschke1996/Exemplar")
    drawn = visitor.data("effect")
    assert drawn["label"] == ["Exemplar (simulated)", "People"]
    assert drawn["y"][1][3] > 0.5 > drawn["y"][0][3]
    assert "rare one" in visitor.view.locator(".cl-claims .cl-no").last.inner_text()
    assert "Kruschke (1996)" in visitor.view.inner_text()

    # On a phone, the last row is tapped with the picture in sight.
    visitor.page.set_viewport_size(PHONE)
    click("conaway2017/chance")
    picture = visitor.canvas("XOR").bounding_box()
    table = visitor.view.locator(".cl-scores-card").bounding_box()
    visitor.page.set_viewport_size(PROJECTOR)
    assert 0 < picture["y"] < table["y"] - 150 and table["y"] + table["height"] <= PHONE["height"]

    stored.cells["medin1978", "<b>Mine"] = stored.cells["medin1978", "Exemplar"]
    stored.write(tmp_path / "mine.json")
    visitor.upload("Open results", tmp_path / "mine.json")
    assert visitor.view.locator(".cl-scores th", has_text="<b>Mine").count() == 1
    click("medin1978/<b>Mine")
    assert visitor.data("effect")["label"][0] == "<b>Mine (simulated)"
    visitor.press("Close")
    assert "no score for that model" in visitor.view.inner_text() and not visitor.error
