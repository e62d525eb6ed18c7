"""Two categories scattered on a plane, in six arrangements that tell models apart."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array, Indices, Seed

#: Both features run from 0 to this.
SIDE = 10.0
# Points stay this many standard deviations from their centre, so that no sample is misleading.
_REACH = 2.0


@dataclass(frozen=True)
class Cloud:
    """`count` items of one category around `center`, with `spread` along axes turned by `tilt`°."""

    label: int
    count: int
    center: tuple[float, float]
    spread: tuple[float, float]
    tilt: float = 0.0

    def sample(self, rng: np.random.Generator) -> Array:
        # A sunflower spiral covers a normal density evenly; a random turn and jitter vary it.
        shares = (np.arange(self.count) + rng.random(self.count)) / self.count
        radii = np.sqrt(-2 * np.log1p(shares * np.expm1(-(_REACH**2) / 2)))
        turns = np.arange(self.count) * (3 - np.sqrt(5)) / 2 + rng.random()
        unit = radii * np.exp(2j * np.pi * (turns + rng.normal(0, 0.03, self.count)))
        stretched = self.spread[0] * unit.real + 1j * self.spread[1] * unit.imag
        turned = stretched * np.exp(1j * np.radians(self.tilt))
        return np.column_stack([turned.real, turned.imag]) + self.center


@dataclass(frozen=True)
class Arrangement:
    title: str
    clouds: tuple[Cloud, ...]

    def sample(self, rng: Seed = None) -> tuple[Array, Indices]:
        """Stimuli (n, 2), to one decimal, and their labels (n,), in random order."""
        generator = np.random.default_rng(rng)
        stimuli = np.vstack([cloud.sample(generator) for cloud in self.clouds]).round(1)
        labels = np.concatenate([[cloud.label] * cloud.count for cloud in self.clouds])
        order = generator.permutation(len(labels))
        return stimuli[order], labels[order]


_TALL, _ROUND, _TIGHT = (0.7, 2.2), (0.8, 0.8), (0.3, 0.3)

ARRANGEMENTS = {
    "rule": Arrangement("Rule", (Cloud(0, 20, (3.3, 5), _TALL), Cloud(1, 20, (6.7, 5), _TALL))),
    "diagonal": Arrangement(
        "Diagonal",
        (Cloud(0, 20, (4, 6), (2.4, 0.5), tilt=45), Cloud(1, 20, (6, 4), (2.4, 0.5), tilt=45)),
    ),
    "xor": Arrangement(
        "XOR",
        (
            Cloud(0, 10, (2.7, 2.7), _ROUND),
            Cloud(0, 10, (7.3, 7.3), _ROUND),
            Cloud(1, 10, (2.7, 7.3), _ROUND),
            Cloud(1, 10, (7.3, 2.7), _ROUND),
        ),
    ),
    "exception": Arrangement(
        "Rule plus exception",
        (
            Cloud(0, 16, (3.4, 4.4), (0.6, 1.8)),
            Cloud(1, 16, (6.6, 4.4), (0.6, 1.8)),
            Cloud(0, 4, (8.7, 8.3), _TIGHT),
            Cloud(1, 4, (1.3, 8.3), _TIGHT),
        ),
    ),
    "variance": Arrangement(
        "Unequal variance", (Cloud(0, 20, (2.4, 5), _TIGHT), Cloud(1, 20, (6.8, 5), (1.5, 1.5)))
    ),
    "frequency": Arrangement(
        "Unequal frequency", (Cloud(0, 34, (3.5, 5), (1, 1)), Cloud(1, 6, (6.5, 5), (1, 1)))
    ),
}
