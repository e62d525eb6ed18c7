"""What the five experiments' views have in common."""

import functools
import html
from abc import abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import ipywidgets as widgets
import pandas as pd

from catlib.classics import Experiment, Outcome
from catlib.classics.conditions import Conditions, has_fixed_attention
from catlib.core.jobs import Job
from catlib.core.model import Model
from catlib.settings import Settings, flag
from catlib.stimuli.suited import StimulusKind

from ... import theme
from ...classroom import sources
from ...layout import (
    Words,
    button,
    card,
    grid,
    group,
    markup,
    row,
    section,
    set_class,
    set_visible,
)
from ...live import Progress
from ...plots.curves import Curve
from ...sources.control import DataSource
from ...sources.of_class import with_class
from ...state import ModelChoice, model_choice, random_seed
from ...view import View
from .board import Board
from .marks import Mark, can, marking
from .running import (
    FEWEST_LEARNERS,
    Setup,
    Simulation,
    Task,
    Verdict,
    affordable,
    enough,
    search,
    simulation,
    variant,
    with_people,
)

# Roughly the seconds for the first picture, and for its refinement.
_FIRST, _REFINED = 0.02, 2.0


def learner(default: Model[Any], stimuli: StimulusKind, *unused: str, labelled: bool = True) -> Any:
    """Declare the field `model`. `unused` settings change nothing in this experiment."""
    # Each experiment sets its own passes, and none has a use for guessing.
    without = ("passes", "lapse", *unused)
    without += ("HdpPpca.concentration",) if labelled else ()
    without += ("Hdp.spread", "Rational.spread") if stimuli == "binary" else ("value_prior",)
    meaning = "The model that takes part."
    return model_choice(default, meaning, stimuli=stimuli, without=without)


def own_attention() -> Any:
    """Declare the field `attention_by_condition`."""
    meaning = (
        "This model does not learn where to look. Give it, in each condition, the weights that "
        "get most of the taught items right, as Nosofsky proposed that people find."
    )
    return flag(False, meaning, label="Attention by condition")


@dataclass(frozen=True, kw_only=True)
class Classic(Settings):
    """Each view redeclares `model`, so that it opens on one that suits its experiment."""

    model: Model[Any]
    seed: int = random_seed()

    @property
    def setup(self) -> Setup:
        wanted = getattr(self, "attention_by_condition", False)
        return Setup(self.model, wanted and has_fixed_attention(self.model))


@dataclass(frozen=True, eq=False)
class Standing:
    """The chosen model's verdict, and every model's mark so far."""

    experiment: Experiment
    chosen: Verdict
    marks: dict[str, Mark]


class ClassicView(View[Classic, Standing]):
    """Subclasses name the experiment, and define `build_figures` and `draw_figures`."""

    design: ClassVar[Experiment]
    #: The name of people's data, if they must be downloaded.
    published: ClassVar[str] = ""
    #: The source of people's numbers, if they need no download.
    credit: ClassVar[str] = ""
    #: What researchers still argue about.
    dispute: ClassVar[str]

    @abstractmethod
    def build_figures(self) -> widgets.Widget: ...

    @abstractmethod
    def draw_figures(self, experiment: Experiment, simulation: Simulation | None) -> None:
        """Show people if the experiment has them, and the model if it could take part."""

    def build(self) -> tuple[list[Any], Any]:
        choice = self.state.declared()["model"]
        assert isinstance(choice, ModelChoice)
        self.live.cuts_steps_short = self.job.cuts_steps_short = True
        self._simulation = functools.lru_cache(maxsize=100)(simulation)
        self._models, self._opening = choice, choice.opening
        self._on_screen: tuple[Experiment, Verdict] | None = None
        self._fitted: tuple[Experiment, Classic] | None = None
        self._board = Board(self._opening, self._load)
        self._claims, self._basis = markup("cl-claims"), Words()
        self._fit_note = Words()
        self._source = DataSource(self, "people's data")
        self._choice = self.control("model")
        fit = row(button("Fit", self._fit, primary=True), self.control("seed"))
        self._fitting = group(fit, self._fit_note)
        self._has_conditions = isinstance(self.design, Conditions)
        by_condition = ["attention_by_condition"] if self._has_conditions else []
        self._attention = group(*self.controls(*by_condition))
        words = f"<summary>What is in dispute?</summary>{html.escape(self.dispute)}"
        dispute = markup("cl-dispute", value=f"<details>{words}</details>")
        whose = ["people"] if sources.SERVING and "people" in self.state.declared() else []
        people = section("People"), *self.controls(*whose), self._source.widget, Words(self.credit)
        controls = [dispute, self._choice, self._attention, self._fitting, *people]
        effect = card("Like people now?", self._claims, self._basis)
        verdicts = grid(effect, self._board.widget, rows=(0, 1))
        return controls, grid(self.build_figures(), verdicts, columns=(2.9, 1))

    def _load(self, setup: Setup) -> None:
        self.set(**setup._asdict() if self._has_conditions else {"model": setup.model})

    @property
    def _of_class(self) -> bool:
        return getattr(self.state, "people", "") == "class"

    @property
    def experiment(self) -> Experiment:
        """The design, with the class's numbers or else the published ones."""
        if not self._of_class:
            return self._with_published
        studies = {each.name: each for each in self._source.of_class().values()}
        return with_class(self.design, studies.get(self.slug))

    @property
    def _with_published(self) -> Experiment:
        at_hand = self.published and self._source.published(self.published)
        return with_people(self.design) if at_hand else self.design

    def compute(self, state: Classic) -> Iterator[Standing | Progress]:
        plain, setup, own = self.experiment, state.setup, type(state.model).__name__
        experiment = variant(plain, setup.attention_by_condition)

        def sized(count: Callable[..., int], seconds: float) -> Job[Verdict]:
            learners = count(experiment, state.model, seconds)
            return self._simulation(Task(experiment, state.model, state.seed, learners))

        # Samplers come last, so that they hold up no other mark.
        in_turn = sorted(self._opening.items(), key=lambda pair: pair[1].stochastic)
        listed = {name: marking(self.slug, self._with_published, each) for name, each in in_turn}
        refined = sized(enough, _REFINED)
        quick = (refined if refined.finished else sized(affordable, _FIRST)).run()

        def standing(chosen: Verdict | None, *so_far: Mark | None) -> Standing:
            marks = {name: mark for name, mark in zip(listed, so_far, strict=True) if mark}
            unfound = own in marks and marks[own].kind == "none"
            if unfound and isinstance(chosen, Simulation) and chosen.outcome.gets_effect:
                # The visitor has found what our search did not.
                marks[own] = can(self._opening[own], setup, chosen)
            return Standing(experiment, chosen or quick, marks)

        jobs = listed.values()
        if not refined.finished:
            yield standing(None, *(job.result() if job.finished else None for job in jobs))
        yield from self.live.follow(refined, *jobs, shape=standing, activity="Simulating…")

    def draw(self, state: Classic, result: Standing) -> None:
        experiment, chosen = result.experiment, result.chosen
        self._board.show(result.marks, state.model)
        self._source.show("" if self._of_class else self.published)
        set_visible(self._attention, self._has_conditions and has_fixed_attention(state.model))
        self._fit_note.say(self._describe_fit(state, experiment, chosen))
        # No setting helps a model that cannot take part.
        able = not experiment.obstacle(state.model)
        set_visible(self._fitting, able)
        set_class(self._choice, "cl-menu-only", not able)
        if self._on_screen == (experiment, chosen):
            return
        self._on_screen = experiment, chosen
        simulation = chosen if isinstance(chosen, Simulation) else None
        self.draw_figures(experiment, simulation)
        self._claims.value = _claims_html(simulation) if simulation else ""
        whose = " The effect is the published one, not the class's." if self._of_class else ""
        self._basis.say(_basis(simulation) + whose if simulation else str(chosen))

    def _describe_fit(self, state: Classic, experiment: Experiment, chosen: Verdict) -> str:
        if self._fitted != (experiment, state) or isinstance(chosen, str):
            goal = "that show the effect" if experiment.human is None else "closest to people"
            return f"Fit seeks the settings {goal}."
        if experiment.human is not None:
            return "These are the closest settings to people that Fit found."
        if chosen.learners < FEWEST_LEARNERS:
            return "Checking what Fit found…"
        return (
            f"Fit found {'' if chosen.outcome.gets_effect else 'no '}settings that show the effect."
        )

    def _fit(self) -> None:
        start = self.state
        experiment = variant(self.experiment, start.setup.attention_by_condition)
        expected, controlled = start.model, self._models.controlled(type(start.model))
        job = search(experiment, start.model, start.seed, self.job.tell, controlled)

        def show(best: Outcome) -> None:
            nonlocal expected
            if self.state.setup != start.setup._replace(model=expected):
                self.job.stop()  # The visitor has taken over the controls.
            else:
                expected = best.model or expected
                state = self.state.replace(model=expected)
                self._fitted = (experiment, state) if job.finished else None
                self.set_state(state)

        self.run(lambda: self.job.follow(job, activity="Fitting…"), show)

    def table(self, state: Classic, result: Standing) -> pd.DataFrame:
        if isinstance(result.chosen, str):
            raise ValueError(result.chosen)
        return result.chosen.outcome.table().reset_index()

    def statements(self, state: Classic) -> str:
        assert self.drawn
        result = self.drawn[1]
        if isinstance(result.chosen, str):
            raise ValueError(result.chosen)
        name = type(result.experiment).__name__
        published = self.published and result.experiment.people and not self._of_class
        people = ".with_people()" if published else ""
        options = "attention_by_condition=True" if state.setup.attention_by_condition else ""
        return f"""model = catlib.{state.model.as_code()}
experiment = {name}({options}){people}
outcome = experiment.run(model, learners={result.chosen.learners}, rng={state.seed})
print(outcome.gets_effect, outcome.claims)
table = outcome.table().reset_index()
"""


def signature(outcome: Outcome) -> tuple[str, str]:
    """The name and the colour of whoever gave an outcome."""
    if outcome.model is None:
        return "People", theme.PEOPLE
    return f"{outcome.model.title} (simulated)", theme.model_color(outcome.model)


def curve_of(outcome: Outcome, x: Any, y: Any, dots: bool = False) -> Curve:
    """People are dots, and a model is a line."""
    (name, color), human = signature(outcome), outcome.model is None
    return Curve(name, x, y, color, dots=dots or human, line=not human)


def outcomes(experiment: Experiment, simulation: Simulation | None) -> list[Outcome]:
    """People's and then the model's, where there are such."""
    return [each for each in (experiment.people, simulation and simulation.outcome) if each]


def _claims_html(simulation: Simulation) -> str:
    signs = {True: "yes", False: "no"} if simulation.learners >= FEWEST_LEARNERS else {}
    return "".join(
        f'<p class="cl-{signs.get(claim.holds, "waiting")}">{html.escape(claim.statement)}</p>'
        for claim in simulation.outcome.claims
    )


def _basis(simulation: Simulation) -> str:
    outcome = simulation.outcome
    if simulation.learners < FEWEST_LEARNERS:
        return f"A first look at {simulation.learners} learners, too few for a verdict."
    assert outcome.model
    met = sum(claim.holds for claim in outcome.claims)
    fit = "" if outcome.experiment.human is None else f" Squared error {outcome.sse:.3f}."
    return (
        f"{outcome.model.title} shows {met} of {len(outcome.claims)}, "
        f"with {simulation.learners} learners.{fit}"
    )
