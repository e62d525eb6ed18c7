"""A class on one machine, over loopback. 30 Chromium tabs open the link, one every two seconds.
Then all answer 16 trials together, a second after each appears, and go on to their results.
Memory is that of the server and its kernels, with shared pages counted once. The tabs use the same
cores as the server, which real students do not. CATLIB_VISITORS sets another number of tabs."""

import os
import statistics
import tempfile
import time

import psutil
from playwright.sync_api import sync_playwright

from tests.browser.driver import PHONE, Server, Visitor, launch, wait_until
from tests.browser.participant import await_results, played, set_playing, start

from .timing import Row

VISITORS = int(os.environ.get("CATLIB_VISITORS", "30"))
ARRIVAL_SECONDS = 2
PATIENCE_MS = 300_000
_NOTE_WHEN_SERVED = """new MutationObserver((_, watcher) => {
  if (!document.querySelector(".cl-entry")) return;
  window.servedAt = Date.now() / 1000;
  watcher.disconnect();
}).observe(document, { childList: true, subtree: true })"""


def rows():
    with (
        tempfile.TemporaryDirectory() as folder,
        Server("--classroom", folder) as server,
        sync_playwright() as playwright,
    ):
        browser = launch(playwright)
        students = [Visitor(browser, server.url, PHONE) for _ in range(VISITORS)]
        arrived, served = arrive(students)
        spread = f"arrivals over {arrived[-1] - arrived[0]:.0f} s"
        yield Row(f"Serve {VISITORS} visitors", max(served) - arrived[0], at_most=90, note=spread)
        yield Row("The longest wait", max(b - a for a, b in zip(arrived, served, strict=True)))
        yield Row("Memory on arrival", gigabytes(server), "GB", at_most=8)

        for student in students:
            start(student)
        for student in students:
            set_playing(student, limit=16, thinking=1)
        waits = [trial["wait"] for student in students for trial in played(student)]
        tail = f"95th percentile {1000 * statistics.quantiles(waits, n=20)[-1]:.0f} ms"
        yield Row("Answer to feedback, median", statistics.median(waits), at_most=0.1, note=tail)

        for student in students:
            set_playing(student)
            played(student)
            await_results(student)
        yield Row("Memory with all results open", gigabytes(server), "GB", at_most=8)

        for student in students:
            student.close()
        wait_until(lambda: len(server.kernels()) <= 1)
        left = len(server.kernels()) - 1
        yield Row("Kernels left", left, "kernels", at_most=0, note="beside the one kept ready")


def arrive(students):
    """When each opened the link, and when their menu appeared."""
    for student in students:
        student.context.set_default_timeout(PATIENCE_MS)
        student.page.add_init_script(_NOTE_WHEN_SERVED)
    arrived, first = [], time.time()
    for index, student in enumerate(students):
        time.sleep(max(first + index * ARRIVAL_SECONDS - time.time(), 0))
        arrived.append(time.time())
        # `goto` would wait for the server, and so hold back the next arrival.
        student.page.evaluate(
            "(link) => setTimeout(() => location.assign(link))", f"{student.url}&page=take-part"
        )
    return arrived, [s.page.wait_for_function("window.servedAt").json_value() for s in students]


def gigabytes(server):
    processes = [psutil.Process(server.process.pid), *server.kernels()]
    usages = [process.memory_full_info() for process in processes]
    return sum(getattr(usage, "pss", usage.rss) for usage in usages) / 1e9
