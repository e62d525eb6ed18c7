import dataclasses

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import catlib
from catlib import fit
from catlib.data.chains import chain_table, read_chains
from catlib.fitting.simulation import chain_trials, simulate
from catlib.fitting.storage import from_json, to_json
from tests.fitting.designs import TRUTH, answered, studied_then_tested


def test_responses_follow_the_predictions_and_nothing_else_changes():
    trials = (
        studied_then_tested(200)
        .sample(frac=1, random_state=0)
        .sort_values("response", na_position="first", kind="stable")
    )
    drawn = simulate(TRUTH, trials, rng=1)
    pd.testing.assert_frame_equal(drawn.drop(columns="response"), trials.drop(columns="response"))
    assert_array_equal(drawn["response"].isna(), trials["response"].isna())
    chances = fit(TRUTH, drawn, []).predictions["A"]
    chose = drawn["response"].dropna() == "A"
    for part in (chances < 0.3, chances.between(0.3, 0.7), chances > 0.7):
        assert_allclose(chose[part].mean(), chances[part].mean(), atol=0.03)


def test_a_counted_row_is_split_and_still_teaches_once():
    trials = answered(1, 20).assign(count=10**6)
    drawn = simulate(TRUTH, trials, rng=0)
    assert len(drawn) == 40
    assert drawn["label"].dropna().tolist() == trials["label"].tolist()
    expected = fit(TRUTH, trials, []).predictions
    assert_allclose(drawn["count"].to_numpy().reshape(20, 2) / 10**6, expected, atol=0.003)


def test_chains_become_trials_from_which_their_model_is_recovered():
    grid = np.indices((8, 8)).reshape(2, -1).T
    model = catlib.Exemplar(specificity=0.8, response_scaling=2)
    start = np.where(grid[:, 0] < 4, "left", "right")
    chains = catlib.iterate(model, grid, start, generations=4, chains=50, guessers=0.2, rng=0)
    trials = chain_trials(chains, ["a", "b"])
    own = trials[trials["participant"] == 3 * 4 + 2]
    assert own["label"].dropna().tolist() == chains.labels[3, 2][chains.seen[3, 2]].tolist()
    assert own["response"].dropna().tolist() == chains.labels[3, 3].tolist()
    free = ["specificity", "response_scaling", "guessers"]
    found = fit(catlib.Exemplar(), trials, free, starts=1).parameters
    assert_allclose(list(found.values()), [0.8, 2, chains.guessed.mean()], rtol=0.15)


def test_a_fit_answers_with_each_groups_own_estimates():
    trials = answered(2, 30).assign(count=1000)
    first = trials["participant"] == trials["participant"].iloc[0]
    both = [
        simulate(TRUTH, trials[first], rng=0),
        simulate(TRUTH.replace(lapse=0.9), trials[~first], rng=0),
    ]
    fitted = fit(TRUTH, pd.concat(both, ignore_index=True), ["lapse"], by="participant", starts=1)
    drawn = simulate(fitted, trials.assign(count=10**6), rng=1)
    again = fit(TRUTH, drawn, ["lapse"], by="participant", starts=1).table()["lapse"]
    assert np.ptp(again) > 0.5
    assert_allclose(again, fitted.table()["lapse"], atol=0.005)
    with pytest.raises(ValueError, match="no estimates for participant 'new'"):
        simulate(fitted, trials.assign(participant="new"))
    with pytest.raises(ValueError, match="its own kinds"):
        simulate(fitted, trials, guessers=0.5)


def test_a_fit_answers_its_own_trials_and_keeps_its_guessers():
    trials = studied_then_tested(20).assign(kept_room="left")
    fitted = fit(TRUTH, trials, [], guessers=0.5)
    own = simulate(fitted, rng=3)
    expected = simulate(TRUTH, trials, guessers=0.5, rng=3)
    assert own.to_csv() == expected[own.columns].to_csv() and {*own} == {*expected}
    with pytest.raises(ValueError, match="needs trials"):
        simulate(TRUTH)


def test_chains_remember_how_often_each_item_was_shown(tmp_path):
    model, often = catlib.Exemplar(specificity=1), [5, 5, 5, 1, 1, 1]
    options = {"generations": 2, "chains": 400, "frequencies": often, "repeats": 2, "rng": 0}
    chains = catlib.iterate(model, np.arange(6.0), list("AAABBB"), train_size=5, **options)
    once = catlib.iterate(model, np.arange(6.0), list("AAABBB"), generations=2, rng=0)
    chain_table([chains, once]).to_csv(tmp_path / "chains.csv", index=False)
    for each in chains, read_chains(tmp_path / "chains.csv"):
        trials = chain_trials(each[:400])
        taught = trials[trials["label"].notna()]
        shown = pd.crosstab(taught["participant"], taught["x1"]).to_numpy()
        assert_array_equal(shown, chains.seen.reshape(-1, 6) * often * 2)
    assert fit(model, trials, "bias", rng=0).parameters["bias[A]"] == pytest.approx(0.5, abs=0.04)
    with pytest.raises(ValueError, match="over 10,000,000 trials"):
        chain_trials(dataclasses.replace(chains, shown=chains.shown * 1000))
    flags = fit(catlib.DynamicExemplar(), trials[:200], [], runs=1).flags
    assert "in which order the answers were given" in flags[0]


def test_a_fit_that_sees_its_answers_keeps_those_that_were_not_scored():
    rng, phases = np.random.default_rng(0), ["train"] * 10 + ["transfer"] * 10 + ["test"] * 10
    trials = pd.DataFrame({"participant": 1, "x": rng.random(30), "kept_phase": phases})
    trials["label"] = np.where(trials.index < 10, np.where(trials["x"] > 0.5, "A", "B"), None)
    trials = simulate(catlib.DynamicExemplar(), trials, rng=0)
    result = fit(catlib.DynamicExemplar(), trials, [], score={"phase": "test"})
    expected = simulate(result, trials, rng=1)["response"].tolist()
    assert simulate(result, rng=1)["response"].tolist() == expected
    by_phase = fit(result.model, trials, [], by="phase", score={"phase": "test"})
    assert simulate(by_phase["test"], rng=1)["response"].tolist() == expected
    saved = from_json(to_json(result))
    assert saved.matches(trials)
    trials.loc[15, "response"] = "A" if trials.loc[15, "response"] == "B" else "B"
    assert not saved.matches(trials)
