"""Signals and comparisons that tests share."""

import contextlib
import os
import subprocess
import sys

import chex
import jax
import numpy as np
import pytest

from jaxdsp._primitive import Kernel
from tools.stand_in import cuda_kernels

_CHOICE = Kernel.native_implementation
_present = contextlib.ExitStack()
_present.path = None


def noise(*shape, seed=0, dtype=np.float32):
    return np.random.default_rng(seed).standard_normal(shape).astype(dtype)


def tone(frequency, amplitude, n, rate=16000):
    return amplitude * np.sin(2 * np.pi * frequency / rate * np.arange(n))


def error_db(actual, expected):
    """The error's energy relative to the expected signal's."""
    assert np.shape(actual) == np.shape(expected)
    ratio = np.linalg.norm(np.asarray(actual) - expected) / np.linalg.norm(expected)
    return 20 * np.log10(max(ratio, 1e-30))


def assert_close(actual, expected, tolerance=1e-5):
    """Equal shapes, no NaN, and no error above `tolerance` times the largest expected value."""
    actual, expected = np.asarray(actual), np.asarray(expected)
    assert actual.shape == expected.shape
    scale = np.abs(expected[np.isfinite(expected)]).max(initial=0)
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance * scale, equal_nan=False)


def assert_trees_close(actual, expected, tolerance=1e-5):
    """`assert_close` for each leaf."""
    chex.assert_trees_all_equal_shapes(actual, expected)
    for ours, theirs in zip(jax.tree.leaves(actual), jax.tree.leaves(expected), strict=True):
        assert_close(ours, theirs, tolerance)


def nan_padded(clips, size):
    """Stacks clips along a new first axis, with NaN after each."""
    data = np.full((len(clips), *clips[0].shape[:-1], size), np.nan, clips[0].dtype)
    for row, clip in zip(data, clips, strict=True):
        row[..., : clip.shape[-1]] = clip
    return data, np.array([clip.shape[-1] for clip in clips], np.int32)


@contextlib.contextmanager
def on_path(path):
    """Lowers for "native", "portable" or "cuda". With no card, the last runs on the stand-in."""
    with pytest.MonkeyPatch.context() as patch, contextlib.ExitStack() as stack:
        # Without the CPU's kernels, a call on concrete arrays is compiled too, as on a card.
        patch.setenv("JAXDSP_BACKEND", "portable" if path == "cuda" else path)
        patch.setattr(Kernel, "native_implementation", _CHOICE)
        if path == "cuda":
            stack.enter_context(cuda_kernels())
        yield


def use_backend(path):
    """Stays on a path until it is called again."""
    # jaxdsp's own programs are kept apart by backend, but a test's `jax.jit(dsp.stft)` is not.
    if _present.path != path:
        _present.close()
        _present.enter_context(on_path(path))
        _present.path = path
        jax.clear_caches()


def run_python(code, *args, timeout=300, **env):
    """Runs a script in a fresh process, and returns what it printed."""
    command = [sys.executable, "-c", code, *map(str, args)]
    done = subprocess.run(
        command, env=os.environ | env, capture_output=True, text=True, timeout=timeout, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.strip()
