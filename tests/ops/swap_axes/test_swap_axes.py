import numpy as np
import pytest
from operations import check_definition
from support import noise

from jaxdsp._ops.swap_axes.op import move_axis

pytestmark = pytest.mark.each_jax


def test_it_matches_its_definition(path):
    x = noise(2, 70, 90)
    check_definition(path, lambda on, x: move_axis(x, 0, -1, on), (x,), np.moveaxis(x, 0, -1), 0)


def test_a_view_with_gaps(path):
    x = noise(2, 70, 180)[::-1, :, ::2]
    check_definition(path, lambda on, x: move_axis(x, 1, -1, on), (x,), x.mT, 0)
