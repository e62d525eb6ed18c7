"""Placing a stimulus on the Playground, in headless Chromium at 1366x768, on the server's cores.

A time runs from the click until every panel has painted its relearned model. Clicks go along the
top and bottom edges, where each adds a stimulus.
"""

from collections.abc import Iterator
from statistics import median

from playwright.sync_api import sync_playwright

from tests.browser.driver import Server, Visitor, launch

from .paint import time_to_paint
from .timing import Row


def edit_times(visitor: Visitor, y: float) -> Iterator[float]:
    for step in range(15):
        point = visitor.pixel("Prototype", 0.5 + 0.6 * step, y)
        yield time_to_paint(visitor, lambda point=point: visitor.page.mouse.click(*point))


def rows() -> Iterator[Row]:
    with Server() as server, sync_playwright() as playwright:
        visitor = Visitor(launch(playwright), server.url).open("playground")
        yield Row("an edit, three panels", median(edit_times(visitor, 0.2)), at_most=0.1)
        visitor.slide("panels", 1)
        yield Row("an edit, four panels", median(edit_times(visitor, 9.8)), at_most=0.1)
        visitor.close()
