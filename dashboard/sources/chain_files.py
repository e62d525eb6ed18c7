"""Reading an uploaded table of chains, and choosing which of its chains to analyse."""

from collections.abc import Callable
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

from catlib.core.chains import Chains, chains_where, differences
from catlib.data.chains import proposed_chains
from catlib.data.errors import Options, Reading, some
from catlib.data.tables import Table
from catlib.stimuli.grids import grid

from ..layout import Words, group, set_visible, shortened
from ..menus import Menu
from ..uploads.uploaded import Uploaded

MAX_GENERATIONS = 100
MAX_CATEGORIES = 8
MAX_STIMULI = 1024


class ChainMenus:
    """A menu for each column that sorts a file's chains into groups.

    Parameters
    ----------
    any_coordinates : the view makes no use of them, so it starts with all stimulus sets pooled
    """

    def __init__(self, on_change: Callable[[], None], any_coordinates: bool) -> None:
        self._on_change, self._any_coordinates = on_change, any_coordinates
        self._shown: Uploaded | None = None
        self._choices: WeakKeyDictionary[Uploaded, dict[str, tuple[Any, ...]]] = WeakKeyDictionary()
        self.widget = group()

    def chosen(self, file: Uploaded | None) -> tuple[str, list[Chains], str]:
        """The chains that the menus pick: their title, their parts, and code that pools them."""
        if file is None:
            raise ValueError(
                "Press “Upload chains” for a table with the columns chain, generation, label, and "
                "stimulus or its coordinates."
            )
        where = self._where(file)
        parts = chains_where(file.reading.result, where)
        if len({part.stimuli.tobytes() for part in parts}) > 1 and not self._any_coordinates:
            raise ValueError("These chains differ in their stimuli. Choose one set in the menus.")
        which = [str(values[0]) for values in where.values() if len(values) == 1]
        if any(part.about.get("simulated") for part in parts) and "simulated" not in str(which):
            which.append("simulated")
        title = f"{file.title} ({', '.join(which)})" if which else file.title
        return title, parts, reading_code(file.title, **file.reading.proposal.options, where=where)

    def show(self, file: Uploaded | None) -> None:
        set_visible(self.widget, file is not None)
        if file is None or file is self._shown:
            return
        self._shown, where, menus = file, self._where(file), []
        for name, values in differences(file.reading.result).items():
            menu = Menu("part", shortened(name).capitalize(), partial(self._choose, file, name))
            pooled = {tuple(values): f"all {len(values)}, pooled"}
            menu.offer({(value,): str(value) for value in values} | pooled, where[name])
            menus.append(menu.widget)
        used = some(file.reading.proposal.options["features"]) or "an 8 x 8 grid, by stimulus"
        notes = Words(" ".join([f"Coordinates: {used}.", *file.reading.notes]))
        self.widget.children = [*menus, notes]

    def _where(self, file: Uploaded) -> dict[str, tuple[Any, ...]]:
        """Nothing is pooled unasked, but for stimulus sets where the paper pools them."""
        return {
            name: tuple(values if name == "stimuli" and self._any_coordinates else values[:1])
            for name, values in differences(file.reading.result).items()
        } | self._choices.get(file, {})

    def _choose(self, file: Uploaded, name: str, values: tuple[Any, ...]) -> None:
        self._choices.setdefault(file, {})[name] = values
        self._on_change()


def proposed_for_a_page(table: Table, chosen: Options) -> Reading:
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


def reading_code(name: str, **options: Any) -> str:
    """Lines that leave a file's chains in `chains`."""
    arguments = "".join(f"    {key}={each!r},\n" for key, each in options.items())
    return f"""chains = read_chains(
    {name!r},
    stimuli=grid(),
{arguments})"""
