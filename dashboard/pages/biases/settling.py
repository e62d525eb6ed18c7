"""Convergence: the structures that chains settle on, and when."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from catlib.canini.settling import FEWEST_CHAINS, LAST_GENERATIONS, Convergence, convergence
from catlib.canini.study import Study
from catlib.settings import flag, number, option
from catlib.stimuli.grids import LEVELS
from catlib.stimuli.maps import stimulus_map
from catlib.stimuli.sets import STIMULUS_SETS

from ... import theme
from ...layout import counted, divide, grid, group, row, set_visible
from ...live import Progress
from ...plots.cells import Cells
from ...plots.chain_rows import ChainRows
from ...sources.chains import SOURCE_OPTIONS, ChainSource, ChainSources
from ...view import TryThis, View
from .simulation import SIMULATION_CONTROLS, StudySettings, follow_study

_LEVELS_OF_P = (0.01, 0.05)
_SHADES_OF_P = np.array([theme.GRADIENT[225], theme.GRADIENT[125], "#eef0f4"])


@dataclass(frozen=True, kw_only=True)
class State(StudySettings):
    source: str = option(
        "simulated", {"simulated": "Simulated"} | SOURCE_OPTIONS, "Whose chains.", label="Chains"
    )
    stimuli: str = option(
        "all",
        {"all": "All four sets"} | {key: each.title for key, each in STIMULUS_SETS.items()},
        "Canini et al. pool the four sets.",
    )
    clusters: int = number(
        10, "How many kinds of structure to find.", label="Kinds", low=2, high=12, integer=True
    )
    resemblance: float = number(
        0.2,
        "The normalised mutual information that a structure needs with a medoid to count as its "
        "kind. At 0, as in Canini et al., even noise counts as some kind.",
        high=0.6,
    )
    tests: bool = flag(
        False, "Compare each generation with each other one.", label="Show the statistical tests"
    )


@dataclass(frozen=True, eq=False)
class Settled:
    source: ChainSource
    found: Convergence | None = None


class Settling(View[State, Settled]):
    slug = "convergence"
    title = "Convergence"
    question = "When each learner teaches the next, where do the categories end up?"
    hint = (
        "Each learner sorts shapes into colours, and teaches the next. A small map is one such "
        "sorting. Do they end on a few favourite kinds of map, or in a mess (“none”)? On top is "
        "how often they end on each. The table follows each kind from the first teacher to the "
        "last learner."
    )
    first_step = "Press “People make stripes” to see real people."
    state_type = State
    for_drawing = ("tests",)
    suggestions = (
        TryThis(
            "People make stripes",
            "Carr et al.'s people start from random labels, like no kind at all. Their commonest "
            "ending is upright stripes: categories of angle alone.",
            {"source": "carr"},
        ),
        TryThis(
            "Prototypes on circles",
            "Laplace prototypes measure each dimension on its own, so the commonest kinds split "
            "the circles along one axis. The interlocked and island starts die out.",
            {"learners": "prototype", "stimuli": "shepard-circles"},
        ),
        TryThis(
            "Count noise too",
            "Canini et al. give every structure a kind. Under variation of information noise is "
            "nearest to whatever is most lopsided, so a lopsided map now heads the gallery.",
            {"resemblance": 0},
        ),
    )

    def build(self) -> tuple[list[Any], Any]:
        self._sources = ChainSources(self, any_coordinates=True)
        self._simulation = group(*self.controls("stimuli", "learners", *SIMULATION_CONTROLS))
        self._gallery = _Gallery()
        self._shares = Cells(
            "shares", "How common each kind is in each generation (%)", "generation", "kind"
        )
        bands = [*(f"p < {level:g}" for level in _LEVELS_OF_P), "no sign"]
        self._tests = {
            "chi_square_p": Cells(
                "chi-square", "Do two generations differ?", "generation", "generation"
            ),
            "permutation_p": Cells(
                "permutation", "The same, by another test", "generation", "generation"
            ),
        }
        for test in self._tests.values():
            test.explain(bands, _SHADES_OF_P.tolist())
        controls = [
            self.control("source"),
            self._sources.widget,
            *self.controls("clusters", "resemblance"),
            row(self.control("seed"), self._sources.save),
            self._simulation,
            self.control("tests"),
        ]
        tests = (test.plot for test in self._tests.values())
        self._below = grid(self._shares.plot, *tests)
        return controls, grid(self._gallery.widget, self._below, rows=(1, 2.1))

    def compute(self, state: State) -> Settled | Iterator[Settled | Progress]:
        if state.source != "simulated":
            return _settled(state, self._sources.get(state.source))

        def so_far(study: Study) -> Settled | None:
            source = _simulated(state, study)
            return _settled(state, source) if source.chains else None

        return follow_study(self.live, state, so_far)

    def draw(self, state: State, result: Settled) -> None:
        source, found = result.source, result.found
        set_visible(self._simulation, state.source == "simulated")
        self._sources.show_chains(state.source, source)
        divide(self._below, (1.3, 1, 1) if state.tests else (1,))
        for test in self._tests.values():
            set_visible(test.plot, state.tests)
        if found is None:
            self._gallery.clear(source.name)
            for card in (self._shares, *self._tests.values()):
                card.clear()
            return
        chains = source.required()
        kinds = [*map(str, range(1, len(found.gallery) + 1)), "none"]
        self._gallery.show(source, found, kinds)

        generations = [str(generation) for generation in range(chains.generations + 1)]
        # The share of a kind among one or two chains would be the darkest cell.
        enough = (chains.reached.sum(axis=0) >= min(FEWEST_CHAINS, len(chains))).sum()
        shares = found.shares[:enough].T
        shades = np.array(theme.GRADIENT)[(255 * np.sqrt(shares)).astype(int)]
        self._shares.show(100 * shares, shades, generations[:enough], kinds, written=".0f")
        few = " Too few chains go on from here." if enough < len(generations) else ""
        self._shares.plot.note = _verdict(found) + few
        for name, test in self._tests.items() if state.tests else ():
            p = getattr(found, name)[1:, :-1]
            p = np.where(np.tri(len(p), dtype=bool), p, np.nan)
            shades = _SHADES_OF_P[np.digitize(p, _LEVELS_OF_P)]
            test.show(p, shades, generations[:-1], generations[1:])
        self._tests[
            "chi_square_p"
        ].plot.note = "Canini et al.'s chi-square test. It ignores who taught whom."
        self._tests["permutation_p"].plot.note = "A permutation test, which keeps each chain whole."

    def table(self, state: State, result: Settled) -> pd.DataFrame:
        if result.found is None:
            raise ValueError(result.source.name)
        return result.found.table()

    def statements(self, state: State) -> str:
        return f"""{self._sources.code}
found = convergence(
    chains, clusters={state.clusters}, resemblance={state.resemblance}, rng={state.seed}
)
table = found.table()
"""


class _Gallery:
    """The medoids in two cards, which a phone stacks."""

    def __init__(self) -> None:
        self._first, self._rest = (
            ChainRows("gallery", ""),
            ChainRows("rarer", ""),
        )
        self.widget = grid(self._first.plot, self._rest.plot, columns=(1, 1))

    def clear(self, reason: str) -> None:
        for card in (self._first, self._rest):
            card.show(np.full((1, 5, LEVELS**2), -1), column_labels=[])
        self._first.plot.title, self._first.plot.note = "No chains yet", reason
        self._rest.plot.title = "More kinds"

    def show(self, source: ChainSource, found: Convergence, kinds: list[str]) -> None:
        chains = source.required()
        labels = [f"{k} ({share:.0%})" for k, share in zip(kinds, found.final_shares, strict=True)]
        # Generation by generation, so that the example is as late a map as there is.
        unlike = chains.codes.swapaxes(0, 1)[len(found.gallery) == found.assignments.T]
        maps = np.concatenate([found.gallery, unlike[-1:]])
        labels = labels[: len(maps)]
        example = "“None” counts messy or one-off maps, such as the last one here."
        self._rest.plot.note = example if len(unlike) else "Every map is of some kind."
        set_visible(self._rest.plot, len(maps) > 1)
        middle, places = (len(maps) + 1) // 2, stimulus_map(chains.stimuli)
        for card, half in ((self._first, slice(middle)), (self._rest, slice(middle, None))):
            if names := labels[half]:
                card.show(maps[None, half], source.stimuli, column_labels=names, places=places)
        self._first.plot.title = f"{source.name}: kinds found in {counted(len(chains), 'chain')}"
        self._rest.plot.title = (
            f"More kinds. {found.final_shares[-1]:.0%} end in a mess, or a one-off"
        )
        self._first.plot.note = (
            "A typical map of each kind, and its share of the last five generations."
        )
        if places.size != len(chains.stimuli):
            self._first.plot.note += " A cell shows the stimulus nearest to it."


def _simulated(state: State, study: Study) -> ChainSource:
    ((learner, by_set),) = study.chains.items()
    if state.stimuli == "all":
        parts, taken = tuple(by_set.values()), f"pooled({learner!r})"
    else:
        parts, taken = (by_set[state.stimuli],), f"chains[{learner!r}][{state.stimuli!r}]"
    code = f"{state.study_code()}\nchains = study.{taken}"
    return ChainSource(f"{state.name} (simulated)", parts, code)


def _settled(state: State, source: ChainSource) -> Settled:
    if source.chains is None:
        return Settled(source)
    options: dict[str, Any] = {"clusters": state.clusters, "resemblance": state.resemblance}
    return Settled(source, convergence(source.chains, rng=state.seed, **options))


def _verdict(found: Convergence) -> str:
    if len(found.assignments) < FEWEST_CHAINS:
        return f"With fewer than {FEWEST_CHAINS} chains, no test can tell if they settle."
    if not found.tested:
        return f"Too few chains reach generation {LAST_GENERATIONS} to tell if they settle."
    if found.settled_by is None and len(found.tested) == 1:
        return "They leave their starts, but most are too short to tell if they settle."
    if found.settled_by is None:
        return f"Not settled by generation {found.tested[-1]}, the last that can be tested."
    since = f"generation {found.settled_by}" if found.settled_by else "the start"
    noise = ". Most end in a mess, on no favourite kind" if found.final_shares[-1] > 0.5 else ""
    return f"Statistical tests find no more than chance changes from {since} on{noise}."
