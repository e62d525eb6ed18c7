"""The 16 conditions of Canini et al. (2011), with models in the place of people."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..arrays import Array, Indices, Seed
from ..core.chains import Chains, pool_chains
from ..core.display import Plottable
from ..core.iteration import iterate
from ..core.jobs import Job, LongCall, Steps
from ..core.model import Model
from ..data.chains import chain_table
from ..settings import SettingError, suggestion, whole_number
from ..stimuli.grids import grid
from ..stimuli.sets import STIMULUS_SETS, in_axis_order
from ..stimuli.structures import STRUCTURES
from .presets import CRITERION, TABLE_1, Preset, with_metric

if TYPE_CHECKING:
    from matplotlib.figure import Figure

#: Chains from each starting structure. With ten generations they make the paper's 800 learners.
REPLICATIONS = {"shepard-circles": 6, "rectangles": 4, "cortese-blobs": 6, "shepard-blobs": 4}

#: A name in `TABLE_1`, a model, a model with guessers, or one of those for each stimulus set.
Learners = str | Model[Any] | Preset | Mapping[str, Model[Any] | Preset]


@dataclass(frozen=True, eq=False)
class Study(Plottable):
    """Simulated chains in the 16 conditions. A notebook displays it as Fig. 3.

    Attributes
    ----------
    chains : `chains[learner][stimulus set]`; the chains take the four structures in turn
    """

    chains: Mapping[str, Mapping[str, Chains]] = field(repr=False)

    _drawn_by = "plot_study"

    def pooled(self, learner: str) -> Chains:
        """One learner's chains from all conditions, on the plain grid."""
        return replace(pool_chains(list(self._of(learner).values())), stimuli=grid())

    def table(self) -> pd.DataFrame:
        """Every response, in the layout that `read_chains` reads."""
        return chain_table([part for by_set in self.chains.values() for part in by_set.values()])

    def rows(self, stimulus_set: str, learners: Sequence[str], replications: int) -> Indices:
        """The first chains of each condition, ordered by structure, then learner.

        Returns
        -------
        (structures, learners x replications, generations + 1, 64), with -1 for a chain not run
        """
        shown = len(STRUCTURES) * whole_number("replications", replications, 1)
        parts = [self._of(name)[stimulus_set].codes[:shown] for name in learners]
        missing = [[(0, shown - len(part)), (0, 0), (0, 0)] for part in parts]
        codes = np.concatenate(
            [np.pad(*padding, constant_values=-1) for padding in zip(parts, missing, strict=True)]
        )
        return codes.reshape(-1, len(STRUCTURES), *codes.shape[1:]).swapaxes(0, 1)

    def figure_2(self, learner: str | None = None) -> "Figure":
        """Two chains of each condition, laid out as the paper's people; by default the first's."""
        name = next(iter(self.chains)) if learner is None else learner
        title = f"Simulated learners ({name}), laid out as Fig. 2 of Canini et al. (2011)"
        return self.plot(learners=[name], replications=2, title=title)

    def figure_3(self) -> "Figure":
        """One chain of each condition from each learner."""
        return self.plot()

    def _of(self, learner: str) -> Mapping[str, Chains]:
        if learner not in self.chains:
            raise ValueError(f"No learner {learner!r} ran. {suggestion(learner, self.chains)}")
        return self.chains[learner]


def draw_chains(chains: Chains, caption: str) -> "Figure":
    """A row for each chain, in the format of the paper's figures."""
    return chains.plot(rows=len(chains), curves=False, title=caption)


@LongCall
def run_study(
    *learners: Learners,
    replications: int | None = None,
    generations: int = 10,
    criterion: float = CRITERION,
    rng: Seed = None,
) -> Steps[Study]:
    """Run four stimulus sets from four starting structures, teaching each learner 32 of 64 items.

    With one seed, all learners meet the same items and the same response noise.
    `run_study.gradually` yields the chains finished so far.

    Parameters
    ----------
    learners : by default Table 1's "prototype" and "exemplar". A model that has a `metric` takes
        each stimulus set's. To choose for yourself, pass a dict with a model for each set.
    replications : chains from each structure; by default as many as the paper ran with people
    criterion : as in `iterate`; 0 replaces nobody
    """
    seeds = np.random.default_rng(rng).integers(2**63, size=len(STIMULUS_SETS))
    starts = np.array([structure.labels for structure in STRUCTURES.values()])
    if replications is not None:
        replications = whole_number("replications", replications, 1)
    runs: dict[tuple[str, str], Job[Chains]] = {}
    chains: dict[str, dict[str, Chains]] = {}
    for given in learners or ("prototype", "exemplar"):
        name, presets = _presets(given)
        if name in chains:
            name = f"{name} {len(chains) + 1}"
        chains[name] = {}
        for (key, stimulus_set), seed in zip(STIMULUS_SETS.items(), seeds, strict=True):
            about = {"learner": f"simulated {name}", "stimuli": key, "simulated": True}
            chains[name][key] = _no_chains(stimulus_set.space, generations, about)
            runs[name, key] = iterate.job(
                in_axis_order(presets[key].model),
                stimulus_set.space,
                starts,
                generations=generations,
                chains=len(starts) * (replications or REPLICATIONS[key]),
                guessers=presets[key].guessers,
                criterion=criterion,
                rng=int(seed),
            )
    # The sets take turns, so that the chains which the figures show are finished first.
    while not all(job.finished for job in runs.values()):
        for (name, key), job in runs.items():
            if job.step():
                chains[name][key] = replace(job.result(), about=chains[name][key].about)
                so_far = Study({name: dict(by_set) for name, by_set in chains.items()})
                yield so_far, sum(each.share for each in runs.values()) / len(runs)


def _no_chains(stimuli: Array, generations: int, about: Mapping[str, Any]) -> Chains:
    codes = np.empty((0, whole_number("generations", generations) + 1, len(stimuli)), np.int8)
    seen = codes[:, 1:].astype(bool)
    return Chains(stimuli, (0, 1), codes, seen, seen[..., 0], about=about)


def _presets(given: Learners) -> tuple[str, Mapping[str, Preset]]:
    """A name for the learners, and who they are on each stimulus set."""
    if isinstance(given, str):
        if given not in TABLE_1:
            raise SettingError(f"Table 1 has no learner {given!r}. {suggestion(given, TABLE_1)}")
        return given, TABLE_1[given]
    if isinstance(given, Mapping):
        if set(given) != set(STIMULUS_SETS):
            raise SettingError(f"learners needs exactly these keys: {', '.join(STIMULUS_SETS)}.")
        presets = {key: _as_preset(one) for key, one in given.items()}
    else:
        preset = _as_preset(given)
        presets = {key: with_metric(preset, each.metric) for key, each in STIMULUS_SETS.items()}
    return type(next(iter(presets.values())).model).__name__, presets


def _as_preset(given: Any) -> Preset:
    if isinstance(given, Model):
        return Preset(given)
    if not isinstance(given, Preset):
        raise SettingError(f"learners must be models, such as Exemplar(), not {given!r}.")
    return given
