"""The front ends of speech models, against the libraries that are made for them."""

import functools
from collections.abc import Iterator
from typing import Any

import asrfront.sensevoice
import asrfront.whisper
import kaldi_native_fbank as knf
import numpy as np
import transformers

import jaxdsp as dsp
from benchmarks import plain_jax
from benchmarks.harness import Peer, Row, compare, jitted, noise, threads
from benchmarks.torch_peers import torch_peer
from benchmarks.ways import clip_by_clip, in_jax

# asrfront's Kaldi features have this window and no other.
_KALDI: dict[str, Any] = {"num_mel_bins": 80, "window_type": "hamming"}


def _whisper_peers(x: np.ndarray) -> list[Peer | None]:
    extractor = transformers.WhisperFeatureExtractor()

    def extracted(clip: np.ndarray) -> np.ndarray:
        return extractor(clip, sampling_rate=16000)["input_features"][0]

    batch = functools.partial(asrfront.whisper.log_mel_batch, x)
    return [
        Peer("asrfront", [batch, *clip_by_clip(asrfront.whisper.log_mel, x)], 4),
        Peer("transformers", clip_by_clip(extracted, x)),
        Peer("plain JAX", in_jax(plain_jax.whisper, x)),
    ]


def _kaldi_peers(x: np.ndarray) -> list[Peer | None]:
    """kaldi-native-fbank is given lists, its fastest input."""
    options = knf.FbankOptions()
    options.frame_opts.dither, options.frame_opts.window_type = 0, "hamming"
    options.mel_opts.num_bins = 80

    def native(samples: list[float]) -> np.ndarray:
        online = knf.OnlineFbank(options)
        online.accept_waveform(16000, samples)
        return np.array([online.get_frame(i) for i in range(online.num_frames_ready)]).T

    def in_torch(_: Any, audio: Any) -> Any:
        return lambda x: audio.compliance.kaldi.fbank(x.reshape(1, -1), **_KALDI).T

    return [
        Peer("asrfront", clip_by_clip(lambda clip: asrfront.sensevoice.fbank_raw(clip).T, x), 3.5),
        Peer("kaldi-native-fbank", clip_by_clip(native, (32768 * x).tolist()), 8),
        torch_peer("torchaudio", in_torch, 32768 * x, whole=False),
    ]


def _rows(clips: int, on_host: bool) -> Iterator[Row]:
    x = 0.1 * noise(clips, 480000)
    for name, options, peers in (
        ("whisper", {}, _whisper_peers),
        ("kaldi_fbank", _KALDI, _kaldi_peers),
    ):
        if on_host:
            work, fn = f"`host.{name}`", getattr(dsp.host, name)
            ours: Any = functools.partial(fn, x, **options, threads=threads())
        else:
            work, fn = f"`presets.{name}`", getattr(dsp.presets, name)
            ours = jitted(functools.partial(fn, **options), x)
        yield compare(f"{work}, {clips} x 30 s", ours, *peers(x))


def one_clip() -> Iterator[Row]:
    """Jitted."""
    return _rows(1, on_host=False)


def other_calls() -> Iterator[Row]:
    """With NumPy in and out, as the peers have; and a batch, which they can share out."""
    yield from _rows(1, on_host=True)
    yield from _rows(16, on_host=False)
