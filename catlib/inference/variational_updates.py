"""The ELBO of HDP-PPCA, and the coordinate updates that raise it.

The family is q(sticks) q(means) q(components) q(ownership) q(precisions), times
q(cluster) q(score | cluster, component) for each item. The best factors for the scores and the
sticks follow from the others, so they are substituted in and never stored.
docs/models/hdp-ppca.md has the equations.
"""

import math
from typing import NamedTuple

import numpy as np

from ..arrays import Array, Indices
from ..compiled import compiled
from .variational_summary import Summary, row_product, scatter_along

# A probability this far below the best, in nats, is set to 0, which keeps the work sparse.
_NEGLIGIBLE = -16.0
#: A trial is dropped once this many more steps like its last would not catch up.
HORIZON = 6


class Priors(NamedTuple):
    """The two concentrations, and the rate of the Gamma(1, rate) prior on each precision."""

    concentration: float
    component_concentration: float
    mean_rate: float
    component_rate: float
    noise_rate: float


class Precisions(NamedTuple):
    """The means of three Gamma factors, with shapes 1 + K d / 2, 1 + J d / 2 and 1 + n d / 2."""

    means: float
    components: float
    noise: float


class Factors(NamedTuple):
    """The variational factors for K clusters and J components, and the ELBO that they reach.

    Attributes
    ----------
    means, mean_variances : (K, d) and (K,), of a round normal for each cluster's mean
    components, component_variances : (J, d) and (J,), likewise
    ownership : (K, J) the probability that each cluster uses each component
    """

    means: Array
    mean_variances: Array
    components: Array
    component_variances: Array
    ownership: Array
    precisions: Precisions
    elbo: float


@compiled
def _digamma(value: float) -> float:
    shift = 0.0
    while value < 8:
        shift -= 1 / value
        value += 1
    small = 1 / value**2
    series = small * (1 / 12 - small * (1 / 120 - small * (1 / 252 - small / 240)))
    return shift + math.log(value) - 0.5 / value - series


@compiled
def break_sticks(counts: Array, concentration: float) -> tuple[Array, float]:
    """The expected log weight of each atom, and all that the sticks add to the ELBO.

    The atoms take the sticks from the largest count down, which is the best order. No atom takes
    the rest of the stick: it is kept for new ones.
    """
    log_weights, placed = np.zeros(len(counts)), np.zeros(len(counts))
    later, log_left, bound = 0.0, 0.0, 0.0
    for count in counts:
        later += count
    for _ in range(len(counts)):
        atom = -1
        for other in range(len(counts)):
            if not placed[other] and (atom < 0 or counts[other] > counts[atom]):
                atom = other
        placed[atom] = 1.0
        later = max(later - counts[atom], 0.0)
        taken, left = 1 + counts[atom], concentration + later
        whole = _digamma(taken + left)
        log_weights[atom] = log_left + _digamma(taken) - whole
        log_left += _digamma(left) - whole
        bound += math.lgamma(taken) + math.lgamma(left) - math.lgamma(taken + left)
    return log_weights, bound + len(counts) * math.log(concentration)


@compiled
def normalize_columns(scores: Array) -> None:
    """Turn each column of log weights into probabilities, in place."""
    peaks, totals = np.zeros(scores.shape[1]), np.zeros(scores.shape[1])
    for row in range(len(scores)):
        for column in range(len(peaks)):
            score = scores[row, column]
            peaks[column] = score if row == 0 or score > peaks[column] else peaks[column]
    for row in range(len(scores)):
        for column in range(len(peaks)):
            gap = scores[row, column] - peaks[column]
            scores[row, column] = math.exp(gap) if gap > _NEGLIGIBLE else 0.0
            totals[column] += scores[row, column]
    for row in range(len(scores)):
        for column in range(len(peaks)):
            scores[row, column] /= totals[column]


@compiled
def score_precisions(components: Array, variances: Array, noise_precision: float) -> Array:
    """(J,): the posterior precision of an item's score on each component."""
    result = np.zeros(len(components))
    for component in range(len(components)):
        square = row_product(components, component, components, component)
        square += components.shape[1] * variances[component]
        result[component] = 1 + noise_precision * square
    return result


@compiled
def score_gain(along: float, size: float, score_precision: float, noise_precision: float) -> float:
    """What a component v adds to the ELBO of `size` items whose gaps have sum (v . gap)^2."""
    return (noise_precision**2 * along / score_precision - size * np.log(score_precision)) / 2


@compiled
def cluster_scores(stimuli: Array, factors: Factors, log_weights: Array) -> Array:
    """(K, n): log responsibilities, but for a term that is the same in each column."""
    means, components, noise = factors.means, factors.components, factors.precisions.noise
    sharpness = score_precisions(components, factors.component_variances, noise)
    scores, loadings = np.dot(means, stimuli.T), np.dot(components, stimuli.T)
    for cluster in range(len(means)):
        square = row_product(means, cluster, means, cluster)
        square += means.shape[1] * factors.mean_variances[cluster]
        level = log_weights[cluster] - noise * square / 2
        for item in range(len(stimuli)):
            scores[cluster, item] = level + noise * scores[cluster, item]
        for component in range(len(components)):
            share = factors.ownership[cluster, component]
            if share > 0:
                origin = row_product(means, cluster, components, component)
                slope = share * score_gain(1.0, 0.0, sharpness[component], noise)
                cost = share * score_gain(0.0, 1.0, sharpness[component], noise)
                for item in range(len(stimuli)):
                    loading = loadings[component, item] - origin
                    scores[cluster, item] += cost + slope * loading * loading
    return scores


def assign(stimuli: Array, labels: Indices, factors: Factors, log_weights: Array) -> Array:
    """(K, n): the best responsibilities. An item with a label from 0 stays in that cluster."""
    scores = cluster_scores(stimuli, factors, log_weights)
    (labelled,) = (labels >= 0).nonzero()
    if len(labelled):
        scores[:, labelled] = -np.inf
        scores[labels[labelled], labelled] = 0
    normalize_columns(scores)
    return scores


@compiled
def _mean_shifts(summary: Summary, factors: Factors, sharpness: Array) -> Array:
    """(K, d): how far the best mean of each cluster falls short of its members' centre.

    Updating a mean and its items' scores in turn is slow, as they trade off along the component.
    With the scores substituted in, conjugate gradients solve for it in a step a component.
    """
    components, noise, prior = (
        factors.components,
        factors.precisions.noise,
        factors.precisions.means,
    )
    clusters, width = summary.centers.shape
    shifts, work = np.zeros((clusters, width)), np.zeros((3, width))
    residual, heading, image = np.int64(0), np.int64(1), np.int64(2)
    for cluster in range(clusters):
        size = summary.sizes[cluster]
        for feature in range(width):
            work[residual, feature] = prior * summary.centers[cluster, feature]
            work[heading, feature] = work[residual, feature]
        first = error = row_product(work, residual, work, residual)
        for _ in range(len(components) + 1):
            if error <= 1e-16 * first:
                break
            for feature in range(width):
                work[image, feature] = (prior + size * noise) * work[heading, feature]
            for component in range(len(components)):
                share = factors.ownership[cluster, component]
                if share > 0:
                    slack = share * size * noise**2 / sharpness[component]
                    slack *= row_product(components, component, work, heading)
                    for feature in range(width):
                        work[image, feature] -= slack * components[component, feature]
            step = error / row_product(work, heading, work, image)
            for feature in range(width):
                shifts[cluster, feature] += step * work[heading, feature]
                work[residual, feature] -= step * work[image, feature]
            previous, error = error, row_product(work, residual, work, residual)
            for feature in range(width):
                work[heading, feature] *= error / previous
                work[heading, feature] += work[residual, feature]
    return shifts


@compiled
def component_step(
    pull_square: float, score_squares: float, size: float, width: int, noise: float, prior: float
) -> tuple[float, float, float]:
    """The update of one component, from its items' scores x and gaps from their means.

    Lengthening a component while shrinking its scores leaves the likelihood alone, and plain
    updates creep along that ridge. The best such stretch has a closed form, so it is taken too.

    Parameters
    ----------
    pull_square : the squared length of the pull, which is sum E[x] gap
    score_squares : sum E[x^2]
    noise, prior : the precisions of the noise and of the components

    Returns
    -------
    The new mean as a multiple of the pull, the new variance, and the fall in summed squared error
    """
    variance = 1 / (prior + noise * score_squares)
    multiple = noise * variance
    square = multiple**2 * pull_square + width * variance
    explained = 2 * multiple * pull_square - score_squares * square
    excess = size - width
    root = math.sqrt(excess**2 + 4 * prior * square * score_squares)
    if excess > 0:
        stretch = 2 * score_squares / (root + excess)
    else:
        stretch = (root - excess) / (2 * prior * square)
    return multiple * math.sqrt(stretch), variance * stretch, explained


@compiled
def _best_precision(count: float, squares: float, rate: float) -> float:
    return (1 + count / 2) / (rate + squares / 2)


@compiled
def _precision_bound(count: float, squares: float, rate: float, precision: float) -> float:
    """The ELBO of a precision and of `count` normal draws with it, less their factors of 2 pi."""
    shape = 1 + count / 2
    fit = shape * (1 + math.log(precision / shape)) - precision * (rate + squares / 2)
    return math.log(rate) + math.lgamma(shape) + fit


@compiled
def _spread(means: Array, variances: Array) -> tuple[float, float]:
    """The expected summed square of round normals, and their entropy less its factors of 2 pi."""
    squares, entropy = 0.0, 0.0
    for row in range(len(means)):
        squares += row_product(means, row, means, row) + means.shape[1] * variances[row]
        entropy += means.shape[1] * (1 + math.log(variances[row])) / 2
    return squares, entropy


@compiled
def column_sums(table: Array) -> Array:
    sums = np.zeros(table.shape[1])
    for row in range(len(table)):
        for column in range(len(sums)):
            sums[column] += table[row, column]
    return sums


@compiled
def _update_clusters(
    summary: Summary, factors: Factors, priors: Priors, along: Array
) -> tuple[Factors, Array, float]:
    """The best means and then the best ownership, with the ELBO there.

    Also returns the means' shifts (K, d), and the items' expected squared distance from the means.
    """
    _, _, components, variances, old_ownership, (mean_prior, component_prior, noise), _ = factors
    sizes, (clusters, width) = summary.sizes, summary.centers.shape
    sharpness = score_precisions(components, variances, noise)
    shifts = _mean_shifts(summary, factors, sharpness)
    means, mean_variances = np.zeros((clusters, width)), np.zeros(clusters)
    log_weights = break_sticks(column_sums(old_ownership), priors.component_concentration)[0]
    gains, shares = np.zeros((len(components), clusters)), np.zeros((len(components), clusters))
    errors, cells = 0.0, 0.0
    for cluster in range(clusters):
        size = sizes[cluster]
        for feature in range(width):
            means[cluster, feature] = summary.centers[cluster, feature] - shifts[cluster, feature]
        mean_variances[cluster] = 1 / (mean_prior + noise * size)
        offset = row_product(shifts, cluster, shifts, cluster) + width * mean_variances[cluster]
        errors += summary.scatter[cluster] + size * offset
        cells += size * width
        for component in range(len(components)):
            drift = size * row_product(shifts, cluster, components, component) ** 2
            gain = score_gain(along[cluster, component] + drift, size, sharpness[component], noise)
            gains[component, cluster] = gain
            shares[component, cluster] = gain + log_weights[component]
    normalize_columns(shares)

    ownership = np.zeros((clusters, len(components)))
    elbo = summary.entropy - cells * math.log(2 * math.pi) / 2
    for cluster in range(clusters):
        for component in range(len(components)):
            share = shares[component, cluster]
            if share > 0:
                ownership[cluster, component] = share
                elbo += share * (gains[component, cluster] - math.log(share))
    elbo += break_sticks(sizes, priors.concentration)[1]
    elbo += break_sticks(column_sums(ownership), priors.component_concentration)[1]
    elbo += _precision_bound(cells, errors, priors.noise_rate, noise)
    squares, entropy = _spread(means, mean_variances)
    elbo += entropy + _precision_bound(float(means.size), squares, priors.mean_rate, mean_prior)
    squares, entropy = _spread(components, variances)
    count = float(components.size)
    elbo += entropy + _precision_bound(count, squares, priors.component_rate, component_prior)
    normals = means, mean_variances, components, variances
    return Factors(*normals, ownership, factors.precisions, elbo), shifts, errors


@compiled
def _update_components(
    summary: Summary,
    factors: Factors,
    priors: Priors,
    along: Array,
    loadings: Array,
    shifts: Array,
    errors: float,
) -> Factors:
    """The best components and then the best precisions. The ELBO is not brought up to date."""
    means, mean_variances, old, old_variances, ownership, (_, prior, noise), elbo = factors
    count, width = old.shape
    sharpness = score_precisions(old, old_variances, noise)
    row_scores, drifts = np.zeros((count, len(summary.table))), np.zeros((count, len(means)))
    sizes, score_squares = np.zeros(count), np.zeros(count)
    for component in range(count):
        slope = noise / sharpness[component]
        for cluster in range(len(means)):
            share = ownership[cluster, component]
            if share > 0:
                size, drift = summary.sizes[cluster], row_product(shifts, cluster, old, component)
                squares = slope**2 * (along[cluster, component] + size * drift**2)
                score_squares[component] += share * (squares + size / sharpness[component])
                sizes[component] += share * size
                drifts[component, cluster] = share * size * slope * drift
                for entry in range(summary.starts[cluster], summary.starts[cluster + 1]):
                    score = slope * loadings[component, entry] * summary.weights[entry]
                    row_scores[component, summary.rows[entry]] += share * score
    # A cluster's scores about its centre sum to 0, so its origin drops out of the pull.
    components, variances = np.dot(row_scores, summary.table), np.zeros(count)
    drift_pulls, cells = np.dot(drifts, shifts), 0.0
    for component in range(count):
        for feature in range(width):
            components[component, feature] += drift_pulls[component, feature]
        pull_square = row_product(components, component, components, component)
        multiple, variances[component], explained = component_step(
            pull_square, score_squares[component], sizes[component], width, noise, prior
        )
        for feature in range(width):
            components[component, feature] *= multiple
        errors -= explained
        cells += sizes[component] * width
    mean_squares, squares = _spread(means, mean_variances)[0], _spread(components, variances)[0]
    updated = Precisions(
        _best_precision(float(means.size), mean_squares, priors.mean_rate),
        _best_precision(float(components.size), squares, priors.component_rate),
        _best_precision(cells, max(errors, 0.0), priors.noise_rate),
    )
    return Factors(means, mean_variances, components, variances, ownership, updated, elbo)


@compiled
def refine(
    summary: Summary, factors: Factors, priors: Priors, steps: int, tolerance: float, target: float
) -> Factors:
    """Update every factor but the responsibilities, until a step gains less than `tolerance`.

    It also stops once the ELBO is not on course for `target`. The means and the ELBO of `factors`
    are not read.
    """
    previous = -math.inf
    for step in range(steps + 1):
        along, loadings = scatter_along(summary, factors.components)
        factors, shifts, errors = _update_clusters(summary, factors, priors, along)
        needed = max(tolerance, (target - factors.elbo) / HORIZON)
        if step == steps or factors.elbo - previous < needed:
            break
        previous = factors.elbo
        factors = _update_components(summary, factors, priors, along, loadings, shifts, errors)
    return factors
