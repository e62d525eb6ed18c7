import gc
import os
from pathlib import Path

# Tests run side by side, so each keeps to one thread. This must precede importing NumPy.
for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ.setdefault(variable, "1")

import numpy as np  # noqa: E402

# With torch and Bokeh loaded, each full search for garbage takes a good part of a second.
gc.set_threshold(50_000)

import pytest  # noqa: E402
from hypothesis import settings  # noqa: E402

settings.register_profile("quick", max_examples=25, deadline=None, derandomize=True)
settings.load_profile("quick")

SHARED = Path(__file__).resolve().parents[2] / "shared"
# The loaders read local copies. A stray download goes to a closed port, not to the real address.
os.environ["CATLIB_DATA"] = str(SHARED / "data")
os.environ |= dict.fromkeys(("HTTPS_PROXY", "https_proxy"), "http://127.0.0.1:9")
os.environ |= dict.fromkeys(("NO_PROXY", "no_proxy"), "127.0.0.1,localhost")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """One worker takes all browser tests, which share a server. Other files stay whole."""
    for item in items:
        group = "browser" if item.path.parent.name == "browser" else item.path.stem
        item.add_marker(pytest.mark.xdist_group(group))


def skip_outside_ci(reason):
    if os.environ.get("CI"):
        pytest.fail(f"Nothing is skipped in CI: {reason}")
    pytest.skip(reason)


@pytest.fixture(scope="session")
def shared():
    """The folder of oracles, published data and lab files that lies beside the checkout."""
    if not SHARED.is_dir():
        skip_outside_ci(f"the reference files are not at {SHARED}")
    return SHARED


@pytest.fixture
def colour_network(tmp_path, monkeypatch):
    """A picture's features are its mean colour. The list holds every picture that it has seen."""
    from catlib.data import pictures
    from catlib.data.pictures import network
    from tests.data.photographs import write_folder

    seen = []

    def colours(squares, folder):
        seen.extend(squares)
        return np.mean(squares, axis=(1, 2)).astype(np.float32)

    weights = write_folder(tmp_path / "weights", dict.fromkeys(network.FILES, b""))
    monkeypatch.setenv(network.VARIABLE, str(weights))
    monkeypatch.setattr(pictures, "user_cache_path", lambda name: tmp_path / "cache")
    monkeypatch.setattr(network, "features_of", colours)
    return seen
