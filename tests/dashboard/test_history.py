"""A page's settings across its views, and undoing changes to them."""

import asyncio
import math
from dataclasses import dataclass

import pytest

import catlib
import catlib_dashboard
from catlib.settings import Settings, number
from catlib_dashboard import history
from catlib_dashboard.controls import control_for
from catlib_dashboard.history import History
from catlib_dashboard.pages.chains import shared as chains
from catlib_dashboard.sliders import type_into
from tests.dashboard.apps import Tab, named, until


@dataclass(frozen=True, kw_only=True)
class Pair(Settings):
    x: float = number(0, "")
    y: float = number(0, "")


def changed(page, **changes):
    before = page.state(Pair)
    page.record("view", before, before.replace(**changes))


def undone(page):
    states = []
    while "undo" in page.possible:
        page.step("undo")
        states.append(page.state(Pair))
    return states


def test_a_drag_is_one_step_and_a_pause_or_another_control_starts_the_next(monkeypatch):
    page, clock = History(), [0.0]
    monkeypatch.setattr(history, "monotonic", lambda: clock[0])
    for x in range(1, 100):
        clock[0] += 0.1
        changed(page, x=x)
    clock[0] += 1
    changed(page, x=200)
    changed(page, y=1)
    page.jump("view", Pair(x=200, y=2))
    changed(page, y=3)
    assert undone(page) == [Pair(x=200, y=2), Pair(x=200, y=1), Pair(x=200), Pair(x=99), Pair()]
    page.step("redo")
    assert page.state(Pair) == Pair(x=99)
    changed(page, y=5)
    assert page.possible == ["undo"]


def test_only_the_latest_steps_are_kept():
    page = History()
    for x in range(1, history.MOST_STEPS + 11):
        page.jump("view", Pair(x=x))
    assert undone(page)[-1] == Pair(x=10)


def test_a_notebooks_settings_are_where_undo_ends():
    app = catlib_dashboard.show("playground", panels=1)
    assert (app.view.drawn[0].panels, app._frame.status["steps"]) == (1, [])


@pytest.fixture(scope="module")
def tab():
    return Tab()


@pytest.mark.parametrize(
    ("page", "made", "menu"),
    [
        ("playground", {"structure": "own", "own": "A1010B8080"}, "structure"),
        ("chains", {"start": "painted", "painted": "0123" * 16}, "start"),
    ],
)
def test_what_was_made_by_hand_outlasts_a_suggestion(tab, page, made, menu):
    view = tab.go(page)
    view.set(**made)
    own = view.state
    tried = tab.ask("suggestion", index=0).state
    assert (tried != own, tab.status["suggestion"]) == (True, 0)
    assert tab.ask("undo").drawn[0] == own
    assert tab.ask("redo").drawn[0] == tried
    view.set(**{menu: made[menu]})
    assert {name: getattr(view.state, name) for name in made} == made


def test_a_shared_setting_survives_a_view_that_lacks_it(tab):
    tab.go("gradients", "models").set(size=400)
    tab.go("gradients", "example").set(size=25, examples="0.1,0.2")
    tab.go("gradients", "experience")
    for slug in ("models", "example"):
        state = tab.go("gradients", slug).drawn[0]
        assert (state.size, state.examples) == (25, "0.1,0.2")
    assert [tab.ask("undo").state.size, tab.ask("undo").state.size] == [400, 34]
    assert tab.app.view.slug == "models"


def test_a_chosen_model_survives_compare_and_recovery(tab):
    async def visit():
        views = [tab.go("your-data", "fit")]
        views[0].set(model=catlib.Prototype())
        for slug in ("compare", "recovery"):
            views.append(tab.go("your-data", slug))
            views[-1].job.stop()
        tab.go("your-data", "fit")
        await until(lambda: not any(view.busy for view in views))
        return views

    fit, _, recovery = asyncio.run(visit())
    assert type(fit.finished()[1].pictured.fit.model) is catlib.Prototype
    assert recovery.state.model == catlib.Prototype()


def test_svi_ends_when_its_world_is_turned_on_another_tab(tab):
    async def visit():
        view = tab.go("gradients", "pyro")
        view.set(steps=5000)
        await until(lambda: not view.busy)
        named(view, "Run SVI").click()
        await until(lambda: view.drawn[1].svi)
        assert "of 5,000" in view.shortfall(*view.drawn)
        other = tab.go("gradients", "example")
        other.set(rotation=70)
        tab.go("gradients", "pyro")
        answered = view.job.progress.share or 0
        await until(lambda: not view.job.busy or (view.job.progress.share or 0) > answered + 0.02)
        assert not view.job.busy
        await until(lambda: not (view.busy or other.busy))
        return view.drawn

    state, fits = asyncio.run(visit())
    assert (state.rotation, fits.svi, tab.status["activity"]) == (70, None, "")


@pytest.mark.parametrize(
    ("text", "value"),
    [
        (" 100\n", 100),
        ("37.5", 37.5),
        ("0,125", 0.125),
        ("1,500", 1500),
        ("∞", math.inf),
        ("Map", "map"),
        ("-1", None),
        ("nan", None),
        ("lots", None),
    ],
)
def test_a_number_typed_on_a_stepped_slider_is_used_or_refused(text, value):
    setting = number(1, "", label="Reach", usual=(1, 10), words=("map", math.inf))
    got = []
    control = control_for("x", setting.metadata["setting"], got.append)
    slider = int(control.widget._dom_classes[-1].removeprefix("cl-slider-"))
    if value is None:
        with pytest.raises(ValueError, match="Reach must be a number"):
            type_into(slider, text)
    else:
        type_into(slider, text)
    assert got == ([] if value is None else [value])


def test_play_leaves_no_steps_to_undo_and_gives_way_to_a_suggestion(monkeypatch):
    monkeypatch.setattr(history, "_DRAG_SECONDS", 0)
    monkeypatch.setattr(chains, "_SECONDS_A_STEP", 0.02)

    async def play():
        view = (tab := Tab()).go("chains", "models")
        view.set(train_size=20)
        await until(lambda: view.drawn and not view.busy)
        (button := named(view, "Play")).click()
        await until(lambda: button.description == "Play")
        assert tab.ask("undo").state == view.state_type()
        button.click()
        await until(lambda: view.state.generation != "all")
        tab.ask("suggestion", index=1)
        await until(lambda: button.description == "Play")
        assert tab.status["suggestion"] == 1 and view.state.generation == "all"
        await until(lambda: not view.busy)

    asyncio.run(play())


def test_a_picture_of_earlier_settings_fades_and_is_not_saved_when_the_new_ones_fail():
    view = (tab := Tab()).go("chains", "models")
    view.set(kinds="attention", learner=catlib.DecisionBound())
    tab.ask("table")
    assert "cl-stale" in view._pane._dom_classes and not tab.files
    assert "no attention" in tab.status["error"]
    tab.ask("undo")
    tab.ask("table")
    assert "cl-stale" not in view._pane._dom_classes and tab.files
