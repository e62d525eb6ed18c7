"""Exact posteriors over the partitions of a few items, from textbook formulas."""

from collections import Counter

import numpy as np
from scipy.special import gammaln, multigammaln


def partitions(count):
    """Every partition, as clusters numbered in order of appearance."""
    found = [()]
    for _ in range(count):
        found = [(*old, new) for old in found for new in range(max(old, default=-1) + 2)]
    return found


def blocks(partition):
    partition = np.asarray(partition)
    return [partition == cluster for cluster in np.unique(partition)]


def log_restaurant(partition, concentration):
    sizes = np.unique(partition, return_counts=True)[1]
    normaliser = gammaln(concentration) - gammaln(concentration + sizes.sum())
    return len(sizes) * np.log(concentration) + gammaln(sizes).sum() + normaliser


def log_normal_marginal(items, mean, mean_count, freedom, scale):
    """Under a normal-inverse-Wishart prior; `scale` may have leading axes."""
    count, features = items.shape
    gaps, offset = items - items.mean(axis=0), items.mean(axis=0) - mean
    pull = mean_count * count / (mean_count + count)
    posterior = scale + gaps.T @ gaps + pull * np.outer(offset, offset)
    return (
        multigammaln((freedom + count) / 2, features)
        - multigammaln(freedom / 2, features)
        + freedom / 2 * np.linalg.slogdet(scale)[1]
        - (freedom + count) / 2 * np.linalg.slogdet(posterior)[1]
        + features / 2 * np.log(mean_count / (mean_count + count))
        - count * features / 2 * np.log(np.pi)
    )


def log_nominal_marginal(items, prior, values=2):
    total = 0.0
    for column in np.reshape(items, (len(items), -1)).T if len(items) else []:
        counts = np.unique(column, return_counts=True)[1]
        total += (gammaln(counts + prior) - gammaln(prior)).sum()
        total += gammaln(values * prior) - gammaln(values * prior + len(column))
    return total


def cluster_marginal(model, stimuli):
    """The log marginal of any cluster, under the prior that a `Dpmm` takes from these stimuli."""
    features, variance = stimuli.shape[1], stimuli.var(axis=0).mean()
    scale = model.spread_confidence * model.spread**2 * variance * np.eye(features)
    freedom = model.spread_confidence + features - 1
    mean = stimuli.mean(axis=0)
    return lambda items: log_normal_marginal(items, mean, model.mean_confidence, freedom, scale)


def exact_posterior(count, log_joint):
    every = partitions(count)
    logs = np.array([log_joint(np.array(partition)) for partition in every])
    return dict(zip(every, np.exp(logs - np.logaddexp.reduce(logs)), strict=True))


def total_variation(sampled, exact):
    """Between sampled partitions (s, n), however numbered, and an exact posterior."""
    rows, repeats = np.unique(sampled, axis=0, return_counts=True)
    counts = Counter()
    for row, repeat in zip(rows.tolist(), repeats, strict=True):
        order = list(dict.fromkeys(row))
        counts[tuple(map(order.index, row))] += repeat
    return sum(abs(counts[partition] / len(sampled) - p) for partition, p in exact.items()) / 2
