"""Answers the trial screen (screen.js), on the join page and in the dashboard alike.

A request is a JSON object with a `type` and the browser's `key`:

    look                                      where do I stand?
    start   experiment, short; or round       begin a run
    answer  number, index, response, seconds  the answer to trial `index` of run `number`
    stop    number                            give up, or leave the line

Any request may be sent twice, and then does nothing more. Each reply describes the key's latest
`run`. A trial's label is sent only once its answer is stored.
"""

from typing import Any

from .endings import farewell, own_results
from .experiments import (
    FEEDBACK_SECONDS,
    TITLES,
    Answer,
    ChainExperiment,
    ClassExperiment,
    FewShotExperiment,
    LectureExperiment,
    Trial,
    find_experiment,
)
from .places import Wait
from .rounds import open_round, read_rules
from .store import Participant, Store, checked_key, may_join

Json = dict[str, Any]

_RECORDED = (
    "Recorded on the teacher's computer: each picture you see, your answer and how long it took, "
    "and a random key, kept in this browser, that lets you resume. No name, address or browser "
    "detail is stored. Your answers may appear, unnamed, on the class's screen and in its analyses."
)
_NOT_RECORDED = "Nothing is saved. Your answers last only until you close or reload this tab."
_GROUPS = {
    LectureExperiment: "Three classics, in 90 seconds each",
    ChainExperiment: "Learn two categories (Canini et al., 2011)",
    FewShotExperiment: "Learn from almost nothing (Hong & Wang, 2023)",
}
_KINDS = {int: "a whole number", str: "text", bool: "true or false"}
_MINUTES_A_TURN = {True: 2.5, False: 6}


class Desk:
    """Carries out requests. A bad one raises a `ValueError`, and changes nothing.

    Parameters
    ----------
    recorded : whether the store is a class's, and so lasts
    in_hall : whether the teacher's rounds and rules apply
    """

    def __init__(self, store: Store, *, recorded: bool, in_hall: bool) -> None:
        self._store, self._recorded, self._in_hall = store, recorded, in_hall

    def reply(self, request: Json) -> tuple[Json, Participant | None]:
        """The reply, and the run that it describes."""
        key = checked_key(request.get("key"))
        database = self._store.database
        with database.transaction(write=True):
            cohort = open_round(database) if self._in_hall else None
            rules, wait = read_rules(database), None
            free = not self._in_hall or (rules.free_choice and not cohort)
            run = self._carry_out(key, request, free)
            if run and run.status == "waiting":
                run, wait = self._store.wait(key)
        reply: Json = {"run": run and self._scene(run, wait, request.get("shown"))}
        if run and request["type"] == "answer":
            reply["feedback"] = _feedback(run, request["number"], request["index"])
        if self._in_hall:
            reply |= {"free": free, "dashboard": rules.dashboard, "round": None}
            if cohort and (not run or may_join(run, cohort)):
                reply["round"] = {"number": cohort.round, **_offer(cohort.experiment)}
        return reply, run

    def _carry_out(self, key: str, request: Json, free: bool) -> Participant | None:
        def given(name: str, kind: type) -> Any:
            if type(value := request.get(name)) is not kind:
                raise ValueError(f"The request needs {name!r}, as {_KINDS[kind]}.")
            return value

        match request.get("type"):
            case "look":
                return self._store.latest(key)
            case "answer":
                answer = Answer(request.get("response"), request.get("seconds", -1))
                return self._store.answer(key, given("number", int), given("index", int), answer)[1]
            case "stop":
                return self._store.stop(key, given("number", int))
            case "start" if self._in_hall and "round" in request:
                return self._store.join_round(key, given("round", int))
            case "start":
                experiment = find_experiment(given("experiment", str), given("short", bool))
                if not free:
                    raise ValueError("The teacher is choosing the experiment just now.")
                return self._store.join(key, experiment)
        raise ValueError("The request's type must be look, start, answer or stop.")

    def _scene(self, run: Participant, wait: Wait | None, shown: object) -> Json:
        """The screen says in `shown` which run's results it already has, since they are large."""
        experiment, trial = run.experiment, run.upcoming
        scene: Json = {"number": run.number, "round": run.round}
        if run.status == "waiting":
            minutes = wait and round(wait.turns * _MINUTES_A_TURN[experiment.short])
            return scene | {
                "kind": "waiting",
                "position": wait and wait.position,
                "minutes": minutes,
            }
        if run.status == "active" and isinstance(trial, Trial):
            is_example = trial.phase == "example"
            return scene | {
                "kind": "trial",
                "index": len(run.answers),
                "heading": experiment.heading(trial),
                "position": trial.position,
                "length": trial.length,
                "stimulus": trial.stimulus,
                "picture": experiment.svg(trial.stimulus, run.seed),
                "choices": trial.choices,
                "briefing": "" if is_example else trial.briefing,
                "caption": trial.briefing if is_example else "",
            }
        scene |= {"kind": "ended", "status": run.status, "experiment": experiment.key}
        if shown != run.number:
            headline, note = farewell(run, self._recorded)
            scene["results"] = {"headline": headline, "note": note, **own_results(run)}
        return scene


def menu(recorded: bool) -> Json:
    """The experiments that someone may choose from, and what they are told first."""
    experiments = list(map(find_experiment, TITLES))
    return {
        "groups": [
            (title, [_offer(each) for each in experiments if isinstance(each, kind)])
            for kind, title in _GROUPS.items()
        ],
        "recorded": recorded,
        "notice": _RECORDED if recorded else _NOT_RECORDED,
    }


def _offer(experiment: ClassExperiment) -> Json:
    return {
        "key": experiment.key,
        "title": experiment.title,
        "duration": experiment.duration,
        "twoForms": not isinstance(experiment, LectureExperiment),
        "pictures": "".join(map(experiment.svg, experiment.samples)),
    }


def _feedback(run: Participant, number: int, index: int) -> Json | None:
    """On the run's last answer, if that is the one that was sent, now or before."""
    if (number, index + 1) != (run.number, len(run.answers)) or not run.answers:
        return None
    trial, answer = run.trials[-1], run.answers[-1]
    if not (trial.label and trial.choices):
        return None
    right = answer.response == trial.label
    return {"label": trial.label, "right": right, "seconds": FEEDBACK_SECONDS[right]}
