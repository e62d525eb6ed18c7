"""The card that a hall joins from, and that says how far it has got."""

import html
import os
from collections import Counter
from urllib.parse import parse_qs, urlsplit

import ipywidgets as widgets
import segno

from ...classroom import sources
from ...classroom.rounds import Cohort
from ...layout import Words, bare, group, markup, set_class
from ...serving.access import LINK_VARIABLE, join_link, short_code

_COMMAND = "catlib serve <span>--classroom myclass</span> <span>--host 0.0.0.0</span>"
_ALONE = (
    "No class is running. Open the tab Be the learner, and your answers will appear here. "
    "To run a class, which students join by scanning a code, type this in a terminal:"
)


class Invitation:
    """It fills the stage, or with results on show is a strip above them."""

    def __init__(self) -> None:
        picture, address = _ways_in()
        self._heading, self._alarm = Words(style="cl-round"), Words(style="cl-alarm")
        self._counts = markup("cl-counts")
        words = group(self._heading, markup("cl-address", value=address), self._counts)
        code = markup("cl-scan", value=picture)
        self.widget = bare(widgets.HBox, "cl-invitation", children=[self._alarm, code, words])

    def show(
        self,
        cohort: Cohort,
        runs: Counter[str],
        answers: int,
        phones: int | None,
        problem: str,
        slim: bool,
    ) -> None:
        set_class(self.widget, "cl-slim", slim)
        self._heading.say(heading(cohort, slim))
        stopped = runs["failed"] + runs["stopped"] + runs["interrupted"]
        counts = {
            "here": phones,
            "in line": runs["waiting"] or None,
            "at work": runs["active"],
            "finished": runs["finished"],
            "did not finish": stopped or None,
            "answers": answers,
        }
        self._counts.value = "".join(
            f'<p data-count="{name}"><b>{count:,}</b> {name}</p>'
            for name, count in counts.items()
            if count is not None
        )
        kept = "Students' answers wait on their phones. Nothing that was saved is lost."
        self._alarm.say(problem and f"{problem} {kept}")


def heading(cohort: Cohort, revealed: bool) -> str:
    if cohort.round:
        return f"Round {cohort.round}: {cohort.experiment.title}{'' if cohort.open else ' (ended)'}"
    return cohort.experiment.title if revealed else "Join in on your phone"


def _ways_in() -> tuple[str, str]:
    """The picture to scan, and the words beside it."""
    if not sources.SERVING:
        return "", f"<p>{_ALONE} <code>{_COMMAND}</code></p>"
    link = join_link(os.environ.get(LINK_VARIABLE, ""))
    if not link:
        return "", ""
    parts = urlsplit(link)
    code = short_code(parse_qs(parts.query)["token"][0])
    picture = segno.make(link, error="l").svg_inline(
        border=2, omitsize=True, title="The link to join"
    )
    place = html.escape(link.partition("?")[0].removeprefix("http://"))
    words = (
        f"<p><i>Scan, or</i> go to <b>{place}</b></p><p>and type <b class='cl-code'>{code}</b></p>"
    )
    if parts.hostname in ("127.0.0.1", "::1", "localhost"):
        words += "<small>Only this computer can join: restart with --host 0.0.0.0.</small>"
    return f'<a href="{html.escape(link)}" target="_blank">{picture}</a>', words
