import numpy as np
import pytest
import scipy.signal as ss
from operations import check_definition
from support import noise

from jaxdsp._ops.rational.op import rational

pytestmark = pytest.mark.each_jax


def test_it_matches_its_definition(path):
    x, (b, a) = noise(300), map(np.float32, ss.butter(4, 0.3))
    args, expected = (x, b, a, np.zeros(0, np.float32)), ss.lfilter(b.astype(float), a, x)
    check_definition(path, lambda on, *args: rational(*args, runtime=on), args, expected)
