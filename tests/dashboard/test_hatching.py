import numpy as np

from catlib_dashboard import theme
from catlib_dashboard.plots.hatching import Hatching


def test_each_pattern_is_one_shape_over_the_boxes_of_its_categories():
    figure = theme.figure()
    codes = np.array([-1, 0, 1, 2, 3, 2, 10] * 100)
    corners = np.column_stack([np.arange(700.0), np.zeros(700)])
    Hatching(figure, "stripes").show(codes, corners, np.array([0.5, 2]))
    data = figure.select_one({"name": "stripes"}).data
    assert data["pattern"] == ["-", "|"]
    for xs, ys, hatched in zip(data["xs"], data["ys"], ([2, 10], [3]), strict=True):
        lefts = np.flatnonzero(np.isin(codes, hatched))[:, None]
        np.testing.assert_array_equal(
            xs.reshape(-1, 5) - lefts, [[0, 0.5, 0.5, 0, np.nan]] * len(lefts)
        )
        np.testing.assert_array_equal(ys[:5], [0, 0, 2, 2, np.nan])
