"""The category structures of the classic experiments."""

import numpy as np

from ..arrays import Array, Indices, read_only


def _items(codes: str) -> Array:
    """A row for each word of 0s and 1s."""
    return read_only(np.array([list(word) for word in codes.split()]).astype(float))


def _labels(words: str) -> Indices:
    """A row for each word: 0 for A, 1 for B and -1 for a dot."""
    return read_only(np.array([["AB".find(letter) for letter in word] for word in words.split()]))


def binary_items(features: int) -> Array:
    """(2 ** features, features): every item, in counting order."""
    return read_only(np.indices((2,) * features).reshape(features, -1).T.astype(float))


def item_name(item: Array) -> str:
    """A binary item as it is written in the papers, such as "1010"."""
    return "".join(f"{value:.0f}" for value in item)


#: Shepard, Hovland & Jenkins (1961): eight items, and (6, 8) their labels in types I to VI.
CUBE = binary_items(3)
SIX_TYPES = _labels("AAAABBBB AABBBBAA AAABBABB AAABABBB AAABBBBA ABBABAAB")

#: Medin & Schaffer (1978): five As, four Bs, and seven items for transfer (-1).
FIVE_FOUR_ITEMS = _items(
    "1110 1010 1011 1101 0111  1100 0110 0001 0000  1001 1000 1111 0010 0101 0011 0100"
)
FIVE_FOUR_LABELS = _labels("AAAAABBBB.......")[0]

#: Nosofsky (1989): (4, 16) labels on a 4x4 grid, index 4 * size level + angle level.
ATTENTION_CONDITIONS = ("size", "angle", "criss-cross", "diagonal")
ATTENTION_LABELS = _labels(".A..A.AA..BB.B.. .AB..AB.A..B..B. BB.A..A..A..A.BB .AA.B.A..B.A.BB.")
#: (16, 2) angle and size, evenly spaced. Steps of size looked about half as large again.
ATTENTION_GRID = read_only(np.indices((4, 4)).reshape(2, -1).T[:, ::-1] * np.array([0.6, 0.9]))

_FRONT = "1111 1101 0010 0000 0011 0001 1110 1100 0111 1010 1000 0101 0110 1011 1001 0100"
_END = "0100 0000 1111 1011 0011 0111 1000 1100 1010 0001 0101 1110 1001 0010 0110 1101"
#: Anderson & Matessa: (2, 16, 4) the same items in two orders. Features 1 and 2 go together
#: in the first half of the front order, and features 3 and 4 in that of the end order.
ORDERS = read_only(np.array([_items(_FRONT), _items(_END)]))

#: Smith & Minda (1998): each category is a prototype, five near it, and an exception.
EXCEPTION_ITEMS = _items(
    "000000 100000 010000 001000 000010 000001 111101 "
    "111111 011111 101111 110111 111011 111110 000100"
)
EXCEPTION_LABELS = _labels("AAAAAAABBBBBBB")[0]
