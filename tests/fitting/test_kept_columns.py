import numpy as np
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

from catlib import Exemplar, Prototype, compare, fit, read_trials, simulate
from catlib.fitting.candidates import Candidate
from catlib.fitting.comparison import compare_in_full
from catlib.fitting.recovery import recover_parameters
from catlib.fitting.storage import from_json, to_json
from tests.fitting.designs import TRUTH, answered, naive_log_likelihoods

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.fixture(scope="module")
def trials():
    table = answered(3, 30)
    block = table.groupby("participant").cumcount() // 10 + 1
    return table.assign(kept_block=block, kept_phase=np.where(block < 3, "train", "test"))


def scoring(trials, rows):
    return trials.assign(response=trials["response"].where(rows))


@pytest.mark.parametrize(
    ("score", "blocks"),
    [
        ({"phase": "test"}, [3]),
        ({"kept_block": [1, "3"]}, [1, 3]),
        ({"block": [2, 3], "phase": "train"}, [2]),
    ],
)
def test_every_row_teaches_and_only_the_chosen_are_scored(trials, score, blocks):
    result = fit(TRUTH, trials, [], score=score)
    expected = naive_log_likelihoods(TRUTH, scoring(trials, trials["kept_block"].isin(blocks)))
    assert_allclose(result.participants["log_likelihood"], expected)
    assert_allclose(result.score(trials), expected.sum())
    assert compare([result], trials, folds=2)["responses"].eq(30 * len(blocks)).all()


def test_each_block_is_fitted_after_the_lessons_of_the_earlier_ones(trials):
    result = fit(TRUTH, trials, "specificity", by=["participant", "block"], rng=0)
    assert len(result.fits) == len(result.participants) == 9
    own = scoring(trials, trials["kept_block"] == 2).query("participant == 1")
    assert_allclose(result[1, 2].log_likelihood, naive_log_likelihoods(result[1, 2].model, own))
    assert result.predictions.index.equals(trials.index)
    assert result.table()["block"].tolist() == result.participants["block"].tolist()


def test_blocks_can_share_a_setting_be_compared_and_be_recovered(trials):
    free, options = ["specificity", "lapse"], {"by": "phase", "starts": 1, "rng": 0}
    shared = fit(TRUTH, trials, free, shared="lapse", **options)
    assert (shared.parameter_count, shared.responses) == (3, 90)
    table = compare({"fixed": Candidate(TRUTH, [])}, trials, folds=3, **options)
    measures = table.loc["fixed", ["log_likelihood", "held_out_log_likelihood"]]
    assert_allclose(measures.tolist(), naive_log_likelihoods(TRUTH, trials).sum())
    counts = trials.groupby("kept_phase")["response"].value_counts()
    shares = counts / counts.groupby("kept_phase").transform("sum")
    assert_allclose(table.at["majority", "log_likelihood"], counts @ np.log(shares))
    recovered = recover_parameters(TRUTH, trials, "lapse", repeats=1, exclude=0, **options)
    assert recovered["phase"].tolist() == ["train", "test"]


def test_excluding_people_is_dropping_their_rows(trials):
    spoiled = trials.assign(response=trials["response"].mask(trials.index == 35, "space"))
    options = {"free": "specificity", "groups": "block", "rng": 0}
    dropped = compare([TRUTH], trials.query("participant != 1"), **options)
    assert_frame_equal(compare([TRUTH], spoiled, exclude=[1], **options), dropped)


@pytest.mark.parametrize("groups", ["stimulus", "item", "rows"])
def test_held_out_stimuli_are_scored_by_a_fit_to_the_others(trials, groups):
    trials = trials.assign(x=trials["x"] // 2, y=trials["y"] // 2)
    items = 2 * trials["x"] + trials["y"]
    given = items.to_numpy() if groups == "rows" else groups
    table = compare(
        [TRUTH], trials.assign(kept_item=items), free="specificity", groups=given, rng=0
    )
    expected = sum(
        fit(TRUTH, scoring(trials, items != item), "specificity", rng=0).score(
            scoring(trials, items == item)
        )
        for item in range(4)
    )
    assert_allclose(table.at["Exemplar", "held_out_log_likelihood"], expected, atol=0.02)


def test_a_saved_fit_keeps_its_rows_and_minds_only_the_columns_that_it_used(trials):
    options = {"by": "block", "score": {"phase": "train"}, "exclude": [2], "groups": "stimulus"}
    result = compare_in_full([TRUTH], trials, free="lapse", folds=2, **options)
    saved = from_json(to_json(result))
    for again in saved.restore(trials), saved.rerun(trials):
        assert_frame_equal(again.table, result.table)
    assert saved.matches(trials.assign(kept_time=1.5))
    assert not saved.matches(trials.assign(kept_block=trials["kept_block"][::-1].to_numpy()))
    assert not saved.matches(trials.drop(columns="kept_phase"))
    plain = from_json(to_json(fit(TRUTH, trials, [])))
    assert plain.matches(trials.drop(columns=["kept_block", "kept_phase"]))


def test_simulating_keeps_them(trials):
    assert simulate(TRUTH, trials, rng=0)["kept_phase"].equals(trials["kept_phase"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"score": {"phase": ["test", "tset"]}}, "'tset', but no row"),
        ({"score": {"phaze": "test"}}, "Did you mean 'phase'"),
        ({"score": "test"}, "score must be like"),
        ({"exclude": [1, 7]}, "exclude names 7"),
        ({"exclude": [0, 1, 2]}, "every participant"),
        ({"by": "gap"}, "'kept_gap' is empty in row 0"),
    ],
)
def test_bad_options_are_named(trials, options, message):
    with pytest.raises(ValueError, match=message):
        fit(Exemplar(), trials.assign(kept_gap=None), **options)


def test_compared_models_must_score_the_same_rows(trials):
    with pytest.raises(ValueError, match="same score and exclude"):
        compare([Exemplar(), Candidate(Prototype(), score={"phase": "test"})], trials)


@pytest.mark.parametrize("spelling", [str.upper, str.title])
def test_a_file_keeps_its_kept_columns_whatever_the_case_of_its_header(trials, spelling):
    simulated = simulate(TRUTH, trials, rng=0)
    clean, recased = (
        read_trials(table.to_csv(index=False).encode(), ["x", "y"])
        for table in (simulated, simulated.rename(columns=spelling))
    )
    assert "kept_simulated" in recased
    assert_frame_equal(recased, clean)
