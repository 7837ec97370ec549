"""Gradients, inversion, Kaldi features and convolution."""

import functools
from collections.abc import Iterator
from typing import Any

import jax
import jax.numpy as jnp
import kaldi_native_fbank as knf
import librosa
import numpy as np
import scipy.signal

import jaxdsp as dsp
from benchmarks import plain_jax
from benchmarks.harness import Peer, Row, compare, noise, sized_row
from benchmarks.spectra import SPEECH, log_mel


def log_mel_gradient() -> Iterator[Row]:
    """The mean of squares, differentiated with respect to the audio."""
    x = jax.device_put(noise(16, 480000))
    ours, plain = (
        jax.jit(jax.value_and_grad(lambda x, f=f: jnp.mean(f(x, **SPEECH) ** 2))).lower(x).compile()
        for f in (log_mel, plain_jax.log_mel)
    )
    work = "value and gradient of log-mel 400/160/80, 16 x 30 s"
    yield from compare(work, lambda: ours(x), Peer("plain JAX", lambda: plain(x), 4))
    usage: list[Any] = [program.memory_analysis() for program in (ours, plain)]
    yield sized_row(
        f"{work}: temporaries",
        usage[0].temp_size_in_bytes,
        "plain JAX",
        usage[1].temp_size_in_bytes,
        4,
    )


def stft_loss() -> Iterator[Row]:
    """The default three resolutions."""
    x, y = jax.device_put([noise(16, 24000), noise(16, 24000, seed=1)])
    ours, plain = (
        jax.jit(jax.value_and_grad(lambda x, y, f=f: f(x, y).mean()))
        for f in (dsp.losses.multi_resolution_stft, plain_jax.multi_resolution_stft)
    )
    work = "value and gradient of the multi-resolution STFT loss, 16 x 1 s"
    yield from compare(work, lambda: ours(x, y), Peer("plain JAX", lambda: plain(x, y), 2, 1e-2))


def inverse() -> Iterator[Row]:
    """At 22050 Hz. `jax.scipy` scales its spectra by the window's sum, outside the timing."""
    X = dsp.stft(noise(8, 220416), 1024, 256)
    on_host, scaled = np.asfortranarray(X), X / 512
    theirs = jax.jit(lambda X: jax.scipy.signal.istft(X, nperseg=1024, noverlap=768)[1])
    yield from compare(
        "istft 1024/256, 8 x 10 s",
        lambda: dsp.istft(X, 1024, 256),
        Peer("jax.scipy", lambda: theirs(scaled), 3),
        Peer("librosa", lambda: librosa.istft(on_host, hop_length=256), 3),
    )


def kaldi() -> Iterator[Row]:
    """The peer is given lists, its fastest input, and runs on one thread, which is all it has."""
    x = 0.1 * noise(16, 480000)
    on_device, lists, options = jax.device_put(x), (32768 * x).tolist(), knf.FbankOptions()
    options.frame_opts.dither, options.mel_opts.num_bins = 0, 80

    def theirs(samples: list[float]) -> np.ndarray:
        online = knf.OnlineFbank(options)
        online.accept_waveform(16000, samples)
        return np.array([online.get_frame(i) for i in range(online.num_frames_ready)]).T

    yield from compare(
        "kaldi_fbank, 80 bins, 16 x 30 s",
        lambda: dsp.presets.kaldi_fbank(on_device, num_mel_bins=80),
        Peer("kaldi-native-fbank", lambda: np.stack([theirs(row) for row in lists]), 8),
    )


def convolution() -> Iterator[Row]:
    """Against both of scipy's FFT methods."""
    x, h = noise(441000), noise(44100, seed=1)
    on_device = jax.device_put((x, h))
    yield from compare(
        "convolve 441000 samples with 44100 taps",
        lambda: dsp.convolve(*on_device),
        Peer("scipy fftconvolve", lambda: scipy.signal.fftconvolve(x, h), 1.5),
        Peer("scipy oaconvolve", lambda: scipy.signal.oaconvolve(x, h), 1.5),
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
        run = functools.partial(dsp.convolve, x, h, "full")
        methods = ["fft", "overlap-add", "direct"][: 2 + (taps < 8000)]
        peers = (Peer(method, functools.partial(run, method), 0.8) for method in methods)
        yield min(
            compare(f"convolve {samples} x {taps}, auto", run, *peers), key=lambda row: row.ratio
        )


def unseen_conv1d() -> Iterator[Row]:
    """Each of our calls has a length that the function has not had before."""
    x, kernels = noise(10, 1, 12000), jax.device_put(noise(100, 1, 10))
    run, lengths = dsp.bucketed(dsp.conv1d), iter(range(10001, 11000))
    run(list(x[..., :10000]), kernels)
    with dsp.count_compilations() as compilations:
        seen = Peer("a seen length", lambda: len(run(list(x[..., :10000]), kernels)), 1 / 1.1)
        (row,) = compare("", lambda: len(run(list(x[..., : next(lengths)]), kernels)), seen)
    yield row._replace(
        work=f"bucketed conv1d, 10 clips, unseen length ({compilations.count} compilations)"
    )


BENCHMARKS = [
    log_mel_gradient,
    stft_loss,
    inverse,
    kaldi,
    convolution,
    convolution_methods,
    unseen_conv1d,
]
