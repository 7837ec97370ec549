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
_CLIP, _BATCH = (441000,), (32, 160000)


class Work(NamedTuple):
    """A function of arrays with these shapes, and the most that its plan may come to."""

    name: str
    fn: Callable[..., Any]
    shapes: list[tuple[int, ...]]
    launches: float = math.inf
    traffic: float = math.inf
    temporaries: float = math.inf


def _biquad(x: Any, cutoff: Any = 1000.0) -> Any:
    return dsp.lowpass_biquad(x, 44100, cutoff, 0.7)


def _butterworth(x: Any) -> Any:
    return dsp.sosfilt(_BUTTERWORTH, x)


def _svf(x: Any, cutoff: Any) -> Any:
    return dsp.svf(x, 44100, cutoff)


def _resample(x: Any) -> Any:
    return dsp.resample(x, 48000, 16000)


WORK = {
    "H100": [
        Work("`lowpass_biquad`", _biquad, [_CLIP], 12),
        Work("`lowpass_biquad`, traced cutoff", _biquad, [_CLIP, ()], 30),
        Work("`deemphasis`", dsp.deemphasis, [_CLIP], 12),
        Work("Butterworth 8", _butterworth, [_BATCH], 12, 4),
        Work("its gradient in x", jax.grad(lambda x: (_butterworth(x) ** 2).sum()), [_BATCH], 24),
        Work("`loudness`", lambda x: dsp.loudness(x, 44100), [(2, *_CLIP)], 30),
        Work("`linear_recurrence`", dsp.linear_recurrence, [_CLIP, _CLIP], 16),
        Work("`svf`, a cutoff for each sample", _svf, [_CLIP, _CLIP], 30),
        Work("`compressor`, one round", lambda x: dsp.compressor(x, 44100), [_CLIP], 60),
        Work("`resample`, 48 to 16 kHz", _resample, [(32, 1440000)], traffic=5, temporaries=2),
        Work("`presets.whisper`", dsp.presets.whisper, [(32, 480000)]),
    ],
    "TPU v5e": [
        Work("`presets.whisper`", dsp.presets.whisper, [(8, 480000)], traffic=20),
        Work("`resample`, 48 to 16 kHz", _resample, [(32, 1440000)], traffic=10),
        Work("`svf`, a cutoff for each sample", _svf, [_CLIP, _CLIP], traffic=60),
    ],
}


def main() -> None:
    """Compiles the work whose name holds one of the arguments, or all of it."""
    prepare()
    print(f"JAX {jax.__version__}\n")
    print("| device | work | shape | launches | traffic | temporaries | compile, s |")
    print("|---|---|---|--:|--:|--:|--:|")
    over = []
    for device, works in WORK.items():
        if device != "H100" and not importlib.util.find_spec("libtpu"):
            print(f"\n{device}: not measured, as libtpu is not installed.")
            continue
        for work in works:
            if not any(word in work.name for word in sys.argv[1:] or [""]):
                continue
            found, shape = plan(device, work.fn, work.shapes), " x ".join(map(str, work.shapes[0]))
            figures = (f"{v:.1f}" for v in (found.traffic, found.temporaries, found.seconds))
            cells = device, work.name, shape, str(found.launches or ""), *figures
            print(f"| {' | '.join(cells)} |", flush=True)
            over += [
                f"{device}, {work.name}: {field} should be {getattr(work, field)} at most"
                for field in ("launches", "traffic", "temporaries")
                if (getattr(found, field) or 0) > getattr(work, field)
            ]
    sys.exit("\n".join(over) or None)


if __name__ == "__main__":
    main()
