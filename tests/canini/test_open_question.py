from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import catlib
from catlib.canini.candidates import CANDIDATES, for_one_feature
from catlib.canini.estimates import saved_estimates
from catlib.canini.human_chains import chain_measures, human_chains
from catlib.canini.open_question import judge_models
from catlib.fitting.design import Design
from catlib.fitting.likelihood import Likelihood
from catlib.fitting.population import Population
from catlib.stimuli.grids import grid


@pytest.fixture
def carr(shared):
    return catlib.datasets.carr2020()


def test_four_kinds_of_exemplar_learner_cost_under_070_nats_held_out(carr):
    job = judge_models.job(carr, ["Exemplar, four kinds"], repeats=1, rng=0)
    steps, shares = map(list, zip(*job.steps(), strict=True))
    assert list(steps[0].by_name) == ["People"]
    assert shares == sorted(shares) and shares[-1] == 1
    people, model = (row for _, row in steps[-1].table().iterrows())
    assert model["in_sample"] < model["held_out"] < 0.70
    assert model["simulated"] and not people["simulated"]
    assert people["change"] == pytest.approx(carr.prod_error[:, -5:].mean())
    saved = saved_estimates()["carr2020"]["Exemplar, four kinds"]
    assert_allclose(saved.held_out, steps[-1]["Exemplar, four kinds"].held_out, rtol=1e-3)
    assert model["change"] > people["change"] + 2 * people["change_error"]
    assert_array_equal(
        steps[-1]["Exemplar, four kinds"].chains.codes[:, 0], carr.chains.codes[:, 0]
    )


def test_a_chain_is_scored_by_a_fit_to_the_other_chains_alone(carr):
    name = "Exemplar, no guessers"
    verdict = judge_models(carr, name, folds=12, repeats=1, rng=0)[name]
    chain = carr.trials["participant"].map(carr.participants.set_index("participant")["chain"])
    candidate = CANDIDATES[name]
    rest = catlib.fit(candidate.model, carr.trials[chain != 3], starts=1, **candidate.options)
    assert verdict.held_out[3] == pytest.approx(-rest.score(carr.trials[chain == 3]), rel=1e-3)


def test_every_model_is_a_candidate_that_can_be_scored(carr):
    built_in = {m for m in catlib.available_models().values() if m.__module__.startswith("catlib.")}
    assert {type(candidate.model) for candidate in CANDIDATES.values()} == built_in
    for candidate in CANDIDATES.values():
        options = candidate.options | {"max_evaluations": 1, "starts": 1}
        assert np.isfinite(catlib.fit(candidate.model, carr.trials[:96], **options).log_likelihood)


def test_the_measures_of_known_chains():
    by_angle, by_size = grid()[:, 0] // 2, grid()[:, 1] // 4
    codes = np.array([[by_angle, by_angle], [by_angle, by_size]], dtype=int)
    measures = chain_measures(catlib.Chains(grid(), (0, 1, 2, 3), codes), rng=0)
    assert_allclose(measures.iloc[:, :4], [[4, 0, 2, 0], [2, 3, 0, 1]], atol=1e-9)
    assert_allclose(measures["clusters"], [4, 2], atol=0.6)


@pytest.mark.parametrize(
    ("data", "responses"),
    [("carr2020", 14_336), ("carr2020-experiment1", 7680), ("ferdinand2020", 13_340)],
)
def test_the_saved_settings_give_the_saved_likelihoods(shared, data, responses):
    people = human_chains(data)
    design = Design.of(people.ordered(), score={"phase": "test"})
    for name in ("Own answers, four kinds", "Own answers and rules", "Forgetting, four kinds"):
        saved = saved_estimates()[data][name]
        assert saved.responses == design.response_counts.sum() == responses
        assert len(saved.held_out) == len(people.chains)
        cost = -Likelihood(design).by_learner(saved.mixture)[0].sum()
        assert cost == pytest.approx(saved.in_sample, abs=0.01)


def test_a_gain_that_is_the_same_on_every_response_has_no_error():
    best = saved_estimates()["carr2020"]["Own answers, four kinds"]
    assert np.ptp(best.counts) > 1000
    worse = replace(best, held_out=best.held_out + 0.1 * best.counts)
    assert best.gain_on(worse) == pytest.approx((0.1, 0))


def test_own_answers_make_chains_within_a_standard_error_of_peoples(carr):
    assert saved_estimates()["carr2020"].keys() == CANDIDATES.keys()
    table = judge_models(carr, "Own answers, four kinds", refit=False, rng=0).table()
    assert table["mismatch"].iloc[1] < 1


def test_models_meet_ferdinands_procedure(shared):
    people, data = human_chains("ferdinand2020"), catlib.datasets.ferdinand2020()
    taught = people.ordered().query("kept_phase == 'training' and kept_generation == 1")
    shown = taught.groupby(["kept_chain", "shade"]).size().unstack()
    assert_array_equal(people.procedure["frequencies"], shown)
    lengths = people.run(Population((catlib.Exemplar(lapse=1),)), 1, rng=0).lengths
    assert data.table.assign(n=lengths).groupby("condition")["n"].max().tolist() == [8, 15]
    # The mean numbers of boundaries that the data's own column gives.
    last = people.measure(people.chains, 0).groupby([data.table[c] for c in data.table][:2]).mean()
    assert_allclose(last["boundaries"], [1.88, 1.16, 1.34, 0.91], atol=0.005)


def test_experiment_1_has_the_authors_accuracies(shared):
    people = human_chains("carr2020-experiment1")
    right = (people.chains.codes[:, 0] == people.chains.codes[:, 1]).mean(axis=1)
    conditions = people.ordered().groupby("kept_chain")["condition"].first()
    means = [right[conditions == each].mean() for each in ("angle", "size", "both")]
    assert_allclose(means, [0.921, 0.713, 0.555], atol=5e-4)


def test_on_one_feature_kinds_that_differ_only_in_attention_are_one():
    options = for_one_feature(CANDIDATES["Own answers and rules"]).options
    assert [kind.get("response_scaling") for kind in options["kinds"]] == [2, 0.5, None]
    assert "attention" not in options["free"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"names": ["Exemplr"]}, "Did you mean 'Exemplar'"),
        ({"names": {"People": CANDIDATES["Exemplar"]}}, "names"),
        ({"folds": 13}, "folds"),
        ({"repeats": 0}, "repeats"),
        ({"data": "ferdinand"}, "Did you mean 'ferdinand2020'"),
    ],
)
def test_bad_input_is_named(carr, arguments, message):
    with pytest.raises(ValueError, match=message):
        judge_models(**{"data": carr} | arguments)
