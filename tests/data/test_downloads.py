import shutil
import time

import pytest

from catlib.data import datasets, downloads
from catlib.data.datasets.files import published_files
from catlib.data.downloads import DataUnavailableError
from catlib_dashboard.cli import main
from catlib_dashboard.pages.classics import FiveFourView
from catlib_dashboard.pages.your_data import YourTable
from catlib_dashboard.sources import trials as sources
from tests.dashboard.apps import named
from tests.data.publisher import publisher

TRIES = 1 + downloads.RETRIES
(CARR_FILE,) = published_files("carr2020")


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("CATLIB_DATA", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture(autouse=True)
def host(shared, cache, monkeypatch):
    with publisher(shared / "data") as server:
        monkeypatch.setattr(downloads, "HOST", server.address)
        monkeypatch.setattr(time, "sleep", lambda seconds: None)
        yield server


def test_a_file_is_downloaded_on_request_once_and_for_every_account(host, cache):
    with pytest.raises(DataUnavailableError, match="not on this computer"):
        datasets.carr2020(download=False)
    assert len(datasets.carr2020().chains) == 12
    assert (cache / CARR_FILE.name).stat().st_mode & 0o777 == 0o644
    host.faults = [404] * TRIES
    assert len(datasets.carr2020().chains) == 12


def test_a_download_is_tried_again(host):
    host.faults = [503, "cut"]
    assert len(datasets.carr2020().chains) == 12
    assert not host.faults


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (404, r"is no longer at its address \(error 404\)"),
        (403, r"refused to send it \(error 403\)"),
        ("hang", "did not answer"),
        ("cut", "was cut off"),
        ("change", "was damaged"),
    ],
)
def test_a_failed_download_names_its_cause_and_leaves_nothing(
    host, cache, monkeypatch, fault, cause
):
    if fault == "hang":
        monkeypatch.setattr(downloads, "TIMEOUT_SECONDS", 0.1)
    host.faults = [fault] * TRIES
    with pytest.raises(DataUnavailableError, match=cause):
        datasets.carr2020()
    assert not list(cache.iterdir())


def test_with_no_network_the_message_says_how_to_get_the_file(host, cache):
    host.shutdown()
    host.server_close()
    with pytest.raises(DataUnavailableError, match="the network may be down") as raised:
        datasets.carr2020()
    assert CARR_FILE.address in str(raised.value)
    assert str(cache / "carr2020_chains.json") in str(raised.value)


def test_a_cache_that_cannot_be_made_is_not_blamed_on_the_network(cache):
    cache.write_text("a file is in the way")
    with pytest.raises(DataUnavailableError, match="the cache cannot be written to"):
        datasets.carr2020()


def test_an_altered_local_copy_is_never_used(cache):
    cache.mkdir()
    (cache / "carr2020_chains.json").write_text("{}")
    with pytest.raises(DataUnavailableError, match="differs from the published file"):
        datasets.carr2020(download=False)
    assert len(datasets.carr2020().chains) == 12


def test_a_database_opens_from_a_folder_whose_name_no_uri_could_hold(shared, tmp_path, monkeypatch):
    folder = tmp_path / "50% of #1?"
    folder.mkdir()
    for file in published_files("austerweil2024"):
        shutil.copy(shared / "data" / file.name, folder)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CATLIB_DATA", folder.name)
    assert downloads.cache_folder() == folder
    assert len(datasets.austerweil2024(download=False).participants) == 305


def test_the_files_of_single_trials_wait_until_they_are_asked_for(cache):
    assert datasets.nosofsky1994().errors.shape == (6, 16)
    assert [path.name for path in cache.iterdir()] == ["nosofsky1994.RData"]
    with pytest.raises(DataUnavailableError, match=r"nosof94tld\.rda is not on this computer"):
        _ = datasets.nosofsky1994(download=False).trials
    assert len(datasets.nosofsky1994().trials) == 28_040


def test_one_command_fetches_every_file_and_gives_credit(shared, cache, capsys):
    # Most are in place already, since each request costs time. One has spaces in its address.
    shutil.copytree(shared / "data", cache, copy_function=shutil.copyfile)
    gone = [cache / "sanders2018/S_Rock Salt_1_120.jpg", cache / "carr2020/exp1_participants.json"]
    for path in gone:
        path.parent.chmod(0o755)
        path.unlink()
    assert main(["download"]) == 0
    assert all(path.is_file() for path in gone)
    said = capsys.readouterr().out
    assert said.count("no licence stated") == 6 and "Kruschke (1996)" in said and str(cache) in said
    assert main(["download", "conway2017"]) == 1
    assert "conaway2017" in capsys.readouterr().err


def test_classics_gets_its_people_on_one_click():
    view = FiveFourView()
    view.refresh = lambda: None
    assert view.experiment.people is None
    view._source.show(view.published)
    named(view, "Download people's data").click()
    assert view.experiment.people.gets_effect


def test_a_page_fetches_every_file_of_a_table_on_one_click(host):
    sources._published.cache_clear()
    table = YourTable()
    table.set(source="nosofsky1994")
    host.faults = [None] + [404] * TRIES
    named(table, "Download these data").click()
    assert "nosof94tld.rda" in table.error and isinstance(table.drawn[1].data, str)
    # The first look at them, which is a fit, is not needed here.
    table.compute = lambda state: sources.find_dataset(state, table, table._source)[0]
    table.draw = lambda state, result: None
    named(table, "Download these data").click()
    assert table.drawn[1].summary.startswith("28,040 responses, 120 participants")
