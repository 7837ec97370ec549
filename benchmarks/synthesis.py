"""A harmonic synthesiser, against the lines of plain JAX that it replaces."""

from collections.abc import Callable, Iterator
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

import jaxdsp as dsp
from benchmarks.harness import Peer, Row, compare, jitted, noise
from benchmarks.ways import in_jax

RATE = 16000


def _plain(f0: jax.Array, amplitudes: jax.Array) -> jax.Array:
    """Its phase is summed in float32, and so drifts."""
    k, turns = jnp.arange(1, amplitudes.shape[-2] + 1)[:, None], (jnp.cumsum(f0, -1) - f0) / RATE
    waves = jnp.sin(2 * np.pi * k * (turns % 1)[:, None])
    return jnp.where(k * f0[:, None] < RATE / 2, amplitudes * waves, 0).sum(-2)


def _ours(f0: jax.Array, amplitudes: jax.Array) -> jax.Array:
    return dsp.synth.harmonic(f0, amplitudes, RATE)


def _gradient(fn: Callable[..., jax.Array]) -> Callable[..., Any]:
    return jax.grad(lambda *controls: (fn(*controls) ** 2).sum(), (0, 1))


def harmonic() -> Iterator[Row]:
    """The gradient is in both controls."""
    vibrato = 1 + 0.03 * np.sin(np.arange(4 * RATE) / 500)
    controls = (np.linspace(100, 400, 16)[:, None] * vibrato).astype("f4"), noise(16, 60, 4 * RATE)
    work = "`synth.harmonic`, 16 x 4 s, 60 partials"
    peer = Peer("plain JAX", in_jax(_plain, *controls), 3, 0.1)
    yield compare(work, jitted(_ours, *controls), peer)
    peer = Peer("plain JAX", in_jax(_gradient(_plain), *controls), 3, 0.2)
    yield compare(f"gradient of {work}", jitted(_gradient(_ours), *controls), peer)
