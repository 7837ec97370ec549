"""The presets that transformers and TensorFlow define, on real speech.

AST's extractor needs PyTorch, so it and TensorFlow itself are in tests/originals.
"""

import warnings

import numpy as np
import pytest
import scipy.signal
import transformers
from support import nan_padded, noise

import jaxdsp as dsp


@pytest.fixture(scope="module")
def speech(recordings):
    clips = [x for x, rate in recordings.values() if rate == 16000]
    return clips, dsp.Padded(*nan_padded(clips, 240_100))


def assert_alike(rows, expected):
    """Single precision shows in the few bands that lie some 100 dB below their frame's peak."""
    for row, theirs in zip(rows, expected, strict=True):
        assert row.shape == theirs.shape
        assert abs(row - theirs).mean() < 1e-5
        assert abs(row - theirs).max() < 2e-2


@pytest.mark.parametrize(("stride", "normalize"), [(2, True), (3, False)])
def test_seamless_m4t(speech, stride, normalize, path):
    extractor = transformers.SeamlessM4TFeatureExtractor(stride=stride)
    options = {"sampling_rate": 16000, "do_normalize_per_mel_bins": normalize}
    if stride == 2:
        made = extractor(speech[0], **options)
        rows = zip(made.input_features, made.attention_mask, strict=True)
        expected = [row[mask == 1].T for row, mask in rows]
    else:
        expected = [
            extractor(x, pad_to_multiple_of=None, **options).input_features[0].T for x in speech[0]
        ]
    found = dsp.presets.seamless_m4t(speech[1], stride=stride, normalize=normalize)
    assert_alike(found.unpad(), expected)


def test_speecht5(speech, path):
    made = transformers.SpeechT5FeatureExtractor()(audio_target=speech[0], sampling_rate=16000)
    assert_alike(dsp.presets.speecht5(speech[1]).unpad(), [row.T for row in made.input_values])


def test_wav2vec2(speech, path):
    clips = [*speech[0], 1e-4 * speech[0][0] + np.float32(1e-3), np.zeros(9, np.float32)]
    made = transformers.Wav2Vec2FeatureExtractor()(clips, sampling_rate=16000)
    found = dsp.presets.wav2vec2(dsp.Padded(*nan_padded(clips, 240_100)))
    assert_alike(found.unpad(), made.input_values)


def ast_steps(x, frames):
    """From the parts of transformers that need no PyTorch."""
    audio = transformers.audio_utils
    with warnings.catch_warnings(action="ignore"):
        filters = audio.mel_filter_bank(257, 128, 20, 8000, 16000, None, "kaldi", True)
    kaldi = {"center": False, "preemphasis": 0.97, "remove_dc_offset": True, "mel_floor": 2**-23}
    logs = audio.spectrogram(
        x, np.hanning(400), 400, 160, 512, 2.0, mel_filters=filters, log_mel="log", **kaldi
    )
    logs = np.pad(logs, [(0, 0), (0, frames)])[:, :frames] if frames else logs
    return (logs + 4.2677393) / (2 * 4.5689974)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("frames", [1024, None])
def test_ast(speech, frames, path):
    found = dsp.presets.ast(speech[1], max_length=frames)
    assert_alike(found.unpad(), [ast_steps(x, frames) for x in speech[0]])


def tf_definition(x, size, hop, n_fft, pad_end):
    x = np.pad(x.astype(float), (0, max((len(x) - 1) // hop * hop + size - len(x), 0) * pad_end))
    window = scipy.signal.get_window("hann", size, fftbins=size % 2 == 0)
    frames = np.lib.stride_tricks.sliding_window_view(x, size)[::hop] * window
    mels = 1127 * np.log1p(np.linspace(0, 8000, n_fft // 2 + 1) / 700)
    corners = np.linspace(*1127 * np.log1p(np.array([125, 7500]) / 700), 66)
    filters = np.maximum(1 - abs(mels - corners[1:-1, None]) / np.diff(corners)[0], 0)
    return np.log(filters @ abs(np.fft.rfft(frames, n_fft)).T + 0.001)


@pytest.mark.parametrize(
    ("size", "hop", "n_fft", "pad_end"), [(400, 160, 512, 0), (601, 99, 1024, 1)]
)
def test_tf_logmel(speech, size, hop, n_fft, pad_end, path):
    found = dsp.presets.tf_logmel(speech[1], frame_length=size, frame_step=hop, pad_end=pad_end)
    assert_alike(found.unpad(), [tf_definition(x, size, hop, n_fft, pad_end) for x in speech[0]])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: dsp.presets.seamless_m4t(x, n_mels=1), "n_mels must be from 3"),
        (lambda x: dsp.presets.seamless_m4t(x, stride=0), "stride must be from 1"),
        (lambda x: dsp.presets.ast(x, std=0), "std must be above 0"),
        (lambda x: dsp.presets.tf_logmel(x, 8000), "upper_edge_hertz must be from 0 to 4000"),
        (lambda x: dsp.presets.tf_logmel(x, fft_length=256), "fft_length must be from 400"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(ValueError, match=message):
        call(noise(1000))
