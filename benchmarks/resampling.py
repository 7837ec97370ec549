"""Resampling."""

import functools
from collections.abc import Iterator
from typing import Any

import korvax
import numpy as np
import scipy.signal
import soxr

import jaxdsp as dsp
from benchmarks.harness import Peer, Row, compare, jitted, noise, threads
from benchmarks.torch_peers import torch_peer

# The filter of our "high" quality, for the peers that let one choose.
_KAISER: dict[str, Any] = {
    "lowpass_filter_width": 72,
    "rolloff": 0.9435,
    "resampling_method": "sinc_interp_kaiser",
    "beta": 12.8,
}


def band_limited(rate: int, *shape: int) -> np.ndarray:
    """Noise below 5 kHz that fades in and out, on which different good resamplers agree."""
    x = scipy.signal.sosfilt(scipy.signal.butter(20, 5000, fs=rate, output="sos"), noise(*shape))
    return (x * scipy.signal.windows.tukey(shape[-1], 0.01)).astype(np.float32)


def _row(rate: int, common: bool) -> Row:
    x = band_limited(rate, 10 * rate)
    peers: list[Peer | None] = [
        Peer("soxr HQ", lambda: soxr.resample(x, rate, 16000), 2 if common else 1)
    ]
    if common:
        rates: dict[str, Any] = {"orig_sr": rate, "target_sr": 16000}
        peers += [
            Peer("korvax", jitted(functools.partial(korvax.resample, **rates, **_KAISER), x)),
            torch_peer("torchaudio", lambda _, a: a.transforms.Resample(rate, 16000, **_KAISER), x),
        ]
    ours = jitted(lambda x: dsp.resample(x, rate, 16000), x)
    return compare(f"resample 10 s, {rate} to 16000 Hz", ours, *peers)


def resampling() -> Iterator[Row]:
    """A common ratio, and a nearly coprime one, whose table the other peers cannot hold."""
    yield from (_row(44100, True), _row(44101, False))


def nearly_coprime() -> Iterator[Row]:
    """The other qualities, and float64, in which soxr still computes with single precision."""
    for quality, name, dtype in (
        ("high", "HQ", "float64"),
        ("medium", "MQ", "float32"),
        ("low", "LQ", "float32"),
        ("medium", "MQ", "float64"),
    ):
        x = band_limited(44101, 441010).astype(dtype)
        options: dict[str, Any] = {"quality": quality, "threads": threads()}
        yield compare(
            f'`host.resample` 10 s, 44101 to 16000 Hz, "{quality}", {dtype}',
            functools.partial(dsp.host.resample, x, 44101, 16000, **options),
            Peer(f"soxr {name}", functools.partial(soxr.resample, x, 44101, 16000, name), 1, 3e-2),
        )
