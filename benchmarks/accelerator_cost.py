"""Prints the table of docs/accelerators.md, and fails if a plan is over its limit."""

import importlib.util
import math
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import scipy.signal

import jaxdsp as dsp
from benchmarks.compiler_plan import plan, prepare

_BUTTERWORTH = scipy.signal.butter(8, 0.1, output="sos")
_CLIP, _BATCH, _SPEECH = (441000,), (32, 160000), (32, 480000)


class Limits(NamedTuple):
    """The most that a plan may come to."""

    launches: float = math.inf
    traffic: float = math.inf
    temporaries: float = math.inf


class Work(NamedTuple):
    """A function of arrays with these shapes, and its limits without and with the CUDA kernels."""

    name: str
    fn: Callable[..., Any]
    shapes: list[tuple[int, ...]]
    portable: Limits = Limits()
    cuda: Limits | None = None


def _biquad(x: Any, cutoff: Any = 1000.0) -> Any:
    return dsp.lowpass_biquad(x, 44100, cutoff, 0.7)


def _butterworth(x: Any) -> Any:
    return dsp.sosfilt(_BUTTERWORTH, x)


def _svf(x: Any, cutoff: Any) -> Any:
    return dsp.svf(x, 44100, cutoff)


def _resample(x: Any) -> Any:
    return dsp.resample(x, 48000, 16000)


def _gradient_in_x(x: Any) -> Any:
    return jax.grad(lambda x: (_butterworth(x) ** 2).sum())(x)


def _gradient_in_cutoff(x: Any, cutoff: Any) -> Any:
    return jax.grad(lambda cutoff: (_biquad(x, cutoff) ** 2).sum())(cutoff)


def _compressor(x: Any) -> Any:
    return dsp.compressor(x, 44100)


def _mel(x: Any) -> Any:
    return dsp.melspectrogram(x, 16000, 400, 160, n_mels=80)


def _mel_gradient(x: Any) -> Any:
    return jax.grad(lambda x: (_mel(x) ** 2).sum())(x)


_SVF, _RESAMPLE = "`svf`, a cutoff for each sample", "`resample`, 48 to 16 kHz"
WORK = {
    "H100": [
        Work("`lowpass_biquad`", _biquad, [_CLIP], Limits(12), Limits(3, 1.6)),
        Work("with a traced cutoff", _biquad, [_CLIP, ()], Limits(30), Limits()),
        Work("its gradient in that", _gradient_in_cutoff, [_CLIP, ()], Limits(), Limits()),
        Work("`deemphasis`", dsp.deemphasis, [_CLIP], Limits(12), Limits(4)),
        Work("Butterworth 8", _butterworth, [_BATCH], Limits(12, 4), Limits(3, 1.6)),
        Work("its gradient in x", _gradient_in_x, [_BATCH], Limits(24), Limits(7)),
        Work("`loudness`", lambda x: dsp.loudness(x, 44100), [(2, *_CLIP)], Limits(30), Limits()),
        Work("`linear_recurrence`", dsp.linear_recurrence, [_CLIP] * 2, Limits(16), Limits(3)),
        Work(_SVF, _svf, [_CLIP, _CLIP], Limits(30), Limits(6)),
        Work("`compressor`", _compressor, [_CLIP], Limits(60), Limits(6)),
        Work(_RESAMPLE, _resample, [(32, 1440000)], Limits(math.inf, 5, 2), Limits(2, 1.2)),
        Work("`melspectrogram` 400/160/80", _mel, [_SPEECH], Limits(), Limits(2, 1.2)),
        Work("its gradient", _mel_gradient, [_SPEECH], Limits(), Limits()),
        Work("`presets.whisper`", dsp.presets.whisper, [_SPEECH], Limits(), Limits(4, 2.2)),
    ],
    "TPU v5e": [
        Work("`presets.whisper`", dsp.presets.whisper, [(8, 480000)], Limits(traffic=20)),
        Work(_RESAMPLE, _resample, [(32, 1440000)], Limits(traffic=10)),
        Work(_SVF, _svf, [_CLIP, _CLIP], Limits(traffic=60)),
    ],
}


def _report(device: str, work: Work) -> list[str]:
    """Prints a row, and returns what is over its limit."""
    cells, over = [device, work.name, " x ".join(map(str, work.shapes[0]))], []
    for backend, limits in (("portable", work.portable), ("cuda", work.cuda)):
        if limits is None:
            continue
        found = plan(device, work.fn, work.shapes, backend)
        cells += str(found.launches or ""), f"{found.traffic:.2f}", f"{found.temporaries:.1f}"
        over += [
            f"{device}, {work.name}, {backend}: {field} should be {limit} at most"
            for field, limit in limits._asdict().items()
            if (getattr(found, field) or 0) > limit
        ]
    print(f"| {' | '.join(cells)} |", flush=True)
    return over


def main() -> None:
    """Compiles the work whose name holds one of the arguments, or all of it."""
    prepare()
    print(f"JAX {jax.__version__}\n")
    figures = "launches | traffic | temporaries"
    print(f"| device | work | shape | portable: {figures} | CUDA: {figures} |")
    print("|---|---|---|" + "--:|" * 6)
    over = []
    for device, works in WORK.items():
        if device != "H100" and not importlib.util.find_spec("libtpu"):
            print(f"\n{device}: not measured, as libtpu is not installed.")
            continue
        for work in works:
            if any(word in work.name for word in sys.argv[1:] or [""]):
                over += _report(device, work)
    sys.exit("\n".join(over) or None)


if __name__ == "__main__":
    main()
