"""Scripted students, for tests of the classroom."""

import secrets

from catlib_dashboard.classroom.database import Database
from catlib_dashboard.classroom.experiments import UNTAUGHT, Answer, Trial
from catlib_dashboard.classroom.store import Store


def new_key():
    return secrets.token_hex(16)


def attentive(trial):
    """Always right in training, and with a rule of its own in tests."""
    if not trial.choices:
        return None
    return trial.label or trial.choices[trial.stimulus % 3 % len(trial.choices)]


def contrary(trial):
    return "A" if trial.label == "B" else "B"


def play(store, key, choose=attentive, trials=10**6):
    """Answer up to `trials` trials of the run under way, and return it as it then stands."""
    run = store.latest(key)
    while trials and isinstance(run.upcoming, Trial):
        answer = Answer(choose(run.upcoming), 1.0)
        _, run = store.answer(key, run.number, len(run.answers), answer)
        trials -= 1
    return run


def take_part(store, experiment, choose=attentive):
    key = new_key()
    store.join(key, experiment)
    return play(store, key, choose)


def teaches(teacher, learner):
    """Whether every label that one run is taught is the other's answer in its test."""
    answers = {t.stimulus: a.response for t, a in teacher.history if t.phase == "test"}
    return all(label in (UNTAUGHT, answers[item]) for item, label in enumerate(learner.taught))


def quick_store(folder):
    """A store in a file, which does not wait for the disk after each answer."""
    database = Database(folder, create=True)
    database._connection.execute("PRAGMA synchronous = OFF")
    return Store(database)
