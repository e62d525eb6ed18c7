from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog

from catlib.stimuli.grids import grid
from catlib.stimuli.outlines import heading_contour
from catlib.stimuli.semicircles import semicircle_svg
from catlib.stimuli.sets import STIMULUS_SETS
from catlib.stimuli.structures import STRUCTURES

BLOBS = ["cortese-blobs", "shepard-blobs"]


def shapes(key, index):
    return [shape.attrib for shape in ElementTree.fromstring(STIMULUS_SETS[key].svg(index))]


def corners(key, index):
    pairs = shapes(key, index)[0]["points"].split()
    return np.array([complex(*map(float, pair.split(","))) for pair in pairs])


def test_grid_puts_the_first_dimension_outermost():
    assert grid(3).tolist() == [[first, second] for first in range(3) for second in range(3)]
    with pytest.raises(ValueError, match="levels"):
        grid(0)


@pytest.mark.parametrize("key", STIMULUS_SETS)
def test_a_set_has_64_different_pictures_and_places(key):
    stimulus_set = STIMULUS_SETS[key]
    assert len({stimulus_set.svg(index) for index in np.arange(64)}) == 64
    assert np.unique(stimulus_set.space.round(9), axis=0).shape == (64, 2)
    with pytest.raises(ValueError, match="index"):
        stimulus_set.svg(64)


def test_circles_have_the_radii_and_angles_of_carr_et_al():
    for index, (angle, size) in enumerate(grid()):
        circle, line = shapes("shepard-circles", index)
        tip = complex(float(line["x2"]), float(line["y2"]))
        assert float(circle["r"]) * 200 / 48 == pytest.approx(25 + 25 * size)
        assert abs(tip) == pytest.approx(float(circle["r"]), abs=0.01)
        expected = np.linspace(2.5656, 5.7072, 8)[int(angle)]
        assert np.angle(tip) % (2 * np.pi) == pytest.approx(expected, abs=1e-3)


def test_rectangles_lie_at_the_log_area_and_aspect_that_are_drawn():
    drawn = [shapes("rectangles", index)[0] for index in range(64)]
    width, height = (np.array([float(one[side]) for one in drawn]) for side in ("width", "height"))
    expected = np.log([width * height / (width * height).min(), width / height]).T
    np.testing.assert_allclose(STIMULUS_SETS["rectangles"].space, expected, atol=1e-12)


@pytest.mark.parametrize("key", BLOBS)
def test_blobs_fit_their_box_and_never_cross_themselves(key):
    for index in range(64):
        start = corners(key, index)
        assert max(abs(start.real).max(), abs(start.imag).max()) < 49.5
        end = np.roll(start, -1)
        before, after = (
            ((end - start).conj()[:, None] * (point - start[:, None])).imag
            for point in (start, end)
        )
        straddles = before * after < -1e-9
        assert not (straddles & straddles.T).any()


@pytest.mark.parametrize("key", BLOBS)
def test_blobs_change_visibly_and_smoothly(key):
    contours = np.array([corners(key, index) for index in range(64)]).reshape(8, 8, -1)
    for axis in (0, 1):
        one, two = (abs(contours - np.roll(contours, -n, axis)).max(axis=-1) for n in (1, 2))
        one, two = (np.take(gap, range(6), axis) for gap in (one, two))
        assert one.min() > 1.5
        assert (two > one).all()


@given(
    st.lists(st.tuples(st.sampled_from([2, 4, 6]), st.floats(0, 1), st.floats(0, 6)), min_size=1)
)
def test_a_walk_with_even_frequencies_closes(harmonics):
    contour = heading_contour(harmonics)
    sides = np.linalg.norm(contour - np.roll(contour, 1, axis=0), axis=1)
    np.testing.assert_allclose(sides, 2 * np.pi / len(contour))


def test_only_the_first_and_third_structures_are_linearly_separable():
    separable = []
    for structure in STRUCTURES.values():
        assert 28 <= structure.labels.sum() <= 36
        signed = (2 * structure.labels - 1)[:, None] * np.column_stack([grid(), np.ones(64)])
        separable.append(linprog([0, 0, 0], -signed, -np.ones(64), bounds=(None, None)).success)
    assert separable == [True, False, True, False]


def test_semicircles_grow_with_size_and_darken_with_colour():
    drawn = [ElementTree.fromstring(semicircle_svg(x, x))[0].attrib for x in np.linspace(0, 1, 20)]
    radii = [float(one["d"].split("a")[1].split()[0]) for one in drawn]
    lightness = [np.dot(list(bytes.fromhex(one["fill"][1:])), (2, 7, 1)) for one in drawn]
    assert (np.diff(radii) > 0).all()
    assert (np.diff(lightness) < 0).all()
    with pytest.raises(ValueError, match="colour"):
        semicircle_svg(0.5, 1.5)
