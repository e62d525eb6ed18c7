import numpy as np
import pytest
from numpy.testing import assert_allclose

from catlib import Exemplar, Prototype, VaryingAbstraction, compare, fit
from catlib.fitting.candidates import Candidate
from catlib.fitting.comparison import compare_in_full
from catlib.fitting.recovery import _matched, recover_models
from catlib.fitting.simulation import simulate
from tests.fitting.designs import THREE, TRUTH, answered, with_an_impossible_response

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.fixture(scope="module")
def trials():
    return answered(4, 100)


def test_the_table_has_each_models_fit_and_the_baselines(trials):
    table = compare([Exemplar(), Prototype()], trials, free=THREE, folds=0, rng=0)
    assert list(table.index) == ["Exemplar", "Prototype", "chance", "majority"]
    alone = fit(Prototype(), trials, THREE, rng=0)
    measures = ["log_likelihood", "aic", "bic"]
    assert table.loc["Prototype", measures].tolist() == [getattr(alone, each) for each in measures]
    right = alone.predictions.idxmax(axis=1) == trials["response"]
    assert_allclose(table.at["Prototype", "accuracy"], right.mean(), atol=0.01)
    shares = trials["response"].value_counts(normalize=True)
    assert_allclose(
        table.loc[["chance", "majority"], "nats"], [np.log(2), -shares @ np.log(shares)]
    )
    assert_allclose(table.loc[["chance", "majority"], "accuracy"], [0.5, shares.max()])
    assert table["held_out_nats"].isna().all()
    assert table["best_for"].sum() == 4


@pytest.mark.parametrize("given", ["none", "dict", "rows"])
def test_held_out_people_are_scored_by_a_fit_to_the_others(trials, given):
    units = trials["participant"] // (1 if given == "none" else 2)
    groups = {"none": None, "dict": {0: "a", 1: "a", 2: "b", 3: "b"}, "rows": units}[given]
    table = compare([TRUTH], trials, free="specificity", groups=groups, rng=0)
    expected = sum(
        fit(TRUTH, trials[units != unit], "specificity").score(trials[units == unit])
        for unit in units.unique()
    )
    assert_allclose(table.at["Exemplar", "held_out_log_likelihood"], expected, atol=0.02)
    assert table.attrs["cross_validation"].startswith(f"{units.nunique()} folds of whole")


def test_a_fit_for_each_person_holds_out_each_response_once(trials):
    counted = trials.assign(count=np.arange(len(trials)) % 7)
    models = {"fixed": Candidate(TRUTH, []), "fitted": Candidate(TRUTH, "specificity")}
    table = compare(models, counted, by="participant", folds=3, rng=0)
    gap = table["log_likelihood"] - table["held_out_log_likelihood"]
    assert_allclose(gap["fixed"], 0, atol=1e-9)
    assert gap["fitted"] > 0 and gap["majority"] > 0
    assert table["parameters"].tolist() == [0, 4, 0, 4]


def test_each_persons_best_model_is_the_one_that_made_their_answers():
    trials = answered(3, 300)
    trials["label"] = np.where((trials["x"] < 2) ^ (trials["y"] < 2), "A", "B")
    makers = [Exemplar(specificity=3, lapse=0.05), Exemplar(lapse=1), Exemplar(lapse=1)]

    for person, maker in enumerate(makers):
        own = trials["participant"] == person
        trials.loc[own, "response"] = simulate(maker, trials[own], rng=person)["response"]
    trials.loc[trials["participant"] == 2, "response"] = "A"
    models = [Exemplar(), Prototype()]
    result = compare_in_full(models, trials, free=THREE, by="participant", folds=0, rng=0)
    assert result.participants["best"].tolist() == ["Exemplar", "chance", "majority"]


def test_after_a_failure_the_rest_are_compared_on_the_same_people(trials, monkeypatch):
    recall = Exemplar.recall_trials

    def broken(self, trials, scored, rng):
        if self.metric == 3 or (self.metric == 2 and scored.size < 100):
            raise RuntimeError("no good")
        return recall(self, trials, scored, rng)

    monkeypatch.setattr(Exemplar, "recall_trials", broken)
    models = {"sound": TRUTH, "partly": TRUTH.replace(metric=2), "wholly": Exemplar(metric=3)}
    table = compare(models, trials.drop(0), free="specificity", by="participant", folds=2)
    assert "no good" in table.at["wholly", "flags"]
    assert table.loc[["sound", "partly", "chance"], "responses"].tolist() == [300] * 3
    assert table.at["sound", "parameters"] == 3
    assert np.isfinite(table.at["partly", "held_out_nats"])


def test_models_of_one_class_are_told_apart(trials):
    table = compare([Exemplar(), Exemplar(metric=2)], trials, free="lapse", folds=0)
    assert list(table.index[:2]) == ["Exemplar()", "Exemplar(metric=2.0)"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"free": "coupling"}, "'coupling', which none"),
        ({"folds": 1}, "folds must be"),
        ({"groups": {0: "a"}}, "participant 1"),
        ({"groups": "block"}, "groups cannot be 'block'"),
        ({"groups": dict.fromkeys(range(4), "a")}, "cannot be held out"),
        ({"stats": 2}, "Did you mean 'starts'"),
    ],
)
def test_bad_options_are_named(trials, options, message):
    with pytest.raises(ValueError, match=message):
        compare([Exemplar()], trials, **options)


@pytest.mark.parametrize("free", [THREE, "specificity"])
@pytest.mark.parametrize("by", [None, "participant"])
def test_a_held_out_response_that_no_fitted_one_foretold_has_a_finite_score(by, free):
    trials = answered(3, 40, TRUTH.replace(specificity=9, lapse=0))
    spoiled = with_an_impossible_response(trials)
    table = compare([Exemplar()], spoiled, free=free, by=by, folds=3, starts=1, rng=0)
    assert table.at["Exemplar", "held_out_nats"] < table.at["chance", "held_out_nats"]
    assert np.isfinite(fit(Exemplar(), trials, free, starts=1).score(spoiled))


def test_a_tie_is_nobodys_win(trials):
    twins = {"first": TRUTH, "second": VaryingAbstraction(clusters="all", **TRUTH.changed())}
    result = compare_in_full(twins, trials.head(130), free="specificity", folds=0, rng=0)
    assert result.table["best_for"].sum() == 0
    assert set(result.participants["best"]) == {"tie"}
    same = {"first": TRUTH, "second": TRUTH}
    assert not recover_models(same, trials, free="lapse", repeats=1, rng=0).any(axis=None)


def test_a_column_of_the_unfiltered_table_gives_groups_by_row(trials):
    some, items = trials[trials["participant"] != trials["participant"].iloc[0]], trials.index % 7
    column = trials.assign(item=items)["item"]
    plans = [
        compare_in_full([Prototype()], some, free=[], groups=each, folds=2).plan
        for each in (column, column[some.index])
    ]
    assert plans[0].units == plans[1].units and len(plans[0].units) == len(some)


def test_options_apply_to_earlier_fits_and_a_candidates_rows_to_no_other_model(trials):
    people, earlier = trials["participant"].unique(), fit(Prototype(), trials, "specificity", rng=0)
    options = {"by": "participant", "free": "lapse", "exclude": people[:1], "folds": 0}
    row = compare([earlier], trials, **options).iloc[0]
    assert (row["free"], row["parameters"]) == ("lapse", len(people) - 1)
    models = [Exemplar(), Candidate(Prototype(), exclude=people[:1])]
    apart = [fit(Prototype(), trials, [], exclude=each) for each in people[:2]]
    for order in models, models[::-1], apart:
        with pytest.raises(ValueError, match="the same score and exclude"):
            compare(order, trials, free=[], folds=0)


def test_model_recovery_refuses_people_whom_a_fit_has_no_estimates_for(trials):
    pilot = trials[trials["participant"] == trials["participant"].iloc[0]]
    with pytest.raises(ValueError, match="no estimates for participant"):
        recover_models([fit(Prototype(), pilot, "lapse", by="participant")], trials)


def test_recovered_kinds_are_paired_with_the_nearest_true_ones(trials):
    kinds = [{"lapse": 0.1}, {"lapse": 0.6}]
    plan = fit(Prototype(), trials, ["lapse", "shares"], kinds=kinds, starts=1).plan
    names = ["kind 1 lapse", "kind 2 lapse", "shares[kind 1]", "shares[kind 2]"]
    true, fitted = (
        dict(zip(names, each, strict=True)) for each in ([0.8, 0.1, 0.3, 0.7], [0, 0.9, 0.6, 0.4])
    )
    assert list(_matched(plan, true, fitted).values()) == [0.9, 0, 0.4, 0.6]
    assert _matched(plan.replace(free=("shares",)), true, fitted) == fitted
