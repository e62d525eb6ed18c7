import contextlib
import os
import sqlite3
import subprocess
import sys
import tempfile
from pathlib import Path, PureWindowsPath

import pytest

from catlib_dashboard.classroom.database import FILE_NAME, Database
from catlib_dashboard.classroom.experiments import find_experiment
from catlib_dashboard.cli import main
from tests.dashboard.classroom.students import new_key, play, quick_store

NOBODY = 65534


def execute(folder, statement):
    with contextlib.closing(sqlite3.connect(folder / FILE_NAME)) as connection:
        connection.executescript(statement)


def newer(folder):
    Database(folder, create=True).close()
    execute(folder, "PRAGMA user_version = 3")


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (newer, "has format 3, and this catlib reads formats 1 to 2"),
        (lambda folder: execute(folder, "CREATE TABLE marks (name)"), "not a catlib database"),
        (lambda folder: (folder / FILE_NAME).write_text("a,b\n" * 99), "not a catlib database"),
    ],
)
def test_a_newer_or_foreign_database_is_refused_untouched(tmp_path, capsys, make, message):
    make(tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for command in ("serve --port 0 --classroom", "export", "delete --all --yes"):
        assert main([*command.split(), str(tmp_path)]) == 1
        assert message in capsys.readouterr().err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_commit_waits_until_even_a_power_cut_cannot_undo_it(tmp_path):
    with Database(tmp_path, create=True).transaction() as connection:
        names = ("journal_mode", "synchronous", "fullfsync")
        settings = [connection.execute(f"PRAGMA {name}").fetchone()[0] for name in names]
    assert settings == ["delete", 3, 1]  # 3 is EXTRA


def test_a_class_opens_on_a_network_path(tmp_path, monkeypatch):
    # On Windows a share has this form, and its URI names the host. Elsewhere it is a local path.
    share = Path(f"/{tmp_path}")
    monkeypatch.setattr(Path, "as_uri", lambda path: PureWindowsPath(share / path.name).as_uri())
    Database(share, create=True).close()
    Database(share).close()
    assert (tmp_path / FILE_NAME).exists()


def test_a_folder_without_a_class_is_not_given_one_by_export(tmp_path, capsys):
    assert main(["export", str(tmp_path)]) == 1
    assert "There is no class in" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_a_full_disk_is_named_and_the_run_goes_on_once_there_is_room(tmp_path):
    store, key = quick_store(tmp_path), new_key()
    store.join(key, find_experiment("new-category", False))
    # At this limit SQLite gives the same error as on a full disk.
    store.database._connection.execute("PRAGMA max_page_count = 1")
    with pytest.raises(OSError, match="the disk is full"):
        for saved in range(1, 1000):  # noqa: B007
            play(store, key, trials=1)
    assert len(store.latest(key).answers) == saved - 1 > 0
    store.database._connection.execute("PRAGMA max_page_count = 1000")
    assert play(store, key).status == "finished"


@contextlib.contextmanager
def read_only(folder):
    """Permissions do not bind root, so root becomes another user meanwhile."""
    user = os.geteuid()
    for path in (*folder.iterdir(), folder):
        path.chmod(0o555)
    os.seteuid(user or NOBODY)
    try:
        yield
    finally:
        os.seteuid(user)
        folder.chmod(0o755)


def test_a_read_only_folder_is_named_and_can_still_be_read(capsys):
    with tempfile.TemporaryDirectory() as name:
        folder, key = Path(name), new_key()
        store = quick_store(folder)
        store.join(key, find_experiment("subcategory", True))
        serve = ["serve", "--port", "0", "--classroom"]
        # Another user may not be able to read the source, so the command is loaded first.
        assert main([*serve, name, "--grace", "0"]) == 1
        with read_only(folder):
            with pytest.raises(OSError, match="read-only"):
                play(store, key, trials=1)
            assert store.latest(key).answers == ()
            for place in (folder, folder / "new"):
                capsys.readouterr()
                assert main([*serve, str(place)]) == 1
                assert "read-only" in capsys.readouterr().err


def test_a_server_that_had_no_request_still_leaves_one_file(tmp_path):
    server = Database(tmp_path, create=True)
    read = "c = sqlite3.connect(sys.argv[1]); c.execute('SELECT * FROM rules').fetchall()"
    with server.write_ahead():
        # As the teacher's kernel, which is killed with the database open.
        code = f"import os, sqlite3, sys; {read}; os._exit(0)"
        subprocess.run([sys.executable, "-c", code, tmp_path / FILE_NAME], check=True)
    server.close()
    assert [path.name for path in tmp_path.iterdir()] == [FILE_NAME]
