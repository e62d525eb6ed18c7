"""What fitting a candidate to people finds, and a file of those findings.

Fitting every candidate takes minutes. `python -m benchmarks.open_question` does so and
rewrites `estimates.json`, from which a page can run any model's chains at once.
"""

import functools
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ..arrays import Array
from ..fitting.cross_validation import mean_and_error
from ..fitting.population import Population
from ..models import available_models

FILE = Path(__file__).with_name("estimates.json")


@dataclass(frozen=True, eq=False)
class Estimates:
    """A candidate, fitted to the test answers of some people.

    Attributes
    ----------
    mixture, parameters : fitted to them all
    in_sample : the negative log likelihood of all the `responses` under that mixture
    held_out : (chains,) that of each chain's responses, under settings fitted to other chains
    counts : (chains,) how many responses each has
    """

    mixture: Population
    parameters: Mapping[str, float]
    in_sample: float
    held_out: Array = field(repr=False)
    counts: Array = field(repr=False)

    @property
    def responses(self) -> int:
        return int(self.counts.sum())

    @property
    def cost(self) -> float:
        """Nats per response, held out."""
        return float(self.held_out.sum() / self.responses)

    def gain_on(self, other: "Estimates") -> tuple[float, float]:
        """By how much its `cost` is less, and the standard error of that over chains."""
        return mean_and_error(other.held_out - self.held_out, self.counts)


@functools.cache
def saved_estimates() -> dict[str, dict[str, Estimates]]:
    """By data set and candidate."""
    found: dict[str, dict[str, Estimates]] = {}
    for record in json.loads(FILE.read_bytes()):
        kinds = tuple(available_models()[name](**settings) for name, settings in record["kinds"])
        found.setdefault(record["data"], {})[record["name"]] = Estimates(
            Population(kinds, tuple(record["shares"]), record["guessers"]),
            record["parameters"],
            record["in_sample"],
            np.array(record["held_out"]),
            np.array(record["counts"]),
        )
    return found


def save_estimates(found: Mapping[str, Mapping[str, Estimates]]) -> None:
    """Write the file, with a line for each candidate on each data set."""
    lines = [
        json.dumps({"data": data, "name": name} | _record(each))
        for data, by_name in found.items()
        for name, each in by_name.items()
    ]
    FILE.write_text("[\n" + ",\n".join(lines) + "\n]\n", encoding="utf-8")
    saved_estimates.cache_clear()


def _record(estimates: Estimates) -> dict[str, Any]:
    mixture = estimates.mixture
    return {
        "kinds": [(type(kind).__name__, kind.changed()) for kind in mixture.kinds],
        "shares": mixture.kind_shares.tolist(),
        "guessers": mixture.guessers,
        "parameters": {name: float(f"{each:.3g}") for name, each in estimates.parameters.items()},
        "in_sample": round(estimates.in_sample, 3),
        "held_out": estimates.held_out.round(3).tolist(),
        "counts": estimates.counts.astype(int).tolist(),
    }
