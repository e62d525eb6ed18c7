"""Everything that a student's link can reach. None of it starts a kernel."""

import json
from typing import Any

import tornado.web

from .access import ClassKeys, same_secret
from .hall import Hall, Refusal
from .join_page import code_page, trial_page
from .rates import Rate

#: In bytes. An answer takes about 150.
LARGEST_REQUEST = 2048
_TOO_LARGE = f"A request may have at most {LARGEST_REQUEST:,} bytes."
# Closing mid-upload could lose the error reply, so a body under 10 MB is received and discarded.
_LONGEST_DIGITS = 7
_OLD_LINK = "This link is not for the class that is running now."


def join_routes(hall: Hall, keys: ClassKeys) -> list[Any]:
    # At this rate, guessing a code takes years.
    shared = {"hall": hall, "keys": keys, "guesses": Rate(burst=2000, each_second=5)}
    return [
        ("/join", JoinHandler, shared | {"page": trial_page()}),
        ("/join/status", StatusHandler, {"hall": hall, "keys": keys}),
        ("/join/", tornado.web.RedirectHandler, {"url": "../join", "permanent": False}),
    ]


# With streaming, a request that is too large is never held in memory.
@tornado.web.stream_request_body
class JoinHandler(tornado.web.RequestHandler):
    """GET gives the page, or asks for the code. POST takes one request of classroom/desk.py."""

    def initialize(self, hall: Hall, keys: ClassKeys, guesses: Rate, page: bytes) -> None:
        self._hall, self._keys, self._guesses, self._page = hall, keys, guesses, page
        self._body = b""

    def prepare(self) -> None:
        self.set_header("Cache-Control", "no-store")
        length = self.request.headers.get("Content-Length", "0")
        if len(length) > _LONGEST_DIGITS:
            self._refuse(Refusal(413, _TOO_LARGE))
        else:
            self.request.connection.set_max_body_size(10**_LONGEST_DIGITS)  # type: ignore[union-attr]

    def data_received(self, chunk: bytes) -> None:
        self._body = (self._body + chunk)[: LARGEST_REQUEST + 1]

    def get(self) -> None:
        code, address = self.get_query_argument("code", ""), str(self.request.remote_ip)
        if self._invited:
            self.write(self._page)
        elif not code:
            self._ask_for_code(*((403, _OLD_LINK) if self._token else (200, "")))
        elif not self._guesses.allows(address, cost=0):
            self._ask_for_code(429, "Too many wrong codes. Scan the picture, or wait a moment.")
        elif self._keys.has_code(code):
            self.redirect(f"join?token={self._keys.student}")
        else:
            self._guesses.allows(address)
            self._ask_for_code(403, "That is not this class's code. Check it, and try again.")

    async def post(self) -> None:
        try:
            if not self._invited:
                raise Refusal(403, f"{_OLD_LINK} Scan the code again.")
            self.write(await self._hall.reply(self._as_json(), str(self.request.remote_ip)))
        except Refusal as refusal:
            self._refuse(refusal)

    @property
    def _token(self) -> str:
        return self.get_query_argument("token", "")

    @property
    def _invited(self) -> bool:
        token, keys = self._token, self._keys
        return same_secret(token, keys.student) or same_secret(token, keys.teacher)

    def _as_json(self) -> dict[str, Any]:
        if len(self._body) > LARGEST_REQUEST:
            raise Refusal(413, _TOO_LARGE)
        try:
            if isinstance(request := json.loads(self._body), dict):
                return request
        except (ValueError, RecursionError):
            pass
        raise Refusal(400, "A request must be a JSON object.")

    def _ask_for_code(self, status: int, problem: str) -> None:
        self.set_status(status)
        self.write(code_page(problem))

    def _refuse(self, refusal: Refusal) -> None:
        self.set_status(refusal.status)
        self.finish(refusal.reply)


class StatusHandler(tornado.web.RequestHandler):
    """For the teacher's kernel."""

    def initialize(self, hall: Hall, keys: ClassKeys) -> None:
        self._hall, self._keys = hall, keys

    def get(self) -> None:
        if not same_secret(self.get_query_argument("token", ""), self._keys.teacher):
            raise tornado.web.HTTPError(403)
        self.write(self._hall.status())
