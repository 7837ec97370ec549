import jax
import numpy as np
import pytest
import scipy.signal as ss
from contract_table import TURNED_SOS
from operations import check_definition, check_threads
from programs import as_on, beyond_a_tpu
from support import error_db, noise

import jaxdsp as dsp
from jaxdsp._ops.allpole.op import allpole

pytestmark = pytest.mark.each_jax


def test_it_matches_its_definition(path):
    x, a = noise(2, 300), np.float32([-0.9, 0.5, 0.1])
    expected = ss.lfilter([1], [1, *a], x)
    check_definition(path, lambda on, x, a: allpole(x, a, runtime=on), (x, a[:, None]), expected)


@pytest.mark.native
def test_its_kernels_from_eight_threads_at_once():
    check_threads("allpole", lambda x: dsp.linear_recurrence(0.5 + 0 * x, x))


def test_a_tpus_complex_filters_and_their_gradients():
    x, weights = noise(2, 2, 700) + 1j * noise(2, 2, 700, seed=1)
    b, a = (np.complex64(c * np.exp(0.7j * np.arange(5))) for c in ss.butter(4, 0.1))
    poles = np.exp(1j * x.real - 1e-3)

    def run(x, b, a, poles):
        y, vjp = jax.vjp(dsp.lfilter, b, a, x)
        recursed, pull = jax.vjp(dsp.linear_recurrence, poles, x)
        sections = dsp.sosfilt(TURNED_SOS, x)
        return y, *vjp(weights)[::2], sections, recursed, pull(weights)[1]

    args = x, b, a, poles
    assert not beyond_a_tpu(jax.jit(run).trace(*args).lower(lowering_platforms=("tpu",)))
    x, b, a, poles, g = (v.astype(complex) for v in (*args, weights))
    poles_alone, turns = ss.lfilter([1], a, x), np.cumprod(poles, -1)
    expected = [
        ss.lfilter(b, a, x),
        np.array([(g[:, k:] * poles_alone[:, : 700 - k]).sum() for k in range(5)]),
        ss.lfilter(b, a, g[:, ::-1])[:, ::-1],
        ss.sosfilt(TURNED_SOS, x),
        turns * np.cumsum(x / turns, -1),
        np.cumsum((g * turns)[:, ::-1], -1)[:, ::-1] / turns,
    ]
    for actual, wanted in zip(as_on("tpu", run, *args), expected, strict=True):
        assert error_db(actual, wanted) < -110
