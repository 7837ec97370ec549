"""Gradients, inversion and convolution."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

import jax
import jax.numpy as jnp
import korvax
import librosa
import numpy as np
import scipy.signal

import jaxdsp as dsp
from benchmarks import plain_jax
from benchmarks.harness import Peer, Row, compare, jitted, noise
from benchmarks.spectra import SPEECH, log_mel
from benchmarks.torch_peers import torch_peer
from benchmarks.ways import in_jax, on_batch, with_fft_threads


def _with_gradient(loss: Callable[..., jax.Array]) -> Callable[..., Any]:
    """Each example's loss, and its gradient with respect to the first argument."""

    def both(x: jax.Array, *others: jax.Array) -> Any:
        values, pull = jax.vjp(lambda x: loss(x, *others), x)
        return values, pull(jnp.ones_like(values))[0]

    return both


def log_mel_gradient() -> Iterator[Row]:
    """The mean of squares, differentiated with respect to the audio."""
    x = noise(16, 480000)
    ours, plain = (
        _with_gradient(lambda x, f=f: jnp.mean(f(x, **SPEECH) ** 2, (1, 2)))
        for f in (log_mel, plain_jax.log_mel)
    )
    work = "value and gradient of log-mel 400/160/80, 16 x 30 s"
    yield compare(work, jitted(ours, x), Peer("plain JAX", in_jax(plain, x), 4))


def stft_loss() -> Iterator[Row]:
    """The default three resolutions."""
    x, y = noise(16, 24000), noise(16, 24000, seed=1)
    ours = _with_gradient(dsp.losses.multi_resolution_stft)
    plain = _with_gradient(plain_jax.multi_resolution_stft)
    work = "value and gradient of the STFT loss, 16 x 1 s"
    yield compare(work, jitted(ours, x, y), Peer("plain JAX", in_jax(plain, x, y), 6, 1e-2))


def inverse() -> Iterator[Row]:
    """At 22050 Hz. `jax.scipy` scales its spectra by the window's sum, outside the timing."""
    X = np.asarray(dsp.stft(noise(8, 220416), 1024, 256))
    by_frame = np.ascontiguousarray(X.mT).mT  # As librosa and torch lay their own out.

    def by_jax(X: jax.Array) -> jax.Array:
        return jax.scipy.signal.istft(X, nperseg=1024, noverlap=768)[1]

    yield compare(
        "`istft` 1024/256, 8 x 10 s",
        jitted(lambda X: dsp.istft(X, 1024, 256), X),
        Peer("jax.scipy", in_jax(by_jax, X / 512), 3),
        Peer("librosa", on_batch(functools.partial(librosa.istft, hop_length=256), by_frame), 3),
        Peer("korvax", in_jax(lambda X: korvax.istft(X, n_fft=1024, hop_length=256), X)),
        torch_peer(
            "torchaudio", lambda _, a: a.transforms.InverseSpectrogram(1024, None, 256), by_frame
        ),
    )


def convolution() -> Iterator[Row]:
    """Against both of scipy's FFT methods."""
    x, h = noise(441000), noise(44100, seed=1)
    yield compare(
        "`convolve` 441000 samples with 44100 taps",
        jitted(dsp.convolve, x, h),
        Peer("scipy fftconvolve", with_fft_threads(lambda: scipy.signal.fftconvolve(x, h)), 1.5),
        Peer("scipy oaconvolve", with_fft_threads(lambda: scipy.signal.oaconvolve(x, h)), 1.5),
        torch_peer(
            "torchaudio", lambda t, a: lambda x: a.functional.fftconvolve(x, t.tensor(h)), x
        ),
    )
    short = h[:32]
    yield compare(
        "`convolve` 441000 samples with 32 taps",
        jitted(dsp.convolve, x, short),
        Peer("NumPy", lambda: np.convolve(x, short)),
        Peer("scipy oaconvolve", with_fft_threads(lambda: scipy.signal.oaconvolve(x, short))),
        Peer("plain JAX", jitted(jnp.convolve, x, short)),
    )


def convolution_methods() -> Iterator[Row]:
    """Whether "auto" picks well."""
    for samples, taps in (
        (441000, 32),
        (441000, 512),
        (441000, 8000),
        (441000, 44100),
        (8000, 2000),
    ):
        x, h = jax.device_put((noise(samples), noise(taps, seed=1)))
        methods: list[Any] = ["auto", "fft", "overlap-add", "direct"][: 3 + (taps < 8000)]
        run = {m: jitted(functools.partial(dsp.convolve, method=m), x, h) for m in methods}
        peers = (Peer(f"own {m}", run[m], 0.8) for m in methods[1:])
        yield compare(f"`convolve` {samples} x {taps}, auto", run["auto"], *peers)


def unseen_conv1d() -> Iterator[Row]:
    """Each of our calls has a length that the function has not had before."""
    x, kernels = noise(10, 1, 12000), jax.device_put(noise(100, 1, 10))
    run, lengths = dsp.bucketed(dsp.conv1d), iter(range(10001, 11000))
    seen = Peer("own, a seen length", lambda: len(run(list(x[..., :10000]), kernels)), 1 / 1.1)
    work = "bucketed `conv1d`, 10 clips, unseen length"
    yield compare(work, lambda: len(run(list(x[..., : next(lengths)]), kernels)), seen)
