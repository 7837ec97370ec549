"""Spectrograms: speed, memory and unseen lengths."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

import jax
import korvax
import librosa
import numpy as np
import scipy.signal

import jaxdsp as dsp
from benchmarks import plain_jax
from benchmarks.harness import Peer, Row, check_agreement, compare, jitted, noise, seconds
from benchmarks.torch_peers import torch_peer
from benchmarks.transforms import planned_rfft

SPEECH: dict[str, Any] = {"rate": 16000, "n_fft": 400, "hop": 160, "n_mels": 80}
MUSIC = {"rate": 44100, "n_fft": 2048, "hop": 512, "n_mels": 128}


def log_mel(x: Any, rate: int, n_fft: int, hop: int, n_mels: int) -> Any:
    """Mel power in dB."""
    return dsp.power_to_db(dsp.melspectrogram(x, rate, n_fft, hop, n_mels=n_mels), top_db=None)


def librosa_log_mel(x: np.ndarray, rate: int, n_fft: int, hop: int, n_mels: int) -> np.ndarray:
    """The same by librosa."""
    mel = librosa.feature.melspectrogram(y=x, sr=rate, n_fft=n_fft, hop_length=hop, n_mels=n_mels)
    return librosa.power_to_db(mel, top_db=None)


def _korvax(x: jax.Array, rate: int, n_fft: int, hop: int, n_mels: int) -> jax.Array:
    mel = korvax.mel_spectrogram(x, sr=rate, n_fft=n_fft, hop_length=hop, n_mels=n_mels)
    return korvax.power_to_db(mel, top_db=None)


def _torchaudio(torch: Any, audio: Any, rate: int, n_fft: int, hop: int, n_mels: int) -> Any:
    options = {"pad_mode": "constant", "norm": "slaney", "mel_scale": "slaney"}
    mel = audio.transforms.MelSpectrogram(rate, n_fft, hop_length=hop, n_mels=n_mels, **options)
    return torch.nn.Sequential(mel, audio.transforms.AmplitudeToDB())


def _fftw(x: np.ndarray, rate: int, n_fft: int, hop: int, n_mels: int) -> Callable[[], Any]:
    window = scipy.signal.get_window("hann", n_fft).astype(np.float32)
    filters = librosa.filters.mel(sr=rate, n_fft=n_fft, n_mels=n_mels).T
    plan = planned_rfft((len(x), 1 + x.shape[-1] // hop, n_fft))

    def run() -> np.ndarray:
        padded = np.pad(x, [(0, 0), (n_fft // 2, n_fft // 2)])
        frames = np.lib.stride_tricks.sliding_window_view(padded, n_fft, -1)[:, ::hop]
        np.multiply(frames, window, out=plan.input_array)
        spectra = plan()
        return 10 * np.log10(np.maximum((spectra.real**2 + spectra.imag**2) @ filters, 1e-10)).mT

    return run


def warm_log_mel() -> Iterator[Row]:
    """Jitted, on arrays that are already on the device."""
    for clips, length, options, target in (
        (16, 30, SPEECH, 8),
        (1, 30, SPEECH, 4),
        (8, 10, MUSIC, 5),
    ):
        x = noise(clips, length * options["rate"])
        yield compare(
            "log-mel {n_fft}/{hop}/{n_mels}, ".format(**options) + f"{clips} x {length} s",
            x,
            jitted(functools.partial(log_mel, **options), x),
            Peer("plain JAX", jitted(functools.partial(plain_jax.log_mel, **options), x), target),
            Peer("korvax", jitted(functools.partial(_korvax, **options), x), target),
            Peer("librosa", functools.partial(librosa_log_mel, x, **options), target),
            Peer("pyFFTW", _fftw(x, **options), target),
            torch_peer("torchaudio", functools.partial(_torchaudio, **options), x, target),
        )


def awkward_stft() -> Iterator[Row]:
    """A window of 400 and reflection, against our own times without them. All make 3000 frames."""

    def stft(n_fft: int, samples: int, **options: Any) -> Callable[[], Any]:
        return jitted(lambda x: dsp.stft(x, n_fft, 160, **options), noise(samples))

    x, window = noise(2999 * 160), scipy.signal.get_window("hann", 400).astype(np.float32)
    reflect: dict[str, Any] = {"n_fft": 400, "hop_length": 160, "pad_mode": "reflect"}
    ours = stft(400, len(x), pad_mode="reflect")
    yield compare(
        "STFT 400/160 with reflection, 3000 frames",
        x,
        ours,
        Peer("plain JAX", jitted(lambda x: plain_jax.stft(x, 400, 160, window, "reflect").T, x)),
        Peer("librosa", lambda: librosa.stft(x, **reflect)),
        torch_peer(
            "torch",
            lambda torch, _: functools.partial(
                torch.stft, window=torch.tensor(window), return_complex=True, **reflect
            ),
            x,
        ),
    )
    yield compare(
        "the same",
        x,
        ours,
        Peer("own, window 512", stft(512, len(x), pad_mode="reflect"), 1, np.inf),
        Peer("own, no padding", stft(400, len(x) + 400, center=False), 1 / 1.05, np.inf),
    )


def long_frames() -> Iterator[Row]:
    """Frames of a second, a quarter of a second apart."""
    for n in (16000, 44100):
        x, window = noise(30 * n), scipy.signal.get_window("hann", n).astype(np.float32)

        def plain(x: jax.Array, window: np.ndarray = window) -> jax.Array:
            spectra = plain_jax.stft(x, len(window), len(window) // 4, window)
            return (spectra.real**2 + spectra.imag**2).T

        yield compare(
            f"power spectrogram, `n_fft` {n}, 30 s",
            x,
            jitted(functools.partial(dsp.spectrogram, n_fft=n), x),
            Peer("plain JAX", jitted(plain, x), 1.5),
            torch_peer(
                "torchaudio",
                lambda _, a, n=n: a.transforms.Spectrogram(n, None, n // 4, pad_mode="constant"),  # type: ignore[misc]
                x,
            ),
        )


def unseen_lengths() -> Iterator[Row]:
    """One clip a call, NumPy in and out, compiling included."""
    ours = dsp.bucketed(functools.partial(log_mel, **SPEECH))
    plain = jax.jit(functools.partial(plain_jax.log_mel, **SPEECH))
    x, totals = noise(640000), np.zeros(2)
    with dsp.count_compilations() as compilations:
        for n in np.random.default_rng(0).choice(range(16000, 640001), 200, replace=False):
            mine, theirs = functools.partial(ours, x[:n]), functools.partial(plain, x[:n])
            totals += seconds(mine), seconds(theirs)
            check_agreement("unseen lengths", mine(), Peer("plain JAX", theirs))
    work = f"log-mel of 200 unseen lengths ({compilations.count - 200} compilations)"
    yield Row(work, [("plain JAX", totals[1] / totals[0], 10)], first=totals[0])


BENCHMARKS = [warm_log_mel, awkward_stft, long_frames, unseen_lengths]
