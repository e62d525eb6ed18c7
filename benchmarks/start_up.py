"""Starting, and a kernel's resident memory. A link is timed until its first plot has painted."""

import subprocess
import sys
import time
from statistics import median

import numpy as np
from playwright.sync_api import sync_playwright

from catlib_dashboard.app import HOME
from catlib_dashboard.pages import PAGES
from tests.browser.driver import VIEW, Server, Visitor, launch

from .paint import each_view, menu_times, slider_times
from .timing import Row, seconds

_FIRST_PLOT = f"""() => document.querySelector("{VIEW} .cl-canvas")?.plotView?.has_finished()
  && Number(document.querySelector(".cl-frame").dataset.drawn) > 1 && performance.now() / 1000"""


def _python(code):
    return seconds(lambda: subprocess.run([sys.executable, "-c", code], check=True))


def _link_to_plot(visitor, page):
    visitor.page.goto(f"{visitor.url}?page={page}", wait_until="commit")
    return visitor.page.wait_for_function(_FIRST_PLOT, polling=20).json_value()


def _megabytes(kernel):
    return kernel.memory_info().rss / 1e6


def rows():
    numpy = {"peer": "import numpy", "peer_value": _python("import numpy")}
    yield Row("import catlib", _python("import catlib"), at_most=0.5, **numpy)
    yield Row("import catlib, and a model", _python("import catlib; catlib.Exemplar"), **numpy)
    with sync_playwright() as playwright:
        browser = launch(playwright)
        with Server() as server:
            visitor = Visitor(browser, server.url)
            cold = _link_to_plot(visitor, HOME)
            yield Row("link to first plot: cold kernel, empty browser cache", cold, at_most=4)
            for page, most in ((HOME, 1), ("chains", 1.5)):
                times = []
                for _ in range(3):
                    time.sleep(8)
                    times.append(_link_to_plot(visitor, page))
                yield Row(f"link to first plot: preheated, {page}", median(times), at_most=most)
            yield from _memory(server, visitor)
            yield from _memory_in_use(server, visitor)
            visitor.close()


def _fresh_kernel(server, visitor):
    time.sleep(8)
    kernel = max(server.kernels(), key=lambda process: process.create_time())
    visitor.open(HOME)
    return kernel


def _use_every_control(visitor, page):
    rng = np.random.default_rng()
    for _ in each_view(visitor, page):
        for slider in visitor.view.locator(".widget-hslider:visible").all():
            slider_times(visitor, slider, rng, 2)
        for menu in visitor.view.locator(".widget-dropdown:visible").all():
            # Choosing from one menu can hide another, and NUTS would load torch.
            if menu.count() and "NUTS" not in menu.inner_text():
                menu_times(visitor, menu)


def _memory_in_use(server, visitor):
    kernel = _fresh_kernel(server, visitor)
    for page in PAGES:
        _use_every_control(visitor, page)
    job = "kernel after every slider and menu of every view"
    yield Row(job, _megabytes(kernel), "MB", note=_torch(kernel))
    private = kernel.memory_full_info().uss / 1e6
    yield Row("of that, not shared with the spare kernel", private, "MB")


def _torch(kernel):
    loaded = any("libtorch" in mapped.path for mapped in kernel.memory_maps())
    return f"torch is {'loaded' if loaded else 'not loaded'}"


def _memory(server, visitor):
    kernel = _fresh_kernel(server, visitor)
    yield Row("kernel on the first page", _megabytes(kernel), "MB")
    for page in PAGES:
        visitor.go(page)
    size = _megabytes(kernel)
    yield Row("kernel after opening every page", size, "MB", note=_torch(kernel))
    visitor.go("gradients")
    handle = visitor.view.locator(".noUi-handle:visible").first
    sizes = []
    for moves in (100, 1000):
        for move in range(moves):
            with visitor.change():
                handle.press("ArrowRight" if move // 10 % 2 == 0 else "ArrowLeft")
        sizes.append(_megabytes(kernel))
    yield Row("growth over 1,000 slider moves", sizes[1] - sizes[0], "MB", at_most=2)
