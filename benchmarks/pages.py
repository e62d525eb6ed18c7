"""Every slider and menu of every view, in headless Chromium at 1366x768, on the server's cores.

A time runs from the input event until all figures have painted the first answer. Sliders are
clicked at random places. The peer is the bare stack: one slider that swaps a 200x200 image.
"""

import os
import time
from pathlib import Path

import numpy as np
from catlib_dashboard.pages import PAGES
from playwright.sync_api import sync_playwright

from tests.browser.driver import Server, Visitor, launch

from .paint import median, menu_times, slider_times, time_to_paint
from .timing import Row

MOVES = 5


def _name(control):
    return control.locator(".widget-label").inner_text().strip()


def _visible(visitor, kind):
    return visitor.view.locator(f".widget-{kind}:visible").all()


def _view_rows(visitor, title, floor, rng):
    sliders = {
        _name(slider): slider_times(visitor, slider, rng, MOVES)
        for slider in _visible(visitor, "hslider")
    }
    if sliders:
        times = np.concatenate(list(sliders.values()))
        worst = max(sliders, key=lambda name: median(sliders[name]))
        note = (
            f"p95 {1000 * np.quantile(times, 0.95):.0f} ms; "
            f"slowest: {worst}, {1000 * median(sliders[worst]):.0f} ms"
        )
        job = f"{title}: {len(sliders)} slider{'s' * (len(sliders) > 1)}"
        yield Row(job, median(times), peer="bare", peer_value=floor, at_most=0.1, note=note)
    menus = {_name(menu): menu_times(visitor, menu) for menu in _visible(visitor, "dropdown")}
    if menus := {name: [t for t in times if t] for name, times in menus.items() if any(times)}:
        worst = max(menus, key=lambda name: max(menus[name]))
        note = f"slowest: {worst}, {1000 * max(menus[worst]):.0f} ms"
        every = np.concatenate(list(menus.values()))
        yield Row(f"{title}: menus", median(every), at_most=0.3, note=note)


def rows():
    # For a quick look at some pages: CATLIB_PAGES=chains,biases
    wanted = os.environ.get("CATLIB_PAGES", ",".join(PAGES)).split(",")
    bare = Path(__file__).with_name("bare_page.py")
    rng = np.random.default_rng()
    with Server("--models", bare) as server, sync_playwright() as playwright:
        visitor = Visitor(launch(playwright), server.url).open("bare")
        time.sleep(8)  # the server is heating the next visitor's kernel
        floor = median(slider_times(visitor, _visible(visitor, "hslider")[0], rng, 20))
        openings = {}
        for page in wanted:
            link = visitor.page.locator(f".cl-frame nav a[href='?page={page}']")
            seconds = time_to_paint(visitor, link.click)
            tabs = visitor.page.locator(".cl-tabs button")
            for index in range(max(tabs.count(), 1)):
                title = PAGES[page]
                if tabs.count():
                    title += f" / {tabs.nth(index).inner_text()}"
                openings[title] = (
                    time_to_paint(visitor, tabs.nth(index).click) if index else seconds
                )
                yield from _view_rows(visitor, title, floor, rng)
        slowest = sorted(openings, key=lambda title: -(openings[title] or 8))[:4]
        note = "; ".join(f"{title} {1000 * (openings[title] or 8):.0f} ms" for title in slowest)
        yield Row("first opening of a view", median(openings.values()), at_most=0.5, note=note)
        visitor.close()
