"""The memory of 30 visitors who explore, and keep their tabs open.

Each begins on Start and goes on to three other pages, drawn at random. There they open every view
and move every slider away and back. Memory is the proportional set size of the server and its
kernels, which counts what they share once.
"""

import numpy as np
import psutil
from playwright.sync_api import sync_playwright

from catlib_dashboard.app import HOME
from catlib_dashboard.pages import PAGES
from tests.browser.driver import Server, Visitor, launch

from .paint import each_view, slider_times
from .timing import Row

VISITORS, PAGES_EACH = 30, 3


def rows():
    rng = np.random.default_rng(0)
    others = [page for page in PAGES if page != HOME]
    with Server() as server, sync_playwright() as playwright:
        browser = launch(playwright)
        for _ in range(VISITORS):
            visitor = Visitor(browser, server.url).open(HOME)
            for page in rng.choice(others, PAGES_EACH, replace=False):
                for _ in each_view(visitor, page):
                    for slider in visitor.view.locator(".widget-hslider:visible").all():
                        slider_times(visitor, slider, rng, 2)
        processes = [psutil.Process(server.process.pid), *server.kernels()]
        sizes = [process.memory_full_info().pss / 1e6 for process in processes]
        note = f"{len(sizes) - 1} kernels with the spare, the largest of {max(sizes):.0f} MB"
        yield Row(f"{VISITORS} visitors who explore", sum(sizes), "MB", at_most=8000, note=note)
