import numpy as np
import pytest
import scipy.signal
import soxr
from support import nan_padded, noise

import jaxdsp as dsp


def whisper_formula(x, filters):
    padded = np.pad(x.astype(float), 200, "reflect")
    frames = np.lib.stride_tricks.sliding_window_view(padded, 400)[::160][:-1]
    power = np.abs(np.fft.rfft(frames * scipy.signal.get_window("hann", 400))) ** 2
    logs = np.log10(np.maximum(filters @ power.T, 1e-10))
    return (np.maximum(logs, logs.max() - 8) + 4) / 4


@pytest.fixture(scope="module")
def clips(recordings):
    return [soxr.resample(x, rate, 16000) for x, rate in recordings.values()]


@pytest.mark.parametrize("n_mels", [80, 128])
@pytest.mark.parametrize("pad_to", [None, 200_000])
def test_whisper_matches_its_formula(data, clips, n_mels, pad_to, path):
    filters = np.load(data / "whisper_mel_filters.npz")[f"mel_{n_mels}"]
    result = dsp.presets.whisper(
        dsp.Padded(*nan_padded(clips, 250_000)), n_mels=n_mels, pad_to=pad_to
    )
    for actual, x in zip(result.unpad(), clips, strict=True):
        x = x if pad_to is None else np.pad(x, (0, pad_to))[:pad_to]
        np.testing.assert_allclose(actual, whisper_formula(x, filters), rtol=0, atol=1e-4)


def test_whisper_lengths_agree_with_its_frames(path):
    clips = [noise(n) for n in (799, 800, 801)]
    assert [dsp.presets.whisper(x).shape[-1] for x in clips] == [4, 5, 5]
    assert dsp.presets.whisper(dsp.pad_to_bucket(clips)).lengths.tolist() == [4, 5, 5]
