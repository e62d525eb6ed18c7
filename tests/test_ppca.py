import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import logsumexp
from scipy.stats import multivariate_normal, norm

from catlib import ppca


@st.composite
def categories(draw):
    """Stimuli, and a category whose components are neither orthogonal nor fewer than d."""
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    width, rank = draw(st.integers(1, 6)), draw(st.integers(0, 4))
    noise = draw(st.floats(0.01, 10))
    return (
        rng.normal(size=(5, width)),
        rng.normal(size=width),
        rng.normal(size=(rank, width)),
        noise,
    )


def covariance(components, noise):
    return components.T @ components + noise * np.eye(components.shape[1])


@given(categories())
def test_equation_5_is_the_full_normal(case):
    stimuli, mean, components, noise = case
    expected = multivariate_normal(mean, covariance(components, noise)).logpdf(stimuli)
    assert_allclose(ppca.log_density(*case), expected)


@given(categories())
def test_equation_6_as_corrected_rebuilds_any_covariance(case):
    wanted = covariance(*case[2:])
    components, noise = ppca.decompose_covariance(wanted)
    assert len(components) == len(wanted) - 1
    assert_allclose(covariance(components, noise), wanted, atol=1e-10)


def test_equation_6_as_printed_has_no_solution():
    wanted = np.array([[2.0, 1.0], [1.0, 2.0]])
    remainder = wanted - np.linalg.eigvalsh(wanted).max() * np.eye(2)
    assert np.linalg.eigvalsh(remainder).min() == pytest.approx(-2)  # W W' is never negative
    components, noise = ppca.decompose_covariance(wanted)
    assert_allclose([*np.abs(components[0]), noise], 1)


@given(categories())
def test_equation_7_is_the_conditional_of_the_joint_normal(case):
    stimuli, mean, components, noise = case
    gain = components @ np.linalg.inv(covariance(components, noise))
    assert_allclose(ppca.latent_scores(*case), (stimuli - mean) @ gain.T, atol=1e-9)
    spread = np.eye(len(components)) - gain @ components.T
    assert_allclose(ppca.score_covariance(components, noise), spread, atol=1e-9)


@given(categories())
def test_equation_8_is_orthogonal_and_longer_than_the_map_exemplar(case):
    stimuli, mean, components, _ = case
    projected = ppca.project(stimuli, mean, components)
    assert_allclose((stimuli - projected) @ components.T, 0, atol=1e-9)
    reach = np.linalg.norm([projected - mean, ppca.reconstruct(*case) - mean], axis=-1)
    assert (reach[0] > reach[1]).all() or not len(components)


@given(categories())
def test_equation_10_is_noise_around_generated_exemplars(case):
    stimuli, mean, components, noise = case
    exemplars = ppca.generate(ppca.draw_scores(7, components, 3), mean, components)
    terms = norm(exemplars[:, None], noise**0.5).logpdf(stimuli).sum(axis=-1)
    expected = logsumexp(terms, axis=0) - np.log(7)
    assert_allclose(ppca.log_mental_density(*case, 7, 3), expected, rtol=0, atol=1e-6)
    likeliest = norm(ppca.reconstruct(*case), noise**0.5).logpdf(stimuli).sum(axis=-1)
    assert_allclose(ppca.log_mental_density(*case, "map", 3), likeliest)


def test_a_longer_draw_extends_a_shorter():
    batch = np.ones((2, 3, 4))
    assert_array_equal(ppca.draw_scores(1000, batch, 5)[:, :10], ppca.draw_scores(10, batch, 5))


def test_mental_samples_converge_to_equation_5_and_the_printed_weights_do_not():
    case = np.linspace(-2, 2, 9)[:, None] * [2, 1], np.zeros(2), np.array([[2.0, 0.5]]), 0.5
    exact = ppca.log_density(*case)
    errors = [
        np.mean([np.abs(ppca.log_mental_density(*case, count, seed) - exact) for seed in range(9)])
        for count in (100, 10_000)
    ]
    assert errors[1] < 0.025
    assert 5 < errors[0] / errors[1] < 20  # the root of 100 times as many

    scores = ppca.draw_scores(100_000, case[2], 0)
    weights = norm.pdf(scores) / norm.pdf(scores).sum()
    terms = norm(scores[:, None] * case[2], case[3] ** 0.5).logpdf(case[0]).sum(axis=-1)
    printed = logsumexp(terms, axis=0, b=weights)
    halved = ppca.log_density(case[0], case[1], case[2] / np.sqrt(2), case[3])
    assert_allclose(printed, halved, atol=0.03)


@pytest.mark.parametrize("mental_samples", ["exact", "map"])
def test_leading_axes_broadcast(mental_samples):
    rng = np.random.default_rng(0)
    stimuli, means = rng.normal(size=(5, 4)), rng.normal(size=(3, 1, 4))
    components, noise = rng.normal(size=(2, 2, 4)), np.array([0.5, 2])
    batch = ppca.log_mental_density(stimuli, means, components, noise, mental_samples, 0)
    for row, column in np.ndindex(3, 2):
        one = stimuli, means[row, 0], components[column], noise[column]
        assert_allclose(batch[row, column], ppca.log_mental_density(*one, mental_samples, 0))


@pytest.mark.parametrize("shape", [(30, 5), (5, 30), (400, 300)])
def test_principal_axes_are_the_singular_vectors(shape):
    gaps = np.random.default_rng(0).normal(size=(2, *shape))
    variances, directions = ppca.principal_axes(gaps, 3)
    _, values, vectors = np.linalg.svd(gaps, full_matrices=False)
    assert_allclose(variances, values[:, :3] ** 2)
    assert_allclose(np.abs((directions * vectors[:, :3]).sum(axis=-1)), 1)


@pytest.mark.parametrize("shape", [(400, 300), (300, 400)])
def test_a_few_strong_axes_of_many_are_found_by_iteration(shape, monkeypatch):
    gaps = np.random.default_rng(0).normal(size=(2, *shape)) / np.arange(1, shape[1] + 1)
    _, values, vectors = np.linalg.svd(gaps, full_matrices=False)
    eigh, sizes = np.linalg.eigh, []
    monkeypatch.setattr(np.linalg, "eigh", lambda gram: sizes.append(gram.shape[-1]) or eigh(gram))
    variances, directions = ppca.principal_axes(gaps, 3)
    assert max(sizes) < 20
    assert_allclose(variances, values[:, :3] ** 2)
    assert_allclose(np.abs((directions * vectors[:, :3]).sum(axis=-1)), 1)
