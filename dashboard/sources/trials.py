"""The trials that a view works on: the example, an upload, a published set or a class."""

import functools
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

import catlib
from catlib.core.jobs import Job
from catlib.data.datasets import TABLES
from catlib.data.trials import describe_trials, feature_columns, scale_warning
from catlib.fitting.simulation import example_trials, is_simulated
from catlib.settings import Settings, option

from ..classroom.records import ClassStudy
from ..classroom.sources import SERVING
from ..live import RecentJobs
from ..state import text
from ..uploads.uploaded import Uploaded
from ..view import View
from .control import DataSource, credit_of

#: The key of the visitor's `Uploaded` among their uploads.
UPLOAD = "your-data"
PUBLISHED = {
    "nosofsky1989": "Nosofsky (1989)",
    "carr2020": "Carr et al. (2020)",
    "carr2020-ordered": "Carr et al. (2020), in order",
    "carr2020-experiment1": "Carr (2019), Experiment 1",
    "austerweil2024": "Austerweil et al. (2024)",
    "conaway2017": "Conaway & Kurtz (2017)",
    "crossley2013": "Crossley et al. (2013)",
    "devraj2024": "Devraj et al. (2024)",
    "ferdinand2020": "Ferdinand & Perfors (2020)",
    "hayes2019": "Hayes et al. (2019)",
    "kruschke1996": "Kruschke (1996)",
    "medin1978": "Medin & Schaffer (1978)",
    "nosofsky1994": "Nosofsky et al. (1994)",
    "sanders2018": "Sanders & Nosofsky (2018)",
}


@dataclass(frozen=True, kw_only=True)
class DataChoice(Settings):
    source: str = option(
        "example",
        {"example": "Simulated example", "upload": "Your file"}
        | ({"class": "This class"} if SERVING else {})
        | PUBLISHED,
        "Whose trials to fit.",
        label="Data",
    )
    study: str = text("", ".{0,80}", "Which of the class's experiments.")


@dataclass(frozen=True, eq=False)
class Dataset:
    """Trials, and the work that has been done on them.

    Attributes
    ----------
    code : lines of Python that leave them in `trials`
    findings : finished tables for the report, by heading
    job : gives the job on these trials with a key, or makes it
    """

    title: str
    trials: pd.DataFrame
    code: str
    notes: tuple[str, ...] = ()
    simulated: bool = False
    findings: dict[str, pd.DataFrame] = field(default_factory=dict)
    job: Callable[[Hashable, Callable[[], Job[Any]]], Job[Any]] = field(default_factory=RecentJobs)

    @property
    def feature_count(self) -> int:
        return len(feature_columns(self.trials))

    @functools.cached_property
    def summary(self) -> str:
        return describe_trials(self.trials)

    @functools.cached_property
    def scale_warning(self) -> str | None:
        return scale_warning(self.trials, feature_columns(self.trials))


_OF_CLASS: dict[str, Dataset] = {}
# A fit to a large set holds up to 20 MB, so the published sets keep their jobs in one place.
_ON_PUBLISHED = RecentJobs(16)


@functools.lru_cache(maxsize=1)
def _of_upload(uploaded: Uploaded | None) -> Dataset | str:
    if uploaded is None:
        return "Upload your trials, or choose other data."
    if not uploaded.ready:
        return uploaded.problem or "Check the menus, and press Confirm."
    return of_file(uploaded)


def of_file(uploaded: Uploaded) -> Dataset:
    trials, notes = uploaded.reading.result, (uploaded.columns_in_use, *uploaded.reading.notes)
    return Dataset(uploaded.title, trials, f"trials = {uploaded.code}", notes, is_simulated(trials))


@functools.cache
def example() -> Dataset:
    return Dataset(
        "Simulated example",
        example_trials(),
        "trials = example_trials()",
        (
            "Nobody took part: these responses come from models. Each learner had eight blocks "
            "with feedback, then a test on all 36 stimuli.",
            "Every third learner uses prototypes and the rest use exemplars. Half attend mostly to "
            "size, and half to angle.",
        ),
        simulated=True,
    )


@functools.cache
def _published(name: str) -> Dataset:
    loader, table, _ = TABLES[name]
    data = getattr(catlib.datasets, loader)(download=False)
    notes = [f"{credit_of(data)}.", getattr(data, "correction", "")]
    code = f"trials = catlib.datasets.{loader}().{table}"
    return Dataset(
        PUBLISHED[name],
        getattr(data, table),
        code,
        tuple(filter(None, notes)),
        job=lambda key, make: _ON_PUBLISHED((name, key), make),
    )


def of_study(study: ClassStudy) -> Dataset:
    """Made again, and so fitted again, only when its own people have changed."""
    if not (study.name in _OF_CLASS and _OF_CLASS[study.name].trials.equals(study.trials)):
        name = f"trials-{study.name}.csv"
        code = f"# A table that `catlib export` wrote.\ntrials = catlib.read_trials({name!r})"
        notes = (f"Human data, from those in this class who have finished ({name} in its export).",)
        _OF_CLASS[study.name] = Dataset(f"This class: {study.title}", study.trials, code, notes)
    return _OF_CLASS[study.name]


def find_dataset(
    state: DataChoice, view: View[Any, Any], source: DataSource
) -> tuple[Dataset | str, list[str]]:
    """The trials or why there are none, and the titles of the class's experiments."""
    if state.source == "example":
        return example(), []
    if state.source == "upload":
        return _of_upload(view.uploaded(UPLOAD)), []
    if state.source == "class":
        if not (studies := source.of_class()):
            return "Nobody in this class has finished an experiment yet.", []
        return of_study(studies.get(state.study) or next(iter(studies.values()))), list(studies)
    try:
        return _published(state.source), []
    except catlib.datasets.DataUnavailableError:
        return "These human data are not on this computer yet. Press Download.", []
