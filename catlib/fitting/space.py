"""All the free settings of a fit, side by side in one vector of coordinates."""

import contextlib
import dataclasses
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..arrays import Array, Mask
from ..core.inputs import Names
from ..core.model import Model
from ..models.distance_based import DistanceBased
from ..settings import Coefficients, Number, SettingError, Weights, suggestion
from .bound_parameter import Bound
from .design import Design
from .parameters import Parameter, Scalar, Shares
from .population import DECLARED, Population
from .units import Specificity

#: The most coordinates in one search, whose work grows with their square or faster.
MAX_COORDINATES = 500
# With more features than this, attention is free only on request.
_MOST_USUAL_WEIGHTS = 12


def usual_free(model: Model[Any], feature_count: int) -> tuple[str, ...]:
    """What a fit frees unless told: the real numbers and weights that shape this model's answers.

    Whole numbers, advanced settings, settings given as a word and `model.usually_fixed` stay.
    """

    def wanted(name: str) -> bool:
        setting = model.declared()[name]
        if setting.advanced or name in model.usually_fixed or not setting.applies_to(model):
            return False
        if isinstance(setting, Number):
            return not setting.integer and getattr(model, name) not in setting.words
        if isinstance(setting, Coefficients):
            return True
        return isinstance(setting, Weights) and 1 < feature_count <= _MOST_USUAL_WEIGHTS

    shared_by_all = Model.declared()
    return tuple(sorted(filter(wanted, model.declared()), key=lambda name: name in shared_by_all))


def usual_free_of_learner(model: Model[Any]) -> list[str]:
    """The same for a fit to an effect, where there are no single responses to describe.

    No weights are freed, since what a model attends to is the question. A bound must be learned,
    which leaves its noise.
    """
    return ["noise" if name == "bound" else name for name in usual_free(model, feature_count=1)]


def as_names(given: str | Iterable[str], what: str) -> tuple[str, ...]:
    """One name or several, without repeats."""
    names = [*given] if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if all(isinstance(name, str) for name in names):
        return tuple(dict.fromkeys(map(str, names)))
    raise SettingError(f"{what} must be a name or a list of names, not {given!r}.")


@dataclass(frozen=True)
class Space:
    """The mixtures that a fit may choose from.

    Attributes
    ----------
    base : holds every setting that is not free
    held : a named number that is kept at a value, for its profile
    """

    base: Population
    parameters: tuple[Parameter, ...]
    held: tuple[str, float] | None = None

    @classmethod
    def of(
        cls,
        base: Population,
        free: Sequence[str],
        features: Names,
        categories: Names,
        *,
        own: Sequence[Iterable[str]] = ((),),
        bounds: Mapping[str, Any] | None = None,
        spreads: Array | None = None,
        spans: Mapping[str, tuple[float, float]] | None = None,
        design: Design | None = None,
    ) -> "Space":
        """Read the free settings' ranges from their declarations.

        Parameters
        ----------
        own : for each kind of learner, the settings that it does not share with the others
        spreads : (d,) the stimuli's standard deviations, which set the scale of specificity
        spans : usual ranges in place of the declared ones
        design : the responses, from which the search for a decision bound starts
        """
        bounds = bounds or {}
        known = [name for kind in base.kinds for name in kind.declared()] + [*DECLARED]
        parts = {"feature": features, "category": categories}
        kind_names = tuple(f"kind {kind + 1}" for kind in range(len(base.kinds)))
        parameters: list[Parameter] = []
        for name in free:
            owned = [
                (owners, title)
                for owners, title in _owners(name, own, name in DECLARED)
                if not owners or name in base.kinds[owners[0]].declared()
            ]
            if not owned:
                raise SettingError(
                    f"{type(base.kinds[0]).__name__} has no setting {name!r} to free. "
                    + suggestion(name, dict.fromkeys(each for each in known if each != name))
                )
            for owners, title in owned:
                owner: Any = base.kinds[owners[0]] if owners else base
                declared = (owner.declared() if owners else DECLARED)[name]
                if not declared.applies_to(owner):
                    needs = ", ".join(f"{key} in {each}" for key, each in declared.only_if.items())
                    raise SettingError(f"{name} cannot be free: it matters only with {needs}.")
                if isinstance(declared, Number):
                    usual = (spans or {}).get(name, declared.span)
                    if name == "specificity" and isinstance(owner, DistanceBased):
                        usual = owner.usual_specificity(spreads, "attention" in free)
                    names, current = (name, owners, title), getattr(owner, name)
                    parameters.append(
                        Scalar.declared_as(names, declared, current, usual, bounds.get(name))
                    )
                elif isinstance(declared, Weights):
                    labels = parts[declared.per] if owners else kind_names
                    parameters.append(Shares(name, owners, title, tuple(map(str, labels))))
                elif isinstance(declared, Coefficients) and design is not None:
                    bound = Bound(name, owners, title, owner, design, len(base.kinds) == 1)
                    parameters.append(bound)
                    base = bound.given_to(base)
                else:
                    raise SettingError(
                        f"{name} cannot be free: only numbers and weights can. "
                        "Fit each of its values and compare them."
                    )
        for name in bounds.keys() - {p.setting for p in parameters if isinstance(p, Scalar)}:
            raise SettingError(f"bounds names {name!r}, which is not a free number.")
        space = cls(base, tuple(parameters))
        if len(space) > MAX_COORDINATES:
            raise SettingError(f"free makes {len(space)} numbers; the most is {MAX_COORDINATES}.")
        return space

    def __len__(self) -> int:
        return self.box.shape[1]

    @cached_property
    def box(self) -> Array:
        """(2, coordinates): the lowest and the highest."""
        return np.reshape([ends for each in self.parameters for ends in each.box], (-1, 2)).T

    @cached_property
    def slots(self) -> tuple[tuple[Parameter, slice], ...]:
        """Each parameter with its place among the coordinates."""
        ends = np.cumsum([0] + [len(each.box) for each in self.parameters]).tolist()
        return tuple(zip(self.parameters, map(slice, ends, ends[1:]), strict=True))

    @cached_property
    def whole(self) -> Mask:
        """Which coordinates are whole numbers."""
        return self.marking(p for p in self.parameters if isinstance(p, Scalar) and p.whole)

    @cached_property
    def logs(self) -> Mask:
        """Which coordinates are logs."""
        return self.marking(p for p in self.parameters if isinstance(p, Scalar) and p.log)

    @cached_property
    def fixed(self) -> Mask:
        """The coordinate of the held number. Several weights keep theirs, and share the rest."""
        own = self.marking(p for p in self.parameters if self.held and self.held[0] in p.names)
        return own & (own.sum() == 1)

    @cached_property
    def _given(self) -> list[dict[str, Any]]:
        return [kind.changed() for kind in self.base.kinds]

    @cached_property
    def _in_order(self) -> list[tuple[Parameter, slice]]:
        """The slots, each after those on which its units depend."""
        last = {"attention": 1, "specificity": 2}
        return sorted(self.slots, key=lambda slot: last.get(slot[0].setting, 0))

    @cached_property
    def examples(self) -> list[Model[Any]]:
        """Models from the start and the far corners, to ask what any in the space may be."""
        found: list[Model[Any]] = []
        for point in (self.start(self.base), *self.box):
            with contextlib.suppress(SettingError):
                found += self.mixture(point).kinds
        return found

    def marking(self, chosen: Iterable[Parameter]) -> Mask:
        """Which coordinates belong to these parameters."""
        wanted = set(chosen)
        return np.array([each in wanted for each in self.parameters for _ in each.box], dtype=bool)

    @property
    def degrees_of_freedom(self) -> int:
        return sum(each.degrees_of_freedom for each in self.parameters)

    def values(self, point: Array) -> list[tuple[Parameter, Any]]:
        numbers = point.tolist()
        found: dict[str, Any] = {}
        for parameter, slot in self._in_order:
            value = parameter.rescaled(parameter.value(numbers[slot]), found, 1)
            if self.held and self.held[0] in parameter.names:
                value = parameter.with_number(value, *self.held)
            found[parameter.name] = value
        return [(parameter, found[parameter.name]) for parameter in self.parameters]

    def mixture(self, point: Array) -> Population:
        """The mixture at these coordinates."""
        changes = [settings.copy() for settings in self._given]
        own: dict[str, Any] = {"shares": self.base.shares, "guessers": self.base.guessers}
        for parameter, value in self.values(point):
            for settings in [changes[kind] for kind in parameter.owners] or [own]:
                settings[parameter.setting] = value
        kinds = [type(kind)(**each) for kind, each in zip(self.base.kinds, changes, strict=True)]
        return Population(tuple(kinds), **own)

    def named(self, point: Array) -> dict[str, float]:
        """The free numbers at these coordinates, with a name for each weight."""
        return {
            name: number
            for parameter, value in self.values(point)
            for name, number in parameter.named(value).items()
        }

    def point_named(self, numbers: Mapping[str, float]) -> Array:
        """The coordinates of some `named` numbers."""
        found: dict[str, Any] = {}
        point = np.empty(len(self))
        for parameter, slot in self._in_order:
            value = [float(numbers[name]) for name in parameter.names]
            own = found[parameter.name] = value[0] if isinstance(parameter, Scalar) else value
            point[slot] = parameter.coordinates(parameter.rescaled(own, found, -1))
        return point

    def start(self, mixture: Population) -> Array:
        """The coordinates of a mixture, moved off any bound."""
        found: dict[str, Any] = {}
        point = np.empty(len(self))
        for parameter, slot in self._in_order:
            value = _read(parameter, mixture)
            if isinstance(parameter, Specificity) and value == parameter.default:
                # Nobody chose this value, and what it means depends on the units.
                value = None
            point[slot] = parameter.start(value and parameter.rescaled(value, found, -1))
            started = parameter.rescaled(parameter.value(point[slot].tolist()), found, 1)
            found[parameter.name] = started
        return point

    def draw(self, count: int, rng: np.random.Generator) -> Array:
        """(count, coordinates): a Latin hypercube over the usual ranges."""
        strata = rng.random((count, len(self))).argsort(axis=0)
        uniform = (strata + rng.random(strata.shape)) / max(count, 1)
        drawn = [[c for p, slot in self.slots for c in p.draw(row[slot])] for row in uniform]
        return np.array(drawn, dtype=float).reshape(strata.shape)

    def keeping(self, settings: Sequence[str]) -> "Space":
        """The space of these settings alone."""
        return Space(self.base, tuple(p for p in self.parameters if p.setting in settings))

    def holding(self, name: str, number: float) -> "Space":
        return dataclasses.replace(self, held=(name, number))


def _owners(
    name: str, own: Sequence[Iterable[str]], of_mixture: bool
) -> Iterator[tuple[tuple[int, ...], str]]:
    """The sets of kinds that each have one value of a setting, and that value's name."""
    if of_mixture:
        yield (), name
        return
    # A kind with a model of its own shares nothing.
    foreign = [kind for kind, names in enumerate(own) if "model" in names]
    # Nor can a kind with its own form of bound share that bound.
    marks = {name, "form"} if name == "bound" else {name}
    apart = [at for at, names in enumerate(own) if marks & {*names} and (len(own) > 1 or foreign)]
    for kind in apart:
        yield (kind,), f"kind {kind + 1} {name}"
    if rest := tuple(kind for kind in range(len(own)) if kind not in apart + foreign):
        yield rest, name


def _read(parameter: Parameter, mixture: Population) -> Any:
    owner = mixture.kinds[parameter.owners[0]] if parameter.owners else mixture
    return getattr(owner, parameter.setting)
