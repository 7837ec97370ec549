import jax
import librosa
import numpy as np
import pytest
import scipy.signal
from support import assert_close

import jaxdsp as dsp

VALUES = np.array([[0.5, 14.9, 15.1, 69.0], [1.0, 27.5, 40.0, 120.0]])


@pytest.mark.usefixtures("strict")
@pytest.mark.parametrize(
    ("name", "scale", "options"),
    [
        ("hz_to_mel", 60, {}),
        ("hz_to_mel", 60, {"htk": True}),
        ("mel_to_hz", 1, {}),
        ("mel_to_hz", 30, {"htk": True}),
        ("hz_to_midi", 60, {}),
        ("midi_to_hz", 1, {}),
        ("frames_to_time", 10, {"hop_length": 160, "n_fft": 401}),
        ("time_to_frames", 1.0001, {"hop_length": 160, "n_fft": 401}),
    ],
)
def test_conversions_of_numbers_arrays_batches_and_tracers(name, scale, options):
    def convert(values):
        return getattr(dsp, name)(values, *[22050] * ("time" in name), **options)

    values = scale * VALUES
    expected = getattr(librosa, name)(values, **options)
    assert convert(values).dtype == expected.dtype
    assert_close(convert(values), expected, 1e-14)
    assert convert(values[0, 1].item()) == pytest.approx(expected[0, 1])
    assert_close(jax.jit(convert)(values), expected)
    batch = dsp.Padded(np.where([[1, 1, 1, 1], [1, 0, 0, 0]], values, np.nan), [4, 1])
    for result in (convert(batch), jax.jit(convert)(batch)):
        assert_close(result.data, expected * np.isfinite(batch.data))
    assert getattr(dsp.host, name) is getattr(dsp, name)


def test_the_mel_scale_has_its_slope_at_zero_and_at_the_knee():
    slopes = jax.vmap(jax.grad(dsp.hz_to_mel))(np.array([0, 999.0, 1000.0], np.float32))
    assert_close(slopes, [0.015, 0.015, 27 / np.log(6.4) / 1000])


def test_frequencies_and_windows():
    assert_close(dsp.fft_frequencies(22050, 401), librosa.fft_frequencies(n_fft=401), 1e-14)
    for options in ({}, {"n_mels": 9, "fmin": 80, "fmax": 7600, "htk": True}):
        assert_close(dsp.mel_frequencies(**options), librosa.mel_frequencies(**options), 1e-14)
    for window in ("hann", ("kaiser", 5), 4.0):
        for size, periodic in ((1, True), (8, True), (9, False)):
            expected = scipy.signal.get_window(window, size, periodic)
            assert_close(dsp.get_window(window, size, fftbins=periodic), expected, 1e-14)
    assert_close(dsp.get_window(np.bartlett, 5), np.bartlett(5))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: dsp.hz_to_midi("A4"), "frequencies must be an array of numbers"),
        (lambda: dsp.mel_to_hz(1j), "mels must be real"),
        (lambda: dsp.time_to_frames(np.nan, 8000), "times must be finite"),
        (lambda: dsp.mel_frequencies(fmin=20000), "fmax must be at least 20000"),
        (lambda: dsp.get_window("han window", 8), "window must be one that"),
        (lambda: dsp.get_window([1, 2], 8), r"window must have shape \(8,\)"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()
