import numpy as np
import pytest
from operations import check_definition

from jaxdsp._ops.votes.op import strong_votes

pytestmark = pytest.mark.each_jax


def test_it_matches_its_definition(path):
    heights, slots = np.float32([0, 5, 1, 4, 2, 0, 3]), np.uint8([0, 1, 0, 1, 0, 0, 2])
    check_definition(
        path,
        lambda on, *both: strong_votes(*both, 3, runtime=on),
        (heights, slots),
        np.array([0, 2, 1]),
        0,
    )
