"""What surrounds every page: links, exports, small screens, and working offline."""

import io
import re

import numpy as np
import pandas as pd
from PIL import Image
from playwright.sync_api import expect

AXES = "(canvases) => canvases.map((c) => c.plotView.canvas_view.overlays.canvas.toDataURL())"
NOTE_FIRST_PAINT = """(canvases) => canvases.forEach((canvas) =>
  canvas.plotView.repainted.connect(() => (canvas.paintedAt ??= document.timeline.currentTime)))"""
NEXT_FRAMES = """(async () => {
  for (let frame = 0; frame < 4; frame++) await new Promise(requestAnimationFrame);
})()"""


def test_exports_hold_what_is_on_screen(visitor):
    visitor.go("chains", "Model chains").press("A narrow bottleneck")
    assert "six training items" in visitor.message
    table = pd.read_csv(io.BytesIO(visitor.download("CSV")))
    plotted = visitor.data("categories")["y"][0]
    assert table.query("measure == 'categories'")["mean"].tolist() == plotted
    figure = visitor.download("Figure")
    assert figure.startswith(b"\x89PNG")
    assert len(figure) > 50_000  # a blank one is a tenth of that
    visitor.button("Code").click()
    expect(visitor.page.locator("dialog pre")).to_contain_text("train_size=6")
    visitor.button("Close").click()


def test_a_saved_figure_is_sharp_on_a_coarse_screen(visitor):
    visitor.go("chains", "Model chains").press("A narrow bottleneck")
    maps = visitor.canvas("Simulated chains").bounding_box()
    stage = visitor.view.locator(".cl-stage").bounding_box()
    left, top = (2 * round(maps[axis] - stage[axis]) for axis in "xy")
    figure = np.array(Image.open(io.BytesIO(visitor.download("Figure"))).convert("L"), dtype=int)
    assert figure.shape[1] == 2 * stage["width"]
    # Enlarging would spread every edge over two pixels, so that no step went all the way.
    headings = figure[top : top + 40, left : left + 2 * int(maps["width"])]
    assert np.abs(np.diff(headings)).max() > 0.8 * np.ptp(headings)
    assert visitor.page.evaluate("devicePixelRatio") == 1


def test_hidden_figures_leave_the_page_and_come_back_as_they_were(visitor):
    def picture():
        visitor.page.evaluate(NEXT_FRAMES)
        return np.array(Image.open(io.BytesIO(visitor.view.locator(".cl-stage").screenshot())), int)

    visitor.go("chains", "Model chains").press("A narrow bottleneck")
    before = picture()
    visitor.go("gradients", "One example")
    # Left in, they would slow every other figure's repaint.
    expect(visitor.page.locator(".cl-hidden .bk-Figure")).to_have_count(0)
    visitor.go("chains", "Model chains")
    expect(visitor.view.locator(".bk-Figure:visible")).to_have_count(5)
    # The edges of letters may be smoothed differently.
    assert np.mean(picture() != before) < 0.005


def test_figures_paint_in_one_frame_and_their_axes_keep_up(visitor):
    visitor.go("chains", "Model chains").choose("start", "Random, 2 categories")
    plots = visitor.view.locator(".cl-canvas")
    visitor.page.evaluate(NEXT_FRAMES)
    before = plots.evaluate_all(AXES)
    plots.evaluate_all(NOTE_FIRST_PAINT)
    visitor.choose("start", "Random, 4 categories")
    visitor.page.evaluate(NEXT_FRAMES)
    frames = plots.evaluate_all("(canvases) => canvases.map((canvas) => canvas.paintedAt)")
    assert len(frames) == 5
    assert set(frames) == {max(frames)}
    after = plots.evaluate_all(AXES)
    assert after[-1] != before[-1]  # it now counts up to four categories
    plots.evaluate_all(
        f"(canvases) => (canvases.forEach((c) => c.plotView.request_repaint()), {NEXT_FRAMES})"
    )
    assert plots.evaluate_all(AXES) == after


def test_a_copied_link_restores_the_state_and_can_hide_controls(visitor):
    visitor.context.grant_permissions(["clipboard-read", "clipboard-write"])
    visitor.go("chains", "Model chains").press("Canini's bias, as printed")
    before = visitor.data("chains")
    visitor.button("Copy link").click()
    link = visitor.page.evaluate("navigator.clipboard.readText()")
    visitor.page.goto(f"{link}&hide=train_size&start_from=<b>&learner.decay=1.000001")
    visitor.settle()
    assert visitor.data("chains") == before
    expect(visitor.control("specificity").locator(".widget-readout")).to_have_text("0.3717")
    expect(visitor.control("train_size")).to_be_hidden()
    assert "no setting 'start_from'" in visitor.error

    # A value between a slider's steps is kept, and a slider with an added stop still ends rightly.
    visitor.slide("response_scaling", 1)
    expect(visitor.page).to_have_url(re.compile(r"response_scaling=20.0&.*decay=1.000001&"))


def test_the_controls_beside_people_need_no_scrolling(visitor):
    visitor.go("chains", "Beside people").press("Attend to angle")
    panel = visitor.view.locator(".cl-controls")
    # Another test's link may have opened the fold.
    for heading in panel.locator(".cl-fold.cl-open > :first-child:visible").all():
        heading.click()
    expect(panel.locator(".cl-fold.cl-open:visible")).to_have_count(0)
    assert panel.evaluate("(panel) => panel.scrollHeight - panel.clientHeight") == 0
    expect(visitor.view.get_by_text("Human data: Carr")).to_be_in_viewport()


def test_a_file_over_the_limit_is_refused_before_it_is_sent(visitor, tmp_path):
    huge = tmp_path / "huge.csv"
    with huge.open("wb") as file:
        file.truncate(101 * 10**6)
    upload = visitor.go("chains", "Beside people").view.locator(".cl-upload")
    upload.locator("input").set_input_files(huge)
    expect(upload).to_contain_text("That is 101 MB; the limit is 100 MB.")
