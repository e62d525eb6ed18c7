"""`Ppca` against scikit-learn's PCA, fitted to each category in turn.

Each category is its own low-rank normal, and both tools get its true rank. A job is to learn the
categories and then give every one's log density at 1,000 new stimuli; learning is also timed alone.
The note compares the mean log density of those stimuli under their own category.
"""

import numpy as np
from sklearn.decomposition import PCA

import catlib

from .timing import Row, seconds

# Stimuli, features, categories and rank.
SIZES = [
    (100, 2, 2, 1),
    (2000, 64, 10, 5),
    (20_000, 100, 10, 3),
    (3000, 1000, 2, 5),
    (200, 1500, 2, 3),
]
PROBES = 1000


def _world(count, width, categories, rank):
    rng = np.random.default_rng(0)
    labels = np.arange(count + PROBES) % categories
    stimuli = rng.normal(size=(len(labels), width)) + labels[:, None]
    for code in range(categories):
        scores = rng.normal(size=(np.sum(labels == code), rank))
        stimuli[labels == code] += scores @ rng.normal(size=(rank, width))
    return stimuli[:count], labels[:count], stimuli[count:], labels[count:]


def _rows(count, width, categories, rank):
    stimuli, labels, probes, answers = _world(count, width, categories, rank)
    model = catlib.Ppca(rank=rank, shared_noise=False, base_rates=False)

    def learn():
        return model.learn(stimuli, labels)

    def peer_learn():
        return [PCA(rank, random_state=0).fit(stimuli[labels == c]) for c in range(categories)]

    def ours():
        return learn().log_similarity(probes)

    def theirs():
        return np.column_stack([each.score_samples(probes) for each in peer_learn()])

    size = f"{count:,} x {width:,}, {categories} categories, rank {rank}"
    peer = {"peer": "scikit-learn PCA", "times_faster": 2}
    densities = (job()[np.arange(PROBES), answers].mean() for job in (ours, theirs))
    note = "held-out log density {:.2f} against {:.2f}".format(*densities)
    yield Row(f"learn {size}", seconds(learn), peer_value=seconds(peer_learn), **peer)
    yield Row("learn and score", seconds(ours), peer_value=seconds(theirs, 3), note=note, **peer)


def rows():
    for size in SIZES:
        yield from _rows(*size)
