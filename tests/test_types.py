"""What a user's type checker makes of the public functions."""

import ast
import inspect
import subprocess
import sys
import typing

import pytest

from tools import host_stub, public

# A wrong call carries the error that it must get: the checker reports a comment that has none.
PROGRAM = """
from typing import assert_type

import jax
import jax.numpy as jnp
import numpy as np
from matplotlib.axes import Axes

import jaxdsp as dsp
from jaxdsp import Padded

x, on_device, key = np.zeros(1000, np.float32), jnp.zeros(1000), jax.random.key(0)
padded, sos = dsp.pad_to_bucket([x]), dsp.design.butter(4, 0.2)

assert_type(dsp.stft(x), jax.Array)
assert_type(dsp.stft(on_device), jax.Array)
assert_type(dsp.stft([1.0, 2.0]), jax.Array)
assert_type(dsp.stft([[1, 2], [3, 4]]), jax.Array)
assert_type(dsp.stft(range(9)), jax.Array)
assert_type(dsp.stft(padded), Padded)
assert_type(dsp.power_to_db(dsp.melspectrogram(padded, 16000)), Padded)
assert_type(dsp.presets.whisper(dsp.augment.gain(key, x)), jax.Array)
assert_type(dsp.convolve(x, padded), Padded)
assert_type(dsp.sosfilt(sos, padded), Padded)
assert_type(dsp.sosfilt(sos, x, zi=x), tuple[jax.Array, jax.Array])
assert_type(dsp.hpss(padded), tuple[Padded, Padded])
assert_type(dsp.speed(x, 1.1), jax.Array)
assert_type(dsp.speed(x, on_device, bounds=(1, 2)), Padded)
assert_type(dsp.trim(x), Padded)
assert_type(dsp.mfcc(S=padded), Padded)
assert_type(dsp.mfcc(S=x), jax.Array)
assert_type(dsp.beat_track(x, 16000), tuple[jax.Array, Padded])
assert_type(dsp.hz_to_midi(dsp.pyin(padded, 16000, fmin=50, fmax=500)[0]), Padded)
assert_type(dsp.loudness(padded, 16000), jax.Array)
assert_type(dsp.plot.waveform(padded, 16000), Axes)
assert_type(dsp.stream.stft().step(None, x)[1], Padded)

assert_type(dsp.signal.hilbert(x), jax.Array | np.ndarray)
assert_type(dsp.signal.hilbert(padded), Padded)

assert_type(dsp.host.signal.welch(x)[1], np.ndarray)
assert_type(dsp.host.whisper(x), np.ndarray)
assert_type(dsp.host.whisper(padded, threads=2), Padded)
assert_type(dsp.host.kaldi_fbank(on_device, dither=1.0, key=0), np.ndarray)
assert_type(dsp.host.sosfilt(sos, x, zi=x), tuple[np.ndarray, np.ndarray])

dsp.stft("clip.wav")  # type: ignore[arg-type]
dsp.stft(x, pad_mode="reflected")  # type: ignore[arg-type]
dsp.mfcc(x, 16000, n_mel=40)  # type: ignore[call-arg]
dsp.design.butter(4, 0.2, "lowpas")  # type: ignore[arg-type]
dsp.host.resample(x, 2, 3, quality="best")  # type: ignore[arg-type]
dsp.stft(padded).shape  # type: ignore[attr-defined]
"""


@pytest.mark.slow
@pytest.mark.each_jax
def test_a_strict_checker_outside_the_package(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)
    command = [sys.executable, "-m", "mypy", "--strict", "program.py"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr


FUNCTIONS = {n: f for n, f in public.members() if inspect.isfunction(f) and "host." not in n}
# These take any of scipy's windows, any text, or what the sound file's format allows.
OPEN_ENDED = {"window", "smoothing_window", "colorbar", "subtype"}


def has_literal(annotation):
    nested = map(has_literal, typing.get_args(annotation))
    return typing.get_origin(annotation) is typing.Literal or any(nested)


def test_string_options_are_literals():
    loose = [
        f"{name}({p.name})"
        for name, fn in FUNCTIONS.items()
        for p in inspect.signature(fn).parameters.values()
        if isinstance(p.default, str) and p.name not in OPEN_ENDED and not has_literal(p.annotation)
    ]
    assert not loose


def test_no_result_is_any():
    untyped = [
        name
        for name, fn in FUNCTIONS.items()
        for variant in typing.get_overloads(fn) or [fn]
        if inspect.signature(variant).return_annotation is typing.Any
    ]
    # matplotlib's type is imported for the checker alone.
    assert all(name.startswith("plot.") for name in untyped)


@pytest.mark.parametrize("stub", host_stub.STUBS, ids=lambda stub: stub.name)
def test_the_stubs_of_host_are_current(stub):
    def functions(source):
        return [ast.dump(n) for n in ast.parse(source).body if isinstance(n, ast.FunctionDef)]

    wanted = host_stub.render(host_stub.STUBS[stub])
    assert functions(stub.read_text()) == functions(wanted), "run `make stubs`"
