"""The work on which `jaxdsp check` tries the kernels."""

import functools
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from jaxdsp import presets
from jaxdsp._cli import plain_jax
from jaxdsp._core.lazy import scipy
from jaxdsp._effects.dynamics import envelope
from jaxdsp._filters.sosfilt import sosfilt
from jaxdsp._filters.time_varying import linear_recurrence, svf
from jaxdsp._ops.resample.kaiser import QUALITIES, KaiserSinc
from jaxdsp._resampling.resample import resample
from jaxdsp._spectral.stft import stft


class Work(NamedTuple):
    """One computation, written with jaxdsp and without.

    Attributes:
        arrays: Its float32 arguments. These and the result have a first axis of independent rows.
        limit: The most error that is right, in dB of the result's energy.
    """

    name: str
    ours: Callable[..., Any]
    plain: Callable[..., Any]
    arrays: tuple[np.ndarray, ...]
    limit: float = -120


def all_work(rows: int, rate: int = 16000) -> Iterator[Work]:
    """Batches of `rows` clips of noise, each of 10 seconds or more at `rate`."""
    rng = np.random.default_rng(0)

    def noise(seconds: int, rows: int = rows) -> np.ndarray:
        return rng.standard_normal((rows, seconds * rate), np.float32)

    x, speech = noise(10), noise(30)
    biquad, steep = (scipy.signal.butter(order, 0.1, output="sos") for order in (2, 8))
    yield Work("biquad", *_with(biquad), (noise(30, rows=1),))
    yield Work("Butterworth 8", *_with(steep), (x,))
    yield Work("its gradient in x", *_gradients(*_with(steep)), (x,))
    learned = np.tile(np.float32(steep), (rows, 1, 1))
    by_row = _gradients(sosfilt, lambda sos, x: plain_jax.sosfilt(jnp.moveaxis(sos, 0, -1), x))
    yield Work("its gradient in sos", *by_row, (learned, x))

    hann = scipy.signal.get_window("hann", 1024)
    transforms = (
        lambda x: stft(x, 1024, 256),
        lambda x: plain_jax.stft(x, 1024, 256, hann.astype(x.dtype)).swapaxes(-1, -2),
    )
    yield Work("stft 1024/256", *transforms, (x,))
    yield Work("its gradient", *_gradients(*transforms), (x,))
    front_ends = presets.whisper, plain_jax.whisper
    yield Work("presets.whisper", *front_ends, (speech,))
    yield Work("its gradient", *_gradients(*front_ends), (speech,), -100)

    poles, cutoffs = 0.99 + np.tanh(noise(10)) / 100, 0.1 + np.tanh(noise(10)) / 20
    yield Work("linear_recurrence", linear_recurrence, plain_jax.linear_recurrence, (poles, x))
    filters = (lambda x, f: svf(x, 1, f, 2.0)), functools.partial(plain_jax.svf, Q=2.0)
    yield Work("svf", *filters, (x, cutoffs))
    times: dict[str, Any] = {"attack": 80, "release": 800}
    followers = (lambda x: envelope(x, 1, **times)), functools.partial(plain_jax.envelope, **times)
    # Its poles are rounded to float32, which changes the time constants a little.
    yield Work("envelope", *followers, (x,), -90)

    response = KaiserSinc(1, 3, QUALITIES["high"])
    taps = response(np.arange(-response.reach, response.reach + 1))
    resamplers = (lambda x: resample(x, 48000, 16000)), lambda x: plain_jax.decimate(x, taps, 3)
    yield Work("resample 48 to 16 kHz", *resamplers, (noise(90),))


def _with(sos: np.ndarray) -> tuple[Callable[..., Any], Callable[..., Any]]:
    return functools.partial(sosfilt, sos), functools.partial(plain_jax.sosfilt, sos)


def _gradients(
    ours: Callable[..., Any], plain: Callable[..., Any]
) -> tuple[Callable[..., Any], Callable[..., Any]]:
    """The gradient of the result's energy, with respect to the first argument."""

    def gradient(fn: Callable[..., Any]) -> Callable[..., Any]:
        return jax.grad(lambda *arrays: (jnp.abs(fn(*arrays)) ** 2).sum())

    return gradient(ours), gradient(plain)
