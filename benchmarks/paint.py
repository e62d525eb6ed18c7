"""Times what a visitor sees: from an input event until every figure has painted the answer."""

import contextlib

import numpy as np
from playwright.sync_api import TimeoutError as WaitedTooLong

from tests.browser.driver import VIEW

_START_CLOCK = """() => {
  const frame = document.querySelector(".cl-frame");
  const before = frame.dataset.drawn;
  const tick = () => new Promise((resolve) => setTimeout(resolve));
  // Bokeh's throttle can lose a promise, and then `ready` never settles although the plot paints.
  const clean = async (plot) => {
    for (let frames = 0; frames < 3; ) {
      await new Promise(requestAnimationFrame);
      const dirty = plot._invalidate_all || plot._invalidated_painters.size || !plot.has_finished();
      frames = dirty && plot.is_displayed ? 0 : frames + 1;
    }
  };
  const painted = (plot) => Promise.race([plot.ready, clean(plot)]);
  let start;
  for (const name of ["mousedown", "change"])
    addEventListener(name, (event) => (start ??= event.timeStamp), { capture: true, once: true });
  window.painted = new Promise((resolve) => {
    const observer = new MutationObserver(async () => {
      if (frame.dataset.drawn === before) return;
      observer.disconnect();
      const canvases = () => [...document.querySelectorAll("VIEW .cl-canvas")];
      do await tick();
      while (!document.querySelector("VIEW .cl-stage > *")
        || document.querySelector("VIEW .cl-card:empty")
        || canvases().some((canvas) => canvas.offsetParent && !canvas.plotView));
      await Promise.all(canvases().map(({ plotView }) => plotView && painted(plotView)));
      await tick();
      resolve((performance.now() - start) / 1000);
    });
    observer.observe(frame, { attributes: true });
    setTimeout(() => resolve(5), 5000);
  });
}""".replace("VIEW", VIEW)
_AT_REST = "() => document.querySelector('.cl-frame').dataset.busy === 'false'"


def time_to_paint(visitor, action):
    """Seconds from the input that `action` makes to its first answer; 5 at the most."""
    visitor.page.evaluate(_START_CLOCK)
    action()
    seconds = visitor.page.evaluate("window.painted")
    # A page that refines for longer than this is interrupted, as it would be by a visitor.
    with contextlib.suppress(WaitedTooLong):
        visitor.page.wait_for_function(_AT_REST, timeout=600, polling=50)
    visitor.await_sliders()
    return seconds


def slider_times(visitor, slider, rng, moves):
    """Click at random places along a slider, in alternate halves, and end where it began."""
    track, handle = slider.locator(".noUi-base"), slider.locator(".noUi-handle")
    track.scroll_into_view_if_needed()
    box, home = track.bounding_box(), handle.bounding_box()
    home_share = (home["x"] + home["width"] / 2 - box["x"]) / box["width"]
    shares, last = [], home_share
    for _ in range(moves - 1):
        far = [
            share
            for share in rng.random(50)
            if min(abs(share - last), abs(share - home_share)) > 0.25
        ]
        last = far[0] if far else home_share
        shares.append(last)
    times = []
    for share in [*shares, home_share]:
        point = box["x"] + np.clip(share * box["width"], 0.5, box["width"] - 0.5), box["y"] + 2
        times.append(time_to_paint(visitor, lambda point=point: visitor.page.mouse.click(*point)))
    return times


def menu_times(visitor, menu):
    """Seconds for every other entry of a menu, by its text. It ends on the first one again."""
    select = menu.locator("select").element_handle()
    home = select.evaluate("select => select.selectedIndex")
    entries = select.evaluate("select => [...select.options].map((option) => option.text)")
    others = [index for index in range(len(entries)) if index != home]
    return {
        entries[index]: time_to_paint(
            visitor, lambda index=index: select.select_option(index=index, force=True)
        )
        for index in ([*others, home] if others else [])
    }


def each_view(visitor, page):
    """Open a page's views in turn, and yield while each is on screen."""
    tabs = visitor.go(page).page.locator(".cl-tabs button")
    for index in range(max(tabs.count(), 1)):
        if index:
            time_to_paint(visitor, tabs.nth(index).click)
        yield
