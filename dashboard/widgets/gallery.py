"""Photographs in titled groups. As plain images they stay sharp, wrap, and take the keyboard."""

from collections.abc import Callable, Mapping, Sequence
from html import escape

from ..layout import Words, card
from .buttons import Buttons

#: Under each heading, pictures' names with their captions.
Groups = Mapping[str, Sequence[tuple[str, str]]]


class Gallery:
    """A card that calls `on_click`, if it has one, with a picture's name. All text is plain."""

    def __init__(self, title: str, style: str, on_click: Callable[[str], None] | None = None):
        self._tag = "button" if on_click else "figure"
        self._pictures, self.note = Buttons("cl-groups", on_click), Words()
        self.widget = card(title, self._pictures, self.note).add_class(style)

    def show(
        self, note: str, groups: Groups, thumbnails: Mapping[str, str], framed: Sequence[str] = ()
    ) -> None:
        """Only the thumbnails in use are sent, and only if they are others than before."""
        self.groups, sections = groups, []
        for heading, cells in groups.items():
            sections.append(f'<section style="--count: {len(cells)}"><h4>{escape(heading)}</h4>')
            for name, caption in (map(escape, cell) for cell in cells):
                picture = f'<img alt="{name}" title="{name}"><span>{caption}</span>'
                sections.append(f'<{self._tag} value="{name}">{picture}</{self._tag}>')
            sections.append("</section>")
        used = {name: thumbnails[name] for cells in groups.values() for name, _ in cells}
        with self._pictures.hold_sync():
            self._pictures.value = f'<div style="--total: {len(used)}">{"".join(sections)}</div>'
            self._pictures.images, self._pictures.pressed = used, list(framed)
        self.note.say(note)
