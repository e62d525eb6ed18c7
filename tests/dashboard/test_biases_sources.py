"""The Biases page on chains other than its own."""

import asyncio
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import catlib
from catlib.data.chains import chain_table
from catlib.data.writing import csv_text
from catlib.stimuli.grids import grid
from catlib_dashboard import chain_sources
from catlib_dashboard.pages.biases import Clusters, Settling, WhichModel
from catlib_dashboard.pages.chains import PeopleAndModels
from catlib_dashboard.view import Visit


@pytest.fixture(scope="module")
def settling():
    return Settling()


def upload(view, table):
    async def read_and_draw():
        view._sources._read({"lab.csv": csv_text(table).encode()})
        while view.job.busy or view.live.busy:
            await asyncio.sleep(0.01)

    asyncio.run(read_and_draw())


def column(card, name):
    return list(card._source.data[name])


def small_chains(stimuli, categories=2, generations=3):
    start = np.arange(len(stimuli)) * categories // len(stimuli)
    model = catlib.Exemplar(specificity=3)
    return catlib.iterate(model, stimuli, start, generations=generations, chains=3, rng=0)


@pytest.mark.parametrize("stimuli", [grid(4), np.arange(10.0), np.eye(5)])
def test_any_stimuli_can_be_uploaded_and_the_code_reads_the_file(
    settling, stimuli, tmp_path, monkeypatch
):
    table = chain_table(small_chains(stimuli))
    upload(settling, table)
    state, result = settling.drawn
    assert (state.source, settling.job.error, settling.live.error) == ("upload", "", "")
    assert result.found.assignments.shape == (3, 4)
    assert "cannot tell" in settling._tests["permutation_p"].plot.note
    monkeypatch.chdir(tmp_path)
    table.to_csv("lab.csv", index=False)
    exec(settling.code(state), namespace := {})
    pd.testing.assert_frame_equal(namespace["table"], settling.table(state, result))


@pytest.mark.parametrize(
    ("options", "message"),
    [({"categories": 9}, "9 categories"), ({"generations": 0}, "0 generations")],
)
def test_a_file_past_the_limits_is_refused_and_the_picture_stays(settling, options, message):
    before = settling.drawn
    upload(settling, chain_table(small_chains(grid(4), **options)))
    assert message in settling.job.error
    assert settling.drawn is before


def test_uploads_are_never_called_people_and_need_not_say_what_was_taught():
    view = Clusters()
    view.state = view.state.replace(sweeps=20)
    upload(view, chain_table(small_chains(grid(4))).drop(columns="seen"))
    card = view._cards["observed", "clusters"]
    assert column(card, "label") == ["File, all (9)"]
    assert "seen" in card.plot.note


def test_the_code_of_the_chains_page_runs_on_an_upload(tmp_path, monkeypatch):
    view, table = PeopleAndModels(), chain_table(small_chains(grid()))
    upload(view, table)
    monkeypatch.chdir(tmp_path)
    table.to_csv("lab.csv", index=False)
    exec(view.code(view.state), namespace := {})
    assert set(namespace["table"]["source"]) == {"simulated", "lab.csv"}


def test_a_class_whose_only_chain_was_cut_has_none_to_show(monkeypatch):
    study = SimpleNamespace(experiment=SimpleNamespace(key="rectangles"), whole_chains=())
    monkeypatch.setattr(chain_sources, "class_studies", lambda: {"Rectangles": study})
    monkeypatch.setitem(chain_sources._CLASS_SETS, "class-rectangles", "rectangles")
    with pytest.raises(ValueError, match="no chain of “Rectangles”"):
        chain_sources._of_class("class-rectangles").required()


def test_fitting_every_model_can_be_stopped(shared):
    view = WhichModel(Visit(report=lambda: view.job.busy and view.drawn and view.job.stop()))
    view.set(against="all")
    assert list(view.drawn[1].by_name) == ["People"]
    assert view._cost.plot.note.startswith("0 of ")


def test_without_the_human_data_the_rest_works(tmp_path, monkeypatch):
    monkeypatch.setenv("CATLIB_DATA", str(tmp_path))
    view = Clusters()
    view.set(sweeps=20)
    assert "Download" in view._cards["observed", "clusters"].plot.note
    assert len(column(view._cards["study", "clusters"], "value")) == 8
    assert not list(tmp_path.iterdir())
