"""What is downloaded is final and up to date, or else says how partial it is."""

import asyncio
import json

import pandas as pd
import pytest

import catlib
from catlib.fitting.simulation import example_trials
from catlib.fitting.storage import from_json
from catlib_dashboard.classroom import sources as classroom
from catlib_dashboard.classroom.experiments import find_experiment
from catlib_dashboard.sources.trials import DataChoice, example
from tests.dashboard.apps import Tab, named, until, upload, words_on
from tests.dashboard.classroom.students import quick_store, take_part


@pytest.fixture
def tab():
    return Tab()


@pytest.mark.parametrize(("page", "slug"), [("chains", "models"), ("mental-samples", "noise")])
def test_exports_asked_for_while_results_stream_in_wait_for_the_last(tab, page, slug):
    async def press_early():
        view = tab.go(page, slug)
        await until(lambda: view.drawn)
        early = view.drawn
        for what in ("table", "code", "figure"):
            tab.ask(what)
        assert not tab.messages
        assert "You will get the CSV and the code and the figure" in tab.status["activity"]
        await until(lambda: len(tab.messages) == 3)
        assert view.drawn is not early
        return view

    view = asyncio.run(press_early())
    pd.testing.assert_series_equal(
        tab.table(f"catlib-{slug}.csv")["mean"], view.table(*view.drawn)["mean"], check_dtype=False
    )
    assert tab.messages[1]["title"] == "The same numbers, in Python"
    assert tab.messages[2]["caution"] == ""


def test_exports_of_work_that_was_stopped_say_so(tab):
    async def stop_early():
        view = tab.go("chains", "models")
        await until(lambda: view.drawn)
        for what in ("table", "code", "figure"):
            tab.ask(what)
        view.live.stop()
        await until(lambda: len(tab.messages) == 3)

    asyncio.run(stop_early())
    assert tab.table("catlib-models-partial.csv")["partial"].str.startswith("Stopped with").all()
    assert tab.messages[1]["code"].startswith("# The numbers on the page are partial. Stopped")
    assert tab.messages[2]["caution"].startswith("Partial. Stopped")


def saved_and_report(tab):
    for label in ("Save fit", "Report"):
        named(tab.app.view, label).click()
    return tab.files["catlib-fit.json"], tab.files["catlib-report.html"].decode()


def test_a_stopped_fit_stays_marked_through_save_open_and_report(tab):
    async def stop_early():
        tab.app.follow("page=your-data&view=fit&by=participant&seed=81")
        view = tab.app.view
        await until(lambda: view.job.progress.share)
        tab.ask("stop")
        await until(lambda: not view.busy)
        return view.drawn[1].stopped

    stopped = asyncio.run(stop_early())
    assert stopped.startswith("Stopped with")
    saved, report = saved_and_report(tab)
    assert stopped in report
    assert "of the 12 groups" in " ".join(from_json(saved).restore(example_trials()).flags)

    other = Tab()
    view = other.go("your-data", "fit")
    upload(view, "Open fit", mine=saved)
    assert stopped in words_on(view.widget)
    again, report = saved_and_report(other)
    assert (from_json(again).stopped, stopped in report) == (stopped, True)
    other.ask("table")
    assert set(other.table("catlib-fit-partial.csv")["partial"]) == {stopped}
    named(view, "Rerun").click()
    assert "Stopped" not in words_on(view.widget)
    assert from_json(saved_and_report(other)[0]).stopped == ""


def test_a_saved_fit_opens_with_its_intervals_with_or_without_its_trials(tab):
    tab.app.follow("page=your-data&view=fit&intervals=profile")
    found = tab.app.view.table(*tab.app.view.drawn)
    saved, _ = saved_and_report(tab)

    other = Tab()
    view = other.go("your-data", "fit")
    upload(view, "Open fit", mine=saved)
    pd.testing.assert_frame_equal(view.table(*view.drawn), found, check_dtype=False)
    example().findings.clear()
    assert f"{found['low'][0]:.3f}" in saved_and_report(other)[1]
    view.set(source="upload")
    assert f"{found['low'][0]:.3f}" in words_on(view.widget)
    assert "cl-stale" not in view._stage._dom_classes


def test_every_recovery_is_in_the_report(tab):
    example().findings.clear()
    tab.app.follow("page=your-data&view=recovery&free=lapse&repeats=5")
    for change in ({"seed": 1}, {"repeats": 6}, {"free": "specificity"}):
        tab.app.view.set(**change)
    tab.go("your-data", "fit")
    assert saved_and_report(tab)[1].count("<h2>Parameter recovery") == 4


def test_a_class_is_followed_as_people_finish_and_are_deleted(tab, tmp_path, monkeypatch):
    store = quick_store(tmp_path)
    monkeypatch.setattr(classroom, "SERVING", True)
    monkeypatch.setattr(classroom, "class_database", lambda: store.database)
    monkeypatch.setitem(DataChoice.declared()["source"].options, "class", "This class")
    experiment = find_experiment("shepard-circles", True)
    for _ in range(4):
        take_part(store, experiment)
    tab.app.start_at("your-data", "fit", {"source": "class", "by": "participant", "free": "lapse"})
    view = tab.app.view

    def on_screen():
        return list(view.finished()[1].pictured.fit.fits)

    assert (on_screen(), tab.status["watching"]) == ([1, 2, 3, 4], True)
    tab.go("playground")
    store.delete([4])
    take_part(store, experiment)
    tab.go("your-data")
    assert on_screen() == [1, 2, 3, 5]

    store.delete([5])
    tab.ask("table")
    assert tab.table("catlib-fit.csv")["participant"].tolist() == [1, 2, 3]
    store.delete([3])
    saved, report = saved_and_report(tab)
    assert [each["group"] for each in json.loads(saved)["fits"]["Exemplar"]["groups"]] == [1, 2]
    assert "2 participants" in report

    assert "participant 2" in words_on(view.widget) and "Log likelihood" in words_on(view.widget)
    store.delete(None)
    tab.ask("look")
    assert "participant 2" not in words_on(view.widget)
    assert "Log likelihood" not in words_on(view.widget)


def test_an_upload_on_another_page_lets_a_fit_go_on(tab):
    async def upload_meanwhile():
        tab.app.start_at("your-data", "fit", {"model": catlib.Exemplar(metric=2)})
        view = tab.app.view
        await until(lambda: view.drawn)
        view.refresh = lambda: pytest.fail("The fit was started again.")
        tab.go("gradients").visit.keep("embeddings", object())
        tab.app.go_to("your-data")
        await until(lambda: not any(each.busy for each in tab.app._views.values()))
        return view.finished()[1].pictured.fit

    assert asyncio.run(upload_meanwhile()).model.metric == 2
