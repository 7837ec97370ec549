"""Times the CUDA kernels, or with no card the portable path, and writes each row as it comes."""

import argparse
import dataclasses
import functools
import importlib
import importlib.util
import os
import sys
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import jax
import numpy as np
import scipy.signal

import jaxdsp as dsp
from benchmarks import plain_jax, report
from benchmarks.harness import Peer, Row, compare, jitted, noise

_BIQUAD = np.asarray(dsp.design.lowpass(44100, 1000.0, 0.7).sos)
_BUTTERWORTH_8 = scipy.signal.butter(8, 1000, fs=16000, output="sos")
# The peers round coefficients to float32, and plain JAX multiplies at the device's lower precision.
_TOLERANCE = 5e-3


@dataclasses.dataclass
class _OnDevice:
    """Another library's finished result, which is copied to the host only to be checked."""

    fetch: Callable[[], np.ndarray]

    def __array__(self, *_: Any, **__: Any) -> np.ndarray:
        return self.fetch()


def _in_jax(name: str, fn: Callable[..., Any], x: np.ndarray) -> Peer:
    return Peer(name, jitted(fn, x), 3 if name == "plain JAX" else 0, _TOLERANCE)


def _in_torch(build: Callable[..., Any], x: np.ndarray, tolerance: float) -> Peer | None:
    """`build(torchaudio, place)` gives a function of a tensor; `place` makes one on the device."""
    if not importlib.util.find_spec("torchaudio"):
        return None
    torch, audio = map(importlib.import_module, ("torch", "torchaudio"))
    device = "cuda" if jax.default_backend() == "gpu" else "cpu"
    place = functools.partial(torch.tensor, dtype=torch.float32, device=device)
    fn, tensor = torch.inference_mode()(build(audio, place)), place(x)

    def run() -> _OnDevice:
        y = fn(tensor)
        getattr(torch, device).synchronize()
        return _OnDevice(lambda: y.cpu().numpy())

    return Peer("torchaudio", run, 0, tolerance)


def _in_cupy(sos: np.ndarray, x: np.ndarray) -> Peer | None:
    if jax.default_backend() != "gpu" or not importlib.util.find_spec("cupy"):
        return None
    cupy, signal = map(importlib.import_module, ("cupy", "cupyx.scipy.signal"))
    arrays = cupy.asarray(sos, np.float32), cupy.asarray(x)

    def run() -> _OnDevice:
        y = signal.sosfilt(*arrays)
        cupy.cuda.Device().synchronize()
        return _OnDevice(y.get)

    return Peer("CuPy", run, 0, _TOLERANCE)


def _with_backend(backend: str, fn: Callable[..., Any], x: np.ndarray) -> Callable[[], Any]:
    run = jitted(lambda x: fn(x), x)

    def call() -> Any:
        os.environ["JAXDSP_BACKEND"] = backend
        return run()

    return call


def _row(work: str, goal: float | None, x: np.ndarray, fn: Any, *peers: Peer | None) -> Row:
    ours = _with_backend("portable", fn, x)
    if jax.default_backend() == "gpu":
        peers, ours = (Peer("portable", ours, 1, _TOLERANCE), *peers), _with_backend("cuda", fn, x)
    row = compare(work, ours, *peers, Peer("a copy", jitted(lambda x: -x, x), 0, np.inf))
    if goal and row.warm:
        row.rivals.append((f"the goal on an H100, {report.duration(goal)}", goal / row.warm, 1))
    return row


def _filter(work: str, goal: float, sos: np.ndarray, *shape: int) -> Row:
    def in_torch(audio: Any, place: Any) -> Callable[..., Any]:
        def section(y: Any, row: Any) -> Any:
            return audio.functional.lfilter(y, row[3:], row[:3], clamp=False)

        return functools.partial(functools.reduce, section, place(sos))

    x = noise(*shape)
    scan = _in_jax("`lax.scan`", functools.partial(plain_jax.sosfilt, sos), x)
    peers = scan, _in_cupy(sos, x), _in_torch(in_torch, x, _TOLERANCE)
    return _row(work, goal, x, functools.partial(dsp.sosfilt, sos), *peers)


def _gradient() -> Row:
    def slope(fn: Callable[..., Any]) -> Callable[..., Any]:
        return jax.grad(lambda x: (fn(_BUTTERWORTH_8, x) ** 2).mean())

    x = noise(32, 160000)
    scan = _in_jax("`lax.scan`", slope(plain_jax.sosfilt), x)
    return _row("Butterworth 8 and its gradient, 32 x 160000", 2.5e-4, x, slope(dsp.sosfilt), scan)


def _whisper() -> Row:
    def build(audio: Any, place: Any) -> Callable[..., Any]:
        settings = {"hop_length": 160, "n_mels": 80, "norm": "slaney", "mel_scale": "slaney"}
        mel = audio.transforms.MelSpectrogram(16000, 400, **settings).to(place(0).device)

        def features(x: Any) -> Any:
            levels = mel(x)[..., :-1].clamp(min=1e-10).log10()
            return (levels.maximum(levels.amax((-2, -1), keepdim=True) - 8) + 4) / 4

        return features

    x = noise(32, 480000)
    in_torch = _in_torch(build, x, _TOLERANCE)
    plain = _in_jax("plain JAX", plain_jax.whisper, x)
    return _row("`presets.whisper`, 32 x 30 s", 2e-4, x, dsp.presets.whisper, plain, in_torch)


def _resample() -> Row:
    def in_torch(audio: Any, place: Any) -> Callable[..., Any]:
        return audio.transforms.Resample(48000, 16000).to(place(0).device)

    x = noise(32, 1440000)
    # torchaudio's default filter is far shorter, so its result is another one.
    ours, peer = (lambda x: dsp.resample(x, 48000, 16000)), _in_torch(in_torch, x, np.inf)
    return _row("`resample` 48 to 16 kHz, 32 x 30 s", 3e-4, x, ours, peer)


def _benchmarks() -> Iterator[Callable[[], Row]]:
    yield functools.partial(_filter, "biquad, 441000 samples", 5e-5, _BIQUAD, 1, 441000)
    yield _whisper
    yield _resample
    yield functools.partial(_filter, "Butterworth 8, 32 x 160000", 8e-5, _BUTTERWORTH_8, 32, 160000)
    yield _gradient
    rate = 22050
    others: dict[str, Callable[..., Any]] = {
        "linear_recurrence": lambda x: dsp.linear_recurrence(0.9 + 0.01 * x, x),
        "svf": lambda x: dsp.svf(x, rate, 1000 + 100 * x),
        "compressor": lambda x: dsp.compressor(x, rate),
        "loudness": lambda x: dsp.loudness(x[:, None], rate),
        "cqt": lambda x: dsp.cqt(x, rate),
        "hpss": dsp.hpss,
        "pitch_shift": lambda x: dsp.pitch_shift(x, rate, 2),
    }
    for name, fn in others.items():
        yield functools.partial(_row, f"`{name}`, 8 x 10 s", None, noise(8, 10 * rate), fn)


def main() -> None:
    """Runs every benchmark, and fails at the end if any did."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="the Markdown file to write")
    file, failed = parser.parse_args().results, False
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("w") as out:

        def write(text: str) -> None:
            for stream in (sys.stdout, out):
                print(text, file=stream, flush=True)

        write(f"JAX {jax.__version__} on {jax.devices()[0].device_kind}\n\n{report.HEADER}")
        for benchmark in _benchmarks():
            try:
                write(report.line(benchmark()))
            except Exception:
                failed = True
                write(traceback.format_exc())
    sys.exit(failed)


if __name__ == "__main__":
    main()
