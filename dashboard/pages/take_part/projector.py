"""The teacher's screen: the code to join with, the rounds, and the class's results."""

import asyncio
import contextlib
import http.client
import json
import os
import time
from collections import Counter
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

import ipywidgets as widgets

from catlib.settings import number
from catlib.stimuli.sets import STIMULUS_SETS

from ...classroom import rounds, sources
from ...classroom.experiments import ClassExperiment
from ...classroom.progress import head_count
from ...classroom.rounds import Cohort, Rules
from ...layout import bare
from ...menus import Menu
from ...serving.access import STATUS_VARIABLE
from ...sources.control import DataSource
from ...view import View
from .chain_board import ChainBoard
from .invitation import Invitation, heading
from .map_board import MapBoard
from .round_controls import RoundControls
from .score_board import SCORINGS, ScoreBoard
from .shared import Chosen, store

_POLL_SECONDS = 0.4
# Without any change, people still become absent.
_STALE_SECONDS = 5
_PUBLISHED = {"six-types": "nosofsky1994", "five-four": "medin1978"}
_PUBLISHED |= dict.fromkeys(STIMULUS_SETS, "carr2020")


@dataclass(frozen=True, kw_only=True)
class State(Chosen):
    round: int | str = number(
        "latest",
        "Whose results are shown: a round's, or with none those who chose for themselves.",
        integer=True,
        low=1,
        high=10**6,
        words=("latest", "none"),
    )


@dataclass(frozen=True, eq=False)
class Snapshot:
    """`reading` is what the cohort's board shows, or None while that is hidden."""

    pulse: tuple[Any, ...]
    rules: Rules
    rounds: list[Cohort]
    chosen_freely: list[ClassExperiment]
    cohort: Cohort
    runs: Counter[str]
    answers: int
    reading: Any


class Projector(View[State, Snapshot]):
    slug = "projector"
    title = "The class"
    question = "Does a class learn the way that the models do?"
    hint = (
        "Choose an experiment, and press Start round once the phones are in. Results stay hidden "
        "until you press Reveal, and then grow as people answer."
        if sources.TEACHING
        else "This is the screen for the front of a lecture hall. The class's part of it is empty "
        "until people answer. Simulated learners, and any published results, stand beside it."
    )
    first_step = "" if sources.TEACHING else "Open “Be the learner” to take part yourself."
    state_type = State
    # A class's data leave the server only by `catlib export`.
    tools = ("link", "figure")

    def build(self) -> tuple[list[Any], Any]:
        self._watching: asyncio.Task[None] | None = None
        self._boards: dict[type, Any] = {}
        self._source = DataSource(self, "people's data")
        self._invitation = Invitation()
        self._stage = bare(widgets.VBox, "cl-projector", children=[self._invitation.widget])
        self._teacher = RoundControls(self) if sources.TEACHING else None
        self._latest: int | None = None
        self._whose = Menu("round", "Results of", self._pick_round)
        self.on_show(self._start_watching)
        choice = self.controls("experiment", "short")
        teacher, whose = self._teacher, self._whose.widget
        controls = teacher.around(choice, whose) if teacher else [*choice, whose]
        return [*controls, self._source.widget], self._stage

    def compute(self, state: State) -> Snapshot:
        database, pulse, now = store().database, _pulse(), time.time()
        held = rounds.all_rounds(database)
        cohort = Cohort(state.procedure, revealed=not self._teacher or self._teacher.own_revealed)
        if held and state.round != "none":
            cohort = next((each for each in held if each.round == state.round), held[-1])
        reading = None
        if cohort.revealed:
            name = _PUBLISHED.get(cohort.experiment.key)
            reading = _board_for(cohort).read(
                database, cohort, now, name and self._source.published(name)
            )
        counts = head_count(database, cohort, now)
        rules, free = rounds.read_rules(database), rounds.chosen_freely(database)
        return Snapshot(pulse, rules, held, free, cohort, *counts, reading)

    def draw(self, state: State, result: Snapshot) -> None:
        cohort, (_, phones, problem, _) = result.cohort, result.pulse
        self._invitation.show(cohort, result.runs, result.answers, phones, problem, cohort.revealed)
        cards = [self._invitation.widget]
        if cohort.revealed:
            kind = _board_for(cohort)
            if kind not in self._boards:
                self._boards[kind] = kind(self.redraw)
            self._boards[kind].show(cohort.experiment, result.reading)
            cards.append(self._boards[kind].widget)
        self._stage.children = cards
        if self._teacher:
            self._teacher.show(cohort, result.rules, any(each.open for each in result.rounds))
        self._list_rounds(state, result)
        self._source.show(_PUBLISHED.get(cohort.experiment.key, "") if cohort.revealed else "")

    def _list_rounds(self, state: State, result: Snapshot) -> None:
        cohort, latest = result.cohort, result.rounds[-1].round if result.rounds else 0
        # A round that has just begun takes the place of an earlier one on show.
        if self._latest not in (None, latest) and state.round != "latest":
            self.set(round="latest")
        self._latest = latest
        listed: dict[Any, str] = {each.round: heading(each, True) for each in result.rounds[::-1]}
        for each in (state.procedure, *result.chosen_freely):
            form = "" if each.short else " (full)"
            listed[each] = f"Free choice: {each.title}{form}"
        self._whose.offer(listed, cohort.round or cohort.experiment, len(listed) > 1)

    def _pick_round(self, whose: Any) -> None:
        if isinstance(whose, int):
            self.set(round="latest" if whose == self._latest else whose)
        else:
            self.set(round="none", experiment=whose.key, short=whose.short)

    def _start_watching(self) -> None:
        try:
            loop = asyncio.get_running_loop()
        except RuntimeError:
            return
        if not self._watching or self._watching.done():
            self._watching = loop.create_task(self._watch())

    async def _watch(self) -> None:
        while "cl-hidden" not in self.widget._dom_classes:
            try:
                pulse = await asyncio.to_thread(_pulse)
            except OSError:
                pulse = None
            if not (self.live.busy or (self.drawn and self.drawn[1].pulse == pulse)):
                self.refresh()
            await asyncio.sleep(_POLL_SECONDS)


def _board_for(cohort: Cohort) -> Any:
    key = cohort.experiment.key
    return ScoreBoard if key in SCORINGS else ChainBoard if key in STIMULUS_SETS else MapBoard


def _pulse() -> tuple[Any, ...]:
    """What the picture rests on: the data, the phones that are here, any problem, and the time."""
    status = {"phones": None, "problem": ""}
    if address := os.environ.get(STATUS_VARIABLE):
        parts = urlsplit(address)
        connection = http.client.HTTPConnection(parts.netloc, timeout=1)
        # A server that is too busy to say must not hold up the picture.
        with (
            contextlib.closing(connection),
            contextlib.suppress(OSError, http.client.HTTPException),
        ):
            connection.request("GET", f"{parts.path}?{parts.query}")
            status = json.load(connection.getresponse())
    age = time.time() // _STALE_SECONDS if sources.SERVING else 0
    return store().database.revision(), status["phones"], status["problem"], age
