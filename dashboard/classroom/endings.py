"""What a participant is told and shown when their run is over."""

from typing import Any

from .experiments import UNTAUGHT, ChainExperiment
from .experiments.base import Panel
from .experiments.papers import training_seconds
from .store import Participant


def farewell(run: Participant, recorded: bool) -> tuple[str, str]:
    """A headline and a note."""
    if run.status == "stopped":
        advice = "To have your answers so far deleted, give the teacher your run's number."
        return "You gave up.", advice if recorded else "Nothing was saved."
    if run.status == "interrupted":
        return "The round has ended.", "Your answers so far were kept. Look up!"
    if run.status == "failed":
        experiment = run.experiment
        assert isinstance(experiment, ChainExperiment)
        if experiment.out_of_time(sum(training_seconds(*each) for each in run.history)):
            limit = f"Training has a time limit of {experiment.max_minutes} minutes"
            return "Time ran out.", f"{limit}, and pauses count. Try again if you like."
        hard = "Some of these categories are very hard to learn. Try another if you like."
        return "Training ended without reaching the goal.", hard
    if not run.chain:
        marks = [
            answer.response == trial.label
            for trial, answer in run.history
            if trial.label and trial.choices
        ]
        return "You have finished.", f"You got {sum(marks)} of {len(marks)} right in training."
    teacher = "a structure that we chose" if run.generation == 1 else "the learner before you"
    return "You have finished.", (
        f"As learner {run.generation} of chain {run.chain}, you learned from {teacher}. "
        "Whoever follows learns from you."
    )


def own_results(run: Participant) -> dict[str, Any]:
    """The debrief, and maps in which a cell is a stimulus, its category and any mark."""
    experiment = run.experiment
    last = {t.stimulus: a.response for t, a in run.history if t.phase == experiment.last_phase}

    def cells(panel: Panel) -> list[tuple[int, str | None, bool | None]]:
        labels = panel.labels or UNTAUGHT * len(panel.stimuli)
        found = []
        for stimulus, label in zip(panel.stimuli, labels, strict=True):
            known = None if label == UNTAUGHT else label
            answer = known if panel.lesson else last.get(stimulus)
            marked = known and answer and not panel.lesson
            found.append((stimulus, answer, answer == known if marked else None))
        return found

    panels = experiment.panels(run.taught) if last else []
    maps = [{"title": each.title, "columns": each.columns, "cells": cells(each)} for each in panels]
    shown = {stimulus for panel in panels for stimulus in panel.stimuli}
    return {
        "debrief": experiment.debrief(run.taught) if last else "",
        "maps": maps,
        "pictures": {stimulus: experiment.svg(stimulus, run.seed) for stimulus in shown},
    }
