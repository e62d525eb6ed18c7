"""A real server on loopback, as plain requests see it."""

import contextlib
import functools
import gc
import http.client
import json
import re
import resource
import signal
import subprocess
import sys
import time
import uuid
from urllib.parse import quote, urlsplit

import psutil
import pytest
import websocket

from benchmarks.crowd import take_part
from catlib_dashboard.classroom import rounds
from catlib_dashboard.classroom.database import FILE_NAME, Database
from catlib_dashboard.classroom.experiments import find_experiment
from catlib_dashboard.classroom.records import Records
from catlib_dashboard.serving.open_files import FILES_A_VISITOR, FILES_AT_REST
from tests.browser.driver import Server, wait_until
from tests.browser.participant import join_link

OWN_MODEL = """
import os
from dataclasses import dataclass
from pathlib import Path

import catlib

@dataclass(frozen=True, kw_only=True)
class Mine(catlib.Model):
    def remember(self, training, rng): ...
    def recall(self, memory, probes): ...

Path(__file__).with_name(f"imported-{os.getpid()}").write_text(os.environ["OMP_NUM_THREADS"])
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("served") / "李"


@pytest.fixture(scope="module")
def server(folder):
    folder.mkdir()
    (folder / "mine.py").write_text(OWN_MODEL)
    limits = ("--max-visitors", 2, "--grace", 2)
    options = ("--classroom", folder, "--models", folder / "mine.py", *limits)
    environment = {"OMP_NUM_THREADS": "8", "PYTHONIOENCODING": "cp1252"}
    # Too few at first for two visitors, and at most too few for each phone to keep a connection.
    start = functools.partial(resource.setrlimit, resource.RLIMIT_NOFILE, (32, 256))
    with Server(*options, environment=environment, preexec_fn=start) as running:
        yield running


def fetch(server, path="/", method="GET", token=True, body=None, **headers):
    link = urlsplit(server.url)
    with contextlib.closing(http.client.HTTPConnection(link.netloc, timeout=60)) as connection:
        connection.request(method, f"{path}?{link.query}" if token else path, body, headers)
        reply = connection.getresponse()
        return reply.status, reply.read().decode()


def visit(server):
    status, page = fetch(server)
    assert status == 200
    return re.search(r'"kernelId": "(.+?)"', page)[1]


def connect(server, kernel_id, token=True):
    link = urlsplit(server.url)
    address = f"ws://{link.netloc}/api/kernels/{kernel_id}/channels?{link.query * token}"
    socket = websocket.create_connection(address, timeout=60, http_no_proxy=["*"], redirect_limit=0)
    return contextlib.closing(socket)


def send(socket, kind, **content):
    header = {"msg_id": uuid.uuid4().hex, "msg_type": kind, "session": "test", "version": "5.3"}
    parts = {"header": header, "parent_header": {}, "metadata": {}, "content": content}
    socket.send(json.dumps(parts | {"channel": "shell"}))


def is_running(server, kernel_id):
    return fetch(server, f"/api/kernels/{kernel_id}")[0] == 200


@pytest.fixture(scope="module")
def projector(server):
    """The id and socket of a tab that stays connected, and does nothing."""
    kernel_id = visit(server)
    with connect(server, kernel_id) as socket:
        yield kernel_id, socket


def test_nothing_is_served_without_the_token(server, projector):
    for path in ("/", "/?token=wrong"):
        status, page = fetch(server, path, token=False)
        assert status == 403
        assert "Type the code" in page
    kernel_id, _ = projector
    assert fetch(server, f"/api/kernels/{kernel_id}", token=False)[0] == 403
    assert fetch(server, f"/voila/api/shutdown/{kernel_id}", "POST", token=False)[0] == 403
    with pytest.raises(websocket.WebSocketBadStatusException, match="403"):
        connect(server, kernel_id, token=False)


def test_the_students_link_reaches_no_kernel_until_the_teacher_allows_it(server, projector, folder):
    query = urlsplit(join_link(server, folder)).query
    status, page = fetch(server, f"/join?{query}", token=False)
    assert status == 200
    assert len(page.encode()) < 150_000
    assert urlsplit(server.url).query[6:] not in page
    for path in (f"/api/kernels/{projector[0]}", "/join/status"):
        assert fetch(server, f"{path}?{query}", token=False)[0] == 403
    assert fetch(server, f"/?{query}&page=chains", token=False)[0] == 302
    assert len(server.kernels()) == 1

    rounds.change_rules(Database(folder), dashboard=True)
    assert fetch(server, f"/?{query}&page=take-part", token=False)[0] == 302
    # The teacher's tab is open, and the other place is kept for the teacher too.
    assert "This server is full" in fetch(server, f"/?{query}", token=False)[1]
    rounds.change_rules(Database(folder), dashboard=False)


@pytest.mark.parametrize(
    ("body", "status", "problem"),
    [
        ("{", 400, "JSON object"),
        ("[" * 2000, 400, "JSON object"),
        ('{"type": "look", "key": "<b>"}', 400, "resume key"),
        (" " * 2049, 413, "at most 2,048 bytes"),
        (iter([b" " * 10**6] * 3), 413, "at most 2,048 bytes"),
    ],
    ids=range(5),
)
def test_a_bad_request_is_refused_in_words(server, body, status, problem):
    given, reply = fetch(server, "/join", "POST", body=body)
    assert (given, json.loads(reply)["again"]) == (status, False)
    assert problem in json.loads(reply)["problem"]


def test_more_students_than_open_files_are_all_served(server, folder):
    database = Database(folder)
    rounds.start_round(database, find_experiment("dots"))
    log = take_part(join_link(server, folder), 300, arriving=0, seconds=2)
    assert (len(log.joined), log.resent) == (300, 0)
    stored = Records.read(database).responses[["participant", "trial", "response"]]
    assert list(stored.itertuples(index=False)) == sorted(each[:3] for each in log.answers)
    database.close()


def test_a_visitor_can_read_no_file_and_list_no_kernel(server, projector, folder):
    climb = f"{'../' * 20}{quote((folder / 'mine.py').as_posix()[1:])}"
    assert fetch(server, "/voila/static/icon.svg")[0] == 200
    for path in (
        *("/api/kernels", "/api/sessions", "/api/contents", "/voila/api/contents", "/voila/tree"),
        *("/app.ipynb", "/voila/files/app.ipynb", "/voila/render/chains.ipynb"),
        *(
            f"/voila/{route}/{climb}"
            for route in ("static", "labextensions", "templates/lab/static")
        ),
        f"/voila/query/{projector[0]}",
    ):
        assert fetch(server, path)[0] in (403, 404), path


def test_a_visitor_cannot_run_code(projector, folder):
    _, socket = projector
    mark = folder / "ran"
    send(socket, "execute_request", code=f"open({str(mark)!r}, 'w')", silent=False)
    send(socket, "inspect_request", code="open", cursor_pos=2, detail_level=1)
    send(socket, "comm_info_request")
    replies = []
    while "comm_info_reply" not in replies:
        replies.append(json.loads(socket.recv())["msg_type"])
    assert not {"execute_reply", "inspect_reply"} & set(replies)
    assert not mark.exists()


def test_each_kernel_has_the_users_models_and_one_thread_for_maths(server, projector, folder):
    (kernel,) = [each for each in server.kernels() if projector[0] in " ".join(each.cmdline())]
    assert (folder / f"imported-{kernel.pid}").read_text() == "1"


@pytest.mark.parametrize(
    ("site", "target", "clicked"),
    [
        ("cross-site", "image", ""),
        ("cross-site", "document", ""),
        ("cross-site", "iframe", "?1"),
        ("same-site", "empty", ""),
    ],
)
def test_another_sites_page_takes_no_kernel(server, projector, site, target, clicked):
    marks = {"Sec-Fetch-Site": site, "Sec-Fetch-Dest": target, "Sec-Fetch-User": clicked}
    status, page = fetch(server, **marks)
    assert (status, "kernelId" in page, "Open catlib" in page) == (403, False, True)


def test_a_visitor_takes_no_more_open_files_than_were_allowed_for(server, projector):
    process = psutil.Process(server.process.pid)
    before, kernel_id = process.num_fds(), visit(server)
    with connect(server, kernel_id):
        wait_until(lambda: len(server.kernels()) == 2)
        assert before <= FILES_AT_REST + FILES_A_VISITOR - 6
        # A browser adds up to six connections.
        wait_until(lambda: 0 < process.num_fds() - before <= FILES_A_VISITOR - 6)
    assert fetch(server, f"/voila/api/shutdown/{kernel_id}", "POST")[0] == 204


def test_a_hard_limit_that_is_too_low_is_refused_with_what_would_fit():
    command = 'ulimit -n 256; exec "$0" -m catlib_dashboard serve --port 0 --max-visitors 40'
    ended = subprocess.run(["sh", "-c", command, sys.executable], capture_output=True, timeout=60)
    assert ended.returncode == 1
    assert b"only 256" in ended.stderr
    assert b"--max-visitors 8" in ended.stderr


def test_a_full_server_says_so_until_a_crashed_tab_is_culled(server, projector):
    crashed = visit(server)
    assert crashed != projector[0]
    with connect(server, crashed):
        status, page = fetch(server)
        assert status == 503
        assert "This server is full" in page
    wait_until(lambda: not is_running(server, crashed))
    time.sleep(1)
    assert is_running(server, projector[0])
    assert fetch(server, f"/voila/api/shutdown/{visit(server)}", "POST")[0] == 204
    wait_until(lambda: len(server.kernels()) == 1)


def test_sigterm_leaves_no_kernel_and_the_whole_class_in_one_file(server, projector, folder):
    kernels = server.kernels()
    gc.collect()  # The tests' own connections to the database
    server.process.terminate()
    assert server.process.wait(60) == 0
    assert kernels
    assert not any(map(psutil.Process.is_running, kernels))
    assert [path.name for path in folder.glob(f"{FILE_NAME}*")] == [FILE_NAME]


def test_on_its_own_it_is_quiet_writes_nothing_and_stops_at_ctrl_c(tmp_path, capfd):
    places = dict.fromkeys(("HOME", "TMPDIR", "XDG_CACHE_HOME", "XDG_DATA_HOME"), str(tmp_path))
    with Server(environment=places) as server:
        assert "token" not in server.url
        assert fetch(server, Host="elsewhere.example")[0] == 403
        visit(server)
        kernels = server.kernels()
        server.process.send_signal(signal.SIGINT)
        assert server.process.wait(60) == 0
    assert kernels
    assert not any(map(psutil.Process.is_running, kernels))
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == []
    assert capfd.readouterr().err == ""
