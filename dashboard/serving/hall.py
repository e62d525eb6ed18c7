"""A class's requests, carried out in groups that share one commit."""

import asyncio
import contextlib
import sys
import time
from collections.abc import AsyncIterator
from pathlib import Path

from ..classroom.database import Database, DatabaseError
from ..classroom.desk import Desk, Json
from ..classroom.rounds import read_rules
from ..classroom.store import Participant, Store, checked_key
from ..console import say
from .fits import FitQueue
from .rates import Rate

# The rest between commits lets a group gather, and lets the teacher's kernel write.
_GATHER_SECONDS = 0.004
_LARGEST_GROUP = 250
_ALLOT_SECONDS = 0.25
_PRESENT_SECONDS = 10
_ALARM_SECONDS = 6


class Refusal(Exception):
    """A request that changed nothing. With `again`, the same one may succeed later."""

    def __init__(self, status: int, problem: str, *, again: bool = False) -> None:
        self.status, self.reply = status, {"problem": problem, "again": again}


class Hall:
    """Serves the students of the class in `folder`, while it is `open`."""

    def __init__(self, folder: Path, models: Path | None = None) -> None:
        self._database = Database(folder)
        # A second connection for reading, since the first is usually inside a transaction.
        self._reader = Database(folder)
        self._desk = self._new_desk()
        self._fits = FitQueue(folder, models)
        self._pending: asyncio.Queue[tuple[Json, asyncio.Future[Json]]] = asyncio.Queue()
        self._requests = Rate(burst=1000, each_second=30)
        # A whole hall may share one address.
        self._starts = Rate(burst=10_000, each_second=50)
        self._problem, self._problem_at = "", 0.0
        self._closed = False

    @contextlib.asynccontextmanager
    async def open(self) -> AsyncIterator[None]:
        with contextlib.closing(self._database), self._database.write_ahead():
            tasks = [asyncio.create_task(work) for work in (self._serve(), self._fits.run())]
            try:
                yield
            finally:
                self._closed = True
                await self._pending.join()
                for task in tasks:
                    task.cancel()
                await asyncio.wait(tasks)
                self._reader.close()

    async def reply(self, request: Json, address: str) -> Json:
        """The reply, once whatever the request changed is on disk; or else a `Refusal`."""
        try:
            key = checked_key(request.get("key"))
        except ValueError as error:
            raise Refusal(400, str(error)) from None
        if self._closed:
            raise Refusal(503, "The server has stopped.", again=True)
        if not self._requests.allows(key):
            raise Refusal(429, "This browser is sending too much.", again=True)
        if request.get("type") == "start" and not self._starts.allows(address):
            raise Refusal(429, "Too many runs have been started from this address.", again=True)
        answered: asyncio.Future[Json] = asyncio.get_running_loop().create_future()
        self._pending.put_nowait((request, answered))
        return await answered

    def lets_students_in(self) -> bool:
        """Whether the teacher has opened the dashboard to them."""
        return read_rules(self._reader).dashboard

    def status(self) -> Json:
        """What the teacher cannot learn from the database."""
        return {"phones": self._requests.heard_within(_PRESENT_SECONDS), "problem": self._alarm}

    @property
    def _alarm(self) -> str:
        return self._problem if time.monotonic() < self._problem_at + _ALARM_SECONDS else ""

    def _new_desk(self) -> Desk:
        return Desk(Store(self._database, allot_every=_ALLOT_SECONDS), recorded=True, in_hall=True)

    async def _serve(self) -> None:
        while True:
            group = [await self._pending.get()]
            while len(group) < _LARGEST_GROUP and not self._pending.empty():
                group.append(self._pending.get_nowait())
            outcomes: list[tuple[Json, Participant | None] | Exception]
            try:
                async with self._database.group():
                    outcomes = [self._attempt(request) for request, _ in group]
            except Exception as error:
                outcomes = [self._failure(error) for _ in group]
                # What it remembers of each run may be ahead of the disk.
                self._desk = self._new_desk()
            for (request, answered), outcome in zip(group, outcomes, strict=True):
                self._pending.task_done()
                if isinstance(outcome, Exception):
                    answered.set_exception(outcome)
                    continue
                reply, run = outcome
                if run and run.status == "finished":
                    reply["fit"] = self._fits.fit_of(run.number, request["key"])
                answered.set_result(reply)
            await asyncio.sleep(_GATHER_SECONDS)

    def _attempt(self, request: Json) -> tuple[Json, Participant | None] | Exception:
        """Only a failure of the database itself costs the others of a group anything."""
        try:
            return self._desk.reply(request)
        except DatabaseError:
            raise
        except ValueError as error:
            return Refusal(400, str(error))
        except Exception as error:
            return error

    def _failure(self, error: Exception) -> Exception:
        if not isinstance(error, DatabaseError):
            return error
        if not self._alarm:
            say(
                f"{error} Students' answers wait on their phones until it is put right.", sys.stderr
            )
        self._problem, self._problem_at = str(error), time.monotonic()
        return Refusal(507, f"Tell the teacher. {error}", again=True)
