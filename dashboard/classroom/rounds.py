"""What the teacher decides: the rounds, and the rules of the class."""

import functools
import sqlite3
from dataclasses import dataclass

from catlib.settings import Settings, flag, option

from .database import Database
from .experiments import ClassExperiment, find_experiment

#: Picks the chains or participants of one `Cohort`, given its `form`.
IN_COHORT = "round IS :round AND experiment = :experiment AND short = :short"


@dataclass(frozen=True, kw_only=True)
class Rules(Settings):
    dashboard: bool = flag(
        False,
        "The students' link then opens every page too. Each tab takes about 200 MB here.",
        label="May open the dashboard",
    )
    free_choice: bool = flag(
        True,
        "While no round is open, students may try any experiment on their own.",
        label="May choose between rounds",
    )
    turns: int = option(
        5,
        {1: "Nobody waits", 3: "3 people a chain", 5: "5 people a chain", 10: "10 people a chain"},
        "A learner must finish before the next can start, so longer chains mean longer waits.",
        label="Taking turns",
    )


@dataclass(frozen=True)
class Cohort:
    """The people of one round, or with no `round` all who chose an experiment for themselves."""

    experiment: ClassExperiment
    round: int | None = None
    open: bool = False
    revealed: bool = False

    @property
    def form(self) -> dict[str, object]:
        experiment = self.experiment
        return {"round": self.round, "experiment": experiment.key, "short": experiment.short}


def read_rules(database: Database) -> Rules:
    return _rules(*database.run("SELECT * FROM rules")[0])


@functools.cache
def _rules(dashboard: int, free_choice: int, turns: int) -> Rules:
    return Rules(dashboard=bool(dashboard), free_choice=bool(free_choice), turns=turns)


def change_rules(database: Database, **changes: object) -> None:
    with database.transaction(write=True):
        database.run(
            "UPDATE rules SET dashboard = :dashboard, free_choice = :free_choice, turns = :turns",
            vars(read_rules(database).replace(**changes)),
        )


def all_rounds(database: Database) -> list[Cohort]:
    return list(map(_round, database.run("SELECT * FROM rounds ORDER BY id")))


def chosen_freely(database: Database) -> list[ClassExperiment]:
    """The experiments that anyone has begun outside a round."""
    query = "SELECT DISTINCT experiment, short FROM participants WHERE round IS NULL"
    return [find_experiment(key, bool(short)) for key, short in database.run(query)]


def open_round(database: Database) -> Cohort | None:
    return next(map(_round, database.run("SELECT * FROM rounds WHERE open")), None)


def _round(row: sqlite3.Row) -> Cohort:
    experiment = find_experiment(row["experiment"], bool(row["short"]), row["design"])
    return Cohort(experiment, row["id"], bool(row["open"]), bool(row["revealed"]))


def start_round(database: Database, experiment: ClassExperiment) -> int:
    """Offer an experiment to every phone, and return the round's number."""
    with database.transaction(write=True):
        if current := open_round(database):
            raise ValueError(
                f"Round {current.round} is still open. Press End round under Take part first."
            )
        (number,) = database.run(
            "INSERT INTO rounds VALUES (NULL, ?, ?, ?, 1, 0) RETURNING id",
            (experiment.key, experiment.short, experiment.design),
        )[0]
    return number


def end_round(database: Database) -> None:
    """Stop those still at work, who keep their answers, and send home those who wait."""
    with database.transaction(write=True):
        in_it = "round = (SELECT id FROM rounds WHERE open)"
        database.run(f"DELETE FROM participants WHERE {in_it} AND status = 'waiting'")
        database.run(
            f"""UPDATE participants
            SET status = 'interrupted', chain = NULL, generation = NULL, last_seen = NULL
            WHERE {in_it} AND status = 'active'"""
        )
        database.run("UPDATE rounds SET open = 0")


def reveal(database: Database, number: int, revealed: bool = True) -> None:
    database.run("UPDATE rounds SET revealed = ? WHERE id = ?", (revealed, number))
