"""Uploading a table of chains, and choosing which of its chains to analyse."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from catlib.core.chains import Chains, chains_where, differences
from catlib.data.chains import proposed_chains
from catlib.data.errors import Options, Reading, some
from catlib.data.tables import Table
from catlib.stimuli.grids import grid

from ..layout import Words, group, set_visible, shortened
from ..menus import Menu
from ..uploads.dialog import TableUpload
from ..view import View

MAX_GENERATIONS = 100
MAX_CATEGORIES = 8
MAX_STIMULI = 1024
_UPLOAD = "chains"


@dataclass(frozen=True, eq=False)
class ChainFile:
    """A confirmed upload: its chains for each learner and condition, and how they were read."""

    name: str
    parts: list[Chains]
    options: Options
    notes: list[str]


class ChainUpload:
    """The upload button, and a menu for each column that sorts a file's chains into groups.

    Parameters
    ----------
    any_coordinates : the view makes no use of them, so it starts with all stimulus sets pooled
    """

    def __init__(self, view: View[Any, Any], any_coordinates: bool) -> None:
        self._view, self._any_coordinates = view, any_coordinates
        self._shown: ChainFile | None = None
        self._choices: dict[tuple[ChainFile, str], tuple[Any, ...]] = {}
        self._upload = TableUpload(
            view, "Upload chains", _confirmed, self._keep, argument="chains", propose=_proposed
        )
        self._menus, self._notes = group(), Words()
        self._details = group(self._menus, self._notes)
        self.widget = group(self._upload.widget, self._details)

    def chosen(self) -> tuple[str, list[Chains], str]:
        """The chains that the menus pick: their title, their parts, and code that pools them."""
        file = self._view.uploaded(_UPLOAD)
        if file is None:
            raise ValueError(
                "Press “Upload chains” for a table with the columns chain, generation, label, and "
                "stimulus or its coordinates."
            )
        where = self._where(file)
        parts = chains_where(file.parts, where)
        if len({part.stimuli.tobytes() for part in parts}) > 1 and not self._any_coordinates:
            raise ValueError("These chains differ in their stimuli. Choose one set in the menus.")
        which = [str(values[0]) for values in where.values() if len(values) == 1]
        if any(part.about.get("simulated") for part in parts) and "simulated" not in str(which):
            which.append("simulated")
        title = f"{file.name} ({', '.join(which)})" if which else file.name
        return title, parts, reading_code(file.name, **file.options, where=where)

    def show(self, in_use: bool) -> None:
        file = self._view.visit.uploads.get(_UPLOAD)
        set_visible(self._details, in_use and file is not None)
        if file is None or file is self._shown:
            return
        self._shown, where, menus = file, self._where(file), []
        for name, values in differences(file.parts).items():
            menu = Menu("part", shortened(name).capitalize(), partial(self._choose, file, name))
            pooled = {tuple(values): f"all {len(values)}, pooled"}
            menu.offer({(value,): str(value) for value in values} | pooled, where[name])
            menus.append(menu.widget)
        self._menus.children = menus
        used = some(file.options["features"]) or "an 8 x 8 grid, by stimulus"
        self._notes.say(" ".join([f"Coordinates: {used}.", *file.notes]))

    def _where(self, file: ChainFile) -> dict[str, tuple[Any, ...]]:
        """Nothing is pooled unasked, but for stimulus sets where the paper pools them."""
        return {
            name: self._choices.get((file, name))
            or tuple(values if name == "stimuli" and self._any_coordinates else values[:1])
            for name, values in differences(file.parts).items()
        }

    def _choose(self, file: ChainFile, name: str, values: tuple[Any, ...]) -> None:
        self._choices[file, name] = values
        self._view.refresh()

    def _keep(self, file: ChainFile) -> None:
        self._choices.clear()
        self._view.visit.keep(_UPLOAD, file)
        self._view.set(source="upload")


def _proposed(table: Table, chosen: Options) -> Reading:
    """The reader's proposal, unless the chains are past the limits of a page."""
    reading = proposed_chains(table, chosen, grid())
    for part in reading.result or []:
        sizes = {
            "generations after the start": (part.generations, MAX_GENERATIONS),
            "categories": (len(part.categories), MAX_CATEGORIES),
            "stimuli": (len(part.stimuli), MAX_STIMULI),
        }
        for what, (count, most) in sizes.items():
            if not 1 <= count <= most:
                raise ValueError(
                    f"{table.name} has {count:,} {what}; this page takes 1 to {most:,}."
                )
    return reading


def _confirmed(uploaded: Any) -> ChainFile:
    reading = uploaded.reading
    return ChainFile(uploaded.title, reading.result, reading.proposal.options, reading.notes)


def reading_code(name: str, **options: Any) -> str:
    """Lines that leave a file's chains in `chains`."""
    arguments = "".join(f"    {key}={each!r},\n" for key, each in options.items())
    return f"""chains = read_chains(
    {name!r},
    stimuli=grid(),
{arguments})"""
