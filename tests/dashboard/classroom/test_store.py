import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from catlib.stimuli.structures import STRUCTURES
from catlib_dashboard.classroom.database import Database
from catlib_dashboard.classroom.experiments import UNTAUGHT, Answer, find_experiment
from catlib_dashboard.classroom.places import ABANDONED_SECONDS
from catlib_dashboard.classroom.records import Records
from catlib_dashboard.classroom.store import Store
from tests.dashboard.classroom.students import (
    contrary,
    new_key,
    play,
    quick_store,
    take_part,
    teaches,
)

SHORT = find_experiment("rectangles", True)


@pytest.fixture
def now():
    return [0.0]


@pytest.fixture
def store(now):
    return Store(Database(None), clock=lambda: now[0], rng=0)


def place(run):
    return run.chain, run.generation


def test_a_chain_passes_answers_on_for_ten_generations(store):
    runs = [
        take_part(store, SHORT, lambda t, n=n: t.label or "AB"[t.stimulus // n % 2])
        for n in range(1, 11)
    ]
    assert list(map(place, runs)) == [(1, generation) for generation in range(1, 11)]
    assert all(map(teaches, runs, runs[1:]))
    assert not any(map(teaches, runs, runs[2:]))
    assert place(store.join(new_key(), SHORT)) == (2, 1)


def test_chains_open_as_needed_from_each_structure_and_forms_are_kept_apart(store):
    runs = [store.join(new_key(), SHORT) for _ in range(4)]
    chains = Records.read(store.database).chains
    assert sorted(chains.structure) == sorted(STRUCTURES)
    for run, structure in zip(runs, chains.structure, strict=True):
        labels = STRUCTURES[structure].labels
        assert all(
            got in (UNTAUGHT, "AB"[code]) for got, code in zip(run.taught, labels, strict=True)
        )
    take_part(store, SHORT)
    assert place(store.join(new_key(), find_experiment("rectangles", False))) == (6, 1)


def test_nobody_joins_a_chain_that_they_are_already_in(store):
    key = new_key()
    store.join(key, SHORT)
    play(store, key)
    assert place(store.join(key, SHORT)) == (2, 1)


def test_a_place_is_offered_again_after_failing_or_giving_up(store):
    first = take_part(store, SHORT)
    failed = take_part(store, SHORT, contrary)
    assert (failed.status, place(failed), len(failed.answers)) == ("failed", (None, None), 64)
    quitter = new_key()
    assert place(store.join(quitter, SHORT)) == (1, 2)
    store.stop(quitter)
    successor = store.join(new_key(), SHORT)
    assert place(successor) == (1, 2)
    assert teaches(first, successor)


def test_an_abandoned_place_has_one_holder_even_if_the_first_comes_back(store, now):
    slow = new_key()
    store.join(slow, SHORT)
    now[0] += ABANDONED_SECONDS - 1
    play(store, slow, trials=3)
    now[0] += ABANDONED_SECONDS + 1
    holder = take_part(store, SHORT, lambda trial: trial.label or "A")
    returned = play(store, slow)
    assert place(holder) == (1, 1)
    assert (returned.status, place(returned), len(returned.answers)) == (
        "finished",
        (None, None),
        80,
    )
    assert teaches(holder, store.join(new_key(), SHORT))


def test_answering_and_restarting_both_keep_a_place(store, now):
    key = new_key()
    store.join(key, SHORT)
    for keep in (lambda: play(store, key, trials=1), store.reopen):
        now[0] += 10 * ABANDONED_SECONDS
        keep()
        assert store.join(new_key(), SHORT).chain != 1


def test_a_repeated_or_stale_answer_is_not_recorded(store):
    key = new_key()
    run = store.join(key, SHORT)
    assert store.join(key, find_experiment("subcategory", True)) == run
    trial, after = store.answer(key, run.number, 0, Answer("A", 1))
    assert trial == run.upcoming
    for number, index in ((run.number, 0), (run.number, 2), (run.number + 1, 1)):
        assert store.answer(key, number, index, Answer("B", 1)) == (None, after)
    assert store.answer(new_key(), run.number, 1, Answer("B", 1)) == (None, None)
    assert store.latest(key).answers == (Answer("A", 1),)


@pytest.mark.parametrize(
    ("answer", "named"),
    [
        (("C", 1), "response"),
        ((None, 1), "response"),
        (("A", -1), "seconds"),
        (("A", "1"), "seconds"),
    ],
)
def test_an_impossible_answer_is_refused(store, answer, named):
    key = new_key()
    run = store.join(key, SHORT)
    with pytest.raises(ValueError, match=named):
        store.answer(key, run.number, 0, Answer(*answer))
    assert store.latest(key).answers == ()


def test_only_a_random_key_can_be_stored(store):
    with pytest.raises(ValueError, match="resume key"):
        store.join("Ada Lovelace", SHORT)


def test_deleting_someone_cuts_their_chain_there(store):
    first, second, third = (take_part(store, SHORT) for _ in range(3))
    with pytest.raises(ValueError, match="no participant 9"):
        store.delete([first.number, 9])
    assert store.delete([second.number]) == 1
    kept = Records.read(store.database).responses.participant.value_counts().to_dict()
    assert kept == {first.number: 80, third.number: 80}
    newcomer = store.join(new_key(), SHORT)
    assert (newcomer.number, place(newcomer)) == (4, (1, 2))


def test_thirty_students_at_once_fill_no_place_twice_and_lose_no_response(tmp_path):
    store = quick_store(tmp_path)
    keys = [new_key() for _ in range(4)]
    for key in keys:
        store.join(key, SHORT)
    earlier = [
        play(store, key, lambda t, key=key: t.label or "AB"[key[t.stimulus % 32] < "8"])
        for key in keys
    ]
    together = threading.Barrier(30)

    def student(index):
        own, key = quick_store(tmp_path), new_key()
        together.wait()
        own.join(key, SHORT)
        return play(own, key, trials=80 if index < 5 else 10)

    with ThreadPoolExecutor(30) as pool:
        runs = earlier + list(pool.map(student, range(30)))
    by_place = {place(run): run for run in runs}
    assert len(by_place) == 34
    assert sum(run.generation == 2 for run in runs) >= 4
    for (chain, generation), run in by_place.items():
        assert generation == 1 or teaches(by_place[chain, generation - 1], run)
    stored = Records.read(store.database).responses.groupby("participant").response.agg(list)
    assert stored.to_dict() == {run.number: [a.response for a in run.answers] for run in runs}
    assert stored.map(len).sum() == 9 * 80 + 25 * 10
