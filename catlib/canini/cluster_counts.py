"""How many clusters a learner's answers need (Canini et al., 2011, Fig. 4).

A Dirichlet process mixture is fitted to each set of answers by Gibbs sampling. Each category has
its own clusters, and all of a learner's categories have one concentration, which is inferred.
"""

import math
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import joblib
import numpy as np
import pandas as pd

from ..arrays import Array, Indices, Seed
from ..core.information import label_counts
from ..core.inputs import as_stimuli
from ..core.jobs import LongCall, Steps
from ..core.training import Training
from ..models.dpmm import Dpmm
from ..settings import whole_number

#: A learner's two runs agree if their split R-hat is below this.
R_HAT_LIMIT = 1.1
#: The analysis has converged if at least this share of the learners' runs agree.
CONVERGED_SHARE = 0.95
#: The most responses x sweeps in one call, which is some hours of work.
MAX_UPDATES = 10**11
# A block of about this many updates takes a tenth of a second.
_BLOCK_UPDATES = 2**19
# Splits or merges proposed in each sweep. With none, half of the runs on noisy answers disagree.
_SPLITS = 2.0


@dataclass(frozen=True)
class ClusterSummary:
    """Means over learners with their standard errors, and how well the sampler converged.

    Attributes
    ----------
    converged_share : of the learners, those whose two runs agree
    start_effect : how far either mean would move, as a share of itself, with only the runs from
        one start. Means need far fewer sweeps than single learners do.
    """

    learners: int
    clusters: float
    clusters_error: float
    concentration: float
    concentration_error: float
    converged_share: float
    start_effect: float

    @property
    def converged(self) -> bool:
        return self.converged_share >= CONVERGED_SHARE


@dataclass(frozen=True, eq=False)
class ClusterCounts:
    """The posterior for each set of answers; NaN for those not yet analysed.

    Attributes
    ----------
    distribution : (..., s + 1) the probability of each number of clusters, in all categories
    concentration : (...) its posterior mean
    r_hat : (...) the larger of the split R-hats of the number of clusters and the concentration
    gaps : (..., 2) those two in the run from many clusters, less those in the run from few
    """

    distribution: Array
    concentration: Array
    r_hat: Array
    gaps: Array

    @property
    def clusters(self) -> Array:
        """(...): the posterior mean number of clusters."""
        return self.distribution @ np.arange(self.distribution.shape[-1])

    def summary(self, keep: Any = True) -> ClusterSummary:
        """Over the learners analysed so far, or those of them that the mask `keep` (...) marks."""
        chosen = np.asarray(keep, dtype=bool) & ~np.isnan(self.concentration)
        clusters, concentration, *gaps = (
            _mean_and_error(each[chosen])
            for each in (self.clusters, self.concentration, self.gaps[..., 0], self.gaps[..., 1])
        )
        return ClusterSummary(
            int(chosen.sum()),
            *clusters,
            *concentration,
            _mean_and_error(self.r_hat[chosen] < R_HAT_LIMIT)[0],
            max(abs(gaps[0][0]) / clusters[0], abs(gaps[1][0]) / concentration[0]) / 2,
        )


def _mean_and_error(values: np.ndarray) -> tuple[float, float]:
    mean = float(values.mean()) if len(values) else math.nan
    return mean, float(values.std(ddof=1) / len(values) ** 0.5) if len(values) > 1 else math.nan


def grid_dpmm(stimuli: Any) -> Dpmm:
    """The mixture that `count_clusters` fits: the paper gives no priors, so these are ours.

    A cluster's standard deviation is expected to be one step of the grid (the median distance to
    the nearest other stimulus). The rest is the default.
    """
    from scipy.spatial import KDTree

    pool = as_stimuli(stimuli)
    distinct = np.unique(pool, axis=0)
    if len(distinct) < 2:
        raise ValueError("The stimuli must include at least two that differ.")
    step = np.median(KDTree(distinct).query(distinct, [2])[0])
    spread = float(np.clip(step / np.sqrt(pool.var(axis=0).mean()), 1e-3, 1e2))
    return Dpmm(infer_concentration=True, spread=spread)


@LongCall
def count_clusters(
    stimuli: Any,
    labels: Any,
    *,
    sweeps: int = 1000,
    model: Dpmm | None = None,
    threads: int | None = None,
    rng: Seed = None,
) -> Steps[ClusterCounts]:
    """Fit a mixture to each set of answers. `count_clusters.gradually` yields after each block.

    Parameters
    ----------
    stimuli : (s, d)
    labels : (..., s), such as `chains.codes[:, -5:]`
    sweeps : for each learner. Half start from one cluster a category and half from one an item,
        and the first fifth of each run is dropped.
    model : by default `grid_dpmm(stimuli)`
    threads : by default 1, or as in `joblib.parallel_config`; the result does not depend on it
    """
    pool = as_stimuli(stimuli)
    codes, shape = _encode(labels, len(pool))
    sweeps = whole_number("sweeps", sweeps, 20, 10**7)
    if codes.size * sweeps > MAX_UPDATES:
        raise ValueError(f"responses x sweeps must be at most {MAX_UPDATES:,}.")
    sampler = (model or grid_dpmm(pool)).replace(sweeps=sweeps // 2, samples=1)
    threads = joblib.effective_n_jobs(None) if threads is None else threads
    workers = whole_number("threads", threads, 1, 256)
    step = max(_BLOCK_UPDATES // (len(pool) * sweeps), 1)
    blocks = [slice(first, first + step) for first in range(0, len(codes), step)]
    streams = np.random.default_rng(rng).spawn(len(blocks))
    table = np.full((len(codes), len(pool) + 5), np.nan)

    def fill(at: int) -> None:
        table[blocks[at]] = _analyse(sampler, pool, codes[blocks[at]], streams[at])

    # A block for each thread at a time, so that no work goes on while the job waits.
    for first in range(0, len(blocks), workers):
        some = range(len(blocks))[first : first + workers]
        with ThreadPoolExecutor(workers) as executor:
            list((executor.map if workers > 1 else map)(fill, some))
        so_far = table.reshape(*shape, -1).copy()
        counts = ClusterCounts(so_far[..., 4:], so_far[..., 0], so_far[..., 1], so_far[..., 2:4])
        yield counts, some.stop / len(blocks)


def _encode(labels: Any, size: int) -> tuple[Indices, tuple[int, ...]]:
    """(learners, s) codes from 0 with none unused in a row, and the learners' shape."""
    table = np.asarray(labels)
    if table.ndim == 0 or table.shape[-1] != size or not table.size:
        raise ValueError(
            f"labels needs an answer for each of the {size} stimuli, but has shape {table.shape}."
        )
    codes = pd.factorize(table.ravel())[0].reshape(-1, size)
    for learner, stimulus in np.argwhere(codes < 0)[:1]:
        raise ValueError(f"labels has no answer from learner {learner} to stimulus {stimulus}.")
    positions = np.cumsum(label_counts(codes, codes.max() + 1) > 0, axis=1) - 1
    return np.take_along_axis(positions, codes, axis=1), table.shape[:-1]


def _analyse(model: Dpmm, pool: Array, codes: Indices, rng: np.random.Generator) -> Array:
    """(learners, s + 5): the concentration, R-hat, both gaps, then the distribution."""
    items = np.broadcast_to(np.arange(len(pool)), codes.shape)
    training = Training(pool, items, codes, int(codes.max()) + 1)
    runs = [model.sample(training, start, _SPLITS, rng) for start in (codes, items)]
    warm_up = runs[0].clusters.shape[1] // 5
    clusters = np.stack([run.clusters[:, warm_up:] for run in runs], axis=1)
    concentrations = np.stack([run.concentrations[:, warm_up:] for run in runs], axis=1)
    visits = label_counts(clusters.reshape(len(codes), -1).astype(np.intp), len(pool) + 1)
    return np.column_stack(
        [
            concentrations.mean(axis=(1, 2)),
            np.maximum(split_r_hat(clusters), split_r_hat(concentrations)),
            *(np.diff(each.mean(axis=2)) for each in (clusters, concentrations)),
            visits / clusters[0].size,
        ]
    )


def split_r_hat(draws: Array) -> Array:
    """(...) from (..., runs, draws): how much the halves of the runs disagree; 1 is not at all."""
    length = draws.shape[-1] // 2
    halves = np.concatenate([draws[..., :length], draws[..., -length:]], axis=-2)
    halves = halves - halves[..., :1, :1]
    within = halves.var(axis=-1, ddof=1).mean(axis=-1)
    between = halves.mean(axis=-1).var(axis=-1, ddof=1)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(between > 0, np.sqrt((length - 1) / length + between / within), 1.0)
