"""What the Benchmark page and its manual say follows from the stored results."""

import dataclasses

import pytest

from catlib.benchmarking import BASELINES, EXPERIMENTS, Results, built_in_models
from catlib.benchmarking.results import Cell
from catlib_dashboard.pages.benchmark import BenchmarkView
from catlib_dashboard.pages.benchmark.words import about_cell, unmet


@pytest.fixture(scope="module")
def stored():
    return Results.open()


def test_the_suggestions_are_true(stored):
    table = stored.table().set_index(["data", "model"])
    six_types, disease, stars = (
        tuple(each.settings.values()) for each in BenchmarkView.suggestions
    )
    assert table.loc[six_types, "behind"] < 0.0005 and stored.claims(*six_types)[1].lead < 0
    assert stored.claims(*disease)[1].lead < 0
    assert table.loc[stars, "sees_answers"]


def test_what_no_model_gets_is_worked_out(stored):
    keys = [(data, m) for data in ("kruschke1996", "hayes2019") for m in ("Exemplar", *BASELINES)]
    words = unmet(stored, stored.table(keys))
    assert "suggest the rare one (Base rates)" in words and "every model on Sampling." in words
    assert unmet(stored, stored.table([("medin1978", "Exemplar")])).startswith("Some model")


def test_every_experiment_draws_and_a_failed_cell_says_why(stored):
    view = BenchmarkView()
    for data in stored.samples:
        for model in ("Alcove", "chance"):
            view.set(data=data, model=model)
            assert not view.error and " ± " in view._score.value
    assert "is level with Dynamic without" in about_cell(stored, "crossley2013", "DynamicExemplar")
    failed = dataclasses.replace(
        stored, cells=stored.cells | {("medin1978", "Mine"): Cell([], failure="It broke.")}
    )
    assert about_cell(failed, "medin1978", "Mine").endswith("here. It broke.")
    view._open({"notes.json": b"[]"})
    assert "notes.json does not hold results" in view.error


def test_every_built_in_model_has_a_score_in_every_experiment(stored):
    scores = stored.table().pivot(index="data", columns="model", values="held_out_nats")
    assert set(scores) == {*built_in_models(), *BASELINES} and len(scores) == 13
    assert scores[list(built_in_models())].notna().all(axis=None)


def test_the_manual_and_the_lesson_report_the_stored_scores(stored):
    table, best, blind = stored.table(), "DynamicExemplar", "Dynamic without answers"
    single = table[table["data"].map(lambda name: EXPERIMENTS[name].single)]
    scores = single.pivot(index="data", columns="model", values="held_out_nats")
    others = scores.drop(columns=[best, blind, *BASELINES]).min(axis=1)
    assert (scores[best] < others).sum() == 9
    assert (scores[blind] < others).sum() == 7
    assert single.query("model == @best")["sees_answers"].sum() == 6
    gap, error = stored.gap("nosofsky1994", "Rational", best)
    assert 0 < gap < 2 * error
    assert abs(stored.gap("austerweil2024", blind, "Exemplar")[0]) < 0.002
    assert not stored.claims("conaway2017", best)[0].holds
    assert "whole effect of XOR, Stripes. A baseline beats every model on Sampling." in unmet(
        stored, table
    )
