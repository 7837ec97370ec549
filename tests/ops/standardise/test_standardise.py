import pytest
from operations import check_definition
from support import noise

from jaxdsp._boundary import Track
from jaxdsp._ops.standardise.op import standardise

pytestmark = pytest.mark.each_jax


def test_it_matches_its_definition(path):
    x = noise(2, 90) + 5
    expected = (x - x.mean(-1, keepdims=True)) / (x.std(-1, ddof=1, keepdims=True) + 0.1)
    check_definition(
        path, lambda on, x: standardise(Track(x, None, on), 0.1, ddof=1).data, (x,), expected
    )
