import itertools
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import catlib
from catlib import Exemplar, iterate
from catlib.canini.curves import boundaries, chain_curves
from catlib.core.training import UNTAUGHT
from catlib.stimuli.grids import grid

GRID = grid(8)
HALVES = np.where(GRID[:, 0] < 4, "left", "right")


def test_chains_follow_the_enumerated_markov_chain():
    """Three stimuli have eight labellings, whose transitions can be written out in full."""
    stimuli = np.array([0.0, 1.0, 3.0])
    states = np.array(list(itertools.product([0, 1], repeat=3)))
    transitions = np.zeros((8, 8))
    for row, labels in enumerate(states):
        for taught in map(list, itertools.combinations(range(3), 2)):
            similarity = np.exp(-np.abs(stimuli[:, None] - stimuli[taught]))
            ones = 0.9 * (similarity @ labels[taught]) / similarity.sum(axis=1) + 0.05
            attentive = np.where(states, ones, 1 - ones).prod(axis=1)
            transitions[row] += (0.8 * attentive + 0.2 / 8) / 3
    chains = iterate(
        Exemplar(lapse=0.1), stimuli, states[1], generations=3, chains=40_000, train_size=2,
        guessers=0.2, rng=0,
    )  # fmt: skip
    for generation in (1, 3):
        observed = np.bincount(chains.labels[:, generation] @ [4, 2, 1]) / len(chains)
        assert_allclose(observed, np.linalg.matrix_power(transitions, generation)[1], atol=0.007)
    assert chains.guessed.mean() == pytest.approx(0.2, abs=0.005)


def test_kinds_frequencies_and_stopping_follow_the_enumerated_markov_chain():
    stimuli, often = np.array([0.0, 1.0, 3.0]), np.array([4, 1, 2])
    states = np.array(list(itertools.product([0, 1], repeat=3)))
    transitions = np.zeros((8, 8))
    for row, labels in enumerate(states):
        for taught in map(list, itertools.combinations(range(3), 2)):
            for specificity, share in ((0.3, 0.25), (2, 0.75)):
                distances = np.abs(stimuli[:, None] - stimuli[taught])
                similarity = often[taught] * np.exp(-specificity * distances)
                ones = (similarity @ labels[taught]) / similarity.sum(axis=1)
                transitions[row] += share * np.where(states, ones, 1 - ones).prod(axis=1) / 3
    kinds = [Exemplar(specificity=0.3), Exemplar(specificity=2)]
    chains = iterate(
        kinds, stimuli, states[2], generations=3, chains=40_000, train_size=2, shares=[1, 3],
        repeats=2, frequencies=often, stop_within=0, rng=0,
    )  # fmt: skip
    going = np.eye(8)[2]
    for generation in (1, 2, 3):
        codes = chains.codes[chains.reached[:, generation], generation]
        observed = np.bincount(codes @ [4, 2, 1], minlength=8) / len(chains)
        assert_allclose(observed, going @ transitions, atol=0.007)
        going = going @ (transitions - np.diag(np.diag(transitions)))


def test_each_block_shows_each_taught_item_as_often_as_its_start_says(monkeypatch):
    lessons = []

    def remember(self, training, rng):
        lessons.extend(zip(training.items, training.labels, strict=True))
        return training

    monkeypatch.setattr(Exemplar, "remember", remember)
    often = np.random.default_rng(0).integers(1, 6, size=(2, 64))
    starts = np.array([GRID[:, 0] // 4, GRID[:, 1] // 4], dtype=int)
    options = {"generations": 1, "chains": 9, "train_size": 12, "repeats": 3}
    chains = iterate(Exemplar(), GRID, starts, frequencies=often, rng=0, **options)
    assert len(lessons) == 9
    for chain, (items, labels) in enumerate(lessons):
        wanted = often[chain % 2] * chains.seen[chain, 0]
        shown = labels != UNTAUGHT
        assert_array_equal(labels[shown], starts[chain % 2, items[shown]])
        blocks = items[shown].reshape(3, -1)
        assert_array_equal([np.bincount(block, minlength=64) for block in blocks], [wanted] * 3)
        assert len(np.unique(blocks, axis=0)) == 3


@pytest.mark.parametrize("within", [0, 3])
def test_a_chain_ends_with_the_first_learner_who_changes_little(within):
    model = Exemplar(specificity=2, response_scaling=9)
    chains = iterate(model, GRID, HALVES, generations=900, chains=40, stop_within=within, rng=0)
    assert 1 < chains.generations == chains.lengths.max() < 900
    for codes, length in zip(chains.codes, chains.lengths, strict=True):
        *earlier, last = (np.diff(codes[: length + 1], axis=0) != 0).sum(axis=1)
        assert last <= within < min(earlier, default=64)
    assert_array_equal(chains.seen.any(axis=-1), chains.reached[:, 1:])


def test_kinds_that_answer_in_turn_mix_with_those_that_do_not():
    # With similarity flat, the second kind soon repeats its first answer, whatever it was taught.
    stubborn = catlib.DynamicExemplar(specificity=0, own_answers=1e6, response_scaling=9)
    options = {"generations": 1, "chains": 400, "train_size": 63, "shares": (3, 1), "rng": 0}
    often = np.arange(64) % 3 + 1
    chains = iterate(
        [Exemplar(specificity=99), stubborn], GRID, HALVES, frequencies=often, **options
    )
    same = (chains.codes[:, 1] == chains.codes[:, 0]).sum(axis=1)
    one_label = chains.categories_in_use()[:, 1] == 1
    assert ((same >= 63) != one_label).all()
    assert one_label.mean() == pytest.approx(0.25, abs=0.06)


def test_a_learner_who_fails_is_replaced_by_one_of_any_kind():
    kinds = [Exemplar(specificity=2000), Exemplar(lapse=1)]
    chains = iterate(kinds, GRID, HALVES, generations=2, chains=20, criterion=1, rng=0)
    assert (chains.codes[:, 1:] == chains.codes[:, :-1])[chains.seen].all()


def test_a_rote_learner_repeats_exactly_the_items_marked_as_seen():
    start = np.random.default_rng(0).choice(["x", "y", "z"], size=(2, 64))
    chains = iterate(Exemplar(specificity=2000), GRID, start, chains=5, train_size=20, rng=0)
    assert_array_equal(chains.labels[:, 0], start[[0, 1, 0, 1, 0]])
    assert (chains.seen.sum(axis=-1) == 20).all()
    kept = chains.labels[:, 1:] == chains.labels[:, :-1]
    assert kept[chains.seen].all()
    assert not kept[:, 0].all()


def test_a_category_that_dies_out_stays_out():
    chains = iterate(Exemplar(), GRID, np.arange(64) % 5, chains=300, train_size=4, rng=0)
    assert (np.diff(chains.categories_in_use()) <= 0).all()
    assert chains.categories_in_use()[:, 1].max() == 4


@pytest.mark.parametrize("train_size", [32, 20])
def test_strata_are_sampled_evenly(train_size):
    blocks = (GRID // 2) @ [4, 1]
    seen = iterate(
        Exemplar(), GRID, HALVES, chains=300, train_size=train_size, strata=blocks, rng=0
    ).seen
    counts = seen.astype(int) @ (blocks[:, None] == np.arange(16))
    assert set(counts.ravel()) == {train_size // 16, -(-train_size // 16)}
    assert_allclose(seen.mean(axis=(0, 1)), train_size / 64, atol=0.04)


def test_the_criterion_keeps_only_training_sets_that_can_be_learned():
    # Item 19 lies among the other category, so nobody who is taught it gets everything right.
    model, stimuli = catlib.Prototype(specificity=100), [0] * 20 + [5] * 20
    start = [0] * 19 + [1] * 21
    options = {"generations": 1, "chains": 300, "train_size": 20, "rng": 0}
    assert iterate(model, stimuli, start, **options).seen[:, 0, 19].mean() > 0.4
    assert not iterate(model, stimuli, start, criterion=1, **options).seen[:, 0, 19].any()
    with pytest.raises(ValueError, match="failed the criterion of 32 right in 32"):
        iterate(Exemplar(lapse=1), GRID, HALVES, criterion=1, rng=0)


def test_gradual_results_are_prefixes_of_the_whole():
    whole = iterate(Exemplar(), GRID, HALVES, chains=50, rng=1)
    parts = list(iterate.gradually(Exemplar(), GRID, HALVES, chains=50, rng=1))
    assert len(parts[0]) < len(parts[-1]) == 50
    for part in parts:
        assert_array_equal(part.codes, whole.codes[: len(part)])
    assert pickle.loads(pickle.dumps(iterate)) is iterate


def test_curves_are_means_over_chains():
    codes = np.array([[[0, 0, 1, 1], [0, 1, 0, 1]], [[0, 0, 1, 1], [1, 1, 1, 1]]])
    curves = chain_curves(catlib.Chains(GRID[:4], (0, 1), codes))
    assert curves.set_index(["measure", "generation"])["mean"].to_dict() == {
        ("change", 1): 1.5,
        ("distance", 0): 0,
        ("distance", 1): 1.5,
        ("categories", 0): 2,
        ("categories", 1): 1.5,
        ("boundaries", 0): 1,
        ("boundaries", 1): 1.5,
    }


def test_boundaries_are_counted_on_the_map_whatever_the_order_of_the_stimuli():
    rng = np.random.default_rng(0)
    maps, order = rng.integers(3, size=(5, 2, 8, 8)), rng.permutation(64)
    expected = sum((np.diff(maps, axis=axis) != 0).sum(axis=(2, 3)) for axis in (2, 3)) * 1.0
    codes = maps.reshape(5, 2, 64)[..., order]
    codes[0, 1], expected[0, 1] = -1, np.nan
    assert_array_equal(boundaries(catlib.Chains(GRID[order], (0, 1, 2), codes)), expected)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"train_size": 65}, "train_size"),
        ({"chains": 0}, "chains"),
        ({"chains": 10**9}, "at most 1,000,000,000"),
        ({"generations": -1}, "generations"),
        ({"guessers": 2}, "guessers"),
        ({"strata": np.arange(64) % 3}, "equal size"),
        ({"categories": ["left"]}, "'right'"),
        ({"start": HALVES[:60]}, "each of the 64 stimuli"),
        ({"start": [*HALVES[:63], None]}, "stimulus 63"),
        ({"model": Exemplar}, "model must be"),
        ({"model": []}, "model must be"),
        ({"shares": [1, 1]}, "shares needs a number for each"),
        ({"shares": [-1]}, "shares"),
        ({"repeats": 0}, "repeats"),
        ({"repeats": 10**4}, "at most 100,000 trials"),
        ({"frequencies": [1, 2]}, "frequencies needs shape"),
        ({"frequencies": np.full(64, 0.5)}, "frequencies must be a whole number"),
        ({"frequencies": ["often"] * 64}, "frequencies must be a whole number"),
        ({"frequencies": [None, 1] * 32}, "frequencies must be a whole number"),
        ({"stop_within": -1}, "stop_within"),
    ],
)
def test_bad_arguments_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        iterate(**{"model": Exemplar(), "stimuli": GRID, "start": HALVES} | options)


def test_shares_with_names_go_by_name():
    kinds, start = [catlib.Prototype(specificity=50), catlib.Exemplar(lapse=1)], list("AAAABBBB")
    shares = {"Exemplar": 0, "Prototype": 1}
    chains = catlib.iterate(kinds, np.arange(8.0), start, train_size=8, shares=shares, rng=0)
    assert not chains.change().any()
    with pytest.raises(ValueError, match="shares has weights for"):
        catlib.iterate(kinds, np.arange(8.0), start, shares={"one": 1, "other": 1})
