"""Features on very different scales, which let one of them decide every distance."""

from collections.abc import Sequence
from typing import Any

from ..arrays import Array

_MANY = 30


class UnequalScalesWarning(UserWarning):
    """A model that measures all features in one unit was given some in very different ones."""


def unequal_scales(spreads: Array, names: Sequence[Any], ratio: float = 10) -> str | None:
    """A sentence about the widest and the narrowest feature, if they differ by over `ratio`.

    A feature whose spread is 0 is left out. Among many, such as a network's, some are always
    narrow, so the middle one stands in for the narrowest.
    """
    (varying,) = spreads.nonzero()
    if not len(varying):
        return None
    ranked = varying[spreads[varying].argsort(kind="stable")].tolist()
    widest = int(spreads.argmax())
    narrowest = ranked[len(ranked) // 2 - 1 if len(ranked) > _MANY else 0]
    if spreads[widest] <= ratio * spreads[narrowest]:
        return None
    return (
        f"{names[widest]!r} varies {spreads[widest] / spreads[narrowest]:,.0f} times as much as "
        f"{names[narrowest]!r}, so it will decide almost every distance."
    )
