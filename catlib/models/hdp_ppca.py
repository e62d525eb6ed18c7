"""The hierarchical Dirichlet process mixture of PPCA (Hong & Wang, 2023)."""

import dataclasses
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Array, Indices, read_only
from ..inference import variational
from ..inference.variational_moves import Problem, State
from ..inference.variational_posterior import Posterior, Units, standardize
from ..inference.variational_updates import Priors
from ..learner import Learner, Stored
from ..model import Model
from ..settings import number, option
from ..training import UNLABELLED, UNTAUGHT, Training
from .ppca import Ppca

#: The rates of the Gamma priors on the precisions of the means, the components and the noise.
#: Relative ones are shares of the stimuli's variance.
_RATES = {"relative": (1.0, 0.1, 1e-4), "literal": (1.0, 1.0, 1.0)}


@dataclass(frozen=True, eq=False)
class Beliefs:
    """A batch of learners' posteriors, and how the first of them shared out its items.

    Attributes
    ----------
    seed : of the mental samples
    labels : (n,) the first learner's, as in `Training`
    responsibilities : (K, n) for the clusters of the posterior
    elbo_trace : in the data's units
    """

    posterior: Posterior
    category_count: int
    seed: int
    units: Units
    labels: Indices
    responsibilities: Array
    elbo_trace: Array


class HdpPpcaLearner(Learner[Beliefs]):
    """A trained `HdpPpca`, with K clusters and J components in use, in the data's units.

    The first clusters are the `categories`. The others have no label, and come largest first.
    """

    model: "HdpPpca"

    @property
    def responsibilities(self) -> Array:
        """(n, K): the probability that each item belongs to each cluster."""
        return read_only(self.memory.responsibilities.T)

    @property
    def assignments(self) -> Indices:
        """(n,): each item's likeliest cluster."""
        shares = self.memory.responsibilities
        return shares.argmax(axis=0) if len(shares) else np.empty(0, np.intp)

    @property
    def means(self) -> Array:
        """(K, d): the prototypes."""
        return read_only(self.memory.posterior.means[0])

    @property
    def sizes(self) -> Array:
        """(K,): the expected number of items in each cluster."""
        return read_only(self.memory.posterior.sizes[0])

    @property
    def components(self) -> Array:
        """(J, d), the most used first. Each is one standard deviation long, and has no true sign."""
        found = self.memory.posterior.components[0, self._in_use]
        largest = np.take_along_axis(found, np.abs(found).argmax(axis=1)[:, None], axis=1)
        return np.copysign(1, largest) * found

    @property
    def component_weights(self) -> Array:
        """(J,): the probability that a new cluster uses each. The rest goes to a new component."""
        return self.memory.posterior.component_weights[0, self._in_use]

    @property
    def ownership(self) -> Array:
        """(K, J): the probability that each cluster uses each. The rest goes to a new component."""
        return self.memory.posterior.ownership[0][:, self._in_use]

    @property
    def owners(self) -> Indices:
        """(K,): each cluster's likeliest component, or -1 if that is a new one."""
        shares = self.ownership
        return np.column_stack([1 - shares.sum(axis=1), shares]).argmax(axis=1) - 1

    @property
    def cluster_components(self) -> Array:
        """(K, d): each cluster's likeliest component, or 0 if that is a new one."""
        return np.vstack([self.components, np.zeros(self.training.feature_count)])[self.owners]

    @property
    def noise_variance(self) -> float:
        return float(self.memory.posterior.noise_variance[0])

    @property
    def new_cluster_weight(self) -> float:
        """The probability that the next item starts a cluster (Eq. 2)."""
        return self.model.concentration / (self.sizes.sum() + self.model.concentration)

    @property
    def new_component_weight(self) -> float:
        """The probability that the next cluster brings a component of its own."""
        return float(self.memory.posterior.component_weights[0, -1])

    @property
    def elbo_trace(self) -> Array:
        """The lower bound on the log evidence as inference went on."""
        return read_only(self.memory.elbo_trace)

    def log_density(self, probes: Any) -> Array:
        """(n,): the predictive density under all clusters, a new one included (Eq. 1)."""
        points, posterior = self.as_probes(probes)[None], self.memory.posterior
        known = (
            posterior.log_cluster_densities(points)[0] + _log_shares(posterior.sizes[0])[:, None]
        )
        fresh = posterior.log_new_cluster_density(points)[0] + np.log(self.new_cluster_weight)
        with np.errstate(divide="ignore"):
            known += np.log1p(-self.new_cluster_weight)
        return np.logaddexp(np.logaddexp.reduce(known, axis=0), fresh)

    @property
    def _in_use(self) -> Indices:
        weights = self.memory.posterior.component_weights[0, :-1]
        return np.argsort(-weights.round(6), kind="stable")[: np.count_nonzero(weights)]


@dataclass(frozen=True, kw_only=True)
class HdpPpca(Model[Beliefs]):
    """Finds clusters that each vary along one direction, from a repository that they all share."""

    concentration: float = number(
        1.0,
        "How readily an item starts a new cluster.",
        symbol="γ",
        label="New clusters",
        low=1e-6,
        high=1e6,
        usual=(0.01, 100),
        log=True,
    )
    component_concentration: float = number(
        1.0,
        "How readily a cluster brings a new component, rather than sharing a known one.",
        symbol="γ*",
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

    title = "HDP-PPCA"
    learns_unlabelled = True
    learner_type = HdpPpcaLearner

    @property
    def stochastic(self) -> bool:
        return not isinstance(self.mental_samples, str)

    def remember(self, training: Training, rng: np.random.Generator) -> Beliefs:
        stimuli, studied = training.pool[training.items], training.labels != UNTAUGHT
        if self.priors == "relative":
            units = standardize(stimuli, studied)
        else:
            units = Units(np.zeros((len(training), training.feature_count)), np.ones(len(training)))
        fits = [
            variational.fit(problem) if len(problem.labels) else (None, [])
            for problem in self._problems(training, stimuli)
        ]
        return self._beliefs(training, units, [state for state, _ in fits], fits[0][1], rng)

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
        if not (labels == UNLABELLED).any():
            return self.remember(training, rng)
        stimuli = training.pool[training.items]
        stimuli -= memory.units.center
        stimuli /= memory.units.scale
        (problem,) = self._problems(training, stimuli)
        state = variational.first_state(problem, shares[shares.any(axis=1)])
        return self._beliefs(training, memory.units, [state], [state.factors.elbo], rng)

    def recall(self, memory: Beliefs, probes: Array) -> Array:
        named = memory.posterior.select(slice(memory.category_count))
        result = named.log_cluster_densities(probes, self.mental_samples, memory.seed)
        if self.base_rates:
            result += _log_shares(named.sizes)[..., None]
        return result.swapaxes(1, 2)

    def describe(self, memory: Beliefs) -> Stored:
        posterior = memory.posterior
        (known,) = np.nonzero(posterior.sizes[0])
        axes = posterior.components[0, posterior.ownership[0, known].argmax(axis=1), None]
        labels = np.where(known < memory.category_count, known, UNLABELLED)
        return Stored("cluster", posterior.means[0, known], labels, posterior.sizes[0, known], axes)

    @property
    def _priors(self) -> Priors:
        return Priors(self.concentration, self.component_concentration, *_RATES[self.priors])

    def _problems(self, training: Training, stimuli: Array) -> list[Problem]:
        """Each learner's studied items, with a cluster for each category that has members."""
        has_members = np.pad(training.sizes > 0, [(0, 0), (1, 0)])
        numbers = np.cumsum(has_members, axis=1, dtype=np.int64) - 1
        clusters = np.take_along_axis(numbers, np.maximum(training.labels + 1, 0), axis=1)
        studied, priors = training.labels != UNTAUGHT, self._priors
        rows = [slice(None)] * len(training) if studied.all() else studied
        return [
            Problem(points[row], labels[row], named + 1, priors)
            for points, labels, row, named in zip(
                stimuli, clusters, rows, numbers[:, -1].tolist(), strict=True
            )
        ]

    def _beliefs(
        self,
        training: Training,
        units: Units,
        states: list[State | None],
        trace: list[float],
        rng: np.random.Generator,
    ) -> Beliefs:
        count, labels = training.category_count, training.labels[0]
        posterior = Posterior.gather(states, training.sizes, units, self._priors, True)
        sizes, studied = posterior.sizes[0], labels != UNTAUGHT
        shares = np.zeros((len(sizes), len(labels)))
        if states[0] is not None:
            shares[np.ix_(sizes > 0, studied)] = states[0].responsibilities[
                states[0].summary.sizes > 0
            ]
        order = np.concatenate(
            [np.arange(count), count + np.argsort(-sizes[count:], kind="stable")]
        )
        change_of_units = studied.sum() * training.feature_count * np.log(units.scale[0])
        return Beliefs(
            posterior.select(order),
            count,
            int(rng.integers(2**63)),
            units,
            labels,
            shares[order],
            np.array(trace) - change_of_units,
        )


def _log_shares(sizes: Array) -> Array:
    """The log of each size (..., k) over their sum, or anything finite where the size is 0."""
    return np.log(np.maximum(sizes, 1e-300) / np.maximum(sizes.sum(axis=-1, keepdims=True), 1))
