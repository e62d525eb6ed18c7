"""The chains that a view can analyse besides its own: published, uploaded, or the class's."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

from catlib.core.chains import Chains, pool_chains
from catlib.data.chains import chain_table
from catlib.data.writing import csv_bytes
from catlib.stimuli.sets import STIMULUS_SETS, StimulusSet

from ..classroom.records import ClassStudy
from ..classroom.sources import SERVING
from ..layout import button
from ..view import View
from .chain_files import ChainMenus, proposed_for_a_page, reading_code
from .control import DataSource
from .of_class import chain_study

_CLASS_SETS = {f"class-{key}": each.title for key, each in STIMULUS_SETS.items() if SERVING}
_CLASS_SETS |= {"class-latest": "latest round's shapes"} if SERVING else {}
NOT_DOWNLOADED = "Press “Download the human chains” to fill this in."
_PUBLISHED = {"carr": "carr2020", "carr-whole": "carr2020", "ferdinand": "ferdinand2020"}
SOURCE_OPTIONS = {
    "carr": "People (Carr et al.)",
    "carr-whole": "People, whole chains",
    "ferdinand": "People (Ferdinand)",
    "upload": "Your file",
    **{source: f"This class: {title}" for source, title in _CLASS_SETS.items()},
}

Step = TypeVar("Step")


@dataclass(frozen=True, eq=False)
class ChainSource:
    """Chains to analyse, or with no `parts` the reason that there are none.

    Attributes
    ----------
    name : who the learners were
    parts : they are pooled for analysis, but each is saved with its own coordinates
    code : lines that leave the same chains in `chains`
    human : whether they are known to be people's; a file may hold anything
    procedure : the options of `iterate` that their experiment calls for, beyond the chains' own
    """

    name: str
    parts: tuple[Chains, ...] = ()
    code: str = ""
    human: bool = False
    procedure: dict[str, Any] = field(default_factory=dict)

    @cached_property
    def chains(self) -> Chains | None:
        return pool_chains(self.parts) if self.parts else None

    @property
    def stimuli(self) -> StimulusSet | None:
        """Their pictures, if those are known."""
        if self.chains is None:
            return None
        known = STIMULUS_SETS.get(self.chains.about.get("stimuli", ""))
        return known if known and known.space.shape == self.chains.stimuli.shape else None

    def required(self) -> Chains:
        if self.chains is None:
            raise ValueError(self.name)
        return self.chains


class ChainSources(DataSource):
    """The controls that fetch, upload and `save` chains, for a view whose state has a `source`.

    `any_coordinates` is as in `ChainMenus`.
    """

    def __init__(self, view: View[Any, Any], *, any_coordinates: bool = False) -> None:
        super().__init__(view, "the human chains")
        self.accept(
            "Upload chains", "chains", "chains", lambda file: file, propose=proposed_for_a_page
        )
        self._shown = "", ChainSource("There are no chains yet.")
        self._menus = ChainMenus(view.refresh, any_coordinates)
        self.own.children += (self._menus.widget,)
        tip = "A table that can be uploaded here."
        self.save = button("Save chains", lambda: view.export("chains", self._save), tooltip=tip)

    def get(self, key: str) -> ChainSource:
        if key == "upload":
            return self._of_file()
        if key in _CLASS_SETS:
            return _of_class(key, chain_study(self.of_class(), key.removeprefix("class-")))
        if (data := self.published(_PUBLISHED[key])) is None:
            return ChainSource(NOT_DOWNLOADED)
        if key == "ferdinand":
            code = "data = catlib.datasets.ferdinand2020()\nchains = data.chains"
            return ChainSource(SOURCE_OPTIONS[key], data.groups, code, True, data.procedure)
        which = "chains" if key == "carr" else "whole_chains"
        code = f"chains = catlib.datasets.carr2020().{which}"
        return ChainSource(SOURCE_OPTIONS["carr"], (getattr(data, which),), code, human=True)

    def show_chains(self, key: str, source: ChainSource) -> None:
        self._shown = key, source
        self.save.disabled = source.chains is None
        self.show(_PUBLISHED.get(key, ""))
        self._menus.show(self._view.visit.uploads.get("chains") if key == "upload" else None)

    @property
    def code(self) -> str:
        """Lines that leave the chains on screen in `chains`."""
        self._shown[1].required()
        return self._shown[1].code

    def _of_file(self) -> ChainSource:
        try:
            name, parts, code = self._menus.chosen(self.uploaded)
            source = ChainSource(name, tuple(parts), code)
            source.required()  # Pooling can fail too.
        except ValueError as reason:
            return ChainSource(str(reason))
        return source

    def _save(self) -> None:
        (key, source), view = self._shown, self._view
        view.run(
            lambda: csv_bytes(chain_table(source.parts or source.required())),
            lambda content: view.visit.download(_file_name(key), content),
        )


def shown_despite_errors(steps: Iterator[Step], unanalysed: Step) -> Iterator[Step]:
    """If an analysis fails, its chains must still replace the last ones on screen."""
    try:
        yield from steps
    except ValueError:
        yield unanalysed
        raise


@functools.lru_cache(maxsize=1)
def _of_class(key: str, study: ClassStudy | None) -> ChainSource:
    if study is None:
        which = "" if key == "class-latest" else f" of “{_CLASS_SETS[key]}”"
        return ChainSource(f"This class has no chain{which} yet.")
    code = f"{reading_code(_file_name(key))}  # from “Save chains”"
    return ChainSource(f"This class, {study.title}", (study.chains,), code, human=True)


def _file_name(key: str) -> str:
    return f"catlib-{key}-chains.csv"
