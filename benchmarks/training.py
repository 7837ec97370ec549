"""Gradients, inversion, Kaldi features and convolution."""

import functools
from collections.abc import Iterator
from typing import Any

import jax
import jax.numpy as jnp
import kaldi_native_fbank as knf
import korvax
import librosa
import numpy as np
import scipy.signal

import jaxdsp as dsp
from benchmarks import plain_jax
from benchmarks.harness import Peer, Row, compare, jitted, noise
from benchmarks.spectra import SPEECH, log_mel
from benchmarks.torch_peers import torch_peer


def log_mel_gradient() -> Iterator[Row]:
    """The mean of squares, differentiated with respect to the audio."""
    x = noise(16, 480000)
    ours, plain = (
        jax.value_and_grad(lambda x, f=f: jnp.mean(f(x, **SPEECH) ** 2))
        for f in (log_mel, plain_jax.log_mel)
    )
    work = "value and gradient of log-mel 400/160/80, 16 x 30 s"
    yield compare(work, x, jitted(ours, x), Peer("plain JAX", jitted(plain, x), 4))
    usage: list[Any] = [jax.jit(f).lower(x).compile().memory_analysis() for f in (ours, plain)]
    mine, theirs = (account.temp_size_in_bytes for account in usage)
    yield Row("the memory of its temporaries", [("plain JAX", theirs / mine, 4)], memory=mine)


def stft_loss() -> Iterator[Row]:
    """The default three resolutions."""
    x, y = jax.device_put([noise(16, 24000), noise(16, 24000, seed=1)])
    ours, plain = (
        jax.jit(jax.value_and_grad(lambda x, y, f=f: f(x, y).mean()))
        for f in (dsp.losses.multi_resolution_stft, plain_jax.multi_resolution_stft)
    )
    work = "value and gradient of the multi-resolution STFT loss, 16 x 1 s"
    yield compare(
        work, np.asarray(x), lambda: ours(x, y), Peer("plain JAX", lambda: plain(x, y), 2, 1e-2)
    )


def inverse() -> Iterator[Row]:
    """At 22050 Hz. `jax.scipy` scales its spectra by the window's sum, outside the timing."""
    X = dsp.stft(noise(8, 220416), 1024, 256)
    on_host, scaled = np.asfortranarray(X), X / 512
    theirs = jax.jit(lambda X: jax.scipy.signal.istft(X, nperseg=1024, noverlap=768)[1])
    yield compare(
        "`istft` 1024/256, 8 x 10 s",
        on_host,
        jitted(lambda X: dsp.istft(X, 1024, 256), X),
        Peer("jax.scipy", lambda: theirs(scaled), 3),
        Peer("librosa", lambda: librosa.istft(on_host, hop_length=256), 3),
        Peer("korvax", jitted(lambda X: korvax.istft(X, n_fft=1024, hop_length=256), X)),
        torch_peer(
            "torchaudio", lambda _, a: a.transforms.InverseSpectrogram(1024, None, 256), on_host
        ),
    )


def kaldi() -> Iterator[Row]:
    """The peer is given lists, its fastest input, and runs on one thread, which is all it has."""
    x = 0.1 * noise(16, 480000)
    lists, options = (32768 * x).tolist(), knf.FbankOptions()
    options.frame_opts.dither, options.mel_opts.num_bins = 0, 80

    def theirs(samples: list[float]) -> np.ndarray:
        online = knf.OnlineFbank(options)
        online.accept_waveform(16000, samples)
        return np.array([online.get_frame(i) for i in range(online.num_frames_ready)]).T

    def in_torch(torch: Any, audio: Any) -> Any:
        fbank = functools.partial(audio.compliance.kaldi.fbank, num_mel_bins=80)
        return lambda x: torch.stack([fbank(clip[None]).T for clip in x])

    yield compare(
        "`kaldi_fbank`, 80 bins, 16 x 30 s",
        x,
        jitted(lambda x: dsp.presets.kaldi_fbank(x, num_mel_bins=80), x),
        Peer("kaldi-native-fbank", lambda: np.stack([theirs(row) for row in lists]), 8),
        torch_peer("torchaudio", in_torch, 32768 * x),
    )


def convolution() -> Iterator[Row]:
    """Against both of scipy's FFT methods."""
    x, h = noise(441000), noise(44100, seed=1)
    yield compare(
        "`convolve` 441000 samples with 44100 taps",
        x,
        jitted(dsp.convolve, x, h),
        Peer("scipy fftconvolve", lambda: scipy.signal.fftconvolve(x, h), 1.5),
        Peer("scipy oaconvolve", lambda: scipy.signal.oaconvolve(x, h), 1.5),
        torch_peer(
            "torchaudio", lambda t, a: lambda x: a.functional.fftconvolve(x, t.tensor(h)), x
        ),
    )
    short = h[:32]
    yield compare(
        "`convolve` 441000 samples with 32 taps",
        x,
        jitted(dsp.convolve, x, short),
        Peer("NumPy", lambda: np.convolve(x, short)),
        Peer("scipy oaconvolve", lambda: scipy.signal.oaconvolve(x, short)),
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
        yield compare(f"`convolve` {samples} x {taps}, auto", np.asarray(x), run["auto"], *peers)


def unseen_conv1d() -> Iterator[Row]:
    """Each of our calls has a length that the function has not had before."""
    x, kernels = noise(10, 1, 12000), jax.device_put(noise(100, 1, 10))
    run, lengths = dsp.bucketed(dsp.conv1d), iter(range(10001, 11000))
    seen = Peer("own, a seen length", lambda: len(run(list(x[..., :10000]), kernels)), 1 / 1.1)
    work = "bucketed `conv1d`, 10 clips, unseen length"
    yield compare(work, x, lambda: len(run(list(x[..., : next(lengths)]), kernels)), seen)


BENCHMARKS = [
    log_mel_gradient,
    stft_loss,
    inverse,
    kaldi,
    convolution,
    convolution_methods,
    unseen_conv1d,
]
