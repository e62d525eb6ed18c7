import functools
import http.server
import socket
import threading

import numpy as np
import pytest

import catlib
from catlib.data import datasets, downloads
from catlib.data.downloads import DataUnavailableError

pytestmark = pytest.mark.usefixtures("shared")


@pytest.fixture(autouse=True)
def no_network(monkeypatch):
    """Send any download to a loopback port that this test holds and nothing listens on."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        monkeypatch.setattr(downloads, "HOST", f"http://127.0.0.1:{held.getsockname()[1]}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield


def test_carr_change_is_the_authors_variation_of_information():
    carr = catlib.datasets.carr2020()
    assert carr.chains.labels.shape == (12, 11, 64)
    np.testing.assert_allclose(carr.chains.change(), carr.prod_error, atol=1e-9)
    slope = np.polyfit(np.tile(np.arange(1, 11), 12), carr.prod_error.ravel(), 1)[0]
    assert slope == pytest.approx(-0.21974, abs=5e-6)


def test_carr_people_are_taught_two_of_each_block_by_the_generation_before():
    carr = datasets.carr2020()
    assert carr.trials["response"].count() == 14_336
    assert len(carr.participants) == sum(chain.generations for chain in carr.whole_chains) == 224
    for person in carr.participants.sample(20, random_state=0).itertuples():
        chain = carr.whole_chains[person.chain]
        rows = carr.trials[carr.trials["participant"] == person.participant]
        taught = (8 * rows["angle"] + rows["size"]).to_numpy(int)[:32]
        assert (np.bincount(carr.strata[taught]) == 2).all()
        assert sorted(taught) == np.flatnonzero(chain.seen[0, person.generation - 1]).tolist()
        assert (
            rows["label"][:32].tolist() == chain.labels[0, person.generation - 1, taught].tolist()
        )
        assert rows["response"][32:].tolist() == chain.labels[0, person.generation].tolist()


def test_austerweil_matches_its_published_totals():
    data = datasets.austerweil2024()
    assert data.participants["condition"].value_counts().to_dict() == {
        "Cluster": 64,
        "Row": 61,
        "XOR": 58,
        "Middle": 61,
        "Bottom": 61,
    }
    assert round(1 - np.take_along_axis(data.answers, data.alphas, 1).mean(), 2) == 0.82
    assert round(np.take_along_axis(data.answers, data.betas, 1).mean(), 2) == 0.85
    last = data.trials[data.trials["participant"] == 305]
    np.testing.assert_array_equal(last[["x", "y"]][4:8], data.stimuli[data.betas[-1]])
    in_grid_order = last[8:].sort_values(["y", "x"])
    np.testing.assert_array_equal(in_grid_order["response"] == "Beta", data.answers[-1])


@pytest.mark.parametrize(
    ("condition", "best"),
    [
        ("size", (1.602, 0.103, 0.500)),
        ("angle", (3.201, 0.982, 0.428)),
        ("criss-cross", (1.663, 0.813, 0.448)),
        ("diagonal", (2.422, 0.807, 0.485)),
    ],
)
def test_nosofsky_1989_gives_the_known_fits(condition, best):
    from scipy.optimize import minimize

    trials = datasets.nosofsky1989().trials.query("condition == @condition")
    taught, answered = trials.dropna(subset="label"), trials.dropna(subset="response")
    squares = (
        answered[["angle", "size"]].to_numpy()[:, None] - taught[["angle", "size"]].to_numpy()
    ) ** 2
    chosen = answered["response"].to_numpy(int)[:, None] == taught["label"].to_numpy(int)

    def cost(values):
        specificity, attention, bias = values
        similarity = np.exp(-specificity * squares @ [attention, 1 - attention])
        similarity *= np.where(taught["label"].to_numpy(int), 1 - bias, bias)
        return -answered["count"] @ np.log((similarity * chosen).sum(1) / similarity.sum(1))

    found = minimize(cost, [2, 0.5, 0.5], bounds=[(0.1, 5), (0, 1), (0.1, 0.9)])
    np.testing.assert_allclose(found.x, best, atol=1e-3)


def test_nosofsky_1989_says_what_it_corrects():
    data = datasets.nosofsky1989()
    row = data.table.query("condition == 'diagonal' and stimulus == 2")
    assert row[["chose_1", "total"]].to_numpy().tolist() == [[58, 258]]
    assert "58" in data.correction


def test_nosofsky_1994_means():
    means = datasets.nosofsky1994().errors.mean(axis=1)
    np.testing.assert_allclose(means, [0.015, 0.051, 0.092, 0.102, 0.111, 0.195], atol=6e-4)


@pytest.fixture
def published(tmp_path, monkeypatch):
    """Where a loopback server looks for Carr's file, with an empty cache."""
    file = datasets.CARR_FILE
    served = tmp_path / "site" / file.repository / file.commit / file.path
    served.parent.mkdir(parents=True)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / "site")
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setattr(downloads, "HOST", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("CATLIB_DATA", str(tmp_path / "cache"))
        yield served
        server.shutdown()


def test_a_file_is_downloaded_only_on_request_and_only_once(published, shared):
    published.write_bytes((shared / "data" / "carr2020_chains.json").read_bytes())
    with pytest.raises(DataUnavailableError, match="not on this computer"):
        datasets.carr2020(download=False)
    assert len(datasets.carr2020().chains) == 12
    published.unlink()
    assert len(datasets.carr2020(download=False).chains) == 12


def test_a_changed_download_is_refused_and_not_kept(published):
    published.write_text("{}")
    with pytest.raises(DataUnavailableError, match="download was damaged"):
        datasets.carr2020()
    assert not list(downloads.cache_folder().iterdir())


def test_with_no_network_the_message_says_how_to_get_the_file(tmp_path, monkeypatch):
    monkeypatch.setenv("CATLIB_DATA", str(tmp_path))
    with pytest.raises(DataUnavailableError, match="did not answer") as raised:
        datasets.carr2020()
    assert datasets.CARR_FILE.address in str(raised.value)
    assert str(tmp_path / "carr2020_chains.json") in str(raised.value)


def test_an_altered_local_copy_is_never_used(tmp_path, monkeypatch):
    monkeypatch.setenv("CATLIB_DATA", str(tmp_path))
    (tmp_path / "carr2020_chains.json").write_text("{}")
    with pytest.raises(DataUnavailableError, match="differs from the published file"):
        datasets.carr2020(download=False)
