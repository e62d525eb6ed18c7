import pytest
from numpy.testing import assert_allclose

from catlib import Alcove, Exemplar, fit, simulate
from catlib.fitting import from_json, to_json
from tests.fitting.designs import SHARP, THREE, TRUTH, answered, on_a_grid

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def test_shared_parameters_give_the_joint_maximum():
    table = answered(3, 100, SHARP)
    result = fit(TRUTH, table, ["specificity", "lapse"], by="participant", shared="lapse", rng=0)
    profile = {
        shift: fit(
            TRUTH.replace(lapse=result[0].model.lapse + shift),
            table,
            "specificity",
            by="participant",
        ).log_likelihood
        for shift in (-0.003, 0, 0.003)
    }
    assert len({each.model.lapse for each in result.fits.values()}) == 1
    assert result.parameter_count == 4
    assert_allclose(result.log_likelihood, profile[0], atol=1e-3)
    assert max(profile, key=profile.get) == 0


def test_no_group_does_better_alone_at_the_shared_values():
    trials = simulate(Alcove(lapse=0.1), on_a_grid(3, 2, seed=1), rng=1)
    result = fit(Exemplar(), trials, by="participant", shared="lapse", rng=0)
    own = [name for name in result.plan.free if name != "lapse"]
    for person, each in result.fits.items():
        alone = fit(each.model, trials[trials["participant"] == person], own, starts=30, rng=1)
        assert each.log_likelihood > alone.log_likelihood - 0.3


@pytest.mark.parametrize(
    ("free", "shared", "options"),
    [
        (THREE, THREE, {}),
        (THREE, ["attention"], {"bounds": {"specificity": (1, 3)}}),
        (THREE, ["specificity"], {"bounds": {"specificity": (1, 3), "lapse": (0, 0.1)}}),
        (["specificity", "guessers"], ["guessers"], {"guessers": 0.1}),
        (["lapse", "shares"], ["shares"], {"kinds": [{"specificity": 1}, {"specificity": 5}]}),
    ],
)
def test_any_setting_can_be_shared(free, shared, options):
    trials = answered(2, 40, SHARP)
    result = fit(TRUTH, trials, free, by="participant", shared=shared, rng=0, **options)
    first, second = (each.parameters for each in result.fits.values())
    common = [name for name in first if name.split("[")[0] in shared]
    assert common and all(first[name] == second[name] for name in common)
    for name, (low, high) in options.get("bounds", {}).items():
        assert all(low - 1e-9 <= each[name] <= high + 1e-9 for each in (first, second))
    pooled = fit(TRUTH, trials, free, rng=0, **options)
    assert result.log_likelihood > pooled.log_likelihood - 0.01
    assert_allclose(
        from_json(to_json(result)).restore(trials).log_likelihood, result.log_likelihood
    )
