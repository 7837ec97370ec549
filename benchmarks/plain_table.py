"""Each array function as a user would call it on one clip at 16 kHz, beside its peers."""

import dataclasses
from collections.abc import Callable
from typing import Any

import jax
import kaldi_native_fbank as knf
import librosa
import numpy as np
import pyloudnorm
import scipy.fft
import scipy.signal as ss
import soxr

import jaxdsp as dsp
from benchmarks.harness import noise

RATE = 16000
_SOS, (_B, _A) = ss.butter(8, 0.2, output="sos"), ss.butter(4, 0.2)
_BIQUAD = dsp.design.lowpass(RATE, 1000).sos.astype(np.float32)
_SOS32, _TAPS, _ROOM = _SOS.astype(np.float32), noise(64), noise(8000)
_KERNELS = noise(64, 80, 3)
_METER, _RNG = pyloudnorm.Meter(RATE), np.random.default_rng(0)
_feature, _effects = librosa.feature, librosa.effects


@dataclasses.dataclass
class Call:
    """Ours and the peers, as functions of what `given` makes from a clip."""

    ours: Callable[[Any], Any]
    peers: dict[str, Callable[[Any], Any]] = dataclasses.field(default_factory=dict)
    given: Callable[[np.ndarray], Any] = np.asarray
    target: float = 1
    tolerance: float = 2e-3


def _librosa(ours: Any, theirs: Any, given: Any = np.asarray, **options: float) -> Call:
    return Call(ours, {"librosa": theirs}, given, **options)


def _scipy(ours: Any, theirs: Any, given: Any = np.asarray, **options: float) -> Call:
    return Call(ours, {"scipy": theirs}, given, **options)


def _feature_call(name: str, *rate: int, **options: float) -> Call:
    theirs, keywords = getattr(_feature, name), {"sr": RATE} if rate else {}
    ours = getattr(dsp, name)
    return _librosa(lambda x: ours(x, *rate), lambda x: theirs(y=x, **keywords), **options)


def _transform(name: str, given: Any = np.asarray) -> Call:
    return _scipy(getattr(dsp.fft, name), getattr(scipy.fft, name), given)


def _stft(x: np.ndarray) -> np.ndarray:
    return dsp.host.stft(x)


def _magnitudes(x: np.ndarray) -> np.ndarray:
    return dsp.host.spectrogram(x, power=1)


def _mel(x: np.ndarray) -> np.ndarray:
    return dsp.host.melspectrogram(x, RATE, 400, 160, n_mels=80)


def _decibels(x: np.ndarray) -> np.ndarray:
    return dsp.host.power_to_db(_mel(x))


def _pair(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return x, x + 0.1 * noise(len(x))


def _kaldi(samples: np.ndarray) -> np.ndarray:
    options = knf.FbankOptions()
    options.frame_opts.dither = 0
    online = knf.OnlineFbank(options)
    online.accept_waveform(RATE, (32768 * samples).tolist())
    return np.array([online.get_frame(i) for i in range(online.num_frames_ready)]).T


def _whisper(x: np.ndarray) -> np.ndarray:
    mel = _feature.melspectrogram(
        y=x, sr=RATE, n_fft=400, hop_length=160, n_mels=80, pad_mode="reflect"
    )
    return librosa.power_to_db(mel[:, :-1]) / 40 + 1


def _noisy(x: np.ndarray) -> np.ndarray:
    hiss = _RNG.standard_normal(x.shape, np.float32)
    return x + np.sqrt((x * x).sum() / (hiss * hiss).sum() * _RNG.random(dtype=np.float32)) * hiss


def _augmentation(name: str, *args: Any, given: Any = np.asarray, **peers: Any) -> Call:
    def keyed(x: np.ndarray) -> tuple[jax.Array, np.ndarray]:
        return jax.random.key(len(x)), given(x)

    theirs: dict[str, Any] = {peer: lambda v, fn=fn: fn(v[1]) for peer, fn in peers.items()}
    return Call(lambda v: getattr(dsp.augment, name)(*v, *args), theirs, keyed, 1, np.inf)


CALLS = {
    "melspectrogram": _feature_call("melspectrogram", RATE, target=2),
    "mfcc": _feature_call("mfcc", RATE, target=2),
    "sosfiltfilt": _scipy(
        lambda x: dsp.sosfiltfilt(_SOS, x), lambda x: ss.sosfiltfilt(_SOS32, x), target=2.5
    ),
    "resample": Call(
        lambda x: dsp.resample(x, RATE, 22050),
        {"soxr HQ": lambda x: soxr.resample(x, RATE, 22050)},
        target=2.5,
    ),
    "welch": _scipy(lambda x: dsp.welch(x)[1], lambda x: ss.welch(x)[1], target=2),
    "pitch_shift": _librosa(
        lambda x: dsp.pitch_shift(x, RATE, 2),
        lambda x: _effects.pitch_shift(x, sr=RATE, n_steps=2),
        target=2,
        tolerance=np.inf,
    ),
    "loudness": Call(
        lambda x: dsp.loudness(x, RATE),
        {"pyloudnorm": _METER.integrated_loudness},
        target=2,
        tolerance=1e-2,
    ),
    "cqt": _librosa(lambda x: dsp.cqt(x, RATE), lambda x: librosa.cqt(x, sr=RATE), target=2),
    **{f"fft.{name}": _transform(name) for name in ("fft", "rfft", "dct", "idct")},
    "fft.irfft": _transform("irfft", scipy.fft.rfft),
    "hilbert": _scipy(dsp.hilbert, ss.hilbert, target=2.5),
    "stft": _librosa(dsp.stft, librosa.stft),
    "istft": _librosa(dsp.istft, librosa.istft, _stft),
    "griffinlim": _librosa(
        lambda S: dsp.griffinlim(S, n_iter=8),
        lambda S: librosa.griffinlim(S, n_iter=8, init=None),
        _magnitudes,
        tolerance=np.inf,
    ),
    "frame": _librosa(
        lambda x: dsp.frame(x, 2048, 512),
        lambda x: librosa.util.frame(x, frame_length=2048, hop_length=512).copy(),
    ),
    "overlap_add": Call(
        lambda frames: dsp.overlap_add(frames, 512), given=lambda x: dsp.host.frame(x, 2048, 512)
    ),
    "power_to_db": _librosa(dsp.power_to_db, librosa.power_to_db, _mel),
    "amplitude_to_db": _librosa(dsp.amplitude_to_db, librosa.amplitude_to_db, _magnitudes),
    "db_to_power": _librosa(dsp.db_to_power, librosa.db_to_power, _decibels),
    "delta": _librosa(dsp.delta, _feature.delta, _decibels),
    "pcen": _librosa(dsp.pcen, librosa.pcen, _mel),
    "cmvn": Call(dsp.cmvn, given=_decibels),
    "presets.whisper": _librosa(dsp.presets.whisper, _whisper),
    "presets.kaldi_fbank": Call(dsp.presets.kaldi_fbank, {"kaldi-native-fbank": _kaldi}),
    **{f"presets.{n}": Call(getattr(dsp.presets, n)) for n in ("kaldi_mfcc", "nemo", "hifigan")},
    "lowpass_biquad": _scipy(
        lambda x: dsp.lowpass_biquad(x, RATE, 1000), lambda x: ss.sosfilt(_BIQUAD, x)
    ),
    "sosfilt": _scipy(lambda x: dsp.sosfilt(_SOS, x), lambda x: ss.sosfilt(_SOS32, x)),
    "lfilter": _scipy(lambda x: dsp.lfilter(_B, _A, x), lambda x: ss.lfilter(_B, _A, x)),
    "filtfilt": _scipy(lambda x: dsp.filtfilt(_B, _A, x), lambda x: ss.filtfilt(_B, _A, x)),
    "preemphasis": _librosa(dsp.preemphasis, _effects.preemphasis),
    "deemphasis": _librosa(dsp.deemphasis, _effects.deemphasis),
    "linear_recurrence": _scipy(
        lambda x: dsp.linear_recurrence(0.9, x), lambda x: ss.lfilter([1], [1, -0.9], x)
    ),
    "svf": Call(lambda x: dsp.svf(x, RATE, 1000)),
    "convolve": Call(
        lambda x: dsp.convolve(x, _TAPS),
        {"NumPy": lambda x: np.convolve(x, _TAPS), "scipy": lambda x: ss.oaconvolve(x, _TAPS)},
    ),
    "fftconvolve": _scipy(lambda x: dsp.fftconvolve(x, _ROOM), lambda x: ss.oaconvolve(x, _ROOM)),
    "conv1d": Call(lambda S: dsp.conv1d(S, _KERNELS, stride=2), given=_decibels),
    "resample_poly": _scipy(
        lambda x: dsp.resample_poly(x, 3, 2), lambda x: ss.resample_poly(x, 3, 2)
    ),
    "decimate": _scipy(lambda x: dsp.decimate(x, 4), lambda x: ss.decimate(x, 4)),
    **{name: _feature_call(name) for name in ("rms", "zero_crossing_rate")},
    "spectral_flatness": _feature_call("spectral_flatness", tolerance=2e-2),
    **{
        name: _feature_call(name, RATE, target=2.5 if name == "spectral_rolloff" else 1)
        for name in ("spectral_centroid", "spectral_bandwidth", "spectral_rolloff", "chroma_stft")
    },
    "onset_strength": _librosa(
        lambda x: dsp.onset_strength(x, RATE), lambda x: librosa.onset.onset_strength(y=x, sr=RATE)
    ),
    "yin": _librosa(
        lambda x: dsp.yin(x, RATE, fmin=65, fmax=1000),
        lambda x: librosa.yin(x, sr=RATE, fmin=65, fmax=1000),
        tolerance=np.inf,
    ),
    "lpc": _librosa(
        lambda x: dsp.lpc(x, order=16), lambda x: librosa.lpc(x, order=16), tolerance=np.inf
    ),
    "momentary_loudness": Call(lambda x: dsp.momentary_loudness(x, RATE)),
    "normalize_loudness": Call(
        lambda x: dsp.normalize_loudness(x, RATE),
        {
            "pyloudnorm": lambda x: pyloudnorm.normalize.loudness(
                x, _METER.integrated_loudness(x), -23
            )
        },
        tolerance=2e-2,
    ),
    "true_peak": Call(
        lambda x: dsp.true_peak(x, RATE),
        {"soxr": lambda x: 20 * np.log10(abs(soxr.resample(x, 1, 4)).max())},
        tolerance=5e-2,
    ),
    "envelope": Call(lambda x: dsp.envelope(x, RATE)),
    "compressor": Call(lambda x: dsp.compressor(x, RATE)),
    "hpss": _librosa(dsp.hpss, _effects.hpss),
    "mu_compress": _librosa(dsp.mu_compress, librosa.mu_compress),
    "mu_expand": _librosa(dsp.mu_expand, librosa.mu_expand),
    "trim": _librosa(dsp.trim, _effects.trim, tolerance=np.inf),
    "phase_vocoder": _librosa(
        lambda X: dsp.phase_vocoder(X, 1.25),
        lambda X: librosa.phase_vocoder(X, rate=1.25),
        _stft,
        tolerance=np.inf,
    ),
    "time_stretch": _librosa(
        lambda x: dsp.time_stretch(x, 1.25),
        lambda x: _effects.time_stretch(x, rate=1.25),
        tolerance=np.inf,
    ),
    "speed": Call(
        lambda x: dsp.speed(x, 1.125),
        {"soxr HQ": lambda x: soxr.resample(x, 9, 8)},
        tolerance=np.inf,
    ),
    "losses.multi_resolution_stft": Call(
        lambda v: dsp.losses.multi_resolution_stft(*v), given=_pair
    ),
    "losses.multi_scale_mel": Call(
        lambda v: dsp.losses.multi_scale_mel(v[0], v[1], RATE), given=_pair
    ),
    "losses.si_sdr": Call(lambda v: dsp.losses.si_sdr(*v), given=_pair),
    "augment.gain": _augmentation("gain"),
    "augment.add_noise": _augmentation("add_noise", NumPy=_noisy),
    **{f"augment.{n}": _augmentation(n, RATE) for n in ("reverb", "equalize", "pitch_shift")},
    "augment.speed": _augmentation("speed"),
    "augment.spec_augment": _augmentation("spec_augment", given=_decibels),
}
