"""Declarations for the state of a view, beyond those that models use."""

import re
from dataclasses import dataclass
from typing import Any

from catlib.core.model import Model
from catlib.settings import Number, Setting, SettingError, number
from catlib.stimuli.suited import StimulusKind, suited_models


@dataclass(frozen=True, kw_only=True)
class ModelChoice(Setting):
    """Any model, with its settings.

    Attributes
    ----------
    features : names of the two features, which give the model an attention slider
    sliders : the settings that get controls; all of them if None
    without : settings that get no control, in every model or, as "Class.setting", in one
    folded : settings whose controls wait under a heading of their own
    stimuli : the kind that the page teaches, which decides the settings that each model opens on
    optional : None, for no model, is allowed too
    """

    features: tuple[str, str] | None = None
    sliders: tuple[str, ...] | None = None
    without: tuple[str, ...] = ()
    folded: tuple[str, ...] = ()
    stimuli: StimulusKind | None = None
    optional: bool = False

    @property
    def opening(self) -> dict[str, Model[Any]]:
        """Every model by class name, as it is when first chosen."""
        own = {} if self.default is None else {type(self.default).__name__: self.default}
        return suited_models(self.stimuli) | own

    def controlled(self, kind: type[Model[Any]]) -> set[str]:
        """The names of a model's settings that may get controls."""
        declared = kind.declared()
        prefix = f"{kind.__name__}."
        wanted = set(declared if self.sliders is None else self.sliders)
        wanted -= {name.removeprefix(prefix) for name in self.without}
        return {name for name, each in declared.items() if name in wanted and not each.advanced}

    def checked(self, name: str, value: Any) -> Any:
        if value is None and self.optional:
            return None
        if not isinstance(value, Model):
            raise SettingError(f"{name} must be a model, not {value!r}.")
        if value.slow:
            raise SettingError(f"{value.as_code()} is too slow for this page.")
        # Whole numbers set the size of a job, so a page takes none beyond its slider.
        for key, setting in value.declared().items():
            given = getattr(value, key)
            if isinstance(setting, Number) and isinstance(given, int):
                limit = setting.span[1]
                if given > limit and given != setting.default:
                    raise SettingError(f"On a page, {key} can be at most {limit:,g}, not {given}.")
        return value


@dataclass(frozen=True, kw_only=True)
class Text(Setting):
    """A short string that matches a pattern, for state such as a painted grid."""

    pattern: str

    def checked(self, name: str, value: Any) -> Any:
        if not (isinstance(value, str) and re.fullmatch(self.pattern, value)):
            raise SettingError(f"{name} cannot be {str(value)[:80]!r}.")
        return value


def model_choice(default: Model[Any] | None, meaning: str, **details: Any) -> Any:
    """Declare a `ModelChoice`."""
    return ModelChoice(default=default, meaning=meaning, **details).field()


def text(default: str, pattern: str, meaning: str, **details: Any) -> Any:
    """Declare a `Text`."""
    return Text(default=default, pattern=pattern, meaning=meaning, **details).field()


def random_seed() -> Any:
    """Declare the field `seed`, whose control is the "New sample" button."""
    return number(0, "Draw everything that is random again.", integer=True, high=2**31)
