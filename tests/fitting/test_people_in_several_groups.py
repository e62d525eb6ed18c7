"""Fits by a kept column, in which each person is in every group."""

import numpy as np
import pandas as pd
import pytest

import catlib
from catlib.fitting.responses import Pictured, estimates_of

MODEL = catlib.Exemplar(specificity=5)


def blocks_with(error_rates):
    """From (people, blocks) rates. Two lessons, and then 30 tests a block."""
    rng, rows = np.random.default_rng(0), []
    for person, rates in enumerate(error_rates):
        rows += [(person, 0.0, "A", None, 0.5), (person, 10.0, "B", None, 0.5)]
        for block, rate in enumerate(rates, 1):
            answers = [(at % 2, "AB"[at % 2 ^ (rng.random() < rate)]) for at in range(30)]
            rows += [(person, 10.0 * side, None, answer, block / 2) for side, answer in answers]
    return pd.DataFrame(rows, columns=["participant", "x", "label", "response", "kept_delay"])


def test_a_shared_setting_is_as_uncertain_as_when_everyone_is_pooled():
    trials = blocks_with(np.linspace(0, 0.45, 12)[:, None].repeat(4, axis=1))
    pooled, shared = (
        catlib.intervals(fit, "bootstrap", draws=20, rng=0)[["low", "high"]].iloc[0].tolist()
        for fit in (
            catlib.fit(MODEL, trials, "lapse", rng=0),
            catlib.fit(MODEL, trials, "lapse", by="delay", shared="lapse", rng=0),
        )
    )
    assert shared == pytest.approx(pooled, abs=0.005)


def test_the_surface_averages_the_blocks_and_every_block_keeps_its_interval():
    trials = blocks_with([[0.02, 0.45]] * 4)
    fit = catlib.fit(MODEL, trials, "lapse", by="delay", rng=0)
    surface = Pictured.of(fit).surface
    assert surface.probabilities[0, 3, 0] == pytest.approx(fit.accuracy, abs=1e-3)
    assert estimates_of(fit, catlib.intervals(fit, "profile"))["low"].notna().all()
    late = catlib.fit(MODEL, trials, [], score={"delay": 1})
    assert Pictured.of(late).curve["trial"].min() > 30
    assert estimates_of(late, catlib.intervals(late)).empty


def test_the_surface_has_the_ranges_that_the_fit_had():
    trials = blocks_with([[0.1], [0.1]])
    trials.loc[trials.index[-1], "x"] = 200.0
    trials.loc[2, "x"] = 4.0
    fit = catlib.fit(catlib.BayesianRules(), trials, [])
    surface = Pictured.of(fit, [0]).surface
    places = np.linspace(*surface.limits[0], 81)[1::2]
    probed = trials.assign(x=trials["x"].mask(trials.index == 2, places[4]))
    expected = catlib.fit(fit.model, probed, []).predictions.loc[2, "A"]
    assert surface.probabilities[0, 4, 0] == pytest.approx(expected, abs=0.01)


def test_a_new_condition_keeps_the_fitted_categories_and_a_mask_is_no_list_of_people():
    trials = blocks_with([[0.2], [0.2]]).assign(condition="old")
    fit = catlib.fit(MODEL, trials, "lapse", rng=0)
    one = trials.query("participant == 0 and label != 'B' and response != 'B'")
    assert fit.score(one.assign(condition="new")) == fit.score(one) < 0
    with pytest.raises(ValueError, match="not True and False"):
        catlib.fit(MODEL, trials, exclude=[False, True])
