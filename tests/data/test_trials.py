import io
import warnings

import numpy as np
import pandas as pd
import pytest

from catlib import datasets, read_trials
from catlib.data.errors import ReadError, ReadNote
from catlib.data.sources import File
from catlib.data.trials import scale_warning
from catlib.data.writing import csv_text
from tests.data.reading import as_proposed, values

pytestmark = pytest.mark.filterwarnings("ignore::catlib.data.errors.ReadNote")


def read(text, **options):
    return read_trials(io.StringIO(text.replace(" / ", "\n")), **options)


@pytest.mark.parametrize("name", ["carr2020", "nosofsky1989", "austerweil2024"])
def test_a_tidy_table_passes_unchanged_and_without_a_word(shared, name):
    trials = getattr(datasets, name)().trials
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        pd.testing.assert_frame_equal(read_trials(trials[::-1]), trials[::-1])
        pd.testing.assert_frame_equal(read_trials(csv_text(trials).encode()), trials)
    assert read_trials(trials).attrs == trials.attrs


def test_a_dataframe_keeps_its_values_and_names_its_own_rows():
    frame = pd.DataFrame(
        {"participant": "007", "x": [1, 2], "label": ["10", "NA"], "response": ["NA", "10"]}, [5, 9]
    )
    assert read_trials(frame).to_dict() == frame.to_dict()
    with pytest.raises(ReadError, match="NaN in row 9, column 'x'"):
        read_trials(frame.assign(x=[1, np.nan]), ["x"])


@pytest.mark.parametrize(
    ("rows", "labels", "responses"),
    [
        ("10,2 / 2, / 10,10.0", [10, 2, 10], [2, None, 10]),
        ("01,1 / 1,01", ["01", "1"], ["1", "01"]),
        ("1.1,1.10 / 1.10,1.1", ["1.1", "1.10"], ["1.10", "1.1"]),
        ("NA,EU / EU,NA / NA,NA", ["NA", "EU", "NA"], ["EU", "NA", "NA"]),
        ("None,A / A,None / B,B", ["None", "A", "B"], ["A", "None", "B"]),
        ("NA,NA / EU,NA / ,EU", ["NA", "EU", None], ["NA", "NA", "EU"]),
        ("A,NA / B,NA / NA,A", ["A", "B", None], [None, None, "A"]),
        ("A,B / NA,A / NA,NA", ["A", None, None], ["B", "A", None]),
        ("f,None / j,null / f,J", ["f", "j", "f"], [None, None, "j"]),
    ],
)
def test_names_keep_their_meaning(rows, labels, responses):
    trials = as_proposed("x,label,response / 0," + rows.replace(" / ", " / 0,"))
    assert (values(trials["label"]), values(trials["response"])) == (labels, responses)


def test_na_that_could_be_either_is_refused_until_the_user_says():
    text = "x,label,response / 0,NA,NA / 0,NA,NA / 1,EU,EU / 2,AS,AS"
    with pytest.raises(ReadError, match="could be a category or a missing value"):
        read(text)
    assert values(read(text, missing=[])["label"]) == ["NA", "NA", "EU", "AS"]
    assert values(read(text, missing=["NA"])["label"]) == [None, None, "EU", "AS"]


def test_names_that_differ_by_case_can_be_kept_apart():
    trials = read("x,label,response / 0,A,a / 1,a,A", match_case=True)
    assert trials["response"].tolist() == ["a", "A"]


def test_every_skipped_row_is_reported():
    text = "participant,size,label,response / s1,,, / s1,4,A,None / s1,5,B,A"
    with pytest.warns(ReadNote) as caught:
        assert len(read(text)) == 2
    said = " ".join(str(each.message) for each in caught)
    assert "Skipped row 2" in said and "'None' as no value" in said


def test_a_participant_with_no_trials_is_named():
    with pytest.warns(ReadNote, match=r"no trials left of the participant\(s\) '42'"):
        read("participant,x,label,response / 41,1,A,A / 42,NA,NA,NA")


def test_keys_are_recoded_and_only_rows_with_feedback_teach():
    text = "phase,x,answer,key / practice,9,A,f / train,0,A,f / train,1,B,f / test,2,B,J"
    with pytest.raises(ReadError, match=r"never a label .*'f', 'J'"):
        read(text)
    trials = read(
        text,
        label="answer",
        response="key",
        recode={"f": "A", "j": "B"},
        where={"Phase": ["train", "test"]},
        feedback={"phase": "train"},
    )
    assert values(trials["label"]) == ["A", "B", None]
    assert values(trials["response"]) == ["A", "A", "B"]
    with pytest.raises(ReadError, match=r"No row has 'tets'.*Did you mean 'test'"):
        read(text, where={"phase": "tets"})
    with pytest.raises(ReadError, match="Did you mean 'response'"):
        read(text, responce="key")


def test_pooled_counts_long_or_wide_are_taught_first():
    wide = read("x,label,n0,n1 / 1,0,8,2 / 2,,5,5 / 3,1,0,9", counts={0: "n0", 1: "n1"})
    long = read(
        "x,label,response,count / 1,0,0,8 / 1,0,1,2 / 2,,0,5 / 2,,1,5 / 3,1,0,0 / 3,1,1,9",
        pooled=True,
    )
    pd.testing.assert_frame_equal(wide, long)
    assert wide["x"].tolist() == [1, 3, 1, 1, 2, 2, 3, 3]
    assert values(wide["label"]) == [0, 1] + [None] * 6
    assert values(wide["response"]) == [None, None] + [0, 1] * 3
    assert wide["count"].tolist() == [1, 1, 8, 2, 5, 5, 0, 9]
    with pytest.raises(ReadError, match=r"0\.8 in row 2.*whole number"):
        read("x,response,count / 1,A,0.8")


def test_one_file_a_participant(tmp_path):
    (tmp_path / "41.csv").write_text("x,label,response\n0.5,A,B\n1,B,B\n")
    (tmp_path / "42.tsv").write_text("Response\tX\tLabel\nA\t2.5\tA\n")
    (tmp_path / "._41.csv").write_bytes(b"\0\5")
    trials = read_trials(tmp_path)
    assert trials["participant"].tolist() == [41, 41, 42]
    assert trials["x"].tolist() == [0.5, 1, 2.5]
    pd.testing.assert_frame_equal(read_trials(str(tmp_path / "4*")), trials)
    (tmp_path / "43.csv").write_text("x,label,key\n1,A,A\n")
    with pytest.raises(ReadError, match=r"no column 'response' in .*43\.csv"):
        read_trials(tmp_path)


def test_files_from_computers_with_different_decimal_marks():
    files = [File("a.csv", b"x,response\n0.5,A\n"), File("b.csv", b"x;response\n1,5;B\n")]
    assert read_trials(files, label=None)["x"].tolist() == [0.5, 1.5]


STIMULI = b"name,size,angle,category\ns1,1,10,A\ns2,2,20,B\nunused,,,\n"


def test_coordinates_and_labels_come_from_a_joined_table():
    trials = as_proposed("trial,shown,response / 1,img/S2.png,A / 2,img\\s1.png,A", stimuli=STIMULI)
    assert trials[["size", "angle", "label"]].to_numpy().tolist() == [[2, 20, "B"], [1, 10, "A"]]
    with pytest.raises(ReadError, match=r"'s3' in row 3 .*column 'shown' is not in"):
        read("shown,response / s1,A / s3,A", stimuli=STIMULI)
    with pytest.raises(ReadError, match=r"either of row 2 .* and row 5"):
        read("shown,response / s1,A", stimuli=STIMULI + b"s1,5,5,A\n")


def test_a_feature_in_two_words_is_coded():
    trials = read("colour,response / red,A / blue,B", features=["colour"], label=None)
    assert trials["colour"].tolist() == [1, 0]


def test_unequal_scales_are_pointed_out_and_can_be_standardized():
    text = "px,rad,flat,label,response / 100,0.1,3,A,A / 300,0.3,3,B,A / 300,0.3,3,B,B"
    assert "'px' varies 1,000 times as much as 'rad'" in scale_warning(read(text), ["px", "rad"])
    trials = read(text, standardize=True)
    np.testing.assert_allclose(trials[["px", "rad", "flat"]], [[-1, -1, 0], [1, 1, 0], [1, 1, 0]])
    assert scale_warning(trials, ["px", "rad", "flat"]) is None


def coordinates_for(names):
    names = sorted(names.dropna().unique())
    return pd.DataFrame({"name": names, "x": np.arange(len(names)) + 0.5})


def test_gorilla(shared):
    path = shared / "lab-files" / "gorilla.csv"
    raw = pd.read_csv(path).query("`Zone Type` == 'response_button_text'")
    trials = as_proposed(path, stimuli=coordinates_for(raw["picture"]))
    assert len(trials) == 75
    assert trials["participant"].tolist() == raw["Participant Private ID"].tolist()
    assert (trials["label"] == trials["response"]).tolist() == (raw["Correct"] == 1).tolist()


def test_psychopy_builder(shared):
    path = shared / "lab-files" / "psychopy_builder.csv"
    raw = pd.read_csv(path).query("task == 'categorization'")
    features, task = ["conceptual", "perceptual"], {"task": "categorization"}
    trials = as_proposed(path, features=features, where=task, order=None)
    assert len(trials) == 168
    np.testing.assert_allclose(trials["perceptual"], raw["perceptual"].astype(float))
    correct = raw.filter(like="picture_resp.corr").sum(axis=1)
    assert (trials["label"] == trials["response"]).tolist() == (correct == 1).tolist()


def test_psychopy_coder(shared):
    path = shared / "lab-files" / "psychopy_coder.tsv"
    raw = pd.read_csv(path, sep="\t")
    trials = as_proposed(path, stimuli=coordinates_for(raw["Stimulus"]), condition="Block")
    assert set(trials["participant"]) == {"psychopy_coder"}
    assert (trials["label"] == trials["response"]).tolist() == (raw["Accuracy"] == 1).tolist()


def test_jspsych():
    text = (
        '"rt","stimulus","response","trial_type","trial_index","subject","correct_response"\n'
        '"900","<p>Press F,\nor J</p>"," ","html-keyboard-response","0","p1",""\n'
        '"512","img/s1.png","f","image-keyboard-response","1","p1","f"\n'
        '"null","+","null","html-keyboard-response","2","p1",""\n'
        '"null","img/s2.png","null","image-keyboard-response","3","p1","j"\n'
        '"80","","{""age"":""20""}","survey-text","4","p1",""\n'
    )
    trials = as_proposed(text, stimuli=STIMULI)
    assert trials["size"].tolist() == [1, 2]
    assert (values(trials["label"]), values(trials["response"])) == (["f", "j"], ["f", None])


@pytest.mark.parametrize("rows", ['"10","2"', "1.0,2"])
def test_numbers_that_sort_or_are_spelt_unlike_their_text_are_reported(rows):
    with pytest.warns(ReadNote, match=r"Read the categories '1.*as the numbers"):
        read(f"x,label,response / 0,{rows} / 1,2,2")


def test_na_that_nobody_chose_is_no_label_even_if_responses_are_left_blank():
    trials = read('x,label,response / 0,A,"" / 1,B,"" / 2,NA,A / 3,NA,B')
    assert values(trials["label"]) == ["A", "B", None, None]


def test_frequency_is_a_feature_and_not_a_count():
    trials = read("frequency,tilt,label,response / 2,30,A,A / 5,60,B,A")
    assert list(trials) == ["participant", "frequency", "tilt", "label", "response"]


def test_a_dataframe_is_mapped_as_its_file_would_be():
    frame = pd.DataFrame(
        {"participant": 1, "Condition": "c", "x": [0, 1], "category": ["A", "B"], "response": "A"}
    )
    tidy = frame.rename(columns={"category": "label"})
    for source in (frame, tidy, tidy.assign(rt=0.4)):
        for given in ({"features": ["x"]}, {}):
            expected = as_proposed(csv_text(source).encode(), **given)
            pd.testing.assert_frame_equal(as_proposed(source, **given), expected)
            assert list(expected) == ["participant", "condition", "x", "label", "response"]
    with pytest.raises(ReadError, match="nobody is taught"):
        read_trials(frame.drop(columns="category"))
