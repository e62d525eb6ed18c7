import json

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import catlib
from catlib.stimuli import classic
from catlib.stimuli.plane import ARRANGEMENTS, SIDE


def test_the_six_types_have_their_known_numbers_of_like_neighbours():
    neighbours = np.abs(classic.CUBE[:, None] - classic.CUBE).sum(axis=-1) == 1
    alike = classic.SIX_TYPES[:, :, None] == classic.SIX_TYPES[:, None]
    assert_array_equal((alike & neighbours).sum(axis=(1, 2)) // 2, [8, 4, 6, 6, 4, 0])


def test_the_five_four_structure_is_the_oracles(shared):
    given = json.loads((shared / "oracles" / "gcm_01_five_four.json").read_text())["inputs"]
    assert_array_equal(classic.FIVE_FOUR_ITEMS[:9], given["train"])
    assert_array_equal(classic.FIVE_FOUR_LABELS[:9], given["train_labels"])
    assert sorted(classic.FIVE_FOUR_ITEMS.tolist()) == given["test"]


def test_the_attention_design_is_the_published_one(shared):
    data = catlib.datasets.nosofsky1989()
    for name, labels in zip(classic.ATTENTION_CONDITIONS, classic.ATTENTION_LABELS, strict=True):
        published = data.table[data.table["condition"] == name]["label"]
        assert_array_equal(labels, published.fillna(-1))
    assert np.ptp(data.stimuli - classic.ATTENTION_GRID, axis=0).max() < 0.35


def test_each_order_holds_every_item_and_first_pairs_two_features():
    for items, (one, other) in zip(classic.ORDERS, [(0, 1), (2, 3)], strict=True):
        assert_array_equal(np.unique(items, axis=0), classic.binary_items(4))
        assert_array_equal(items[:8, one], items[:8, other])


@pytest.mark.parametrize("name", ARRANGEMENTS)
def test_an_arrangement_stays_on_the_plane_and_follows_its_seed(name):
    samples = np.array([ARRANGEMENTS[name].sample(seed)[0] for seed in range(50)])
    assert samples.min() > 0 and samples.max() < SIDE
    assert_array_equal(ARRANGEMENTS[name].sample(0)[0], samples[0])
    assert (samples[0] != samples[1]).any()
