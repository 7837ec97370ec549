import numpy as np
import pytest
from operations import check_definition, check_threads

import jaxdsp as dsp
from jaxdsp._boundary import Track
from jaxdsp._ops.beats.op import best_chain

pytestmark = pytest.mark.each_jax


def test_it_matches_its_definition(path):
    pulses = np.float32(np.arange(82) % 10 == 1)
    args = pulses, np.asarray(10, np.int32), np.asarray(100, np.float32)

    def chain(runtime, scores, *settings):
        return 1 * best_chain(Track(scores, None, runtime), *settings, longest=20)

    check_definition(path, chain, args, pulses)


@pytest.mark.native
def test_its_kernels_from_eight_threads_at_once():
    check_threads("beats", lambda x: dsp.beat_track(x, 16000))
