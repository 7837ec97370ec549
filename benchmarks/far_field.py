"""Rooms, microphone arrays and scores, at 16 kHz."""

import functools
from collections.abc import Iterator
from typing import Any

import fast_bss_eval
import numpy as np
import pyroomacoustics
import pystoi
import scipy.signal
import threadpoolctl
from nara_wpe import wpe

import jaxdsp as dsp
from benchmarks.harness import Peer, Row, Way, compare, jitted, noise, threads
from benchmarks.ways import clip_by_clip, with_fft_threads

RATE = 16000
_POOLS = threadpoolctl.ThreadpoolController()
_SIZE, _SOURCE = np.array([[6, 5, 3], [1.3, 2.1, 1.6]], np.float32)
_MICS = np.array([[4 + 0.05 * i, 3.2, 1.2] for i in range(4)], np.float32)


def _syllables() -> np.ndarray:
    """Ten seconds of coloured noise that swells four times a second."""
    swell = np.sin(4 * np.pi * np.arange(10 * RATE) / RATE) ** 2
    return (0.03 * swell * scipy.signal.lfilter([1], [1, -0.9], noise(10 * RATE))).astype("f4")


def _responses(source: Any, length: int = 11000) -> Any:
    return dsp.room.impulse_response(
        _SIZE, source, _MICS, RATE, length=length, absorption=0.2, max_order=40
    )


def rooms() -> Iterator[Row]:
    """pyroomacoustics runs without its high-pass, and its delay of 40 samples is cut off."""
    pyroomacoustics.constants.set("rir_hpf_enable", False)
    pyroomacoustics.constants.set("num_threads", threads())

    def simulate() -> np.ndarray:
        walls = pyroomacoustics.Material(0.2)
        room = pyroomacoustics.ShoeBox(_SIZE, fs=RATE, materials=walls, max_order=40)
        room.add_source(_SOURCE).add_microphone_array(_MICS.T).compute_rir()
        return np.stack([h[40 : 40 + length] for (h,) in room.rir])

    # The last image is 40 lengths of the room away.
    length = int(40 * 6 / 343 * RATE) + 100
    peer = Peer("pyroomacoustics", simulate, 5, 1e-2)
    work = "`room.impulse_response`, order 40, 4 microphones"
    yield compare(work, jitted(lambda v: _responses(v, length), _SOURCE), peer)
    yield compare(f"plain {work}", lambda: _responses(_SOURCE, length), peer, compiled=False)


def _without_blas_threads(way: Way) -> Any:
    with _POOLS.limit(limits=1):
        return way()


def dereverberation() -> Iterator[Row]:
    """nara_wpe is tried whole and by bins. In complex64 its result is too far off to check."""
    heard = dsp.host.fftconvolve(_syllables(), _responses(_SOURCE))[:, : 10 * RATE]
    X = dsp.host.stft(heard + 1e-3 * noise(*heard.shape, seed=1), 512, 128)

    def nara(dtype: type, target: float, tolerance: float) -> Peer:
        Y: np.ndarray = np.ascontiguousarray(X.swapaxes(0, 1), dtype)
        ways = [lambda: wpe.wpe(Y), lambda: wpe.wpe_v8(Y), *clip_by_clip(wpe.wpe_v6, Y)[1:]]
        ways += [functools.partial(_without_blas_threads, way) for way in ways[1:]]
        return Peer(f"nara_wpe in {np.dtype(dtype)}", ways, target, tolerance, same=bins_first)

    def bins_first(spectra: np.ndarray) -> np.ndarray:
        return spectra.swapaxes(0, 1) if len(spectra) == len(X) else spectra

    peers = nara(np.complex128, 4, 3e-3), nara(np.complex64, 0, np.inf)
    yield compare("`spatial.wpe`, 4 x 10 s", jitted(dsp.spatial.wpe, X), *peers)


def scores() -> Iterator[Row]:
    """One clip of 10 s."""
    y = _syllables()
    x = y + 0.02 * noise(len(y), seed=1)
    for extended in (False, True):
        peer = Peer("pystoi", lambda e=extended: pystoi.stoi(y, x, RATE, e), 10)  # type: ignore[misc]
        ours = jitted(lambda x, y, e=extended: dsp.metrics.stoi(x, y, RATE, extended=e), x, y)
        yield compare(f"`metrics.stoi`{', extended' * extended}, 10 s", ours, peer)

    def bss_eval(dtype: type) -> Peer:
        pair: list[np.ndarray] = [v[None].astype(dtype) for v in (y, x)]
        way = with_fft_threads(lambda: fast_bss_eval.sdr(*pair)[0])
        return Peer(f"fast_bss_eval in {np.dtype(dtype)}", way, 3, 1e-3)

    peers = bss_eval(np.float32), bss_eval(np.float64)
    yield compare("`metrics.sdr`, 10 s", jitted(dsp.metrics.sdr, x, y), *peers)
