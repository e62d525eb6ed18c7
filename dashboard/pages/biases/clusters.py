"""Fig. 4 of Canini et al. (2011): how many clusters the answers of people and of models need."""

import textwrap
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from catlib import Exemplar
from catlib.canini.clusters import model_clusters, people_clusters, study_clusters
from catlib.canini.presets import Preset, with_metric
from catlib.canini.study import Study, run_study
from catlib.core.jobs import Job, Steps
from catlib.core.model import Model
from catlib.settings import number, option

from ... import theme
from ...layout import Words, grid, group, row, set_visible
from ...live import Progress, RecentJobs
from ...plots.bars import Bar, Bars
from ...sources.chains import SOURCE_OPTIONS, ChainSource, ChainSources, shown_despite_errors
from ...state import model_choice
from ...view import TryThis, View
from .simulation import UNUSED, Seeded, study_job

MAX_LEARNERS = 10_000
_START_EFFECT_LIMIT = 0.1
_MEASURES = {"clusters": "patches (clusters) needed", "concentration": "concentration α"}
_METHOD = (
    "A bar is the mean of the last five generations, ± one standard error. The patches are "
    "counted by a random search, and Sweeps is how long it runs."
)
_READINESS = {
    "observed": "How readily they start a new patch",
    "study": "How readily Canini et al.'s models start one",
}
_RECTANGLES = "Rectangles need more, partly because their sizes are unevenly spaced."


@dataclass(frozen=True, kw_only=True)
class State(Seeded):
    source: str = option("carr", SOURCE_OPTIONS, "Whose chains stand on top.", label="Chains")
    metric: int = option(
        1,
        {1: "separable", 2: "integral"},
        "Which forms of the two models are fitted to your chains.",
        label="Dimensions",
        only_if={"source": ("upload",)},
    )
    sweeps: int = number(
        200,
        "How long the Gibbs sampler runs on each learner's answers.",
        low=20,
        high=5000,
        integer=True,
        log=True,
    )
    model: Model[Any] | None = model_choice(
        None,
        "A third model, run with these settings and no guessers. It is not fitted.",
        label="Add a model",
        features=("the x axis", "the y axis"),
        stimuli="grid",
        without=UNUSED,
        optional=True,
    )


@dataclass(frozen=True, eq=False)
class Counted:
    """`parts` holds the tables so far, by the keys of `Clusters._jobs`."""

    source: ChainSource
    parts: dict[str, pd.DataFrame]


class Clusters(View[State, Counted]):
    slug = "clusters"
    title = "Clusters"
    question = "Are people's categories as simple as a model's?"
    hint = (
        "People and models pass a sorting of shapes from learner to learner. The first chart "
        "counts the patches that it takes to draw the sortings that they end on: a few for neat "
        "stripes, and many for a patchwork. So a shorter bar is simpler. The other charts add "
        "detail."
    )
    first_step = "Press “A tidier learner” to add a model that matches people."
    state_type = State
    suggestions = (
        TryThis(
            "Too few sweeps",
            "Each learner's sampler runs twice, from few clusters and from many. After 20 sweeps "
            "the two runs almost never agree, so these bars cannot be trusted.",
            {"sweeps": 20},
        ),
        TryThis(
            "Run it properly",
            "At 2,000 sweeps the runs on people's answers agree, and the first bar has hardly "
            "moved from the quick look at 200. It takes ten times as long.",
            {"sweeps": 2000},
        ),
        TryThis(
            "A tidier learner",
            "Both fitted models need far more clusters than people. An exemplar learner that "
            "attends to angle and answers firmly needs about as few as they do.",
            {"model": Exemplar(attention=(1.9, 0.1), response_scaling=6, pooling="mean")},
        ),
    )

    def build(self) -> tuple[list[Any], Any]:
        self.live.cuts_steps_short = True
        self._recent = RecentJobs()
        self._sources = ChainSources(self)
        self._cards = {
            (panel, measure): Bars(f"{panel}-{measure}", "", label)
            for panel in ("observed", "study")
            for measure, label in _MEASURES.items()
        }
        self._metric = group(self.control("metric"))
        controls = [
            self.control("source"),
            self._metric,
            self._sources.widget,
            self.control("sweeps"),
            row(self.control("seed"), self._sources.save),
            self.control("model"),
            Words(_METHOD),
        ]
        plots = (card.plot for card in self._cards.values())
        return controls, grid(*plots, columns=(1, 1), rows=(1, 1.35))

    def compute(self, state: State) -> Iterator[Counted | Progress]:
        source = self._sources.get(state.source)
        return shown_despite_errors(self._steps(state, source), Counted(source, {}))

    def _steps(self, state: State, source: ChainSource) -> Iterator[Counted | Progress]:
        if source.chains and source.chains.lengths.sum() > MAX_LEARNERS:
            raise ValueError(f"This view takes at most {MAX_LEARNERS:,} learners.")
        jobs = self._jobs(state, source)

        def counted(*tables: pd.DataFrame | None) -> Counted:
            parts = zip(jobs, tables, strict=True)
            return Counted(source, {name: table for name, table in parts if table is not None})

        yield from self.live.follow(*jobs.values(), shape=counted, activity="Sampling clusters")

    def _jobs(self, state: State, source: ChainSource) -> dict[str, Job[pd.DataFrame]]:
        chains, model, metric = source.chains, state.model, _metric(state, source)
        options: dict[str, Any] = {"sweeps": state.sweeps, "rng": state.seed}
        jobs = {}

        def add(name: str, depends_on: Hashable, make: Callable[[], Job[Any]]) -> None:
            jobs[name] = self._recent((name, state.sweeps, state.seed, depends_on), make)

        def of_study(study: Job[Study]) -> Steps[pd.DataFrame | None]:
            yield from ((None, study.share / 2) for _ in study)
            for table, share in study_clusters.job(study.result(), **options).steps():
                yield table, (1 + share) / 2

        if chains:
            people = partial(people_clusters.job, chains, metric=metric, **options)
            add("observed", (source.parts, metric), people)
        if chains and model:
            preset = with_metric(Preset(model), metric)
            own = partial(model_clusters.job, preset, chains, **options)
            add("observed, own", (source.parts, preset), own)
        add("study", (), lambda: Job(lambda: of_study(run_study.job(rng=state.seed))))
        if model:
            study = study_job(Preset(model), True, state.seed)
            add("study, own", model, lambda: Job(lambda: of_study(study)))
        return jobs

    def draw(self, state: State, result: Counted) -> None:
        source = result.source
        self._sources.show_chains(state.source, source)
        set_visible(self._metric, state.source == "upload" and not source.stimuli)
        fitted = source.chains and source.chains.seen is not None
        beside = ", and models fitted to them" if fitted else ""
        titles = {
            "observed": source.name + beside if source.chains else "People",
            "study": "Another task: Canini et al.'s two categories (simulated)",
        }
        for panel, title in titles.items():
            rows = [
                (name.endswith("own"), bar)
                for name, table in result.parts.items()
                if name.startswith(panel)
                for bar in table[table["learners"] > 0].itertuples()
            ]
            sets = list(dict.fromkeys(bar.stimuli for _, bar in rows))
            rows.sort(key=lambda each: (sets.index(each[1].stimuli), each[0]))
            looks = [_looks(bar, state.model if own else None, source) for own, bar in rows]
            for measure in _MEASURES:
                self._cards[panel, measure].show(
                    [
                        Bar(label, getattr(bar, measure), color, getattr(bar, f"{measure}_error"))
                        for (label, color), (_, bar) in zip(looks, rows, strict=True)
                    ]
                )
            left, right = (self._cards[panel, measure].plot for measure in _MEASURES)
            left.title, right.title = title, _READINESS[panel]
            left.note = _origin(source, rows) if panel == "observed" else _RECTANGLES
            right.note = _verdict([bar for _, bar in rows])

    def table(self, state: State, result: Counted) -> pd.DataFrame:
        if not result.parts:
            raise ValueError("There is no result yet.")
        return pd.concat(result.parts.values(), ignore_index=True)

    def statements(self, state: State) -> str:
        assert self.drawn
        source = self.drawn[1].source
        metric, own = _metric(state, source), ""
        if state.model:
            own = f"Preset(catlib.{with_metric(Preset(state.model), metric).model.as_code()})"
        calls = []
        if source.chains:
            calls += [f"people_clusters(chains, metric={metric},"]
            calls += ["model_clusters(own, chains,"] if own else []
        calls += [f"study_clusters(run_study(rng={state.seed}),"]
        calls += [f"study_clusters(run_study(own, rng={state.seed}),"] if own else []
        lines = "".join(f"    {call} sweeps={state.sweeps}, rng={state.seed}),\n" for call in calls)
        setup = "\n".join(filter(None, [source.code, own and f"own = {own}"]))
        return f"""{setup}
table = pd.concat([
{lines}])
"""


def _metric(state: State, source: ChainSource) -> int:
    return source.stimuli.metric if source.stimuli else state.metric


def _looks(bar: Any, own: Model[Any] | None, source: ChainSource) -> tuple[str, str]:
    """A bar's label and colour."""
    if not bar.stimuli and not bar.settings:
        who, color = ("People", theme.PEOPLE) if source.human else ("File", theme.MUTED)
        return f"{who}, {bar.who} (n = {bar.learners:,})", color
    name = f"{own.title}, as set" if own else bar.who.capitalize()
    label = f"{bar.stimuli}: {name}" if bar.stimuli else f"{name} (simulated)"
    return textwrap.shorten(label, 40, placeholder="…"), theme.model_color(own or name)


def _origin(source: ChainSource, rows: list[Any]) -> str:
    if source.chains is None:
        return source.name
    if source.stimuli and not np.allclose(source.stimuli.space, source.chains.stimuli):
        return f"The file's coordinates are not the models' for {source.stimuli.title}, as below."
    if source.chains.seen is None:
        return "No model can be fitted without the column seen: the items that each was taught."
    return (
        "“Guessers” look random to one fitted model, and “sure guessers” to both." if rows else ""
    )


def _verdict(bars: list[Any]) -> str:
    if not bars:
        return ""
    shares = [bar.converged_share for bar in bars]
    agreeing = np.average(shares, weights=[bar.learners for bar in bars])
    moved = max(bar.start_effect for bar in bars)
    starts = f"two runs differ by up to {moved:.0%}"
    if moved > _START_EFFECT_LIMIT:
        return f"The search has not converged: {starts}. Raise Sweeps."
    return f"Steady: {starts} in a bar. Learner by learner, {agreeing:.0%} agree."
