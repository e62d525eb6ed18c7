"""People's progress through the experiments. The database is the only state that matters."""

import math
import re
import time
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from catlib.arrays import Seed

from .database import Database
from .experiments import Answer, ChainExperiment, ClassExperiment, Ending, Trial, find_experiment
from .places import ABSENT_SECONDS, Wait, allot, release_places
from .rounds import Cohort, open_round

#: The most runs that one browser may have in a class.
MOST_RUNS = 200
_LONGEST_ANSWER = 10**8
_REPLAYS_KEPT = 5000


@dataclass(frozen=True, slots=True)
class Participant:
    """One person's run of one experiment, as far as it has got.

    Attributes
    ----------
    taught : the label of each item, or `UNTAUGHT`; empty in a few-shot experiment
    status : "waiting" for a place in a chain, "active", "finished", "failed", "stopped" by the
        person, or "interrupted" by the end of its `round`
    chain, generation : the place that they hold, if any
    trials, answers : those so far
    upcoming : what follows them; None while waiting
    """

    number: int
    experiment: ClassExperiment
    seed: int
    taught: str
    status: str
    chain: int | None
    generation: int | None
    round: int | None
    trials: tuple[Trial, ...]
    answers: tuple[Answer, ...]
    upcoming: Trial | Ending | None

    @property
    def history(self) -> list[tuple[Trial, Answer]]:
        return list(zip(self.trials, self.answers, strict=True))

    @property
    def under_way(self) -> bool:
        return self.status in ("waiting", "active")


class _Replay:
    """A run's procedure, paused after its answers. A seed always gives the same trials."""

    def __init__(self, experiment: ClassExperiment, taught: str, seed: int) -> None:
        self._procedure = experiment.trials(taught, np.random.default_rng(seed))
        self.seed = seed
        self.trials: list[Trial] = []
        self.answers: list[Answer] = []
        self.upcoming: Trial | Ending = next(self._procedure)

    def send(self, answer: Answer) -> None:
        assert isinstance(self.upcoming, Trial)
        self.trials.append(self.upcoming)
        self.answers.append(answer)
        try:
            self.upcoming = self._procedure.send(answer)
        except StopIteration as end:
            self.upcoming = end.value


class Store:
    """What participants do to a database. Each is known only by a random `resume_key`.

    Parameters
    ----------
    allot_every : the least seconds between two dealings of places, each of which serves everyone
    """

    def __init__(
        self,
        database: Database,
        clock: Callable[[], float] = time.time,
        rng: Seed = None,
        allot_every: float = 0,
    ) -> None:
        self.database = database
        self._clock, self._allot_every = clock, allot_every
        self._rng = np.random.default_rng(rng)
        self._replays: OrderedDict[str, _Replay] = OrderedDict()
        self._lines: dict[tuple[object, ...], tuple[float, dict[int, Wait]]] = {}

    def reopen(self) -> None:
        """Give those who were interrupted by a stopped server their full time to come back."""
        self.database.check_writable()
        self.database.run(
            "UPDATE participants SET last_seen = ? WHERE status = 'active'", (self._clock(),)
        )

    def latest(self, resume_key: str) -> Participant | None:
        """The last run that was started with this key."""
        with self.database.transaction():
            return self._latest(resume_key)

    def join(self, resume_key: str, experiment: ClassExperiment) -> Participant:
        """Start a run outside any round, unless this key has one under way already."""
        with self.database.transaction(write=True):
            current = self._latest(resume_key)
            if current and current.under_way:
                return current
            return self._start(resume_key, Cohort(experiment))

    def join_round(self, resume_key: str, number: int) -> Participant:
        """Start a run in the open round, in place of any other that is under way."""
        with self.database.transaction(write=True):
            cohort, current = open_round(self.database), self._latest(resume_key)
            if not cohort or cohort.round != number:
                raise ValueError("That round is not open.")
            if current and not may_join(current, cohort):
                return current
            self.stop(resume_key)
            return self._start(resume_key, cohort)

    def wait(self, resume_key: str) -> tuple[Participant | None, Wait | None]:
        """Keep a place in line. Returns the run, which may have begun, and the wait if known."""
        with self.database.transaction(write=True):
            run, now = self._latest(resume_key), self._clock()
            if not run or run.status != "waiting":
                return run, None
            self.database.run(
                "UPDATE participants SET last_seen = ? WHERE id = ? AND last_seen < ?",
                (now, run.number, now - ABSENT_SECONDS / 3),
            )
            which = (run.round, run.experiment)
            dealt_at, line = self._lines.get(which, (-math.inf, {}))
            if abs(now - dealt_at) >= self._allot_every:
                line = allot(self.database, Cohort(run.experiment, run.round), now, self._rng)
                self._lines[which] = now, line
                run = self._latest(resume_key) or run
            return run, line.get(run.number)

    def answer(
        self, resume_key: str, number: int, trial_index: int, answer: Answer
    ) -> tuple[Trial | None, Participant | None]:
        """Record an answer, which is on disk when the outermost transaction ends.

        Returns
        -------
        The trial that was answered, and the run as it now stands. The trial is None, and nothing
        is recorded, unless participant `number` was at `trial_index`: the answer may have been
        sent twice, or another tab may be ahead.
        """
        seconds = answer.seconds
        if type(seconds) not in (int, float) or not 0 <= seconds <= _LONGEST_ANSWER:
            raise ValueError(f"The seconds must be a number from 0 to {_LONGEST_ANSWER:,}.")
        with self.database.transaction(write=True):
            before = self._latest(resume_key)
            expected = (number, trial_index, "active")
            if not before or (before.number, len(before.answers), before.status) != expected:
                return None, before
            trial = before.upcoming
            assert isinstance(trial, Trial)
            if answer.response not in (trial.choices or (None,)):
                raise ValueError(f"The response must be one of {trial.choices}.")
            point = before.experiment.space[trial.stimulus].tolist()
            shown = (trial.stimulus, *(point if len(point) == 2 else (None, None)), trial.label)
            self.database.run(
                "INSERT INTO responses VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                (number, trial_index + 1, trial.phase, trial.block, *shown, *answer),
            )
            self.database.run(
                "UPDATE participants SET last_seen = ?, trials = trials + 1 WHERE id = ?",
                (self._clock(), number),
            )
            self._replays[resume_key].send(answer)
            after = self._latest(resume_key)
            if after and isinstance(after.upcoming, str):
                _end(self.database, after, after.upcoming)
                after = self._latest(resume_key)
            return trial, after

    def stop(self, resume_key: str, number: int | None = None) -> Participant | None:
        """End a run early, if it has this number, and return the latest as it now stands."""
        with self.database.transaction(write=True):
            current = self._latest(resume_key)
            if current and number in (None, current.number):
                if current.status == "waiting":
                    self.database.run("DELETE FROM participants WHERE id = ?", (current.number,))
                elif current.status == "active":
                    _end(self.database, current, "stopped")
            return self._latest(resume_key)

    def delete(self, numbers: list[int] | None) -> int:
        """Erase these participants, or with None all, and return how many that was.

        A chain is cut where one of them stood, and grows again from there.
        """
        with self.database.transaction(write=True):
            rows = {row["id"]: row for row in self.database.run("SELECT * FROM participants")}
            chosen = set(rows if numbers is None else numbers)
            for number in chosen:
                if number not in rows:
                    raise ValueError(f"There is no participant {number}. Nothing was deleted.")
                release_places(self.database, rows[number]["chain"], rows[number]["generation"])
                self.database.run("DELETE FROM participants WHERE id = ?", (number,))
            if numbers is None:
                self.database.run("DELETE FROM chains")
                self.database.run("DELETE FROM rounds")
        self.database.rebuild()
        return len(chosen)

    def _start(self, resume_key: str, cohort: Cohort) -> Participant:
        query = "SELECT count(*) FROM participants WHERE resume_key = ?"
        if self.database.run(query, (resume_key,))[0][0] >= MOST_RUNS:
            raise ValueError(f"This browser has had {MOST_RUNS} runs, which is the limit.")
        seed = int(self._rng.integers(2**53))
        (number,) = self.database.run(
            """INSERT INTO participants
            (resume_key, experiment, short, round, seed, taught, status, last_seen)
            VALUES (:key, :experiment, :short, :round, :seed, '', 'waiting', :now) RETURNING id""",
            cohort.form | {"key": resume_key, "seed": seed, "now": self._clock()},
        )[0]
        if not isinstance(cohort.experiment, ChainExperiment):
            self.database.run(
                "UPDATE participants SET status = 'active', taught = ? WHERE id = ?",
                (cohort.experiment.deal(number), number),
            )
        run, _ = self.wait(resume_key)
        assert run
        return run

    def _latest(self, resume_key: str) -> Participant | None:
        """The same, inside a transaction, whose lock also guards the replays."""
        rows = self.database.run(
            """SELECT participants.id, participants.experiment, participants.short, design, trials,
            seed, taught, status, chain, generation, round
            FROM participants LEFT JOIN rounds ON round = rounds.id
            WHERE resume_key = ? ORDER BY participants.id DESC LIMIT 1""",
            (checked_key(resume_key),),
        )
        if not rows:
            return None
        number, key, short, design, count, *facts = row = rows[0]
        experiment = find_experiment(key, bool(short), design or "")
        if row["status"] == "waiting":
            return Participant(number, experiment, *facts, (), (), None)  # type: ignore[call-arg]
        # Replaying a run for every answer would take most of a server's time.
        replay = self._replays.pop(resume_key, None)
        if not replay or (replay.seed, len(replay.answers)) != (row["seed"], count):
            replay = _Replay(experiment, row["taught"], row["seed"])
            query = "SELECT response, seconds FROM responses WHERE participant = ? ORDER BY trial"
            for answer in self.database.run(query, (number,)):
                replay.send(Answer(*answer))
        self._replays[resume_key] = replay
        if len(self._replays) > _REPLAYS_KEPT:
            self._replays.popitem(last=False)
        so_far = tuple(replay.trials), tuple(replay.answers), replay.upcoming
        return Participant(number, experiment, *facts, *so_far)  # type: ignore[call-arg]


def checked_key(resume_key: object) -> str:
    if not (isinstance(resume_key, str) and re.fullmatch("[0-9a-f]{32}", resume_key)):
        raise ValueError("The resume key must be 32 hexadecimal digits.")
    return resume_key


def may_join(run: Participant, cohort: Cohort) -> bool:
    """Whether the person whose last run this is may start one in a round.

    Only chains gain from a second run: elsewhere it would count someone who knows the answers.
    """
    if run.round != cohort.round:
        return True
    again = isinstance(cohort.experiment, ChainExperiment) or run.status == "stopped"
    return again and not run.under_way


def _end(database: Database, participant: Participant, status: str) -> None:
    passed_on = None
    if status == "finished" and isinstance(participant.experiment, ChainExperiment):
        test = sorted((t.stimulus, a.response) for t, a in participant.history if t.phase == "test")
        passed_on = "".join(str(response) for _, response in test)
    database.run(
        "UPDATE participants SET status = ?, answers = ?, last_seen = NULL WHERE id = ?",
        (status, passed_on, participant.number),
    )
    if status != "finished" and participant.chain and participant.generation:
        release_places(database, participant.chain, participant.generation)
