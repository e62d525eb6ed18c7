import dataclasses
import json
import subprocess
import sys

import joblib
import numpy as np
import pandas as pd
import pytest
from distributed import Client
from numpy.testing import assert_allclose

import catlib
from catlib.benchmarking import BASELINES, EXPERIMENTS, Results, running, scoring
from catlib.benchmarking.baselines import baseline_losses
from catlib.benchmarking.experiments import FOLDS, Split
from catlib.benchmarking.results import SHIPPED
from catlib_dashboard.cli import main

pytestmark = pytest.mark.usefixtures("shared")

MINE = '''
import numpy as np
import catlib

class Nearest(catlib.Model):
    """The nearest member decides."""

    def remember(self, training, rng):
        return training

    def recall(self, memory, probes):
        gaps = np.abs(probes[:, :, None] - memory.stimuli[:, None]).sum(axis=-1)
        return np.where(memory.membership[:, None], -gaps[:, :, None], -np.inf).max(axis=-1)
'''


@pytest.fixture(scope="module")
def xor(shared):
    return Split.of("conaway2017", 0)


@pytest.fixture(scope="module")
def xor_cell(xor):
    return scoring.score(catlib.Exemplar(), xor)


def test_the_stored_results_are_what_the_code_gives():
    models, data = [catlib.DynamicExemplar(), catlib.Prototype()], ["conaway2017", "kruschke1996"]
    fresh, stored = catlib.benchmark(models, data, rng=0), Results.open()
    assert (stored.version, stored.seed) == (catlib.__version__, 0)
    assert fresh["model"].tolist()[:5] == ["DynamicExemplar", "Prototype", *BASELINES]
    assert fresh["sees_answers"].tolist() == [True, False, False, False, True, False, False, False]
    again = stored.table(zip(fresh["data"], fresh["model"], strict=True))
    pd.testing.assert_frame_equal(fresh, again, atol=2e-3)


def test_a_score_is_the_plain_formula_on_people_who_were_left_out(xor, xor_cell):
    for person in (0, 60, 120):
        rows = xor.trials[xor.units == person]
        (fold,) = set(xor.folds[rows.index])
        fitted, places = xor_cell.settings[fold], rows[["x", "y"]].to_numpy()
        distances = np.abs(places[:, None] - places) @ fitted["attention"]
        earlier = np.tril(np.exp(-fitted["specificity"] * distances), -1)
        sums = earlier @ (rows["label"].to_numpy(float, na_value=-1)[:, None] == [0, 1])
        support = sums ** fitted["response_scaling"] + 1e-300
        given = (support / support.sum(axis=1, keepdims=True))[range(len(rows)), rows["response"]]
        nats = -np.log(given * (1 - fitted["lapse"]) + fitted["lapse"] / 2).sum()
        assert xor_cell.losses[person] == pytest.approx(nats, rel=5e-3)
    # A full search on everyone, in sample, reaches 0.356.
    assert sum(xor_cell.losses) / 16_281 == pytest.approx(0.357, abs=0.002)


@pytest.mark.parametrize("effort", [scoring.QUICK, scoring.SLOW])
def test_no_fit_is_moved_by_its_held_out_answers(xor, effort, monkeypatch):
    monkeypatch.setattr(scoring, "effort_for", lambda model: effort)
    flipped = xor.trials["response"].where(xor.folds != 1, 1 - xor.trials["response"])
    other = dataclasses.replace(xor, trials=xor.trials.assign(response=flipped))
    before, after = (scoring.score(catlib.Prototype(), each).settings for each in (xor, other))
    assert [a == b for a, b in zip(before, after, strict=True)] == [False, True, False]


def test_the_error_is_that_of_a_bootstrap_over_people():
    stored = Results.open()
    counts = np.array(stored.samples["nosofsky1994"].responses)
    ours, theirs = (
        np.array(stored.cells["nosofsky1994", m].losses) for m in ("Alcove", "Exemplar")
    )
    draws = np.random.default_rng(0).integers(len(counts), size=(2000, len(counts)))
    table = stored.table([("nosofsky1994", "Alcove"), ("nosofsky1994", "Exemplar")])
    for losses, error in (ours, table["error"][0]), (theirs - ours, table["behind_error"][1]):
        assert error == pytest.approx(np.std(losses[draws].sum(1) / counts[draws].sum(1)), rel=0.06)


@pytest.mark.parametrize(
    ("name", "whole", "count"),
    [
        ("carr2020", ["kept_chain"], 12),
        ("hayes2019", ["participant"], 225),
        ("nosofsky1989", ["angle", "size"], 16),
        ("kruschke1996", ["kept_symptoms"], 9),
    ],
)
def test_people_chains_or_stimuli_are_held_out_whole_and_once(name, whole, count):
    split = Split.of(name, 0)
    rows = split.trials.assign(fold=split.folds, unit=split.units).dropna(subset="response")
    assert rows.groupby(whole)[["fold", "unit"]].nunique().to_numpy().tolist() == [[1, 1]] * count
    assert rows["fold"].nunique() == FOLDS and rows["unit"].max() == count - 1
    assert (sum(held for _, held in split.rounds()) == 1).all()
    assert not any((fitted & held).any() for fitted, held in split.rounds())


def test_the_baselines_are_counted_from_the_other_folds(xor):
    losses, trials = baseline_losses(xor), xor.trials
    assert_allclose(losses["chance"], np.log(2))
    last = trials.groupby(["participant", "x", "y"])["response"].shift()
    repeats, held = (trials["response"] == last)[last.notna()], xor.folds == 0
    rate = repeats[~held[last.notna()]].mean()
    expected = np.where(repeats[held[last.notna()]], rate, 1 - rate)
    assert_allclose(losses["last answer"][held & last.notna()], -np.log(expected), atol=1e-4)

    # An item that only the test shows has one stage, and so leans twice on the same counts.
    same = (trials["kept_condition"] == "2b") & (trials["x"] == 4) & (trials["y"] == 2)
    others, row = trials["response"][same & ~held], np.flatnonzero(same & held)[0]
    alike = (others == trials["response"][row]).sum()
    chance = (alike + 2 * (alike + 1) / (len(others) + 2)) / (len(others) + 2)
    assert losses["other people"][row] == pytest.approx(-np.log(chance))


def test_people_show_every_effect_and_the_file_holds_only_summaries_of_them():
    stored = Results.open()
    assert list(stored.samples) == list(EXPERIMENTS)
    assert sum(sum(each.responses) for each in stored.samples.values()) == 354_423
    for sample in stored.samples.values():
        assert all(claim.holds for claim in sample.finding.judged(sample.finding))
        assert sum(map(len, sample.finding.figure.values())) < sum(sample.responses) / 100
    # 23 of 61 people extrapolate on at least six items.
    shares = stored.samples["conaway2017"].finding.figure[""]
    assert shares["6–7"] + shares["8–9"] == pytest.approx(23 / 61, abs=1e-3)


def test_a_model_that_fails_marks_only_its_own_cell():
    models = {"picky": catlib.Exemplar(attention=[1, 1, 1, 1]), "plain": catlib.Prototype()}
    table = catlib.benchmark(models, ["kruschke1996", "medin1978"]).set_index(["data", "model"])
    failed = table[table["held_out_nats"].isna()]
    assert failed.index.tolist() == [("kruschke1996", "picky")]
    assert "attention needs one weight" in failed["failure"].item()


def test_a_stopped_run_goes_on_from_its_file(tmp_path, monkeypatch):
    scored, file = [], tmp_path / "results.json"
    arguments = [catlib.Exemplar(), catlib.Prototype()], "medin1978"
    whole = catlib.benchmark(*arguments)

    def score(model, split, free):
        scored.append(model)
        if len(scored) == 2:
            raise KeyboardInterrupt
        return scoring.score(model, split)

    monkeypatch.setattr(running, "score", score)
    with pytest.raises(KeyboardInterrupt):
        catlib.benchmark(*arguments, file=file)
    pd.testing.assert_frame_equal(catlib.benchmark(*arguments, file=file), whole)
    catlib.benchmark([catlib.Exemplar(metric=2), catlib.Prototype()], "medin1978", file=file)
    assert scored == [*arguments[0], catlib.Prototype(), catlib.Exemplar(metric=2)]
    with pytest.raises(ValueError, match="seed 0, which do not mix"):
        catlib.benchmark(*arguments, file=file, rng=1)


def test_a_dask_cluster_gives_the_same_table():
    arguments = [catlib.Exemplar(), catlib.Prototype()], "medin1978"
    cluster = {"processes": False, "n_workers": 1, "threads_per_worker": 2}
    with Client(**cluster, dashboard_address=None) as client, joblib.parallel_config("dask"):
        spread = catlib.benchmark(*arguments)
        assert any(client.run(lambda dask_worker: dask_worker.state.executed_count).values())
    pd.testing.assert_frame_equal(spread, catlib.benchmark(*arguments))


def test_the_command_puts_a_model_of_ones_own_in_the_table(tmp_path):
    # In a process of its own, or the model would appear in every other test's menus.
    (tmp_path / "nearest.py").write_text(MINE)
    command = "-m catlib_dashboard benchmark --models nearest.py --data medin1978 --jobs 1"
    said = subprocess.check_output([sys.executable, *command.split()], cwd=tmp_path, text=True)
    assert all(word in said for word in ("Nearest", "Alcove", "chance", "Medin & Schaffer"))
    results = Results.open(tmp_path / "catlib-benchmark.json")
    assert results.cells.keys() - Results.open().cells.keys() == {("medin1978", "Nearest")}
    assert results.gap("medin1978", "Nearest", "chance")[0] < -0.1


def test_the_command_says_why_a_model_failed(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(running, "score", lambda *_: 1 / 0)
    flags = f"--only Alcove --data medin1978 --jobs 1 --out {tmp_path / 'out.json'}"
    assert main(["benchmark", *flags.split()]) == 0
    assert "Alcove failed on medin1978: ZeroDivisionError" in capsys.readouterr().err


def test_bad_requests_and_files_are_refused_by_name(tmp_path, capsys):
    with pytest.raises(ValueError, match=r"no experiment 'conway'.*conaway2017"):
        catlib.benchmark([catlib.Exemplar()], ["conway"])
    with pytest.raises(ValueError, match="no name among"):
        catlib.benchmark({"other people": catlib.Exemplar()})
    notes = tmp_path / "notes.json"
    notes.write_text("my notes")
    assert main(["benchmark", "--out", str(notes)]) == 1 and notes.read_text() == "my notes"
    assert "does not hold results" in capsys.readouterr().err
    stored = json.loads(SHIPPED.read_bytes())
    with pytest.raises(ValueError, match="need a newer catlib"):
        Results.read(json.dumps(stored | {"benchmark_format": 2}).encode(), "it")
    stored["records"][-1]["losses"].pop()
    with pytest.raises(ValueError, match="does not hold results"):
        Results.read(json.dumps(stored).encode(), "it")


def test_an_edit_to_an_imported_module_drops_all_the_models_old_scores(tmp_path):
    def run(sharpness, *flags, name="Nearest"):
        (tmp_path / "helper.py").write_text(f"SHARPNESS = {sharpness}\n")
        source = MINE.replace("-gaps[", "-SHARPNESS * gaps[").replace("Nearest", name)
        (tmp_path / "mine.py").write_text(f"from helper import SHARPNESS{source}")
        command = "-B -m catlib_dashboard benchmark --models mine.py --jobs 1 --out new/scores.json"
        arguments = [sys.executable, *command.split(), *flags]
        return subprocess.run(arguments, cwd=tmp_path, text=True, capture_output=True).stderr

    run(1, "--data", "medin1978,kruschke1996")
    run(0, "--data", "medin1978", "--only", "Nearest,Exemplar")
    results = Results.open(tmp_path / "new" / "scores.json")
    assert ("kruschke1996", "Nearest") not in results.cells
    assert results.gap("medin1978", "Nearest", "chance")[0] == pytest.approx(0, abs=1e-3)
    assert "Prototype is the name of a built-in model" in run(1, name="Prototype")
