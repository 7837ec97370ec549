"""Fast, differentiable signal processing for JAX.

Time is the last axis, except in `signal`, which has scipy's arguments. Every function takes an
array or a `Padded` batch, returns the same kind, and works under `jit`, `vmap` and `grad`.
"""

from jaxdsp._core.interrupts import deferred_interrupts as _deferred_interrupts

# Importing JAX takes a second or two, and can swallow a Ctrl-C.
with _deferred_interrupts():
    from jaxdsp._analysis.chroma import chroma_stft
    from jaxdsp._analysis.chroma_cqt import chroma_cqt
    from jaxdsp._analysis.contrast import spectral_contrast
    from jaxdsp._analysis.cqt import cqt
    from jaxdsp._analysis.harmony import chroma_cens, tonnetz
    from jaxdsp._analysis.icqt import icqt
    from jaxdsp._analysis.levels import rms, zero_crossing_rate
    from jaxdsp._analysis.loudness import (
        loudness,
        loudness_range,
        momentary_loudness,
        normalize_loudness,
        short_term_loudness,
        true_peak,
    )
    from jaxdsp._analysis.lpc import lpc
    from jaxdsp._analysis.onset import onset_strength
    from jaxdsp._analysis.picking import onset_detect
    from jaxdsp._analysis.pyin import pyin
    from jaxdsp._analysis.reassignment import reassigned_spectrogram
    from jaxdsp._analysis.rhythm import beat_track, tempo
    from jaxdsp._analysis.shape import (
        spectral_bandwidth,
        spectral_centroid,
        spectral_flatness,
        spectral_rolloff,
    )
    from jaxdsp._analysis.tempogram import tempogram
    from jaxdsp._analysis.yin import yin
    from jaxdsp._boundary import Padded
    from jaxdsp._bucketing.batching import batches, pad_to_bucket
    from jaxdsp._bucketing.bucketed import bucketed
    from jaxdsp._bucketing.buckets import Buckets
    from jaxdsp._bucketing.compilations import count_compilations
    from jaxdsp._convolution.conv1d import conv1d
    from jaxdsp._convolution.convolution import convolve, correlate, fftconvolve
    from jaxdsp._design.response import freqz, freqz_sos, group_delay
    from jaxdsp._design.sections import Sections
    from jaxdsp._design.steady_state import lfilter_zi, sosfilt_zi
    from jaxdsp._effects.delay import delay_line
    from jaxdsp._effects.dynamics import compressor, envelope
    from jaxdsp._effects.hpss import hpss, hpss_spectrogram
    from jaxdsp._effects.limiter import limiter
    from jaxdsp._effects.mu_law import mu_compress, mu_expand
    from jaxdsp._effects.stretch import phase_vocoder, pitch_shift, speed, time_stretch
    from jaxdsp._effects.trim import split, trim
    from jaxdsp._filters.biquads import (
        allpass_biquad,
        band_biquad,
        bandpass_biquad,
        bandreject_biquad,
        bass_biquad,
        biquad,
        deemph_biquad,
        equalizer_biquad,
        highpass_biquad,
        lowpass_biquad,
        riaa_biquad,
        treble_biquad,
    )
    from jaxdsp._filters.emphasis import deemphasis, preemphasis
    from jaxdsp._filters.lfilter import lfilter
    from jaxdsp._filters.sosfilt import sosfilt
    from jaxdsp._filters.time_varying import allpole, linear_recurrence, svf
    from jaxdsp._filters.zero_phase import filtfilt, sosfiltfilt
    from jaxdsp._resampling.resample import resample
    from jaxdsp._resampling.scipy_style import decimate, resample_poly
    from jaxdsp._runtime.info import build_info
    from jaxdsp._spectral.decibels import amplitude_to_db, db_to_amplitude, db_to_power, power_to_db
    from jaxdsp._spectral.features import cmvn, delta, mfcc
    from jaxdsp._spectral.frames import frame, overlap_add
    from jaxdsp._spectral.hilbert import hilbert
    from jaxdsp._spectral.inverse import griffinlim, istft
    from jaxdsp._spectral.mdct import imdct, mdct
    from jaxdsp._spectral.mel import mel_filters, melspectrogram
    from jaxdsp._spectral.mel_inverse import mel_to_stft
    from jaxdsp._spectral.multitaper import multitaper
    from jaxdsp._spectral.pcen import pcen
    from jaxdsp._spectral.pqmf import ipqmf, pqmf
    from jaxdsp._spectral.stft import get_window, spectrogram, stft
    from jaxdsp._spectral.units import (
        fft_frequencies,
        frames_to_time,
        hz_to_mel,
        hz_to_midi,
        mel_frequencies,
        mel_to_hz,
        midi_to_hz,
        time_to_frames,
    )
    from jaxdsp._spectral.welch import welch

__all__ = [
    "Buckets",
    "Padded",
    "Sections",
    "allpass_biquad",
    "allpole",
    "amplitude_to_db",
    "augment",
    "band_biquad",
    "bandpass_biquad",
    "bandreject_biquad",
    "bass_biquad",
    "batches",
    "beat_track",
    "biquad",
    "bucketed",
    "build_info",
    "chroma_cens",
    "chroma_cqt",
    "chroma_stft",
    "cmvn",
    "compressor",
    "conv1d",
    "convolve",
    "correlate",
    "count_compilations",
    "cqt",
    "data",
    "db_to_amplitude",
    "db_to_power",
    "decimate",
    "deemph_biquad",
    "deemphasis",
    "delay_line",
    "delta",
    "design",
    "envelope",
    "equalizer_biquad",
    "fft",
    "fft_frequencies",
    "fftconvolve",
    "filtfilt",
    "frame",
    "frames_to_time",
    "freqz",
    "freqz_sos",
    "get_window",
    "griffinlim",
    "group_delay",
    "highpass_biquad",
    "hilbert",
    "host",
    "hpss",
    "hpss_spectrogram",
    "hz_to_mel",
    "hz_to_midi",
    "icqt",
    "imdct",
    "io",
    "ipqmf",
    "istft",
    "lfilter",
    "lfilter_zi",
    "limiter",
    "linear_recurrence",
    "losses",
    "loudness",
    "loudness_range",
    "lowpass_biquad",
    "lpc",
    "mdct",
    "mel_filters",
    "mel_frequencies",
    "mel_to_hz",
    "mel_to_stft",
    "melspectrogram",
    "metrics",
    "mfcc",
    "midi_to_hz",
    "momentary_loudness",
    "mu_compress",
    "mu_expand",
    "multitaper",
    "normalize_loudness",
    "onset_detect",
    "onset_strength",
    "overlap_add",
    "pad_to_bucket",
    "pcen",
    "phase_vocoder",
    "pitch_shift",
    "plot",
    "power_to_db",
    "pqmf",
    "preemphasis",
    "presets",
    "pyin",
    "reassigned_spectrogram",
    "resample",
    "resample_poly",
    "riaa_biquad",
    "rms",
    "room",
    "sequence",
    "short_term_loudness",
    "signal",
    "sosfilt",
    "sosfilt_zi",
    "sosfiltfilt",
    "spatial",
    "spectral_bandwidth",
    "spectral_centroid",
    "spectral_contrast",
    "spectral_flatness",
    "spectral_rolloff",
    "spectrogram",
    "speed",
    "split",
    "stft",
    "stream",
    "svf",
    "synth",
    "tempo",
    "tempogram",
    "time_stretch",
    "time_to_frames",
    "tonnetz",
    "treble_biquad",
    "trim",
    "true_peak",
    "wavelets",
    "welch",
    "yin",
    "zero_crossing_rate",
]

# These come last, because `host` is made from the functions above.
with _deferred_interrupts():
    from jaxdsp import (
        augment,
        data,
        design,
        fft,
        host,
        io,
        losses,
        metrics,
        plot,
        presets,
        room,
        sequence,
        signal,
        spatial,
        stream,
        synth,
        wavelets,
    )
