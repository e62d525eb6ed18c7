import numpy as np
import pandas as pd
from numpy.testing import assert_allclose

from catlib.hong_wang import NoiseStudy, nearest_pictures, rocks


def curves(visitor, name):
    data = visitor.data(name)
    return dict(zip(data["label"], data["y"], strict=True))


def test_sliders_redraw_the_exemplars_and_the_librarys_curves(visitor):
    visitor.go("mental-samples")
    visitor.slide("items", 0)
    visitor.slide("mental_samples", 0)
    assert visitor.data("stored")["code"] == [0, 0, 0, 1, 1, 1]
    assert visitor.data("generated")["marker"] == ["circle", "square"]
    expected = NoiseStudy(items=3, mental_samples=1).run(100, rng=0)
    by_noise = curves(visitor, "by-noise")
    assert_allclose(by_noise["imagined"], expected.band("confidence", "generated")[0])
    assert_allclose(curves(visitor, "gap")["remembered"], expected.band("gap", "stored")[0])
    visitor.slide("noise_dimensions", 1)
    by_samples = curves(visitor, "by-samples")
    assert_allclose(by_samples["remembered"][-1], by_noise["remembered"][-1], atol=0.005)


def test_a_component_moves_a_digit_and_a_table_replaces_the_digits(visitor, tmp_path):
    visitor.go("mental-samples", "Digits and your data")
    three = visitor.column("along", "image")[0]
    visitor.click_plot("What is learned", 1.5, 2.5)
    prototype, moved = np.hsplit(visitor.column("along", "image")[0], 2)
    assert not np.array_equal(prototype, moved)
    assert not np.array_equal(prototype, np.hsplit(three, 2)[0])
    visitor.slide("score", 0.5)
    assert np.array_equal(visitor.column("along", "image")[0], np.hstack([prototype, prototype]))

    table = pd.DataFrame(np.random.default_rng(0).normal(size=(12, 5)), columns=list("pqrst"))
    table["p"] += np.tile([0, 50], 6)
    table.to_csv(tmp_path / "bare.csv", index=False)
    table.assign(label=["<b>cat", "dog"] * 6).to_csv(tmp_path / "pets.csv", index=False)
    visitor.upload("Load an embedding table", tmp_path / "bare.csv")
    assert "needs a “Label”" in visitor.view.locator(".cl-dialog").inner_text()
    visitor.upload("Load an embedding table", tmp_path / "pets.csv")
    visitor.view.get_by_text("pets.csv: 12 stimuli, 5 features.").wait_for()
    assert visitor.data("sheet-columns")["text"] == ["1", "2"]
    assert "Categories: 1 <b>cat, 2 dog." in visitor.view.inner_text()
    assert_allclose(curves(visitor, "few-shot")["remembered"], [1, 1, 1, 1])


def test_rocks_follow_the_sliders_and_the_clicks(visitor, shared):
    def shown(card):
        images = visitor.view.locator(f".cl-{card} img")
        return images.evaluate_all("images => images.map((each) => each.alt)")

    def click(picture):
        with visitor.change():
            visitor.view.get_by_role("button", name=picture).click()

    visitor.go("mental-samples", "Photographs")
    visitor.slide("reach", 1)
    click(shown("prototypes")[1])
    expected = nearest_pictures(rocks(), reach=4, rng=0).query("category == 'metamorphic'")
    assert shown("components") + shown("generated") == list(expected["picture"][1:])
    assert visitor.view.get_by_text("Nearest real pictures").count() == 3
    assert visitor.view.locator("img").first.evaluate("image => image.naturalWidth") == 160

    with visitor.change():
        visitor.button("Teach by clicking").click()
    visitor.press("Forget what I taught")
    click("igneous/Obsidian 1")
    likeness = np.linalg.norm(rocks().stimuli - rocks().stimuli[20], axis=1)
    assert shown("sorted") == list(rocks().names[likeness.argsort()])

    drop = "const data = new DataTransfer(); data.items.add(new File(['text'], 'cat.jpg')); data"
    dropped = {"dataTransfer": visitor.page.evaluate_handle(drop)}
    with visitor.change():
        visitor.view.locator(".cl-drop").dispatch_event("drop", dropped)
    assert "'cat.jpg' is damaged" in visitor.error
