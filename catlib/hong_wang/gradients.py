"""Generalization gradients around examples of a new category (Hong & Wang, 2023, Fig. 2)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .. import ppca
from ..arrays import Array, Seed
from ..core.inputs import as_stimuli, feature_names
from ..core.jobs import LongCall, Steps
from ..core.learner import Learner
from ..core.model import Model
from ..settings import SettingError, whole_number
from ..stimuli.grids import grid
from ..stimuli.worlds import World


@dataclass(frozen=True)
class Window:
    """A square of the plane, by its centre and half its side."""

    x: float
    y: float
    reach: float

    @classmethod
    def around(cls, stimuli: Array) -> "Window":
        """A square that holds stimuli (n, 2), with a margin."""
        low, high = stimuli.min(axis=0), stimuli.max(axis=0)
        x, y = ((low + high) / 2).tolist()
        return cls(x, y, 0.56 * float((high - low).max()) or 1.0)

    def place(self, shares: Any) -> Array:
        """The points (..., 2) at these shares, from -1 to 1, of the way to the edges."""
        return np.array([self.x, self.y]) + self.reach * np.asarray(shares, dtype=float)

    def probes(self, side: int) -> Array:
        """(side ** 2, 2): a grid from edge to edge, along which y changes fastest."""
        return self.place(grid(side) * (2 / (side - 1)) - 1)


def main_plane(stimuli: Any) -> Array:
    """(n, 2): stimuli as they are if they have two features, or else on their two main axes."""
    points = as_stimuli(stimuli)
    if min(points.shape) < 2:
        raise ValueError(f"A plane needs at least 2 stimuli and 2 features, not {points.shape}.")
    if points.shape[1] == 2:
        return points
    points -= points.mean(axis=0)
    return points @ ppca.principal_axes(points, 2)[1].T


def experience(model: Model[Any], stimuli: Any, labels: Any = None, rng: Seed = None) -> Any:
    """A learner that has lived among the stimuli.

    A model that cannot learn without labels stays untrained, even if there are some. To teach it
    those categories first, call its `learn`.
    """
    if model.learns_unlabelled:
        return model.learn(stimuli, labels, rng=rng)
    none = stimuli[:0] if feature_names(stimuli) else as_stimuli(stimuli)[:0]
    return model.learn(none, rng=rng)


def log_gradient(learner: Learner[Any], examples: Any, probes: Any, rng: Seed = None) -> Array:
    """(m,): how well each probe fits a new category that is taught only by the examples.

    It is the log of the similarity over its peak among the probes and the examples.
    """
    shown, name = learner.as_probes(examples, "examples"), "new"
    if not len(shown):
        raise ValueError("A new category needs at least one of the examples.")
    while name in learner.categories:
        name += "'"
    taught = learner.learn(
        shown, [name] * len(shown), categories=[name, *learner.categories], rng=rng
    )
    values = taught.log_similarity(np.concatenate([shown, learner.as_probes(probes)]))[:, 0]
    return values[len(shown) :] - values.max()


def dimensional_bias(learner: Learner[Any], world: World, rng: Seed = None) -> float:
    """How much further one example generalizes along a plane world's directions than between them.

    It is the mean difference of log similarity, at one standard deviation of a cluster from an
    example in the world's centre. A round gradient has 0.
    """
    if world.dimensions != 2:
        raise SettingError(f"dimensions must be 2 to measure the bias, not {world.dimensions}.")
    spokes = 4 * world.directions
    angles = np.radians(world.rotation) + 2 * np.pi * np.arange(spokes) / spokes
    ring = log_gradient(learner, [[0, 0]], np.column_stack([np.cos(angles), np.sin(angles)]), rng)
    return float(ring[::2].mean() - ring[1::2].mean())


@LongCall
def bias_by_experience(
    models: Mapping[str, Model[Any]],
    world: World,
    sizes: Sequence[int],
    runs: int,
    rng: Seed = None,
) -> Steps[pd.DataFrame]:
    """`dimensional_bias` after the first `sizes` items of each of `runs` samples of the world.

    The table has the columns run, model, size and bias. `.gradually` yields it after each row.
    """
    rows = []
    generator = np.random.default_rng(rng)
    largest = world.replace(size=max(whole_number("sizes", size) for size in sizes))
    for run in range(whole_number("runs", runs, 1)):
        stimuli = largest.sample(generator).stimuli
        for name, model in models.items():
            for size in sizes:
                learner = experience(model, stimuli[:size], rng=generator)
                rows.append((run, name, size, dimensional_bias(learner, world, generator)))
                table = pd.DataFrame(rows, columns=["run", "model", "size", "bias"])
                yield table, len(rows) / (runs * len(models) * len(sizes))
