"""The figure that every plot returns, and the style that they share. Nothing here uses pyplot."""

import io
import textwrap
import warnings
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text

#: Inches across a journal's page.
PAGE = 7.2
INK, MUTED, FAINT = "#1b2233", "#596275", "#a9b0bf"
MODEL = "#4338a8"
SMALL, NORMAL = 7.5, 9
# Publishers ask for text that can be edited. The salt makes the same figure the same file.
VECTOR = {"svg.fonttype": "none", "pdf.fonttype": 42, "svg.hashsalt": "catlib"}
_LETTERS_AN_INCH = 17


class Picture(Figure):
    """A matplotlib `Figure` that a notebook shows without pyplot."""

    @classmethod
    def sized(cls, width: float, height: float) -> "Picture":
        return cls((width, height), layout="constrained", facecolor="white")

    def save(self, path: str | PathLike[str]) -> None:
        """Write the format that the name ends in, such as .pdf, .png or .svg; by default SVG."""
        if Path(path).suffix.lower() in ("", ".svg"):
            Path(path).write_text(self.svg, encoding="utf-8")
            return
        with matplotlib.rc_context(VECTOR):
            self.savefig(path, dpi=300)

    @property
    def svg(self) -> str:
        with io.StringIO() as text, matplotlib.rc_context(VECTOR), warnings.catch_warnings():
            # The viewer's fonts draw the text, so it does not matter what ours lack.
            warnings.filterwarnings("ignore", "Glyph .* missing")
            self.savefig(text, format="svg", dpi=200, metadata={"Date": None})
            return text.getvalue()

    def _repr_png_(self) -> bytes:
        with io.BytesIO() as content:
            self.savefig(content, format="png", dpi=120)
            return content.getvalue()

    def finished(self, title: str, note: str = "") -> "Picture":
        """With its title and the note below, and with no label read as mathematics."""
        letters = int(self.get_figwidth() * _LETTERS_AN_INCH)
        self.suptitle(textwrap.fill(title, letters * 3 // 4), fontsize=NORMAL + 1, weight="bold")
        if note:
            self.supxlabel(textwrap.fill(note, letters), fontsize=SMALL, color=MUTED)
        for text in self.findobj(Text):
            text.set(parse_math=False, usetex=False)
        return self


def labelled(axes: Axes, across: str, up: str, title: str = "") -> Axes:
    axes.set_xlabel(across, fontsize=NORMAL - 1)
    axes.set_ylabel(up, fontsize=NORMAL - 1)
    axes.set_title(title, fontsize=NORMAL)
    axes.tick_params(labelsize=SMALL, length=2.5)
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def legend(owner: Any, entries: list[tuple[Any, str]], **place: Any) -> None:
    """On a figure or on axes, from pairs of a mark and its name."""
    if entries:
        owner.legend(*zip(*entries, strict=True), fontsize=SMALL, frameon=False, **place)


def short(name: object, most: int = 24) -> str:
    """A user's name for something, on one line that fits."""
    text = "".join(letter if letter.isprintable() else " " for letter in str(name))
    return text if len(text) <= most else f"{text[: most - 1]}…"


def sentences(*parts: str) -> str:
    return " ".join(filter(None, parts))


def learners_of(about: Mapping[str, Any]) -> str:
    """Who the learners of some chains were, as far as that is known."""
    name = short(about.get("learner", "learners"), 40)
    unsaid = about.get("simulated") and "simulated" not in name.lower()
    return f"simulated {name}" if unsaid else name
