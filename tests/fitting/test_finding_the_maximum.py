from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from benchmarks.finding_the_maximum import person
from catlib import (
    Alcove,
    Exemplar,
    Hdp,
    Model,
    Ppca,
    Prototype,
    Rational,
    Sustain,
    compare,
    datasets,
    fit,
    simulate,
)
from catlib.fitting.design import Design
from catlib.fitting.plan import Plan
from catlib.settings import number
from tests.fitting.designs import SHARP, THREE, TRUTH, answered, on_a_grid, with_feedback

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.mark.parametrize(
    ("model", "free"),
    [(Exemplar(), None), (Prototype(metric=2, decay=2), None), (Exemplar(), [*THREE, "metric"])],
)
def test_each_feature_may_have_its_own_units(model, free):
    trials = answered(3, 80, SHARP)
    rescaled = trials.assign(x=0.05 + 0.002 * trials["x"], y=800 + 400 * trials["y"])
    plain, mixed = (fit(model, each, free, rng=0) for each in (trials, rescaled))
    assert_allclose(mixed.log_likelihood, plain.log_likelihood, atol=0.01)
    assert_allclose(fit(mixed.model, rescaled, []).log_likelihood, mixed.log_likelihood)


def test_attention_alone_can_undo_the_units():
    trials = answered(3, 80, SHARP)
    rescaled = trials.assign(y=1e4 * trials["y"])
    truth = SHARP.replace(specificity=3.5 + 1.5e-4, attention=(3.5, 1.5e-4))
    truth = truth.replace(attention=np.divide(truth.attention, truth.specificity))
    found = fit(truth.replace(attention=None), rescaled, "attention", rng=0)
    assert found.log_likelihood >= fit(truth, rescaled, []).log_likelihood


def embeddings(features, clusters=6):
    rng = np.random.default_rng(1)
    centres = np.repeat(rng.normal(size=(clusters, features)), 4, axis=0)
    items = pd.DataFrame(centres + 2.5 * rng.normal(size=centres.shape)).assign(participant=1)
    taught = items[items.index % 4 < 2].assign(response=None, count=1)
    tested = items.assign(label=None, response=0, count=200)
    return pd.concat([taught.assign(label=taught.index // 4), tested], ignore_index=True)


@pytest.mark.parametrize("seed", range(3))
def test_evidence_of_thousands_of_nats_is_no_plateau(seed):
    truth = Ppca(response_scaling=2e-4, lapse=0.02)
    trials = simulate(truth, embeddings(300), rng=0)
    found = fit(Ppca(), trials, ["response_scaling", "lapse"], rng=seed)
    assert found.log_likelihood >= fit(truth, trials, []).log_likelihood


def test_a_maximum_far_outside_the_usual_range_is_found():
    truth = Exemplar(specificity=5.3, attention=(0.53, 0.47), response_scaling=0.69, lapse=0.175)
    trials = simulate(truth, on_a_grid(1, 3, seed=11), rng=11)
    # Someone who always picks the likelier category, but for lapses.
    firm = Exemplar(specificity=1.047, attention=(0.311, 0.689), response_scaling=1e4, lapse=0.16)
    best = fit(firm, trials, []).log_likelihood
    assert fit(Exemplar(), trials, rng=0, starts=1).log_likelihood < best - 3
    found = fit(Exemplar(), trials, rng=0)
    assert found.log_likelihood > best - 0.1
    assert "attention has next to no effect" not in " ".join(found.flags)


@pytest.mark.parametrize("starts", [None, 20])
def test_a_maximum_with_certain_answers_is_found_far_from_the_usual_one(starts):
    model, trials = person("Exemplar", 11, seed=3)
    usual = fit(model, trials, starts=3, rng=11)
    assert usual.starts["loss"].std() < 0.01
    found = fit(model, trials, starts=starts, rng=11)
    assert found.log_likelihood > usual.log_likelihood + 3
    assert found.model.response_scaling > 100


def test_it_goes_on_starting_while_the_best_is_in_doubt():
    trials, free = answered(1, 60), ["learning_rate", "decisiveness", "lapse"]
    vague = fit(Alcove(), trials, free, rng=0)
    assert len(vague.starts) > 3
    assert len(fit(Alcove(), trials, free, max_starts=4, rng=0).starts) == 4
    assert len(fit(Alcove(), trials, free, starts=3, rng=0).starts) == 3
    assert vague.log_likelihood >= fit(Alcove(), trials, free, starts=3, rng=0).log_likelihood
    assert len(fit(Exemplar(), answered(), THREE, rng=0).starts) == 3


def test_a_setting_that_cannot_matter_is_neither_freed_nor_counted():
    trials = answered(1, 30)
    quick = {"starts": 1, "max_evaluations": 1}
    usual = fit(Rational(), trials, **quick)
    assert usual.plan.free == fit(Rational(features="continuous"), trials, **quick).plan.free
    asked = fit(Rational(), trials, ["value_prior", "lapse"], rng=0)
    assert (asked.plan.free, asked.parameter_count) == (("lapse",), 1)
    assert asked.flags[0].startswith("value_prior has next to no effect")
    binary = simulate(TRUTH.replace(attention=None), with_feedback(1, 30, features=3), rng=0)
    binary[["x", "y", "z"]] //= 2
    free = fit(Rational(), binary, **quick).plan.free
    assert "value_prior" in free and "spread" not in free


def test_a_constant_feature_is_not_counted():
    trials = answered(2, 60, SHARP)
    plain, padded = (fit(Exemplar(), each, THREE, rng=0) for each in (trials, trials.assign(z=0.1)))
    assert padded.parameter_count == plain.parameter_count
    assert_allclose(padded.log_likelihood, plain.log_likelihood, atol=0.01)


@pytest.mark.parametrize(
    ("model", "name"), [(Ppca(), "mental_samples"), (Hdp(concentration=0), "concentration")]
)
def test_a_model_that_a_free_setting_makes_stochastic_is_averaged_over_runs(model, name):
    trials, quick = answered(1, 12), {"starts": 1, "max_evaluations": 1}
    result = fit(model, trials, [name, "lapse"], **quick)
    assert result.plan.runs == 20 and not result.likelihood.objective(result.space).smooth
    assert fit(model, trials, "lapse", **quick).plan.runs == 1


def test_closely_correlated_estimates_are_told_apart_by_enough_responses():
    truth, design = Exemplar(metric=2, specificity=0.05, response_scaling=10), embeddings(8, 10)
    trials = simulate(truth, design.assign(count=design["count"].replace(200, 50_000)), rng=0)
    result = fit(truth, trials, ["specificity", "response_scaling"], rng=0)
    covariance = np.linalg.inv(result.information)
    assert covariance[0, 1] ** 2 / covariance[0, 0] / covariance[1, 1] > 0.99**2
    assert_allclose(list(result.parameters.values()), [0.05, 10], rtol=0.1)
    assert result.flags == ()


@pytest.mark.parametrize("by", [None, "participant"])
def test_a_fit_with_nothing_taught_is_refused(by):
    trials = answered(2, 10)
    late = trials.assign(label=trials["label"].where(trials.index % 10 == 9))
    for table in trials.assign(label=None), late:
        with pytest.raises(ValueError, match="no labels"):
            compare([Exemplar(), Prototype()], table, by=by, folds=0)


def test_one_person_who_was_taught_nothing_is_not_fitted():
    trials = answered(2, 20)
    trials["label"] = trials["label"].where(trials["participant"] == 0)
    assert "no labels" in fit(TRUTH, trials, "lapse", by="participant").failures[1]


def test_a_model_that_does_not_learn_needs_no_labels_and_may_have_a_signed_setting():
    @dataclass(frozen=True, kw_only=True)
    class Criterion(Model):
        place: float = number(0.0, "Where the bound lies.", usual=(-5, 5))

        def remember(self, training, rng):
            return None

        def recall(self, memory, probes):
            return (probes - self.place) * [0, 1]

    rng = np.random.default_rng(0)
    x = rng.uniform(-6, 6, 2000)
    trials = pd.DataFrame({"participant": 1, "x": x, "label": None})
    trials["response"] = np.where(x + rng.logistic(size=len(x)) > -2, "B", "A")
    assert_allclose(fit(Criterion(), trials, "place", rng=0).model.place, -2, atol=0.2)


@pytest.mark.parametrize(("rows", "starts"), [(100, (3, 10)), (1500, (2, 2)), (4350, (1, 1))])
def test_a_likelihood_that_jumps_is_searched_more_often_where_trials_are_few(rows, starts):
    x = np.arange(rows) % 7
    trials = pd.DataFrame({"participant": 1, "x": x, "label": x % 2, "response": x % 3 % 2})
    plan = Plan.of(Design.of(trials), Sustain(), ["learning_rate"], rng=0)
    assert (plan.starts, plan.max_starts) == starts
    crowd = Design.of(pd.concat([trials.assign(participant=each) for each in range(5)]))
    plan = Plan.of(crowd, Sustain(), ["learning_rate"], by="participant", rng=0)
    assert (plan.starts, plan.max_starts) == starts


def test_a_fit_to_totals_does_not_fit_its_own_random_numbers(shared):
    """With 20 orders of study the search gains 30 nats that other orders do not bear out."""
    trials = datasets.nosofsky1989().trials.query("condition == 'angle'")
    result = fit(Alcove(), trials, rng=0)
    with_other_orders = fit(result.model, trials, [], runs=3000, rng=1).log_likelihood
    assert result.log_likelihood == pytest.approx(with_other_orders, abs=8)
    assert with_other_orders > -1125
