import pytest
from operations import check_definition
from support import noise

from jaxdsp._ops.conv1d.op import matrix_product

pytestmark = pytest.mark.each_jax


def test_it_matches_its_definition(path):
    weights, x = noise(3, 5), noise(2, 5, 40)
    check_definition(path, lambda on, *both: matrix_product(*both, on), (weights, x), weights @ x)
