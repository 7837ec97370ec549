import jax
import numpy as np
import pytest
import scipy.signal as ss
from exact import Spectrum
from operations import check_threads
from programs import as_on, beyond_a_tpu
from support import assert_close, error_db, noise

import jaxdsp as dsp

pytestmark = pytest.mark.each_jax


@pytest.mark.native
def test_its_kernels_from_eight_threads_at_once():
    def loss(x, cutoff):
        return (dsp.lowpass_biquad(x, 16000, cutoff) ** 2).sum()

    check_threads("cascade", lambda x: jax.value_and_grad(loss, (0, 1))(x, 3000.0))


@pytest.mark.parametrize("order", [2, 8])
def test_a_gpus_cascade(order):
    sections = jax.tree.map(np.float32, dsp.design.ellip(order, 1, 60, 30, "high", fs=48000))
    (x, weights), exact = noise(2, 50_000), Spectrum(sections.analog, 50_000, analog=True)

    def run(traced, x):
        y, vjp = jax.vjp(dsp.sosfilt, traced, x)
        return dsp.sosfilt(sections, x), y, vjp(weights)[0].analog

    *outputs, slopes = as_on("gpu", run, sections, x)
    for y in outputs:
        assert error_db(y, exact.filtered(x)) < -120
    assert error_db(slopes, exact.gradient(x, weights)) < -90


def test_a_tpus_narrower_doubles():
    def run(x, struck):
        unstable = dsp.sosfilt([1, 0, 0, 1, -1.05, 0], struck)
        return dsp.sosfilt(sos, x), unstable, dsp.lpc(1e-25 * x, order=2)

    sos, struck = ss.butter(4, 0.3, output="sos"), np.zeros(9000, np.float32)
    x, struck[5000] = np.float32(ss.lfilter([1], [1, -1, 0.5], noise(9000))), 1
    assert not beyond_a_tpu(jax.jit(run).trace(x, struck).lower(lowering_platforms=("tpu",)))
    y, unstable, predictor = map(np.asarray, as_on("tpu", run, x, struck))
    assert error_db(y, ss.sosfilt(sos, x)) < -120
    assert not unstable[:5000].any()
    assert_close(unstable[5000:5300], 1.05 ** np.arange(300))
    assert not np.isfinite(unstable[7000:]).any()
    np.testing.assert_allclose(predictor, [1, -1, 0.5], atol=0.02)
