"""Who gets which place in which chain. Every function runs inside a transaction that writes."""

import math
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from catlib.stimuli.structures import STRUCTURES

from .database import Database
from .experiments import CATEGORIES, ChainExperiment
from .rounds import IN_COHORT, Cohort, read_rules

GENERATIONS = 10
#: After this long without an answer, a place goes to the next person who asks for one.
ABANDONED_SECONDS = 180
#: The same in a round, where others are waiting.
ABANDONED_IN_ROUND = 60
#: Someone in line whose phone has been silent for this long is passed over until it is back.
ABSENT_SECONDS = 15


class Wait(NamedTuple):
    """A place in line from 1, and how many learners' turns must end before it is served."""

    position: int
    turns: int


@dataclass
class _Chain:
    """`teacher` has a letter for each of the 64 items; `members` are resume keys."""

    number: int
    teacher: str
    filled: int = 0
    held: bool = False
    members: set[str] = field(default_factory=set)


def allot(
    database: Database, cohort: Cohort, now: float, rng: np.random.Generator
) -> dict[int, Wait]:
    """Give those in line the ends of the longest free chains, and return who still waits.

    A chain opens only if someone would otherwise wait for more turns than the rules allow. So 500
    people who come at once, and take five turns, make 100 chains of five.
    """
    experiment = cohort.experiment
    assert isinstance(experiment, ChainExperiment)
    line = database.run(
        f"""SELECT id, resume_key FROM participants
        WHERE {IN_COHORT} AND status = 'waiting' AND last_seen > :since ORDER BY id""",
        cohort.form | {"since": now - ABSENT_SECONDS},
    )
    turns = read_rules(database).turns if cohort.round else 1
    chains, uses = _growing_chains(database, cohort, now)
    free = sorted((chain for chain in chains if not chain.held), key=lambda chain: -chain.filled)
    demand = len(line) + len(chains) - len(free)
    room = sum(min(turns, GENERATIONS - chain.filled) for chain in chains)
    waiting = []
    for number, key in line:
        chain = next((each for each in free if key not in each.members), None)
        if chain:
            free.remove(chain)
        elif turns == 1 or demand > room or all(key in each.members for each in chains):
            chains.append(chain := _open_chain(database, cohort, uses, rng))
            room += turns
        else:
            waiting.append(number)
            continue
        release_places(database, chain.number, chain.filled + 1)
        database.run(
            """UPDATE participants
            SET status = 'active', chain = ?, generation = ?, taught = ?, last_seen = ?
            WHERE id = ?""",
            (chain.number, chain.filled + 1, experiment.lesson(chain.teacher, rng), now, number),
        )
    return {number: Wait(at, math.ceil(at / len(chains))) for at, number in enumerate(waiting, 1)}


def release_places(database: Database, chain: int, generation: int) -> None:
    """Empty a chain from one generation on. Those who were there keep their responses."""
    database.run(
        """UPDATE participants SET chain = NULL, generation = NULL
        WHERE chain = ? AND generation >= ?""",
        (chain, generation),
    )


def _growing_chains(
    database: Database, cohort: Cohort, now: float
) -> tuple[list[_Chain], Counter[str]]:
    """The chains that are not full, and how many of all began from each structure."""
    rows = database.run(
        f"SELECT id, start, structure FROM chains WHERE {IN_COHORT} ORDER BY id", cohort.form
    )
    chains = {number: _Chain(number, start) for number, start, _ in rows}
    since = now - (ABANDONED_IN_ROUND if cohort.round else ABANDONED_SECONDS)
    for number, key, answers, last_seen in database.run(
        f"""SELECT chain, resume_key, answers, last_seen FROM participants
        WHERE {IN_COHORT} AND chain NOT NULL ORDER BY generation""",
        cohort.form,
    ):
        chain = chains[number]
        chain.members.add(key)
        if answers:
            chain.teacher, chain.filled = answers, chain.filled + 1
        else:
            chain.held = last_seen > since
    growing = [chain for chain in chains.values() if chain.filled < GENERATIONS]
    return growing, Counter(row["structure"] for row in rows)


def _open_chain(
    database: Database, cohort: Cohort, uses: Counter[str], rng: np.random.Generator
) -> _Chain:
    """Start from the teacher's painting, or from a structure that has been used least."""
    structure, start = "painted", cohort.experiment.design
    if not start:
        structure = min(rng.permutation(list(STRUCTURES)).tolist(), key=uses.__getitem__)
        start = "".join(CATEGORIES[code] for code in STRUCTURES[structure].labels.tolist())
    uses[structure] += 1
    (number,) = database.run(
        """INSERT INTO chains VALUES (NULL, :experiment, :short, :structure, :start, :round)
        RETURNING id""",
        cohort.form | {"structure": structure, "start": start},
    )[0]
    return _Chain(number, start)
