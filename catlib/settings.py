"""Declared parameters.

A parameter is declared once, as a field of a frozen dataclass. Validation, sliders, tooltips,
fitting bounds, link state and the reference page all read that declaration.
"""

import dataclasses
import difflib
import functools
import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np


class SettingError(ValueError):
    """A setting has an unknown name or an impossible value."""


def shown(value: object) -> str:
    """A value in an error message, cut short."""
    try:
        text = repr(value)
    except ValueError:
        # Python refuses to write out an integer of thousands of digits.
        return "a huge number"
    return text if len(text) <= 100 else f"{text[:97]}..."


def suggestion(word: object, known: Iterable[object]) -> str:
    """The end of an error message about `word`: its nearest match, and what is allowed."""
    names = [str(name) for name in known]
    nearest = difflib.get_close_matches(word if isinstance(word, str) else shown(word), names, n=1)
    guess = f"Did you mean {nearest[0]!r}? " if nearest else ""
    return f"{guess}Choose from: {', '.join(names)}."


@dataclass(frozen=True, kw_only=True)
class Setting(ABC):
    """What every declaration holds.

    Attributes
    ----------
    meaning : one line for tooltips and the reference page
    symbol : the source paper's symbol
    label : the name on a control, where the field's name will not do
    only_if : values that other settings must have for this one to matter
    advanced : pages offer no control for it
    """

    default: Any
    meaning: str
    symbol: str = ""
    label: str = ""
    only_if: Mapping[str, tuple[Any, ...]] = dataclasses.field(default_factory=dict)
    advanced: bool = False

    @abstractmethod
    def checked(self, name: str, value: Any) -> Any:
        """`value` in its plain, hashable form, or a `SettingError` that names the setting."""

    def field(self) -> Any:
        """The dataclass field that carries this declaration."""
        return dataclasses.field(default=self.default, metadata={"setting": self})

    def applies_to(self, owner: "Settings") -> bool:
        return all(getattr(owner, name) in values for name, values in self.only_if.items())


@dataclass(frozen=True, kw_only=True)
class Number(Setting):
    """A real or whole number.

    Attributes
    ----------
    low, high : the values allowed; `above` excludes `low` itself
    usual : the range that a slider spans and a fit starts in; `low` to `high` if not given
    log : equal ratios matter equally
    words : values allowed beside numbers, such as "exact" or None
    """

    low: float = 0.0
    high: float = math.inf
    above: bool = False
    usual: tuple[float, float] | None = None
    log: bool = False
    integer: bool = False
    words: tuple[Any, ...] = ()

    @property
    def span(self) -> tuple[float, float]:
        return self.usual or (self.low, self.high)

    @property
    def allowed(self) -> str:
        kind = "a whole number" if self.integer else "a number"
        limits = []
        if math.isfinite(self.low):
            limits.append(f"{'above' if self.above else 'at least'} {self.low:,.10g}")
        if math.isfinite(self.high):
            limits.append(f"at most {self.high:,.10g}")
        words = "".join(f", or {word!r}" for word in self.words)
        return f"{kind} {' and '.join(limits)}".strip() + words

    def checked(self, name: str, value: Any) -> Any:
        if isinstance(value, str | float | None) and value in self.words:
            return value
        if isinstance(value, np.generic):
            value = value.item()
        if (
            isinstance(value, int | float)
            and not isinstance(value, bool)
            and max(self.low, -1e300) <= value <= min(self.high, 1e300)
            and not (self.above and value == self.low)
            and not (self.integer and value % 1)
        ):
            return math.floor(value) if self.integer else float(value)
        raise SettingError(f"{name} must be {self.allowed}, not {shown(value)}.")


@dataclass(frozen=True, kw_only=True)
class Option(Setting):
    """One of a few values, each with the text that a control shows for it."""

    options: Mapping[Any, str]

    def checked(self, name: str, value: Any) -> Any:
        if value is None or np.isscalar(value):
            for known in self.options:
                if known == value:
                    return known
        raise SettingError(f"{name} cannot be {shown(value)}. {suggestion(value, self.options)}")


class NamedWeights(tuple[float, ...]):
    """Weights that know the feature or category that each belongs to."""

    names: tuple[str, ...]

    @classmethod
    def of(cls, names: Iterable[object], values: Iterable[Any]) -> Self:
        named = cls(values)
        named.names = tuple(map(str, names))
        return named

    def as_dict(self) -> dict[str, float]:
        return dict(zip(self.names, self, strict=True))

    def __repr__(self) -> str:
        return repr(self.as_dict())

    def __eq__(self, other: object) -> bool:
        return getattr(other, "names", self.names) == self.names and super().__eq__(other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = tuple.__hash__


@dataclass(frozen=True, kw_only=True)
class Weights(Setting):
    """A weight for each feature or each category, as a list or by name; None weighs them all 1."""

    per: Literal["feature", "category"]

    def checked(self, name: str, value: Any) -> Any:
        if value is None:
            return None
        names = list(value.keys()) if hasattr(value, "keys") else getattr(value, "names", None)
        if isinstance(value, Mapping):
            value = list(value.values())
        elif names and names == list(range(len(names))):
            # A Series with the default index is a list.
            names = None
        given = _finite_array(name, value, 1, f"a list of numbers, one a {self.per}").tolist()
        if not any(given) or min(given) < 0:
            raise SettingError(f"{name} must have no negative weight and not be all 0: {given}.")
        return NamedWeights.of(names, given) if names else tuple(given)

    def arranged(self, name: str, value: NamedWeights, parts: Iterable[object]) -> NamedWeights:
        """The weights in the order of these features or categories."""
        names, by_name = tuple(map(str, parts)), value.as_dict()
        if sorted(names) != sorted(value.names):
            raise SettingError(
                f"{name} has weights for {shown(list(value.names))}, but needs one for each "
                f"{self.per} of {shown(list(names))}. Name those, or give a plain list."
            )
        return (
            value if names == value.names else NamedWeights.of(names, [by_name[n] for n in names])
        )


@dataclass(frozen=True, kw_only=True)
class Points(Setting):
    """Rows of coordinates in the stimulus space, or None. Named columns go by name."""

    def checked(self, name: str, value: Any) -> Any:
        if value is None:
            return None
        if hasattr(value, "columns") and all(isinstance(each, str) for each in value.columns):
            value = value.to_dict("records")
        names = None
        if (
            isinstance(value, list | tuple)
            and value
            and isinstance(value[0], Mapping | NamedWeights)
        ):
            named = [row.as_dict() if isinstance(row, NamedWeights) else row for row in value]
            names = list(named[0])
            if not all(isinstance(row, Mapping) and row.keys() == {*names} for row in named):
                raise SettingError(f"Every row of {name} must name {shown(names)}.")
            value = [[row[each] for each in names] for row in named]
        rows = _finite_array(name, value, 2, "a table of numbers, a row a point").tolist()
        return tuple(NamedWeights.of(names, row) if names else tuple(row) for row in rows)

    def arranged(self, name: str, value: Any, features: Iterable[object]) -> Any:
        """Named points with their coordinates in the order of these features."""
        names = [*map(str, features)]
        if sorted(names) != sorted(value[0].names):
            raise SettingError(
                f"{name} has the columns {shown(list(value[0].names))}, but the features are "
                f"{shown(names)}. Name those, or give a plain array."
            )
        return tuple(NamedWeights.of(names, map(row.as_dict().get, names)) for row in value)


@dataclass(frozen=True, kw_only=True)
class Coefficients(Setting):
    """Rows of numbers of either sign, or None. A flat list is one row, and dicts give names."""

    def checked(self, name: str, value: Any) -> Any:
        if value is None:
            return None
        wanted = "a list of numbers, rows of them, or a dict of rows such as {'A': {'size': 1}}"
        given = value.as_dict() if isinstance(value, NamedWeights) else value
        if isinstance(given, Mapping | list | tuple) and not given:
            return ()
        if not isinstance(given, Mapping):
            nested = isinstance(given, list | tuple | np.ndarray) and any(map(np.iterable, given))
            rows = given if nested else [given]
            return tuple(tuple(_finite_array(name, row, 1, wanted).tolist()) for row in rows)
        rows = [row.as_dict() if isinstance(row, NamedWeights) else row for row in given.values()]
        if not all(isinstance(row, Mapping) for row in rows):
            raise SettingError(f"{name} must be {wanted}, not {shown(value)}.")
        numbers = [_finite_array(name, list(row.values()), 1, wanted).tolist() for row in rows]
        return NamedWeights.of(given, map(NamedWeights.of, rows, numbers))


def _finite_array(name: str, value: Any, axes: int, wanted: str) -> np.ndarray:
    try:
        array = np.asarray(value, dtype=float)
    except (TypeError, ValueError, OverflowError):
        array = np.array(np.nan)
    if array.ndim != axes or not np.isfinite(array).all():
        raise SettingError(f"{name} must be {wanted}, not {shown(value)}.")
    return array


def number(default: Any, meaning: str, **details: Any) -> Any:
    """Declare a `Number`. It cannot be negative, unless `low`, `usual` or the default is."""
    stated = default, details.get("high"), *(details.get("usual") or ())
    if any(isinstance(each, int | float) and each < 0 for each in stated):
        details.setdefault("low", -math.inf)
    return Number(default=default, meaning=meaning, **details).field()


def option(default: Any, options: Mapping[Any, str], meaning: str, **details: Any) -> Any:
    """Declare an `Option`."""
    return Option(default=default, options=options, meaning=meaning, **details).field()


def flag(default: bool, meaning: str, **details: Any) -> Any:
    """Declare an `Option` that is on or off."""
    return option(default, {False: "off", True: "on"}, meaning, **details)


def weights(per: Literal["feature", "category"], meaning: str, **details: Any) -> Any:
    """Declare `Weights`."""
    return Weights(default=None, per=per, meaning=meaning, **details).field()


def points(meaning: str, **details: Any) -> Any:
    """Declare `Points`."""
    return Points(default=None, meaning=meaning, advanced=True, **details).field()


def coefficients(meaning: str, **details: Any) -> Any:
    """Declare `Coefficients`."""
    return Coefficients(default=None, meaning=meaning, **details).field()


def real_number(name: str, value: Any, **limits: Any) -> Any:
    """Check an argument of a function as a declared `Number` would be checked."""
    return Number(default=None, meaning="", **limits).checked(name, value)


def whole_number(name: str, value: Any, low: int = 0, high: float = math.inf) -> int:
    """The same for a whole number."""
    return real_number(name, value, low=low, high=high, integer=True)


def one_of(name: str, value: Any, *allowed: Any) -> Any:
    """The same for an `Option`."""
    return Option(default=None, meaning="", options=dict.fromkeys(allowed, "")).checked(name, value)


@dataclass(frozen=True, kw_only=True)
class Settings:
    """A frozen dataclass whose declared fields are checked when it is made."""

    def __new__(cls, *_: Any, **values: Any) -> Self:
        for name in values.keys() - cls.declared().keys():
            known = cls.declared()
            raise SettingError(f"{cls.__name__} has no setting {name!r}. {suggestion(name, known)}")
        return super().__new__(cls)

    def __post_init__(self) -> None:
        for name, setting in self.declared().items():
            value = getattr(self, name)
            if value is not setting.default:
                object.__setattr__(self, name, setting.checked(name, value))

    @classmethod
    @functools.cache
    def declared(cls) -> Mapping[str, Setting]:
        """The declarations, by field name."""
        fields = dataclasses.fields(cls)
        return {field.name: field.metadata["setting"] for field in fields if field.metadata}

    @classmethod
    def redeclare(cls, name: str, **changes: Any) -> Any:
        """This class's declaration of `name`, altered, as a field for another class."""
        return dataclasses.replace(cls.declared()[name], **changes).field()

    def replace(self, **changes: Any) -> Self:
        """A copy with some settings changed."""
        return dataclasses.replace(self, **changes)

    def changed(self) -> dict[str, Any]:
        """The settings that differ from their defaults."""
        return {
            name: getattr(self, name)
            for name, setting in self.declared().items()
            if getattr(self, name) != setting.default
        }

    def as_code(self) -> str:
        """The call that makes these settings."""
        arguments = ", ".join(
            f'{name}=float("inf")' if value == math.inf else f"{name}={value!r}"
            for name, value in self.changed().items()
        )
        return f"{type(self).__name__}({arguments})"
