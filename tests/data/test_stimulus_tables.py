import io

import numpy as np
import pandas as pd
import pytest

import catlib

EMBEDDING = np.random.default_rng(0).normal(size=(4, 300))
WORDS = ["cat", "dog", "NA", "007"]


def test_labels_are_optional_and_may_be_missing():
    table = catlib.read_stimuli(b"Name;Size;Angle;Category\ns1;0,5;2;A\ns2;1,5;3;\ns3;2;4;B\n")
    assert table.stimuli.tolist() == [[0.5, 2], [1.5, 3], [2, 4]]
    assert table.features == ("Size", "Angle")
    assert table.labels.tolist() == ["A", None, "B"]
    assert catlib.read_stimuli(b"x,y\n1,2\n3,4\n").labels is None


def test_numbered_labels_and_row_numbers_are_not_features():
    table = catlib.read_stimuli(b",id,x,label\n0,11,0.5,1\n1,12,0.7,2\n")
    assert (table.features, table.labels.tolist()) == (("x",), [1, 2])


def test_a_lone_column_of_repeating_text_is_taken_as_labels_and_says_so():
    table = catlib.read_stimuli(b"x,species\n1,a\n2,b\n3,a\n")
    assert table.labels.tolist() == ["a", "b", "a"]
    assert "species" in table.notes[0]
    assert catlib.read_stimuli(b"x,species\n1,a\n2,b\n3,a\n", label=None).labels is None


@pytest.mark.parametrize("options", [{}, {"header": False, "sep": " "}, {"index_label": "word"}])
def test_embeddings_with_words(options):
    table = catlib.read_stimuli(pd.DataFrame(EMBEDDING, WORDS).to_csv(**options).encode())
    np.testing.assert_array_equal(table.stimuli, EMBEDDING)
    assert (table.names.tolist(), table.labels) == (WORDS, None)


@pytest.mark.parametrize("width", [1, 2, 300])
def test_bare_numbers_lose_no_row_or_column(width):
    np.savetxt(buffer := io.BytesIO(), EMBEDDING[:, :width], delimiter=",")
    np.testing.assert_array_equal(
        catlib.read_stimuli(buffer.getvalue()).stimuli, EMBEDDING[:, :width]
    )


def test_bare_binary_features_lose_no_row():
    assert catlib.read_stimuli(b"0,1\n1,0\n1,1\n").stimuli.tolist() == [[0, 1], [1, 0], [1, 1]]


def test_a_typo_is_refused_and_does_not_drop_its_column():
    with pytest.raises(ValueError, match=r"'1\.o' in row 3 .*column 'y'"):
        catlib.read_stimuli(b"x,y\n1,2\n3,1.o\n4,5\n")
