"""The one owner of a page's settings, and of the steps that undo and redo them."""

from time import monotonic
from typing import Any, NamedTuple

from catlib.settings import Settings

MOST_STEPS = 200
# Changes to the same settings that follow within this time are one drag, and so one step.
_DRAG_SECONDS = 0.5

#: A field's name, and the identity of its declaration.
Key = tuple[str, int]


class _Step(NamedTuple):
    """The view in which some settings changed, and their values on the other side of it."""

    slug: str
    values: dict[Key, Any]


class History:
    """Views whose states inherit a field from one base class have one value for it here.

    Frame after frame of a state's `played` fields makes one step, or none if it ends as it began.
    """

    def __init__(self) -> None:
        self._values: dict[Key, Any] = {}
        self._steps: dict[str, list[_Step]] = {"undo": [], "redo": []}
        self._dragging_until = 0.0

    def state(self, kind: type[Settings]) -> Any:
        keys = _keys(kind)
        return kind(**{key[0]: self._values[key] for key in keys if key in self._values})

    def record(self, slug: str, before: Settings, after: Settings) -> None:
        """Take on the fields that a view has changed."""
        present, old = self.state(type(after)), {}
        for key in _keys(type(after)):
            name = key[0]
            if getattr(after, name) not in (getattr(before, name), getattr(present, name)):
                old[key], self._values[key] = getattr(present, name), getattr(after, name)
        if not old:
            return
        steps, now = self._steps["undo"], monotonic()
        playing = {name for name, _ in old} <= set(getattr(after, "played", ()))
        going_on = playing or now < self._dragging_until
        if not (going_on and steps and old.keys() <= steps[-1].values.keys()):
            steps[:] = [*steps[1 - MOST_STEPS :], _Step(slug, old)]
        elif playing and steps[-1].values.items() <= self._values.items():
            steps.pop()
        self._dragging_until = now + _DRAG_SECONDS
        self._steps["redo"].clear()

    def jump(self, slug: str, state: Settings) -> None:
        """Go to a whole state, in a step of its own."""
        self._dragging_until = 0
        self.record(slug, self.state(type(state)), state)
        self._dragging_until = 0

    def forget(self) -> None:
        """Make the present state the first."""
        self._steps["undo"].clear()

    @property
    def possible(self) -> list[str]:
        """Which of "undo" and "redo" have a step to take."""
        return [way for way, steps in self._steps.items() if steps]

    def step(self, way: str) -> str:
        """Undo or redo, and name the view in which that shows."""
        slug, values = self._steps[way].pop()
        back = _Step(slug, {key: self._values[key] for key in values})
        self._steps["redo" if way == "undo" else "undo"].append(back)
        self._values |= values
        self._dragging_until = 0
        return slug


def _keys(kind: type[Settings]) -> list[Key]:
    return [(name, id(setting)) for name, setting in kind.declared().items()]
