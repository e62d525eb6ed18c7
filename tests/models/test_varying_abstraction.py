import itertools

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from catlib import Exemplar, Prototype, VaryingAbstraction

SEEDS = st.integers(0, 10**6)
SIMILARITY = {"specificity": 1.7, "metric": 2, "decay": 1.5, "attention": (0.3, 0.7)}


def lesson(seed):
    """Twenty items, some of them repeats, and five probes."""
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(17, 2))
    return points[rng.integers(12, size=20)], rng.integers(3, size=20), points[12:]


@given(SEEDS)
def test_its_limits_are_the_prototype_and_exemplar_models(seed):
    stimuli, labels, probes = lesson(seed)
    for clusters, limit in [(1, Prototype), ("all", Exemplar), (20, Exemplar), (10**9, Exemplar)]:
        ours = VaryingAbstraction(clusters=clusters, **SIMILARITY).learn(stimuli, labels)
        theirs = limit(**SIMILARITY).learn(stimuli, labels)
        assert_allclose(ours.log_similarity(probes), theirs.log_similarity(probes), atol=1e-12)


@given(SEEDS, st.integers(2, 5))
def test_blocks_are_means_of_their_nearest_items_whatever_the_order(seed, clusters):
    stimuli, labels, _ = lesson(seed)
    model = VaryingAbstraction(clusters=clusters)
    stored = model.learn(stimuli, labels).stored
    assert_array_equal(model.learn(stimuli[::-1], labels[::-1]).stored.centers, stored.centers)
    for label in set(labels):
        members, centers = stimuli[labels == label], stored.centers[stored.labels == label]
        assert len(centers) == min(clusters, len(np.unique(members, axis=0)))
        nearest = np.linalg.norm(members[:, None] - centers, axis=-1).argmin(axis=1)
        assert_array_equal(np.bincount(nearest), stored.weights[stored.labels == label])
        for block, center in enumerate(centers):
            assert_allclose(members[nearest == block].mean(axis=0), center, atol=1e-12)


def test_blocks_count_equally_whatever_their_size():
    stimuli = [0.0, 0.1, 0.2, 0.3, 10.0, 4.0, 6.0]
    learner = VaryingAbstraction(clusters=2).learn(stimuli, "AAAAABB")
    summed = np.exp(-np.abs(3 - np.array([[0.15, 10], [4, 6]]))).sum(axis=1)
    assert_allclose(learner.log_similarity([3]), [np.log(summed)])


def test_it_finds_the_best_split_of_clumped_items():
    rng = np.random.default_rng(0)
    stimuli = rng.normal(size=(8, 2)) + 6 * np.eye(3, 2)[np.arange(8) % 3]

    def scatter(blocks):
        groups = [stimuli[np.equal(blocks, block)] for block in set(blocks)]
        return sum(group.var(axis=0).sum() * len(group) for group in groups)

    best = min(scatter((0, *rest)) for rest in itertools.product(range(3), repeat=7))
    centers = VaryingAbstraction(clusters=3).learn(stimuli, "A" * 8).stored.centers
    assert_allclose(((stimuli[:, None] - centers) ** 2).sum(axis=-1).min(axis=1).sum(), best)
