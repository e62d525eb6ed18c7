"""The floor for `pages`: a page whose slider only swaps a 200x200 image. Kernels run this file."""

import sys
import types
from dataclasses import dataclass

import numpy as np
from bokeh.models import ColumnDataSource

from catlib import Prototype
from catlib.settings import Settings, number
from catlib_dashboard import theme
from catlib_dashboard.pages import PAGES
from catlib_dashboard.view import View
from catlib_dashboard.widgets.bridge import Plot


@dataclass(frozen=True, kw_only=True)
class State(Settings):
    phase: float = number(0.0, "Shifts the stripes.", high=6)


class Bare(View):
    slug = title = question = "bare"
    state_type = State

    def build(self):
        self.source = ColumnDataSource({"image": []})
        figure = theme.figure()
        figure.image("image", 0, 0, 1, 1, source=self.source)
        return self.controls("phase"), Plot(figure)

    def compute(self, state):
        return np.tile(np.sin(np.arange(200, dtype=np.float32) / 9 + state.phase), (200, 1))

    def draw(self, state, result):
        self.source.data = {"image": [result]}


@dataclass(frozen=True, kw_only=True)
class Spare(Prototype):
    """`--models` takes only a file that defines a model."""


PAGES["bare"] = "Bare"
sys.modules["catlib_dashboard.pages.bare"] = types.SimpleNamespace(VIEWS=[Bare])
