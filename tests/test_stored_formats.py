"""Files that each released format wrote. They hold nobody's responses, and are never made again."""

import contextlib
import sqlite3
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import catlib
from catlib.data.chains import read_chains
from catlib.fitting.storage import from_json
from catlib_dashboard.classroom.database import FILE_NAME, Database
from catlib_dashboard.classroom.records import Records
from catlib_dashboard.classroom.store import Store
from catlib_dashboard.cli import main
from tests.dashboard.classroom.students import play

STORED = Path(__file__).with_name("stored")


def test_a_fit_of_version_1():
    saved = from_json((STORED / "fit-1.json").read_bytes())
    trials = catlib.read_trials(STORED / "trials.csv", ["size"])
    assert saved.restore(trials).fits[1].model.metric == 2
    for table in (saved.table(), saved.restore(trials).table(), saved.rerun(trials).table()):
        assert table["log_likelihood"].tolist() == pytest.approx([-7.377667, -7.494937])


def test_a_comparison_of_version_1_reruns_with_the_search_that_made_it():
    saved = from_json((STORED / "fit-1-comparison.json").read_bytes())
    trials = pd.read_csv(STORED / "sound-trials.csv")
    # A search stops at gains of 1e-4 nats, and where depends on the processor's rounding.
    # Today's search would end 1.9 nats higher.
    for again, within in (saved.restore(trials), 1e-9), (saved.rerun(trials), 1e-3):
        for column in ("parameters", "log_likelihood", "held_out_log_likelihood"):
            expected = pytest.approx(saved.table()[column].tolist(), abs=within)
            assert again.table[column].tolist() == expected


def test_a_fit_of_version_2():
    saved = from_json((STORED / "fit-2.json").read_bytes())
    trials = pd.read_csv(STORED / "sound-trials.csv")
    assert list(saved.restore(trials).fits) == [2, 3]
    for again in saved.restore(trials), saved.rerun(trials):
        for column in ("responses", "log_likelihood"):
            expected = saved.table()[column].tolist()
            assert again.table()[column].tolist() == pytest.approx(expected, abs=1e-3)


def test_chains_of_version_1():
    chains = read_chains(STORED / "chains-1.csv")
    assert chains.labels.tolist() == [[["=a", "b", "b"], ["=a", "=a", "b"], ["=a", "=a", "=a"]]]
    assert chains.seen.tolist() == [[[True, False, True], [True, True, False]]]
    assert chains.stimuli.tolist() == [[0, 0], [0, 1], [1, 0]]


def test_chains_of_version_1_say_when_they_pool_learners():
    with pytest.warns(UserWarning, match="simulated prototype"):
        assert len(read_chains(STORED / "chains-1-pooled.csv")) == 2
    one = read_chains(STORED / "chains-1-pooled.csv", where={"learner": "simulated exemplar"})
    assert (len(one), one.stimuli.max(), one.about["stimuli"]) == (1, 7, "rectangles")


def test_chains_of_version_2():
    path = STORED / "chains-2.csv"
    with pytest.warns(UserWarning, match="coordinates"):
        both = read_chains(path, where={"condition": ["near", "far"]})
    assert both.labels[..., 1].tolist() == [["=a", "=a", "b"], ["b", "b", None]]
    assert both.strata.tolist() == [0, 0, 1, 1]
    assert both.about == {"learner": "simulated Exemplar", "simulated": True}
    far = read_chains(path, where={"condition": "far"})
    assert far.stimuli.ravel().tolist() == [0, 10, 20, 30]
    assert (far.seen.tolist(), far.guessed.tolist()) == ([[[True, False, False, True]]], [[True]])


def classroom(folder, version, *statements):
    with contextlib.closing(sqlite3.connect(folder / FILE_NAME)) as connection:
        connection.executescript((STORED / f"classroom-{version}.sql").read_text(encoding="utf-8"))
        connection.executescript(";".join(statements))


def rows_of(folder):
    with contextlib.closing(sqlite3.connect(folder / FILE_NAME)) as connection:
        tables = ("chains", "participants", "responses")
        return [row for name in tables for row in connection.execute(f"SELECT * FROM {name}")]


def test_a_classroom_of_version_1(tmp_path):
    classroom(tmp_path, 1, "UPDATE sqlite_sequence SET seq = 7 WHERE name = 'participants'")
    before, content = rows_of(tmp_path), (tmp_path / FILE_NAME).read_bytes()
    assert main(["export", str(tmp_path)]) == 0
    assert (tmp_path / FILE_NAME).read_bytes() == content

    database = Database(tmp_path)
    assert [new[: len(old)] for old, new in zip(before, rows_of(tmp_path), strict=True)] == before
    records = Records.read(database)
    assert len(records.responses) == 83
    assert records.studies()[0].chains.codes.shape == (1, 2, 64)
    store = Store(database)
    resumed = store.latest("ab" * 16)
    assert (resumed.generation, resumed.upcoming.stimulus, resumed.upcoming.label) == (2, 43, "B")
    assert play(store, "ab" * 16).status == "finished"
    # Numbers 3 to 7 stand for people who were deleted.
    follower = store.join("cd" * 16, resumed.experiment)
    assert (follower.number, follower.chain, follower.generation) == (8, 1, 3)


DIES_WHILE_MIGRATING = """
import os, pathlib, sys
from catlib_dashboard.classroom import database, schema

def migrate(connection, migrate=schema.migrate):
    connection.execute("PRAGMA cache_size = 1")  # So that half-done work reaches the file.
    migrate(connection)
    os._exit(9)

schema.migrate = migrate
database.Database(pathlib.Path(sys.argv[1]))
"""


def test_a_migration_that_is_cut_short_leaves_version_1_as_it_was(tmp_path):
    classroom(tmp_path, 1)
    before, content = rows_of(tmp_path), (tmp_path / FILE_NAME).read_bytes()
    assert subprocess.run([sys.executable, "-c", DIES_WHILE_MIGRATING, tmp_path]).returncode == 9
    assert (tmp_path / FILE_NAME).read_bytes() != content
    assert rows_of(tmp_path) == before
    assert (tmp_path / FILE_NAME).read_bytes() == content
    assert len(Records.read(Database(tmp_path)).responses) == 83


def test_a_classroom_of_version_2(tmp_path):
    classroom(tmp_path, 2)
    database = Database(tmp_path)
    studies = {each.name: each for each in Records.read(database).studies(finished_only=False)}
    assert {name: len(each.trials) for name, each in studies.items()} == dict.fromkeys(
        ("dots", "five-four", "playground-round-4", "rectangles-short-3-categories", "six-types"), 3
    )
    assert studies["dots"].trials.iloc[0, 2:5].tolist() == [-1.75, -1.93, -2.39]
    store = Store(database)
    runs = [store.latest(f"{number:032x}") for number in range(1, 7)]
    assert [run.status for run in runs] == ["interrupted"] * 4 + ["active", "waiting"]
    assert [run.upcoming.stimulus for run in runs[:5]] == [14, 1, 6, 1, 41]
    assert (
        runs[2].experiment.appearance(runs[2].seed)
        == "large/small triangle/square dark/pale two/one"
    )


def test_benchmark_results_of_version_1():
    table = catlib.benchmarking.Results.open(STORED / "benchmark-1.json").table()
    assert table["model"].tolist() == ["Exemplar", "chance"] and table["shows_effect"][0]
    assert table["held_out_nats"].tolist() == pytest.approx([0.495, 0.693], abs=1e-3)
