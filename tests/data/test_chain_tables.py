import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from catlib import Chains
from catlib.data.chains import chain_table, chains_and_notes, read_chains
from catlib.data.writing import csv_text


def random_chains(seed=0, count=2, generations=3):
    rng = np.random.default_rng(seed)
    return Chains(
        rng.normal(size=(12, 2)),
        ("<b>", "=1+1"),
        rng.permuted(np.tile([0, 1], (count, generations + 1, 6)), axis=-1),
        rng.random((count, generations, 12)) < 0.5,
        rng.random((count, generations)) < 0.5,
    )


@given(st.integers(0, 100), st.integers(1, 12), st.integers(1, 3))
def test_chains_survive_a_file_whatever_the_order_of_its_rows(seed, count, generations):
    chains = random_chains(seed, count, generations)
    back = read_chains(csv_text(chain_table(chains).sample(frac=1, random_state=seed)).encode())
    for name in ("stimuli", "labels", "seen", "guessed"):
        np.testing.assert_array_equal(getattr(back, name), getattr(chains, name))


def test_stimuli_may_be_given_by_number_alone_or_by_coordinates_alone():
    chains = random_chains()
    table = chain_table(chains, ["x", "y"])
    numbered = table.drop(columns=["x", "y"]).assign(stimulus=table["stimulus"] + 1)
    np.testing.assert_array_equal(read_chains(numbered, stimuli=chains.stimuli).codes, chains.codes)
    order = np.argsort(chains.stimuli[:, 0])
    placed = read_chains(table.drop(columns="stimulus"))
    np.testing.assert_array_equal(placed.codes, chains.codes[..., order])


def test_unequal_chains_are_cut_with_a_note():
    chains, notes = chains_and_notes(chain_table(random_chains())[:-12])
    assert chains.generations == 2
    assert "left out 12 rows" in notes[0]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda table: table.drop(index=13), "Chain 0, generation 1 .* 11 of the 12"),
        (lambda table: table.iloc[[*range(96), 5]], "second label .* row 5"),
        (lambda table: table.assign(seen=2), "1 or 0 .* column 'seen'"),
        (lambda table: table.assign(generation=0.5), "whole number"),
        (lambda table: table.assign(version=2), "version"),
    ],
)
def test_a_damaged_table_is_refused(damage, message):
    with pytest.raises(ValueError, match=message):
        read_chains(damage(chain_table(random_chains())))


def test_na_can_be_a_category():
    chains = Chains(np.eye(3), ("AS", "EU", "NA"), np.array([[[0, 1, 2], [2, 1, 0]]]))
    content = csv_text(chain_table(chains)).encode()
    with pytest.raises(ValueError, match=r"no label in 2 rows.*missing=\[\]"):
        read_chains(content)
    assert (read_chains(content, missing=[]).labels == chains.labels).all()
