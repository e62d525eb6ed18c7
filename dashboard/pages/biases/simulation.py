"""The simulated learners that the views of the Biases page share."""

import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from catlib.canini.presets import CRITERION, PRESET_TITLES, Preset
from catlib.canini.study import Study, run_study
from catlib.core.jobs import Job
from catlib.core.model import Model
from catlib.settings import Settings, flag, number, option
from catlib.stimuli.suited import suited_models

from ...live import Live
from ...state import model_choice, random_seed

TABLE_1_OPTIONS = {key: f"{title} (Canini)" for key, title in PRESET_TITLES.items()} | {
    "exemplar-as-printed": "Exemplar, 1/N (Canini)"  # Its full title would be cut off in a menu.
}
#: The controls that follow the choice of learners.
SIMULATION_CONTROLS = ("model", "guessers", "criterion")
#: Each stimulus set supplies the metric, no feature is nominal, and every item has a label.
UNUSED = ("metric", "value_prior", "HdpPpca.concentration")
_OWN = {"learners": ("own",)}
# A quick model finishes within this time, so its picture never shows gaps.
_FIRST_PICTURE_SECONDS = 0.2


@dataclass(frozen=True, kw_only=True)
class Seeded(Settings):
    seed: int = random_seed()


@dataclass(frozen=True, kw_only=True)
class StudySettings(Seeded):
    learners: str = option(
        "exemplar",
        TABLE_1_OPTIONS | {"own": "Any model…"},
        "Canini et al.'s Table 1 holds what they fitted to their people on each stimulus set.",
    )
    model: Model[Any] = model_choice(
        suited_models("grid")["Exemplar"],
        "The model of every learner. If it has a metric, each stimulus set supplies that.",
        features=("the x axis", "the y axis"),
        stimuli="grid",
        without=UNUSED,
        only_if=_OWN,
    )
    guessers: float = number(
        0.0,
        "The share of learners who answer at random, whatever they were taught.",
        symbol="ε",
        high=1,
        only_if=_OWN,
    )
    criterion: bool = flag(
        True,
        "Replace a learner who never gets 22 of its 32 training items right in 20 blocks.",
        label="Replace learners who fail",
    )

    @property
    def who(self) -> str | Preset:
        return Preset(self.model, self.guessers) if self.learners == "own" else self.learners

    @property
    def name(self) -> str:
        return self.model.title if self.learners == "own" else PRESET_TITLES[self.learners]

    def study_code(self, *others: str) -> str:
        """Lines that leave these learners' chains in `study`."""
        who = repr(self.learners)
        if self.learners == "own":
            who = f"Preset(catlib.{self.model.as_code()}, guessers={self.guessers})"
        arguments = [who, *map(repr, others), *([] if self.criterion else ["criterion=0"])]
        return f"study = run_study({', '.join(arguments)}, rng={self.seed})"


@functools.lru_cache(maxsize=12)
def study_job(who: str | Preset, criterion: bool, seed: int) -> Job[Study]:
    """The views share these, and most controls leave them alone."""
    return run_study.job(who, criterion=CRITERION if criterion else 0, rng=seed)


def follow_study(live: Live, state: StudySettings, shape: Callable[[Study], Any]) -> Iterator[Any]:
    job = study_job(state.who, state.criterion, state.seed)
    return live.follow(job, shape=shape, activity="Running chains", first=_FIRST_PICTURE_SECONDS)
