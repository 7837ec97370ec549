import functools
import re

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import scipy.signal as ss
from operations import check_threads
from programs import as_on, text_for
from support import assert_trees_close, error_db, nan_padded, noise

import jaxdsp as dsp

pytestmark = pytest.mark.each_jax


@pytest.mark.native
def test_its_kernels_from_eight_threads_at_once():
    check_threads("stft", jax.value_and_grad(lambda x: dsp.presets.whisper(x).sum()))


@pytest.mark.parametrize(("n_fft", "hop", "mode"), [(400, 160, "reflect"), (33, 50, "constant")])
def test_a_tpus_stft(n_fft, hop, mode):
    clips = [noise(n, seed=n) for n in (3000, 1234)]
    stft = functools.partial(dsp.stft, n_fft=n_fft, hop_length=hop, pad_mode=mode)
    padded, plain = as_on(
        "tpu", lambda *both: [stft(x) for x in both], dsp.Padded(*nan_padded(clips, 3001)), clips[0]
    )
    for actual, clip in zip([*padded.unpad(), plain], [*clips, clips[0]], strict=True):
        frames = np.lib.stride_tricks.sliding_window_view(np.pad(clip, n_fft // 2, mode), n_fft)
        expected = np.fft.rfft(frames[::hop] * ss.get_window("hann", n_fft)).T
        assert error_db(actual, expected) < -120
    assert not np.asarray(padded.data)[~np.asarray(padded.mask)].any()


def test_a_tpus_features_and_gradients_are_the_ffts():
    def run(x, window):
        def loss(x, window):
            return jnp.sin(dsp.melspectrogram(x, 16000, 64, window=window, n_mels=8)).sum()

        slopes = jax.grad(loss, (0, 1))(x, window)
        return (
            dsp.presets.whisper(x),
            dsp.presets.kaldi_fbank(x),
            dsp.fftconvolve(x, window),
            slopes,
        )

    args = noise(2, 2000), np.float32(np.hanning(64))
    assert_trees_close(as_on("tpu", run, *args), run(*args), 0.0001)


def test_each_platform_gets_its_form():
    x = noise(2, 16000)
    whisper = {name: text_for(name, dsp.presets.whisper, x) for name in ("cuda", "tpu")}
    assert "stablehlo.fft" in whisper["cuda"]
    assert not re.search(r"stablehlo\.(fft|gather)", whisper["tpu"])
    assert whisper["tpu"].count("stablehlo.convolution") == 1
    for name in ("cuda", "rocm", "tpu"):
        assert ("stablehlo.while" in text_for(name, dsp.linear_recurrence, x, x)) == (name == "tpu")
