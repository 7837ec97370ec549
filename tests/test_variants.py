"""The main functions under chex's variants: with and without jit, on JAX's arrays and NumPy's."""

import chex
import numpy as np
import pytest
import scipy.signal as ss
from support import assert_close, assert_trees_close, nan_padded, noise

import jaxdsp as dsp

pytestmark = pytest.mark.each_jax
every_variant = chex.variants(
    with_jit=True, without_jit=True, with_device=True, without_device=True
)
X = noise(2, 3000)
SOS = ss.ellip(6, 1, 60, 0.1, output="sos")


class TestVariants(chex.TestCase):
    @every_variant
    def test_a_filter_and_its_final_state(self):
        zi = noise(3, 2, 2)
        found = self.variant(lambda x, zi: dsp.signal.sosfilt(SOS, x, zi=zi))(X, zi)
        assert_trees_close(found, ss.sosfilt(SOS, X, zi=zi))

    @every_variant
    def test_a_spectrogram(self):
        frames = np.lib.stride_tricks.sliding_window_view(X, 400, -1)[:, ::160]
        expected = np.fft.rfft(frames * ss.get_window("hann", 400)).mT
        assert_close(self.variant(lambda x: dsp.stft(x, 400, 160, center=False))(X), expected)

    @every_variant
    def test_resampling_a_padded_batch(self):
        clips = [X[0], X[1, :1234]]
        found = self.variant(lambda x: dsp.resample_poly(x, 2, 3))(
            dsp.Padded(*nan_padded(clips, 3000))
        )
        assert_trees_close(found.unpad(), [ss.resample_poly(clip, 2, 3) for clip in clips])
