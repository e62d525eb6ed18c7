"""Every model with its default settings, on new random data: three categories of normal items.

The peer for learning and predicting is scikit-learn's KernelDensity, one for each category.
"""

import numpy as np
import pandas as pd

import catlib
from catlib.stimuli.grids import grid

from .timing import Row, seconds

SIZES = ((60, 2), (2000, 10))


def _items(count, features, rng):
    labels = np.arange(count) % 3
    return rng.normal(size=(count, features)) + 2 * rng.normal(size=(3, features))[labels], labels


def _kernel_density(stimuli, labels):
    from sklearn.neighbors import KernelDensity

    return [KernelDensity().fit(stimuli[labels == k]).score_samples(stimuli) for k in range(3)]


def _trials(rng):
    """20 people who study 32 items and then answer 64, as in the iterated-learning studies."""
    stimuli = grid(8)
    items = np.concatenate([[*rng.permutation(64)[:32], *range(64)] for _ in range(20)])
    truth, taught = stimuli[items, 0] // 4, np.tile(np.arange(96) < 32, 20)
    answers = np.where(rng.random(len(items)) < 0.2, 1 - truth, truth)
    return pd.DataFrame(stimuli[items], columns=["x", "y"]).assign(
        participant=np.repeat(range(20), 96),
        label=np.where(taught, truth, np.nan),
        response=np.where(taught, np.nan, answers),
    )


def _model_rows(name, model, tables, peers, trials):
    for (stimuli, labels), peer in zip(tables, peers, strict=True):
        learn = seconds(lambda x=stimuli, y=labels: model.learn(x, y, rng=0), 3)
        learner = model.learn(stimuli, labels, rng=0)
        predict = seconds(lambda x=stimuli, it=learner: it.predict_proba(x), 3)
        job = f"{name}: learn and predict {len(stimuli):,} × {stimuli.shape[1]}"
        note = f"{predict / (learn + predict):.0%} predicting"
        yield Row(job, learn + predict, peer="KernelDensity", peer_value=peer, note=note)
    start = grid(8)[:, 0] // 4
    chains = seconds(lambda: catlib.iterate(model, grid(8), start, chains=100, rng=0), 1)
    yield Row(f"{name}: 100 chains", chains)
    fit = seconds(lambda: catlib.fit(model, trials, rng=0), 1, warm=False)
    yield Row(f"{name}: fit 20 people", fit)


def rows():
    rng = np.random.default_rng()
    tables = [_items(*size, rng) for size in SIZES]
    peers = [seconds(lambda table=table: _kernel_density(*table), 3) for table in tables]
    trials = _trials(rng)
    catlib.fit(catlib.Exemplar(), trials, rng=0)
    for name, kind in catlib.available_models().items():
        yield from _model_rows(name, kind(), tables, peers, trials)
