"""The Biases page on chains other than its own."""

import asyncio
import html
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import catlib
from catlib.core.chains import pool_chains
from catlib.data.chains import chain_table, read_chains
from catlib.data.writing import csv_text
from catlib.stimuli.grids import grid
from catlib_dashboard import theme
from catlib_dashboard.classroom import sources
from catlib_dashboard.pages.biases import Clusters, Conditions, Settling, WhichModel
from catlib_dashboard.pages.chains import PeopleAndModels
from catlib_dashboard.sources import chains as chain_sources
from catlib_dashboard.view import Visit
from tests.dashboard.apps import named, words_on


@pytest.fixture(scope="module")
def settling():
    return Settling()


def upload(view, table):
    content = table if isinstance(table, bytes) else csv_text(table).encode()

    async def read_and_draw():
        named(view, "Upload chains")._on_files({"lab.csv": content})
        while view.job.busy or view.live.busy:
            await asyncio.sleep(0.01)

    asyncio.run(read_and_draw())


def saved(view):
    files = []
    view.visit.download = lambda name, content: files.append(content)
    view._sources.save.click()
    return files[0]


def menus(view):
    return {menu.description: menu for menu in view._sources._menus.widget.children[:-1]}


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
    assert "no test can tell" in settling._shares.plot.note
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
    assert column(card, "label") == ["File, all (n = 9)"]
    assert "seen" in card.plot.note


def test_the_code_of_the_chains_page_runs_on_an_upload(tmp_path, monkeypatch):
    view, table = PeopleAndModels(), chain_table(small_chains(grid()))
    upload(view, table)
    monkeypatch.chdir(tmp_path)
    table.to_csv("lab.csv", index=False)
    exec(view.code(view.state), namespace := {})
    assert set(namespace["table"]["source"]) == {"simulated", "lab.csv (simulated)"}


@pytest.fixture(scope="module")
def conditions():
    view = Conditions()
    view.refresh()
    return view.drawn[1]


def test_the_16_conditions_upload_as_the_same_80_chains(conditions, tmp_path, monkeypatch):
    view = Settling()
    view.refresh()
    simulated, own_file = view.table(*view.drawn), saved(view)
    for content in (own_file, csv_text(conditions.table()).encode()):
        upload(view, content)
        pd.testing.assert_frame_equal(view.table(*view.drawn), simulated)
    assert view.drawn[1].source.name == "lab.csv (simulated exemplar)"
    assert menus(view)["Learner"].label == "simulated exemplar"

    menus(view)["Learner"].label = "simulated prototype"
    expected = conditions.pooled("prototype").codes
    np.testing.assert_array_equal(view.drawn[1].source.chains.codes, expected)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "lab.csv").write_bytes(content)
    with pytest.warns(UserWarning, match="coordinates"):
        exec(view.code(view.state), namespace := {})
    np.testing.assert_array_equal(namespace["chains"].codes, expected)


def test_their_rectangles_need_as_many_clusters_as_before(conditions):
    view = Clusters()
    view.state = view.state.replace(sweeps=40)
    upload(view, conditions.table().drop(columns="seen"))
    menus(view)["Stimuli"].label = "rectangles"
    parts = view.drawn[1].parts
    before = parts["study"].query("stimuli == 'Rectangles' and who == 'exemplar'")["clusters"]
    assert parts["observed"]["clusters"].item() == pytest.approx(before.item(), rel=0.1)
    menus(view)["Stimuli"].label = "all 4, pooled"
    assert "Choose one set" in view._cards["observed", "clusters"].plot.note


@pytest.mark.parametrize("source", ["carr", "carr-whole"])
def test_saving_people_and_uploading_them_changes_no_model_chain(shared, source):
    view = PeopleAndModels()
    view.set(source=source)
    before = view.drawn[1]
    upload(view, saved(view))
    np.testing.assert_array_equal(view.drawn[1].model.chains.codes, before.model.chains.codes)
    np.testing.assert_equal(view.drawn[1].their_curves, before.their_curves)
    assert view.drawn[1].source.stimuli is before.source.stimuli


def test_saving_people_and_uploading_them_changes_no_bar(shared):
    view = Clusters()
    view.set(sweeps=20)
    before = view.table(*view.drawn)
    upload(view, saved(view))
    pd.testing.assert_frame_equal(view.table(*view.drawn), before, check_exact=True)


def test_ferdinands_chains_are_a_source_with_their_own_credit(settling, shared):
    settling.set(source="ferdinand")
    assert settling.drawn[1].found.assignments.shape == (270, 16)
    assert "Ferdinand & Perfors" in html.unescape(words_on(settling._sources.widget))
    assert "Carr" not in words_on(settling._sources.widget)
    exec(settling.code(settling.state), namespace := {})
    pd.testing.assert_frame_equal(namespace["table"], settling.table(*settling.drawn))


def test_chains_that_a_model_cannot_run_on_still_replace_carrs(shared):
    view, chains = PeopleAndModels(), small_chains(np.eye(5))
    view.set(learner=catlib.Exemplar(attention=(1.9, 0.1)))
    upload(view, chain_table(chains))
    assert "attention" in view.error
    assert view._people.plot.title == "lab.csv (simulated)"
    np.testing.assert_array_equal(read_chains(saved(view)).codes, chains.codes)


def test_a_refused_file_leaves_nothing_under_your_file(shared):
    view = PeopleAndModels()
    view.refresh()
    view.set(source="upload")
    upload(view, b"chain,label\n1,A\n")
    assert "generation" in view.error
    assert view._people.plot.title == "No chains yet"
    assert view._sources.save.disabled


def test_long_and_short_chains_on_one_dimension_are_drawn_whole():
    view, shades = PeopleAndModels(), np.arange(10.0)
    chains = pool_chains([small_chains(shades, generations=each) for each in (30, 4)])
    upload(view, chain_table(chains))
    pixels = view._people._image.data["image"][0].reshape(6, 9, 31, 45)[:, 0, :, :40:4]
    colors = theme.packed(theme.rgb(theme.CATEGORIES[:2]))
    np.testing.assert_array_equal(
        np.select([pixels == c for c in colors], [0, 1], -1), chains.codes
    )
    assert view.drawn[1].model.chains.generations == 30
    assert view._summary._cards["change"].figure.x_range.end > 30


def test_a_reading_error_names_a_control(settling):
    table = chain_table(small_chains(grid(4)))
    upload(settling, table.assign(label=table["label"].map({0: "a", 1: "A"})))
    problem = html.unescape(words_on(settling.widget))
    assert "“Letter case matters”" in problem
    assert "match_case" not in problem


def test_a_class_whose_only_chain_was_cut_has_none_to_show(monkeypatch):
    study = SimpleNamespace(experiment=SimpleNamespace(key="rectangles"), whole_chains=())
    monkeypatch.setattr(sources, "class_studies", lambda: {"Rectangles": study})
    monkeypatch.setitem(chain_sources._CLASS_SETS, "class-rectangles", "Rectangles")
    with pytest.raises(ValueError, match="no chain of “Rectangles”"):
        Settling()._sources.get("class-rectangles").required()


def test_fitting_can_be_stopped_and_go_on(shared):
    view = WhichModel(Visit(report=lambda: view.job.busy and view.drawn and view.job.stop()))
    view.set(candidate="Prototype", against="none", repeats=1)
    assert list(view.drawn[1].by_name) == ["People"]
    assert view._measures.plot.note.startswith("0 of ")
    assert "cl-hidden" not in view._go_on._dom_classes
    view.visit.report = lambda: None
    view._go_on.click()
    assert list(view.drawn[1].by_name) == ["People", "Prototype"]
    assert "cl-hidden" in view._go_on._dom_classes


def test_without_the_human_data_the_rest_works(tmp_path, monkeypatch):
    monkeypatch.setenv("CATLIB_DATA", str(tmp_path))
    view = Clusters()
    view.set(sweeps=20)
    assert "Download" in view._cards["observed", "clusters"].plot.note
    assert len(column(view._cards["study", "clusters"], "value")) == 8
    which = WhichModel()
    which.refresh()
    assert which._cost.plot.title.endswith("Own answers, four kinds")
    assert "Download" in which._ends.plot.note
    assert not list(tmp_path.iterdir())


def test_convergence_shows_no_share_of_a_handful_of_chains(shared):
    view = Settling()
    view.set(source="ferdinand")
    drawn = int(view._shares._source.data["column"].max())
    counts = view.table(*view.drawn)["chains"]
    assert counts[drawn] >= 8 > counts[drawn + 1] and "Too few chains" in view._shares.plot.note
