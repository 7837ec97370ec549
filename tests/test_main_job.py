import jax
import numpy as np
import pytest
import scipy.signal
import soxr
from support import assert_close, noise

import jaxdsp as dsp

pytestmark = pytest.mark.cuda


def frontend(x):
    x = dsp.resample(x, 44100, 16000)
    x = dsp.highpass_biquad(x, 16000, 60.0)
    return dsp.presets.whisper(x)


@pytest.fixture
def clips(recordings):
    speech, trumpet = recordings["jfk.flac"][0], recordings["solo-trumpet-06.hq.ogg"][0]
    return [speech, trumpet, speech[50_000:250_001], trumpet[:300], speech[:0]]


def test_a_list_gives_each_clip_as_if_alone(clips, path):
    for features, clip in zip(dsp.bucketed(frontend)(clips), clips, strict=True):
        assert isinstance(features, np.ndarray)
        assert_close(features, frontend(clip), 1e-4)


def test_it_agrees_with_soxr_and_scipy(clips, path):
    x = soxr.resample(clips[0].astype(float), 44100, 16000, "VHQ")
    x = scipy.signal.sosfilt(scipy.signal.butter(2, 60, "high", fs=16000, output="sos"), x)
    # The top bands lie in the resamplers' different transitions.
    np.testing.assert_allclose(frontend(clips[0])[:76], dsp.presets.whisper(x)[:76], atol=2e-3)


def test_it_runs_under_jit_vmap_and_grad(path):
    x = noise(2, 9000)
    assert_close(jax.jit(jax.vmap(frontend))(x)[1], frontend(x[1]))
    # Ten times the amplitude adds 2 / 4 to every feature, so the slope in log gain is known.
    slope = jax.jit(jax.grad(lambda gain: frontend(10**gain * x).mean()))(0.0)
    assert slope == pytest.approx(0.5, abs=1e-4)
