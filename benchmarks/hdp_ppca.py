"""HDP-PPCA's closed form beside scikit-learn and beside our own Pyro engine, and at scale.

Stimuli come from a simulated `World` of ten clusters and three directions (six and two in the
plane), which is the model's own kind of data. The peer is BayesianGaussianMixture with 20 full
covariances and its default stopping rule. Notes give each one's mean log density on 2,000 held-out
stimuli; a fit with a lower density than its peer's counts as infinitely slow. The large fits run in
a process of their own, whose peak memory includes the stimuli.
"""

import math
import resource
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import Any

import numpy as np

import catlib
from catlib.stimuli.grids import grid
from catlib.stimuli.worlds import World

from .timing import Row, seconds

_HELD_OUT = 2000


def _stimuli(size: int, dimensions: int) -> np.ndarray:
    shape = {"clusters": 10, "directions": 3} if dimensions > 2 else {}
    return World(size=size, dimensions=dimensions, rotation=35, **shape).sample(2024).stimuli


def _race(size: int, dimensions: int, peer: str, fit: Callable[..., Any], target: float) -> Row:
    """`fit` takes stimuli and returns a function that gives log densities."""
    stimuli, held_out = np.split(_stimuli(size + _HELD_OUT, dimensions), [size])
    model, fitted, quick = catlib.HdpPpca(), [], size * dimensions < 10**5 and "Pyro" not in peer
    ours = seconds(lambda: model.learn(stimuli))
    theirs = seconds(lambda: fitted.append(fit(stimuli)), 5 if quick else 1, warm=quick)
    density, peer_density = model.learn(stimuli).log_density(held_out), fitted[-1](held_out)
    return Row(
        f"HdpPpca learns {size:,} x {dimensions}",
        ours if density.mean() >= peer_density.mean() else math.inf,
        peer=peer,
        peer_value=theirs,
        times_faster=target,
        note=f"held out {density.mean():.3f} against {peer_density.mean():.3f}",
    )


def _large_fit(size: int, dimensions: int) -> tuple[float, float, int]:
    """Seconds, peak gigabytes and the clusters found."""
    catlib.HdpPpca().learn(_stimuli(100, 2))
    stimuli = _stimuli(size, dimensions)
    start = time.perf_counter()
    clusters = len(catlib.HdpPpca().learn(stimuli).sizes)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return (
        time.perf_counter() - start,
        peak / (1e9 if sys.platform == "darwin" else 1e9 / 1024),
        clusters,
    )


def _scale() -> Iterator[Row]:
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        whole, *parts = pool.map(_large_fit, [100_000, 25_000, 100_000], [512, 512, 128])
    job = "HdpPpca learns 100,000 x 512"
    yield Row(job, whole[0], at_most=120, note=f"finds {whole[2]} of 10 clusters")
    yield Row(f"{job}: peak memory", whole[1], "GB", at_most=2)
    for part, what in zip(parts, ("items", "features"), strict=True):
        job = f"HdpPpca: time for 4 times the {what}"
        yield Row(job, whole[0] / part[0], "times", at_most=5, note="linear is 4")


def rows() -> Iterator[Row]:
    # First, since a child process starts from its parent's peak memory.
    yield from _scale()
    from sklearn.datasets import load_digits
    from sklearn.mixture import BayesianGaussianMixture

    def scikit_learn(stimuli: np.ndarray) -> Any:
        with warnings.catch_warnings(action="ignore"):
            mixture = BayesianGaussianMixture(n_components=20, random_state=0)
            return mixture.fit(stimuli).score_samples

    def pyro(stimuli: np.ndarray) -> Any:
        return catlib.HdpPpca(engine="svi", warm_start=False).learn(stimuli, rng=0).log_density

    for size, dimensions, target in ((400, 2, 2), (1000, 20, 10), (20_000, 100, 100)):
        yield _race(size, dimensions, "scikit-learn", scikit_learn, target)
    catlib.HdpPpca(engine="svi", steps=1).learn(_stimuli(20, 2))
    yield _race(400, 2, "Pyro SVI, 1,000 steps from k-means", pyro, 200)

    model = catlib.HdpPpca()
    world = model.learn(_stimuli(400, 2))
    yield Row(
        "HdpPpca adds one example to 400", seconds(lambda: world.learn([[0, 0]], ["new"]), 50)
    )
    start = np.arange(64) // 32
    chains = seconds(lambda: catlib.iterate(model, grid(8), start, chains=100, rng=0))
    yield Row("HdpPpca learns 1,000 labelled sets of 32, in chains", chains)

    digits = load_digits().data
    train, held_out = digits[::2], digits[1::2]
    densities = model.learn(train).log_density(held_out), scikit_learn(train)(held_out)
    yield Row(
        "HdpPpca learns 899 real digits x 64",
        seconds(lambda: model.learn(train), 1, warm=False),
        peer="scikit-learn",
        peer_value=seconds(lambda: scikit_learn(train), 1, warm=False),
        note="median held out {:.1f} against {:.1f}".format(*np.median(densities, axis=1)),
    )
