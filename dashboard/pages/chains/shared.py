"""What the views of the Chains page share."""

import asyncio
from dataclasses import dataclass
from typing import Any

import numpy as np

from catlib.arrays import Indices, Mask
from catlib.canini.curves import Columns, curve_columns
from catlib.core.chains import ENDED, Chains
from catlib.core.model import Model
from catlib.settings import Settings, number
from catlib.stimuli.suited import suited_models

from ...layout import button, row
from ...plots.curves import Curve, Curves
from ...state import model_choice, random_seed
from ...view import View

GENERATIONS = 10
CHAIN_COUNT = 1000
_SECONDS_A_STEP = 0.7
_MEASURES = {
    "change": ("Change in one generation", "bits"),
    "distance": ("Distance from the start", "bits"),
    "categories": ("Categories in use", "count"),
    "boundaries": ("Boundaries", "count"),
}


@dataclass(frozen=True, kw_only=True)
class Learners(Settings):
    learner: Model[Any] = model_choice(
        suited_models("grid")["Exemplar"],
        "The model that every learner of a chain follows.",
        features=("the x axis", "the y axis"),
        stimuli="grid",
        without=("value_prior", "HdpPpca.concentration"),
        folded=("metric", "decay", "lapse"),
    )
    train_size: int = number(
        32,
        "How many items each learner is taught, or all of them if there are fewer.",
        label="Training items",
        integer=True,
        low=2,
        high=64,
    )
    repeats: int = number(
        1,
        "How many times the training items are shown. Carr et al.'s people met each five times.",
        label="Blocks of training",
        integer=True,
        low=1,
        high=8,
    )
    generation: int | str = number(
        "all", "The last generation on show.", integer=True, low=1, high=1000, words=("all",)
    )
    seed: int = random_seed()

    played = ("generation",)


@dataclass(frozen=True, eq=False)
class Simulated:
    chains: Chains
    curves: Columns


def summarized(chains: Chains, rows: int) -> Simulated | None:
    """The chains so far with their curves, once there are enough to draw."""
    return Simulated(chains, curve_columns(chains)) if len(chains) >= rows else None


def first_rows(
    chains: Chains | None, count: int, generations: int, size: int
) -> tuple[Indices, Mask]:
    """Codes and seen items, blank past the end of the chains."""
    codes = np.full((count, generations + 1, size), ENDED)
    seen = np.zeros((count, generations, size), dtype=bool)
    if chains:
        codes[:, : chains.generations + 1] = chains.codes[:count]
        if chains.seen is not None:
            seen[:, : chains.generations] = chains.seen[:count]
    return codes, seen


class MeasureCards:
    """Cards for the change in a generation, another measure of `chain_curves`, and categories."""

    def __init__(self, other: str = "distance") -> None:
        self._cards = {}
        for measure in ("change", other, "categories"):
            title, unit = _MEASURES[measure]
            self._cards[measure] = Curves(
                measure, title, "generation", unit, x_range=(-0.2, 10.2), y_range=(0, 1)
            )
            self._cards[measure].figure.yaxis.ticker.desired_num_ticks = 2
        self._cards["categories"].figure.yaxis.ticker = list(range(9))
        self.plots = [card.plot for card in self._cards.values()]

    def show(self, sources: list[tuple[str, str, Columns]], category_count: int) -> None:
        """Draw the curves of each (label, colour, table)."""
        for index, (measure, card) in enumerate(self._cards.items()):
            curves = []
            for label, color, table in sources:
                rows = table["measure"] == measure
                x, y, low, high = (
                    table[name][rows] for name in ("generation", "mean", "low", "high")
                )
                curves.append(Curve("" if index else label, x, y, color, band=(low, high)))
            card.show(curves)
            last = max([GENERATIONS, *(curve.x[-1] for curve in curves)])
            card.figure.x_range.end = 1.02 * last
            most = category_count if measure == "categories" else 2 * np.log2(category_count)
            if measure == "boundaries":
                most = max([0, *(max(curve.band[1]) for curve in curves if curve.band)])
            card.figure.y_range.end = 1.06 * max(most, 1)


class Replay:
    """Play and Step buttons that reveal chains one generation at a time."""

    def __init__(self, view: View[Any, Any]) -> None:
        self._view = view
        self._last = GENERATIONS
        self._playing: asyncio.Task[None] | None = None
        self._play = button("Play", self._toggle, primary=True)
        self._whole = button("Show all", lambda: self._pause_at("all"))
        self._whole.disabled = True
        step = button("Step", lambda: self._pause_at(self._following()))
        self.widget = row(self._play, step, self._whole)

    def frame(self, state: Learners, codes: Indices, seen: Mask) -> tuple[Indices, Mask | None]:
        """The codes to draw now, and the cells to mark. It sets the `caption` too."""
        self._last, self.caption = codes.shape[1] - 1, ""
        self._whole.disabled = isinstance(state.generation, str)
        if isinstance(state.generation, str):
            return codes, None
        now = min(state.generation, self._last)
        self.caption = f"Learner {now} is taught the dotted items, then labels them all."
        revealed = np.where(np.arange(codes.shape[1])[:, None] <= now, codes, -1)
        marks = np.zeros(codes.shape, dtype=bool)
        marks[:, now - 1 : now + 1] = seen[: len(codes), now - 1, None]
        return revealed, marks

    def _following(self) -> int:
        now = self._view.state.generation
        return 1 if now == "all" or now >= self._last else now + 1

    def _pause_at(self, generation: int | str) -> None:
        if self._playing:
            self._playing.cancel()
        self._playing, self._play.description = None, "Play"
        self._view.set(generation=generation)

    def _toggle(self) -> None:
        if self._playing:
            self._pause_at(self._view.state.generation)
        else:
            self._play.description = "Pause"
            self._playing = asyncio.create_task(self._run())

    async def _run(self) -> None:
        for generation in range(self._following(), self._last + 1):
            self._view.set(generation=generation)
            await asyncio.sleep(_SECONDS_A_STEP)
            if self._view.state.generation != generation:  # A suggestion or Undo has taken over.
                self._playing, self._play.description = None, "Play"
                return
        self._pause_at("all")
