"""A laptop, a lecture hall and a phone."""

import io
import os
from urllib.parse import unquote

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from catlib.stimuli.sets import STIMULUS_SETS
from catlib_dashboard import theme
from catlib_dashboard.pages import PAGES
from tests.browser.driver import HALL, LAPTOP, PHONE, PROJECTOR, wait_until

MISFITS = """(view) => {
  const { scrollWidth, scrollHeight } = document.documentElement;
  const faults = scrollWidth > innerWidth ? ["the page scrolls sideways"] : [];
  if (innerWidth > 900 && scrollHeight > innerHeight) faults.push("the page scrolls down");
  if (innerWidth <= 900) scrollTo(0, scrollHeight);
  const message = document.querySelector(".cl-message");
  const { top, bottom } = message.getBoundingClientRect();
  if (message.scrollHeight > message.clientHeight + 1) faults.push("the message is cut short");
  if (top < 0 || bottom > innerHeight) faults.push("the message is out of sight");
  scrollTo(0, 0);
  for (const plot of view.querySelectorAll(".cl-canvas"))
    if (plot.offsetParent && Math.min(plot.offsetWidth, plot.offsetHeight) < 40)
      faults.push(`${plot.ariaLabel} is squeezed`);
  if (innerWidth <= 900) return faults;
  // A table of data may scroll in its own card, and so may photographs.
  for (const part of view.querySelectorAll(":not(.cl-sheet, .cl-groups, .cl-canvas *)")) {
    const { overflowX, overflowY } = getComputedStyle(part);
    if (part.clientWidth < 2 || `${overflowX} ${overflowY}` === "visible visible") continue;
    const { scrollHeight, clientHeight, scrollWidth, clientWidth } = part;
    const over = Math.max(scrollHeight - clientHeight, scrollWidth - clientWidth);
    if (over > 1) faults.push(`${over} px of "${part.innerText.slice(0, 30)}" are out of sight`);
  }
  const ruler = document.createElement("canvas").getContext("2d");
  for (const menu of view.querySelectorAll(".widget-dropdown select")) {
    const { font, paddingLeft, paddingRight } = getComputedStyle(menu);
    const room = menu.clientWidth - parseFloat(paddingLeft) - parseFloat(paddingRight);
    const words = menu.selectedOptions[0]?.text ?? "";
    ruler.font = font;
    if (menu.offsetParent && ruler.measureText(words).width > room + 1)
      faults.push(`"${words}" is cut off`);
  }
  return faults;
}"""
FRAMES = "async () => { for (let n = 0; n < 3; n++) await new Promise(requestAnimationFrame) }"


@pytest.fixture
def resize(visitor):
    def to(size):
        visitor.page.set_viewport_size(size)
        visitor.page.evaluate(FRAMES)

    yield to
    visitor.page.evaluate("scrollTo(0, 0)")
    to(PROJECTOR)


def test_every_page_fits_a_laptop_a_hall_and_a_phone(visitor, resize):
    """With CATLIB_EVERY_VIEW=1 it opens every tab as well, which takes a minute."""
    faults, sizes = [], [PHONE, HALL, LAPTOP]
    tabs = visitor.page.locator(".cl-tabs button")
    for page in PAGES:
        visitor.go(page)
        count = tabs.count() if os.environ.get("CATLIB_EVERY_VIEW") else 0
        for index in reversed(range(max(count, 1))):
            if count and not tabs.nth(index).get_attribute("aria-current"):
                with visitor.change():
                    tabs.nth(index).dispatch_event("click")
            # Each view starts at the size that the last one ended on, which saves a layout.
            sizes.reverse()
            for size in sizes:
                visitor.page.set_viewport_size(size)
                faults += [(page, index, size, each) for each in visitor.view.evaluate(MISFITS)]
    assert not faults, "\n".join(map(str, faults))


def test_the_controls_stay_put_while_progress_replaces_a_long_hint(visitor, resize):
    visitor.go("biases", "Why it works")
    resize({"width": 920, "height": 700})
    message = visitor.page.locator(".cl-message")
    expect(message.locator("b")).to_contain_text("Drag “Angle rule”")
    before, said = visitor.view.bounding_box(), message.bounding_box()
    assert said["height"] > 50 and said["y"] < before["y"]
    message.evaluate("message => { message.textContent = 'Fitting' }")
    assert visitor.view.bounding_box() == before


def test_in_a_hall_figures_grow_and_the_pointer_finds_its_data(visitor, resize):
    def axis_height():
        """Of the ticks, numbers and label under a figure, in screen pixels."""
        box = visitor.canvas("Categories in use").bounding_box()
        return box["y"] + box["height"] - visitor.pixel("Categories in use", 0, 0)[1]

    visitor.go("chains", "Model chains").press("A narrow bottleneck")
    small = axis_height(), visitor.page.locator("h1").bounding_box()["height"]
    resize(HALL)
    large = axis_height(), visitor.page.locator("h1").bounding_box()["height"]
    axis, heading = np.divide(large, small)
    assert heading == pytest.approx(1920 / 1366, rel=0.05)
    # An axis also has padding of Bokeh's own, which stays as it is.
    assert 1.25 < axis < 1.45

    # Places come from the card's own edges, so that they do not rest on Bokeh's scales.
    visitor.choose("brush", "pink")
    box = visitor.canvas("The start").bounding_box()
    before = visitor.column("start", "code")
    with visitor.change():
        visitor.page.mouse.click(box["x"] + box["width"] * 0.82, box["y"] + box["height"] * 0.68)
    assert np.flatnonzero(visitor.column("start", "code") != before).tolist() == [8 * 6 + 5]

    x, y = visitor.pixel("Simulated chains", 9 * 7 + 2.5, 9 * 3 + 6.5)
    visitor.page.mouse.move(x, y)
    picture = visitor.page.locator(".bk-Tooltip img")
    stimulus = STIMULUS_SETS["shepard-circles"].svg(8 * 2 + 6).replace("currentColor", theme.INK)
    assert unquote(picture.get_attribute("src")).endswith(stimulus)
    tip = picture.bounding_box()
    assert np.hypot(tip["x"] + 48 - x, tip["y"] + 48 - y) < 100

    # Green is striped, so that it can be told from blue without its hue.
    shot = Image.open(io.BytesIO(visitor.canvas("Simulated chains").screenshot())).convert("RGB")
    red, green, blue = np.array(shot, dtype=int).T
    greens = green[(red == 0) & (green > blue + 20)]
    assert 0.2 < np.mean(greens < greens.max() - 30) < 0.5


def test_a_panel_fills_the_screen_and_is_saved_alone(visitor):
    visitor.go("chains", "Model chains")
    card = visitor.view.locator(".cl-card", has_text="Categories in use")
    small = card.bounding_box()
    with visitor.page.expect_download() as saved:
        card.get_by_label("Save this panel").click()
    assert saved.value.suggested_filename.endswith("-categories-in-use.png")
    size = Image.open(saved.value.path()).size
    assert size == pytest.approx((2 * small["width"], 2 * small["height"]), abs=1)

    card.get_by_label("Fill the screen").click()
    large = card.bounding_box()
    assert large["width"] > 1000 and large["height"] > 650
    expect(visitor.canvas("The start")).to_be_hidden()
    visitor.slide("train_size", 0.5)
    visitor.page.keyboard.press("Escape")
    assert card.bounding_box() == small


def test_on_a_phone_a_swipe_scrolls_and_a_tap_or_a_drag_acts(visitor, resize):
    page = visitor.go("chains", "Model chains").page
    visitor.press("A narrow bottleneck")
    visitor.choose("start", "Islands")
    visitor.choose("brush", "pink")
    resize(PHONE)
    screen = visitor.context.new_cdp_session(page)

    def touch(x, y, across=0, down=0, rest=0):
        def send(kind, *points):
            screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})

        send("touchStart", {"x": x, "y": y})
        page.wait_for_timeout(rest)
        for share in np.linspace(0.25, 1, 4) if across or down else ():
            send("touchMove", {"x": x + share * across, "y": y + share * down})
        # A finger that stops before it lifts does not fling the page.
        page.wait_for_timeout(150 if across or down else 0)
        send("touchEnd")
        page.evaluate(FRAMES)

    def painted():
        return np.flatnonzero(visitor.column("start", "code") == 3).tolist()

    touch(*visitor.pixel("The start", 4.5, 3.5), 6, -120)
    assert page.evaluate("scrollY") > 60
    touch(*visitor.pixel("The start", 0.5, 4.5))
    touch(*visitor.pixel("The start", 2.5, 4.5), across=42)
    touch(*visitor.pixel("The start", 7.5, 4.5), down=42, rest=500)
    wait_until(lambda: 61 in painted())
    assert painted() == [4, 20, 28, 60, 61]

    slider, panel = visitor.control("train_size"), visitor.view.locator(".cl-controls")
    number = slider.locator(".widget-readout")

    def on(part, share):
        panel.evaluate("(panel) => (panel.scrollTop = 0)")
        page.evaluate(FRAMES)
        box = slider.locator(part).bounding_box()
        return box["x"] + share * box["width"], box["y"] + box["height"] / 2

    before = number.inner_text()
    for part in (".noUi-base", ".noUi-handle"):
        touch(*on(part, 0.9), 20, -80)
        assert panel.evaluate("(panel) => panel.scrollTop") > 20
        assert number.inner_text() == before
    with visitor.change():
        touch(*on(".noUi-handle", 0.5), across=-80)
    assert float(number.inner_text()) < float(before)
    with visitor.change():
        touch(*on(".noUi-base", 0.9))
    assert float(number.inner_text()) > float(before)
    screen.detach()
