import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.optimize import minimize

import catlib
from catlib import Exemplar, Prototype, fit
from catlib.fitting.simulation import simulate
from tests.fitting.designs import (
    THREE,
    TRUTH,
    answered,
    naive_log_likelihoods,
    studied_then_tested,
    with_an_impossible_response,
    with_feedback,
)

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

RECALL = Exemplar.recall_trials


@pytest.fixture(scope="module")
def trials():
    return with_an_impossible_response(answered())


@settings(max_examples=8)
@given(seed=st.integers(0, 10**6), model=st.sampled_from([TRUTH, Prototype(lapse=0.2)]))
def test_the_likelihood_is_the_naive_one_on_a_ragged_interleaved_table(seed, model):
    rng = np.random.default_rng(seed)
    table = answered(1, 40, seed=seed).assign(
        participant=rng.choice([41, 7, 99], 40, p=[0.7, 0.2, 0.1]), count=rng.integers(4, size=40)
    )
    table["label"] = table["label"].mask(rng.random(40) < 0.3)
    table["response"] = table["response"].mask(rng.random(40) < 0.3)
    table.index = rng.permutation(40)
    result = fit(model, table, free=[])
    assert_allclose(result.participants["log_likelihood"], naive_log_likelihoods(model, table))
    scored = table[table["response"].notna() & (table["count"] > 0)]
    assert result.predictions.index.equals(scored.index)
    chances = [result.predictions.at[row, each] for row, each in scored["response"].items()]
    assert_allclose(scored["count"] @ np.log(chances), result.log_likelihood)


@pytest.mark.parametrize("pooling", ["sum", "mean", "bias"])
def test_it_finds_the_maximum_that_scipy_finds(pooling):
    table = studied_then_tested(10)
    model = Exemplar(pooling=pooling, lapse=0.1)
    result = fit(model, table, ["specificity", "response_scaling"], rng=0)

    def loss(logs):
        tuned = model.replace(specificity=np.exp(logs[0]), response_scaling=np.exp(logs[1]))
        return -fit(tuned, table, free=[]).log_likelihood

    reference = minimize(loss, [0.5, 0.0], method="BFGS", options={"gtol": 1e-2})
    assert result.converged
    assert_allclose(result.log_likelihood, -reference.fun, atol=1e-3)
    assert_allclose(result.score(table), result.log_likelihood)


def test_it_gives_nosofskys_1989_parameters(shared):
    data = catlib.datasets.nosofsky1989().trials
    free = ["specificity", "attention", "bias"]
    table = fit(Exemplar(metric=2, decay=2), data, free, by="condition", rng=0).table()
    found = table.set_index("condition")[["specificity", "attention[angle]", "bias[0]"]]
    published = {
        "size": [1.60, 0.10, 0.50],
        "angle": [3.20, 0.98, 0.43],
        "criss-cross": [1.62, 0.80, 0.45],
        "diagonal": [2.42, 0.81, 0.49],
    }
    for condition, values in published.items():
        assert_allclose(found.loc[condition], values, atol=0.045 if "-" in condition else 0.006)


def test_the_default_fit_to_carrs_learners(shared):
    result = fit(Exemplar(), catlib.datasets.carr2020().trials, rng=0)
    assert result.plan.free == ("specificity", "attention", "response_scaling", "lapse")
    assert (result.responses, result.parameter_count, result.flags) == (14336, 4, ())
    assert_allclose(-result.log_likelihood / result.responses, 0.781, atol=5e-4)
    assert_allclose(result.bic, 4 * np.log(14336) - 2 * result.log_likelihood)


def test_attention_bias_and_scaling_each_keep_their_constraint_from_a_start_on_bounds():
    truth = Exemplar(
        attention=(0.6, 0.3, 0.1), bias=(0.5, 0.3, 0.2), response_scaling=2, lapse=0.02
    )
    table = simulate(truth, with_feedback(20, 200, "ABC", features=3), rng=0)
    start = truth.replace(attention=(0, 0, 1), bias=(0, 1, 0), response_scaling=0)
    result = fit(start, table, ["attention", "bias", "response_scaling"], starts=1)
    assert_allclose([sum(result.model.attention), sum(result.model.bias)], 1)
    assert_allclose(result.model.attention, truth.attention, atol=0.06)
    assert_allclose(result.model.bias, truth.bias, atol=0.04)
    assert_allclose(result.model.response_scaling, 2, atol=0.25)
    assert (result.parameter_count, result.flags) == (5, ())


@pytest.mark.parametrize("unit", [1e-4, 1e3])
def test_the_units_of_the_stimuli_do_not_matter(trials, unit):
    rescaled = trials.assign(x=trials["x"] * unit + 1e6, y=trials["y"] * unit)
    first, second = (fit(Exemplar(), each, THREE, starts=1) for each in (trials, rescaled))
    assert_allclose(second.log_likelihood, first.log_likelihood, atol=1e-3)
    assert_allclose(second.model.specificity * unit, first.model.specificity, rtol=0.01)


def test_each_participant_is_fitted_and_those_who_cannot_be_are_reported():
    table = answered(5, 60).drop(range(70, 110))
    table["participant"] += 41
    table.loc[table["participant"] == 43, "response"] = None
    table.loc[200, "x"] = np.nan
    result = fit(Exemplar(), table, THREE, by="participant", rng=0)
    assert list(result.fits) == [41, 42, 45]
    assert "no row with a response" in result.failures[43]
    assert "row 200, column 'x'" in result.failures[44]
    assert result.table()["responses"].tolist() == [60, 20, 0, 0, 60]
    alone = fit(Exemplar(), table[table["participant"] == 45], THREE, rng=0)
    assert_allclose(result[45].log_likelihood, alone.log_likelihood, atol=1e-3)
    pooled = fit(Exemplar(), table.drop(200), THREE, rng=0)
    assert "1 of the participants: 43" in pooled.flags[-1]


def test_a_model_that_crashes_for_one_person_does_not_stop_the_rest(trials, monkeypatch):
    def fragile(self, trials, scored, rng):
        return RECALL(self, trials, scored, rng) if scored.size == 80 else 1 / 0

    monkeypatch.setattr(Exemplar, "recall_trials", fragile)
    result = fit(Exemplar(), trials.drop(0), "lapse", by="participant")
    assert (list(result.fits), list(result.failures)) == ([1, 2, 3], [0])
    assert "ZeroDivisionError" in result.flags[0]


def test_each_condition_has_its_own_categories():
    first = answered(1, 50).assign(condition="two")
    second = simulate(TRUTH, with_feedback(1, 50, "CDE"), rng=0).assign(condition="three")
    table = pd.concat([first, second], ignore_index=True)
    expected = [naive_log_likelihoods(TRUTH, each)[0] for each in (first, second)]
    assert_allclose(fit(TRUTH, table, []).participants["log_likelihood"], expected)
    result = fit(TRUTH, table, ["bias", "lapse"], by="condition", shared="lapse", rng=0)
    assert [len(each.model.bias) for each in result.fits.values()] == [2, 3]
    assert (result.predictions.loc[:49, ["C", "D", "E"]] == 0).all(axis=None)
    with pytest.raises(ValueError, match="bias cannot be shared"):
        fit(TRUTH, table, "bias")


@pytest.mark.parametrize(
    ("model", "options", "flag"),
    [
        (TRUTH, {"free": "specificity", "bounds": {"specificity": (0.1, 0.5)}}, "upper bound, 0.5"),
        (Exemplar(), {"free": THREE, "max_evaluations": 2}, "did not converge"),
        (Prototype(lapse=0.1), {"free": ["specificity", "response_scaling"]}, "told apart"),
        (TRUTH.replace(attention=(1, 0)), {"free": ["specificity", "metric"]}, "metric has next"),
        (Exemplar(), {"free": "specificity"}, "rules out"),
    ],
)
def test_doubtful_fits_are_flagged(trials, model, options, flag):
    assert flag in " ".join(fit(model, trials, rng=0, **options).flags)


def test_a_maximum_that_one_start_alone_reached_is_flagged(trials, monkeypatch):
    def needle(self, *arguments):
        return RECALL(self, *arguments).clip(-50) * (abs(self.metric - 1) < 0.001)

    monkeypatch.setattr(Exemplar, "recall_trials", needle)
    assert "Only one start" in " ".join(fit(TRUTH, trials, "metric", rng=0).flags)


def test_an_impossible_response_leaves_the_estimates_to_the_others(trials):
    result = fit(Exemplar(), trials, "specificity", rng=0)
    chances = result.predictions.to_numpy()[np.arange(len(trials)), (trials["response"] == "B") * 1]
    without = trials.assign(response=trials["response"].where(chances > 0))
    assert result.log_likelihood == -np.inf
    assert_allclose(
        result.model.specificity,
        fit(Exemplar(), without, "specificity").model.specificity,
        rtol=2e-3,
    )


def test_a_seed_is_recorded_and_repeats_the_starts(trials):
    first = fit(Exemplar(), trials, THREE, starts=4)
    again = fit(Exemplar(), trials, THREE, starts=4, rng=first.plan.seed)
    pd.testing.assert_frame_equal(first.starts, again.starts)
    assert first.starts["specificity"].nunique() == 4


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"free": ["specifity"]}, "Did you mean 'specificity'"),
        ({"free": ["pooling"]}, "pooling cannot be free"),
        ({"free": 3}, "free must be"),
        ({"by": "person"}, "by cannot be 'person'"),
        ({"by": "condition"}, "'condition' column"),
        ({"shared": "lapse"}, "shared needs by"),
        ({"by": "participant", "shared": "metric"}, "'metric', which is not free"),
        ({"bounds": {"lapse": (0.5, 0.1)}}, "bounds of lapse"),
        ({"bounds": {"lapse": (0, 2)}}, "bound of lapse"),
        ({"bounds": {"metric": (1, 2)}}, "bounds names 'metric'"),
        ({"kinds": 3}, "kinds must be"),
        ({"kinds": [{"attention": [1, 1, 1]}]}, "attention needs one weight"),
        ({"guessers": 2}, "guessers must be"),
        ({"starts": 0}, "starts must be"),
        ({"jobs": 0}, "jobs must be"),
    ],
)
def test_bad_options_are_named(trials, options, message):
    with pytest.raises(ValueError, match=message):
        fit(Exemplar(), trials, **options)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda table: table.drop(columns="response"), "lack the column 'response'"),
        (lambda table: table.assign(response=None), "no row with a response"),
        (lambda table: table.assign(note="slow"), "row 0, column 'note'"),
        (lambda table: table.assign(count=-1), "'count' has -1.0 in row 0"),
        (lambda table: table.assign(x=table["x"].mask(table.index == 5)), "row 5, column 'x'"),
        (lambda table: table.assign(participant=None), "'participant' is empty in row 0"),
        (lambda table: table.iloc[:0], "at least one row"),
        (lambda table: table.to_numpy(), "must be a DataFrame"),
    ],
)
def test_bad_tables_are_named(trials, spoil, message):
    with pytest.raises(ValueError, match=message):
        fit(Exemplar(), spoil(trials))


@pytest.mark.parametrize("by", [None, "participant"])
def test_responses_that_are_never_a_label_are_flagged_once(trials, by):
    strays = trials["response"].mask(trials.index < 8, "key " + trials.index.astype(str))
    flags = " ".join(fit(TRUTH, trials.assign(response=strays), [], by=by).flags)
    assert flags.count("there are 8") == flags.count("missing=") == 1
