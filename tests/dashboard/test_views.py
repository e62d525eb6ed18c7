"""What every view must do, checked without a browser."""

from urllib.parse import parse_qsl, urlencode

import ipywidgets as widgets
import numpy as np
import pandas as pd
import pytest

from catlib.settings import Number, Option
from catlib_dashboard import theme
from catlib_dashboard.layout import bare
from catlib_dashboard.links import RESERVED, link_fields, restore
from catlib_dashboard.live import Progress
from catlib_dashboard.pages import PAGES, views_of

VIEWS = {f"{page}/{kind.slug}": kind for page in PAGES for kind in views_of(page)}


@pytest.fixture(params=VIEWS, scope="module")
def view(request):
    return VIEWS[request.param]()


def first_answer(view, state):
    result = view.compute(state)
    if hasattr(result, "__next__"):
        result = next(step for step in result if not isinstance(step, Progress))
    return result


def test_its_code_gives_its_table(view, shared):
    view.set_state(view.suggested_state(0) if view.suggestions else view.state)
    assert view.live.error == ""
    state, result = view.drawn
    assert state == view.state
    if "code" in view.tools:
        namespace = {}
        exec(view.code(state), namespace)
        pd.testing.assert_frame_equal(
            namespace["table"].reset_index(drop=True),
            view.table(state, result).reset_index(drop=True),
            check_dtype=False,
        )


def test_it_draws_at_both_ends_of_every_control(view):
    opening = view.state_type()
    for name, setting in opening.declared().items():
        if isinstance(setting, Number) and name != "seed":
            values = [*setting.span, *setting.words]
        else:
            values = list(setting.options) if isinstance(setting, Option) else []
        needed = {other: allowed[0] for other, allowed in setting.only_if.items()}
        for value in values:
            if value != setting.default:
                state = opening.replace(**needed, **{name: value})
                assert getattr(state, name) == value
                view.draw(state, first_answer(view, state))


@pytest.mark.parametrize("name", [name for name, kind in VIEWS.items() if kind.for_drawing])
def test_its_work_reads_no_field_that_is_only_for_drawing(name, shared, monkeypatch):
    view = VIEWS[name]()
    state, read = view.state_type(), set()

    def note(self, name):
        read.add(name)
        return object.__getattribute__(self, name)

    monkeypatch.setattr(view.state_type, "__getattribute__", note)
    first_answer(view, state)
    assert not read & set(view.for_drawing)


def test_its_links_restore_its_states(view):
    assert not set(view.state.declared()) & set(RESERVED)
    for state in (view.state_type(), *map(view.suggested_state, range(len(view.suggestions)))):
        fields = dict(parse_qsl(urlencode(link_fields(state)), keep_blank_values=True))
        assert restore(view.state_type(), fields) == (state, [])


def test_a_download_that_waits_for_its_work_is_made_when_that_ends(view):
    made = []

    def ask(_):
        view.export("CSV", lambda: made.append(view.busy))

    for worker in (view.live, view.job):
        worker.request(lambda: None, ask)
    assert made == [False, False]


def test_every_job_size_has_a_limit(view):
    for name, setting in view.state.declared().items():
        if isinstance(setting, Number) and setting.integer:
            with pytest.raises(ValueError, match=name):
                view.state.replace(**{name: 10**12})


def test_it_leaves_alone_the_layout_and_styles_that_bare_widgets_share(view):
    for kind in (widgets.Button, widgets.Dropdown, widgets.HTML, widgets.FloatSlider):
        shared, fresh = bare(kind), kind()
        assert shared.layout.get_state() == fresh.layout.get_state()
        assert shared.style.get_state() == fresh.style.get_state()


def test_a_figure_is_sent_its_data_only_when_they_change():
    source, sent = theme.source("x"), []
    source.on_change("data", lambda attr, old, new: sent.append(new["x"][0][0]))
    for first in (1, 1, 2):
        theme.fill(source, x=[np.array([first, np.nan])])
    assert sent == [1, 2]
