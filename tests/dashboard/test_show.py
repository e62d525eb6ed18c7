import asyncio

import numpy as np
import pandas as pd
import pytest

import catlib
from catlib.fitting import example_trials
from catlib.stimuli.grids import grid
from catlib_dashboard import show

MODEL = catlib.Prototype(specificity=1.25)
POINTS = np.random.default_rng(0).normal(size=(20, 3))


@pytest.fixture(scope="module")
def trials():
    return example_trials()[:184].drop(columns="condition")


def opened(*place, **arguments):
    """As in a kernel, where the work waits for the loop. It is not needed, so it is dropped."""

    async def call():
        return show(*place, **arguments)

    return asyncio.run(call())


def test_trials_and_a_model_open_their_fit(trials):
    trials = trials.copy()
    trials.attrs["order_known"] = False
    view = show("your-data", trials=trials, model=MODEL).view
    assert (view.slug, view.error, view.state.model) == ("fit", "", MODEL)
    fit = view.drawn[1].result.pictured.fit
    assert fit.design.fingerprint() == catlib.fit(MODEL, trials, []).design.fingerprint()
    assert fit.design.simulated and not fit.design.order_known
    namespace = {"frame": trials}
    exec(view.code(view.state), namespace)
    pd.testing.assert_frame_equal(namespace["table"], view.table(*view.drawn))


def test_trials_come_from_a_path_and_take_their_coordinates(tmp_path):
    table = pd.DataFrame({"participant": 1, "stimulus": [*"pqpq"], "label": [*"ABAB"]})
    table.assign(response=[*"BBAB"]).to_csv(tmp_path / "lab.csv", index=False)
    places = pd.DataFrame({"stimulus": ["q", "p"], "size": [2.5, 1.5]})
    view = opened("your-data", trials=tmp_path / "lab.csv", stimuli=places).view
    (uploaded,) = filter(None, view.visit.uploads.values())
    assert uploaded.reading.result["size"].tolist() == [1.5, 2.5, 1.5, 2.5]
    with pytest.raises(ValueError, match="more than one way"):
        show("your-data", "fit", trials=tmp_path / "lab.csv", stimuli=places)


@pytest.mark.parametrize(
    ("page", "field"),
    [("chains", "learner"), ("playground", "first"), ("biases", "model"), ("classics", "model")],
)
def test_model_is_the_model_on_every_page(page, field):
    state = opened(page, model=MODEL).view.state
    assert getattr(state, field) == MODEL and state.declared()[field].applies_to(state)


@pytest.mark.parametrize("page", ["gradients", "mental-samples"])
def test_stimuli_take_the_place_of_the_pages_own(page):
    view = opened(page, stimuli=(POINTS, ["a", "b"] * 10)).view
    table = view.visit.uploads[view.replaced_by_upload].upload.reading.result
    assert (table.stimuli == POINTS).all() and table.labels.tolist() == ["a", "b"] * 10


@pytest.mark.parametrize("page", ["chains", "biases"])
def test_chains_open_the_view_that_analyses_them(page):
    chains = catlib.iterate(MODEL, grid(), grid()[:, 0] // 4, chains=3, generations=2, rng=0)
    view = opened(page, chains=chains).view
    (given,) = view.visit.uploads["chains"].reading.result
    assert view.state.source == "upload" and (given.codes == chains.codes).all()
    assert given.about["simulated"]


def test_a_panel_is_alone_and_hidden_controls_are_gone():
    view = opened("chains", panel=2, hide=["model", "seed"], stimuli="rectangles").view
    controls, stage = view.widget.children
    (card,) = stage.children
    hidden = {name for name, each in view._controls if "cl-hidden" in each.widget._dom_classes}
    assert {"learner", "seed"} <= hidden and "train_size" not in hidden
    assert "cl-hidden" not in controls._dom_classes and view.state.stimuli == "rectangles"
    controls, stage = opened(
        "chains", panel=card.title.upper(), hide="controls"
    ).view.widget.children
    assert [each.title for each in stage.children] == [card.title]
    assert "cl-hidden" in controls._dom_classes


@pytest.mark.parametrize(
    ("place", "arguments", "message"),
    [
        ("chains", {"trials": pd.DataFrame()}, "page 'chains' does not take trials="),
        ("chains", {"stimuli": POINTS}, "does not take stimuli=. Its setting"),
        ("chains", {"train_sise": 8}, "Did you mean 'train_size'"),
        ("chains models", {"chains": "x.csv"}, "does not take chains=. These do: 'people'"),
        ("chains", {"chains": "x.csv", "brush": 1}, "takes chains= and brush= together"),
        ("chains", {"chains": [1]}, "chains must be a Chains"),
        ("chains", {"model": "Exemplar"}, "must be a model"),
        ("chains", {"panel": 9}, "none of the cards .* They are: 1 "),
        ("chains", {"hide": "sead"}, "Did you mean 'seed'"),
        ("gradients", {"stimuli": POINTS[:, :1]}, "at least 2 features"),
    ],
)
def test_mistakes_are_named(place, arguments, message):
    with pytest.raises(ValueError, match=message):
        show(*place.split(), **arguments)
