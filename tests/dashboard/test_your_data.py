import asyncio
import io
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import catlib
import catlib_dashboard
from catlib.fitting.simulation import example_trials
from catlib_dashboard.classroom import sources as classroom
from catlib_dashboard.pages.your_data import (
    CompareModels,
    FitOne,
    PeoplesStrategies,
    Recovery,
    YourTable,
)
from catlib_dashboard.sources import trials as sources
from catlib_dashboard.view import Visit
from tests.dashboard.apps import named, upload
from tests.fitting.test_one_category import RATINGS

pytestmark = pytest.mark.filterwarnings("ignore::catlib.data.errors.ReadNote")


@pytest.fixture(scope="module")
def saved():
    return {}


@pytest.fixture(scope="module")
def table_view(saved):
    return YourTable(Visit(download=saved.__setitem__))


def test_the_example_and_the_template_can_be_uploaded_again(table_view, saved):
    named(table_view, "Example").click()
    named(table_view, "Template").click()
    assert len(catlib.read_trials(io.StringIO(saved["template.csv"]))) == 4
    upload(table_view, "Upload trials", example=saved["simulated-example.csv"].encode())
    data, look = table_view.finished()
    pd.testing.assert_frame_equal(look.trials, example_trials(), check_dtype=False)
    assert data.simulated


def test_a_corrected_mapping_gives_the_table_and_the_code(table_view, tmp_path, monkeypatch):
    files = {
        "lab": b"phase,image,answer,key\ntrain,s1.png,A,f\ntrain,s2.png,B,f\ntest,s2.png,B,j\n",
        "stimuli": b"name,px,tilt\ns1,100,0.1\ns2,300,0.3\n",
    }
    upload(table_view, "Upload trials", lab=files["lab"])
    assert "no features" in table_view.drawn[1].data and "=" not in table_view.drawn[1].data
    upload(table_view, "Upload stimulus coordinates", stimuli=files["stimuli"])
    assert named(table_view, "feedback-values").label == ("train",)
    named(table_view, "recode-0").label = "A"
    named(table_view, "recode-1").label = "B"
    with pytest.raises(ValueError, match="no result yet"):
        table_view.finished()
    named(table_view, "Confirm").click()
    named(table_view, "standardize").value = True
    trials = table_view.finished()[1].trials
    assert trials["px"].tolist() == [-1, 1, 1]
    assert (trials["response"].tolist(), trials["label"].count()) == (["A", "A", "B"], 2)

    monkeypatch.chdir(tmp_path)
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    exec(table_view.code(table_view.state), namespace := {})
    pd.testing.assert_frame_equal(namespace["table"], trials)


def test_totals_with_a_column_for_each_response(table_view):
    upload(table_view, "Upload trials", totals=b"size,label,A,B\n1,A,9,1\n2,B,3,7\n")
    named(table_view, "response").label = "counts, a column each"
    named(table_view, "counts").label = ("A", "B")
    named(table_view, "Confirm").click()
    assert table_view.finished()[1].trials["count"].tolist() == [1, 1, 9, 1, 3, 7]


def test_k_of_n_totals(table_view):
    upload(table_view, "Upload trials", totals=b"size,label,yes,n\n1,A,9,10\n2,B,3,10\n")
    named(table_view, "response").label = "counts, a column each"
    named(table_view, "counts").label = ("yes",)
    named(table_view, "recode-0").label = "A"
    assert named(table_view, "total").label == "n"
    named(table_view, "Confirm").click()
    assert table_view.finished()[1].trials["count"].tolist() == [1, 1, 9, 1, 3, 7]


def test_a_sheet_and_several_columns_are_chosen_from_menus(table_view):
    rows = {"lab": list("aabb"), "who": 1, "x": [1, 2, 3, 4], "label": "A", "response": "A"}
    with pd.ExcelWriter(book := io.BytesIO()) as writer:
        pd.DataFrame(rows)[:2].to_excel(writer, sheet_name="Pilot", index=False)
        pd.DataFrame(rows).to_excel(writer, sheet_name="Main", index=False)
    upload(table_view, "Upload trials", book=book.getvalue())
    named(table_view, "sheet").label = "Main"
    named(table_view, "participant").label = "several columns…"
    named(table_view, "participant-several").label = ("lab", "who")
    named(table_view, "features").label = ("x",)
    named(table_view, "Confirm").click()
    data, look = table_view.finished()
    assert look.trials["participant"].tolist() == ["a / 1", "a / 1", "b / 1", "b / 1"]
    assert "Participant: 'lab', 'who'." in data.notes[0] and "Features: 'x'." in data.notes[0]


def test_an_error_names_a_control_and_no_option(table_view):
    upload(table_view, "Upload trials", lab=b"x,label,response\n1,Dog,Dog\n2,dog,Dog\n")
    assert "“Letter case matters”" in table_view.drawn[1].data
    assert "match_case" not in table_view.drawn[1].data


def test_a_class_can_be_fitted_but_its_trials_cannot_be_taken(monkeypatch):
    study = SimpleNamespace(name="squares", title="Squares", trials=example_trials()[:200])
    monkeypatch.setattr(classroom, "class_studies", lambda: {"Squares": study})
    monkeypatch.setitem(sources.DataChoice.declared()["source"].options, "class", "This class")
    table_view = YourTable()
    table_view.set(source="class")
    assert table_view.finished()[1].pictured.fit.responses == 200
    assert "simulated 01" not in table_view._preview.value
    with pytest.raises(ValueError, match="catlib export"):
        table_view.table(*table_view.drawn)
    # Nor in the moment after other data are chosen, while the class is still on screen.
    table_view.state = table_view.state.replace(source="example")
    with pytest.raises(ValueError, match="catlib export"):
        table_view.table(*table_view.drawn)


def test_stopping_keeps_the_finished_people_and_continuing_fits_the_rest():
    def stop_after_three():
        if view.job.progress.activity.endswith("3 of 12") and not stopped:
            stopped.append(view.job.stop())

    stopped = []
    view = FitOne(Visit(report=stop_after_three))
    view.set(by="participant", seed=7)
    first = view.finished()[1].pictured.fit.fits
    assert len(first) == 3
    named(view, "Continue").click()
    fits = view.finished()[1].pictured.fit.fits
    assert len(fits) == 12
    assert all(fits[name] is first[name] for name in first)


def test_the_newest_request_wins():
    async def change_twice():
        view = FitOne()
        view.set(model=catlib.Exemplar(metric=2), by="participant")
        await asyncio.sleep(0.1)
        view.set(model=catlib.Prototype(), by=None)
        while view.live.busy:
            await asyncio.sleep(0.01)
        return view.finished()[1].pictured.fit

    fit = asyncio.run(change_twice())
    assert (type(fit.model), fit.plan.by) == (catlib.Prototype, ())


def test_a_saved_fit_comes_back_only_on_its_own_trials(saved, shared):
    view = FitOne(Visit(download=saved.__setitem__))
    view.set(by="condition")
    named(view, "share-lapse").value = True
    table = view.table(*view.drawn)
    assert table["lapse"].nunique() == 1
    named(view, "Save fit").click()
    view.set(by=None, source="nosofsky1989")
    upload(view, "Open fit", mine=saved["catlib-fit.json"].encode())
    assert "fitted to other trials" in view.live.error
    view.set(source="example")
    pd.testing.assert_frame_equal(view.table(*view.drawn), table)
    upload(view, "Open fit", other=b"[1, 2]")
    assert "not a saved fit" in view.job.error


def test_data_that_arrive_elsewhere_are_found_on_coming_back(shared, monkeypatch, tmp_path):
    sources._published.cache_clear()
    monkeypatch.setenv("CATLIB_DATA", str(tmp_path))
    view = YourTable()
    view.set(source="nosofsky1989")
    assert isinstance(view.drawn[1].data, str)
    monkeypatch.setenv("CATLIB_DATA", str(shared / "data"))
    button, credit = view._source.credit.children
    assert "cl-hidden" not in button._dom_classes and "not on this computer" in credit.value
    view.arrive()
    assert view.drawn[1].result is not None
    assert "cl-hidden" in button._dom_classes and "Human data: " in credit.value


def test_published_sets_keep_their_own_jobs_but_only_a_few_between_them(shared):
    first, second = map(sources._published, ("nosofsky1989", "medin1978"))
    job = first.job("key", object)
    assert second.job("key", object) is not job and first.job("key", object) is job
    for key in range(20):
        second.job(key, object)
    assert first.job("key", object) is not job


def test_the_rival_similarity_is_offered_for_ratings_of_one_category():
    view = catlib_dashboard.show("your-data", "fit", trials=RATINGS, free="specificity").view
    assert any("rival similarity" in flag for flag in view.finished()[1].pictured.fit.flags)
    named(view, "fit-rival_similarity").value = True
    assert -view.finished()[1].pictured.fit.log_likelihood / 600 < 0.53


def test_a_files_own_blocks_reach_strategies():
    rows = "".join(f"1,{at // 8},{at % 4},{'AB'[at % 2]},{'AB'[at % 2]}\n" for at in range(16))
    table = YourTable(visit := Visit())
    upload(table, "Upload trials", lab=f"participant,block,x,label,response\n{rows}".encode())
    named(table, "keep").label = "block"
    named(table, "Confirm").click()
    view = PeoplesStrategies(visit)
    view.set(source="upload", blocks="kept_block")
    assert view.table(*view.drawn)["responses"].tolist() == [8, 8]


def test_a_networks_features_get_no_free_attention_and_no_warning_of_scales():
    rng = np.random.default_rng(0)
    stimuli = rng.normal(size=(30, 100)) * np.append(0.01, rng.uniform(0.5, 2, 99))
    trials = pd.DataFrame(stimuli).add_prefix("f").assign(participant=1, label=[*"AB"] * 15)
    view = catlib_dashboard.show("your-data", "fit", trials=trials.assign(response="A")).view
    data, result = view.finished()
    assert result.pictured.fit.plan.free == ("specificity", "lapse") and not data.scale_warning


def test_compare_warns_of_scales_and_saves_a_table_that_is_open_without_its_trials(saved):
    trials = example_trials()[:200].eval("size = 100 * size")
    app = catlib_dashboard.show("your-data", "compare", trials=trials, models="Alcove", folds=0)
    assert "ALCOVE: &#x27;size&#x27; varies" in app.view._scales.value
    table = app.view.table(*app.view.drawn)
    upload(view := CompareModels(), "Open fit", mine=app.view._keeping._json().encode())
    assert view.table(*view.drawn)["bic"].tolist() == table["bic"].tolist()


def test_recovery_leaves_out_numbers_with_one_true_value_and_counts_dots_off_the_scale():
    view, true = Recovery(), np.tile([-8.0, -2, 1, 4], 2) * np.repeat([0, 1], 4)
    names = np.repeat(["bound[A, x]", "bound[A, y]"], 4)
    table = pd.DataFrame({"parameter": names, "true": true, "fitted": 2 * true, "flagged": False})
    view._show_parameters(view.state, table)
    first, second = (panel.plot for panel in view._panels[:2])
    assert first.title == "Bound[A, y] (simulated)" and "2 off the scale" in first.note
    assert "cl-hidden" in second._dom_classes
