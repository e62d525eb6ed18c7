"""A kernel for each tab: one kept ready, a cap on their number, and none left behind.

Voila's own pool has no cap, starts every kernel of a burst at once, and is emptied for good by
Jupyter's culler.
"""

import asyncio
import os
import time
from collections.abc import Callable, Coroutine
from typing import Any, NamedTuple

# The next spare waits until the page that took the last one has loaded.
_REFILL_SECONDS = 1.5
_GRACE_WHEN_FULL = 30
_CLOSING_SECONDS = 15


class Ready(NamedTuple):
    """A kernel that has run the app, and the page that connects to it."""

    kernel_id: str
    html: str


class Kernels:
    """Hands out kernels, and ends those whose tab has gone.

    Parameters
    ----------
    manager : Jupyter's kernel manager
    render : runs the app in a started kernel, and gives its page
    limit : how many tabs may have a kernel at once
    grace : seconds for which a kernel is kept without a connection, as while a phone is locked
    spare : whether one is kept ready
    guests_welcome : asked now and then. Once it says no, every guest's kernel is ended.
    """

    def __init__(
        self,
        manager: Any,
        render: Callable[[str], Coroutine[Any, Any, str]],
        limit: int,
        grace: float,
        spare: bool = True,
        guests_welcome: Callable[[], bool] = lambda: True,
    ) -> None:
        self._keeps_spare, self._guests_welcome = spare, guests_welcome
        self._guests: set[str] = set()
        self._manager, self._render = manager, render
        self._limit, self._grace = limit, grace
        # With one start a core, a burst is served in order and the first do not wait for the last.
        self._cores = asyncio.Semaphore(os.cpu_count() or 1)
        self._spare: asyncio.Task[Ready | None] | None = None
        self._waiting = 0
        self._last_connected: dict[str, float] = {}
        self._tasks: set[asyncio.Task[Any]] = set()

    def full(self, guest: bool = False) -> bool:
        """Guests leave one place for the teacher."""
        return len(self._last_connected) + self._waiting + guest >= self._limit

    @property
    def queueing(self) -> bool:
        """Whether a visitor who came now would wait for others."""
        return self._cores.locked()

    def open(self) -> None:
        self._refill()
        self._sweeper = asyncio.create_task(self._sweep())

    async def take(
        self, wanted: Callable[[], bool], guest: bool = False, **variables: str
    ) -> Ready | None:
        """A kernel for a new tab, or None if that has stopped waiting.

        `variables` are added to the environment of any but the spare.
        """
        task, self._spare = self._spare or self._spawn(self._start(wanted, variables)), None
        self._waiting += 1
        try:
            ready = await task
        finally:
            self._waiting -= 1
            asyncio.get_running_loop().call_later(_REFILL_SECONDS, self._refill)
        if ready:
            self._last_connected[ready.kernel_id] = time.monotonic()
            if guest:
                self._guests.add(ready.kernel_id)
            if not wanted():
                await self.end(ready.kernel_id)
                return None
        return ready

    async def end(self, kernel_id: str) -> None:
        """End a tab's kernel, if it still has one."""
        self._guests.discard(kernel_id)
        if self._last_connected.pop(kernel_id, None) is not None and kernel_id in self._manager:
            await asyncio.shield(self._spawn(self._manager.shutdown_kernel(kernel_id, now=True)))

    async def close(self) -> None:
        self._limit = 0
        self._sweeper.cancel()
        # Jupyter loses track of a kernel whose start or end is cancelled halfway.
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=_CLOSING_SECONDS)
        self._last_connected.clear()
        await self._manager.shutdown_all(now=True)

    def _spawn(self, work: Coroutine[Any, Any, Any]) -> asyncio.Task[Any]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    def _refill(self) -> None:
        if self._keeps_spare and self._limit and not self._spare and not self._waiting:
            self._spare = self._spawn(self._start(lambda: True, {}))

    async def _start(self, wanted: Callable[[], bool], variables: dict[str, str]) -> Ready | None:
        async with self._cores:
            if not (self._limit and wanted()):
                return None
            kernel_id = await self._manager.start_kernel(path="", env=os.environ | variables)
            try:
                return Ready(kernel_id, await self._render(kernel_id))
            except Exception:
                await self._manager.shutdown_kernel(kernel_id, now=True)
                raise

    async def _sweep(self) -> None:
        # Jupyter's culler goes by messages, so it would keep a kernel that is drawing for nobody.
        while True:
            await asyncio.sleep(min(self._grace / 4, 5))
            now = time.monotonic()
            grace = min(self._grace, _GRACE_WHEN_FULL) if self.full() else self._grace
            ended = list(self._guests) if self._guests and not self._guests_welcome() else []
            for kernel_id, seen in list(self._last_connected.items()):
                known = kernel_id in self._manager
                alive = known and await self._manager.get_kernel(kernel_id).is_alive()
                if alive and self._manager.kernel_model(kernel_id)["connections"]:
                    self._last_connected[kernel_id] = now
                elif not alive or now - seen > grace:
                    ended.append(kernel_id)
            await asyncio.gather(*map(self.end, ended), return_exceptions=True)
