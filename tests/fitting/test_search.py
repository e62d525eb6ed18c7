import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.optimize import lsq_linear

from catlib import Exemplar, VaryingAbstraction
from catlib.fitting.search import minimise
from catlib.settings import Number


@given(seed=st.integers(0, 10**6), residuals=st.booleans())
def test_it_solves_bounded_least_squares_as_scipy_does(seed, residuals):
    rng = np.random.default_rng(seed)
    matrix, target = rng.normal(size=(6, 3)), 3 * rng.normal(size=6)

    def loss(model):
        errors = matrix @ [model.lapse, model.metric, model.decay] - target
        return errors if residuals else errors @ errors

    bounds = {"metric": (1, 3), "decay": (0.5, 2)}
    found = minimise(loss, Exemplar(), ["lapse", "metric", "decay"], bounds=bounds, starts=1)
    reference = lsq_linear(matrix, target, ([0, 1, 0.5], [1, 3, 2]), tol=1e-12)
    assert found.converged
    assert_allclose(found.loss, 2 * reference.cost, rtol=1e-6)


def test_it_follows_a_curved_valley():
    def rosenbrock(model):
        x, y = np.log([model.specificity, model.response_scaling])
        return [10 * (y - x**2), 1 - x]

    start = Exemplar(specificity=np.exp(-1.2), response_scaling=np.e)
    found = minimise(rosenbrock, start, ["specificity", "response_scaling"], starts=1)
    assert_allclose(list(found.parameters.values()), np.e, rtol=1e-4)


def test_random_starts_escape_a_local_minimum():
    def wells(model):
        return min([model.metric - 1.2, 0.7], [model.metric - 2.6, 0], key=np.linalg.norm)

    assert_allclose(minimise(wells, Exemplar(), "metric", starts=1).model.metric, 1.2, atol=1e-3)
    assert_allclose(minimise(wells, Exemplar(), "metric", rng=0).model.metric, 2.6, atol=1e-3)


def test_a_weight_can_reach_zero_and_another_leave_it():
    def loss(model):
        return np.subtract(model.attention, [0.7, 0.5, -0.2, 0.0])

    found = minimise(loss, Exemplar(attention=(0, 0, 1, 0)), "attention", features=4, starts=1)
    assert_allclose(found.model.attention, [0.6, 0.4, 0, 0], atol=1e-5)


def test_a_whole_number_is_searched_with_the_others_refitted():
    name = next(
        name
        for name, each in VaryingAbstraction.declared().items()
        if isinstance(each, Number) and each.integer
    )

    def loss(model):
        return [100 * (model.lapse - getattr(model, name) / 20), getattr(model, name) - 6.2]

    found = minimise(loss, VaryingAbstraction(), [name, "lapse"], starts=1)
    assert found.parameters == {name: 6, "lapse": pytest.approx(0.3)}
    assert found.converged


def test_a_staircase_needs_no_slope():
    def stairs(model):
        return np.floor(abs(model.metric - 2.3) * 20) + np.floor(abs(model.lapse - 0.3) * 50)

    assert minimise(stairs, Exemplar(), ["metric", "lapse"], smooth=False, rng=0).loss == 0


def test_a_loss_that_is_never_finite_is_an_error():
    with pytest.raises(ValueError, match="no finite result"):
        minimise(lambda model: np.nan, Exemplar(), "lapse")
