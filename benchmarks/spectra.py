"""Spectrograms: speed, memory and unseen lengths."""

import functools
import math
from collections.abc import Callable, Iterator
from typing import Any

import jax
import korvax
import librosa
import numpy as np
import scipy.signal

import jaxdsp as dsp
from benchmarks import plain_jax
from benchmarks.harness import (
    Peer,
    Row,
    Way,
    check_agreement,
    compare,
    jitted,
    noise,
    seconds,
    threads,
    wait_for_quiet,
)
from benchmarks.torch_peers import torch_peer
from benchmarks.transforms import planned_rfft
from benchmarks.ways import clip_by_clip, in_jax, on_batch, with_fft_threads

SPEECH: dict[str, Any] = {"rate": 16000, "n_fft": 400, "hop": 160, "n_mels": 80}
MUSIC = {"rate": 44100, "n_fft": 2048, "hop": 512, "n_mels": 128}
_LONGEST = 640000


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


def _fftw(x: np.ndarray, rate: int, n_fft: int, hop: int, n_mels: int) -> list[Way]:
    """Each clip has a plan of its own, with all the threads or with one."""
    window = scipy.signal.get_window("hann", n_fft).astype(np.float32)
    filters = librosa.filters.mel(sr=rate, n_fft=n_fft, n_mels=n_mels).T

    def run(job: tuple[np.ndarray, Any]) -> np.ndarray:
        clip, plan = job
        frames = np.lib.stride_tricks.sliding_window_view(np.pad(clip, n_fft // 2), n_fft)[::hop]
        np.multiply(frames, window, out=plan.input_array)
        spectra = plan()
        return 10 * np.log10(np.maximum((spectra.real**2 + spectra.imag**2) @ filters, 1e-10)).T

    shape = 1 + x.shape[-1] // hop, n_fft
    shared = planned_rfft(shape, threads())
    in_turn = clip_by_clip(run, [(clip, shared) for clip in x])[0]
    return [in_turn, *clip_by_clip(run, [(clip, planned_rfft(shape, 1)) for clip in x])[1:]]


def _log_mel_row(
    clips: int, length: int, options: dict[str, Any], target: float, aim: float
) -> Row:
    """`aim` is for plain JAX, and `target` for the other peers."""
    x = noise(clips, length * options["rate"])
    return compare(
        "log-mel {n_fft}/{hop}/{n_mels}, ".format(**options) + f"{clips} x {length} s",
        jitted(functools.partial(log_mel, **options), x),
        Peer("plain JAX", in_jax(functools.partial(plain_jax.log_mel, **options), x), aim),
        Peer("korvax", in_jax(functools.partial(_korvax, **options), x), target),
        Peer("librosa", on_batch(functools.partial(librosa_log_mel, **options), x), target),
        Peer("pyFFTW", _fftw(x, **options), target),
        torch_peer("torchaudio", functools.partial(_torchaudio, **options), x, target),
    )


def batch_log_mel() -> Iterator[Row]:
    """A batch of speech."""
    yield _log_mel_row(16, 30, SPEECH, 8, 15)


def other_log_mels() -> Iterator[Row]:
    """One clip, and music."""
    yield _log_mel_row(1, 30, SPEECH, 4, 4)
    yield _log_mel_row(8, 10, MUSIC, 5, 5)


def awkward_stft() -> Iterator[Row]:
    """A window of 400 and reflection, against our own times without them. All make 3000 frames."""

    def stft(n_fft: int, samples: int, **options: Any) -> Callable[[], Any]:
        return jitted(lambda x: dsp.stft(x, n_fft, 160, **options), noise(samples))

    x, window = noise(2999 * 160), scipy.signal.get_window("hann", 400).astype(np.float32)
    reflect: dict[str, Any] = {"n_fft": 400, "hop_length": 160, "pad_mode": "reflect"}
    ours = stft(400, len(x), pad_mode="reflect")
    yield compare(
        "STFT 400/160 with reflection, 3000 frames",
        ours,
        Peer("plain JAX", jitted(lambda x: plain_jax.stft(x, 400, 160, window, "reflect").T, x)),
        Peer("librosa", with_fft_threads(lambda: librosa.stft(x, **reflect))),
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
            jitted(functools.partial(dsp.spectrogram, n_fft=n), x),
            Peer("plain JAX", jitted(plain, x), 1.5),
            torch_peer(
                "torchaudio",
                lambda _, a, n=n: a.transforms.Spectrogram(n, None, n // 4, pad_mode="constant"),  # type: ignore[misc]
                x,
            ),
        )


def _padded_by_hand(growth: float) -> Callable[[np.ndarray], np.ndarray]:
    """Plain JAX on clips padded to 40 s over a power of `growth`."""
    run = jax.jit(lambda x: plain_jax.log_mel(x, **SPEECH))

    def bucketed(x: np.ndarray) -> np.ndarray:
        size = math.ceil(_LONGEST / growth ** math.floor(math.log(_LONGEST / len(x), growth)))
        return np.asarray(run(np.pad(x, (0, size - len(x)))))[:, : len(x) // SPEECH["hop"] + 1]

    return bucketed


def unseen_lengths() -> Iterator[Row]:
    """One NumPy clip of 1 to 40 s a call, compiling included. Plain JAX has its best buckets."""
    ours: Callable[..., Any] = functools.partial(log_mel, **SPEECH)
    x = noise(_LONGEST)
    lengths = np.random.default_rng(0).choice(range(16000, _LONGEST), 200, replace=False)

    def total(fn: Any) -> float:
        jax.clear_caches()
        wait_for_quiet()
        return sum(seconds(functools.partial(fn, x[:n])) for n in lengths)

    in_librosa, growths = functools.partial(librosa_log_mel, **SPEECH), (2**0.5, 2, 4, 64)
    for fn in (in_librosa, _padded_by_hand(2)):
        check_agreement(
            "unseen lengths", ours(x[:50000]), Peer("a peer", functools.partial(fn, x[:50000]))
        )
    peers: list[Any] = [in_librosa, *map(_padded_by_hand, growths)]
    rounds = [[total(fn) for fn in [ours, dsp.bucketed(ours), *peers]] for _ in range(3)]
    plain, bucketed, by_librosa, *by_hand = np.median(rounds, axis=0)
    for name, taken, target in (("plain calls", plain, 10.0), ("`bucketed`", bucketed, 1.5)):
        rivals = [
            ("bucketed plain JAX", min(by_hand) / taken, target),
            ("librosa", by_librosa / taken, 0),
        ]
        yield Row(f"log-mel of 200 unseen lengths, {name}", rivals, first=taken)
