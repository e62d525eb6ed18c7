"""What the four mixture models share, and what sets `Dpmm` and `Refresh` apart."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import multivariate_t

import catlib
from catlib.stimuli.worlds import World

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

MODELS = [
    catlib.Dpmm(),
    catlib.Refresh(),
    catlib.Hdp(),
    catlib.Hdp(shared_concentration=2, expect_new=True),
    catlib.Rational(),
    catlib.Rational(inference="particles", particles=5),
    catlib.Rational(inference="gibbs"),
]
each_model = pytest.mark.parametrize("model", MODELS, ids=lambda model: model.as_code())
SAMPLE = World(size=120).sample(0)


def compass(rotation, radius=1.5):
    """Eight directions; the even ones lie along the turned axes."""
    angles = np.radians(rotation + 45 * np.arange(8))
    return radius * np.column_stack([np.cos(angles), np.sin(angles)])


def gradient(learner, examples, probes):
    return learner.learn(examples, ["new"] * len(examples), rng=0).log_similarity(probes)[:, 0]


@given(rotation=st.floats(0, 180), seed=st.integers(0, 1000))
def test_one_example_generalizes_along_the_turned_axes_in_refresh_and_not_in_dpmm(rotation, seed):
    world, example = World(size=180, rotation=rotation).sample(seed).stimuli, np.array([1.0, -2])
    probes = example + compass(rotation)
    cross = gradient(catlib.Refresh().learn(world, rng=seed), [example], probes)
    assert cross[::2].min() > cross[1::2].max() + 0.5
    assert np.ptp(gradient(catlib.Dpmm().learn(world, rng=seed), [example], probes)) < 0.15


def test_refresh_is_round_before_training_and_stretches_along_two_items_in_line():
    blank = catlib.Refresh().learn(np.empty((0, 2)), rng=0)
    assert np.ptp(gradient(blank, [[0, 0]], compass(10))) < 1e-9
    trained = catlib.Refresh().learn(SAMPLE.stimuli, rng=0)
    line = gradient(trained, [[-0.6, 0], [0.6, 0]], compass(0))
    assert line[0] > line[2] + 2


def test_refresh_learns_the_two_shapes_of_a_turned_world():
    sample = World(size=300, rotation=30).sample(0)
    learner = catlib.Refresh().learn(sample.stimuli, rng=0)
    longest = learner.components[:, 0]
    cosines = np.abs(longest @ sample.components.T) / np.linalg.norm(longest, axis=1)[:, None]
    assert (learner.component_weights @ (cosines > 0.97) > 0.25).all()


@pytest.mark.parametrize("model", MODELS[:3], ids=lambda model: model.title)
def test_it_finds_the_clusters_of_a_world_and_describes_them(model):
    learner = model.learn(SAMPLE.stimuli, rng=0)
    assert catlib.variation_of_information(learner.assignments, SAMPLE.clusters) < 0.15
    stored = learner.stored
    assert_array_equal(stored.weights, np.bincount(learner.assignments))
    for cluster in np.flatnonzero(stored.weights > 5):
        members = SAMPLE.stimuli[learner.assignments == cluster]
        assert_allclose(stored.centers[cluster], members.mean(axis=0))
        longest = stored.axes[cluster, 0]
        along = members @ longest / np.linalg.norm(longest)
        assert along.var() > 0.95 * np.linalg.eigvalsh(np.cov(members.T, bias=True))[-1]
        assert np.linalg.norm(longest) == pytest.approx(along.std(), rel=0.3)


def test_one_cluster_predicts_with_the_textbook_student_t():
    rng = np.random.default_rng(0)
    stimuli, probes = rng.normal(3, 2, (9, 4)), rng.normal(3, 2, (5, 4))
    gaps = stimuli - stimuli.mean(axis=0)
    scale = 3 * 0.3**2 * stimuli.var(axis=0).mean() * np.eye(4) + gaps.T @ gaps
    expected = multivariate_t(stimuli.mean(axis=0), scale / 12 * (1 + 1 / 9.02), df=12)
    learner = catlib.Dpmm(concentration=1e-100).learn(stimuli, rng=0)
    assert_allclose(learner.log_density(probes), expected.logpdf(probes))


@each_model
def test_the_density_integrates_to_one(model):
    learner = model.learn([0, 0.2, 0.3, 5, 5.5, 9], ["A", "A", "B", "B", None, None], rng=0)
    angles = np.linspace(-np.pi / 2, np.pi / 2, 4001)[1:-1]
    density = np.exp(learner.log_density(3 + 5 * np.tan(angles))) * 5 / np.cos(angles) ** 2
    assert np.trapezoid(density, angles) == pytest.approx(1, abs=0.002)


@each_model
@pytest.mark.parametrize(("factor", "shift"), [(1e-4, 0), (1e3, 0), (1, 1e6)])
def test_units_do_not_matter(model, factor, shift):
    plain = model.learn(SAMPLE.stimuli, rng=0)
    moved = model.learn(SAMPLE.stimuli * factor + shift, rng=0)
    assert_array_equal(moved.partitions, plain.partitions)
    densities = moved.log_density(SAMPLE.means * factor + shift) + 2 * np.log(factor)
    assert_allclose(densities, plain.log_density(SAMPLE.means), atol=1e-5)


@each_model
def test_a_thousand_dimensions_with_little_noise(model):
    rng = np.random.default_rng(0)
    stimuli = rng.normal(size=(2, 1000))[np.arange(12) % 2] + rng.normal(0, 0.1, (12, 1000))
    learner = model.learn(stimuli[:10], list("AB" * 5), rng=0)
    assert np.isfinite(learner.log_density(stimuli)).all()
    assert np.isfinite(learner.log_similarity(stimuli)).all()
    assert list(learner.predict(stimuli[10:])) == ["A", "B"]


@pytest.mark.parametrize("model", MODELS[:2], ids=lambda model: model.title)
def test_noise_in_many_dimensions_does_not_leave_every_item_alone(model):
    noise = np.random.default_rng(0).normal(size=(40, 200))
    assert not model.learn(noise, rng=0).assignments.any()
    halves = np.arange(40) % 2
    assert_array_equal(model.learn(noise + 3 * halves[:, None], rng=0).assignments, halves)


@each_model
@pytest.mark.parametrize("codes", [(1, 2), (-1, 1)])
def test_the_coding_of_binary_features_does_not_matter(model, codes):
    bits, labels = np.indices((2, 2, 2)).reshape(3, -1).T, list("AAABBABB")
    expected = model.learn(bits, labels, rng=0).predict_proba(bits)
    recoded = np.take(codes, bits)
    assert_allclose(model.learn(recoded, labels, rng=0).predict_proba(recoded), expected)


@each_model
def test_repeated_items_and_a_distant_example_stay_finite(model):
    stimuli = np.repeat([[0.0, 0], [1, 1], [2, 2]], 60, axis=0)
    learner = model.learn(stimuli, rng=0).learn([[1e12, -3e11]], ["new"], rng=0)
    assert np.isfinite(learner.log_similarity([[0, 0], [1e12, 0], [1e100, 1e100]])).all()


def test_a_few_examples_leave_the_world_as_it_was_and_many_items_revise_it():
    world = catlib.Refresh().learn(SAMPLE.stimuli, rng=0)
    few = world.learn([[0, 0], [1, 0]], ["new", "new"], rng=1)
    assert_array_equal(few.partitions[:, :120], world.partitions)
    assert_array_equal(few.components, world.components)
    upright = np.random.default_rng(0).normal(0, 1, (120, 1)) * [[1, 1]] + 20
    more = world.learn(upright + np.random.default_rng(1).normal(0, 0.1, (120, 2)), rng=1)
    longest = more.stored.axes[more.assignments[-1], 0]
    assert longest[0] == pytest.approx(longest[1], rel=0.1)


def test_base_rates_weigh_categories_by_their_size():
    stimuli, labels = SAMPLE.stimuli[:8], list("AAAAAABB")
    without, weighted = (
        catlib.Dpmm(base_rates=flag).learn(stimuli, labels, rng=0).log_similarity(stimuli)
        for flag in (False, True)
    )
    assert_allclose(np.exp(weighted - without), [[6, 2]] * 8)


def test_a_problem_too_large_is_refused_at_once():
    with pytest.raises(ValueError, match="fewer stimuli, features or particles"):
        catlib.Rational(inference="particles", particles=10**6).learn(SAMPLE.stimuli)
    with pytest.raises(ValueError, match="covariance='full' takes at most 200"):
        catlib.Dpmm(covariance="full").learn(np.eye(3, 201))
