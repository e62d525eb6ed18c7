"""A visitor's files, and what they have chosen about reading them."""

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from catlib.data.errors import Options, ReadError, Reading, some
from catlib.data.layout import FILE_OPTIONS, Layout
from catlib.data.sources import File
from catlib.data.stimuli import proposed_stimuli
from catlib.data.tables import Table
from catlib.data.trials import open_tables, proposed_trials

#: The label of each option's control. An error names these, since a page has no Python options.
CONTROLS = {
    "sheet": "Sheet",
    "stimuli_sheet": "Stimuli's sheet",
    "header": "First row",
    "participant": "Participant",
    "condition": "Condition",
    "order": "Order",
    "label": "Label",
    "response": "Response",
    "count": "Count",
    "counts": "Counts",
    "total": "Out of",
    "stimulus": "Stimulus",
    "stimulus_key": "…matches",
    "features": "Features",
    "stimuli": "Upload stimulus coordinates",
    "missing": "NA or None is",
    "decimal": "Decimal mark",
    "proportions": "Counts are proportions",
    "match_case": "Letter case matters",
}


def on_a_page(error: ReadError) -> str:
    controls = " and ".join(f"“{CONTROLS[name]}”" for name in error.cure if name in CONTROLS)
    return f"{error.cause} Use {controls}." if controls else error.cause


@dataclass(frozen=True, eq=False)
class Uploaded:
    """Files of trials, or with `of_stimuli` a table of stimuli.

    Attributes
    ----------
    coordinates : the table of stimuli that goes with the trials
    chosen : the options that the visitor has set or confirmed; the reader proposes the rest
    held : whether it waits for Confirm even if nothing is in doubt any more
    frame : a notebook's DataFrame, which is read in place of the files
    propose : the reader of a table that has only a label and features, as one of chains does
    """

    files: tuple[File, ...]
    of_stimuli: bool = False
    coordinates: File | None = None
    chosen: Options = field(default_factory=dict)
    held: bool = False
    propose: Callable[[Table, Options], Reading] = proposed_stimuli
    frame: Any = None
    _opened: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, files: Mapping[str, bytes], **fields: Any) -> Self:
        """Opens the files at once, and raises if they hold no table."""
        return cls(tuple(File(name, files[name]) for name in sorted(files)), **fields).opened()

    def opened(self) -> Self:
        self.reading  # noqa: B018
        return self

    def checked(self) -> Self:
        """Raises if it cannot be read, and no doubt is left for the visitor to settle."""
        proposal = self.reading.proposal
        if proposal.error and not proposal.doubts:
            raise proposal.error
        return self

    def choose(self, **options: Any) -> Self:
        chosen = dict(self.chosen)
        if options.keys() & {"sheet", "header"}:  # The columns are others now.
            chosen = {name: chosen[name] for name in ("sheet", "stimuli_sheet") if name in chosen}
        return replace(self, chosen=chosen | options, held=not self.ready)

    def hold(self) -> Self:
        return replace(self, held=True).opened()

    def confirmed(self) -> Self:
        return replace(self, chosen=self.reading.proposal.options, held=False)

    def with_coordinates(self, files: Mapping[str, bytes]) -> Self:
        stale = ("features", "stimulus", "stimulus_key", "stimuli_sheet")
        chosen = {name: value for name, value in self.chosen.items() if name not in stale}
        (file,) = (File(*each) for each in files.items())
        return replace(self, coordinates=file, chosen=chosen, _opened={}).opened()

    @property
    def title(self) -> str:
        return self.files[0].name if len(self.files) == 1 else f"{len(self.files)} files"

    @functools.cached_property
    def tables(self) -> tuple[Table, Table | None]:
        """The table, and that of coordinates. Most choices do not open the files again."""
        key = repr([self.chosen.get(name) for name in FILE_OPTIONS])
        if key not in self._opened:
            source = self.files if self.frame is None else self.frame
            tables = open_tables(source, self.coordinates, self.chosen)
            self._opened.clear()
            self._opened[key] = tables
        return self._opened[key]

    @functools.cached_property
    def reading(self) -> Reading:
        table, coordinates = self.tables
        if self.of_stimuli:
            return self.propose(table, self.chosen)
        return proposed_trials(table, coordinates, self.chosen)

    @property
    def ready(self) -> bool:
        proposal = self.reading.proposal
        return not (self.held or proposal.doubts or proposal.error)

    @property
    def problem(self) -> str:
        error = self.reading.proposal.error
        return on_a_page(error) if error else ""

    @property
    def about(self) -> str:
        """Which column plays which part, and what was skipped."""
        return " ".join([self.columns_in_use, *self.reading.notes])

    @property
    def parts(self) -> dict[Any, str]:
        return Layout.of(self.reading.proposal.options).columns()

    @property
    def columns_in_use(self) -> str:
        by_part: dict[str, list[Any]] = {}
        for name, part in self.parts.items():
            by_part.setdefault("features" if part == "feature" else part, []).append(name)
        return " ".join(f"{part.capitalize()}: {some(names)}." for part, names in by_part.items())

    @property
    def code(self) -> str:
        """The call that reads the same table."""
        names = [file.name for file in self.files]
        options = {"stimuli": self.coordinates.name} if self.coordinates else {}
        options |= self.reading.proposal.options if self.chosen else {}
        lines = [repr(names if len(names) > 1 else names[0]) if self.frame is None else "frame"]
        lines += [f"{name}={value!r}" for name, value in options.items()]
        arguments = "".join(f"\n    {each}," for each in lines) + "\n" if options else lines[0]
        return f"catlib.read_{'stimuli' if self.of_stimuli else 'trials'}({arguments})"
