import dataclasses

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from catlib import Chains
from catlib.canini.curves import chain_curves
from catlib.core.chains import pool_chains
from catlib.data.chains import chain_table, read_chains
from catlib.data.writing import csv_text


def random_chains(seed=0, count=2, generations=3):
    rng = np.random.default_rng(seed)
    return Chains(
        rng.normal(size=(12, 2)),
        ("<b>", "=1+1"),
        rng.permuted(np.tile([0, 1], (count, generations + 1, 6)), axis=-1),
        rng.random((count, generations, 12)) < 0.5,
        rng.random((count, generations)) < 0.5,
        np.arange(12) % 3,
        {"learner": "people", "condition": "fast", "simulated": False},
    )


def proposed(source, **options):
    """The chains that the call in a refusal gives."""
    with pytest.raises(ValueError, match=r"read_chains\(") as refusal:
        read_chains(source, **options)
    names = {"read_chains": read_chains, "source": source, **options}
    return eval(str(refusal.value).splitlines()[-1], names)


@given(st.integers(0, 100), st.lists(st.integers(0, 4), min_size=1, max_size=12))
def test_chains_of_any_lengths_survive_a_file_whatever_the_order_of_its_rows(seed, lengths):
    chains = pool_chains([random_chains(seed + at, 1, each) for at, each in enumerate(lengths)])
    back = read_chains(csv_text(chain_table(chains).sample(frac=1, random_state=seed)).encode())
    assert (back.lengths.tolist(), back.about) == (lengths, chains.about)
    for name in ("stimuli", "labels", "seen", "guessed", "strata"):
        np.testing.assert_array_equal(getattr(back, name), getattr(chains, name))


def test_stimuli_may_be_given_by_number_alone_or_by_coordinates_alone():
    chains = random_chains()
    table = chain_table(chains, ["x", "y"])
    numbered = table.drop(columns=["x", "y"]).assign(stimulus=table["stimulus"] + 1)
    np.testing.assert_array_equal(read_chains(numbered, stimuli=chains.stimuli).codes, chains.codes)
    order = np.argsort(chains.stimuli[:, 0])
    placed = read_chains(table.drop(columns="stimulus"))
    np.testing.assert_array_equal(placed.codes, chains.codes[..., order])


EXTRAS = {
    "time": lambda table, rng: rng.gamma(9, 90, len(table)).round(),
    "person": lambda table, rng: 10 * table["chain"] + table["generation"],
    "score": lambda table, rng: rng.integers(2, size=len(table)),
    "counter": lambda table, rng: table.groupby(["chain", "generation"]).cumcount() + 1,
}


@given(
    st.integers(0, 99), st.sets(st.sampled_from(sorted(EXTRAS)), min_size=1), *[st.booleans()] * 2
)
def test_other_numbers_are_never_coordinates(seed, extras, numbered, shuffled):
    rng, chains = np.random.default_rng(seed), random_chains(seed, 3)
    table = chain_table(chains, ["x", "y"])[["chain", "generation", "stimulus", "x", "y", "label"]]
    table = table.sample(frac=1, random_state=seed) if shuffled else table
    clean = table if numbered else table.drop(columns="stimulus")
    noisy = clean.copy()
    for kind in sorted(extras):
        noisy.insert(rng.integers(5), f"v{rng.integers(10**9)}", EXTRAS[kind](clean, rng))
    found, expected = proposed(csv_text(noisy).encode()), read_chains(clean)
    np.testing.assert_array_equal(found.stimuli, expected.stimuli)
    np.testing.assert_array_equal(found.codes, expected.codes)


def test_our_own_coordinates_may_be_constant_or_count_up():
    stimuli = np.column_stack([np.arange(12.0), np.ones(12), np.arange(12) % 2])
    chains = dataclasses.replace(random_chains(), stimuli=stimuli)
    np.testing.assert_array_equal(read_chains(chain_table(chains)).stimuli, stimuli)


def test_a_counter_does_not_displace_the_coordinates_that_are_given():
    chains = random_chains()
    table = chain_table(chains)[["chain", "generation", "stimulus", "label"]]
    found = proposed(table.assign(step=table["stimulus"] + 1), stimuli=chains.stimuli)
    np.testing.assert_array_equal(found.stimuli, chains.stimuli)


def test_categories_keep_their_order_even_if_one_is_never_used():
    chains = dataclasses.replace(random_chains(), categories=(7, 2, 5))
    back = read_chains(csv_text(chain_table(chains)).encode())
    assert (back.categories, back.about) == (chains.categories, chains.about)
    np.testing.assert_array_equal(back.codes, chains.codes)


@pytest.mark.parametrize("stray", ["", "NA", "0.5"])
def test_a_stray_cell_is_named_and_its_coordinate_is_not_dropped(stray):
    table = chain_table(random_chains(), ["x", "y"]).astype(str)
    table.loc[20, "x"] = stray
    with pytest.raises(ValueError, match="row 22"):
        read_chains(csv_text(table).encode())


def test_a_condition_may_be_left_empty_at_the_start_but_not_change_unremarked():
    table = chain_table(random_chains()).drop(columns="condition")
    table["Condition"] = table["chain"].map({0: "C", 1: "I"}).where(table["generation"] > 0)
    assert proposed(table).about["condition"] == "C"
    table.loc[20, "Condition"] = "I"
    with pytest.warns(UserWarning, match="'Condition' changes within a chain"):
        read_chains(table)


@pytest.mark.parametrize("spelling", [str.upper, str.title])
def test_simulated_chains_keep_their_label_whatever_the_case_of_the_header(spelling):
    about = {"learner": "Exemplar", "condition": "slow", "simulated": True}
    table = chain_table([random_chains(), dataclasses.replace(random_chains(), about=about)])
    for name in "condition", spelling("condition"):
        where = {name: "slow"}
        assert read_chains(table.rename(columns=spelling), where=where).about == about


def test_conditions_are_pooled_only_when_asked(tmp_path):
    fast, slow = random_chains(0), random_chains(1, 3, 1)
    slow = dataclasses.replace(slow, about=fast.about | {"condition": "slow"})
    path = tmp_path / "two.csv"
    path.write_text(csv_text(chain_table([fast, slow])))
    np.testing.assert_array_equal(proposed(path).codes, fast.codes)
    second = read_chains(path, where={"condition": "slow"})
    np.testing.assert_array_equal(second.stimuli, slow.stimuli)
    with pytest.warns(UserWarning, match="differ in their coordinates"):
        both = read_chains(path, where={"condition": ["fast", "slow"]})
    assert both.lengths.tolist() == [3, 3, 1, 1, 1]
    assert "condition" not in both.about
    with pytest.raises(ValueError, match=r"'fast', 'slow'"):
        read_chains(path, where={"condition": ["slow", "quick"]})


def test_ferdinand_and_perfors_chains_stay_whole(shared):
    import rdata

    rows = []
    for number in (1, 2):
        rounds = rdata.read_rds(shared / "data" / "ferdinand2020" / f"experiment{number}.rds")
        for each in rounds.itertuples():
            chain = f"{number} {each.condition} {each.lineage}"
            mappings = {int(each.iteration): each.produced_mapping}
            mappings |= {0: each.correct_mapping} if int(each.iteration) == 1 else {}
            for generation, labels in mappings.items():
                rows += [(chain, generation, *item) for item in enumerate(labels.split(","))]
    chains = read_chains(pd.DataFrame(rows, columns=["chain", "generation", "shade", "label"]))
    assert (len(chains), chains.lengths.sum(), chains.generations) == (270, 1334, 15)
    change = chain_curves(chains).query("measure == 'change'")
    assert change["chains"].sum() == 1334
    assert change["mean"].notna().all()


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda table: table.drop(index=13), "Chain 0, generation 1 .* 11 of the 12"),
        (lambda table: table.iloc[[*range(96), 5]], "second label .* row 5"),
        (lambda table: table.drop(index=range(12, 24)), "Chain 0, generation 1 .* 0 of the 12"),
        (lambda table: table.drop(index=range(48, 60)), "Chain 1, generation 0 .* 0 of the 12"),
        (lambda table: table.assign(stratum=table["generation"]), "same stratum"),
        (lambda table: table.assign(response="A"), "seem to be in 'response'"),
        (lambda table: table.rename(columns={"label": "choice"}), "label='choice'"),
        (lambda table: table.assign(seen=2), "1 or 0 .* column 'seen'"),
        (lambda table: table.assign(generation=0.5), "whole number"),
        (lambda table: table.assign(version=3), "version"),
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
