import threading

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import least_squares

import catlib
from catlib.classics import (
    EXPERIMENTS,
    AttentionShifts,
    FiveFour,
    OrderEffect,
    PrototypeShift,
    SixTypes,
)
from catlib.classics.conditions import best_attention
from catlib.classics.order_effect import adjusted_rand, sorting
from catlib.classics.procedures import chance_of_error, study
from catlib.core.jobs import ending_at
from catlib.stimuli.classic import ATTENTION_LABELS, CUBE, ORDERS, SIX_TYPES


@pytest.mark.parametrize("experiment", EXPERIMENTS.values(), ids=EXPERIMENTS)
def test_people_show_the_effects_that_models_are_tested_for(shared, experiment):
    assert experiment.with_people().people.gets_effect


def test_peoples_numbers_for_5_4_and_exceptions_are_the_published_ones(shared):
    called_a = FiveFour().with_people().people.table().loc["A"]
    assert_allclose(
        called_a[["1110", "1010", "0000", "1000"]], [0.78, 0.88, 0.03, 0.31], atol=0.006
    )
    right = PrototypeShift().with_people().human
    # The last four of 44 passes are the authors' last segment.
    assert right.shape == (3, 9) and right[2, -1] == pytest.approx(0.55, abs=0.005)
    assert np.average(right[:, -1], weights=[1, 5, 1]) == pytest.approx(0.728, abs=0.001)


@pytest.mark.parametrize(
    ("model", "target"),
    [
        (catlib.Alcove(), 0.145),
        (catlib.Alcove(response_rule="background_noise", limited_attention=True), 0.065),
        (catlib.Sustain(), 0.065),
    ],
)
def test_fits_to_the_1994_curves_are_as_good_as_the_published_ones(shared, model, target):
    fitted = SixTypes().fit(model, learners=12, starts=1, rng=0)
    assert fitted.experiment.run(fitted.model, learners=200, rng=1).sse < target


def test_alcove_with_catlearns_settings_has_catlearns_error(shared):
    model = catlib.Alcove(
        specificity=5.8219,
        decisiveness=1.9539,
        attention_rate=0.9856,
        learning_rate=0.0754,
        attention=[1 / 3] * 3,
        nodes=CUBE,
    )
    assert SixTypes().with_people().run(model, rng=0).sse == pytest.approx(0.142, abs=0.002)


def test_relearning_at_intervals_answers_from_the_last_of_them():
    trials = study(CUBE, SIX_TYPES[3], 2, 1, np.random.default_rng(0))
    model = catlib.Ppca()
    errors = chance_of_error(model, trials, np.random.default_rng(0))[0]
    stimuli, labels = trials.stimuli[0], trials.labels[0]
    for trial, seen in {0: 0, 3: 3, 5: 4, 7: 6, 8: 8, 15: 12}.items():
        learner = model.learn(stimuli[:seen], labels[:seen], categories=[0, 1])
        assert_allclose(errors[trial], learner.predict_proba(stimuli[trial])[0, 1 - labels[trial]])


def test_the_yardstick_reads_the_published_attention_of_people(shared):
    people = AttentionShifts().with_people().people
    assert_allclose(people.summary, [0.10, 0.98, 0.80, 0.81], atol=0.08)


def test_the_yardstick_recovers_a_known_attention_however_firm_the_response():
    model = catlib.Exemplar(metric=2, decay=2, attention=[0.3, 0.7], response_scaling=3)
    assert_allclose(AttentionShifts().run(model).summary, 0.3, atol=1e-3)


def test_a_model_that_barely_learns_is_not_credited_with_attention():
    model = catlib.Alcove(specificity=0.05, learning_rate=0.005, attention_rate=0)
    outcome = AttentionShifts().run(model, learners=20, rng=0)
    assert np.ptp(outcome.values, axis=1).max() < 0.02
    assert not any(claim.holds for claim in outcome.claims)


def test_the_yardstick_does_not_stop_at_a_local_minimum(shared):
    design = AttentionShifts().with_people().run(catlib.Sustain(), learners=8, rng=0)
    labels, answers = ATTENTION_LABELS[3], design.values[3]
    stimuli, taught = design.experiment.stimuli, labels >= 0

    def misses(settings):
        specificity, angle, scaling, bias = settings
        model = catlib.Exemplar(
            specificity=specificity,
            attention=[angle, 1 - angle],
            response_scaling=scaling,
            bias=[1, np.exp(bias)],
            metric=2,
            decay=2,
        )
        return model.learn(stimuli[taught], labels[taught]).predict_proba(stimuli)[:, 1] - answers

    bounds = [0.01, 0, 0.01, -5], [50, 1, 50, 5]
    starts = [[1, 0.5, 1, 0], [0.3, 0.2, 20, 0], [0.3, 0.8, 20, 0], [10, 0.5, 0.3, 0]]
    fits = [least_squares(misses, start, bounds=bounds, max_nfev=60) for start in starts]
    best = min(fits, key=lambda fit: fit.cost)
    assert abs(fits[0].x[1] - best.x[1]) > 0.1
    assert design.summary[3] == pytest.approx(best.x[1], abs=0.02)


def test_the_order_effect_of_the_rational_model_is_the_published_one():
    assert_array_equal(OrderEffect().run(catlib.Rational(inference="local_map")).values, 1)
    particle = OrderEffect().run(catlib.Rational(inference="particles"), learners=500, rng=0)
    assert particle.values[0, -1] == pytest.approx(0.63, abs=0.04)


def test_a_learner_without_assignments_sorts_by_its_nearest_centre(monkeypatch):
    monkeypatch.setattr(catlib.Sustain, "learner_type", catlib.Learner)
    items = np.array([[0, 0, 0], [1, 1, 1], [1, 1, 0], [0, 0, 1]])
    assert_array_equal(sorting(catlib.Sustain(), items, np.random.default_rng(0)), [0, 1, 1, 0])


@given(st.lists(st.integers(0, 4), min_size=16, max_size=16))
def test_the_adjusted_rand_index_is_that_of_the_contingency_table(clusters):
    feature = ORDERS[0][:, 0].astype(int)
    table = np.zeros((5, 2))
    np.add.at(table, (clusters, feature), 1)
    cells, rows, columns = ((n * (n - 1) / 2).sum() for n in (table, table.sum(1), table.sum(0)))
    chance = rows * columns / 120
    expected = (cells - chance) / ((rows + columns) / 2 - chance)
    assert adjusted_rand(np.array(clusters), feature) == pytest.approx(expected)


def test_a_search_finds_the_effect_or_leaves_the_model_as_it_was():
    stuck = catlib.Exemplar()
    assert PrototypeShift().seek_effect(stuck, starts=1, rng=0).model == stuck
    hasty = catlib.Alcove(specificity=3)
    assert not PrototypeShift().run(hasty, learners=3, rng=0).gets_effect
    assert PrototypeShift().seek_effect(hasty, learners=3, rng=0).gets_effect


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_a_seed_fixes_an_outcome_and_its_table_is_labelled(name):
    experiment = EXPERIMENTS[name]
    first, second = (experiment.run(catlib.Sustain(), learners=2, rng=1) for _ in range(2))
    assert_array_equal(first.values, second.values)
    assert first.table().shape == (len(experiment.rows), len(experiment.columns))


def test_what_cannot_be_done_is_said():
    with pytest.raises(ValueError, match="Exemplar cannot learn without labels"):
        OrderEffect().run(catlib.Exemplar())
    with pytest.raises(ValueError, match="no human data"):
        _ = FiveFour().run(catlib.Exemplar()).sse
    with pytest.raises(ValueError, match="attention needs one weight a feature, which makes 4"):
        FiveFour().run(catlib.Exemplar(attention=[1, 1]))
    with pytest.raises(ValueError, match="learners must be"):
        SixTypes().run(catlib.Alcove(), learners=0)


def test_the_best_attention_goes_to_the_features_that_decide_each_type():
    model = catlib.Exemplar(specificity=2)
    for labels, count in zip(SIX_TYPES[[0, 1, 5]], (1, 2, 3), strict=True):
        by_item = dict(zip(map(tuple, CUBE), labels, strict=True))
        flips = [[by_item[tuple(abs(item - step))] for item in CUBE] for step in np.eye(3)]
        matters = (np.array(flips) != labels).any(axis=1)
        assert matters.sum() == count
        assert_allclose(best_attention(model, CUBE, labels).attention, matters * 3 / count)


@pytest.mark.parametrize("kind", [SixTypes, AttentionShifts])
def test_attention_by_condition_helps_the_exemplar_model_and_leaves_a_learner_of_it_alone(kind):
    designs = kind(), kind(attention_by_condition=True)
    fixed, free = (each.run(catlib.Exemplar(specificity=2), rng=0) for each in designs)
    assert free.gets_effect and not fixed.gets_effect
    assert_array_equal(*(each.run(catlib.Alcove(), learners=2, rng=0).values for each in designs))


def test_many_quick_sortings_can_be_cut_short():
    signal, outcomes = threading.Event(), []
    signal.set()
    with ending_at(signal):
        outcomes.append(OrderEffect().run(catlib.Rational(inference="particles"), rng=0))
    assert outcomes == []
