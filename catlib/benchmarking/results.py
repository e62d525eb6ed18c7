"""The scores of a benchmark, and the file that holds them. It holds none of people's responses."""

import json
import math
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..classics import Claim
from ..fitting.cross_validation import mean_and_error

FORMAT = 1
#: What `catlib benchmark` wrote for the built-in models.
SHIPPED = Path(__file__).with_name("results.json")


@dataclass(frozen=True)
class Finding:
    """An effect as measured.

    Attributes
    ----------
    figure : the values at each point of each panel
    claims : each statement's lead, and the margin that it needs; None is half of people's lead
    """

    figure: dict[str, dict[str, float]]
    claims: dict[str, tuple[float, float | None]]

    @classmethod
    def of(cls, figure: pd.Series, claims: list[Claim]) -> "Finding":
        panels: dict[str, dict[str, float]] = {}
        for place, value in figure.items():
            panel, point = place if isinstance(place, tuple) else ("", place)
            panels.setdefault(str(panel), {})[str(point)] = round(float(value), 3)
        leads = {
            each.statement: (round(each.lead, 4), None if math.isnan(each.needed) else each.needed)
            for each in claims
        }
        return cls(panels, leads)

    def judged(self, people: "Finding") -> list[Claim]:
        return [
            Claim(text, lead, people.claims[text][0] / 2 if margin is None else margin)
            for text, (lead, margin) in self.claims.items()
        ]


@dataclass(frozen=True)
class Sample:
    """The people of one experiment: the responses of each person, chain or stimulus, as a count."""

    credit: str
    responses: list[float]
    finding: Finding


@dataclass(frozen=True)
class Cell:
    """One model on one experiment.

    Attributes
    ----------
    losses : the held-out nats of each person, chain or stimulus; none if the model failed
    settings : as fitted in each round
    signature : stands for the model, so that a run is taken up only by the same one
    """

    losses: list[float]
    sees_answers: bool = False
    settings: list[dict[str, Any]] = field(default_factory=list)
    finding: Finding | None = None
    failure: str = ""
    signature: str = ""


@dataclass(eq=False)
class Results:
    """The `samples` by experiment, and the `cells` by experiment and model or baseline."""

    version: str
    seed: int
    #: The name of the file that they were read from, unless they come with catlib.
    file: str = ""
    samples: dict[str, Sample] = field(default_factory=dict)
    cells: dict[tuple[str, str], Cell] = field(default_factory=dict)

    @classmethod
    def open(cls, path: str | Path = "") -> "Results":
        """Those in a file; by default, those that come with catlib."""
        return cls.read(Path(path or SHIPPED).read_bytes(), str(path))

    @classmethod
    def read(cls, content: bytes, name: str) -> "Results":
        try:
            stored = json.loads(content)
            if (found := stored["benchmark_format"]) == FORMAT:
                results = cls(str(stored["version"]), int(stored["seed"]), name)
                for each in stored["records"]:
                    results._add(**each)
                results.table()
                return results
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise ValueError(
                f"{name} does not hold results that `catlib benchmark` wrote."
            ) from None
        raise ValueError(f"{name} has results of format {found}, which need a newer catlib.")

    def _add(self, data: str, model: str | None, finding: Any, **parts: Any) -> None:
        finding = finding and Finding(**finding)
        if model is None:
            self.samples[data] = Sample(finding=finding, **parts)
        else:
            self.cells[data, str(model)] = Cell(finding=finding, **parts)

    def write(self, path: Path) -> None:
        """A line a record. The file is replaced whole, so a kill cannot leave half of one."""
        records: list[tuple[Any, Any]] = [
            ((data, None), each) for data, each in self.samples.items()
        ]
        lines = ",\n".join(
            json.dumps({"data": data, "model": model} | asdict(each), separators=(",", ":"))
            for (data, model), each in [*records, *sorted(self.cells.items())]
        )
        stamp = json.dumps({"benchmark_format": FORMAT, "version": self.version, "seed": self.seed})
        partial = path.with_name(f"{path.name}.partial")
        partial.write_text(f'{stamp[:-1]}, "records": [\n{lines}\n]}}\n', encoding="utf-8")
        partial.replace(path)

    def claims(self, data: str, model: str) -> list[Claim]:
        """None for a baseline, or a model that failed."""
        finding = self.cells[data, model].finding
        return finding.judged(self.samples[data].finding) if finding else []

    def gap(self, data: str, model: str, rival: str) -> tuple[float, float]:
        """How many more nats a response the model needs, and the error of that difference."""
        losses = np.subtract(self.cells[data, model].losses, self.cells[data, rival].losses)
        return mean_and_error(losses, self.samples[data].responses)

    def table(self, keys: Iterable[tuple[str, str]] | None = None) -> pd.DataFrame:
        """A row a cell; see `catlib.benchmark`."""
        cells = {key: self.cells[key] for key in keys or self.cells if key in self.cells}
        ranked = sorted((sum(each.losses), key) for key, each in cells.items() if each.finding)
        best = {data: model for _, (data, model) in reversed(ranked)}
        rows = []
        for (data, model), cell in cells.items():
            counts, claims = self.samples[data].responses, self.claims(data, model)
            nats = behind = math.nan, math.nan
            if not cell.failure:
                nats = mean_and_error(cell.losses, counts)
                behind = self.gap(data, model, best[data]) if data in best else behind
            shows = all(claim.holds for claim in claims) if claims else None
            about = bool(cell.sees_answers), shows, int(sum(counts)), str(cell.failure)
            rows.append((data, model, *nats, *behind, *about))
        columns = "held_out_nats error behind behind_error sees_answers shows_effect responses"
        table = pd.DataFrame(rows, columns=["data", "model", *columns.split(), "failure"])
        table.attrs = {"version": self.version, "seed": self.seed}
        return table.astype({"shows_effect": "boolean"})
