"""Everything about a fit but its data, with the defaults settled, so that it can be repeated."""

import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Seed
from ..core.model import Model
from ..core.tasks import as_seed, attempt
from ..settings import SettingError, one_of, suggestion, whole_number
from .bound_parameter import starts_at_best
from .columns import selection_of
from .design import Design, spreads_of
from .likelihood import Likelihood
from .population import DECLARED, Population
from .search import MAX_STARTS
from .space import Space, as_names, usual_free
from .units import free_of_units

#: How many runs a stochastic model, or an unknown order of study, is averaged over by default.
USUAL_RUNS = 20
# Rows of totals get that many runs for every so many responses on a row, but at most so many times
# as many, and only while all the runs together stay within so many rows.
_RESPONSES_A_ROW, _MOST_TIMES, _MOST_RUN_ROWS = 5, 20, 10**6
#: The fewest and the most starts of a search that goes on while its best is in doubt.
USUAL_STARTS, USUAL_MAX_STARTS = 3, 200
# The searches of a likelihood that jumps go through about this many rows for each group.
_ROUGH_ROWS, _MOST_ROUGH_STARTS = 4000, 10
# The usual ranges from which a fit of version 1 drew its starts, where they have changed since.
_LEGACY_SPANS = {"label_prior": (0.01, 10.0)}


@dataclass(frozen=True, kw_only=True)
class Plan:
    """The arguments of `fit`, which says what each means.

    Attributes
    ----------
    idle : the settings that were asked to be free, but cannot matter on these trials
    legacy : whether it repeats a fit saved in version 1 of the format. Those searched in the
        data's own units, and freed and fitted whatever they were given.
    """

    model: Model[Any]
    free: tuple[str, ...]
    by: tuple[str, ...]
    shared: tuple[str, ...]
    score: dict[str, list[Any]]
    exclude: list[Any]
    kinds: tuple[dict[str, Any], ...]
    guessers: float
    bounds: dict[str, tuple[float, float]]
    starts: int
    max_starts: int
    runs: int
    shuffle: bool
    average: str
    max_evaluations: int | None
    seed: int
    legacy: bool
    idle: tuple[str, ...] = ()

    @classmethod
    def of(
        cls,
        design: Design,
        model: Model[Any],
        free: str | Iterable[str] | None = None,
        *,
        by: str | Iterable[str] | None = None,
        shared: str | Iterable[str] = (),
        score: Mapping[str, Any] | None = None,
        exclude: Any = None,
        kinds: Sequence[Mapping[str, Any]] | None = None,
        guessers: float = 0.0,
        bounds: Mapping[str, tuple[float, float]] | None = None,
        starts: int | None = None,
        max_starts: int | None = None,
        runs: int | None = None,
        shuffle: bool | None = None,
        average: str = "trials",
        max_evaluations: int | None = None,
        rng: Seed = None,
        legacy: bool = False,
        **unknown: Any,
    ) -> "Plan":
        """Check the arguments against each other and the design."""
        for name in unknown:
            known = [*[field.name for field in dataclasses.fields(cls)][1:-3], "jobs", "rng"]
            raise SettingError(f"A fit has no option {name!r}. {suggestion(name, known)}")
        if not isinstance(bounds, Mapping | None):
            raise SettingError(f"bounds must be like {{'lapse': (0, 0.2)}}, not {bounds!r}.")
        if selection_of(score, exclude) != design.selection:
            raise SettingError("Models that are compared need the same score and exclude.")
        base = Population.of(model, kinds, guessers)
        for categories in design.categories.values():
            base = base.arranged(design.features, categories)
        shuffle = not design.order_known if shuffle is None else shuffle
        least = USUAL_STARTS if starts is None else whole_number("starts", starts, 1, MAX_STARTS)
        most = USUAL_MAX_STARTS if starts is None else least
        if max_starts is not None:
            fewest = 1 if starts is None else least
            most = whole_number("max_starts", max_starts, fewest, MAX_STARTS)
        plan = cls(
            model=model.arranged(design.features, design.common_categories),
            free=usual_free(model, len(design.features))
            if free is None
            else as_names(free, "free"),
            by=as_names(by or (), "by"),
            shared=as_names(shared, "shared"),
            **design.selection,
            kinds=tuple(
                {name: own[name] if name == "model" else getattr(kind, name) for name in own}
                for kind, own in zip(base.kinds, kinds or [{}], strict=True)
            ),
            guessers=base.guessers,
            bounds={name: _plain(ends) for name, ends in (bounds or {}).items()},
            starts=min(least, most),
            max_starts=most,
            runs=USUAL_RUNS * _crowding(design) if runs is None else whole_number("runs", runs, 1),
            shuffle=one_of("shuffle", shuffle, False, True),
            average=one_of("average", average, "trials", "participants"),
            max_evaluations=None
            if max_evaluations is None
            else whole_number("max_evaluations", max_evaluations, 1),
            seed=as_seed(rng),
            legacy=one_of("legacy", legacy, False, True),
        )
        if free is None and design.rates_one_category and "bound" not in plan.free:
            plan = plan.replace(free=plan.free + plan._threshold(design))
        spaces = plan._checked_spaces(design)
        if starts is None and most == USUAL_MAX_STARTS and starts_at_best(plan.base, plan.free):
            plan = plan.replace(starts=1, max_starts=1)
        # A free setting may make the model stochastic, as a number of mental samples does.
        models = [*base.kinds, *(each for space in spaces for each in space.examples)]
        shuffle = plan.shuffle and any(each.order_matters for each in models)
        varies = shuffle or any(each.stochastic for each in models)
        plan = plan.replace(shuffle=shuffle, runs=plan.runs if varies else 1)
        idle = () if legacy or plan.free == ("bound",) else plan._idle_settings(design)
        plan = plan.replace(
            free=tuple(name for name in plan.free if name not in idle),
            shared=tuple(name for name in plan.shared if name not in idle),
            bounds={name: ends for name, ends in plan.bounds.items() if name not in idle},
            idle=() if free is None else idle,
        )
        by_default = starts is None and max_starts is None
        jumps = any(each.jumps for each in models)
        if by_default and jumps and plan.is_rough(plan._checked_spaces(design)[0]):
            # Such searches are dear, and a likelihood is roughest where trials are few.
            rows = len(design.items) // len(design.groups(plan.by))
            most = min(max(_ROUGH_ROWS // rows, 1), _MOST_ROUGH_STARTS)
            return plan.replace(starts=min(most, USUAL_STARTS), max_starts=most)
        return plan

    def is_rough(self, space: Space) -> bool:
        """Whether the likelihood jumps as the free numbers move, all of which are real."""
        learns = {each.setting for each in space.parameters if each.owners} - set(Model.declared())
        if self.legacy or not learns or space.held or space.whole.any():
            return False
        return any(model.jumps for model in space.examples)

    def searching_runs(self, design: Design) -> int:
        """The runs with which maxima are sought, before the best few are climbed with all."""
        fewer = max(self.runs // _crowding(design), USUAL_RUNS)
        return self.runs if self.legacy else min(fewer, self.runs)

    def _threshold(self, design: Design) -> tuple[str, ...]:
        """The setting that says how similar a probe must be to join the one taught category."""
        likelihood = self.replace(runs=1).likelihood(design.subset(design.examples()))
        likelihood.check(self.base)
        if likelihood.rules_out(self.base.kinds[0].replace(rival_similarity=0)):
            return ("rival_similarity",)
        # This model has its own idea of a category without examples, which a bias can scale.
        return ("bias",) if design.common_categories and "bias" not in self.free else ()

    def _idle_settings(self, design: Design) -> tuple[str, ...]:
        """The free settings that change nothing that any learner learns or recalls."""
        names = [name for name in self.free if name not in (*Model.declared(), *DECLARED)]
        probe = self.replace(free=tuple(names), bounds={}, shared=(), runs=1)
        if "rival_similarity" in self.free:
            probe = probe.replace(model=self.model.replace(rival_similarity=1.0))
        # One learner of each condition is enough to clear most settings.
        for part, draws in (design.subset(design.examples()), 11), (design, 1):
            idle = probe.likelihood(part).idle
            found = attempt(idle, probe.space(part), names, draws) if names else []
            names = [] if isinstance(found, str) else found
        return tuple(names)

    def _checked_spaces(self, design: Design) -> list[Space]:
        design.kept_among(self.by)
        for name in self.shared:
            if not self.by:
                raise SettingError("shared needs by=, since a pooled fit shares every parameter.")
            if name not in self.free:
                raise SettingError(f"shared names {name!r}, which is not free: {list(self.free)}.")
        if "bound" in self.shared:
            raise SettingError("bound cannot be shared: fit it pooled, and then hold it fixed.")
        # A bias or a bound for each condition's own categories cannot be pooled.
        apart = bool(self.by) and "bias" not in self.shared
        examples = design.examples()
        if not examples:
            design.check()
        spaces = []
        for part in map(design.subset, [[each] for each in examples] if apart else [examples]):
            spaces.append(self.space(part))
            for batch in part.batches():
                for model in self.base.kinds:
                    model.check(batch.training)
        return spaces

    @property
    def base(self) -> Population:
        return Population.of(self.model, self.kinds, self.guessers)

    def without_shared(self) -> "Plan":
        """The plan for one group's own parameters."""
        free = tuple(name for name in self.free if name not in self.shared)
        bounds = {name: ends for name, ends in self.bounds.items() if name in free}
        return self.replace(free=free, shared=(), bounds=bounds)

    def space(self, design: Design, base: Population | None = None) -> Space:
        for name in {"bias", "bound"} & {*self.free} if design.common_categories is None else ():
            raise SettingError(
                f"{name} cannot be shared by conditions with different categories: "
                "leave it fixed or, outside a hierarchy, use by='condition'."
            )
        # Groups that share a parameter must give its coordinate one meaning.
        spreads = design.spreads if self.shared or self.legacy else spreads_of(design.pool)
        space = Space.of(
            base or self.base,
            self.free,
            design.features,
            design.common_categories or (),
            own=self.kinds,
            bounds=self.bounds,
            spreads=spreads,
            spans=_LEGACY_SPANS if self.legacy else None,
            design=design,
        )
        if self.legacy:
            return space
        arguments = space.base.kinds, spreads, self.bounds, self.shared
        return Space(space.base, free_of_units(space.parameters, *arguments))

    def likelihood(self, design: Design) -> Likelihood:
        return Likelihood(design, self.runs, self.shuffle, self.average, self.seed, self.legacy)

    def options(self) -> dict[str, Any]:
        """The keyword arguments that make this plan again from its model."""
        names = [field.name for field in dataclasses.fields(self)][1:-1]
        options = {"rng" if name == "seed" else name: getattr(self, name) for name in names}
        return options | {"free": self.free + self.idle}

    def replace(self, **changes: Any) -> "Plan":
        return dataclasses.replace(self, **changes)


def _crowding(design: Design) -> int:
    """How many times the usual runs it needs. With too few, a fit fits its own random numbers."""
    per_row = design.response_counts.sum() / max(len(design.answered), 1)
    room = _MOST_RUN_ROWS / (USUAL_RUNS * max(len(design.items), 1))
    return int(max(min(per_row / _RESPONSES_A_ROW, _MOST_TIMES, room), 1))


def _plain(ends: Any) -> Any:
    return tuple(np.ravel(ends).tolist())
