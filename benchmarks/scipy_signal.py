"""`jaxdsp.signal` against `scipy.signal`: the same plain call, on the same NumPy arrays."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import scipy.signal

import jaxdsp as dsp
from benchmarks.harness import Peer, Row, check_agreement, medians, noise, quickest
from benchmarks.ways import clip_by_clip, with_fft_threads

# A call takes the module, and some rows of two recordings.
Call = Callable[[Any, np.ndarray, np.ndarray], Any]


def _rows(
    calls: Callable[[np.dtype], dict[str, Call]], target: float, channels: int, axis: int = 0
) -> Iterator[Row]:
    """scipy may take the channels in groups."""
    for dtype in (np.dtype("float32"), np.dtype("float64")):
        shape = (channels, 150000)[:: -1 if axis else 1]
        x, y = (noise(*shape, seed=seed).astype(dtype) for seed in (0, 1))
        groups = list(zip(*(np.split(v, min(channels, 8), axis) for v in (x, y)), strict=True))
        for work, call in calls(dtype).items():
            ours, theirs = (functools.partial(call, s, x, y) for s in (dsp.signal, scipy.signal))
            by_group = clip_by_clip(lambda group, call=call: call(scipy.signal, *group), groups)  # type: ignore[misc]
            check_agreement(work, ours(), Peer("scipy", theirs, tolerance=1e-3))
            best = quickest(Peer("scipy", [with_fft_threads(theirs), *by_group]))
            mine, others = medians([ours, best], rounds=5)
            yield Row(f"`signal.{work}, {dtype}", [("scipy", others / mine, target)], mine)


def _band(dtype: np.dtype) -> np.ndarray:
    return scipy.signal.butter(4, [5, 100], "band", fs=1000, output="sos").astype(dtype)


def headline() -> Iterator[Row]:
    """On 64 x 150000 samples."""

    def calls(dtype: np.dtype) -> dict[str, Call]:
        sos = _band(dtype)
        return {
            "sosfiltfilt`": lambda s, x, _: s.sosfiltfilt(sos, x),
            "welch`": lambda s, x, _: s.welch(x, 1000, nperseg=1024),
            "coherence`": lambda s, x, y: s.coherence(x, y, 1000, nperseg=1024),
            "resample_poly` by 2/3": lambda s, x, _: s.resample_poly(x, 2, 3, axis=-1),
            "resample_poly` by 1/4": lambda s, x, _: s.resample_poly(x, 1, 4, axis=-1),
            "savgol_filter` of 11": lambda s, x, _: s.savgol_filter(x, 11, 3),
            "savgol_filter` of 101": lambda s, x, _: s.savgol_filter(x, 101, 3),
            "medfilt` of 1 x 5": lambda s, x, _: s.medfilt(x, (1, 5)),
            "medfilt` of 3 x 3": lambda s, x, _: s.medfilt(x),
        }

    return _rows(calls, 3, 64)


def time_first() -> Iterator[Row]:
    """On 150000 x 64 samples."""

    def calls(dtype: np.dtype) -> dict[str, Call]:
        sos = _band(dtype)
        return {"sosfiltfilt` along axis 0": lambda s, x, _: s.sosfiltfilt(sos, x, axis=0)}

    return _rows(calls, 2, 64, axis=1)


def batches() -> Iterator[Row]:
    """On 16 x 150000 samples."""

    def calls(dtype: np.dtype) -> dict[str, Call]:
        b, a = (c.astype(dtype) for c in scipy.signal.butter(4, 0.2))
        sos, h, z = _band(dtype), noise(1, 301).astype(dtype), noise(16, 150000).astype(dtype)
        modules: tuple[Any, ...] = dsp.signal, scipy.signal
        sliding = {s: s.ShortTimeFFT.from_window("hann", 1, 256, 128) for s in modules}
        Z, S = scipy.signal.stft(z)[2], sliding[scipy.signal].stft(z)
        return {
            "lfilter`": lambda s, x, _: s.lfilter(b, a, x),
            "sosfilt`": lambda s, x, _: s.sosfilt(sos, x),
            "filtfilt`": lambda s, x, _: s.filtfilt(b, a, x),
            "detrend`": lambda s, x, _: s.detrend(x),
            "hilbert`": lambda s, x, _: s.hilbert(x),
            "envelope`": lambda s, x, _: s.envelope(x),
            "convolve`": lambda s, x, _: s.convolve(x, h),
            "fftconvolve`": lambda s, x, y: s.fftconvolve(x, y, axes=-1),
            "oaconvolve`": lambda s, x, _: s.oaconvolve(x, h),
            "resample`": lambda s, x, _: s.resample(x, 100000, axis=-1),
            "upfirdn`": lambda s, x, _: s.upfirdn(h[0], x, 3, 2),
            "decimate`": lambda s, x, _: s.decimate(x, 4),
            "periodogram`": lambda s, x, _: s.periodogram(x),
            "csd`": lambda s, x, y: s.csd(x, y),
            "spectrogram`": lambda s, x, _: s.spectrogram(x),
            "stft`": lambda s, x, _: s.stft(x),
            "istft`": lambda s, x, _: s.istft(Z[: len(x)])[1],
            "ShortTimeFFT.stft`": lambda s, x, _: sliding[s].stft(x),
            "ShortTimeFFT.istft`": lambda s, x, _: sliding[s].istft(S[: len(x)]),
            "czt`": lambda s, x, _: s.czt(x),
            "zoom_fft`": lambda s, x, _: s.zoom_fft(x, [0.1, 0.2], 1000),
        }

    return _rows(calls, 1, 16)


def one_row() -> Iterator[Row]:
    """On a million samples, unless the row says otherwise."""

    def calls(dtype: np.dtype) -> dict[str, Call]:
        b, a = (c.astype(dtype) for c in scipy.signal.butter(4, 0.2))
        row, patch = noise(10**6).astype(dtype), noise(16, 16).astype(dtype)
        smooth = scipy.signal.sosfilt(_band(dtype), row)
        peaks, times = scipy.signal.find_peaks(smooth)[0], np.cumsum(abs(row[:2000]))
        return {
            "dlsim` of 20000 steps": lambda s, *_: s.dlsim((b, a, 1), row[:20000]),
            "medfilt` of 201, one row": lambda s, *_: s.medfilt(row, 201),
            "correlate`, one row": lambda s, *_: s.correlate(row, row),
            "fftconvolve` in 2-D": lambda s, *_: s.fftconvolve(row.reshape(1000, -1), patch),
            "lombscargle`, 2000 x 1000": lambda s, *_: s.lombscargle(
                times, row[:2000], times[::2] / 500
            ),
            "find_peaks`": lambda s, *_: s.find_peaks(smooth),
            "find_peaks` by distance": lambda s, *_: s.find_peaks(smooth, height=0, distance=50),
            "find_peaks` by width": lambda s, *_: s.find_peaks(row, prominence=1, width=1),
            "peak_prominences`": lambda s, *_: s.peak_prominences(smooth, peaks),
            "peak_widths`": lambda s, *_: s.peak_widths(smooth, peaks),
        }

    return _rows(calls, 1, 1)
