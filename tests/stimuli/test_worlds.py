import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import pdist

from catlib.stimuli.worlds import World


@pytest.mark.parametrize("dimensions", [2, 5])
def test_clusters_have_the_stated_means_and_covariances(dimensions):
    sample = World(
        size=30_000, clusters=3, directions=3, rotation=40, dimensions=dimensions
    ).sample(0)
    assert 4 < pdist(sample.means).min() < 6
    for cluster, component in enumerate(sample.components[sample.owners]):
        members = sample.stimuli[sample.clusters == cluster]
        expected = np.outer(component, component) + 0.04 * np.eye(dimensions)
        assert_allclose(members.mean(axis=0), sample.means[cluster], atol=0.04)
        assert_allclose(np.cov(members.T), expected, atol=0.04)


def test_a_seed_keeps_the_stimuli_as_the_world_grows_and_turns():
    small = World(size=20).sample(3).stimuli
    assert_array_equal(World(size=50).sample(3).stimuli[:20], small)
    assert_allclose(World(size=20, rotation=90).sample(3).stimuli, small[:, ::-1] * [-1, 1])


def test_a_world_too_large_for_memory_is_refused():
    with pytest.raises(ValueError, match="size x dimensions"):
        World(size=10**7, dimensions=10**5).sample(0)
