"""Plain calls on 30 s."""

import functools
from collections.abc import Callable, Iterator
from importlib.metadata import version
from typing import Any

import librosa
import numpy as np
import scipy.signal
import sonara
import transformers

import jaxdsp as dsp
from benchmarks import torch_peers
from benchmarks.analysis import by_ebur128
from benchmarks.harness import Peer, Row, Way, compare, noise, quickest, threads
from benchmarks.ways import with_fft_threads


def _tune(rate: int) -> np.ndarray:
    """Plucked notes at 120 beats a minute, over quiet noise."""
    t, pitches = np.arange(rate // 2) / rate, np.random.default_rng(0).integers(45, 81, (60, 1))
    notes = sum(np.sin(2 * np.pi * k * dsp.midi_to_hz(pitches) * t) / k for k in range(1, 6))
    hiss = scipy.signal.lfilter([0.002], [1, -0.8], noise(60 * len(t)))
    return (0.2 * np.ravel(notes * np.exp(-12 * t)) + hiss).astype(np.float32)


def _row(work: str, ours: Callable[[Any], Any], module: Any, peer: Peer) -> Row:
    """`ours` takes `module`, and gives what the peer does."""
    peer.ways = [way := quickest(peer), with_fft_threads(way)][: min(threads(), 2)]
    return compare(f"plain `{work}`, 30 s", lambda: ours(module), peer, compiled=False)


def music() -> Iterator[Row]:
    """At 22050 Hz, with the defaults; `pyin` is from C2 to C7."""
    x, span = _tune(rate := 22050), {"fmin": 65.4, "fmax": 2093.0, "fill_na": 0.0}
    pruned: Any = {} if version("librosa") >= "1" else {"transition_min_prob": None}
    calls: dict[str, tuple[Callable[[Any], Any], Callable[[], Any]]] = {
        "pyin": (
            lambda m: m.pyin(x, rate, **span, **pruned)[0],
            lambda: librosa.pyin(x, **span)[0],  # type: ignore[arg-type]
        ),
        "beat_track": (
            lambda m: m.beat_track(x, rate)[1].unpad()[0],
            lambda: librosa.beat.beat_track(y=x)[1],
        ),
        "onset_detect": (
            lambda m: m.onset_detect(x, rate).unpad()[0],
            lambda: librosa.onset.onset_detect(y=x),
        ),
        "tempo": (lambda m: m.tempo(x, rate), lambda: librosa.feature.tempo(y=x)),
        "chroma_cqt": (lambda m: m.chroma_cqt(x, rate), lambda: librosa.feature.chroma_cqt(y=x)),
        "spectral_contrast": (
            lambda m: m.spectral_contrast(x, rate),
            lambda: librosa.feature.spectral_contrast(y=x),
        ),
    }
    for name, (ours, theirs) in calls.items():
        yield _row(name, ours, dsp, Peer("librosa", theirs, 10 if name == "pyin" else 3, 1e-2))


def more_music() -> Iterator[Row]:
    """The same clip. `icqt` inverts seven octaves."""
    x = _tune(rate := 22050)
    ours: Callable[..., Any]
    for name in ("tempogram", "tonnetz", "chroma_cens"):
        ours = functools.partial(lambda name, m: getattr(m, name)(x, rate), name)
        theirs = functools.partial(getattr(librosa.feature, name), y=x)
        yield _row(name, ours, dsp, Peer("librosa", theirs, 3, 1e-2))

    theirs = functools.partial(librosa.reassigned_spectrogram, x, fill_nan=True)
    ours = functools.partial(dsp.reassigned_spectrogram, x, rate, fill_nan=True)
    yield _row("reassigned_spectrogram", lambda _: ours(), dsp, Peer("librosa", theirs, 3, 1e-3))

    for bins in (12, 36):
        C = np.array(dsp.cqt(x, rate, n_bins=7 * bins, bins_per_octave=bins))
        theirs = functools.partial(librosa.icqt, C, bins_per_octave=bins)
        peer = Peer("librosa", [theirs, with_fft_threads(theirs)], 3, 1e-3)
        ours = functools.partial(dsp.icqt, C, rate, bins_per_octave=bins)
        yield compare(f"plain `icqt`, {bins} bins an octave, 30 s", ours, peer, compiled=False)


def mel_inverse() -> Iterator[Row]:
    """Many spectrograms have the same bands, so only those are compared."""
    M = np.array(dsp.melspectrogram(_tune(rate := 22050)[: 10 * rate], rate))
    filters = dsp.mel_filters(rate, 2048)
    theirs = functools.partial(librosa.feature.inverse.mel_to_stft, M)
    peer = Peer("librosa", theirs, 20, 0.1, same=lambda S: filters @ S**2)
    yield compare(
        "plain `mel_to_stft`, 10 s", lambda: dsp.mel_to_stft(M, rate), peer, compiled=False
    )


def against_sonara() -> Iterator[Row]:
    """sonara is librosa's functions in Rust. Its beats and onsets are timed, and not compared."""
    x = _tune(rate := 22050)
    calls: dict[str, tuple[Callable[[Any], Any], Way, float, float]] = {
        "rms": (lambda m: m.rms(x), lambda: sonara.rms(y=x), 3, 1e-4),
        "beat_track": (lambda m: m.beat_track(x, rate), lambda: sonara.beat_track(y=x), 3, np.inf),
        "onset_strength": (
            lambda m: m.onset_strength(x, rate),
            lambda: sonara.onset_strength(x),
            0,
            np.inf,
        ),
    }
    for name in ("melspectrogram", "mfcc", "spectral_centroid"):
        ours = functools.partial(lambda name, m: getattr(m, name)(x, rate), name)
        calls[name] = ours, functools.partial(getattr(sonara, name), y=x), 0, 1e-2
    for name, (call, theirs, target, tolerance) in calls.items():
        yield _row(name, call, dsp, Peer("sonara", theirs, target, tolerance))


def presets() -> Iterator[Row]:
    """transformers has no `tf.signal` front end, so that peer is made of its own `audio_utils`."""
    x, audio = _tune(rate := 16000), transformers.audio_utils
    filters = audio.mel_filter_bank(257, 64, 125, 7500, rate, None, "htk", True)
    window = audio.window_function(400)

    def tf_logmel() -> np.ndarray:
        mel = audio.spectrogram(x, window, 400, 160, 512, center=False, mel_filters=filters)
        return np.log(mel + 0.001)

    def extracted(model: str, given: str, key: str = "input_values") -> Callable[[], Any]:
        extractor = getattr(transformers, f"{model}FeatureExtractor")()
        return lambda: extractor(**{given: x}, sampling_rate=rate)[key][0].T

    peers = {
        "seamless_m4t": extracted("SeamlessM4T", "raw_speech", "input_features"),
        "speecht5": extracted("SpeechT5", "audio_target"),
        "wav2vec2": extracted("Wav2Vec2", "raw_speech"),
        "tf_logmel": tf_logmel,
    }
    if torch_peers.INSTALLED:
        peers["ast"] = extracted("AST", "raw_speech")
    for name, theirs in peers.items():
        ours = functools.partial(lambda name, m: getattr(m, name)(x), name)
        yield _row(f"presets.{name}", ours, dsp.presets, Peer("transformers", theirs, 5))


def meters() -> Iterator[Row]:
    """Stereo at 48 kHz. libebur128 is given its samples interleaved."""
    x = np.stack([tune := _tune(rate := 48000), tune[::-1]])
    interleaved = np.ascontiguousarray(x.T).reshape(-1)

    peer = Peer("pyebur128", lambda: by_ebur128(interleaved, 2, rate), 2)
    yield _row("loudness", lambda m: m.loudness(x, rate), dsp, peer)
