import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import catlib
from catlib import DecisionBound, fit, simulate, strategies
from catlib.fitting.strategy_maps import StrategyMap

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

TRUTHS = {
    "guessing": DecisionBound(bound=[0, 0, 0]),
    "biased guessing": DecisionBound(bound=[0, 0, 1]),
    "only x": DecisionBound(form="one", bound=[-2, 0, 1]),
    "only y": DecisionBound(form="one", bound=[0, 2, 0]),
    "conjunctive": DecisionBound(form="conjunctive", bound=[[4, 0, 2], [0, 4, -2], [2, 0]]),
    "linear": DecisionBound(bound=[2, -2, 0]),
    "quadratic": DecisionBound(form="quadratic", bound=[1, 0, 1, 0, 0, -1.5]),
}


def block(model, seed, count=150, categories="AB"):
    trials = pd.DataFrame(np.random.default_rng(seed).normal(size=(count, 2)), columns=["x", "y"])
    trials = trials.assign(participant=1, label=None, response=np.resize([*categories], count))
    return simulate(model, trials, rng=seed)


@pytest.fixture(scope="module")
def trials():
    """One person who takes up each strategy in turn."""
    blocks = [
        block(model, at).assign(kept_truth=name) for at, (name, model) in enumerate(TRUTHS.items())
    ]
    return pd.concat(blocks, ignore_index=True)


@pytest.fixture(scope="module")
def result(trials):
    return strategies(trials, "truth")


def test_each_blocks_true_strategy_is_found(result):
    assert list(result.table["block"]) == list(result.table["strategy"]) == list(TRUTHS)
    assert (result.counts.to_numpy() == np.eye(len(TRUTHS))).all()
    assert (result.table["lead"] > 0).all() and result.table["accuracy"].isna().all()


def test_its_numbers_are_those_of_fit_and_compare(trials, result):
    own = trials.query("kept_truth == 'conjunctive'")
    models = {form: DecisionBound(form=form) for form in ("conjunctive", "linear", "quadratic")}
    bic = catlib.compare(models, own, folds=0)["bic"].rename(
        {"chance": "guessing", "majority": "biased guessing"}
    )
    for name, other in ("xy", "yx"):
        bic[f"only {name}"] = fit(DecisionBound(), own.drop(columns=other)).bic
    assert_allclose(result.bic.loc[4, bic.index], bic, atol=1e-4)
    for row, (_, own) in enumerate(trials.groupby("kept_truth", sort=False)):
        scored = fit(result.models[row], own, []).log_likelihood
        assert scored == pytest.approx(result.table["log_likelihood"][row], abs=1e-5)


def test_the_words_and_the_lines_are_the_fitted_bound(result):
    slope, _, intercept = result.models[2].bound[0]
    assert result.table["rule"][2] == f"A if x < {-intercept / slope:.4g} (noise {-1 / slope:.2g})"
    assert (
        result.table["rule"][4].startswith("A if x > -0.")
        and " and y < 0." in result.table["rule"][4]
    )
    assert " x − 0." in result.table["rule"][5]
    assert StrategyMap.of(result, 1).bounds() == []
    for row in 2, 5, 6:
        points = np.vstack(StrategyMap.of(result, row).bounds())
        learner = result.models[row].learn([[0, 0], [1, 1]], "AB")
        assert_allclose(learner.predict_proba(points), 0.5, atol=0.005)


def test_one_criterion_among_four_categories_is_not_taken_for_two():
    truth = DecisionBound(form="conjunctive", bound=[[0, 3, 0], [0, 0, 0], [1, 3, 2, 4]])
    found = strategies(block(truth, 0, categories="ABCD")).table.iloc[0]
    assert (found["strategy"], found["parameters"]) == ("only y", 3)
    assert found["rule"].startswith("A or C if y > ")


def test_blocks_of_any_length_are_fitted_as_if_alone(trials):
    people = trials[300:600].assign(participant=np.repeat([1, 2, 3], [170, 127, 3]), label="A")
    forms = ["one", "linear"]
    together = strategies(people, block_size=100, forms=forms)
    assert list(together.table["responses"]) == [100, 70, 100, 27, 3]
    assert together.table["accuracy"][0] == (people["response"][:100] == "A").mean()
    assert_allclose(together.bic.iloc[[1]], strategies(people[100:170], forms=forms).bic)
    assert np.isnan(together.bic["linear"][4])
    halves = strategies(people, 2, forms=[], exclude=3).table
    assert list(halves["responses"]) == [85, 85, 64, 63]
    job = strategies.job(people, block_size=100, forms=forms)
    job.step()
    assert job.result().stopped == "Only 3 of the 5 blocks have been fitted."


def test_a_picture_shows_the_features_that_matter_or_the_order_of_responses(trials):
    own = trials.query("kept_truth == 'linear'")
    noise = np.random.default_rng(0).normal(0, 100, len(own))
    wide = strategies(own.assign(z=own["x"], x=noise), forms="linear")
    assert StrategyMap.of(wide, 0).surface.features == ("y", "z")
    (axes,) = strategies(own.drop(columns="y")).plot(counts=False).axes
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("x", "response number")
    assert sum(len(marks.get_offsets()) for marks in axes.collections) == len(own)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"blocks": 0}, "blocks must be"),
        ({"blocks": "trut"}, "Did you mean 'truth'"),
        ({"forms": ["liner"]}, "Did you mean 'linear'"),
    ],
)
def test_bad_options_are_named(trials, options, words):
    with pytest.raises(ValueError, match=words):
        strategies(trials, **options)


def test_pooled_counts_make_one_block(trials):
    counted = trials[:20].assign(count=5)
    assert strategies(counted, forms=[]).table["responses"].item() == 100
    with pytest.raises(ValueError, match="only one block"):
        strategies(counted, 2)


def pressing(keys, labels, people=20, count=100):
    rng, size = np.random.default_rng(0), people * count
    trials = pd.DataFrame(rng.random((size, 2)), columns=["x", "y"])
    trials["participant"] = np.arange(size) // count
    return trials.assign(label=rng.choice(labels, size), response=rng.choice(list(keys), size))


@pytest.mark.parametrize("keys", ["AC", "B", "ABD"])
def test_guessing_among_some_of_the_keys_is_no_rule(keys):
    assert strategies(pressing(keys, list("ABCDE"))).counts["biased guessing"].item() >= 16


@pytest.mark.parametrize("labels", [[None], ["f", "j"]])
def test_a_stray_key_is_refused_by_name(labels):
    trials = pressing("fj", labels)
    trials.loc[5, "response"] = "k"
    with pytest.raises(ValueError, match=r"rare and never a label: \['k'\]"):
        strategies(trials)
    with pytest.raises(ValueError, match="rare and never a label"):
        strategies(trials.assign(kept_late=trials.index > 9), score={"late": True})
    trials.loc[:30, "response"] = "k"
    assert len(strategies(trials).table) == 20


def test_one_response_shows_no_bias_and_blocks_stay_in_order():
    trials = pressing("AB", [None], count=21)
    assert strategies(trials, block_size=20).counts["guessing"][2] == 20
    trials["kept_block"] = trials.index % 21 // 7
    assert strategies(trials[7:], "block").counts.index.tolist() == [0, 1, 2]


def test_the_rule_in_words_is_the_bound_however_far_the_stimuli_are_from_0():
    rng = np.random.default_rng(2)
    x, y = rng.normal([1000, 4000], 2, (300, 2)).T
    first = (x - 1000) - 1.3 * (y - 4000) + rng.normal(0, 0.5, 300) > 0
    trials = pd.DataFrame({"participant": 1, "x": x, "y": y, "label": None})
    rule = strategies(trials.assign(response=np.where(first, "A", "B"))).table["rule"][0]
    across, up, level = map(float, re.match(r"A if (\S+) x − (\S+) y > (\S+)", rule).groups())
    assert np.mean((across * x - up * y > level) == first) > 0.9


def test_a_bound_that_divides_a_fold_perfectly_is_not_ruined_by_one_held_out_slip():
    trials = pressing("A", ["A", "B"], people=6)
    lead = trials["x"] - trials["y"] + np.random.default_rng(1).normal(0, 0.04, len(trials))
    trials["response"] = np.where(lead > 0, "A", "B")
    table = catlib.compare([DecisionBound()], trials, by="participant", rng=0)
    assert table["held_out_nats"]["DecisionBound"] < 0.3


def test_kinds_with_different_forms_have_a_bound_each():
    trials, kinds = pressing("AB", ["A", "B"], people=2), [{"form": "linear"}, {"form": "one"}]
    line, criterion = fit(DecisionBound(), trials, "bound", kinds=kinds, starts=1).mixture.kinds
    assert [np.count_nonzero(each.bound[0][:2]) for each in (line, criterion)] == [2, 1]


def test_a_sheer_bound_that_leaves_errors_to_the_lapse_does_not_claim_every_response():
    trials = pressing("AB", ["A", "B"], people=4, count=60)
    flags = " ".join(
        fit(DecisionBound(), trials, ["bound", "lapse"], by="participant", rng=0).flags
    )
    assert "bound has next to no effect" in flags and "every response" not in flags
