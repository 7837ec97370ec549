import jax
import numpy as np
import pytest
from operations import check_threads

import jaxdsp as dsp
from jaxdsp._ops.follow.reference import policy_iteration
from jaxdsp._ops.scan import BLOCK

pytestmark = pytest.mark.each_jax


@pytest.mark.native
def test_its_kernels_from_eight_threads_at_once():
    check_threads("follow", lambda x: dsp.envelope(x, 16000))


@pytest.mark.parametrize(
    ("attack", "release", "most"), [(0, 0.05, 1), (0.05, 0, 1), (0.005, 0.05, 12), (1e-4, 0.3, 20)]
)
@pytest.mark.usefixtures("x64")
def test_the_follower_settles_in_few_rounds(recordings, attack, release, most):
    x, rate = recordings["198-209-0000.hq.ogg"]
    poles = (np.exp(-1 / max(time * rate, 0.01), dtype=np.float32) for time in (attack, release))
    _, rounds = jax.jit(policy_iteration, static_argnums=0)(BLOCK, abs(x), *poles, np.zeros(()))
    assert rounds <= most
