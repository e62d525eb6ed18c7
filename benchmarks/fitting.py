"""Fitting the exemplar model, and its predictions for 1,000 exemplars by 10,000 probes.

Fits use one core and the default search. The peer for a fit is SciPy's L-BFGS-B on a NumPy
likelihood, from three starts; for the fits by participant it is timed on 10 people and multiplied.
The peer for prediction is SciPy's cdist and logsumexp, timed in 500 dimensions on a tenth of the
probes.
"""

import tracemalloc

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from scipy.special import logsumexp, softmax
from sklearn.metrics import euclidean_distances

import catlib
from catlib.fitting.simulation import simulate

from .timing import Row, seconds

FREE = ["specificity", "attention", "lapse"]
PEER = "NumPy with L-BFGS-B"


def _peak_megabytes(work):
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def _search(loss, bounds):
    starts = np.random.default_rng(0).uniform(0.1, 0.9, (3, len(bounds)))
    return min(minimize(loss, start, method="L-BFGS-B", bounds=bounds).fun for start in starts)


def _carr_by_hand(data):
    trials = data.trials
    items = (8 * trials["angle"] + trials["size"]).to_numpy(int).reshape(224, 96)[:, :32]
    labels = trials["label"].dropna().to_numpy(int).reshape(224, 32)
    answers = trials["response"].dropna().to_numpy(int).reshape(224, 1, 64)
    taught = np.zeros((224, 4, 64))
    taught[np.arange(224)[:, None], labels, items] = 1
    gaps = np.abs(data.stimuli[:, None] - data.stimuli)

    def loss(values):
        specificity, weight, scaling, lapse = values
        strength = (taught @ np.exp(-specificity * gaps @ [weight, 1 - weight])) ** scaling
        chosen = np.take_along_axis(strength, answers, 1) / strength.sum(axis=1, keepdims=True)
        return -np.log((1 - lapse) * chosen + lapse / 4).sum()

    return _search(loss, [(0.01, 20), (0, 1), (0.01, 5), (1e-6, 1)])


def _person_by_hand(own):
    stimuli, labels = own[["x", "y"]].to_numpy(), np.eye(2)[own["label"].to_numpy(int)]
    answers = own["response"].to_numpy(int)
    gaps, earlier = np.abs(stimuli[:, None] - stimuli), np.tri(len(own), k=-1)

    def loss(values):
        specificity, weight, lapse = values
        sums = (np.exp(-specificity * gaps @ [weight, 1 - weight]) * earlier) @ labels + 1e-300
        chosen = sums[np.arange(len(own)), answers] / sums.sum(axis=1)
        return -np.log((1 - lapse) * chosen + lapse / 2).sum()

    return _search(loss, [(0.01, 50), (0, 1), (1e-6, 1)])


def _participants(count, repeated, kind=catlib.Exemplar, taught=300):
    rng = np.random.default_rng(0)
    size = (count * 300, 2)
    stimuli = rng.integers(4, size=size) if repeated else rng.uniform(0, 3, size)
    design = pd.DataFrame(stimuli, columns=["x", "y"], dtype=float).assign(
        participant=np.repeat(np.arange(count), 300), label=(stimuli @ [1, 0.5] > 2.2).astype(int)
    )
    design["label"] = design["label"].where(design.index % 300 < taught)
    return simulate(kind(specificity=3, attention=(0.7, 0.3), lapse=0.1), design, rng=0)


def _fit_each(trials):
    return catlib.fit(catlib.Exemplar(), trials, FREE, by="participant", rng=0).table()


def _participant_rows(repeated):
    kind = "16 stimuli" if repeated else "all stimuli distinct"
    trials, tenfold = _participants(200, repeated), _participants(2000, repeated)
    people = [own for _, own in trials.groupby("participant")][:10]
    ours = seconds(lambda: _fit_each(trials), 1)
    peer = 20 * seconds(lambda: [_person_by_hand(own) for own in people], 1, warm=False)
    job = f"GCM, 3 parameters for each of 200 participants of 300 trials, {kind}"
    yield Row(job, ours, peer=PEER, peer_value=peer, at_most=3, times_faster=2)
    longer = seconds(lambda: _fit_each(tenfold), 1, warm=False)
    yield Row("The same for 2,000 participants", longer, note=f"{longer / ours:.1f} times as long")


def _dynamic_rows():
    """The last 60 of each person's trials have no feedback."""
    model, own = catlib.DynamicExemplar(), [*FREE, "background", "forgetting", "own_answers"]

    def timed(count, free):
        trials = _participants(count, True, catlib.DynamicExemplar, 240)
        return seconds(lambda: catlib.fit(model, trials, free, by="participant", rng=0), 1, False)

    job = "DynamicExemplar, {} parameters for each of 200 participants of 300 trials"
    yield Row(job.format(6), ours := timed(200, own), at_most=10)
    longer = timed(2000, own)
    yield Row("The same for 2,000 participants", longer, note=f"{longer / ours:.1f} times as long")
    yield Row(job.format("all 7"), timed(200, None), at_most=10)


def _memory_row():
    few, many = _participants(20, True), _participants(200, True)
    small, large = (_peak_megabytes(lambda each=each: _fit_each(each)) for each in (few, many))
    note = f"{large / small:.1f} times that for 20"
    return Row("Peak memory of fitting 200 participants", large, "MB", note=note)


def _prediction_rows(features, metric):
    rng = np.random.default_rng(0)
    stimuli, probes = rng.random((1000, features)), rng.random((10_000, features))
    labels, name = np.arange(1000) // 500, {1: "cityblock", 2: "euclidean"}[metric]
    learner = catlib.Exemplar(metric=metric).learn(stimuli, labels)
    share = 10 if features > 100 else 1

    def by_scipy():
        some = probes[::share]
        sums = [logsumexp(-cdist(some, stimuli[labels == each], name), axis=1) for each in (0, 1)]
        return softmax(np.column_stack(sums), axis=1)

    np.testing.assert_allclose(learner.predict_proba(probes[::share]), by_scipy(), atol=1e-9)
    ours = seconds(lambda: learner.predict_proba(probes), 3)
    yield Row(
        f"GCM prediction, 1,000 by 10,000, {features} dimensions, {name}",
        ours,
        peer="cdist and logsumexp",
        peer_value=share * seconds(by_scipy, 3),
        times_faster=3,
        note=f"peak {_peak_megabytes(lambda: learner.predict_proba(probes)):.1f} MB",
    )

    def by_products():
        tables = (euclidean_distances(probes, stimuli[labels == each]) for each in (0, 1))
        return softmax(np.column_stack([logsumexp(-table, axis=1) for table in tables]), axis=1)

    if metric == 2 and features > 100:
        yield Row(
            "The same, against distances from a matrix product",
            ours,
            peer="scikit-learn and logsumexp",
            peer_value=seconds(by_products, 3),
            times_faster=2,
        )


def rows():
    data = catlib.datasets.carr2020()
    yield Row(
        "GCM, 4 parameters, Carr's 224 learners",
        seconds(lambda: catlib.fit(catlib.Exemplar(), data.trials, rng=0).log_likelihood),
        peer=PEER,
        peer_value=seconds(lambda: _carr_by_hand(data), 3),
        at_most=0.3,
    )
    for repeated in (True, False):
        yield from _participant_rows(repeated)
    yield from _dynamic_rows()
    yield _memory_row()
    for features in (2, 20, 500):
        for metric in (1, 2):
            yield from _prediction_rows(features, metric)
