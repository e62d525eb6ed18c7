from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from catlib.classics import FiveFour, SixTypes
from catlib_dashboard.classroom import rounds, sources
from catlib_dashboard.classroom.database import Database
from catlib_dashboard.classroom.experiments import UNTAUGHT, find_experiment
from catlib_dashboard.classroom.places import ABANDONED_IN_ROUND, ABSENT_SECONDS
from catlib_dashboard.classroom.records import Records
from catlib_dashboard.classroom.store import Store
from catlib_dashboard.pages.biases import which_model
from catlib_dashboard.pages.chains import ModelChains
from catlib_dashboard.pages.playground import Playground
from catlib_dashboard.sources.of_class import chain_study, with_class
from tests.dashboard.apps import named
from tests.dashboard.classroom.students import contrary, new_key, play, take_part, teaches

CIRCLES = find_experiment("shepard-circles")


class Class:
    """A round that is open, and students who have all pressed Start at once."""

    def __init__(self, students, experiment=CIRCLES, turns=5):
        self.now, self.database = 0, Database(None)
        self.store = Store(self.database, clock=lambda: self.now, rng=0)
        rounds.change_rules(self.database, turns=turns)
        self.round = rounds.start_round(self.database, experiment)
        self.keys = [new_key() for _ in range(students)]
        for key in self.keys:
            self.store.join_round(key, self.round)

    def at_work(self):
        return [key for key in self.keys if self.store.wait(key)[0].status == "active"]

    def places(self):
        runs = map(self.store.latest, self.keys)
        return {(run.chain, run.generation): run for run in runs if run.chain}


@pytest.mark.parametrize(("turns", "students"), [(1, 6), (3, 12), (5, 40), (10, 20)])
def test_people_who_come_at_once_make_chains_as_long_as_the_teacher_chose(turns, students):
    hall = Class(students, turns=turns)
    for _ in range(turns):
        working = hall.at_work()
        assert len(working) == students // turns
        for key in working:
            play(hall.store, key, lambda t, key=key: t.label or "AB"[key[t.stimulus % 32] < "8"])
    places = hall.places()
    assert set(Counter(chain for chain, _ in places).values()) == {turns}
    assert len(places) == students
    for (chain, generation), run in places.items():
        assert generation == 1 or teaches(places[chain, generation - 1], run)


@given(st.lists(st.tuples(st.integers(0, 4), st.sampled_from("jjffxst")), max_size=14))
def test_whatever_people_do_chains_stay_whole_and_nobody_waits_for_nothing(steps):
    hall = Class(5, turns=3)
    for who, step in steps:
        key, store = hall.keys[who], hall.store
        if step == "j":
            store.join_round(key, hall.round)
        elif step == "s":
            store.stop(key)
        elif step == "t":
            hall.now += ABANDONED_IN_ROUND + 1
        elif (run := store.latest(key)) and run.status == "active":
            play(store, key, *([contrary] if step == "x" else []))
    for key in hall.keys:
        hall.store.wait(key)
    with hall.database.transaction() as connection:
        people = connection.execute("SELECT * FROM participants ORDER BY generation").fetchall()
    for chain in {person["chain"] for person in people} - {None}:
        line = [person for person in people if person["chain"] == chain]
        assert [person["generation"] for person in line] == list(range(1, len(line) + 1))
        assert len({person["resume_key"] for person in line}) == len(line)
        assert all(person["status"] == "finished" for person in line[:-1])
    if any(person["status"] == "waiting" for person in people):
        assert any(person["status"] == "active" and person["chain"] for person in people)


def test_the_line_passes_over_a_locked_phone_which_then_keeps_its_place():
    hall = Class(4)
    first, asleep, third, fourth = hall.keys
    assert [hall.store.wait(key)[1] for key in hall.keys] == [None, (1, 1), (2, 2), (3, 3)]
    hall.now += ABSENT_SECONDS + 1
    play(hall.store, first)
    assert hall.store.wait(third)[0].generation == 2
    hall.store.wait(fourth)
    assert hall.store.wait(asleep)[1].position == 1


def test_ending_a_round_keeps_every_answer_and_takes_no_more():
    hall = Class(3)
    run = play(hall.store, hall.keys[0], trials=5)
    with pytest.raises(ValueError, match="Round 1 is still open"):
        rounds.start_round(hall.database, CIRCLES)
    rounds.end_round(hall.database)
    trial, after = hall.store.answer(hall.keys[0], run.number, 5, run.answers[0])
    assert (trial, after.status, after.answers) == (None, "interrupted", run.answers)
    assert hall.store.latest(hall.keys[1]) is None
    with pytest.raises(ValueError, match="not open"):
        hall.store.join_round(hall.keys[1], hall.round)


def test_each_person_has_one_run_in_a_round_and_the_types_are_dealt_evenly():
    hall = Class(12, find_experiment("six-types"))
    assert set(Counter(hall.store.latest(key).taught for key in hall.keys).values()) == {2}
    finished = play(hall.store, hall.keys[0])
    assert hall.store.join_round(hall.keys[0], hall.round) == finished


@pytest.fixture
def database(monkeypatch):
    database = Database(None)
    for name, value in {
        "SERVING": True,
        "TEACHING": True,
        "class_database": lambda: database,
    }.items():
        monkeypatch.setattr(sources, name, value)
    return database


def finish_round(database):
    store, key = Store(database), new_key()
    store.join_round(key, rounds.all_rounds(database)[-1].round)
    return play(store, key)


def test_a_painted_start_teaches_the_class_whose_chains_are_then_a_source(database, monkeypatch):
    view = ModelChains()
    view.state = view.state.replace(start="painted", painted="0" * 64)
    named(view, "Send to the class").click()
    assert "two to four colours" in view.error
    view.state = view.state.replace(painted="0" * 20 + "2" * 20 + "3" * 24)
    named(view, "Send to the class").click()
    run, start = finish_round(database), "A" * 20 + "B" * 20 + "C" * 24
    assert all(label in (UNTAUGHT, start[item]) for item, label in enumerate(run.taught))
    chains = chain_study(sources.class_studies(), "latest").chains
    assert "".join(chains.labels[0, 0]) == start
    assert chains.codes[0, 1].tolist() == (np.arange(64) % 3).tolist()

    monkeypatch.setattr(sources, "TEACHING", False)
    assert (sources.class_studies(), sources.finishers()) == ({}, [])
    rounds.reveal(database, 1)
    assert list(sources.class_studies()) == ["Shepard circles (short), 3 categories"]


def test_a_playground_structure_is_taught_as_it_was_built(database):
    view = Playground()
    view.state = view.state.replace(structure="own", own="A1020C9080C5055")
    named(view, "Send to the class").click()
    finish_round(database)
    (study,) = Records.read(database).studies()
    taught = study.trials.dropna().groupby(["size", "colour", "label"]).size()
    assert list(taught.index) == [(1, 2, "A"), (5, 5.5, "C"), (9, 8, "C")]
    assert sorted(taught) == [9, 9, 10]
    assert (study.title, len(study.trials)) == ("Playground, round 1", 28 + 25)


def test_the_class_can_stand_in_for_the_published_people_of_a_classic(database):
    def slow(trial):
        return contrary(trial) if trial.label and trial.block == 1 else trial.label or "A"

    assert with_class(FiveFour(), None).human is None
    for key in ("six-types", "six-types", "five-four"):
        take_part(Store(database), find_experiment(key), slow)
    studies = {study.name: study for study in sources.class_studies().values()}
    errors = with_class(SixTypes(), studies["six-types"]).human
    assert errors[:2, :3].tolist() == [[1, 0, 0]] * 2
    assert np.isnan(errors).sum() == 6 * 16 - 6
    assert with_class(FiveFour(), studies["five-four"]).human.tolist() == [[1] * 16]


def test_which_model_is_judged_on_the_classs_own_chains(database, monkeypatch):
    monkeypatch.setitem(which_model._EXPERIMENTS, "class", which_model._OF_CLASS)
    monkeypatch.setitem(which_model.State.declared()["people"].options, "class", "This class")
    view = which_model.WhichModel()
    view.set(people="class", candidate="Exemplar, no guessers", against="none")
    assert "needs two chains" in view._ends.plot.note
    rounds.change_rules(database, turns=3)
    rounds.start_round(database, find_experiment("rectangles", True, "A" * 32 + "B" * 32))
    store, keys = Store(database, rng=0), [new_key() for _ in range(5)]
    for key in keys:
        store.join_round(key, 1)
    while working := [key for key in keys if store.wait(key)[0].status == "active"]:
        play(store, working[0], lambda trial: "AB"[trial.stimulus // 32])
    view.catch_up()
    assert view.error == ""
    table = view.table(*view.drawn).set_index("name")
    assert view.drawn[1]["People"].chains.lengths.sum() == 5
    # They all keep to a rule on height, which is one bit, and which a fitted model can predict.
    assert table.loc["People", ["change", "angle_use", "size_use"]].tolist() == pytest.approx(
        [0, 1, 0]
    )
    assert table.held_out["Exemplar, no guessers"] < 0.5
