import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom

from catlib.stimuli.few_shot_designs import FEW_SHOT_DESIGNS
from catlib_dashboard.classroom.experiments import UNTAUGHT, Answer, find_experiment
from tests.dashboard.classroom.students import attentive, contrary

TEACHER = "AB" * 32


def run(experiment, choose, seconds=1.0, seed=0):
    """Every trial that was met, and the ending."""
    rng = np.random.default_rng(seed)
    taught = "" if experiment.key in FEW_SHOT_DESIGNS else experiment.lesson(TEACHER, rng)
    trials = experiment.trials(taught, rng)
    met = [next(trials)]
    while True:
        try:
            met.append(trials.send(Answer(choose(met[-1]), seconds)))
        except StopIteration as end:
            return met, end.value


def blocks(trials):
    return [list(block) for _, block in itertools.groupby(trials, lambda t: (t.phase, t.block))]


def scoring(*scores):
    """A student who gets these many right in successive blocks."""

    def choose(trial):
        wrong = trial.label and trial.position >= scores[trial.block - 1]
        return contrary(trial) if wrong else attentive(trial)

    return choose


@given(st.integers(0, 2**32))
def test_training_repeats_32_items_until_22_are_right_and_then_all_64_are_tested(seed):
    trials, ending = run(find_experiment("rectangles", False), scoring(21, 0, 22), seed=seed)
    *training, test = blocks(trials)
    assert ending == "finished"
    assert [len({t.stimulus for t in block}) for block in training] == [32, 32, 32]
    assert len({frozenset(t.stimulus for t in block) for block in training}) == 1
    assert len({tuple(t.stimulus for t in block) for block in training}) == 3
    assert all(t.label == TEACHER[t.stimulus] for block in training for t in block)
    assert sorted(t.stimulus for t in test) == list(range(64))
    assert {t.label for t in test} == {None}


def test_training_ends_after_20_blocks_or_25_minutes():
    experiment = find_experiment("cortese-blobs", False)
    trials, ending = run(experiment, scoring(*[21] * 20))
    assert (len(trials), ending) == (20 * 32, "failed")
    assert run(experiment, scoring(*[21] * 19, 22))[1] == "finished"
    # With their feedback, 24 answers of 59 s come to 24.1 minutes and 25 to 25.1.
    trials, ending = run(experiment, contrary, seconds=59)
    assert (len(trials), ending) == (25, "failed")


@pytest.mark.parametrize("short", [False, True])
def test_the_criterion_is_the_lowest_score_that_beats_guessing(short):
    experiment = find_experiment("shepard-blobs", short)
    guessing = binom(experiment.train_size, 0.5)
    assert guessing.sf(experiment.criterion - 1) < 0.05 < guessing.sf(experiment.criterion - 2)
    taught = experiment.lesson(TEACHER, np.random.default_rng(0))
    assert 64 - taught.count(UNTAUGHT) == experiment.train_size


@pytest.mark.parametrize("short", [False, True])
@pytest.mark.parametrize("key", FEW_SHOT_DESIGNS)
def test_a_few_shot_experiment_shows_its_design_in_three_parts(key, short):
    experiment, design = find_experiment(key, short), FEW_SHOT_DESIGNS[key]
    trials, ending = run(experiment, attentive)
    parts = {"training": design.training, "test": design.first_test}
    parts |= {} if design.example is None else {"example": design.example[None]}
    parts |= {"second test": design.second_test}
    assert ending == "finished"
    assert [phase for phase, _ in itertools.groupby(t.phase for t in trials)] == list(parts)
    for block in blocks(trials):
        shown = experiment.space[[t.stimulus for t in block]]
        assert sorted(shown.tolist()) == sorted(parts[block[0].phase].tolist())
    labels = dict(zip(map(tuple, design.training), design.labels, strict=True))
    for trial in trials:
        feedback = (
            labels[tuple(experiment.space[trial.stimulus])] if trial.phase == "training" else None
        )
        assert trial.label == ("C" if trial.phase == "example" else feedback)
    assert trials[-1].choices == design.responses
    told = [t.phase for t in trials if design.instruction in t.briefing]
    assert told == ["second test" if design.example is None else "example"]


def test_an_unknown_experiment_is_named():
    with pytest.raises(ValueError, match="Did you mean 'rectangles'"):
        find_experiment("rectangle", True)
