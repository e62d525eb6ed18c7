"""Everything about a fit but its data, with the defaults settled, so that it can be repeated."""

import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Seed
from ..model import Model
from ..settings import SettingError, one_of, suggestion, whole_number
from .design import Design
from .jobs import as_seed
from .likelihood import Likelihood
from .mixture import Mixture
from .search import MAX_STARTS
from .space import Space, as_names, usual_free

#: How many runs a stochastic model, or an unknown order of study, is averaged over by default.
USUAL_RUNS = 20


@dataclass(frozen=True, kw_only=True)
class Plan:
    """The arguments of `fit`, which says what each means."""

    model: Model[Any]
    free: tuple[str, ...]
    by: tuple[str, ...]
    shared: tuple[str, ...]
    kinds: tuple[dict[str, Any], ...]
    guessers: float
    bounds: dict[str, tuple[float, float]]
    starts: int
    runs: int
    shuffle: bool
    average: str
    max_evaluations: int | None
    seed: int

    @classmethod
    def of(
        cls,
        design: Design,
        model: Model[Any],
        free: str | Iterable[str] | None = None,
        *,
        by: str | Iterable[str] | None = None,
        shared: str | Iterable[str] = (),
        kinds: Sequence[Mapping[str, Any]] | None = None,
        guessers: float = 0.0,
        bounds: Mapping[str, tuple[float, float]] | None = None,
        starts: int = 3,
        runs: int | None = None,
        shuffle: bool | None = None,
        average: str = "trials",
        max_evaluations: int | None = None,
        rng: Seed = None,
        **unknown: Any,
    ) -> "Plan":
        """Check the arguments against each other and the design."""
        for name in unknown:
            known = [*[field.name for field in dataclasses.fields(cls)][1:-1], "jobs", "rng"]
            raise SettingError(f"A fit has no option {name!r}. {suggestion(name, known)}")
        if not isinstance(bounds, Mapping | None):
            raise SettingError(f"bounds must be like {{'lapse': (0, 0.2)}}, not {bounds!r}.")
        base = Mixture.of(model, kinds, guessers)
        ordered = any(kind.order_matters for kind in base.kinds)
        shuffle = not design.order_known if shuffle is None else shuffle
        shuffle = one_of("shuffle", shuffle, False, True) and ordered
        varies = shuffle or any(kind.stochastic for kind in base.kinds)
        runs = USUAL_RUNS if runs is None else whole_number("runs", runs, 1)
        plan = cls(
            model=model,
            free=usual_free(model, len(design.features))
            if free is None
            else as_names(free, "free"),
            by=tuple(one_of("by", n, "participant", "condition") for n in as_names(by or (), "by")),
            shared=as_names(shared, "shared"),
            kinds=tuple(
                {name: getattr(kind, name) for name in own}
                for kind, own in zip(base.kinds, kinds or [{}], strict=True)
            ),
            guessers=base.guessers,
            bounds={name: _plain(ends) for name, ends in (bounds or {}).items()},
            starts=whole_number("starts", starts, 1, MAX_STARTS),
            runs=runs if varies else 1,
            shuffle=shuffle,
            average=one_of("average", average, "trials", "participants"),
            max_evaluations=None
            if max_evaluations is None
            else whole_number("max_evaluations", max_evaluations, 1),
            seed=as_seed(rng),
        )
        plan._check(design)
        return plan

    def _check(self, design: Design) -> None:
        for name in self.shared:
            if not self.by:
                raise SettingError("shared needs by=, since a pooled fit shares every parameter.")
            if name not in self.free:
                raise SettingError(f"shared names {name!r}, which is not free: {list(self.free)}.")
        # A bias for each condition's own categories is the one thing that cannot be pooled.
        apart = bool(self.by) and "bias" not in self.shared
        examples = design.examples()
        if not examples:
            design.check()
        for part in map(design.subset, [[each] for each in examples] if apart else [examples]):
            self.space(part)
            for batch in part.batches():
                for model in self.base.kinds:
                    model.check(batch.training)

    @property
    def base(self) -> Mixture:
        return Mixture.of(self.model, self.kinds, self.guessers)

    def space(self, design: Design) -> Space:
        categories = set(design.categories.values())
        if "bias" in self.free and len(categories) > 1:
            raise SettingError(
                "bias cannot be shared by conditions with different categories: use by='condition'."
            )
        return Space.of(
            self.base,
            self.free,
            design.features,
            categories.pop(),
            own=self.kinds,
            bounds=self.bounds,
            spreads=design.spreads,
        )

    def likelihood(self, design: Design) -> Likelihood:
        return Likelihood(design, self.runs, self.shuffle, self.average, self.seed)

    def options(self) -> dict[str, Any]:
        """The keyword arguments that make this plan again from its model."""
        names = [field.name for field in dataclasses.fields(self)]
        return {"rng" if n == "seed" else n: getattr(self, n) for n in names if n != "model"}

    def replace(self, **changes: Any) -> "Plan":
        return dataclasses.replace(self, **changes)


def _plain(ends: Any) -> Any:
    return tuple(np.ravel(ends).tolist())
