import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from playwright.sync_api import expect

import catlib
from catlib.data.chains import chain_table
from catlib.stimuli.grids import grid
from catlib.stimuli.structures import STRUCTURES
from catlib_dashboard import theme
from tests.browser.driver import wait_until

COLORS = theme.packed(theme.rgb(theme.CATEGORIES))
MODEL = catlib.Exemplar(response_scaling=2.5, pooling="mean")


def drawn_codes(visitor, name):
    """(rows, columns, 64) read back from the pixels; -1 where a cell is blank."""
    pixels = visitor.column(name, "image")[0]
    maps = pixels.reshape(len(pixels) // 9, 9, -1, 9)[:, :8, :, :8].transpose(0, 2, 3, 1)
    matches = maps.reshape(*maps.shape[:2], 64, 1) == COLORS
    return np.where(matches.any(axis=-1), matches.argmax(axis=-1), -1)


def test_sliders_redraw_the_librarys_chains(visitor):
    visitor.go("chains", "Model chains")
    visitor.slide("train_size", 0)
    visitor.slide("specificity", 1)
    model, start = MODEL.replace(specificity=20), STRUCTURES["islands"].labels
    chains = catlib.iterate(model, grid(8), start, chains=1000, train_size=2, rng=0)
    assert_array_equal(drawn_codes(visitor, "chains"), chains.codes[:4])
    assert_allclose(visitor.column("categories", "y")[0], chains.categories_in_use().mean(axis=0))

    visitor.choose("learner", "Prototype")
    expect(visitor.control("form")).to_be_visible()
    expect(visitor.control("metric")).to_be_hidden()
    visitor.view.get_by_text("More of the model").click()
    expect(visitor.control("metric")).to_be_visible()
    visitor.choose("form", "normal")
    expect(visitor.control("metric")).to_be_hidden()


def test_painting_by_mouse_and_by_keyboard_sets_the_start(visitor):
    visitor.choose("brush", "pink")
    mouse = visitor.page.mouse
    mouse.move(*visitor.pixel("The start", 0.5, 2.5))
    mouse.down()
    mouse.move(*visitor.pixel("The start", 7.5, 2.5))  # one jump, as in a quick stroke
    mouse.up()
    mouse.move(*visitor.pixel("The start", 0.5, 7.5), steps=5)  # paints nothing
    visitor.canvas("The start").press("ArrowDown")
    visitor.canvas("The start").press("Enter")
    expected = STRUCTURES["islands"].labels.copy()
    expected[[*range(2, 64, 8), 36]] = 3
    wait_until(lambda: (drawn_codes(visitor, "chains")[:, 0] == expected).all())
    assert_array_equal(visitor.column("start", "code"), expected)


def test_replay_reveals_generations_and_marks_what_people_saw(visitor, shared):
    people = catlib.datasets.carr2020().chains
    visitor.go("chains", "Beside people")
    assert_array_equal(drawn_codes(visitor, "people"), people.codes)
    assert_array_equal(drawn_codes(visitor, "model")[:, 0], people.codes[:, 0])

    visitor.button("Step").click()
    wait_until(lambda: (drawn_codes(visitor, "people")[:, 2:] == -1).all())
    x, y = (visitor.column("people-seen", axis).astype(int) for axis in "xy")
    first_map = (x < 8) & (y < 8)
    assert sorted(8 * x[first_map] + y[first_map]) == list(np.flatnonzero(people.seen[0, 0]))
    visitor.button("Play").click()
    wait_until(lambda: (drawn_codes(visitor, "people")[:, 3] >= 0).all())
    visitor.button("Show all").click()
    wait_until(lambda: (drawn_codes(visitor, "people") == people.codes).all())


def test_one_slider_turns_noise_into_stripes(visitor):
    def unlike_down_a_column():
        return (np.diff(drawn_codes(visitor, "chains")[:, -1].reshape(-1, 8)) != 0).mean()

    visitor.go("chains", "Own answers")
    assert unlike_down_a_column() > 0.45
    visitor.slide("own_answers", 1)
    assert unlike_down_a_column() < 0.2


def test_hovering_over_a_cell_shows_its_stimulus(visitor):
    visitor.go("chains", "Model chains")
    visitor.page.mouse.move(*visitor.pixel("Simulated chains", 9 + 3.5, 7.5), steps=2)
    picture = visitor.page.locator(".bk-tooltip-content img")
    assert '<circle r="48' in picture.get_attribute("src").replace("%22", '"')


def test_doubtful_columns_wait_to_be_confirmed(visitor, tmp_path):
    chains = catlib.iterate(MODEL, grid(8), STRUCTURES["rule"].labels, generations=3, rng=0)
    table = chain_table(chains, ["x", "y"]).drop(columns="version")
    table.assign(pause=table.index % 7).to_csv(tmp_path / "lab.csv", index=False)
    visitor.go("chains", "Beside people")
    visitor.upload("Upload chains", tmp_path / "lab.csv")
    expect(visitor.view.get_by_text("not coordinates: 'pause'")).to_be_visible()
    expect(visitor.view.get_by_text("Coordinates: 'x', 'y'")).to_have_count(0)
    visitor.press("Confirm")
    expect(visitor.view.get_by_text("Coordinates: 'x', 'y'")).to_be_visible()
    assert_array_equal(drawn_codes(visitor, "people")[:, :4], chains.codes)
