"""What the Mental samples page tells visitors to notice is true."""

import subprocess
import sys

import numpy as np
import pytest

from catlib.hong_wang.dimensionality import NOISE_LEVELS
from catlib_dashboard.pages.mental_samples import NoiseDimensions, RealStimuli
from tests.dashboard.captions import tried


def confidence(index):
    """A suggestion's bands at its own noise, by memory, and its curves over all noise."""
    state, result = tried(NoiseDimensions, index).drawn
    memories = ("stored", "generated", "prototype", "told")
    curves = {name: np.array(result.by_noise.band("confidence", name)) for name in memories}
    place = NOISE_LEVELS.index(state.noise_dimensions)
    return {name: band[:, place] for name, band in curves.items()}, curves, result


def test_in_heavy_noise_a_prototype_keeps_up_and_only_the_truth_is_immune():
    here, curves, result = confidence(0)
    assert here["generated"][0] > here["stored"][0] + 0.1
    assert here["prototype"][0] == pytest.approx(here["generated"][0], abs=0.01)
    assert here["generated"][0] < curves["generated"][0, 0] - 0.1
    assert np.ptp(curves["told"][0]) < 1e-6
    stored, generated = (result.by_noise.band("gap", name)[0] for name in ("stored", "generated"))
    assert stored[-1] < 0.4 * stored[0]
    assert generated[-1] > 0.85 * generated[0]


def test_crossed_categories_need_the_component():
    here, _, _ = confidence(1)
    assert here["prototype"][0] < 0.55
    assert here["generated"][1] > here["stored"][2]


def test_rings_favour_stored_exemplars_at_every_level():
    _, curves, result = confidence(2)
    assert (curves["stored"][1] > curves["generated"][2]).all()
    stored, generated = (
        np.linalg.norm(points[1, :, :2], axis=1) for points in (result.stored, result.generated)
    )
    assert stored.min() > 5
    gaps = {name: result.by_noise.band("gap", name)[0] for name in ("stored", "generated")}
    assert gaps["generated"][-1] > gaps["stored"][-1]
    assert np.mean(generated < 5) > 0.25


def accuracy(index):
    state, result = tried(RealStimuli, index).drawn
    place = result.curves.levels.index(state.items)
    names = ("stored", "generated", "prototype")
    return [result.curves.band("accuracy", name)[0][place] for name in names], result.pictures


def test_what_is_said_of_the_digits():
    (stored, generated, _), _ = accuracy(0)
    assert 0.005 < generated - stored < 0.015
    (stored, generated, prototype), rough = accuracy(1)
    assert prototype + 0.02 < generated < stored - 0.03
    (stored, generated, _), fine = accuracy(2)
    assert generated == pytest.approx(stored, abs=0.005)
    errors = [
        np.square(each.reconstructions[2] - each.reconstructions[0]) for each in (rough, fine)
    ]
    assert errors[1].mean() < 0.5 * errors[0].mean()


def test_neither_view_imports_scikit_learn():
    script = """import sys
from catlib_dashboard.pages.mental_samples import VIEWS
for view in (kind() for kind in VIEWS):
    next(view.compute(view.state))
sys.exit("sklearn" in sys.modules)"""
    subprocess.run([sys.executable, "-c", script], check=True)
