import jax
import librosa
import numpy as np
import pytest
import scipy.signal as ss
from support import assert_close, nan_padded, noise

import jaxdsp as dsp

pytestmark = pytest.mark.usefixtures("x64")
CLIPS = [noise(3, n, seed=n, dtype=float) ** 2 for n in (900, 601, 258)]


def assert_rows(ours, theirs, tolerance=1e-10):
    result = ours(dsp.Padded(*nan_padded(CLIPS, 901)))
    for actual, clip in zip(
        result.unpad() if isinstance(result, dsp.Padded) else result, CLIPS, strict=True
    ):
        assert_close(actual, theirs(clip), tolerance)


def test_frame_and_overlap_add():
    for size, hop in ((100, 30), (70, 1), (10, 25)):
        frames = librosa.util.frame(CLIPS[0], frame_length=size, hop_length=hop)
        assert_close(dsp.frame(CLIPS[0], size, hop), frames, 0)
        expected = np.zeros((3, (frames.shape[-1] - 1) * hop + size))
        for i in range(frames.shape[-1]):
            expected[:, i * hop : i * hop + size] += frames[..., i]
        assert_close(dsp.overlap_add(frames, hop), expected, 1e-12)


@pytest.mark.parametrize("N", [None, 700, 333])
def test_hilbert(N, path):
    assert_rows(lambda x: dsp.hilbert(x, N), lambda x: ss.hilbert(x, N))


@pytest.mark.parametrize("size", range(32770, 32774))
def test_hilbert_of_a_long_signal_whose_length_has_a_large_factor(size, path):
    x = 100 + np.random.default_rng(size).standard_normal((2, size))
    assert_close(dsp.hilbert(x.astype(np.float32)), ss.hilbert(x), 2e-6)
    assert_close(dsp.signal.hilbert(x), ss.hilbert(x), 1e-13)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"fs": 100, "nperseg": 51, "nfft": 65, "average": "median"},
        {"window": np.ones(40), "noverlap": 0, "detrend": False, "scaling": "spectrum"},
    ],
)
def test_welch(options, path):
    assert_rows(lambda x: dsp.welch(x, **options)[1], lambda x: ss.welch(x, **options)[1])
    assert_close(dsp.welch(CLIPS[0], **options)[0], ss.welch(CLIPS[0], **options)[0])


@pytest.mark.parametrize("options", [{}, {"dct_type": 3, "lifter": 22, "n_mfcc": 13, "n_mels": 40}])
def test_mfcc(recordings, options):
    x, rate = recordings["solo-trumpet-06.hq.ogg"]
    assert_close(dsp.mfcc(x, rate, **options), librosa.feature.mfcc(y=x, sr=rate, **options))


@pytest.mark.parametrize("mode", ["interp", "nearest", "mirror", "constant"])
@pytest.mark.parametrize("order", [1, 2])
def test_delta(mode, order):
    assert_rows(
        lambda x: dsp.delta(x, order=order, mode=mode),
        lambda x: librosa.feature.delta(x, order=order, mode=mode),
    )


@pytest.mark.parametrize(
    "options", [{}, {"power": 0, "time_constant": 0.06}, {"bias": 0, "b": 0.3, "gain": 0.5}]
)
def test_pcen(options, path):
    assert_rows(
        lambda x: dsp.pcen(x, 16000, 160, **options),
        lambda x: librosa.pcen(x, sr=16000, hop_length=160, **options),
    )


def test_pcen_with_a_setting_for_each_band():
    assert_close(
        dsp.pcen(CLIPS[0], gain=[0.1, 0.5, 0.9])[1], librosa.pcen(CLIPS[0][1], gain=0.5), 1e-10
    )


def test_cmvn():
    assert_rows(
        dsp.cmvn, lambda x: (x - x.mean(1, keepdims=True)) / (x.std(1, keepdims=True) + 1e-5)
    )
    assert dsp.cmvn(np.full((2, 1), 3.0), ddof=1).tolist() == [[0], [0]]
    assert not np.asarray(dsp.cmvn(np.full(1000, -16.635, np.float32))).any()


def kaldis_window(t, frames, window, center, min_window):
    """The frames whose statistics `apply-cmvn-sliding` takes for frame `t`."""
    if center:
        start = min(max(t - window // 2, 0), max(frames - window, 0))
        return slice(start, start + window)
    return slice(max(t - window, 0), max(t + 1, min_window))


@pytest.mark.parametrize(("window", "center"), [(30, False), (30, True), (7, True), (600, True)])
def test_sliding_cmvn_of_a_jitted_batch_with_lengths(window, center, path):
    clips, fewest = [20 + noise(3, n, seed=n) for n in (90, 31, 8)], min(window, 12)
    options = {"window": window, "center": center, "min_window": fewest}
    found = jax.jit(lambda x: [dsp.cmvn(x, variance=v, **options) for v in (False, True)])(
        dsp.Padded(*nan_padded(clips, 93))
    )
    for x, centred, scaled in zip(clips, *(v.unpad() for v in found), strict=True):
        frames = x.shape[-1]
        runs = [x[:, kaldis_window(t, frames, window, center, fewest)] for t in range(frames)]
        assert_close(centred, x - np.transpose([run.mean(1, float) for run in runs]))
        assert_close(scaled, centred / np.transpose([run.std(1, float) for run in runs]), 1e-4)


@pytest.mark.parametrize(
    "options", [{"center": True}, {"min_window": 5}, {"window": 0}, {"window": 5, "min_window": 9}]
)
def test_a_bad_window_of_cmvn(options):
    with pytest.raises(ValueError, match="window must"):
        dsp.cmvn(CLIPS[0], **options)
