"""Signals and comparisons that tests share."""

import os
import subprocess
import sys

import jax
import numpy as np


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


def nan_padded(clips, size):
    """Stacks clips along a new first axis, with NaN after each."""
    data = np.full((len(clips), *clips[0].shape[:-1], size), np.nan, clips[0].dtype)
    for row, clip in zip(data, clips, strict=True):
        row[..., : clip.shape[-1]] = clip
    return data, np.array([clip.shape[-1] for clip in clips], np.int32)


def use_backend(name):
    # jaxdsp's own programs are kept apart by backend, but a test's `jax.jit(dsp.stft)` is not.
    if os.environ.get("JAXDSP_BACKEND") != name:
        os.environ["JAXDSP_BACKEND"] = name
        jax.clear_caches()


def run_python(code, *args, timeout=300, **env):
    """Runs a script in a fresh process, and returns what it printed."""
    command = [sys.executable, "-c", code, *map(str, args)]
    done = subprocess.run(
        command, env=os.environ | env, capture_output=True, text=True, timeout=timeout, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.strip()
