"""`jaxdsp.signal` against `scipy.signal`: the same plain call, on the same NumPy arrays."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

import jax
import numpy as np
import scipy.signal

import jaxdsp as dsp
from benchmarks.harness import Peer, Row, check_agreement, medians, noise

Call = Callable[[Any], Any]
_MODULES: tuple[Any, ...] = dsp.signal, dsp.host.signal, scipy.signal


def _rows(calls: Callable[[np.dtype], dict[str, Call]], target: float) -> Iterator[Row]:
    """x64 is on, so that the results have scipy's types. scipy has one thread, as `host` has."""
    for dtype in (np.dtype("float32"), np.dtype("float64")):
        for work, call in calls(dtype).items():
            runs: list[Callable[[], Any]] = [functools.partial(call, module) for module in _MODULES]
            with jax.enable_x64():
                check_agreement(work, runs[0](), Peer("scipy", runs[2], tolerance=1e-3))
                ours, alone, theirs = medians(runs)
            rivals = [
                ("scipy", theirs / ours, target),
                ("scipy, thread for thread", theirs / alone, 0),
            ]
            yield Row(f"`signal.{work}, {dtype}", rivals, ours)


def _recording(dtype: np.dtype) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Two recordings of 64 channels, and a band-pass of their type."""
    x, y = (noise(64, 150000, seed=seed).astype(dtype) for seed in (0, 1))
    return x, y, scipy.signal.butter(4, [5, 100], "band", fs=1000, output="sos").astype(dtype)


def headline() -> Iterator[Row]:
    """On 64 x 150000 samples."""

    def calls(dtype: np.dtype) -> dict[str, Call]:
        x, y, sos = _recording(dtype)
        return {
            "sosfiltfilt`": lambda s: s.sosfiltfilt(sos, x),
            "welch`": lambda s: s.welch(x, 1000, nperseg=1024),
            "coherence`": lambda s: s.coherence(x, y, 1000, nperseg=1024),
            "resample_poly` by 2/3": lambda s: s.resample_poly(x, 2, 3, axis=-1),
            "resample_poly` by 1/4": lambda s: s.resample_poly(x, 1, 4, axis=-1),
            "savgol_filter` of 11": lambda s: s.savgol_filter(x, 11, 3),
            "savgol_filter` of 101": lambda s: s.savgol_filter(x, 101, 3),
            "medfilt` of 1 x 5": lambda s: s.medfilt(x, (1, 5)),
            "medfilt` of 3 x 3": lambda s: s.medfilt(x),
        }

    return _rows(calls, 3)


def time_first() -> Iterator[Row]:
    """On 150000 x 64 samples."""

    def calls(dtype: np.dtype) -> dict[str, Call]:
        x, _, sos = _recording(dtype)
        x = np.ascontiguousarray(x.T)
        return {"sosfiltfilt` along axis 0": lambda s: s.sosfiltfilt(sos, x, axis=0)}

    return _rows(calls, 2)


def others() -> Iterator[Row]:
    """On 16 x 150000 samples, or on one row of a million."""

    def calls(dtype: np.dtype) -> dict[str, Call]:
        x, y, sos = (v[:16] for v in _recording(dtype))
        b, a = (c.astype(dtype) for c in scipy.signal.butter(4, 0.2))
        h, row = noise(1, 301).astype(dtype), noise(10**6).astype(dtype)
        smooth = scipy.signal.sosfilt(sos, row)
        peaks, times = scipy.signal.find_peaks(smooth)[0], np.cumsum(abs(row[:2000]))
        sliding = {s: s.ShortTimeFFT.from_window("hann", 1, 256, 128) for s in _MODULES}
        Z, S = scipy.signal.stft(x)[2], sliding[scipy.signal].stft(x)
        return {
            "lfilter`": lambda s: s.lfilter(b, a, x),
            "sosfilt`": lambda s: s.sosfilt(sos, x),
            "filtfilt`": lambda s: s.filtfilt(b, a, x),
            "detrend`": lambda s: s.detrend(x),
            "hilbert`": lambda s: s.hilbert(x),
            "envelope`": lambda s: s.envelope(x),
            "dlsim` of 20000 steps": lambda s: s.dlsim((b, a, 1), row[:20000]),
            "medfilt` of 201, one row": lambda s: s.medfilt(row, 201),
            "convolve`": lambda s: s.convolve(x, h),
            "correlate`, one row": lambda s: s.correlate(row, row),
            "fftconvolve`": lambda s: s.fftconvolve(x, y, axes=-1),
            "fftconvolve` in 2-D": lambda s: s.fftconvolve(row.reshape(1000, -1), x[:, :16]),
            "oaconvolve`": lambda s: s.oaconvolve(x, h),
            "resample`": lambda s: s.resample(x, 100000, axis=-1),
            "upfirdn`": lambda s: s.upfirdn(h[0], x, 3, 2),
            "decimate`": lambda s: s.decimate(x, 4),
            "periodogram`": lambda s: s.periodogram(x),
            "csd`": lambda s: s.csd(x, y),
            "spectrogram`": lambda s: s.spectrogram(x),
            "stft`": lambda s: s.stft(x),
            "istft`": lambda s: s.istft(Z)[1],
            "ShortTimeFFT.stft`": lambda s: sliding[s].stft(x),
            "ShortTimeFFT.istft`": lambda s: sliding[s].istft(S),
            "czt`": lambda s: s.czt(x),
            "zoom_fft`": lambda s: s.zoom_fft(x, [0.1, 0.2], 1000),
            "lombscargle`, 2000 x 1000": lambda s: s.lombscargle(
                times, row[:2000], times[::2] / 500
            ),
            "find_peaks`": lambda s: s.find_peaks(smooth),
            "find_peaks` by distance": lambda s: s.find_peaks(smooth, height=0, distance=50),
            "find_peaks` by width": lambda s: s.find_peaks(row, prominence=1, width=1),
            "peak_prominences`": lambda s: s.peak_prominences(smooth, peaks),
            "peak_widths`": lambda s: s.peak_widths(smooth, peaks),
        }

    return _rows(calls, 1)


BENCHMARKS = [headline, time_first, others]
