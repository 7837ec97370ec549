import numpy as np
import pytest
from operations import check_definition, check_threads
from support import nan_padded, noise

import jaxdsp as dsp
from jaxdsp._boundary import Track
from jaxdsp._ops.halves.op import halve

pytestmark = pytest.mark.each_jax


def test_it_filters_each_clip_between_its_ends(path):
    clips, ends, taps = [noise(101), noise(40, seed=1)], noise(2, 9, seed=2), noise(2, 6, seed=3)
    rows = [np.r_[e[:4], x, e[4:], np.zeros(99)] for x, e in zip(clips, ends, strict=True)]
    expected = [np.array([np.correlate(z, h)[:106:2] for z in rows]) for h in taps]

    def both(runtime, x, lengths, ends, taps):
        return list(halve(Track(x, lengths, runtime), ends, taps, 4, 53))

    check_definition(path, both, (*nan_padded(clips, 101), ends, taps), expected)


@pytest.mark.native
def test_its_kernels_from_eight_threads_at_once():
    check_threads("halves", lambda x: dsp.wavelets.wavedec(x, noise(4, 8), level=2))
