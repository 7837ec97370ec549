import numpy as np
import pytest
from operations import check_definition
from support import noise

from jaxdsp._ops.elementwise.op import Elementwise, subtract_scaled
from jaxdsp._runtime import NumpyRuntime

pytestmark = pytest.mark.each_jax


def test_it_matches_its_definition(path):
    x, other = noise(2, 3, 700)
    check_definition(
        path,
        lambda on, *both: subtract_scaled(both[0], 0.3, both[1], runtime=on),
        (x, other),
        x - 0.3 * other,
    )


def test_an_operation_that_the_cpp_lacks_is_named():
    with pytest.raises(NotImplementedError, match="cannot use sin; it has abs, "):
        Elementwise(np.sin)(noise(3), runtime=NumpyRuntime())
