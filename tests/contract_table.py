"""Every public array function, as a function of one signal, for test_contract.py."""

import dataclasses
import re
import types
from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import scipy.signal
from support import noise

import jaxdsp as dsp
from jaxdsp._signal.scipy_names import SCIPY_NAMES


@dataclasses.dataclass(frozen=True)
class Case:
    fn: Callable
    core: tuple = ()  # The axes of one example, before time.
    size: int = 300
    values: str = "real"  # Or "positive" or "complex".
    tolerance: float = 2e-5
    loop: int = 64  # The most steps that a loop may take on accelerators.
    tpu_loop: int | None = None  # The same on a TPU, where that differs.
    open_loops: int = 0  # Loops that run until they converge. Each has a test of its rounds.
    gathers: bool = False  # Whether it reads from places that no slice could describe.
    smooth: bool = True  # Whether finite differences can check its derivatives.
    hides_nan: bool = False  # Whether it rests on positions, which cannot be NaN.
    needs_samples: bool = False  # Whether it gives NaN for a traced clip that is too short.
    full_scale: bool = False  # Whether it refuses integers.
    kernel: bool = False  # Whether it stands for a kernel, and so is always checked every way.
    cuda: bool = False  # Whether it stands for a CUDA kernel.
    # What is lowered for accelerators instead, if `fn` takes frames where users pass samples.
    of_samples: Callable | None = None
    shortest: int = 0  # The fewest samples at which a clip alone is treated as a row of a batch is.

    def input(self, *batch, size=None, dtype=np.float32, seed=0):
        shape = (*batch, *self.core, self.size if size is None else size)
        x = noise(*shape, seed=seed, dtype=dtype)
        if self.values == "complex":
            return x + 1j * noise(*shape, seed=seed + 1, dtype=dtype)
        return x * x + 0.1 if self.values == "positive" else x


SOS = scipy.signal.butter(4, 0.2, output="sos")
BA = scipy.signal.butter(4, 0.2)
# The same response, moved up by one radian per sample.
TURNED_SOS = SOS * np.exp(1j * np.array([0, 1, 2] * 2))
PLACES = 200 * noise(9)
DECAY = noise(300) * np.float32(0.97) ** np.arange(300, dtype=np.float32)


def values(result):
    return result.data if isinstance(result, dsp.Padded) else result


def loss_of(fn):
    def loss(x):
        y = values(fn(x))
        y = jnp.where(jnp.isinf(y), 0, y)
        return jnp.sum(jnp.sin(y.real) + jnp.cos(y.imag))

    return loss


def features(fn, **options):
    return Case(fn, **{"core": (9,), "size": 40, "values": "positive"} | options)


def of_array(fn, **options):
    """For the spectra of two microphones."""
    return Case(fn, core=(2, 3), size=40, values="complex", **options)


def against_echo(dsp, loss, **options):
    return Case(lambda x: loss(x, dsp.lfilter([1, 0.5], 1, x)), **options)


def against_chirp(loss, **options):
    def fn(x):
        if not hasattr(data := values(x), "shape"):
            return loss(x, x)  # The contract checks that this is refused.
        xp = jnp if isinstance(data, jax.core.Tracer) else np
        times = xp.arange(data.shape[-1], dtype=np.float32)
        return loss(x, xp.broadcast_to(times * times % 23 / 8 - 1, data.shape))

    return Case(fn, **options)


def pooled(y):
    """Reduces a result that is padded even for a plain clip."""
    if not isinstance(y.data, jax.core.Tracer):  # Here JAX would compile.
        put = jax.device_put if isinstance(y.data, jax.Array) else np.asarray
        return put(_pooled(jax.device_get(y)))
    return _pooled(y)


@np.errstate(all="ignore")
def _pooled(y):
    weights = np.cos(np.arange(y.data.shape[-1], dtype=y.data.dtype))
    weights = weights[(None,) * (y.data.ndim - 1)]
    return ((y.data * weights).sum(-1) + y.lengths.astype(y.data.dtype) / 8)[..., None]


FEW_PITCHES = {"fmin": 0.5, "fmax": 4, "resolution": 1, "max_transition_rate": 0.5}
FEW_PITCHES |= {"n_thresholds": 8, "beta_parameters": (4, 1)}


def envelope(x, rate):
    return {"onset_envelope": x, "sample_rate": rate, "hop_length": 1}


def in_seconds(intervals, x):
    """The durations at 100 Hz, in the type that a result of `x` has."""
    given = values(x)
    if isinstance(intervals.data, jax.Array) and not isinstance(given, jax.core.Tracer):
        host = jax.device_get(intervals)
        return jax.device_put(in_seconds(host, np.zeros((), given.dtype)))
    dtype = np.float64 if given.dtype == np.float64 else np.float32
    steps = intervals.data[..., 1, :] - intervals.data[..., 0, :]
    return dsp.Padded(steps.astype(dtype) / 100, intervals.lengths)


def keyed(fn, *args, core=1, then=lambda y: y, **options):
    """An augmentation with the same draws for every example, so that they can be compared."""

    def apply(x):
        data = x.data if isinstance(x, dsp.Padded) else x
        if getattr(data, "ndim", 0) > core:
            return jax.vmap(apply)(x)
        return then(fn(jax.random.key(1), x, *args, **options))

    return apply


AT_FULL_SCALE = r"presets\.(?!wav2vec2)|.*loudness|true_peak|compressor|limiter|mu_compress"


def keyless(dsp):
    """The cases for jaxdsp or for its host. A name may be followed by a variant in brackets."""
    cases = {f"signal.{name}": case for name, case in like_scipy(dsp.signal).items()} | {
        "sosfiltfilt[complex]": Case(
            lambda x: dsp.sosfiltfilt(TURNED_SOS, x), values="complex", tpu_loop=782
        ),
        "stft[complex]": Case(lambda x: dsp.stft(x, 21, 8), values="complex"),
        "istft[complex]": features(lambda x: dsp.istft(x, onesided=False), values="complex"),
        "fft.fft": Case(lambda x: dsp.fft.fft(x, 310), values="complex"),
        "fft.ifft": Case(lambda x: dsp.fft.ifft(x, 97, norm="ortho"), values="complex"),
        "fft.rfft": Case(lambda x: dsp.fft.rfft(x, 256), kernel=True),
        "fft.rfft[bins]": features(lambda x: dsp.fft.rfft(x, axis=-2)),
        "fft.irfft": Case(lambda x: dsp.fft.irfft(x, 64), values="complex", size=40),
        "stft": Case(lambda x: dsp.stft(x, 40, 16, pad_mode="reflect"), cuda=True),
        "spectrogram": Case(lambda x: dsp.spectrogram(x, 33, 10, power=1.0, center=False)),
        "melspectrogram": Case(
            lambda x: dsp.melspectrogram(x, 16000, 64, 20, n_mels=8), kernel=True, cuda=True
        ),
        "power_to_db": features(lambda x: dsp.power_to_db(x, ref=np.max, top_db=15.0)),
        "amplitude_to_db": features(lambda x: dsp.amplitude_to_db(x, ref=np.mean)),
        "db_to_power": features(dsp.db_to_power),
        "db_to_amplitude": features(lambda x: dsp.db_to_amplitude(x, ref=2.0)),
        "presets.whisper": Case(dsp.presets.whisper, size=900, kernel=True, cuda=True),
        "presets.whisper[pad_to]": Case(lambda x: dsp.presets.whisper(x, pad_to=800), size=900),
        "presets.kaldi_fbank": Case(
            lambda x: dsp.presets.kaldi_fbank(x, 4000, num_mel_bins=8, use_energy=True), cuda=True
        ),
        "presets.kaldi_mfcc": Case(
            lambda x: dsp.presets.kaldi_mfcc(x, 4000, num_mel_bins=13, snip_edges=False)
        ),
        "presets.nemo": Case(
            lambda x: dsp.presets.nemo(x, n_fft=64, hop_length=16, win_length=50, n_mels=6)
        ),
        "presets.hifigan": Case(
            lambda x: dsp.presets.hifigan(x, n_fft=64, hop_length=16, n_mels=6)
        ),
        "presets.seamless_m4t": Case(
            lambda x: dsp.presets.seamless_m4t(x, n_mels=8), size=2500, tolerance=1e-4
        ),
        "presets.speecht5": Case(lambda x: dsp.presets.speecht5(x, n_mels=8), size=900),
        "presets.wav2vec2": Case(dsp.presets.wav2vec2),
        "presets.ast": Case(lambda x: dsp.presets.ast(x, n_mels=8, max_length=4), size=1200),
        "presets.tf_logmel": Case(
            lambda x: dsp.presets.tf_logmel(
                x, frame_length=41, frame_step=16, num_mel_bins=5, pad_end=True
            )
        ),
        "mdct": Case(lambda x: dsp.mdct(x, 24)),
        "imdct": features(lambda x: dsp.imdct(x, window="kbd"), core=(6,), values="real"),
        "pqmf": Case(lambda x: dsp.pqmf(x, 3)),
        "ipqmf": features(dsp.ipqmf, core=(3,), values="real"),
        "istft[same]": features(
            lambda x: dsp.istft(x, hop_length=5, center="same"), values="complex"
        ),
        "fft.dct": features(lambda x: dsp.fft.dct(x, axis=-2)),
        "fft.idct": Case(lambda x: dsp.fft.idct(x, n=50)),
        "istft": features(lambda x: dsp.istft(x, hop_length=5), values="complex", kernel=True),
        "griffinlim": features(lambda x: dsp.griffinlim(x, n_iter=2), tolerance=1e-3, smooth=False),
        "frame": Case(lambda x: dsp.frame(x, 20, 7)),
        "overlap_add": features(lambda x: dsp.overlap_add(x, 4)),
        "hilbert": Case(dsp.hilbert),
        "welch": Case(lambda x: dsp.welch(x, nperseg=32)[1]),
        "mfcc": Case(lambda x: dsp.mfcc(x, 16000, 64, 20, n_mels=8, n_mfcc=5)),
        "delta": features(dsp.delta),
        "pcen": features(dsp.pcen),
        "cmvn": features(dsp.cmvn),
        "cmvn[window]": features(lambda x: dsp.cmvn(x, window=9, center=True), gathers=True),
        "multitaper": Case(
            lambda x: dsp.multitaper(x, 1, NW=2, nperseg=64)[1], shortest=64, needs_samples=True
        ),
        "mel_to_stft": features(
            lambda x: dsp.mel_to_stft(x, 8000, 32, power=1.0, n_iter=3), kernel=True
        ),
        "wavelets.cwt": Case(lambda x: dsp.wavelets.cwt(x, [1.5, 4], "cgau2")[0], kernel=True),
        "wavelets.wavedec": Case(lambda x: dsp.wavelets.wavedec(x, "db2", level=2)[1], kernel=True),
        "wavelets.waverec": Case(lambda x: dsp.wavelets.waverec([x, x], "db2")),
        "synth.harmonic": Case(
            lambda x: dsp.synth.harmonic(x, noise(3, 1), 400), tolerance=1e-4, kernel=True
        ),
        "synth.oscillators": Case(lambda x: dsp.synth.oscillators(x, x, 400), core=(3,)),
        "losses.multi_resolution_stft": against_echo(
            dsp,
            lambda x, y: dsp.losses.multi_resolution_stft(
                x, y, fft_sizes=[32], hop_sizes=[9], win_lengths=[20]
            ),
            kernel=True,
        ),
        "losses.multi_resolution_stft[fixed target]": against_chirp(
            lambda x, y: dsp.losses.multi_resolution_stft(
                x, y, fft_sizes=[32], hop_sizes=[9], win_lengths=[20]
            ),
            kernel=True,
        ),
        "losses.multi_scale_mel": against_echo(
            dsp, lambda x, y: dsp.losses.multi_scale_mel(x, y, 16000, win_lengths=[64], n_mels=[6])
        ),
        "losses.si_sdr": against_echo(dsp, dsp.losses.si_sdr),
        "losses.permutation_invariant": against_echo(
            dsp,
            lambda x, y: dsp.losses.permutation_invariant(dsp.losses.si_sdr, x, y)[0],
            core=(3,),
        ),
        "metrics.si_sdr": against_echo(dsp, dsp.metrics.si_sdr, shortest=9, needs_samples=True),
        "metrics.sdr": against_echo(
            dsp,
            lambda x, y: dsp.metrics.sdr(x, y, filter_length=3),
            shortest=9,
            needs_samples=True,
            kernel=True,
        ),
        "metrics.stoi": Case(
            lambda x: dsp.metrics.stoi(x, dsp.lfilter(np.eye(200)[[0, -1]].sum(0), 1, x), 8000),
            size=7000,
            shortest=3400,
            needs_samples=True,
            kernel=True,
        ),
        "room.rt60": Case(
            lambda x: dsp.room.rt60(dsp.convolve(x, DECAY, method="direct"), 8000, decay_db=20),
            shortest=1,
            needs_samples=True,
        ),
        "spatial.gcc_phat": against_echo(
            dsp, lambda x, y: dsp.spatial.gcc_phat(x, y, max_lag=5, n_fft=32)
        ),
        "spatial.covariance": of_array(dsp.spatial.covariance),
        "spatial.beamform": of_array(lambda X: dsp.spatial.beamform(noise(3, 2) + 1j, X)),
        "spatial.mvdr": of_array(
            lambda X: dsp.spatial.mvdr(
                dsp.spatial.covariance(X), dsp.spatial.covariance(dsp.lfilter([1, 0.9], 1, X))
            ),
            kernel=True,
        ),
        "spatial.wpe": of_array(
            lambda X: dsp.spatial.wpe(X, taps=2, delay=1, iterations=2), kernel=True
        ),
        "sequence.dtw": features(
            lambda x: dsp.sequence.dtw(noise(9, 6), x)[0], loop=100_005, kernel=True
        ),
        "sequence.dtw[path]": features(
            lambda x: pooled(in_seconds(dsp.sequence.dtw(noise(9, 6), x)[1], x)),
            loop=100_005,
            hides_nan=True,
            gathers=True,
            kernel=True,
        ),
        "sequence.soft_dtw": features(
            lambda x: dsp.sequence.soft_dtw(x, noise(9, 6), gamma=9.0, metric="cosine"),
            loop=100_005,
        ),
        "sequence.viterbi": features(
            lambda x: dsp.sequence.viterbi(x, 0.05 + 0.55 * np.eye(9), return_logp=True)[1],
            loop=100_000,
            gathers=True,
        ),
        "sequence.forced_align": features(
            lambda x: dsp.sequence.forced_align(x, np.array([3, 3, 5]))[1],
            loop=100_000,
            gathers=True,
            shortest=4,
        ),
        "convolve": Case(lambda x: dsp.convolve(x, noise(20), "same", "overlap-add")),
        "fftconvolve": Case(lambda x: dsp.fftconvolve(x, noise(200), "valid")),
        "correlate": Case(lambda x: dsp.correlate(x, noise(5))),
        "conv1d": Case(
            lambda x: dsp.conv1d(x, noise(3, 2, 5), stride=2, padding="same"), core=(2,)
        ),
        "conv1d[groups]": Case(
            lambda x: dsp.conv1d(x, noise(6, 2, 3), padding="causal", dilation=4, groups=2),
            core=(4,),
        ),
        "sosfilt": Case(lambda x: dsp.sosfilt(SOS, x)),
        "lfilter": Case(lambda x: dsp.lfilter(*BA, x)),
        "lfilter[fir]": Case(lambda x: dsp.lfilter(np.hanning(21), 1, x), kernel=True),
        "biquad": Case(lambda x: dsp.biquad(x, 1, 0.5, 0.2, 2, -0.3, 0.4)),
        "lowpass_biquad": Case(lambda x: dsp.lowpass_biquad(x, 16000, 1000.0)),
        "highpass_biquad": Case(lambda x: dsp.highpass_biquad(x, 16000, 60.0)),
        "bandpass_biquad": Case(lambda x: dsp.bandpass_biquad(x, 16000, 6000.0)),
        "bandreject_biquad": Case(lambda x: dsp.bandreject_biquad(x, 16000, 1000.0)),
        "allpass_biquad": Case(lambda x: dsp.allpass_biquad(x, 16000, 1000.0)),
        "band_biquad": Case(lambda x: dsp.band_biquad(x, 16000, 1000.0)),
        "equalizer_biquad": Case(lambda x: dsp.equalizer_biquad(x, 16000, 1000.0, 6.0)),
        "bass_biquad": Case(lambda x: dsp.bass_biquad(x, 16000, 6.0)),
        "treble_biquad": Case(lambda x: dsp.treble_biquad(x, 16000, -6.0)),
        "deemph_biquad": Case(lambda x: dsp.deemph_biquad(x, 44100)),
        "riaa_biquad": Case(lambda x: dsp.riaa_biquad(x, 48000)),
        "sosfiltfilt": Case(lambda x: dsp.sosfiltfilt(SOS, x), kernel=True, cuda=True),
        "filtfilt": Case(lambda x: dsp.filtfilt(np.hanning(7), 1, x, padtype="even")),
        "preemphasis": Case(dsp.preemphasis),
        "deemphasis": Case(dsp.deemphasis),
        "linear_recurrence": Case(lambda x: dsp.linear_recurrence(0.9, x)),
        "allpole": Case(lambda x: dsp.allpole([[-1.0], [0.5]], x), cuda=True),
        "svf": Case(
            lambda x: dsp.svf(x, 16000, 900.0, 2.0, mode="highpass"), kernel=True, cuda=True
        ),
        "lpc": Case(lambda x: dsp.lpc(x, order=4), kernel=True),
        "envelope": Case(lambda x: dsp.envelope(x, 1000), open_loops=1),
        "compressor": Case(
            lambda x: dsp.compressor(x, 1000, threshold=-6.0), open_loops=1, kernel=True, cuda=True
        ),
        "decimate": Case(lambda x: dsp.decimate(x, 3, zero_phase=False)),
        "resample_poly": Case(lambda x: dsp.resample_poly(x, 3, 2, padtype="line")),
        "resample": Case(lambda x: dsp.resample(x, 44100, 16000), kernel=True, cuda=True),
        "resample[coprime]": Case(lambda x: dsp.resample(x, 16000, 16001), gathers=True),
        "resample[same]": Case(lambda x: dsp.resample(x, 16000, 16000)),
        "loudness": Case(lambda x: dsp.loudness(x, 1000), core=(2,), size=1100),
        "momentary_loudness": Case(lambda x: dsp.momentary_loudness(x, 1000), core=(1,), size=1100),
        "short_term_loudness": Case(
            lambda x: dsp.short_term_loudness(x, 1000), core=(1,), size=6200
        ),
        "normalize_loudness": Case(
            lambda x: dsp.normalize_loudness(x, 1000, max_true_peak=0.0),
            core=(2,),
            size=1100,
            open_loops=1,
        ),
        "loudness_range": Case(
            lambda x: dsp.loudness_range(x, 1000), core=(1,), size=8200, tolerance=2e-4
        ),
        "true_peak": Case(lambda x: dsp.true_peak(x, 16000), core=(2,)),
        "rms": Case(lambda x: dsp.rms(x, 40, 16, pad_mode="reflect")),
        "zero_crossing_rate": Case(lambda x: dsp.zero_crossing_rate(x, 40, 16)),
        "spectral_centroid": Case(lambda x: dsp.spectral_centroid(x, 16, 32, 16)),
        "spectral_bandwidth": Case(lambda x: dsp.spectral_bandwidth(x, 16, 32, 16)),
        "spectral_rolloff": Case(lambda x: dsp.spectral_rolloff(x, 16, 32, 16)),
        "spectral_flatness": Case(lambda x: dsp.spectral_flatness(x, 32, 16), tolerance=1e-4),
        "onset_strength": Case(lambda x: dsp.onset_strength(x, 16000, 64, 16, n_mels=8)),
        "yin": Case(lambda x: dsp.yin(x, 16, 64, fmin=0.5, fmax=4)),
        "chroma_stft": Case(lambda x: dsp.chroma_stft(x, 8000, 64, 16), gathers=True),
        "rms[S]": features(lambda x: dsp.rms(S=x, frame_length=16), values="complex"),
        "melspectrogram[S]": features(lambda x: dsp.melspectrogram(S=x, sample_rate=900, n_mels=3)),
        "spectral_flatness[S]": features(lambda x: dsp.spectral_flatness(S=x)),
        "spectral_contrast": Case(
            lambda x: dsp.spectral_contrast(x, 32, 32, 16, fmin=3, n_bands=2, quantile=0.3),
            gathers=True,
            kernel=True,
        ),
        "chroma_cqt": Case(
            lambda x: dsp.chroma_cqt(
                x, 8000, 16, fmin=500, n_chroma=3, n_octaves=2, bins_per_octave=6
            ),
            gathers=True,
        ),
        "pyin": Case(lambda x: dsp.pyin(x, 16, 64, **FEW_PITCHES)[2], loop=6251, gathers=True),
        "pyin[pitch]": Case(
            lambda x: dsp.pyin(x, 16, 64, **FEW_PITCHES, fill_na=0.0)[0],
            loop=6251,
            gathers=True,
            kernel=True,
        ),
        "tempo": Case(lambda x: dsp.tempo(**envelope(x, 25), ac_size=1, max_tempo=None)),
        "onset_detect": Case(
            lambda x: pooled(dsp.onset_detect(**envelope(x, 70), backtrack=True, units="time")),
            gathers=True,
            open_loops=1,
        ),
        "beat_track": Case(
            lambda x: pooled(dsp.beat_track(**envelope(x, 12), units="time")[1]),
            values="positive",
            of_samples=lambda x: pooled(dsp.beat_track(x, 16000, 512, units="time")[1]),
            loop=196,  # Its frames.
            gathers=True,
            kernel=True,
        ),
        "split": Case(
            lambda x: pooled(in_seconds(dsp.split(x, top_db=5, frame_length=8, hop_length=4), x)),
            hides_nan=True,
            gathers=True,
        ),
        "cqt": Case(lambda x: dsp.cqt(x, 16, 16, fmin=1, n_bins=6, bins_per_octave=3)),
        "icqt": features(
            lambda x: dsp.icqt(x, 16, 4, fmin=1, bins_per_octave=3), core=(6,), values="complex"
        ),
        "tempogram": Case(lambda x: dsp.tempogram(onset_envelope=x, win_length=8)),
        "tonnetz": features(lambda x: dsp.tonnetz(chroma=x)),
        "chroma_cens": features(
            lambda x: dsp.chroma_cens(C=x, n_chroma=3, bins_per_octave=3, win_len_smooth=5)
        ),
        "reassigned_spectrogram": Case(
            lambda x: dsp.reassigned_spectrogram(x, 16, 32, 16, fill_nan=True)[1], tolerance=1e-4
        ),
        "delay_line": Case(lambda x: dsp.delay_line(x, 2.3, max_delay=3), gathers=True),
        "limiter": Case(lambda x: dsp.limiter(x, 1000), open_loops=1),
        "hpss": Case(lambda x: dsp.hpss(x, 32, kernel_size=3)[0], smooth=False, gathers=True),
        "hpss_spectrogram": features(
            lambda x: dsp.hpss_spectrogram(x, kernel_size=(5, 3))[1], gathers=True, kernel=True
        ),
        "mu_compress": Case(lambda x: dsp.mu_compress(x, mu=7, quantize=False)),
        "mu_expand": Case(dsp.mu_expand),
        "trim": Case(lambda x: pooled(dsp.trim(x, top_db=3, frame_length=8, hop_length=4))),
        "phase_vocoder": features(
            lambda x: dsp.phase_vocoder(x, 0.75), values="complex", gathers=True
        ),
        "phase_vocoder[unlocked]": features(
            lambda x: dsp.phase_vocoder(x, 0.75, phase_lock=False),
            values="complex",
            gathers=True,
            kernel=True,
        ),
        "time_stretch": Case(
            lambda x: dsp.time_stretch(x, 1.25, n_fft=32), tolerance=2e-4, gathers=True
        ),
        "pitch_shift": Case(
            lambda x: dsp.pitch_shift(x, 16000, -12, n_fft=32), tolerance=2e-4, gathers=True
        ),
        "speed": Case(lambda x: dsp.speed(x, 1.1)),
    }
    return {
        name: dataclasses.replace(case, full_scale=bool(re.match(AT_FULL_SCALE, name)))
        for name, case in cases.items()
    }


def like_scipy(signal):
    """The cases for `jaxdsp.signal` or for its host."""
    sliding = signal.ShortTimeFFT.from_window("hann", 1, 16, 11, mfft=20, phase_shift=2)
    segments, searches = {"nperseg": 32, "nfft": 40}, {"gathers": True, "hides_nan": True}

    def taps(x, count):
        return noise(count)[(None,) * (max(getattr(values(x), "ndim", 1), 1) - 1)]

    def echoed(x):
        return signal.lfilter([0, 1, 0.5], 1, x)

    def at_peaks(x, measure):
        return pooled(measure(x, signal.find_peaks(x, size=9)[0])[0])

    return {
        "lfilter": Case(lambda x: signal.lfilter(*BA, x)),
        "sosfilt": Case(lambda x: signal.sosfilt(SOS, x)),
        "filtfilt": Case(lambda x: signal.filtfilt(*BA, x)),
        "sosfiltfilt": Case(lambda x: signal.sosfiltfilt(SOS, x)),
        "hilbert": Case(lambda x: signal.hilbert(x, 64)),
        "convolve": Case(lambda x: signal.convolve(x, taps(x, 9), "same")),
        "correlate": Case(lambda x: signal.correlate(x, taps(x, 9))),
        "fftconvolve": Case(lambda x: signal.fftconvolve(x, taps(x, 40), axes=-1)),
        "oaconvolve": Case(lambda x: signal.oaconvolve(x, taps(x, 40), "same", axes=-1)),
        "resample_poly": Case(lambda x: signal.resample_poly(x, 2, 3, -1, padtype="wrap")),
        "decimate": Case(lambda x: signal.decimate(x, 3, ftype="fir")),
        "periodogram": Case(lambda x: signal.periodogram(x, nfft=200)[1], shortest=5),
        "welch": Case(lambda x: signal.welch(x, detrend="linear", **segments)[1], shortest=32),
        "csd": Case(lambda x: signal.csd(x, echoed(x), **segments)[1], shortest=32),
        "coherence": Case(lambda x: signal.coherence(x, echoed(x), **segments)[1], shortest=80),
        "spectrogram": Case(lambda x: signal.spectrogram(x, **segments)[2], shortest=32),
        "stft": Case(lambda x: signal.stft(x, boundary="odd", **segments)[2], shortest=32),
        "istft": features(lambda x: signal.istft(x, nperseg=12)[1], values="complex"),
        "ShortTimeFFT": Case(lambda x: sliding.stft(x, padding="odd"), shortest=16),
        "ShortTimeFFT[istft]": features(sliding.istft, core=(11,), values="complex", shortest=5),
        "savgol_filter": Case(lambda x: signal.savgol_filter(x, 8, 3, deriv=1)),
        "medfilt": Case(lambda x: signal.medfilt(x, taps(x, 5).shape), gathers=True),
        "detrend": Case(signal.detrend),
        "envelope": Case(lambda x: signal.envelope(x, (3, None), residual=None), shortest=9),
        "resample": Case(lambda x: signal.resample(x, 200, axis=-1), shortest=4),
        "upfirdn": Case(lambda x: signal.upfirdn(noise(9) + 1j, x, 3, 2, mode="smooth")),
        "czt": Case(lambda x: signal.czt(x, 20), shortest=1),
        "wiener": Case(lambda x: signal.wiener(x, taps(x, 5).shape, 0.5)),
        "symiirorder1": Case(lambda x: signal.symiirorder1(x, 0.5, 0.3)),
        "symiirorder2": Case(lambda x: signal.symiirorder2(x, 0.4, 1.0)),
        "cspline1d": Case(lambda x: signal.cspline1d(x, 2.0)),
        "qspline1d": Case(signal.qspline1d),
        "cspline1d_eval": Case(lambda x: signal.cspline1d_eval(x, PLACES), shortest=1),
        "qspline1d_eval": Case(lambda x: signal.qspline1d_eval(x, PLACES), shortest=1),
        "zoom_fft": Case(lambda x: signal.zoom_fft(x, [0.1, 0.3], 20), shortest=1),
        "lombscargle": Case(
            lambda x: signal.lombscargle(x, echoed(x), [1.0, 2.0, 5.0], floating_mean=True),
            shortest=20,
            tolerance=1e-4,
        ),
        "find_peaks": Case(
            lambda x: pooled(signal.find_peaks(x, 0, distance=4, width=1, size=9)[1]["widths"]),
            open_loops=1,
            **searches,
            kernel=True,
        ),
        "peak_prominences": Case(lambda x: at_peaks(x, signal.peak_prominences), **searches),
        "peak_widths": Case(lambda x: at_peaks(x, signal.peak_widths), **searches),
    }


def fixed(augment, key):
    """The augmentations with nothing left to chance, since the host draws other numbers."""
    return {
        "augment.gain": Case(lambda x: augment.gain(key, x, -4.0)),
        "augment.add_noise": Case(lambda x: augment.add_noise(key, x, 3.0, noise=np.ones(7))),
        "augment.reverb": Case(lambda x: augment.reverb(key, x, 200, impulse_responses=noise(40))),
        "augment.equalize": Case(
            lambda x: augment.equalize(key, x, 16000, 6.0, bands=1, Q=2.0, fmin=900, fmax=900),
        ),
        "augment.speed": Case(lambda x: augment.speed(key, x, 1.25)),
        "augment.speed[choice]": Case(lambda x: augment.speed(key, x, {1.25})),
        "augment.pitch_shift": Case(
            lambda x: augment.pitch_shift(key, x, 16000, -12, n_fft=32), tolerance=2e-4
        ),
    }


CASES = keyless(dsp) | {
    # Its slow form, for poles that cluster, takes a step for each block of 256 samples.
    "lfilter[traced]": Case(
        lambda x: jax.jit(lambda b, a: dsp.lfilter(b, a, x))(*np.float32(BA)), loop=391, kernel=True
    ),
    "augment.gain": Case(keyed(dsp.augment.gain)),
    "augment.add_noise": Case(keyed(dsp.augment.add_noise)),
    "augment.reverb": Case(keyed(dsp.augment.reverb, 200)),
    # Its two open loops run over blocks of images, for the direct sound and for the echoes.
    "augment.room": Case(keyed(dsp.augment.room, 400, 0.2), open_loops=2),
    "augment.equalize": Case(keyed(dsp.augment.equalize, 16000, bands=2), kernel=True, cuda=True),
    "augment.speed": Case(keyed(dsp.augment.speed, then=pooled), gathers=True, kernel=True),
    "augment.speed[choice]": Case(keyed(dsp.augment.speed, (0.8, 1, 1.25), then=pooled)),
    "augment.pitch_shift": Case(
        keyed(dsp.augment.pitch_shift, 16000, n_fft=32), tolerance=2e-4, gathers=True
    ),
    "augment.spec_augment": features(
        keyed(dsp.augment.spec_augment, core=2, freq_width=3), kernel=True
    ),
    "synth.filtered_noise": features(keyed(dsp.synth.filtered_noise, 4, core=2)),
}
ON_HOST = keyless(types.SimpleNamespace(**vars(dsp.host), presets=dsp.host))
ON_HOST |= fixed(dsp.host.augment, 0)
# Masks, rooms and noise cannot be fixed, so their own tests check their values in both runtimes.
LEFT_TO_CHANCE = {
    "augment.spec_augment": features(lambda x: dsp.host.augment.spec_augment(0, x, freq_width=3)),
    "augment.room": Case(lambda x: dsp.host.augment.room(0, x, 400, 0.2)),
    "synth.filtered_noise": features(lambda x: dsp.host.synth.filtered_noise(0, x, 4)),
}
ON_HOST |= LEFT_TO_CHANCE

# Between them these reach every kernel, and so every use of JAX's extension points.
EACH_KERNEL = {name for name, case in CASES.items() if case.kernel}
EACH_CUDA_KERNEL = {name for name, case in CASES.items() if case.cuda}
# The whole contract is run once for each distinct body, under the names on the left. Those on the
# right run such a body with other settings, or only chain bodies, and get the short contract.
VARIANTS = {
    "sosfiltfilt": [
        *("sosfilt", "lfilter", "biquad", "decimate"),
        *("signal.lfilter", "signal.sosfilt", "signal.filtfilt", "signal.sosfiltfilt"),
        *(name for name in CASES if name.endswith("_biquad")),
    ],
    "deemphasis": ["preemphasis"],
    "allpole": ["linear_recurrence"],
    "compressor": ["envelope"],
    "convolve": ["correlate", "signal.correlate", "signal.fftconvolve", "signal.oaconvolve"],
    "conv1d[groups]": ["conv1d"],
    "resample": ["resample[same]", "speed"],
    "resample_poly": ["signal.resample_poly", "signal.decimate"],
    "fft.rfft": ["fft.ifft", "fft.rfft[bins]"],
    "fft.dct": ["fft.idct"],
    "hilbert": ["signal.hilbert"],
    "stft": ["spectrogram"],
    "istft": ["istft[same]"],
    "melspectrogram": ["melspectrogram[S]", "mfcc"],
    "power_to_db": ["amplitude_to_db"],
    "db_to_power": ["db_to_amplitude"],
    "presets.whisper": [
        *("presets.whisper[pad_to]", "presets.hifigan", "presets.speecht5", "presets.tf_logmel"),
    ],
    "presets.kaldi_fbank": ["presets.kaldi_mfcc", "presets.ast", "presets.seamless_m4t"],
    "cmvn": ["presets.wav2vec2"],
    "losses.multi_resolution_stft": ["losses.multi_scale_mel"],
    "losses.si_sdr": ["metrics.si_sdr"],
    "spatial.mvdr": ["spatial.covariance"],
    "signal.welch": ["welch", "signal.periodogram", "signal.csd", "signal.spectrogram"],
    "signal.zoom_fft": ["signal.czt"],
    "signal.symiirorder1": ["signal.qspline1d"],
    "signal.symiirorder2": ["signal.cspline1d"],
    "signal.cspline1d_eval": ["signal.qspline1d_eval"],
    "signal.find_peaks": ["signal.peak_prominences", "signal.peak_widths"],
    "normalize_loudness": ["loudness", "true_peak"],
    "momentary_loudness": ["short_term_loudness"],
    "spectral_bandwidth": ["spectral_centroid"],
    "spectral_flatness": ["spectral_flatness[S]"],
    "pyin[pitch]": ["pyin"],
    "synth.harmonic": ["synth.oscillators"],
    "hpss_spectrogram": ["hpss"],
    "time_stretch": ["phase_vocoder", "pitch_shift", "augment.pitch_shift"],
    "augment.speed": ["augment.speed[choice]"],
}
IS_VARIANT = {name for names in VARIANTS.values() for name in names}


def in_full(name, request):
    """The cases that stand for the kernels are always checked every way."""
    return name in EACH_KERNEL or request.config.getoption("thorough")


def marks(name, whole=True):
    """For a case in a test of the whole contract, or of the short one."""
    left_out = whole and name in IS_VARIANT
    applies = {"each_jax": name in EACH_KERNEL, "cuda": name in EACH_CUDA_KERNEL, "slow": left_out}
    return [getattr(pytest.mark, mark) for mark in applies if applies[mark]]


# Public names that do not map signals to signals. They have tests of their own.
OTHERS = {
    *("Buckets", "Padded", "batches", "bucketed", "count_compilations", "pad_to_bucket"),
    *("Sections", "build_info", "fft.next_fast_len", "mel_filters", "get_window"),
    *("hz_to_mel", "mel_to_hz", "hz_to_midi", "midi_to_hz", "frames_to_time", "time_to_frames"),
    *("fft_frequencies", "mel_frequencies", "room.impulse_response"),
    *("freqz", "freqz_sos", "group_delay", "lfilter_zi", "sosfilt_zi"),
} | {
    f"signal.{name}"
    for name in (
        *("butter", "cheby1", "cheby2", "ellip", "bessel", "iirnotch", "iirpeak", "firwin"),
        *("freqz", "freqz_sos", "sosfreqz", "group_delay", "lfilter_zi", "sosfilt_zi", "lfiltic"),
        "savgol_coeffs",
        *SCIPY_NAMES,
        *("dlsim", "lsim"),  # Their time comes first.
        *("CZT", "ZoomFFT"),  # These take one length.
        # These take one signal or one matrix, or join the rows' results.
        *("deconvolve", "vectorstrength", "whittaker_henderson", "convolve2d", "correlate2d"),
        *("medfilt2d", "hilbert2", "argrelextrema", "argrelmax", "argrelmin"),
    )
}
OTHER_MODULES = {"data", "design", "host", "io", "plot", "stream"}
