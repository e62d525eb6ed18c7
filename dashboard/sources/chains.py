"""The chains that a view can analyse besides its own: published, uploaded, or the class's."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from catlib.canini.human_chains import HumanChains, chain_measures
from catlib.core.chains import Chains, pool_chains
from catlib.data.chains import chain_table
from catlib.data.writing import csv_bytes
from catlib.stimuli.grids import grid
from catlib.stimuli.sets import STIMULUS_SETS, StimulusSet

from ..classroom.records import ClassStudy
from ..classroom.sources import SERVING, class_studies, finishers
from ..layout import button, group
from ..view import View
from .chain_files import ChainUpload, reading_code
from .control import PublishedChoice

_CLASS_SETS = {f"class-{key}": each.title for key, each in STIMULUS_SETS.items() if SERVING}
_CLASS_SETS |= {"class-latest": "latest round's shapes"} if SERVING else {}
NOT_DOWNLOADED = "Press “Download the human chains” to fill this in."
_PUBLISHED = {"carr": "carr2020", "carr-whole": "carr2020", "ferdinand": "ferdinand2020"}
SOURCE_OPTIONS = {
    "carr": "People (Carr et al.)",
    "carr-whole": "People, whole chains",
    "ferdinand": "People (Ferdinand & Perfors)",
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


class ChainSources:
    """The controls that fetch, upload and save chains, for a view whose state has a `source`.

    Parameters
    ----------
    any_coordinates : as in `ChainUpload`

    Attributes
    ----------
    published, upload, save : go among the view's controls; `widget` holds the first two
    """

    def __init__(self, view: View[Any, Any], *, any_coordinates: bool = False) -> None:
        self._view = view
        self._key, self._shown = "", ChainSource("There are no chains yet.")
        self._published = PublishedChoice(view, "the human chains")
        self._upload = ChainUpload(view, any_coordinates)
        self.published, self.upload = self._published.widget, self._upload.widget
        self.widget = group(self.published, self.upload)
        self.save = button(
            "Save chains",
            lambda: view.export("chains", self._save),
            tooltip="A table that can be uploaded here.",
        )

    def get(self, key: str) -> ChainSource:
        if key == "upload":
            return self._of_file()
        if key in _CLASS_SETS:
            self._view.watch(finishers)
            return _of_class(key)
        if (data := self._published.get(_PUBLISHED[key])) is None:
            return ChainSource(NOT_DOWNLOADED)
        if key == "ferdinand":
            code = "data = catlib.datasets.ferdinand2020()\nchains = data.chains"
            return ChainSource(SOURCE_OPTIONS[key], data.groups, code, True, data.procedure)
        which = "chains" if key == "carr" else "whole_chains"
        code = f"chains = catlib.datasets.carr2020().{which}"
        return ChainSource(SOURCE_OPTIONS["carr"], (getattr(data, which),), code, human=True)

    def show(self, key: str, source: ChainSource) -> None:
        self._key, self._shown = key, source
        self.save.disabled = source.chains is None
        self._published.show(_PUBLISHED.get(key, ""))
        self._upload.show(key == "upload")

    @property
    def code(self) -> str:
        """Lines that leave the chains on screen in `chains`."""
        self._shown.required()
        return self._shown.code

    def _of_file(self) -> ChainSource:
        try:
            name, parts, code = self._upload.chosen()
            source = ChainSource(name, tuple(parts), code)
            source.required()  # Pooling can fail too.
        except ValueError as reason:
            return ChainSource(str(reason))
        return source

    def _save(self) -> None:
        name, source = _file_name(self._key), self._shown
        self._view.run(
            lambda: _as_csv(source), lambda content: self._view.visit.download(name, content)
        )


def shown_despite_errors(steps: Iterator[Step], unanalysed: Step) -> Iterator[Step]:
    """If an analysis fails, its chains must still replace the last ones on screen."""
    try:
        yield from steps
    except ValueError:
        yield unanalysed
        raise


def _as_csv(source: ChainSource) -> bytes:
    return csv_bytes(chain_table(source.parts or source.required()))


def _of_class(key: str) -> ChainSource:
    study = _class_study(key)
    if study is None:
        which = "" if key == "class-latest" else f" of “{_CLASS_SETS[key]}”"
        return ChainSource(f"This class has no chain{which} yet.")
    code = f"{reading_code(_file_name(key))}  # from “Save chains”"
    return ChainSource(f"This class, {study.title}", (study.chains,), code, human=True)


@functools.lru_cache(maxsize=1)
def class_as_people(finished: tuple[int, ...]) -> HumanChains | None:
    """The latest round's shapes, for `judge_models`; None until two chains can be held apart."""
    study = _class_study("class-latest")
    if study is None or len(study.whole_chains) < 2:
        return None
    trials = study.trials[study.trials.participant.isin(study.chain_of.index)]
    trials = trials.drop(columns="condition").assign(
        kept_chain=trials.participant.map(study.chain_of).astype(int),
        kept_phase=np.where(trials.label.isna(), "test", "training"),
    )
    once = trials.drop_duplicates(["participant", *study.experiment.features, "label"])
    taught, met = (table.label.count() for table in (once, trials))
    procedure = {"train_size": taught // len(study.chain_of), "repeats": round(met / taught)}

    def measure(chains: Chains, rng: Any) -> Any:
        return chain_measures(replace(chains, stimuli=grid()), rng)

    chains = study.chains
    return HumanChains(
        "class", chains, measure, lambda: trials, procedure, chains.lengths, lambda: once
    )


def _class_study(key: str) -> ClassStudy | None:
    """The class's chains on one stimulus set: of its forms the largest, or the latest round's."""
    latest = key == "class-latest"
    studies = [
        study
        for study in class_studies().values()
        if study.whole_chains and (latest or key == f"class-{study.experiment.key}")
    ]
    return max(
        studies,
        key=lambda each: (latest and each.last_round, each.chains.lengths.sum()),
        default=None,
    )


def _file_name(key: str) -> str:
    return f"catlib-{key}-chains.csv"
