import numpy as np
import pytest
from matplotlib.colors import to_rgba_array

from cayley.graph.colors import palette

# Linear RGB as dichromats see it (Viénot, Brettel and Mollon, 1999).
SIGHT = {
    "full": np.eye(3),
    "protanopia": [[0.112, 0.888, 0], [0.112, 0.888, 0], [0.004, -0.004, 1]],
    "deuteranopia": [[0.293, 0.707, 0], [0.293, 0.707, 0], [-0.022, 0.022, 1]],
}


@pytest.mark.parametrize("sight", SIGHT)
@pytest.mark.parametrize(("count", "least"), [(4, 0.2), (8, 0.12), (20, 0.05)])
def test_colours_stay_apart_from_each_other_and_the_page(sight, count, least):
    linear = to_rgba_array([*palette(count), "white"])[:, :3] ** 2.2
    seen = (linear @ np.transpose(SIGHT[sight])).clip(0, 1) ** (1 / 2.2)
    assert np.linalg.norm(seen[:, None] - seen, axis=2)[np.triu_indices(count + 1, 1)].min() > least


def test_there_are_as_many_colours_as_are_asked_for():
    assert len(set(palette(200))) == 200
