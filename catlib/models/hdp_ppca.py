"""The hierarchical Dirichlet process mixture of PPCA (Hong & Wang, 2023)."""

import dataclasses
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np

from ..arrays import Array, Indices, Mask
from ..core.learner import Stored
from ..core.model import Model
from ..core.training import UNLABELLED, UNTAUGHT, Training
from ..inference.availability import require_pyro
from ..inference.hdp_ppca import search as variational
from ..inference.hdp_ppca.equations import Priors
from ..inference.hdp_ppca.fits import Fits
from ..inference.hdp_ppca.moves import Problem, SearchState
from ..inference.hdp_ppca.posterior import Posterior, log_shares
from ..inference.units import Standardised
from ..settings import SettingError, flag, number, option
from .hdp_ppca_learner import Beliefs, HdpPpcaLearner
from .histories import Histories
from .ppca import Ppca

if TYPE_CHECKING:
    from ..inference.hdp_ppca.svi import SviRun

#: The rates of the Gamma priors on the precisions of the means, the components and the noise.
#: Relative ones are shares of the stimuli's variance.
_RATES = {"relative": (1.0, 0.1, 1e-4), "literal": (1.0, 1.0, 1.0)}
# Stimuli that are not centred lose their noise to rounding beyond this.
_LARGEST_LITERAL = 1e7
_STEPS_BETWEEN_REPORTS = 20
_SVI_ONLY = {"advanced": True, "only_if": {"engine": ("svi",)}}
_COLD_ONLY = {"advanced": True, "only_if": {"engine": ("svi",), "warm_start": (False,)}}


@dataclass(frozen=True, kw_only=True)
class HdpPpca(Model[Beliefs]):
    """Finds clusters that each vary along one direction, from a repository that they all share."""

    concentration: float = number(
        1.0,
        "The concentration: how readily an item starts a new cluster.",
        symbol="α",
        label="New clusters",
        low=1e-6,
        high=1e6,
        usual=(0.01, 100),
        log=True,
    )
    component_concentration: float = number(
        1.0,
        "How readily a cluster brings a new component, rather than sharing a known one.",
        symbol="α*",
        label="New components",
        low=1e-6,
        high=1e6,
        usual=(0.01, 100),
        log=True,
    )
    priors: str = option(
        "relative",
        {"relative": "follow the data's units", "literal": "Gamma(1, 1), as printed"},
        "Relative priors give the same clusters after any shift, turn or rescaling. The paper's "
        "suit only stimuli near the origin whose noise is about 1.",
        advanced=True,
    )
    mental_samples: int | str = Ppca.redeclare("mental_samples")
    base_rates: bool = Ppca.redeclare("base_rates")
    engine: str = option(
        "closed_form",
        {"closed_form": "closed form", "svi": "Pyro SVI"},
        "The closed form takes milliseconds. SVI is the paper's method, and can fit an altered "
        "model.",
        advanced=True,
    )
    sort_stimuli: bool = flag(
        True,
        "Whether the closed form sorts the items and the features first, so that their order "
        "cannot affect which optimum it finds.",
        advanced=True,
    )
    warm_start: bool = flag(
        True, "Whether SVI starts from the closed-form solution, or from k-means.", **_SVI_ONLY
    )
    steps: int = number(
        1000, "How many steps SVI takes.", integer=True, low=1, high=10**7, **_SVI_ONLY
    )
    batch_size: int = number(
        256, "How many items each step of SVI looks at.", integer=True, low=1, **_SVI_ONLY
    )
    learning_rate: float = number(
        0.3, "Adam's first step size, which then falls.", above=True, high=10, **_SVI_ONLY
    )
    device: str = option(
        "cpu",
        {name: name for name in ("cpu", "cuda", "mps", "xpu")},
        "The kind of torch device that SVI runs on.",
        **_SVI_ONLY,
    )
    first_clusters: int = number(
        20, "How many unnamed clusters SVI may use.", integer=True, low=1, high=1000, **_COLD_ONLY
    )
    first_components: int = number(
        5, "How many components SVI may use.", integer=True, low=1, high=1000, **_COLD_ONLY
    )

    title = "HDP-PPCA"
    learns_unlabelled = True
    jumps = True
    relearns = True
    learner_type = HdpPpcaLearner

    @property
    def stochastic(self) -> bool:
        return self.engine == "svi" or not isinstance(self.mental_samples, str)

    def check(self, training: Training) -> None:
        super().check(training)
        if self.priors == "literal" and np.abs(training.pool).max(initial=0) > _LARGEST_LITERAL:
            raise SettingError(
                f"priors='literal' needs stimuli within ±{_LARGEST_LITERAL:g}. Use 'relative'."
            )

    @property
    def slow(self) -> bool:
        return self.engine == "svi"

    def feature_weights(self, training: Training) -> Array | None:
        return np.ones(training.feature_count)

    def pyro_model(self) -> Callable[..., None]:
        """What the Pyro engine fits. A subclass alters the model by returning another function."""
        require_pyro()
        from ..inference.svi_model import model

        return model

    def remember(self, training: Training, rng: np.random.Generator) -> Beliefs:
        seed, (units, stimuli, clusters) = int(rng.integers(2**63)), self._standardised(training)
        problems, fits = self._problems(training, stimuli, clusters), None
        if len(training) > 1 and self.engine != "svi" and (training.labels != UNLABELLED).all():
            # One loop fits the batch. The first learner is refitted below, for its ELBO trace.
            fits = Fits.of_labelled(
                stimuli, clusters, training.sizes, self._priors, self.sort_stimuli
            )
        found = [self._fit(problem, rng) for problem in islice(problems, 1 if fits else None)]
        return self._beliefs(
            training, units, [state for state, _ in found], found[0][1], seed, fits
        )

    def remember_in_steps(
        self, training: Training, generative: Callable[..., None], rng: np.random.Generator
    ) -> Iterator[Beliefs]:
        """`remember` for one learner by the Pyro engine, with the beliefs on the way."""
        seed, (units, stimuli, clusters) = int(rng.integers(2**63)), self._standardised(training)
        (problem,) = self._problems(training, stimuli, clusters)
        if not len(problem.labels):
            raise ValueError("There are no stimuli to fit.")
        run = self._start_svi(problem, generative, rng)
        # Reading the beliefs is a pass over all the items, so it is done at most once a pass.
        between = max(_STEPS_BETWEEN_REPORTS, len(problem.labels) // self.batch_size)
        for _ in range(0, self.steps, between):
            run.advance(between)
            yield self._beliefs(training, units, [run.state()], run.trace, seed)

    def resume(self, memory: Beliefs, training: Training, rng: np.random.Generator) -> Beliefs:
        """Labelled items are added to what was learned, and earlier items keep their clusters."""
        old, labels = len(memory.labels), training.labels[0]
        sizes, added = memory.posterior.sizes[0], labels[old:]
        if len(training) > 1 or not (sizes > 1.5).any() or added.min(initial=0) < 0:
            return self.remember(training, rng)
        # A new label may have moved the old ones among the categories.
        count, was_named = training.category_count, memory.labels >= 0
        sources = np.full(count, -1)
        sources[labels[:old][was_named]] = memory.labels[was_named]
        sources = np.concatenate([sources, np.arange(memory.category_count, len(sizes))])
        shares = np.zeros((len(sources), len(labels)))
        shares[sources >= 0, :old] = memory.responsibilities[sources[sources >= 0]]
        shares[added, np.arange(old, len(labels))] = 1

        if (training.sizes[0, added] == 1).all():
            # The first example of a category says nothing about the noise or the components.
            sources[added] = len(sizes) + np.arange(len(added))
            grown = memory.posterior.with_examples(training.pool[training.items[0, old:]])
            posterior = dataclasses.replace(grown.select(sources), sizes=shares.sum(axis=1)[None])
            return dataclasses.replace(
                memory,
                posterior=posterior,
                category_count=count,
                labels=labels,
                responsibilities=shares,
            )
        if self.engine == "svi" or not (labels == UNLABELLED).any():
            return self.remember(training, rng)
        units, stimuli, clusters = self._standardised(training, memory.units)
        (problem,) = self._problems(training, stimuli, clusters)
        state = variational.first_state(problem, shares[shares.any(axis=1)])
        return self._beliefs(training, units, [state], [state.factors.elbo], memory.seed)

    def recall(self, memory: Beliefs, probes: Array) -> Array:
        named = memory.posterior.select(slice(memory.category_count))
        result = named.log_cluster_densities(probes, self.mental_samples, memory.seed)
        if self.base_rates:
            result += log_shares(named.sizes)[..., None]
        return result.swapaxes(1, 2)

    def recall_trials(self, trials: Training, scored: Mask, rng: np.random.Generator) -> Array:
        if self.stochastic or not self.sort_stimuli:
            return super().recall_trials(trials, scored, rng)
        histories = Histories.of(trials, scored)
        memories = (self.remember(training, rng) for training in histories.trainings(trials))
        return histories.recall(trials, self.recall, memories)

    def describe(self, memory: Beliefs) -> Stored:
        posterior = memory.posterior
        (known,) = np.nonzero(posterior.sizes[0])
        axes = posterior.components[0, posterior.ownership[0, known].argmax(axis=1), None]
        labels = np.where(known < memory.category_count, known, UNLABELLED)
        return Stored("cluster", posterior.means[0, known], labels, posterior.sizes[0, known], axes)

    @property
    def _priors(self) -> Priors:
        return Priors(self.concentration, self.component_concentration, *_RATES[self.priors])

    def _fit(
        self, problem: Problem, rng: np.random.Generator
    ) -> tuple[SearchState | None, list[float]]:
        if not len(problem.labels):
            return None, []
        if self.engine == "closed_form":
            return self._closed_form(problem)
        run = self._start_svi(problem, self.pyro_model(), rng)
        run.advance(self.steps)
        return run.state(), run.trace

    def _closed_form(self, problem: Problem) -> tuple[SearchState, list[float]]:
        return (variational.fit if self.sort_stimuli else variational.fit_as_given)(problem)

    def _start_svi(
        self, problem: Problem, generative: Callable[..., None], rng: np.random.Generator
    ) -> "SviRun":
        from ..inference.hdp_ppca import svi

        if self.warm_start:
            start = self._closed_form(problem)[0]
        else:
            start = svi.cold_start(problem, self.first_clusters, self.first_components, rng)
        return svi.SviRun(
            problem,
            start,
            generative,
            steps=self.steps,
            batch_size=self.batch_size,
            learning_rate=self.learning_rate,
            device=self.device,
            rng=rng,
        )

    def _standardised(
        self, training: Training, units: Standardised | None = None
    ) -> tuple[Standardised, Array, Indices]:
        """The stimuli (b, n, d), and their clusters (b, n) among the categories with members."""
        if self.priors == "literal":
            shape = len(training), 1, training.feature_count
            units = Standardised(np.zeros(shape), np.ones(shape))
        units = units or Standardised.of(training)
        has_members = np.pad(training.sizes > 0, [(0, 0), (1, 0)])
        numbers = np.cumsum(has_members, axis=1, dtype=np.int64) - 1
        clusters = np.take_along_axis(numbers, np.maximum(training.labels + 1, 0), axis=1)
        return units, units.encode(training.pool[training.items]), np.ascontiguousarray(clusters)

    def _problems(self, training: Training, stimuli: Array, clusters: Indices) -> Iterator[Problem]:
        """Each learner's studied items."""
        for points, labels, studied in zip(
            stimuli, clusters, training.labels != UNTAUGHT, strict=True
        ):
            rows = slice(None) if studied.all() else studied
            yield Problem(points[rows], labels[rows], int(labels.max(initial=-1)) + 1, self._priors)

    def _beliefs(
        self,
        training: Training,
        units: Standardised,
        states: list[SearchState | None],
        trace: list[float],
        seed: int,
        fits: Fits | None = None,
    ) -> Beliefs:
        count, labels = training.category_count, training.labels[0]
        fits = fits or Fits.of_states(states, training.sizes, training.feature_count, self._priors)
        posterior = Posterior.of(fits, units, self._priors, self.engine != "svi")
        sizes, studied = posterior.sizes[0], labels != UNTAUGHT
        shares = np.zeros((len(sizes), len(labels)))
        if states[0] is not None:
            shares[np.ix_(sizes > 0, studied)] = states[0].responsibilities[
                states[0].summary.sizes > 0
            ]
        order = np.concatenate(
            [np.arange(count), count + np.argsort(-sizes[count:], kind="stable")]
        )
        change_of_units = studied.sum() * units.log_volume[0, 0, 0]
        return Beliefs(
            posterior.select(order),
            count,
            seed,
            units,
            labels,
            shares[order],
            np.array(trace) - change_of_units,
        )
