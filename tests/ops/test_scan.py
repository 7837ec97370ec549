import numpy as np
import pytest
import scipy.signal as ss
from programs import as_on
from support import assert_close, error_db, noise

import jaxdsp as dsp

pytestmark = pytest.mark.each_jax


def test_a_gpus_scans():
    x, poles = noise(2, 700), np.float32(np.random.default_rng(0).uniform(0.9, 1.1, 700))
    growth = np.cumprod(poles.astype(float))
    expected = growth * np.cumsum(x / growth, -1)
    assert error_db(as_on("gpu", dsp.linear_recurrence, poles, x), expected) < -120

    expected = ss.sosfilt(dsp.design.lowpass(48000, 900.0, 2.0).sos, x)
    assert error_db(as_on("gpu", lambda x: dsp.svf(x, 48000, 900.0, 2.0), x), expected) < -110

    envelope = as_on("gpu", lambda x: dsp.envelope(x, 1, attack=0, release=50), x)
    level, pole = np.zeros(2), np.exp(-1 / 50)
    steps = [level := np.maximum(v, pole * level + (1 - pole) * v) for v in abs(x.T)]
    assert_close(envelope, np.transpose(steps))
