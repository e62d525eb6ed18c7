"""Training worlds: clusters that each vary along one of a few shared directions."""

import math
from dataclasses import dataclass

import numpy as np

from ..arrays import Array, Indices, Seed
from ..settings import SettingError, Settings, number

#: The most coordinates in one sample; each takes eight bytes.
MAX_COORDINATES = 5 * 10**8


@dataclass(frozen=True, eq=False)
class Sample:
    """Stimuli from a `World`, with the truth behind them.

    Attributes
    ----------
    stimuli : (n, d)
    clusters : (n,) the cluster of each
    means : (clusters, d)
    components : (directions, d), each one standard deviation long
    owners : (clusters,) the component of each cluster
    """

    stimuli: Array
    clusters: Indices
    means: Array
    components: Array
    owners: Indices


@dataclass(frozen=True, kw_only=True)
class World(Settings):
    """The training of Hong & Wang (2023, Sec. 4.1), in any number of dimensions.

    The paper gives no sizes. Here a cluster's standard deviation along its component is 1, and
    clusters sit on a jittered grid in the plane, or at random in more dimensions.
    """

    size: int = number(
        120, "How many stimuli are seen.", integer=True, high=10**7, usual=(12, 400), log=True
    )
    rotation: float = number(
        0.0,
        "How far the world is turned from the axes, in degrees.",
        low=-360,
        high=360,
        usual=(0, 90),
    )
    noise: float = number(
        0.2,
        "The standard deviation of the round noise; a cluster's along its component is 1.",
        symbol="σ",
        high=1e6,
        usual=(0.05, 0.8),
        log=True,
    )
    clusters: int = number(
        6, "How many clusters there are.", integer=True, low=1, high=1000, usual=(2, 12)
    )
    directions: int = number(
        2,
        "How many components the clusters share. They are at right angles if there is room.",
        integer=True,
        low=1,
        high=1000,
        usual=(1, 4),
    )
    dimensions: int = number(
        2, "How many features a stimulus has.", integer=True, low=2, high=10**5, usual=(2, 120)
    )
    spacing: float = number(
        5.0, "About how far apart neighbouring clusters are.", high=1e6, usual=(2, 10)
    )

    def sample(self, rng: Seed = None) -> Sample:
        """Draw the stimuli, which visit the clusters in turn.

        With one seed, a larger sample extends a smaller one, and a change of rotation or noise
        moves the same stimuli, so that a picture stays steady under a slider.
        """
        if self.size * self.dimensions > MAX_COORDINATES:
            raise SettingError(f"size x dimensions must be at most {MAX_COORDINATES:,}.")
        layout_rng, score_rng, noise_rng = np.random.default_rng(rng).spawn(3)
        means, components = self._means(layout_rng), self._components()
        owners = np.arange(self.clusters) % self.directions
        clusters = np.arange(self.size) % self.clusters
        scores = score_rng.standard_normal((self.size, 1))
        stimuli = noise_rng.normal(0, self.noise, (self.size, self.dimensions))
        for cluster, owner in enumerate(owners):
            members = slice(cluster, None, self.clusters)
            stimuli[members] += means[cluster] + scores[members] * components[owner]
        angle = math.radians(self.rotation)
        turn = np.array([[math.cos(angle), math.sin(angle)], [-math.sin(angle), math.cos(angle)]])
        for points in (stimuli, means, components):
            points[:, :2] = points[:, :2] @ turn
        return Sample(stimuli, clusters, means, components, owners)

    def _means(self, rng: np.random.Generator) -> Array:
        if self.dimensions == 2:
            # An odd number of columns sets two directions out like a chessboard.
            columns = math.ceil(math.sqrt(self.clusters)) | 1
            cells = np.stack(np.divmod(np.arange(self.clusters), columns)[::-1], axis=1)
            means = cells + rng.uniform(-0.1, 0.1, cells.shape)
        else:
            means = rng.standard_normal((self.clusters, self.dimensions))
            gaps = [
                np.linalg.norm(means[:at] - means[at], axis=1).min() for at in range(1, len(means))
            ]
            means /= min(gaps, default=1)
        return self.spacing * (means - means.mean(axis=0))

    def _components(self) -> Array:
        if self.directions <= self.dimensions:
            return np.eye(self.directions, self.dimensions)
        angles = np.pi * np.arange(self.directions) / self.directions
        return np.stack([np.cos(angles), np.sin(angles)], axis=1) @ np.eye(2, self.dimensions)
