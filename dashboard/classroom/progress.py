"""How far a cohort has got, those still at work included. Each reading is quick to repeat."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

from catlib.arrays import Indices, Mask
from catlib.core.chains import ENDED, Chains
from catlib.stimuli.grids import LEVELS

from .database import Database
from .places import ABANDONED_SECONDS, ABSENT_SECONDS, GENERATIONS
from .records import as_codes
from .rounds import IN_COHORT, Cohort

#: The columns of `answer_counts`.
COUNT_COLUMNS = ["taught", "stimulus", "response", "count"]
# Leaves out those who are still marked as under way, but have gone.
_PRESENT = f"""coalesce(
    last_seen > :now - iif(status = 'waiting', {ABSENT_SECONDS}, {ABANDONED_SECONDS}), 1
)"""


def head_count(database: Database, cohort: Cohort, now: float) -> tuple[Counter[str], int]:
    """How many runs have each status, and how many answers they have given in all."""
    rows = database.run(
        f"""SELECT status, sum({_PRESENT}), sum(trials) FROM participants
        WHERE {IN_COHORT} GROUP BY status""",
        cohort.form | {"now": now},
    )
    return Counter({status: runs for status, runs, _ in rows}), sum(row[2] for row in rows)


def answer_counts(database: Database, cohort: Cohort, now: float) -> pd.DataFrame:
    """How often each answer was given in the last phase, without those who gave up or left."""
    rows = database.run(
        f"""SELECT taught, stimulus, response, count(*)
        FROM participants CROSS JOIN responses ON participant = id
        WHERE {IN_COHORT} AND status != 'stopped' AND {_PRESENT} AND phase = :phase
        GROUP BY stimulus, response, taught""",
        cohort.form | {"now": now, "phase": cohort.experiment.last_phase},
    )
    return pd.DataFrame(list(map(tuple, rows)), columns=COUNT_COLUMNS)


@dataclass(frozen=True, eq=False)
class ChainProgress:
    """Every chain of a cohort, the longest first.

    Attributes
    ----------
    numbers : of the c chains
    chains : as far as they have been finished
    codes : (c, GENERATIONS + 1, 64) those answers and the ones being given; -1 where there is none
    in_training : the same shape; the answers that the next learner is being taught now
    """

    numbers: list[int]
    chains: Chains
    codes: Indices
    in_training: Mask


def chain_progress(database: Database, cohort: Cohort, now: float) -> ChainProgress:
    values = cohort.form | {"now": now}
    with database.transaction():
        starts = database.run(f"SELECT id, start FROM chains WHERE {IN_COHORT} ORDER BY id", values)
        # Each answer of a test under way comes as a letter and then its stimulus.
        learners = database.run(
            f"""SELECT chain, generation, taught, answers, iif(answers IS NULL, (
                SELECT group_concat(response || stimulus) FROM responses
                WHERE participant = id AND phase = 'test'
            ), NULL) FROM participants WHERE {IN_COHORT} AND chain NOT NULL AND {_PRESENT}""",
            values,
        )
    rows = {number: row for row, (number, _) in enumerate(starts)}
    codes = np.full((len(starts), GENERATIONS + 1, LEVELS**2), ENDED)
    for number, start in starts:
        codes[rows[number], 0] = as_codes(start)
    finished, in_training = codes.copy(), np.zeros(codes.shape, dtype=bool)
    for number, generation, taught, answers, so_far in learners:
        place = rows[number], generation
        if answers:
            codes[place] = finished[place] = as_codes(answers)
        elif so_far:
            given = so_far.split(",")
            letters = "".join(each[0] for each in given)
            codes[place][[int(each[1:]) for each in given]] = as_codes(letters)
        else:
            in_training[rows[number], generation - 1] = as_codes(taught) >= 0
    experiment = cohort.experiment
    chains = Chains(experiment.space, experiment.responses, finished)
    order = np.argsort(-chains.lengths, kind="stable")
    numbers = [starts[row][0] for row in order]
    return ChainProgress(numbers, chains[order], codes[order], in_training[order])
