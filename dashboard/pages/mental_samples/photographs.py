"""What is learned of categories of photographs, and teaching one from a few clicks."""

from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

import numpy as np
import pandas as pd

from catlib import Exemplar, Model, Ppca, Prototype
from catlib.data.pictures import Pictures
from catlib.hong_wang.pictures import nearest_pictures, sort_pictures
from catlib.settings import number, option

from ...layout import button, grid, section
from ...state import random_seed
from ...view import TryThis
from ...widgets.gallery import Gallery
from .album import Album, AlbumState, AlbumView


@dataclass(frozen=True, kw_only=True)
class SheetState(AlbumState):
    rank: int = Ppca.redeclare("rank", default=3, low=1, high=8, usual=None)
    reach: float = number(
        2.0, "How far to go along each component, in standard deviations.", low=0.5, high=4
    )
    category: int = number(0, "The framed category.", integer=True, high=999)
    seed: int = random_seed()


class PhotographSheet(AlbumView[SheetState]):
    slug = "photographs"
    title = "Photographs"
    question = "What does a model learn about a category of real pictures?"
    hint = (
        "For each category, a model learns a typical member and the main ways that members differ. "
        "Each row goes through one such way, from one extreme to the other. The model cannot draw, "
        "so it shows the nearest real picture, and some repeat."
    )
    first_step = "Click another typical picture, or drag Reach to go further out."
    state_type = SheetState
    for_drawing = ("category",)
    suggestions = (
        TryThis(
            "Stay near the middle",
            "Half a deviation from the prototype, the same few rocks are nearest again and again. "
            "Drag Reach up to get to the odd ones at each end.",
            {"reach": 0.5},
        ),
        TryThis(
            "Through a network's eyes",
            "These directions come from the pixels alone, through a network that was never told "
            "the rocks' names. Does it order them as people's judgements do?",
            {"features": "network"},
        ),
    )

    def build(self) -> tuple[list[Any], Any]:
        self._prototypes = Gallery("Typical", "cl-prototypes", self._choose)
        self._components = Gallery("Ways that members differ (components)", "cl-components")
        self._generated = Gallery("Members that it imagines", "cl-generated")
        self.galleries = self._components, self._prototypes, self._generated
        controls = [section("The learner"), *self.controls("rank", "reach", "seed")]
        cards = self._prototypes.widget, self._components.widget, self._generated.widget
        return [*controls, *self.sources()], grid(*cards, columns=(1.5, 5.1, 3.6))

    def explained(self, state: SheetState) -> Ppca:
        return Ppca(rank=state.rank)

    def tabulate(self, state: SheetState, pictures: Pictures) -> pd.DataFrame:
        return nearest_pictures(pictures, state.rank, state.reach, state.seed)

    def draw_album(self, state: SheetState, album: Album) -> None:
        table, thumbnails = album.table, album.thumbnails
        prototypes = table[table["point"] == "prototype"]
        cells = list(zip(prototypes["picture"], prototypes["category"], strict=True))
        framed, chosen = cells[min(state.category, len(cells) - 1)]
        self._typical = list(prototypes["picture"])
        self._prototypes.show("Nearest real pictures.", {"": cells}, thumbnails, [framed])
        rows = {
            f"{chosen}: {point}": [(name, PurePosixPath(name).stem) for name in own["picture"]]
            for point, own in table[table["category"] == chosen][1:].groupby("point")
        }
        generated = {"": rows.pop(f"{chosen}: generated")}
        self._generated.show("Nearest real pictures.", generated, thumbnails)
        note = f"Nearest real pictures, from one extreme to the other (±{state.reach:.2g} SDs)."
        note += " The model finds no more directions." if len(rows) < state.rank else ""
        self._components.show(note, rows, thumbnails)

    def _choose(self, picture: str) -> None:
        if picture in self._typical:
            self.set(category=self._typical.index(picture))

    def statements(self, state: SheetState) -> str:
        return f"""{self.loading(state)}
table = nearest_pictures(pictures, rank={state.rank}, reach={state.reach}, rng={state.seed})
"""


@dataclass(frozen=True, kw_only=True)
class TeachingState(AlbumState):
    brush: str = option(
        "A",
        {each: f"Category {each}" for each in "ABC"},
        "The category that a click puts a picture in.",
        label="A click teaches",
    )
    memory: str = option(
        "generated",
        {
            "generated": "Generated exemplars",
            "stored": "Stored exemplars",
            "prototype": "A prototype",
        },
        "What the learner judges a picture by.",
    )

    def model(self, pictures: Pictures) -> Model[Any]:
        if self.memory == "generated":
            return Ppca(base_rates=False, noise_floor=0.3)
        if self.memory == "prototype":
            return Prototype(metric=2)
        spread = float(np.linalg.norm(pictures.stimuli.std(axis=0))) or 1.0
        return Exemplar(metric=2, pooling="mean", specificity=float(f"{10 / spread:.2g}"))


class TeachByClicking(AlbumView[TeachingState]):
    slug = "teach"
    title = "Teach by clicking"
    question = "Can a few examples teach a category of real pictures?"
    hint = (
        "The marked pictures are the examples so far, and a model sorts all the rest. Click one "
        "that is in the wrong place to correct it, or a marked one to take it back."
    )
    first_step = "Choose a category, and click a picture that belongs in it."
    state_type = TeachingState
    for_drawing = ("brush",)
    suggestions = (
        TryThis(
            "Only a prototype",
            "Each category is now just the average of its examples. Teach one category two very "
            "different rocks, and compare this with stored exemplars.",
            {"memory": "prototype"},
        ),
        TryThis(
            "Let a network look",
            "The same examples, but the features now come from the pixels. Rocks that change sides "
            "are ones that the network and people see differently.",
            {"features": "network"},
        ),
    )

    def build(self) -> tuple[list[Any], Any]:
        self._sorted = Gallery("How the model sorts them", "cl-sorted", self._teach)
        self.galleries = (self._sorted,)
        forget = button("Forget what I taught", lambda: self.set(taught=""))
        controls = [section("The lesson"), *self.controls("brush", "memory"), forget]
        return [*controls, *self.sources()], grid(self._sorted.widget)

    def _lessons(self, state: TeachingState, pictures: Pictures) -> dict[str, str]:
        marks = {each[1:]: each[0] for each in state.taught.split()}
        return {name: marks[at] for name, at in self.numbers(pictures).items() if at in marks}

    def tabulate(self, state: TeachingState, pictures: Pictures) -> pd.DataFrame:
        return sort_pictures(pictures, self._lessons(state, pictures), state.model(pictures))

    def draw_album(self, state: TeachingState, album: Album) -> None:
        table, taught = album.table, self._lessons(state, album.pictures)
        piles = {
            f"{category or 'Not sorted yet'}: {len(pile)}": [(n, taught.get(n, "")) for n in pile]
            for category, pile in table.groupby("category")["picture"]
        }
        note = f"Click a picture to teach it as {state.brush}. "
        if len(piles) > 1:
            note += "Your examples come first, then the model's choices from clearest to least."
        elif taught:
            note += "With only one category, all are ranked from most to least like it."
        self._sorted.show(note, piles, album.thumbnails, list(taught))

    def _teach(self, picture: str) -> None:
        album = self.drawn[1] if self.drawn else ""
        if isinstance(album, Album) and picture in album.thumbnails:
            at, marks = self.numbers(album.pictures)[picture], self.state.taught.split()
            others = [each for each in marks if each[1:] != at]
            added = [] if self.state.brush + at in marks else [self.state.brush + at]
            self.set(taught=" ".join(others + added))

    def statements(self, state: TeachingState) -> str:
        if not (self.drawn and isinstance(album := self.drawn[1], Album)):
            raise ValueError("There are no pictures yet.")
        return f"""{self.loading(state)}
taught = {self._lessons(state, album.pictures)!r}
table = sort_pictures(pictures, taught, catlib.{state.model(album.pictures).as_code()})
"""
