"""Pages offer only the controls that change their pictures, and those that a link allows."""

import numpy as np
import pytest

import catlib
from catlib_dashboard.app import App
from catlib_dashboard.pages.classics import FiveFourView, OrderView
from catlib_dashboard.pages.playground import Playground


def offered(widget):
    """The names of the controls on show within a widget."""
    if "cl-hidden" in widget._dom_classes:
        return set()
    children = getattr(widget, "children", ())
    shown = children[:1] if "cl-menu-only" in widget._dom_classes else children
    own = {name[7:] for name in widget._dom_classes if name.startswith("cl-set-")}
    return own.union(*map(offered, shown))


def first_answer(view, model):
    view.state = view.state.replace(model=model)
    view.hide(())
    view.draw(view.state, next(view.compute(view.state)))
    return offered(view.widget) - {"model"}


@pytest.mark.parametrize(
    ("kind", "model"),
    [
        (OrderView, catlib.Rational(inference="particles")),
        (FiveFourView, catlib.Rational()),
        (FiveFourView, catlib.Hdp()),
        (FiveFourView, catlib.HdpPpca()),
    ],
)
def test_every_slider_of_a_classic_changes_its_numbers(kind, model):
    names = first_answer(kind(), model)
    assert len(names) > 3
    for name in names:
        setting = model.declared()[name]
        values = setting.span if hasattr(setting, "span") else setting.options
        models = [model, *(model.replace(**{name: value}) for value in values)]
        results = [kind.design.run(each, learners=4, rng=0).values for each in models]
        assert np.ptp(results, axis=0).max() > 1e-6, name


def test_a_model_that_cannot_take_part_has_no_sliders():
    view = OrderView()
    assert first_answer(view, catlib.Exemplar()) == set()
    assert "coupling" in first_answer(view, catlib.Rational())


def test_a_lesson_link_hides_the_playgrounds_own_controls():
    app = App()
    app.follow("page=playground&panels=2&hide=controls")
    assert isinstance(app.view, Playground)
    assert offered(app.view.widget) == set()
    app.follow("page=playground&panels=2&hide=first,trials")
    assert offered(app.view.widget) & {"first", "second", "trials"} == {"second"}
