"""A live chain: resampling from 44.1 to 16 kHz, a high-pass, and 80 mel bands."""

import time
from collections.abc import Callable, Iterator
from typing import Any

import librosa
import numpy as np
import scipy.signal
import soxr

import jaxdsp as dsp
from benchmarks.harness import Peer, Row, compare, noise, seconds
from benchmarks.resampling import band_limited

_WORK = "resample, filter and mel"
_HIGH_PASS = dsp.design.highpass(16000, 60)
# Takes a chunk, and gives the frames that are ready.
Callback = Callable[[np.ndarray], np.ndarray]


def _chain(module: Any) -> dsp.stream.Stream:
    return module.chain(
        module.resample(44100, 16000),
        module.sosfilt(_HIGH_PASS),
        module.melspectrogram(16000, 400, 160, n_mels=80),
    )


def _ours(s: dsp.stream.Stream, state: Any) -> Callback:
    on_host = isinstance(s.flush(state).data, np.ndarray)

    def callback(chunk: np.ndarray) -> Any:
        nonlocal state
        state, output = s.step(state, chunk)
        return output.data if on_host else output.unpad()[0]

    return callback


def _glued(window: np.ndarray, filters: np.ndarray) -> Callback:
    """soxr answers only about every third chunk, and for the others this does no more."""
    resampler, sos = soxr.ResampleStream(44100, 16000, 1), _HIGH_PASS.sos.astype(np.float32)
    zi, held, nothing = (np.zeros(shape, np.float32) for shape in ((1, 2), 200, (80, 0)))

    def callback(chunk: np.ndarray) -> np.ndarray:
        nonlocal zi, held
        if not len(y := resampler.resample_chunk(chunk)):
            return nothing
        y, zi = scipy.signal.sosfilt(sos, y, zi=zi)
        held = np.concatenate([held, y])
        count = max((len(held) - 240) // 160, 0)
        frames = np.lib.stride_tricks.as_strided(held, (count, 400), (640, 4))
        spectra, held = np.fft.rfft(frames * window), held[160 * count :]
        return filters @ (spectra.real**2 + spectra.imag**2).T

    return callback


def _contenders(module: Any) -> list[Callable[[], Callback]]:
    """Each makes a callback that starts from rest."""
    s, window = _chain(module), scipy.signal.get_window("hann", 400).astype(np.float32)
    at_rest, filters = s.init(), librosa.filters.mel(sr=16000, n_fft=400, n_mels=80)
    return [lambda: _ours(s, at_rest), lambda: _glued(window, filters)]


def _live_row(name: str, module: Any, target: float) -> Row:
    x = band_limited(44100, 441000).reshape(-1, 441)
    ours, theirs = (
        lambda start=start: np.concatenate([*map(start(), x)], axis=-1)[:, :990]
        for start in _contenders(module)
    )
    peer = Peer("soxr, scipy and NumPy", theirs, target, 1e-3)
    return compare(f"{_WORK}, 10 s: a `{name}` step each 10 ms", ours, peer, compiled=False)


def live() -> Iterator[Row]:
    """As from a microphone: one call a chunk, NumPy in and out."""
    yield _live_row("host.stream", dsp.host.stream, 2)


def slowest_steps() -> Iterator[Row]:
    """Over 100 s, from a new stream's first step on. Each figure is the median of five runs."""
    x = noise(10000, 441)

    def times(start: Callable[[], Callback]) -> list[float]:
        callback, ends = start(), [time.perf_counter()]
        for chunk in x:
            callback(chunk)
            ends.append(time.perf_counter())
        return [np.diff(ends).mean(), np.percentile(np.diff(ends), 99), np.diff(ends).max()]

    runs = [[*map(times, _contenders(dsp.host.stream))] for _ in range(5)]
    for name, ours, theirs in zip(
        ("mean", "99th percentile", "worst"), *np.median(runs, axis=0), strict=True
    ):
        rivals = [("soxr, scipy and NumPy", theirs / ours, 0.0)]
        yield Row(f"{_WORK}: the {name} of 10000 `host.stream` steps", rivals, ours)


def compiled() -> Iterator[Row]:
    """The same chain in JAX: a call for each chunk, and several chunks to a call."""
    yield _live_row("stream", dsp.stream, 0)
    x, s = noise(441000), _chain(dsp.stream)
    first, *later = (seconds(lambda: dsp.stream.run(s, x, 441)) for _ in range(26))
    taken = float(np.median(later))
    yield Row(f"{_WORK}, 10 s: `stream.run`", [("real time", 10 / taken, 100)], taken, first)
