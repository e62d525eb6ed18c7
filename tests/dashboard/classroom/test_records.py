import struct

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import catlib
from catlib.hong_wang.few_shot.lessons import Answers
from catlib.stimuli.sets import STIMULUS_SETS
from catlib_dashboard.classroom import sources
from catlib_dashboard.classroom.database import FILE_NAME, Database
from catlib_dashboard.classroom.experiments import Answer, find_experiment
from catlib_dashboard.classroom.progress import answer_counts, chain_progress, head_count
from catlib_dashboard.classroom.records import Records
from catlib_dashboard.classroom.rounds import Cohort
from catlib_dashboard.classroom.store import Store
from catlib_dashboard.cli import main
from catlib_dashboard.pages.few_shot.table_one import _target
from tests.dashboard.classroom.students import new_key, play, quick_store, take_part

SHORT = find_experiment("rectangles", True)
BY_THIRDS = np.arange(64) % 3 % 2


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Chains of 3 and 2, a learner in training, one in the test, and two few-shot runs."""
    folder = tmp_path_factory.mktemp("class")
    store = quick_store(folder)
    for trials in ((80, 80), (80, 80), (80,), (5, 26)):
        keys = [new_key() for _ in trials]
        for key in keys:
            store.join(key, SHORT)
        for key, count in zip(keys, trials, strict=True):
            play(store, key, trials=count)
    for key in ("subcategory", "new-category"):
        take_part(store, find_experiment(key, True))
    return folder


def test_pages_get_the_finished_runs(folder, monkeypatch):
    assert sources.class_studies() == {}
    monkeypatch.setattr(sources, "SERVING", True)
    monkeypatch.setattr(sources, "class_database", lambda: quick_store(folder).database)
    study = sources.class_studies()["Rectangles (short)"]
    assert [chain.generations for chain in study.whole_chains] == [3, 2]
    chains = study.chains
    assert_array_equal(chains.codes[:, 1:][chains.reached[:, 1:]], np.tile(BY_THIRDS, (5, 1)))
    assert_array_equal(chains.seen.sum(axis=-1), [[16, 16, 16], [16, 16, 0]])
    trials = {title: each.trials for title, each in sources.class_studies().items()}
    assert set(trials["Rectangles (short)"].participant) == {1, 2, 3, 4, 5}
    new_category = trials["Semicircles (short)"].query("condition == 'new-category'")
    assert Answers.of(new_category).counts.sum() == 25


def test_the_projector_sees_those_at_work(folder):
    database = quick_store(folder).database
    progress = chain_progress(database, Cohort(SHORT), now=0)
    runs, answers = head_count(database, Cohort(SHORT), now=0)
    assert (runs, answers) == ({"active": 2, "finished": 5}, 5 * 80 + 5 + 26)
    assert progress.chains.lengths.tolist() == [3, 2]
    assert_array_equal(
        (progress.codes[:, :5] >= 0).sum(axis=-1), [[64] * 4 + [0], [64] * 3 + [10, 0]]
    )
    so_far = progress.codes[1, 3]
    assert_array_equal(so_far[so_far >= 0], BY_THIRDS[so_far >= 0])
    assert progress.in_training[0, 3].sum() == progress.in_training.sum() == 16
    assert head_count(database, Cohort(SHORT), now=1e12)[0]["active"] == 0
    counts = answer_counts(database, Cohort(find_experiment("new-category")), 0)
    assert counts.groupby("stimulus")["count"].sum().tolist() == [1] * 25


def test_answers_of_someone_who_gave_up_or_left_do_not_colour_the_projectors_map():
    store, experiment = (
        Store(Database(None), clock=lambda: 0),
        find_experiment("new-category", True),
    )
    take_part(store, experiment)
    keys = [new_key(), new_key()]
    for key in keys:
        store.join(key, experiment)
        play(store, key, trials=45 + 10)
    assert answer_counts(store.database, Cohort(experiment), 0)["count"].sum() == 25 + 2 * 10
    store.stop(keys[0])
    assert answer_counts(store.database, Cohort(experiment), 0)["count"].sum() == 25 + 10
    assert answer_counts(store.database, Cohort(experiment), 1e12)["count"].sum() == 25


def test_flawless_learners_of_a_subcategory_have_no_lapses_and_keep_their_answers(tmp_path):
    store, experiment = quick_store(tmp_path), find_experiment("subcategory", True)

    def flawless(trial):
        # Naming a category before any feedback has shown it would be a guess, and so a lapse.
        if len(set(met)) < 2:
            met.append(trial.label)
            return met[0]
        size = experiment.space[trial.stimulus, 0]
        return trial.choices[int(size < 0.45 if "large A" in trial.choices else size > 0.75)]

    for _ in range(3):
        met = []
        take_part(store, experiment, flawless)
    assert main(["export", str(tmp_path)]) == 0
    (study,) = Records.read(store.database).studies()
    read = catlib.read_trials(tmp_path / "export" / "trials-semicircles-short.csv")
    for trials in (study.trials, read):
        fit = catlib.fit(catlib.Exemplar(), trials, free=["specificity", "lapse"], rng=0)
        assert fit.model.lapse < 0.02
        assert _target(trials)
        answers = Answers.of(trials, experiment.stimuli.subcategory)
        assert answers.tally(np.ones(3, dtype=bool)).sum(axis=(0, 1)).tolist() == [3 * 6, 3 * 10]


def test_exported_trials_are_read_as_they_were_met(folder, tmp_path):
    assert main(["export", str(folder), "--out", str(tmp_path)]) == 0
    trials = catlib.read_trials(tmp_path / "trials-rectangles-short.csv")
    assert trials.participant.value_counts(sort=False).tolist() == [80] * 5 + [5, 26]
    assert set(trials.condition) == {"rectangles-short"}
    test = trials.query("participant == 1").tail(64)
    space = STIMULUS_SETS["rectangles"].space
    items = np.abs(test[["log area", "log aspect"]].to_numpy()[:, None] - space).sum(-1).argmin(1)
    assert_array_equal(test.response == "B", BY_THIRDS[items])
    assert test.label.isna().all()
    assert len(catlib.read_trials(tmp_path / "trials-semicircles-short.csv")) == 60 + 70
    people = pd.read_csv(tmp_path / "participants.csv")
    assert people.status.tolist() == ["finished"] * 5 + ["active"] * 2 + ["finished"] * 2
    assert "resume_key" not in people


def exported(folder):
    """The participants in each file that has any."""
    tables = {path.stem: pd.read_csv(path) for path in folder.glob("*.csv")}
    return {
        name: set(table.participant) for name, table in tables.items() if "participant" in table
    }


def test_finished_holds_in_every_file(folder, tmp_path):
    assert main(["export", str(folder), "--finished", "--out", str(tmp_path)]) == 0
    chained, few_shot = {1, 2, 3, 4, 5}, {8, 9}
    assert exported(tmp_path) == {
        "trials-rectangles-short": chained,
        "trials-semicircles-short": few_shot,
        "participants": chained | few_shot,
        "responses": chained | few_shot,
    }


@pytest.mark.parametrize("name", ["participants", "trials-rectangles-short", "trials-rectangles"])
@pytest.mark.parametrize("exported_before", [False, True])
def test_an_export_never_replaces_the_users_work(folder, tmp_path, capsys, name, exported_before):
    command = ["export", str(folder), "--out", str(tmp_path)]
    if exported_before:
        assert main(command) == 0
    with (tmp_path / f"{name}.csv").open("a") as file:
        file.write("my,notes\n")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert main(command) == 1
    assert f"{name}.csv" in capsys.readouterr().err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_new_export_holds_nobody_who_was_deleted(tmp_path):
    store, out = quick_store(tmp_path), tmp_path / "export"
    assert main(["export", str(tmp_path)]) == 1
    for key in ("rectangles", "new-category"):
        take_part(store, find_experiment(key, True))
    assert main(["export", str(tmp_path)]) == 0
    (out / "trials-mine.csv").write_text("kept\n")
    store.delete([2])
    assert main(["export", str(tmp_path)]) == 0
    assert exported(out) == {"trials-rectangles-short": {1}, "participants": {1}, "responses": {1}}
    store.delete(None)
    assert main(["export", str(tmp_path)]) == 0
    assert exported(out) == {"participants": set(), "responses": set()}
    assert (out / "trials-mine.csv").read_text() == "kept\n"


def test_deletion_leaves_nothing_in_the_files_of_a_running_class(tmp_path, capsys):
    store, keys = quick_store(tmp_path), [new_key(), new_key()]
    store.database._connection.execute("PRAGMA journal_mode = WAL")
    for key in keys:
        store.join(key, SHORT)
        play(store, key, trials=3)

    def in_file():
        content = b"".join(path.read_bytes() for path in tmp_path.glob(f"{FILE_NAME}*"))
        return [text.encode() in content for text in (*keys, "training")]

    assert main(["delete", str(tmp_path), "--all"]) == 1
    assert "--yes" in capsys.readouterr().err
    assert in_file() == [True, True, True]
    assert main(["delete", str(tmp_path), "--participant", "1"]) == 0
    assert in_file() == [False, True, True]
    assert main(["delete", str(tmp_path), "--all", "--yes"]) == 0
    assert in_file() == [False, False, False]


def test_deletion_leaves_no_copy_of_an_answer_that_once_moved_between_pages():
    store = Store(Database(None), clock=lambda: 0, rng=0)
    times = {number: 999.123 + number for number in range(1, 31)}
    for number in times:
        store.join(f"{number:032x}", find_experiment("new-category", True))
    for index in range(44):
        for number, seconds in times.items():
            store.answer(f"{number:032x}", number, index, Answer("A", seconds))
    connection = store.database._connection
    whole = connection.serialize()
    for number in times:
        connection.deserialize(whole)
        store.delete([number])
        content = connection.serialize()
        gone = [each for each, time in times.items() if struct.pack(">d", time) not in content]
        assert gone == [number]
